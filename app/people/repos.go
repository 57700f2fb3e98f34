package people

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/paging"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

// How many rows a page shows.
const (
	rowsPerPage     = 50
	missionsPerPage = 10
	// MaxCounted is where counting a repository's attention items stops.
	MaxCounted = 100
)

func idsOf(visibleRepos []VisibleRepo) []fact.RepoID {
	ids := make([]fact.RepoID, len(visibleRepos))
	for i := range visibleRepos {
		ids[i] = visibleRepos[i].ID
	}
	return ids
}

// RepoRow is a repository in a person's list.
type RepoRow struct {
	VisibleRepo
	// Waiting is how many of its missions need attention, up to MaxCounted.
	Waiting int
}

// List pages through a person's repositories.
func (s *Service) List(ctx context.Context, session Session, cursor string) (paging.Page[RepoRow], error) {
	var page paging.Page[RepoRow]
	var from uint16
	limit, err := paging.Decode(paging.Request{Cursor: cursor, Limit: rowsPerPage}, &from)
	if err != nil {
		return page, err
	}
	visibleRepos, err := s.VisibleRepos(ctx, session)
	if err != nil || int(from) >= len(visibleRepos) {
		return page, err
	}
	visibleRepos = visibleRepos[from:]
	if len(visibleRepos) > limit {
		visibleRepos, page.Next = visibleRepos[:limit], paging.Cursor(int(from)+limit)
	}
	waiting, err := s.store.CountAttention(ctx, idsOf(visibleRepos), MaxCounted)
	for _, visible := range visibleRepos {
		page.Items = append(page.Items, RepoRow{visible, waiting[visible.ID]})
	}
	return page, err
}

// Overview is a repository's page. Where Repo.Public is set it holds the missions alone,
// since the organisation's policy may come from a private repository.
type Overview struct {
	Repo     VisibleRepo
	Missions paging.Page[fact.Mission]
	Setup    *admin.SetupStatus
	// Settings is empty where the policy could not be read.
	Settings []config.Setting
	Problems []gate.Problem
}

// Overview describes the repository "owner/name". cursor pages its missions.
func (s *Service) Overview(ctx context.Context, session Session, name, cursor string) (overview Overview, err error) {
	if overview.Repo, err = s.VisibleRepo(ctx, session, name); err != nil {
		return overview, err
	}
	overview.Missions, err = s.newestMissions(ctx, overview.Repo.ID, cursor)
	if err != nil || overview.Repo.Public {
		return overview, err
	}
	repo := &overview.Repo.RepoState
	policy, err := s.policy(ctx, repo)
	if err != nil {
		return overview, err
	}
	if policy != nil {
		overview.Settings = config.Explain(policy.Organisation.Valid(), policy.Repository.Valid(), repo.FullName())
		overview.Problems = slices.Concat(policy.Organisation.Problems(), policy.Repository.Problems())
	}
	key := fmt.Sprint(repo.ID, policy != nil, repo.Policies.Organisation.Files, repo.Policies.Repository.Files)
	status, err := s.setupStatuses.Get(ctx, key, func(ctx context.Context) (admin.SetupStatus, error) { return s.admin.SetupStatus(ctx, *repo) })
	overview.Setup = &status
	return overview, err
}

// policy is a repository's effective policy, read now if no pull request has yet caused that. It is nil where GitHub did not answer.
func (s *Service) policy(ctx context.Context, repo *store.RepoState) (*decide.Policy, error) {
	policy, err := s.reader.Policy(ctx, *repo)
	if policy != nil || err != nil {
		return policy, err
	}
	if err := s.reader.ReadPolicies(ctx, s.reader.Client(*repo), *repo); err != nil {
		zerolog.Ctx(ctx).Warn().Err(err).Msg("could not read a repository's policy for its page")
	}
	if *repo, err = s.store.Repo(ctx, repo.ID); err != nil {
		return nil, err
	}
	return s.reader.Policy(ctx, *repo)
}

func (s *Service) newestMissions(ctx context.Context, repo fact.RepoID, cursor string) (page paging.Page[fact.Mission], err error) {
	below := store.MissionCursor{CreatedMillis: math.MaxInt64}
	limit, err := paging.Decode(paging.Request{Cursor: cursor, Limit: missionsPerPage}, &below)
	if err != nil {
		return page, err
	}
	page.Items, err = s.store.NewestMissions(ctx, repo, below, limit+1)
	if len(page.Items) > limit {
		page.Items = page.Items[:limit]
		last := page.Items[limit-1]
		page.Next = paging.Cursor(store.MissionCursor{CreatedMillis: last.CreatedAt.UnixMilli(), Mission: last.ID})
	}
	return page, err
}
