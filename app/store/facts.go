package store

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

func reviewsOf(number int) string { return "#" + strconv.Itoa(number) }

const insertFact = `INSERT INTO facts (repo_id, subject, type, id, rank, gist, seen_at, data) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
	ON CONFLICT (repo_id, subject, type, id) DO UPDATE SET rank = excluded.rank, gist = excluded.gist, seen_at = excluded.seen_at, data = excluded.data`

// offer stores an item unless as much is known already, and reports whether it was news.
func (t *tx) offer(repo fact.RepoID, subject string, item fact.Item) (bool, error) {
	version := item.Version()
	changed, err := t.exec(insertFact+` WHERE excluded.rank > facts.rank`, repo, subject, version.Type, version.ID, version.Rank, version.Gist, t.millis(), encode(item))
	return changed > 0, err
}

// SaveCI stores a check run, workflow run or status from a webhook. A repeat or older news causes nothing.
func (s *Store) SaveCI(ctx context.Context, repo fact.RepoID, sha gate.SHA, item fact.Item, debounce fact.Debounce) error {
	return s.write(ctx, repo, func(t *tx) error {
		news, err := t.offer(repo, string(sha), item)
		if moved := (movedCI{repo, sha, debounce}); news && !slices.Contains(t.moved, moved) {
			t.moved = append(t.moved, moved)
		}
		return err
	})
}

// movedCI is news of a commit's CI. A workflow's jobs come by the dozen, so a transaction marks each commit once, at its end.
type movedCI struct {
	repo     fact.RepoID
	sha      gate.SHA
	debounce fact.Debounce
}

func (t *tx) markMoved(moved movedCI) error {
	if moved.debounce == fact.CIPassed {
		err := t.get(new(int64), `SELECT id FROM facts WHERE repo_id = ? AND subject = ? AND type = 'workflow' AND gist = '`+fact.AwaitedGist+`' LIMIT 1`, moved.repo, moved.sha)
		if errors.Is(err, ErrNotFound) {
			moved.debounce = fact.Immediate
		} else if err != nil {
			return err
		}
	}
	return t.markCommit(moved.repo, moved.sha, mark{priority: queue.Live, debounce: moved.debounce})
}

// SaveGroup stores news of a merge group.
func (s *Store) SaveGroup(ctx context.Context, repo fact.Repo, sha gate.SHA, group fact.Group) error {
	return s.write(ctx, repo.ID, func(t *tx) error {
		if err := t.recordRepo(repo); err != nil {
			return err
		}
		if news, err := t.offer(repo.ID, string(sha), group); err != nil || !news {
			return err
		}
		return t.mark(CommitKey(repo.ID, sha), liveMark(repo.Installation, queue.Pending{}))
	})
}

// CommitFacts are the stored facts about one commit.
type CommitFacts struct {
	CI    fact.CI
	Group *fact.Group
}

// CommitFacts loads what webhooks and reads have said about a commit.
func (s *Store) CommitFacts(ctx context.Context, repo fact.RepoID, sha gate.SHA) (CommitFacts, error) {
	var rows []struct {
		Type fact.Type `db:"type"`
		Data string    `db:"data"`
	}
	var facts CommitFacts
	err := s.read(ctx).list(&rows, `SELECT type, data FROM facts WHERE repo_id = ? AND subject = ? ORDER BY type, id`, repo, sha)
	for i := 0; i < len(rows) && err == nil; i++ {
		switch row := rows[i]; row.Type {
		case fact.RunType:
			err = decodeOnto(row.Data, &facts.CI.Runs)
		case fact.WorkflowType:
			err = decodeOnto(row.Data, &facts.CI.Workflows)
		case fact.StatusType:
			err = decodeOnto(row.Data, &facts.CI.Statuses)
		case fact.GroupType:
			err = decode(row.Data, &facts.Group)
		default:
		}
	}
	return facts, err
}

func decodeOnto[T any](text string, list *[]T) error {
	var zero T
	*list = append(*list, zero)
	return decode(text, &(*list)[len(*list)-1])
}

// Reviews loads a pull request's approvals and requests for changes.
func (s *Store) Reviews(ctx context.Context, repo fact.RepoID, number int) ([]fact.Review, error) {
	return listJSON[fact.Review](s.read(ctx), `SELECT data FROM facts WHERE repo_id = ? AND subject = ? ORDER BY type, id`, repo, reviewsOf(number))
}

// merge is how a read compared with what was stored.
type merge struct {
	// changed is set when the read told us something, and disputed when we know something that it did not show.
	changed, disputed bool
}

func (m *merge) add(other merge) {
	m.changed, m.disputed = m.changed || other.changed, m.disputed || other.disputed
}

// reconcileItems sets a read's complete list of a subject's items against the stored ones.
// Older news never wins, until the stored fact is older than any read can lag.
func (t *tx) reconcileItems(repo fact.RepoID, subject string, fresh []fact.Item, readAt time.Time) (merge, error) {
	type identity struct {
		Type fact.Type `db:"type"`
		ID   int64     `db:"id"`
	}
	type row struct {
		identity
		Rank   int64  `db:"rank"`
		Gist   string `db:"gist"`
		SeenAt int64  `db:"seen_at"`
		Data   string `db:"data"`
	}
	var rows []row
	var result merge
	if err := t.list(&rows, `SELECT type, id, rank, gist, seen_at, data FROM facts WHERE repo_id = ? AND subject = ? AND type <> 'group'`, repo, subject); err != nil {
		return result, err
	}
	stored := make(map[identity]row, len(rows))
	for _, each := range rows {
		stored[each.identity] = each
	}
	overdue := readAt.Add(-timing.MaxLag).UnixMilli()

	for _, item := range fresh {
		version, data := item.Version(), encode(item)
		key := identity{version.Type, version.ID}
		old, known := stored[key]
		delete(stored, key)
		// A review keeps the commit first recorded, and a dismissal for good.
		correctable := version.Type != fact.ReviewType
		switch {
		case !known, version.Rank > old.Rank,
			correctable && version.Rank == old.Rank && data != old.Data,
			correctable && version.Gist != old.Gist && old.SeenAt < overdue,
			// An app whose clock is behind GitHub's can end a run before it began.
			version.Type == fact.RunType && old.Gist == "" && version.Gist != "" && old.SeenAt < readAt.Add(-timing.UsualLag).UnixMilli():
			result.changed = true
			if err := t.do(insertFact, repo, subject, version.Type, version.ID, version.Rank, version.Gist, t.millis(), data); err != nil {
				return result, err
			}
		case version.Gist != old.Gist && old.SeenAt >= overdue:
			result.disputed = true
		}
	}
	for _, absent := range stored {
		switch {
		case absent.SeenAt >= overdue:
			result.disputed = true
		case absent.Type != fact.ReviewType || absent.Gist != string(fact.Dismissed):
			result.changed = true
			if err := t.do(`DELETE FROM facts WHERE repo_id = ? AND subject = ? AND type = ? AND id = ?`, repo, subject, absent.Type, absent.ID); err != nil {
				return result, err
			}
		}
	}
	return result, nil
}
