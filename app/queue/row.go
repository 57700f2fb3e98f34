package queue

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/timing"
)

// Row is the schedule of one piece of work. Its times are Unix milliseconds, and 0 is never.
type Row struct {
	Key
	Pending
	Installation fact.InstallationID `db:"installation_id"`
	Priority     Priority            `db:"priority"`
	// Due is when it should run next, and MarkedAt when its oldest pending request came.
	Due      int64 `db:"due"`
	MarkedAt int64 `db:"marked_at"`
	Lease    int64 `db:"lease"`
	// ReadyAt is when it can be claimed: the end of its lease, or else Due.
	ReadyAt int64 `db:"ready_at"`
}

// Request asks for a row to run.
type Request struct {
	Pending
	Priority Priority
	// Delay lets it wait for more requests of its kind.
	Delay time.Duration
}

// Add schedules a request. It reports false if the row will serve it in time as it stands.
func (r *Row) Add(request Request, now time.Time) bool {
	due := now.Add(request.Delay).UnixMilli()
	waiting := r.Requests > 0 && r.Due != 0
	covered := waiting && r.Lease == 0 && r.Due <= due && r.Priority <= request.Priority
	if request.Delay > 0 && covered {
		return false
	}
	if r.Due != 0 {
		due = min(due, r.Due)
	}
	if waiting {
		request.Priority = min(request.Priority, r.Priority)
	}
	if r.MarkedAt == 0 {
		r.MarkedAt = now.UnixMilli()
	}
	request.Requests = 1
	r.Pending, r.Priority = r.Plus(request.Pending, 1), request.Priority
	r.setDue(due)
	return true
}

func (r *Row) setDue(due int64) {
	r.Due = due
	if r.Lease == 0 {
		r.ReadyAt = due
	}
}

// Take leases the row. Taking over an expired lease leaves it unknown what its holder wrote.
func (r *Row) Take(now time.Time) Job {
	if r.Lease != 0 {
		r.Pending = r.Plus(Pending{Requests: 1, WriteUnknown: 1}, 1)
	}
	r.Lease = 1 + rand.Int64N(math.MaxInt64) //nolint:gosec // it need only differ from other leases
	r.Due, r.ReadyAt = 0, now.Add(timing.Lease).UnixMilli()
	return Job{Key: r.Key, Installation: r.Installation, Priority: r.Priority, Lease: r.Lease}
}

// Result is how a run ended.
type Result struct {
	// Served are the requests that it dealt with.
	Served Pending
	// Next is when to run again unasked, at NextPriority; zero for never.
	Next         time.Time
	NextPriority Priority
	// Failures counts the runs in a row, this one included, that did not get through.
	Failures int
}

// Hurry changes the requests that came during a run, in the light of how that run ended.
type Hurry struct {
	// Now ends their delay, and Urgent puts them first.
	Now, Urgent bool
}

// Release ends the lease, and schedules whatever is left to do.
func (r *Row) Release(result Result, hurry Hurry, now time.Time) {
	r.Pending, r.Lease = r.Plus(result.Served, -1), 0
	if r.Requests == 0 {
		r.MarkedAt, r.Due = 0, 0
	}
	var next int64
	if !result.Next.IsZero() {
		// Rounded down, the row would be due before its time, and run over and over until that came.
		next = result.Next.Add(time.Millisecond - 1).UnixMilli()
	}
	if askedMeanwhile := r.Due != 0; askedMeanwhile {
		if hurry.Now {
			r.Due = now.UnixMilli()
		}
		if hurry.Urgent {
			r.Priority = Urgent
		}
		if next != 0 {
			r.Due, r.Priority = min(r.Due, next), min(r.Priority, result.NextPriority)
		}
	} else if next == 0 && r.Requests > 0 {
		r.Due = now.UnixMilli()
	} else {
		r.Due, r.Priority = next, result.NextPriority
	}
	r.ReadyAt = r.Due
}

// Backoff is a wait that doubles with each failure.
type Backoff struct{ First, Limit time.Duration }

// After is the wait after so many earlier failures. Its second half is random, which spreads retries out.
func (b Backoff) After(failures int) time.Duration {
	wait := min(b.First<<min(failures, 20), b.Limit)
	return wait/2 + Jitter(wait/2)
}

// Jitter is a random wait of up to most.
func Jitter(most time.Duration) time.Duration { return rand.N(most + 1) } //nolint:gosec // it only spreads retries
