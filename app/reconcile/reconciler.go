// Package reconcile keeps each commit's check in step with the facts. plan.go chooses each step and state.go says
// what it changes, both purely; run.go performs the steps. jobs.go has the work that is not about one commit.
package reconcile

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rcrowley/go-metrics"
	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/failsafe"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/safe"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/sweep"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/config"
)

// Options configure a Reconciler.
type Options struct {
	CheckName     string
	SweepInterval time.Duration
	// Plan is the retention of installations that have no plan of their own.
	Plan config.Plan
	// MissionURL is the page that a check's "Details" leads to.
	MissionURL func(fact.MissionID) string
	// Serves reports whether an account that has installed the App is one that Madebook works for.
	Serves  func(account string) bool
	Metrics metrics.Registry
}

type meters struct {
	timeToVerdict     metrics.Timer
	repairs, failures metrics.Counter
}

// Reconciler does the work that the store's rows ask for.
type Reconciler struct {
	// Failsafe shuts gates while the database fails.
	Failsafe *failsafe.Failsafe

	store   *store.Store
	host    *githost.Host
	loader  *loader.Loader
	sweeper *sweep.Sweeper
	options Options
	meters  meters
	pool    *queue.Pool
	jobs    map[queue.Kind]Job
	// limitsLogged holds, by installation, the end of the last rate limit that was warned of.
	limitsLogged sync.Map
}

// New returns a Reconciler attached to the store. It does nothing until Run.
func New(facts *store.Store, host *githost.Host, load *loader.Loader, options Options) *Reconciler {
	r := &Reconciler{store: facts, host: host, loader: load, options: options, meters: meters{
		timeToVerdict: metrics.GetOrRegisterTimer("madebook.time_to_verdict", options.Metrics),
		repairs:       metrics.GetOrRegisterCounter("madebook.sweep.repairs", options.Metrics),
		failures:      metrics.GetOrRegisterCounter("madebook.work.failures", options.Metrics),
	}}
	r.sweeper = &sweep.Sweeper{Store: facts, Host: host, Loader: load, Interval: options.SweepInterval, Serves: options.Serves}
	r.Failsafe = failsafe.New(facts, host, options.CheckName, options.SweepInterval)
	r.jobs = r.builtInJobs()
	r.pool = queue.NewPool(facts, r.work, r.catchUp)
	facts.Attach(r.pool)
	return r
}

// Run sweeps, then works until ctx ends, and returns once the running jobs have given their leases back.
func (r *Reconciler) Run(ctx context.Context) error {
	if err := r.requestCatchUp(ctx); err != nil {
		return fmt.Errorf("asking for the first sweep: %w", err)
	}
	if err := r.store.SchedulePurge(ctx, r.options.Plan, r.store.Now().Add(timing.FirstPurge)); err != nil {
		return fmt.Errorf("scheduling the purge: %w", err)
	}
	zerolog.Ctx(ctx).Debug().Msg("asked for the first sweep")
	var standby sync.WaitGroup
	defer standby.Wait()
	standby.Go(func() { r.Failsafe.Run(ctx) })
	r.pool.Run(ctx)
	return nil
}

// Missed asks for a sweep as soon as the database allows. GitHub does not send a webhook again.
func (r *Reconciler) Missed() { r.pool.Missed() }

// requestCatchUp asks for whatever happened while no replica could store it.
func (r *Reconciler) requestCatchUp(ctx context.Context) error {
	if err := r.store.RequestSweep(ctx); err != nil {
		return err
	}
	return r.store.Request(ctx, queue.NewKey(store.RedeliverJob, 0, ""), 0, queue.Pending{})
}

func (r *Reconciler) catchUp(ctx context.Context) error {
	err := r.requestCatchUp(ctx)
	if err == nil {
		zerolog.Ctx(ctx).Info().Msg("sweeping for what was missed while the database was away")
	}
	return err
}

// outcome is how a job ended.
type outcome struct {
	queue.Result
	// found is nil unless the job got as far as a gate's facts.
	found *store.GateResult
}

// work does one job and releases it.
func (r *Reconciler) work(ctx context.Context, job queue.Job, pokes <-chan struct{}) {
	kind, _ := job.Kind()
	fields := zerolog.Ctx(ctx).With().Int64("installation", int64(job.Installation)).Int64("repository_id", int64(job.Repo))
	if kind == store.CommitJob {
		fields = fields.Str("commit", job.Name)
	} else {
		fields = fields.Str("job", job.Name)
	}
	log := fields.Logger()
	ctx = log.WithContext(ctx)

	var out outcome
	var err error
	if panicked := safe.Call(func() error {
		if kind == store.CommitJob {
			out, err = r.runCommit(ctx, job, pokes)
		} else {
			out, err = r.runJob(ctx, job)
		}
		return nil
	}); panicked != nil {
		// What it wrote is unknown, which is what an expired lease says.
		log.Error().Err(panicked).Msg("abandoning the job")
		return
	}
	if errors.Is(err, githost.ErrRenamed) {
		// The sweep finds the new name, and has the repository's gates verified under it.
		err = errors.Join(err, r.store.Request(ctx, store.SweepKey(job.Installation), job.Installation, queue.Pending{}))
	}
	if err == nil {
		out.Failures = 0
	} else {
		r.scheduleRetry(ctx, job, &out, err)
	}
	if err := r.store.Finish(context.WithoutCancel(ctx), job, out.Result, out.found); err != nil {
		log.Warn().Err(err).Msg("could not release the job; it will be taken up again")
	}
}
