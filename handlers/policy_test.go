package handlers_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/handlers/servertest"
)

const (
	policyPath   = ".github/madebook.yml"
	brokenPolicy = "policies:\n  - name: Every change\n    require_unit_tests: true\n"
)

func TestAPolicyChangeReachesOnlyTheVerdictsThatItChanges(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	s.Org.Team("payments", s.Reviewer)
	untouched, touched := s.Open(nil), []*sandbox.Pull{s.Open(refund), s.Open(refund), s.Open(refund)}
	for _, pull := range append(touched, untouched) {
		pull.Head().Run("CI", passing)
		s.Await(pull, sandbox.Success)
	}
	s.Settle()
	before := untouched.Check()

	s.SetPolicy(payments)
	for _, pull := range touched {
		s.Await(pull, sandbox.ActionRequired, "@acme/payments")
	}
	s.Settle()
	if after := untouched.Check(); after.ID != before.ID {
		t.Errorf("a verdict that did not change got a new run: %s", after.Title)
	}
	s.SetPolicy(testsOnly)
	for _, pull := range touched {
		s.Await(pull, sandbox.Success)
	}
}

func TestTheOrganisationsPolicyIsAFloor(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	shared := s.Org.Repo(".github")
	pull := s.Open(nil)
	pull.Head().Run("CI", passing)
	s.Await(pull, sandbox.Success)
	shared.Commit(sandbox.Files{"madebook.yml": "policies: [{name: House rule, require_lint: true}]\n"})
	s.Await(pull, sandbox.InProgress, "House rule")
}

func TestABrokenPolicyShutsEveryGateButItsRepairs(t *testing.T) {
	s := start(t)
	pull, _ := s.Green()
	s.SetPolicy(brokenPolicy)
	s.Await(pull, sandbox.Failure, "madebook.yml", "require_unit_test")

	repair := s.Open(sandbox.Files{policyPath: testsOnly})
	s.Await(repair, sandbox.ActionRequired, "review")
	repair.Approve(s.Reviewer)
	s.Await(repair, sandbox.Success)
	repair.Merge(s.Author)
	s.Await(pull, sandbox.Success)
}

func TestAPullRequestThatBreaksThePolicyIsAnnotated(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	pull := s.Open(sandbox.Files{policyPath: brokenPolicy})
	marks := s.Await(pull, sandbox.Failure).Annotations
	if len(marks) != 1 || marks[0].Path != policyPath || marks[0].Line != 3 {
		t.Errorf("the annotations are %+v", marks)
	}
}

func TestAPullRequestCannotLoosenItsOwnPolicy(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	pull := s.Open(sandbox.Files{policyPath: "mode: preview\nguarded_paths: []\n"})
	pull.Head().Run("CI", passing)
	s.Await(pull, sandbox.ActionRequired, "review")
	neverGreen(t, pull.Head())
}

func TestAPolicyThatCannotBeFetchedIsNotAbsent(t *testing.T) {
	s := start(t)
	mend := s.GitHub.Inject(sandbox.Fault{Status: http.StatusBadGateway, Match: func(c sandbox.Call) bool { return strings.Contains(c.Path, "/git/blobs/") }})
	s.SetPolicy("policies: [{name: Every change, require_browser: true}]\n")
	pull := s.Open(nil)
	pull.Head().Run("CI", passing)
	pull.Approve(s.Reviewer)
	s.Await(pull, sandbox.InProgress, "could not be fetched")
	mend()
	s.Await(pull, sandbox.InProgress, "browser")
	neverGreen(t, pull.Head())
}

func TestTheOrganisationsPolicyDoesNotFollowItsRepositoryToAnotherName(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	shared := s.Org.Repo(".github")
	shared.Commit(sandbox.Files{"madebook.yml": "policies: [{name: House rule, require_lint: true}]\n"})
	pull := s.Open(nil)
	pull.Head().Run("CI", passing)
	s.Await(pull, sandbox.InProgress, "House rule")

	// Until then, a read without the file could be lag.
	s.Settle()
	s.Clock.Advance(timing.MaxLag)
	// GitHub goes on answering for the old name, where nothing guards the file any more.
	shared.Rename("attic")
	shared.Commit(sandbox.Files{"madebook.yml": "policies: [{name: Smuggled, block: No.}]\n"})
	s.Sweep()
	pull.Head().Run("Style", sandbox.Jobs{"lint": sandbox.Success})
	s.Await(pull, sandbox.Success, "House rule")

	heir := s.Org.Repo("next")
	heir.Commit(sandbox.Files{"madebook.yml": "policies: [{name: Frozen, block: Not today.}]\n"})
	heir.Rename(".github")
	s.Await(pull, sandbox.Failure, "Not today")
}

func TestALostRenameCannotOpenAGateUnderTheOldName(t *testing.T) {
	s := start(t)
	s.Org.Repo(".github").Commit(sandbox.Files{"madebook.yml": "policies: [{name: Every change, require_unit_test: true}, {name: Money, when: {repositories: pay}, require_human_review: true}]\n"})
	pull := s.Open(nil)
	workflow := pull.Head().Start("CI", "unit tests")
	s.Await(pull, sandbox.InProgress)
	s.Settle()

	s.GitHub.RouteAll(sandbox.Drop)
	s.Repo.Rename("pay")
	s.GitHub.RouteAll(sandbox.Deliver)
	workflow.Finish("unit tests", sandbox.Success)
	s.Until("the check has ended", func() bool { return pull.Check().Conclusion != sandbox.InProgress })
	neverGreen(t, pull.Head())
	s.Await(pull, sandbox.ActionRequired, "review")
}
