package gate

import (
	"cmp"
	"slices"
	"time"
)

// conclude turns judged requirements and blockers into the state of the check.
func (v *Verdict) conclude(record *Record) {
	open := v.Enforced(StatePending, StateProvisional, StateMissing)
	openCI := slices.DeleteFunc(slices.Clone(open), func(r Requirement) bool { return !r.IsCI() })
	if len(openCI) > 0 {
		v.Workflows = record.Workflows
	}
	switch {
	case v.Blocked() || len(v.Enforced(StateFailed)) > 0:
		v.Outcome = Failure
	case len(open) == 0:
		v.Outcome = Success
	default:
		v.await(openCI, record)
	}
}

// await keeps the check running while CI may still meet an open requirement. After that, a person must act.
func (v *Verdict) await(open []Requirement, record *Record) {
	var deadlines []time.Time
	var firstStall Stall
	for i := range open {
		until, stall := open[i].patience(record)
		if record.Now.Before(until) {
			deadlines = append(deadlines, until)
		} else {
			firstStall = cmp.Or(firstStall, stall)
		}
	}
	if len(deadlines) == 0 {
		v.Outcome, v.Stall = ActionRequired, firstStall
		return
	}
	for _, workflow := range record.Workflows {
		if !workflow.Until.IsZero() {
			deadlines = append(deadlines, workflow.Until)
		}
	}
	v.Outcome, v.RecheckAt = InProgress, slices.MinFunc(deadlines, time.Time.Compare)
}

// activity is the last sign of life of the workflows that are running, and what holds the others.
func (r *Record) activity() (moved time.Time, stall Stall) {
	for _, workflow := range r.Workflows {
		switch {
		case workflow.Stall == "":
			moved = later(moved, workflow.MovedAt)
		case stall != AwaitingApproval:
			stall = workflow.Stall
		}
	}
	if moved.IsZero() {
		return moved, stall
	}
	// A long workflow shows that it is alive through its jobs, whatever their kind.
	for i := range r.Evidence {
		if r.Evidence[i].Source == Observed {
			moved = later(moved, r.Evidence[i].At)
		}
	}
	return moved, stall
}

// patience says until when CI may still meet an open requirement, and why not after that.
func (r *Requirement) patience(record *Record) (time.Time, Stall) {
	moved, stall := record.activity()
	ran := false
	for i := range r.Evidence {
		evidence := &r.Evidence[i]
		if evidence.Source == Observed && !evidence.Hosted {
			ran = true
		}
		if evidence.CanShut() && evidence.Status == NotRun && evidence.Job != "" {
			moved = later(moved, cmp.Or(evidence.At, record.PushedAt))
		}
	}
	switch {
	case !moved.IsZero():
		return moved.Add(MoveWithin), NotMoving
	case r.State == StatePending && stall != AwaitingApproval:
		return record.PushedAt.Add(BuildAloneAfter), ""
	case stall != "" || ran:
		return time.Time{}, stall
	case slices.ContainsFunc(record.Evidence, func(e Evidence) bool { return e.Counted() && e.showsCI() }):
		// CI has started, and proved something else. A build alone may be no more than a bot's check.
		return record.PushedAt.Add(StartWithin), ""
	default:
		return record.PushedAt.Add(StartWithin), NeverStarted
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
