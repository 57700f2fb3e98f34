package api_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/paging"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/servertest"
	"github.com/madebook/madebook/handlers/wire"
)

func (s *story) queue(query string) wire.List[wire.AttentionItem] {
	s.t.Helper()
	return servertest.Ask[wire.List[wire.AttentionItem]](s.agent, "GET /attention"+query, "")
}

func (s *story) awaitAttention(kind gate.AttentionType, disposition gate.Disposition, urgency int, body string) {
	s.t.Helper()
	s.Until("the queue says: "+body, func() bool {
		items := s.queue("").Items
		return len(items) == 1 && items[0].Type == kind && items[0].Disposition == disposition && items[0].Urgency == urgency && strings.HasPrefix(items[0].Body, body)
	})
}

func TestTheQueueFollowsTheGateOnceAMissionIsBeingVerified(t *testing.T) {
	s := newStory(t, testsAndReview)
	s.follow(s.Repo.Open(sandbox.Proposal{Author: s.Author, Draft: true}))
	s.Settle()
	expect(t, "items while it is a draft", len(s.queue("").Items), 0)
	s.complete()
	s.awaitAttention(gate.EvidenceMissing, gate.Review, 55, "A review requirement is satisfied only by evidence a person attests. Record yours on the mission.")
	s.pull.Ready()
	s.pull.Approve(s.Reviewer)
	s.report(passedTests)
	s.awaitAttention(gate.EvidenceMissing, gate.Inform, 35, "This is not blocked on you — it is blocked on proof. It will not reach Ready to ship until something demonstrates it works.")

	workflow := s.pull.Head().Run("CI", sandbox.Jobs{"test": sandbox.Failure})
	s.awaitAttention(gate.InvalidWork, gate.Intervene, 80, "The agent reported a pass for unit tests, and CI saw CI / test fail")
	expect(t, "contradictions", len(s.complete().EvidenceGate.Contradictions), 1)
	expectIn(t, "the next step", s.complete().NextStep, "Fix what failed in “")
	workflow.Rerun("test")
	workflow.Finish("test", sandbox.Success)
	s.awaitAttention(gate.ReadyForShip, gate.Review, 55, "")
	s.pull.Merge(s.Reviewer)
	s.Until("the queue is empty", func() bool { return len(s.queue("").Items) == 0 })
}

func TestTheQueueIsPagedMostUrgentFirst(t *testing.T) {
	s := newStory(t, testsAndReview)
	for _, repo := range []*sandbox.Repo{s.Repo, s.NewRepo(s.Org, "depot")} {
		repo.Open(sandbox.Proposal{Author: s.Author, Body: "```madebook\nscope: [elsewhere/]\n```"})
		repo.Open(sandbox.Proposal{Author: s.Author}).Approve(s.Reviewer)
		repo.Open(sandbox.Proposal{Author: s.Author})
	}
	s.Settle()
	urgencies := func(items []wire.AttentionItem) (text string) {
		for _, item := range items {
			text += fmt.Sprint(item.Urgency, " ")
		}
		return text
	}
	whole := s.queue("").Items
	expect(t, "the order", urgencies(whole), "80 80 55 55 35 35 ")
	// A large set of repositories is searched in another way.
	many := []fact.RepoID{fact.RepoID(s.Repo.ID)}
	for id := range fact.RepoID(50) {
		many = append(many, -id)
	}
	if page, err := s.App.Missions.Attention(t.Context(), many, "", paging.Request{}); err != nil || len(page.Items) != 3 || page.Items[0].Mission.Attention.Urgency != 80 {
		t.Errorf("one repository among many has %+v (%v)", page.Items, err)
	}
	expect(t, "one disposition", urgencies(s.queue("?disposition=inform").Items), "35 35 ")
	var paged []wire.AttentionItem
	for cursor, more := "", true; more; more = cursor != "" {
		page := s.queue("?limit=1&cursor=" + cursor)
		paged, cursor = append(paged, page.Items...), page.NextCursor
	}
	if !reflect.DeepEqual(paged, whole) {
		t.Errorf("page by page the queue is %+v, want %+v", paged, whole)
	}
}

func TestAReportedBuildIsContradictedByAnyCheckOfThatKind(t *testing.T) {
	s := onPull(t, testsOnly)
	s.report(`{"kind":"build","label":"make","status":"passed"}`)
	s.pull.Head().Run("Style", sandbox.Jobs{"lint": sandbox.Failure})
	s.Settle()
	expect(t, "contradictions", len(s.mission().EvidenceGate.Contradictions), 0)
	s.pull.Head().Run("CI", sandbox.Jobs{"webpack": sandbox.Failure})
	s.awaitAttention(gate.InvalidWork, gate.Intervene, 80, "The agent reported a pass for build, and CI saw CI / webpack fail")
}
