package web_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/servertest"
)

func TestInsightsCountWhatLandedWhereThePersonMayRead(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	secret := s.Org.Repo("secret")
	secret.Grant(sandbox.Admin, s.Admin)
	s.Sweep()
	secret.Open(sandbox.Proposal{Author: s.Admin}).Merge(s.Admin)
	s.Settle()
	s.Clock.Advance(10 * 24 * time.Hour)

	pull, agent := s.Open(nil), s.Agent()
	ci := pull.Head().Start("CI", "unit <b>tests")
	s.Await(pull, sandbox.InProgress)
	agent.Call("POST /missions/"+string(agent.MissionOf(pull).ID)+"/evidence", `{"kind":"lint","label":"vet","status":"passed"}`)
	pull.Head().Run("Lint", sandbox.Jobs{"lint": sandbox.Success})
	// Each stage lasts until the next begins.
	for _, stage := range []struct {
		after time.Duration
		act   func()
		want  sandbox.Conclusion
	}{
		{20 * time.Minute, func() { ci.Finish("unit <b>tests", sandbox.Failure) }, sandbox.Failure},
		{40 * time.Minute, func() { ci.Rerun("unit <b>tests"); ci.Finish("unit <b>tests", sandbox.Success) }, sandbox.ActionRequired},
		{2 * time.Hour, func() { pull.Approve(s.Reviewer) }, sandbox.Success},
	} {
		s.Settle()
		s.Clock.Advance(stage.after)
		stage.act()
		s.Await(pull, stage.want)
		s.Settle()
		if _, metrics := s.Do(http.MethodGet, "/metrics", nil, nil); strings.Contains(metrics, `madebook_holds{by="review"} 1`) != (stage.want == sandbox.ActionRequired) {
			t.Errorf("while the check is %s, the metrics are %s", stage.want, metrics)
		}
	}
	s.Clock.Advance(time.Hour)
	pull.Merge(s.Author)
	s.Settle()

	reader, admin := newClient(t, s.URL), newClient(t, s.URL)
	reader.signIn(s.Reader)
	admin.signIn(s.Admin)
	page := reader.get("/insights").says("Merges 1 Held, on average 3 h Bypasses and pushes 0", "20 min 2 h 40 min 0",
		"unit <b>tests in acme/shop 1", "robot 1 1 (100%)")
	if strings.Contains(page.body, "<b>") || strings.Contains(page.body, "secret") {
		t.Errorf("the page shows markup or another repository: %s", page.body)
	}
	admin.get("/insights?scope=ACME").says("Merges 2", "Bypasses and pushes 1")
	admin.get("/insights?period=7d").says("Merges 1")
	admin.get("/insights?period=12m&agent=robot").says("Merges 1", "for changes by robot")
	admin.get("/insights?scope=acme/secret&period=7d").says("Nothing landed")
	for query, want := range map[string]int{"scope=acme/secret": http.StatusNotFound, "scope=nobody": http.StatusNotFound, "period=1y": http.StatusBadRequest} {
		if got := reader.get("/insights?" + query); got.status != want {
			t.Errorf("%s answered %d", query, got.status)
		}
	}
}
