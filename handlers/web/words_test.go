package web_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers/servertest"
)

func TestAnApprovalFromOutsideTheTeamIsExplained(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(w *servertest.World, _ *config.Server) { w.Org.Team("payments", w.Reviewer) },
		servertest.WithPolicy(`policies: [{name: Payments, require_human_review: {from: "@acme/payments"}}]`))
	pull, mission := tested(t, s, sandbox.Proposal{})
	pull.Approve(s.Colleague)
	run := s.Await(pull, sandbox.ActionRequired, "A review from colleague does not meet this: they are not in `@acme/payments`")
	if strings.Contains(run.Summary, "An approval counts when") {
		t.Errorf("the check states a rule that the approval meets: %s", run.Summary)
	}
	signedIn(t, s, s.Colleague).get(mission).says("You have signed, but you are not in @acme/payments").omits("An approval counts when")
}

func TestTheJobThatFailedLeadsWhereTheTestsWereSkipped(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.WithPolicy("policies: [{name: Tests, require_unit_test: true}]"))
	pull := s.Open(nil)
	pull.Head().Run("CI", sandbox.Jobs{"build": sandbox.Failure, "unit tests": "skipped"})
	const headline = "CI / build failed, so unit tests did not run"
	summary := s.Await(pull, sandbox.Failure, headline, "Fix what failed in “[`CI / build`](http").Summary
	if first := regexp.MustCompile("\\[`([^`]*)`\\]").FindStringSubmatch(summary); first[1] != "CI / build" {
		t.Errorf("the first link is to %s", first[1])
	}
	s.Settle()
	page := signedIn(t, s, s.Author).get(missionOf(t, s, pull)).says(headline)
	page.find(`Fix what failed in “<a href="([^"]*/job/\d+)"[^>]*><bdi>CI / build<`)
	if first := page.find(`class="name plain" href[^>]*><bdi>([^<]*)`); first != "CI / build" {
		t.Errorf("the first record is %s", first)
	}
}

func TestOfTwoPullRequestsOnOneCommitTheHolderIsNamed(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	held, mission := tested(t, s, sandbox.Proposal{})
	holder := s.Repo.Open(sandbox.Proposal{Author: s.Author, Head: held.Head()})
	held.Approve(s.Reviewer)
	s.Await(held, sandbox.ActionRequired, fmt.Sprintf("(on #%d, which holds this commit)", holder.Number))
	// The page reads the stored check, which can follow the published one.
	author, named := signedIn(t, s, s.Author), fmt.Sprintf("#%d has the same commit and holds the check", holder.Number)
	s.Until("the page names the holder", func() bool { return strings.Contains(author.get(mission).text(), named) })
	author.get(mission).says(named, fmt.Sprintf("Get #%d to pass", holder.Number))
}

func TestTheTimelineShowsWhatPeopleDidInOrderAndUnfolded(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	pull, mission := tested(t, s, sandbox.Proposal{})
	c := signedIn(t, s, s.Reviewer)
	for _, action := range [][2]string{{"/attest", "first look"}, {"/withdraw", ""}, {"/attest", "second look"}} {
		s.Clock.Advance(time.Minute)
		c.post(mission+action[0], actionForm(pull, "kind", "human_review", "note", action[1]))
	}
	page := c.get(mission)
	unfolded := page.find(`(?s)id="timeline"(.*?)<details`)
	const date = `<time [^>]*>\d+ \w+ \d+ at \d\d:\d\d UTC</time>`
	inOrder := regexp.MustCompile(`(?s)` + date + `</p><blockquote[^>]*>second look<.*withdrew their human review.*` + date +
		`.*They withdrew it.*` + date + `</p><blockquote[^>]*>first look<`)
	if !inOrder.MatchString(unfolded) || strings.Contains(unfolded, "CI / unit tests") {
		t.Errorf("the timeline begins: %s", unfolded)
	}
}

func TestTheMissionPageNeverSendsItsReaderToItself(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.WithPolicy("risk: {default: security_review}"))
	_, mission := tested(t, s, sandbox.Proposal{Body: contract("scope: [web/]")})
	signedIn(t, s, s.Admin).get(mission).says("remove the clause", "Attest security").omits("mission page", "under Details")
}
