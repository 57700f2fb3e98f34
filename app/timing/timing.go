// Package timing holds every delay that decides when a gate is read or written, each with its reason.
package timing

import "time"

const (
	// MaxLag is how long a read of GitHub may trail its webhooks.
	MaxLag = 2 * time.Minute
	// UsualLag is how long a webhook outranks a read that nothing else can order it against.
	UsualLag = 7 * time.Second
	// Debounce is how long an event that cannot change a verdict waits for more of its kind.
	Debounce = 3 * time.Second
	// Lease is how long work stays with a process that has stopped renewing it.
	Lease = 6 * time.Second
)
