package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/missions"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/servertest"
)

func newToken(tb testing.TB, s *servertest.Server, name string) fact.Token {
	tb.Helper()
	token, _, err := s.App.Tokens.Create(tb.Context(), admin.TokenRequest{Name: name, Scope: "acme/shop", CreatedBy: "admin"})
	if err != nil {
		tb.Fatal(err)
	}
	return token
}

func claim(tb testing.TB, s *servertest.Server, token fact.Token, pull *sandbox.Pull, report missions.ReportRequest) {
	tb.Helper()
	if _, err := s.App.Missions.Report(tb.Context(), token, missions.Ref{Repository: "acme/shop", Number: pull.Number}, report); err != nil {
		tb.Fatal(err)
	}
}

func TestTheMissionTellsTheThreeSourcesApartThroughAPush(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	pull, mission := tested(t, s, sandbox.Proposal{Body: contract("proof: [browser]")})
	first := pull.Head()
	claim(t, s, newToken(t, s, "robot"), pull, missions.ReportRequest{Kind: gate.Browser, Label: "playwright", Status: gate.Passed})
	pull.Approve(s.Reviewer)
	if run := s.Await(pull, sandbox.InProgress, "reviewer", "playwright"); run.DetailsURL != s.URL+mission {
		t.Errorf("the check's details lead to %s", run.DetailsURL)
	}
	s.Settle()
	c := signedIn(t, s, s.Reader)
	c.get(mission).says("Gate shut", "Provisional", "playwright passed · Browser the agent says so",
		"CI / unit tests ↗ passed · Unit test CI saw it", "reviewer ↗ approved · Human review a person signed")

	pull.Push(s.Author, sandbox.Files{"new.go": "new"})
	s.Settle()
	_, old, _ := strings.Cut(c.get(mission).text(), "Timeline")
	_, old, _ = strings.Cut(old, first.SHA[:7])
	for _, want := range []string{"playwright passed · Browser Superseded", "Unit test Superseded", "approved · Human review Superseded"} {
		if !strings.Contains(old, want) {
			t.Errorf("the old commit does not show %q: %s", want, old)
		}
	}
}

func TestAShippedMissionShowsWhatWasKnownAtTheMerge(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	green, _ := s.Green()
	shut, shutMission := tested(t, s, sandbox.Proposal{})
	green.Merge(s.Reviewer)
	shut.Merge(s.Admin)
	s.Settle()
	s.SetPolicy("policies: [{name: Later, require_lint: true}]")
	s.Settle()
	c := signedIn(t, s, s.Admin)
	c.get(missionOf(t, s, green)).says("Merged through an open gate", "Merge record", "by reviewer").omits("shut gate", "Later", `action="/missions`)
	if _, timeline, _ := strings.Cut(c.get(missionOf(t, s, green)).text(), "Timeline"); !strings.Contains(timeline, "reviewer ↗ approved") {
		t.Errorf("the timeline has lost the approval: %s", timeline)
	}
	c.get(shutMission).says("Merged past a shut gate", "Waiting for a human review", "by admin").omits("Later", `action="/missions`)
}

func TestTheQueueIsOrderedAndFiltered(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := signedIn(t, s, s.Reader)
	c.get("/").says("Nothing needs you")
	s.Repo.Open(sandbox.Proposal{Author: s.Author, Title: "Out of scope", Body: contract("scope: [web/]")})
	tested(t, s, sandbox.Proposal{Title: "Unreviewed"})
	s.Repo.Open(sandbox.Proposal{Author: s.Author, Title: "Untested"}).Approve(s.Reviewer)
	s.NewRepo(s.Org, "other").Open(sandbox.Proposal{Author: s.Author, Title: "Elsewhere"})
	hidden := s.NewRepo(s.Org, "hidden")
	hidden.Grant(sandbox.NoAccess, s.Reader)
	hidden.Open(sandbox.Proposal{Author: s.Author, Title: "Secret"})
	s.Settle()
	s.Clock.Advance(time.Minute)

	text := c.get("/?show=all").says("Elsewhere").omits("Secret", "acme/hidden").text()
	if a, b, c := strings.Index(text, "Out of scope"), strings.Index(text, "Unreviewed"), strings.Index(text, "Untested"); a < 0 || a > b || b > c {
		t.Errorf("the queue is out of order: %s", text)
	}
	c.get("/?repository=acme/shop&disposition=review").says("Unreviewed").omits("Elsewhere", "Untested", "Out of scope")
	c.get("/?repository=acme/other&disposition=intervene").says("No mission matches")
	c.get("/?disposition=other").is(http.StatusBadRequest)
	c.get("/?cursor=!").is(http.StatusBadRequest).says("first page")
	c.get("/repos").says("acme/shop Read access", "3 in acme/shop").omits("acme/hidden")
}

func TestLongListsArePaged(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	pull := s.Repo.Open(sandbox.Proposal{Author: s.Author, Title: "The oldest"})
	first := pull.Head().SHA[:7]
	for i := range 10 {
		s.Clock.Advance(time.Second)
		pull.Push(s.Author, sandbox.Files{"a.go": fmt.Sprint(i)})
		s.Open(nil)
	}
	s.Settle()
	c := signedIn(t, s, s.Reader)
	for path, last := range map[string]string{"/repos/acme/shop": "The oldest", missionOf(t, s, pull): first} {
		next := c.get(path).omits(last).find(`href="([^"]*)" rel="next"`)
		c.get(next).says(last, "Back to the start").omits("Next page")
	}
}

func TestTheRepositorySaysWhereItsPolicyComesFromAndWhatIsWired(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := signedIn(t, s, s.Reader)
	c.get("/repos/acme/shop").says("The check is not required", "No CI seen yet", "the built-in policy applies", "No missions yet")

	floor := s.Org.Repo(".github")
	floor.Commit(sandbox.Files{"madebook.yml": "policies: [{name: Floor, require_lint: true}]"})
	s.SetPolicy("policies: [{name: Own, require_unit_test: true}]\nreviews: {allow_contributors: true}")
	s.Repo.Protect("main", sandbox.RequiredCheck{Name: "Madebook", AppID: s.App.Settings.AppID})
	tested(t, s, sandbox.Proposal{})
	s.Clock.Advance(time.Minute)
	c.get("/repos/ACME/Shop").says("pinned to this App", "“Floor” requires lint, which no CI seen lately supplies",
		"Organisation: acme/.github/madebook.yml", "reviews.allow_contributors true No effect Repository",
		"reviews.allow_contributors is ignored, because", "CI / unit tests unit_test")

	s.SetPolicy("mode: preview")
	floor.Commit(sandbox.Files{"madebook.yml": "mode: preview"})
	s.Settle()
	c.get("/repos/acme/shop").says("the preview is overruled", "so Madebook enforces it").omits("pinned to this App")

	s.SetPolicy("polices: []")
	s.Settle()
	c.get("/repos/acme/shop").says("A policy file is invalid", ".github/madebook.yml:1")
}

func TestAPublicRepositoryDoesNotShowItsOrganisationsPolicyToEveryone(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.Org.Repo(".github").Commit(sandbox.Files{"madebook.yml": "override: {by: '@private-name'}"})
	s.Settle()
	s.GitHub.Inject(sandbox.Fault{
		Match:  func(call sandbox.Call) bool { return call.Path == "/repos/acme/shop" },
		Status: http.StatusOK, Body: fmt.Sprintf(`{"id": %d, "private": false, "permissions": {"pull": true}}`, s.Repo.ID),
	})
	signedIn(t, s, s.Stranger).get("/repos/acme/shop").is(http.StatusOK).omits("private-name")
}

func TestOpenPagesKeepTheNavigationOfWhoeverIsSignedIn(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c, anonymous := signedIn(t, s, s.Reader), newClient(t, s.URL)
	for _, path := range []string{"/install", "/installed", "/no/such/page"} {
		c.get(path).says("Sign out")
		anonymous.get(path).omits("Sign out")
	}
	// A webhook sent to the wrong address must not look refused for its signature.
	anonymous.post("/hook", nil).is(http.StatusNotFound)
}

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	hostile := func(place string) string { return place + `"'></textarea></title><x-evil a=b>{{.}}&lt;` }
	s := servertest.Start(t, servertest.WithPolicy(fmt.Sprintf("policies: [{name: %q, require_human_review: {count: 2}}]\n", hostile("policy"))+overridable))
	pull, mission := tested(t, s, sandbox.Proposal{Title: hostile("title"), Labels: []string{hostile("label")}, Branch: `b"><x-evil>`})
	pull.Head().Report(s.GitHub.Bot("ci"), hostile("check"), sandbox.Success)
	claim(t, s, newToken(t, s, hostile("token")), pull, missions.ReportRequest{Kind: gate.Lint, Label: hostile("report"), Status: gate.Failed, Detail: hostile("detail")})
	c := signedIn(t, s, s.Admin)
	c.post(mission+"/attest", actionForm(pull, "kind", "human_review", "note", hostile("note"))).is(http.StatusSeeOther)
	c.post(mission+"/override", actionForm(pull, "reason", hostile("reason"))).is(http.StatusSeeOther)
	s.Await(pull, sandbox.Success, "waived")
	s.Settle()

	for _, page := range []struct {
		answer
		places string
	}{
		{c.get(mission), "title label check report detail token policy note reason"},
		{c.get("/"), "title reason"},
		{c.get("/repos/acme/shop"), "title check policy"},
		{c.get("/repos/acme/shop/tokens"), "token"},
		{c.post(mission+"/override", url.Values{"commit": {"old"}, "reason": {hostile("typed")}}), "typed"},
		{c.post(mission+"/override", url.Values{"csrf": {"old"}, "reason": {hostile("typed")}}), "typed"},
		{c.get("/signin?next=" + url.QueryEscape(hostile("/next"))), ""},
	} {
		if strings.Contains(page.body, "<x-evil") || strings.Contains(page.body, "<script") || strings.Contains(page.body, " style=") {
			t.Errorf("markup got in: %s", page.body)
		}
		for place := range strings.FieldsSeq(page.places) {
			if place == "policy" {
				page.says("<x-evil a=b>")
			} else {
				page.says(hostile(place))
			}
		}
	}
}
