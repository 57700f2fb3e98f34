// Package fact holds what GitHub, agents and people have said, as they said it.
// Kind, source and standing are derived from these when deciding, since the
// policy can change. The JSON of these types is what the database stores.
package fact

import (
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

// InstallationID is GitHub's number for an installation of the app.
type InstallationID int64

// RepoID is GitHub's number for a repository, which survives renames and transfers.
type RepoID int64

// Installation is the app's installation on one account.
type Installation struct {
	ID        InstallationID
	Account   string
	Suspended bool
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

// PolicySource is where a repository's or an organisation's policy stands.
type PolicySource struct {
	// ReadAt is when the read that found these files began; zero if none has been made.
	ReadAt time.Time `json:"read_at,omitzero"`
	// Commit is the default branch's tip at that read.
	Commit gate.SHA `json:"commit,omitempty"`
	// Files is empty where there is no policy, and has two where both spellings exist.
	Files []File `json:"files,omitempty"`
	// CodeOwners is the default branch's CODEOWNERS blob, kept to notice a change.
	CodeOwners gate.SHA `json:"code_owners,omitempty"`
	// Earlier are the files that these replaced, newest first, to find the last valid one in.
	Earlier []File `json:"earlier,omitempty"`
	// Replaced holds the tips that pushes have lately replaced, and PushedAt is the last push that touched these files.
	Replaced map[gate.SHA]time.Time `json:"replaced,omitempty"`
	PushedAt time.Time              `json:"pushed_at,omitzero"`
}

// Same reports whether both name the same files.
func (s PolicySource) Same(other PolicySource) bool {
	return s.ReadAt.IsZero() == other.ReadAt.IsZero() && slices.Equal(s.Files, other.Files) && s.CodeOwners == other.CodeOwners
}

// Lags reports whether a fresh read is known to be older than what is stored.
func (s PolicySource) Lags(fresh PolicySource) bool {
	_, replaced := s.Replaced[fresh.Commit]
	return (replaced || fresh.Commit == "") && fresh.ReadAt.Before(s.PushedAt.Add(timing.MaxLag)) || !s.Same(fresh) && fresh.ReadAt.Before(s.ReadAt)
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
	NoAccess    Permission = "none"
	ReadAccess  Permission = "read"
	WriteAccess Permission = "write"
	AdminAccess Permission = "admin"
)

// CanWrite reports whether the permission is write or above.
func (p Permission) CanWrite() bool { return p == WriteAccess || p == AdminAccess }

// Pause is until when GitHub has told an installation to make no calls.
type Pause struct{ REST, GraphQL time.Time }
