package decide

import (
	"maps"
	"slices"
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// teams are those that were read, without the people whose removal GitHub has announced.
func (c *Commit) teams() map[gate.Principal]gate.Team {
	if c.Reading == nil {
		return nil
	}
	if len(c.Revocations) == 0 {
		return c.Reading.Teams
	}
	teams := maps.Clone(c.Reading.Teams)
	for _, revocation := range c.Revocations {
		for name, team := range teams {
			if revocation.RemovesFrom(name) {
				team.Members = slices.DeleteFunc(slices.Clone(team.Members), revocation.Reaches)
				teams[name] = team
			}
		}
	}
	return teams
}

// shows reports whether the last read is seen to have caught up with a revocation.
func (c *Commit) shows(revocation fact.AccessRevocation) bool {
	if c.Reading == nil {
		return false
	}
	if permission, known := c.Reading.Access[strings.ToLower(revocation.Login)]; known && !permission.CanWrite() {
		return true
	}
	team, known := c.Reading.Teams[revocation.Team]
	return known && team.Lacks(revocation.Login)
}

// allowForRevocations holds an opening back while the read may have missed that someone whose word counts lost
// access: leaving one team can take them out of its parents, or take a repository away. It asks the read about that
// team, which shows whether reads have caught up.
func (r *reviewers) allowForRevocations(decision *Decision) {
	for _, revocation := range r.Revocations {
		theirs := func(record gate.Evidence) bool {
			return record.Source == gate.Attested && revocation.Reaches(record.Issuer)
		}
		signed := slices.ContainsFunc(decision.Verdict.Requirements, func(required gate.Requirement) bool {
			return slices.ContainsFunc(required.Evidence, theirs)
		})
		matters := signed || slices.ContainsFunc(r.access, revocation.Reaches)
		if matters && revocation.Recent(r.Now) {
			decision.Unconfirmable = decision.Unconfirmable || !r.shows(revocation)
			if revocation.Team != "" {
				decision.Questions.Add(fact.Questions{Teams: []gate.Principal{revocation.Team}})
			}
		}
		if r.disputes(revocation, decision) {
			decision.Verdict.Notes = append(decision.Verdict.Notes,
				&gate.Reason{Code: gate.StillListedInTeam, Name: revocation.Login, People: []gate.Principal{revocation.Team}})
		}
	}
}

// disputes reports whether an old removal, which reads still contradict, may be what holds the gate.
func (r *reviewers) disputes(revocation fact.AccessRevocation, decision *Decision) bool {
	if r.Reading == nil || revocation.Recent(r.Now) || decision.Verdict.Passes() {
		return false
	}
	listed := slices.ContainsFunc(r.Reading.Teams[revocation.Team].Members, revocation.Reaches)
	return listed && slices.ContainsFunc(decision.Questions.People, revocation.Reaches)
}
