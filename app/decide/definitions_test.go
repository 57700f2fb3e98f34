package decide_test

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline"
)

var (
	wantsUnitTests = everyChange("require_unit_test: true")
	wantsAllChecks = everyChange("require_all_checks: true")
	// The built-in policy applies until a file has a policy for every change.
	builtInPolicy = "policies: []\n"
)

// workflowText is a file whose jobs are each "key: settings".
func workflowText(name, on string, jobs ...string) string {
	text := "name: " + name + "\non: " + on + "\njobs:\n"
	for _, job := range jobs {
		key, settings, _ := strings.Cut(job, ": ")
		text += "  " + key + ": {runs-on: ubuntu-latest, " + settings + "}\n"
	}
	return text
}

func runs(key, command string) string { return key + ": steps: [{run: '" + command + "'}]" }

func workflowPath(name string) string { return ".github/workflows/" + strings.ToLower(name) + ".yml" }

// analyse takes workflows' texts, and the paths of other files.
func analyse(files ...string) *pipeline.Analysis {
	tree := fstest.MapFS{}
	for _, text := range files {
		path := text
		if rest, isWorkflow := strings.CutPrefix(text, "name: "); isWorkflow {
			name, _, _ := strings.Cut(rest, "\n")
			path = workflowPath(name)
		}
		tree[path] = &fstest.MapFile{Data: []byte(text)}
	}
	return pipeline.Analyse(pipeline.FromFS(tree))
}

// define gives the repository its CI, and a recent past in which nothing else ran.
func (p *pull) define(files ...string) {
	all := analyse(files...)
	p.OwnDefinitions, p.Definitions = all, decide.Definitions{Head: all, Base: all, Merged: all}
	p.Reading.Pipeline = fact.Pipeline{Recent: &fact.RecentCI{Since: pushed}, Disabled: &fact.DisabledWorkflows{}}
}

// redefine is the CI as the change leaves it.
func (p *pull) redefine(files ...string) {
	p.Definitions.Head = analyse(files...)
	p.Definitions.Merged, p.OwnDefinitions = p.Definitions.Head, p.Definitions.Head
}

// run is workflow for one that has a file.
func (p *pull) run(name, trigger string, conclusion fact.Conclusion, jobs ...string) {
	p.workflow(name, trigger, conclusion, jobs...)
	p.CI.Workflows[len(p.CI.Workflows)-1].Path = workflowPath(name)
}

func (p *pull) at(afterPush time.Duration) { p.Now = pushed.Time().Add(afterPush) }

func (p *pull) postStatus(by gate.Account, context, state string) {
	p.CI.Statuses = append(p.CI.Statuses, fact.Status{ID: p.id(), Context: context, State: state, Creator: by, CreatedAt: pushed + 100})
}

var (
	goCI     = workflowText("CI", "pull_request", runs("build", "go test ./..."))
	webCI    = workflowText("Web", "pull_request", runs("web", "npx vitest run"))
	docsCI   = workflowText("Docs", "{pull_request: {paths: [docs/**]}}", runs("site", "pytest"))
	planCI   = workflowText("Plan", "pull_request", runs("plan", "terraform validate"))
	circleCI = gate.Account{ID: 90, Login: "circleci[bot]", Bot: true}
	jenkins  = fact.PostedCheck{Name: "ci/nightly", Creator: gate.Account{ID: 91, Login: "build-server"}}
)

var lateMatrixCI = workflowText("CI", "pull_request",
	"test: strategy: {matrix: '${{ fromJSON(vars.LEGS) }}'}, steps: [{run: pytest}]", "ship: needs: test, steps: [{run: docker push app}]")

func TestWhatIsDue(t *testing.T) {
	t.Parallel()
	goPassed := func(p *pull) { p.run("CI", "pull_request", fact.Success, "build=success") }
	tell(t, wantsUnitTests, []story{
		{"every due workflow has passed", "", func(p *pull) { p.define(goCI, docsCI); goPassed(p) }, gate.Success},
		{"a due workflow is not registered yet", "", func(p *pull) { p.define(goCI, webCI); goPassed(p) }, gate.InProgress},
		{"it never starts", "", func(p *pull) { p.define(goCI, webCI); goPassed(p); p.at(time.Hour) }, gate.ActionRequired},
		{"it is disabled", "", func(p *pull) {
			p.define(goCI, webCI)
			p.Reading.Pipeline.Disabled.Paths = []string{workflowPath("Web")}
			goPassed(p)
		}, gate.Success},
		{"it is ignored", wantsUnitTests + "checks: {ignore: [Web]}", func(p *pull) { p.define(goCI, webCI); goPassed(p) }, gate.Success},
		{"it could prove nothing required", "", func(p *pull) { p.define(goCI, planCI); goPassed(p) }, gate.Success},
		{"a run by hand does not stand for it", "", func(p *pull) {
			p.define(goCI, webCI)
			goPassed(p)
			p.run("Web", "workflow_dispatch", fact.Success, "web=success")
		}, gate.InProgress},
		{"it failed to start", "", func(p *pull) {
			p.define(goCI, webCI)
			goPassed(p)
			p.run("Web", "pull_request", fact.StartupFailure)
		}, gate.ActionRequired},
		{"it was cancelled before it had jobs", "", func(p *pull) {
			p.define(goCI, webCI)
			goPassed(p)
			p.run("Web", "pull_request", fact.Cancelled)
		}, gate.Failure},
		{"the run of a push does not stand for the pull request's", "", func(p *pull) {
			p.define(workflowText("CI", "[push, pull_request]", runs("build", "go test ./...")))
			p.run("CI", "push", fact.Success, "build=success")
		}, gate.InProgress},
		{"one that runs only on opening is not due after a push", "", func(p *pull) {
			p.define(goCI, workflowText("Web", "{pull_request: {types: [opened]}}", runs("web", "npx vitest run")))
			p.Pull.Pushes = []fact.Push{{Before: earlier, After: head}}
			goPassed(p)
			p.at(time.Second)
		}, gate.Success},
		{"a later job that proves nothing required is not awaited", "", func(p *pull) {
			p.define(workflowText("CI", "pull_request", runs("build", "go test ./..."), "ship: needs: build, steps: [{run: docker push app}]"))
			p.run("CI", "pull_request", fact.Unfinished, "build=success")
		}, gate.Success},
		{"a later job that does is", "", func(p *pull) {
			p.define(workflowText("CI", "pull_request", runs("build", "go test ./..."), "more: needs: build, steps: [{run: pytest}]"))
			p.run("CI", "pull_request", fact.Unfinished, "build=success")
		}, gate.InProgress},
		{"a job that leaves its tests' verdict to a report is awaited", "", func(p *pull) {
			p.define(goCI, workflowText("Web", "pull_request", "web: steps: [{run: npx jest || true}, {uses: dorny/test-reporter@v2}]"))
			goPassed(p)
		}, gate.InProgress},
		{"a matrix that is worked out at run time may have more legs", "", func(p *pull) {
			p.define(lateMatrixCI)
			p.run("CI", "pull_request", fact.Unfinished, "test (a)=success")
		}, gate.InProgress},
		{"until a job that needs it comes", "", func(p *pull) {
			p.define(lateMatrixCI)
			p.run("CI", "pull_request", fact.Unfinished, "test (a)=success", "ship=")
		}, gate.Success},
		{"tests skipped after a failure hold the gate while their run goes on", "", func(p *pull) {
			p.define(goCI, workflowText("Web", "pull_request", runs("pack", "docker build ."), runs("docs", "mkdocs build"),
				"web: needs: pack, steps: [{run: npx vitest run}]"))
			goPassed(p)
			p.run("Web", "pull_request", fact.Unfinished, "pack=failure", "web=skipped", "docs=")
		}, gate.InProgress},
		{"so they do while the failed job is run again", "", func(p *pull) {
			p.define(goCI, workflowText("Web", "pull_request", runs("pack", "docker build ."), "web: needs: pack, steps: [{run: npx vitest run}]"))
			goPassed(p)
			p.run("Web", "pull_request", fact.Unfinished, "pack=failure", "web=skipped")
			p.CI.Workflows[1].Attempt = 2
			p.job(p.CI.Workflows[1].Suite, "pack", fact.Unfinished, pushed+40, 0)
		}, gate.InProgress},
		{"a run with a job that its file lacks is awaited whole", "", func(p *pull) {
			p.define(goCI, planCI)
			goPassed(p)
			p.run("Plan", "pull_request", fact.Unfinished, "surprise=")
		}, gate.InProgress},
		{"no job can meet the requirement", "", func(p *pull) { p.define(docsCI); p.at(time.Second) }, gate.ActionRequired},
		{"a report that recent changes had may still", "", func(p *pull) {
			p.define(docsCI)
			p.Reading.Pipeline.Recent.Checks = []fact.PostedCheck{{Name: "Unit tests", App: fact.ActionsApp, Trigger: "push", OwnFile: true}}
		}, gate.InProgress},
	})
}

func TestWhatADraftSkippedIsOwedOnceItIsReady(t *testing.T) {
	t.Parallel()
	p := newPull(t, wantsAllChecks)
	p.define(workflowText("CI", "pull_request", runs("lint", "ruff check"),
		"test: if: '!github.event.pull_request.draft', strategy: {matrix: {os: [a, b]}}, steps: [{run: pytest}]"))
	p.Pull.Draft = true
	p.run("CI", onPull, fact.Success, "lint=success", "test=skipped")
	p.expect(t, gate.Success)
	p.Pull.Draft = false
	p.expect(t, gate.InProgress, "CI once ready for review")
	p.run("CI", onPull, fact.Success, "lint=success", "test (a)=success", "test (b)=success")
	p.expect(t, gate.Success)
}

func TestAPreviewThatADraftSkippedIsAwaitedOnlyIfItWillStart(t *testing.T) {
	t.Parallel()
	on := func(trigger string) func(*pull) {
		return func(p *pull) {
			p.define(workflowText("CI", trigger, runs("test", "pytest"),
				"preview: if: '!github.event.pull_request.draft', steps: [{uses: acme/host@v1}]"))
			p.run("CI", onPull, fact.Success, "test=success", "preview=skipped")
		}
	}
	tell(t, wantsAllChecks, []story{
		{"nothing starts it", "", on("pull_request"), gate.Success},
		{"being ready does", "", on("{pull_request: {types: [opened, synchronize, ready_for_review]}}"), gate.InProgress},
	})
}

func TestAllChecksWhereNoneIsDue(t *testing.T) {
	t.Parallel()
	recently := func(checks ...fact.PostedCheck) func(*pull) {
		return func(p *pull) { p.define(docsCI); p.Reading.Pipeline.Recent.Checks = checks }
	}
	tell(t, wantsAllChecks, []story{
		{"the definitions explain all", "", recently(), gate.Success},
		{"a hosted app is no CI", "", recently(fact.PostedCheck{Name: "Preview", App: "vercel"}), gate.Success},
		{"nor is a schedule", "", recently(fact.PostedCheck{Name: "test", App: fact.ActionsApp, Trigger: "schedule"}), gate.Success},
		{"a server that has no file here ran lately", "", recently(jenkins), gate.InProgress},
		{"so did an app that calls itself CI", "", recently(fact.PostedCheck{Name: "ci/build", Creator: gate.Account{Login: "forge[bot]"}}), gate.InProgress},
		{"GitHub refused the only one that is due", "", func(p *pull) {
			p.define(docsCI, workflowText("Label", "pull_request_target", runs("label", "gh pr edit")))
			p.run("Label", "pull_request_target", fact.StartupFailure)
		}, gate.Success},
		{"so did a workflow from elsewhere", "", recently(fact.PostedCheck{Name: "scan", App: fact.ActionsApp, Trigger: "pull_request"}), gate.InProgress},
		{"the recent past is not known yet", "", func(p *pull) { p.define(docsCI); p.Reading.Pipeline.Recent = nil }, gate.InProgress},
		{"there are no definitions", "", func(p *pull) { p.define() }, gate.InProgress},
		{"one does not parse", "", func(p *pull) { p.define(docsCI, "name: Broken\njobs: [") }, gate.InProgress},
		{"the change itself took the checks away", "", func(p *pull) { p.define(goCI, docsCI); p.redefine(docsCI) }, gate.ActionRequired},
		{"a build alone needs no minute", "", func(p *pull) {
			p.define(planCI)
			p.run("Plan", "pull_request", fact.Success, "plan=success")
			p.at(time.Second)
		}, gate.Success},
	})
}

func TestAnotherCIService(t *testing.T) {
	t.Parallel()
	with := func(more func(*pull)) func(*pull) {
		return func(p *pull) {
			p.define(goCI, ".circleci/config.yml")
			p.run("CI", "pull_request", fact.Success, "build=success")
			more(p)
		}
	}
	silent := func(p *pull) { p.Reading.Pipeline.Recent.Merged = 10 }
	tell(t, wantsUnitTests, []story{
		{"it has not posted", "", with(func(*pull) {}), gate.InProgress},
		{"it never does", "", with(func(p *pull) { p.at(time.Hour) }), gate.ActionRequired},
		{"it is between two jobs", "", with(func(p *pull) { p.postStatus(circleCI, "ci/circleci: pack", "success") }), gate.InProgress},
		{"it is running a job of another kind", "", with(func(p *pull) {
			p.postStatus(circleCI, "ci/circleci: pack", "pending")
			p.at(time.Hour)
		}), gate.InProgress},
		{"it has ended", "", with(func(p *pull) { p.postStatus(circleCI, "ci/circleci: pack", "success"); p.at(3 * time.Minute) }), gate.Success},
		{"it posts through a person's account", "", with(func(p *pull) { p.postStatus(admin, "ci/circleci: pack", "success"); p.at(3 * time.Minute) }), gate.Success},
		{"an agent posted in its name", "", with(func(p *pull) { p.postStatus(robot, "ci/circleci: pack", "success"); p.at(3 * time.Minute) }), gate.InProgress},
		{"a person did, where it has an app", "", with(func(p *pull) {
			p.Reading.Pipeline.Recent.Checks = []fact.PostedCheck{{Name: "ci/circleci: pack", Creator: circleCI}}
			p.postStatus(admin, "ci/circleci: pack", "success")
			p.at(3 * time.Minute)
		}), gate.InProgress},
		{"it was silent on many merges", "", with(silent), gate.Success},
		{"or for months", "", with(func(p *pull) { p.Reading.Pipeline.Recent.Since = pushed - 90*24*3600 }), gate.Success},
		{"but posted on one", "", with(func(p *pull) {
			silent(p)
			p.Reading.Pipeline.Recent.Checks = []fact.PostedCheck{{Name: "ci/circleci: pack", Creator: circleCI}}
		}), gate.InProgress},
		{"the change sets it up", "", with(func(p *pull) { silent(p); p.Diff.Paths = []string{".circleci/config.yml"} }), gate.InProgress},
		{"the policy ignores it", wantsUnitTests + "checks: {ignore: [CircleCI]}", with(func(*pull) {}), gate.Success},
	})
}

func TestTheBuiltInPolicyAsksForTestsWhereTheBaseRunsThem(t *testing.T) {
	t.Parallel()
	after := func(base []string, more ...func(*pull)) func(*pull) {
		return func(p *pull) {
			p.define(append(base, planCI)...)
			p.run("Plan", "pull_request", fact.Success, "plan=success")
			p.review(reviewer, fact.Approved)
			for _, step := range more {
				step(p)
			}
			p.at(time.Hour)
		}
	}
	passed := func(p *pull) { p.run("CI", "pull_request", fact.Success, "build=success") }
	ci := func(job string) []string { return []string{workflowText("CI", "pull_request", job)} }
	tell(t, builtInPolicy, []story{
		{"it has none", "", after(nil), gate.Success},
		{"it has none for these paths", "", after([]string{docsCI}), gate.Success},
		{"an approval starts them", "", after([]string{workflowText("CI", "pull_request_review", runs("build", "pytest"))}), gate.ActionRequired},
		{"so does a label", "", after([]string{workflowText("CI", "{pull_request: {types: [labeled]}}", runs("build", "pytest"))}), gate.ActionRequired},
		{"a review starts only a bot", "", after([]string{workflowText("Bot", "pull_request_review", "reply: steps: [{uses: acme/helper@v1}]")}), gate.Success},
		{"the change deletes them", "", after([]string{goCI}, func(p *pull) { p.redefine(planCI) }), gate.ActionRequired},
		{"it swallows their failure", "", after(ci(runs("build", "pytest || true")), passed), gate.ActionRequired},
		{"a job cannot be followed", "", after(ci("build: steps: [{uses: acme/everything@v1}]"), passed), gate.ActionRequired},
		{"it only builds an image", "", after(ci(runs("build", "docker build .")), passed), gate.Success},
		{"the image is for tests", "", after(ci(runs("build", "docker build --target selftest .")), passed), gate.ActionRequired},
		{"it builds a site", "", after(ci("build: steps: [{uses: acme/actions-hugo@v1}, {run: hugo && lychee .}]"), passed), gate.Success},
		{"a draft skips them", "", after(ci("build: if: '!github.event.pull_request.draft', steps: [{run: pytest}]"),
			func(p *pull) { p.Pull.Draft = true }), gate.ActionRequired},
		{"CI without a file has run lately", "", after(nil, func(p *pull) { p.Reading.Pipeline.Recent.Checks = []fact.PostedCheck{jenkins} }), gate.ActionRequired},
	})

	p := newPull(t, builtInPolicy)
	after(nil)(p)
	if title := report.Title(p.verdict()); !strings.Contains(title, "no unit tests ran") {
		t.Errorf("the title is %q", title)
	}
}

func TestTheCheckSaysAtOnceWhyNoJobCanMeetARequirement(t *testing.T) {
	t.Parallel()
	for want, setUp := range map[string]func(*pull){
		"Add a CI job for unit tests":                   func(p *pull) { p.define(planCI) },
		"Make .github/workflows/docs.yml run for this":  func(p *pull) { p.define(docsCI) },
		"Keep CI proving unit tests, as .github/workfl": func(p *pull) { p.define(goCI); p.redefine() },
	} {
		p := newPull(t, wantsUnitTests)
		setUp(p)
		p.at(time.Second)
		if steps := report.NextSteps(p.verdict()); len(steps) != 1 || !strings.HasPrefix(steps[0].Text, want) {
			t.Errorf("the steps are %+v, want %q", steps, want)
		}
	}
}

func TestEachTriggerRunsItsOwnCopyOfAWorkflow(t *testing.T) {
	t.Parallel()
	file := func(on, command string) string {
		return workflowText("CI", on, "test: steps: [{uses: actions/checkout@v4, with: {ref: '${{ github.event.pull_request.head.sha }}'}}, {run: "+command+"}]")
	}
	for _, each := range []struct{ trigger, head, base, merged string }{
		{"pull_request", "pytest", "pytest", "echo"},
		{"pull_request_target", "pytest", "echo", "pytest"},
		{"push", "echo", "pytest", "pytest"},
	} {
		p := newPull(t, wantsUnitTests)
		p.define(file(each.trigger, "pytest"))
		p.run("CI", each.trigger, fact.Success, "test=success")
		if !p.verdict().Passes() {
			t.Errorf("%s: real tests did not pass the gate", each.trigger)
		}
		p.Definitions = decide.Definitions{
			Head: analyse(file(each.trigger, each.head)), Base: analyse(file(each.trigger, each.base)), Merged: analyse(file(each.trigger, each.merged)),
		}
		if p.verdict().Passes() {
			t.Errorf("%s: the copy that ran only echoes, and passed the gate", each.trigger)
		}
	}
}

func TestStepsAreAskedForOnlyWhereTheyMatter(t *testing.T) {
	t.Parallel()
	p := newPull(t, wantsUnitTests)
	p.define(workflowText("CI", "pull_request",
		"unit: steps: [{name: Go, if: steps.changed.outputs.go, run: go test ./...}]",
		"style: steps: [{if: steps.changed.outputs.go, run: golangci-lint run}]", runs("e2e", "npx playwright test")))
	p.run("CI", "pull_request", fact.Success, "unit=success", "style=success", "e2e=success")
	for i := range p.CI.Runs {
		p.CI.Runs[i].NodeID = p.CI.Runs[i].Name
	}
	if d := decide.Pull(p.Facts); d.Verdict.Passes() || !d.Incomplete || !slices.Equal(d.Questions.StepResults, []string{"unit"}) {
		t.Errorf("unread: %s, incomplete %t, asking about %q", d.Verdict.Outcome, d.Incomplete, d.Questions.StepResults)
	}
	for want, steps := range map[string][]fact.Step{
		"Every requirement is met":   {{Name: "Set up job", Succeeded: true}, {Name: "Go", Succeeded: true}},
		"did not run the step":       {{Name: "Set up job", Succeeded: true}, {Name: "Go"}},
		"does not show whether the ": {},
	} {
		p.Reading.Pipeline.Steps = map[int64][]fact.Step{p.CI.Runs[0].ID: steps}
		d := decide.Pull(p.Facts)
		check := report.Render(report.Subject{}, &d.Verdict)
		if d.Incomplete || len(d.Questions.StepResults) > 0 || !strings.Contains(check.Title+check.Summary, want) {
			t.Errorf("incomplete %t, and %q should be in:\n%s\n%s", d.Incomplete, want, check.Title, check.Summary)
		}
	}
}

func TestAJobThatSkippedItsTestsReplacesNothing(t *testing.T) {
	t.Parallel()
	after := func(first fact.Conclusion, againRanThem bool) func(*pull) {
		return func(p *pull) {
			p.define(goCI, workflowText("Web", "pull_request", "web: steps: [{name: Jest, if: steps.changed.outputs.web, run: npx jest}]"))
			p.run("CI", "pull_request", fact.Success, "build=success")
			p.run("Web", "pull_request", first, "web="+string(first))
			p.run("Web", "pull_request", fact.Success, "web=success")
			p.Reading.Pipeline.Steps = map[int64][]fact.Step{p.CI.Runs[2].ID: {{Name: "Jest", Succeeded: againRanThem}}}
		}
	}
	tell(t, wantsUnitTests, []story{
		{"a failure", "", after(fact.Failure, false), gate.Failure},
		{"a cancellation", "", after(fact.Cancelled, false), gate.Failure},
		{"one that ran them does", "", after(fact.Failure, true), gate.Success},
	})
}

func TestAReportProvesTestsOnlyIfAJobMayHaveRunThem(t *testing.T) {
	t.Parallel()
	after := func(trigger, command string) func(*pull) {
		return func(p *pull) {
			p.define(workflowText("CI", trigger, runs("build", command)))
			p.run("CI", trigger, fact.Success, "build=success", "Unit test results=success")
			p.CI.Runs[1].Title, p.CI.Runs[1].Steps = "9 passed, 0 failed and 0 skipped", fact.NoSteps
		}
	}
	tell(t, wantsUnitTests, []story{
		{"one that goes on after a failure", "", after("pull_request", "pytest || true"), gate.Success},
		{"one that cannot be followed", "", after("pull_request", "./mystery"), gate.Success},
		{"one that runs none", "", after("pull_request", "gh pr edit"), gate.ActionRequired},
		{"one that tests the default branch", "", after("pull_request_target", "pytest"), gate.ActionRequired},
	})
}

func TestAScannersFailedStatusHoldsWhatItsNameStandsFor(t *testing.T) {
	t.Parallel()
	p := newPull(t, wantsUnitTests)
	passingTests(p)
	p.postStatus(gate.Account{Login: "snyk[bot]", Bot: true}, "unit tests", "failure")
	if got := p.verdict().Outcome; got != gate.Failure {
		t.Errorf("the outcome is %s", got)
	}
}

func TestANarrowedQueueKeepsAWorkflowOfAListedKind(t *testing.T) {
	t.Parallel()
	for kind, want := range map[string]gate.Outcome{"unit_test": gate.Failure, "lint": gate.Success} {
		p := newPull(t, everyChange("require_checks: ["+workflowPath("CI")+"]")+"merge_queue: {require: ["+kind+"]}\n")
		p.define(workflowText("CI", "[pull_request, merge_group]", runs("build", "go test ./...")))
		p.run("CI", "pull_request", fact.Success, "build=success")
		member := decide.Member{Pull: p.Pull, Decision: decide.Pull(p.Facts)}
		p.CI = fact.CI{}
		p.run("CI", "merge_group", fact.Failure, "build=failure")
		group := decide.Group(p.Commit, fact.Group{Base: "main", CreatedAt: pushed}, []decide.Member{member})
		if group.Verdict.Outcome != want {
			t.Errorf("with only %s required again, the outcome is %s", kind, group.Verdict.Outcome)
		}
	}
}

func TestJobsThatBearOnNothingAreUnwatched(t *testing.T) {
	t.Parallel()
	p := newPull(t, wantsUnitTests)
	p.define(goCI, planCI, workflowText("Pack", "pull_request", runs("build", "docker build .")))
	if got := decide.Pull(p.Facts).Unwatched; !slices.Equal(got, []string{"plan"}) {
		t.Errorf("unwatched: %q", got)
	}
}

func TestAGreenGateHasEveryDueTestJobPassed(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		p := newPull(t, wantsUnitTests)
		var files []string
		owed, proved := false, false
		for _, name := range []string{"A", "B", "C"} {
			var jobs, states []string
			started, live := rapid.Bool().Draw(rt, "started"), rapid.Bool().Draw(rt, "live")
			conclusion := fact.Success
			for _, job := range []string{"one", "two"} {
				tests := rapid.Bool().Draw(rt, "tests")
				jobs = append(jobs, runs(job, map[bool]string{true: "pytest", false: "echo"}[tests]))
				state := rapid.SampledFrom([]string{"success", "success", "failure", "", "absent"}).Draw(rt, "state")
				if state != "absent" {
					states = append(states, job+"="+state)
				}
				if state == "failure" {
					conclusion = fact.Failure
				}
				live = live || state == "" || state == "absent"
				if tests {
					passed := started && state == "success"
					owed, proved = owed || !passed, proved || passed
				}
			}
			if files = append(files, workflowText(name, "pull_request", jobs...)); live {
				conclusion = fact.Unfinished
			}
			if started {
				p.run(name, "pull_request", conclusion, states...)
			}
		}
		p.define(files...)
		p.at(time.Duration(rapid.IntRange(0, 100_000).Draw(rt, "seconds")) * time.Second)
		if earned := proved && !owed; p.verdict().Passes() && !earned {
			rt.Fatalf("green with a test job owed: %+v", p.CI)
		}
	})
}
