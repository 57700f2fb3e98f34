// Package fact holds what GitHub, agents and people have said, as they said it.
// Kind, source and standing are derived from these when deciding, since the
// policy can change. The JSON of these types is what the database stores.
package fact

import (
	"strings"
	"time"

	"github.com/madebook/madebook/gate"
)

// InstallationID is GitHub's number for an installation of the app.
type InstallationID int64

// RepoID is GitHub's number for a repository, which survives renames and transfers.
type RepoID int64

// Installation is the app's installation on one account.
type Installation struct {
	ID          InstallationID
	Account     string
	Suspended   bool
	InstalledAt time.Time
	// Permissions and Events are what the account has granted; they are not stored.
	Permissions map[string]string
	Events      []string
}

// Repo is a repository that the app is installed on.
type Repo struct {
	ID            RepoID         `db:"id"`
	Installation  InstallationID `db:"installation_id"`
	NodeID        string         `db:"node_id"`
	Owner         string         `db:"owner"`
	Name          string         `db:"name"`
	DefaultBranch string         `db:"default_branch"`
}

// FullName is "owner/name".
func (r Repo) FullName() string { return r.Owner + "/" + r.Name }

// Named reports whether this is the repository with that name, in any letter case.
func (r Repo) Named(name string) bool { return strings.EqualFold(r.Name, name) }

// File is a file at some commit.
type File struct {
	Path string   `json:"path"`
	Blob gate.SHA `json:"blob"`
}

// Policies are the two policy sources that apply to a repository.
type Policies struct {
	Organisation PolicySource `json:"organisation"`
	Repository   PolicySource `json:"repository"`
}

// Permission is a person's access to a repository.
type Permission string

// The levels of access that matter to the gate.
const (
	NoAccess       Permission = "none"
	ReadAccess     Permission = "read"
	WriteAccess    Permission = "write"
	MaintainAccess Permission = "maintain"
	AdminAccess    Permission = "admin"
)

// CanWrite reports whether the permission is write or above.
func (p Permission) CanWrite() bool { return p == WriteAccess || p.Has(gate.Maintain) }

// Has reports whether the permission is at least a role. The empty role stands for write access.
func (p Permission) Has(role gate.Role) bool {
	switch role {
	case gate.Admin:
		return p == AdminAccess
	case gate.Maintain:
		return p == AdminAccess || p == MaintainAccess
	default:
		return p.CanWrite()
	}
}

// Pause is until when GitHub has told an installation to make no calls.
type Pause struct{ REST, GraphQL time.Time }
