// Package impact works out what a change to a policy would do, by deciding other pull requests under it from stored
// facts. It runs as a job of its own, so no gate waits for it.
package impact

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/reconcile"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/config"
)

// How many pull requests are judged, the newest first.
const (
	mostOpen         = 1000
	mostMergesInRepo = 50
	mostMerges       = 200
)

// redoAfter spaces out the work, which every event on the change asks for.
const redoAfter = 15 * time.Second

// Service runs the job.
type Service struct {
	store  *store.Store
	loader *loader.Loader
}

// New returns the service.
func New(facts *store.Store, reader *loader.Loader) *Service {
	return &Service{store: facts, loader: reader}
}

// Run brings the impact of the pull request that a task names up to date.
func (s *Service) Run(ctx context.Context, task reconcile.Task) (next time.Time, err error) {
	number, _ := strconv.Atoi(task.Subject) // Anything else names no pull request.
	home, err := s.store.Repo(ctx, task.Repo)
	if err != nil || !home.Active {
		return next, err
	}
	change, err := s.loader.Pull(ctx, home, number)
	if errors.Is(err, store.ErrNotFound) {
		return next, nil
	} else if err != nil {
		return next, err
	}
	edits, before := loader.PolicyEdits(change.Facts), change.Facts.Impact
	if len(edits) == 0 || change.Facts.Mission.ID == "" {
		return next, nil
	}
	if before != nil && s.store.Now().Before(before.At.Add(redoAfter)) {
		return before.At.Add(redoAfter), nil
	}
	impact, err := s.work(githost.WithPriority(ctx, queue.Cosmetic), home, proposal{change.Facts, edits})
	if err != nil {
		return next, err
	}
	return next, s.store.SaveImpact(ctx, home.Repo, change.Facts.Mission.ID, impact, !saySame(before, impact))
}

func saySame(before, after *fact.Impact) bool {
	if before == nil {
		return false
	}
	undated := *before
	undated.At = after.At
	// Both are plain data, which always encodes. JSON makes an empty list and none alike.
	a, _ := json.Marshal(undated)
	b, _ := json.Marshal(after)
	return slices.Equal(a, b)
}

func (s *Service) work(ctx context.Context, home store.RepoState, proposed proposal) (*fact.Impact, error) {
	impact := &fact.Impact{Commit: proposed.SHA, At: s.store.Now().UTC(), Organisation: proposed.edits(config.OrganisationPaths)}
	repos, public := []fact.RepoID{home.ID}, map[fact.RepoID]bool{}
	if impact.Organisation {
		var err error
		if repos, err = s.store.RepoIDs(ctx, home.Installation); err != nil {
			return nil, err
		}
		if public, err = s.loader.Client(home).PublicRepos(ctx); err != nil {
			return nil, err
		}
	}
	s.tryPatterns(ctx, home, proposed, impact)
	open, err := s.newest(ctx, repos, fact.Open, mostOpen+1, mostOpen+1)
	if err != nil {
		return nil, err
	}
	merged, err := s.newest(ctx, repos, fact.Merged, mostMergesInRepo, mostMerges)
	if err != nil {
		return nil, err
	}
	impact.Capped = len(open) > mostOpen
	numbers := map[fact.RepoID][]int{home.ID: nil}
	for _, pull := range slices.Concat(open[:min(len(open), mostOpen)], merged) {
		if isItself := pull.repo == home.ID && pull.Number == proposed.Pull.Number; !isItself {
			numbers[pull.repo] = append(numbers[pull.repo], pull.Number)
		}
	}
	for id, pulls := range numbers {
		slices.Sort(pulls)
		found, err := s.judgeRepo(ctx, id, pulls, proposed, impact.Untried)
		if err != nil {
			return nil, err
		}
		found.Public = public[id]
		impact.Repos = append(impact.Repos, found)
	}
	slices.SortFunc(impact.Repos, func(a, b fact.RepoImpact) int { return cmp.Compare(a.Name, b.Name) })
	return impact, nil
}

type listedPull struct {
	repo fact.RepoID
	store.PullNumber
}

// newest lists pull requests in one state across repositories, those changed last first.
func (s *Service) newest(ctx context.Context, repos []fact.RepoID, state fact.PullState, mostInRepo, most int) ([]listedPull, error) {
	var all []listedPull
	for _, repo := range repos {
		pulls, err := s.store.PullNumbers(ctx, repo, state, mostInRepo)
		if err != nil {
			return nil, err
		}
		for _, pull := range pulls {
			all = append(all, listedPull{repo, pull})
		}
	}
	slices.SortFunc(all, func(a, b listedPull) int {
		return cmp.Or(cmp.Compare(b.ChangedMillis, a.ChangedMillis), cmp.Compare(a.repo, b.repo), b.Number-a.Number)
	})
	return all[:min(len(all), most)], nil
}
