package main

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/store/storetest"
	"github.com/madebook/madebook/handlers/servertest"
)

// worldAsApp has the App's credentials in the environment, and a database that has seen nothing.
func worldAsApp(t *testing.T) *servertest.World {
	t.Helper()
	world := servertest.NewWorld(t, "")
	aimAt(t, world)
	credentials := world.GitHub.App().Credentials
	t.Setenv("GITHUB_APP_INTEGRATION_ID", strconv.FormatInt(credentials.AppID, 10))
	t.Setenv("GITHUB_APP_PRIVATE_KEY", credentials.PrivateKey)
	t.Setenv("GITHUB_APP_WEBHOOK_SECRET", "")
	t.Setenv("MADEBOOK_DATA_DIR", t.TempDir())
	t.Setenv("MADEBOOK_DATABASE_URL", storetest.URL(t))
	t.Cleanup(func() {
		if slices.ContainsFunc(world.GitHub.Calls(), sandbox.Call.IsWrite) {
			t.Error("a check run was written")
		}
	})
	return world
}

func TestDoctorLeadsFromNothingToWired(t *testing.T) {
	world := worldAsApp(t)
	id := world.GitHub.App().Credentials.AppID
	world.SetPolicy(`
policies:
  - {name: All, require_unit_test: true, require_lint: true, require_human_review: {from: "@acme/payments"}}
  - {name: Ledger, when: {paths: ledger/}, require_checks: "replay*"}
  - {name: Elsewhere, when: {repositories: other}, require_browser: true}
`)
	pull := world.Open(nil)
	pull.Head().Run("CI", sandbox.Jobs{"unit tests": sandbox.Failure})
	pull.Head().Status(world.Colleague, "lint", "success")
	world.Installation.Permit("issues", "")
	out := expectOutput(t, "doctor", exitDoesNotHold, "No webhook secret is set", "github-app.json", "PROBLEM permissions: Not granted: issues: read.",
		"PROBLEM required check: Madebook is not required on main", "PROBLEM teams: The team @acme/payments does not exist.",
		"PROBLEM CI: “All” requires lint", "issuers: [colleague]", "warning CI: “Ledger” requires the check replay*", "Not subscribed to: issues.",
		"PROBLEM reads: In acme/shop: Reading a commit with its pull request, checks and reviews failed", "6 problems, 2 warnings")
	if strings.Contains(out, "unit tests") || strings.Contains(out, "Elsewhere") {
		t.Error("a requirement that is met, or is for another repository, was called unmeetable")
	}

	world.Installation.Permit("issues", "read")
	world.Org.Team("payments", world.Reviewer)
	pull.Head().Run("Style", sandbox.Jobs{"eslint": sandbox.Success, "replay (eu)": sandbox.Success})
	t.Setenv("GITHUB_APP_WEBHOOK_SECRET", "set")
	world.Repo.Protect("main", sandbox.RequiredCheck{Name: "Madebook"})
	expectOutput(t, "doctor acme", exitDoesNotHold, "but not pinned", "1 problem, 0 warnings")
	world.Repo.Protect("main", sandbox.RequiredCheck{Name: "Madebook", AppID: id + 1})
	expectOutput(t, "doctor acme", exitDoesNotHold, "from another App")
	world.Repo.Protect("main", sandbox.RequiredCheck{Name: "Madebook", AppID: id})
	expectOutput(t, "doctor ACME/Shop", exitHolds, "pinned to this App", "Each read that was tried in acme/shop works.",
		"0 problems, 0 warnings")
	expectOutput(t, "doctor --json", exitHolds, `"problems": 0`, `"name": "acme/shop"`)
	expectOutput(t, "doctor --ruleset", exitHolds, `"integration_id": `+strconv.FormatInt(id, 10))

	world.SetPolicy("mod: preview")
	expectOutput(t, "doctor", exitDoesNotHold, ".github/madebook.yml:1: Unknown key")
	world.SetPolicy("mode: preview")
	expectOutput(t, "doctor", exitHolds, "so Madebook enforces it")
	world.Repo.Protect("main")
	expectOutput(t, "doctor", exitHolds, "warning required check: The policy is in preview here")
	expectOutput(t, "doctor acme/none", exitDoesNotHold, "The App is not on none")
	expectOutput(t, "doctor nobody", exitDoesNotHold, "not installed on nobody")
	world.Installation.Suspend()
	expectOutput(t, "doctor", exitDoesNotHold, "suspended")
	t.Setenv("GITHUB_APP_INTEGRATION_ID", "999999")
	expectOutput(t, "doctor", exitCouldNotTell, "GITHUB_APP_INTEGRATION_ID")
}

func TestDoctorSaysWhenTheAppMayNotAskForReviews(t *testing.T) {
	world := worldAsApp(t)
	world.Org.Team("payments", world.Reviewer)
	world.SetPolicy(`policies: [{name: All, require_human_review: {from: "@acme/payments", request: true}}]`)
	expectOutput(t, "doctor", exitDoesNotHold, "warning review requests: The policy says request: true")

	world.Installation.Permit("pull_requests", "write")
	if out := expectOutput(t, "doctor", exitDoesNotHold); strings.Contains(out, "review requests:") {
		t.Errorf("the warning outlasted the grant:\n%s", out)
	}
}

func TestDoctorReadsGitHubsOtherAnswers(t *testing.T) {
	type answer struct {
		path   string
		status int
		body   string
	}
	const branch, rules, deliveries = "/repos/acme/shop/branches/main", "/repos/acme/shop/rules/branches/main", "/app/hook/deliveries"
	const classic = `{"protected":true,"protection":{"enabled":true,"required_status_checks":{"enforcement_level":"everyone","contexts":["Madebook"],"checks":[{"context":"Madebook","app_id":%s}]}}}`
	world := worldAsApp(t)
	t.Setenv("GITHUB_APP_WEBHOOK_SECRET", "set")
	// With no pull request, the default branch shows what CI there is.
	world.Repo.Commit(sandbox.Files{"a.go": "a"}).Run("CI", sandbox.Jobs{"test": sandbox.Success})
	id, installation := strconv.FormatInt(world.GitHub.App().Credentials.AppID, 10), strconv.FormatInt(world.Installation.ID, 10)
	for _, each := range []struct {
		answer
		exit int
		want []string
	}{
		{answer{branch, 200, strings.Replace(classic, "%s", id, 1)}, exitHolds, []string{"pinned to this App"}},
		{answer{branch, 200, strings.Replace(classic, "%s", "-1", 1)}, exitDoesNotHold, []string{"but not pinned"}},
		{answer{branch, 200, `{"protected":true}`}, exitCouldNotTell, []string{"unknown required check"}},
		{answer{rules, 200, `[{"type":"newfangled","parameters":{"x":1}}]`}, exitDoesNotHold, []string{"is not required"}},
		{answer{rules, http.StatusForbidden, `{"message":"Upgrade to GitHub Pro"}`}, exitDoesNotHold, []string{"free plan"}},
		{answer{rules, http.StatusBadGateway, ""}, exitCouldNotTell, []string{"GitHub did not say", "unknown reads"}},
		{answer{deliveries, http.StatusBadGateway, ""}, exitDoesNotHold, []string{"warning webhooks"}},
		{answer{deliveries, 200, `[{"status_code":401}]`}, exitDoesNotHold, []string{"wrong signature"}},
		{answer{deliveries, 200, `[{"status_code":0,"status":"timed out"}]`}, exitDoesNotHold, []string{"delivery failed (timed out)"}},
		{answer{"/app/installations", 200, `[{"id":` + installation + `,"account":{"login":"acme","type":"Organization"},"repository_selection":"selected",
			"permissions":{"checks":"read"},"events":["push"]}]`}, exitDoesNotHold, []string{"checks: write", "Not subscribed to: check_run", "The App is not on acme/.github"}},
	} {
		mend := world.GitHub.Inject(sandbox.Fault{Status: each.status, Body: each.body, Match: func(call sandbox.Call) bool {
			path, _, _ := strings.Cut(call.Path, "?")
			return path == each.path
		}})
		expectOutput(t, "doctor", each.exit, append(each.want, "ok CI")...)
		mend()
	}
}

func TestDoctorSumsUpManyRepositoriesAndOffersOneRuleset(t *testing.T) {
	world := worldAsApp(t)
	for i := range 12 {
		repo := world.NewRepo(world.Org, "service-"+strconv.Itoa(i))
		if i < 7 {
			repo.Commit(sandbox.Files{".github/madebook.yml": "typo" + strconv.Itoa(i) + ": 1"})
		}
	}
	world.SetPolicy("mode: preview")
	out := expectOutput(t, "doctor", exitDoesNotHold, "madebook doctor acme --ruleset", "And 2 more of this kind", "ok policy: 6 repositories.",
		"In 12 repositories: acme/service-0, acme/service-1, acme/service-10 and 9 more.")
	if first, _, _ := strings.Cut(out, "\n"); !strings.HasSuffix(first, "in 13 repositories.") || strings.Count(out, "is not required on main") != 1 {
		t.Errorf("it should lead with the totals, and say each thing once:\n%s", out)
	}
	expectOutput(t, "doctor --all", exitDoesNotHold, "acme/service-9 PROBLEM required check")
	expectOutput(t, "doctor acme --ruleset", exitHolds, `"repository_name": { "include": [ "~ALL" ], "exclude": [ "shop" ] }`, "in preview there: 1 repository: shop.")
	expectOutput(t, "doctor nobody --ruleset", exitCouldNotTell, "nothing there could merge")

	installation := strconv.FormatInt(world.Installation.ID, 10)
	world.GitHub.Inject(sandbox.Fault{
		Status: http.StatusOK, Body: `[{"id":` + installation + `,"account":{"login":"acme","type":"Organization"},"repository_selection":"selected"}]`,
		Match: func(call sandbox.Call) bool { return strings.Split(call.Path, "?")[0] == "/app/installations" },
	})
	expectOutput(t, "doctor acme --ruleset", exitHolds, `"include": [ "service-0", "service-1",`)
}
