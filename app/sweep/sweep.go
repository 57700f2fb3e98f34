// Package sweep finds what webhooks missed, by comparing every open pull request with its last read.
package sweep

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/store"
)

// resyncsPerHour is the budget for rereading gates whose fingerprint has not changed: a twentieth of the smallest quota.
const resyncsPerHour = 250

// Sweeper asks for the gates to be read again that may be out of date. It publishes nothing.
type Sweeper struct {
	Store    *store.Store
	Host     *githost.Host
	Loader   *loader.Loader
	Interval time.Duration
	// Serves reports whether an account that has installed the App is one that Madebook works for.
	Serves func(account string) bool

	// pageSizes holds, by installation, the page size that its last sweep ended with.
	pageSizes sync.Map
}

// Discover stores the App's installations, which sets a sweep going for each.
func (s *Sweeper) Discover(ctx context.Context) error {
	listedAt := s.Store.Now()
	installations, err := s.Host.Installations(ctx)
	if err != nil {
		return err
	}
	installations = slices.DeleteFunc(installations, func(each fact.Installation) bool { return !s.Serves(each.Account) })
	return s.Store.SyncInstallations(ctx, installations, listedAt)
}

// Sweep repairs whatever webhooks missed in one installation.
func (s *Sweeper) Sweep(ctx context.Context, installation store.InstallationState) error {
	ctx = githost.WithPurpose(ctx, githost.Sweeping)
	id, began := installation.ID, s.Store.Now()
	p := &pass{Sweeper: s, client: s.Host.Installation(id, installation.Pause), pageSize: largestPage}
	if last, swept := s.pageSizes.Load(id); swept {
		// It grows back slowly, since each time-out costs ten seconds.
		p.pageSize = min(last.(int)+1, largestPage)
	}
	defer func() { s.pageSizes.Store(id, p.pageSize) }()

	listed, err := p.client.Repos(ctx)
	if err != nil {
		return err
	}
	if err := s.Store.SyncRepos(ctx, id, listed, began); err != nil {
		return err
	}
	repos, err := s.Store.Repos(ctx, id)
	if err != nil {
		return err
	}
	peopleErr := p.comparePeople(ctx, id, repos)
	open, err := s.Store.OpenPulls(ctx, id)
	if err != nil {
		return err
	}
	if p.gated, err = s.branches(ctx, installation); err != nil {
		return err
	}
	p.stored = map[fact.RepoID][]store.OpenPull{}
	for _, pull := range open {
		p.stored[pull.Repo] = append(p.stored[pull.Repo], pull)
	}
	budget := max(1, int(resyncsPerHour*s.Interval/time.Hour))
	return errors.Join(peopleErr, p.comparePulls(ctx, repos), s.Store.ResyncOldest(ctx, id, began.Add(-s.Interval), budget))
}
