package decide_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

var (
	jobNames    = []string{"test", "test (b)", "lint", "e2e", "CodeQL", "package", "security review", "human review", "approved", "ben"}
	conclusions = []fact.Conclusion{fact.Success, fact.Success, fact.Success, fact.Failure, fact.Skipped, fact.Cancelled, fact.Unfinished}
	actions     = []string{
		"require_unit_test: true", "require_lint: true", "require_security_scan: true", "require_all_checks: true", `require_checks: ["*e*"]`,
		"require_human_review: true", "require_security_review: true",
	}
)

func pick[T any](t *rapid.T, from ...T) T { return rapid.SampledFrom(from).Draw(t, "choice") }

func upTo(t *rapid.T, most int) int { return rapid.IntRange(0, most).Draw(t, "count") }

func anyPull(test *testing.T, t *rapid.T) *pull {
	asked := rapid.SliceOfNDistinct(rapid.SampledFrom(actions), 1, 3, rapid.ID).Draw(t, "actions")
	return newPull(test, everyChange(strings.Join(asked, ", "))+`reviews: {security: ["@ben", "@acme/security"]}`)
}

func (p *pull) anyCI(t *rapid.T) {
	for range upTo(t, 4) {
		var jobs []string
		for range upTo(t, 4) {
			jobs = append(jobs, pick(t, jobNames...)+"="+string(pick(t, conclusions...)))
		}
		p.workflow(pick(t, "CI", "Review", "Tests"), pick(t, onPull, "push", "schedule"), pick(t, conclusions...), jobs...)
	}
}

// anyClaims adds everything that is only somebody's word: tokens' reports, agents' check runs and people's statuses.
func (p *pull) anyClaims(t *rapid.T) {
	for range upTo(t, 8) {
		switch name := pick(t, jobNames...); upTo(t, 2) {
		case 0:
			p.Mission.Reported = true
			p.enter(fact.Entry{Issuer: pick(t, "ben", "github-actions"), Report: &fact.Report{
				Kind: pick(t, gate.Kinds()...), Label: name, Status: pick(t, gate.Passed, gate.Passed, gate.Failed),
			}})
		case 1:
			p.CI.Runs = append(p.CI.Runs, fact.Run{ID: p.id(), Suite: 999, App: pick(t, "claude", "devin-ai-integration"), Name: name, Conclusion: fact.Success})
		default:
			p.CI.Statuses = append(p.CI.Statuses, fact.Status{ID: p.id(), Context: name, State: "success", Creator: pick(t, author, reviewer, robot)})
		}
	}
}

func (p *pull) anyReviews(t *rapid.T) {
	for range upTo(t, 4) {
		review := p.review(pick(t, reviewer, guard, reader, robot), pick(t, fact.Approved, fact.Approved, fact.ChangesRequested, fact.Dismissed))
		review.Commit = pick(t, head, head, earlier)
	}
}

func TestNoReportOrCheckRunSatisfiesAReview(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(r *rapid.T) {
		p := anyPull(t, r)
		p.anyCI(r)
		p.anyClaims(r)
		for _, requirement := range p.verdict().Requirements {
			if requirement.IsReview() && requirement.State != gate.StateMissing {
				r.Fatalf("%s is %s with no person's word", requirement.Kind, requirement.State)
			}
		}
	})
}

func TestNothingReportedPassesTheCheck(t *testing.T) {
	t.Parallel()
	passes := 0
	rapid.Check(t, func(r *rapid.T) {
		p := anyPull(t, r)
		p.anyCI(r)
		p.anyReviews(r)
		before := p.verdict()
		p.anyClaims(r)
		after := p.verdict()
		if after.Passes() != before.Passes() {
			r.Fatalf("claims turned %s into %s", before.Outcome, after.Outcome)
		}
		for i, requirement := range after.Requirements {
			was := before.Requirements[i].State
			onlyClaimed := was == gate.StateMissing && requirement.State == gate.StateProvisional
			if requirement.State != was && !onlyClaimed {
				r.Fatalf("claims turned %s from %s to %s", requirement.Phrase(), was, requirement.State)
			}
		}
		if after.Passes() {
			passes++
		}
	})
	if passes == 0 {
		t.Error("no generated pull request passed, so the property was half tested")
	}
}

func TestTheOrderOfFactsDoesNotMatter(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(r *rapid.T) {
		p := anyPull(t, r)
		p.anyCI(r)
		p.anyClaims(r)
		p.anyReviews(r)
		states := func() (list []gate.State, outcome gate.Outcome) {
			verdict := p.verdict()
			for _, requirement := range verdict.Requirements {
				list = append(list, requirement.State)
			}
			return list, verdict.Outcome
		}
		want, wantOutcome := states()
		p.CI.Runs, p.CI.Workflows = rapid.Permutation(p.CI.Runs).Draw(r, "runs"), rapid.Permutation(p.CI.Workflows).Draw(r, "workflows")
		p.CI.Statuses, p.Reviews = rapid.Permutation(p.CI.Statuses).Draw(r, "statuses"), rapid.Permutation(p.Reviews).Draw(r, "reviews")
		if got, outcome := states(); !reflect.DeepEqual(got, want) || outcome != wantOutcome {
			r.Fatalf("shuffled: %s %v; in order: %s %v", outcome, got, wantOutcome, want)
		}
	})
}

func BenchmarkDecide(b *testing.B) {
	for _, size := range []struct{ files, checks, policies int }{{12, 20, 2}, {3000, 300, 100}, {3000, 300, 1000}, {3000, 1000, 100}} {
		b.Run(fmt.Sprintf("files=%d/checks=%d/policies=%d", size.files, size.checks, size.policies), func(b *testing.B) {
			policy := everyChange("require_unit_test: true, require_all_checks: true")
			for i := range size.policies - 1 {
				policy += fmt.Sprintf("  - {name: Service %[1]d, when: {paths: [services/s%[1]d/, \"**/gen%[1]d/**\", \"*.x%[1]d\", \"!*.md\"]},"+
					" require_lint: true, require_checks: [\"test (s%[1]d*\"], require_human_review: {from: \"@owner%[1]d\"}}\n", i)
			}
			paths := make([]string, size.files)
			for i := range paths {
				paths[i] = fmt.Sprintf("services/s%d/internal/part%d/file%d.go", i%size.policies, i%7, i)
			}
			p := newPull(b, policy, paths...)
			jobs := make([]string, size.checks)
			for i := range jobs {
				jobs[i] = fmt.Sprintf("test (s%d, linux)=success", i)
			}
			for workflow, jobs := range slices.Collect(slices.Chunk(jobs, 100)) {
				p.workflow(string(rune('A'+workflow)), onPull, fact.Success, jobs...)
			}
			p.review(reviewer, fact.Approved)
			for b.Loop() {
				p.Diff.Files = gate.NewFiles(paths)
				if decision := decide.Pull(p.Facts); len(decision.Verdict.Requirements) < size.policies {
					b.Fatalf("only %d requirements", len(decision.Verdict.Requirements))
				}
			}
		})
	}
}
