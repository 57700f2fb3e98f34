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

// layeredCI is CI as the rules read it, and again as each layer whose settings for that differ reads it.
type layeredCI []*expectations

// readLayers also gives the record for the gate. Each of its layers gets the evidence in rest.
func readLayers(rules *gate.Rules, read func(*gate.Rules) *expectations, rest []gate.Evidence) (layers layeredCI, record gate.Record) {
	under := func(rules *gate.Rules) gate.Record {
		ci := read(rules)
		layers, ci.record.Evidence = append(layers, ci), slices.Concat(ci.evidence, rest)
		return ci.record
	}
	record = under(rules)
	if rules.ForOrganisation != nil {
		record.ForOrganisation = new(under(rules.ForOrganisation))
	}
	if rules.ForRepository != nil {
		record.ForRepository = new(under(rules.ForRepository))
	}
	return layers, record
}

// ask adds the layers' questions to a decision that has its verdict.
func (l layeredCI) ask(decision *Decision) {
	for _, layer := range l {
		layer.ask(decision)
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
