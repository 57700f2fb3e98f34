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
	for _, workflow := range record.Workflows {
		if slices.ContainsFunc(openCI, func(r Requirement) bool { return workflow.BearsOn(&r) }) {
			v.Workflows = append(v.Workflows, workflow)
		}
	}
	failed := v.Enforced(StateFailed)
	var stall Stall
	// Once CI has failed a requirement, the next step is to fix that, whatever else is to come.
	if !slices.ContainsFunc(failed, func(r Requirement) bool { return r.IsCI() }) {
		stall = v.await(openCI, record)
	}
	switch {
	case v.Blocked() || len(failed) > 0:
		v.Outcome = Failure
	case len(open) == 0:
		v.Outcome = Success
	case v.AwaitsCI:
		v.Outcome = InProgress
	default:
		v.Outcome, v.Stall = ActionRequired, stall
	}
	for _, workflow := range v.Workflows {
		v.RecheckBy(workflow.Until)
	}
}

// RecheckBy has the verdict decided again no later than a moment, unless that is zero.
func (v *Verdict) RecheckBy(at time.Time) {
	sooner := v.RecheckAt.IsZero() || at.Before(v.RecheckAt)
	if sooner && !at.IsZero() {
		v.RecheckAt = at
	}
}

// await notes whether, and for how long, CI may still meet an open requirement. The Stall is why it will not.
func (v *Verdict) await(open []Requirement, record *Record) (firstStall Stall) {
	for i := range open {
		if until, stall := open[i].waitDeadline(record); record.Now.Before(until) {
			v.AwaitsCI = true
			v.RecheckBy(until)
		} else {
			firstStall = cmp.Or(firstStall, stall)
		}
	}
	return firstStall
}

// activity is how the workflows that a requirement waits for stand.
type activity struct {
	// moved is the last sign of life of those that are running.
	moved time.Time
	// until is when the last wait for one that may not come ends.
	until time.Time
	// due is set when one that must come has not started.
	due   bool
	stall Stall
}

func (r *Requirement) activity(record *Record) activity {
	var found activity
	for _, workflow := range r.WorkflowsFor(record.Workflows) {
		switch {
		case workflow.Stall != "":
			if found.stall != AwaitingApproval {
				found.stall = workflow.Stall
			}
		case workflow.Due && workflow.Until.IsZero():
			found.due = true
		case workflow.Due, workflow.Service && !workflow.Until.IsZero():
			found.until = later(found.until, workflow.Until)
		default:
			found.moved = later(found.moved, workflow.MovedAt)
		}
	}
	if !found.moved.IsZero() {
		// A long workflow shows that it is alive through its jobs, whatever their kind.
		for i := range record.Evidence {
			if record.Evidence[i].Source == Observed {
				found.moved = later(found.moved, record.Evidence[i].At)
			}
		}
	}
	for i := range r.Evidence {
		if e := &r.Evidence[i]; e.CanShut() && e.Status == NotRun && e.Job != "" {
			found.moved = later(found.moved, cmp.Or(e.At, record.PushedAt))
		}
	}
	return found
}

// waitDeadline is the time until which CI may still meet an open requirement. The Stall is what to report once it has passed.
func (r *Requirement) waitDeadline(record *Record) (time.Time, Stall) {
	switch ci := r.activity(record); {
	case !ci.moved.IsZero():
		return ci.moved.Add(MoveWithin), NotMoving
	case ci.stall == AwaitingApproval:
		return time.Time{}, ci.stall
	case ci.due:
		return record.PushedAt.Add(StartWithin), NeverStarted
	case !ci.until.IsZero():
		return ci.until, ""
	case r.State == StatePending && r.Need == NeedNoFailures:
		return record.UnforeseenUntil, ""
	case r.State == StatePending:
		return record.PushedAt.Add(BuildAloneAfter), ""
	case ci.stall != "", r.Unmeetable, r.ciRan():
		return time.Time{}, ci.stall
	case record.CIStarted():
		// CI has started, and proved something else.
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
