package handlers_test

import (
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers/servertest"
)

const (
	everyCheck = "policies: [{name: Every change, require_all_checks: true}]\n"
	ciFile     = ".github/workflows/ci.yml"
	webFile    = ".github/workflows/web.yml"
)

func workflowFile(name, on, job, step string) string {
	return "name: " + name + "\non: " + on + "\njobs:\n  " + job + ":\n    runs-on: ubuntu-latest\n    steps: [" + step + "]\n"
}

// makeCI takes three rounds to follow: the workflow, the Makefile and the script.
var makeCI = sandbox.Files{
	ciFile:          workflowFile("CI", "[pull_request, merge_group]", "verify", "{run: make ci}"),
	"Makefile":      "ci:\n\t./scripts/ci.sh\n",
	"scripts/ci.sh": "#!/bin/sh\nset -e\ngo test ./...\n",
}

func withFiles(files sandbox.Files) servertest.Option {
	return func(w *servertest.World, _ *config.Server) { w.Repo.Commit(files) }
}

func verified(s *servertest.Server, files sandbox.Files) *sandbox.Pull {
	pull := s.Open(files)
	s.Await(pull, sandbox.InProgress)
	pull.Head().Run("CI", sandbox.Jobs{"verify": sandbox.Success})
	return pull
}

func TestKnownDefinitionsCostNoCall(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly), withFiles(makeCI))
	s.Await(verified(s, nil), sandbox.Success, "go test")
	s.Repo.Commit(sandbox.Files{"scripts/other.sh": "echo\n"})
	s.Settle()

	calls := counter(s)
	s.Await(verified(s, sandbox.Files{"src/more.go": "package src\n"}), sandbox.Success, "go test")
	if queries := calls(sandbox.Call.IsQuery); queries != 2 {
		t.Errorf("a second pull request took %d queries, want the first read and the confirming one", queries)
	}
}

func TestDefinitionsOutliveARestart(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly), withFiles(makeCI))
	pull := s.Open(nil)
	s.Await(pull, sandbox.InProgress, "CI")
	s.Settle()
	s.Restart()
	s.Sweep()

	calls := counter(s)
	pull.Head().Run("CI", sandbox.Jobs{"verify": sandbox.Success})
	s.Await(pull, sandbox.Success, "go test")
	if queries := calls(sandbox.Call.IsQuery); queries != 1 {
		t.Errorf("it took %d queries, want only the confirming one", queries)
	}
}

func TestAChangeIsJudgedByTheScriptsAsItLeavesThem(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly+"tests: {weakened: show}\n"), withFiles(makeCI))
	pull := s.Open(sandbox.Files{"scripts/ci.sh": "#!/bin/sh\ngo test ./... || true\n"})
	pull.Head().Run("CI", sandbox.Jobs{"verify": sandbox.Success})
	s.Await(pull, sandbox.ActionRequired, "passes even if")
	neverGreen(t, pull.Head())
	s.Await(verified(s, nil), sandbox.Success)
}

func TestAWorkflowThatTheBaseHasGainedIsDue(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly), withFiles(makeCI))
	s.Repo.Push("old", s.Author, sandbox.Files{"src/app.go": "package app\n"})
	s.Repo.Commit(sandbox.Files{webFile: workflowFile("Web", "pull_request", "web", "{run: npx vitest run}")})
	pull := s.Repo.Open(sandbox.Proposal{Author: s.Author, Branch: "old"})
	pull.Head().Run("CI", sandbox.Jobs{"verify": sandbox.Success})
	s.AwaitProgress(pull, "not started yet: Web")

	s.Clock.Advance(11 * time.Minute)
	s.Await(pull, sandbox.ActionRequired, "Start “Web”")
	neverGreen(t, pull.Head())

	s.Repo.DisableWorkflow(webFile)
	pull.Check().Rerun(s.Author)
	s.Await(pull, sandbox.Success)
}

func TestAConditionalStepMustHaveRun(t *testing.T) {
	step := "{name: Test, if: steps.changed.outputs.go, run: go test ./...}"
	s := start(t, servertest.WithPolicy(testsOnly), withFiles(sandbox.Files{ciFile: workflowFile("CI", "pull_request", "test", step)}))
	pull := s.Open(nil)
	workflow := pull.Head().Start("CI", "test")
	workflow.Pass("test", sandbox.Step{Name: "Test", Conclusion: sandbox.Skipped})
	s.Await(pull, sandbox.ActionRequired, "did not run the step")
	neverGreen(t, pull.Head())
	s.Settle()

	calls := counter(s)
	workflow.Rerun("test")
	workflow.Pass("test", sandbox.Step{Name: "Test", Conclusion: sandbox.Success})
	s.Await(pull, sandbox.Success)
	if others := calls(func(call sandbox.Call) bool { return !call.IsWrite() && !call.IsQuery() }); others > 0 {
		t.Errorf("the steps cost %d calls of their own", others)
	}
}

func TestRecentCIWithoutADefinitionIsAwaited(t *testing.T) {
	docs := workflowFile("CI", "{pull_request: {paths: [docs/**]}}", "site", "{run: mkdocs build}")
	s := start(t, servertest.WithPolicy(everyCheck), withFiles(sandbox.Files{ciFile: docs}))
	first := s.Open(nil)
	s.Await(first, sandbox.Success, "No workflow has to run")

	first.Head().Status(s.Colleague, "jenkins", "success")
	second := s.Open(sandbox.Files{"src/more.go": "package src\n"})
	s.Await(second, sandbox.InProgress)
	s.Settle()
	neverGreen(t, second.Head())
}

func TestAMergeGroupThatNoWorkflowTestsSaysSoAtOnce(t *testing.T) {
	files := sandbox.Files{ciFile: workflowFile("CI", "pull_request", "verify", "{run: go test ./...}")}
	s := start(t, servertest.WithPolicy(testsOnly), withFiles(files))
	pull := verified(s, nil)
	s.Await(pull, sandbox.Success)
	if run := s.Await(pull.Enqueue(), sandbox.ActionRequired); !strings.Contains(run.Summary, "trigger to its workflow") {
		t.Errorf("the remedy is missing from:\n%s", run.Summary)
	}
}

func TestAMergeGroupIsJudgedByItsOwnDefinitions(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly), withFiles(makeCI))
	pull := verified(s, nil)
	s.Await(pull, sandbox.Success)
	group := pull.Enqueue()
	s.Await(group, sandbox.InProgress, "not started yet: CI")
	group.Run("CI", sandbox.Jobs{"verify": sandbox.Success})
	s.Await(group, sandbox.Success)
}

func TestPullRequestTargetComesFromTheDefaultBranch(t *testing.T) {
	s := start(t, servertest.WithPolicy(everyCheck), withFiles(makeCI))
	release := s.Repo.Push("release", s.Admin, sandbox.Files{"VERSION": "1\n"})
	s.Repo.Protect("release")
	s.Repo.Commit(sandbox.Files{webFile: workflowFile("Web", "pull_request_target", "label", "{run: echo}")})
	pull := s.Repo.Open(sandbox.Proposal{Author: s.Author, Base: "release", Head: release.Child(s.Author, refund)})
	pull.Head().Run("CI", sandbox.Jobs{"verify": sandbox.Success})
	s.AwaitProgress(pull, "not started yet: Web")
	pull.Head().RunOn(sandbox.Trigger{Event: "pull_request_target"}, "Web", sandbox.Jobs{"label": sandbox.Success})
	s.Await(pull, sandbox.Success)
}
