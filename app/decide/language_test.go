package decide_test

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// recipe is the policy under a heading of the manual's recipes.
func recipe(t *testing.T, heading string) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/recipes.md")
	_, section, found := strings.Cut(string(page), "## "+heading)
	if err != nil || !found {
		t.Fatalf("there is no recipe %q: %v", heading, err)
	}
	return regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(section)[1]
}

// tested is a pull request under a recipe, whose unit tests have passed.
func tested(t *testing.T, heading string, paths ...string) *pull {
	t.Helper()
	p := newPull(t, recipe(t, heading), paths...)
	p.workflow("CI", onPull, fact.Success, "test=success")
	p.Reading.Teams["acme/payments"] = gate.Team{Members: []string{"cy"}}
	return p
}

func TestOneMaintainerOrAnyTwo(t *testing.T) {
	t.Parallel()
	const heading = "One maintainer, or any two"
	p := tested(t, heading)
	p.review(reviewer, fact.Approved)
	p.expect(t, gate.ActionRequired, "a review by a maintainer, or 2 human reviews", "1 of 2 people")
	p.Reading.Access["ben"] = fact.MaintainAccess
	p.expect(t, gate.Success)
	delete(p.Reading.Access, "ben")
	if decision := decide.Pull(p.Facts); decision.Verdict.Passes() || !decision.Incomplete {
		t.Errorf("an unread role gives %+v", decision)
	}
	p.review(guard, fact.Approved)
	p.expect(t, gate.Success)

	p = newPull(t, everyChange("require_human_review: {any_of: [{from: acme/gone}, {permission: admin}]}"))
	p.Reading.Teams["acme/gone"], p.Reading.Access["ben"] = gate.Team{Problem: "No such team."}, fact.MaintainAccess
	p.review(reviewer, fact.Approved)
	p.expect(t, gate.ActionRequired, "No such team.")
	p.review(admin, fact.Approved)
	p.expect(t, gate.Success)
}

// patched is a diff with the given change to each file.
func patched(commits []gate.Commit, patches map[string]string) *decide.Diff {
	diff := fact.Diff{DiffKey: fact.DiffKey{Head: head}, Commits: commits, PushesKnown: true, PatchesAsked: true, DeletedKnown: true, Paths: slices.Sorted(maps.Keys(patches))}
	for _, path := range diff.Paths {
		diff.FilePatches = append(diff.FilePatches, patches[path])
		diff.Patches += path + patches[path]
	}
	return &decide.Diff{Diff: diff, Files: gate.NewFiles(diff.Paths)}
}

func TestWhatEndsAnApproval(t *testing.T) {
	t.Parallel()
	type files = map[string]string
	approved := files{"payments/card.go": "a", "payments/fee.go": "b", "src/app.go": "c"}
	policies := map[string]string{
		"paths_change": recipe(t, "An approval that lasts"),
		"diff_changes": everyChange("require_human_review: {until: diff_changes}"),
		"push":         everyChange("require_human_review: {until: push}") + "reviews: {keep_if_unchanged: true}",
	}
	for name, c := range map[string]struct {
		now   files
		keeps string
		tell  func(*pull)
	}{
		"a rebase":                    {now: approved, keeps: "diff_changes paths_change"},
		"another file changes":        {now: files{"payments/card.go": "a", "payments/fee.go": "b", "src/new.go": "d"}, keeps: "paths_change"},
		"a matching file changes":     {now: files{"payments/card.go": "x", "payments/fee.go": "b", "src/app.go": "c"}},
		"a matching file joins":       {now: files{"payments/card.go": "a", "payments/fee.go": "b", "payments/new.go": "d"}},
		"a matching file leaves":      {now: files{"payments/card.go": "a", "src/app.go": "c"}},
		"the earlier diff is unknown": {now: approved, tell: func(p *pull) { clear(p.Seen) }},
		"the patches are unknown":     {now: approved, tell: func(p *pull) { p.Diff.Patches, p.Diff.FilePatches = "", nil }},
		"the reviewer has committed":  {now: approved, tell: func(p *pull) { p.Diff.Commits[0].Committer.Account = guard }},
		"the reviewer lost access":    {now: approved, tell: func(p *pull) { p.Reading.Pulls[7].Reviewers[p.Reviews[0].ID] = fact.ReadAccess }},
		"it was dismissed":            {now: approved, tell: func(p *pull) { p.Reviews[0].State = fact.Dismissed }},
	} {
		for until, policy := range policies {
			p := newPull(t, policy)
			p.workflow("CI", onPull, fact.Success, "test=success")
			p.Reading.Teams["acme/payments"] = gate.Team{Members: []string{"cy"}}
			p.review(guard, fact.Approved).Commit = earlier
			p.Seen[fact.DiffKey{Number: 7, Head: earlier, BaseRef: "main"}] = patched(nil, approved)
			size := p.Diff.Size
			p.Diff = patched(p.Diff.Commits, c.now)
			if p.Diff.Size = size; c.tell != nil {
				c.tell(p)
			}
			verdict, want := p.verdict(), strings.Contains(c.keeps, until)
			shown := slices.ContainsFunc(verdict.Evidence, func(e gate.Evidence) bool { return e.Issuer == "cy" && e.Counted() })
			wronglyShown := until != "push" && shown != want
			if verdict.Passes() != want || wronglyShown {
				t.Errorf("when %s, until: %s gives %s, and shows the approval: %t", name, until, verdict.Outcome, shown)
			}
		}
	}
}

func TestDraftsSignaturesAndDeletions(t *testing.T) {
	t.Parallel()
	for says, tell := range map[string]func(*pull){
		"":                    func(*pull) {},
		"Mark it ready":       func(p *pull) { p.Pull.Draft = true },
		"Sign every commit":   func(p *pull) { p.Diff.Commits[0].Verified = false },
		"Add a new migration": func(p *pull) { p.Diff.Deleted = p.Diff.Paths },
		// What the first release stored does not say which files are deleted.
		"Add a new": func(p *pull) { p.Diff.DeletedKnown = false },
	} {
		p := tested(t, "Drafts, signatures", "db/migrations/001.sql")
		p.review(reviewer, fact.Approved)
		p.Diff.Commits[0].Verified, p.Diff.DeletedKnown = true, true
		if tell(p); says == "" {
			p.expect(t, gate.Success)
		} else {
			p.expect(t, gate.Failure, says)
		}
	}
}

func TestAWorkflowIsRequiredByItsFile(t *testing.T) {
	t.Parallel()
	type run struct {
		trigger    string
		conclusion fact.Conclusion
		job        string
	}
	passed, cancelled := run{onPull, fact.Success, "a=success"}, run{onPull, fact.Cancelled, "a=cancelled"}
	failed, skipped := run{onPull, fact.Failure, "a=failure"}, run{onPull, fact.Skipped, "a=skipped"}
	for name, c := range map[string]struct {
		runs []run
		want gate.State
	}{
		"only others ran":         {nil, gate.StateMissing},
		"it passed":               {[]run{passed}, gate.StateSatisfied},
		"its job passed so far":   {[]run{{onPull, fact.Unfinished, "a=success"}}, gate.StatePending},
		"it failed":               {[]run{passed, failed}, gate.StateFailed},
		"it was run again":        {[]run{failed, passed}, gate.StateSatisfied},
		"it skipped everything":   {[]run{{onPull, fact.Success, "a=skipped"}}, gate.StateMissing},
		"a skip hides no failure": {[]run{failed, skipped}, gate.StateFailed},
		"a twin was cancelled":    {[]run{{"push", fact.Success, "a=success"}, cancelled}, gate.StateSatisfied},
		"it was cancelled":        {[]run{cancelled}, gate.StateFailed},
		"it was started by hand":  {[]run{{"workflow_dispatch", fact.Success, "a=success"}}, gate.StateMissing},
	} {
		p := tested(t, "A whole workflow")
		p.CI.Workflows[0].Path = ".github/workflows/other.yml"
		for _, each := range c.runs {
			p.workflow("Build", each.trigger, each.conclusion, each.job)
			p.CI.Workflows[len(p.CI.Workflows)-1].Path = ".github/workflows/ci.yml"
		}
		if got := p.verdict().Requirements[0]; got.Need != gate.NeedWorkflow || got.State != c.want {
			t.Errorf("when %s, %s is %s", name, got.Phrase(), got.State)
		}
	}
}

func TestReviewersWaitForCIEvenWhereThePolicyRequiresNone(t *testing.T) {
	t.Parallel()
	const request = "require_human_review: {from: cy, request: true}"
	for _, each := range []struct {
		policy string
		ended  fact.Conclusion
		asked  bool
	}{
		{request, fact.Unfinished, false},
		{request, fact.Failure, false},
		{request, fact.Success, true},
		{request + ", require_lint: true", fact.Failure, true},
	} {
		p := newPull(t, everyChange(each.policy))
		p.workflow("Lint", onPull, fact.Success, "lint=success")
		p.workflow("CI", onPull, each.ended, "test="+string(each.ended))
		if asked := len(p.verdict().ReviewersToRequest()) > 0; asked != each.asked {
			t.Errorf("under %s, with the tests at %q, asked is %v", each.policy, each.ended, asked)
		}
	}
}

func TestDismissingAReviewEndsTheOverrideThatItGave(t *testing.T) {
	t.Parallel()
	for _, each := range []struct {
		policy string
		waives []string
	}{
		{everyChange("block: Frozen.") + "override: {by: ben}", nil},
		{everyChange("block: Frozen., override: {by: ben}"), []string{"Every change"}},
	} {
		p := newPull(t, each.policy)
		review := p.review(reviewer, fact.Approved)
		p.enter(fact.Entry{By: reviewer, Override: &fact.Override{
			Reason: "An outage", Base: "main", Policies: each.waives, Review: review.ID,
		}})
		p.expect(t, gate.Success)
		review.State = fact.Dismissed
		p.expect(t, gate.Failure)
	}
}

func TestADemotionHoldsBackOnlyAnOpeningThatRestsOnThatPerson(t *testing.T) {
	t.Parallel()
	p := newPull(t, everyChange("require_human_review: {permission: maintain}"))
	p.Revocations = []fact.AccessRevocation{fact.AccessChange{Repo: p.Repo.ID, Login: reviewer.Login}.Revocation(p.Now)}
	p.Reading.Access[reviewer.Login] = fact.MaintainAccess
	p.review(reviewer, fact.Approved)
	if !decide.Pull(p.Facts).Unconfirmable {
		t.Error("a read that may lag the demotion confirms the gate")
	}
	p.Reading.Access[reviewer.Login] = fact.WriteAccess
	p.review(admin, fact.Approved)
	if decision := decide.Pull(p.Facts); !decision.Verdict.Passes() || decision.Unconfirmable {
		t.Errorf("an admin's review gives %s, unconfirmable: %v", decision.Verdict.Outcome, decision.Unconfirmable)
	}
}
