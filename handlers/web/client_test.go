package web_test

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/servertest"
)

// client is a browser without the rendering: it keeps cookies, and follows no redirect unless told to.
type client struct {
	tb     testing.TB
	base   string
	http   *http.Client
	header http.Header
	csrf   string
}

type answer struct {
	tb     testing.TB
	status int
	header http.Header
	body   string
}

func newClient(tb testing.TB, base string) *client {
	jar, _ := cookiejar.New(nil)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client{tb: tb, base: base, header: http.Header{}, http: &http.Client{Jar: jar, CheckRedirect: stay}}
}

func signedIn(tb testing.TB, s *servertest.Server, who *sandbox.Account) *client {
	tb.Helper()
	c := newClient(tb, s.URL)
	c.signIn(who)
	return c
}

// authorise goes to GitHub and returns the address that it sends the browser back to.
func (c *client) authorise(who *sandbox.Account, next string) string {
	c.tb.Helper()
	consent := c.get("/auth/start?next=" + url.QueryEscape(next)).is(http.StatusSeeOther).location()
	return c.send(http.MethodPost, consent, url.Values{"login": {who.Login}}).is(http.StatusFound).location()
}

func (c *client) signIn(who *sandbox.Account) {
	c.tb.Helper()
	c.get(c.authorise(who, "/")).is(http.StatusSeeOther)
	c.csrf = c.get("/repos/no/such").field("csrf")
}

func (c *client) get(address string) answer {
	c.tb.Helper()
	return c.send(http.MethodGet, address, nil)
}

// post sends a form with this browser's CSRF value.
func (c *client) post(address string, form url.Values) answer {
	c.tb.Helper()
	whole := url.Values{"csrf": {c.csrf}}
	for name, values := range form {
		whole[name] = values
	}
	return c.send(http.MethodPost, address, whole)
}

func (c *client) send(method, address string, form url.Values) answer {
	c.tb.Helper()
	if strings.HasPrefix(address, "/") {
		address = c.base + address
	}
	request, err := http.NewRequestWithContext(c.tb.Context(), method, address, strings.NewReader(form.Encode()))
	if err != nil {
		c.tb.Fatal(err)
	}
	request.Header = c.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := c.http.Do(request)
	if err != nil {
		c.tb.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		c.tb.Fatal(err)
	}
	return answer{c.tb, response.StatusCode, response.Header, string(body)}
}

var (
	tags   = regexp.MustCompile(`<[^>]*>`)
	spaces = regexp.MustCompile(`\s+`)
)

// text is what a person reads on the page.
func (a answer) text() string {
	return html.UnescapeString(spaces.ReplaceAllString(tags.ReplaceAllString(strings.ReplaceAll(a.body, "&nbsp;", " "), ""), " "))
}

func (a answer) is(status int) answer {
	a.tb.Helper()
	if a.status != status {
		a.tb.Fatalf("status %d, want %d: %s", a.status, status, a.text())
	}
	return a
}

func (a answer) says(phrases ...string) answer {
	a.tb.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(a.text(), phrase) {
			a.tb.Errorf("the page does not say %q: %s", phrase, a.text())
		}
	}
	return a
}

func (a answer) omits(phrases ...string) answer {
	a.tb.Helper()
	for _, phrase := range phrases {
		if strings.Contains(a.text(), phrase) || strings.Contains(a.body, phrase) {
			a.tb.Errorf("the page has %q: %s", phrase, a.text())
		}
	}
	return a
}

func (a answer) location() string { return a.header.Get("Location") }

func (a answer) find(pattern string) string {
	a.tb.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(a.body)
	if found == nil {
		a.tb.Fatalf("the page has no %s: %s", pattern, a.body)
	}
	return html.UnescapeString(found[1])
}

func (a answer) field(name string) string {
	a.tb.Helper()
	return a.find(`name="` + name + `" value="([^"]*)"`)
}

// missionOf is the path of a pull request's mission.
func missionOf(tb testing.TB, s *servertest.Server, pull *sandbox.Pull) string {
	tb.Helper()
	mission, err := s.Store.PullMission(tb.Context(), fact.RepoID(s.Repo.ID), pull.Number)
	if err != nil {
		tb.Fatal(err)
	}
	return "/missions/" + string(mission.ID)
}

// tested opens a pull request whose unit tests have passed.
func tested(tb testing.TB, s *servertest.Server, proposal sandbox.Proposal) (*sandbox.Pull, string) {
	tb.Helper()
	if proposal.Author == nil {
		proposal.Author = s.Author
	}
	pull := s.Repo.Open(proposal)
	pull.Head().Run("CI", sandbox.Jobs{"unit tests": sandbox.Success})
	s.Settle()
	return pull, missionOf(tb, s, pull)
}

// actionForm is a form about the pull request as it stands now, with more fields as name, value, name, value.
func actionForm(pull *sandbox.Pull, fields ...string) url.Values {
	form := url.Values{"commit": {pull.Head().SHA}, "base": {pull.Base()}}
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	return form
}

// actionsOn lists what people have done on a commit of a mission.
func actionsOn(tb testing.TB, s *servertest.Server, mission string, commit *sandbox.Commit) []fact.Entry {
	tb.Helper()
	entries, err := s.Store.Entries(tb.Context(), fact.MissionID(strings.TrimPrefix(mission, "/missions/")), gate.SHA(commit.SHA))
	if err != nil {
		tb.Fatal(err)
	}
	return entries
}

const overridable = "override: {by: ['@admin', '@author', '@reader']}\n"

func contract(terms string) string { return "```madebook\n" + terms + "\n```\n" }
