package store

import (
	"context"
	"encoding/base64"
	"strings"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/gate"
)

// recordsPage keeps an export's memory small even where each record holds hundreds of checks.
const recordsPage = 100

// StoredRecord is a row of the chain. Nothing in it can be trusted until the chain has been checked.
type StoredRecord struct {
	record.Sealed
	// Sequence is the row's position in the chain. The record itself must state the same.
	Sequence int64
}

// records runs a query that begins after its FROM. A row that does not decode has a zero Link, and so breaks its chain.
func (s session) records(rest string, args ...any) ([]StoredRecord, error) {
	var rows []struct {
		Sequence  int64  `db:"sequence"`
		Data      []byte `db:"data"`
		Signature string `db:"signature"`
	}
	if err := s.list(&rows, `SELECT sequence, data, signature FROM merge_records`+rest, args...); err != nil {
		return nil, err
	}
	records := make([]StoredRecord, len(rows))
	for i, row := range rows {
		stored := &records[i]
		if _, err := fastjson.Parse(row.Data, &stored.MergeRecord, fastjson.ZeroCopy); err != nil {
			stored.MergeRecord = fact.MergeRecord{}
		}
		stored.Sequence, stored.JSON = row.Sequence, row.Data
		stored.Signature, _ = base64.StdEncoding.DecodeString(row.Signature) // A damaged one does not verify.
	}
	return records, nil
}

func (s session) record(repo fact.RepoID, sequence int64) (StoredRecord, error) {
	return only(s.records(` WHERE repo_id = ? AND sequence = ?`, repo, sequence))
}

// Record loads one record of a repository's chain.
func (s *Store) Record(ctx context.Context, repo fact.RepoID, sequence int64) (StoredRecord, error) {
	return s.read(ctx).record(repo, sequence)
}

// RecordsAt loads the records of every change that left a branch at a commit.
func (s *Store) RecordsAt(ctx context.Context, repo fact.RepoID, sha gate.SHA) ([]StoredRecord, error) {
	return s.read(ctx).records(` WHERE repo_id = ? AND commit_sha = ?`, repo, sha)
}

// RecordsAfter loads the next page of a chain; none at its end.
func (s *Store) RecordsAfter(ctx context.Context, repo fact.RepoID, sequence int64) ([]StoredRecord, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return s.read(ctx).records(` WHERE repo_id = ? AND sequence > ? ORDER BY sequence LIMIT ?`, repo, sequence, recordsPage)
}

// LastRecordBefore is a sequence number whose record is filed under a time before the given one; 0 if there is none.
func (s *Store) LastRecordBefore(ctx context.Context, repo fact.RepoID, at time.Time) (int64, error) {
	var found []int64
	err := s.read(ctx).list(&found, `SELECT sequence FROM merge_records WHERE repo_id = ? AND merged_at < ?
		ORDER BY merged_at DESC LIMIT 1`, repo, at.UnixMilli())
	return append(found, 0)[0], err
}

// MergeRecord loads what was frozen when a mission's pull request merged.
func (s *Store) MergeRecord(ctx context.Context, mission fact.MissionID) (fact.MergeRecord, error) {
	return only(listJSON[fact.MergeRecord](s.read(ctx), `SELECT data FROM merge_records WHERE mission_id = ?`, mission))
}

// RecordedRepo is a repository as an audit sees it.
type RecordedRepo struct {
	fact.Repo
	// Active is unset once the App has left it, or it has been archived.
	Active bool
	// PurgedThrough is the time of the latest change whose record retention has deleted; zero if none.
	PurgedThrough time.Time
	// SweptAt is when a sweep of its account last succeeded, and SweepDue when the next should begin.
	// SweepDue is zero while sweeps fail.
	SweptAt, SweepDue time.Time
}

// RecordedRepos lists the repositories in scope by name, those that the app has left included.
// scope is "owner/name", "owner", or empty for all.
func (s *Store) RecordedRepos(ctx context.Context, scope string) ([]RecordedRepo, error) {
	var rows []struct {
		fact.Repo
		Active        int64 `db:"active"`
		PurgedThrough int64 `db:"purged_through"`
		SweptAt       int64 `db:"swept_at"`
		SweepDue      int64 `db:"sweep_due"`
	}
	err := s.read(ctx).list(&rows, `SELECT r.id, r.installation_id, r.node_id, r.owner, r.name, r.default_branch,
			r.active * COALESCE(i.active, 0) AS active, r.purged_through, COALESCE(w.finished_at, 0) AS swept_at,
			CASE WHEN w.failures = 0 THEN w.ready_at ELSE 0 END AS sweep_due
		FROM repos r LEFT JOIN installations i ON i.id = r.installation_id
			LEFT JOIN work w ON w.repo_id = 0 AND w.name = 'sweep:' || CAST(r.installation_id AS TEXT)
		WHERE ? IN ('', r.lower_name, LOWER(r.owner)) ORDER BY r.lower_name, r.id`, text(strings.ToLower(scope)))
	repos := make([]RecordedRepo, len(rows))
	for i, row := range rows {
		repos[i] = RecordedRepo{
			Repo: row.Repo, Active: row.Active == 1, PurgedThrough: fromMillis(row.PurgedThrough),
			SweptAt: fromMillis(row.SweptAt), SweepDue: fromMillis(row.SweepDue),
		}
	}
	return repos, err
}
