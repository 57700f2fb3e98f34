package reconcile

import (
	"context"
	"errors"
	"fmt"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/gate"
)

var (
	// errOvertaken means that an event has made a write pointless, or wrong.
	errOvertaken = errors.New("overtaken by a later event")
	errWrite     = errors.New("writing the check")
)

func (r *Reconciler) checkName(check slot) string {
	if check == preview {
		return r.options.CheckName + " (preview)"
	}
	return r.options.CheckName
}

// checkRun is a target in GitHub's terms.
func (r *Reconciler) checkRun(sha gate.SHA, t *target) *githost.CheckRun {
	words := t.words()
	checkRun := &githost.CheckRun{
		Name: r.checkName(t.check), Commit: sha, Conclusion: conclusionOf(t.check, t.outcome),
		Title: words.Title, Summary: words.Summary, DetailsURL: t.subject.MissionURL,
		Stamp: fact.Stamp{Number: t.subject.Number, Base: t.base, Text: words.digest}.String(),
	}
	for _, annotation := range words.Annotations {
		checkRun.Annotate(annotation.Path, annotation.Line, annotation.Title, annotation.Message, annotation.Warning)
	}
	for _, button := range words.Buttons {
		checkRun.Offer(button.Label, button.Description, string(button.ID))
	}
	return checkRun
}

// publish performs a step that writes a check, and records how that went.
func (c *run) publish(ctx context.Context, next step) error {
	t := next.target
	if err := c.mayWrite(ctx, t); err != nil {
		return err
	}
	was := t.check.in(&c.checks)
	written, err := c.send(ctx, next, *was)
	now, decidedAt := c.store.Now(), c.view.Commit.Now
	limit, limited := errors.AsType[*githost.WaitError](err)
	switch {
	case errors.Is(err, errOvertaken):
		// The new words may or may not have landed.
		was.Text = ""
		return err
	case limited && next.priority == queue.Cosmetic && limit.Until.After(now):
		c.rewordFrom = limit.Until
		return nil
	case limited && limit.Budget && !next.explains && !c.writeHeld:
		c.failure, c.writeHeld = fmt.Errorf("%w: %w", errWrite, err), true
		return nil
	case err != nil:
		c.checks = afterFailedWrite(c.checks, t, err, decidedAt, now)
		return fmt.Errorf("%w: %w", errWrite, err)
	}
	if was.Outcome != t.outcome {
		if !c.progress.MarkedAt.IsZero() {
			c.meters.timeToVerdict.Update(now.Sub(c.progress.MarkedAt))
		}
		zerolog.Ctx(ctx).Info().Str("check", c.checkName(t.check)).Int("pull_request", t.subject.Number).
			Str("outcome", string(t.outcome)).Msg("published")
	}
	*was, c.written[t.check] = afterWrite(*was, t, written, decidedAt, now), true
	if next.servesRecheck {
		c.rechecks[t.check] = c.progress.Republish
	}
	return nil
}

func (c *run) send(ctx context.Context, next step, was fact.Published) (written githost.Written, err error) {
	repo, checkRun, id := c.view.Repo, c.checkRun(c.sha, next.target), was.RunID
	if next.newRun {
		id = 0
	}
	// GitHub adds annotations to those that a run has.
	if id != 0 && was.Annotations == next.target.words().annotations() {
		checkRun.Annotations = nil
	}
	checkRun.Reworded = id != 0 && was.Outcome != gate.InProgress
	switch {
	case next.shuts:
		ctx = githost.WithPurpose(ctx, githost.Shutting)
	case next.explains:
		ctx = githost.WithPurpose(ctx, githost.Explaining)
	default:
		ctx = githost.WithPriority(ctx, next.priority)
	}
	send := func(ctx context.Context) (err error) {
		written, err = c.loader.Client(repo).Publish(ctx, repo.Repo, id, checkRun)
		return err
	}
	if checkRun.Reworded {
		// New words on a completed run do no harm whenever they land, so a verdict need not wait behind them.
		err = c.await(ctx, send, func() bool { return c.verdictWaits(ctx) })
	} else {
		err = send(ctx)
	}
	return written, err
}

// verdictWaits reports whether an event since the facts were loaded may change a verdict.
func (c *run) verdictWaits(ctx context.Context) bool {
	latest, err := c.load(ctx)
	if err != nil || latest.progress.Requests == c.progress.Requests {
		return false
	}
	for check, t := range latest.verdicts {
		was := slot(check).in(&c.checks).Outcome
		orphaned := t == nil && was != ""
		changed := t != nil && t.outcome != was
		if orphaned || changed {
			return true
		}
	}
	return latest.view.Incomplete()
}

// mayWrite checks the lease, and for a green check that no event has come since it was decided.
func (c *run) mayWrite(ctx context.Context, t *target) error {
	current := c.progress
	if t.passes() || !current.HeldBy(c.job, c.store.Now()) {
		var err error
		if current, err = c.store.Progress(ctx, c.job.Key); err != nil {
			return err
		}
	}
	switch {
	case !current.HeldBy(c.job, c.store.Now()):
		return queue.ErrLeaseLost
	case t.passes() && current.Requests != c.progress.Requests:
		return errOvertaken
	default:
		return nil
	}
}
