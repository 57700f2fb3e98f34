package decide_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

func TestWhoseApprovalCounts(t *testing.T) {
	t.Parallel()
	review := everyChange("require_human_review: true")
	contributed := func(p *pull) {
		p.Diff.Commits[0].Committer.Account = reviewer
		p.review(reviewer, fact.Approved)
	}
	seenOn := func(p *pull, sha gate.SHA, base, patches string, commits ...gate.Commit) {
		p.Seen[fact.DiffKey{Number: 7, Head: sha, BaseRef: base}] = &decide.Diff{Diff: fact.Diff{Patches: patches, Commits: commits}}
	}
	rebased := func(patches string) func(*pull) {
		return func(p *pull) {
			p.review(reviewer, fact.Approved).Commit = earlier
			p.Diff.Patches, p.Diff.PatchesAsked = "same", true
			seenOn(p, earlier, "main", patches)
		}
	}
	tell(t, review, []story{
		{name: "a writer's", want: gate.Success, tell: func(p *pull) { p.review(reviewer, fact.Approved) }},
		{name: "not a reader's", want: gate.ActionRequired, tell: func(p *pull) { p.review(reader, fact.Approved) }},
		{name: "not a bot's", want: gate.ActionRequired, tell: func(p *pull) { p.review(robot, fact.Approved) }},
		{name: "not a deleted account's", want: gate.ActionRequired, tell: func(p *pull) { p.review(gate.Account{ID: 10137, Login: "ghost"}, fact.Approved) }},
		{name: "not a listed agent's", policy: review + "agents: [BEN]", want: gate.ActionRequired, tell: func(p *pull) { p.review(reviewer, fact.Approved) }},
		{name: "not a committer's", want: gate.ActionRequired, tell: contributed},
		{name: "unless the policy allows it", policy: review + "reviews: {allow_contributors: true}", want: gate.Success, tell: contributed},
		{name: "or they only updated the branch", want: gate.Success, tell: func(p *pull) {
			contributed(p)
			p.Diff.Commits[0].BranchUpdate = true
		}},
		{name: "not that of whoever asked the agent", want: gate.ActionRequired, tell: func(p *pull) {
			p.Pull.Author, p.Diff.Commits[0].CoAuthors = robot, []gate.Identity{{Account: reviewer}}
			p.review(reviewer, fact.Approved)
		}},
		{name: "not while commits are unlisted", want: gate.ActionRequired, tell: func(p *pull) {
			p.Diff.Commits = nil
			p.review(reviewer, fact.Approved)
		}},
		{name: "not before GitHub confirms it", want: gate.ActionRequired, tell: func(p *pull) {
			delete(p.Reading.Pulls[7].Reviewers, p.review(reviewer, fact.Approved).ID)
		}},
		{name: "no earlier approval comes back after a dismissal", want: gate.ActionRequired, tell: func(p *pull) {
			p.review(reviewer, fact.Approved)
			p.review(reviewer, fact.Dismissed)
		}},
		{name: "a request for changes blocks from an old commit", want: gate.Failure, tell: func(p *pull) {
			p.review(guard, fact.ChangesRequested).Commit = earlier
			p.review(reviewer, fact.Approved)
		}},
		{name: "a reader's does not", want: gate.Success, tell: func(p *pull) {
			p.review(reader, fact.ChangesRequested)
			p.review(reviewer, fact.Approved)
		}},
		{name: "an unconfirmed one shuts the gate without failing it", want: gate.InProgress, tell: func(p *pull) {
			p.review(reviewer, fact.Approved)
			delete(p.Reading.Pulls[7].Reviewers, p.review(reader, fact.ChangesRequested).ID)
		}},
		{name: "one that was seen given counts again when the branch returns to its commit", want: gate.Success, tell: func(p *pull) {
			reading := p.Reading.Pulls[7]
			reading.ForcePushedAt = p.review(reviewer, fact.Approved).SubmittedAt + 1
			p.Reading.Pulls[7] = reading
		}},
		{name: "one that was not may have been moved there", want: gate.ActionRequired, tell: func(p *pull) {
			reading, approval := p.Reading.Pulls[7], p.review(reviewer, fact.Approved)
			reading.ForcePushedAt, approval.Witnessed = approval.SubmittedAt+1, false
			p.Reading.Pulls[7] = reading
		}},
		{name: "a fork's branch name exempts from nothing", policy: everyChange("require_human_review: true, unless: {head: change}"), want: gate.ActionRequired, tell: func(p *pull) {
			p.Pull.Fork = true
		}},
		{name: "a stack's base is the base that policies see", policy: review + "  - {name: Freeze, when: {base: release}, block: Frozen.}\n", want: gate.Failure, tell: func(p *pull) {
			reading := p.Reading.Pulls[7]
			reading.Target, reading.Protected = "release", true
			p.Reading.Pulls[7] = reading
		}},
		{name: "one found by a read must be younger than the head", want: gate.ActionRequired, tell: func(p *pull) {
			found := p.review(reviewer, fact.Approved)
			found.Witnessed, found.SubmittedAt = false, pushed
		}},
		{name: "and counts if it is", want: gate.Success, tell: func(p *pull) { p.review(reviewer, fact.Approved).Witnessed = false }},
		{name: "not after a retarget that brings in commits", want: gate.ActionRequired, tell: func(p *pull) {
			p.review(reviewer, fact.Approved).Base = "side"
			seenOn(p, head, "side", "")
		}},
		{name: "but after one that does not", want: gate.Success, tell: func(p *pull) {
			p.review(reviewer, fact.Approved).Base = "side"
			seenOn(p, head, "side", "", p.Diff.Commits...)
		}},
		{name: "not over a rebase", want: gate.ActionRequired, tell: rebased("same")},
		{name: "unless the policy keeps it", policy: review + "reviews: {keep_if_unchanged: true}", want: gate.Success, tell: rebased("same")},
		{name: "and only for the same diff", policy: review + "reviews: {keep_if_unchanged: true}", want: gate.ActionRequired, tell: rebased("other")},
		{name: "one person is one review", policy: everyChange("require_human_review: {count: 2}"), want: gate.ActionRequired, tell: func(p *pull) {
			p.review(reviewer, fact.Approved)
			p.attest(reviewer, gate.HumanReview)
		}},
		{name: "a count in preview does not raise an enforced one", policy: review + "  - {name: Soon, preview: true, require_human_review: {count: 2}}\n", want: gate.Success, tell: func(p *pull) {
			p.review(reviewer, fact.Approved)
		}},
	})
}

func TestExplicitAttestations(t *testing.T) {
	t.Parallel()
	security := everyChange("require_security_review: true")
	listed := security + `reviews: {security: ["@acme/security"]}`
	solo := func(p *pull) {
		p.Pull.Author, p.Diff.Commits[0] = admin, gate.Commit{SHA: head, Author: gate.Identity{Account: admin}}
		p.attest(admin, gate.SecurityReview)
	}
	tell(t, security, []story{
		{name: "with nobody listed, an admin's approval is no security review", want: gate.ActionRequired, tell: func(p *pull) { p.review(admin, fact.Approved) }},
		{name: "an admin's signature is", want: gate.Success, tell: func(p *pull) { p.attest(admin, gate.SecurityReview) }},
		{name: "a writer's is not", want: gate.ActionRequired, tell: func(p *pull) { p.attest(reviewer, gate.SecurityReview) }},
		{name: "a listed member's approval is", policy: listed, want: gate.Success, tell: func(p *pull) { p.review(guard, fact.Approved) }},
		{name: "an unlisted admin's signature is not", policy: listed, want: gate.ActionRequired, tell: func(p *pull) { p.attest(admin, gate.SecurityReview) }},
		{name: "leaving the team outranks a read", policy: listed, want: gate.ActionRequired, tell: func(p *pull) {
			p.review(guard, fact.Approved)
			p.Revocations = []fact.AccessRevocation{{AccessChange: fact.AccessChange{Team: "acme/security", Login: guard.Login}, Until: p.Now.Add(timing.UsualLag)}}
		}},
		{name: "it can be withdrawn", want: gate.ActionRequired, tell: func(p *pull) {
			p.attest(admin, gate.SecurityReview)
			p.enter(fact.Entry{By: admin, Attestation: &fact.Attestation{Kind: gate.SecurityReview, Withdrawn: true}})
		}},
		{name: "an admin cannot sign their own change", want: gate.ActionRequired, tell: solo},
		{name: "unless nobody else could", want: gate.Success, tell: func(p *pull) {
			solo(p)
			p.Reading.Writers.People = []gate.Account{admin, robot}
		}},
	})
}

func TestOverride(t *testing.T) {
	t.Parallel()
	waive := func(who gate.Account, base string) func(*pull) {
		return func(p *pull) {
			p.workflow("CI", onPull, fact.Failure, "test=failure")
			p.enter(fact.Entry{By: who, Override: &fact.Override{Reason: "Outage.", Base: base}})
		}
	}
	tests := everyChange("require_unit_test: true")
	tell(t, tests+`override: {by: ["@ada", "@ben", "@eli"]}`, []story{
		{name: "by a listed person", want: gate.Success, tell: waive(reviewer, "main")},
		{name: "not by another", want: gate.Failure, tell: waive(admin, "main")},
		{name: "not by the author", want: gate.Failure, tell: waive(author, "main")},
		{name: "not without write access", want: gate.Failure, tell: waive(reader, "main")},
		{name: "not for another base", want: gate.Failure, tell: waive(reviewer, "side")},
		{name: "not unless the policy sets it", policy: tests, want: gate.Failure, tell: waive(reviewer, "main")},
	})
}

func TestRequirementsNameEveryOrigin(t *testing.T) {
	t.Parallel()
	p := newPull(t, `
policies:
  - {name: Every change, require_human_review: true}
  - {name: Payments and billing, when: {paths: payments/}, require_human_review: {from: "@acme/security"}}
risk: {default: human_review}
`, "payments/card.go", ".github/workflows/ci.yml")
	p.Clauses = []gate.Clause{{Type: gate.ProofClause, Proof: gate.HumanReview}}
	var got [][]string
	for _, requirement := range p.verdict().Requirements {
		got = append(got, report.SayEach(requirement.Origins))
	}
	want := [][]string{{
		"The mission contract requires human review.", "Every change requires human review.", "The human_review risk band requires human review.",
		"A change to .github/workflows/ci.yml, which is guarded, requires human review.",
	}, {"Payments and billing requires human review."}}
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("origins are %q, want %q", got, want)
	}
}

func TestTooLittleKnownNeverPasses(t *testing.T) {
	t.Parallel()
	for name, forget := range map[string]func(*pull){
		"no policy":      func(p *pull) { p.Policy = nil },
		"no reading":     func(p *pull) { p.Reading = nil },
		"no diff":        func(p *pull) { p.Diff = nil },
		"another base":   func(p *pull) { p.Pull.BaseRef = "release" },
		"an older diff":  func(p *pull) { p.Diff.Size.Files++ },
		"no code owners": func(p *pull) { p.Policy = newPull(t, everyChange("require_codeowners_review: true")).Policy },
	} {
		p := newPull(t, everyChange("require_human_review: true"))
		if p.review(reviewer, fact.Approved); !p.verdict().Passes() {
			t.Fatal("the fixture does not pass")
		}
		forget(p)
		if decision := decide.Pull(p.Facts); decision.Verdict.Passes() || !decision.NotLoaded || !decision.Incomplete {
			t.Errorf("%s: %s, blind %t, incomplete %t", name, decision.Verdict.Outcome, decision.NotLoaded, decision.Incomplete)
		}
	}
}

func TestAPrivateIssuesContractStaysOutOfAPublicVerdict(t *testing.T) {
	t.Parallel()
	issue := fact.Issue{Name: "acme/plans#1", Secret: true, Body: fact.NewBody("```madebook\nscope: [takeover/]\n```", admin)}
	if clauses, problems := decide.Clauses(fact.Pull{}, []fact.Issue{issue}); len(clauses)+len(problems) != 0 {
		t.Errorf("clauses %+v, problems %+v", clauses, problems)
	}
	p := newPull(t, everyChange("require_human_review: true"))
	reading := p.Reading.Pulls[7]
	reading.Issues = []fact.Issue{issue}
	p.Reading.Pulls[7] = reading
	verdict := p.verdict()
	broken := slices.ContainsFunc(verdict.EnforcedBlockers(), func(blocker gate.Blocker) bool { return blocker.Type == gate.BrokenContract })
	if said := fmt.Sprint(verdict); !broken || strings.Contains(said, "takeover") || strings.Contains(said, "plans") {
		t.Errorf("verdict %s", said)
	}
}
