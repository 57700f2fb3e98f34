package web_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers/servertest"
)

var queueParts = regexp.MustCompile(`section" id="(\w+)"|class="plain title"[^>]*><bdi>([^<]*)`)

// waiting lists the rows of a person's queue as "section:title", sorted.
func (c *client) waiting() string {
	c.tb.Helper()
	var section string
	var rows []string
	for _, part := range queueParts.FindAllStringSubmatch(c.get("/").is(http.StatusOK).body, -1) {
		if part[1] != "" {
			section = part[1]
		} else {
			rows = append(rows, section+":"+part[2])
		}
	}
	slices.Sort(rows)
	return strings.Join(rows, " ")
}

func TestTheQueueOpensOnWhatThisPersonCanActOn(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(w *servertest.World, _ *config.Server) { w.Org.Team("payments", w.Colleague) }, servertest.WithPolicy(`
policies:
  - {name: Tests, require_unit_test: true}
  - {name: Review, when: {paths: [any/]}, require_human_review: true}
  - {name: Two, when: {paths: [two/]}, require_human_review: {count: 2}}
  - {name: Payments, when: {paths: [pay/]}, require_human_review: {from: "@acme/payments"}}
  - {name: Security, when: {paths: [key/]}, require_security_review: true}
`))
	open := func(title, folder string) *sandbox.Pull {
		pull, _ := tested(t, s, sandbox.Proposal{Title: title, Files: sandbox.Files{folder + "/" + title + ".go": title}})
		return pull
	}
	open("plain", "any")
	open("half", "two").Approve(s.Reviewer)
	open("team", "pay")
	open("security", "key").Approve(s.Admin)
	shared := open("shared", "any")
	shared.Push(s.Colleague, sandbox.Files{"any/more.go": "more"})
	ready := open("ready", "any")
	ready.Approve(s.Reviewer)
	s.Await(ready, sandbox.Success)
	failed := s.Repo.Open(sandbox.Proposal{Author: s.Reader, Title: "failed"})
	failed.Head().Run("CI", sandbox.Jobs{"unit tests": sandbox.Failure})
	s.Repo.Open(sandbox.Proposal{Author: s.Author, Title: "broken", Body: contract("scope: [web/]")})
	s.Settle()

	for who, want := range map[*sandbox.Account]string{
		s.Author:    "mend:broken ship:ready",
		s.Reviewer:  "mend:broken review:plain review:shared ship:ready",
		s.Colleague: "mend:broken review:half review:plain review:team ship:ready",
		s.Admin:     "mend:broken review:half review:plain review:security review:shared ship:ready",
		s.Reader:    "mend:failed",
		s.Stranger:  "",
	} {
		if got := signedIn(t, s, who).waiting(); got != want {
			t.Errorf("%s is shown %q, want %q", who.Login, got, want)
		}
	}
	s.Clock.Advance(3 * time.Hour)
	c := signedIn(t, s, s.Author)
	c.get("/?show=all").says("plain acme/shop #1 · by author", "3 hours ago").omits("Record yours")
	c.get("/?show=ship").says("Ready to ship").omits("broken")
	c.get("/?show=other").is(http.StatusBadRequest)
}

func TestOnlyASoleWriterIsAskedToReviewTheirOwnChange(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	tested(t, s, sandbox.Proposal{Author: s.Admin, Title: "own"})
	c := signedIn(t, s, s.Admin)
	if got := c.waiting(); got != "" {
		t.Errorf("among other writers they are shown %q", got)
	}
	s.Repo.Grant(sandbox.Read, s.Author, s.Reviewer, s.Colleague)
	s.Clock.Advance(time.Minute)
	if got := c.waiting(); got != "review:own" {
		t.Errorf("alone they are shown %q", got)
	}
}

func TestALongSectionLeadsToTheRestOfIt(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.Repo.Open(sandbox.Proposal{Author: s.Author, Title: "The oldest"})
	s.Settle()
	s.Clock.Advance(time.Minute)
	for range 15 {
		s.Open(nil)
	}
	s.Settle()
	c := signedIn(t, s, s.Reviewer)
	c.get(c.get("/").omits("The oldest").find(`href="([^"]*)">Show all of these`)).says("The oldest")
}
