package decide_test

import (
	"slices"
	"testing"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// editing is a change from one policy to another, whose unit tests have passed.
func editing(t *testing.T, from, to string, otherPaths ...string) *pull {
	t.Helper()
	p := newPull(t, from, append(otherPaths, policyPath)...)
	p.Drafts = source(t, policyPath, to).Files
	p.Reading.Teams["acme/gone"] = gate.Team{Problem: "The team @acme/gone does not exist."}
	p.Reading.Teams["acme/empty"] = gate.Team{}
	p.Reading.Access["nobody"] = fact.NoAccess
	p.workflow("CI", onPull, fact.Success, "test=success")
	return p
}

func TestAChangeThatNamesNobodyFailsWithItsLine(t *testing.T) {
	t.Parallel()
	tests := everyChange("require_unit_test: true")
	p := editing(t, tests+"override: {by: stale}", tests+"override: {by: [stale, 'app[bot]']}\nreviews:\n  security: [acme/gone, nobdy, cy]")
	p.review(reviewer, fact.Approved)
	if decision := decide.Pull(p.Facts); !decision.Incomplete || !slices.Equal(decision.Questions.Accounts, []string{"cy", "nobdy"}) {
		t.Errorf("it asks about %q", decision.Questions.Accounts)
	}
	p.Reading.Accounts = map[string]bool{"nobdy": false, "cy": true}
	p.expect(t, gate.Failure, `"line":5,"column":14,"message":"The team @acme/gone does not exist."`, `"column":25,"message":"There is no user @nobdy."`)
}

func TestAPassWaitsForTheNamesToBeLookedUp(t *testing.T) {
	t.Parallel()
	p := editing(t, everyChange("require_unit_test: true"), "override: {by: cy}")
	p.review(reviewer, fact.Approved)
	p.expect(t, gate.InProgress)
	p.Reading.Accounts = map[string]bool{"cy": true}
	p.expect(t, gate.Success)
}

func TestWhatCannotBeMetCanBeRepairedOnAnAdminsReview(t *testing.T) {
	t.Parallel()
	repaired := everyChange("require_unit_test: true")
	for _, impossible := range []string{
		"require_human_review: {from: acme/gone}", "require_human_review: {from: acme/empty}", "require_human_review: {from: nobody}",
		"require_human_review: {from: eli}", "require_human_review: {count: 9}", "require_human_review: {permission: admin, count: 2}",
		"require_checks: renamed", "require_checks: .github/workflows/gone.yml", "require_browser: true", "block: Frozen.",
	} {
		t.Run(impossible, func(t *testing.T) {
			t.Parallel()
			p := editing(t, everyChange(impossible), repaired)
			p.review(reviewer, fact.Approved)
			p.expect(t, gate.ActionRequired, "Get a review by an admin")
			p.review(admin, fact.Approved)
			p.expect(t, gate.Success, "so it is not held")

			underFloor := editing(t, "", repaired)
			underFloor.layer(t, everyChange(impossible), "")
			for name, other := range map[string]*pull{
				"changes more than the policy": editing(t, everyChange(impossible), repaired, "src/app.go"),
				"leaves it in the policy":      editing(t, everyChange(impossible), everyChange(impossible+", require_unit_test: true")),
				"cannot lift the floor":        underFloor,
			} {
				if other.review(admin, fact.Approved); other.verdict().Passes() {
					t.Errorf("a change passes that %s", name)
				}
			}
		})
	}
}

func TestAnAdminCanRepairHowCIIsRead(t *testing.T) {
	t.Parallel()
	all := everyChange("require_all_checks: true")
	p := editing(t, all, all+"checks: {ignore: retired}")
	p.CI.Runs = append(p.CI.Runs, fact.Run{ID: p.id(), Suite: 99, App: "retired-app", Name: "retired", Conclusion: fact.Failure})
	p.review(admin, fact.Approved)
	p.expect(t, gate.Success, "repairs that")

	lint := everyChange("require_lint: true")
	p = editing(t, lint, lint+"checks: {issuers: cy}")
	p.CI = fact.CI{Statuses: []fact.Status{{ID: 1, Context: "lint", State: "success", Creator: guard}}}
	p.review(admin, fact.Approved)
	p.expect(t, gate.Success, "repairs that")

	p = editing(t, lint+"checks: {ignore: '*'}", everyChange("require_human_review: true"))
	p.CI = fact.CI{}
	p.workflow("Lint", onPull, fact.Success, "lint=success")
	p.review(admin, fact.Approved)
	p.expect(t, gate.Success, "repairs that")
}

func TestAnAdminCannotDropWhatCanBeMet(t *testing.T) {
	t.Parallel()
	for possible, tell := range map[string]func(*pull){
		"require_human_review: {from: acme/security}": func(*pull) {},
		"require_human_review: {count: 3}":            func(*pull) {},
		"require_mission: true":                       func(*pull) {},
		"require_lint: true":                          func(p *pull) { p.workflow("Lint", onPull, fact.Failure, "lint=failure") },
		"require_browser: true":                       func(p *pull) { p.workflow("E2E", onPull, fact.Unfinished, "e2e=") },
		"require_type_check: true":                    func(p *pull) { p.CI = fact.CI{} },
	} {
		p := editing(t, everyChange(possible), "policies: {name: Nothing}")
		tell(p)
		if p.review(admin, fact.Approved); p.verdict().Passes() {
			t.Errorf("an admin's review stood in for %s", possible)
		}
	}
}

func TestDroppingAJobWithItsPolicyLineIsToldTheOrder(t *testing.T) {
	t.Parallel()
	p := editing(t, everyChange("require_checks: audit"), everyChange("require_checks: test"), ".github/workflows/ci.yml")
	p.review(admin, fact.Approved)
	p.expect(t, gate.ActionRequired, "Change the policy first, in a pull request of its own")
}

func TestPreviewCannotStartUnderARequiredCheck(t *testing.T) {
	t.Parallel()
	tests := everyChange("require_unit_test: true")
	p := editing(t, tests, "mode: preview\n"+tests)
	p.review(admin, fact.Approved)
	p.expect(t, gate.InProgress)
	p.requireCheck(true)
	p.expect(t, gate.Failure, "stop requiring the check on main")
	p.layer(t, tests, tests)
	p.expect(t, gate.Success, "Once this change is merged: This repository's mode is ignored")
	p.layer(t, "", tests)
	p.requireCheck(false)
	p.expect(t, gate.Success)
}

func TestARepairGetsThroughAQueueThatLacksTheCheck(t *testing.T) {
	t.Parallel()
	from := everyChange("require_checks: [DCO, test]")
	outcome := func(job string, approvers ...gate.Account) gate.Outcome {
		var members []decide.Member
		for _, by := range approvers {
			p := editing(t, from, from+"merge_queue: {require: [unit_test]}")
			p.CI.Runs = append(p.CI.Runs, fact.Run{ID: p.id(), App: "dco", Name: "DCO", Conclusion: fact.Success})
			p.review(by, fact.Approved)
			members = append(members, decide.Member{Pull: p.Pull, Decision: decide.Pull(p.Facts)})
		}
		queued := newPull(t, from)
		queued.workflow("CI", "merge_group", fact.Success, job)
		return decide.Group(queued.Commit, fact.Group{CreatedAt: pushed}, members).Verdict.Outcome
	}
	got := []gate.Outcome{
		outcome("test=success", admin), outcome("test=failure", admin), outcome("lint=success", admin),
		outcome("test=success", reviewer), outcome("test=success", admin, reviewer),
	}
	if want := []gate.Outcome{gate.Success, gate.Failure, gate.InProgress, gate.InProgress, gate.InProgress}; !slices.Equal(got, want) {
		t.Errorf("the groups are %v, want %v", got, want)
	}
}
