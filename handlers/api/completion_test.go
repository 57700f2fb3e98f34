package api_test

import (
	"fmt"
	"testing"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/servertest"
	"github.com/madebook/madebook/handlers/wire"
)

const provenBuild = `{"service":"aifactory","status":"completed","usage":{"total_tokens":9},"evidence":{"total_tokens":9,"phases_completed":["coding"]}}`

func (s *story) send(event string) wire.Completion {
	s.t.Helper()
	return servertest.Ask[wire.Completion](s.agent, "POST "+s.path+"/completion-events", event)
}

func TestEachStageNeedsItsEvidence(t *testing.T) {
	s := onPull(t, testsOnly)
	for _, c := range []struct{ service, status, evidence, want, names string }{
		{"pfactory", "completed", `{"epic_issue":4,"child_count":1}`, "build passed ", ""},
		{"pfactory", "completed", `{"epic_issue":{"title":"a plan"},"child_count":1}`, "build failed no_evidence", "epic_issue"},
		{"pfactory", "completed", `{"epic_issue":4,"child_count":0}`, "build failed no_evidence", "child_count"},
		{"aifactory", "passed", `{"total_tokens":1,"phases_completed":["coding"]}`, "build passed ", ""},
		{"aifactory", "passed", `{"total_tokens":0,"phases_completed":["coding"]}`, "build failed no_evidence", "total_tokens"},
		{"aifactory", "passed", `{"total_tokens":1,"phases_completed":[]}`, "build failed no_evidence", "phases_completed"},
		{"aifactory", "completed", `null`, "build failed no_evidence", "total_tokens"},
		{"aifactory", "completed", `{"produced_at":"2026-06-13T22:00:00Z","proof_kind":"tokens","cost_usd":0.5,"worktree_sha":"0fedcba"}`, "build failed no_evidence", "total_tokens"},
		{"aifactory", "running", `null`, "build not_run ", "proves nothing"},
		{"tfactory", "verified", `{"verdict":"pass","tests_executed":6}`, "unit_test passed ", ""},
		{"tfactory", "verified", `{"verdict":"flag","tests_executed":6}`, "unit_test partial ", ""},
		{"tfactory", "verified", `{"verdict":"fail","tests_executed":6}`, "unit_test failed ", ""},
		{"tfactory", "verified", `{"verdict":"pass","tests_executed":0}`, "unit_test failed no_evidence", "tests_executed"},
		{"tfactory", "triaged", `{"verdict":null,"tests_executed":6}`, "unit_test failed no_evidence", "verdict"},
	} {
		stored := s.send(fmt.Sprintf(`{"service":%q,"status":%q,"source":"observed","evidence":%s}`, c.service, c.status, c.evidence))
		expect(t, c.evidence, fmt.Sprintf("%s %s %s", stored.Kind, stored.Status, stored.Reason), c.want)
		expect(t, "the source", stored.Source, gate.Reported)
		expectIn(t, "the detail", stored.Detail, c.names)
	}
	expect(t, "current records", len(s.evidence("")), 3)
	expect(t, "all records", len(s.evidence("?standing=all")), 14)
}

func TestAnUnprovenStageBlocksUntilALaterEventOrAPush(t *testing.T) {
	s := onPull(t, testsOnly)
	s.pull.Head().Run("CI", sandbox.Jobs{"test": sandbox.Success})
	s.Await(s.pull, sandbox.Success)
	s.send(with(provenBuild, `"id":"dead","status":"running"`))
	s.send(with(provenBuild, `"id":"dead","time":"2026-06-13T22:00:00Z","evidence":null`))
	s.Await(s.pull, sandbox.Failure, "total")
	s.awaitAttention(gate.InvalidWork, gate.Intervene, 80, "The build stage is unproven (no_evidence).")

	repeat := s.send(with(provenBuild, `"id":"dead","time":"2026-06-13T23:00:00Z"`))
	expect(t, "a repeated id", fmt.Sprintf("%t %s", repeat.Repeat, repeat.Status), "true failed")
	expect(t, "an earlier event's standing", s.send(with(provenBuild, `"time":"2026-06-13T21:00:00Z"`)).Standing, gate.Superseded)
	s.send(with(provenBuild, `"status":"running"`))
	expect(t, "ready", s.complete().ReadyForPullRequest, false)

	expect(t, "the standing of an event with no time", s.send(provenBuild).Standing, gate.Current)
	s.Await(s.pull, sandbox.Success)
	s.send(with(provenBuild, `"status":"failed"`))
	s.Await(s.pull, sandbox.Failure)
	s.pull.Push(s.Author, sandbox.Files{"more.go": "package more"}).Run("CI", sandbox.Jobs{"test": sandbox.Success})
	s.Await(s.pull, sandbox.Success)
}

func TestAProvenVerifyStageIsOnlyProvisional(t *testing.T) {
	s := onPull(t, testsOnly)
	s.send(`{"service":"tfactory","status":"verified","evidence":{"verdict":"pass","tests_executed":6}}`)
	expect(t, "the agent's own word", states(s.complete().RestingOnYourOwnWord), "unit_test provisional")
}

func TestNewsOfProgressLeavesRoomForTheEventThatEndsTheStage(t *testing.T) {
	s := onPull(t, testsOnly)
	for beat := range store.MaxEntriesPerCommit {
		s.send(fmt.Sprintf(`{"id":"%d","service":"aifactory","status":"running"}`, beat))
	}
	s.send(`{"service":"aifactory","status":"completed"}`)
	s.Await(s.pull, sandbox.Failure, "total")
	expectIn(t, "the next step", s.complete().NextStep, "The build stage is unproven (no_evidence).")
}
