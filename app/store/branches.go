package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/gate"
)

// HistoryJob brings the record of a branch up to date. Its subject is the branch's name.
const HistoryJob queue.Kind = "history"

// HistoryKey names the work of following a branch.
func HistoryKey(repo fact.RepoID, branch string) queue.Key {
	return queue.NewKey(HistoryJob, repo, text(branch))
}

func (s session) branches(rest string, args ...any) ([]fact.Branch, error) {
	var rows []struct {
		Repo        fact.RepoID `db:"repo_id"`
		Name        string      `db:"name"`
		Since       int64       `db:"since"`
		Tip         gate.SHA    `db:"tip"`
		Move        int64       `db:"move_id"`
		MovedAt     int64       `db:"moved_at"`
		Seen        gate.SHA    `db:"seen"`
		BehindSince int64       `db:"behind_since"`
	}
	err := s.list(&rows, `SELECT b.repo_id, b.name, b.since, b.tip, b.move_id, b.moved_at, b.seen, b.behind_since
		FROM branches b`+rest, args...)
	branches := make([]fact.Branch, len(rows))
	for i, row := range rows {
		branches[i] = fact.Branch{
			Repo: row.Repo, Name: row.Name, Since: fromMillis(row.Since), Tip: row.Tip, Move: row.Move,
			MovedAt: fromMillis(row.MovedAt), Seen: row.Seen, BehindSince: fromMillis(row.BehindSince),
		}
	}
	return branches, err
}

func (s session) branch(repo fact.RepoID, name string) (fact.Branch, error) {
	return only(s.branches(` WHERE b.repo_id = ? AND b.name = ?`, repo, text(name)))
}

// Branch loads a gated branch.
func (s *Store) Branch(ctx context.Context, repo fact.RepoID, name string) (fact.Branch, error) {
	return s.read(ctx).branch(repo, name)
}

// Branches lists a repository's gated branches.
func (s *Store) Branches(ctx context.Context, repo fact.RepoID) ([]fact.Branch, error) {
	return s.read(ctx).branches(` WHERE b.repo_id = ? ORDER BY b.name`, repo)
}

// InstallationBranches lists the gated branches of each of an installation's repositories.
func (s *Store) InstallationBranches(ctx context.Context, id fact.InstallationID) (map[fact.RepoID][]fact.Branch, error) {
	branches, err := s.read(ctx).branches(` JOIN repos r ON r.id = b.repo_id WHERE r.installation_id = ?`, id)
	byRepo := map[fact.RepoID][]fact.Branch{}
	for _, branch := range branches {
		byRepo[branch.Repo] = append(byRepo[branch.Repo], branch)
	}
	return byRepo, err
}

// gateBranch has a branch followed from a moment on, unless it is already. GitHub's log counts in whole seconds.
func (t *tx) gateBranch(repo fact.RepoID, name string, since time.Time) error {
	millis := since.Truncate(time.Second).UnixMilli()
	return t.do(`INSERT INTO branches (repo_id, name, since, moved_at) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		repo, text(name), millis, millis)
}

// SaveTip stores where the sweep has seen a branch, and has it followed there. A branch that is new to Madebook is
// owed records from since on.
func (s *Store) SaveTip(ctx context.Context, repo fact.Repo, tip fact.BranchTip, since time.Time) error {
	return s.write(ctx, repo.ID, func(t *tx) error {
		if err := t.gateBranch(repo.ID, tip.Branch, since); err != nil {
			return err
		}
		branch, err := t.branch(repo.ID, tip.Branch)
		switch {
		case err != nil || branch.Tip == tip.Commit:
			return err
		case branch.Tip == "" && tip.StillSince.Before(branch.Since):
			return t.startBranch(repo.ID, tip.Branch, tip.Commit)
		}
		if err := t.branchBehind(repo.ID, tip.Branch, tip.Commit); err != nil {
			return err
		}
		request := liveMark(repo.Installation, queue.Pending{Resync: 1})
		request.Priority = queue.Backfill
		return t.mark(HistoryKey(repo.ID, tip.Branch), request)
	})
}

// FollowBranch has a branch's history read now, if it is a gated one.
func (s *Store) FollowBranch(ctx context.Context, repo fact.Repo, name string) error {
	if _, err := s.Branch(ctx, repo.ID, name); errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return s.Request(ctx, HistoryKey(repo.ID, name), repo.Installation, queue.Pending{})
}

// StartBranch stores the commit that a branch stood at when its record began.
func (s *Store) StartBranch(ctx context.Context, repo fact.RepoID, name string, sha gate.SHA) error {
	return s.write(ctx, repo, func(t *tx) error { return t.startBranch(repo, name, sha) })
}

func (t *tx) startBranch(repo fact.RepoID, name string, sha gate.SHA) error {
	started, err := t.exec(`UPDATE branches SET tip = ? WHERE repo_id = ? AND name = ? AND tip = ''`, sha, repo, text(name))
	if err != nil || started == 0 || sha == "" {
		return err
	}
	return t.addBranchCommit(repo, fact.HistoryCommit{SHA: sha}, 0)
}

// addBranchCommit keeps the first record that a commit was given. A branch's starting commit has none yet.
func (t *tx) addBranchCommit(repo fact.RepoID, commit fact.HistoryCommit, sequence int64) error {
	return t.do(`INSERT INTO branch_commits (repo_id, sha, parent, sequence) VALUES (?, ?, ?, ?)
		ON CONFLICT (repo_id, sha) DO UPDATE SET parent = excluded.parent, sequence = excluded.sequence
		WHERE branch_commits.sequence = 0`, repo, commit.SHA, commit.Parent, sequence)
}

// BranchBehind stores that a branch has been seen at a commit which its record has not reached.
func (s *Store) BranchBehind(ctx context.Context, repo fact.RepoID, name string, seen gate.SHA) error {
	return s.write(ctx, repo, func(t *tx) error { return t.branchBehind(repo, name, seen) })
}

func (t *tx) branchBehind(repo fact.RepoID, name string, seen gate.SHA) error {
	return t.do(`UPDATE branches SET seen = ?, behind_since = CASE WHEN behind_since = 0 THEN ? ELSE behind_since END
		WHERE repo_id = ? AND name = ?`, seen, t.millis(), repo, text(name))
}

// BranchFollowed stores that a branch's record has caught up with it.
func (s *Store) BranchFollowed(ctx context.Context, repo fact.RepoID, name string) error {
	return s.write(ctx, repo, func(t *tx) error {
		return t.do(`UPDATE branches SET seen = tip, behind_since = 0 WHERE repo_id = ? AND name = ?`, repo, text(name))
	})
}

// BranchChange is some commits of a move, with the record that covers them.
type BranchChange struct {
	// Commits are oldest first.
	Commits []fact.HistoryCommit
	// Merge is the sequence number of the merge's record. Where it is 0, Draft is the record to make.
	Merge int64
	Draft fact.MergeRecord
}

// ErrBranchMoved means that another run has recorded the move already.
var ErrBranchMoved = errors.New("the branch's record has moved on")

// SaveMove records a move's changes, oldest first, and advances the branch past it: all of that, or nothing.
func (s *Store) SaveMove(ctx context.Context, repo fact.RepoID, name string, move fact.Move, changes []BranchChange) error {
	return s.write(ctx, repo, func(t *tx) error {
		advanced, err := t.exec(`UPDATE branches SET tip = ?, move_id = ?, moved_at = ?, behind_since = ?
			WHERE repo_id = ? AND name = ? AND tip = ?`,
			move.After, move.ID, move.At.UnixMilli(), t.millis(), repo, text(name), move.Before)
		if err != nil {
			return err
		} else if advanced == 0 {
			return ErrBranchMoved
		}
		for _, change := range changes {
			sequence, err := t.recordChange(repo, change)
			if err != nil {
				return err
			}
			for _, commit := range change.Commits {
				if err := t.addBranchCommit(repo, commit, sequence); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// recordChange sees that each of a change's commits is named in the chain, and returns the change's sequence number.
func (t *tx) recordChange(repo fact.RepoID, change BranchChange) (int64, error) {
	var unnamed []gate.SHA
	for _, commit := range change.Commits {
		unnamed = append(unnamed, commit.SHA)
	}
	if change.Merge == 0 {
		change.Draft.Commits = unnamed
		return t.appendRecord(repo, change.Draft)
	}
	merge, err := t.record(repo, change.Merge)
	unnamed = slices.DeleteFunc(unnamed, func(sha gate.SHA) bool { return sha == merge.MergeCommit })
	if err != nil || len(unnamed) == 0 {
		return change.Merge, err
	}
	_, err = t.appendRecord(repo, fact.MergeRecord{
		Mission: merge.Mission, Repository: merge.Repository, PullRequest: merge.PullRequest, Title: merge.Title,
		Author: merge.Author, Base: merge.Base, Head: merge.Head, MergeCommit: unnamed[len(unnamed)-1],
		MergedBy: merge.MergedBy, MergedAt: merge.MergedAt, PastShutGate: merge.PastShutGate,
		Commits: unnamed, Continues: change.Merge, Chained: fact.Chained{Type: fact.MergeType, Made: fact.Rebuilt},
	})
	return change.Merge, err
}

// BranchCommit is a commit that has been on the first-parent line of a gated branch.
type BranchCommit struct {
	SHA    gate.SHA `db:"sha"`
	Parent gate.SHA `db:"parent"`
	// Sequence is the record of its change; 0 for the commit that a branch stood at when its record began.
	Sequence int64 `db:"sequence"`
}

// BranchCommit finds the one such commit whose hash begins with prefix, which is in lower-case hexadecimal.
func (s *Store) BranchCommit(ctx context.Context, repo fact.RepoID, prefix string) (BranchCommit, error) {
	var found []BranchCommit
	last := prefix + strings.Repeat("f", max(0, longestHash-len(prefix)))
	err := s.read(ctx).list(&found, `SELECT sha, parent, sequence FROM branch_commits
		WHERE repo_id = ? AND sha >= ? AND sha <= ? LIMIT 2`, repo, prefix, last)
	if err == nil && len(found) > 1 {
		err = ErrNotFound
	}
	return only(found, err)
}

// longestHash is the length of a SHA-256 commit's name.
const longestHash = 64

// OnRecord reports whether a commit has a record.
func (s *Store) OnRecord(ctx context.Context, repo fact.RepoID, sha gate.SHA) (bool, error) {
	commit, err := s.BranchCommit(ctx, repo, string(sha))
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return commit.Sequence != 0, err
}
