package decide_test

import (
	"testing"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

const onPull = "pull_request"

var ignoringSoak = everyChange("require_unit_test: true") + "checks: {ignore: soak}"

func TestWhichJobsStand(t *testing.T) {
	t.Parallel()
	green := func(p *pull) { p.workflow("Other", onPull, fact.Success, "jest=success") }
	tell(t, everyChange("require_unit_test: true"), []story{
		{name: "a pass", want: gate.Success, tell: green},
		{name: "a red shard beside a green one", want: gate.Failure, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Failure, "test (a)=success", "test (b)=failure")
		}},
		{name: "a re-run replaces its failure", want: gate.Success, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Success, "test=failure")
			p.job(1, "test", fact.Success, pushed+40, pushed+50)
		}},
		{name: "a namesake that ran side by side hides nothing", want: gate.Failure, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Failure, "test=failure", "test=success", "package=failure")
		}},
		{name: "a later namesake in a run that still failed hides nothing", want: gate.Failure, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Failure, "test=failure")
			p.job(1, "test", fact.Success, pushed+40, pushed+50)
		}},
		{name: "a re-run is believed before its attempt is heard of", want: gate.Success, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Failure, "test=failure")
			p.job(1, "test", fact.Success, pushed+70, pushed+80)
		}},
		{name: "the newer run wins", want: gate.Success, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Failure, "test=failure")
			p.workflow("CI", onPull, fact.Success, "test=success")
		}},
		{name: "a skipped job does not replace a failure", want: gate.Failure, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Failure, "test=failure")
			p.workflow("CI", onPull, fact.Success, "test=skipped")
			green(p)
		}},
		{name: "nor does a skipped matrix under its unexpanded name", want: gate.Failure, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Failure, "test (linux)=failure")
			p.workflow("CI", onPull, fact.Success, "test=skipped", "label=success")
			green(p)
		}},
		{name: "nor a run cancelled before it reached the job", want: gate.Failure, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Failure, "compile=success", "test=failure")
			p.workflow("CI", onPull, fact.Cancelled, "compile=cancelled")
			green(p)
		}},
		{name: "a skipped job does not replace a pass", want: gate.Success, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Success, "test=success")
			p.workflow("CI", onPull, fact.Skipped, "test=skipped")
		}},
		{name: "unless its run failed", want: gate.Failure, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Success, "test=success")
			p.workflow("CI", onPull, fact.Failure, "compile=failure", "test=skipped")
		}},
		{name: "a matrix cancelled before it expanded is replaced", want: gate.Success, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Cancelled, "test (${{ matrix.os }})=cancelled")
			p.workflow("CI", onPull, fact.Success, "test (linux)=success", "docs=skipped")
		}},
		{name: "a cancelled twin is excused by a pass", want: gate.Success, tell: func(p *pull) {
			p.workflow("CI", "push", fact.Cancelled, "test=cancelled")
			p.workflow("CI", onPull, fact.Success, "test=success")
		}},
		{name: "but not by a run that lacks the job", want: gate.Failure, tell: func(p *pull) {
			p.workflow("CI", "push", fact.Cancelled, "test (slow)=cancelled")
			p.workflow("CI", onPull, fact.Success, "test (quick)=success")
		}},
		{name: "a run cancelled between jobs is not all checks", policy: everyChange("require_all_checks: true"), want: gate.Failure, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Cancelled, "lint=success")
		}},
		{name: "a review's workflow that awaits approval holds nothing", want: gate.Success, tell: func(p *pull) {
			p.workflow("Labels", "pull_request_review", fact.ActionRequired)
			green(p)
		}},
		{name: "a failed twin is not excused", want: gate.Failure, tell: func(p *pull) {
			p.workflow("CI", "push", fact.Failure, "test=failure")
			p.workflow("CI", onPull, fact.Success, "test=success")
		}},
		{name: "a workflow that failed to start is a record", want: gate.Failure, tell: func(p *pull) {
			p.workflow("Unit tests", onPull, fact.StartupFailure)
			green(p)
		}},
		{name: "one that awaits approval needs a person", want: gate.ActionRequired, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.ActionRequired)
			green(p)
		}},
		{name: "an unfinished workflow may add jobs", want: gate.InProgress, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Unfinished, "compile=success")
			green(p)
		}},
		{name: "one started by hand is waited for too", want: gate.InProgress, tell: func(p *pull) {
			p.workflow("Deploy", "workflow_dispatch", fact.Unfinished, "deploy=")
			green(p)
		}},
		{name: "nor is an ignored one", policy: everyChange("require_unit_test: true") + `checks: {ignore: ["CI / *"]}`, want: gate.Success, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Unfinished, "test=failure")
			green(p)
		}},
		{name: "nor a run that goes on only for an ignored job", policy: ignoringSoak, want: gate.Success, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Unfinished, "test=success", "soak=")
		}},
		{name: "nor one whose ignored job has just ended", policy: ignoringSoak, want: gate.Success, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Unfinished, "test=success")
			p.job(1, "soak", fact.Failure, pushed+1, pushed+119)
		}},
		{name: "but one with another job running is", policy: ignoringSoak, want: gate.InProgress, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Unfinished, "test=success", "soak=", "compile=")
		}},
		{name: "even behind a namesake", policy: ignoringSoak, want: gate.InProgress, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Unfinished, "soak=", "test=", "test=success")
		}},
		{name: "and so is one that goes on after its ignored job", policy: ignoringSoak, want: gate.InProgress, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Unfinished, "test=success", "soak=success")
		}},
		{name: "a run that is not waited for clears no older failure", policy: ignoringSoak, want: gate.Failure, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Failure, "soak=success", "test=failure")
			p.workflow("CI", onPull, fact.Unfinished, "soak=")
			green(p)
		}},
		{name: "a job skipped behind an ignored failure has still not run", policy: ignoringSoak, want: gate.Failure, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Failure, "soak=failure", "test=skipped")
			green(p)
		}},
		{name: "cancelling a run is no way round its later jobs", want: gate.Failure, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Cancelled, "test (a)=success", "compile=cancelled", "test (b)=skipped")
		}},
		{name: "unless they ran in an earlier one", want: gate.Success, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Success, "compile=success", "test=success")
			p.workflow("CI", onPull, fact.Cancelled, "compile=cancelled", "test=skipped")
		}},
		{name: "or it gave way to its twin", want: gate.Success, tell: func(p *pull) {
			p.workflow("CI", "push", fact.Cancelled, "compile=cancelled", "test (a)=skipped", "test (b)=skipped")
			p.workflow("CI", onPull, fact.Success, "compile=success", "test (a)=success", "test (b)=skipped")
		}},
		{name: "a namesake does not hide a cancelled job", want: gate.Failure, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Cancelled, "test=cancelled", "test=success")
		}},
		{name: "an unknown conclusion fails", want: gate.Failure, tell: func(p *pull) { p.workflow("CI", onPull, fact.Success, "test=exploded") }},
		{name: "a person's status does not replace CI's", want: gate.Failure, tell: func(p *pull) {
			p.CI.Statuses = []fact.Status{
				{ID: 1, Context: "ci/circleci: test", State: "failure", Creator: gate.Account{ID: 9, Login: "circleci[bot]", Bot: true}},
				{ID: 2, Context: "CI/circleci: test", State: "success", Creator: reviewer},
			}
			green(p)
		}},
	})
}

func TestTimeChangesTheVerdict(t *testing.T) {
	t.Parallel()
	for _, each := range []struct {
		name, actions string
		tell          func(*pull)
		after         time.Duration
		then          gate.Outcome
		stall         gate.Stall
	}{
		{"CI that never starts", "require_unit_test: true", func(*pull) {}, gate.StartWithin, gate.ActionRequired, gate.NeverStarted},
		{"CI that runs something else", "require_unit_test: true", func(p *pull) { p.workflow("CI", onPull, fact.Success, "lint=success") }, gate.StartWithin, gate.ActionRequired, ""},
		{"CI that never ends", "require_unit_test: true", func(p *pull) { p.workflow("CI", onPull, fact.Unfinished, "test=") }, time.Minute + gate.MoveWithin, gate.ActionRequired, gate.NotMoving},
		{"an app's check that never ends", "require_unit_test: true", func(p *pull) {
			p.CI.Runs = []fact.Run{{ID: 1, App: "buildkite", Name: "test", StartedAt: pushed - 3600}}
		}, gate.MoveWithin - time.Hour, gate.ActionRequired, gate.NotMoving},
		{"a run left with an ignored job", "require_unit_test: true", func(p *pull) {
			p.Policy = newPull(t, ignoringSoak).Policy
			p.workflow("CI", onPull, fact.Unfinished, "test=success", "soak=")
		}, 35 * time.Second, gate.Success, ""},
		{"build checks alone", "require_all_checks: true", func(p *pull) { p.workflow("CI", onPull, fact.Success, "package=success") }, gate.BuildAloneAfter, gate.Success, ""},
	} {
		t.Run(each.name, func(t *testing.T) {
			t.Parallel()
			p := newPull(t, everyChange(each.actions))
			each.tell(p)
			due := pushed.Time().Add(each.after)
			p.Now = due.Add(-time.Second)
			if before := p.verdict(); before.Outcome != gate.InProgress || !before.RecheckAt.Equal(due) {
				t.Errorf("before: %s, to be looked at again at %v; want in_progress and %v", before.Outcome, before.RecheckAt, due)
			}
			p.Now = due
			if after := p.verdict(); after.Outcome != each.then || after.Stall != each.stall || !after.RecheckAt.IsZero() {
				t.Errorf("after: %s, %q, %v; want %s, %q and no later look", after.Outcome, after.Stall, after.RecheckAt, each.then, each.stall)
			}
		})
	}
}
