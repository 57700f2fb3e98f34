package web

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/config"
)

// pullOnly ends the state of an App whose hook is inactive.
const pullOnly = "-pull"

// Setup is everything that a server without credentials serves. Once the App exists, it passes each request on to that.
type Setup struct {
	setup *admin.Setup
	start func(config.Server) (http.Handler, error)
	log   zerolog.Logger
	// key opens the pages. state goes to GitHub and comes back, so it opens nothing else.
	key, state string

	finishing sync.Mutex
	serving   atomic.Pointer[http.Handler]
}

// NewSetup returns the set-up pages. start is given the settings with the new App's credentials, and returns that App's routes.
func NewSetup(setup *admin.Setup, log zerolog.Logger, start func(config.Server) (http.Handler, error)) *Setup {
	s := &Setup{setup: setup, start: start, log: log, key: rand.Text(), state: rand.Text()}
	mux := http.NewServeMux()
	mountAssets(mux)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "not ready: the GitHub App has not been set up", http.StatusServiceUnavailable)
	})
	mux.Handle("GET /setup", s.page(s.choose))
	mux.Handle("GET /setup/review", s.page(s.review))
	mux.Handle("GET "+admin.CreatedPath, s.page(s.created))
	mux.Handle("/", s.page(func(w http.ResponseWriter, _ *http.Request) error {
		return render(w, http.StatusServiceUnavailable, "problem", frame{}, problem{
			Title: "Madebook is not set up yet", Message: "Open the one-time link that madebook serve printed when it started.",
		})
	}))
	s.serving.Store(new(http.Handler(mux)))
	return s
}

// Link is the one-time address that opens set-up. Whoever has it chooses the App, so it must not be logged.
func (s *Setup) Link() string { return s.setup.Settings().PublicURL + "/setup?key=" + s.key }

// ServeHTTP implements http.Handler.
func (s *Setup) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	(*s.serving.Load()).ServeHTTP(w, r)
}

func (s *Setup) page(serve func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		secure(w)
		if err := serve(w, r); err != nil {
			s.log.Error().Err(err).Msg("a set-up page failed")
			http.Error(w, "Something went wrong. The server's log says what.", http.StatusInternalServerError)
		}
	})
}

func wrongLink(w http.ResponseWriter) error {
	return render(w, http.StatusNotFound, "problem", frame{}, problem{
		Title:   "That set-up link does not work",
		Message: "The server prints a new one each time it starts. Copy the whole of the latest.",
	})
}

type choosePage struct {
	Key, WebURL, PublicURL, SweepInterval string
	Organisation, Message                 string
	OnLoopback, Firewall                  bool
}

func (s *Setup) choose(w http.ResponseWriter, r *http.Request) error {
	if !same(r.FormValue("key"), s.key) {
		return wrongLink(w)
	}
	return s.showChoices(w, r, http.StatusOK, "")
}

func (s *Setup) showChoices(w http.ResponseWriter, r *http.Request, status int, message string) error {
	settings := s.setup.Settings()
	return render(w, status, "setup", frame{}, choosePage{
		Key:           s.key,
		WebURL:        settings.WebURL,
		PublicURL:     settings.PublicURL,
		SweepInterval: interval(settings.SweepInterval),
		Organisation:  r.FormValue("organisation"),
		Message:       message,
		OnLoopback:    s.setup.OnLoopback(),
		Firewall:      r.FormValue("firewall") != "",
	})
}

func (s *Setup) review(w http.ResponseWriter, r *http.Request) error {
	if !same(r.FormValue("key"), s.key) {
		return wrongLink(w)
	}
	manifest, target, err := s.setup.Plan(r.FormValue("organisation"), r.FormValue("firewall") == "")
	if message, status, refused := refusal(err); refused {
		return s.showChoices(w, r, status, message)
	} else if err != nil {
		return err
	}
	text, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	state := s.state
	if !manifest.Hook.Active {
		state += pullOnly
	}
	// Browsers hold a form's redirects to the policy too, and GitHub may send an owner on to any identity provider.
	w.Header().Set("Content-Security-Policy", contentPolicy(s.setup.Settings().WebURL+"/ https:"))
	return render(w, http.StatusOK, "review", frame{}, struct {
		Manifest           admin.AppManifest
		JSON, Target, Back string
	}{manifest, string(text), target + "?state=" + state, "/setup?" + r.URL.Query().Encode()})
}

// created is where GitHub sends the browser with the code for the new App's credentials.
func (s *Setup) created(w http.ResponseWriter, r *http.Request) error {
	s.finishing.Lock()
	defer s.finishing.Unlock()
	state, inactive := strings.CutSuffix(r.FormValue("state"), pullOnly)
	if !same(state, s.state) {
		return render(w, http.StatusNotFound, "problem", frame{}, problem{
			Title: "This server did not start that set-up",
			Message: "It may have been restarted since. If GitHub has created an App, delete it in GitHub's developer settings; " +
				"then open the link that the server printed last.",
		})
	}
	if s.start != nil {
		if err := s.finish(r, !inactive); err != nil {
			s.log.Warn().Err(err).Msg("set-up could not finish")
			return render(w, http.StatusBadGateway, "problem", frame{}, problem{
				Title: "Set-up could not finish",
				Message: "What went wrong: " + err.Error() + ". GitHub keeps a new App's credentials ready for an hour, so try again. " +
					"If that does not work, delete the App in GitHub's developer settings, and open the set-up link again.",
				Links: []link{
					{
						Text: "Try again",
						URL: admin.CreatedPath + "?" + url.Values{
							"code":  {r.FormValue("code")},
							"state": {r.FormValue("state")},
						}.Encode(),
					},
				},
			})
		}
	}
	http.Redirect(w, r, "/install", http.StatusSeeOther)
	return nil
}

func (s *Setup) finish(r *http.Request, webhooks bool) error {
	settings, err := s.setup.Finish(r.Context(), r.FormValue("code"), webhooks)
	if err != nil {
		return err
	}
	routes, err := s.start(settings)
	if err != nil {
		return err
	}
	s.start = nil
	s.serving.Store(&routes)
	return nil
}
