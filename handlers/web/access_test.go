package web_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/people"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/servertest"
	"github.com/madebook/madebook/handlers/web"
)

func TestEveryRouteRefusesWhatIsNotTheirs(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.WithPolicy(overridable))
	const title = "Secret plans"
	pull, mission := tested(t, s, sandbox.Proposal{Title: title, Body: contract("risk: human_review")})
	pull.Edit(s.Author, "")
	token, secret, err := s.App.Tokens.Create(t.Context(), admin.TokenRequest{Name: "robot", Scope: "acme/shop"})
	if err != nil {
		t.Fatal(err)
	}
	form := actionForm(pull, "kind", "human_review", "reason", "because", "clause", people.ClauseID(gate.Clause{Type: gate.RiskClause, Risk: gate.BandHuman}))
	tokenForm := url.Values{"name": {"another"}, "kind": {"agent"}, "days": {"7"}}

	// A page sends whoever is not signed in to sign in, and a form answers 401.
	type statuses struct{ anonymous, stranger, reader, author int }
	open := func(status int) statuses { return statuses{status, status, status, status} }
	table := []struct {
		pattern, path string
		form          url.Values
		want          statuses
	}{
		{"GET /{$}", "/", nil, statuses{303, 200, 200, 200}},
		{"GET /{$}", "/?repository=acme/shop", nil, statuses{303, 404, 200, 200}},
		{"GET /missions/{id}", mission, nil, statuses{303, 404, 200, 200}},
		{"GET /missions/{id}", "/missions/none%00%ff", nil, statuses{303, 404, 404, 404}},
		{"POST /missions/{id}/attest", mission + "/attest", form, statuses{401, 404, 403, 403}},
		{"POST /missions/{id}/withdraw", mission + "/withdraw", form, statuses{401, 404, 403, 403}},
		{"POST /missions/{id}/withdraw-override", mission + "/withdraw-override", form, statuses{401, 404, 403, 403}},
		{"POST /missions/{id}/override", mission + "/override", form, statuses{401, 404, 403, 403}},
		{"POST /missions/{id}/remove-clause", mission + "/remove-clause", form, statuses{401, 404, 403, 303}},
		{"GET /repos", "/repos", nil, statuses{303, 200, 200, 200}},
		{"GET /insights", "/insights", nil, statuses{303, 200, 200, 200}},
		{"GET /insights", "/insights?scope=acme/shop", nil, statuses{303, 404, 200, 200}},
		{"GET /repos/{owner}/{name}", "/repos/acme/shop", nil, statuses{303, 404, 200, 200}},
		{"GET /repos/{owner}/{name}/tokens", "/repos/acme/shop/tokens", nil, statuses{303, 404, 403, 200}},
		{"POST /repos/{owner}/{name}/tokens", "/repos/acme/shop/tokens", tokenForm, statuses{401, 404, 403, 201}},
		{"POST /repos/{owner}/{name}/tokens/{id}/revoke", "/repos/acme/shop/tokens/" + string(token.ID) + "/revoke", nil, statuses{401, 404, 403, 303}},
		{"GET /missions/{id}/{action}", mission + "/attest", nil, open(303)},
		{"GET /repos/{owner}/{name}/tokens/{id}/revoke", "/repos/acme/shop/tokens/a/revoke", nil, open(303)},
		{"/", "/no/such/page", nil, open(404)},
		{"GET /signin", "/signin", nil, open(200)},
		{"GET /auth/start", "/auth/start", nil, open(303)},
		{"GET /auth/callback", "/auth/callback?code=a&state=b", nil, open(400)},
		{"GET /install", "/install", nil, open(200)},
		{"GET /installed", "/installed?installation_id=1", nil, open(200)},
		{"GET /ruleset.json", "/ruleset.json", nil, open(200)},
		{"GET /setup", "/setup?key=", nil, open(404)},
		{"GET /setup/{step}", "/setup/created?code=a&state=", nil, open(404)},
		{"POST /auth/signout", "/auth/signout", nil, open(303)},
	}
	untested := web.Patterns()
	for _, row := range table {
		untested = slices.DeleteFunc(untested, func(pattern string) bool { return pattern == row.pattern })
	}
	if len(untested) > 0 {
		t.Fatalf("the table leaves out %q", untested)
	}

	// These two have a valid CSRF value, so that only their lack of a sign-in stands in the way.
	signedOut, bearer := signedIn(t, s, s.Admin), signedIn(t, s, s.Admin)
	signedOut.post("/auth/signout", nil)
	bearer.post("/auth/signout", nil)
	bearer.header.Set("Authorization", "Bearer "+secret)
	for _, who := range []struct {
		name   string
		client *client
		want   func(statuses) int
	}{
		{"signed out", signedOut, func(s statuses) int { return s.anonymous }},
		{"token", bearer, func(s statuses) int { return s.anonymous }},
		{"stranger", signedIn(t, s, s.Stranger), func(s statuses) int { return s.stranger }},
		{"reader", signedIn(t, s, s.Reader), func(s statuses) int { return s.reader }},
		{"author", signedIn(t, s, s.Author), func(s statuses) int { return s.author }},
	} {
		if _, err := s.App.Admin.Authenticate(t.Context(), secret); err != nil || len(actionsOn(t, s, mission, pull.Head())) > 0 {
			t.Fatalf("before the %s's turn, a refused request has had an effect (token: %v)", who.name, err)
		}
		for _, row := range table {
			got := who.client.get(row.path)
			if strings.HasPrefix(row.pattern, "POST") {
				got = who.client.post(row.path, row.form)
			}
			if want := who.want(row.want); got.status != want {
				t.Errorf("%s, %s %s: status %d, want %d: %s", who.name, row.pattern, row.path, got.status, want, got.text())
			}
			if who.name != "reader" && who.name != "author" {
				got.omits(title, "robot", ">acme/shop<")
			}
			if policy := got.header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
				t.Errorf("%s: the content security policy is %q", row.pattern, policy)
			}
		}
	}
	if done := actionsOn(t, s, mission, pull.Head()); len(done) != 1 || done[0].Removed == nil || done[0].By.Login != "author" {
		t.Errorf("recorded %+v, want the author's removal of the clause alone", done)
	}
	if s.Settle(); pull.Check().Conclusion != sandbox.ActionRequired {
		t.Errorf("the check is %s", pull.Check().Conclusion)
	}
}

func TestLostAccessStopsDeedsAtOnceAndPagesWithinAMinute(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	pull, mission := tested(t, s, sandbox.Proposal{Title: "Secret plans"})
	reviewer, colleague := signedIn(t, s, s.Reviewer), signedIn(t, s, s.Colleague)
	for _, c := range []*client{reviewer, colleague} {
		c.get(mission).says("Attest human review")
		c.get("/").says("Secret plans")
	}
	s.GitHub.RouteAll(sandbox.Drop)
	s.Repo.Grant(sandbox.NoAccess, s.Reviewer, s.Colleague)
	reviewer.post(mission+"/attest", actionForm(pull, "kind", "human_review")).is(http.StatusNotFound)
	s.Clock.Advance(time.Minute)
	colleague.get(mission).is(http.StatusNotFound)
	colleague.get("/").omits("Secret plans").says("No repositories yet")
}

func TestFormsFromElsewhereAreRefused(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	pull, mission := tested(t, s, sandbox.Proposal{})
	reviewer, other := signedIn(t, s, s.Reviewer), signedIn(t, s, s.Colleague)
	for _, csrf := range []string{"", other.csrf} {
		reviewer.post(mission+"/attest", actionForm(pull, "kind", "human_review", "csrf", csrf, "note", "my words")).
			is(http.StatusForbidden).says("my words").omits("Send it again")
	}
	for name, value := range map[string]string{"Sec-Fetch-Site": "same-site", "Origin": "http://127.0.0.1:1"} {
		reviewer.header = http.Header{name: {value}}
		reviewer.post(mission+"/attest", actionForm(pull, "kind", "human_review")).is(http.StatusForbidden).says("another site")
	}
	reviewer.header = http.Header{}
	reviewer.post(mission+"/attest", actionForm(pull, "note", strings.Repeat("a", 300<<10))).is(http.StatusBadRequest)
	if done := actionsOn(t, s, mission, pull.Head()); len(done) > 0 {
		t.Errorf("recorded %+v", done)
	}
}

func TestSignInLeadsOnlyToThisServer(t *testing.T) {
	t.Parallel()
	for _, next := range []string{"/", "/missions/abc", "/repos/acme/.github/tokens", "/repos/a/b.js", "/?repository=acme%2Fshop&disposition=review", "/?repository=acme/shop"} {
		if got := web.Local(next); got != next {
			t.Errorf("%q became %q", next, got)
		}
	}
	for _, next := range []string{"", "//a.example", `/\a.example`, "/\t/a.example", "https://a.example", "a.example", "?a", "/.//a.example", "/a/..//a.example", "/a\r\nb: c"} {
		if got := web.Local(next); got != "/" {
			t.Errorf("%q became %q", next, got)
		}
	}
	s := servertest.Start(t)
	c := newClient(t, s.URL)
	for next, want := range map[string]string{"//a.example": "/", "/repos": "/repos"} {
		if got := c.get(c.authorise(s.Reader, next)).location(); got != want {
			t.Errorf("signing in for %s led to %s", next, got)
		}
	}
}

func TestSignInIsBoundToTheBrowserThatBeganIt(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	first, second := newClient(t, s.URL), newClient(t, s.URL)
	firstBack, _ := url.Parse(first.authorise(s.Admin, "/"))
	secondBack, _ := url.Parse(second.authorise(s.Reader, "/"))
	second.get(firstBack.String()).is(http.StatusBadRequest).says("not started in this browser")
	// With the right state, only PKCE tells that the code is another browser's.
	mixed := url.Values{"code": {firstBack.Query().Get("code")}, "state": {secondBack.Query().Get("state")}}
	second.get("/auth/callback?" + mixed.Encode()).is(http.StatusBadGateway).says("did not confirm")
	second.get("/").is(http.StatusSeeOther)
	first.get(firstBack.String()).is(http.StatusSeeOther)
	first.get("/").is(http.StatusOK).says("admin")
	for _, secret := range []string{"ghu_", firstBack.Query().Get("code"), s.App.Settings.ClientSecret} {
		if strings.Contains(s.Log(), secret) {
			t.Errorf("the log holds %s", secret)
		}
	}
}

func TestASignInHoldsAcrossReplicasUntilItIsEnded(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c, other := signedIn(t, s, s.Reader), s.Replica()
	s.Restart()
	c.get("/repos").is(http.StatusOK)
	c.get(other.URL + "/repos").is(http.StatusOK)

	home, _ := url.Parse(s.URL)
	kept := c.http.Jar.Cookies(home)
	c.post("/auth/signout", nil).is(http.StatusSeeOther)
	c.http.Jar.SetCookies(home, kept)
	c.get(other.URL + "/repos").is(http.StatusSeeOther)
}

func TestCookiesAreSecureUnderHTTPS(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(_ *servertest.World, settings *config.Server) { settings.PublicURL = "https://madebook.example" })
	cookie, err := http.ParseSetCookie(newClient(t, s.URL).get("/auth/start").header.Get("Set-Cookie"))
	if err != nil || !cookie.Secure || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || !strings.HasPrefix(cookie.Name, "__Host-") {
		t.Errorf("the cookie is %+v (%v)", cookie, err)
	}
}

func TestWithoutOAuthThePagesSayWhatToSet(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(_ *servertest.World, settings *config.Server) { settings.ClientID, settings.ClientSecret = "", "" })
	c := newClient(t, s.URL)
	for _, path := range []string{"/missions/any", "/auth/start"} {
		c.get(c.get(path).location()).says("Signing in is not set up", "GITHUB_OAUTH_CLIENT_ID", s.URL+"/auth/callback")
	}
}

func TestAnExpiredSignInLosesNothingTyped(t *testing.T) {
	t.Parallel()
	for name, expire := range map[string]func(*servertest.Server){
		"run out": func(s *servertest.Server) { s.Clock.Advance(8 * time.Hour) },
		"revoked": func(s *servertest.Server) { s.Reviewer.RevokeTokens() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := servertest.Start(t)
			pull, mission := tested(t, s, sandbox.Proposal{})
			c := signedIn(t, s, s.Reviewer)
			expire(s)
			page := c.post(mission+"/attest", actionForm(pull, "kind", "human_review", "note", "Read <every> line")).
				is(http.StatusUnauthorized).says("Your sign-in has expired", "Read <every> line")
			c.get(c.get(mission).location()).says("Your sign-in has expired")

			c.signIn(s.Reviewer)
			again := url.Values{}
			for _, field := range []string{"csrf", "commit", "base", "kind", "note"} {
				again.Set(field, page.field(field))
			}
			c.post(page.find(`<form method="post" action="([^"]*)"`), again).is(http.StatusSeeOther)
			s.Await(pull, sandbox.Success, "Read")
		})
	}
}

func TestTokensAreMadeAndRevokedForOneRepositoryAlone(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	const page = "/repos/acme/shop/tokens"
	s.NewRepo(s.Org, "other")
	s.Sweep()
	c := signedIn(t, s, s.Author)
	c.get(page).says("No tokens yet")
	c.post(page, url.Values{"name": {"kept"}, "days": {"9999"}}).is(http.StatusBadRequest).says("between 1 and").find(`name="name" value="(kept)"`)
	made := c.post(page, url.Values{"name": {"robot"}, "kind": {"agent"}, "days": {"7"}, "scope": {"acme"}}).is(http.StatusCreated)
	secret := made.find(`id="secret"[^>]*>([^<]*)`)
	token, err := s.App.Admin.Authenticate(t.Context(), secret)
	if err != nil || token.Scope != "acme/shop" || token.CreatedBy != "author" || token.ExpiresAt.Sub(token.CreatedAt) != 7*24*time.Hour {
		t.Fatalf("made %+v (%v)", token, err)
	}

	for _, scope := range []fact.Scope{"acme", "acme/other"} {
		foreign, _, err := s.App.Tokens.Create(t.Context(), admin.TokenRequest{Name: "foreign", Scope: scope})
		if err != nil {
			t.Fatal(err)
		}
		c.post(page+"/"+string(foreign.ID)+"/revoke", nil).is(http.StatusNotFound)
	}
	c.get(page).says("robot", "Active").omits(secret, "foreign")
	c.get(c.post(page+"/"+string(token.ID)+"/revoke", nil).location()).says("The token is revoked.")
	if _, err := s.App.Admin.Authenticate(t.Context(), secret); err == nil {
		t.Error("the revoked token still works")
	}
}
