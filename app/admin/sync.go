package admin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
)

// syncPollEvery is how often a sync looks at the database.
const syncPollEvery = 100 * time.Millisecond

// ErrNoServer means that a sweep was asked for and no replica took it. The request stands.
var ErrNoServer = errors.New("no server took the sweep")

// Synced is how a sweep on request went.
type Synced struct {
	Installations int `json:"installations"`
	Repositories  int `json:"repositories"`
	OpenPulls     int `json:"open_pull_requests"`
	// Failed names the accounts whose sweep failed, or "the list of installations". The server keeps trying.
	Failed []string `json:"failed"`
	// Finished is set once every sweep has ended, and the gates that they asked for have been verified.
	Finished bool `json:"finished"`
	// Waiting is the work that was still to do.
	Waiting int64 `json:"waiting"`
}

// Sync has the replicas that run on a database sweep now. It waits up to patience for one to start, and up to timeout in all.
func Sync(ctx context.Context, facts *store.Store, patience, timeout time.Duration) (Synced, error) {
	watch := syncWatch{store: facts, before: map[queue.Key]store.Progress{}}
	if _, err := watch.lookAtSweeps(ctx); err != nil {
		return Synced{}, err
	}
	if err := facts.RequestSweep(ctx); err != nil {
		return Synced{}, fmt.Errorf("asking for a sweep: %w", err)
	}
	ticker := time.NewTicker(syncPollEvery)
	defer ticker.Stop()
	began := time.Now()
	for {
		synced, err := watch.lookAtAll(ctx)
		if err != nil {
			return synced, err
		}
		onlyFailuresLeft := len(synced.Failed) > 0 && !watch.running
		switch waited := time.Since(began); {
		case !watch.taken && waited >= min(patience, timeout):
			return synced, ErrNoServer
		case synced.Finished || waited >= timeout || onlyFailuresLeft:
			return synced, watch.count(ctx, &synced)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return synced, ctx.Err()
		}
	}
}

type syncWatch struct {
	store *store.Store
	// before is each row as it was first seen.
	before map[queue.Key]store.Progress
	// taken is set once a live replica has shown itself, and running while a sweep has neither ended nor failed.
	taken, running bool
	// swept is when every sweep was first seen to have ended.
	swept time.Time
}

// lookAtAll follows the sweeps, and the work that they asked for.
func (w *syncWatch) lookAtAll(ctx context.Context) (Synced, error) {
	synced, err := w.lookAtSweeps(ctx)
	if err != nil {
		return synced, err
	}
	backlog, err := w.store.Backlog(ctx)
	if err != nil {
		return synced, err
	}
	if synced.Finished && w.swept.IsZero() {
		w.swept = w.store.Now()
	}
	// A busy server is never idle, so work that was asked for after the sweeps does not count.
	caughtUp := backlog.Rows == 0 || backlog.OldestMillis > w.swept.UnixMilli()
	synced.Waiting, synced.Finished = backlog.Rows, synced.Finished && caughtUp
	return synced, nil
}

func (w *syncWatch) lookAtSweeps(ctx context.Context) (Synced, error) {
	synced := Synced{Failed: []string{}}
	w.running = false
	follow := func(key queue.Key, name string) error {
		progress, err := w.store.Progress(ctx, key)
		before, known := w.before[key]
		if !known {
			before, w.before[key] = progress, progress
		}
		switch {
		case progress.Requests == 0:
			w.taken = w.taken || progress.FinishedAt.After(before.FinishedAt)
		case progress.Failures > before.Failures:
			w.taken = true
			synced.Failed = append(synced.Failed, name)
		default:
			w.taken = w.taken || progress.RenewedSince(before)
			w.running = true
		}
		return err
	}
	// Discovery may add installations, so it is looked at first.
	if err := follow(store.DiscoverKey(), "the list of installations"); err != nil {
		return synced, err
	}
	installations, err := w.store.Installations(ctx)
	if err != nil {
		return synced, err
	}
	for _, installation := range installations {
		if err := follow(store.SweepKey(installation.ID), installation.Account); err != nil {
			return synced, err
		}
	}
	synced.Finished = !w.running && len(synced.Failed) == 0
	return synced, nil
}

func (w *syncWatch) count(ctx context.Context, synced *Synced) error {
	installations, err := w.store.Installations(ctx)
	if err != nil {
		return err
	}
	synced.Installations = len(installations)
	for _, installation := range installations {
		repos, reposErr := w.store.Repos(ctx, installation.ID)
		pulls, pullsErr := w.store.OpenPulls(ctx, installation.ID)
		if err := errors.Join(reposErr, pullsErr); err != nil {
			return err
		}
		synced.Repositories += len(repos)
		synced.OpenPulls += len(pulls)
	}
	return nil
}
