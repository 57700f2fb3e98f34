// Package sandbox is a stand-in for GitHub, for the demo and for tests: stateful, in memory,
// and laid out like an Enterprise Server, with REST under /api/v3 and GraphQL at /api/graphql.
//
// A story acts through the Go API. Each of its steps returns once the webhooks that it caused have
// been answered, and panics if it makes no sense, such as finishing a job that does not exist.
package sandbox

import (
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// object is a JSON or GraphQL object.
type object = map[string]any

// Options configure a GitHub.
type Options struct {
	// URL is where it is reached, without a trailing slash.
	URL string
	// Now is its clock; time.Now if unset.
	Now func() time.Time
	// Webhooks carries deliveries. If unset they go over the network, to loopback addresses only.
	Webhooks http.RoundTripper
}

// GitHub is the stand-in. It is an http.Handler and an http.RoundTripper, safe for concurrent use.
type GitHub struct {
	options Options
	mux     *http.ServeMux

	mutex    sync.Mutex
	lastID   int64
	accounts []*Account
	repos    []*Repo
	app      *App
	tokens   map[string]caller
	// manifests and grants are the codes that browsers carry back from creating an App and from signing in.
	manifests map[string]pendingApp
	grants    map[string]grant

	// enterpriseVersion is empty for github.com. The rest are GraphQL's shortcomings: see limits.go.
	enterpriseVersion            string
	absentFields, withheldFields []string
	writersHidden                bool

	// step counts the story's steps. Reads show the state after shownStep while lagging.
	step, shownStep int
	lagging         bool
	calls           []Call
	faults          []*Fault
	fate            func(Webhook) Fate
	outbox, held    []Webhook
	attempts        []attempt
	lastAttempt     int64
}

// New returns a GitHub with nobody on it.
func New(options Options) *GitHub {
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.Webhooks == nil {
		options.Webhooks = loopbackOnly()
	}
	g := &GitHub{
		options: options, mux: http.NewServeMux(), lastID: 1000,
		tokens: map[string]caller{}, manifests: map[string]pendingApp{}, grants: map[string]grant{},
	}
	g.tokens[PersonalToken] = caller{person: &Account{ID: 1, Login: "sandbox-auditor", kind: user}, everything: true}
	g.routeREST()
	g.routeFeedback()
	g.routeReviewRequests()
	g.routeAdministration()
	g.routeSetup()
	g.routeOAuth()
	return g
}

// URL is its web address.
func (g *GitHub) URL() string { return g.options.URL }

func (g *GitHub) nextID() int64 {
	g.lastID++
	return g.lastID
}

// now is in whole seconds, as GitHub's timestamps are.
func (g *GitHub) now() time.Time { return g.options.Now().UTC().Truncate(time.Second) }

// act begins a step of the story, and returns what ends it.
func (g *GitHub) act() (end func()) {
	g.mutex.Lock()
	g.step++
	return g.release
}

// look holds the state still, and returns what lets it go.
func (g *GitHub) look() (end func()) {
	g.mutex.Lock()
	return g.release
}

// Step counts the story's steps so far. Each Call says after which one it saw the state.
func (g *GitHub) Step() int {
	defer g.look()()
	return g.step
}

// Clock is the real time plus however far it has been advanced. The zero value is ready.
type Clock struct{ ahead atomic.Int64 }

// Now reads it.
func (c *Clock) Now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

// Advance moves it forward.
func (c *Clock) Advance(by time.Duration) { c.ahead.Add(int64(by)) }

// orNull is nil for a zero value, which GitHub writes as null.
func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// each converts a list, into one that is never null.
func each[T any](items []T, convert func(T) object) []object {
	converted := make([]object, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// where returns the items that keep accepts, in a list of their own.
func where[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// last returns the last item that match accepts, or nil.
func last[T any](items []*T, match func(*T) bool) *T {
	for i := len(items) - 1; i >= 0; i-- {
		if match(items[i]) {
			return items[i]
		}
	}
	return nil
}

// copies makes a shallow copy of every item.
func copies[T any](items []*T) []*T {
	copied := make([]*T, len(items))
	for i, item := range items {
		copied[i] = new(*item)
	}
	return copied
}

// values copies items out, for a caller that does not hold the lock.
func values[T any](items []*T) []T {
	copied := make([]T, len(items))
	for i, item := range items {
		copied[i] = *item
	}
	return copied
}
