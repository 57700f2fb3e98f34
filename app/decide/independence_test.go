package decide_test

import (
	"strings"
	"testing"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

func TestPushersAndPartnerAgents(t *testing.T) {
	t.Parallel()
	// pushes has the reviewer push the head on top of the author's commit, and approve it.
	pushes := func(tip gate.Commit, merge bool) func(*pull) {
		return func(p *pull) {
			tip.SHA, p.Diff.Commits[0].SHA = head, earlier
			p.Diff.Commits = append(p.Diff.Commits, tip)
			p.Pull.Pushes = []fact.Push{{Before: earlier, After: head, By: reviewer}}
			if merge {
				p.Diff.Pushes = []fact.Push{{Before: earlier, After: head, By: reviewer, Merge: true}}
			}
			p.review(reviewer, fact.Approved)
		}
	}
	askedCodex := func(p *pull) {
		p.Diff.Commits[0].Author = gate.Identity{Email: "242516109+Codex@users.noreply.github.com"}
		p.Diff.Commits[0].CoAuthors = []gate.Identity{{Account: reviewer}}
		p.review(reviewer, fact.Approved)
	}
	policy := everyChange("require_human_review: true")
	tell(t, policy, []story{
		{name: "a commit under no name", want: gate.ActionRequired, tell: pushes(gate.Commit{}, false)},
		{name: "unless contributors may approve", policy: policy + "reviews: {allow_contributors: true}", want: gate.Success, tell: pushes(gate.Commit{}, false)},
		{name: "Update branch", want: gate.Success, tell: pushes(gate.Commit{BranchUpdate: true}, false)},
		{name: "merging another pull request into the branch", want: gate.Success, tell: pushes(gate.Commit{ByGitHub: true}, true)},
		{name: "a commit beneath a branch update", want: gate.ActionRequired, tell: func(p *pull) {
			pushes(gate.Commit{BranchUpdate: true}, false)(p)
			p.Pull.Pushes[0].Before = ""
		}},
		{name: "whoever asked Codex", want: gate.ActionRequired, tell: askedCodex},
	})
}

func TestAListOfCommitsWithoutTheHeadIsIncomplete(t *testing.T) {
	t.Parallel()
	for _, actions := range []string{"require_human_review: true", `block: Not theirs., unless: {authors: ada}`} {
		p := newPull(t, everyChange(actions))
		p.review(reviewer, fact.Approved)
		if !p.verdict().Passes() {
			t.Fatalf("under %s, the whole list does not pass", actions)
		}
		p.Diff.Commits[0].SHA = earlier
		if decision := decide.Pull(p.Facts); decision.Verdict.Passes() || !decision.Questions.Pulls[0].Diff {
			t.Errorf("under %s it is %s, asking %+v", actions, decision.Verdict.Outcome, decision.Questions.Pulls)
		}
	}
}

func (p *pull) withOwners(text string) {
	p.ownedBy(text)
	p.Reading.Teams["acme/solo"] = gate.Team{Members: []string{"ada"}}
	p.Reading.Teams["acme/readers"] = gate.Team{Members: []string{"eli"}}
	p.Reading.Teams["acme/empty"] = gate.Team{}
	p.Reading.Teams["acme/hidden"] = gate.Team{Problem: "It cannot be read."}
}

func TestAnyReviewerStandsInOnlyWhereNoOwnerCouldApprove(t *testing.T) {
	t.Parallel()
	for owners, standsIn := range map[string]bool{
		"@ada": true, "@ghost": true, "@eli": true, "@ada @ghost @eli": true, "@acme/solo": true, "@acme/readers": true,
		"@cy": false, "@ada @cy": false, "@unread": false, "@acme/security": false, "@acme/empty": false,
		"@ada @acme/hidden": false, "@acme/unread": false, "ada@example.com": false,
		// The owner is named on a commit.
		"@dot": false,
	} {
		p := newPull(t, everyChange("require_codeowners_review: true"))
		p.Diff.Commits[0].Author.Account = admin
		if p.withOwners("* " + owners); p.verdict().Passes() {
			t.Errorf("a file of %s passes unreviewed", owners)
		}
		p.review(reviewer, fact.Approved)
		decision := decide.Pull(p.Facts)
		if decision.Verdict.Passes() != standsIn || decision.Incomplete != strings.Contains(owners, "unread") {
			t.Errorf("for %s, another's approval gives %s (incomplete: %t)", owners, decision.Verdict.Outcome, decision.Incomplete)
		}
	}
}

func TestAFlawedCodeOwnersLeavesNothingUnreviewed(t *testing.T) {
	t.Parallel()
	for text, note := range map[string]string{
		"\n":                                    "names no owner",
		"# To do.\n/src/\n":                     "names no owner",
		"# Owners\r\n\r\n/src/ @cy, @dot\r\n":   "CODEOWNERS line 3 ",
		"/docs/ @cy\r/src/[a-z]*.go @dot\r\r\r": "CODEOWNERS line 2 ",
	} {
		p := newPull(t, everyChange("require_codeowners_review: true"))
		p.withOwners(text)
		if verdict := p.verdict(); verdict.Passes() || !strings.Contains(report.Paragraph(verdict.Notes), note) {
			t.Errorf("%q gives %s, with the notes %q", text, verdict.Outcome, report.Paragraph(verdict.Notes))
		}
		if p.review(reviewer, fact.Approved); !p.verdict().Passes() {
			t.Errorf("under %q, an independent review is not enough", text)
		}
	}
	p := newPull(t, everyChange("require_codeowners_review: true"))
	if p.withOwners("/docs/ @cy\n"); !p.verdict().Passes() {
		t.Error("a sound file that leaves the change unowned asks for a review")
	}
}
