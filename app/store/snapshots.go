package store

import (
	"context"
	"errors"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/gate"
)

// Applied is the state of a commit at the moment when a read was stored.
type Applied struct {
	// Agrees is set when GitHub showed everything that is stored, and PullsAgree when it did of the pull requests at least.
	Agrees, PullsAgree bool
	// Requests is the commit's counter at that moment. While it stands, the stored facts are those of the read.
	Requests int64
}

// SaveSnapshot stores a read of a commit. leased is set when the caller holds that commit's lease, and so needs no mark.
func (s *Store) SaveSnapshot(ctx context.Context, repo fact.Repo, sha gate.SHA, snapshot *fact.Snapshot, leased bool) (Applied, error) {
	var applied Applied
	err := s.writeResult(ctx, repo.ID, func(t *tx) error {
		commits := touched{}
		var result comparison
		ci, err := t.mergeItems(repo.ID, string(sha), snapshot.CI.Items(), snapshot.ReadAt)
		if err != nil {
			return err
		}
		for _, pull := range snapshot.Pulls {
			merged, err := t.mergePullSnapshot(repo, pull, snapshot, commits)
			if err != nil {
				return err
			}
			result.add(merged)
		}
		for _, number := range snapshot.Missing {
			merged, err := t.closeMissing(repo, number, snapshot.ReadAt, commits)
			if err != nil {
				return err
			}
			result.add(merged)
		}
		merged, err := t.mergeReading(repo.ID, sha, snapshot)
		if err != nil {
			return err
		}
		result.add(merged)
		applied = Applied{Agrees: !result.disputed && !ci.disputed, PullsAgree: !result.disputed}
		result.add(ci)

		for _, pull := range snapshot.Pulls {
			// Without a fingerprint, the next sweep comes back to it.
			fingerprint := pull.Fingerprint
			if result.disputed || pull.Pull.Head != sha {
				fingerprint = fact.Fingerprint{}
			}
			if err := t.do(`UPDATE pulls SET fingerprint = ?, own_fingerprint = ? WHERE repo_id = ? AND number = ?`,
				fingerprint.Others, fingerprint.Own, repo.ID, pull.Pull.Number); err != nil {
				return err
			}
		}
		delete(commits, sha)
		switch {
		case result.changed && leased:
			err = t.markDependents(repo.ID, sha)
		case result.changed:
			commits[sha] = queue.Pending{}
		}
		if err = errors.Join(err, t.markTouched(repo, commits)); err != nil {
			return err
		}
		return ignoreNotFound(t.get(&applied.Requests,
			`UPDATE work SET read_at = ? WHERE repo_id = ? AND name = ? RETURNING wanted`, t.millis(), repo.ID, sha))
	})
	return applied, err
}

func (t *tx) mergePullSnapshot(repo fact.Repo, fresh fact.PullSnapshot, snapshot *fact.Snapshot, commits touched) (comparison, error) {
	result, err := t.mergePull(repo, fresh.Pull, snapshot.ReadAt, commits)
	if err != nil {
		return result, err
	}
	reviews, err := t.mergeItems(repo.ID, reviewsOf(fresh.Pull.Number), fact.AppendItems(nil, fresh.Reviews), snapshot.ReadAt)
	if err != nil {
		return result, err
	}
	if result.disputed {
		if fresh.Clauses, err = t.withoutRemoved(repo.ID, fresh.Pull, fresh.Clauses); err != nil {
			return result, err
		}
	}
	added, err := t.addPullClauses(repo.ID, fresh.Pull.Number, fresh.Clauses)
	if err != nil {
		return result, err
	}
	result.add(reviews)
	result.changed = result.changed || added || fresh.Diff != nil
	if result.changed {
		commits.add(fresh.Pull.Head, queue.Pending{})
	}
	if fresh.Diff == nil {
		return result, nil
	}
	diff := *fresh.Diff
	diff.ArrivedAt = snapshot.Reading.Arrival(diff.Number)
	return result, t.saveDiff(repo.ID, &diff)
}

func (t *tx) mergeReading(repo fact.RepoID, sha gate.SHA, snapshot *fact.Snapshot) (comparison, error) {
	var row struct {
		ReadAt int64  `db:"read_at"`
		Data   string `db:"data"`
	}
	var stored *fact.Reading
	err := t.get(&row, `SELECT read_at, data FROM readings WHERE repo_id = ? AND sha = ?`, repo, sha)
	if err == nil {
		err = decode(row.Data, &stored)
	}
	reading, replaces := snapshot.ReadingAfter(stored)
	if err = ignoreNotFound(err); err != nil || !replaces {
		return comparison{}, err
	}
	data := encode(reading)
	switch {
	case data == row.Data:
		return comparison{}, nil
	case snapshot.ReadAt.UnixMilli() < row.ReadAt:
		return comparison{disputed: true}, nil
	}
	if membersKnown := stored != nil && len(stored.Queue) > 0; !membersKnown && len(reading.Queue) > 0 {
		heads := make([]gate.SHA, len(reading.Queue))
		for i, queued := range reading.Queue {
			heads[i] = queued.Head
		}
		if err := t.dependOn(CommitKey(repo, sha), heads); err != nil {
			return comparison{}, err
		}
	}
	return comparison{changed: true}, t.do(`INSERT INTO readings (repo_id, sha, read_at, data) VALUES (?, ?, ?, ?)
		ON CONFLICT (repo_id, sha) DO UPDATE SET read_at = excluded.read_at, data = excluded.data`,
		repo, sha, snapshot.ReadAt.UnixMilli(), data)
}

// Reading loads the last read of a commit; nil if there has been none.
func (s *Store) Reading(ctx context.Context, repo fact.RepoID, sha gate.SHA) (*fact.Reading, error) {
	readings, err := listJSON[*fact.Reading](s.read(ctx), `SELECT data FROM readings WHERE repo_id = ? AND sha = ?`, repo, sha)
	if len(readings) == 0 {
		return nil, err
	}
	return readings[0], nil
}

func (t *tx) saveDiff(repo fact.RepoID, diff *fact.Diff) error {
	data := encode(diff)
	return t.do(`INSERT INTO diffs (repo_id, number, head, base_ref, digest, seen_at, data) VALUES (?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (repo_id, number, head, base_ref) DO UPDATE
		SET digest = excluded.digest, seen_at = excluded.seen_at, data = excluded.data`,
		repo, diff.Number, diff.Head, diff.BaseRef, fact.Digest(data), t.millis(), data)
}

const whereDiff = ` FROM diffs WHERE repo_id = ? AND number = ? AND head = ? AND base_ref = ?`

// DiffDigest identifies a stored diff's content, so that a large one need be loaded only once. It is empty if none is stored.
func (s *Store) DiffDigest(ctx context.Context, repo fact.RepoID, key fact.DiffKey) (string, error) {
	var digest string
	err := s.read(ctx).get(&digest, `SELECT digest`+whereDiff, repo, key.Number, key.Head, key.BaseRef)
	return digest, ignoreNotFound(err)
}

// Diff loads a stored diff, with its digest.
func (s *Store) Diff(ctx context.Context, repo fact.RepoID, key fact.DiffKey) (fact.Diff, string, error) {
	var row struct {
		Digest string `db:"digest"`
		Data   string `db:"data"`
	}
	var diff fact.Diff
	err := s.read(ctx).get(&row, `SELECT digest, data`+whereDiff, repo, key.Number, key.Head, key.BaseRef)
	if err == nil {
		err = decode(row.Data, &diff)
	}
	return diff, row.Digest, err
}
