package store

import (
	"context"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// LatestDiff is the diff that was last stored for a pull request, at any head; nil if none was.
func (s *Store) LatestDiff(ctx context.Context, repo fact.RepoID, number int) (*fact.Diff, error) {
	diffs, err := listJSON[*fact.Diff](s.read(ctx),
		`SELECT data FROM diffs WHERE repo_id = ? AND number = ? ORDER BY seen_at DESC LIMIT 1`, repo, number)
	if len(diffs) == 0 {
		return nil, err
	}
	return diffs[0], nil
}

// EarlierReports lists the check runs with a title, which may count tests, on a base commit and on the commits that
// a mission has left.
func (s *Store) EarlierReports(
	ctx context.Context, repo fact.RepoID, mission fact.MissionID, head, base gate.SHA,
) ([]fact.TestReport, error) {
	return listJSON[fact.TestReport](s.read(ctx), `SELECT data FROM facts
		WHERE repo_id = ? AND type = ? AND data LIKE '%"title":%'
		AND subject IN (SELECT sha FROM mission_commits WHERE mission_id = ? AND sha <> ? UNION SELECT CAST(? AS TEXT))`,
		repo, fact.RunType, mission, head, base)
}
