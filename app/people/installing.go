package people

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
)

// discoverEvery bounds how often people, who need not be signed in, can have GitHub asked for new installations.
const discoverEvery = 5 * time.Second

// installing caches what the installation pages ask of GitHub.
type installing struct {
	mutex   sync.Mutex
	listing githost.Listing
	failure error
	// askedAt is when GitHub was last asked for the listing, and discoveredAt for installations.
	askedAt, discoveredAt time.Time
}

// Listing is the App's name and page on GitHub.
func (s *Service) Listing(ctx context.Context) (githost.Listing, error) {
	state := &s.installing
	state.mutex.Lock()
	defer state.mutex.Unlock()
	lasts := time.Hour
	if state.failure != nil {
		lasts = discoverEvery
	}
	if s.store.Now().Sub(state.askedAt) > lasts {
		state.listing, state.failure = s.host.Listing(context.WithoutCancel(ctx))
		state.askedAt = s.store.Now()
	}
	return state.listing, state.failure
}

// DiscoverInstallations has GitHub asked where the App is installed. The number in
// GitHub's redirect can be forged, and without webhooks nothing else would say.
func (s *Service) DiscoverInstallations(ctx context.Context, session Session) error {
	s.allAccess.Forget(session.SignIn)
	state := &s.installing
	state.mutex.Lock()
	defer state.mutex.Unlock()
	if s.store.Now().Sub(state.discoveredAt) < discoverEvery {
		return nil
	}
	state.discoveredAt = s.store.Now()
	return s.store.Request(ctx, store.DiscoverKey(), 0, queue.Pending{})
}

// Absences explains why repositories that a person expects are not listed.
type Absences struct {
	// Suspended names the accounts whose installation is suspended.
	Suspended []string
	// Arriving names the repositories that have been given to the App, and that Madebook has not read yet.
	Arriving []string
}

// Absences also has Madebook read the repositories that are arriving, whose webhook may have been lost.
func (s *Service) Absences(ctx context.Context, session Session) (Absences, error) {
	all, err := s.allAccess.Get(ctx, session.SignIn, s.host.WithToken(session.Token).AllRepoAccess)
	if err != nil {
		return Absences{}, s.explainUserCall(ctx, session, err)
	}
	absences, known := Absences{Suspended: all.Suspended}, map[fact.InstallationID][]fact.RepoID{}
	for id, repo := range all.Repos {
		ids, loaded := known[repo.Installation]
		if !loaded {
			if ids, err = s.store.RepoIDs(ctx, repo.Installation); err != nil {
				return absences, err
			}
			slices.Sort(ids)
			known[repo.Installation] = ids
		}
		if _, found := slices.BinarySearch(ids, id); found || !s.settings.Serves(fact.Scope(repo.FullName).Owner()) {
			continue
		}
		absences.Arriving = append(absences.Arriving, repo.FullName)
		if err := s.askForSweep(ctx, repo.Installation); err != nil {
			return absences, err
		}
	}
	slices.Sort(absences.Arriving)
	return absences, nil
}

func (s *Service) askForSweep(ctx context.Context, installation fact.InstallationID) error {
	_, err := s.sweepsAsked.Get(ctx, fmt.Sprint(installation), func(ctx context.Context) (bool, error) {
		// The installation itself may be new.
		return true, errors.Join(
			s.store.Request(ctx, store.DiscoverKey(), 0, queue.Pending{}),
			s.store.Request(ctx, store.SweepKey(installation), installation, queue.Pending{}),
		)
	})
	return err
}
