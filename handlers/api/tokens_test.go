package api_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/api"
	"github.com/madebook/madebook/handlers/bearer"
	"github.com/madebook/madebook/handlers/servertest"
)

func (s *story) scoped(scope fact.Scope) *servertest.Agent {
	return s.AgentWith(admin.TokenRequest{Name: "robot", Scope: scope})
}

func TestOutsideItsScopeATokenFindsNothing(t *testing.T) {
	s := onPull(t, testsOnly)
	s.NewRepo(s.Org, "depot")
	s.Settle()
	branch := s.mission().Branch
	_, absent := s.agent.Call("GET /missions/absent", "")
	for _, scope := range []fact.Scope{"acme/depot", "acme/sho", "acm", "globex"} {
		s.agent = s.scoped(scope)
		for route, body := range map[string]string{
			"GET " + s.path: "", "GET " + s.path + "/evidence": "", "GET /repos/acme/shop/pulls/1/mission": "", "GET /repos/acme/shop/mission?branch=" + branch: "",
			"POST " + s.path + "/evidence": passedTests, "POST " + s.path + "/implementation-complete": "", "POST " + s.path + "/completion-events": provenBuild,
			"POST /missions": `{"repository":"acme/shop","branch":"new"}`,
		} {
			s.expectRefusal(route, body, http.StatusNotFound, absent)
		}
		for _, route := range []string{"POST " + s.path + "/evidence", "POST " + s.path + "/completion-events", "GET " + s.path + "/evidence?standing=none"} {
			s.expectRefusal(route, "{", http.StatusNotFound, absent)
		}
		s.expectRefusal("POST /missions", `{"repository":"acme/shop","branch":"not a branch"}`, http.StatusNotFound, absent)
		expect(t, "items in the queue", len(s.queue("").Items), 0)
	}
	s.agent = s.scoped("ACME/Shop")
	expect(t, "items in its own queue", len(s.queue("").Items), 1)
	s.expectEvidence("?standing=all")
}

func TestAScopeFollowsTheRepositoryAndNotItsName(t *testing.T) {
	s := onPull(t, testsOnly)
	s.agent = s.scoped("acme/shop")
	s.Repo.Rename("store")
	s.NewRepo(s.Org, "shop").Open(sandbox.Proposal{Author: s.Author})
	s.Sweep()
	expect(t, "after a rename the repository", s.mission().Repository, "acme/store")
	s.expectRefusal("GET /repos/acme/shop/pulls/1/mission", "", http.StatusNotFound, "")

	globex := s.GitHub.Organisation("globex")
	globex.Install()
	s.Repo.Transfer(globex)
	s.Sweep()
	s.expectRefusal("GET "+s.path, "", http.StatusNotFound, "")
	expect(t, "after a transfer, items in the queue", len(s.queue("").Items), 0)
}

func TestATokenMayBeMadeBeforeItsScopeIsKnown(t *testing.T) {
	s := newStory(t, testsOnly)
	agents := []*servertest.Agent{s.scoped("globex"), s.scoped("globex/depot")}
	globex := s.GitHub.Organisation("globex")
	s.NewRepo(globex, "depot")
	installation := globex.Install()
	s.Sweep()
	for _, s.agent = range agents {
		s.expectRefusal("POST /missions", `{"repository":"globex/depot","branch":"`+string(s.agent.Token.ID)+`"}`, http.StatusCreated, "")
	}
	installation.Uninstall()
	s.expectRefusal("POST /missions", `{"repository":"globex/depot","branch":"later"}`, http.StatusNotFound, "")
}

func TestOnlyALiveTokenIsAdmitted(t *testing.T) {
	s := newStory(t, testsOnly)
	for _, header := range []string{"", "Bearer", "Bearer mbk_wrong", "Basic " + s.agent.Secret, "Bearer " + string(s.agent.Token.ID)} {
		for _, path := range []string{"/api/v1/attention", "/mcp"} {
			status, _ := s.Do(http.MethodGet, path, http.Header{"Authorization": {header}}, nil)
			expect(t, path+" with "+header, status, http.StatusUnauthorized)
		}
	}
	s.queue("")
	if _, err := s.App.Tokens.Revoke(t.Context(), s.agent.Token.ID); err != nil {
		t.Fatal(err)
	}
	s.expectRefusal("GET /attention", "", http.StatusUnauthorized, "revoked")

	s.agent = s.AgentWith(admin.TokenRequest{Name: "brief", Scope: "acme", Days: 1})
	s.Clock.Advance(23 * time.Hour)
	s.queue("")
	s.Clock.Advance(time.Hour)
	s.expectRefusal("GET /attention", "", http.StatusUnauthorized, "expired")
	expect(t, "a secret in the log", strings.Contains(s.Log(), "mbk_"), false)
}

func TestEachTokenHasAnAllowanceOfItsOwn(t *testing.T) {
	s := newStory(t, testsOnly)
	routes := api.Handler(s.App, bearer.NewGuard(s.App, zerolog.Nop(), bearer.Rate{PerSecond: 0.001, Burst: 2}))
	call := func(agent *servertest.Agent) *httptest.ResponseRecorder {
		request, answer := httptest.NewRequest(http.MethodGet, "/api/v1/attention", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+agent.Secret)
		routes.ServeHTTP(answer, request)
		return answer
	}
	expect(t, "the first call", call(s.agent).Code, http.StatusOK)
	expect(t, "the second", call(s.agent).Code, http.StatusOK)
	refused := call(s.agent)
	expect(t, "the third", refused.Code, http.StatusTooManyRequests)
	if wait, err := time.ParseDuration(refused.Header().Get("Retry-After") + "s"); err != nil || wait < 900*time.Second || wait > 1000*time.Second {
		t.Errorf("Retry-After is %v (%v), want about 1000 s", wait, err)
	}
	expect(t, "another token's call", call(s.Agent()).Code, http.StatusOK)
}
