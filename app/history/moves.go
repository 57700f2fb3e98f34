package history

import (
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// startOf is the commit that a branch stood at when its record began, given its moves from then on and its tip.
func startOf(moves []fact.Move, tip gate.SHA) gate.SHA {
	for _, move := range moves {
		switch {
		case move.Before != "":
			return move.Before
		case move.After != "":
			return move.After
		}
	}
	return tip
}

// unrecorded leaves out of GitHub's log, which is oldest first, the moves that are on the record.
func unrecorded(logged []fact.Move, branch fact.Branch) []fact.Move {
	if at := slices.IndexFunc(logged, func(move fact.Move) bool { return move.ID == branch.Move }); at >= 0 {
		return logged[at+1:]
	}
	for at, move := range logged {
		recreated := move.Type == fact.CreatedMove && move.At.After(branch.MovedAt)
		if move.Before == branch.Tip || recreated {
			return logged[at:]
		}
	}
	return nil
}

// route is every move from a branch's recorded tip to the one that GitHub shows, each beginning where the last ended.
// Where the log does not say how the branch got from one commit to another, that is a move of unknown type.
func route(branch fact.Branch, logged []fact.Move, tip gate.SHA) []fact.Move {
	var moves []fact.Move
	at, passedTip := branch.Tip, false
	add := func(move fact.Move) {
		// The tip and the log are read apart, so the log may be the newer.
		passedTip = passedTip || at == tip
		move.Before, at = at, move.After
		moves = append(moves, move)
	}
	for _, move := range unrecorded(logged, branch) {
		if move.After == "" || move.After == at {
			continue
		}
		if move.Before != "" && move.Before != at {
			add(fact.Move{After: move.Before, At: move.At})
		}
		add(move)
	}
	if tip != "" && tip != at && !passedTip {
		add(fact.Move{After: tip})
	}
	return moves
}

// change is the part of a move that one record covers.
type change struct {
	kind fact.RecordType
	// commits are oldest first.
	commits []fact.HistoryCommit
	// pull is the pull request of a merge; 0 if GitHub names none.
	pull int
}

// unclaimed reports whether GitHub has yet to say that each of the change's commits belongs to its pull request.
func (c change) unclaimed() bool {
	return slices.ContainsFunc(c.commits, func(commit fact.HistoryCommit) bool { return !commit.BelongsTo(c.pull) })
}

// mergedAt finds the pull request whose merge left the branch at a commit; 0 if there is none.
func mergedAt(commit fact.HistoryCommit, move fact.Move, branch string) int {
	for _, pull := range commit.Pulls {
		if pull.State != fact.Merged || pull.MergeCommit != commit.SHA {
			continue
		}
		// GitHub also calls a pull request merged when someone pushes a merge of their own making, which can hold
		// anything. Only its very head is what the gate saw.
		if byGitHub(move) {
			return pull.Number
		}
		vouched := move.Type == fact.UnknownMove || pull.Head == commit.SHA
		if vouched && pull.BaseRef == branch {
			return pull.Number
		}
	}
	return 0
}

func byGitHub(move fact.Move) bool { return move.Type == fact.PullMove || move.Type == fact.QueueMove }

// split shares out the commits that a move added, which are newest first, and returns the changes oldest first.
func split(move fact.Move, added []fact.HistoryCommit, branch string) []change {
	changes := []change{{kind: fact.DirectPush}}
	if byGitHub(move) {
		changes[0].kind = fact.MergeType
	} else if move.Type == fact.ForcedMove {
		changes[0].kind = fact.ForcePush
	}
	for _, commit := range added {
		current := changes[len(changes)-1]
		switch number := mergedAt(commit, move, branch); {
		case move.Type == fact.ForcedMove:
		case number != 0:
			changes = append(changes, change{kind: fact.MergeType, pull: number})
		case current.pull != 0 && !byGitHub(move) && !commit.BelongsTo(current.pull):
			changes = append(changes, change{kind: fact.DirectPush})
		}
		last := &changes[len(changes)-1]
		last.commits = append(last.commits, commit)
	}
	// A push that only brings back commits already on the record is still a push.
	unused := len(changes[0].commits) == 0
	if unused && len(changes) > 1 {
		changes = changes[1:]
	}
	for _, each := range changes {
		slices.Reverse(each.commits)
	}
	slices.Reverse(changes)
	return changes
}
