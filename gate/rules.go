package gate

import "slices"

// Rules is the effective policy of one repository: the built-in policy, the
// organisation's file and the repository's file, layered. It is immutable and
// shared between goroutines.
type Rules struct {
	// Preview is set when the gate is shown and not enforced.
	Preview bool
	// WhereRequired replaces rules in preview on a branch that requires the check.
	WhereRequired *Rules
	Policies      []Policy
	Risk          Risk
	Checks        CheckRules
	Reviews       ReviewRules
	// Agents are lower-case logins and app slugs, without "[bot]", to treat as coding agents.
	Agents []string
	// Guarded paths need a human review. A path in any one of the sets is guarded.
	Guarded    []*PathSet
	Tests      TestRules
	MergeQueue MergeQueueRules
	Override   OverrideRules

	// ForOrganisation, if set, is how to read CI for the organisation's requirements. ForRepository is a second
	// reading that the repository's own must also hold under. Only their Checks and Agents are set.
	ForOrganisation, ForRepository *Rules
	// IssuersSetBy and KindsSetBy are Organisation where only its file can set these for its requirements.
	IssuersSetBy, KindsSetBy Layer
	// Notices say which settings have no effect, and why.
	Notices []*Reason
}

// Layer is the file that a rule comes from.
type Layer string

// The layers.
const (
	BuiltIn      Layer = "built-in"
	Organisation Layer = "organisation"
	Repository   Layer = "repository"
)

// Policy asks for evidence when its conditions hold.
type Policy struct {
	Name  string
	Layer Layer
	// When is empty for a policy that applies to every change. A list holds when any of it does.
	When   []Condition
	Unless []Condition
	// Preview policies are shown and not enforced.
	Preview bool

	// Requires lists what it asks for, not yet judged. A NeedCodeOwners stands for the owners of whatever is changed.
	Requires []Requirement
	// Override says who may waive this one policy.
	Override OverrideRules
	// Block, when set, is the message with which the policy shuts the gate.
	Block string
}

// Named lists the people and teams that the policy's reviews, conditions and override name.
func (p *Policy) Named() []Principal {
	named := slices.Clone(p.Override.By)
	for _, required := range p.Requires {
		named = append(named, required.Named()...)
	}
	for _, condition := range slices.Concat(p.When, p.Unless) {
		named = append(named, condition.Authors...)
	}
	return named
}

// AsksAnything reports whether the policy can hold up a change.
func (p *Policy) AsksAnything() bool { return len(p.Requires) > 0 || p.Block != "" }

// Has reports whether the policy has a requirement of that type.
func (p *Policy) Has(need Need) bool {
	return slices.ContainsFunc(p.Requires, func(required Requirement) bool { return required.Need == need })
}

// Band is how much review a change's risk calls for.
type Band string

// The bands, lowest first.
const (
	BandNone     Band = "none"
	BandHuman    Band = "human_review"
	BandSecurity Band = "security_review"
)

// Higher returns the stricter of two bands.
func (b Band) Higher(other Band) Band {
	switch {
	case b == BandSecurity || other == BandSecurity:
		return BandSecurity
	case b == BandHuman || other == BandHuman:
		return BandHuman
	default:
		return BandNone
	}
}

// Risk puts a change in the highest band that matches.
type Risk struct {
	Default  Band
	Human    []Condition
	Security []Condition
}

// CheckRules says how to read a repository's checks.
type CheckRules struct {
	Kinds  []KindRule
	Ignore []Glob
	// Issuers are lower-case logins and app slugs, without "[bot]", that count as CI.
	Issuers     []string
	OnlyIssuers bool
}

// KindRule gives the checks whose name matches one or more kinds, never a review kind.
type KindRule struct {
	Name  Glob
	Kinds []Kind
}

// ReviewRules says whose approval counts, and for how long.
type ReviewRules struct {
	Security          []Principal
	AllowContributors bool
	KeepIfUnchanged   bool
}

// MergeQueueRules says which CI requirements must pass again on a merge group's commit.
type MergeQueueRules struct {
	// Narrowed is set when only the kinds in Require must; otherwise all must.
	Narrowed bool
	Require  []Kind
	// ByOrganisation is set where the narrowing is not the repository's own. What that requires must then still not fail.
	ByOrganisation bool
}

// OverrideRules says who may waive the gate. With nobody in By, nobody may.
type OverrideRules struct {
	By          []Principal
	AllowAuthor bool
}

// Problem is a mistake in a file that a person wrote. Line and Column count from 1.
type Problem struct {
	File       string `json:"file"`
	Line       int    `json:"line"`
	Column     int    `json:"column"`
	Message    string `json:"message"`
	Suggestion string `json:"suggestion,omitempty"`
}
