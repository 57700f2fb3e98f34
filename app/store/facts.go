package store

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/gate"
)

func reviewsOf(number int) string { return "#" + strconv.Itoa(number) }

const insertFact = `INSERT INTO facts (repo_id, subject, type, id, rank, gist, seen_at, data) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
	ON CONFLICT (repo_id, subject, type, id) DO UPDATE
	SET rank = excluded.rank, gist = excluded.gist, seen_at = excluded.seen_at, data = excluded.data`

// saveIfNewer stores an item unless the stored version is as recent, and reports whether it did.
func (t *tx) saveIfNewer(repo fact.RepoID, subject string, item fact.Item) (bool, error) {
	version := item.Version()
	changed, err := t.exec(insertFact+` WHERE excluded.rank > facts.rank`,
		repo, subject, version.Type, version.ID, version.Rank, version.State, t.millis(), encode(item))
	return changed > 0, err
}

// SaveCI stores a check run, workflow run or status from a webhook. A repeat, or an older account, causes nothing.
func (s *Store) SaveCI(ctx context.Context, repo fact.RepoID, sha gate.SHA, item fact.Item, debounce fact.Debounce) error {
	return s.write(ctx, repo, func(t *tx) error {
		isNew, err := t.saveIfNewer(repo, string(sha), item)
		if isNew {
			t.recordMoved(movedCI{repo: repo, sha: sha, debounce: debounce}, item)
		}
		return err
	})
}

// movedCI is a change to a commit's CI. A workflow's jobs come by the dozen, so a transaction marks each commit once, at its end.
type movedCI struct {
	repo     fact.RepoID
	sha      gate.SHA
	debounce fact.Debounce
	// jobs names the check runs that moved, with an empty name for anything else.
	jobs []string
}

func (t *tx) recordMoved(moved movedCI, item fact.Item) {
	at := slices.IndexFunc(t.moved, func(other movedCI) bool {
		return other.repo == moved.repo && other.sha == moved.sha && other.debounce == moved.debounce
	})
	if at < 0 {
		at, t.moved = len(t.moved), append(t.moved, moved)
	}
	job := ""
	if run, isRun := item.(fact.Run); isRun && run.App == fact.ActionsApp {
		job = run.Name
	}
	t.moved[at].jobs = append(t.moved[at].jobs, job)
}

// markMoved is markCommit for the commonest event of all, so it asks all its questions in one query.
func (t *tx) markMoved(moved movedCI) error {
	query := `SELECT repo_id, name, ` + workColumns + `,
		(SELECT COUNT(*) FROM dependents d WHERE d.repo_id = w.repo_id AND d.sha = w.name) AS dependents,
		(SELECT COUNT(*) FROM facts f WHERE f.repo_id = w.repo_id AND f.subject = w.name
			AND f.type = 'workflow' AND f.gist = '` + fact.AwaitedState + `') AS awaited
		FROM work w WHERE w.repo_id = ? AND w.name = ?`
	if t.postgres {
		query += ` FOR UPDATE`
	}
	var row struct {
		workRow
		Dependents int64 `db:"dependents"`
		Awaited    int64 `db:"awaited"`
	}
	if err := t.get(&row, query, moved.repo, moved.sha); errors.Is(err, ErrNotFound) {
		return t.markDependents(moved.repo, moved.sha)
	} else if err != nil {
		return err
	}
	request := markAt(queue.Live, queue.Pending{})
	request.debounce, request.jobs = moved.debounce, moved.jobs
	if moved.debounce == fact.CIPassed && row.Awaited == 0 {
		request.debounce = fact.Immediate
	}
	if err := t.markRow(&row.workRow, request); err != nil || row.Dependents == 0 {
		return err
	}
	return t.markDependents(moved.repo, moved.sha)
}

// SaveGroup stores what is known of a merge group.
func (s *Store) SaveGroup(ctx context.Context, repo fact.Repo, sha gate.SHA, group fact.Group) error {
	return s.write(ctx, repo.ID, func(t *tx) error {
		if err := t.recordRepo(repo); err != nil {
			return err
		}
		if isNew, err := t.saveIfNewer(repo.ID, string(sha), group); err != nil || !isNew {
			return err
		}
		return t.mark(CommitKey(repo.ID, sha), liveMark(repo.Installation, queue.Pending{}))
	})
}

// Reviews loads a pull request's approvals and requests for changes.
func (s *Store) Reviews(ctx context.Context, repo fact.RepoID, number int) ([]fact.Review, error) {
	return listJSON[fact.Review](s.read(ctx), `SELECT data FROM facts
		WHERE repo_id = ? AND subject = ? ORDER BY type, id`, repo, reviewsOf(number))
}

func decodeAs[T fact.Item](text string) (fact.Item, error) {
	var item T
	err := decode(text, &item)
	return item, err
}

// itemDecoders has every type of item that a read lists.
var itemDecoders = map[fact.Type]func(string) (fact.Item, error){
	fact.RunType: decodeAs[fact.Run], fact.WorkflowType: decodeAs[fact.Workflow],
	fact.StatusType: decodeAs[fact.Status], fact.ReviewType: decodeAs[fact.Review],
}

// comparison is how a read compared with what was stored.
type comparison struct {
	// changed is set when the read told us something, and disputed when we know something that it did not show.
	changed, disputed bool
}

func comparisonOf(ruling fact.Ruling) comparison {
	return comparison{changed: ruling == fact.Replace || ruling == fact.Drop, disputed: ruling == fact.Dispute}
}

func (c *comparison) add(other comparison) {
	c.changed, c.disputed = c.changed || other.changed, c.disputed || other.disputed
}

type itemKey struct {
	Type fact.Type `db:"type"`
	ID   int64     `db:"id"`
}

type itemRow struct {
	itemKey
	SeenAt int64  `db:"seen_at"`
	Data   string `db:"data"`
}

// merge rules on a read's account of the row, which is nil where the read lacks it.
func (r itemRow) merge(read fact.Item, readAt time.Time) (fact.Ruling, error) {
	decodeItem, listed := itemDecoders[r.Type]
	if !listed {
		return fact.Keep, nil
	}
	stored, err := decodeItem(r.Data)
	return fact.MergeItem(stored, read, fromMillis(r.SeenAt), readAt), err
}

// mergeItems sets a read's complete list of a subject's items against the stored ones.
func (t *tx) mergeItems(repo fact.RepoID, subject string, read []fact.Item, readAt time.Time) (result comparison, err error) {
	var rows []itemRow
	if err := t.list(&rows, `SELECT type, id, seen_at, data FROM facts WHERE repo_id = ? AND subject = ?`, repo, subject); err != nil {
		return result, err
	}
	stored := make(map[itemKey]itemRow, len(rows))
	for _, row := range rows {
		stored[row.itemKey] = row
	}
	for _, item := range read {
		version, data := item.Version(), encode(item)
		row, known := stored[itemKey{version.Type, version.ID}]
		delete(stored, row.itemKey)
		if data == row.Data {
			continue
		}
		ruling := fact.Replace
		if known {
			ruling, err = row.merge(item, readAt)
		}
		if err == nil && ruling == fact.Replace {
			err = t.do(insertFact, repo, subject, version.Type, version.ID, version.Rank, version.State, t.millis(), data)
		}
		if err != nil {
			return result, err
		}
		result.add(comparisonOf(ruling))
	}
	absent, err := t.mergeAbsent(repo, subject, stored, read, readAt)
	result.add(absent)
	return result, err
}

// mergeAbsent deals with the stored items that a read did not show.
func (t *tx) mergeAbsent(
	repo fact.RepoID, subject string, absent map[itemKey]itemRow, read []fact.Item, readAt time.Time,
) (result comparison, err error) {
	const whereItem = ` WHERE repo_id = ? AND subject = ? AND type = ? AND id = ?`
	var items []fact.Item
	for _, row := range absent {
		if decodeItem, listed := itemDecoders[row.Type]; listed {
			item, err := decodeItem(row.Data)
			if err != nil {
				return result, err
			}
			items = append(items, item)
		}
	}
	outliving, certainlyDeleted := map[itemKey]string{}, map[itemKey]bool{}
	overtaken := fact.Overtaken(items, read)
	for _, item := range fact.Outliving(items) {
		key := itemKey{item.Version().Type, item.Version().ID}
		outliving[key], certainlyDeleted[key] = encode(item), overtaken[fact.SuiteOf(item)]
	}
	for key, row := range absent {
		ruling, err := row.merge(nil, readAt)
		switch marked, stays := outliving[key]; {
		case err != nil, ruling == fact.Dispute && !certainlyDeleted[key]:
		case stays && marked == row.Data:
			ruling = fact.Keep
		case stays:
			ruling = fact.Replace
			err = t.do(`UPDATE facts SET gist = ?, data = ?`+whereItem, "deleted", marked, repo, subject, row.Type, row.ID)
		case ruling == fact.Drop:
			err = t.do(`DELETE FROM facts`+whereItem, repo, subject, row.Type, row.ID)
		}
		if err != nil {
			return result, err
		}
		result.add(comparisonOf(ruling))
	}
	return result, nil
}
