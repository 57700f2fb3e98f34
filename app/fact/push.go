package fact

import (
	"slices"

	"github.com/madebook/madebook/gate"
)

// Push is a push to a pull request's branch. Unlike a commit's author, its pusher is authenticated.
type Push struct {
	// Before is empty for the push that created the branch.
	Before gate.SHA     `json:"before,omitempty"`
	After  gate.SHA     `json:"after"`
	By     gate.Account `json:"by,omitzero"`
	// Merge is set where the push was GitHub's merge of another pull request into the branch.
	Merge bool `json:"merge,omitempty"`
}

// Position is the place of a commit in the diff's list, which is oldest first; -1 if it is not there.
func (d *Diff) Position(sha gate.SHA) int {
	return slices.IndexFunc(d.Commits, func(commit gate.Commit) bool { return commit.SHA == sha })
}

// Brought lists the commits of the diff that a push brought to the branch.
func (d *Diff) Brought(push Push) []gate.Commit {
	last := d.Position(push.After)
	if last < 0 {
		return nil
	}
	return d.Commits[min(d.Position(push.Before)+1, last) : last+1]
}

// ListsEveryCommit reports whether Commits is whole. A list without the head is an older one, however long it is.
func (d *Diff) ListsEveryCommit() bool {
	return len(d.Commits) >= d.Size.Commits && !d.LacksHead()
}

// LacksHead reports whether GitHub listed as many commits as it counts, and the head is not among them.
func (d *Diff) LacksHead() bool {
	return d.Size.Commits > 0 && len(d.Commits) >= d.Size.Commits && d.Position(d.Head) < 0
}
