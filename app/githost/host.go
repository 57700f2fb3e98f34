// Package githost makes every call to GitHub, and converts its types at the edge.
package githost

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v62/github"
	"github.com/palantir/go-githubapp/githubapp"
	"github.com/rcrowley/go-metrics"

	"github.com/madebook/madebook/app/fact"
)

const (
	// callTimeout is a little above the ten seconds after which GitHub itself gives up.
	callTimeout = 12 * time.Second
	userAgent   = "Madebook"
	pageSize    = 100
)

// Options say where GitHub is, and who Madebook is there.
type Options struct {
	RESTURL, GraphQLURL string
	// AppID and PrivateKey are unset for a Host that only makes clients from tokens.
	AppID      int64
	PrivateKey []byte
	// PolicyRepository is the repository of each account that holds its organisation policy.
	PolicyRepository string
	// CheckName is the name under which a branch requires the check.
	CheckName string
	Metrics   metrics.Registry
	Now       func() time.Time
	// Paused, if set, is told when GitHub asks an installation to wait.
	Paused func(context.Context, fact.InstallationID, fact.Pause)
	// SpendTime, if set, adds up the GraphQL time of all replicas. It returns when an installation's debt is paid off.
	SpendTime func(context.Context, fact.InstallationID, time.Duration) (time.Time, error)
	// Transport replaces the network, for tests.
	Transport http.RoundTripper
}

// Host is one GitHub: github.com, or an Enterprise Server.
type Host struct {
	options Options
	origins []string
	app     *Client

	mutex   sync.Mutex
	clients map[fact.InstallationID]*Client
}

// New checks the options and returns a Host. It makes no call.
func New(options Options) (*Host, error) {
	host := &Host{options: options, clients: map[fact.InstallationID]*Client{}}
	for _, address := range []string{options.RESTURL, options.GraphQLURL} {
		parsed, err := url.Parse(address)
		if err != nil {
			return nil, err
		}
		host.origins = append(host.origins, origin(parsed))
	}
	if options.Metrics == nil {
		host.options.Metrics = metrics.NewRegistry()
	}
	if options.Transport == nil {
		host.options.Transport = &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: 5 * time.Second}).DialContext, ForceAttemptHTTP2: true,
			MaxIdleConnsPerHost: 2 * concurrentCalls, IdleConnTimeout: time.Minute, TLSHandshakeTimeout: 5 * time.Second,
		}
	}
	if options.AppID != 0 {
		if _, err := ghinstallation.NewAppsTransport(host.options.Transport, options.AppID, options.PrivateKey); err != nil {
			return nil, fmt.Errorf("it is not the App's private key in PEM form: %w", err)
		}
		host.app = host.newClient(0, func(limited http.RoundTripper) (*github.Client, error) {
			return host.creator(limited).NewAppClient()
		})
	}
	return host, nil
}

func origin(address *url.URL) string { return address.Scheme + "://" + address.Host }

func (h *Host) creator(transport http.RoundTripper) githubapp.ClientCreator {
	return githubapp.NewClientCreator(h.options.RESTURL, h.options.GraphQLURL, h.options.AppID, h.options.PrivateKey,
		githubapp.WithTransport(transport), githubapp.WithClientUserAgent(userAgent), githubapp.WithClientTimeout(callTimeout))
}

// AppID is the App's number, by which its own check runs are known.
func (h *Host) AppID() int64 { return h.options.AppID }

// HoldsOrganisationPolicy reports whether repo is the one that keeps its account's policy.
func (h *Host) HoldsOrganisationPolicy(repo fact.Repo) bool {
	return repo.Named(h.options.PolicyRepository)
}

// Installation returns the client of one installation, which waits out pause as well as any that it has met itself.
func (h *Host) Installation(id fact.InstallationID, pause fact.Pause) *Client {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	client, found := h.clients[id]
	if !found {
		client = h.newClient(id, func(limited http.RoundTripper) (*github.Client, error) {
			return h.creator(limited).NewInstallationClient(int64(id))
		})
		h.clients[id] = client
	}
	client.quota.pauseUntil(pause)
	return client
}

// WithToken returns a client that acts with a person's token.
func (h *Host) WithToken(token string) *Client {
	return h.newClient(0, func(limited http.RoundTripper) (*github.Client, error) {
		// go-githubapp's token clients would bypass the transport that keeps the token on GitHub's host.
		client := github.NewClient(&http.Client{Transport: limited, Timeout: callTimeout})
		if token != "" {
			client = client.WithAuthToken(token)
		}
		client.UserAgent = userAgent
		var err error
		client.BaseURL, err = url.Parse(withSlash(h.options.RESTURL))
		return client, err
	})
}

func withSlash(address string) string {
	if address[len(address)-1] == '/' {
		return address
	}
	return address + "/"
}

// Installations lists every account that has the App.
func (h *Host) Installations(ctx context.Context) ([]fact.Installation, error) {
	if h.app == nil {
		return nil, errors.New("the App's credentials are not set")
	}
	listed, err := listPages(ctx, h.app, "app/installations?", func(page *[]Installation) []Installation { return *page })
	installations := make([]fact.Installation, len(listed))
	for i, each := range listed {
		installations[i] = each.Fact()
	}
	return installations, err
}

// Repos lists the repositories that the installation covers, but for archived ones, which take no checks.
func (c *Client) Repos(ctx context.Context) ([]fact.Repo, error) {
	listed, err := c.installedRepos(ctx)
	var repos []fact.Repo
	for _, each := range listed {
		if !each.GetArchived() {
			repos = append(repos, repositoryOf(each).Fact(c.installation))
		}
	}
	return repos, err
}

func (c *Client) installedRepos(ctx context.Context) ([]*github.Repository, error) {
	return getAll(c, func(api *github.Client, page github.ListOptions) (*github.ListRepositories, *github.Response, error) {
		return api.Apps.ListRepos(ctx, &page)
	}, repositoriesOn)
}

func repositoriesOn(page *github.ListRepositories) []*github.Repository { return page.Repositories }

// Repo looks a repository up by name.
func (c *Client) Repo(ctx context.Context, owner, name string) (fact.Repo, error) {
	repository, _, err := get(c, func(api *github.Client) (*github.Repository, *github.Response, error) {
		return api.Repositories.Get(ctx, url.PathEscape(owner), url.PathEscape(name))
	})
	return repositoryOf(repository).Fact(c.installation), err
}
