package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/gate"
)

// PullEvent is what a webhook says about a pull request.
type PullEvent struct {
	Repo fact.Repo
	Pull fact.Pull
	// Before is the head that the event, if it is a push, replaced.
	Before gate.SHA
	Review *fact.Review
	// Command is an entry for a review that asks for an override.
	Command *fact.Entry
	Clauses []gate.Clause
	// Delivery is the webhook's id.
	Delivery string
}

func (s session) pull(repo fact.RepoID, number int) (fact.StoredPull, error) {
	var row struct {
		SettledAt  int64  `db:"settled_at"`
		Deliveries string `db:"deliveries"`
		Data       string `db:"data"`
	}
	if err := s.get(&row, `SELECT settled_at, deliveries, data FROM pulls WHERE repo_id = ? AND number = ?`, repo, number); err != nil {
		return fact.StoredPull{}, err
	}
	stored := fact.StoredPull{SettledAt: fromMillis(row.SettledAt), Deliveries: strings.Fields(row.Deliveries)}
	err := decode(row.Data, &stored.Pull)
	return stored, err
}

// Pull loads one pull request.
func (s *Store) Pull(ctx context.Context, repo fact.RepoID, number int) (fact.Pull, error) {
	stored, err := s.read(ctx).pull(repo, number)
	return stored.Pull, err
}

// PullsAt lists the pull requests whose head is sha, open or not.
func (s *Store) PullsAt(ctx context.Context, repo fact.RepoID, sha gate.SHA) ([]fact.Pull, error) {
	pulls, err := listJSON[fact.Pull](s.read(ctx), `SELECT data FROM pulls WHERE repo_id = ? AND head = ?`, repo, sha)
	slices.SortFunc(pulls, func(a, b fact.Pull) int { return a.Number - b.Number })
	return pulls, err
}

// RecentPulls lists a repository's newest pull requests, open or not, newest first.
func (s *Store) RecentPulls(ctx context.Context, repo fact.RepoID, most int) ([]fact.Pull, error) {
	return listJSON[fact.Pull](s.read(ctx), `SELECT data FROM pulls WHERE repo_id = ? ORDER BY number DESC LIMIT ?`, repo, most)
}

// touched collects the commits that a transaction must mark, with what each is asked.
type touched map[gate.SHA]queue.Pending

func (c touched) add(sha gate.SHA, pending queue.Pending) { c[sha] = c[sha].Plus(pending, 1) }

func (t *tx) markTouched(repo fact.Repo, commits touched) error {
	for sha, pending := range commits {
		if err := t.markCommit(repo.ID, sha, liveMark(repo.Installation, pending)); err != nil {
			return err
		}
	}
	return nil
}

// SavePull stores what a webhook says of a pull request, its review and its contract.
func (s *Store) SavePull(ctx context.Context, event PullEvent) error {
	repo, pull := event.Repo, event.Pull
	return s.write(ctx, repo.ID, func(t *tx) error {
		if err := t.recordRepo(repo); err != nil {
			return err
		}
		stored, err := t.pull(repo.ID, pull.Number)
		if ignoreNotFound(err) != nil {
			return err
		}
		ruling := stored.MergeEvent(pull, event.Before, event.Delivery, t.now)
		if ruling.Repeat {
			return nil
		}
		commits, head := touched{}, stored.Head
		if ruling.Tie {
			commits[stored.Head], commits[pull.Head] = queue.Pending{Refresh: 1}, queue.Pending{Refresh: 1}
		}
		if ruling.Replace {
			head = pull.Head
			if err := t.replacePull(repo, stored.Pull, pull, ruling.SettledAt, commits); err != nil {
				return err
			}
		}
		if len(pull.Pushes) > 0 {
			commits.add(head, queue.Pending{})
		}
		if len(pull.Pushes) > 0 && !ruling.Replace {
			// A late webhook still says who pushed.
			known := stored.Pull
			known.Pushes = pull.Pushes
			if err := t.replacePull(repo, stored.Pull, known, stored.SettledAt, commits); err != nil {
				return err
			}
		}
		if deliveries := stored.DeliveriesAfter(pull, event.Delivery); deliveries != nil {
			if err := t.do(`UPDATE pulls SET deliveries = ? WHERE repo_id = ? AND number = ?`,
				text(strings.Join(deliveries, " ")), repo.ID, pull.Number); err != nil {
				return err
			}
		}

		clauses := event.Clauses
		// After a tie, the read that settles it adds whatever the body really holds.
		if pull.UpdatedAt <= stored.UpdatedAt {
			if clauses, err = t.withoutRemoved(repo.ID, pull, clauses); err != nil {
				return err
			}
		}
		added, err := t.addPullClauses(repo.ID, pull.Number, clauses)
		if err == nil && event.Review != nil {
			var isNew bool
			isNew, err = t.saveIfNewer(repo.ID, reviewsOf(pull.Number), *event.Review)
			added = added || isNew
		}
		if err == nil && event.Command != nil {
			err = t.addCommand(repo, pull.Number, *event.Command)
		}
		if err != nil {
			return err
		}
		if added {
			commits.add(head, queue.Pending{})
		}
		return t.markTouched(repo, commits)
	})
}

// replacePull stores a newer version of a pull request, keeps its mission in step, and notes the commits that this touches.
func (t *tx) replacePull(repo fact.Repo, old, pull fact.Pull, settledAt time.Time, commits touched) error {
	pull = pull.After(old)
	if old.State == fact.Open && pull.State == fact.Merged {
		if err := t.dateBeforeMerge(repo.ID, pull); err != nil {
			return err
		}
	}
	err := t.do(`INSERT INTO pulls (repo_id, number, head, state, settled_at, data) VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT (repo_id, number) DO UPDATE
		SET head = excluded.head, state = excluded.state, settled_at = excluded.settled_at, data = excluded.data`,
		repo.ID, pull.Number, pull.Head, pull.State, settledAt.UnixMilli(), encode(pull))
	if err != nil || pull.Same(old) {
		return err
	}
	if old.Head != "" && old.Head != pull.Head {
		commits[old.Head] = queue.Pending{}
	}
	commits.add(pull.Head, queue.Pending{Refresh: flag(pull.NeedsReadAfter(old))})
	return t.followPull(repo, pull)
}

// mergePull sets a read's version of a pull request against the stored one.
func (t *tx) mergePull(repo fact.Repo, pull fact.Pull, readAt time.Time, commits touched) (comparison, error) {
	stored, err := t.pull(repo.ID, pull.Number)
	if ignoreNotFound(err) != nil {
		return comparison{}, err
	}
	if ruling := stored.MergeRead(pull, readAt); ruling != fact.Replace {
		return comparisonOf(ruling), nil
	}
	return comparison{changed: !pull.Same(stored.Pull)}, t.replacePull(repo, stored.Pull, pull, readAt, commits)
}

// closeMissing closes a pull request that GitHub no longer has, once that cannot be lag.
func (t *tx) closeMissing(repo fact.Repo, number int, readAt time.Time, commits touched) (comparison, error) {
	stored, err := t.pull(repo.ID, number)
	if ignoreNotFound(err) != nil {
		return comparison{}, err
	}
	if ruling := stored.MergeMissing(readAt); ruling != fact.Drop {
		return comparisonOf(ruling), nil
	}
	closed := stored.Pull
	closed.State = fact.Closed
	return comparison{changed: true}, t.replacePull(repo, stored.Pull, closed, readAt, commits)
}
