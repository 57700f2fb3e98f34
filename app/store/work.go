package store

import (
	"context"
	"fmt"
	"strconv"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/gate"
)

// The kinds of job. A commit's row is named by its bare hash.
const (
	CommitJob    queue.Kind = ""
	DiscoverJob  queue.Kind = "discover"
	RedeliverJob queue.Kind = "redeliver"
	SweepJob     queue.Kind = "sweep"
	PolicyJob    queue.Kind = "policy"
	AccessJob    queue.Kind = "access"
	MissionJob   queue.Kind = "mission"
	PurgeJob     queue.Kind = "purge"
)

// CommitKey names the gate of a commit.
func CommitKey(repo fact.RepoID, sha gate.SHA) queue.Key {
	return queue.Key{Repo: repo, Name: string(sha)}
}

// DiscoverKey names the job that asks GitHub where the App is installed.
func DiscoverKey() queue.Key { return queue.NewKey(DiscoverJob, 0, "") }

// SweepKey names the sweep of an installation.
func SweepKey(id fact.InstallationID) queue.Key {
	return queue.NewKey(SweepJob, 0, strconv.FormatInt(int64(id), 10))
}

// AccessKey names the second read of the gates that rest on a person whose access has changed.
func AccessKey(id fact.InstallationID, login string) queue.Key {
	return queue.NewKey(AccessJob, 0, fmt.Sprintf("%d %s", id, login))
}

// MissionKey names the work that decides a mission: its commit's, or its own until it has a pull request.
func MissionKey(mission fact.Mission) queue.Key {
	if mission.Number > 0 {
		return CommitKey(mission.Repo, mission.Commit)
	}
	return queue.NewKey(MissionJob, mission.Repo, string(mission.ID))
}

// mark is a request for work.
type mark struct {
	queue.Request
	debounce fact.Debounce
	// jobs are those that the event is about.
	jobs []string
	// installation is set to create the row where there is none; otherwise only a live row is marked.
	installation *fact.InstallationID
}

// markAt is a request that only a live row takes.
func markAt(priority queue.Priority, pending queue.Pending) mark {
	return mark{Request: queue.Request{Pending: pending, Priority: priority}}
}

// liveMark is a request that creates the row if need be.
func liveMark(installation fact.InstallationID, pending queue.Pending) mark {
	request := markAt(queue.Live, pending)
	request.installation = &installation
	return request
}

type workRow struct {
	queue.Row
	Live      int64         `db:"live"`
	Shown     gate.Outcome  `db:"shown"`
	Unwatched fact.JobNames `db:"unwatched"`
	// Failures counts the runs in a row that have failed, and FinishedAt is the end of the last that did not.
	Failures   int   `db:"failures"`
	FinishedAt int64 `db:"finished_at"`
}

const workColumns = `installation_id, live, wanted, reread, audit, republish, unsure,
	priority, due, marked_at, lease, ready_at, shown, unwatched, failures, finished_at`

func (t *tx) lockWork(key queue.Key) (workRow, error) {
	const query = `SELECT ` + workColumns + ` FROM work WHERE repo_id = ? AND name = ?`
	row := workRow{Row: queue.Row{Key: key}}
	if t.postgres {
		err := t.get(&row, query+` FOR UPDATE`, key.Repo, key.Name)
		return row, err
	}
	err := t.get(&row, query, key.Repo, key.Name)
	return row, err
}

// saveWork writes the row back. If it is due and this process has room, it is leased in the
// same commit, so that one write to the disk stands between a webhook and its verdict.
func (t *tx) saveWork(row *workRow, mayLease bool) error {
	switch {
	case row.Lease != 0 || row.Due == 0:
	case mayLease && row.Due <= t.millis() && t.runner.HasRoom(row.Installation, row.Priority):
		t.claimed = append(t.claimed, row.Take(t.now))
	default:
		t.wakeBy(row.Due)
	}
	if err := t.do(`UPDATE work SET wanted = ?, reread = ?, audit = ?, republish = ?, unsure = ?,
		priority = ?, due = ?, marked_at = ?, lease = ?, ready_at = ?, failures = ?, finished_at = ? WHERE repo_id = ? AND name = ?`,
		row.Requests, row.Refresh, row.Resync, row.Republish, row.WriteUnknown,
		row.Priority, row.Due, row.MarkedAt, row.Lease, row.ReadyAt, row.Failures, row.FinishedAt, row.Repo, row.Name); err != nil {
		return fmt.Errorf("scheduling %s: %w", row.Name, err)
	}
	return nil
}

func (t *tx) mark(key queue.Key, request mark) error {
	if request.installation != nil {
		kind, _ := key.Kind()
		if err := t.do(`INSERT INTO work (repo_id, name, installation_id, live) VALUES (?, ?, ?, ?)
			ON CONFLICT (repo_id, name) DO UPDATE SET live = excluded.live WHERE work.live <> excluded.live`,
			key.Repo, key.Name, *request.installation, flag(kind == CommitJob || kind == MissionJob)); err != nil {
			return err
		}
	}
	row, err := t.lockWork(key)
	if err != nil {
		return ignoreNotFound(err)
	}
	return t.markRow(&row, request)
}

// markRow marks a row that is already locked.
func (t *tx) markRow(row *workRow, request mark) error {
	request.Delay = request.debounce.Delay(row.Shown, row.Unwatched.HasAll(request.jobs))
	if fact.AtRisk(row.Shown) && request.Priority == queue.Live {
		request.Priority = queue.Urgent
	}
	ended := request.installation == nil && row.Live == 0
	if ended || !row.Add(request.Request, t.now) {
		return nil
	}
	if row.Lease != 0 {
		t.poked = append(t.poked, row.Key)
	}
	// The sweep marks rows by the hundred, and must leave room for the next webhook.
	return t.saveWork(row, request.Resync == 0)
}

// markCommit marks a commit and whatever depends on it.
func (t *tx) markCommit(repo fact.RepoID, sha gate.SHA, request mark) error {
	if err := t.mark(CommitKey(repo, sha), request); err != nil {
		return err
	}
	return t.markDependents(repo, sha)
}

func (t *tx) markDependents(repo fact.RepoID, sha gate.SHA) error {
	var names []string
	if err := t.list(&names, `SELECT name FROM dependents WHERE repo_id = ? AND sha = ?`, repo, sha); err != nil {
		return err
	}
	for _, name := range names {
		if err := t.mark(queue.Key{Repo: repo, Name: name}, markAt(queue.Live, queue.Pending{})); err != nil {
			return err
		}
	}
	return nil
}

// Request asks for a row's work to be done now, creating the row if need be.
func (s *Store) Request(ctx context.Context, key queue.Key, installation fact.InstallationID, pending queue.Pending) error {
	return s.write(ctx, key.Repo, func(t *tx) error { return t.mark(key, liveMark(installation, pending)) })
}

// Refresh has a commit read again, if it is under a gate.
func (s *Store) Refresh(ctx context.Context, repo fact.RepoID, sha gate.SHA) error {
	return s.write(ctx, repo, func(t *tx) error {
		return t.mark(CommitKey(repo, sha), markAt(queue.Live, queue.Pending{Refresh: 1}))
	})
}

// Backlog is the work that is due and has not been done.
type Backlog struct {
	Rows int64 `db:"waiting"`
	// OldestMillis is when the longest-waiting row was marked.
	OldestMillis int64 `db:"oldest"`
}

// Backlog measures the work that has been asked for and not finished, retries included.
func (s *Store) Backlog(ctx context.Context) (Backlog, error) {
	var backlog Backlog
	err := s.read(ctx).get(&backlog, `SELECT COUNT(*) AS waiting, COALESCE(MIN(marked_at), 0) AS oldest FROM work
		WHERE ready_at > 0 AND marked_at > 0`)
	return backlog, err
}
