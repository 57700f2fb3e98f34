package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

const (
	nothing  gate.Outcome = ""
	running               = gate.InProgress
	needsYou              = gate.ActionRequired
	red                   = gate.Failure
	green                 = gate.Success
)

var (
	noon    = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	errDown = errors.New("502")
)

func verdict(outcome gate.Outcome) *target {
	if outcome == nothing {
		return nil
	}
	return target{}.saying(outcome, func() report.Check { return report.Check{Title: string(outcome)} })
}

// showing is an enforced check that shows one outcome while the stored facts give another, just after an event.
func showing(shown, decided gate.Outcome) situation {
	s := situation{now: noon, askedAt: noon, priority: queue.Live}
	s.verdicts[enforced] = verdict(decided)
	if shown != nothing {
		s.checks.Enforced = afterWrite(fact.Published{}, verdict(shown), githost.Written{ID: 1}, noon, noon)
	}
	return s
}

func describe(next step) string {
	priority := [...]string{"urgent", "live", "backfill", "cosmetic"}[next.priority]
	switch next.action {
	case fetch:
		return "fetch, " + priority
	case giveUp:
		return "give up"
	case wait:
		if at := next.rewordAt[enforced]; !at.IsZero() {
			return fmt.Sprint("wait ", at.Sub(noon))
		}
		return "wait"
	}
	if next.shuts {
		priority = "shutting"
	} else if next.explains {
		priority = "explaining"
	}
	what, how := string(next.target.outcome), "update to"
	if next.target.verifying {
		what = "verifying"
	}
	if next.newRun {
		how = "create"
	}
	return fmt.Sprintf("%s %s, %s", how, what, priority)
}

func TestPlan(t *testing.T) {
	t.Parallel()
	type change = func(*situation)
	var (
		confirmed  = func(s *situation) { s.confirmed = true }
		doubted    = func(s *situation) { s.doubted, s.readDue = true, true }
		incomplete = func(s *situation) { s.incomplete = true }
		exhausted  = func(s *situation) { s.exhausted = true }
		swept      = func(s *situation) { s.readDue, s.priority = true, queue.Backfill }
		crashed    = func(s *situation) { s.crashed[enforced] = true }
		noAnswer   = func(s *situation) { s.checks.Enforced.WriteUnknown = true }
		rechecked  = func(s *situation) { s.recheck[enforced] = true }
		merged     = func(s *situation) { s.merged = true }
		newWords   = func(s *situation) { s.checks.Enforced.Text, s.checks.Enforced.Outline = "older", "older" }
		progress   = func(s *situation) { s.checks.Enforced.Text = "older" }
		held       = func(s *situation) { s.writeHeld = true }
		reading    = func(s *situation) { s.readingSince = noon }
		often      = func(s *situation) { s.failures = explainAfter }
	)
	longBuild := func(s *situation) {
		s.checks.Enforced.Progressed, s.verdicts[enforced].verdict = true, &gate.Verdict{Workflows: make([]gate.Workflow, 1)}
		s.checks.Enforced.Outline = s.verdicts[enforced].words().outline
	}
	failed := func(cause error) change { return func(s *situation) { s.failure = cause } }
	after := func(d time.Duration) change { return func(s *situation) { s.now = noon.Add(d) } }
	with := func(changes ...change) []change { return changes }
	noQuota := &githost.WaitError{Until: noon.Add(time.Hour), Budget: true}

	for _, each := range []struct {
		name           string
		shown, decided gate.Outcome
		changes        []change
		state          state
		want           string
	}{
		{"a first verdict needs no confirming", nothing, running, nil, unpublished, "create in_progress, live"},
		{"missing facts are read first", nothing, running, with(incomplete), unpublished, "fetch, live"},
		{"an unchanged verdict costs nothing", red, red, nil, blocked, "wait"},
		{"a running check is updated", running, red, nil, blocked, "update to failure, live"},
		{"a completed one is replaced", red, needsYou, nil, blocked, "create action_required, live"},

		{"a pass is confirmed", running, green, nil, confirming, "fetch, live"},
		{"and then published", running, green, with(confirmed), confirming, "update to success, live"},
		{"a read that disagrees is not repeated at once", running, green, with(exhausted), confirming, "give up"},
		{"a failed read opens nothing", running, green, with(failed(errDown)), confirming, "wait"},
		{"a lasting failure is explained", red, green, with(failed(errDown), often), confirming, "create verifying, live"},
		{"so is a lack of quota, at once", nothing, green, with(failed(noQuota)), confirming, "create verifying, explaining"},
		{"to backfill if there is some to spare", nothing, green, with(swept, failed(noQuota)), confirming, "create verifying, backfill"},
		{"also where it holds back a write", running, red, with(failed(noQuota), held), blocked, "update to verifying, explaining"},

		{"a green check stays", green, green, nil, passed, "wait"},
		{"it shuts without a read", green, red, with(doubted, incomplete), passed, "create failure, shutting"},
		{"even during one", green, needsYou, with(reading), passed, "create action_required, shutting"},
		{"doubt is read first of all", green, green, with(doubted), passed, "fetch, urgent"},
		{"a routine read waits its turn", green, green, with(swept), passed, "fetch, backfill"},
		{"and may fail", green, green, with(swept, failed(errDown), often), passed, "wait"},
		{"lasting doubt shuts it", green, green, with(doubted, failed(errDown), often), passed, "create verifying, shutting"},
		{"but not while webhooks cross", green, green, with(doubted, failed(loader.ErrUnsettled), often), passed, "wait"},
		{
			"which does not last", green, green, with(doubted, failed(loader.ErrUnsettled), often, after(timing.SecondRead)),
			passed, "create verifying, shutting",
		},

		{"a failure waits for a quick read", running, red, with(reading), blocked, "wait"},
		{"and not for a slow one", running, red, with(reading, after(timing.Tick)), blocked, "update to failure, live"},
		{"nor for a failed one", running, red, with(incomplete, failed(errDown)), blocked, "update to failure, live"},

		{"an unanswered write is replaced", red, red, with(noAnswer), writeUnknown, "create failure, urgent"},
		{"so is a dead run's", running, running, with(crashed), writeUnknown, "create in_progress, shutting"},
		{"a green one is confirmed again", green, green, with(noAnswer), writeUnknown, "fetch, live"},
		{"before it is repeated", green, green, with(noAnswer, confirmed), writeUnknown, "create success, live"},

		{"a re-check makes a new run", red, red, with(rechecked), blocked, "create failure, live"},
		{"a green one after a read", green, green, with(rechecked), passed, "fetch, live"},
		{"a closed pull request leaves no green", green, nothing, nil, passed, "create action_required, shutting"},
		{"nor a running check", running, nothing, nil, blocked, "update to action_required, live"},
		{"a merged one keeps its green", green, nothing, with(merged), passed, "wait"},

		{"new words are debounced", red, red, with(newWords), blocked, "wait 3s"},
		{"and then go last", red, red, with(newWords, after(timing.Debounce)), blocked, "update to failure, cosmetic"},
		{"mere progress waits a minute", running, running, with(progress), blocked, "wait 1m0s"},
		{"and then longer while CI runs", running, running, with(progress, longBuild), blocked, "wait 10m0s"},
		{"the first comes on time", running, running, with(progress, after(timing.Progress)), blocked, "update to in_progress, cosmetic"},
	} {
		s := showing(each.shown, each.decided)
		for _, change := range each.changes {
			change(&s)
		}
		if state, got := s.state(enforced), describe(plan(s)); state != each.state || got != each.want {
			t.Errorf("%s: in state %d the plan is %q, want state %d and %q", each.name, state, got, each.state, each.want)
		}
	}
}

func anySituation(t *rapid.T) situation {
	outcome := rapid.SampledFrom([]gate.Outcome{nothing, running, needsYou, red, green})
	s := showing(outcome.Draw(t, "shown"), outcome.Draw(t, "decided"))
	for _, flag := range []*bool{
		&s.confirmed, &s.doubted, &s.incomplete, &s.readDue, &s.exhausted, &s.merged, &s.writeHeld,
		&s.crashed[enforced], &s.recheck[enforced], &s.checks.Enforced.WriteUnknown,
	} {
		*flag = rapid.Bool().Draw(t, "flag")
	}
	s.failure = rapid.SampledFrom([]error{nil, nil, errDown, loader.ErrUnsettled, &githost.WaitError{}}).Draw(t, "failure")
	s.failures = rapid.IntRange(0, explainAfter).Draw(t, "failures")
	s.readingSince = rapid.SampledFrom([]time.Time{{}, {}, noon}).Draw(t, "reading")
	s.now = noon.Add(rapid.SampledFrom([]time.Duration{0, time.Hour}).Draw(t, "since"))
	s.checks.Enforced.Text = cmp.Or(rapid.SampledFrom([]string{"", "older words"}).Draw(t, "words"), s.checks.Enforced.Text)
	return s
}

func TestNoPlanOpensUnconfirmedLeavesAWrongGreenOrWritesForEver(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		s := anySituation(t)
		for writes := 0; ; writes++ {
			next := plan(s)
			if next.action != publish {
				break
			}
			rewords := s.state(enforced) == passed && !next.newRun
			backed := s.confirmed && s.failure == nil
			if next.target.passes() && !rewords && !backed {
				t.Fatalf("it opens without a confirming read: %+v", s)
			}
			if writes == 2 {
				t.Fatalf("it keeps writing: %+v", s)
			}
			s.checks.Enforced = afterWrite(s.checks.Enforced, next.target, githost.Written{ID: 2}, s.now, s.now)
			s.crashed[enforced], s.recheck[enforced] = false, s.recheck[enforced] && !next.servesRecheck
		}
		mayBeGreen := s.merged
		if want := s.verdicts[enforced]; want != nil {
			mayBeGreen = want.passes()
		}
		if s.checks.Enforced.Outcome == green && !mayBeGreen {
			t.Fatalf("it leaves the check green: %+v", s)
		}
	})
}
