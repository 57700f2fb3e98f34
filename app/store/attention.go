package store

import (
	"context"

	"github.com/lib/pq"

	"github.com/madebook/madebook/app/fact"
)

// fewRepos is how many repositories' items are quicker to sort than to pick out of the whole queue.
const fewRepos = 20

// QueueCursor is a place in the attention queue, which runs from the highest place to the lowest.
type QueueCursor struct {
	Urgency       int64          `json:"u"`
	ChangedMillis int64          `json:"c"`
	Mission       fact.MissionID `json:"m"`
}

// inRepos is a test for membership of a set of ids, and its one parameter.
func (s session) inRepos(repos []fact.RepoID) (string, any) {
	if s.postgres {
		return `= ANY(CAST(? AS BIGINT[]))`, pq.Array(repos)
	}
	return `IN (SELECT value FROM json_each(?))`, encode(repos)
}

// QueueFilter picks items from the attention queue. The functions in queue_filters.go make them.
type QueueFilter func(session) (condition string, args []any)

// AttentionQueue lists the missions in those repositories that need attention and pass the filter, from below a cursor.
func (s *Store) AttentionQueue(
	ctx context.Context, repos []fact.RepoID, filter QueueFilter, below QueueCursor, limit int,
) ([]fact.Mission, error) {
	if len(repos) == 0 {
		return nil, nil
	}
	read := s.read(ctx)
	within, set := read.queueOf(repos)
	condition, args := filter(read)
	args = append(args, set, below.Urgency, below.ChangedMillis, text(string(below.Mission)), limit)
	// The inner query picks the page from an index alone.
	return read.missions(` WHERE m.id IN (SELECT id FROM missions WHERE (`+condition+`) AND `+within+`
			AND (urgency, changed_at, id) < (?, ?, ?) ORDER BY urgency DESC, changed_at DESC, id DESC LIMIT ?)
		ORDER BY m.urgency DESC, m.changed_at DESC, m.id DESC`, args...)
}

// queueOf is the condition for the attention items of some repositories, and its one parameter.
func (s session) queueOf(repos []fact.RepoID) (string, any) {
	within, set := s.inRepos(repos)
	switch {
	case len(repos) == 1:
		within, set = `= ?`, repos[0]
	case len(repos) > fewRepos:
		// Adding 0 keeps the planner on the index that is already in order, so that it can stop at the limit.
		within = `+ 0 ` + within
	}
	return `urgency > 0 AND repo_id ` + within, set
}

// ReposByID loads those repositories, without their policies.
func (s *Store) ReposByID(ctx context.Context, ids []fact.RepoID) (map[fact.RepoID]fact.Repo, error) {
	read, repos := s.read(ctx), make(map[fact.RepoID]fact.Repo, len(ids))
	if len(ids) == 0 {
		return repos, nil
	}
	var rows []fact.Repo
	within, set := read.inRepos(ids)
	err := read.list(&rows, `SELECT id, installation_id, node_id, owner, name, default_branch FROM repos WHERE id `+within, set)
	for _, repo := range rows {
		repos[repo.ID] = repo
	}
	return repos, err
}

// RepoIDs lists the active repositories of an installation.
func (s *Store) RepoIDs(ctx context.Context, installation fact.InstallationID) ([]fact.RepoID, error) {
	var ids []fact.RepoID
	err := s.read(ctx).list(&ids, `SELECT r.id FROM repos r JOIN installations i ON i.id = r.installation_id
		WHERE i.id = ? AND r.active = 1 AND i.active = 1`, installation)
	return ids, err
}
