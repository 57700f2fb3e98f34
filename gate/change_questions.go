package gate

import (
	"slices"
	"strings"
)

// This file answers what conditions ask about a change.

// byAgent treats a report as doubt rather than fact, so that it can only ever add policies.
func (c *Change) byAgent() Answer {
	if c.Agent {
		return Yes
	}
	if c.AgentReported || c.CommitsCapped {
		return Unknown
	}
	return No
}

func (c *Change) commitsUnknown() bool { return c.CommitsCapped || len(c.Commits) == 0 }

// signed answers whether GitHub has verified the signature of every commit.
func (c *Change) signed() Answer {
	unsigned := slices.ContainsFunc(c.Commits, func(commit Commit) bool { return !commit.Verified })
	return yesIf(!unsigned).and(unknownIf(c.commitsUnknown()))
}

func anyMatches(set *PathSet, files *Files, incomplete bool) Answer {
	switch {
	case set.Any(files):
		return Yes
	case incomplete:
		return Unknown
	default:
		return No
	}
}

func (c *Change) staysWithin(set *PathSet) Answer {
	return yesIf(len(set.Outside(c.Files)) == 0).and(unknownIf(c.FilesCapped || len(c.Files.Paths()) == 0))
}

// anyWorkBy answers whether one of the authors opened the change or had a hand in a commit.
// Here "renovate" also means "renovate[bot]", so that leaving out the suffix adds a policy instead of dropping one.
func (c *Change) anyWorkBy(authors []Principal) Answer {
	answer := No
	if c.CommitsCapped {
		answer = Unknown
	}
	found := func(account Account) bool {
		if app, isBot := strings.CutSuffix(account.Login, "[bot]"); isBot && slices.Contains(authors, NewPrincipal(app)) {
			answer = Yes
		} else {
			answer = answer.or(c.listed(authors, account))
		}
		return answer == Yes
	}
	if found(c.Author) {
		return Yes
	}
	for i := range c.Commits {
		commit := &c.Commits[i]
		if found(commit.Author.Account) || slices.ContainsFunc(commit.CoAuthors,
			func(who Identity) bool { return found(who.Account) }) {
			return Yes
		}
		if !commit.ByGitHub && found(commit.Committer.Account) {
			return Yes
		}
	}
	return answer
}

// allWorkBy answers whether the authors opened the change and wrote every
// commit. Logins must be exact: "renovate" and "renovate[bot]" are different accounts.
func (c *Change) allWorkBy(authors []Principal) Answer {
	answer := c.listed(authors, c.Author).and(unknownIf(c.commitsUnknown()))
	for i := 0; i < len(c.Commits) && answer != No; i++ {
		if c.Commits[i].claimsBotUnproven() {
			return No
		}
		answer = answer.and(c.listed(authors, c.Commits[i].Author.Account))
	}
	return answer
}

// claimsBotUnproven matters because anyone can name a bot as the author, and a signature speaks only for the committer.
func (c *Commit) claimsBotUnproven() bool {
	signedForAuthor := c.ByGitHub || c.Committer.Is(c.Author.Account)
	proven := c.Verified && signedForAuthor
	return c.Author.IsBot() && !proven
}

func (c *Change) listed(authors []Principal, account Account) Answer {
	if c.Roster == nil {
		return NewRoster(nil).Includes(authors, account.Login)
	}
	return c.Roster.Includes(authors, account.Login)
}
