package main

import (
	"encoding/json"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/servertest"
)

// aimAt points a command's every GitHub address at a sandbox.
func aimAt(t *testing.T, world *servertest.World) {
	t.Helper()
	t.Setenv("GITHUB_WEB_URL", world.GitHub.URL())
	t.Setenv("GITHUB_V3_API_URL", world.GitHub.URL()+"/api/v3")
	t.Setenv("GITHUB_V4_API_URL", world.GitHub.URL()+"/api/graphql")
}

// worldWithToken also fails the test if a command wrote to GitHub or left a file behind.
func worldWithToken(t *testing.T) *servertest.World {
	t.Helper()
	world, scratch := servertest.NewWorld(t, ""), t.TempDir()
	t.Chdir(t.TempDir())
	aimAt(t, world)
	t.Setenv("GITHUB_TOKEN", sandbox.PersonalToken)
	t.Setenv("GH_TOKEN", "")
	t.Setenv("TMPDIR", scratch)
	t.Setenv("MADEBOOK_DATA_DIR", scratch)
	t.Cleanup(func() {
		if left, _ := os.ReadDir(scratch); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
		if slices.ContainsFunc(world.GitHub.Calls(), sandbox.Call.IsWrite) {
			t.Error("a check run was written")
		}
	})
	return world
}

func putFile(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestCheckFollowsAPullRequest(t *testing.T) {
	world := worldWithToken(t)
	pull := world.Open(nil)
	workflow := pull.Head().Start("CI", "unit tests")
	expectOutput(t, "check acme/shop#1", exitDoesNotHold, "SHUT", "Pending Unit tests", "Only the server has those", "Policy: the built-in policy.")
	workflow.Finish("unit tests", sandbox.Success)
	world.Clock.Advance(time.Minute)
	approval := pull.Approve(world.Reviewer)
	expectOutput(t, "check "+world.GitHub.URL()+"/acme/shop/pull/1/files?w=1#diff-2", exitHolds, "OPEN")

	t.Setenv("GITHUB_WEB_URL", "http://127.0.0.1:1")
	expectOutput(t, "check "+world.GitHub.URL()+"/acme/shop/pull/1", exitHolds, "OPEN")

	t.Setenv("GITHUB_TOKEN", "")
	t.Setenv("GH_TOKEN", sandbox.PersonalToken)
	expectOutput(t, "check ACME/shop#1 --json", exitHolds, `"passes": true`, `"outcome": "success"`, `"repository": "acme/shop"`)
	putFile(t, "draft.yml", "\uFEFFpolicies:\r\n  - {name: Tidy, require_lint: true}\r\n")
	expectOutput(t, "check acme/shop#1 --policy draft.yml", exitDoesNotHold, "Tidy requires lint.", "with the draft draft.yml")
	world.SetPolicy("policies: [{name: Own, require_unit_test: true}]")
	expectOutput(t, "check acme/shop#1 --policy draft.yml --layer organisation", exitDoesNotHold, "Tidy requires lint.", "Own requires unit tests.")
	world.SetPolicy("")
	approval.Dismiss()
	expectOutput(t, "check acme/shop#1", exitDoesNotHold, "The review was dismissed.")
	pull.Close()
	expectOutput(t, "check acme/shop#1", exitDoesNotHold, "It is closed.")
}

func TestCheckExplainsWhatItCannotDo(t *testing.T) {
	world := worldWithToken(t)
	other := servertest.NewWorld(t, "")
	putFile(t, "bad.yml", "mod: preview")
	for line, want := range map[string]string{
		"check " + other.GitHub.URL() + "/acme/shop/pull/1": "GITHUB_WEB_URL",
		"check acme/shop":                     "--last N",
		"check acme/shop#1 --last 3":          "--last N",
		"check acme/shop --last 0":            "from 1 to 1000",
		"check acme/..#1":                     "is not OWNER",
		"check acme/shop#x":                   "is not OWNER",
		"check acme/shop#1 --policy bad.yml":  "bad.yml:1:1: Unknown key",
		"check acme/shop#1 --policy gone.yml": "gone.yml",
	} {
		expectOutput(t, line, exitCouldNotTell, want)
	}
	if calls := slices.Concat(world.GitHub.Calls(), other.GitHub.Calls()); len(calls) > 0 {
		t.Errorf("a refused command called GitHub: %+v", calls)
	}
	expectOutput(t, "check acme/shop#9", exitCouldNotTell, "acme/shop has no pull request 9")
	expectOutput(t, "check acme/none#1", exitCouldNotTell, "no repository acme/none")
	expectOutput(t, "check acme/shop --last 5", exitCouldNotTell, "no merged pull request")
	t.Setenv("GITHUB_TOKEN", "ghp_wrong")
	if out := expectOutput(t, "check acme/shop#1", exitCouldNotTell, "Bad credentials", "check that GITHUB_TOKEN"); strings.Contains(out, "ghp_wrong") {
		t.Errorf("the token was printed: %s", out)
	}
	t.Setenv("GITHUB_TOKEN", "")
	expectOutput(t, "check acme/shop#1", exitCouldNotTell, "GITHUB_TOKEN is not set")
}

func TestReplayJudgesEachOnWhatExistedAtItsMerge(t *testing.T) {
	world := worldWithToken(t)
	world.SetPolicy("policies: [{name: All, require_human_review: true}, {name: Code, when: {paths: '*.go'}, require_unit_test: true}]")
	want := map[int]bool{}
	story := func(file string, passes bool, before, after func(*sandbox.Pull)) {
		pull := world.Open(sandbox.Files{file: time.Now().String()})
		for _, step := range []func(*sandbox.Pull){before, func(p *sandbox.Pull) { p.Merge(world.Admin) }, after} {
			world.Clock.Advance(time.Minute)
			step(pull)
		}
		want[pull.Number] = passes
	}
	var workflow *sandbox.Workflow
	nothing := func(*sandbox.Pull) {}
	approve := func(p *sandbox.Pull) { p.Approve(world.Reviewer) }
	ci := func(conclusion sandbox.Conclusion) func(*sandbox.Pull) {
		return func(p *sandbox.Pull) {
			if workflow = p.Head().Start("CI", "unit tests"); conclusion != sandbox.InProgress {
				workflow.Finish("unit tests", conclusion)
			}
		}
	}
	approved := func(conclusion sandbox.Conclusion) func(*sandbox.Pull) {
		return func(p *sandbox.Pull) { ci(conclusion)(p); world.Clock.Advance(time.Minute); approve(p) }
	}
	rerun := func(conclusion sandbox.Conclusion) func(*sandbox.Pull) {
		return func(*sandbox.Pull) { workflow.Rerun("unit tests"); workflow.Finish("unit tests", conclusion) }
	}
	story("old.go", false, nothing, nothing)
	story("a.go", true, approved(sandbox.Success), nothing)
	story("b.go", false, ci(sandbox.Success), approve)
	story("c.go", false, approved(sandbox.InProgress), func(*sandbox.Pull) { workflow.Finish("unit tests", sandbox.Success) })
	story("d.go", false, approved(sandbox.Failure), rerun(sandbox.Success))
	story("e.go", true, approved(sandbox.Success), rerun(sandbox.Failure))
	story("f.go", true, approved(sandbox.Success), func(p *sandbox.Pull) { p.Review(world.Reviewer, sandbox.ChangesRequested) })
	// Its first check suite is opened after the merge, and so after the approval.
	story("g.txt", true, approve, ci(sandbox.Failure))
	world.Open(nil).Close()
	world.Open(nil)

	var result replay
	if err := json.Unmarshal([]byte(expectOutput(t, "check acme/shop --last 7 --json", exitDoesNotHold)), &result); err != nil || len(result.Pulls) != 7 {
		t.Fatalf("got %d pull requests, %v", len(result.Pulls), err)
	}
	for i, got := range result.Pulls {
		if got.Number != 8-i || got.Passes != want[got.Number] {
			t.Errorf("place %d has #%d, passes %t: %s", i, got.Number, got.Passes, got.Headline)
		}
	}
	out := expectOutput(t, "check acme/shop --last 50", exitDoesNotHold, "4 of 8 merged pull requests would have been held.",
		"2 missing: a human review. All requires human review.", "1 failed: unit tests.", "1 pending: unit tests.")
	if strings.ContainsAny(out, "\r\x1b") {
		t.Error("a progress bar was drawn where there is no terminal")
	}
	expectOutput(t, "check acme/shop --last 3", exitHolds, "0 of 3")
	expectOutput(t, "check acme/shop#3", exitDoesNotHold, "It is merged.")

	world.GitHub.Inject(sandbox.Fault{Status: http.StatusBadGateway, Match: func(call sandbox.Call) bool { return strings.Contains(call.Body, `"pull0":7`) }})
	expectOutput(t, "check acme/shop --last 3", exitCouldNotTell, "UNREAD #7", "passed #8", "1 of 3 could not be read")
}

func TestReplayOverAnOrganisationTakesItsNewestMerges(t *testing.T) {
	world := worldWithToken(t)
	world.SetPolicy("policies: [{name: Own, require_unit_test: true}]")
	docs := world.NewRepo(world.Org, "docs")
	world.NewRepo(world.Org, "idle")
	for _, repo := range []*sandbox.Repo{docs, world.Repo, docs, world.NewRepo(world.Author, "elsewhere")} {
		pull := repo.Open(sandbox.Proposal{Author: world.Author})
		pull.Head().Run("CI", sandbox.Jobs{"unit tests": sandbox.Success})
		world.Clock.Advance(time.Minute)
		pull.Merge(world.Admin)
	}
	out := expectOutput(t, "check acme --last 2", exitDoesNotHold, "HELD acme/docs#2", "passed acme/shop#1", "1 of 2", "by repository: 1 acme/docs")
	if strings.Contains(out, "docs#1") || strings.Contains(out, "elsewhere") {
		t.Errorf("an older merge, or another account's, was replayed:\n%s", out)
	}
	putFile(t, "floor.yml", "policies: [{name: Floor, require_lint: true}]")
	expectOutput(t, "check acme --last 9 --policy floor.yml", exitDoesNotHold, "3 of 3", "3 missing: lint. Floor requires lint.")
	expectOutput(t, "check acme --last 9 --json", exitDoesNotHold, `"owner": "acme"`, `"repository": "acme/shop"`)
	expectOutput(t, "check nobody --last 9", exitCouldNotTell, "nobody has no repository")
	expectOutput(t, "check acme", exitCouldNotTell, "--last N")
}
