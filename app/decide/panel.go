package decide

import (
	"slices"
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
)

// panel knows who may do what on one pull request, and notes what it had to ask.
type panel struct {
	*Facts
	rules   *gate.Rules
	reading fact.PullReading
	roster  *gate.Roster

	// access and writers are what a read must ask, and incomplete is set where the last did not say.
	access     []string
	writers    bool
	incomplete bool
	// objectorUnknown is set when someone whose access is not known yet has requested changes.
	objectorUnknown bool
}

func newPanel(facts *Facts, rules *gate.Rules, reading fact.PullReading) *panel {
	return &panel{Facts: facts, rules: rules, reading: reading, roster: gate.NewRoster(facts.teams())}
}

func (p *panel) permission(who gate.Account) fact.Permission {
	login := strings.ToLower(who.Login)
	p.access = append(p.access, login)
	if p.Reading != nil {
		if permission, known := p.Reading.Access[login]; known {
			return permission
		}
	}
	p.incomplete = true
	return fact.NoAccess
}

// impersonal says why an account is no person, or is nil if it is one.
func (p *panel) impersonal(who gate.Account) *gate.Reason {
	switch {
	case who.Login == "" || strings.EqualFold(who.Login, "ghost"):
		return gate.Because(gate.AccountDeleted)
	case who.Bot:
		return gate.Because(gate.AccountIsBot)
	case classify.IsAgentAccount(who, p.rules):
		return gate.Because(gate.AccountIsAgent)
	default:
		return nil
	}
}

// dependent says why a person is not independent of the change, or is nil if they are.
func (p *panel) dependent(who gate.Account) *gate.Reason {
	if who.Is(p.Pull.Author) {
		return gate.Because(gate.OpenedPullRequest)
	}
	if p.rules.Reviews.AllowContributors {
		return nil
	}
	agentOpened := classify.IsAgentAccount(p.Pull.Author, p.rules)
	for _, commit := range p.Diff.Commits {
		if commit.BranchUpdate {
			continue
		}
		if who.Is(commit.Author.Account) || who.Is(commit.Committer.Account) {
			return &gate.Reason{Code: gate.WroteCommit, Commit: commit.SHA}
		}
		// An agent names the person who asked it as its co-author.
		byAgent := agentOpened || classify.IsAgentIdentity(commit.Author, p.rules)
		if byAgent && slices.ContainsFunc(commit.CoAuthors, func(coAuthor gate.Identity) bool { return who.Is(coAuthor.Account) }) {
			return gate.Because(gate.DirectedAgent)
		}
	}
	if len(p.Diff.Commits) < p.Diff.Size.Commits {
		return gate.Because(gate.TooManyCommits)
	}
	return nil
}

// solo reports whether nobody who can write here is independent of the change.
func (p *panel) solo() bool {
	p.writers = true
	if p.Reading == nil || p.Reading.Writers == nil {
		p.incomplete = true
		return false
	}
	// With commits unlisted everyone looks dependent, which must not make the repository solo.
	return !p.Reading.Writers.Capped && len(p.Diff.Commits) >= p.Diff.Size.Commits &&
		!slices.ContainsFunc(p.Reading.Writers.People, func(who gate.Account) bool { return p.impersonal(who) == nil && p.dependent(who) == nil })
}

// refusal says why a person may not attest a kind explicitly, or is nil if they may.
func (p *panel) refusal(who gate.Account, kind gate.Kind) (why *gate.Reason, selfSigned bool) {
	if why := p.impersonal(who); why != nil {
		return why, false
	}
	permission := p.permission(who)
	if !permission.CanWrite() {
		return gate.Because(gate.NoWriteAccess), false
	}
	if why := p.dependent(who); why != nil {
		if permission != fact.AdminAccess || !p.solo() {
			return why, false
		}
		selfSigned = true
	}
	switch security := p.rules.Reviews.Security; {
	case kind != gate.SecurityReview:
	case len(security) == 0 && permission != fact.AdminAccess:
		return gate.Because(gate.SecurityNeedsAdmin), false
	case len(security) > 0 && p.roster.Includes(security, who.Login) != gate.Yes:
		return &gate.Reason{Code: gate.SecurityNeedsListed, People: security}, false
	}
	return nil, selfSigned
}

// overrideRefusal says why a person may not waive the gate, or is nil if they may.
func (p *panel) overrideRefusal(who gate.Account) *gate.Reason {
	override := p.rules.Override
	switch {
	case len(override.By) == 0:
		return gate.Because(gate.NobodyMayOverride)
	case p.impersonal(who) != nil:
		return p.impersonal(who)
	case p.roster.Includes(override.By, who.Login) != gate.Yes:
		return &gate.Reason{Code: gate.OverrideNeedsListed, People: override.By}
	case !override.AllowAuthor && who.Is(p.Pull.Author):
		return gate.Because(gate.AuthorMayNotOverride)
	case !p.permission(who).CanWrite():
		return gate.Because(gate.NoWriteAccess)
	default:
		return nil
	}
}

func (p *panel) waiver() *gate.Waiver {
	for _, entry := range slices.Backward(p.Entries) {
		if entry.Override != nil && entry.Override.Base == p.Pull.BaseRef && p.overrideRefusal(entry.By) == nil {
			return &gate.Waiver{By: entry.By, Reason: entry.Override.Reason, Commit: entry.Commit, At: entry.At}
		}
	}
	return nil
}

// Powers is what one person may do on a pull request. Each field says why they may not, and is nil if they may.
type Powers struct {
	Attest       map[gate.Kind]*gate.Reason
	Override     *gate.Reason
	RemoveClause *gate.Reason
	// SelfSigned is set when their attestation would be shown as self-signed.
	SelfSigned bool
	// Questions are what a read must ask for these answers to be complete and fresh.
	Questions  fact.Questions
	Incomplete bool
}

// PowersOf applies the rules that a decision applies, ahead of the deed. The decision on facts must not be blind.
func PowersOf(facts *Facts, who gate.Account) Powers {
	reading, _ := facts.reading()
	people := newPanel(facts, facts.Policy.Rules, reading)
	powers := Powers{Attest: map[gate.Kind]*gate.Reason{}, Override: people.overrideRefusal(who), RemoveClause: people.impersonal(who)}
	powers.Attest[gate.SecurityReview], _ = people.refusal(who, gate.SecurityReview)
	powers.Attest[gate.HumanReview], powers.SelfSigned = people.refusal(who, gate.HumanReview)
	if powers.RemoveClause == nil && !people.permission(who).CanWrite() {
		powers.RemoveClause = gate.Because(gate.NoWriteAccess)
	}
	powers.Questions.Add(fact.Questions{Teams: people.roster.Asked(), People: []string{strings.ToLower(who.Login)}, Access: people.access, Writers: people.writers})
	powers.Incomplete = people.incomplete || people.roster.Incomplete()
	return powers
}
