package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/store/storetest"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers"
	"github.com/madebook/madebook/handlers/servertest"
)

// BenchmarkPages times each page over HTTP for an admin of every repository. Each request is for another
// mission or repository, so the repository's page starts cold. GitHub's stand-in answers over loopback.
//
//	MADEBOOK_BENCH_MISSIONS=100000 go test ./handlers/web -run - -bench Pages -benchtime 200x
func BenchmarkPages(b *testing.B) {
	filled := storetest.Fill(b)
	server := httptest.NewUnstartedServer(nil)
	address := "http://" + server.Listener.Addr().String()
	world := servertest.NewWorld(b, address)
	showRepos(world, filled.Repos)
	facts, err := store.Open(b.Context(), filled.URL, time.Now)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = facts.Close() })
	madebook, err := app.New(world.GitHub.Settings(address, config.Database{}), facts, nil)
	if err != nil {
		b.Fatal(err)
	}
	go madebook.Admin.Run(b.Context())
	server.Config.Handler = handlers.Routes(madebook, zerolog.Nop())
	server.Start()
	b.Cleanup(server.Close)
	c := newClient(b, address)
	c.signIn(world.Admin)
	// The author of every pull request can review none, so their queue has to look at every item.
	const authorsQueue = "waiting for the author"
	author := newClient(b, address)
	author.signIn(world.GitHub.Person("alice"))

	repo := func(i int) string { return filled.Repos[i%len(filled.Repos)].FullName() }
	mission := func(among []fact.Mission, i int) string { return "/missions/" + string(among[i*7919%len(among)].ID) }
	for _, page := range []struct {
		name, says string
		path       func(int) string
	}{
		{"waiting for me", "Needs your review", func(int) string { return "/" }},
		{authorsQueue, "Waiting for me", func(int) string { return "/" }},
		{"one section", "Needs your review", func(int) string { return "/?show=review" }},
		{"queue", "Handle refunds", func(int) string { return "/?show=all" }},
		{"queue by disposition", "Handle refunds", func(int) string { return "/?disposition=inform" }},
		{"queue by repository", "Handle refunds", func(i int) string { return "/?repository=" + repo(i) }},
		{"open mission", "Superseded", func(i int) string { return mission(filled.Open, i) }},
		{"shipped mission", "Merge record", func(i int) string { return mission(filled.Shipped, i) }},
		{"repositories", "service-1", func(int) string { return "/repos" }},
		{"repositories by fault", "Anything wrong", func(int) string { return "/repos?fault=any" }},
		{"repository", "CI is wired", func(i int) string { return "/repos/" + repo(i) }},
		{"insights", "Time held", func(int) string { return "/insights" }},
		{"insights by day", "Time held", func(int) string { return "/insights?period=30d" }},
		{"insights for a year", "Time held", func(int) string { return "/insights?period=12m&agent=codex" }},
		{"insights of a repository", "Time held", func(i int) string { return "/insights?scope=" + repo(i) }},
		{"tokens", "New token", func(i int) string { return "/repos/" + repo(i) + "/tokens" }},
	} {
		b.Run(page.name, func(b *testing.B) {
			c := c
			if page.name == authorsQueue {
				c = author
			}
			c.tb = b
			var times []time.Duration
			for b.Loop() {
				began := time.Now()
				got := c.get(page.path(len(times)))
				if times = append(times, time.Since(began)); !strings.Contains(got.body, page.says) {
					b.Fatalf("status %d: %s", got.status, got.text())
				}
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
		})
	}
}

// showRepos has the stand-in say that the filled repositories, which it does not hold, are the visitor's.
func showRepos(world *servertest.World, repos []fact.Repo) {
	answer := func(body string, match func(path string) bool) {
		world.GitHub.Inject(sandbox.Fault{Status: http.StatusOK, Body: body, Match: func(call sandbox.Call) bool { return match(call.Path) }})
	}
	listed := make([]string, len(repos))
	for i, repo := range repos {
		listed[i] = fmt.Sprintf(`{"id": %d, "private": true, "permissions": {"admin": true}}`, repo.ID)
		answer(listed[i], func(path string) bool { return path == "/repos/"+repo.FullName() })
	}
	answer(fmt.Sprintf(`{"installations": [{"id": %d}]}`, storetest.Installation), func(path string) bool { return path == "/user/installations" })
	answer(`{"repositories": [`+strings.Join(listed, ",")+`]}`, func(path string) bool { return strings.HasPrefix(path, "/user/installations/") })
}
