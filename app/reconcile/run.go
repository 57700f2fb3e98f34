package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/safe"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// run performs the steps that plan gives for one commit, under one lease. It makes no choice of its own.
type run struct {
	*Reconciler
	job   queue.Job
	sha   gate.SHA
	pokes <-chan struct{}
	loaded

	// The rest is what the steps so far have done.
	checks     fact.Checks
	last       lastRead
	failure    error
	writeHeld  bool
	rewordFrom time.Time
	written    [slots]bool
	// fingerprints are those of the last read, by pull request.
	fingerprints map[int]string
	// rechecks is how many requests for a new run each check has served.
	rechecks [slots]int64
	// mayHavePassed holds the pull requests whose passing verdict an earlier run may have published without an answer.
	mayHavePassed map[int]*loader.Case
}

// loaded is what the store holds about a commit, decided.
type loaded struct {
	progress store.Progress
	view     *loader.View
	verdicts [slots]*target
}

func (r *Reconciler) runCommit(ctx context.Context, job queue.Job, pokes <-chan struct{}) (outcome, error) {
	c := &run{Reconciler: r, job: job, sha: gate.SHA(job.Name), pokes: pokes}
	if err := c.reload(ctx); err != nil {
		return outcome{}, err
	}
	if !c.view.Repo.Active {
		// Coming back has every gate verified afresh.
		served := c.progress.Pending
		served.WriteUnknown = 0
		return outcome{Result: queue.Result{Served: served}}, nil
	}
	c.checks = c.progress.Checks
	if err := c.findUnknownPasses(ctx); err != nil {
		return outcome{Result: queue.Result{Failures: c.progress.Failures}}, err
	}
	err := c.perform(ctx)
	if err == nil {
		err = c.recordRulings(ctx)
	}
	if err == nil && c.failure == nil {
		err = c.requestReviews(ctx)
	}
	return c.outcome(ctx, errors.Join(c.failure, err))
}

// load reads the row before the facts, so that a fact which it misses shows as a later request.
func (c *run) load(ctx context.Context) (l loaded, err error) {
	if l.progress, err = c.store.Progress(ctx, c.job.Key); err != nil {
		return l, err
	}
	repo, err := c.store.Repo(ctx, c.job.Repo)
	if err != nil {
		return l, err
	}
	if l.view, err = c.loader.View(ctx, repo, c.sha); err != nil {
		return l, err
	}
	for check := range slots {
		l.verdicts[check] = strictest(l.view, check, c.options.MissionURL)
	}
	return l, nil
}

func (c *run) reload(ctx context.Context) error {
	l, err := c.load(ctx)
	if err != nil && c.store.Fault() != nil {
		// Whatever asked for this run may have shut the gate.
		c.Failsafe.SuspectKnown(c.job.Key)
	}
	if err == nil {
		c.loaded = l
		c.endLapsedOverrides(ctx)
	}
	return err
}

// remember tells the failsafe whether the check is green.
func (c *run) remember(watch []store.Watch) {
	if c.checks.Enforced.Outcome != gate.Success || len(c.view.Decisions()) == 0 {
		c.Failsafe.Forget(c.job.Key)
		return
	}
	green := store.GreenCommit{Repo: c.view.Repo.Repo, Commit: c.sha, RunID: c.checks.Enforced.RunID, Watch: watch, Pulls: map[int]string{}}
	for _, open := range c.view.Open {
		green.Pulls[open.Facts.Pull.Number] = c.fingerprints[open.Facts.Pull.Number]
	}
	if c.view.Group != nil {
		green.Queue = c.view.Group.Base
	}
	c.Failsafe.Remember(green)
}

func (c *run) situation() situation {
	row := c.progress
	s := situation{
		now: c.store.Now(), checks: c.checks, verdicts: c.verdicts, merged: c.view.Merged(c.checks.Enforced.Number),
		freshness: c.last.freshness(row.Pending, c.view, c.checks.RereadAt),
		failure:   c.failure, writeHeld: c.writeHeld, rewordFrom: c.rewordFrom,
		askedAt: row.MarkedAt, priority: c.job.Priority, failures: row.Failures,
	}
	for check := range slots {
		s.crashed[check] = row.WriteUnknown > 0 && !c.written[check]
		s.recheck[check] = row.Republish > c.rechecks[check]
	}
	return s
}

// perform takes steps until the plan is to wait.
func (c *run) perform(ctx context.Context) error {
	for {
		switch next := plan(c.situation()); next.action {
		case wait:
			c.checks.Enforced.TextDue, c.checks.Preview.TextDue = next.rewordAt[enforced], next.rewordAt[preview]
			return nil
		case giveUp:
			c.failure = loader.ErrUnsettled
		case fetch:
			if err := c.fetch(ctx, next.priority); err != nil {
				c.failure = err
			}
			if err := c.reload(ctx); err != nil {
				return err
			}
		case publish:
			err := c.publish(ctx, next)
			if errors.Is(err, errOvertaken) {
				err = c.reload(ctx)
			}
			if err != nil {
				return err
			}
		}
	}
}

// fetch reads the commit from GitHub and stores the answer.
func (c *run) fetch(ctx context.Context, priority queue.Priority) error {
	view := c.view
	last := lastRead{
		count: c.last.count + 1, served: c.progress.Pending, questions: view.Questions(),
		membersUnread: view.Group != nil && len(view.Group.Members) == 0,
	}
	var snapshot *fact.Snapshot
	err := c.await(githost.WithPriority(ctx, priority), func(ctx context.Context) (err error) {
		snapshot, last.Applied, err = c.loader.Refresh(ctx, view, view.QuestionsFor(last.served))
		return err
	}, func() bool {
		c.publishWhileReading(ctx, view.Commit.Now)
		return false
	})
	if err != nil {
		return err
	}
	c.fingerprints = map[int]string{}
	for _, each := range snapshot.Pulls {
		c.fingerprints[each.Pull.Number] = each.Fingerprint.Others
	}
	believedFrom := c.progress.TrustedFrom
	last.Agrees = last.Agrees && !snapshot.ReadAt.Before(believedFrom)
	c.last, c.checks.RereadAt = last, last.rereadAt(c.checks, believedFrom, snapshot.ReadAt)
	for check := range slots {
		was := check.in(&c.checks)
		final := check == enforced && c.checks.RereadAt.IsZero() && c.view.Merged(was.Number)
		*was = afterRead(*was, check, snapshot.Own[c.checkName(check)], snapshot.ReadAt, final)
	}
	return nil
}

// publishWhileReading takes the steps that need not wait for a read. On an error, the step after the read
// tries again and reports it.
func (c *run) publishWhileReading(ctx context.Context, since time.Time) {
	row, err := c.store.Progress(ctx, c.job.Key)
	if err == nil && row.Requests != c.progress.Requests {
		err = c.reload(ctx)
	}
	for err == nil {
		s := c.situation()
		s.readingSince = since
		next := plan(s)
		if next.action != publish {
			return
		}
		err = c.publish(ctx, next)
	}
}

// await makes a call to GitHub. Whenever an event may have come meanwhile it runs overtaken,
// and if that says so it cancels the call and returns errOvertaken.
func (c *run) await(ctx context.Context, call func(context.Context) error, overtaken func() bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- safe.Call(func() error { return call(ctx) }) }()
	for {
		select {
		case err := <-done:
			return err
		case <-c.pokes:
			if overtaken() {
				cancel()
				<-done //nolint:errcheck // the call was cancelled just above, and only its end matters
				return errOvertaken
			}
		}
	}
}

// outcome says what was served, and when to look again.
func (c *run) outcome(ctx context.Context, failure error) (outcome, error) {
	missions, err := c.missionResults(ctx)
	failure = errors.Join(failure, err, c.requestImpacts(ctx))
	out := outcome{Result: queue.Result{Failures: c.progress.Failures}, found: &store.GateResult{
		Checks: c.checks, Shown: c.shown(), Unwatched: c.view.Unwatched(), Watch: c.view.Watch(), Missions: missions,
		Live: len(c.view.Decisions()) > 0 || failure != nil,
	}}
	c.remember(out.found.Watch)
	if failure != nil && c.store.Fault() != nil {
		c.Failsafe.SuspectKnown(c.job.Key)
	}
	if failure != nil {
		out.Served.Republish = max(c.rechecks[enforced], c.rechecks[preview])
		if c.last.PullsAgree {
			out.Served.Refresh, out.Served.Resync = c.last.served.Refresh, c.last.served.Resync
		}
		return out, failure
	}

	out.Served = c.progress.Pending
	out.Next, out.NextPriority = c.nextRun()
	onlySwept := c.progress.Resync > 0 && c.progress.Resync == c.progress.Requests
	if before := c.progress.Checks.Enforced.Outcome; onlySwept && before != "" && before != c.checks.Enforced.Outcome {
		c.meters.repairs.Inc(1)
		zerolog.Ctx(ctx).Info().Str("was", string(before)).Msg("the sweep repaired a verdict that webhooks had missed")
	}
	return out, nil
}

// requestImpacts has the effects of each change to a policy worked out, once its check has been published.
func (c *run) requestImpacts(ctx context.Context) (err error) {
	for _, open := range c.view.Open {
		if len(loader.PolicyEdits(open.Facts)) > 0 {
			key := store.ImpactKey(c.job.Repo, open.Facts.Pull.Number)
			err = errors.Join(err, c.store.Request(ctx, key, c.view.Repo.Installation, queue.Pending{}))
		}
	}
	return err
}

// shown is the outcome by which later events are debounced. None is under a preview, which has no outcome for
// running, nor where the store would wait for a workflow that the verdict does not wait for.
func (c *run) shown() gate.Outcome {
	shown := c.checks.Enforced.Outcome
	onlyPreview := shown == "" && c.checks.Preview.Outcome != ""
	wouldWaitInVain := shown == gate.InProgress && c.view.PassMayOpen()
	if onlyPreview || wouldWaitInVain {
		return gate.ActionRequired
	}
	return shown
}

// nextRun is the first moment at which time alone gives the commit something to do; zero if there is none.
func (c *run) nextRun() (next time.Time, nextPriority queue.Priority) {
	consider := func(at time.Time, priority queue.Priority) {
		sooner := next.IsZero() || at.Before(next)
		if sooner && !at.IsZero() {
			next, nextPriority = at, priority
		}
	}
	consider(c.checks.RereadAt, queue.Urgent)
	consider(c.checks.Enforced.TextDue, queue.Cosmetic)
	consider(c.checks.Preview.TextDue, queue.Cosmetic)
	for _, decision := range c.view.Decisions() {
		consider(decision.Verdict.RecheckAt, queue.Live)
	}
	for _, revocation := range c.view.Commit.Revocations {
		if slices.ContainsFunc(c.view.Questions().People, revocation.Reaches) {
			consider(revocation.NextChange(c.view.Commit.Now), queue.Live)
		}
	}
	return next, nextPriority
}
