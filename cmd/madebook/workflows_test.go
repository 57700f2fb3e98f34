package main

import (
	"strings"
	"testing"

	"github.com/madebook/madebook/app/sandbox"
)

var workflowFiles = sandbox.Files{
	".github/workflows/ci.yml": `name: CI
on: pull_request
jobs:
  build: {steps: [{run: make ci}]}
  style: {steps: [{run: "golangci-lint run || true"}]}
  tests: {needs: build, steps: [{run: echo done}]}
  tip: {continue-on-error: true, steps: [{run: gotip test ./...}]}
`,
	"Makefile": "ci:\n\tgo test ./...\n\tnpx tsc\n",
}

func TestClassifyReadsACheckout(t *testing.T) {
	enterCheckout(t, workflowFiles)
	var out strings.Builder
	lines := "CI\tbuild\nCI\ttests\nCI\tstyle\nCI\ttip\nOther\ttests\n"
	if status := run(t.Context(), []string{"classify", "--checkout", "."}, &terminal{in: strings.NewReader(lines), out: &out, err: &out}); status != exitHolds {
		t.Fatalf("exited %d: %s", status, &out)
	}
	want := `unit_test,type_check	runs "go test ./..." through "make ci"; runs "tsc" through "make ci"
build	runs no tests or other checks
build	"golangci-lint run" cannot fail the job: its failure is ignored
unit_test	runs "gotip test ./..."; it is allowed to fail, so it neither proves nor blocks
unit_test	name has "test"
`
	if out.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &out, want)
	}
	expectOutput(t, "classify --checkout missing build", exitCouldNotTell, "missing")
}

func TestDoctorReadsTheWorkflows(t *testing.T) {
	world := worldAsApp(t)
	world.Repo.Commit(workflowFiles)
	world.Repo.Commit(sandbox.Files{".github/workflows/broken.yml": "jobs: ["})
	world.SetPolicy("policies: [{name: All, require_unit_test: true, require_lint: true}]")
	world.Open(nil).Head().Run("CI", sandbox.Jobs{"build": sandbox.Success, "style": sandbox.Success})
	out := expectOutput(t, "doctor acme/shop", exitDoesNotHold,
		"Pull requests get unit tests (CI / build), type checks (CI / build).",
		"“CI / style” does not prove lint:", "“All” requires lint",
		".github/workflows/broken.yml is not understood")
	if strings.Contains(out, "requires unit tests") {
		t.Errorf("the job called build was not taken for the unit tests:\n%s", out)
	}
}

func TestCheckJudgesAJobByWhatItRuns(t *testing.T) {
	world := worldWithToken(t)
	world.Repo.Commit(workflowFiles)
	world.SetPolicy("policies: [{name: All, require_unit_test: true}]")
	world.Open(nil).Head().Run("CI", sandbox.Jobs{"build": sandbox.Success, "tests": sandbox.Success})
	expectOutput(t, "check acme/shop#1", exitHolds, "OPEN", "go test ./...")
	world.Open(nil).Head().Run("CI", sandbox.Jobs{"build": sandbox.Skipped, "tests": sandbox.Success})
	expectOutput(t, "check acme/shop#2", exitDoesNotHold, "SHUT")
}
