package report_test

import (
	"fmt"

	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

const head = gate.SHA("4f2a9c1d7be03a5586f1e0c2d94b7a6853c1e0fa")

var pull = report.Subject{Repository: "acme/shop", Number: 42, Commit: head, MissionURL: "https://madebook.example.com/missions/17"}

func ci(kind gate.Kind, label string, status gate.Status, rule string) gate.Evidence {
	return gate.Evidence{
		Kind: kind, Label: label, Source: gate.Observed, Status: status, Standing: gate.Current, Rule: rule,
		Provenance: gate.Provenance{Issuer: "github-actions", Attempt: 1}, ArtifactURL: "https://github.com/acme/shop/runs/901",
	}
}

func claim(kind gate.Kind, label string) gate.Evidence {
	return gate.Evidence{
		Kind: kind, Label: label, Source: gate.Reported, Status: gate.Passed, Standing: gate.Current,
		Provenance: gate.Provenance{Issuer: "shop-agent"},
	}
}

func approval(login string) gate.Evidence {
	return gate.Evidence{
		Kind: gate.HumanReview, Label: login, Source: gate.Attested, Status: gate.Passed, Standing: gate.Current,
		Provenance: gate.Provenance{Issuer: login}, ArtifactURL: "https://github.com/acme/shop/pull/42#pullrequestreview-7",
	}
}

func quotes(texts ...string) []*gate.Reason {
	reasons := make([]*gate.Reason, len(texts))
	for i, text := range texts {
		reasons[i] = gate.Quote(text)
	}
	return reasons
}

func with[T any](value T, change func(*T)) T {
	change(&value)
	return value
}

func needs(kind gate.Kind, state gate.State, records ...gate.Evidence) gate.Requirement {
	return gate.Requirement{
		Need: gate.NeedKind, Kind: kind, State: state, Evidence: records,
		Origins: quotes("Every change requires " + kind.Phrase() + "."),
	}
}

func paymentsReview(state gate.State, records ...gate.Evidence) gate.Requirement {
	return with(needs(gate.HumanReview, state, records...), func(r *gate.Requirement) {
		r.From, r.Count, r.Origins = []gate.Principal{"acme/payments"}, 1, quotes("Payments and billing requires human review.")
	})
}

// verdictOf lists the requirements' records in the verdict's evidence, as the gate does.
func verdictOf(outcome gate.Outcome, requirements []gate.Requirement, others ...gate.Evidence) gate.Verdict {
	verdict := gate.Verdict{Outcome: outcome, Requirements: requirements}
	for _, requirement := range requirements {
		verdict.Evidence = append(verdict.Evidence, requirement.Evidence...)
	}
	verdict.Evidence = append(verdict.Evidence, others...)
	return verdict
}

// matrix is a change with the given number of checks, of which the last failed.
func matrix(checks int, name string) gate.Verdict {
	records := make([]gate.Evidence, checks)
	for i := range records {
		records[i] = ci(gate.UnitTest, fmt.Sprintf("CI / test (%d, %s)", checks-i, name), gate.Passed, "the word test")
	}
	records[0].Status = gate.Failed
	return verdictOf(gate.Failure, []gate.Requirement{needs(gate.UnitTest, gate.StateFailed, records...), paymentsReview(gate.StateMissing)})
}

type situation struct {
	subject report.Subject
	verdict gate.Verdict
}

func situations() map[string]situation {
	type list = []gate.Requirement
	unit := with(ci(gate.UnitTest, "CI / test", gate.Passed, "the word test"), func(e *gate.Evidence) {
		e.Counts = &gate.Counts{Passed: 212, Total: 214}
	})
	red := with(unit, func(e *gate.Evidence) {
		e.Status, e.Counts = gate.Failed, &gate.Counts{Passed: 209, Failed: 3, Total: 214}
	})
	lint := ci(gate.Lint, "CI / eslint", gate.Passed, "the word eslint")
	running := ci(gate.UnitTest, "CI / test", gate.NotRun, "the word test")
	testsMissing := verdictOf(gate.ActionRequired, list{needs(gate.UnitTest, gate.StateMissing)})
	stalled := func(stall gate.Stall, workflows ...gate.Workflow) situation {
		return situation{pull, with(testsMissing, func(v *gate.Verdict) { v.Stall, v.Workflows = stall, workflows })}
	}
	queued := func(r *gate.Requirement) { r.PullRequest = 42 }

	return map[string]situation{
		"waiting": {pull, with(verdictOf(gate.InProgress, list{
			needs(gate.UnitTest, gate.StatePending, running), needs(gate.Lint, gate.StateSatisfied, lint), paymentsReview(gate.StateMissing),
		}), func(v *gate.Verdict) { v.Workflows = []gate.Workflow{{Name: "CI"}} })},

		"passed": {pull, verdictOf(gate.Success, list{
			needs(gate.UnitTest, gate.StateSatisfied, with(unit, func(e *gate.Evidence) { e.Attempt = 2 })),
			paymentsReview(gate.StateSatisfied, approval("dana")),
		}, ci(gate.Build, "Pages / preview-site", gate.Failed, "no keyword"), with(red, func(e *gate.Evidence) { e.Standing = gate.Superseded }))},

		"nothing-required": {pull, verdictOf(gate.Success, nil)},

		"failed": {with(pull, func(s *report.Subject) { s.CanOverride = true }), with(verdictOf(gate.Failure, list{
			needs(gate.Lint, gate.StateSatisfied, lint),
			needs(gate.UnitTest, gate.StateFailed, red, claim(gate.UnitTest, "npm test")),
			needs(gate.Browser, gate.StateFailed, with(ci(gate.Browser, "CI / e2e", gate.Passed, "the word e2e"), func(e *gate.Evidence) {
				e.Counts = &gate.Counts{Total: 12}
				e.Settle()
			})),
			needs(gate.TypeCheck, gate.StateFailed, with(ci(gate.TypeCheck, "CI / tsc", gate.Unavailable, "the word tsc"), func(e *gate.Evidence) {
				e.UnavailableReason = gate.Quote("It was cancelled.")
			})),
		}), func(v *gate.Verdict) {
			v.Contradictions = []gate.Contradiction{{Claim: claim(gate.UnitTest, "npm test"), Seen: red}}
		})},

		"skipped": {pull, verdictOf(gate.Failure, list{{
			Need: gate.NeedAllChecks, State: gate.StateFailed, Origins: quotes("Agent work requires all checks."),
			Evidence: []gate.Evidence{with(running, func(e *gate.Evidence) {
				e.Status, e.Reason, e.Detail = gate.Partial, gate.Because(gate.SkippedAfterFailure), gate.Quote("“compile” did not pass in that run.")
			})},
		}})},

		"unrecognised": {pull, verdictOf(gate.InProgress, list{needs(gate.UnitTest, gate.StateMissing)}, ci(gate.Build, "CI / verify", gate.Passed, "no keyword"))},

		"matrix": {pull, matrix(7, "ubuntu")},

		"all-checks-failed": {pull, verdictOf(gate.Failure, list{{
			Need: gate.NeedAllChecks, State: gate.StateFailed, Origins: quotes("Agent work requires all checks."),
			Evidence: []gate.Evidence{ci(gate.Build, "CI / docker", gate.Failed, "no keyword"), lint},
		}})},

		"reviews": {pull, verdictOf(gate.ActionRequired, list{
			with(paymentsReview(gate.StateMissing, approval("dana")), func(r *gate.Requirement) { r.Count, r.Note = 2, quotes("1 of 2 so far.") }),
			with(needs(gate.SecurityReview, gate.StateMissing), func(r *gate.Requirement) {
				r.Origins = quotes("The risk band requires security review.", "The mission's contract requires security review.")
			}),
			{
				Need: gate.NeedCodeOwners, Kind: gate.HumanReview, State: gate.StateMissing, From: []gate.Principal{"acme/data", "lee"},
				Paths: []string{"db/0042_refunds.sql"}, Origins: quotes("Agent work requires a review by code owners."),
			},
		},
			with(approval("kim"), func(e *gate.Evidence) { e.NotCounted = gate.Quote("kim wrote one of the commits.") }),
			with(approval("sam"), func(e *gate.Evidence) { e.Standing, e.NotCounted = gate.Superseded, gate.Quote("They reviewed again.") }),
			with(approval("lee"), func(e *gate.Evidence) {
				e.Standing, e.NotCounted = gate.Revoked, gate.Quote("The review was dismissed.")
			}),
		)},

		"unknown-team": {pull, verdictOf(gate.Failure, list{
			with(paymentsReview(gate.StateFailed), func(r *gate.Requirement) { r.Note = quotes("The team @acme/payments does not exist.") }),
		})},

		"unproven": {pull, verdictOf(gate.ActionRequired, list{
			needs(gate.UnitTest, gate.StateProvisional, with(claim(gate.UnitTest, "jenkins/unit"), func(e *gate.Evidence) {
				e.Issuer, e.Detail = "jenkins-ci", gate.Quote("Anyone with write access can post a status. If this is CI, add jenkins-ci to checks.issuers.")
			})),
			needs(gate.TypeCheck, gate.StateProvisional, with(claim(gate.TypeCheck, "tsc"), func(e *gate.Evidence) { e.Provisional = true })),
			needs(gate.Lint, gate.StateMissing),
			needs(gate.Browser, gate.StateMissing, ci(gate.Browser, "CI / e2e", gate.Partial, "the word e2e")),
			{Need: gate.NeedCheck, Kind: gate.Build, Check: "ledger-replay*", State: gate.StateMissing, Origins: quotes("Payments requires the check ledger-replay*.")},
			{Need: gate.NeedMission, State: gate.StateMissing, Origins: quotes("Agent work requires a mission contract.")},
		})},

		"blocked": {pull, with(verdictOf(gate.Failure, list{
			needs(gate.UnitTest, gate.StateSatisfied, unit),
			with(needs(gate.Browser, gate.StateMissing), func(r *gate.Requirement) { r.Preview = true }),
		}), func(v *gate.Verdict) {
			v.Blockers = []gate.Blocker{
				{Type: gate.PolicyBlock, Reason: gate.Quote("The policy “Release freeze” would block this change: On hold until Monday."), Preview: true},
				{Type: gate.ChangesRequested, Reason: gate.Quote("@dana requested changes."), FrozenRemedy: "Ask dana to approve, or have the review dismissed."},
			}
			v.Notes = quotes("GitHub lists only 3,000 of the changed files, so every policy on paths applies.")
		})},

		"invalid-policy": {pull, gate.Verdict{Outcome: gate.Failure, Blockers: []gate.Blocker{{
			Type: gate.InvalidPolicy, Reason: gate.Quote("This change would break the policy file."), FrozenRemedy: "Correct the lines named.", InChange: true,
			Problems: []gate.Problem{
				{File: ".github/madebook.yml", Line: 3, Column: 5, Message: `Unknown key "require_unit_tests".`, Suggestion: `Did you mean "require_unit_test"?`},
				{File: ".github/madebook.yml", Line: 9, Column: 12, Message: "count must be a number."},
			},
		}}}},

		"waived": {pull, with(verdictOf(gate.Success, list{needs(gate.UnitTest, gate.StateFailed, red)}), func(v *gate.Verdict) {
			v.Waiver = &gate.Waiver{By: gate.Account{Login: "dana"}, Reason: "Checkout is down, see #311", Commit: head}
		})},

		"self-signed": {pull, verdictOf(gate.Success, list{
			needs(gate.HumanReview, gate.StateSatisfied, with(approval("dana"), func(e *gate.Evidence) { e.SelfSigned = true })),
		})},

		"preview-shared": {with(pull, func(s *report.Subject) {
			s.Preview, s.SharedWith = "The base branch is neither the default branch nor protected.", []int{43}
		}), verdictOf(gate.ActionRequired, list{needs(gate.HumanReview, gate.StateMissing)})},

		"merge-group": {report.Subject{Repository: "acme/shop", Commit: head, MergeGroup: true, Members: []int{41, 42}}, verdictOf(gate.ActionRequired, list{
			with(needs(gate.UnitTest, gate.StateMissing), queued), with(paymentsReview(gate.StateMissing), queued),
		})},

		"never-started":     stalled(gate.NeverStarted),
		"not-moving":        stalled(gate.NotMoving, gate.Workflow{Name: "CI"}),
		"awaiting-approval": stalled(gate.AwaitingApproval, gate.Workflow{Name: "CI", Stall: gate.AwaitingApproval}),
		"failed-to-start":   stalled(gate.FailedToStart, gate.Workflow{Name: "CI", Stall: gate.FailedToStart}),
	}
}
