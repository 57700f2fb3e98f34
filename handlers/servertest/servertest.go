// Package servertest runs real replicas of Madebook against the sandbox, over HTTP on loopback.
package servertest

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/palantir/go-githubapp/githubapp"
	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/store/storetest"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers"
)

// CallbackPath is where the sandbox's App may send people after they sign in.
const CallbackPath = "/auth/callback"

// World is a sandbox with a cast: the organisation acme, which has the App, and its repository shop.
type World struct {
	GitHub *sandbox.GitHub
	// Clock is the sandbox's and every replica's.
	Clock        *sandbox.Clock
	Org          *sandbox.Account
	Installation *sandbox.Installation
	Repo         *sandbox.Repo
	// Author, Reviewer and Colleague can write to Repo, Admin is its admin, Reader can read it, and Stranger cannot.
	// Each one's login is the field's name in lower case.
	Author, Reviewer, Colleague, Admin, Reader, Stranger *sandbox.Account
}

// NewWorld serves a sandbox alone, whose App delivers to publicURL; nowhere if that is empty.
func NewWorld(tb testing.TB, publicURL string) *World {
	tb.Helper()
	server, clock := httptest.NewUnstartedServer(nil), &sandbox.Clock{}
	github := sandbox.New(sandbox.Options{URL: "http://" + server.Listener.Addr().String(), Now: clock.Now})
	server.Config.Handler = github
	server.Start()
	ValidateQueries(tb, github)
	tb.Cleanup(server.Close)
	if publicURL == "" {
		github.Register("")
	} else {
		github.Register(publicURL+githubapp.DefaultWebhookRoute, publicURL+CallbackPath)
	}

	w := &World{
		GitHub: github, Clock: clock, Org: github.Organisation("acme"),
		Author: github.Person("author"), Reviewer: github.Person("reviewer"), Colleague: github.Person("colleague"),
		Admin: github.Person("admin"), Reader: github.Person("reader"), Stranger: github.Person("stranger"),
	}
	w.Repo = w.NewRepo(w.Org, "shop")
	w.Installation = w.Org.Install()
	return w
}

// NewRepo creates a repository where the cast has its usual access.
func (w *World) NewRepo(owner *sandbox.Account, name string) *sandbox.Repo {
	repo := owner.Repo(name)
	repo.Grant(sandbox.Write, w.Author, w.Reviewer, w.Colleague)
	repo.Grant(sandbox.Admin, w.Admin)
	repo.Grant(sandbox.Read, w.Reader)
	return repo
}

// SetPolicy commits Repo's policy file.
func (w *World) SetPolicy(policy string) {
	w.Repo.Commit(sandbox.Files{config.RepositoryPaths[0]: policy})
}

// Open opens a pull request by Author in Repo; with no files, one that changes some code.
func (w *World) Open(files sandbox.Files) *sandbox.Pull {
	return w.Repo.Open(sandbox.Proposal{Author: w.Author, Files: files})
}

// Server is one replica in a World.
type Server struct {
	*World
	// App and Store are replaced by Restart.
	App   *app.App
	Store *store.Store
	URL   string

	tb       testing.TB
	settings config.Server
	stop     func()

	mutex  sync.Mutex
	routes http.Handler
	log    bytes.Buffer
}

// Option changes the world or the settings before the replica starts.
type Option func(*World, *config.Server)

// WithPolicy gives Repo a policy file.
func WithPolicy(policy string) Option {
	return func(w *World, _ *config.Server) { w.SetPolicy(policy) }
}

// Start runs a replica in a new World, on an empty database, and returns once it has swept.
// A test that fails prints the replica's log.
func Start(tb testing.TB, options ...Option) *Server {
	tb.Helper()
	s := listen(tb)
	s.World = NewWorld(tb, s.URL)
	s.settings = s.GitHub.Settings(s.URL, config.Database{DatabaseURL: storetest.URL(tb), DataDir: tb.TempDir()})
	for _, option := range options {
		option(s.World, &s.settings)
	}
	s.Installation.Redate()
	s.Restart()
	tb.Cleanup(s.Stop)
	s.Settle()
	return s
}

// Replica starts another replica on the same database, and returns once it has swept. Webhooks still go to the first.
func (s *Server) Replica() *Server {
	s.tb.Helper()
	other := listen(s.tb)
	other.World, other.settings = s.World, s.settings
	other.Restart()
	s.tb.Cleanup(other.Stop)
	other.Settle()
	return other
}

func listen(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{tb: tb}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = server.URL
	tb.Cleanup(func() {
		if server.Close(); tb.Failed() {
			tb.Logf("the log of %s:\n%s", s.URL, s.Log())
		}
	})
	return s
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	routes := s.routes
	s.mutex.Unlock()
	if routes == nil {
		http.Error(w, "The replica is not running.", http.StatusBadGateway)
		return
	}
	routes.ServeHTTP(w, r)
}

func (s *Server) route(routes http.Handler) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.routes = routes
}

// Restart stops the replica if it runs, and starts a new one at the same address. It returns once that has asked for
// its first sweep, so that Settle waits for the sweep too.
func (s *Server) Restart() {
	s.tb.Helper()
	s.Stop()
	var started atomic.Bool
	log := zerolog.New(logWriter{s}).Level(zerolog.DebugLevel).Hook(zerolog.HookFunc(func(_ *zerolog.Event, _ zerolog.Level, message string) {
		if message == "asked for the first sweep" {
			started.Store(true)
		}
	}))
	ctx, cancel := context.WithCancel(log.WithContext(context.Background()))
	facts, err := store.Open(ctx, s.settings.DatabaseURL, s.Clock.Now)
	if err != nil {
		s.tb.Fatal(err)
	}
	madebook, err := app.New(s.settings, facts, nil)
	if err != nil {
		s.tb.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() {
		if err := madebook.Run(ctx); err != nil {
			s.tb.Error(err)
		}
	})
	s.App, s.Store = madebook, facts
	s.route(handlers.Routes(madebook, log))
	s.stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		_ = facts.Close()
	})
	s.Until("the replica has started", started.Load)
}

// LoseDatabase stops the replica's work and closes its database, while it goes on answering requests.
func (s *Server) LoseDatabase() { s.stop() }

// Stop shuts the replica down. Its address answers 502 until Restart.
func (s *Server) Stop() {
	if s.route(nil); s.stop != nil {
		s.stop()
	}
}

type logWriter struct{ server *Server }

func (w logWriter) Write(line []byte) (int, error) {
	w.server.mutex.Lock()
	defer w.server.mutex.Unlock()
	return w.server.log.Write(line)
}

// Log is all that the replica has logged, debug lines included.
func (s *Server) Log() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.log.String()
}
