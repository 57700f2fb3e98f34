package app_test

import (
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/servertest"
)

const oneDay = 24 * time.Hour

// ageing is a server on the free plan, with a look into its database.
type ageing struct {
	*servertest.Server
	t  *testing.T
	db *sql.DB
}

func startAgeing(t *testing.T, options ...servertest.Option) *ageing {
	t.Parallel()
	a := &ageing{t: t}
	a.Server = servertest.Start(t, append(options, func(_ *servertest.World, settings *config.Server) {
		settings.Plan = config.Free
		driver, address := "postgres", settings.DatabaseURL
		if path, isSQLite := strings.CutPrefix(address, "sqlite:"); isSQLite {
			driver, address = "sqlite", "file:"+path+"?_pragma=busy_timeout(8000)"
		}
		var err error
		a.db, err = sql.Open(driver, address)
		a.must(err)
		t.Cleanup(func() { _ = a.db.Close() })
	})...)
	return a
}

func (a *ageing) must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

// pass lets time go by, and waits for the purge that then falls due.
func (a *ageing) pass(days int) {
	a.t.Helper()
	a.Settle()
	passing := time.Duration(days) * oneDay
	then := a.Clock.Now().Add(passing).Truncate(time.Second)
	a.Clock.Advance(passing)
	a.Until("the purge has run", func() bool {
		progress, err := a.Store.Progress(a.t.Context(), queue.NewKey(store.PurgeJob, 0, ""))
		if progress.Failures > 0 {
			a.t.Fatal("the purge failed")
		}
		return err == nil && !progress.FinishedAt.Before(then)
	})
	a.Sweep()
}

func (a *ageing) count(rows string, args ...any) (count int) {
	a.t.Helper()
	a.must(a.db.QueryRowContext(a.t.Context(), "SELECT COUNT(*) FROM "+fmt.Sprintf(rows, args...)).Scan(&count))
	return count
}

func (a *ageing) expect(want int, rows string, args ...any) {
	a.t.Helper()
	if got := a.count(rows, args...); got != want {
		a.t.Errorf("%s has %d rows, want %d", fmt.Sprintf(rows, args...), got, want)
	}
}

func (a *ageing) counts() map[string]int {
	counts := map[string]int{}
	for table := range strings.FieldsSeq("installations repos pulls facts readings diffs blobs work dependents missions mission_commits clauses entries decisions merge_records tokens") {
		counts[table] = a.count("%s", table)
	}
	return counts
}

func (a *ageing) shop() store.RepoState {
	repo, err := a.Store.RepoNamed(a.t.Context(), "acme/shop")
	a.must(err)
	return repo
}

func (a *ageing) missionOf(pull *sandbox.Pull) fact.MissionID {
	a.Settle()
	mission, err := a.Store.PullMission(a.t.Context(), a.shop().ID, pull.Number)
	a.must(err)
	return mission.ID
}

func (a *ageing) report(mission fact.MissionID, label string, commit gate.SHA) {
	entry := fact.Entry{Commit: commit, At: a.Clock.Now(), Issuer: "agent", Report: &fact.Report{Kind: gate.Lint, Label: label, Status: gate.Passed}}
	_, err := a.Store.SaveEntry(a.t.Context(), a.shop().Repo, mission, entry, "")
	a.must(err)
}

func TestTheDatabaseReturnsToItsFloor(t *testing.T) {
	a := startAgeing(t)
	floor := a.counts()

	merged, _ := a.Green()
	a.report(a.missionOf(merged), "lint", "")
	group := merged.Enqueue()
	group.Run("CI", sandbox.Jobs{"unit tests": sandbox.Success})
	a.Await(group, sandbox.Success)
	merged.Merge(a.Author)
	closed := a.Repo.Open(sandbox.Proposal{Author: a.Author, Body: "```madebook\nproof: [lint]\n```", Files: sandbox.Files{config.RepositoryPaths[0]: "mode: preview"}})
	closed.Approve(a.Reviewer).Dismiss()
	a.Settle()
	closed.Push(a.Author, sandbox.Files{"more.go": "more"})
	a.Settle()
	closed.Close()
	stray := a.Repo.Commit(sandbox.Files{"nightly.go": "n"})
	stray.Run("Nightly", sandbox.Jobs{"soak": sandbox.Success})
	a.Repo.Push("idea", a.Author, sandbox.Files{"idea.go": "idea"})
	silent, _, err := a.Store.StartMission(t.Context(), a.shop().Repo, "idea", "An idea", []gate.Clause{{Type: gate.ProofClause, Proof: gate.Lint}})
	a.must(err)
	a.must(a.Store.Request(t.Context(), store.MissionKey(silent), a.shop().Installation, queue.Pending{Refresh: 1}))
	a.must(a.Store.SaveToken(t.Context(), fact.Token{ID: "t", Scope: "acme", CreatedAt: a.Clock.Now(), ExpiresAt: a.Clock.Now().Add(oneDay)}, "hash"))
	a.must(a.Store.SaveCI(t.Context(), 987654, "abc", fact.Run{ID: 1}, fact.Immediate))
	a.Settle()
	for table, count := range a.counts() {
		if count == floor[table] && table != "installations" && table != "repos" {
			t.Errorf("the story put nothing in %s", table)
		}
	}

	a.pass(13)
	a.expect(0, "facts WHERE subject IN ('abc', '%s', '%s')", stray.SHA, group.SHA)
	a.expect(2, "facts WHERE subject = '%s'", merged.Head().SHA)
	a.expect(2, "merge_records")
	a.expect(2, "branch_commits WHERE sequence > 0")
	a.expect(1, "missions WHERE state = 'implementing'")
	a.pass(2)
	a.expect(1, "missions")
	a.expect(1, "missions WHERE id = '%s' AND state = 'abandoned'", silent.ID)
	a.pass(17)
	if got := a.counts(); !maps.Equal(got, floor) {
		t.Errorf("rows left: %v\nwant: %v", got, floor)
	}

	a.expect(0, "branch_commits WHERE sequence > 0")
	a.expect(1, "chains WHERE first_sequence = 3 AND last_sequence = 2")

	merged.Label("late")
	a.Settle()
	a.expect(0, "merge_records")
}

func TestAnOpenPullRequestKeepsAllThatItsGateRestsOn(t *testing.T) {
	const policy = "reviews: {keep_if_unchanged: true}\npolicies: [{name: All, require_unit_test: true, require_codeowners_review: true}]"
	a := startAgeing(t, servertest.WithPolicy(policy))
	a.Repo.Commit(sandbox.Files{
		"CODEOWNERS":               "* @reviewer @colleague",
		".github/workflows/ci.yml": "{name: CI, on: pull_request, jobs: {unit tests: {steps: [{run: pytest}]}}}",
	})
	pull := a.Open(sandbox.Files{"a.go": "first"})
	mission, first := a.missionOf(pull), pull.Head()
	first.Run("CI", sandbox.Jobs{"unit tests": sandbox.Failure})
	a.report(mission, "on the first commit", "")
	second := pull.Push(a.Author, sandbox.Files{"a.go": "second"})
	a.Settle()
	pull.Approve(a.Colleague).Dismiss()
	pull.Approve(a.Reviewer)
	pull.Push(a.Author, sandbox.Files{"a.go": "second"}).Run("CI", sandbox.Jobs{"unit tests": sandbox.Success})
	a.Await(pull, sandbox.Success, "Carried over")
	for _, label := range []string{"twice", "twice", "once"} {
		a.report(mission, label, "")
	}
	a.report(mission, "not pushed yet", gate.SHA(strings.Repeat("f", 40)))

	a.pass(15)
	a.expect(0, "facts WHERE subject = '%s'", first.SHA)
	a.expect(0, "diffs WHERE head = '%s'", first.SHA)
	a.expect(1, "diffs WHERE head = '%s'", second.SHA)
	a.expect(1, "facts WHERE gist = 'dismissed'")
	a.expect(1, "mission_commits")
	a.expect(3, "entries")
	a.expect(0, "entries WHERE data LIKE '%%first commit%%'")
	// The policy, CODEOWNERS, the workflow, and the manifest of the CI definitions.
	a.expect(4, "blobs")
	a.Restart()
	a.must(a.App.Events.Recheck(t.Context(), a.shop().Repo, gate.SHA(pull.Head().SHA)))
	a.Settle()
	a.Await(pull, sandbox.Success, "Carried over")
	if seen, err := a.App.Admin.SetupStatus(t.Context(), a.shop()); err != nil || !seen.Enforcement.NeedsRuleset || len(seen.Checks) != 1 || seen.Checks[0].Label != "CI / unit tests" {
		t.Errorf("the repository's wiring: %+v, %v", seen, err)
	}

	a.SetPolicy("broken: true")
	a.Await(pull, sandbox.Failure)
	a.pass(15)
	a.expect(5, "blobs")
}

func TestWorkThatIsOwedSomethingStays(t *testing.T) {
	a := startAgeing(t)
	owed := []string{"live = 1", "lease = 1", "wanted = 1", "unsure = 1", "ready_at = 99999999999999", "shown = 'success'", "shown = 'in_progress'", `state = '{"enforced":{"unsure":true}}'`}
	a.Stop()
	facts, err := store.Open(t.Context(), a.App.Settings.DatabaseURL, a.Clock.Now)
	a.must(err)
	defer facts.Close()
	for i, set := range append(owed, "shown = 'failure'") {
		_, err := a.db.ExecContext(t.Context(), fmt.Sprintf(`INSERT INTO work (repo_id, name, installation_id) SELECT id, 'c%d', 0 FROM repos;
			UPDATE work SET %s WHERE name = 'c%[1]d'; INSERT INTO facts (repo_id, subject, type, id, rank, gist, seen_at, data) SELECT id, 'c%[1]d', 'run', 1, 0, '', 0, '{}' FROM repos`, i, set))
		a.must(err)
	}
	_, err = facts.Purge(t.Context(), store.PurgeOptions{Plan: config.Free})
	a.must(err)
	a.expect(len(owed), "work WHERE name LIKE 'c_'")
	a.expect(len(owed), "facts")
	a.expect(0, "work WHERE shown = 'failure'")
	if _, err := facts.Purge(t.Context(), store.PurgeOptions{}); err == nil {
		t.Error("a purge with no plan went ahead")
	}
}

func TestAnAccountIsClearedOnlyOnceItIsLongGone(t *testing.T) {
	a := startAgeing(t, servertest.WithPolicy("agents: [robot]"))
	shipped, _ := a.Green()
	shipped.Merge(a.Author)
	open, _ := a.Green()
	mission := a.missionOf(open)
	a.must(a.Store.SetPlan(t.Context(), "acme", config.Pro))
	a.pass(20)
	a.expect(1, "merge_records")

	a.Installation.Suspend()
	a.pass(1)
	a.pass(200)
	a.expect(0, "merge_records")
	a.expect(1, "missions WHERE id = '%s'", mission)

	a.Installation.Unsuspend()
	a.pass(1)
	a.Installation.Uninstall()
	a.pass(1)
	a.pass(170)
	a.expect(1, "missions WHERE id = '%s'", mission)
	a.pass(20)
	if _, err := a.Store.Mission(t.Context(), mission); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("the mission: %v", err)
	}
	a.expect(3, "work WHERE name IN ('discover:', 'redeliver:', 'purge:')")
	for table, count := range a.counts() {
		// The rows of work are the search for installations, that for failed deliveries, and the purge itself.
		if want := map[string]int{"work": 3}[table]; count != want {
			t.Errorf("%s has %d rows, want %d", table, count, want)
		}
	}
}
