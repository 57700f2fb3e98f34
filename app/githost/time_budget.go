package githost

import (
	"context"
	"sync"
	"time"

	"github.com/rs/zerolog"
)

// GitHub allows an installation 60 seconds of GraphQL response time a minute:
// https://docs.github.com/graphql/overview/rate-limits-and-query-limits-for-the-graphql-api
// Sweeps and backfill get half of that, and a burst after a quiet spell. The rest is left for live work.
const (
	// timeFactor is how long the budget takes to earn back each second of a query.
	timeFactor = 2
	timeBurst  = 12 * time.Second * timeFactor
	// shareEvery is how much one replica spends before it tells the others.
	shareEvery = time.Second * timeFactor
	// firstGuess is what a query is expected to take until one has been timed.
	firstGuess = 750 * time.Millisecond
)

// timeBudget paces an installation's background queries. Each reserves its expected time, and waits its turn.
type timeBudget struct {
	now func() time.Time
	// share adds to the debt of all replicas together, and returns when that is paid off. It may be nil.
	share func(context.Context, time.Duration) (time.Time, error)

	mutex sync.Mutex
	// paidAt is when the time spent so far will have been earned back.
	paidAt time.Time
	// unshared is the debt that other replicas have not been told of.
	unshared time.Duration
	expected time.Duration
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (b *timeBudget) charge(debt time.Duration) {
	b.paidAt, b.unshared = latest(b.paidAt, b.now()).Add(debt), b.unshared+debt
}

// reserve books the expected time of a background query, and returns when that may start.
func (b *timeBudget) reserve(ctx context.Context) (reserved time.Duration, startAt time.Time) {
	b.mutex.Lock()
	reserved = b.expected
	// What was spent long ago has been earned back, and is no concern of the others.
	b.unshared = min(b.unshared, max(0, b.paidAt.Sub(b.now())))
	b.charge(reserved * timeFactor)
	paidAt, untold := b.paidAt, b.unshared
	tell := b.share != nil && untold >= shareEvery
	if tell {
		b.unshared = 0
	}
	b.mutex.Unlock()

	if tell {
		shared, err := b.share(ctx, untold)
		if err != nil {
			zerolog.Ctx(ctx).Debug().Err(err).Msg("could not share the GraphQL time spent")
		}
		b.mutex.Lock()
		paidAt = latest(paidAt, shared)
		b.paidAt = latest(b.paidAt, shared)
		b.mutex.Unlock()
	}
	return reserved, paidAt.Add(-timeBurst)
}

// settle books what a query really took. Live queries use up the burst, but never hold background work back for
// longer than that: the sweep is what shuts a gate whose webhook was lost.
func (b *timeBudget) settle(took, reserved time.Duration) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.expected = (b.expected + took) / 2
	if hasBurst := b.paidAt.Sub(b.now()) < timeBurst; hasBurst || reserved > 0 {
		b.charge((took - reserved) * timeFactor)
	}
}

// spend runs a query. A background one first waits for its turn.
func (b *timeBudget) spend(ctx context.Context, background bool, query func() error) error {
	var reserved time.Duration
	if background {
		var startAt time.Time
		reserved, startAt = b.reserve(ctx)
		if wait := startAt.Sub(b.now()); wait > 0 {
			select {
			case <-time.After(wait):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	began := time.Now()
	err := query()
	b.settle(time.Since(began), reserved)
	return err
}
