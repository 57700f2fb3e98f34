package gate

import (
	"slices"
	"strings"
)

// Fires reports whether the policy applies to the change. What is not known
// counts against the change: a When that may hold fires, and only an Unless
// that certainly holds exempts.
func (p *Policy) Fires(c *Change) bool {
	if len(p.When) > 0 && !mayHold(p.When, c) {
		return false
	}
	for i := range p.Unless {
		if p.Unless[i].holds(c, c.whollyBy) == Yes {
			return false
		}
	}
	return true
}

// Band is the highest band whose rules may hold for the change, and at least the default.
func (r Risk) Band(c *Change) Band {
	switch {
	case mayHold(r.Security, c):
		return BandSecurity
	case mayHold(r.Human, c):
		return r.Default.Higher(BandHuman)
	default:
		return r.Default.Higher(BandNone)
	}
}

// MatchRepository reports whether a repository, given as owner/name, fits in
// any letter case. A pattern without "/" is about the name alone, so that
// "acme*" does not match everything that acme owns.
func (g Glob) MatchRepository(repository string) bool {
	if !strings.Contains(string(g), "/") {
		repository = repository[strings.LastIndex(repository, "/")+1:]
	}
	return Glob(strings.ToLower(string(g))).Match(strings.ToLower(repository))
}

func mayHold(conditions []Condition, c *Change) bool {
	for i := range conditions {
		if conditions[i].holds(c, c.partlyBy) != No {
			return true
		}
	}
	return false
}

// holds goes from the cheapest facts to the dearest: a team that is asked about has to be read from GitHub.
func (k *Condition) holds(c *Change, writtenBy func([]Principal) Answer) Answer {
	if !k.fitsKnownFacts(c) {
		return No
	}
	answer := Yes
	if len(k.Head) > 0 && c.Fork {
		answer = Unknown
	}
	if k.Agent != nil {
		answer = answer.and(c.agentIs(*k.Agent))
	}
	if k.WeakensTests != nil {
		answer = answer.and(c.weakensTests(*k.WeakensTests))
	}
	if answer != No && k.Paths != nil {
		answer = answer.and(c.touches(k.Paths))
	}
	if answer != No && k.OnlyPaths != nil {
		answer = answer.and(c.staysWithin(k.OnlyPaths))
	}
	if answer != No && len(k.Authors) > 0 {
		answer = answer.and(writtenBy(k.Authors))
	}
	return answer
}

// fitsKnownFacts checks the keys whose facts GitHub always gives in full.
func (k *Condition) fitsKnownFacts(c *Change) bool {
	hasLabel := func(wanted string) bool {
		return slices.ContainsFunc(c.Labels, func(label string) bool { return strings.EqualFold(label, wanted) })
	}
	return unsetOrAny(k.Base, func(g Glob) bool { return g.Match(c.Base) }) &&
		unsetOrAny(k.Head, func(g Glob) bool { return g.Match(c.Head) }) &&
		unsetOrAny(k.Repositories, func(g Glob) bool { return g.MatchRepository(c.Repository) }) &&
		unsetOrAny(k.Labels, hasLabel) &&
		(k.ChangedLinesOver == nil || c.ChangedLines > *k.ChangedLinesOver) &&
		(k.ChangedLinesUnder == nil || c.ChangedLines < *k.ChangedLinesUnder) &&
		(k.Title == nil || k.Title.MatchString(c.Title))
}

func unsetOrAny[T any](items []T, fits func(T) bool) bool {
	return len(items) == 0 || slices.ContainsFunc(items, fits)
}

func (a Answer) and(other Answer) Answer {
	if a == Yes || other == No {
		return other
	}
	return a
}

func (a Answer) or(other Answer) Answer {
	if a == No || other == Yes {
		return other
	}
	return a
}

// agentIs treats a report as doubt rather than fact, so that it can only ever add policies.
func (c *Change) agentIs(wanted bool) Answer {
	switch {
	case !c.Agent && (c.AgentReported || c.CommitsCapped):
		return Unknown
	case c.Agent == wanted:
		return Yes
	default:
		return No
	}
}

func (c *Change) touches(set *PathSet) Answer {
	switch {
	case set.Any(c.Files):
		return Yes
	case c.FilesCapped:
		return Unknown
	default:
		return No
	}
}

func (c *Change) staysWithin(set *PathSet) Answer {
	switch files := len(c.Files.Paths()); {
	case set.among(c.Files).count() < files:
		return No
	case c.FilesCapped || files == 0:
		return Unknown
	default:
		return Yes
	}
}

// partlyBy answers whether one of the authors opened the change or had a hand
// in a commit. Here "renovate" also means "renovate[bot]": the slip then adds
// a policy instead of dropping one.
func (c *Change) partlyBy(authors []Principal) Answer {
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
		if found(commit.Author.Account) || !commit.ByGitHub && found(commit.Committer.Account) ||
			slices.ContainsFunc(commit.CoAuthors, func(who Identity) bool { return found(who.Account) }) {
			return Yes
		}
	}
	return answer
}

// whollyBy answers whether the authors opened the change and wrote every
// commit. Logins must be exact: "renovate" and "renovate[bot]" are different accounts.
func (c *Change) whollyBy(authors []Principal) Answer {
	answer := c.listed(authors, c.Author)
	if c.CommitsCapped || len(c.Commits) == 0 {
		answer = answer.and(Unknown)
	}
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
	proven := c.Verified && (c.ByGitHub || c.Committer.Is(c.Author.Account))
	return c.Author.IsBot() && !proven
}

func (c *Change) listed(authors []Principal, account Account) Answer {
	if c.Roster == nil {
		return NewRoster(nil).Includes(authors, account.Login)
	}
	return c.Roster.Includes(authors, account.Login)
}
