package store

import (
	"context"
	"errors"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// SuspectCommits lists, newest first, the commits that a mission has left on which a token
// claimed some pass and some check failed. Only there can a claim have been false.
func (s *Store) SuspectCommits(ctx context.Context, mission fact.Mission, head gate.SHA, most int) ([]gate.SHA, error) {
	var commits []gate.SHA
	err := s.read(ctx).list(&commits, `SELECT c.sha FROM mission_commits c WHERE c.mission_id = ? AND c.sha <> ?
		AND EXISTS (SELECT 1 FROM entries e WHERE e.mission_id = c.mission_id AND e.sha = c.sha AND e.data LIKE '%"status":"passed"%')
		AND EXISTS (SELECT 1 FROM facts f WHERE f.repo_id = ? AND f.subject = c.sha AND (f.gist IN (?, ?, ?)
			OR f.data LIKE '%"title":%' OR f.data LIKE '%"state":"failure"%' OR f.data LIKE '%"state":"error"%'))
		ORDER BY c.at DESC, c.sha LIMIT ?`, mission.ID, head, mission.Repo, fact.Failure, fact.TimedOut, fact.StartupFailure, most)
	return commits, err
}

// SaveQueued records that a pull request's head was put in a merge group, and has its mission decided again.
// It is also called when the group leaves the queue, of which no event on the head tells.
func (s *Store) SaveQueued(ctx context.Context, repo fact.Repo, number int, group gate.SHA) error {
	return s.write(ctx, repo.ID, func(t *tx) error {
		mission, err := t.pullMission(repo.ID, number)
		if errors.Is(err, ErrNotFound) || mission.State.Ended() {
			return nil
		} else if err != nil {
			return err
		}
		entry := fact.Entry{Commit: mission.Commit, At: t.now.UTC(), Queued: group}
		if added, err := t.addEntry(mission, repo.Installation, entry, "queued "+string(group)); added || err != nil {
			return err
		}
		return t.markMission(mission, repo.Installation)
	})
}
