package store

import (
	"context"
	"strconv"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
)

// ImpactJob works out what a pull request's change to a policy would do.
const ImpactJob queue.Kind = "impact"

// ImpactKey names that job for one pull request.
func ImpactKey(repo fact.RepoID, number int) queue.Key {
	return queue.NewKey(ImpactJob, repo, strconv.Itoa(number))
}

// Impact loads what was last worked out for a mission; nil if nothing has been.
func (s *Store) Impact(ctx context.Context, mission fact.MissionID) (*fact.Impact, error) {
	found, err := listJSON[*fact.Impact](s.read(ctx), `SELECT data FROM impacts WHERE mission_id = ?`, mission)
	return append(found, nil)[0], err
}

// SaveImpact stores it. With changed, the mission's check is brought up to date.
func (s *Store) SaveImpact(ctx context.Context, repo fact.Repo, id fact.MissionID, impact *fact.Impact, changed bool) error {
	return s.write(ctx, repo.ID, func(t *tx) error {
		mission, err := t.mission(id)
		if err != nil {
			return err
		}
		err = t.do(`INSERT INTO impacts (mission_id, data) VALUES (?, ?)
			ON CONFLICT (mission_id) DO UPDATE SET data = excluded.data`, id, encode(impact))
		if err != nil || !changed {
			return err
		}
		return t.markMission(mission, repo.Installation)
	})
}

// PullNumber is a pull request, with about when it last changed.
type PullNumber struct {
	Number        int   `db:"number"`
	ChangedMillis int64 `db:"settled_at"`
}

// PullNumbers lists a repository's newest pull requests in one state.
func (s *Store) PullNumbers(ctx context.Context, repo fact.RepoID, state fact.PullState, most int) ([]PullNumber, error) {
	var pulls []PullNumber
	err := s.read(ctx).list(&pulls, `SELECT number, settled_at FROM pulls
		WHERE repo_id = ? AND state = ? ORDER BY number DESC LIMIT ?`, repo, state, most)
	return pulls, err
}
