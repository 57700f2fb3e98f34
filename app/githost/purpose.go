package githost

import (
	"context"

	"github.com/madebook/madebook/app/queue"
)

// Purpose is why a call is made, which decides how it is held to GitHub's limits.
type Purpose struct {
	// reserve is the share of the hourly quota that it must leave.
	reserve float64
	// paced queries wait for the budget of time.
	paced bool
	// first calls do not wait behind others for a connection.
	first bool
	// insists is set for a call that is tried even after GitHub has told other calls to wait.
	insists bool
}

// The purposes that a priority does not cover.
var (
	// Shutting takes a green check down. A limit that reads have met may not apply to it.
	Shutting = Purpose{first: true, insists: true}
	// Sweeping may use the last of the quota: with no webhooks, it is the only way that a green gate is shut.
	Sweeping = Purpose{first: true, paced: true}
	// Explaining tells a pull request that it waits for the quota.
	Explaining = Purpose{reserve: 0.02}
)

var purposes = [...]Purpose{
	queue.Urgent:   {first: true},
	queue.Live:     {reserve: 0.2},
	queue.Backfill: {reserve: 0.3, paced: true},
	queue.Cosmetic: {reserve: 0.4, paced: true},
}

type purposeKey struct{}

// WithPurpose says what the calls made under the context are for. Without it they are live work.
func WithPurpose(ctx context.Context, purpose Purpose) context.Context {
	return context.WithValue(ctx, purposeKey{}, purpose)
}

// WithPriority is WithPurpose for ordinary work of a priority.
func WithPriority(ctx context.Context, priority queue.Priority) context.Context {
	return WithPurpose(ctx, purposes[priority])
}

func purposeOf(ctx context.Context) Purpose {
	if purpose, set := ctx.Value(purposeKey{}).(Purpose); set {
		return purpose
	}
	return purposes[queue.Live]
}
