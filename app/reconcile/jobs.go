package reconcile

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/history"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/timing"
)

// Job is a kind of work that is not about a commit's check. It runs under a lease, so on one replica at a time.
type Job struct {
	// Run does the work, and returns when to run again unasked; zero for never. After an error it is retried.
	Run func(context.Context, Task) (next time.Time, err error)
	// Background puts the runs that nobody asked for behind live work.
	Background bool
	// Backoff replaces the usual waits between retries, unless it is zero.
	Backoff queue.Backoff
}

// Task is one run of a Job.
type Task struct {
	queue.Job
	// Subject is the part of the key's name after its kind.
	Subject string
	// Asked are the requests that this run serves, and Failures the runs in a row that have failed before it.
	Asked    queue.Pending
	Failures int
}

// Handle adds a kind of job. Call it before Run; store.Request with a queue.NewKey of that kind then starts one.
func (r *Reconciler) Handle(kind queue.Kind, job Job) { r.jobs[kind] = job }

func (r *Reconciler) builtInJobs() map[queue.Kind]Job {
	untilNextSweep := queue.Backoff{First: timing.Tick, Limit: r.options.SweepInterval}
	return map[queue.Kind]Job{
		store.DiscoverJob:  {Run: r.discover, Backoff: untilNextSweep},
		store.SweepJob:     {Run: r.sweep, Backoff: untilNextSweep},
		store.RedeliverJob: {Run: r.redeliver},
		store.PolicyJob:    {Run: r.followPolicy},
		store.HistoryJob:   {Run: r.followBranch, Background: true},
		store.AccessJob:    {Run: r.followAccess},
		// A purge that has failed starts over from the first repository.
		store.PurgeJob: {Run: r.purge, Background: true, Backoff: queue.Backoff{First: timing.SlowRetry, Limit: timing.PurgeInterval}},
	}
}

func (r *Reconciler) runJob(ctx context.Context, leased queue.Job) (outcome, error) {
	progress, err := r.store.Progress(ctx, leased.Key)
	if err != nil {
		return outcome{}, err
	}
	kind, subject := leased.Kind()
	task := Task{Job: leased, Subject: subject, Asked: progress.Pending, Failures: progress.Failures}
	out := outcome{Result: queue.Result{Failures: progress.Failures, NextPriority: queue.Live}}
	switch job, known := r.jobs[kind]; {
	case kind == store.MissionJob:
		out.found, err = r.runMission(ctx, task)
	case !known:
		// It is left for the newer replica that asked for it.
		out.Next, out.NextPriority = r.store.Now().Add(r.options.SweepInterval), leased.Priority
		return out, nil
	default:
		if out.Next, err = job.Run(ctx, task); job.Background {
			out.NextPriority = queue.Backfill
		}
	}
	if err == nil {
		out.Served = progress.Pending
	}
	return out, err
}

func (r *Reconciler) discover(ctx context.Context, _ Task) (time.Time, error) {
	return r.store.Now().Add(r.options.SweepInterval), r.sweeper.Discover(ctx)
}

// redeliver is not retried: it only speeds up what the sweep does anyway.
func (r *Reconciler) redeliver(ctx context.Context, _ Task) (never time.Time, err error) {
	if err := r.sweeper.Redeliver(ctx); err != nil {
		zerolog.Ctx(ctx).Warn().Err(err).Msg("could not have the missed webhooks sent again; the sweep will find what they said")
	}
	return never, nil
}

func (r *Reconciler) sweep(ctx context.Context, task Task) (time.Time, error) {
	next := r.store.Now().Add(r.options.SweepInterval)
	installation, err := r.store.Installation(ctx, task.Installation)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return time.Time{}, nil
	case err != nil || !installation.Active:
		return time.Time{}, err
	default:
		return next, r.sweeper.Sweep(ctx, installation)
	}
}

// followPolicy reads a policy that is known to have changed. If that keeps failing, the gates under it are in doubt.
func (r *Reconciler) followPolicy(ctx context.Context, task Task) (never time.Time, err error) {
	repo, err := r.store.Repo(ctx, task.Repo)
	if err != nil || !repo.Active {
		return never, err
	}
	err = r.loader.ReadPolicies(githost.WithPriority(ctx, queue.Urgent), r.loader.Client(repo), repo)
	_, limited := errors.AsType[*githost.WaitError](err)
	lasting := limited || task.Failures == explainAfter
	if err == nil || !lasting {
		return never, err
	}
	gates := store.WorkSelector{Installation: repo.Installation, Repo: repo.ID}
	if r.host.HoldsOrganisationPolicy(repo.Repo) {
		gates.Repo = 0
	}
	return never, errors.Join(err, r.store.RefreshAll(ctx, gates))
}

// followBranch brings the record of a gated branch up to date.
func (r *Reconciler) followBranch(ctx context.Context, task Task) (never time.Time, err error) {
	repo, err := r.store.Repo(ctx, task.Repo)
	if err != nil || !repo.Active {
		return never, err
	}
	ctx, client := githost.WithPriority(ctx, task.Priority), r.loader.Client(repo)
	return never, history.Follow(ctx, r.store, client, r.loader.MergedVerdict, repo.Repo, task.Subject)
}

// followAccess has the gates that rest on a person read a second time, shortly after their access changed.
// The first read may have lagged the webhook, and access has no clock to tell by.
func (r *Reconciler) followAccess(ctx context.Context, task Task) (time.Time, error) {
	if task.Asked.Requests > 0 {
		return r.store.Now().Add(timing.Debounce), nil
	}
	_, login, _ := strings.Cut(task.Subject, " ")
	gates := store.WorkSelector{Installation: task.Installation, Watching: store.WatchPerson(login)}
	return time.Time{}, r.store.RefreshAll(ctx, gates)
}

// purge applies retention.
func (r *Reconciler) purge(ctx context.Context, _ Task) (time.Time, error) {
	purged, err := r.store.Purge(ctx, store.PurgeOptions{Plan: r.options.Plan, Installed: r.host.Installations})
	if purged != (store.Purged{}) {
		zerolog.Ctx(ctx).Info().Int64("rows", purged.Rows).Int64("missions", purged.Missions).
			Int64("abandoned", purged.Abandoned).Msg("purged")
	}
	return r.store.Now().Add(timing.PurgeInterval), err
}

// runMission decides a mission that has no pull request, and so no check.
func (r *Reconciler) runMission(ctx context.Context, task Task) (*store.GateResult, error) {
	for read := task.Asked.Refresh+task.Asked.Resync > 0; ; read = false {
		mission, err := r.store.Mission(ctx, fact.MissionID(task.Subject))
		if errors.Is(err, store.ErrNotFound) || mission.Number > 0 || mission.State.Ended() {
			return &store.GateResult{}, nil
		} else if err != nil {
			return nil, err
		}
		repo, err := r.store.Repo(ctx, task.Repo)
		if err != nil || !repo.Active {
			return nil, err
		}
		if read {
			if err := r.loader.ReadBranch(githost.WithPriority(ctx, task.Priority), repo, mission); err != nil {
				return nil, err
			}
			continue
		}
		current, err := r.loader.Mission(ctx, repo, mission)
		if err != nil {
			return nil, err
		}
		result := store.MissionResult{ID: mission.ID, Repo: task.Repo, Commit: mission.Commit, Summary: current.Summary(fact.Checks{})}
		return &store.GateResult{Live: true, Missions: []store.MissionResult{result}}, nil
	}
}
