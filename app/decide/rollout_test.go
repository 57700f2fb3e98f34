package decide_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

const policyPath = ".github/madebook.yml"

// source is a layer with one valid file, or with none for an empty text.
func source(tb testing.TB, path, text string) decide.Source {
	tb.Helper()
	if text == "" {
		return decide.Source{}
	}
	file := decide.ParsePolicy(path, []byte(text))
	if len(file.Problems) > 0 {
		tb.Fatalf("the test's policy is invalid: %+v\n%s", file.Problems, text)
	}
	return decide.Source{Files: []*decide.PolicyFile{file}}
}

func (p *pull) layer(tb testing.TB, organisation, repository string) {
	tb.Helper()
	p.Policy = decide.NewPolicy(p.Repo, source(tb, "madebook.yml", organisation), source(tb, policyPath, repository), false)
}

func (p *pull) read(change func(*fact.PullReading)) {
	reading := p.Reading.Pulls[7]
	change(&reading)
	p.Reading.Pulls[7] = reading
}

func (p *pull) requireCheck(required bool) {
	p.read(func(reading *fact.PullReading) { reading.CheckRequired = &required })
}

// expect checks the outcome, and that the verdict or its next steps say each of some things.
func (p *pull) expect(t *testing.T, want gate.Outcome, says ...string) {
	t.Helper()
	verdict := p.verdict()
	said, err := json.Marshal([]any{report.Freeze(verdict), report.NextSteps(verdict)})
	if err != nil || verdict.Outcome != want {
		t.Fatalf("the outcome is %s, want %s: %s %v", verdict.Outcome, want, said, err)
	}
	for _, words := range says {
		if !strings.Contains(string(said), words) {
			t.Errorf("it does not say %q: %s", words, said)
		}
	}
}

func TestARequiredCheckIsNeverInPreview(t *testing.T) {
	t.Parallel()
	p := newPull(t, "mode: preview\n"+everyChange("require_human_review: true"))
	if decision := decide.Pull(p.Facts); !decision.NotLoaded || !decision.Questions.Pulls[0].CheckRequired {
		t.Fatalf("it does not ask whether the check is required: %+v", decision)
	}
	for _, required := range []bool{false, true} {
		p.requireCheck(required)
		member := decide.Member{Pull: p.Pull, Decision: decide.Pull(p.Facts)}
		group := decide.Group(p.Commit, fact.Group{Base: "main"}, []decide.Member{member})
		if enforced := member.Decision.Preview == nil; enforced != required || (group.Preview == nil) != required {
			t.Errorf("required is %t, and the previews are %v and %v", required, member.Decision.Preview, group.Preview)
		}
	}
	p.expect(t, gate.ActionRequired, "says mode: preview, but")

	p.layer(t, "enforce_in: pilot\n"+everyChange("require_browser: true"), "")
	p.workflow("CI", onPull, fact.Success, "test=success")
	p.review(reviewer, fact.Approved)
	p.expect(t, gate.Success, "enforces the built-in policy", `"preview":true`)
}

func TestAFloorKeepsFailingCIBlocking(t *testing.T) {
	t.Parallel()
	p := newPull(t, "")
	p.layer(t, everyChange("require_human_review: true"), "")
	p.review(reviewer, fact.Approved)
	p.expect(t, gate.Success)
	p.workflow("CI", onPull, fact.Unfinished, "package=")
	p.expect(t, gate.InProgress)
	p.workflow("Other", onPull, fact.Failure, "test=failure")
	p.expect(t, gate.Failure)
}

func TestAFloorGivesCIThatIsNotUnderstoodTimeToStart(t *testing.T) {
	t.Parallel()
	p := newPull(t, "")
	p.layer(t, everyChange("require_human_review: true"), "")
	p.review(reviewer, fact.Approved)
	p.at(10 * time.Second)
	if decision := decide.Pull(p.Facts); decision.Verdict.Passes() || !decision.Questions.RecentCI {
		t.Errorf("it is %s without asking whether the repository has CI", decision.Verdict.Outcome)
	}
	p.Reading.Pipeline.Recent = &fact.RecentCI{}
	p.expect(t, gate.Success)

	p.Reading.Pipeline.Recent.Checks = []fact.PostedCheck{jenkins}
	p.expect(t, gate.InProgress, "CI may yet start")
	if at := p.verdict().RecheckAt; !at.Equal(pushed.Time().Add(time.Minute)) {
		t.Errorf("it is decided again at %s", at)
	}
	passingTests(p)
	p.at(time.Second)
	p.expect(t, gate.Success)
}

func TestAnOrganisationsPolicyThatAsksNothingHereLeavesTheBuiltInOne(t *testing.T) {
	t.Parallel()
	for _, organisation := range []string{
		everyChange("require_lint: true, unless: {repositories: shop}"),
		"policies: {name: Nothing}",
	} {
		p := newPull(t, "")
		p.layer(t, organisation, "")
		p.workflow("CI", onPull, fact.Success, "test=success")
		p.expect(t, gate.ActionRequired, "human review")
		p.review(reviewer, fact.Approved)
		p.expect(t, gate.Success)
	}
}

func TestARepositorysKindsMeetOnlyItsOwnRequirements(t *testing.T) {
	t.Parallel()
	own, floor := everyChange("require_unit_test: true")+"checks: {kinds: {name: label, kind: unit_test}}", everyChange("require_unit_test: true")
	p := newPull(t, "")
	p.workflow("Labels", onPull, fact.Success, "label=success")
	p.layer(t, everyChange("require_all_checks: true"), own)
	p.expect(t, gate.Success)
	p.layer(t, floor+"repositories_may_set: [checks.kinds]", own)
	p.expect(t, gate.Success)
	p.layer(t, floor, own)
	p.expect(t, gate.InProgress, "checks.kinds are ignored for the requirements of the organisation's madebook.yml")
}

func TestAnIgnoredSettingNamesTheFileThatWouldWork(t *testing.T) {
	t.Parallel()
	p := newPull(t, "")
	p.layer(t, everyChange("require_unit_test: true"), "checks: {issuers: ben}")
	p.CI.Statuses = []fact.Status{{ID: 1, Context: "unit tests", State: "success", Creator: reviewer}}
	p.expect(t, gate.InProgress, "checks.issuers is ignored, because", "[ben]}` to the organisation's madebook.yml")
}

func TestAFloorDoesNotUndoARepositorysRestrictions(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{"checks: {only_issuers: true, issuers: buildkite}", "checks: {ignore: test}"} {
		p := newPull(t, "")
		p.layer(t, everyChange("require_human_review: true"), everyChange("require_unit_test: true")+settings)
		p.workflow("CI", onPull, fact.Success, "test=success")
		p.review(reviewer, fact.Approved)
		p.expect(t, gate.InProgress)
	}
}

func anyFile(t *rapid.T, settings ...string) string {
	text := ""
	if upTo(t, 3) > 0 {
		scope := pick(t, "", "", ", preview: true", ", when: {paths: src/}", ", when: {agent: false}", ", unless: {agent: true}", ", unless: {repositories: shop}")
		text = everyChange(pick(t, append(actions, "block: Frozen.")...) + scope)
	}
	for _, setting := range settings {
		if upTo(t, 2) == 0 {
			text += setting + "\n"
		}
	}
	return text
}

func TestAddingAnOrganisationsFileNeverOpensAGateThatAFailureHadShut(t *testing.T) {
	t.Parallel()
	failures := 0
	rapid.Check(t, func(r *rapid.T) {
		// Each generated change meets several organisations' files, since few changes fail and fewer are otherwise ready.
		p := newPull(t, "")
		p.requireCheck(rapid.Bool().Draw(r, "required"))
		p.anyCI(r)
		p.anyClaims(r)
		p.review(reviewer, pick(r, fact.Approved, fact.Approved, fact.Approved, fact.ChangesRequested))
		p.CI.Runs = append(p.CI.Runs, fact.Run{ID: p.id(), Suite: 998, App: "acme-ci", Name: "verify", Conclusion: pick(r, conclusions...)})
		checks := pick(r, "ignore: lint", "issuers: acme-ci", "issuers: [acme-ci, ben], only_issuers: true", "only_issuers: false")
		own := anyFile(r, "checks: {kinds: {name: verify, kind: unit_test}, "+checks+"}", "agents: ben", "guarded_paths: src/")
		p.layer(t, "", own)
		if p.verdict().Outcome != gate.Failure {
			return
		}
		failures++
		for range 5 {
			organisation := "{}"
			if text := anyFile(r, pick(r, "mode: preview", "enforce_in: pilot", "enforce_in: '*'"), "agents: [acme-ci, github-actions, ada]",
				"guarded_paths: '!*'", "override: {by: ben}", pick(r, "repositories_may_set: []", "repositories_may_set: [checks, mode]")); text != "" {
				organisation = text
			}
			p.layer(t, organisation, own)
			decision := decide.Pull(p.Facts)
			// A branch that does not require the check is not shut by it either way.
			previewWhereRequired := decision.Preview != nil && p.Reading.Pulls[7].RequiresCheck()
			if decision.Verdict.Passes() || previewWhereRequired {
				r.Fatalf("the organisation's\n%s\nopened the gate of\n%s", organisation, own)
			}
		}
	})
	if failures == 0 {
		t.Error("no generated change failed, so the property was not tested")
	}
}

func TestAnOrganisationsNarrowQueueStillStopsWhatTheRepositoryForbids(t *testing.T) {
	t.Parallel()
	p := newPull(t, "")
	p.layer(t, "merge_queue: {require: []}", everyChange("require_lint: true"))
	p.workflow("CI", onPull, fact.Success, "lint=success")
	members := []decide.Member{{Pull: p.Pull, Decision: decide.Pull(p.Facts)}}
	for job, want := range map[string]gate.Outcome{"package=failure": gate.Success, "lint=failure": gate.Failure} {
		p.CI = fact.CI{}
		p.workflow("CI", "merge_group", fact.Failure, job)
		if got := decide.Group(p.Commit, fact.Group{Base: "main"}, members).Verdict; got.Outcome != want {
			t.Errorf("with %s the group's outcome is %s", job, got.Outcome)
		}
	}
}

func TestExemptionsAndNearMissesAreOnTheVerdict(t *testing.T) {
	t.Parallel()
	p := newPull(t, everyChange("require_human_review: true, unless: [{labels: hotfix}, {authors: 'bump[bot]', only_paths: go.mod}]"), "go.mod")
	p.Pull.Labels = []string{"Hotfix"}
	if decision := decide.Pull(p.Facts); !decision.Incomplete || !decision.Questions.Pulls[0].LabelledBy {
		t.Errorf("it does not ask who put on the label: %+v", decision)
	}
	p.read(func(reading *fact.PullReading) { reading.LabelledBy = map[string]gate.Account{"hotfix": admin} })
	p.expect(t, gate.Success, "“Every change” does not apply, because it is labelled hotfix. @dot put on the label Hotfix.", `"login":"dot"`)

	bot := gate.Account{ID: 9, Login: "bump[bot]", Bot: true}
	p.Pull.Labels, p.Pull.Author = nil, bot
	p.Diff.Commits[0].BranchUpdate = true
	p.expect(t, gate.ActionRequired, "was made with “Update branch”")
	p.Diff.Commits[0] = gate.Commit{SHA: head, Author: gate.Identity{Account: bot}}
	p.expect(t, gate.ActionRequired, "has no verified signature")
	p.Diff.Commits[0].Verified, p.Diff.Commits[0].ByGitHub = true, true
	p.expect(t, gate.Success, "all its commits are by @bump[bot]")
	p.Diff.Files = gate.NewFiles([]string{"go.mod", "main.go"})
	p.expect(t, gate.ActionRequired, "it also changes main.go")
	if p.Pull.Author = author; len(p.verdict().Notes) > 0 {
		t.Errorf("an ordinary change is told of exemptions: %q", report.SayEach(p.verdict().Notes))
	}
}
