// Package sweep finds what webhooks missed, by comparing every open pull request with its last read.
package sweep

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

const (
	// surveySlots bounds the pull requests that one query asks for, and so its cost and its time.
	// A sweep that has failed asks for fewer, in case GitHub ran out of time.
	surveySlots = 128
	// spareSlots is room for those opened since the last sweep; more take a page of their own.
	spareSlots = 2
	// resyncsPerHour is the budget for rereading gates whose fingerprint has not changed: a twentieth of the smallest quota.
	resyncsPerHour = 250
)

// Sweeper asks for the gates to be read again that may be out of date. It publishes nothing.
type Sweeper struct {
	Store    *store.Store
	Host     *githost.Host
	Loader   *loader.Loader
	Interval time.Duration
	// Serves reports whether an account that has installed the App is one that Madebook works for.
	Serves func(account string) bool
}

// Discover stores the App's installations, which sets a sweep going for each.
func (s *Sweeper) Discover(ctx context.Context) error {
	listedAt := s.Store.Now()
	installations, err := s.Host.Installations(ctx)
	if err != nil {
		return err
	}
	installations = slices.DeleteFunc(installations, func(each fact.Installation) bool { return !s.Serves(each.Account) })
	return s.Store.SyncInstallations(ctx, installations, listedAt)
}

// Sweep repairs whatever webhooks missed in one installation. failed counts the sweeps in a row that have failed.
func (s *Sweeper) Sweep(ctx context.Context, installation store.InstallationState, failed int) error {
	id := installation.ID
	// With no webhooks, this is the only way that a green gate is ever shut.
	ctx = githost.WithPriority(ctx, queue.Urgent)
	client, began := s.Host.Installation(id, installation.Pause), s.Store.Now()
	listed, err := client.Repos(ctx)
	if err != nil {
		return err
	}
	if err := s.Store.SyncRepos(ctx, id, listed, began); err != nil {
		return err
	}
	repos, err := s.Store.Repos(ctx, id)
	if err != nil {
		return err
	}
	open, err := s.Store.OpenPulls(ctx, id)
	if err != nil {
		return err
	}
	stored := map[fact.RepoID][]store.OpenPull{}
	for _, pull := range open {
		stored[pull.Repo] = append(stored[pull.Repo], pull)
	}

	// Repositories of a size share a query, since one page size serves them all.
	slices.SortStableFunc(repos, func(a, b store.RepoState) int { return len(stored[b.ID]) - len(stored[a.ID]) })
	var failures []error
	for len(repos) > 0 && ctx.Err() == nil {
		slots := surveySlots >> min(failed, 3)
		each := min(len(stored[repos[0].ID])+spareSlots, slots)
		size := min(len(repos), slots/each)
		failures = append(failures, s.survey(ctx, client, repos[:size], each, stored))
		repos = repos[size:]
	}
	budget := max(1, int(resyncsPerHour*s.Interval/time.Hour))
	return errors.Join(append(failures, ctx.Err(), s.Store.ResyncOldest(ctx, id, began.Add(-s.Interval), budget))...)
}

func (s *Sweeper) survey(ctx context.Context, client *githost.Client, repos []store.RepoState, each int, stored map[fact.RepoID][]store.OpenPull) error {
	plain := make([]fact.Repo, len(repos))
	for i, repo := range repos {
		plain[i] = repo.Repo
	}
	surveys, err := client.Survey(ctx, plain, each)
	if err != nil {
		return err
	}
	var failures []error
	for _, repo := range repos {
		survey, shown := surveys[repo.ID]
		if !shown {
			continue
		}
		if err := s.Loader.SavePolicies(ctx, client, repo, survey.Policies); err != nil {
			// That job keeps trying, and reports why.
			failures = append(failures, s.Store.Request(ctx, queue.NewKey(store.PolicyJob, repo.ID, ""), repo.Installation, queue.Pending{}))
		}
		for _, seen := range survey.Open {
			if seen.Group != "" {
				failures = append(failures, s.Store.SaveGroup(ctx, repo.Repo, seen.Group, fact.Group{Base: seen.BaseRef, CreatedAt: fact.At(s.Store.Now()), State: fact.Open}))
			}
		}
		if resyncs := differences(survey.Open, stored[repo.ID]); len(resyncs) > 0 {
			failures = append(failures, s.Store.SaveResyncs(ctx, repo.Repo, resyncs))
		}
	}
	return errors.Join(failures...)
}

// passing reports whether the checks on record would let a merge through. A preview always does.
func passing(checks fact.Checks) bool {
	onlyPreview := checks.Enforced.Outcome == "" && checks.Preview.Outcome != ""
	return onlyPreview || checks.Enforced.Outcome == gate.Success
}

// differences lists the commits whose pull requests look other than at their last read.
func differences(seen []fact.ListedPull, stored []store.OpenPull) []store.Resync {
	left := make(map[int]store.OpenPull, len(stored))
	for _, pull := range stored {
		left[pull.Number] = pull
	}
	var resyncs []store.Resync
	for _, listed := range seen {
		switch pull, known := left[listed.Number]; {
		case !known && listed.Passing:
			resyncs = append(resyncs, store.Resync{Commit: listed.Head, Priority: queue.Urgent, Unknown: listed.Number})
		case !known:
			resyncs = append(resyncs, store.Resync{Commit: listed.Head, Priority: queue.Backfill, Unknown: listed.Number})
		case pull.Others != listed.Fingerprint.Others:
		case listed.Passing == passing(pull.Checks) || pull.Own == listed.Fingerprint.Own:
			delete(left, listed.Number)
		case listed.Passing:
			// GitHub shows a green check that is not on record.
			resyncs = append(resyncs, store.Resync{Commit: pull.Head, Priority: queue.Urgent})
		}
		if listed.Group != "" {
			// A group's CI is not in the fingerprint, and a queue is short.
			resyncs = append(resyncs, store.Resync{Commit: listed.Group, Priority: queue.Live})
		}
	}
	// What is left has changed, moved or closed. The read of its stored head finds out which.
	for _, pull := range stored {
		if _, differs := left[pull.Number]; differs && pull.Checks.Enforced.Outcome == gate.Success {
			resyncs = append(resyncs, store.Resync{Commit: pull.Head, Priority: queue.Urgent})
		} else if differs {
			resyncs = append(resyncs, store.Resync{Commit: pull.Head, Priority: queue.Backfill})
		}
	}
	return resyncs
}
