package decide

import (
	"cmp"
	"slices"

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

// shortOfSigners says why the people whom a review names cannot meet it between them, or is nil.
func (r *reviewers) shortOfSigners(requirement *gate.Requirement) *gate.Reason {
	var why *gate.Reason
	able := 0
	for _, name := range requirement.From {
		who := gate.Account{Login: string(name)}
		switch refusal := cmp.Or(r.impersonal(who), r.dependent(who)); {
		case name.IsTeam():
			return nil
		case name.IsAddress():
			why = &gate.Reason{Code: gate.OwnerIsAddress, People: []gate.Principal{name}}
		case refusal != nil:
			why = &gate.Reason{Code: gate.CannotApprove, People: []gate.Principal{name}, Cause: refusal}
		default:
			able++
		}
	}
	if len(requirement.From) == 0 || able >= requirement.Count {
		return nil
	}
	return &gate.Reason{Code: gate.TooFewCanSign, Cause: why}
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
