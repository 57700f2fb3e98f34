package reconcile

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
)

const (
	// pollEvery finds the work that other processes have scheduled. This one's own sets an alarm.
	pollEvery = time.Second
	// renewEvery is also how soon a waiting read hears of news that another replica stored.
	renewEvery = time.Second
	// drainFor is how long jobs in hand get to end by themselves at shutdown.
	drainFor = 3 * time.Second
	// mostJobs bounds one process. Polling fills only half of it.
	mostJobs = 512
	// lookPastEvery is how often the backlog of a busy installation is searched for the work of others.
	lookPastEvery = 100 * time.Millisecond
)

// lane is one priority's share of each installation's jobs.
type lane struct {
	// polled is how many jobs polling keeps going, claiming batch at a time. A webhook's job starts
	// at once up to most, which is above that, so that it finds room however long the backlog is.
	polled, batch, most int
}

var lanes = [...]lane{queue.Urgent: {24, 8, 48}, queue.Live: {24, 16, 80}, queue.Backfill: {6, 4, 0}, queue.Cosmetic: {4, 4, 0}}

// pool runs leased jobs, each in a goroutine of its own, and keeps their leases alive. It is the store's Runner.
type pool struct {
	store *store.Store
	work  func(context.Context, queue.Job, <-chan struct{})
	// missed is set once a webhook could not be stored.
	missed atomic.Bool

	mutex sync.Mutex
	// ctx is nil while the pool takes no jobs.
	ctx   context.Context
	jobs  sync.WaitGroup
	pokes map[queue.Key]chan struct{}
	busy  [len(lanes)]map[fact.InstallationID]int
	total int
	// alarm rings at alarmAt, for the next poll.
	alarm   *time.Timer
	alarmAt time.Time
	// crowded is set while due work may be waiting for room.
	crowded bool
	// lookedPast is when each lane was last searched past its busy installations. Only polling uses it.
	lookedPast [len(lanes)]time.Time
}

func newPool(facts *store.Store, work func(context.Context, queue.Job, <-chan struct{})) *pool {
	p := &pool{store: facts, work: work, alarm: time.NewTimer(0), pokes: map[queue.Key]chan struct{}{}}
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

// HasRoom implements store.Runner.
func (p *pool) HasRoom(installation fact.InstallationID, priority queue.Priority) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.ctx != nil && (p.total < mostJobs || priority == queue.Urgent) && p.busy[priority][installation] < lanes[priority].most
}

// Wake implements store.Runner.
func (p *pool) Wake(at time.Time) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.wake(at)
}

func (p *pool) wake(at time.Time) {
	if p.alarmAt.IsZero() || at.Before(p.alarmAt) {
		p.alarmAt = at
		p.alarm.Reset(at.Sub(p.store.Now()))
	}
}

// Poke implements store.Runner.
func (p *pool) Poke(key queue.Key) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	signal(p.pokes[key])
}

// Start implements store.Runner. A job leased just as the pool stopped is left for its lease to run out.
func (p *pool) Start(job queue.Job) {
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
func (p *pool) hold(ctx context.Context, job queue.Job, pokes chan struct{}) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var renew func()
	renew = func() {
		if ctx.Err() != nil {
			return
		}
		if err := p.store.Renew(ctx, job); errors.Is(err, queue.ErrLeaseLost) {
			cancel()
			return
		}
		signal(pokes)
		time.AfterFunc(renewEvery, renew)
	}
	defer time.AfterFunc(renewEvery, renew).Stop()
	p.work(ctx, job, pokes)
}

func (p *pool) run(ctx context.Context) {
	jobsCtx, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	p.accept(jobsCtx)
	for failing := false; ctx.Err() == nil; {
		err := p.poll(ctx)
		if err == nil && (p.missed.Swap(false) || failing) {
			zerolog.Ctx(ctx).Info().Msg("sweeping for what was missed while the database was away")
			err = p.store.RequestSweep(ctx)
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
	defer time.AfterFunc(drainFor, abort).Stop()
	p.jobs.Wait()
}

func (p *pool) accept(ctx context.Context) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.ctx = ctx
}

func (p *pool) poll(ctx context.Context) error {
	now := p.store.Now()
	p.mutex.Lock()
	p.crowded, p.alarmAt = false, time.Time{}
	p.wake(now.Add(pollEvery))
	p.mutex.Unlock()
	next, err := p.store.NextReady(ctx)
	if err != nil {
		return err
	}
	for priority := range queue.Priority(len(lanes)) {
		if at, ahead := next[priority]; at.After(now) {
			p.Wake(at)
		} else if ahead {
			if err := p.claim(ctx, priority); err != nil {
				return err
			}
		}
	}
	return nil
}

// claim starts as much of a lane's due work as there is room for.
func (p *pool) claim(ctx context.Context, priority queue.Priority) error {
	for batch := lanes[priority].batch; ; {
		now := p.store.Now()
		full, room := p.fullIn(priority)
		if again := p.lookedPast[priority].Add(lookPastEvery); !room || len(full) > 0 && now.Before(again) {
			p.Wake(now.Add(lookPastEvery))
			return nil
		}
		claimed, err := p.store.Claim(ctx, priority, full, batch)
		if claimed > 0 {
			// What was due has been hiding when the next row will be.
			p.Wake(now)
		} else if len(full) > 0 {
			p.lookedPast[priority] = now
		}
		if err != nil || claimed < batch {
			return err
		}
	}
}

// fullIn lists the installations that have their share of a lane, and reports whether the process has room for it.
func (p *pool) fullIn(priority queue.Priority) (full []fact.InstallationID, room bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for installation, count := range p.busy[priority] {
		if count >= lanes[priority].polled {
			full = append(full, installation)
		}
	}
	room = p.total < mostJobs/2 || priority == queue.Urgent && p.total < mostJobs
	p.crowded = p.crowded || len(full) > 0 || !room
	return full, room
}
