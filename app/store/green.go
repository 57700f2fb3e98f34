package store

import (
	"context"
	"errors"
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// GreenCommit is a commit whose check is green, with what it takes to shut it without the database.
type GreenCommit struct {
	Repo   fact.Repo
	Commit gate.SHA
	RunID  int64
	Watch  []Watch
	// Pulls holds the fingerprint of each open pull request there, by number.
	Pulls map[int]string
	// Queue is the base branch, if the commit is a merge group.
	Queue string
}

// GreenCommits lists every one that something open still stands behind.
func (s *Store) GreenCommits(ctx context.Context) ([]GreenCommit, error) {
	var rows []struct {
		fact.Repo
		Commit      gate.SHA `db:"sha"`
		Watch       string   `db:"watch"`
		State       string   `db:"state"`
		Number      int      `db:"number"`
		Fingerprint string   `db:"fingerprint"`
		Group       string   `db:"merge_group"`
	}
	if err := s.read(ctx).list(&rows, `SELECT r.id, r.installation_id, r.node_id, r.owner, r.name, r.default_branch,
			w.name AS sha, w.watch, w.state, COALESCE(p.number, 0) AS number, COALESCE(p.fingerprint, '') AS fingerprint,
			COALESCE(g.data, '{}') AS merge_group
		FROM work w JOIN repos r ON r.id = w.repo_id AND r.active = 1
			LEFT JOIN pulls p ON p.repo_id = w.repo_id AND p.head = w.name AND p.state || '' = 'open'
			LEFT JOIN facts g ON g.repo_id = w.repo_id AND g.subject = w.name AND g.type = 'group'
		WHERE w.live = 1 AND w.shown = 'success' ORDER BY w.repo_id, w.name`); err != nil {
		return nil, err
	}
	var commits []GreenCommit
	for i, row := range rows {
		if i == 0 || rows[i-1].ID != row.ID || rows[i-1].Commit != row.Commit {
			var checks fact.Checks
			var group fact.Group
			if err := errors.Join(decode(row.State, &checks), decode(row.Group, &group)); err != nil {
				return nil, err
			}
			green := GreenCommit{Repo: row.Repo, Commit: row.Commit, RunID: checks.Enforced.RunID, Pulls: map[int]string{}, Queue: group.Base}
			for watch := range strings.FieldsSeq(row.Watch) {
				green.Watch = append(green.Watch, Watch(watch))
			}
			commits = append(commits, green)
		}
		if row.Number != 0 {
			commits[len(commits)-1].Pulls[row.Number] = row.Fingerprint
		}
	}
	return commits, nil
}

// ReposWithGreenGates lists the repositories in which something open has a green check.
func (s *Store) ReposWithGreenGates(ctx context.Context) (repos []fact.RepoID, err error) {
	err = s.read(ctx).list(&repos, `SELECT DISTINCT repo_id FROM work WHERE live = 1 AND shown = 'success'`)
	return repos, err
}
