package record

import (
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// IsGatedChange reports whether a record is of a change to a gated branch. It is not where it only continues
// another, or where the merge was into a branch such as a colleague's. gatedBranch says whether Base is gated now.
func IsGatedChange(record *fact.MergeRecord, gatedBranch bool) bool {
	enforced := record.Decided != nil && record.Decided.Preview == ""
	wasGated := enforced || gatedBranch
	return wasGated && record.Continues == 0
}

// HoldOf says what an enforced verdict is waiting for. Where there are several things, it is the one that must
// be dealt with first.
func HoldOf(verdict *gate.Verdict) fact.Hold {
	open := verdict.Enforced(gate.StatePending, gate.StateProvisional, gate.StateMissing)
	objected := func(blocker gate.Blocker) bool { return blocker.Type == gate.ChangesRequested }
	switch {
	case verdict.Passes():
		return ""
	case slices.ContainsFunc(verdict.Enforced(gate.StateFailed), func(r gate.Requirement) bool { return r.IsCI() }):
		return fact.HeldByFailure
	case slices.ContainsFunc(verdict.EnforcedBlockers(), objected):
		return fact.HeldByReview
	case verdict.Outcome == gate.InProgress:
		return fact.HeldByCI
	case verdict.Outcome == gate.Failure:
		return fact.HeldByOther
	case slices.ContainsFunc(open, func(r gate.Requirement) bool { return r.IsReview() }):
		return fact.HeldByReview
	default:
		return fact.HeldByOther
	}
}

// Count is what one change adds to a tally, with the names of its flaky jobs.
func Count(record *fact.MergeRecord) (tally fact.Tally, flaky []string) {
	if record.Type != fact.MergeType {
		return fact.Tally{Pushes: 1}, nil
	}
	one := func(has bool) int64 {
		if has {
			return 1
		}
		return 0
	}
	verdict, evidence := verdictOf(record), record.Evidence()
	flaky = flakyJobs(evidence)
	previewed := record.Decided != nil && record.Decided.Preview != ""
	return fact.Tally{
		Merges: 1, Bypasses: one(record.PastShutGate && !previewed), Overrides: one(len(Overrides(verdict)) > 0),
		Exemptions: one(exemption(record) != ""), Weakened: one(verdict.Tests.Count() > 0), Flaky: one(len(flaky) > 0),
		ClaimsHeld: claimsHeld(evidence, verdict.Contradictions), ClaimsFailed: int64(len(verdict.Contradictions)),
		Held: record.Held,
	}, flaky
}

// flakyJobs names the jobs that failed and then passed, with no change to the commit.
func flakyJobs(evidence []gate.Evidence) []string {
	passed := map[string]bool{}
	for i := range evidence {
		if each := &evidence[i]; each.Source == gate.Observed && each.Status == gate.Passed && each.Standing == gate.Current {
			passed[each.Label] = true
		}
	}
	var flaky []string
	for i := range evidence {
		each := &evidence[i]
		if each.Source == gate.Observed && each.Status == gate.Failed && each.Standing == gate.Superseded && passed[each.Label] {
			flaky = append(flaky, each.Label)
		}
	}
	slices.Sort(flaky)
	return slices.Compact(flaky)
}

// claimsHeld counts the agent's standing claims of a pass that CI bore out. One that CI never tested counts neither way.
func claimsHeld(evidence []gate.Evidence, contradictions []gate.Contradiction) (held int64) {
	passed := map[gate.Kind]bool{}
	for i := range evidence {
		if each := &evidence[i]; each.Source == gate.Observed && each.Status == gate.Passed && each.Counted() {
			passed[each.Kind] = true
		}
	}
	for i := range evidence {
		claim := &evidence[i]
		byToken := claim.Source == gate.Reported && claim.Job == ""
		if !byToken || claim.Status != gate.Passed || claim.Standing != gate.Current || !passed[claim.Kind] {
			continue
		}
		if !slices.ContainsFunc(contradictions, func(found gate.Contradiction) bool { return sameEvent(&found.Claim, claim) }) {
			held++
		}
	}
	return held
}
