package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/servertest"
	"github.com/madebook/madebook/handlers/wire"
)

func TestAMissionFromBeforeTheFirstPushToTheMerge(t *testing.T) {
	s := newStory(t, "policies: [{name: Every change, require_unit_test: true}, {name: Payments and billing, when: {paths: [pay/]}, require_human_review: true}]")
	started := s.start("feature/checkout", `{"proof":["lint"]}`)
	expect(t, "the state", started.State, gate.Implementing)
	expect(t, "the requirements", states(started.EvidenceGate.Requirements), "lint missing, unit_test missing")
	expectIn(t, "the next step", started.NextStep, "Run unit tests and lint")
	s.report(passedTests)
	s.report(`{"kind":"lint","label":"vet","status":"unavailable"}`)
	expectIn(t, "before a push, the next step", s.mission().NextStep, "Push the branch and open the pull request")

	s.GitHub.RouteAll(sandbox.Drop)
	head := s.Repo.Push("feature/checkout", s.Author, sandbox.Files{"pay/card.go": "package pay"})
	answer := s.complete()
	expect(t, "with no webhook, the commit", string(answer.Commit), head.SHA)
	expect(t, "still required", states(answer.StillRequired), "human_review missing, lint missing, unit_test missing")
	expect(t, "the review's origin", fmt.Sprint(answer.StillRequired[2].Origins), "[Payments and billing requires human review.]")
	s.expectEvidence("?standing=all", "go test: reported passed superseded", "vet: reported unavailable superseded")
	s.report(passedTests)
	s.report(`{"kind":"lint","label":"vet","status":"passed"}`)
	expectIn(t, "the next step", s.complete().NextStep, "Open the pull request")
	expect(t, "the state", s.mission().State, gate.Verifying)

	s.GitHub.Route(nil)
	pull := s.Repo.Open(sandbox.Proposal{Author: s.Author, Branch: "feature/checkout"})
	expect(t, "the pull request's mission", s.agent.MissionOf(pull).ID, started.ID)
	expect(t, "the branch's mission", servertest.Ask[wire.Mission](s.agent, "GET /repos/ACME/Shop/mission?branch=feature/checkout", "").ID, started.ID)
	head.Run("CI", sandbox.Jobs{"test": sandbox.Success, "lint": sandbox.Success})
	pull.Approve(s.Reviewer)
	s.Await(pull, sandbox.Success)
	s.Settle()
	expect(t, "the state", s.mission().State, gate.ReadyToShip)

	pull.Merge(s.Reviewer)
	s.Settle()
	s.SetPolicy("policies: [{name: Later, require_browser: true}]")
	s.Settle()
	shipped := s.mission()
	expect(t, "the state", shipped.State, gate.Shipped)
	expect(t, "the frozen gate", fmt.Sprint(shipped.EvidenceGate.Passes, " ", states(shipped.EvidenceGate.Requirements)), "true human_review satisfied, lint satisfied, unit_test satisfied")
}

func TestAReportJustAfterTheFirstPushIsOnThatCommit(t *testing.T) {
	s := newStory(t, testsOnly)
	s.start("checkout", "{}")
	s.GitHub.RouteAll(sandbox.Drop)
	head := s.Repo.Push("checkout", s.Author, sandbox.Files{"a.go": "package a"})
	expect(t, "the commit", string(s.report(passedTests).Commit), head.SHA)
}

func TestStartingAgainOnlyTightens(t *testing.T) {
	s := newStory(t, testsOnly)
	s.expectRefusal("POST /missions", `{"repository":"acme/shop","branch":"cart","contract":{"proof":["browser"],"scope":["web/"],"risk":"human_review"}}`, http.StatusCreated, "")
	s.expectRefusal("POST /missions", `{"repository":"acme/shop","branch":"refs/heads/cart","contract":{"proof":[],"scope":["*"],"risk":"none"}}`, http.StatusOK, "")
	s.follow(s.Repo.Open(sandbox.Proposal{Author: s.Author, Branch: "cart", Files: sandbox.Files{"auth/key.go": "package auth"}}))
	again := s.start("cart", `{"proof":["lint"]}`)
	expect(t, "the pull request", again.PullRequest, s.pull.Number)
	expect(t, "the requirements", states(again.EvidenceGate.Requirements), "browser missing, human_review missing, lint missing, unit_test missing")
	expect(t, "the scopes and risk", fmt.Sprint(slices.Sorted(slices.Values(again.Contract.Scope)), again.Contract.Risk), fmt.Sprint([]string{"*", "web/"}, gate.BandHuman))
	s.Await(s.pull, sandbox.Failure, "auth/key.go")
}

func TestTighteningShutsAGreenCheck(t *testing.T) {
	s := onPull(t, testsOnly)
	s.pull.Head().Run("CI", sandbox.Jobs{"test": sandbox.Success})
	s.Await(s.pull, sandbox.Success)
	expect(t, "passes", s.start(s.mission().Branch, `{"risk":"human_review"}`).EvidenceGate.Passes, false)
	s.Await(s.pull, sandbox.ActionRequired)
}

func TestATokensContractDoesNotMeetRequireMission(t *testing.T) {
	s := newStory(t, "policies: [{name: Every change, require_mission: true}]")
	s.start("cart", `{"scope":["*"]}`)
	s.follow(s.Repo.Open(sandbox.Proposal{Author: s.Author, Branch: "cart", Files: sandbox.Files{"a.go": "package a"}}))
	expect(t, "still required", states(s.complete().StillRequired), "mission missing")
	s.pull.Edit(s.Reviewer, "```madebook\nscope: ['*.go']\n```")
	s.Await(s.pull, sandbox.Success)
}

func TestPreviewsAreShownAndNotRequired(t *testing.T) {
	s := onPull(t, "policies: [{name: Every change, require_unit_test: true}, {name: Soon, preview: true, require_lint: true}, {name: Freeze, preview: true, block: Frozen.}]")
	s.pull.Head().Run("CI", sandbox.Jobs{"test": sandbox.Success})
	answer := s.complete()
	expect(t, "still required", states(answer.StillRequired), "")
	expect(t, "ready", answer.ReadyForPullRequest, true)
	expect(t, "the requirements", states(answer.EvidenceGate.Requirements), "lint missing, unit_test satisfied")
}

func TestNothingIsSatisfiedWhileGitHubCannotBeRead(t *testing.T) {
	s := newStory(t, testsOnly)
	expectUnknown := func(when string) {
		t.Helper()
		answer := s.complete()
		if evidenceGate := answer.EvidenceGate; !evidenceGate.Unknown || evidenceGate.Satisfied || evidenceGate.Passes || answer.ReadyForPullRequest {
			t.Errorf("%s the answer is %+v", when, answer)
		}
		expectIn(t, "the next step", answer.NextStep, "Ask again")
	}
	head := s.Repo.Push("cart", s.Author, sandbox.Files{"a.go": "package a"})
	outage := sandbox.Fault{Status: http.StatusBadGateway}
	mend := s.GitHub.Inject(outage)
	started := s.start("cart", "{}")
	expect(t, "the state", started.State, gate.Implementing)
	expectUnknown("before any read")

	mend()
	s.complete()
	head.Run("CI", sandbox.Jobs{"test": sandbox.Success})
	expect(t, "ready, once CI has run on the branch", s.complete().ReadyForPullRequest, true)
	s.GitHub.Inject(outage)
	expectUnknown("when the branch cannot be read again")

	s.pull = s.Repo.Open(sandbox.Proposal{Author: s.Author, Branch: "cart"})
	expectUnknown("on a pull request that has not been read")
}

func TestAnEndedMissionTakesNoMoreUntilItIsReopened(t *testing.T) {
	s := onPull(t, testsOnly)
	closed := s.mission()
	s.pull.Close()
	s.expectRefusal("POST "+s.path+"/evidence", passedTests, http.StatusConflict, "has ended")
	s.expectRefusal("POST "+s.path+"/completion-events", provenBuild, http.StatusConflict, "has ended")
	s.expectRefusal("POST "+s.path+"/implementation-complete", "", http.StatusConflict, "has ended")
	expect(t, "the state", s.mission().State, gate.Abandoned)
	s.pull.Reopen()
	s.report(passedTests)
	s.pull.Close()
	if s.start(closed.Branch, "{}").ID == closed.ID {
		t.Error("starting on the branch of a closed pull request gave its mission")
	}
}

func TestAContractReadsBackUnderTheNamesThatItWasSentWith(t *testing.T) {
	s := newStory(t, testsOnly)
	const terms = `"proof":["lint"],"scope":["web/","!*.sql"],"risk":"human_review"`
	s.expectRefusal("POST /missions", `{"repository":"acme/shop","branch":"cart","contract":{`+terms+`}}`, http.StatusCreated, `"contract":{`+terms)
}

func TestAPullRequestHasAMissionBeforeItsWebhookArrives(t *testing.T) {
	s := newStory(t, "policies: [{name: Every change, require_mission: true}]")
	s.Settle()
	s.GitHub.RouteAll(sandbox.Drop)
	pull := s.Repo.Open(sandbox.Proposal{Author: s.Author, Body: "```madebook\nscope: ['*']\n```"})
	route := fmt.Sprintf("GET /repos/acme/shop/pulls/%d/mission", pull.Number)
	if status, _ := s.AgentWith(admin.TokenRequest{Name: "outsider", Scope: "globex"}).Call(route, ""); status != http.StatusNotFound {
		t.Errorf("an outsider was answered %d", status)
	}
	if slices.ContainsFunc(s.GitHub.Calls(), func(call sandbox.Call) bool { return strings.Contains(call.Path, "/pulls/") }) {
		t.Error("an outsider had it read from GitHub")
	}
	expect(t, "the commit", string(s.agent.MissionOf(pull).Commit), pull.Head().SHA)
	s.Await(pull, sandbox.Success)
	s.expectRefusal("GET /repos/acme/shop/pulls/99/mission", "", http.StatusNotFound, "")
}
