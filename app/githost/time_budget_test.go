package githost

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestBackgroundQueriesLeaveTimeForLiveWork(t *testing.T) {
	t.Parallel()
	for _, replicas := range []int{1, 3} {
		for _, takes := range []time.Duration{50 * time.Millisecond, 600 * time.Millisecond, 2 * time.Second} {
			synctest.Test(t, func(t *testing.T) {
				var mutex sync.Mutex
				var paidAt time.Time
				var spent [4]time.Duration
				share := func(_ context.Context, debt time.Duration) (time.Time, error) {
					mutex.Lock()
					defer mutex.Unlock()
					paidAt = latest(paidAt, time.Now()).Add(debt)
					return paidAt, nil
				}
				began := time.Now()
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(len(spent))*time.Minute-1)
				defer cancel()
				query := func() error {
					mutex.Lock()
					spent[time.Since(began)/time.Minute] += takes
					mutex.Unlock()
					time.Sleep(takes)
					return nil
				}
				var workers sync.WaitGroup
				for range replicas {
					budget := &timeBudget{now: time.Now, share: share, expected: firstGuess}
					for range 6 {
						workers.Go(func() {
							for ctx.Err() == nil {
								_ = budget.spend(ctx, true, query)
							}
						})
					}
				}
				workers.Wait()
				for minute, each := range spent {
					most := 36 * time.Second
					if minute == 0 {
						// It has the burst, and has yet to learn how long a query takes.
						most = 55 * time.Second
					}
					if each < 20*time.Second || each > most {
						t.Errorf("%d replicas, with queries of %s, spent %s in minute %d", replicas, takes, each, minute)
					}
				}
			})
		}
	}
}

func taking(d time.Duration) func() error {
	return func() error {
		time.Sleep(d)
		return nil
	}
}

func TestLiveQueriesNeverWaitAndDoNotStarveTheSweep(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		budget := &timeBudget{now: time.Now, expected: firstGuess}
		began := time.Now()
		var live sync.WaitGroup
		for range 500 {
			live.Go(func() { _ = budget.spend(t.Context(), false, taking(time.Second)) })
		}
		live.Wait()
		ended := time.Now()
		_ = budget.spend(t.Context(), true, taking(0))
		if took, waited := ended.Sub(began), time.Since(ended); took != time.Second || waited == 0 || waited > 5*time.Second {
			t.Errorf("the live queries took %s, and the sweep then waited %s", took, waited)
		}
	})
}
