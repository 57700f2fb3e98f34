package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/servertest"
)

const tokensPage = "/repos/acme/shop/tokens"

func (a answer) secret() string {
	a.tb.Helper()
	return a.find(`id="secret"[^>]*>([^<]*)`)
}

func expectAPI(t *testing.T, s *servertest.Server, secret string, want int, phrase string) {
	t.Helper()
	status, body := s.Do(http.MethodGet, "/api/v1/attention", http.Header{"Authorization": {"Bearer " + secret}}, nil)
	if status != want || !strings.Contains(body, phrase) {
		t.Fatalf("the API answered %d, want %d and %q: %s", status, want, phrase, body)
	}
}

func TestATokenWorksOnlyWhileItsMakerCanWrite(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	other := s.Replica()
	secret := signedIn(t, s, s.Author).post(tokensPage, url.Values{"name": {"robot"}, "days": {"7"}}).secret()
	operators := s.Agent().Secret
	expectAPI(t, other, secret, http.StatusOK, "")
	calls := len(s.GitHub.Calls())
	if expectAPI(t, other, secret, http.StatusOK, ""); len(s.GitHub.Calls()) != calls {
		t.Error("a second use asked GitHub again")
	}

	// The webhook goes to the first replica, and the other has the old answer.
	s.Repo.Grant(sandbox.Read, s.Author)
	expectAPI(t, other, secret, http.StatusUnauthorized, "author, who made it, no longer has write access")
	expectAPI(t, other, operators, http.StatusOK, "")

	s.Clock.Advance(time.Minute)
	s.Repo.Grant(sandbox.Write, s.Author)
	expectAPI(t, other, secret, http.StatusOK, "")

	s.GitHub.RouteAll(sandbox.Drop)
	s.Clock.Advance(time.Minute)
	expectAPI(t, other, secret, http.StatusOK, "")
	s.Repo.Grant(sandbox.Read, s.Author)
	s.Clock.Advance(time.Minute)
	mend := s.GitHub.Inject(sandbox.Fault{Match: func(sandbox.Call) bool { return true }, Status: http.StatusInternalServerError})
	expectAPI(t, other, secret, http.StatusServiceUnavailable, "")
	mend()
	expectAPI(t, other, secret, http.StatusUnauthorized, "no longer has write access")
}
