package gate

import (
	"slices"
	"strings"
)

// ClauseType is what a clause of a contract demands.
type ClauseType string

// The types of clause.
const (
	ProofClause ClauseType = "proof"
	ScopeClause ClauseType = "scope"
	RiskClause  ClauseType = "risk"
)

// Clause is one demand of a mission's contract. Clauses only add up: each
// scope clause must hold by itself, so a later one cannot widen an earlier one.
type Clause struct {
	Type  ClauseType `json:"type"`
	Proof Kind       `json:"proof,omitempty"`
	Scope []string   `json:"scope,omitempty"`
	Risk  Band       `json:"risk,omitempty"`

	// From says where it was written: "the pull request's body", "issue #7", "the API".
	From string `json:"from"`
	// By is the GitHub account that wrote it; zero for a token.
	By Account `json:"by,omitzero"`
}

// Key is the same for two clauses that demand the same.
func (c Clause) Key() string {
	return string(c.Type) + ":" + string(c.Proof) + string(c.Risk) + strings.Join(c.Scope, "\n")
}

// DistinctClauses keeps the first of the clauses that demand the same.
func DistinctClauses(clauses []Clause) []Clause {
	var distinct []Clause
	seen := map[string]bool{}
	for _, clause := range clauses {
		if key := clause.Key(); !seen[key] {
			seen[key] = true
			distinct = append(distinct, clause)
		}
	}
	return distinct
}

// Contract is a mission's clauses, with what is wrong in the blocks that they came from.
type Contract struct {
	Clauses  []Clause  `json:"clauses"`
	Problems []Problem `json:"problems,omitempty"`
	// Vouched is set when a person with write access wrote one of the clauses.
	Vouched bool `json:"vouched"`
}

// Proof lists the kinds that the contract asks for.
func (c Contract) Proof() []Kind {
	var kinds []Kind
	for _, clause := range c.Clauses {
		if clause.Type == ProofClause && !slices.Contains(kinds, clause.Proof) {
			kinds = append(kinds, clause.Proof)
		}
	}
	return kinds
}

// Risk is the highest band that the contract names.
func (c Contract) Risk() Band {
	band := BandNone
	for _, clause := range c.Clauses {
		band = band.Higher(clause.Risk)
	}
	return band
}

// violations lists the ways in which the contract is malformed or the change breaks it.
func (c Contract) violations(change *Change) []Blocker {
	var blockers []Blocker
	if len(c.Problems) > 0 {
		first := c.Problems[0]
		blockers = append(blockers, Blocker{
			Type: BrokenContract, Problems: c.Problems,
			Reason: &Reason{Code: ContractMalformed, Name: first.File, Count: first.Line},
		})
	}
	for _, clause := range c.Clauses {
		if clause.Type != ScopeClause {
			continue
		}
		if violation := clause.violation(change); violation != nil {
			broken := &Reason{Code: ScopeBroken, Name: clause.From, Names: clause.Scope, Cause: violation}
			blockers = append(blockers, Blocker{Type: BrokenContract, Reason: broken})
		}
	}
	return blockers
}

func (c Clause) violation(change *Change) *Reason {
	scope, err := NewPathSet(c.Scope)
	if err != nil {
		return &Reason{Code: ScopeUnreadable, Cause: Quote(err.Error())}
	}
	if outside := scope.Outside(change.Files); len(outside) > 0 {
		return &Reason{Code: OutsideScope, Names: outside}
	}
	if change.FilesCapped {
		return Because(ScopeUncheckable)
	}
	return nil
}
