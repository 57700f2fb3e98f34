// Package queue schedules work: leases, priorities and back-off. It knows nothing of what the work is.
package queue

import (
	"errors"
	"strings"

	"github.com/madebook/madebook/app/fact"
)

// ErrLeaseLost means that another process has taken the work over.
var ErrLeaseLost = errors.New("the lease was lost")

// Priority orders work, and the use of an installation's quota. Lower goes first.
type Priority int

// The priorities. The database stores their numbers.
const (
	// Urgent is work that may have to shut a green gate.
	Urgent Priority = iota
	// Live is work that a webhook or a person has just asked for.
	Live
	// Backfill also covers a change that affects many pull requests.
	Backfill
	// Cosmetic is a change to a check's words alone.
	Cosmetic
)

// Kind is what a row of work is for.
type Kind string

// Key names a row of work. Name is "kind:subject", or the bare subject where the kind is empty.
type Key struct {
	Repo fact.RepoID `db:"repo_id"`
	Name string      `db:"name"`
}

// NewKey names a row of work. repo is 0 for one that belongs to no repository.
func NewKey(kind Kind, repo fact.RepoID, subject string) Key {
	return Key{repo, string(kind) + ":" + subject}
}

// Kind splits the key into its kind and what that is about.
func (k Key) Kind() (Kind, string) {
	if kind, subject, found := strings.Cut(k.Name, ":"); found {
		return Kind(kind), subject
	}
	return "", k.Name
}

// Job is a row of work under lease. The lease is also the record of intent: a
// row found with an expired one may have been written to GitHub in any way.
type Job struct {
	Key
	Installation fact.InstallationID
	Priority     Priority
	// Lease is a random number that tells this lease from others.
	Lease int64
}

// Pending counts the requests that a row has had. A run subtracts those that it served,
// so one that arrives meanwhile is never lost.
type Pending struct {
	// Requests counts them all, those below included.
	Requests int64 `db:"wanted"`
	// Refresh counts events after which the stored facts may be wrong, and Resync the sweep's routine checks.
	Refresh int64 `db:"reread"`
	Resync  int64 `db:"audit"`
	// Republish counts people who asked for a new check run.
	Republish int64 `db:"republish"`
	// WriteUnknown counts runs that ended without saying what they wrote to GitHub.
	WriteUnknown int64 `db:"unsure"`
}

// Plus adds other, or with a sign of -1 subtracts it. No count goes below zero.
func (p Pending) Plus(other Pending, sign int64) Pending {
	add := func(a, b int64) int64 { return max(0, a+sign*b) }
	return Pending{
		Requests:     add(p.Requests, other.Requests),
		Refresh:      add(p.Refresh, other.Refresh),
		Resync:       add(p.Resync, other.Resync),
		Republish:    add(p.Republish, other.Republish),
		WriteUnknown: add(p.WriteUnknown, other.WriteUnknown),
	}
}
