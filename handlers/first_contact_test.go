package handlers_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/servertest"
)

func TestEveryEnterpriseServerWorksReRunsIncluded(t *testing.T) {
	t.Parallel()
	for _, minor := range []int{17, 21, 22} {
		t.Run(fmt.Sprint("3.", minor), func(t *testing.T) {
			s := start(t, servertest.WithPolicy(testsOnly))
			s.Settle()
			s.GitHub.PlayEnterpriseServer(minor)
			pull := s.Open(nil)
			run := pull.Head().Run("CI", failing)
			s.Await(pull, sandbox.Failure)
			s.Settle()

			s.GitHub.RouteAll(sandbox.Drop)
			count := counter(s)
			run.Rerun("unit tests")
			run.Finish("unit tests", sandbox.Success)
			s.Sweep()
			s.Await(pull, sandbox.Success, "Attempt 2")
			askedREST := count(func(call sandbox.Call) bool { return strings.HasSuffix(call.Path, "/actions/runs") }) > 0
			if askedREST != (minor < 22) {
				t.Errorf("REST was asked for the attempt: %t", askedREST)
			}
			if strings.Contains(s.Log(), "doesn't exist") {
				t.Errorf("a query named a field that the server lacks:\n%s", s.Log())
			}
		})
	}
}

func TestAGateWorksWithoutAnyOneOptionalField(t *testing.T) {
	t.Parallel()
	const policy = `policies: [{name: All, require_unit_test: true, require_codeowners_review: true}]`
	for _, field := range []string{
		"collaborators", "authorCanPushToRepository", "rules", "refUpdateRule", "baseRef", "stack", "workflowRun", "workflow", "file",
		"steps", "push", "pusher", "headRepository", "signature", "latestOpinionatedReviews", "statusCheckRollup", "mergeQueueEntry",
	} {
		t.Run(field, func(t *testing.T) {
			s := start(t, servertest.WithPolicy(policy))
			s.GitHub.Withhold(field)
			// The owner cannot write, which must be read before another's approval will do.
			s.Repo.Commit(sandbox.Files{"CODEOWNERS": "* @" + s.Reader.Login + "\n"})
			s.Repo.Push("release", s.Admin, sandbox.Files{"VERSION": "2"})
			s.Repo.Protect("release")
			pull := s.Repo.Open(sandbox.Proposal{Author: s.Author, Base: "release"})
			pull.PushAs(s.Colleague, pull.Head().Child(s.Author, sandbox.Files{"src/more.go": "package src\n"}))
			s.Settle()

			s.GitHub.RouteAll(sandbox.Drop)
			pull.Head().Run("Title", sandbox.Jobs{"title": sandbox.Success})
			pull.Head().PostReport("Test Report", sandbox.Failure, "")
			pull.Head().Run("Title", sandbox.Jobs{"title": sandbox.Success})
			pull.Head().RunOn(sandbox.Trigger{Event: "schedule"}, "Nightly", failing)
			s.GitHub.Route(nil)
			pull.Head().Run("CI", passing)
			pull.Review(s.Reader, sandbox.ChangesRequested)
			pull.Approve(s.Reviewer)
			s.Settle()
			s.Await(pull, sandbox.Failure, "Test Report")
			neverGreen(t, pull.Head())

			pull.Head().PostReport("Test Report", sandbox.Success, "")
			s.Await(pull, sandbox.Success)
			s.Sweep()
			pull.Review(s.Colleague, sandbox.ChangesRequested)
			s.Await(pull, sandbox.Failure, "requested changes")
		})
	}
}

func TestAFieldThatNoReadCanDoWithoutKeepsTheGateShut(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	s.GitHub.Withhold("reviews")
	pull := s.Open(nil)
	pull.Head().Run("CI", passing)
	s.Until("the log names the field", func() bool { return strings.Contains(s.Log(), "refused to show reviews") })
	neverGreen(t, pull.Head())
}

func TestAWorkflowRunThatNeitherAPIShowsBlocks(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	s.GitHub.Withhold("workflow")
	s.GitHub.Inject(sandbox.Fault{
		Status: http.StatusOK, Body: `{"workflow_runs":[]}`,
		Match: func(call sandbox.Call) bool { return strings.HasSuffix(call.Path, "/actions/runs") },
	})
	pull := s.Open(nil)
	pull.Head().Run("CI", passing)
	s.Await(pull, sandbox.Failure, "actions: read")
	neverGreen(t, pull.Head())
}

func TestAPrivateMembersReviewCounts(t *testing.T) {
	s := start(t, servertest.WithPolicy(reviewOnly))
	s.GitHub.HideWriters()
	pull := s.Open(nil)
	pull.Approve(s.Reviewer)
	s.Await(pull, sandbox.Success)
	pull.Review(s.Colleague, sandbox.ChangesRequested)
	s.Await(pull, sandbox.Failure, "requested changes")
}

func TestAHiddenIssueIsNotTakenToHaveNoContract(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	issue := s.Repo.Issue(s.Admin, "```madebook\nproof: [browser]\n```")
	issue.Hide()
	pull := s.Repo.Open(sandbox.Proposal{Author: s.Author, Body: fmt.Sprint("Closes #", issue.Number)})
	pull.Head().Run("CI", passing)
	s.Await(pull, sandbox.Failure, "may not read", "without a closing keyword")
	neverGreen(t, pull.Head())
	pull.Edit(s.Author, fmt.Sprint("See #", issue.Number))
	s.Await(pull, sandbox.Success)
}

func TestTheSweepFindsAnUpperLayerInTheQueueOfItsStack(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	s.Repo.Push("lower", s.Author, sandbox.Files{"src/lower.go": "package src\n"})
	pull := s.Repo.Open(sandbox.Proposal{Author: s.Author, Base: "lower"})
	pull.StackOn(sandbox.DefaultBranch)
	pull.Head().Run("CI", passing)
	s.Await(pull, sandbox.Success)
	s.Settle()

	s.GitHub.RouteAll(sandbox.Drop)
	group := pull.Enqueue()
	group.Run("CI", passing)
	if err := s.Store.RequestSweep(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.Await(group, sandbox.Success)
}

func TestAStackIsHeldToItsBaseWhereOnlyRESTShowsIt(t *testing.T) {
	s := start(t, servertest.WithPolicy(`policies: [{name: Owners, require_codeowners_review: true}]`))
	s.GitHub.Withhold("stack")
	s.Repo.Push("lower", s.Author, sandbox.Files{"src/lower.go": "package src\n"})
	s.Repo.Commit(sandbox.Files{"CODEOWNERS": "* @" + s.Reviewer.Login + "\n"})
	pull := s.Repo.Open(sandbox.Proposal{Author: s.Author, Base: "lower"})
	pull.StackOn(sandbox.DefaultBranch)
	s.Await(pull, sandbox.ActionRequired, "@"+s.Reviewer.Login)
}
