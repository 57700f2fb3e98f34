package decide

import (
	"cmp"
	"slices"
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// explain adds to a verdict what its evidence does not show: why asking for an approval
// will not be enough, and which policies apply because of what GitHub does not show.
func (r *reviewers) explain(verdict *gate.Verdict) {
	named := map[gate.Principal]bool{}
	for i := range verdict.Requirements {
		requirement := &verdict.Requirements[i]
		for _, name := range requirement.Named() {
			named[name] = true
		}
		if requirement.IsReview() && requirement.State == gate.StateMissing {
			requirement.Note.Add(r.signersNotAsked(requirement, verdict.Evidence))
			requirement.Note.Add(r.securityRule(requirement))
			requirement.Note.Add(r.shortOfSigners(requirement))
		}
	}
	if holder := r.Policy.Organisation.OutOfSight; holder != "" {
		verdict.Notes = append(verdict.Notes, &gate.Reason{Code: gate.OrganisationPolicyOutOfSight, Name: holder})
	}
	for _, name := range r.roster.Asked() {
		if team, _ := r.roster.Team(name); team.Problem != "" && !named[name] {
			verdict.Notes = append(verdict.Notes, &gate.Reason{Code: gate.UnusableTeamInPolicy, Cause: gate.Quote(team.Problem)})
		}
	}
}

func (r *reviewers) securityRule(requirement *gate.Requirement) *gate.Reason {
	switch security := r.rules.Reviews.Security; {
	case requirement.Kind != gate.SecurityReview:
		return nil
	case len(security) == 0:
		return gate.Because(gate.NoSecurityReviewers)
	case !slices.Equal(requirement.From, security):
		return &gate.Reason{Code: gate.MustAlsoBeSecurity, People: security}
	default:
		return nil
	}
}

// shortOfSigners says why the people whom a review names cannot meet it between them in any way, or is nil.
func (r *reviewers) shortOfSigners(requirement *gate.Requirement) *gate.Reason {
	var why *gate.Reason
	for _, option := range requirement.Options() {
		if len(option.From) == 0 {
			return nil
		}
		logins, known := r.candidates(option.From)
		if !known {
			return nil
		}
		if at := slices.IndexFunc(option.From, gate.Principal.IsAddress); at >= 0 {
			why = &gate.Reason{Code: gate.OwnerIsAddress, People: []gate.Principal{option.From[at]}}
		}
		able := 0
		for _, login := range logins {
			if refusal := r.cannotSign(gate.Account{Login: login}); refusal != nil {
				why = &gate.Reason{Code: gate.CannotApprove, People: []gate.Principal{gate.Principal(login)}, Cause: refusal}
			} else if able++; able >= option.Count {
				return nil
			}
		}
	}
	return &gate.Reason{Code: gate.TooFewCanSign, Cause: why}
}

// cannotSign says why what is already known rules out a person's approval, or is nil. It asks GitHub nothing.
func (r *reviewers) cannotSign(who gate.Account) *gate.Reason {
	why := cmp.Or(r.impersonal(who), r.dependent(who))
	if why == nil && r.knownNotToWrite(who) {
		return gate.Because(gate.NoWriteAccess)
	}
	return why
}

// knownNotToWrite goes by their own access, that of a review of theirs, or the whole list of writers.
// An account that does not exist has no access.
func (r *reviewers) knownNotToWrite(who gate.Account) bool {
	if r.Reading == nil {
		return false
	}
	if permission, known := r.Reading.Access[strings.ToLower(who.Login)]; known {
		return !permission.CanWrite()
	}
	for _, review := range r.Reviews {
		// The access behind a dismissed review is not confirmed.
		permission, known := r.reading.Reviewers[review.ID]
		if known && review.State != fact.Dismissed && review.Author.Is(who) {
			return !permission.CanWrite()
		}
	}
	writers := r.Reading.Writers
	return writers != nil && !writers.Capped && !slices.ContainsFunc(writers.People, who.Is)
}

// signersNotAsked names those whose review counts, but who are not among the people that the requirement asks for.
func (r *reviewers) signersNotAsked(requirement *gate.Requirement, evidence []gate.Evidence) *gate.Reason {
	var logins []string
	for i := range evidence {
		record := &evidence[i]
		signed := record.Source == gate.Attested && record.Counted()
		if signed && len(requirement.From) > 0 && r.roster.Includes(requirement.From, record.Issuer) == gate.No {
			logins = append(logins, record.Issuer)
		}
	}
	if len(logins) == 0 {
		return nil
	}
	slices.Sort(logins)
	return &gate.Reason{Code: gate.SignerNotAsked, Names: slices.Compact(logins), People: requirement.From}
}
