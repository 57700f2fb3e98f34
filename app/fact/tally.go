package fact

import "time"

// Hold is what a shut gate is waiting for; empty for a gate that is open, only a preview, or of a draft.
type Hold string

// The holds. Held has a field for each.
const (
	HeldByCI      Hold = "ci"
	HeldByReview  Hold = "review"
	HeldByFailure Hold = "failure"
	HeldByOther   Hold = "other"
)

// Holds lists them all.
func Holds() []Hold { return []Hold{HeldByCI, HeldByReview, HeldByFailure, HeldByOther} }

// Tally counts changes to gated branches. It is added up as each is recorded, so that insights read no record.
type Tally struct {
	Merges int64 `db:"merges"`
	// Pushes are direct and forced ones. Bypasses are merges past a gate that was enforced and shut.
	Pushes   int64 `db:"pushes"`
	Bypasses int64 `db:"bypasses"`
	// These four count the merges that had one or more.
	Overrides  int64 `db:"overrides"`
	Exemptions int64 `db:"exemptions"`
	Weakened   int64 `db:"weakened"`
	Flaky      int64 `db:"flaky"`
	// An agent's claim of a pass held if CI then saw that kind of check pass, and failed if CI saw it fail.
	ClaimsHeld   int64 `db:"claims_held"`
	ClaimsFailed int64 `db:"claims_failed"`
	Held
}

// Add counts other in.
func (t *Tally) Add(other Tally) {
	t.Merges += other.Merges
	t.Pushes += other.Pushes
	t.Bypasses += other.Bypasses
	t.Overrides += other.Overrides
	t.Exemptions += other.Exemptions
	t.Weakened += other.Weakened
	t.Flaky += other.Flaky
	t.ClaimsHeld += other.ClaimsHeld
	t.ClaimsFailed += other.ClaimsFailed
	t.CI += other.CI
	t.Review += other.Review
	t.Failure += other.Failure
	t.Other += other.Other
}

// Span is the length of time that one tally covers, in UTC. A long period reads a few long spans.
type Span string

// The spans. A week begins on Monday.
const (
	Day   Span = "day"
	Week  Span = "week"
	Month Span = "month"
)

// Spans lists them all.
func Spans() []Span { return []Span{Day, Week, Month} }

// Start is the beginning of the span that holds a moment, or of the one so many spans later.
func (s Span) Start(at time.Time, later int) time.Time {
	at = at.UTC()
	year, month, day := at.Date()
	switch s {
	case Month:
		month, day = month+time.Month(later), 1
	case Week:
		sinceMonday := (int(at.Weekday()) + 6) % 7
		day += 7*later - sinceMonday
	default:
		day += later
	}
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}
