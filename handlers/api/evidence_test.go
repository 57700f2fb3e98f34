package api_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/servertest"
	"github.com/madebook/madebook/handlers/wire"
)

func TestAnAgentMayReportAndMayNotCertify(t *testing.T) {
	s := onPull(t, "policies: [{name: Every change, require_unit_test: true}]\nrisk: {default: security_review}")
	for _, claim := range []string{`"source":"observed"`, `"kind":"human_review","label":"a","source":"attested"`, `"kind":"security_review","label":"b","source":"attested"`} {
		record := s.report(with(passedTests, claim+`,"issuer":"github-actions"`))
		expect(t, "the source", record.Source, gate.Reported)
		expect(t, "the issuer", record.Issuer, "robot")
	}
	answer := s.complete()
	expect(t, "still required", states(answer.StillRequired), "human_review missing, security_review missing")
	expect(t, "the agent's own word", states(answer.RestingOnYourOwnWord), "unit_test provisional")
	expect(t, "its origin", fmt.Sprint(answer.RestingOnYourOwnWord[0].Origins), "[Every change requires unit tests.]")
	expect(t, "the note", answer.Note, "Implementation is your claim. The evidence gate, the pull request and a person decide whether the mission is complete.")
	expect(t, "ready or satisfied", answer.ReadyForPullRequest || answer.EvidenceGate.Satisfied, false)
	s.Await(s.pull, sandbox.InProgress, "the agent says so")

	s.pull.Head().Run("CI", sandbox.Jobs{"test": sandbox.Success, "CodeQL": sandbox.Success})
	s.pull.Review(s.Colleague, sandbox.Commented)
	s.pull.Approve(s.Reviewer)
	s.Await(s.pull, sandbox.ActionRequired, "CI saw it", "a person signed")
	expect(t, "after a scan and an approval, still required", states(s.complete().StillRequired), "security_review missing")
}

func TestOnlyCITurnsAProvisionalGateIntoAPassingOne(t *testing.T) {
	s := onPull(t, testsOnly)
	flags := func() string {
		answer := s.complete()
		return fmt.Sprint(answer.EvidenceGate.Satisfied, answer.EvidenceGate.Provisional, answer.ReadyForPullRequest, answer.EvidenceGate.Passes)
	}
	for _, status := range []gate.Status{gate.Failed, gate.Partial, gate.NotRun, gate.Unavailable} {
		s.report(with(passedTests, fmt.Sprintf(`"status":%q`, status)))
		expect(t, "satisfied, provisional, ready, passes when "+string(status), flags(), "false false false false")
		expect(t, "told to fix it when "+string(status), strings.HasPrefix(s.complete().NextStep, "Fix what failed in “go test”"), status == gate.Failed)
	}
	s.report(passedTests)
	expect(t, "satisfied, provisional, ready, passes on a report", flags(), "true true false false")
	s.pull.Head().Run("CI", sandbox.Jobs{"test": sandbox.Success})
	s.Await(s.pull, sandbox.Success)
	s.Settle()
	expect(t, "satisfied, provisional, ready, passes on CI", flags(), "true false true true")
	s.pull.Review(s.Reviewer, sandbox.ChangesRequested)
	s.Settle()
	expect(t, "satisfied, provisional, ready, passes under a blocker", flags(), "true false false false")
	expectIn(t, "the next step", s.complete().NextStep, "reviewer requested changes")
}

func TestARecordHoldsWhatWasSentAndItsProvenance(t *testing.T) {
	s := onPull(t, testsOnly)
	got := s.report(with(passedTests, `"counts":{"passed":9,"failed":0,"total":10},"artifact_url":"https://ci.example/1","detail":"One skipped."`))
	want := wire.Evidence{
		Kind: gate.UnitTest, Label: "go test", Source: gate.Reported, Status: gate.Passed, Standing: gate.Current, At: got.At,
		Counts: &wire.Counts{Passed: 9, Total: 10}, ArtifactURL: "https://ci.example/1", Detail: "One skipped.",
		Repository: "acme/shop", PullRequest: s.pull.Number, Commit: gate.SHA(s.pull.Head().SHA), Issuer: "robot",
	}
	if listed := s.evidence(""); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(listed, []wire.Evidence{want}) {
		t.Errorf("stored %+v\nlisted %+v\nwant %+v", got, listed, want)
	}
	expect(t, "a blank reason", s.report(with(passedTests, `"status":"unavailable","unavailable_reason":" "`)).UnavailableReason, "No reason given.")
	expect(t, "a reason", s.report(with(passedTests, `"status":"unavailable","unavailable_reason":"No Go here."`)).UnavailableReason, "No Go here.")

	s.agent = s.AgentWith(admin.TokenRequest{Name: "book", Scope: "acme", Kind: fact.CodeBookToken})
	record := s.report(with(passedTests, `"source":"observed"`))
	expect(t, "a CodeBook's record", fmt.Sprint(record.Source, record.Provisional), fmt.Sprint(gate.Reported, true))
}

func TestCountsGivenInPartAreCompleted(t *testing.T) {
	s := onPull(t, testsOnly)
	for fields, want := range map[string]string{
		`"counts":{"total":12}`:                    "passed &{12 0 12} ",
		`"counts":{"passed":12}`:                   "passed &{12 0 12} ",
		`"counts":{"passed":10,"skipped":2}`:       "passed &{10 0 12} ",
		`"counts":{"failed":0,"total":12}`:         "passed &{12 0 12} ",
		`"counts":{"failed":0}`:                    "passed <nil> ",
		`"counts":{}`:                              "passed <nil> ",
		`"counts":{"failed":2,"total":12}`:         "failed &{10 2 12} its counts show failures",
		`"counts":{"failed":2}`:                    "failed &{0 2 2} its counts show failures",
		`"counts":{"total":0}`:                     "failed &{0 0 0} no_evidence",
		`"counts":{"passed":0,"total":12}`:         "failed &{0 0 12} no_evidence",
		`"counts":{"skipped":12,"total":12}`:       "failed &{0 0 12} no_evidence",
		`"counts":{"skipped":12}`:                  "failed &{0 0 12} no_evidence",
		`"status":"partial","counts":{"total":12}`: "partial <nil> Tests in all: 12.",
	} {
		record := s.report(with(passedTests, fields))
		expect(t, fields, fmt.Sprintf("%s %v %s%s", record.Status, record.Counts, record.Reason, record.Detail), want)
	}
}

func TestReportsAreUpsertedByLabelAndAPushSupersedesEverything(t *testing.T) {
	s := onPull(t, testsAndReview)
	first := s.pull.Head()
	first.Run("CI", sandbox.Jobs{"test": sandbox.Failure}).Rerun("test")
	s.pull.Approve(s.Reviewer)
	s.report(with(passedTests, `"status":"failed"`))
	s.report(passedTests)
	s.report(with(passedTests, `"label":"CI / test"`))
	s.Settle()
	current := []string{"CI / test: observed not_run current", "CI / test: reported passed current", "go test: reported passed current", "reviewer: attested passed current"}
	replaced := []string{"CI / test: observed failed superseded", "go test: reported failed superseded"}
	s.expectEvidence("", current...)
	s.expectEvidence("?standing=all", append(current, replaced...)...)

	s.pull.Push(s.Author, sandbox.Files{"more.go": "package more"})
	s.expectEvidence("")
	for _, record := range current {
		replaced = append(replaced, strings.Replace(record, "current", "superseded", 1))
	}
	s.expectEvidence("?standing=all", replaced...)

	s.report(passedTests)
	whole := s.evidence("?standing=all")
	for limit := 1; limit <= len(whole); limit++ {
		var paged []wire.Evidence
		for cursor, more := "", true; more; more = cursor != "" {
			page := servertest.Ask[wire.List[wire.Evidence]](s.agent, fmt.Sprintf("GET %s/evidence?standing=all&limit=%d&cursor=%s", s.path, limit, cursor), "")
			paged, cursor = append(paged, page.Items...), page.NextCursor
		}
		if !reflect.DeepEqual(paged, whole) {
			t.Errorf("pages of %d give %d records, want the same %d", limit, len(paged), len(whole))
		}
	}
	s.pull.ForcePush(first)
	s.Settle()
	expect(t, "records after a return to the first commit", len(s.evidence("?standing=all")), len(whole))
}

func TestAnApprovalIsRevokedInTheList(t *testing.T) {
	s := onPull(t, testsAndReview)
	s.pull.Approve(s.Reviewer).Dismiss()
	s.pull.Approve(s.Colleague)
	s.pull.Review(s.Colleague, sandbox.ChangesRequested)
	s.Settle()
	s.expectEvidence("")
	s.expectEvidence("?standing=all", "reviewer: attested passed revoked", "colleague: attested passed revoked")
}

func TestAReportCountsForTheCommitThatItNames(t *testing.T) {
	s := onPull(t, testsOnly)
	first := s.pull.Head()
	next := s.Repo.Push("elsewhere", s.Author, sandbox.Files{"next.go": "package next"})
	early := s.report(with(passedTests, fmt.Sprintf(`"commit":%q`, next.SHA)))
	expectIn(t, "why an early report does not count", early.NotCounted, "once "+next.SHA[:7]+" is pushed")
	s.expectEvidence("")

	s.pull.ForcePush(next)
	expect(t, "once it is the head", states(s.complete().RestingOnYourOwnWord), "unit_test provisional")
	late := s.report(with(passedTests, fmt.Sprintf(`"commit":%q`, strings.ToUpper(first.SHA[:7]))))
	expect(t, "an abbreviated commit", string(late.Commit), first.SHA)
	expect(t, "a late report's standing", late.Standing, gate.Superseded)
}

func TestAReportFiresThePoliciesForAgents(t *testing.T) {
	s := onPull(t, "policies: [{name: Every change, require_unit_test: true}, {name: Agent work, when: {agent: true}, require_human_review: true}]")
	s.pull.Head().Run("CI", sandbox.Jobs{"test": sandbox.Success})
	s.Await(s.pull, sandbox.Success)
	s.report(passedTests)
	s.Await(s.pull, sandbox.ActionRequired, "Agent work requires human review.")
}

func TestWhatCISawAndAPersonSignedIsTiedToWhereItCameFrom(t *testing.T) {
	s := onPull(t, "policies: [{name: Every change, require_unit_test: true, require_security_review: true}]")
	head := s.pull.Head()
	workflow := head.Run("CI", sandbox.Jobs{"test": sandbox.Failure})
	workflow.Rerun("test")
	workflow.Finish("test", sandbox.Success)
	check := s.Await(s.pull, sandbox.ActionRequired)
	check.Press(s.Admin, check.Buttons[len(check.Buttons)-1].Identifier)
	s.Await(s.pull, sandbox.Success)
	origins := map[gate.Source]gate.Provenance{}
	for _, record := range s.evidence("") {
		origins[record.Source] = gate.Provenance{Repository: record.Repository, PullRequest: record.PullRequest, Commit: record.Commit, Issuer: record.Issuer, Attempt: record.Attempt}
	}
	expect(t, "CI's provenance", origins[gate.Observed], gate.Provenance{Repository: "acme/shop", PullRequest: 1, Commit: gate.SHA(head.SHA), Issuer: "github-actions", Attempt: 2})
	expect(t, "the person's", origins[gate.Attested], gate.Provenance{Repository: "acme/shop", PullRequest: 1, Commit: gate.SHA(head.SHA), Issuer: "admin"})

	s.pull.Push(s.Author, sandbox.Files{"more.go": "package more"})
	s.expectEvidence("?standing=all", "CI / test: observed failed superseded", "CI / test: observed passed superseded", "admin: attested passed superseded")
}

func TestARunThatWasReplacedKeepsItsOwnAttempt(t *testing.T) {
	s := onPull(t, testsOnly)
	workflow := s.pull.Head().Run("CI", sandbox.Jobs{"test": sandbox.Failure})
	s.Await(s.pull, sandbox.Failure)
	workflow.Rerun("test")
	workflow.Finish("test", sandbox.Success)
	s.Await(s.pull, sandbox.Success)
	attempts := map[gate.Standing]int{}
	for _, record := range servertest.Ask[wire.List[wire.Evidence]](s.agent, "GET "+s.path+"/evidence?standing=all", "").Items {
		attempts[record.Standing] = record.Attempt
	}
	expect(t, "the attempts", fmt.Sprint(attempts), "map[current:2 superseded:1]")
}
