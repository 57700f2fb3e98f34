package store

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/app/safe"
)

// tx is a session inside a transaction, with what must happen once that commits.
type tx struct {
	session
	key     *record.Key
	notices Notices
	runner  Runner
	moved   []movedCI
	claimed []queue.Job
	poked   []queue.Key
	noticed []fact.NoticeType
	// wake is the earliest time for which unleased work was scheduled; 0 if none was.
	wake int64
}

// apply runs change, and then makes the marks that it has left for last.
// A panic becomes an error: other callers are waiting on the same transaction.
func (t *tx) apply(change func(*tx) error) error {
	return safe.Call(func() error {
		err := change(t)
		for i := 0; err == nil && i < len(t.moved); i++ {
			err = t.markMoved(t.moved[i])
		}
		return err
	})
}

func (t *tx) wakeBy(due int64) {
	if t.wake == 0 || due < t.wake {
		t.wake = due
	}
}

func (t *tx) committed() {
	for _, job := range t.claimed {
		t.runner.Start(job)
	}
	for _, key := range t.poked {
		t.runner.Poke(key)
	}
	for i := 0; i < len(t.noticed) && t.notices.Count != nil; i++ {
		t.notices.Count(t.noticed[i])
	}
	if t.wake != 0 {
		t.runner.Wake(time.UnixMilli(t.wake))
	}
}

// write runs change in a transaction. Those on one repository take turns; repo is 0 for
// one that belongs to none. change may be run again after a rollback.
func (s *Store) write(ctx context.Context, repo fact.RepoID, change func(*tx) error) error {
	if !s.postgres {
		return s.sqlite.batcher.run(change, s.sqlite.transact)
	}
	transact := func(change func(*tx) error) error { return s.transactPostgres(ctx, repo, change) }
	if repo == 0 {
		return transact(change)
	}
	found, known := s.batchers.Load(repo)
	if !known {
		found, _ = s.batchers.LoadOrStore(repo, newBatcher())
	}
	return found.(*batcher).run(change, transact)
}

// writeResult is write for what a run has found, which takes many statements and has no sender waiting for an answer.
func (s *Store) writeResult(ctx context.Context, repo fact.RepoID, change func(*tx) error) error {
	defer s.results.take()()
	return s.write(ctx, repo, change)
}

// batcher holds changes that must take turns. Those that wait together are committed together, with one sync of the disk.
type batcher struct {
	turn    chan struct{}
	mutex   sync.Mutex
	waiting []*queued
}

type queued struct {
	change func(*tx) error
	done   chan error
}

func newBatcher() *batcher { return &batcher{turn: make(chan struct{}, 1)} }

// run commits change. Whoever gets the turn commits for everyone, which saves a hand-over when nobody else is waiting.
func (q *batcher) run(change func(*tx) error, transact func(func(*tx) error) error) error {
	own := &queued{change: change, done: make(chan error, 1)}
	q.mutex.Lock()
	q.waiting = append(q.waiting, own)
	q.mutex.Unlock()
	select {
	case err := <-own.done:
		return err
	case q.turn <- struct{}{}:
	}
	defer func() { <-q.turn }()
	q.mutex.Lock()
	batch := q.waiting
	q.waiting = nil
	q.mutex.Unlock()
	if len(batch) == 0 {
		return <-own.done
	}

	var refused error
	err := transact(func(t *tx) error {
		for _, each := range batch {
			if refused = each.change(t); refused != nil {
				break
			}
		}
		return refused
	})
	// One change's error or panic must not fail the others, unless it is the database that has gone.
	_, unreachable := errors.AsType[net.Error](refused)
	oneFailed := refused != nil || errors.Is(err, safe.ErrPanic)
	for _, each := range batch {
		if oneFailed && !unreachable && len(batch) > 1 {
			err = transact(each.change)
		}
		each.done <- err
	}
	return <-own.done
}
