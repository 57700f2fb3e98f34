package gate

import (
	"regexp"
	"slices"
)

// Rules is the effective policy of one repository: the built-in policy, the
// organisation's file and the repository's file, layered. It is immutable and
// shared between goroutines.
type Rules struct {
	// Preview is set when the gate is shown and not enforced.
	Preview  bool
	Policies []Policy
	Risk     Risk
	Checks   CheckRules
	Reviews  ReviewRules
	// Agents are lower-case logins and app slugs, without "[bot]", to treat as coding agents.
	Agents []string
	// Guarded paths need a human review. A path in any one of the sets is guarded.
	Guarded    []*PathSet
	Tests      TestRules
	MergeQueue MergeQueueRules
	Override   OverrideRules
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
	// Block, when set, is the message with which the policy shuts the gate.
	Block string
}

// Named lists the people and teams that the policy's reviews and conditions name.
func (p *Policy) Named() []Principal {
	var named []Principal
	for _, required := range p.Requires {
		named = append(named, required.From...)
	}
	for _, condition := range slices.Concat(p.When, p.Unless) {
		named = append(named, condition.Authors...)
	}
	return named
}

// Has reports whether the policy has a requirement of that type.
func (p *Policy) Has(need Need) bool {
	return slices.ContainsFunc(p.Requires, func(required Requirement) bool { return required.Need == need })
}

// Condition holds when every field that is set does.
type Condition struct {
	Paths             *PathSet
	OnlyPaths         *PathSet
	Base              []Glob
	Head              []Glob
	Repositories      []Glob
	Labels            []string
	Authors           []Principal
	Title             *regexp.Regexp
	Agent             *bool
	WeakensTests      *bool
	ChangedLinesOver  *int
	ChangedLinesUnder *int
}

// PathSets lists the condition's path patterns. Those that are not set are nil.
func (k *Condition) PathSets() []*PathSet { return []*PathSet{k.Paths, k.OnlyPaths} }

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
