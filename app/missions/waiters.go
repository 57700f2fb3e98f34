package missions

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
)

// Limits on the calls that wait on one replica at once. One token cannot take every place.
const (
	MaxWaiters         = 3000
	MaxWaitersPerToken = 1500
)

const (
	// pollEvery is how often the database is asked whether anything that is waited on has moved.
	pollEvery = 200 * time.Millisecond
	// pollTimeout keeps a silent database from stopping the polls for good.
	pollTimeout = 5 * time.Second
)

// waiters are the calls that wait on this replica. Any replica may have done the work that they wait for, so the
// database is polled: with one query for all of them, and only while there are some.
type waiters struct {
	store *store.Store
	// stopped is closed when the replica shuts down.
	stopped chan struct{}
	stop    func()

	mutex    sync.Mutex
	total    int
	byToken  map[fact.TokenID]int
	sleeping map[*sleeper]struct{}
	polling  bool
}

// sleeper is a waiter that has seen everything so far.
type sleeper struct {
	seen  map[queue.Key]store.Activity
	woken chan struct{}
}

func newWaiters(facts *store.Store) *waiters {
	stopped := make(chan struct{})
	return &waiters{
		store: facts, stopped: stopped, stop: sync.OnceFunc(func() { close(stopped) }),
		byToken: map[fact.TokenID]int{}, sleeping: map[*sleeper]struct{}{},
	}
}

// admit takes a place for a token, and returns what gives it back.
func (w *waiters) admit(token fact.TokenID) (leave func(), err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.total >= MaxWaiters || w.byToken[token] >= MaxWaitersPerToken {
		return nil, apperr.New(apperr.Busy,
			"Too many calls are waiting: the limit is %d for a token, and %d in all. Ask without wait, or try again shortly.",
			MaxWaitersPerToken, MaxWaiters)
	}
	w.total++
	w.byToken[token]++
	return func() {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.total--
		if w.byToken[token]--; w.byToken[token] == 0 {
			delete(w.byToken, token)
		}
	}, nil
}

// activity is how the rows stand now, with an entry for each.
func (w *waiters) activity(ctx context.Context, keys []queue.Key) (map[queue.Key]store.Activity, error) {
	found, err := w.store.Activities(ctx, keys)
	seen := make(map[queue.Key]store.Activity, len(keys))
	for _, key := range keys {
		seen[key] = found[key]
	}
	return seen, err
}

// sleep reports true once a row's activity differs from what was seen, and false if ctx ends or the replica stops first.
func (w *waiters) sleep(ctx context.Context, seen map[queue.Key]store.Activity) bool {
	me := &sleeper{seen: seen, woken: make(chan struct{})}
	w.mutex.Lock()
	w.sleeping[me] = struct{}{}
	if !w.polling {
		w.polling = true
		go w.poll(context.WithoutCancel(ctx))
	}
	w.mutex.Unlock()

	select {
	case <-me.woken:
		return true
	case <-ctx.Done():
	case <-w.stopped:
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	delete(w.sleeping, me)
	return false
}

// poll ends when nobody sleeps.
func (w *waiters) poll(ctx context.Context) {
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for range ticker.C {
		w.mutex.Lock()
		sleepers := slices.Collect(maps.Keys(w.sleeping))
		w.polling = len(sleepers) > 0
		w.mutex.Unlock()
		if len(sleepers) == 0 {
			return
		}
		w.wakeMoved(ctx, sleepers)
	}
}

func (w *waiters) wakeMoved(ctx context.Context, sleepers []*sleeper) {
	keys := make(map[queue.Key]store.Activity, len(sleepers))
	for _, each := range sleepers {
		maps.Copy(keys, each.seen)
	}
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	now, err := w.store.Activities(ctx, slices.Collect(maps.Keys(keys)))
	if err != nil {
		// The next poll tries again. If the fault lasts, each waiter meets it when its time is up, and reports it.
		return
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, each := range sleepers {
		for key, seen := range each.seen {
			if now[key] != seen {
				close(each.woken)
				delete(w.sleeping, each)
				break
			}
		}
	}
}
