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
	// Until is when reads are believed again. Someone who leaves a team may still be in it through a child team.
	Until time.Time
}

// Reaches reports whether the change is that person's.
func (c AccessChange) Reaches(login string) bool { return strings.EqualFold(c.Login, login) }
