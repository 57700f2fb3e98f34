package decide

import (
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
)

// dependent says why a person is not independent of the change, or is nil if they are.
func (r *reviewers) dependent(who gate.Account) *gate.Reason {
	if who.Is(r.Pull.Author) {
		return gate.Because(gate.OpenedPullRequest)
	}
	if r.rules.Reviews.AllowContributors {
		return nil
	}
	agentOpened := classify.IsAgentAccount(r.Pull.Author, r.rules)
	isThem := func(coAuthor gate.Identity) bool { return who.Is(coAuthor.Account) }
	for _, commit := range r.Diff.Commits {
		if commit.BranchUpdate {
			continue
		}
		if isThem(commit.Author) || isThem(commit.Committer) {
			return &gate.Reason{Code: gate.WroteCommit, Commit: commit.SHA}
		}
		// An agent names the person who asked it as its co-author.
		byAgent := agentOpened || classify.IsAgentIdentity(commit.Author, r.rules)
		if byAgent && slices.ContainsFunc(commit.CoAuthors, isThem) {
			return gate.Because(gate.DirectedAgent)
		}
	}
	if pushed := r.pushedBy(who.Is); pushed != "" {
		return &gate.Reason{Code: gate.PushedCommit, Commit: pushed}
	}
	switch {
	case r.Diff.LacksHead():
		return gate.Because(gate.CommitListStale)
	case !r.Diff.ListsEveryCommit():
		return gate.Because(gate.TooManyCommits)
	default:
		return nil
	}
}

// pushedBy finds a commit of the change that a matching account pushed, whatever name it carries.
// Pressing "Update branch", or merging another pull request into the branch, is no such push.
func (f *Facts) pushedBy(matches func(gate.Account) bool) gate.SHA {
	for _, push := range slices.Concat(f.Diff.Pushes, f.Pull.Pushes) {
		merged := func(logged fact.Push) bool { return logged.Merge && logged.After == push.After }
		if !matches(push.By) || slices.ContainsFunc(f.Diff.Pushes, merged) {
			continue
		}
		for _, commit := range slices.Backward(f.Diff.Brought(push)) {
			if !commit.BranchUpdate {
				return commit.SHA
			}
		}
	}
	return ""
}

// solo reports whether nobody who can write here is independent of the change.
func (r *reviewers) solo() bool {
	r.writers = true
	if r.Reading == nil || r.Reading.Writers == nil {
		r.incomplete = true
		return false
	}
	// With commits unlisted everyone looks dependent, which must not make the repository solo.
	if r.Reading.Writers.Capped || !r.Diff.ListsEveryCommit() {
		return false
	}
	return !slices.ContainsFunc(r.Reading.Writers.People, func(who gate.Account) bool {
		return r.impersonal(who) == nil && r.dependent(who) == nil
	})
}

// mostOwnersAsked bounds the owners of one file whose access is read. Among more, somebody can surely review.
const mostOwnersAsked = 10

// ownersAbsent reports whether it is certain that none of a file's owners could ever approve the change: each
// opened it, is @ghost, or lacks write access. A name on a commit is no ground, since its writer can choose any.
func (r *reviewers) ownersAbsent(owners []gate.Principal) bool {
	var logins []string
	for _, owner := range owners {
		switch {
		case owner.IsAddress():
			return false
		case owner.IsTeam():
			// An empty team is a mistake to put right, and must not reward whoever emptied it.
			team, _ := r.roster.Team(owner)
			if team.Large || len(team.Members) == 0 {
				return false
			}
			logins = append(logins, team.Members...)
		default:
			logins = append(logins, string(owner))
		}
	}
	logins = slices.DeleteFunc(logins, func(login string) bool {
		return login == "ghost" || r.Pull.Author.Is(gate.Account{Login: login})
	})
	if len(logins) > mostOwnersAsked || slices.ContainsFunc(logins, r.hasApproved) {
		return false
	}
	absent := true
	for _, login := range logins {
		permission, known := r.knownPermission(login)
		// Until somebody else has signed, the answer changes only the wording, and can wait for the next read.
		if !known && len(r.signers) > 0 {
			r.incomplete = true
		}
		if !known || permission.CanWrite() {
			absent = false
		}
	}
	return absent
}

func (r *reviewers) hasApproved(login string) bool {
	return slices.ContainsFunc(r.signers, gate.Account{Login: login}.Is)
}
