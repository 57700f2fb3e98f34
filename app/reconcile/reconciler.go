// Package reconcile keeps each commit's check in step with the facts.
package reconcile

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"time"

	"github.com/rcrowley/go-metrics"
	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

// Retries double from firstRetry up to a ceiling, and never stop.
const (
	firstRetry   = 150 * time.Millisecond
	firstResweep = time.Second
	// A green gate that should be shut is tried often; a refusal, or what has failed eagerRetries times, seldom mends itself soon.
	shutRetryCeiling    = 4 * time.Second
	retryCeiling        = 15 * time.Second
	patientRetryCeiling = 5 * time.Minute
	// lagRetries is how many times a lagging read, which mostly catches up within seconds, is repeated promptly.
	lagRetries   = 15
	eagerRetries = 40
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
	store   *store.Store
	host    *githost.Host
	reader  *loader.Loader
	options Options
	meters  meters
	pool    *pool
}

// New returns a Reconciler attached to the store. It does nothing until Run.
func New(facts *store.Store, host *githost.Host, reader *loader.Loader, options Options) *Reconciler {
	r := &Reconciler{store: facts, host: host, reader: reader, options: options, meters: meters{
		timeToVerdict: metrics.GetOrRegisterTimer("madebook.time_to_verdict", options.Metrics),
		repairs:       metrics.GetOrRegisterCounter("madebook.sweep.repairs", options.Metrics),
		failures:      metrics.GetOrRegisterCounter("madebook.work.failures", options.Metrics),
	}}
	r.pool = newPool(facts, r.run)
	facts.Attach(r.pool)
	return r
}

// Run sweeps, then works until ctx ends, and returns once the jobs in hand have given their leases back.
func (r *Reconciler) Run(ctx context.Context) error {
	if err := r.store.RequestSweep(ctx); err != nil {
		return fmt.Errorf("asking for the first sweep: %w", err)
	}
	if err := r.store.SchedulePurge(ctx, r.options.Plan, r.store.Now().Add(firstPurgeAfter)); err != nil {
		return fmt.Errorf("scheduling the purge: %w", err)
	}
	r.pool.run(ctx)
	return nil
}

// Missed asks for a sweep as soon as the database allows. GitHub does not send a webhook again.
func (r *Reconciler) Missed() { r.pool.missed.Store(true) }

// run does one job and releases it.
func (r *Reconciler) run(ctx context.Context, job queue.Job, pokes <-chan struct{}) {
	chore, subject := job.Kind()
	fields := zerolog.Ctx(ctx).With().Int64("installation", int64(job.Installation)).Int64("repository_id", int64(job.Repo))
	if chore == store.CommitJob {
		fields = fields.Str("commit", subject)
	} else {
		fields = fields.Str("chore", job.Name)
	}
	log := fields.Logger()
	ctx = log.WithContext(ctx)

	var result store.Result
	done := make(chan error, 1)
	func() {
		defer recoverInto(done)
		var err error
		if chore == store.CommitJob {
			result, err = r.runCommit(ctx, job, gate.SHA(subject), pokes)
		} else {
			result, err = r.runChore(ctx, job, chore, subject)
		}
		done <- err
	}()
	err := <-done
	if errors.Is(err, errPanic) {
		// What it wrote is unknown, which is what an expired lease says.
		log.Error().Err(err).Msg("abandoning the job")
		return
	}
	if errors.Is(err, githost.ErrRenamed) {
		// The sweep finds the new name, and has the repository's gates verified under it.
		err = errors.Join(err, r.store.Request(ctx, store.SweepKey(job.Installation), job.Installation, queue.Pending{}))
	}
	if err == nil {
		result.Failures = 0
	} else {
		r.scheduleRetry(job, &result, err, &log)
	}
	if err := r.store.Finish(context.WithoutCancel(ctx), job, result); err != nil {
		log.Warn().Err(err).Msg("could not release the job; it will be taken up again")
	}
}

var errPanic = errors.New("panic")

// recoverInto keeps one pull request's bug from stopping every other gate.
func recoverInto(done chan<- error) {
	if cause := recover(); cause != nil {
		done <- fmt.Errorf("%w: %v\n%s", errPanic, cause, debug.Stack())
	}
}

func (r *Reconciler) runChore(ctx context.Context, job queue.Job, chore queue.Kind, subject string) (store.Result, error) {
	progress, err := r.store.Progress(ctx, job.Key)
	if err != nil {
		return store.Result{}, err
	}
	result := store.Result{Failures: progress.Failures, NextPriority: queue.Live}
	next := r.store.Now().Add(r.options.SweepInterval)
	switch chore {
	case store.DiscoverJob:
		result.Next, err = next, r.discover(ctx)
	case store.SweepJob:
		var active bool
		if active, err = r.sweep(ctx, job.Installation, progress.Failures); active {
			result.Next = next
		}
	case store.PolicyJob:
		err = r.followPolicy(ctx, job.Repo, progress.Failures)
	case store.AccessJob:
		// The first read, on the heels of the news, may have lagged it, and access has no clock to tell by.
		if _, login, _ := strings.Cut(subject, " "); progress.Requests > 0 {
			result.Next = r.store.Now().Add(timing.UsualLag / 2)
		} else {
			err = r.store.RefreshAll(ctx, store.WorkSelector{Installation: job.Installation, Watching: store.WatchPerson(login)})
		}
	case store.MissionJob:
		result.Gate, err = r.runMission(ctx, job, fact.MissionID(subject), progress.Pending)
	case store.PurgeJob:
		err = r.purge(ctx)
		result.Next, result.NextPriority = r.store.Now().Add(purgeEvery), queue.Backfill
	default:
		// A newer replica's chore: leave it for that one.
		return store.Result{Next: next, NextPriority: job.Priority}, nil
	}
	if err == nil {
		result.Served = progress.Pending
	}
	return result, err
}

// followPolicy reads a policy that is known to have changed. If that keeps failing, the gates under it are in doubt.
func (r *Reconciler) followPolicy(ctx context.Context, id fact.RepoID, failures int) error {
	repo, err := r.store.Repo(ctx, id)
	if err != nil || !repo.Active {
		return err
	}
	err = r.reader.ReadPolicies(githost.WithPriority(ctx, queue.Urgent), r.reader.Client(repo), repo)
	if _, limited := errors.AsType[*githost.WaitError](err); err == nil || !limited && failures != explainAfter {
		return err
	}
	audience := store.WorkSelector{Installation: repo.Installation, Repo: id}
	if r.host.HoldsOrganisationPolicy(repo.Repo) {
		audience.Repo = 0
	}
	return errors.Join(err, r.store.RefreshAll(ctx, audience))
}

func (r *Reconciler) scheduleRetry(job queue.Job, result *store.Result, cause error, log *zerolog.Logger) {
	now := r.store.Now()
	result.NextPriority = min(job.Priority, queue.Backfill)
	if result.Gate != nil && result.Gate.Shown == gate.Success && errors.Is(cause, errWrite) {
		result.NextPriority = queue.Urgent
	}
	if wait, ok := errors.AsType[*githost.WaitError](cause); ok {
		// Spread out, so that the whole backlog does not meet the limit again at once.
		result.Next = wait.Until.Add(jitter(time.Second))
		log.Debug().Err(cause).Msg("waiting for quota")
		return
	}

	first, ceiling := firstRetry, retryCeiling
	patient := min(patientRetryCeiling, max(r.options.SweepInterval, retryCeiling))
	switch chore, _ := job.Kind(); {
	case chore == store.SweepJob || chore == store.DiscoverJob:
		first, ceiling = firstResweep, r.options.SweepInterval
	case chore == store.PurgeJob:
		first, ceiling = firstRepurge, purgeEvery
	case errors.Is(cause, githost.ErrRefused) || errors.Is(cause, githost.ErrNotFound):
		ceiling = patient
	case (errors.Is(cause, loader.ErrUnsettled) || errors.Is(cause, store.ErrLagging)) && result.Failures < lagRetries:
		ceiling = time.Second
	case result.NextPriority == queue.Urgent && errors.Is(cause, errWrite):
		ceiling = shutRetryCeiling
	case result.Failures >= eagerRetries:
		ceiling = patient
	}
	wait := min(first<<min(result.Failures, 20), ceiling)
	result.Failures++
	result.Next = now.Add(wait/2 + jitter(wait/2))
	r.meters.failures.Inc(1)
	log.Warn().Err(cause).Int("failures", result.Failures).Msg("will try again")
}

func jitter(most time.Duration) time.Duration { return rand.N(most + 1) } //nolint:gosec // it only spreads retries
