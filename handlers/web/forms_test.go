package web_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/madebook/madebook/app/people"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/servertest"
)

// doubleClick sends a form twice at once, and once more afterwards.
func (c *client) doubleClick(address string, form url.Values, status int) []answer {
	c.tb.Helper()
	answers := make([]answer, 3)
	var clicks sync.WaitGroup
	for i := range 2 {
		clicks.Go(func() { answers[i] = c.post(address, form) })
	}
	clicks.Wait()
	answers[2] = c.post(address, form)
	for _, each := range answers {
		each.is(status)
	}
	return answers
}

func TestEveryActionIsSafeToSendTwice(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.WithPolicy(overridable))
	pull, mission := tested(t, s, sandbox.Proposal{Body: contract("proof: [browser]")})
	s.Clock.Advance(time.Minute)
	pull.Edit(s.Author, "")
	s.Settle()
	c := signedIn(t, s, s.Admin)
	var form url.Values
	for i, action := range []struct{ path, field, value, says string }{
		{"/attest", "kind", "human_review", "Your attestation is recorded"},
		{"/withdraw", "kind", "human_review", "Your attestation is withdrawn"},
		{"/attest", "kind", "human_review", "Your attestation is recorded"},
		{"/remove-clause", "clause", c.get(mission).field("clause"), "The clause is removed"},
		{"/withdraw", "kind", "human_review", "Your attestation is withdrawn"},
		{"/override", "reason", "a drill", "Your override is recorded"},
		{"/withdraw-override", "kind", "", "Your override is withdrawn"},
		{"/override", "reason", "an outage", "Your override is recorded"},
	} {
		form = actionForm(pull, action.field, action.value, "nonce", c.get(mission).field("nonce"))
		c.doubleClick(mission+action.path, form, http.StatusSeeOther)
		c.get(mission).says(action.says)
		if done := actionsOn(t, s, mission, pull.Head()); len(done) != i+1 {
			t.Fatalf("after %s there are %d entries, want %d", action.path, len(done), i+1)
		}
	}
	s.Await(pull, sandbox.Success)
	pull.Merge(s.Admin)
	c.post(mission+"/override", form).is(http.StatusSeeOther)
	signedIn(t, s, s.Author).post(mission+"/override", form).is(http.StatusConflict)
}

func TestATokenFormMakesOneToken(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := signedIn(t, s, s.Author)
	form := url.Values{"name": {"robot"}, "days": {"7"}, "nonce": {c.get(tokensPage).field("nonce")}}
	// A browser shows only the answer to the second click, so that one needs the secret too.
	answers := c.doubleClick(tokensPage, form, http.StatusCreated)
	secret := answers[0].secret()
	if answers[1].secret() != secret || answers[2].secret() != secret {
		t.Error("the clicks were shown different secrets")
	}
	answers[0].find(`<textarea[^>]* id="secret"[^>]* (autofocus)`)
	c.get(tokensPage).says(secret[:8]+"…", "never used", "This cannot be undone").omits(secret[:9])

	signedIn(t, s, s.Author).post(tokensPage, form).is(http.StatusConflict).omits(secret)
	expectAPI(t, s, secret, http.StatusOK, "")
	s.Clock.Advance(2 * time.Minute)
	c.post(tokensPage, form).is(http.StatusConflict).says("already made its token", "last used 2 minutes ago").omits(secret)
	if tokens, err := s.App.Tokens.List(t.Context()); err != nil || len(tokens) != 1 {
		t.Errorf("there are %d tokens (%v)", len(tokens), err)
	}

	s.Repo.Grant(sandbox.Read, s.Author)
	signedIn(t, s, s.Admin).get(tokensPage).says("Suspended", "while author has no write access")
}

func TestRevokingAfterAnExpiredSignInCanBeSentAgain(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c, revoke := signedIn(t, s, s.Author), tokensPage+"/"+string(newToken(t, s, "robot").ID)+"/revoke"
	s.Clock.Advance(9 * time.Hour)
	c.post(revoke, nil).is(http.StatusUnauthorized).says("send it again").find(`id="resend">(Send it again)`)
	if back := c.get(revoke).location(); back != tokensPage {
		t.Errorf("the form's address leads to %s", back)
	}
}

func TestWhatWasDoneOnOneMissionIsNotSaidOfAnother(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	pull, mission := tested(t, s, sandbox.Proposal{})
	_, another := tested(t, s, sandbox.Proposal{})
	c := signedIn(t, s, s.Reviewer)
	c.post(mission+"/attest", actionForm(pull, "kind", "human_review")).is(http.StatusSeeOther)
	c.get(another).omits("is recorded")
	c.get(mission).says("Your attestation is recorded")
}

func TestThePageSaysThatTheGateIsOpenUntilGitHubHasShutIt(t *testing.T) {
	t.Parallel()
	for name, status := range map[string]int{"refused": http.StatusUnprocessableEntity, "unanswered": http.StatusBadGateway} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := servertest.Start(t)
			pull, mission := tested(t, s, sandbox.Proposal{})
			c, form := signedIn(t, s, s.Reviewer), actionForm(pull, "kind", "human_review")
			c.post(mission+"/attest", form)
			s.Await(pull, sandbox.Success)
			s.Settle()

			mend := s.GitHub.Inject(sandbox.Fault{Match: sandbox.Call.IsWrite, Status: status})
			c.post(mission+"/withdraw", form)
			s.Until("a write has failed", func() bool { return strings.Contains(s.Log(), "will try again") })
			c.get(mission).says("keeps trying to shut the check").omits("Gate shut").find(`(Gate still open|Gate may still be open)`)
			mend()
			s.Await(pull, sandbox.ActionRequired)
			s.Settle()
			c.get(mission).says("Gate shut").omits("keeps trying")
		})
	}
}

func TestAWaitingPageRefreshesUnlessItHoldsATextField(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	pull, mission := tested(t, s, sandbox.Proposal{})
	author := signedIn(t, s, s.Author)
	refreshes := func(page answer, want bool) answer {
		t.Helper()
		if got := page.header.Get("Refresh") != ""; got != want {
			t.Errorf("it refreshes: %v, want %v: %s", got, want, page.text())
		}
		return page
	}
	stop := refreshes(author.get(mission), true).find(`href="([^"]*)">Stop refreshing`)
	refreshes(author.get(stop), false).says("Reload it")
	refreshes(signedIn(t, s, s.Reviewer).get(mission), false).says("nothing you type is lost")
	pull.Approve(s.Reviewer)
	s.Await(pull, sandbox.Success)
	s.Settle()
	refreshes(author.get(mission), false).omits("refresh")
}

func TestARefusedFieldTakesTheFocusBesideItsMessage(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.WithPolicy(overridable))
	pull, mission := tested(t, s, sandbox.Proposal{})
	c, long := signedIn(t, s, s.Admin), strings.Repeat("a", people.MaxNoteLength+1)
	c.get(mission).says("Note (optional, up to 1,000 characters)", "Reason (up to 1,000 characters)").omits("autofocus")
	for field, page := range map[string]answer{
		"note":   c.post(mission+"/attest", actionForm(pull, "kind", "human_review", "note", long)),
		"reason": c.post(mission+"/override", actionForm(pull, "reason", long)),
		"name":   c.post(tokensPage, url.Values{"name": {long}, "days": {"7"}}),
	} {
		beside := regexp.MustCompile(`id="refusal".*</p>\s*<label>.* id="` + field + `"[^>]* autofocus`)
		if !beside.MatchString(page.body) || strings.Count(page.body, "autofocus") != 1 {
			t.Errorf("the %s does not have the focus, below its message: %s", field, page.body)
		}
	}
}

func TestTabsSignInSideBySide(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := newClient(t, s.URL)
	for range 30 {
		c.get("/auth/start")
	}
	if home, _ := url.Parse(s.URL); len(c.http.Jar.Cookies(home)) > 11 {
		t.Errorf("abandoned sign-ins left %d cookies", len(c.http.Jar.Cookies(home)))
	}
	pages := []string{"/missions/first", "/?repository=acme/shop"}
	callbacks := []string{c.authorise(s.Reader, pages[0]), c.authorise(s.Reader, pages[1])}
	for i, callback := range callbacks {
		if got := c.get(callback).is(http.StatusSeeOther).location(); got != pages[i] {
			t.Errorf("the tab for %s landed on %s", pages[i], got)
		}
	}
}
