package reconcile

import (
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

const (
	// lagRetries is how many times a lagging read, which mostly catches up within seconds, is repeated promptly.
	lagRetries = 15
	// usualRetries is how many failures in a row make a fault one that seldom mends itself.
	usualRetries = 40
)

// scheduleRetry says when a job that failed runs again.
func (r *Reconciler) scheduleRetry(ctx context.Context, job queue.Job, out *outcome, cause error) {
	stillGreen := out.found != nil && out.found.Shown == gate.Success && errors.Is(cause, errWrite)
	out.NextPriority = min(job.Priority, queue.Backfill)
	if stillGreen {
		out.NextPriority = queue.Urgent
	}
	if limit, ok := errors.AsType[*githost.WaitError](cause); ok {
		// Spread out, so that the whole backlog does not meet the limit again at once.
		out.Next = limit.Until.Add(queue.Jitter(timing.Tick))
		// One warning stands for all the jobs that wait for the same limit.
		level := zerolog.DebugLevel
		if last, _ := r.limitsLogged.Swap(job.Installation, limit.Resets.Unix()); last != limit.Resets.Unix() {
			level = zerolog.WarnLevel
		}
		zerolog.Ctx(ctx).WithLevel(level).Err(cause).Time("until", limit.Resets).Msg("waiting for quota")
		return
	}
	kind, _ := job.Kind()
	backoff := r.jobs[kind].Backoff
	if backoff == (queue.Backoff{}) {
		urgentWrite := out.NextPriority == queue.Urgent && errors.Is(cause, errWrite)
		backoff = queue.Backoff{First: timing.FirstRetry, Limit: r.retryLimit(cause, out.Failures, urgentWrite)}
	}
	out.Next = r.store.Now().Add(backoff.After(out.Failures))
	out.Failures++
	r.meters.failures.Inc(1)
	zerolog.Ctx(ctx).Warn().Err(cause).Int("failures", out.Failures).Msg("will try again")
}

func (r *Reconciler) retryLimit(cause error, failures int, urgentWrite bool) time.Duration {
	slow := min(timing.SlowRetry, max(r.options.SweepInterval, timing.UsualRetry))
	switch {
	case errors.Is(cause, githost.ErrRefused) || errors.Is(cause, githost.ErrNotFound):
		return slow
	case lags(cause) && failures < lagRetries:
		return timing.Tick
	case urgentWrite:
		return timing.UrgentRetry
	case failures >= usualRetries:
		return slow
	default:
		return timing.UsualRetry
	}
}
