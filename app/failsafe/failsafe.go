// Package failsafe shuts green gates while the database fails. Nothing can be decided then, so any event that may
// have shut a gate does. It works from memory and from GitHub, and never opens one.
package failsafe

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

// mostSuspects bounds the commits that wait to be looked at without being known to be green.
const mostSuspects = 10_000

// Failsafe is one replica's. It is safe for concurrent use.
type Failsafe struct {
	store     *store.Store
	host      *githost.Host
	checkName string
	// interval is the sweep's, which this stands in for.
	interval time.Duration
	wake     chan struct{}

	mutex sync.Mutex
	green map[queue.Key]store.GreenCommit
	// suspects have had an event that could not be stored, and selected the same for events about many commits.
	suspects map[queue.Key]fact.Repo
	selected map[store.WorkSelector]bool
	// cleared holds when GitHub last showed that a commit has no green check to shut.
	cleared map[queue.Key]time.Time
	// shut are the commits to have decided again once the database is back.
	shut map[queue.Key]fact.InstallationID
}

// New returns a Failsafe that does nothing until Run.
func New(facts *store.Store, host *githost.Host, checkName string, sweepInterval time.Duration) *Failsafe {
	return &Failsafe{
		store: facts, host: host, checkName: checkName, interval: sweepInterval, wake: make(chan struct{}, 1),
		green: map[queue.Key]store.GreenCommit{}, suspects: map[queue.Key]fact.Repo{},
		selected: map[store.WorkSelector]bool{}, cleared: map[queue.Key]time.Time{},
		shut: map[queue.Key]fact.InstallationID{},
	}
}

// Remember notes that a commit's check is green. A pull request without a fingerprint keeps the one that it had.
func (f *Failsafe) Remember(green store.GreenCommit) {
	key := store.CommitKey(green.Repo.ID, green.Commit)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for number, fingerprint := range green.Pulls {
		if fingerprint == "" {
			green.Pulls[number] = f.green[key].Pulls[number]
		}
	}
	f.green[key] = green
	delete(f.cleared, key)
}

// Forget notes that a commit's check is not green, or that nothing open stands behind it.
func (f *Failsafe) Forget(key queue.Key) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	delete(f.green, key)
}

// Suspect has a commit's check shut if it is green. It returns at once.
func (f *Failsafe) Suspect(repo fact.Repo, sha gate.SHA) {
	key := store.CommitKey(repo.ID, sha)
	f.change(func() {
		if _, green := f.green[key]; green || len(f.suspects) < mostSuspects {
			f.suspects[key] = repo
		}
	})
}

// SuspectKnown is Suspect for a caller that could not even load the repository.
func (f *Failsafe) SuspectKnown(key queue.Key) {
	f.change(func() {
		if green, known := f.green[key]; known {
			f.suspects[key] = green.Repo
		}
	})
}

// SuspectAll is Suspect for every selected commit that is known to be green.
func (f *Failsafe) SuspectAll(gates store.WorkSelector) {
	f.change(func() { f.selected[gates] = true })
}

func (f *Failsafe) change(change func()) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	change()
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// Run works until ctx ends.
func (f *Failsafe) Run(ctx context.Context) {
	ticker := time.NewTicker(timing.Tick)
	defer ticker.Stop()
	// The database can be slow to fail, and must not keep a gate waiting.
	var upkeep sync.WaitGroup
	defer upkeep.Wait()
	upkeep.Go(func() { f.keepUp(ctx) })
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-f.wake:
		}
		f.shutSuspects(ctx)
	}
}

// keepUp learns of the gates that other replicas open, stands in for the sweep, and notices the database's return.
func (f *Failsafe) keepUp(ctx context.Context) {
	ticker := time.NewTicker(timing.Tick)
	defer ticker.Stop()
	var loadedAt time.Time
	sweptAt, failing := f.store.Now(), false
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		fault, now := f.store.Check(ctx), f.store.Now()
		justFailed := fault != nil && !failing
		if justFailed {
			zerolog.Ctx(ctx).Error().Err(fault).Msg("the database is failing: until it is back, any event shuts a green gate")
		}
		if justFailed || now.Sub(loadedAt) >= timing.SlowRetry {
			f.load(ctx, fault == nil)
			loadedAt = now
		}
		if failing = fault != nil; !failing {
			sweptAt = now
			f.repair(ctx)
		} else if now.Sub(sweptAt) >= f.interval {
			sweptAt = now
			f.sweep(ctx)
		}
	}
}

// load adds the green gates that the database knows of. One that works also knows which have gone.
func (f *Failsafe) load(ctx context.Context, replace bool) {
	before := f.remembered()
	stored, err := f.store.GreenCommits(ctx)
	if err != nil {
		return
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if replace {
		maps.DeleteFunc(f.green, func(key queue.Key, green store.GreenCommit) bool { return before[key].RunID == green.RunID })
	}
	for _, green := range stored {
		key := store.CommitKey(green.Repo.ID, green.Commit)
		_, known := f.green[key]
		if _, shut := f.shut[key]; !known && !shut {
			f.green[key] = green
		}
	}
}

func (f *Failsafe) remembered() map[queue.Key]store.GreenCommit {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return maps.Clone(f.green)
}

// repair has the commits that were shut here read and published afresh.
func (f *Failsafe) repair(ctx context.Context) {
	f.mutex.Lock()
	shut := maps.Clone(f.shut)
	clear(f.cleared)
	f.mutex.Unlock()
	for key, installation := range shut {
		if f.store.Request(ctx, key, installation, queue.Pending{Refresh: 1, WriteUnknown: 1}) != nil {
			return
		}
		f.mutex.Lock()
		delete(f.shut, key)
		f.mutex.Unlock()
	}
}

func selects(gates store.WorkSelector, green store.GreenCommit) bool {
	inRepo := gates.Repo == 0 || gates.Repo == green.Repo.ID
	watches := gates.Watching == "" || slices.Contains(green.Watch, gates.Watching)
	return gates.Installation == green.Repo.Installation && inRepo && watches
}
