package handlers_test

import (
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/servertest"
)

// recipe is the policy under a heading of the manual's recipes.
func recipe(t *testing.T, heading string) string {
	t.Helper()
	page, err := os.ReadFile("../docs/recipes.md")
	_, section, found := strings.Cut(string(page), "## "+heading)
	if err != nil || !found {
		t.Fatalf("there is no recipe %q: %v", heading, err)
	}
	return regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(section)[1]
}

func requestsReviews(call sandbox.Call) bool {
	return call.Method == http.MethodPost && strings.HasSuffix(call.Path, "/requested_reviewers")
}

func TestReviewersAreAskedOnceCIHasPassed(t *testing.T) {
	s := start(t, servertest.WithPolicy(recipe(t, "Ask the reviewers")))
	s.Org.Team("payments", s.Reviewer)
	calls := counter(s)
	refused := s.Open(refund)
	refused.Head().Run("CI", passing)
	s.Await(refused, sandbox.ActionRequired, "@acme/payments")
	s.Settle()
	if calls(requestsReviews) != 1 || refused.Requested() != nil {
		t.Fatalf("without the permission: %d calls asked %q", calls(requestsReviews), refused.Requested())
	}
	refused.Close()

	s.Installation.Permit("pull_requests", "write")
	pull := s.Open(refund)
	pull.Head().Run("CI", failing)
	s.Await(pull, sandbox.Failure)
	s.Settle()
	if asked := pull.Requested(); asked != nil {
		t.Fatalf("%q were asked while CI was failing", asked)
	}
	for range 2 {
		pull.Push(s.Author, sandbox.Files{"payments/" + pull.Head().SHA: "changed"}).Run("CI", passing)
		s.Await(pull, sandbox.ActionRequired)
		pull.Retitle("After " + pull.Head().SHA)
		s.Settle()
	}
	if calls(requestsReviews) != 2 || !slices.Equal(pull.Requested(), []string{"payments"}) {
		t.Errorf("%d calls asked %q", calls(requestsReviews), pull.Requested())
	}
}

func TestOneReviewerWhoCannotBeAskedDoesNotStopTheOthers(t *testing.T) {
	s := start(t)
	s.Installation.Permit("pull_requests", "write")
	s.SetPolicy("policies: {name: All, require_human_review: {request: true, from: [gone, " + s.Author.Login + ", " + s.Reviewer.Login + "]}}")
	pull := s.Open(nil)
	s.Until("the reviewer is asked", func() bool { return slices.Equal(pull.Requested(), []string{s.Reviewer.Login}) })
}

func TestAPreviewIsEnforcedOnceTheCheckIsRequired(t *testing.T) {
	s := start(t, servertest.WithPolicy("mode: preview\n"+testsOnly))
	pull := s.Open(nil)
	pull.Head().Run("CI", passing)
	s.Until("the preview is posted", func() bool { return len(pull.Head().Checks(sandbox.CheckName+" (preview)")) > 0 })
	s.Settle()
	neverGreen(t, pull.Head())

	s.Repo.Protect(sandbox.DefaultBranch, sandbox.RequiredCheck{Name: sandbox.CheckName})
	s.Sweep()
	s.Await(pull, sandbox.Success, "requires this check")
}

func TestANameThatDoesNotExistFailsTheChangeThatAddsIt(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	pull := s.Open(sandbox.Files{policyPath: payments + "override: {by: [nobdy, " + s.Reviewer.Login + "]}\n"})
	pull.Head().Run("CI", passing)
	pull.Approve(s.Reviewer)
	check := s.Await(pull, sandbox.Failure, "madebook.yml:7", "does not exist", "madebook.yml:8", "nobdy")
	if strings.Count(check.Summary, "There is no user") != 1 {
		t.Errorf("an account that exists is refused too:\n%s", check.Summary)
	}
	neverGreen(t, pull.Head())
}

func TestAnExemptionIsOnTheCheckAndInTheRecord(t *testing.T) {
	s := start(t, servertest.WithPolicy("policies: {name: Review, unless: {labels: hotfix}, require_human_review: true}"))
	pull := s.Open(nil)
	s.Await(pull, sandbox.ActionRequired)
	pull.LabelAs(s.Reviewer, "hotfix")
	said := "@" + s.Reviewer.Login + " put on the label hotfix."
	s.Await(pull, sandbox.Success, "### Exemptions", "`@"+s.Reviewer.Login+"` put on the label")
	s.Settle()
	pull.Merge(s.Author)
	s.Settle()
	exemptions := s.Agent().MissionOf(pull).EvidenceGate.Exemptions
	if len(exemptions) != 1 || !strings.HasSuffix(exemptions[0].Message, said) || exemptions[0].By.Login != s.Reviewer.Login {
		t.Errorf("the record has %+v", exemptions)
	}
}

// protocolChange is a tested pull request under the recipe, which Colleague can waive.
func protocolChange(t *testing.T) (*servertest.Server, *sandbox.Pull) {
	t.Helper()
	s := start(t, servertest.WithPolicy(recipe(t, "One policy that its owners")))
	s.Org.Team("protocol", s.Admin)
	s.Org.Team("leads", s.Colleague)
	pull := s.Open(sandbox.Files{"proto/shop.proto": "changed"})
	pull.Head().Run("CI", passing)
	s.Await(pull, sandbox.ActionRequired, "can be waived by")
	return s, pull
}

func TestAReviewOverridesOnePolicyForOneStayOfACommit(t *testing.T) {
	s, pull := protocolChange(t)
	first := pull.Head()
	pull.Comment(s.Reviewer, "/madebook override I am in a hurry")
	pull.Comment(s.Colleague, "/madebook override")
	s.Await(pull, sandbox.ActionRequired, "reviewer asked for in a review was refused. Only", "needs a reason")
	s.Org.Team("leads", s.Colleague, s.Reviewer)
	s.Settle()
	neverGreen(t, first)

	pull.Comment(s.Colleague, "/madebook override The owner is away").Edit("/madebook override Something else")
	s.Await(pull, sandbox.Success, "“Protocol” waived by @colleague: The owner is away")
	first.Run("CI", failing)
	s.Await(pull, sandbox.Failure)
	first.Run("CI", passing)
	s.Await(pull, sandbox.Success)

	pull.Push(s.Author, sandbox.Files{"proto/more.proto": "changed"})
	s.Await(pull, sandbox.InProgress)
	pull.ForcePush(first)
	s.Settle()
	s.Await(pull, sandbox.ActionRequired, "@acme/protocol")
}

func TestAnEditedReviewOverridesNothing(t *testing.T) {
	s, pull := protocolChange(t)
	pull.Comment(s.Colleague, "A question").Edit("/madebook override Edited in")
	s.Settle()
	s.GitHub.RouteAll(sandbox.Drop)
	pull.Comment(s.Colleague, "Another").Edit("/madebook override Edited in unheard")
	s.Clock.Advance(time.Minute)
	pull.Retitle("So that the sweep reads it")
	s.Sweep()
	s.Settle()
	neverGreen(t, pull.Head())

	s.Clock.Advance(time.Minute)
	pull.Comment(s.Colleague, "/madebook override Its webhook is lost")
	s.Sweep()
	s.Await(pull, sandbox.Success, "Its webhook is lost")
}

func TestAReviewOverridesTheWholeGateOnlyWhileItIsShut(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly+"override: {by: colleague}"))
	pull := s.Open(nil)
	pull.Head().Run("CI", passing)
	s.Await(pull, sandbox.Success)
	pull.Comment(s.Colleague, "/madebook override Just in case")
	s.Settle()
	pull.Head().Run("CI", failing)
	s.Await(pull, sandbox.Failure, "was holding the gate")
	pull.Comment(s.Colleague, "/madebook override The runner is broken")
	s.Await(pull, sandbox.Success, "Gate waived by @colleague: The runner is broken")
}

func TestAnOverrideOfAnOpenGateIsRefusedHoweverLateItIsHeardOf(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly+"override: {by: colleague}"))
	pull := s.Open(nil)
	pull.Head().Run("CI", passing)
	s.Await(pull, sandbox.Success)
	s.Clock.Advance(2 * time.Second)
	s.GitHub.RouteAll(sandbox.Drop)
	pull.Comment(s.Colleague, "/madebook override Just in case")
	s.GitHub.Route(nil)
	s.Clock.Advance(2 * time.Second)
	pull.Head().Run("CI", failing)
	s.Await(pull, sandbox.Failure)
	s.Sweep()
	s.Await(pull, sandbox.Failure, "was holding the gate")
}

func TestAFloorThatAsksOnlyForAReviewWaitsForCI(t *testing.T) {
	s := start(t)
	s.Org.Repo(".github").Commit(sandbox.Files{"madebook.yml": "policies: [{name: House rule, require_human_review: true}]\n"})
	s.Settle()
	pull := s.Open(nil)
	workflow := pull.Head().Start("CI", "unit tests")
	pull.Approve(s.Reviewer)
	s.AwaitProgress(pull, "Wait for CI to finish (still running")
	workflow.Finish("unit tests", sandbox.Success)
	s.Await(pull, sandbox.Success)
}
