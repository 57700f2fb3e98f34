package reconcile

import (
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// result says what was served, and when to look again.
func (c *commitRun) result(ctx context.Context, failure error) (store.Result, error) {
	missions, err := c.missionResults(ctx)
	failure = errors.Join(failure, err)
	result := store.Result{Served: c.progress.Pending, Failures: c.progress.Failures, Gate: &store.GateResult{
		Checks: c.checks, Shown: c.checks.Enforced.Outcome, Live: len(c.view.Decisions()) > 0 || failure != nil, Watch: c.view.Watch(), Missions: missions,
	}}
	if result.Gate.Shown == "" && c.checks.Preview.Outcome != "" || result.Gate.Shown == gate.InProgress && c.view.OverlooksWorkflow() {
		// No news is calm under a preview, which has no state for running, nor where the store would wait for the wrong workflow.
		result.Gate.Shown = gate.ActionRequired
	}
	if failure != nil {
		result.Served = queue.Pending{Republish: c.republished}
		if c.last.PullsAgree {
			result.Served.Refresh, result.Served.Resync = c.last.asked.Refresh, c.last.asked.Resync
		}
		return result, failure
	}

	result.Next, result.NextPriority = c.nextLook()
	before := c.progress.Checks.Enforced.Outcome
	if c.progress.Resync > 0 && c.progress.Resync == c.progress.Requests && before != "" && before != c.checks.Enforced.Outcome {
		c.meters.repairs.Inc(1)
		zerolog.Ctx(ctx).Info().Str("was", string(before)).Msg("the sweep repaired a verdict that webhooks had missed")
	}
	return result, nil
}

// nextLook is the first moment at which time alone gives the commit something to do; zero if there is none.
func (c *commitRun) nextLook() (next time.Time, nextPriority queue.Priority) {
	soonest := func(at time.Time, priority queue.Priority) {
		if !at.IsZero() && (next.IsZero() || at.Before(next)) {
			next, nextPriority = at, priority
		}
	}
	soonest(c.checks.SecondLookAt, queue.Urgent)
	soonest(c.checks.Enforced.TextDue, queue.Cosmetic)
	soonest(c.checks.Preview.TextDue, queue.Cosmetic)
	for _, decision := range c.view.Decisions() {
		soonest(decision.Verdict.RecheckAt, queue.Live)
	}
	for _, departure := range c.view.Commit.Revocations {
		soonest(departure.Until, queue.Live)
	}
	return next, nextPriority
}
