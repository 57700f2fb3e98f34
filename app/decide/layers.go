package decide

import (
	"slices"
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// enforced is the policy of a branch that requires the check, which is never in preview.
func (p *Policy) enforced() *Policy {
	if p.whereRequired != nil {
		return p.whereRequired
	}
	return p
}

// under is a copy of the facts with another policy.
func (f *Facts) under(policy *Policy) *Facts {
	facts, commit := *f, *f.Commit
	facts.Commit, commit.Policy = &commit, policy
	return &facts
}

// inForce is the facts under the policy that applies to the base branch.
func (f *Facts) inForce() *Facts {
	if f.Policy == nil || f.Policy.whereRequired == nil {
		return f
	}
	if reading, _ := f.reading(); reading.RequiresCheck() {
		return f.under(f.Policy.whereRequired)
	}
	return f
}

// layeredCI reads CI under the rules, and again for each layer whose settings for that differ. Each reading also
// gets the evidence in rest. The function returned adds their questions to a decision, once that has its verdict.
func layeredCI(rules *gate.Rules, read func(*gate.Rules) ciResults, rest gate.Record) (gate.Record, func(*Decision)) {
	var steps []stepsQuestion
	under := func(rules *gate.Rules) gate.Record {
		ci, record := read(rules), rest
		steps = append(steps, ci.steps)
		record.Evidence, record.Workflows, record.WholeRuns = slices.Concat(ci.evidence, rest.Evidence), ci.workflows, ci.wholeRuns
		return record
	}
	record := under(rules)
	if rules.ForOrganisation != nil {
		record.ForOrganisation = new(under(rules.ForOrganisation))
	}
	if rules.ForRepository != nil {
		record.ForRepository = new(under(rules.ForRepository))
	}
	return record, func(decision *Decision) {
		for _, each := range steps {
			each.addTo(decision)
		}
	}
}

// lacksLabeller reports whether a read could say who put on a label that exempts the change.
func lacksLabeller(verdict *gate.Verdict, reading fact.PullReading) bool {
	for _, exemption := range verdict.Exemptions {
		if _, read := reading.LabelledBy[strings.ToLower(exemption.Label)]; exemption.Label != "" && !read {
			return true
		}
	}
	return false
}
