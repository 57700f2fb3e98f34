package fact

import (
	"strings"
	"time"

	"github.com/madebook/madebook/gate"
)

// AccessChange says that someone's teams or access have changed.
type AccessChange struct {
	// Repo is 0 where it may reach every repository of the installation.
	Repo RepoID `db:"repo_id"`
	// Team is the one that they left or joined, if that is the change.
	Team  gate.Principal `db:"team"`
	Login string         `db:"login"`
}

// AccessRevocation is a change that may have taken something away. Reads can lag it, and have no clock to tell by.
type AccessRevocation struct {
	AccessChange
	HeardAt time.Time
	// Until is when it lapses. It is zero while it stands: nothing later has been heard or read.
	Until time.Time
}

// Revocation is the change as it is kept once a webhook has announced it. A removal from a team stands, however long
// reads go on listing the person. Any other change does not say what access is left, so it only holds openings back
// for as long as reads may lag.
func (c AccessChange) Revocation(now time.Time) AccessRevocation {
	revocation := AccessRevocation{AccessChange: c, HeardAt: now}
	if c.Team == "" {
		revocation.Until = BelievedFrom(Missing, now)
	}
	return revocation
}

// Recent reports whether a read made now may still lag it. After that, a person's re-check ends it: someone who
// has left a team may still be in it through a child team.
func (r AccessRevocation) Recent(now time.Time) bool { return !Believed(Missing, r.HeardAt, now) }

// NextChange is when time alone changes what it means; zero if it will not.
func (r AccessRevocation) NextChange(now time.Time) time.Time {
	if r.Recent(now) {
		return BelievedFrom(Missing, r.HeardAt)
	}
	return r.Until
}

// RemovesFrom reports whether it takes the person out of a team. Leaving the organisation takes them out of all.
func (c AccessChange) RemovesFrom(team gate.Principal) bool {
	leftOrganisation := c.Team == "" && c.Repo == 0
	return leftOrganisation || c.Team == team
}

// Reaches reports whether the change is that person's.
func (c AccessChange) Reaches(login string) bool { return strings.EqualFold(c.Login, login) }
