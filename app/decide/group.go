package decide

import (
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline"
)

// Member is a pull request in a merge group, with the decision on the head that it was queued at.
type Member struct {
	Pull     fact.Pull
	Decision Decision
}

// Group decides the gate of a merge group's commit.
func Group(commit *Commit, group fact.Group, members []Member) Decision {
	decision := Decision{Questions: fact.Questions{Queue: group.Base, Statuses: len(commit.CI.Statuses) > 0}}
	policy := commit.Policy
	// The members know whether the queue's branch requires the check.
	if policy != nil && slices.ContainsFunc(members, func(m Member) bool { return m.Decision.Rules != nil && m.Decision.Preview == nil }) {
		policy = policy.enforced()
	}
	if policy != nil && policy.Rules.Preview {
		decision.Preview = gate.Because(gate.PolicyInPreview)
	}
	if policy == nil || len(members) == 0 || slices.ContainsFunc(members, func(m Member) bool { return m.Decision.NotLoaded }) {
		return decision.notLoaded()
	}
	var verdicts []gate.Member
	var authors []gate.Account
	for i := range members {
		member := &members[i]
		verdicts = append(verdicts, gate.Member{Number: member.Pull.Number, Verdict: &member.Decision.Verdict})
		authors = append(authors, member.Pull.Author)
		decision.Incomplete = decision.Incomplete || member.Decision.Incomplete
		decision.Unconfirmable = decision.Unconfirmable || member.Decision.Unconfirmable
	}
	decision.Rules = policy.Rules
	change := pipeline.Change{Repository: commit.Repo.FullName(), Base: group.Base, MergeGroup: true}
	ci, record := readLayers(decision.Rules, func(rules *gate.Rules) *expectations {
		return readCI(commit, definitionsOf(commit), rules, 0, authors...).expect(commit, change, group.CreatedAt)
	}, nil)
	decision.Verdict = gate.EvaluateGroup(decision.Rules.MergeQueue, verdicts, &record)
	ci.ask(&decision)
	decision.Unwatched = ci.unwatched(&decision.Verdict)
	return decision
}
