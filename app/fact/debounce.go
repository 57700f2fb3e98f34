package fact

import (
	"time"

	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

// Debounce says whether an event may wait for more of its kind before the gate is decided again.
type Debounce int

// The kinds of event.
const (
	// Immediate events can change any verdict.
	Immediate Debounce = iota
	// CIStarted is a job that has begun. It cannot change a check that is already in progress.
	CIStarted
	// CIPassed is a job that passed. While its workflow is still running, it cannot end a failure either.
	CIPassed
)

// Delay is how long the event waits while the commit's check shows that outcome.
func (d Debounce) Delay(shown gate.Outcome) time.Duration {
	harmless := d != Immediate
	switch shown {
	case "", gate.InProgress:
	case gate.Failure:
		harmless = d == CIPassed
	default:
		harmless = false
	}
	if harmless {
		return timing.Debounce
	}
	return 0
}

// EndsDebounce reports whether events that were delayed under one outcome may matter now that the check shows another.
func EndsDebounce(before, after gate.Outcome) bool {
	return after != before && after != gate.InProgress
}

// AtRisk reports whether any event may have to shut a check that shows that outcome, and so goes first.
func AtRisk(shown gate.Outcome) bool { return shown == gate.Success }
