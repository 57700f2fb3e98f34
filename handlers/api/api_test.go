package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/servertest"
	"github.com/madebook/madebook/handlers/wire"
)

const (
	testsOnly      = "policies: [{name: Every change, require_unit_test: true}]"
	testsAndReview = "policies: [{name: Every change, require_unit_test: true, require_human_review: true}]"
	passedTests    = `{"kind":"unit_test","label":"go test","status":"passed"}`
)

// story is an agent at work on one mission.
type story struct {
	*servertest.Server
	t     *testing.T
	agent *servertest.Agent
	pull  *sandbox.Pull
	// path is the mission's.
	path string
}

func newStory(t *testing.T, policy string) *story {
	t.Helper()
	t.Parallel()
	server := servertest.Start(t, servertest.WithPolicy(policy))
	return &story{Server: server, t: t, agent: server.Agent()}
}

func onPull(t *testing.T, policy string) *story {
	t.Helper()
	s := newStory(t, policy)
	s.follow(s.Open(nil))
	s.Settle()
	return s
}

func (s *story) follow(pull *sandbox.Pull) {
	s.pull, s.path = pull, "/missions/"+string(s.agent.MissionOf(pull).ID)
}

func (s *story) start(branch, contract string) wire.Mission {
	s.t.Helper()
	mission := servertest.Ask[wire.Mission](s.agent, "POST /missions", fmt.Sprintf(`{"repository":"acme/shop","title":"Checkout","branch":%q,"contract":%s}`, branch, contract))
	s.path = "/missions/" + string(mission.ID)
	return mission
}

func (s *story) mission() wire.Mission {
	s.t.Helper()
	return servertest.Ask[wire.Mission](s.agent, "GET "+s.path, "")
}

func (s *story) report(body string) wire.Evidence {
	s.t.Helper()
	return servertest.Ask[wire.Evidence](s.agent, "POST "+s.path+"/evidence", body)
}

func (s *story) complete() wire.Readiness {
	s.t.Helper()
	return servertest.Ask[wire.Readiness](s.agent, "POST "+s.path+"/implementation-complete", "")
}

func (s *story) evidence(query string) []wire.Evidence {
	s.t.Helper()
	return servertest.Ask[wire.List[wire.Evidence]](s.agent, "GET "+s.path+"/evidence"+query, "").Items
}

func (s *story) expectEvidence(query string, want ...string) {
	s.t.Helper()
	var got []string
	for _, record := range s.evidence(query) {
		got = append(got, fmt.Sprint(record.Label, ": ", record.Source, " ", record.Status, " ", record.Standing))
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		s.t.Errorf("evidence%s is %q, want %q", query, got, want)
	}
}

func (s *story) expectRefusal(route, body string, status int, phrase string) {
	s.t.Helper()
	if got, text := s.agent.Call(route, body); got != status || !strings.Contains(text, phrase) {
		s.t.Errorf("%s %.100s answered %d %.300s; want %d with %q", route, body, got, text, status, phrase)
	}
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func expectIn(t *testing.T, what, got, phrase string) {
	t.Helper()
	if !strings.Contains(got, phrase) {
		t.Errorf("%s is %q, which lacks %q", what, got, phrase)
	}
}

func states(requirements []wire.Requirement) string {
	var named []string
	for _, each := range requirements {
		named = append(named, each.Kind+" "+string(each.State))
	}
	return strings.Join(slices.Sorted(slices.Values(named)), ", ")
}

// with overlays fields on a JSON object.
func with(object, fields string) string {
	merged := map[string]json.RawMessage{}
	_ = json.Unmarshal([]byte(object), &merged)
	_ = json.Unmarshal([]byte("{"+fields+"}"), &merged)
	text, _ := json.Marshal(merged)
	return string(text)
}

func TestTheOpenAPIDocumentNeedsNoTokenAndHasEveryKind(t *testing.T) {
	s := newStory(t, testsOnly)
	status, text := s.Do(http.MethodGet, "/api/v1/openapi.json", nil, nil)
	var document struct {
		Paths      map[string]json.RawMessage
		Components struct {
			Schemas map[string]struct {
				Properties map[string]struct{ Enum []string }
			}
		}
	}
	if err := json.Unmarshal([]byte(text), &document); err != nil || status != http.StatusOK {
		t.Fatalf("answered %d: %v", status, err)
	}
	expect(t, "the number of paths", len(document.Paths), 10)
	report := document.Components.Schemas["Report"].Properties
	expect(t, "the kinds", fmt.Sprint(report["kind"].Enum), fmt.Sprint(gate.Kinds()))
	expect(t, "the statuses", fmt.Sprint(report["status"].Enum), fmt.Sprint(gate.Statuses()))
	s.expectRefusal("GET /docs", "", http.StatusNotFound, "")
}

func TestEmptyListsAreNotNull(t *testing.T) {
	s := newStory(t, "policies: [{name: Every change, require_lint: true}]")
	s.start("checkout", "{}")
	for _, route := range []string{"GET /attention", "GET " + s.path, "GET " + s.path + "/evidence?standing=all", "POST " + s.path + "/implementation-complete"} {
		if status, text := s.agent.Call(route, ""); status != http.StatusOK || strings.Contains(text, "null") || !strings.Contains(text, ":[]") {
			t.Errorf("%s answered %d: %s", route, status, text)
		}
	}
}

func TestBadInputNamesItsFieldAndStoresNothing(t *testing.T) {
	s := onPull(t, testsOnly)
	long := func(field string, length int) string {
		return fmt.Sprintf("%q:%q", field, "http://"+strings.Repeat("é", length))
	}
	for fields, field := range map[string]string{
		`"kind":"vibes"`: "kind", `"kind":null`: "kind", `"status":"great"`: "status", `"label":" "`: "label", `"label":7`: "label",
		`"counts":{"passed":-1}`: "counts.passed", `"counts":{"passed":1.5}`: "counts.passed", `"counts":{"failed":1e30}`: "counts.failed",
		`"counts":{"passed":3,"failed":1,"total":3}`: "counts.total", `"counts":{"total":2000000000}`: "counts.total", `"counts":[]`: "counts",
		`"counts":{"passed":1,"errors":2}`: `"location":"counts.errors"`, `"failed":2`: `"location":"counts"`,
		`"artifact_url":"javascript:alert(1)"`: "artifact_url", `"artifact_url":"/log"`: "artifact_url", `"artifact_url":"https://me:secret@ci.example/"`: "artifact_url",
		`"commit":"main"`: "commit", `"commit":"abcdef0"`: "commit",
		long("label", 256): "label", long("detail", 4000): "detail", long("unavailable_reason", 1000): "unavailable_reason", long("artifact_url", 2048): "artifact_url",
	} {
		s.expectRefusal("POST "+s.path+"/evidence", with(passedTests, fields), http.StatusUnprocessableEntity, field)
	}
	s.expectRefusal("POST "+s.path+"/evidence", with(passedTests, `"kind":"vibes"`), http.StatusUnprocessableEntity, `"detail":"kind: expected value`)
	s.expectRefusal("POST "+s.path+"/evidence", `{"kind":`, http.StatusBadRequest, "")
	s.expectRefusal("POST "+s.path+"/evidence", with(passedTests, long("ignored", wire.MaxBodyBytes/2)), http.StatusRequestEntityTooLarge, "")
	for body, field := range map[string]string{`[]`: "object", `{"status":"completed"}`: "service", `{"service":"aifactory"}`: "status", `{"service":"aifactory","status":"done","time":"noon"}`: "time"} {
		s.expectRefusal("POST "+s.path+"/completion-events", body, http.StatusUnprocessableEntity, field)
	}
	for fields, field := range map[string]string{
		`"repository":"shop"`: "repository", `"branch":""`: "branch", `"branch":"author:fork"`: "branch", `"branch":"a..b"`: "branch", long("title", 256): "title",
		`"contract":{"proof":["build"]}`: "contract.proof", `"contract":{"proofs":["lint"]}`: "contract.proofs",
		`"contract":{"scope":["!web/"]}`: "contract.scope", `"contract":{"risk":"high"}`: "contract.risk", `"scope":["web/"]`: `"location":"contract"`,
	} {
		s.expectRefusal("POST /missions", with(`{"repository":"acme/shop","branch":"new"}`, fields), http.StatusUnprocessableEntity, field)
	}
	for query, field := range map[string]string{"cursor=nonsense": "cursor", "limit=501": "limit", "limit=-1": "limit"} {
		s.expectRefusal("GET /attention?"+query, "", http.StatusUnprocessableEntity, field)
		s.expectRefusal("GET "+s.path+"/evidence?"+query, "", http.StatusUnprocessableEntity, field)
	}

	s.expectEvidence("?standing=all")
	s.expectRefusal("GET /repos/acme/shop/mission?branch=new", "", http.StatusNotFound, "")
	if stored, err := s.Store.Mission(t.Context(), s.mission().ID); err != nil || stored.Reported {
		t.Errorf("the mission counts as reported on (%v)", err)
	}
}

func TestABodyReadsAsPeopleSendIt(t *testing.T) {
	s := onPull(t, testsOnly)
	header := http.Header{"Authorization": {"bearer  " + s.agent.Secret}, "Content-Type": {"application/x-www-form-urlencoded"}}
	body := "\ufeff" + with(passedTests, `"counts":null,"detail":"a\u0000b","mood":"good"`) + "\r\n"
	if status, text := s.Do(http.MethodPost, "/api/v1"+s.path+"/evidence", header, strings.NewReader(body)); status != http.StatusOK {
		t.Fatalf("answered %d: %s", status, text)
	}
	s.expectEvidence("", "go test: reported passed current")
}
