package reconcile

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

// explainAfter is how many runs in a row may fail before the check says that GitHub cannot be read.
const explainAfter = 2

// situation is all that the next step depends on.
type situation struct {
	now    time.Time
	checks fact.Checks
	// verdicts are what the stored facts say that each check should show; nil where nothing stands behind it.
	verdicts [slots]*target
	freshness

	// crashed is set until a check has been written again after a run that died.
	crashed [slots]bool
	// recheck is set until a person who asked for a new run has had one.
	recheck [slots]bool
	// merged is set when the pull request that the enforced check speaks for has merged here.
	merged bool

	// readingSince is set while a read is under way, and failure once this run cannot get one through.
	readingSince time.Time
	failure      error
	// writeHeld is set when that failure is the quota holding back a write.
	writeHeld bool
	// rewordFrom is when the quota will allow a change of words.
	rewordFrom time.Time

	// askedAt, priority and failures are the row's: when it was first asked, and how many runs in a row have failed.
	askedAt  time.Time
	priority queue.Priority
	failures int
}

// action is what a step does.
type action int

const (
	// wait ends the run: there is nothing to do before another event, or a time.
	wait action = iota
	// publish writes a check.
	publish
	// fetch reads GitHub.
	fetch
	// giveUp stops reading, since another read would go as the last did.
	giveUp
)

// step is what to do next.
type step struct {
	action   action
	priority queue.Priority
	// target is what to publish. newRun is set unless the recorded check run can be updated.
	target *target
	newRun bool
	// shuts is set when it may take a green check down, and explains when it says that the quota holds the gate.
	shuts, explains bool
	// servesRecheck is set when that is the new run that a person asked for.
	servesRecheck bool
	// rewordAt is, for a wait, when each check's changed words are due.
	rewordAt [slots]time.Time
}

// plan answers "publish, read again or wait?". It is pure. A gate shuts at once on stored facts, and opens only when
// a read has shown the same.
func plan(s situation) step {
	targets := s.targets()
	for _, t := range targets {
		if t.check == enforced && !t.passes() && s.checks.Enforced.Outcome == gate.Success {
			return step{action: publish, priority: queue.Urgent, target: t, newRun: true, shuts: true}
		}
	}
	switch {
	case !s.readingSince.IsZero():
		// A failure is worth telling before a slow read ends.
		slow := s.now.Sub(s.readingSince) >= timing.Tick
		targets = slices.DeleteFunc(targets, func(t *target) bool { return !slow || t.outcome != gate.Failure })
	case s.failure != nil:
		targets = s.withoutRead(targets)
	case s.needsRead(targets) && s.exhausted:
		return step{action: giveUp}
	case s.needsRead(targets):
		return step{action: fetch, priority: s.readPriority()}
	}
	var idle step
	for _, t := range targets {
		next := s.write(t)
		if next.action == publish {
			return next
		}
		idle.rewordAt[t.check] = next.rewordAt[t.check]
	}
	return idle
}

// targets lists what the checks should show. One with nothing to say is left out.
func (s situation) targets() []*target {
	var targets []*target
	if s.verdicts[enforced] != nil {
		targets = append(targets, s.verdicts[enforced])
	} else if s.orphaned() {
		targets = append(targets, orphanedTarget())
	}
	if s.verdicts[preview] != nil {
		targets = append(targets, s.verdicts[preview])
	}
	return targets
}

// orphaned reports whether an enforced check with nothing behind it must say so. A later pull request must not
// inherit a green check, nor a running one run for ever.
func (s situation) orphaned() bool {
	was := s.checks.Enforced
	switch was.Outcome {
	case gate.Success:
		return !s.merged
	case gate.InProgress:
		return true
	case "":
		return was.WriteUnknown
	default:
		return was.WriteUnknown || s.recheck[enforced]
	}
}

// opens reports whether publishing the target would put up a green check run.
func (s situation) opens(t *target) bool {
	needsNewRun := s.state(t.check) != passed || s.recheck[t.check]
	return t.passes() && needsNewRun
}

func (s situation) needsRead(targets []*target) bool {
	needsConfirming := !s.confirmed && slices.ContainsFunc(targets, s.opens)
	return s.readDue || s.incomplete || needsConfirming
}

func (s situation) readPriority() queue.Priority {
	if s.doubted && s.checks.Enforced.Outcome == gate.Success {
		return queue.Urgent
	}
	return min(s.priority, queue.Backfill)
}

func (s situation) limited() bool {
	_, limited := errors.AsType[*githost.WaitError](s.failure)
	return limited
}

// withoutRead is what can be said when GitHub could not be read. Nothing opens, and a green check that an event has
// put in doubt does not stay green for long.
func (s situation) withoutRead(targets []*target) []*target {
	lasting := s.failures >= explainAfter || s.limited()
	// Webhooks of one second often cross, and the read then has to wait. That is no reason to take a green check down.
	crossed := errors.Is(s.failure, loader.ErrUnsettled) && s.now.Sub(s.askedAt) < timing.SecondRead
	var sayable []*target
	for _, t := range targets {
		inDoubt := t.passes() && s.doubted && !crossed
		// What is missing may be missing only because it could not be read.
		mayMislead := t.outcome == gate.ActionRequired && s.incomplete && lasting
		held := s.writeHeld && t.outcome != t.check.in(&s.checks).Outcome
		unsayable := t.verifying || s.opens(t) || inDoubt || mayMislead || held
		switch {
		case unsayable && lasting:
			sayable = append(sayable, t.unread(s.failure))
		case !unsayable && !t.passes():
			sayable = append(sayable, t)
		}
	}
	return sayable
}

// write publishes a changed verdict at once, and changed words when they are due.
func (s situation) write(t *target) step {
	was, state := t.check.in(&s.checks), s.state(t.check)
	next := step{action: publish, priority: min(s.priority, queue.Backfill), target: t}
	// A re-check waits a little for a fresh read to back it.
	awaitsRead := s.doubted && s.failures < explainAfter
	next.servesRecheck = s.recheck[t.check] && !awaitsRead
	next.newRun = state == writeUnknown || next.servesRecheck

	// Backfill is told too, but only while there is quota to spare.
	next.explains = t.verifying && s.limited() && s.priority <= queue.Live
	mayBeGreen := was.Outcome == gate.Success || s.crashed[t.check]
	next.shuts = mayBeGreen && t.check == enforced && !t.passes()

	switch {
	case next.newRun || was.Outcome != t.outcome:
		if state == passed || state == writeUnknown {
			next.priority = queue.Urgent
		}
	case was.Text == t.words().digest:
		return step{}
	case next.explains:
	default:
		if due := s.rewordAt(was, t); s.now.Before(due) {
			var later step
			later.rewordAt[t.check] = due
			return later
		}
		next.priority = queue.Cosmetic
	}
	if t.passes() && next.priority != queue.Cosmetic {
		// Opening never draws on the quota that is kept for shutting.
		next.priority = min(max(s.priority, queue.Live), queue.Backfill)
	}
	// A completed run can take new words and no more, and its annotations cannot be taken back.
	needsNewRun := was.Outcome != t.outcome || was.Annotations != t.words().annotations()
	if needsNewRun && was.Outcome != gate.InProgress {
		next.newRun = true
	}
	return next
}

func (t *target) awaitsCI() bool { return t.verdict != nil && len(t.verdict.Workflows) > 0 }

// rewordAt is when a change of words alone goes out.
func (s situation) rewordAt(was *fact.Published, t *target) time.Time {
	delay := timing.Debounce
	if was.Outline == t.words().outline {
		delay = timing.Progress
		if was.Progressed && t.awaitsCI() {
			delay = timing.MoreProgress
		}
	}
	due := cmp.Or(s.askedAt, s.now).Add(delay)
	if !was.TextDue.IsZero() && was.TextDue.Before(due) {
		due = was.TextDue
	}
	if due.Before(s.rewordFrom) {
		return s.rewordFrom
	}
	return due
}
