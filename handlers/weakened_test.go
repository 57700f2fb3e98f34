package handlers_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/servertest"
	"github.com/madebook/madebook/handlers/wire"
)

const (
	taxTests = "tax/tax_test.go"
	foodTest = "package tax\n\nfunc TestFoodIsFree(t *testing.T) {\n\trequire.Zero(t, Of(bread))\n}\n"
	wineTest = "\nfunc TestWineIsTaxed(t *testing.T) {\n\trequire.Equal(t, 20, Of(wine))\n}\n"
	bookTest = "\nfunc TestBooksAreCheap(t *testing.T) {\n\trequire.Equal(t, 5, Of(novel))\n}\n"
)

func startWithTests(t *testing.T, policy string) *servertest.Server {
	t.Helper()
	s := start(t, servertest.WithPolicy(policy))
	s.Repo.Commit(sandbox.Files{taxTests: foodTest + wineTest})
	return s
}

func openTested(s *servertest.Server, files sandbox.Files) *sandbox.Pull {
	pull := s.Open(files)
	pull.Head().Run("CI", passing)
	return pull
}

// readsTestsAlone knows a call that is made only to read test files.
func readsTestsAlone(call sandbox.Call) bool {
	return strings.Contains(call.Body, ":"+taxTests) && !strings.Contains(call.Body, "pullRequest(")
}

func TestADeletedTestNeedsAReviewAndStaysOnRecord(t *testing.T) {
	s := startWithTests(t, testsOnly)
	pull := s.Open(sandbox.Files{taxTests: foodTest})
	workflow := pull.Head().Start("CI", "unit tests")
	s.Await(pull, sandbox.InProgress, "TestWineIsTaxed")
	workflow.Finish("unit tests", sandbox.Success)
	run := s.Await(pull, sandbox.ActionRequired, "Waiting for a human review (weakens tests)")
	if len(run.Annotations) != 1 || run.Annotations[0].Path != taxTests {
		t.Errorf("the run should be annotated once, however often it is written: %+v", run.Annotations)
	}
	if finding, table := strings.Index(run.Summary, "TestWineIsTaxed"), strings.Index(run.Summary, "|"); finding > table {
		t.Errorf("the finding comes after the requirements:\n%s", run.Summary)
	}
	neverGreen(t, pull.Head())

	pull.Approve(s.Reviewer)
	if run = s.Await(pull, sandbox.Success, "TestWineIsTaxed", "(weakens tests)"); len(run.Annotations) != 1 {
		t.Errorf("the green run has the annotations %+v", run.Annotations)
	}
	pull.Merge(s.Admin)
	merged := mergeRecord(t, s, pull)
	want := record.Exception{Type: record.WeakenedTests, Detail: taxTests + ": The test “TestWineIsTaxed” is gone."}
	if got := record.Exceptions(&merged); !slices.Contains(got, want) {
		t.Errorf("the record's exceptions are %+v", got)
	}
}

func TestPuttingTheTestBackLiftsTheReview(t *testing.T) {
	s := startWithTests(t, testsOnly)
	pull := openTested(s, sandbox.Files{taxTests: foodTest})
	s.Await(pull, sandbox.ActionRequired, "TestWineIsTaxed")
	pull.Push(s.Author, sandbox.Files{taxTests: foodTest + wineTest + bookTest}).Run("CI", passing)
	s.Await(pull, sandbox.Success)
	pull.Push(s.Author, sandbox.Files{taxTests: foodTest + bookTest}).Run("CI", passing)
	s.Await(pull, sandbox.ActionRequired, "TestWineIsTaxed")

	calls := slices.DeleteFunc(s.GitHub.Calls(), func(call sandbox.Call) bool { return !readsTestsAlone(call) })
	if len(calls) != 1 {
		t.Errorf("three heads took %d calls for their tests, want 1", len(calls))
	}
}

func TestTestsAreComparedWithWhereTheBranchLeftItsBase(t *testing.T) {
	s := startWithTests(t, testsOnly)
	s.Repo.Push("more-tests", s.Author, sandbox.Files{taxTests: foodTest + wineTest + "// more to come\n"})
	s.Repo.Commit(sandbox.Files{taxTests: foodTest + wineTest + bookTest})
	pull := s.Repo.Open(sandbox.Proposal{Author: s.Author, Branch: "more-tests", Title: "More tests"})
	pull.Head().Run("CI", passing)
	s.Await(pull, sandbox.Success)
}

func TestTheGateStaysShutWhileTestsCannotBeRead(t *testing.T) {
	s := startWithTests(t, testsOnly)
	mend := s.GitHub.Inject(sandbox.Fault{Match: readsTestsAlone, Status: http.StatusBadGateway})
	pull := openTested(s, sandbox.Files{taxTests: foodTest + wineTest + bookTest})
	s.Await(pull, sandbox.InProgress, "Reading the evidence")
	neverGreen(t, pull.Head())
	mend()
	s.Sweep()
	s.Await(pull, sandbox.Success)
}

func TestATestFileTooLargeToReadIsAFinding(t *testing.T) {
	s := startWithTests(t, testsOnly)
	pull := openTested(s, sandbox.Files{taxTests: foodTest + wineTest + strings.Repeat("// padding\n", 100_000)})
	s.Await(pull, sandbox.ActionRequired, taxTests, "too large")
	neverGreen(t, pull.Head())
}

func TestAPolicyDecidesWhatFollows(t *testing.T) {
	const policy = `
tests: {weakened: show}
policies:
  - {name: Every change, require_unit_test: true, require_changed_tests: true}
  - {name: Frozen, when: {labels: [release], weakens_tests: true}, block: Put the tests back.}
`
	s := startWithTests(t, policy)
	pull := openTested(s, sandbox.Files{taxTests: foodTest})
	s.Await(pull, sandbox.Success, "TestWineIsTaxed")
	pull.Label("release")
	s.Await(pull, sandbox.Failure, "Put the tests back")

	pull = openTested(s, sandbox.Files{"tax/books.go": "package tax\n"})
	s.Await(pull, sandbox.ActionRequired, "Waiting for a new or changed test", "Add a test")
	pull.Push(s.Author, sandbox.Files{taxTests: foodTest + wineTest + bookTest}).Run("CI", passing)
	s.Await(pull, sandbox.Success)
}

func TestACountThatCollapsesAgainstTheBaseIsAFinding(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	report := func(on *sandbox.Commit, passed int) {
		title := fmt.Sprintf("%d tests run, %d passed, 0 skipped, 0 failed.", passed, passed)
		on.Start("CI", "unit tests").FinishTitled("unit tests", sandbox.Success, title)
	}
	// The base's count must be read from GitHub, as when it is older than anything stored.
	base := s.Repo.Commit(sandbox.Files{"README.md": "Shop\n"})
	s.GitHub.RouteAll(sandbox.Drop)
	report(base, 80)
	s.GitHub.RouteAll(sandbox.Deliver)
	fewer, collapsed := s.Open(nil), s.Open(nil)
	report(fewer.Head(), 75)
	report(collapsed.Head(), 12)
	s.Await(fewer, sandbox.Success)
	s.Await(collapsed, sandbox.ActionRequired, "fell from `80` to `12`")
	neverGreen(t, collapsed.Head())
}

func TestAnAgentSeesItsFindingsBeforeThePullRequest(t *testing.T) {
	s := startWithTests(t, testsOnly)
	s.Repo.Push("tax", s.Author, sandbox.Files{taxTests: foodTest})
	agent := s.Agent()
	mission := servertest.Ask[wire.Mission](agent, "POST /missions", `{"repository": "acme/shop", "branch": "tax"}`)
	answer := servertest.Ask[wire.Readiness](agent, "POST /missions/"+string(mission.ID)+"/implementation-complete", "")
	weakened := answer.EvidenceGate.WeakenedTests
	if weakened == nil || weakened.Findings[0].Kind != gate.TestRemoved || weakened.Findings[0].Test != "TestWineIsTaxed" {
		t.Fatalf("the answer has the findings %+v", weakened)
	}
	wantText(t, answer.NextStep, "weakens its tests")
}
