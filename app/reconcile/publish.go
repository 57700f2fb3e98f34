package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

// secondLookAfter is how long a write without an answer gets to land, or a read to catch up, before GitHub is asked again.
const secondLookAfter = 15 * time.Second

var (
	// errOvertaken means that news has made a write pointless, or wrong.
	errOvertaken = errors.New("overtaken by news")
	errWrite     = errors.New("writing the check")
)

func (c *commitRun) checkName(preview bool) string {
	if preview {
		return c.options.CheckName + " (preview)"
	}
	return c.options.CheckName
}

// unsure reports whether GitHub may show something other than what is recorded.
func (c *commitRun) unsure(preview bool) bool {
	return c.published(preview).WriteUnknown || c.progress.WriteUnknown > 0 && !c.wrote
}

// opens reports whether publishing the target would put up a green check run.
func (c *commitRun) opens(t target) bool {
	return t.outcome == gate.Success && (c.published(t.preview).Outcome != gate.Success || c.unsure(t.preview) || c.progress.Republish > c.republished)
}

// shut takes down a green check that the stored facts no longer support. It needs no read.
func (c *commitRun) shut(ctx context.Context) error {
	for _, each := range c.targets() {
		if !each.preview && each.outcome != gate.Success && c.checks.Enforced.Outcome == gate.Success {
			return c.write(ctx, each, each.render(), queue.Urgent)
		}
	}
	return nil
}

// publish writes a changed verdict at once, and changed words when they are due.
func (c *commitRun) publish(ctx context.Context, targets []target) error {
	// A re-check must end in a new run, which waits a little for a fresh read to back it.
	republish := c.progress.Republish > c.republished && (!c.doubted() || c.progress.Failures >= explainAfter)
	crashed := c.progress.WriteUnknown > 0 && !c.wrote
	for _, each := range targets {
		was, check, now := c.published(each.preview), each.render(), c.store.Now()
		priority := min(c.job.Priority, queue.Backfill)
		switch {
		case republish || crashed || was.WriteUnknown:
			was.RunID = 0
			if each.outcome != gate.Success && (crashed || was.WriteUnknown) {
				priority = queue.Urgent
			}
		case was.Outcome != each.outcome:
			if was.Outcome == gate.Success {
				priority = queue.Urgent
			}
		case was.Text == digest(each, check):
			was.TextDue = time.Time{}
			continue
		default:
			if was.TextDue = cmp.Or(was.TextDue, cmp.Or(c.progress.MarkedAt, now).Add(timing.Debounce)); now.Before(was.TextDue) {
				continue
			}
			priority = queue.Cosmetic
		}
		if each.outcome == gate.Success {
			// Opening never draws on the quota that is kept for shutting.
			priority = max(priority, queue.Live)
		}
		err := c.write(ctx, each, check, priority)
		if wait, ok := errors.AsType[*githost.WaitError](err); ok && priority == queue.Cosmetic {
			was.TextDue = wait.Until
		} else if err != nil {
			return err
		}
	}
	if republish && len(targets) > 0 {
		c.republished = c.progress.Republish
	}
	for _, preview := range []bool{false, true} {
		if !slices.ContainsFunc(targets, func(t target) bool { return t.preview == preview }) {
			c.published(preview).TextDue = time.Time{}
		}
	}
	return nil
}

func digest(t target, check report.Check) string {
	return fact.Digest(check.Title, check.Summary, t.subject.MissionURL, t.base)
}

func (c *commitRun) write(ctx context.Context, t target, check report.Check, priority queue.Priority) error {
	was := c.published(t.preview)
	text := digest(t, check)
	run := &githost.CheckRun{
		Name: c.checkName(t.preview), Commit: c.sha, Conclusion: t.conclusion(), Title: check.Title, Summary: check.Summary,
		Stamp: fact.Stamp{Number: t.subject.Number, Base: t.base, Text: text}.String(), DetailsURL: t.subject.MissionURL,
	}
	for _, annotation := range check.Annotations {
		run.Annotate(annotation.Path, annotation.Line, annotation.Title, annotation.Message)
	}
	for _, button := range check.Buttons {
		run.Offer(button.Label, button.Description, string(button.ID))
	}
	// A completed run can take new words and no more, and annotations would pile up on it.
	id := was.RunID
	if was.WriteUnknown || was.Outcome != gate.InProgress && (was.Outcome != t.outcome || len(check.Annotations) > 0) {
		id = 0
	}
	run.Reworded = id != 0 && was.Outcome != gate.InProgress
	if err := c.mayWrite(ctx, t); err != nil {
		return err
	}

	var err error
	var written githost.Written
	repo := c.view.Repo
	send := func(ctx context.Context) (err error) {
		written, err = c.reader.Client(repo).Publish(githost.WithPriority(ctx, priority), repo.Repo, id, run)
		return err
	}
	if priority == queue.Cosmetic && run.Reworded {
		// New words on a completed run do no harm whenever they land, so a verdict need not wait behind them.
		err = c.await(ctx, send, func() bool { return c.verdictWaits(ctx) })
	} else {
		err = send(ctx)
	}
	now := c.store.Now()
	if errors.Is(err, errOvertaken) {
		was.Text = ""
		return err
	} else if err != nil {
		c.recordFailure(t, err, now)
		return fmt.Errorf("%w: %w", errWrite, err)
	}
	since := sinceAfter(was, t.outcome == gate.Success, cmp.Or(written.CompletedAt, written.StartedAt, c.view.Commit.Now))
	if was.Outcome != t.outcome {
		if !c.progress.MarkedAt.IsZero() {
			c.meters.timeToVerdict.Update(now.Sub(c.progress.MarkedAt))
		}
		zerolog.Ctx(ctx).Info().Str("check", run.Name).Int("pull_request", t.subject.Number).Str("outcome", string(t.outcome)).Msg("published")
	}
	*was, c.wrote = fact.Published{RunID: written.ID, Outcome: t.outcome, Number: t.subject.Number, Text: text, Since: since, WrittenAt: now}, true
	return nil
}

// sinceAfter is when a check turned green, or stopped being green, once a run of that time has replaced was.
// A merge is set against it, so the time is GitHub's, whose whole seconds must not put two turns out of order.
func sinceAfter(was *fact.Published, green bool, at time.Time) time.Time {
	switch {
	case !was.Since.IsZero() && green == (was.Outcome == gate.Success):
		return was.Since
	case at.After(was.Since):
		return at
	default:
		return was.Since.Add(time.Millisecond)
	}
}

// verdictWaits reports whether news that has landed since the facts were loaded may change a verdict.
func (c *commitRun) verdictWaits(ctx context.Context) bool {
	ahead := *c
	return ahead.load(ctx) == nil && ahead.progress.Requests != c.progress.Requests &&
		(ahead.view.Incomplete() || slices.ContainsFunc(ahead.targets(), func(t target) bool { return t.outcome != c.published(t.preview).Outcome }))
}

// mayWrite checks the lease, and for a green check that nothing has landed since it was decided.
func (c *commitRun) mayWrite(ctx context.Context, t target) error {
	current := c.progress
	if t.outcome == gate.Success || !current.HeldBy(c.job, c.store.Now()) {
		var err error
		if current, err = c.store.Progress(ctx, c.job.Key); err != nil {
			return err
		}
	}
	switch {
	case !current.HeldBy(c.job, c.store.Now()):
		return queue.ErrLeaseLost
	case current.Requests != c.progress.Requests && t.outcome == gate.Success:
		return errOvertaken
	default:
		return nil
	}
}

// recordFailure assumes the worst of a write that got no clear answer: that a green one landed, and a shutting one did not.
func (c *commitRun) recordFailure(t target, err error, now time.Time) {
	was := c.published(t.preview)
	_, waited := errors.AsType[*githost.WaitError](err)
	switch {
	case errors.Is(err, githost.ErrNotFound):
		was.WriteUnknown = true
	case waited || errors.Is(err, githost.ErrRefused):
	case t.outcome == gate.Success && was.Outcome != gate.Success:
		was.Outcome, was.Number, was.Since = gate.Success, t.subject.Number, sinceAfter(was, true, c.view.Commit.Now)
		fallthrough
	default:
		was.WriteUnknown, c.checks.SecondLookAt = true, now.Add(secondLookAfter)
	}
}

// adopt corrects the record of what was published from our newest runs as GitHub has them.
func (c *commitRun) adopt(snapshot *fact.Snapshot) {
	for _, preview := range []bool{false, true} {
		was, own := c.published(preview), snapshot.Own[c.checkName(preview)]
		recorded := target{preview: preview, outcome: was.Outcome}.conclusion()
		// A read can lag our own write, and show an earlier run, or this one unfinished.
		caughtUp := snapshot.ReadAt.Sub(was.WrittenAt) > timing.MaxLag
		// Nothing is written over a merged commit's green check, so once a write has had time to land, a read ends the doubt.
		moot := was.WriteUnknown && !preview && c.checks.SecondLookAt.IsZero() && c.view.Merged(was.Number)
		switch {
		case moot:
		case was.WriteUnknown, own.ID == was.RunID && (own.ID == 0 || own.Conclusion == recorded):
			continue
		case own.ID > was.RunID, caughtUp, own.ID == was.RunID && own.Conclusion != fact.Unfinished:
		default:
			continue
		}
		stamp, _ := fact.ParseStamp(own.Stamp)
		since := sinceAfter(was, own.Conclusion == fact.Success, cmp.Or(own.CompletedAt.Time(), snapshot.ReadAt))
		*was = fact.Published{RunID: own.ID, Outcome: gate.Outcome(own.Conclusion), Number: stamp.Number, Text: stamp.Text, Since: since, WrittenAt: snapshot.ReadAt}
		switch {
		case own.ID == 0:
		case own.Conclusion == fact.Unfinished:
			was.Outcome = gate.InProgress
		case preview && own.Conclusion == fact.Neutral:
			was.Outcome = gate.ActionRequired
		}
	}
}
