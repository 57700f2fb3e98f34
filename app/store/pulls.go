package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

// PullEvent is what a webhook says about a pull request.
type PullEvent struct {
	Repo fact.Repo
	Pull fact.Pull
	// Before is the head that the event, if it is a push, replaced.
	Before  gate.SHA
	Review  *fact.Review
	Clauses []gate.Clause
	// Delivery is the webhook's id.
	Delivery string
}

type storedPull struct {
	fact.Pull
	settledAt  int64
	deliveries string
}

func (s session) pull(repo fact.RepoID, number int) (storedPull, error) {
	var row struct {
		SettledAt  int64  `db:"settled_at"`
		Deliveries string `db:"deliveries"`
		Data       string `db:"data"`
	}
	if err := s.get(&row, `SELECT settled_at, deliveries, data FROM pulls WHERE repo_id = ? AND number = ?`, repo, number); err != nil {
		return storedPull{}, err
	}
	stored := storedPull{settledAt: row.SettledAt, deliveries: row.Deliveries}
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

// SavePull stores a webhook's news of a pull request, its review and its contract.
func (s *Store) SavePull(ctx context.Context, news PullEvent) error {
	repo, pull := news.Repo, news.Pull
	return s.write(ctx, repo.ID, func(t *tx) error {
		if err := t.recordRepo(repo); err != nil {
			return err
		}
		stored, err := t.pull(repo.ID, pull.Number)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		// A repeat of one second's earlier edit would pass for its later one.
		if pull.UpdatedAt == stored.UpdatedAt && slices.Contains(strings.Fields(stored.deliveries), news.Delivery) {
			return nil
		}
		touched := map[gate.SHA]queue.Pending{}
		head := stored.Head
		tie := pull.UpdatedAt == stored.UpdatedAt && !pull.Same(stored.Pull)
		if tie {
			// GitHub's clock cannot order the two, so a read must.
			touched[stored.Head], touched[pull.Head] = queue.Pending{Refresh: 1}, queue.Pending{Refresh: 1}
		}
		winsTie := tie && pull.Edited && (news.Before == stored.Head || news.Before == "" && pull.Head == stored.Head)
		announces := pull.UpdatedAt == stored.UpdatedAt && !tie && pull.Edited && !stored.Edited
		if stored.State != fact.Merged && (pull.UpdatedAt > stored.UpdatedAt || winsTie || announces || pull.State == fact.Merged) {
			// Two edits of one second may have crossed. An edit after anything else is the later, so a read without it lags.
			grace := timing.UsualLag
			if winsTie && !stored.Edited {
				grace = timing.MaxLag
			}
			head = pull.Head
			if err := t.replacePull(repo, stored.Pull, pull, t.now.Add(grace), touched); err != nil {
				return err
			}
		}
		if err := t.noteDelivery(stored, news); err != nil {
			return err
		}

		added, err := t.addPullClauses(repo.ID, pull.Number, news.Clauses)
		if err == nil && news.Review != nil {
			var fresh bool
			fresh, err = t.offer(repo.ID, reviewsOf(pull.Number), *news.Review)
			added = added || fresh
		}
		if err != nil {
			return err
		}
		if _, marked := touched[head]; added && !marked {
			touched[head] = queue.Pending{}
		}
		return t.markTouched(repo, touched, queue.Live)
	})
}

// noteDelivery remembers the edits of a pull request's latest second.
func (t *tx) noteDelivery(stored storedPull, news PullEvent) error {
	deliveries := text(news.Delivery)
	switch {
	case !news.Pull.Edited || news.Pull.UpdatedAt < stored.UpdatedAt:
		return nil
	case news.Pull.UpdatedAt == stored.UpdatedAt:
		deliveries += " " + stored.deliveries
	}
	return t.do(`UPDATE pulls SET deliveries = ? WHERE repo_id = ? AND number = ?`, deliveries, news.Repo.ID, news.Pull.Number)
}

func (t *tx) markTouched(repo fact.Repo, touched map[gate.SHA]queue.Pending, priority queue.Priority) error {
	for sha, wants := range touched {
		if err := t.markCommit(repo.ID, sha, mark{Pending: wants, priority: priority, installation: &repo.Installation}); err != nil {
			return err
		}
	}
	return nil
}

// replacePull stores a newer version of a pull request, keeps its mission in step, and notes the commits that this touches.
func (t *tx) replacePull(repo fact.Repo, old, pull fact.Pull, settledAt time.Time, touched map[gate.SHA]queue.Pending) error {
	pull.HeadSince = pull.UpdatedAt
	if old.Head == pull.Head && old.State == pull.State && old.HeadSince != 0 {
		pull.HeadSince = old.HeadSince
	}
	if err := t.do(`INSERT INTO pulls (repo_id, number, head, state, settled_at, data) VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT (repo_id, number) DO UPDATE SET head = excluded.head, state = excluded.state, settled_at = excluded.settled_at, data = excluded.data`,
		repo.ID, pull.Number, pull.Head, pull.State, settledAt.UnixMilli(), encode(pull)); err != nil || pull.Same(old) {
		return err
	}
	if old.Head != "" && old.Head != pull.Head {
		touched[old.Head] = queue.Pending{}
	}
	// What was read about the commit may date from an earlier stay there, or miss an issue that the body now closes.
	arrived := old.Head != pull.Head || old.State != fact.Open || old.BaseRef != pull.BaseRef
	relinked := old.Body.Digest != pull.Body.Digest && (old.Body.Closes || pull.Body.Closes)
	touched[pull.Head] = touched[pull.Head].Plus(queue.Pending{Refresh: flag(pull.State == fact.Open && (arrived || relinked))}, 1)
	return t.followPull(repo, pull)
}

// reconcilePull sets a read's version of a pull request against the stored one.
func (t *tx) reconcilePull(repo fact.Repo, pull fact.Pull, readAt time.Time, touched map[gate.SHA]queue.Pending) (merge, error) {
	stored, err := t.pull(repo.ID, pull.Number)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return merge{}, err
	}
	same := pull.Same(stored.Pull)
	newer := pull.UpdatedAt > stored.UpdatedAt ||
		pull.UpdatedAt == stored.UpdatedAt && readAt.UnixMilli() >= stored.settledAt ||
		readAt.Add(-timing.MaxLag).UnixMilli() >= stored.settledAt
	switch {
	case same && pull.UpdatedAt <= stored.UpdatedAt:
		return merge{}, nil
	case !same && (!newer || stored.State == fact.Merged && pull.State != fact.Merged):
		return merge{disputed: true}, nil
	default:
		return merge{changed: !same}, t.replacePull(repo, stored.Pull, pull, readAt, touched)
	}
}

// closeMissing closes a pull request that GitHub no longer has, once that cannot be lag.
func (t *tx) closeMissing(repo fact.Repo, number int, readAt time.Time, touched map[gate.SHA]queue.Pending) (merge, error) {
	stored, err := t.pull(repo.ID, number)
	switch {
	case errors.Is(err, ErrNotFound):
		return merge{disputed: true}, nil
	case err != nil || stored.State != fact.Open:
		return merge{}, err
	case readAt.Add(-timing.MaxLag).UnixMilli() < stored.settledAt:
		return merge{disputed: true}, nil
	}
	closed := stored.Pull
	closed.State = fact.Closed
	return merge{changed: true}, t.replacePull(repo, stored.Pull, closed, readAt, touched)
}
