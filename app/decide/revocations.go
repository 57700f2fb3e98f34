package decide

import (
	"maps"
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// teams are those that were read, without the people who have just been announced to have left.
func (c *Commit) teams() map[gate.Principal]gate.Team {
	if c.Reading == nil {
		return nil
	}
	if len(c.Revocations) == 0 {
		return c.Reading.Teams
	}
	teams := maps.Clone(c.Reading.Teams)
	for _, revocation := range c.Revocations {
		if team, known := teams[revocation.Team]; known {
			team.Members = slices.DeleteFunc(slices.Clone(team.Members), revocation.Reaches)
			teams[revocation.Team] = team
		}
	}
	return teams
}

// shows reports whether the last read is seen to have caught up with a revocation.
func (c *Commit) shows(revocation fact.AccessRevocation) bool {
	if c.Reading == nil {
		return false
	}
	team, known := c.Reading.Teams[revocation.Team]
	return known && !slices.ContainsFunc(team.Members, revocation.Reaches)
}

// mayLag reports whether the read may have missed a revocation of someone whose word counts.
func (r *reviewers) mayLag(signatures []gate.Evidence) bool {
	return slices.ContainsFunc(r.Revocations, func(revocation fact.AccessRevocation) bool {
		signed := slices.ContainsFunc(signatures, func(record gate.Evidence) bool {
			return record.Source == gate.Attested && record.Counted() && revocation.Reaches(record.Issuer)
		})
		matters := signed || slices.ContainsFunc(r.access, revocation.Reaches)
		return matters && !r.shows(revocation)
	})
}
