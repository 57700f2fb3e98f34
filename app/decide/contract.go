package decide

import (
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

func (r *reviewers) contract() gate.Contract {
	contract := gate.Contract{Clauses: gate.DistinctClauses(r.Clauses)}
	_, contract.Problems = Clauses(r.Pull, r.reading.Issues)
	if !slices.ContainsFunc(r.rules.Policies, func(policy gate.Policy) bool { return policy.Has(gate.NeedMission) }) {
		return contract
	}
	// Every author is asked about, so that one read learns the access of them all.
	for _, clause := range r.Clauses {
		if r.impersonal(clause.By) == nil && r.permission(clause.By).CanWrite() {
			contract.Vouched = true
		}
	}
	return contract
}

// Clauses reads the contract blocks in a pull request's body and in the issues that it closes.
func Clauses(pull fact.Pull, issues []fact.Issue) ([]gate.Clause, []gate.Problem) {
	var clauses []gate.Clause
	var problems []gate.Problem
	read := func(from string, body fact.Body) {
		found, wrong := config.ParseContract(from, body.Text)
		for _, clause := range found {
			clause.By = body.By
			clauses = append(clauses, clause)
		}
		problems = append(problems, wrong...)
	}
	read("the pull request's body", pull.Body)
	for _, issue := range issues {
		if !issue.Secret {
			read("issue "+issue.Name, issue.Body)
		}
	}
	return clauses, problems
}

// secretContracts shuts the gate on a contract in a private issue. Holding a public
// change to it would show it to everyone, and ignoring it would let the change off. So would ignoring an issue
// that cannot be read.
func secretContracts(issues []fact.Issue) []gate.Blocker {
	for _, issue := range issues {
		if issue.Hidden {
			return []gate.Blocker{{Type: gate.MissingPermission, Reason: gate.Because(gate.IssueHidden)}}
		}
		if !issue.Secret {
			continue
		}
		if found, wrong := config.ParseContract("", issue.Body.Text); len(found)+len(wrong) > 0 {
			return []gate.Blocker{{Type: gate.BrokenContract, Reason: gate.Because(gate.ContractIsPrivate)}}
		}
	}
	return nil
}
