package reconcile

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// answer is what a read of GitHub settled. The zero value settles nothing.
type answer struct {
	// asked are the row's requests when the read began, which it has served.
	asked     queue.Pending
	questions fact.Questions
	store.Applied
	// membersUnread is set when it only found out who is in a merge group.
	membersUnread bool
}

// confirmed reports whether a read has shown the stored facts, and no news has landed since.
func (c *commitRun) confirmed() bool {
	return c.last.Agrees && !c.last.membersUnread && c.last.Requests == c.progress.Requests && !c.view.Unconfirmable()
}

// doubted reports whether news has come that the stored facts may be wrong, and no read has answered it.
func (c *commitRun) doubted() bool {
	return c.progress.Refresh > c.last.asked.Refresh || c.progress.Refresh > 0 && !c.last.PullsAgree
}

func (c *commitRun) secondLookDue() bool {
	return !c.checks.SecondLookAt.IsZero() && !c.view.Commit.Now.Before(c.checks.SecondLookAt)
}

func (c *commitRun) needsRead() bool {
	switch {
	case c.progress.Resync > c.last.asked.Resync, c.progress.WriteUnknown > c.last.asked.WriteUnknown, c.secondLookDue(), c.view.Incomplete():
		return true
	case c.doubted() && (c.reads == 0 || c.view.MayBeLive()):
		return true
	default:
		return !c.confirmed() && slices.ContainsFunc(c.targets(), c.opens)
	}
}

// readIsFutile reports whether another read would go as the last did: no news has come, and it disagreed or asked the same.
func (c *commitRun) readIsFutile() bool {
	if c.reads == 0 || c.progress.Requests != c.last.asked.Requests {
		return false
	}
	return !c.last.Agrees || !c.last.membersUnread && reflect.DeepEqual(c.last.questions, c.view.Questions())
}

// read asks GitHub about the commit and stores the answer.
func (c *commitRun) read(ctx context.Context) error {
	c.reads++
	view := c.view
	last := answer{asked: c.progress.Pending, questions: view.Questions(), membersUnread: view.Group != nil && len(view.Group.Members) == 0}
	priority := min(c.job.Priority, queue.Backfill)
	if c.checks.Enforced.Outcome == gate.Success && last.asked.Refresh > 0 {
		priority = queue.Urgent
	}

	var snapshot *fact.Snapshot
	err := c.await(githost.WithPriority(ctx, priority), func(ctx context.Context) (err error) {
		snapshot, last.Applied, err = c.reader.Refresh(ctx, view, view.QuestionsFor(last.asked))
		return err
	}, func() bool {
		c.publishBadNews(ctx, view.Commit.Now)
		return false
	})
	if err != nil {
		return err
	}
	if c.secondLookDue() {
		c.checks.SecondLookAt = time.Time{}
	}
	if trusted := c.progress.TrustedFrom; snapshot.ReadAt.Before(trusted) {
		last.Agrees, c.checks.SecondLookAt = false, trusted
	}
	// A crashed run's write may still land, and a read made on the heels of news may have lagged it.
	if last.asked.WriteUnknown > 0 || last.asked.Refresh > last.asked.Resync && c.checks.Enforced.Outcome == gate.Success {
		c.checks.SecondLookAt = snapshot.ReadAt.Add(secondLookAfter)
	}
	c.last = last
	c.adopt(snapshot)
	return nil
}

// publishBadNews shuts a green gate while a read is under way, and publishes a failure too once that read is slow.
// On an error, the loop that follows the read tries again and reports it.
func (c *commitRun) publishBadNews(ctx context.Context, readBegan time.Time) {
	slow := c.store.Now().Sub(readBegan) >= renewEvery
	if !slow && c.checks.Enforced.Outcome != gate.Success {
		return
	}
	if c.load(ctx) == nil && c.shut(ctx) == nil && slow {
		_ = c.publish(ctx, slices.DeleteFunc(c.targets(), func(t target) bool { return t.outcome != gate.Failure }))
	}
}
