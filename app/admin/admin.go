// Package admin is the service for those who run Madebook: creating the App, diagnosing an installation, tokens,
// sweeping on request and recovering from a backup.
package admin

import (
	"github.com/madebook/madebook/app/cache"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/config"
)

// Service examines how the App and its repositories are set up, and authenticates tokens.
type Service struct {
	settings *config.Server
	store    *store.Store
	host     *githost.Host
	reader   *loader.Loader

	// suspensions says which tokens' makers have lost write access.
	suspensions *cache.Cache[bool]
	fleet       *fleet
}

// New returns the service.
func New(settings *config.Server, facts *store.Store, host *githost.Host, reader *loader.Loader) *Service {
	return &Service{
		settings: settings, store: facts, host: host, reader: reader,
		suspensions: cache.New[bool](facts.Now), fleet: newFleet(),
	}
}
