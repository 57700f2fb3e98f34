package people

import (
	"context"
	"sync"
	"time"

	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
)

// discoverEvery bounds how often visitors, who need not be signed in, can have GitHub asked for new installations.
const discoverEvery = 5 * time.Second

// installing is what the pages that lead through installation remember.
type installing struct {
	mutex   sync.Mutex
	listing githost.Listing
	failure error
	// askedAt is when GitHub was last asked for the listing, and soughtAt for installations.
	askedAt, soughtAt time.Time
}

// Listing is the App's name and page on GitHub.
func (s *Service) Listing(ctx context.Context) (githost.Listing, error) {
	state := &s.installing
	state.mutex.Lock()
	defer state.mutex.Unlock()
	if age := s.store.Now().Sub(state.askedAt); age > time.Hour || state.failure != nil && age > discoverEvery {
		state.listing, state.failure = s.host.Listing(context.WithoutCancel(ctx))
		state.askedAt = s.store.Now()
	}
	return state.listing, state.failure
}

// DiscoverInstallations has GitHub asked where the App is installed. The number in
// GitHub's redirect can be forged, and without webhooks nothing else would say.
func (s *Service) DiscoverInstallations(ctx context.Context) error {
	state := &s.installing
	state.mutex.Lock()
	defer state.mutex.Unlock()
	if s.store.Now().Sub(state.soughtAt) < discoverEvery {
		return nil
	}
	state.soughtAt = s.store.Now()
	return s.store.Request(ctx, store.DiscoverKey(), 0, queue.Pending{})
}
