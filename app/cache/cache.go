// Package cache keeps GitHub's answers about people and settings for a minute. No verdict rests on it.
package cache

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
)

const (
	// TTL is how old an answer may be.
	TTL  = time.Minute
	size = 4096
)

// Cache keeps answers for TTL, and asks once however many callers want the same one. It keeps no errors.
type Cache[V any] struct {
	now     func() time.Time
	answers *lru.Cache[string, entry[V]]
	asking  singleflight.Group
}

type entry[V any] struct {
	value   V
	askedAt time.Time
}

// New returns an empty cache on that clock.
func New[V any](now func() time.Time) *Cache[V] {
	answers, _ := lru.New[string, entry[V]](size) // It fails only for a size below one.
	return &Cache[V]{now: now, answers: answers}
}

// Get returns the answer under key, calling ask if there is no fresh one.
func (c *Cache[V]) Get(ctx context.Context, key string, ask func(context.Context) (V, error)) (V, error) {
	if known, found := c.answers.Get(key); found && c.now().Sub(known.askedAt) < TTL {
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
