// Package timing holds every delay that decides when a gate is read or written, each with its reason.
package timing

import "time"

// How far GitHub's reads may trail its webhooks. fact.Believed is the one rule that applies them.
const (
	// UsualLag is how long a webhook outranks a read when GitHub gives nothing to order the two by.
	UsualLag = 7 * time.Second
	// MaxLag is how long a webhook outranks a read that lacks what it announced. After that, the thing was deleted.
	MaxLag = 2 * time.Minute
)

// Writing the check.
const (
	// Debounce is how long an event that cannot change a verdict waits for more of its kind.
	Debounce = 3 * time.Second
	// Progress is how long a change waits that leaves the check's title and every row's state alone. CI makes many.
	Progress = time.Minute
	// MoreProgress replaces it once a check run has shown progress and CI is still running, or a long build would
	// cost a write a minute.
	MoreProgress = 10 * time.Minute
	// SecondRead is how long a write without an answer gets to land, or a read to catch up, before GitHub is asked
	// again. It outlasts both a call's time-out and UsualLag.
	SecondRead = 15 * time.Second
)

// Holding work.
const (
	// Tick is how often a process renews its leases, and looks for work that another process has scheduled.
	Tick = time.Second
	// Lease is how long work stays with a process that has stopped renewing it. It survives a few missed ticks.
	Lease = 6 * time.Second
	// Drain is how long running jobs get to end by themselves at shutdown.
	Drain = 3 * time.Second
)

// Retries double from FirstRetry up to one of the limits below, and never stop.
const (
	// FirstRetry is short, since most failures are a single bad answer.
	FirstRetry = 150 * time.Millisecond
	// UrgentRetry is the limit while a green gate should be shut.
	UrgentRetry = 4 * time.Second
	// UsualRetry is the limit for any other failure.
	UsualRetry = 15 * time.Second
	// SlowRetry is the limit for what seldom mends itself: a refusal, or something that has failed many times.
	SlowRetry = 5 * time.Minute
)

// Applying retention.
const (
	// FirstPurge leaves a new database to its first backfill.
	FirstPurge = 10 * time.Minute
	// PurgeInterval keeps each purge small.
	PurgeInterval = time.Hour
)

// CommandLife is how long a review that asks for an override is still obeyed if its webhook was lost.
// An override is for the moment, and an old review must not bring one back after a restore from a backup.
const CommandLife = time.Hour
