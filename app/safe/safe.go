// Package safe turns a panic into an error, so that a bug which one pull request meets does not stop every other gate.
package safe

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// ErrPanic is wrapped by the error of a call that panicked.
var ErrPanic = errors.New("panic")

// Call returns the error of call, or its panic with the stack.
func Call(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", ErrPanic, cause, debug.Stack())
		}
	}()
	return call()
}

// Group is an errgroup.Group whose goroutines cannot end the process.
type Group struct{ group *errgroup.Group }

// NewGroup returns a Group, and a context that ends at its first error.
func NewGroup(ctx context.Context) (Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	return Group{group}, ctx
}

// SetLimit bounds how many calls run at once.
func (g Group) SetLimit(most int) { g.group.SetLimit(most) }

// Go runs call in a goroutine of its own.
func (g Group) Go(call func() error) { g.group.Go(func() error { return Call(call) }) }

// Wait returns the first error once every call has ended.
func (g Group) Wait() error { return g.group.Wait() }
