package gate

import (
	"slices"
	"sync"
)

// collectRequirements is the union of what the contract, the fired policies, the risk band, the guarded paths and weakened tests
// ask for.
func (v *Verdict) collectRequirements(c *Case) ([]Requirement, []Blocker, Band) {
	required := requirementSet{security: c.Rules.Reviews.Security}
	for _, kind := range c.Contract.Proof() {
		required.requireKind(Reason{Code: RequiredByContract}, kind)
	}
	blockers := required.requireForPolicies(c, v)
	band := c.Rules.Risk.Band(c.Change).Higher(c.Contract.Risk())
	required.requireForBand(band)
	required.requireForGuarded(c.Rules.Guarded, c.Change)
	required.askForWeakened(c.Rules.Tests, c.Change)
	return required.sorted(), blockers, band
}

// requireForPolicies adds what the fired policies require, notes exemptions on the verdict, and returns the blockers.
func (s *requirementSet) requireForPolicies(c *Case, v *Verdict) []Blocker {
	var blockers []Blocker
	owners := sync.OnceValue(c.ownerReviews)
	for i := range c.Rules.Policies {
		policy := &c.Rules.Policies[i]
		if !v.applies(policy, c.Change.seenBy(policy.Layer)) || v.overridden(policy, c) {
			continue
		}
		var asks []Requirement
		for _, ask := range policy.Requires {
			switch {
			case c.excusesTests(policy, ask):
			case ask.Need != NeedCodeOwners:
				asks = append(asks, ask)
			case c.CodeOwners.Problem() == nil || repairsCodeOwners(c.Change):
				asks = append(asks, owners()...)
			default:
				unusable := &Reason{Code: CodeOwnersUnusable, Cause: c.CodeOwners.Problem()}
				blockers = append(blockers, Blocker{Type: InvalidPolicy, Reason: unusable, Preview: policy.Preview})
			}
		}
		for _, ask := range asks {
			ask.Preview, ask.OfOrganisation = policy.Preview, policy.Layer == Organisation
			if ask.OfOrganisation {
				ask.KindsSetBy = c.Rules.KindsSetBy
			}
			s.ask(Reason{Code: RequiredByPolicy, Name: policy.Name}, ask)
		}
		if policy.Block != "" {
			blockers = append(blockers, policy.blocker())
		}
	}
	return blockers
}

// excusesTests reports whether the built-in policy lets a change off unit tests. A policy that somebody wrote never does.
func (c *Case) excusesTests(policy *Policy, ask Requirement) bool {
	return c.BaseRunsNoTests && policy.Layer == BuiltIn && ask.Kind == UnitTest
}

// testsWereExcused reports whether the change was let off unit tests, and none ran or are required all the same.
func (c *Case) testsWereExcused(required []Requirement) bool {
	spared := slices.ContainsFunc(c.Rules.Policies, func(policy Policy) bool {
		return slices.ContainsFunc(policy.Requires,
			func(ask Requirement) bool { return c.excusesTests(&policy, ask) }) && policy.Fires(c.Change)
	})
	if !spared || slices.ContainsFunc(required, func(r Requirement) bool { return r.Kind == UnitTest }) {
		return false
	}
	return !slices.ContainsFunc(c.Evidence, func(e Evidence) bool {
		return e.Kind == UnitTest && e.Source == Observed && e.Counted() && e.Status != Partial
	})
}

func (s *requirementSet) requireForBand(band Band) {
	origin := Reason{Code: RequiredByRisk, Name: string(band)}
	if band != BandNone {
		s.requireKind(origin, HumanReview)
	}
	if band == BandSecurity {
		s.requireKind(origin, SecurityReview)
	}
}

func (s *requirementSet) requireForGuarded(sets []*PathSet, change *Change) {
	for _, guarded := range sets {
		if paths := guarded.Inside(change.Files); len(paths) > 0 {
			s.requireKind(Reason{Code: RequiredByGuardedPath, Names: paths}, HumanReview)
		} else if change.FilesCapped {
			s.requireKind(Reason{Code: RequiredByUnlistedPath}, HumanReview)
		}
	}
}

func (p *Policy) blocker() Blocker {
	reason := &Reason{Code: BlockedByPolicy, Name: p.Name, Cause: Quote(p.Block)}
	if p.Preview {
		reason.Code = BlockedByPreview
	}
	return Blocker{Type: PolicyBlock, Reason: reason, Preview: p.Preview}
}
