package fact

import (
	"slices"
	"time"

	"github.com/madebook/madebook/gate"
)

// Branch is a gated branch, and how far its history is on the record.
type Branch struct {
	Repo RepoID
	Name string
	// Since is the moment from which every change to it is owed a record.
	Since time.Time
	// Tip is the commit up to which that is done; empty until the commit that it stood at then is known.
	Tip gate.SHA
	// Move is GitHub's id for the move that led to Tip, or 0 if that is unknown. MovedAt is its time.
	Move    int64
	MovedAt time.Time
	// Seen is where the branch was last seen. BehindSince is since when that has not been Tip; zero while it is.
	Seen        gate.SHA
	BehindSince time.Time
}

// BranchTip is where the sweep sees a branch.
type BranchTip struct {
	Branch string
	Commit gate.SHA
	// StillSince is a moment after which the branch has not moved. It is zero for a repository's first commit,
	// before which there is nothing to follow.
	StillSince time.Time
}

// MoveType is GitHub's word for how a branch moved.
type MoveType string

// The types of move. GitHub's activity log has all but the first.
const (
	UnknownMove MoveType = ""
	PushMove    MoveType = "push"
	ForcedMove  MoveType = "force_push"
	PullMove    MoveType = "pr_merge"
	QueueMove   MoveType = "merge_queue_merge"
	CreatedMove MoveType = "branch_creation"
	DeletedMove MoveType = "branch_deletion"
)

// Move is one update of a branch. Before is empty for its creation, and After for its deletion.
type Move struct {
	ID            int64
	Type          MoveType
	Before, After gate.SHA
	// By is authenticated, unlike a commit's author.
	By gate.Account
	At time.Time
}

// HistoryCommit is a commit in a branch's history.
type HistoryCommit struct {
	SHA gate.SHA
	// Parent is the first one; empty for a root.
	Parent   gate.SHA
	Headline string
	// Pulls are the pull requests that GitHub associates with it, each with only its number, state and commits.
	Pulls []Pull
}

// BelongsTo reports whether GitHub associates the commit with a pull request.
func (c HistoryCommit) BelongsTo(number int) bool {
	return slices.ContainsFunc(c.Pulls, func(pull Pull) bool { return pull.Number == number })
}
