package queue

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/timing"
)

const (
	// mostJobs bounds one process. Polling fills only half of it.
	mostJobs = 512
	// searchEvery is how often a busy installation's backlog is searched for the work of others.
	searchEvery = timing.Tick / 10
)

// share is how many jobs of one priority an installation may have running.
type share struct {
	// polled is how many jobs polling keeps going, claiming batch at a time. A webhook's job starts
	// at once up to most, which is above that, so that it finds room however long the backlog is.
	polled, batch, most int
}

var shares = [...]share{Urgent: {24, 8, 48}, Live: {24, 16, 80}, Backfill: {6, 4, 0}, Cosmetic: {4, 4, 0}}

// Store keeps the rows.
type Store interface {
	Now() time.Time
	// NextReady is, for each priority that has work, when its first row can be claimed.
	NextReady(context.Context) (map[Priority]time.Time, error)
	// Claim leases due rows, other than those of the busy installations, and hands them to Pool.Start.
	Claim(ctx context.Context, priority Priority, busy []fact.InstallationID, most int) (int, error)
	Renew(context.Context, Job) error
}

// Worker does a job and releases it. pokes signals whenever the row may have had another request.
type Worker func(ctx context.Context, job Job, pokes <-chan struct{})

// Pool runs leased jobs, each in a goroutine of its own, and keeps their leases alive.
type Pool struct {
	store   Store
	work    Worker
	catchUp func(context.Context) error
	// missed is set once something could not be stored.
	missed atomic.Bool

	mutex sync.Mutex
	// ctx is nil while the pool takes no jobs.
	ctx   context.Context
	jobs  sync.WaitGroup
	pokes map[Key]chan struct{}
	busy  [len(shares)]map[fact.InstallationID]int
	total int
	// alarm rings at alarmAt, for the next poll.
	alarm   *time.Timer
	alarmAt time.Time
	// crowded is set while due work may be waiting for room.
	crowded bool
	// searchedAt is when each priority was last searched past its busy installations. Only polling uses it.
	searchedAt [len(shares)]time.Time
}

// NewPool returns a Pool that does nothing until Run. It calls catchUp once the store is back after a failure.
func NewPool(store Store, work Worker, catchUp func(context.Context) error) *Pool {
	p := &Pool{store: store, work: work, catchUp: catchUp, alarm: time.NewTimer(0), pokes: map[Key]chan struct{}{}}
	for i := range p.busy {
		p.busy[i] = map[fact.InstallationID]int{}
	}
	return p
}

func signal(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

// Missed says that something could not be stored, so the pool must catch up.
func (p *Pool) Missed() { p.missed.Store(true) }

// HasRoom reports whether a job could be started at once.
func (p *Pool) HasRoom(installation fact.InstallationID, priority Priority) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	processHasRoom := p.total < mostJobs || priority == Urgent
	return p.ctx != nil && processHasRoom && p.busy[priority][installation] < shares[priority].most
}

// Wake says when unleased work will be due.
func (p *Pool) Wake(at time.Time) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.wake(at)
}

func (p *Pool) wake(at time.Time) {
	if p.alarmAt.IsZero() || at.Before(p.alarmAt) {
		p.alarmAt = at
		p.alarm.Reset(at.Sub(p.store.Now()))
	}
}

// Poke says that a running job's row has had another request.
func (p *Pool) Poke(key Key) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	signal(p.pokes[key])
}

// Start runs a leased job. One leased just as the pool stopped is left for its lease to run out.
func (p *Pool) Start(job Job) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.ctx == nil {
		return
	}
	ctx, pokes, busy := p.ctx, make(chan struct{}, 1), p.busy[job.Priority]
	p.pokes[job.Key] = pokes
	busy[job.Installation]++
	p.total++
	p.jobs.Go(func() {
		p.hold(ctx, job, pokes)
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.pokes[job.Key] == pokes {
			delete(p.pokes, job.Key)
		}
		if busy[job.Installation]--; busy[job.Installation] == 0 {
			delete(busy, job.Installation)
		}
		if p.total--; p.crowded {
			p.wake(p.store.Now())
		}
	})
}

// hold runs the job, renewing its lease for as long as that takes, and cancels it if the lease is lost.
func (p *Pool) hold(ctx context.Context, job Job, pokes chan struct{}) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var renew func()
	renew = func() {
		if ctx.Err() != nil {
			return
		}
		if err := p.store.Renew(ctx, job); errors.Is(err, ErrLeaseLost) {
			cancel()
			return
		}
		// Another process may have stored a request, and cannot poke this one.
		signal(pokes)
		time.AfterFunc(timing.Tick, renew)
	}
	defer time.AfterFunc(timing.Tick, renew).Stop()
	p.work(ctx, job, pokes)
}

// Run works until ctx ends, and returns once the running jobs have ended too.
func (p *Pool) Run(ctx context.Context) {
	jobsCtx, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	p.accept(jobsCtx)
	for failing := false; ctx.Err() == nil; {
		err := p.poll(ctx)
		behind := p.missed.Swap(false) || failing
		if behind && err == nil {
			err = p.catchUp(ctx)
		}
		if err != nil && !failing && ctx.Err() == nil {
			zerolog.Ctx(ctx).Error().Err(err).Msg("cannot claim work; trying until the database is back")
		}
		failing = err != nil
		select {
		case <-p.alarm.C:
		case <-ctx.Done():
		}
	}
	p.accept(nil) //nolint:staticcheck // nil is how the pool says that it takes no jobs
	defer time.AfterFunc(timing.Drain, abort).Stop()
	p.jobs.Wait()
}

func (p *Pool) accept(ctx context.Context) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.ctx = ctx
}

func (p *Pool) poll(ctx context.Context) error {
	now := p.store.Now()
	p.mutex.Lock()
	p.crowded, p.alarmAt = false, time.Time{}
	p.wake(now.Add(timing.Tick))
	p.mutex.Unlock()
	next, err := p.store.NextReady(ctx)
	if err != nil {
		return err
	}
	for priority := range Priority(len(shares)) {
		if at, hasWork := next[priority]; at.After(now) {
			p.Wake(at)
		} else if hasWork {
			if err := p.claim(ctx, priority); err != nil {
				return err
			}
		}
	}
	return nil
}

// claim starts as much of one priority's due work as there is room for.
func (p *Pool) claim(ctx context.Context, priority Priority) error {
	for batch := shares[priority].batch; ; {
		now := p.store.Now()
		full, room := p.fullIn(priority)
		justSearched := len(full) > 0 && now.Before(p.searchedAt[priority].Add(searchEvery))
		if !room || justSearched {
			p.Wake(now.Add(searchEvery))
			return nil
		}
		claimed, err := p.store.Claim(ctx, priority, full, batch)
		if claimed > 0 {
			// NextReady showed only the first row, so it is asked again for the time of the next.
			p.Wake(now)
		} else if len(full) > 0 {
			p.searchedAt[priority] = now
		}
		if err != nil || claimed < batch {
			return err
		}
	}
}

// fullIn lists the installations that have their share of a priority, and reports whether the process has room for it.
func (p *Pool) fullIn(priority Priority) (full []fact.InstallationID, room bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for installation, count := range p.busy[priority] {
		if count >= shares[priority].polled {
			full = append(full, installation)
		}
	}
	room = p.total < mostJobs/2
	if priority == Urgent {
		room = p.total < mostJobs
	}
	p.crowded = p.crowded || len(full) > 0 || !room
	return full, room
}
