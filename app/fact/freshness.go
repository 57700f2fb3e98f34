package fact

import (
	"time"

	"github.com/madebook/madebook/app/timing"
)

// Order is how a read of GitHub stands to something stored that it contradicts. Reads can lag webhooks.
type Order int

// The orders.
const (
	// Later means that GitHub's own ids or times put the read after it.
	Later Order = iota
	// Unordered means that GitHub gives nothing to tell by: both are from one second, or the thing has no clock.
	Unordered
	// Missing means that the read lacks it: either the read lags, or the thing has been deleted or rewritten.
	Missing
	// Outranked means that only something later can end it, however long reads go on contradicting it.
	Outranked
)

// Believed is the one rule for which reads may be believed. It reports whether a read that began at
// readAt overrules something that Madebook heard at heardAt.
func Believed(order Order, heardAt, readAt time.Time) bool {
	switch order {
	case Later:
		return true
	case Outranked:
		return false
	default:
		return !readAt.Before(BelievedFrom(order, heardAt))
	}
}

// BelievedFrom is when an Unordered or Missing read must begin to be believed.
func BelievedFrom(order Order, heardAt time.Time) time.Time {
	if order == Unordered {
		return heardAt.Add(timing.UsualLag)
	}
	return heardAt.Add(timing.MaxLag)
}

// LaggedSince is the same rule for SQL: a read that began at readAt may be Missing whatever was heard since then.
func LaggedSince(readAt time.Time) time.Time { return readAt.Add(-timing.MaxLag) }
