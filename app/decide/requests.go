package decide

import (
	"slices"
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// ReviewersToRequest lists whom GitHub should ask for a review of a pull request now.
// It leaves out those whose approval could not count, and those who have given it.
func ReviewersToRequest(facts *Facts, decision *Decision) []gate.Principal {
	wanted := decision.Verdict.ReviewersToRequest()
	ready := !decision.Incomplete && decision.Preview == nil && facts.Pull.State == fact.Open && !facts.Pull.Draft
	if len(wanted) == 0 || !ready {
		return nil
	}
	reading, _ := facts.reading()
	people := newReviewers(facts.inForce(), decision.Rules, reading)
	return slices.DeleteFunc(wanted, func(name gate.Principal) bool {
		if owner, _, isTeam := strings.Cut(string(name), "/"); isTeam {
			// A request names a team by its slug alone, within the repository's own organisation.
			return !strings.EqualFold(owner, facts.Repo.Owner) || facts.teams()[name].Problem != ""
		}
		who := gate.Account{Login: string(name)}
		approved := slices.ContainsFunc(decision.Verdict.Evidence, func(e gate.Evidence) bool {
			return e.Source == gate.Attested && e.Counted() && e.Commit == facts.SHA && strings.EqualFold(e.Issuer, who.Login)
		})
		return approved || who.IsBot() || people.cannotSign(who) != nil
	})
}
