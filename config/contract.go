package config

import (
	"errors"
	"fmt"
	"slices"

	"github.com/madebook/madebook/gate"
)

const (
	// maxBodyBytes holds GitHub's longest body: 65,536 characters of four bytes.
	maxBodyBytes = 256 << 10
	// maxScopeCost is for all the scopes of a body together.
	maxScopeCost = 5000
)

// terms is one contract as it was written.
type terms struct {
	proof []gate.Kind
	scope []string
	risk  gate.Band
	cost  int
}

var (
	proofHints   = map[string]string{string(gate.Build): buildHint}
	contractForm = mapping(nil,
		newField("proof", "", listOf(choice(provableKinds, proofHints)), func(t *terms, v []gate.Kind) { t.proof = v }),
		newField("scope", "", somePaths, func(t *terms, v *gate.PathSet) { t.scope, t.cost = v.Patterns(), v.Cost() }),
		newField("risk", "", band, func(t *terms, v gate.Band) { t.risk = v }),
	)
)

// ParseContract reads the madebook blocks in the body of a pull request or an
// issue. from says whose body it is, and becomes each Clause.From and
// Problem.File; lines count in the body. A block with a problem gives no clauses.
func ParseContract(from, markdown string) ([]gate.Clause, []gate.Problem) {
	if !mayHoldBlock(markdown) {
		return nil, nil
	}
	if len(markdown) > maxBodyBytes {
		return nil, problemOnLine(from, 1, fmt.Sprintf("The text is larger than %d KiB.", maxBodyBytes>>10), "Shorten it.")
	}
	if line := tooDeepLine(markdown); line > 0 {
		return nil, problemOnLine(from, line, fmt.Sprintf("Quotes or lists are nested more than %d deep.",
			maxBodyDepth), "Remove the markers that start this line.")
	}
	var clauses []gate.Clause
	var problems []gate.Problem
	cost := 0
	for _, b := range contractBlocks(markdown) {
		written, wrong := b.terms(from)
		problems = append(problems, wrong...)
		if len(problems) > maxProblems {
			break
		}
		cost += written.cost
		found, err := NewClauses(from, written.proof, written.scope, written.risk)
		// The block's values are valid by now, so only their cost can be at fault.
		if err != nil || cost > maxScopeCost {
			tooCostly := fmt.Sprintf("The scope patterns cost more than %d to match.", maxScopeCost)
			problems = append(problems, problemOnLine(from, b.fenceLine, tooCostly, costHint)...)
			break
		}
		clauses = append(clauses, found...)
	}
	return gate.DistinctClauses(clauses), problems
}

func problemOnLine(from string, line int, message, suggestion string) []gate.Problem {
	return []gate.Problem{{File: from, Line: line, Column: 1, Message: message, Suggestion: suggestion}}
}

// terms is empty for a block with problems.
func (b *block) terms(from string) (terms, []gate.Problem) {
	if b.termsOnFence {
		return terms{}, problemOnLine(from, b.fenceLine, "The contract starts on the line that opens the block.",
			"Start it on the next line.")
	}
	written, problems := read(from, b.text, "", contractForm)
	if len(problems) == 0 {
		return written, nil
	}
	for i := range problems {
		problems[i].Line, problems[i].Column = b.place(problems[i].Line, problems[i].Column)
	}
	return terms{}, problems
}

// TermError is a term of a contract that was refused.
type TermError struct {
	// Term is "proof", "scope" or "risk".
	Term    string
	Problem string
}

func (e *TermError) Error() string { return e.Term + ": " + e.Problem }

// NewClauses checks a contract and gives one clause for each kind of proof, one
// for the scope and one for a risk above none. Any part may be empty. The error is a *TermError.
func NewClauses(from string, proof []gate.Kind, scope []string, risk gate.Band) ([]gate.Clause, error) {
	var clauses []gate.Clause
	for _, kind := range proof {
		if err := checkChoice("proof", kind, provableKinds, proofHints); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(clauses, func(c gate.Clause) bool { return c.Proof == kind }) {
			clauses = append(clauses, gate.Clause{Type: gate.ProofClause, Proof: kind, From: from})
		}
	}
	for _, pattern := range scope {
		if found, trapped := findTrap(pattern, pathTraps); trapped {
			return nil, &TermError{"scope", fmt.Sprintf("%.60q %s. %s", pattern, found.fault, found.hint)}
		}
	}
	set, err := newPathSet(scope)
	switch {
	case errors.Is(err, errLeadingNegation):
		return nil, &TermError{"scope", err.Error() + ". " + negationHint}
	case err != nil:
		return nil, &TermError{"scope", err.Error()}
	case set.Cost() > maxScopeCost:
		return nil, &TermError{"scope", fmt.Sprintf("the patterns cost more than %d to match. %s", maxScopeCost, costHint)}
	case len(scope) > 0:
		clauses = append(clauses, gate.Clause{Type: gate.ScopeClause, Scope: set.Patterns(), From: from})
	}
	if risk == "" || risk == gate.BandNone {
		return clauses, nil
	}
	if err := checkChoice("risk", risk, bands, nil); err != nil {
		return nil, err
	}
	return append(clauses, gate.Clause{Type: gate.RiskClause, Risk: risk, From: from}), nil
}

func checkChoice[T ~string](term string, word T, known []T, hints map[string]string) error {
	if slices.Contains(known, word) {
		return nil
	}
	return &TermError{term, fmt.Sprintf("%.60q is not accepted. %s", word, suggest(string(word), texts(known), hints))}
}
