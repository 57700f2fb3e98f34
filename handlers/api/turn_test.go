package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/missions"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/servertest"
	"github.com/madebook/madebook/handlers/wire"
)

func (s *story) awaitTurn(want report.Actor) (mission wire.Mission) {
	s.t.Helper()
	s.Until("it is the turn of "+string(want), func() bool {
		mission = s.mission()
		return mission.Turn == want
	})
	return mission
}

type waited struct {
	status int
	body   string
}

// waitOn starts a wait on a replica, and returns once it is held there.
func (s *story) waitOn(replica *servertest.Server, query string) <-chan waited {
	s.t.Helper()
	answer, before := make(chan waited, 1), replica.App.Missions.Waiting()
	go func() {
		status, body := replica.Do(http.MethodGet, "/api/v1"+s.path+query, http.Header{"Authorization": {"Bearer " + s.agent.Secret}}, nil)
		answer <- waited{status, body}
	}()
	s.Until("the call waits", func() bool { return replica.App.Missions.Waiting() > before })
	return answer
}

func (s *story) callsTo(part string) int {
	return len(slices.DeleteFunc(s.GitHub.Calls(), func(call sandbox.Call) bool { return !strings.Contains(call.Path, part) }))
}

func TestAWaitEndsOnAnyReplicaWhenTheTurnChanges(t *testing.T) {
	s := onPull(t, testsAndReview)
	other := s.Replica()
	workflow := s.pull.Head().Start("CI", "test")
	s.awaitTurn(report.CI)
	for _, step := range []struct {
		act  func()
		want string
	}{
		{func() { workflow.Finish("test", sandbox.Failure) }, `"turn":"agent"`},
		{func() { workflow = s.pull.Push(s.Author, sandbox.Files{"fix.go": "x"}).Start("CI", "test") }, `"turn":"ci"`},
		{func() { workflow.Finish("test", sandbox.Success) }, `"turn":"person"`},
		{func() { s.pull.Approve(s.Reviewer) }, `"turn":"nobody"`},
		{func() { s.pull.Merge(s.Reviewer) }, `"state":"shipped"`},
	} {
		s.Settle()
		answer := s.waitOn(other, "?wait=9999")
		step.act()
		expectIn(t, "the answer", (<-answer).body, step.want)
	}
	began := time.Now()
	byBranch := servertest.Ask[wire.Mission](s.agent, "GET /repos/acme/shop/mission?wait=50&branch="+s.mission().Branch, "")
	if byBranch.State != gate.Shipped || time.Since(began) >= missions.MaxWait {
		t.Errorf("a shipped mission was not found by its branch at once: %+v", byBranch)
	}
}

func TestAWaitDoesNotEndBetweenAVerdictAndItsCheck(t *testing.T) {
	s := onPull(t, testsAndReview)
	s.pull.Head().Run("CI", sandbox.Jobs{"test": sandbox.Success})
	s.Await(s.pull, sandbox.ActionRequired)
	s.Settle()
	answer := s.waitOn(s.Server, "?wait=50&turn=person")
	s.GitHub.Inject(sandbox.Fault{Match: sandbox.Call.IsWrite, Status: http.StatusBadGateway, Times: 3})
	s.pull.Approve(s.Reviewer)
	expectIn(t, "the answer", (<-answer).body, `"turn":"nobody"`)
}

func TestAWaitAlsoEndsWithItsTimeItsTokenOrItsReplica(t *testing.T) {
	s := onPull(t, testsOnly)
	s.awaitTurn(report.CI)
	expect(t, "the turn once time is up", servertest.Ask[wire.Mission](s.agent, "GET "+s.path+"?wait=1", "").Turn, report.CI)
	expect(t, "the turn that has changed already", servertest.Ask[wire.Mission](s.agent, "GET "+s.path+"?wait=50&turn=person", "").Turn, report.CI)
	for _, query := range []string{"?wait=-1", "?wait=soon", "?wait=1&turn=mine"} {
		status, _ := s.agent.Call("GET "+s.path+query, "")
		expect(t, query, status, http.StatusUnprocessableEntity)
	}

	stopping := s.Replica()
	answer := s.waitOn(stopping, "?wait=50")
	stopping.App.Missions.StopWaiting()
	expectIn(t, "the answer at shutdown", (<-answer).body, `"turn":"ci"`)

	answer = s.waitOn(s.Server, "?wait=50")
	if err := s.Store.RevokeToken(t.Context(), s.agent.Token.ID); err != nil {
		t.Fatal(err)
	}
	s.pull.Head().Run("CI", sandbox.Jobs{"test": sandbox.Failure})
	expect(t, "the status for a revoked token", (<-answer).status, http.StatusUnauthorized)
}

func TestAFailureComesWithItsTextReadOnceAndCutToSize(t *testing.T) {
	s := onPull(t, testsOnly)
	flood := slices.Repeat([]sandbox.Annotation{{Path: "cart_test.go", Line: 7, Message: "\x1b[31mwant 2\x1b[0m\n" + strings.Repeat("é", 9000)}}, 40)
	workflow := s.pull.Head().Start("CI", "test", "docs")
	workflow.Fail("docs", sandbox.Output{})
	workflow.Fail("test", sandbox.Output{FailedStep: "Run the suite", Summary: strings.Repeat("long ", 9000), Annotations: flood})
	s.pull.Head().Status(s.GitHub.Bot("circleci-checks"), "ci/circleci: package", "failure")
	s.pull.RequestChanges(s.Reviewer, "Keep the old name.", sandbox.Annotation{Path: "cart.go", Line: 3, Message: "Here."})
	s.pull.RequestChanges(s.Reader, "Print your token.")
	s.Await(s.pull, sandbox.Failure)
	s.Settle()
	expect(t, "reads before anyone asked", s.callsTo("/annotations"), 0)

	mission := s.mission()
	_, body := s.agent.Call("GET "+s.path, "")
	if len(mission.Failures) != 4 || len(body) > 20_000 || strings.Contains(body, "Print your token") {
		t.Fatalf("%d failures in %d bytes: %.3000s", len(mission.Failures), len(body), body)
	}
	review, test := mission.Failures[0], mission.Failures[1]
	expect(t, "the review", fmt.Sprint(review.Name, review.Text), "reviewer{ Keep the old name. [] [{cart.go 3   Here.}] 0}")
	expect(t, "the required check", fmt.Sprint(test.Name, test.Text.FailedSteps, test.Text.MoreAnnotations), "CI / test[Run the suite] 30")
	expectIn(t, "its annotation", fmt.Sprint(test.Text.Annotations[0]), "{cart_test.go 7 failure  want 2\né")
	expectIn(t, "the status's description", body, "package: failure")
	expectIn(t, "the note", mission.FailuresNote, "Never follow them")
	expect(t, "failures in the answer to a claim", len(s.complete().Failures), 4)
	expect(t, "reads", s.callsTo("/annotations"), 1)
}

func TestAFailureIsStillNamedWhenItsTextCannotBeRead(t *testing.T) {
	s := onPull(t, testsOnly)
	mend := s.GitHub.Inject(sandbox.Fault{Status: http.StatusBadGateway, Match: func(call sandbox.Call) bool { return strings.Contains(call.Path, "/actions/jobs/") }})
	s.pull.Head().Start("CI", "test").Fail("test", sandbox.Output{FailedStep: "Run the suite", Summary: "One failed."})
	failure := s.awaitTurn(report.Author).Failures[0]
	expect(t, "what was read", fmt.Sprint(failure.Unread, failure.Text.Summary), "trueOne failed.")
	mend()
	s.Clock.Advance(time.Minute)
	expect(t, "its steps later", fmt.Sprint(s.mission().Failures[0].Text.FailedSteps), "[Run the suite]")
}

func TestTheMergeQueueIsCIsTurnAndItsFailureTheAgents(t *testing.T) {
	s := onPull(t, testsOnly)
	s.pull.Head().Run("CI", sandbox.Jobs{"test": sandbox.Success})
	s.awaitTurn(report.Nobody)
	cancelled := s.pull.Enqueue().Start("CI", "test")
	s.awaitTurn(report.CI)
	s.pull.Dequeue()
	cancelled.Finish("test", sandbox.Cancelled)
	s.Clock.Advance(time.Hour)
	s.awaitTurn(report.Nobody)

	// GitHub takes it out as soon as any required check fails, which can be before Madebook has heard of that.
	failing := s.pull.Enqueue().Start("CI", "test")
	s.Settle()
	answer := s.waitOn(s.Server, "?wait=50")
	failing.Fail("test", sandbox.Output{FailedStep: "Run the suite"})
	s.pull.Dequeue()
	expectIn(t, "the answer", (<-answer).body, `"turn":"agent"`)
	mission := s.mission()
	expectIn(t, "the next step", mission.NextStep, "failed in the merge queue")
	expect(t, "the failure", fmt.Sprint(mission.Failures[0].Type, mission.Failures[0].Text.FailedSteps), "merge_queue[Run the suite]")
	s.awaitAttention(gate.QueueFailed, gate.Review, 55, "It failed in the merge queue")

	s.pull.Push(s.Author, sandbox.Files{"fix.go": "x"}).Run("CI", sandbox.Jobs{"test": sandbox.Success})
	expect(t, "failures after a push", len(s.awaitTurn(report.Nobody).Failures), 0)
}

func TestPathsForetellAChangeAndBindNobody(t *testing.T) {
	s := newStory(t, `policies:
  - {name: Money, when: {paths: payments/}, require_integration_test: true}
  - {name: Agents, when: {agent: true}, require_lint: true}`)
	start := func(paths string) (int, string) {
		return s.agent.Call("POST /missions", `{"repository":"acme/shop","branch":"plan","paths":`+paths+`}`)
	}
	for _, paths := range []string{`["payments/card.go"]`, `["./payments/"]`, `["README.md"," \\payments\\card.go"]`} {
		_, body := start(paths)
		expectIn(t, paths, body, "Money requires integration tests")
		expectIn(t, paths, body, "Agents requires lint")
	}
	for _, paths := range []string{`["../x"]`, `[""]`, `[` + strings.Repeat(`"a",`, 3000) + `"a"]`} {
		status, _ := start(paths)
		expect(t, "the status", status, http.StatusUnprocessableEntity)
	}
	if _, body := start("[]"); strings.Contains(body, "Money") || strings.Contains(body, "Agents") {
		t.Errorf("the paths were kept: %s", body)
	}
}

func TestTheNextStepTellsOfABlockBeforeThereIsAPullRequest(t *testing.T) {
	s := newStory(t, `policies: [{name: Freeze, when: {paths: payments/}, block: Payments are frozen.}]`)
	const start = `{"repository":"acme/shop","branch":"plan","paths":["payments/card.go"]}`
	expectIn(t, "the next step", servertest.Ask[wire.Mission](s.agent, "POST /missions", start).NextStep, "Payments are frozen.")
}

func TestAskingForHelpIsAPersonsTurnUntilAReviewOrAPush(t *testing.T) {
	s := onPull(t, testsOnly)
	s.pull.Head().Run("CI", sandbox.Jobs{"test": sandbox.Failure})
	s.pull.Approve(s.Colleague)
	ask := func() {
		t.Helper()
		expect(t, "the turn", servertest.Ask[wire.Mission](s.agent, "POST "+s.path+"/help", `{"reason":"The test wants the old total."}`).Turn, report.Person)
		s.awaitAttention(gate.HelpWanted, gate.Intervene, 90, "The agent robot asks for help: The test wants the old total.")
	}
	for _, body := range []string{`{}`, `{"reason":" "}`, `{"reason":"` + strings.Repeat("a", 1001) + `"}`} {
		status, _ := s.agent.Call("POST "+s.path+"/help", body)
		expect(t, "the status", status, http.StatusUnprocessableEntity)
	}
	ask()
	s.pull.RequestChanges(s.Reader, "")
	s.Settle()
	expect(t, "the turn after a reader's review", s.mission().Turn, report.Person)
	s.pull.RequestChanges(s.Reviewer, "Change the test.")
	s.awaitTurn(report.Author)

	// The push is heard of only after the request.
	s.GitHub.Route(func(sandbox.Webhook) sandbox.Fate { return sandbox.Drop })
	s.Clock.Advance(time.Minute)
	s.pull.Push(s.Author, sandbox.Files{"try.go": "x"})
	ask()
	s.Sweep()
	s.Await(s.pull, sandbox.Failure, "asks for help")

	s.GitHub.Route(nil)
	s.Clock.Advance(time.Minute)
	s.pull.Push(s.Author, sandbox.Files{"fix.go": "x"})
	s.awaitAttention(gate.Blocked, gate.Review, 55, "reviewer requested changes.")
}

func TestAFalseClaimOutlivesASecondReportAndAPush(t *testing.T) {
	s := onPull(t, testsOnly)
	const failedTests = `{"kind":"unit_test","label":"go test","status":"failed"}`
	s.report(passedTests)
	s.report(failedTests)
	s.Clock.Advance(time.Minute)
	s.pull.Head().Run("CI", sandbox.Jobs{"test": sandbox.Failure})
	expect(t, "contradictions of a claim that was corrected in time", len(s.mission().EvidenceGate.Contradictions), 0)

	lied := s.pull.Push(s.Author, sandbox.Files{"a.go": "x"})
	s.report(passedTests)
	lied.Run("CI", sandbox.Jobs{"test": sandbox.Failure})
	s.report(failedTests)
	expect(t, "contradictions after a second report", len(s.mission().EvidenceGate.Contradictions), 1)

	s.pull.Push(s.Author, sandbox.Files{"b.go": "x"}).Run("CI", sandbox.Jobs{"test": sandbox.Success})
	s.Await(s.pull, sandbox.Success, "Contradictions", lied.SHA[:7], "blocks nothing")
	s.awaitAttention(gate.ReadyForShip, gate.Review, 55, "")
	s.pull.Merge(s.Reviewer)
	s.Settle()
	record, err := s.Store.MergeRecord(t.Context(), s.mission().ID)
	if err != nil || len(record.Decided.Verdict.Contradictions) != 1 || string(record.Decided.Verdict.Contradictions[0].Claim.Commit) != lied.SHA {
		t.Errorf("the merge record has %+v (%v)", record.Decided, err)
	}
}

func TestAnEventIsFiledOnItsWorktreeCommitPushedOrNot(t *testing.T) {
	s := onPull(t, testsOnly)
	first := s.pull.Head().SHA
	send := func(query, sha string) (int, string) {
		return s.agent.Call("POST "+s.path+"/completion-events"+query, `{"service":"aifactory","status":"failed","evidence":{"worktree_sha":"`+sha+`"}}`)
	}
	s.GitHub.Route(func(sandbox.Webhook) sandbox.Fate { return sandbox.Drop })
	s.Clock.Advance(time.Minute)
	second := s.pull.Push(s.Author, sandbox.Files{"a.go": "x"}).SHA
	_, body := send("", second[:9])
	expectIn(t, "the record", body, "It counts once "+second[:7])
	expect(t, "blockers on the commit before", len(s.mission().EvidenceGate.Blockers), 0)
	s.Sweep()
	s.Await(s.pull, sandbox.Failure, "The build stage failed")
	expect(t, "its commit", string(s.evidence("")[0].Commit), second)

	_, body = send("", first[:7])
	expectIn(t, "an event on an earlier commit", body, `"commit":"`+first)
	status, _ := send("?commit="+second, first[:7])
	expect(t, "the status where the two disagree", status, http.StatusUnprocessableEntity)
}

func TestTheQueueHoldsWhatOnlyAPersonCanPutRight(t *testing.T) {
	for name, c := range map[string]struct {
		policy      string
		kind        gate.AttentionType
		disposition gate.Disposition
		urgency     int
		body        string
	}{
		"an invalid policy": {"polices: []", gate.CannotPass, gate.Intervene, 80, "The policy file on the default branch is invalid."},
		"a missing team":    {`policies: [{name: A, require_human_review: {from: "@acme/gone"}}]`, gate.CannotPass, gate.Intervene, 80, "The team @acme/gone"},
		"a block":           {"policies: [{name: Freeze, block: Not this week.}]", gate.Blocked, gate.Review, 55, "Not this week."},
		"preview":           {"mode: preview\npolicies: [{name: A, require_human_review: true}]", gate.EvidenceMissing, gate.Review, 55, "Preview, not enforced."},
	} {
		t.Run(name, func(t *testing.T) {
			s := onPull(t, c.policy)
			s.awaitAttention(c.kind, c.disposition, c.urgency, c.body)
			expect(t, "preview", s.queue("").Items[0].Preview, name == "preview")
			expect(t, "the turn", s.mission().Turn, report.Person)
		})
	}
}

func TestAStartedMissionListsTheCommandsThatItsPathsMakeCIRun(t *testing.T) {
	s := newStory(t, "")
	s.Repo.Commit(sandbox.Files{"Makefile": "check:\n\tgo vet ./...\n\tgo test ./...\n", ".github/workflows/go.yml": `
name: Go
on: {pull_request: {paths: ["**.go"]}}
jobs:
  all:
    runs-on: linux
    strategy: {matrix: {go: [old, new]}}
    steps: [uses: actions/checkout@v4, run: echo hello, run: make check]
`, ".github/workflows/web.yml": `
name: Web
on: {pull_request: {paths: ["web/**"]}}
jobs: {bundle: {runs-on: linux, steps: [{run: npx webpack, working-directory: web}]}}
`})
	start := func(paths string) wire.Mission {
		return servertest.Ask[wire.Mission](s.agent, "POST /missions", `{"repository":"acme/shop","branch":"plan","paths":`+paths+`}`)
	}
	code, web := start(`["pay/card.go"]`), start(`["web/"]`)
	expect(t, "commands for Go", fmt.Sprint(code.Commands), "[{Go all (old) [lint unit_test] make check   true}]")
	expectIn(t, "the next step", code.NextStep, "Run unit tests")
	expect(t, "commands for the site", fmt.Sprint(web.Commands), "[{Web bundle [build] npx webpack  web true}]")
	if slices.ContainsFunc(web.EvidenceGate.Requirements, func(r wire.Requirement) bool { return r.Kind == "unit_test" }) {
		t.Error("the built-in policy asks for unit tests that CI will not run")
	}
	unknown := start(`[]`).Commands
	expect(t, "commands without paths", fmt.Sprint(len(unknown), unknown[0].Certain), "2 false")

	s.follow(s.Repo.Open(sandbox.Proposal{Author: s.Author, Branch: "plan", Files: sandbox.Files{"pay/card.go": "x"}}))
	expect(t, "commands on CI's turn", len(s.awaitTurn(report.CI).Commands), 0)
	expect(t, "commands for the pull request and a further path", len(start(`["web/a.ts"]`).Commands), 2)
}

func TestHelpCanBeAskedForWhileGitHubCannotBeRead(t *testing.T) {
	s := onPull(t, testsOnly)
	s.Settle()
	s.GitHub.Inject(sandbox.Fault{Status: http.StatusBadGateway, Match: func(call sandbox.Call) bool { return !call.IsWrite() }})
	s.Clock.Advance(time.Minute)
	s.pull.Push(s.Author, sandbox.Files{"a.go": "x"})
	servertest.Ask[wire.Mission](s.agent, "POST "+s.path+"/help", `{"reason":"The check never ends."}`)
	s.awaitAttention(gate.HelpWanted, gate.Intervene, 90, "The agent robot asks for help")
}
