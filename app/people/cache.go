package people

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
)

const (
	// cacheTTL bounds how stale GitHub's word may be for showing a page. A action always asks afresh.
	cacheTTL  = time.Minute
	cacheSize = 4096
)

// cache keeps GitHub's answers for cacheTTL, and asks once however many pages want the same.
type cache[V any] struct {
	now     func() time.Time
	answers *lru.Cache[string, cacheEntry[V]]
	asking  singleflight.Group
}

type cacheEntry[V any] struct {
	value   V
	askedAt time.Time
}

func newCache[V any](now func() time.Time) *cache[V] {
	answers, _ := lru.New[string, cacheEntry[V]](cacheSize) // It fails only for a size below one.
	return &cache[V]{now: now, answers: answers}
}

func (m *cache[V]) get(ctx context.Context, key string, ask func(context.Context) (V, error)) (V, error) {
	if known, found := m.answers.Get(key); found && m.now().Sub(known.askedAt) < cacheTTL {
		return known.value, nil
	}
	shared, err, _ := m.asking.Do(key, func() (any, error) {
		askedAt := m.now()
		value, err := ask(context.WithoutCancel(ctx))
		if err == nil {
			m.answers.Add(key, cacheEntry[V]{value, askedAt})
		}
		return value, err
	})
	value, _ := shared.(V)
	return value, err
}

func (m *cache[V]) forget(key string) {
	m.answers.Remove(key)
	m.asking.Forget(key)
}
