package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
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
	// auditsPerHour is the budget for rereading gates whose fingerprint has not changed: a twentieth of the smallest quota.
	auditsPerHour = 250
)

// discover stores the App's installations, which sets a sweep going for each.
func (r *Reconciler) discover(ctx context.Context) error {
	listedAt := r.store.Now()
	installations, err := r.host.Installations(ctx)
	if err != nil {
		return err
	}
	installations = slices.DeleteFunc(installations, func(each fact.Installation) bool { return !r.options.Serves(each.Account) })
	return r.store.SyncInstallations(ctx, installations, listedAt)
}

// sweep repairs whatever webhooks missed in one installation. It reports whether that is still active.
func (r *Reconciler) sweep(ctx context.Context, id fact.InstallationID, failed int) (bool, error) {
	installation, err := r.store.Installation(ctx, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && !installation.Active {
		return false, nil
	} else if err != nil {
		return true, err
	}
	// With no webhooks, this is the only way that a green gate is ever shut.
	ctx = githost.WithPriority(ctx, queue.Urgent)
	client, began := r.host.Installation(id, installation.Pause), r.store.Now()
	listed, err := client.Repos(ctx)
	if err != nil {
		return true, err
	}
	if err := r.store.SyncRepos(ctx, id, listed, began); err != nil {
		return true, err
	}
	repos, err := r.store.Repos(ctx, id)
	if err != nil {
		return true, err
	}
	open, err := r.store.OpenPulls(ctx, id)
	if err != nil {
		return true, err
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
		failures = append(failures, r.survey(ctx, client, repos[:size], each, stored))
		repos = repos[size:]
	}
	budget := max(1, int(auditsPerHour*r.options.SweepInterval/time.Hour))
	return true, errors.Join(append(failures, ctx.Err(), r.store.ResyncOldest(ctx, id, began.Add(-r.options.SweepInterval), budget))...)
}

func (r *Reconciler) survey(ctx context.Context, client *githost.Client, repos []store.RepoState, each int, stored map[fact.RepoID][]store.OpenPull) error {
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
		if err := r.reader.SavePolicies(ctx, client, repo, survey.Policies); err != nil {
			// That chore keeps trying, and reports why.
			failures = append(failures, r.store.Request(ctx, queue.NewKey(store.PolicyJob, repo.ID, ""), repo.Installation, queue.Pending{}))
		}
		for _, seen := range survey.Open {
			if seen.Group != "" {
				failures = append(failures, r.store.SaveGroup(ctx, repo.Repo, seen.Group, fact.Group{Base: seen.BaseRef, CreatedAt: fact.At(r.store.Now()), State: fact.Open}))
			}
		}
		if resyncs := differences(survey.Open, stored[repo.ID]); len(resyncs) > 0 {
			failures = append(failures, r.store.SaveResyncs(ctx, repo.Repo, resyncs))
		}
	}
	return errors.Join(failures...)
}

// lets reports whether the checks on record would let a merge through. A preview always does.
func lets(checks fact.Checks) bool {
	return checks.Enforced.Outcome == gate.Success || checks.Enforced.Outcome == "" && checks.Preview.Outcome != ""
}

// differences lists the commits whose pull requests look other than at their last read.
func differences(seen []fact.ListedPull, stored []store.OpenPull) []store.Resync {
	left := make(map[int]store.OpenPull, len(stored))
	for _, pull := range stored {
		left[pull.Number] = pull
	}
	var resyncs []store.Resync
	for _, sighting := range seen {
		switch pull, known := left[sighting.Number]; {
		case !known && sighting.Passing:
			resyncs = append(resyncs, store.Resync{Commit: sighting.Head, Priority: queue.Urgent, Unknown: sighting.Number})
		case !known:
			resyncs = append(resyncs, store.Resync{Commit: sighting.Head, Priority: queue.Backfill, Unknown: sighting.Number})
		case pull.Others != sighting.Fingerprint.Others:
		case sighting.Passing == lets(pull.Checks) || pull.Own == sighting.Fingerprint.Own:
			delete(left, sighting.Number)
		case sighting.Passing:
			// GitHub shows a green check that is not on record.
			resyncs = append(resyncs, store.Resync{Commit: pull.Head, Priority: queue.Urgent})
		}
		if sighting.Group != "" {
			// A group's CI is not in the fingerprint, and a queue is short.
			resyncs = append(resyncs, store.Resync{Commit: sighting.Group, Priority: queue.Live})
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
