package handlers_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/missions"
	"github.com/madebook/madebook/app/paging"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/store/storetest"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/api"
	"github.com/madebook/madebook/handlers/bearer"
	"github.com/madebook/madebook/handlers/mcp"
	"github.com/madebook/madebook/handlers/servertest"
)

// agentBench is both doors on loopback, over a filled database. No reconciler runs.
type agentBench struct {
	storetest.Filled
	madebook *app.App
	address  string
}

// BenchmarkAgents times each call that needs nothing from GitHub, on missions picked at random.
// storetest.MissionsVariable sets the database's size.
func BenchmarkAgents(b *testing.B) {
	bench := newAgentBench(b)
	repos := map[fact.RepoID]string{}
	for _, repo := range bench.Repos {
		repos[repo.ID] = repo.FullName()
	}
	const (
		report = `"kind":"unit_test","label":"go test","status":"passed","counts":{"passed":12,"total":12}`
		event  = `{"id":"{n}","service":"aifactory","status":"completed","evidence":{"total_tokens":5,"phases_completed":["coding"]}}`
		start  = `{"repository":"{repo}","branch":"{branch}","contract":{"proof":["type_check"]}}`
	)
	tool := func(name, arguments string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"madebook_` + name + `","arguments":` + arguments + `}}`
	}
	owner := bench.secret(b, storetest.Owner)
	for _, call := range []struct {
		name, route, body string
		among             []fact.Mission
	}{
		{"mission", "GET /api/v1/missions/{id}", "", bench.Open},
		{"shipped_mission", "GET /api/v1/missions/{id}", "", bench.Shipped},
		{"pull_mission", "GET /api/v1/repos/{repo}/pulls/{number}/mission", "", bench.Open},
		{"branch_mission", "GET /api/v1/repos/{repo}/mission?branch={branch}", "", bench.Open},
		{"evidence", "GET /api/v1/missions/{id}/evidence", "", bench.Open},
		{"all_evidence", "GET /api/v1/missions/{id}/evidence?standing=all", "", bench.Open},
		{"start_existing", "POST /api/v1/missions", start, bench.Open},
		{"report", "POST /api/v1/missions/{id}/evidence", "{" + report + "}", bench.Open},
		{"complete", "POST /api/v1/missions/{id}/implementation-complete", "", bench.Open},
		{"completion_event", "POST /api/v1/missions/{id}/completion-events", event, bench.Open},
		{"mcp_start_existing", "POST /mcp", tool("start_mission", start), bench.Open},
		{"mcp_get_mission", "POST /mcp", tool("get_mission", `{"mission_id":"{id}"}`), bench.Open},
		{"mcp_report", "POST /mcp", tool("report_evidence", `{"mission_id":"{id}",`+report+`}`), bench.Open},
		{"mcp_complete", "POST /mcp", tool("implementation_complete", `{"mission_id":"{id}"}`), bench.Open},
		{"mcp_completion_event", "POST /mcp", tool("report_completion", `{"mission_id":"{id}","event":`+event+`}`), bench.Open},
	} {
		b.Run(call.name, func(b *testing.B) {
			bench.time(b, owner, func() (string, string) {
				mission := call.among[rand.IntN(len(call.among))]
				fill := strings.NewReplacer("{id}", string(mission.ID), "{repo}", repos[mission.Repo], "{number}", fmt.Sprint(mission.Number),
					"{branch}", mission.Branch, "{n}", fmt.Sprint(rand.Int64()))
				return fill.Replace(call.route), fill.Replace(call.body)
			})
		})
	}

	for _, scope := range []struct{ name, secret string }{{"owner", owner}, {"repository", bench.secret(b, bench.Repos[0].FullName())}} {
		for _, query := range []struct{ name, text string }{{"first_page", ""}, {"least_urgent", "?disposition=inform"}, {"later_page", "?cursor=" + bench.laterCursor(b)}} {
			b.Run("attention_"+scope.name+"_"+query.name, func(b *testing.B) {
				bench.time(b, scope.secret, func() (string, string) { return "GET /api/v1/attention" + query.text, "" })
			})
		}
	}

	b.Run("mission_at_the_limit_of_records", func(b *testing.B) {
		mission := bench.Open[0]
		token, err := bench.madebook.Admin.Authenticate(b.Context(), owner)
		for i := 0; err == nil && i < store.MaxEntriesPerCommit; i++ {
			_, err = bench.madebook.Missions.Report(b.Context(), token, missions.Ref{ID: mission.ID},
				missions.ReportRequest{Kind: gate.UnitTest, Label: fmt.Sprint("suite ", i), Status: gate.Passed, Detail: strings.Repeat("word ", 170)})
		}
		bench.time(b, owner, func() (string, string) { return "GET /api/v1/missions/" + string(mission.ID), "" })
	})
}

func newAgentBench(b *testing.B) *agentBench {
	bench := &agentBench{Filled: storetest.Fill(b)}
	facts, err := store.Open(b.Context(), bench.URL, time.Now)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = facts.Close() })
	settings := servertest.NewWorld(b, "").GitHub.Settings("http://localhost", config.Database{DatabaseURL: bench.URL})
	if bench.madebook, err = app.New(settings, facts, nil); err != nil {
		b.Fatal(err)
	}
	guard := bearer.NewGuard(bench.madebook, zerolog.New(b.Output()), bearer.Rate{PerSecond: 1e9, Burst: 1e9})
	mux := http.NewServeMux()
	mux.Handle(api.Prefix+"/", api.Handler(bench.madebook, guard))
	mux.Handle(mcp.Path, mcp.Handler(bench.madebook, guard))
	server := httptest.NewServer(mux)
	b.Cleanup(server.Close)
	bench.address = server.URL
	return bench
}

func (a *agentBench) secret(b *testing.B, scope string) string {
	_, secret, err := a.madebook.Tokens.Create(b.Context(), admin.TokenRequest{Name: "bench", Scope: fact.Scope(scope)})
	if err != nil {
		b.Fatal(err)
	}
	return secret
}

// laterCursor points past every item that is more urgent than a review.
func (a *agentBench) laterCursor(b *testing.B) string {
	page, err := a.madebook.Missions.Attention(b.Context(), []fact.RepoID{a.Repos[0].ID, a.Repos[1].ID}, gate.Review, paging.Request{Limit: 1})
	if err != nil {
		b.Fatal(err)
	}
	return page.Next
}

func (a *agentBench) time(b *testing.B, secret string, next func() (route, body string)) {
	var took []time.Duration
	for b.Loop() {
		route, body := next()
		method, path, _ := strings.Cut(route, " ")
		request, err := http.NewRequestWithContext(b.Context(), method, a.address+path, strings.NewReader(body))
		if err != nil {
			b.Fatal(err)
		}
		request.Header = http.Header{"Authorization": {"Bearer " + secret}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		began := time.Now()
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			b.Fatal(err)
		}
		answer, err := io.ReadAll(response.Body)
		took = append(took, time.Since(began))
		_ = response.Body.Close()
		if text := string(answer); err != nil || response.StatusCode != http.StatusOK || strings.Contains(text, `"isError"`) || strings.Contains(text, `"error":`) || strings.Contains(text, `"items":[]`) {
			b.Fatalf("%s answered %d (%v): %s", route, response.StatusCode, err, answer)
		}
	}
	slices.Sort(took)
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(took[len(took)*95/100].Seconds()*1000, "p95-ms")
}
