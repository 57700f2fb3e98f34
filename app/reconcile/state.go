package reconcile

import (
	"cmp"
	"errors"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

// The functions in this file are pure: they say what state a check is in, and how a write or a read changes it.

// state is where one check stands. docs/architecture.md draws the transitions.
type state int

const (
	// unpublished has nothing on GitHub yet.
	unpublished state = iota
	// blocked shows anything but success.
	blocked
	// confirming has a verdict that passes, and waits for a read of GitHub to show the same facts.
	confirming
	// passed shows success.
	passed
	// writeUnknown follows a write that got no answer, or a run that died. GitHub may show anything.
	writeUnknown
)

// slot is one of a commit's two checks.
type slot int

const (
	enforced slot = iota
	preview
	slots
)

func (s slot) in(checks *fact.Checks) *fact.Published {
	if s == preview {
		return &checks.Preview
	}
	return &checks.Enforced
}

func (s situation) state(check slot) state {
	published, want := check.in(&s.checks), s.verdicts[check]
	switch {
	case published.WriteUnknown || s.crashed[check]:
		return writeUnknown
	case published.Outcome == gate.Success:
		return passed
	case want != nil && want.passes():
		return confirming
	case published.Outcome == "":
		return unpublished
	default:
		return blocked
	}
}

// afterWrite records a write that GitHub accepted. decidedAt stands in where GitHub gave no time.
func afterWrite(was fact.Published, t *target, written githost.Written, decidedAt, now time.Time) fact.Published {
	sameRun, progressed := written.ID == was.RunID, was.Progressed || was.Outline == t.words().outline
	return fact.Published{
		RunID: written.ID, Outcome: t.outcome, Number: t.subject.Number, WrittenAt: now,
		Text: t.words().digest, Outline: t.words().outline, Progressed: sameRun && progressed, Annotations: t.words().annotations(),
		HasPassed: was.HasPassed || was.Outcome == gate.Success,
		Since:     sinceAfter(was, t.passes(), cmp.Or(written.CompletedAt, written.StartedAt, decidedAt)),
	}
}

// afterFailedWrite assumes the worst of a write that got no clear answer: that a green one landed, and a shutting
// one did not.
func afterFailedWrite(checks fact.Checks, t *target, cause error, decidedAt, now time.Time) fact.Checks {
	was := t.check.in(&checks)
	_, neverSent := errors.AsType[*githost.WaitError](cause)
	switch {
	case errors.Is(cause, githost.ErrNotFound):
		was.WriteUnknown = true
	case neverSent || errors.Is(cause, githost.ErrRefused):
	default:
		if t.passes() && was.Outcome != gate.Success {
			was.Outcome, was.Number, was.Since = gate.Success, t.subject.Number, sinceAfter(*was, true, decidedAt)
		}
		was.WriteUnknown, checks.RereadAt = true, now.Add(timing.SecondRead)
	}
	return checks
}

// afterRead corrects the record of a check from its newest run as a read showed it.
// final is set once no write is on its way, and none will follow: the pull request has merged.
func afterRead(was fact.Published, check slot, own fact.OwnRun, readAt time.Time, final bool) fact.Published {
	// A read can lag our own write, and show an earlier run, or this one unfinished.
	sameRun := own.ID == was.RunID
	order := fact.Missing
	ended := sameRun && own.Conclusion != fact.Unfinished
	if ended || own.ID > was.RunID {
		order = fact.Later
	}
	sameEnding := own.ID == 0 || own.Conclusion == conclusionOf(check, was.Outcome)
	switch {
	case was.WriteUnknown && !final:
		return was
	case was.WriteUnknown:
	case sameRun && sameEnding, !fact.Believed(order, was.WrittenAt, readAt):
		return was
	}
	stamp, _ := fact.ParseStamp(own.Stamp)
	return fact.Published{
		RunID: own.ID, Outcome: outcomeOf(check, own), Number: stamp.Number, Text: stamp.Text, WrittenAt: readAt,
		HasPassed: was.HasPassed || was.Outcome == gate.Success,
		Since:     sinceAfter(was, own.Conclusion == fact.Success, cmp.Or(own.CompletedAt.Time(), readAt)),
	}
}

// sinceAfter is when a check turned green, or stopped being green, once a run of that time has replaced was.
// A merge is set against it, so the time is GitHub's, whose whole seconds must not put two changes out of order.
func sinceAfter(was fact.Published, green bool, at time.Time) time.Time {
	switch {
	case !was.Since.IsZero() && green == (was.Outcome == gate.Success):
		return was.Since
	case at.After(was.Since):
		return at
	default:
		return was.Since.Add(time.Millisecond)
	}
}

// conclusionOf is an outcome in GitHub's terms. Only a preview is ever neutral, which GitHub lets through.
func conclusionOf(check slot, outcome gate.Outcome) fact.Conclusion {
	switch {
	case outcome == gate.Success:
		return fact.Success
	case check == preview:
		return fact.Neutral
	case outcome == gate.InProgress:
		return fact.Unfinished
	case outcome == gate.Failure:
		return fact.Failure
	default:
		return fact.ActionRequired
	}
}

// outcomeOf is the reverse of conclusionOf; empty where there is no run.
func outcomeOf(check slot, own fact.OwnRun) gate.Outcome {
	switch {
	case own.ID == 0:
		return ""
	case own.Conclusion == fact.Unfinished:
		return gate.InProgress
	case check == preview && own.Conclusion == fact.Neutral:
		return gate.ActionRequired
	default:
		return gate.Outcome(own.Conclusion)
	}
}
