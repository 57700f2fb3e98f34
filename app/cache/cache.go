// Package cache keeps GitHub's answers about people, settings and failures for a while. No verdict rests on it.
package cache

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
)

const (
	// TTL is how old an answer may be, unless its cache says otherwise.
	TTL  = time.Minute
	size = 4096
)

// Cache keeps answers, and asks once however many callers want the same one. It keeps no errors.
type Cache[V any] struct {
	now      func() time.Time
	lifetime func(V) time.Duration
	answers  *lru.Cache[string, entry[V]]
	asking   singleflight.Group
}

type entry[V any] struct {
	value   V
	askedAt time.Time
}

// New returns an empty cache on that clock, whose answers last for TTL.
func New[V any](now func() time.Time) *Cache[V] {
	return NewWithLifetime(now, size, func(V) time.Duration { return TTL })
}

// NewWithLifetime returns an empty cache of so many answers, each of which says how long it lasts.
func NewWithLifetime[V any](now func() time.Time, size int, lifetime func(V) time.Duration) *Cache[V] {
	answers, _ := lru.New[string, entry[V]](size) // It fails only for a size below one.
	return &Cache[V]{now: now, lifetime: lifetime, answers: answers}
}

// Get returns the answer under key, calling ask if there is no fresh one.
func (c *Cache[V]) Get(ctx context.Context, key string, ask func(context.Context) (V, error)) (V, error) {
	if known, found := c.answers.Get(key); found && c.now().Sub(known.askedAt) < c.lifetime(known.value) {
		return known.value, nil
	}
	shared, err, _ := c.asking.Do(key, func() (any, error) {
		askedAt := c.now()
		// Others may be waiting for this answer, so the first caller's leaving must not cancel it.
		value, err := ask(context.WithoutCancel(ctx))
		if err == nil {
			c.answers.Add(key, entry[V]{value, askedAt})
		}
		return value, err
	})
	value, _ := shared.(V)
	return value, err
}

// Forget makes the next Get of key ask again.
func (c *Cache[V]) Forget(key string) {
	c.answers.Remove(key)
	c.asking.Forget(key)
}
