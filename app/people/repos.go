package people

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/madebook/madebook/app/admin"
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

// Overview is a repository's page. Where Repo.Public is set it holds the missions alone,
// since the organisation's policy may come from a private repository.
type Overview struct {
	Repo     VisibleRepo
	Missions paging.Page[fact.Mission]
	Setup    *admin.SetupStatus
	// Settings is empty where the policy could not be read, or is invalid: none of its rules applies then.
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
	status, err := s.setupStatus(ctx, overview.Repo.RepoState)
	if err != nil {
		return overview, err
	}
	// The policy may have been read just now.
	overview.Setup, overview.Repo.Policies = &status, status.Sources
	policy := status.Policy
	if policy == nil {
		return overview, nil
	}
	overview.Problems = slices.Concat(policy.Organisation.Problems(), policy.Repository.Problems())
	if len(overview.Problems) == 0 {
		overview.Settings = config.Explain(policy.Organisation.Valid(), policy.Repository.Valid(), overview.Repo.FullName())
	}
	return overview, nil
}

// setupStatus keeps only a healthy answer, so that whoever has just mended a fault sees that at once.
func (s *Service) setupStatus(ctx context.Context, repo store.RepoState) (admin.SetupStatus, error) {
	key := fmt.Sprint(repo.ID, admin.PolicyVersion(repo))
	status, err := s.setupStatuses.Get(ctx, key, func(ctx context.Context) (admin.SetupStatus, error) {
		return s.admin.SetupStatus(ctx, repo)
	})
	if status.Enforcement.Health != admin.Healthy || status.CI() != admin.CIMeetsPolicy {
		s.setupStatuses.Forget(key)
	}
	return status, err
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
