package decide_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

// changing replaces the files of the change.
func (p *pull) changing(paths ...string) { p.Diff.Paths, p.Diff.Files = paths, gate.NewFiles(paths) }

// ownedBy gives the base branch a CODEOWNERS file, or with "" none.
func (p *pull) ownedBy(text string) {
	reading := p.Reading.Pulls[7]
	reading.CodeOwners = &fact.File{}
	p.Reading.Pulls[7] = reading
	if text != "" {
		p.CodeOwners = gate.ParseCodeOwners([]byte(text))
	}
}

func (p *pull) passUnitTests() { p.workflow("CI", "pull_request", fact.Success, "unit tests=success") }

func TestUnlistedFilesCountAgainstTheChange(t *testing.T) {
	t.Parallel()
	capped := func(more func(*pull)) func(*pull) {
		return func(p *pull) {
			p.passUnitTests()
			p.Diff.PathsCapped = true
			more(p)
		}
	}
	approved := func(p *pull) { p.review(reviewer, fact.Approved) }
	tests := everyChange("require_unit_test: true")
	tell(t, tests, []story{
		{name: "they may be guarded", want: gate.ActionRequired, tell: capped(func(*pull) {})},
		{name: "which a review settles", want: gate.Success, tell: capped(approved)},
		{name: "they may be out of scope", want: gate.Failure, tell: capped(func(p *pull) {
			approved(p)
			p.Clauses = []gate.Clause{{Type: gate.ScopeClause, Scope: []string{"src/"}}}
		})},
		{name: "they may be anyone's", policy: everyChange("require_codeowners_review: true"), want: gate.ActionRequired, tell: capped(func(p *pull) {
			approved(p)
			p.ownedBy("/src/ @ben\n/billing/ @cy\n")
		})},
		{name: "uncounted, they may be any size", policy: tests + "  - {name: Large, when: {changed_lines_over: 1000}, block: Split it.}", want: gate.Failure, tell: capped(func(p *pull) {
			approved(p)
			reading := p.Reading.Pulls[7]
			reading.Size = fact.Size{Commits: 1}
			p.Reading.Pulls[7], p.Diff.Size = reading, reading.Size
		})},
	})
}

func TestAnUnusableCodeOwnersFileNeverWaivesTheReview(t *testing.T) {
	t.Parallel()
	const notText = "* @cy\x00"
	owned := func(text string, approved bool, paths ...string) func(*pull) {
		return func(p *pull) {
			p.ownedBy(text)
			p.changing(paths...)
			if approved {
				p.review(reviewer, fact.Approved)
			}
		}
	}
	tell(t, everyChange("require_codeowners_review: true"), []story{
		{name: "without one, a review is needed", want: gate.ActionRequired, tell: owned("", false, "a.go")},
		{name: "and anyone's will do", want: gate.Success, tell: owned("", true, "a.go")},
		{name: "a broken one blocks", want: gate.Failure, tell: owned(notText, true, "a.go")},
		{name: "but not its repair", want: gate.Success, tell: owned(notText, true, ".github/CODEOWNERS")},
		{name: "unless that brings more", want: gate.Failure, tell: owned(notText, true, ".github/CODEOWNERS", "a.go")},
	})
}

func TestAnAttestationCanStopCounting(t *testing.T) {
	t.Parallel()
	for want, after := range map[string]func(*pull){
		"They attested again.":              func(p *pull) { p.attest(reviewer, gate.HumanReview) },
		"They have since requested changes": func(p *pull) { p.review(reviewer, fact.ChangesRequested) },
		"The base branch has changed since": func(p *pull) { p.Entries[0].Attestation.Base = "release" },
		"A bot cannot attest.":              func(p *pull) { p.Entries[0].By = robot },
		"The account no longer exists.":     func(p *pull) { p.Entries[0].By = gate.Account{} },
		"They do not have write access.":    func(p *pull) { p.Entries[0].By = reader },
	} {
		p := newPull(t, everyChange("require_human_review: true"))
		p.attest(reviewer, gate.HumanReview)
		after(p)
		if first := p.verdict().Evidence[0]; first.Counted() || !strings.HasPrefix(report.Say(first.NotCounted), want) {
			t.Errorf("want %q, got %+v", want, first)
		}
	}
}

func TestATeamTooLargeToListIsAskedAboutTheReviewer(t *testing.T) {
	t.Parallel()
	for _, asked := range [][]string{nil, {"ben"}} {
		p := newPull(t, everyChange(`require_human_review: {from: "@acme/all"}`))
		p.Reading.Teams["acme/all"] = gate.Team{Large: true, Only: asked}
		p.review(reviewer, fact.Approved)
		if decision := decide.Pull(p.Facts); decision.Verdict.Passes() || decision.Incomplete != (asked == nil) {
			t.Errorf("having asked about %q: %s, incomplete %t", asked, decision.Verdict.Outcome, decision.Incomplete)
		}
	}
}

func TestWhatCannotBeReadBlocks(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[gate.BlockerType]func(*pull){
		gate.BrokenContract: func(p *pull) { p.Pull.Body = fact.NewBody("```madebook\nprof: [lint]\n```", author) },
		gate.InvalidPolicy: func(p *pull) {
			both := append(p.Policy.Repository.Files, decide.ParsePolicy(".github/madebook.yaml", nil))
			p.Policy = decide.NewPolicy(p.Repo, decide.Source{}, decide.Source{Files: both}, false)
		},
	} {
		p := newPull(t, everyChange("require_unit_test: true"))
		p.passUnitTests()
		spoil(p)
		if verdict := p.verdict(); verdict.Outcome != gate.Failure || len(verdict.Blockers) != 1 || verdict.Blockers[0].Type != want {
			t.Errorf("want %s, got %s with %+v", want, verdict.Outcome, verdict.Blockers)
		}
	}
}

func TestAMergeGroupHonoursOnlyTheOverriddenMembersWaiver(t *testing.T) {
	t.Parallel()
	policy := everyChange("require_unit_test: true") + `override: {by: "@ben"}`
	waived, tested, group := newPull(t, policy), newPull(t, policy), newPull(t, policy)
	waived.enter(fact.Entry{By: reviewer, Override: &fact.Override{Reason: "outage", Base: "main"}})
	tested.passUnitTests()
	members := []decide.Member{{Pull: waived.Pull, Decision: decide.Pull(waived.Facts)}, {Pull: tested.Pull, Decision: decide.Pull(tested.Facts)}}
	queued := fact.Group{CreatedAt: pushed}

	alone := decide.Group(group.Commit, queued, members[:1]).Verdict
	if !alone.Passes() || !slices.Equal(report.SayEach(alone.Notes), []string{"The gate of pull request 7 was overridden by ben."}) {
		t.Errorf("alone: %s, with the notes %q", alone.Outcome, report.SayEach(alone.Notes))
	}
	if together := decide.Group(group.Commit, queued, members).Verdict; together.Outcome != gate.InProgress {
		t.Errorf("with a member that needs CI again: %s", together.Outcome)
	}
}
