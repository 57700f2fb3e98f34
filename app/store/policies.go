package store

import (
	"context"
	"errors"
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/gate"
)

// ErrLagging means that a read showed an older policy than a webhook or another read already has.
var ErrLagging = errors.New("GitHub's answer is older than what it has already announced")

// policySlot is the column that holds one layer's source.
type policySlot struct {
	load, save string
	id         int64
	selector   WorkSelector
}

func slotOf(repo fact.Repo, layer gate.Layer) policySlot {
	if layer == gate.Organisation {
		return policySlot{
			load: `SELECT policy FROM installations WHERE id = ?`, save: `UPDATE installations SET policy = ? WHERE id = ?`,
			id: int64(repo.Installation), selector: WorkSelector{Installation: repo.Installation},
		}
	}
	return policySlot{
		load: `SELECT policy FROM repos WHERE id = ?`, save: `UPDATE repos SET policy = ? WHERE id = ?`,
		id: int64(repo.ID), selector: WorkSelector{Installation: repo.Installation, Repo: repo.ID},
	}
}

// changePolicy stores what change makes of a source, unless it returns false.
func (t *tx) changePolicy(slot policySlot, change func(*fact.PolicySource) (bool, error)) error {
	load := slot.load
	if t.postgres {
		load += ` FOR UPDATE`
	}
	source, err := only(listJSON[fact.PolicySource](t.session, load, slot.id))
	if err != nil {
		return err
	}
	if changed, err := change(&source); err != nil || !changed {
		return err
	}
	return t.do(slot.save, encode(source), slot.id)
}

// SavePolicies stores where a repository's policies stood at a read, and has every gate under one that changed decided again.
func (s *Store) SavePolicies(ctx context.Context, repo RepoState, fresh fact.Policies) error {
	return errors.Join(
		s.savePolicy(ctx, repo.Repo, gate.Organisation, repo.Policies.Organisation, fresh.Organisation),
		s.savePolicy(ctx, repo.Repo, gate.Repository, repo.Policies.Repository, fresh.Repository),
	)
}

func (s *Store) savePolicy(ctx context.Context, repo fact.Repo, layer gate.Layer, known, read fact.PolicySource) error {
	if fresh := known.Keeping(read); known.Same(fresh) && !known.Lags(fresh) {
		return nil
	}
	slot := slotOf(repo, layer)
	return s.write(ctx, slot.selector.Repo, func(t *tx) error {
		return t.changePolicy(slot, func(stored *fact.PolicySource) (bool, error) {
			fresh := stored.Keeping(read)
			if stored.Lags(fresh) {
				return false, ErrLagging
			}
			if stored.Same(fresh) {
				return false, nil
			}
			before := *stored
			*stored = stored.AfterRead(fresh)
			if before.ReadAt.IsZero() {
				// Nothing can have been decided without it.
				return true, nil
			}
			if !slices.Equal(before.Files, fresh.Files) || before.OutOfSight != fresh.OutOfSight {
				if err := t.fanOut(slot.selector, queue.Pending{}); err != nil {
					return false, err
				}
			}
			if before.CodeOwners != fresh.CodeOwners {
				slot.selector.Watching = WatchCodeOwners(repo.DefaultBranch)
				return true, t.fanOut(slot.selector, queue.Pending{Refresh: 1})
			}
			return true, nil
		})
	})
}

// PolicyPush is a push to the branch that a layer of policy is read from.
type PolicyPush struct {
	Layer  gate.Layer
	Before gate.SHA
	Forced bool
	// Relevant is set when it may have changed the layer's files.
	Relevant bool
}

// SavePolicyPush remembers the tip that a push replaced, by which a lagging read is known, and has a changed policy read again.
func (s *Store) SavePolicyPush(ctx context.Context, repo fact.Repo, push PolicyPush) error {
	return s.write(ctx, repo.ID, func(t *tx) error {
		if err := t.recordRepo(repo); err != nil {
			return err
		}
		slot := slotOf(repo, push.Layer)
		if err := t.changePolicy(slot, func(stored *fact.PolicySource) (bool, error) {
			*stored = stored.AfterPush(push.Before, push.Forced, push.Relevant, t.now)
			return true, nil
		}); err != nil || !push.Relevant {
			return err
		}
		// A confirming read that is under way shows the old policy.
		slot.selector.Watching = watchNothing
		if err := t.fanOut(slot.selector, queue.Pending{Refresh: 1}); err != nil {
			return err
		}
		request := liveMark(repo.Installation, queue.Pending{})
		request.Priority = queue.Urgent
		return t.mark(queue.NewKey(PolicyJob, repo.ID, ""), request)
	})
}

// Blob returns a stored file's content.
func (s *Store) Blob(ctx context.Context, sha gate.SHA) ([]byte, error) {
	var content []byte
	err := s.read(ctx).get(&content, `SELECT content FROM blobs WHERE sha = ?`, sha)
	return content, err
}

// SaveBlob stores a file's content under its hash.
func (s *Store) SaveBlob(ctx context.Context, sha gate.SHA, content []byte) error {
	if content == nil {
		content = []byte{}
	}
	return s.write(ctx, 0, func(t *tx) error {
		return t.do(`INSERT INTO blobs (sha, seen_at, content) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`, sha, t.millis(), content)
	})
}
