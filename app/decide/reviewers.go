package decide

import (
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
)

// reviewers knows who may do what on one pull request, and notes what it had to ask.
type reviewers struct {
	*Facts
	rules   *gate.Rules
	reading fact.PullReading
	roster  *gate.Roster

	// access and writers are what a read must ask, and incomplete is set where the last did not say.
	access     []string
	writers    bool
	incomplete bool
	// roles are those whose access is asked only to see whether their review has the role that a requirement wants.
	roles []string
	// signers are those whose approval or attestation counts.
	signers []gate.Account
	// objectorUnknown is set when someone whose access is not known yet has requested changes.
	objectorUnknown bool
}

func newReviewers(facts *Facts, rules *gate.Rules, reading fact.PullReading) *reviewers {
	return &reviewers{Facts: facts, rules: rules, reading: reading, roster: gate.NewRoster(facts.teams())}
}

// permission is a person's access. Until it has been read, they have none.
func (r *reviewers) permission(who gate.Account) fact.Permission {
	permission, known := r.knownPermission(who.Login)
	if !known {
		r.incomplete = true
		return fact.NoAccess
	}
	return permission
}

func (r *reviewers) knownPermission(login string) (permission fact.Permission, known bool) {
	login = strings.ToLower(login)
	r.access = append(r.access, login)
	if r.Reading != nil {
		permission, known = r.Reading.Access[login]
	}
	return permission, known
}

// impersonal says why an account is no person, or is nil if it is one.
func (r *reviewers) impersonal(who gate.Account) *gate.Reason {
	switch {
	case who.Login == "" || strings.EqualFold(who.Login, "ghost"):
		return gate.Because(gate.AccountDeleted)
	case who.Bot:
		return gate.Because(gate.AccountIsBot)
	case classify.IsAgentAccount(who, r.rules):
		return gate.Because(gate.AccountIsAgent)
	default:
		return nil
	}
}

// refusal says why a person may not attest a kind explicitly, or is nil if they may.
func (r *reviewers) refusal(who gate.Account, kind gate.Kind) (why *gate.Reason, selfSigned bool) {
	if why := r.impersonal(who); why != nil {
		return why, false
	}
	permission := r.permission(who)
	if !permission.CanWrite() {
		return gate.Because(gate.NoWriteAccess), false
	}
	if why := r.dependent(who); why != nil {
		if permission != fact.AdminAccess || !r.solo() {
			return why, false
		}
		selfSigned = true
	}
	switch security := r.rules.Reviews.Security; {
	case kind != gate.SecurityReview:
	case len(security) == 0 && permission != fact.AdminAccess:
		return gate.Because(gate.SecurityNeedsAdmin), false
	case len(security) > 0 && r.roster.Includes(security, who.Login) != gate.Yes:
		return &gate.Reason{Code: gate.SecurityNeedsListed, People: security}, false
	}
	return nil, selfSigned
}

// Permissions is what one person may do on a pull request. Each field says why they may not, and is nil if they may.
type Permissions struct {
	Attest       map[gate.Kind]*gate.Reason
	Override     *gate.Reason
	RemoveClause *gate.Reason
	// OverridePolicies are the only ones that their override would waive. Empty is the whole gate.
	OverridePolicies []string
	// SelfSigned is set when their attestation would be shown as self-signed.
	SelfSigned bool
	// Questions are what a read must ask for these answers to be complete and fresh.
	Questions  fact.Questions
	Incomplete bool
}

// PermissionsOf applies the rules that a decision applies, before the person acts. The facts must be loaded.
func PermissionsOf(facts *Facts, who gate.Account) Permissions {
	facts = facts.inForce()
	reading, _ := facts.reading()
	people := newReviewers(facts, facts.Policy.Rules, reading)
	permissions := Permissions{Attest: map[gate.Kind]*gate.Reason{}, RemoveClause: people.impersonal(who)}
	var verdict gate.Verdict
	if facts.Policy.overridesPolicies {
		verdict = Pull(facts).Verdict
	}
	permissions.OverridePolicies, permissions.Override, _ = people.overrideScope(who, &verdict)
	permissions.Attest[gate.SecurityReview], _ = people.refusal(who, gate.SecurityReview)
	permissions.Attest[gate.HumanReview], permissions.SelfSigned = people.refusal(who, gate.HumanReview)
	if permissions.RemoveClause == nil && !people.permission(who).CanWrite() {
		permissions.RemoveClause = gate.Because(gate.NoWriteAccess)
	}
	permissions.Questions.Add(fact.Questions{
		Teams: people.roster.Asked(), People: []string{strings.ToLower(who.Login)}, Access: people.access, Writers: people.writers,
	})
	permissions.Incomplete = people.incomplete || people.roster.Incomplete()
	return permissions
}
