package decide

import (
	"cmp"
	"slices"

	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
)

// GroupEvidence is what CI has said about a merge group's commit, whose policy must have been read.
func GroupEvidence(commit *Commit, author gate.Account) []gate.Evidence {
	return readCI(commit, definitionsOf(commit), commit.Policy.Rules, 0, author).evidence
}

// AgentName names the coding agent behind a change: the token that last reported on its commit, or else an
// agent that opened it or wrote part of it. It is empty for people's work. The policy must have been read.
func (f *Facts) AgentName() string {
	for _, entry := range slices.Backward(f.Entries) {
		if entry.Issuer != "" {
			return entry.Issuer
		}
	}
	if classify.IsAgentAccount(f.Pull.Author, f.Policy.Rules) {
		return f.Pull.Author.Login
	}
	if f.Diff == nil {
		return ""
	}
	for _, commit := range f.Diff.Commits {
		for _, who := range identities(commit) {
			if classify.IsAgentIdentity(who, f.Policy.Rules) {
				return cmp.Or(who.Login, who.Email)
			}
		}
	}
	return ""
}
