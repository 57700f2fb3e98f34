package dryrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
)

// sideBySide is how many reads a replay makes at once, well within GitHub's secondary limits.
const sideBySide = 4

// merge is a merged pull request, with its repository.
type merge struct {
	repo fact.Repo
	pull fact.Pull
}

// Replay decides the pull requests merged last in the repository, or across all of the account's, newest first.
// progress is called at the start and after each, one call at a time.
func (t *Runner) Replay(ctx context.Context, last int, progress func(done, total int)) ([]Result, error) {
	merges, err := t.lastMerges(unreserved(ctx), last)
	if err != nil {
		return nil, err
	}
	readPolicy := map[fact.RepoID]func() error{}
	for _, each := range merges {
		if readPolicy[each.repo.ID] == nil {
			readPolicy[each.repo.ID] = sync.OnceValue(func() error {
				_, err := t.policyOf(unreserved(ctx), each.repo)
				return err
			})
		}
	}
	results := make([]Result, len(merges))
	var counting sync.Mutex
	done := 0
	progress(done, len(merges))
	var group errgroup.Group
	group.SetLimit(sideBySide)
	for i, each := range merges {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			// One that cannot be read does not spoil the rest. Once a rate limit is met, they fail without a call.
			results[i] = outline(each.repo, each.pull)
			err := readPolicy[each.repo.ID]()
			if err == nil {
				results[i], err = t.decide(ctx, each.repo, each.pull)
			}
			if err != nil {
				results[i].Error = err.Error()
			}
			counting.Lock()
			defer counting.Unlock()
			done++
			progress(done, len(merges))
			return ctx.Err()
		})
	}
	return results, group.Wait()
}

// lastMerges fails if any repository cannot be listed, since the newest merges may be there.
func (t *Runner) lastMerges(ctx context.Context, last int) ([]merge, error) {
	var mutex sync.Mutex
	var merges []merge
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(sideBySide)
	for _, repo := range t.Repos {
		group.Go(func() error {
			// Once there are enough, no repository need be read further back than the oldest of them.
			var since fact.Second
			mutex.Lock()
			if len(merges) == last {
				since = merges[last-1].pull.MergedAt
			}
			mutex.Unlock()
			pulls, err := t.client.LastMerged(ctx, repo, last, since)
			mutex.Lock()
			defer mutex.Unlock()
			for _, pull := range pulls {
				merges = append(merges, merge{repo, pull})
			}
			slices.SortFunc(merges, newestFirst)
			merges = merges[:min(len(merges), last)]
			return err
		})
	}
	err := group.Wait()
	return merges, err
}

func newestFirst(a, b merge) int {
	return cmp.Or(cmp.Compare(b.pull.MergedAt, a.pull.MergedAt), cmp.Compare(a.repo.Name, b.repo.Name), b.pull.Number-a.pull.Number)
}

// findRepos looks up the repository that the options name, or all those of their account.
func findRepos(ctx context.Context, client *githost.Client, options Options) ([]fact.Repo, error) {
	if options.Name == "" {
		repos, err := client.ReposOf(ctx, options.Owner)
		seesNone := err == nil && len(repos) == 0
		if seesNone || errors.Is(err, githost.ErrNotFound) {
			return nil, fmt.Errorf("%s has no repository that the token may read", options.Owner)
		}
		return repos, err
	}
	repo, err := client.Repo(ctx, options.Owner, options.Name)
	if errors.Is(err, githost.ErrNotFound) {
		return nil, fmt.Errorf("there is no repository %s/%s that the token may read", options.Owner, options.Name)
	} else if err != nil {
		return nil, fmt.Errorf("reading %s/%s with the token: %w", options.Owner, options.Name, err)
	}
	return []fact.Repo{repo}, nil
}
