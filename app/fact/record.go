package fact

import (
	"time"

	"github.com/madebook/madebook/gate"
)

// RecordType is how a change reached its branch.
type RecordType string

// The types of record.
const (
	MergeType  RecordType = "merge"
	DirectPush RecordType = "direct_push"
	ForcePush  RecordType = "force_push"
)

// Made says when a record was written, and so how much it can know.
type Made string

// The ways in which a record is made.
const (
	// Frozen is a record written as GitHub announced the merge.
	Frozen Made = "frozen"
	// Rebuilt is a record written later, from what was stored and from the branch's history.
	Rebuilt Made = "rebuilt"
	// Migrated is a record written before there were chains, which joined one at an upgrade.
	Migrated Made = "migrated"
)

// MergeRecord is what is known of one change to a branch: a merge, or a push. It never changes.
type MergeRecord struct {
	// Mission, PullRequest and Author are empty for a push, whose Title is that of its last commit.
	Mission     MissionID    `json:"mission"`
	Repository  string       `json:"repository"`
	PullRequest int          `json:"pull_request"`
	Title       string       `json:"title"`
	Author      gate.Account `json:"author"`
	Base        string       `json:"base"`
	Head        gate.SHA     `json:"head"`
	// MergeCommit is where the change left the branch. MergedBy and MergedAt also serve for a push.
	MergeCommit gate.SHA     `json:"merge_commit,omitempty"`
	MergedBy    gate.Account `json:"merged_by,omitzero"`
	MergedAt    time.Time    `json:"merged_at"`
	// PastShutGate is set when the gate had not passed Head, or the merge queue's commit.
	PastShutGate bool `json:"past_shut_gate"`
	// Decided is nil where Madebook had published nothing on Head.
	Decided *Decided `json:"decided,omitempty"`
	// Unpublished is evidence from before the merge that the check did not show yet.
	Unpublished []gate.Evidence `json:"unpublished_evidence,omitempty"`
	// Withdrawn names those who had taken back a signature that GitHub's check still rested on.
	// Decided then holds the verdict without it.
	Withdrawn []string `json:"withdrawn,omitempty"`
	// Group is set for a merge by the merge queue.
	Group *GroupRecord `json:"merge_group,omitempty"`
	// PolicyFiles are the policy files that the change edited.
	PolicyFiles []string `json:"changed_policy_files,omitempty"`
	// Agent names the coding agent that worked on the change, if one did.
	Agent string `json:"agent,omitempty"`
	// Held is how long the gate was shut, by what it was waiting for.
	Held Held `json:"held_seconds,omitzero"`

	// Commits are those that the record adds to the branch's first-parent line, oldest first. Where a merge has
	// none, it is MergeCommit alone.
	Commits []gate.SHA `json:"commits,omitempty"`
	// Replaced is the tip that a force-push took off the branch.
	Replaced gate.SHA `json:"replaced,omitempty"`
	// Continues is the sequence number of the merge that Commits belong to. GitHub announces only the last commit
	// of a rebase, so the others are added once the history has been read. Such a record is no change of its own.
	Continues int64 `json:"continues,omitempty"`

	Chained
}

// Chained is what a record gains by joining its repository's chain.
type Chained struct {
	Type RecordType `json:"type,omitempty"`
	Made Made       `json:"made,omitempty"`
	// Link is zero in an export by the first release.
	Link Link `json:"chain,omitzero"`
}

// Link is a record's place in its repository's chain.
type Link struct {
	Repository RepoID `json:"repository_id"`
	// Sequence counts from 1.
	Sequence int64 `json:"sequence"`
	// Previous is the SHA-256 of the JSON of the record before; empty for the first.
	Previous string `json:"previous"`
	// At is when the record joined. It is never before its MergedAt, nor before the At of an earlier record.
	At time.Time `json:"at"`
	// Signed says whether it was signed then, and Key is the fingerprint of the key.
	Signed bool   `json:"signed"`
	Key    string `json:"key,omitempty"`
}

// GroupRecord is what CI saw on the merge queue's commit, up to the merge.
type GroupRecord struct {
	Commit gate.SHA `json:"commit"`
	// Check is the state of Madebook's check there; empty if it had published none.
	Check gate.Outcome `json:"check,omitempty"`
	// Shut is set where the gate had not passed that commit.
	Shut     bool            `json:"shut,omitempty"`
	Evidence []gate.Evidence `json:"evidence"`
}

// Held is a time in seconds for each thing that can keep a gate shut.
type Held struct {
	CI      int64 `json:"ci,omitempty" db:"held_ci"`
	Review  int64 `json:"review,omitempty" db:"held_review"`
	Failure int64 `json:"failure,omitempty" db:"held_failure"`
	// Other is a blocker, or anything else that a person must put right.
	Other int64 `json:"other,omitempty" db:"held_other"`
}

// Total is the whole time.
func (h Held) Total() int64 { return h.CI + h.Review + h.Failure + h.Other }

// Evidence lists all that was known of the change's head at the merge, the latest last.
func (r *MergeRecord) Evidence() []gate.Evidence {
	if r.Decided == nil {
		return r.Unpublished
	}
	published := r.Decided.Verdict.Evidence
	return append(published[:len(published):len(published)], r.Unpublished...)
}
