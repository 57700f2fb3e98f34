package decide

import (
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// overrideRefusal says why a person may not give an override under some rules, or is nil if they may.
// certain is unset where that is only because GitHub has not said what they are.
func (r *reviewers) overrideRefusal(who gate.Account, override gate.OverrideRules) (why *gate.Reason, certain bool) {
	if len(override.By) == 0 {
		return gate.Because(gate.NobodyMayOverride), true
	}
	if why := r.impersonal(who); why != nil {
		return why, true
	}
	if listed := r.roster.Includes(override.By, who.Login); listed != gate.Yes {
		return &gate.Reason{Code: gate.OverrideNeedsListed, People: override.By}, listed == gate.No
	}
	if !override.AllowAuthor && who.Is(r.Pull.Author) {
		return gate.Because(gate.AuthorMayNotOverride), true
	}
	if !r.permission(who).CanWrite() {
		_, known := r.knownPermission(who.Login)
		return gate.Because(gate.NoWriteAccess), known
	}
	return nil, false
}

// overrideScope says what a person's override would waive: the whole gate where policies is empty, and
// otherwise those policies. The other results are as for overrideRefusal.
func (r *reviewers) overrideScope(who gate.Account, verdict *gate.Verdict) (policies []string, why *gate.Reason, certain bool) {
	if why, certain = r.overrideRefusal(who, r.rules.Override); why == nil {
		return nil, nil, false
	}
	helps := false
	for _, policy := range verdict.Overridable {
		refusal, sure := r.overrideRefusal(who, policy.OverrideRules)
		switch {
		case refusal == nil:
			policies, helps = append(policies, policy.Policy), helps || policy.Holds
		case policy.Holds:
			why, certain = refusal, certain && sure
		}
	}
	switch {
	case helps:
		return policies, nil, false
	case len(policies) > 0:
		return nil, gate.Because(gate.NothingToOverride), certain
	default:
		return nil, why, certain
	}
}

// policyWaiver is the newest override of one policy that holds, or nil.
func (r *reviewers) policyWaiver(policy *gate.Policy) *gate.Waiver {
	for _, entry := range slices.Backward(r.Overrides()) {
		if !slices.Contains(entry.Override.Policies, policy.Name) {
			continue
		}
		if refusal, _ := r.overrideRefusal(entry.By, policy.Override); refusal == nil {
			return newWaiver(entry)
		}
	}
	return nil
}

// waivesNoPolicy reports whether the giver of an override has certainly lost the right to waive any of its policies.
func (r *reviewers) waivesNoPolicy(entry fact.Entry) bool {
	return !slices.ContainsFunc(r.rules.Policies, func(policy gate.Policy) bool {
		if !slices.Contains(entry.Override.Policies, policy.Name) {
			return false
		}
		_, certainlyRefused := r.overrideRefusal(entry.By, policy.Override)
		return !certainlyRefused
	})
}

func newWaiver(entry fact.Entry) *gate.Waiver {
	return &gate.Waiver{By: entry.By, Reason: entry.Override.Reason, Commit: entry.Commit, At: entry.At}
}

// Overrides lists the overrides that have not ended, and were given during the head's present tenure. The newest is last.
func (f *Facts) Overrides() []fact.Entry {
	return slices.DeleteFunc(fact.StandingOverrides(f.Entries), f.isOver)
}

// isOver reports whether an override's tenure has ended, or the review that gave it has been dismissed.
func (f *Facts) isOver(given fact.Entry) bool {
	reading, _ := f.reading()
	dismissed := slices.ContainsFunc(f.Reviews, func(review fact.Review) bool {
		return review.ID == given.Override.Review && review.State == fact.Dismissed
	})
	return dismissed || given.Override.Base != f.Pull.BaseRef || !given.Override.Tenure.Lasts(f.Pull, reading)
}

// CurrentTenure is the tenure that an override given now would be for.
func (f *Facts) CurrentTenure() fact.Tenure {
	reading, _ := f.reading()
	return fact.CurrentTenure(f.Pull, reading)
}

// waiver is the newest override of the whole gate that holds. It also lists those that no longer do, and never may again.
func (r *reviewers) waiver() (waiver *gate.Waiver, lapsed []fact.Entry) {
	for _, entry := range fact.StandingOverrides(r.Entries) {
		if r.isOver(entry) {
			lapsed = append(lapsed, entry)
			continue
		}
		if len(entry.Override.Policies) > 0 {
			if r.waivesNoPolicy(entry) {
				lapsed = append(lapsed, entry)
			}
			continue
		}
		switch refusal, certain := r.overrideRefusal(entry.By, r.rules.Override); {
		case refusal == nil:
			waiver = newWaiver(entry)
		case certain:
			lapsed = append(lapsed, entry)
		}
	}
	return waiver, lapsed
}
