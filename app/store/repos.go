package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
)

// RepoState is a repository with what is stored about it and its installation.
type RepoState struct {
	fact.Repo
	// Active is unset once the app is suspended, uninstalled or taken off the repository.
	Active   bool
	Policies fact.Policies
	Pause    fact.Pause

	departuresUntil int64
}

// sameAs leaves out the node id, which GitHub writes in two forms.
func (s RepoState) sameAs(repo fact.Repo) bool {
	return s.Installation == repo.Installation && s.FullName() == repo.FullName() && s.DefaultBranch == repo.DefaultBranch
}

type repoRow struct {
	fact.Repo
	Active             int64  `db:"active"`
	Policy             string `db:"policy"`
	OrganisationPolicy string `db:"organisation_policy"`
	RESTPause          int64  `db:"rest_paused_until"`
	GraphQLPause       int64  `db:"graphql_paused_until"`
	DeparturesUntil    int64  `db:"departures_until"`
}

const selectRepos = `SELECT r.id, r.installation_id, r.node_id, r.owner, r.name, r.default_branch, r.active * i.active AS active,
		r.policy, i.policy AS organisation_policy, i.rest_paused_until, i.graphql_paused_until, i.departures_until
	FROM repos r JOIN installations i ON i.id = r.installation_id`

func (s session) repos(where string, args ...any) ([]RepoState, error) {
	var rows []repoRow
	if err := s.list(&rows, selectRepos+where, args...); err != nil {
		return nil, err
	}
	states := make([]RepoState, len(rows))
	for i, row := range rows {
		states[i] = RepoState{
			Repo: row.Repo, Active: row.Active == 1, departuresUntil: row.DeparturesUntil,
			Pause: fact.Pause{REST: fromMillis(row.RESTPause), GraphQL: fromMillis(row.GraphQLPause)},
		}
		policies := &states[i].Policies
		if err := errors.Join(
			decode(row.Policy, &policies.Repository),
			decode(row.OrganisationPolicy, &policies.Organisation),
		); err != nil {
			return nil, err
		}
	}
	return states, nil
}

func ignoreNotFound(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

func only[T any](rows []T, err error) (T, error) {
	var none T
	switch {
	case err != nil:
		return none, err
	case len(rows) == 0:
		return none, ErrNotFound
	default:
		return rows[0], nil
	}
}

func (s session) repo(id fact.RepoID) (RepoState, error) { return only(s.repos(` WHERE r.id = ?`, id)) }

// Repo finds a repository by its id, whether or not the app is still on it.
func (s *Store) Repo(ctx context.Context, id fact.RepoID) (RepoState, error) {
	return s.read(ctx).repo(id)
}

// RepoNamed finds the active repository "owner/name", in any letter case.
func (s *Store) RepoNamed(ctx context.Context, name string) (RepoState, error) {
	return only(s.read(ctx).repos(` WHERE r.lower_name = ? AND r.active = 1 AND i.active = 1 ORDER BY r.seen_at DESC`,
		text(strings.ToLower(name))))
}

// Repos lists the active repositories of one installation, or with 0 of all, by name.
func (s *Store) Repos(ctx context.Context, installation fact.InstallationID) ([]RepoState, error) {
	if installation == 0 {
		return s.read(ctx).repos(` WHERE r.active = 1 AND i.active = 1 ORDER BY r.lower_name`)
	}
	return s.read(ctx).repos(` WHERE r.installation_id = ? AND r.active = 1 AND i.active = 1 ORDER BY r.lower_name`, installation)
}

// recordRepo records a repository that a webhook names. A webhook may be late, so one
// that differs from what is stored has GitHub asked as well.
func (t *tx) recordRepo(repo fact.Repo) error {
	stored, err := t.repo(repo.ID)
	switch {
	case errors.Is(err, ErrNotFound):
	case err != nil:
		return err
	case stored.Active && stored.sameAs(repo):
		return nil
	default:
		if err := t.mark(DiscoverKey(), liveMark(0, queue.Pending{})); err != nil {
			return err
		}
		err := t.mark(SweepKey(repo.Installation), liveMark(repo.Installation, queue.Pending{}))
		if err != nil || repo.Installation < stored.Installation || !stored.Active {
			return err
		}
	}
	if err := t.do(`INSERT INTO installations (id, account, active, seen_at) VALUES (?, ?, 1, ?) ON CONFLICT DO NOTHING`,
		repo.Installation, repo.Owner, t.millis()); err != nil {
		return err
	}
	return t.saveRepo(repo, stored)
}

// saveRepo stores a repository as active, and has its gates verified if they rested on something else.
func (t *tx) saveRepo(repo fact.Repo, before RepoState) error {
	if err := t.do(`INSERT INTO repos (id, installation_id, node_id, owner, name, lower_name, default_branch, active, seen_at) VALUES (?, ?, ?, ?, ?, ?, ?, 1, ?)
		ON CONFLICT (id) DO UPDATE SET installation_id = excluded.installation_id, node_id = excluded.node_id,
			owner = excluded.owner, name = excluded.name,
			lower_name = excluded.lower_name, default_branch = excluded.default_branch, active = 1, seen_at = excluded.seen_at`,
		repo.ID, repo.Installation, repo.NodeID, repo.Owner, repo.Name, strings.ToLower(repo.FullName()),
		repo.DefaultBranch, t.millis()); err != nil {
		return err
	}
	unchanged := before.Active && before.sameAs(repo)
	if unchanged || before.ID == 0 {
		return nil
	}
	if err := t.do(`UPDATE work SET installation_id = ? WHERE repo_id = ? AND installation_id <> ?`,
		repo.Installation, repo.ID, repo.Installation); err != nil {
		return err
	}
	return t.fanOut(WorkSelector{Installation: repo.Installation, Repo: repo.ID}, queue.Pending{Refresh: 1})
}

// RecordRepo records a repository of an installation that may not have been seen before.
func (s *Store) RecordRepo(ctx context.Context, repo fact.Repo) error {
	return s.write(ctx, repo.ID, func(t *tx) error { return t.recordRepo(repo) })
}

// SyncRepos stores an installation's repositories as GitHub listed them from listedAt on, and retires the rest
// but for those so new that the list may lag them.
func (s *Store) SyncRepos(ctx context.Context, installation fact.InstallationID, listed []fact.Repo, listedAt time.Time) error {
	stored, err := s.Repos(ctx, installation)
	if err != nil {
		return err
	}
	left := make(map[fact.RepoID]fact.Repo, len(stored))
	for _, repo := range stored {
		left[repo.ID] = repo.Repo
	}
	for _, repo := range listed {
		known := left[repo.ID]
		if delete(left, repo.ID); known == repo {
			continue
		}
		if err := s.write(ctx, repo.ID, func(t *tx) error {
			before, err := t.repo(repo.ID)
			if err != nil && !errors.Is(err, ErrNotFound) {
				return err
			}
			return t.saveRepo(repo, before)
		}); err != nil {
			return err
		}
	}
	for id := range left {
		if err := s.write(ctx, id, func(t *tx) error {
			return t.do(`UPDATE repos SET active = 0 WHERE id = ? AND installation_id = ? AND seen_at < ?`,
				id, installation, fact.LaggedSince(listedAt).UnixMilli())
		}); err != nil {
			return err
		}
	}
	return nil
}
