package store

import (
	"context"

	"github.com/madebook/madebook/app/fact"
)

// MissionCursor is a place in a repository's missions, newest first.
type MissionCursor struct {
	CreatedMillis int64          `json:"c"`
	Mission       fact.MissionID `json:"m"`
}

// NewestMissions lists a repository's missions, from below a place.
func (s *Store) NewestMissions(ctx context.Context, repo fact.RepoID, below MissionCursor, limit int) ([]fact.Mission, error) {
	return s.read(ctx).missions(` WHERE m.repo_id = ? AND (m.created_at, m.id) < (?, ?) ORDER BY m.created_at DESC, m.id DESC LIMIT ?`,
		repo, below.CreatedMillis, text(string(below.Mission)), limit)
}

// CountAttention counts the missions that need attention in each of the repositories, up to most.
func (s *Store) CountAttention(ctx context.Context, repos []fact.RepoID, most int) (map[fact.RepoID]int, error) {
	var rows []struct {
		Repo    fact.RepoID `db:"id"`
		Waiting int         `db:"waiting"`
	}
	read := s.read(ctx)
	within, set := read.inRepos(repos)
	err := read.list(&rows, `SELECT r.id,
		(SELECT COUNT(*) FROM (SELECT 1 FROM missions m
			WHERE m.repo_id = r.id AND m.urgency > 0 ORDER BY m.urgency LIMIT ?) AS found) AS waiting
		FROM repos r WHERE r.id `+within, most, set)
	counts := make(map[fact.RepoID]int, len(rows))
	for _, row := range rows {
		counts[row.Repo] = row.Waiting
	}
	return counts, err
}

// RepoTokens lists the tokens whose scope is that one repository, newest first. Those not yet tied to it are known by its name.
func (s *Store) RepoTokens(ctx context.Context, repo fact.Repo) ([]fact.Token, error) {
	return s.read(ctx).tokens(` WHERE repo_id = ? OR repo_id = 0 AND LOWER(scope) = LOWER(?)
		ORDER BY created_at DESC, id`, repo.ID, repo.FullName())
}
