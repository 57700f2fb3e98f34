package mcp_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/missions"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/bearer"
	"github.com/madebook/madebook/handlers/mcp"
	"github.com/madebook/madebook/handlers/servertest"
	"github.com/madebook/madebook/handlers/wire"
)

func connect(t *testing.T, address string, agent *servertest.Agent) *sdk.ClientSession {
	t.Helper()
	transport := &sdk.StreamableClientTransport{Endpoint: address + mcp.Path, HTTPClient: &http.Client{Transport: agent}}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func try(t *testing.T, session *sdk.ClientSession, tool, arguments string) (*sdk.CallToolResult, string) {
	t.Helper()
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "madebook_" + tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		t.Fatal(err)
	}
	return result, result.Content[0].(*sdk.TextContent).Text
}

func call[T any](t *testing.T, session *sdk.ClientSession, tool, arguments string) (answer T) {
	t.Helper()
	result, text := try(t, session, tool, arguments)
	if result.IsError || result.StructuredContent == nil || json.Unmarshal([]byte(text), &answer) != nil {
		t.Fatalf("%s answered: %s", tool, text)
	}
	return answer
}

// balance is a reverse proxy that keeps a public host name, and sends each request to the next replica.
func balance(t *testing.T, replicas ...*servertest.Server) string {
	var turn atomic.Int64
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		target, _ := url.Parse(replicas[int(turn.Add(1))%len(replicas)].URL)
		r.SetURL(target)
		r.Out.Host = "madebook.example"
	}})
	t.Cleanup(proxy.Close)
	return proxy.URL
}

func TestAWholeMissionThroughTwoReplicasBehindAProxy(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.WithPolicy("policies: [{name: Every change, require_unit_test: true}]"))
	session := connect(t, balance(t, s, s.Replica()), s.Agent())

	mission := call[wire.Mission](t, session, "start_mission", `{"repository":"acme/shop","title":"Cart","branch":"cart","contract":{"risk":"human_review"}}`)
	if mission.State != gate.Implementing || len(mission.EvidenceGate.Requirements) != 2 {
		t.Fatalf("started %+v", mission)
	}
	head := s.Repo.Push("cart", s.Author, sandbox.Files{"cart.go": "package cart"})
	byID, byBranch := fmt.Sprintf(`"mission_id":%q`, mission.ID), `"repository":"acme/shop","branch":"cart"`
	record := call[wire.Evidence](t, session, "report_evidence", `{`+byID+`,"kind":"unit_test","label":"go test","status":"passed","counts":{"total":3},"source":"observed"}`)
	if record.Source != gate.Reported || string(record.Commit) != head.SHA || record.Counts.Passed != 3 {
		t.Errorf("stored %+v", record)
	}
	event := `{` + byBranch + `,"event":{"service":"aifactory","status":"completed","evidence":{"total_tokens":%d,"phases_completed":["coding"]}}}`
	if stored := call[wire.Completion](t, session, "report_completion", fmt.Sprintf(event, 0)); stored.Reason != "no_evidence" {
		t.Errorf("a build with no tokens was stored as %+v", stored)
	}
	call[wire.Completion](t, session, "report_completion", fmt.Sprintf(event, 900))
	if stored := call[wire.Completion](t, session, "report_completion", `{`+byID+`,"id":"7","service":"pfactory","status":"emitted","evidence":{"epic_issue":1,"child_count":1}}`); stored.Status != gate.Passed {
		t.Errorf("an event sent as the REST API takes it was stored as %+v", stored)
	}
	if found := call[wire.Mission](t, session, "get_mission", fmt.Sprintf(`{"id":%q}`, mission.ID)); found.URL != mission.URL {
		t.Errorf("its id led to %+v", found)
	}
	answer := call[wire.Readiness](t, session, "implementation_complete", `{`+byBranch+`}`)
	if answer.ReadyForPullRequest || answer.Note != missions.ClaimNote || answer.StillRequired[0].Kind != "human_review" ||
		answer.RestingOnYourOwnWord[0].Kind != "unit_test" || !strings.HasPrefix(answer.NextStep, "Open the pull request") {
		t.Errorf("was told %+v", answer)
	}

	pull := s.Repo.Open(sandbox.Proposal{Author: s.Author, Branch: "cart"})
	head.Run("CI", sandbox.Jobs{"test": sandbox.Success})
	pull.Approve(s.Reviewer)
	s.Await(pull, sandbox.Success)
	s.Settle()
	if answer = call[wire.Readiness](t, session, "implementation_complete", `{`+byID+`}`); !answer.ReadyForPullRequest || !answer.EvidenceGate.Passes {
		t.Errorf("after CI and a review, was told %+v", answer)
	}
	pull.Merge(s.Reviewer)
	if ended := call[wire.Mission](t, session, "get_mission", fmt.Sprintf(`{"repository":"acme/shop","pull_request":%d}`, pull.Number)); ended.ID != mission.ID || ended.State != gate.Shipped {
		t.Errorf("ended as %+v", ended)
	}
}

func TestToolsDescribeThemselvesInPlainSchemas(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	listed, err := connect(t, s.URL, s.Agent()).ListTools(t.Context(), nil)
	if err != nil || len(listed.Tools) != 6 {
		t.Fatalf("listed %+v (%v)", listed, err)
	}
	for _, tool := range listed.Tools {
		schema, _ := json.Marshal(tool.InputSchema)
		if text := string(schema); tool.Description == "" || strings.Contains(text, "$ref") || strings.Contains(text, `"null"`) ||
			!strings.Contains(text, `"repository"`) || strings.Contains(text, `"id":`) {
			t.Errorf("%s has the schema %s", tool.Name, text)
		}
	}
}

func TestMistakesReachTheModelAndStoreNothing(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	agent := s.Agent()
	id := agent.MissionOf(s.Open(nil)).ID
	session, outsider := connect(t, s.URL, agent), connect(t, s.URL, s.AgentWith(admin.TokenRequest{Name: "outsider", Scope: "globex"}))
	for _, c := range []struct {
		session                 *sdk.ClientSession
		tool, arguments, phrase string
	}{
		{session, "get_mission", `{}`, "mission_id: is needed"},
		{session, "get_mission", `{"repository":"acme/shop"}`, "branch: is needed"},
		{session, "get_mission", `{"repository":"acme/shop","pull_request":"1"}`, "pull_request: expected"},
		{session, "report_evidence", `{"mission_id":"ID","kind":"vibes","label":"a","status":"passed"}`, "kind: expected value to be one of"},
		{session, "report_evidence", `{"mission_id":"ID","kind":"lint","status":"passed"}`, "label"},
		{session, "report_evidence", `{"mission_id":"ID","kind":"lint","label":"a","status":"passed","counts":{"passed":-1}}`, "counts.passed"},
		{session, "report_completion", `{"mission_id":"ID","event":{"status":"done"}}`, `"service"`},
		{session, "start_mission", `{"repository":"acme/shop","branch":"a","contract":{"prove":["lint"]}}`, "contract.prove"},
		{session, "start_mission", `{"repository":"acme/shop","branch":"a","proof":["lint"]}`, "contract: must hold proof"},
		{session, "report_evidence", `{"mission_id":"ID","kind":"unit_test","label":"a","status":"passed","failed":3}`, "counts: must hold"},
		{session, "report_evidence", `{"mission_id":"ID","kind":"unit_test","label":"a","status":"passed","counts":{"passed":1,"errors":3}}`, "counts.errors"},
		{outsider, "report_evidence", `{"mission_id":"ID","kind":"lint","label":"a","status":"passed"}`, "No such mission"},
	} {
		if result, text := try(t, c.session, c.tool, strings.Replace(c.arguments, "ID", string(id), 1)); !result.IsError || !strings.Contains(text, c.phrase) {
			t.Errorf("%s %s answered %q, want an error with %q", c.tool, c.arguments, text, c.phrase)
		}
	}
	if stored := servertest.Ask[wire.List[wire.Evidence]](agent, "GET /missions/"+string(id)+"/evidence?standing=all", "").Items; len(stored) > 0 {
		t.Errorf("stored %+v", stored)
	}
}

func TestEachCallInABatchCountsAgainstTheAllowance(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	var calls []string
	for id := range 5 {
		calls = append(calls, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"madebook_get_mission"}}`, id))
	}
	request, answer := httptest.NewRequest(http.MethodPost, mcp.Path, strings.NewReader("["+strings.Join(calls, ",")+"]")), httptest.NewRecorder()
	request.Header = http.Header{"Authorization": {"Bearer " + s.Agent().Secret}, "Content-Type": {"application/json"}, "Accept": {"application/json"}}
	mcp.Handler(s.App, bearer.NewGuard(s.App, zerolog.Nop(), bearer.Rate{PerSecond: 0.001, Burst: 2})).ServeHTTP(answer, request)
	if refused := strings.Count(answer.Body.String(), "too often"); refused != 3 {
		t.Errorf("%d of 5 calls were refused, want 3: %s", refused, answer.Body)
	}
}
