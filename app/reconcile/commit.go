package reconcile

import (
	"context"
	"errors"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

// explainAfter is how many runs in a row may fail before the check says that GitHub cannot be read.
const explainAfter = 2

// commitRun is one leased attempt to bring a commit's checks in step with the facts.
type commitRun struct {
	*Reconciler
	job   queue.Job
	sha   gate.SHA
	pokes <-chan struct{}

	progress store.Progress
	view     *loader.View
	checks   fact.Checks
	// wrote is set once a check has been written.
	wrote bool
	// reads counts this run's reads of GitHub, and last is the latest that got through.
	reads int
	last  answer
	// republished is how many requests for a new run have been served.
	republished int64
	// unheard holds, by number, the pull requests whose passing verdict an earlier run may have published without hearing back.
	unheard map[int]*loader.Case
}

func (r *Reconciler) runCommit(ctx context.Context, job queue.Job, sha gate.SHA, pokes <-chan struct{}) (store.Result, error) {
	run := &commitRun{Reconciler: r, job: job, sha: sha, pokes: pokes}
	if err := run.load(ctx); err != nil {
		return store.Result{Failures: run.progress.Failures}, err
	}
	if !run.view.Repo.Active {
		// Coming back has every gate verified afresh.
		served := run.progress.Pending
		served.WriteUnknown = 0
		return store.Result{Served: served}, nil
	}
	run.checks = run.progress.Checks
	if err := run.findUnheard(ctx); err != nil {
		return store.Result{Failures: run.progress.Failures}, err
	}
	err := run.settle(ctx)
	if err != nil && !errors.Is(err, queue.ErrLeaseLost) && !errors.Is(err, errWrite) {
		err = errors.Join(err, run.publishUnread(ctx, err))
	}
	return run.result(ctx, err)
}

// load reads the row before the facts, so that a fact which it misses shows as a later request.
func (c *commitRun) load(ctx context.Context) error {
	progress, err := c.store.Progress(ctx, c.job.Key)
	if err != nil {
		return err
	}
	repo, err := c.store.Repo(ctx, c.job.Repo)
	if err != nil {
		return err
	}
	view, err := c.reader.View(ctx, repo, c.sha)
	if err != nil {
		return err
	}
	c.progress, c.view = progress, view
	return nil
}

// settle shuts at once on stored facts, and opens only when a read has shown the same.
func (c *commitRun) settle(ctx context.Context) error {
	for {
		if err := c.shut(ctx); err != nil {
			return err
		}
		switch {
		case !c.needsRead():
			if err := c.publish(ctx, c.targets()); !errors.Is(err, errOvertaken) {
				return err
			}
		case c.reads == loader.MostReads || c.readIsFutile():
			return loader.ErrUnsettled
		default:
			if err := c.read(ctx); err != nil {
				return err
			}
		}
		if err := c.load(ctx); err != nil {
			return err
		}
	}
}

// await makes a call to GitHub. Whenever news may have landed meanwhile it runs giveUp,
// and if that says so it cancels the call and returns errOvertaken.
func (c *commitRun) await(ctx context.Context, call func(context.Context) error, giveUp func() bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		defer recoverInto(done)
		done <- call(ctx)
	}()
	for {
		select {
		case err := <-done:
			return err
		case <-c.pokes:
			if giveUp() {
				cancel()
				<-done //nolint:errcheck // the call was cancelled just above, and only its end matters
				return errOvertaken
			}
		}
	}
}

// publishUnread says what can be said when GitHub could not be read. A gate that news has put in doubt does not stay green for long.
func (c *commitRun) publishUnread(ctx context.Context, cause error) error {
	if err := c.load(ctx); err != nil {
		return err
	}
	if err := c.shut(ctx); err != nil {
		return err
	}
	persistent := c.progress.Failures >= explainAfter
	if wait, ok := errors.AsType[*githost.WaitError](cause); ok {
		persistent = persistent || !wait.Budget || c.job.Priority <= queue.Live
	}
	// Webhooks of one second often cross, and the read then has to wait its turn. That is no reason to take a green check down.
	crossed := errors.Is(cause, loader.ErrUnsettled) && c.view.Commit.Now.Sub(c.progress.MarkedAt) < 2*timing.UsualLag
	var targets []target
	for _, each := range c.targets() {
		unconfirmed := c.opens(each) || each.outcome == gate.ActionRequired && c.view.Incomplete() && persistent || each.outcome == gate.Success && c.doubted() && !crossed
		switch {
		case !each.blind && !unconfirmed:
			if each.outcome != gate.Success {
				targets = append(targets, each)
			}
		case persistent:
			targets = append(targets, each.unread(cause))
		}
	}
	return c.publish(ctx, targets)
}
