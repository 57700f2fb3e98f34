package sweep

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/timing"
)

// mostBackfill is how old an installation can be for a first sweep to record all that has happened since. An older
// one was served from another database, and its merges would be recorded as unchecked.
const mostBackfill = 7 * 24 * time.Hour

// branches is what a sweep compares the tips of an installation's gated branches with.
type branches struct {
	stored map[fact.RepoID][]fact.Branch
	// since is when a branch that is not stored may have come under the gate: nobody has looked from then on.
	since time.Time
}

func (s *Sweeper) branches(ctx context.Context, installation store.InstallationState) (known branches, err error) {
	lastSweep, err := s.Store.Progress(ctx, store.SweepKey(installation.ID))
	if err != nil {
		return known, err
	}
	if lastSweep.FinishedAt.IsZero() && installation.InstalledAt.IsZero() {
		if installation.InstalledAt, err = s.installedAt(ctx, installation.ID); err != nil {
			return known, err
		}
	}
	switch now := s.Store.Now(); {
	case !lastSweep.FinishedAt.IsZero():
		// That sweep listed the repositories some time before it finished.
		listedAt := lastSweep.FinishedAt.Add(-timing.MaxLag)
		known.since = slices.MaxFunc([]time.Time{listedAt, installation.InstalledAt}, time.Time.Compare)
	case now.Sub(installation.InstalledAt) < mostBackfill:
		known.since = installation.InstalledAt
	default:
		known.since = now
	}
	known.stored, err = s.Store.InstallationBranches(ctx, installation.ID)
	return known, err
}

// installedAt asks GitHub about an installation that only an ordinary webhook, which carries no date, has told of.
func (s *Sweeper) installedAt(ctx context.Context, id fact.InstallationID) (unknown time.Time, err error) {
	installations, err := s.Host.Installations(ctx)
	for _, installation := range installations {
		if installation.ID == id {
			return installation.InstalledAt, err
		}
	}
	return unknown, err
}

// others names, for each repository, the gated branches beside its default one.
func (b branches) others(repos []fact.Repo) map[fact.RepoID][]string {
	names := map[fact.RepoID][]string{}
	for _, repo := range repos {
		for _, branch := range b.stored[repo.ID] {
			if branch.Name != repo.DefaultBranch {
				names[repo.ID] = append(names[repo.ID], branch.Name)
			}
		}
	}
	return names
}

// follow has the history read of each branch that is not where its record ends.
func (s *Sweeper) follow(ctx context.Context, repo fact.Repo, tips []fact.BranchTip, known branches) error {
	var failures []error
	for _, tip := range tips {
		idle := func(branch fact.Branch) bool { return branch.Name == tip.Branch && branch.Tip == tip.Commit }
		if !slices.ContainsFunc(known.stored[repo.ID], idle) {
			failures = append(failures, s.Store.SaveTip(ctx, repo, tip, known.since))
		}
	}
	return errors.Join(failures...)
}
