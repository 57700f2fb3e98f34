package store

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

// Runner is the local process's workers.
type Runner interface {
	// HasRoom reports whether a job could be started at once.
	HasRoom(fact.InstallationID, queue.Priority) bool
	// Start is given each job that a commit has leased. It must not block.
	Start(queue.Job)
	// Poke says that a running job has been marked again, and Wake when unleased work will be due.
	Poke(queue.Key)
	Wake(at time.Time)
}

type noRunner struct{}

func (noRunner) HasRoom(fact.InstallationID, queue.Priority) bool { return false }
func (noRunner) Start(queue.Job)                                  {}
func (noRunner) Poke(queue.Key)                                   {}
func (noRunner) Wake(time.Time)                                   {}

// Attach hands work to runner from now on. Call it before the store is shared.
func (s *Store) Attach(runner Runner) { s.runner = runner }

// Claim leases up to most rows that are due at a priority, leaving out
// the busy installations, and starts them. It returns how many there were.
func (s *Store) Claim(ctx context.Context, priority queue.Priority, busy []fact.InstallationID, most int) (int, error) {
	const due = ` FROM work WHERE ready_at > 0 AND ready_at <= ? AND priority = ?
		AND ? NOT LIKE '%,' || installation_id || ',%' ORDER BY ready_at LIMIT ?`
	left := ","
	for _, id := range busy {
		left += strconv.FormatInt(int64(id), 10) + ","
	}
	var rows []workRow
	err := s.write(ctx, 0, func(t *tx) error {
		query := `SELECT repo_id, name, ` + workColumns + due
		if t.postgres {
			query += ` FOR UPDATE SKIP LOCKED`
		}
		rows = nil
		if err := t.list(&rows, query, t.millis(), priority, left, most); err != nil {
			return err
		}
		for i := range rows {
			t.claimed = append(t.claimed, rows[i].Take(t.now))
			if err := t.saveWork(&rows[i], false); err != nil {
				return err
			}
		}
		return nil
	})
	return len(rows), err
}

// NextReady is, for each priority that has work ahead of it, when its first row can be claimed.
func (s *Store) NextReady(ctx context.Context) (map[queue.Priority]time.Time, error) {
	const first = `(SELECT COALESCE(MIN(ready_at), 0) FROM work WHERE ready_at > 0 AND priority = `
	var row struct{ Shut, Live, Backfill, Text int64 }
	err := s.read(ctx).get(&row, `SELECT `+first+`0) AS shut, `+first+`1) AS live, `+first+`2) AS backfill, `+first+`3) AS text`)
	next := map[queue.Priority]time.Time{}
	for priority, at := range [...]int64{queue.Urgent: row.Shut, queue.Live: row.Live, queue.Backfill: row.Backfill, queue.Cosmetic: row.Text} {
		if at != 0 {
			next[queue.Priority(priority)] = time.UnixMilli(at)
		}
	}
	return next, err
}

// Renew extends a job's lease. One that has run out is lost even if nobody took it: its holder was frozen, and what it read is stale.
func (s *Store) Renew(ctx context.Context, job queue.Job) error {
	var held int64
	err := s.write(ctx, 0, func(t *tx) (err error) {
		held, err = t.exec(`UPDATE work SET ready_at = ? WHERE repo_id = ? AND name = ? AND lease = ? AND ready_at > ?`,
			t.now.Add(timing.Lease).UnixMilli(), job.Repo, job.Name, job.Lease, t.millis())
		return err
	})
	if err == nil && held == 0 {
		return queue.ErrLeaseLost
	}
	return err
}

// Progress is where a row of work stands.
type Progress struct {
	queue.Pending
	Checks   fact.Checks
	Failures int
	MarkedAt time.Time
	// FinishedAt is the end of its last run without an error.
	FinishedAt time.Time
	// TrustedFrom is when a read must have begun, to be believed about what the row watches.
	TrustedFrom time.Time
	lease       int64
	leasedTill  int64
}

// HeldBy reports whether job still has the lease at now.
func (p Progress) HeldBy(job queue.Job, now time.Time) bool {
	return p.lease == job.Lease && now.UnixMilli() < p.leasedTill
}

// RenewedSince reports whether a replica has taken or renewed the row's lease since it stood at earlier. A dead one does neither.
func (p Progress) RenewedSince(earlier Progress) bool {
	moved := p.lease != earlier.lease || p.leasedTill != earlier.leasedTill
	return p.lease != 0 && moved
}

// Progress returns where a row stands; the zero value if there is none.
func (s *Store) Progress(ctx context.Context, key queue.Key) (Progress, error) {
	var row struct {
		queue.Pending
		Lease       int64  `db:"lease"`
		ReadyAt     int64  `db:"ready_at"`
		MarkedAt    int64  `db:"marked_at"`
		FinishedAt  int64  `db:"finished_at"`
		TrustedFrom int64  `db:"trusted_from"`
		Failures    int    `db:"failures"`
		State       string `db:"state"`
	}
	err := s.read(ctx).get(&row, `SELECT wanted, reread, audit, republish, unsure, lease, ready_at, marked_at,
		finished_at, trusted_from, failures, state FROM work WHERE repo_id = ? AND name = ?`, key.Repo, key.Name)
	if errors.Is(err, ErrNotFound) {
		return Progress{}, nil
	} else if err != nil {
		return Progress{}, err
	}
	progress := Progress{
		Pending: row.Pending, Failures: row.Failures, MarkedAt: fromMillis(row.MarkedAt), FinishedAt: fromMillis(row.FinishedAt),
		TrustedFrom: fromMillis(row.TrustedFrom), lease: row.Lease, leasedTill: row.ReadyAt,
	}
	err = decode(row.State, &progress.Checks)
	return progress, err
}

// GateResult is what a run found out about a commit or a mission.
type GateResult struct {
	Checks fact.Checks
	// Shown is the outcome by which later events are debounced or hurried.
	Shown gate.Outcome
	// Unwatched are the jobs whose progress is debounced whatever is shown.
	Unwatched fact.JobNames
	// Live is set while an open pull request, merge group or mission is behind it.
	Live     bool
	Watch    []Watch
	Missions []MissionResult
}

// Finish releases a job's lease and stores its result. found is nil unless the run got as far as a gate's facts.
// If the lease was lost, it has the row checked against GitHub instead.
func (s *Store) Finish(ctx context.Context, job queue.Job, result queue.Result, found *GateResult) error {
	lost := false
	err := s.writeResult(ctx, job.Repo, func(t *tx) error {
		row, err := t.lockWork(job.Key)
		if err != nil {
			return err
		}
		if lost = row.Lease != job.Lease; lost {
			return t.mark(job.Key, liveMark(job.Installation, queue.Pending{WriteUnknown: 1}))
		}
		var hurry queue.Hurry
		if found != nil {
			hurry = queue.Hurry{Now: fact.EndsDebounce(row.Shown, found.Shown), Urgent: fact.AtRisk(found.Shown)}
		}
		row.Release(result, hurry, t.now)
		if found != nil {
			if err := t.saveGate(job.Key, found, row.Requests > 0 && row.Live == 1); err != nil {
				return err
			}
		}
		if row.Failures = result.Failures; row.Failures == 0 {
			row.FinishedAt = t.millis()
		}
		return t.saveWork(&row, true)
	})
	if err == nil && lost {
		return queue.ErrLeaseLost
	}
	return err
}

func (t *tx) saveGate(key queue.Key, result *GateResult, stillAsked bool) error {
	var watch strings.Builder
	for _, each := range result.Watch {
		watch.WriteString(" " + string(each) + " ")
	}
	if err := t.do(`UPDATE work SET state = ?, shown = ?, unwatched = ?, watch = ? WHERE repo_id = ? AND name = ?`,
		encode(result.Checks), result.Shown, result.Unwatched, text(watch.String()), key.Repo, key.Name); err != nil {
		return err
	}
	if !result.Live && !stillAsked {
		if err := t.do(`UPDATE work SET live = 0 WHERE repo_id = ? AND name = ?`, key.Repo, key.Name); err != nil {
			return err
		}
		if err := t.dependOn(key, nil); err != nil {
			return err
		}
	}
	for _, mission := range result.Missions {
		if err := t.saveMissionResult(mission); err != nil {
			return err
		}
	}
	return nil
}

// dependOn has key marked whenever one of these commits is, and no other.
func (t *tx) dependOn(key queue.Key, commits []gate.SHA) error {
	if err := t.do(`DELETE FROM dependents WHERE repo_id = ? AND name = ?`, key.Repo, key.Name); err != nil {
		return err
	}
	for _, sha := range commits {
		if err := t.do(`INSERT INTO dependents (repo_id, sha, name) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`,
			key.Repo, sha, key.Name); err != nil {
			return err
		}
	}
	return nil
}
