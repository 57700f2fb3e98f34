package reconcile

import (
	"reflect"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

// freshness is how far the stored facts can be trusted. Whether one read is believed is fact.Believed's to say.
type freshness struct {
	// confirmed is set when a read has shown the stored facts, and no event has come since.
	confirmed bool
	// doubted is set when an event has said that they may be wrong, and no read has answered it.
	doubted bool
	// incomplete is set when a verdict lacks something that a read could tell.
	incomplete bool
	// readDue is set when a read is owed whatever the verdicts are.
	readDue bool
	// exhausted is set when this run should read no more.
	exhausted bool
}

// lastRead is what a run's latest read of GitHub settled. The zero value settles nothing.
type lastRead struct {
	// count is how many reads the run has made.
	count int
	// served are the row's requests when the read began.
	served    queue.Pending
	questions fact.Questions
	store.Applied
	// membersUnread is set when it only found out who is in a merge group.
	membersUnread bool
}

// freshness turns the row's counters into what the plan needs to know.
func (r lastRead) freshness(row queue.Pending, view *loader.View, rereadAt time.Time) freshness {
	complete := r.Agrees && !r.membersUnread
	unanswered := row.Refresh > 0 && !r.PullsAgree
	f := freshness{
		confirmed:  complete && r.Requests == row.Requests && !view.Unconfirmable(),
		doubted:    row.Refresh > r.served.Refresh || unanswered,
		incomplete: view.Incomplete(),
		exhausted:  r.count == loader.MostReads,
	}
	mayMatter := r.count == 0 || view.MayBeLive()
	doubtMatters := f.doubted && mayMatter
	f.readDue = doubtMatters || due(rereadAt, view.Commit.Now) ||
		row.Resync > r.served.Resync || row.WriteUnknown > r.served.WriteUnknown

	if nothingNew := r.count > 0 && row.Requests == r.served.Requests; nothingNew {
		askedTheSame := complete && reflect.DeepEqual(r.questions, view.Questions())
		f.exhausted = f.exhausted || !r.Agrees || askedTheSame
	}
	return f
}

func due(at, now time.Time) bool { return !at.IsZero() && !now.Before(at) }

// rereadAt is when another read must follow one that began at readAt; zero if none need.
// believedFrom is when reads can no longer lag a change to something that the commit watches.
func (r lastRead) rereadAt(checks fact.Checks, believedFrom, readAt time.Time) time.Time {
	// A crashed run's write may still land, and a read that follows an event closely may have lagged it.
	mayHaveLagged := r.served.Refresh > r.served.Resync && checks.Enforced.Outcome == gate.Success
	switch {
	case mayHaveLagged || r.served.WriteUnknown > 0:
		return readAt.Add(timing.SecondRead)
	case readAt.Before(believedFrom):
		return believedFrom
	case due(checks.RereadAt, readAt):
		return time.Time{}
	default:
		return checks.RereadAt
	}
}
