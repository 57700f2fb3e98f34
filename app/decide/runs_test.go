package decide_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

var (
	testsOnly = everyChange("require_unit_test: true")
	allChecks = everyChange("require_all_checks: true")
)

func passingTests(p *pull) { p.workflow("Other", onPull, fact.Success, "jest=success") }

func TestWhoseRunsCount(t *testing.T) {
	t.Parallel()
	for _, each := range []struct {
		trigger, path              string
		awaited, canFail, canProve bool
	}{
		{"push", "", true, true, true},
		{"pull_request", "", true, true, true},
		{"pull_request_target", "", true, true, true},
		{"merge_group", "", true, true, true},
		{"pull_request_review", "", true, true, true},
		{"workflow_run", "", true, true, true},
		{"workflow_dispatch", "", true, true, false},
		{"repository_dispatch", "", true, true, false},
		{"schedule", "", false, false, false},
		{"dynamic", "dynamic/github-code-scanning/codeql", true, true, true},
		{"dynamic", "dynamic/pages/pages-build-deployment", true, true, false},
		{"dynamic", "dynamic/dependabot/dependabot-updates", false, false, false},
		{"dynamic", "dynamic/copilot-swe-agent/copilot", false, false, false},
		{"dynamic", "dynamic/copilot-pull-request-reviewer/copilot-pull-request-reviewer", false, false, false},
		{"dynamic", "dynamic/agents/openai-code-agent", false, false, false},
	} {
		outcome := func(besideAPass bool, conclusion fact.Conclusion, jobs ...string) gate.Outcome {
			p := newPull(t, allChecks)
			p.workflow("CI", each.trigger, conclusion, jobs...)
			p.CI.Workflows[0].Path = each.path
			if besideAPass {
				passingTests(p)
			}
			return p.verdict().Outcome
		}
		awaited := outcome(true, fact.Unfinished) == gate.InProgress
		canFail := outcome(true, fact.Failure, "test=failure") == gate.Failure
		canProve := outcome(false, fact.Success, "test=success") == gate.Success
		if awaited != each.awaited || canFail != each.canFail || canProve != each.canProve {
			t.Errorf("%+v: awaited %t, can fail %t, can prove %t", each, awaited, canFail, canProve)
		}
	}
}

func TestRunsThatDidNotStartOrEnd(t *testing.T) {
	t.Parallel()
	tell(t, allChecks, []story{
		{name: "a run that skips everything does not end the wait for an older one", want: gate.InProgress, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Unfinished, "prepare=success")
			p.workflow("CI", onPull, fact.Skipped, "prepare=skipped")
			passingTests(p)
		}},
		{name: "nor the wait for its approval", policy: testsOnly, want: gate.ActionRequired, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.ActionRequired)
			p.workflow("CI", onPull, fact.Skipped, "test=skipped")
			passingTests(p)
		}},
		{name: "a refused pull_request_target workflow does not block", want: gate.Success, tell: func(p *pull) {
			p.workflow("Labels", "pull_request_target", fact.StartupFailure)
			passingTests(p)
		}},
		{name: "nor does it replace a failure", want: gate.Failure, tell: func(p *pull) {
			p.workflow("Labels", "pull_request_target", fact.Failure, "label=failure")
			p.workflow("Labels", "pull_request_target", fact.StartupFailure)
			passingTests(p)
		}},
		{name: "a pass by hand does not replace a failure", want: gate.Failure, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Failure, "test=failure")
			p.workflow("CI", "workflow_dispatch", fact.Success, "test=success")
			passingTests(p)
		}},
	})
}

func TestCancelledTwins(t *testing.T) {
	t.Parallel()
	cancelled := func(p *pull, trigger string) {
		p.workflow("CI", trigger, fact.Cancelled, "lint=success", "test=cancelled", "e2e=skipped", "all green=failure")
	}
	passing := func(p *pull, trigger string) {
		p.workflow("CI", trigger, fact.Success, "lint=success", "test=success", "e2e=success", "all green=success")
	}
	var stories []story
	for _, trigger := range []string{onPull, "push", "workflow_dispatch"} {
		stories = append(stories,
			story{name: "an older one on " + trigger, want: gate.Success, tell: func(p *pull) { cancelled(p, trigger); passing(p, onPull) }},
			story{name: "a newer one on " + trigger, want: gate.Success, tell: func(p *pull) { passing(p, onPull); cancelled(p, trigger) }},
		)
	}
	tell(t, allChecks, append(stories, []story{
		{name: "a twin that is still running is awaited", want: gate.InProgress, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Unfinished, "test=")
			cancelled(p, onPull)
		}},
		{name: "a twin that failed stands", want: gate.Failure, tell: func(p *pull) {
			passing(p, onPull)
			p.workflow("CI", onPull, fact.Failure, "test=failure")
			cancelled(p, onPull)
		}},
		{name: "cancelling a re-run does not clear its failure", want: gate.Failure, tell: func(p *pull) {
			passing(p, onPull)
			p.workflow("CI", onPull, fact.Cancelled, "test=failure")
			p.CI.Workflows[1].Attempt = 2
			p.job(p.CI.Workflows[1].Suite, "test", fact.Cancelled, pushed+40, pushed+50)
			cancelled(p, onPull)
		}},
		{name: "a twin that skipped the job is no pass", want: gate.Failure, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Success, "test=skipped", "all green=success")
			cancelled(p, onPull)
		}},
		{name: "even if it passed another", want: gate.Failure, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Cancelled, "lint=cancelled", "test=cancelled")
			p.workflow("CI", onPull, fact.Success, "lint=success", "test=skipped")
		}},
		{name: "unless the job checks nothing", want: gate.Success, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Cancelled, "test=cancelled", "deploy=cancelled", "all green=failure")
			p.workflow("CI", onPull, fact.Success, "test=success", "deploy=skipped", "all green=skipped")
		}},
		{name: "and the twin did some of the cancelled work", want: gate.Failure, tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Cancelled, "lint=success", "build=cancelled")
			p.workflow("CI", onPull, fact.Success, "lint=success", "build=skipped")
		}},
		{name: "a twin started by hand is no pass", want: gate.Failure, tell: func(p *pull) {
			cancelled(p, onPull)
			passing(p, "workflow_dispatch")
		}},
		{name: "a job that failed before the cancellation failed by itself", want: gate.Failure, tell: func(p *pull) {
			passing(p, onPull)
			p.workflow("CI", "push", fact.Cancelled, "test=failure", "e2e=cancelled")
		}},
		{name: "so did one that cancelled the rest of its matrix", want: gate.Failure, tell: func(p *pull) {
			passing(p, onPull)
			p.workflow("CI", "push", fact.Failure, "e2e=cancelled", "test=failure")
		}},
		{name: "a summary job may make the cancelled run a failed one", want: gate.Success, tell: func(p *pull) {
			passing(p, onPull)
			p.workflow("CI", onPull, fact.Failure, "test=cancelled", "e2e=skipped")
			p.job(p.CI.Workflows[1].Suite, "all green", fact.Failure, pushed+31, pushed+33)
		}},
	}...))
}

// report adds a check run that a workflow posted with its token, filed under the nth workflow run.
func (p *pull) report(under int, conclusion fact.Conclusion, title string) *fact.Run {
	p.job(p.CI.Workflows[under].Suite, "Test Report", conclusion, pushed+40, pushed+40)
	run := &p.CI.Runs[len(p.CI.Runs)-1]
	run.NodeID, run.Title, run.Steps = "report", title, fact.NoSteps
	return run
}

func TestAReportBelongsToTheCommit(t *testing.T) {
	t.Parallel()
	const red, green = "9 passed, 1 failed and 0 skipped", "10 passed, 0 failed and 0 skipped"
	var stories []story
	for name, host := range map[string]func(*pull){
		"that runs again": func(p *pull) {
			p.workflow("Title", onPull, fact.Success, "title=success")
			p.workflow("Title", onPull, fact.Success, "title=success")
		},
		"that failed, and passes the next time": func(p *pull) {
			p.workflow("Title", onPull, fact.Failure, "title=failure")
			p.workflow("Title", onPull, fact.Success, "title=success")
		},
		"that is not CI":  func(p *pull) { p.workflow("Nightly", "schedule", fact.Success, "chore=success") },
		"that is ignored": func(p *pull) { p.workflow("Soak", onPull, fact.Success, "wait=success") },
	} {
		for _, title := range []string{red, ""} {
			stories = append(stories, story{name: "a red one under a run " + name, want: gate.Failure, tell: func(p *pull) {
				host(p)
				p.report(0, fact.Failure, title)
				passingTests(p)
			}})
		}
		stories = append(stories, story{name: "a green one under a run " + name, want: gate.Success, tell: func(p *pull) {
			host(p)
			p.workflow("Build", onPull, fact.Success, "build=success")
			p.report(0, fact.Success, green)
		}})
	}
	tell(t, ignoringSoak, append(stories, []story{
		{name: "a later one replaces it, wherever that is filed", want: gate.Success, tell: func(p *pull) {
			p.workflow("Title", onPull, fact.Success, "title=success")
			passingTests(p)
			p.report(0, fact.Failure, red)
			p.report(1, fact.Success, green)
		}},
		{name: "it proves nothing where only a run by hand can have posted it", want: gate.InProgress, tell: func(p *pull) {
			p.workflow("CI", "workflow_dispatch", fact.Success, "build=success")
			p.report(0, fact.Success, green)
		}},
		{name: "a job that never got a runner is no report", want: gate.Success, tell: func(p *pull) {
			p.workflow("Nightly", "schedule", fact.Failure)
			p.report(0, fact.Failure, "")
			passingTests(p)
		}},
	}...))
}

func TestAReportThatARunByHandMayHavePosted(t *testing.T) {
	t.Parallel()
	const red, green = "9 passed, 1 failed and 0 skipped", "10 passed, 0 failed and 0 skipped"
	posts := func(p *pull, trigger string, conclusion fact.Conclusion, title string) {
		p.workflow("Build", trigger, fact.Success, "build=success")
		p.report(0, conclusion, title)
	}
	var stories []story
	for _, trigger := range []string{"workflow_dispatch", "schedule"} {
		for _, title := range []string{green, ""} {
			stories = append(stories, story{name: "proves nothing after " + trigger, want: gate.InProgress, tell: func(p *pull) {
				p.workflow("Title", onPull, fact.Success, "title=success")
				posts(p, trigger, fact.Success, title)
			}})
		}
	}
	tell(t, testsOnly, append(stories, []story{
		{name: "nor while that run is going on", want: gate.InProgress, tell: func(p *pull) {
			p.workflow("Manual", "workflow_dispatch", fact.Success, "go=success")
			p.CI.Runs[0].CompletedAt = pushed + 50
			posts(p, onPull, fact.Success, green)
		}},
		{name: "does not replace a red one", want: gate.Failure, tell: func(p *pull) {
			passingTests(p)
			posts(p, onPull, fact.Failure, red)
			posts(p, "workflow_dispatch", fact.Success, green)
		}},
		{name: "nor a green one", want: gate.Success, tell: func(p *pull) {
			posts(p, onPull, fact.Success, green)
			posts(p, "workflow_dispatch", fact.Success, green)
		}},
		{name: "is replaced by one from CI", want: gate.Success, tell: func(p *pull) {
			posts(p, "workflow_dispatch", fact.Failure, red)
			posts(p, onPull, fact.Success, green)
		}},
	}...))
}

func TestAnUntitledReportIsNotTakenForAJob(t *testing.T) {
	t.Parallel()
	tell(t, testsOnly, []story{
		{name: "that is allowed to fail", policy: allChecks, want: gate.Failure, tell: func(p *pull) {
			p.define(workflowText("CI", onPull, runs("test", "pytest"),
				"tip: name: '${{ vars.TIP }}', continue-on-error: true, steps: [{run: pytest}]"))
			p.run("CI", onPull, fact.Success, "test=success", "nightly=success")
			p.report(0, fact.Failure, "")
		}},
		{name: "of another sort of test", want: gate.Failure, tell: func(p *pull) {
			p.workflow("E2E", onPull, fact.Success, "prepare=success")
			passingTests(p)
			p.report(0, fact.Failure, "")
		}},
		{name: "that its workflow does not have", want: gate.ActionRequired, tell: func(p *pull) {
			p.define(workflowText("CI", onPull, runs("greet", "echo hello")))
			p.run("CI", onPull, fact.Success, "greet=success")
			p.report(0, fact.Success, "")
		}},
	})
}

func TestARequiredWorkflowStaysFailedWhileItsJobDoes(t *testing.T) {
	t.Parallel()
	after := func(job string) func(*pull) {
		return func(p *pull) {
			p.run("CI", onPull, fact.Failure, "changes=success", "test=failure")
			p.run("CI", onPull, fact.Success, "changes=success", job)
		}
	}
	tell(t, everyChange("require_checks: "+workflowPath("CI")), []story{
		{name: "a newer run skips it", want: gate.Failure, tell: after("test=skipped")},
		{name: "a newer run passes it", want: gate.Success, tell: after("test=success")},
	})
}

func TestAnAppDoesNotStandInForAJobOfCI(t *testing.T) {
	t.Parallel()
	posts := func(name string, before func(*pull)) func(*pull) {
		return func(p *pull) {
			before(p)
			p.CI.Runs = append(p.CI.Runs, fact.Run{ID: p.id(), App: "tidy-bot", Name: name, Conclusion: fact.Success})
		}
	}
	justPushed := func(p *pull) { p.at(time.Second) }
	skipped := func(p *pull) { p.workflow("CI", onPull, fact.Skipped, "test=skipped") }
	named := everyChange("require_checks: 'test*'")
	tell(t, named, []story{
		{name: "that was skipped", want: gate.ActionRequired, tell: posts("test plan", skipped)},
		{name: "unless it is listed", policy: named + "checks: {issuers: tidy-bot}", want: gate.Success, tell: posts("test", skipped)},
		{name: "that is not due", policy: everyChange("require_checks: site"), want: gate.InProgress, tell: posts("site", func(p *pull) {
			p.define(docsCI)
		})},
		{name: "that may yet start", want: gate.InProgress, tell: posts("test", justPushed)},
		{name: "that the change takes away", policy: allChecks, want: gate.InProgress, tell: posts("DCO", func(p *pull) {
			p.define(goCI)
			p.redefine()
		})},
		{name: "but it meets a check of its own", policy: everyChange("require_checks: DCO"), want: gate.Success, tell: posts("DCO", func(p *pull) {
			p.define(goCI)
			justPushed(p)
		})},
	})
}

func TestAGateOpensOnlyOnceStepsHaveToldAJobFromAReport(t *testing.T) {
	t.Parallel()
	p := newPull(t, testsOnly)
	p.workflow("CI", onPull, fact.Success, "test=success")
	if decision := decide.Pull(p.Facts); decision.Incomplete || len(decision.Questions.Steps) > 0 {
		t.Errorf("an ordinary run needs the steps of %v", decision.Questions.Steps)
	}
	p.workflow("CI", onPull, fact.Success, "test=success")
	unknown := p.report(0, fact.Failure, "")
	unknown.Steps = fact.StepsUnknown
	if decision := decide.Pull(p.Facts); !decision.Incomplete || !slices.Equal(decision.Questions.Steps, []string{"report"}) {
		t.Errorf("incomplete: %t, asking about %v", decision.Incomplete, decision.Questions.Steps)
	}
	unknown.Steps = fact.HasSteps
	if decision := decide.Pull(p.Facts); decision.Incomplete || !decision.Verdict.Passes() {
		t.Errorf("a job that the workflow no longer has leaves it %s", decision.Verdict.Outcome)
	}
}

func TestAFailureThatAReportOfItsNameFollowsIsAskedForItsSteps(t *testing.T) {
	t.Parallel()
	p := newPull(t, testsOnly)
	passingTests(p)
	p.report(0, fact.Failure, "")
	red := len(p.CI.Runs) - 1
	p.CI.Runs[red].NodeID, p.CI.Runs[red].Steps = "red", fact.StepsUnknown
	p.workflow("Manual", "workflow_dispatch", fact.Cancelled, "go=cancelled")
	p.report(0, fact.Success, "")
	decision := decide.Pull(p.Facts)
	if decision.Verdict.Passes() || !decision.Incomplete || !slices.Contains(decision.Questions.Steps, "red") {
		t.Errorf("%s, incomplete: %t, asking about %v", decision.Verdict.Outcome, decision.Incomplete, decision.Questions.Steps)
	}
	for steps, want := range map[fact.StepsSeen]gate.Outcome{fact.NoSteps: gate.Success, fact.HasSteps: gate.Failure} {
		p.CI.Runs[red].Steps = steps
		if decision := decide.Pull(p.Facts); decision.Incomplete || decision.Verdict.Outcome != want {
			t.Errorf("with steps %v it is %s, incomplete: %t", steps, decision.Verdict.Outcome, decision.Incomplete)
		}
	}
}

func (p *pull) status(by gate.Account, context, state string) {
	p.CI.Statuses = append(p.CI.Statuses, fact.Status{ID: p.id(), Context: context, State: state, Creator: by, CreatedAt: pushed})
}

func TestAnyStatusCanShutAndFewCanOpen(t *testing.T) {
	t.Parallel()
	circle := gate.Account{ID: 9, Login: "circleci[bot]", Bot: true}
	var stories []story
	for _, who := range []gate.Account{reviewer, author, robot, {}} {
		for state, want := range map[string]gate.Outcome{"failure": gate.Failure, "error": gate.Failure, "pending": gate.InProgress} {
			stories = append(stories, story{name: state + " by " + who.Login, want: want, tell: func(p *pull) {
				passingTests(p)
				p.status(who, "jenkins", state)
			}})
		}
	}
	after := func(by gate.Account) func(*pull) {
		return func(p *pull) {
			passingTests(p)
			p.status(reviewer, "jenkins", "failure")
			p.status(by, "Jenkins", "success")
		}
	}
	tell(t, allChecks, append(stories, []story{
		{name: "its poster takes it back", want: gate.Success, tell: after(reviewer)},
		{name: "so does CI", want: gate.Success, tell: after(circle)},
		{name: "but nobody else", want: gate.Failure, tell: after(author)},
		{name: "a pass opens nothing", want: gate.InProgress, tell: func(p *pull) { p.status(reviewer, "test", "success") }},
		{name: "one that nothing requires holds nothing", policy: testsOnly, want: gate.Success, tell: after(author)},
		{name: "one of a required kind does", policy: testsOnly, want: gate.Failure, tell: func(p *pull) {
			passingTests(p)
			p.status(reviewer, "jenkins/unit-tests", "failure")
		}},
		{name: "nor does an ignored one", policy: allChecks + "checks: {ignore: jenkins}", want: gate.Success, tell: after(author)},
	}...))
}

func TestAStatusIsCalledWhatItIs(t *testing.T) {
	t.Parallel()
	for who, want := range map[gate.Account]string{
		reviewer: "a person says so", robot: "the agent says so", {Login: "codecov[bot]", Bot: true}: "an app says so",
	} {
		p := newPull(t, testsOnly)
		p.workflow("CI", onPull, fact.Failure, "test=failure")
		p.status(who, "tests", "success")
		verdict := p.verdict()
		if got := verdict.Evidence[1].SourcePhrase(); got != want || len(verdict.Contradictions) > 0 != (who == robot) {
			t.Errorf("%s's status: %q, with %d contradictions", who.Login, got, len(verdict.Contradictions))
		}
	}
}

func TestHostedApps(t *testing.T) {
	t.Parallel()
	posts := func(p *pull, app, name string) {
		p.CI.Runs = append(p.CI.Runs, fact.Run{ID: p.id(), App: app, Name: name, Conclusion: fact.Success})
	}
	p := newPull(t, testsOnly)
	posts(p, "netlify", "Header rules - shop-test")
	verdict := p.verdict()
	if record := verdict.Evidence[0]; verdict.Passes() || !strings.Contains(report.Say(record.Detail), "issuers: [netlify]") {
		t.Errorf("Netlify's check is a %s, and says %q", record.Kind, report.Say(record.Detail))
	}
	p.Policy = newPull(t, testsOnly+"checks: {issuers: netlify}").Policy
	if !p.verdict().Passes() {
		t.Error("a listed app gives no kind")
	}

	p = newPull(t, everyChange("require_security_scan: true, require_all_checks: true"))
	p.Now = pushed.Time().Add(time.Second)
	posts(p, "gitguardian", "GitGuardian Security Checks")
	if scan, all := p.verdict().Requirements[0], p.verdict().Requirements[1]; scan.State != gate.StateSatisfied || all.State != gate.StatePending {
		t.Errorf("a second after the push, a scanner leaves the scan %s and all checks %s", scan.State, all.State)
	}
}

func TestANarrowedQueueKeepsTheChecksOfItsKinds(t *testing.T) {
	t.Parallel()
	for _, actions := range []string{"require_checks: [DCO, test]", "require_all_checks: true", "require_unit_test: true, require_lint: true"} {
		policy := everyChange(actions) + "merge_queue: {require: [unit_test]}"
		member := newPull(t, policy)
		member.workflow("CI", onPull, fact.Success, "DCO=success", "lint=success", "test=success")
		for conclusion, want := range map[fact.Conclusion]gate.Outcome{fact.Success: gate.Success, fact.Failure: gate.Failure} {
			queued := newPull(t, policy)
			queued.workflow("CI", "merge_group", conclusion, "test="+string(conclusion))
			members := []decide.Member{{Pull: member.Pull, Decision: decide.Pull(member.Facts)}}
			if got := decide.Group(queued.Commit, fact.Group{CreatedAt: pushed}, members).Verdict.Outcome; got != want {
				t.Errorf("under %s, a group whose test ends in %s is %s", actions, conclusion, got)
			}
		}
	}
}

func TestANarrowedQueueFailsWithTestsThatRunOnlyThere(t *testing.T) {
	t.Parallel()
	policy := allChecks + "merge_queue: {require: [unit_test]}"
	member := newPull(t, policy)
	member.workflow("CI", onPull, fact.Success, "lint=success", "test=skipped")
	members := []decide.Member{{Pull: member.Pull, Decision: decide.Pull(member.Facts)}}
	for job, want := range map[string]gate.Outcome{
		"test=failure": gate.Failure, "test=": gate.InProgress, "test=success": gate.Success, "lint=failure": gate.Success,
	} {
		queued := newPull(t, policy)
		queued.workflow("CI", "merge_group", fact.Success, job)
		if got := decide.Group(queued.Commit, fact.Group{CreatedAt: pushed}, members).Verdict.Outcome; got != want {
			t.Errorf("a group with %s is %s", job, got)
		}
	}
}
