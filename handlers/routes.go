package handlers

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/palantir/go-baseapp/appmetrics/emitter/prometheus"
	"github.com/palantir/go-githubapp/githubapp"
	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/handlers/api"
	"github.com/madebook/madebook/handlers/bearer"
	"github.com/madebook/madebook/handlers/mcp"
	"github.com/madebook/madebook/handlers/web"
)

// probeTimeout keeps a silent database from making a probe or a scrape hang.
const probeTimeout = 2 * time.Second

// Routes is everything that a replica serves.
func Routes(madebook *app.App, log zerolog.Logger) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST "+githubapp.DefaultWebhookRoute, Webhook(madebook, log))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
		defer cancel()
		if err := madebook.Ready(ctx); err != nil {
			// The cause may name a path or a host, so it stays in the log.
			fault, _, _ := strings.Cut(err.Error(), ":")
			http.Error(w, "not ready: "+fault, http.StatusServiceUnavailable)
			return
		}
		_, _ = w.Write([]byte("ready\n"))
	})
	exported := prometheus.NewHandler(madebook.Metrics, prometheus.Config{TimerQuantiles: []float64{0.5, 0.95, 0.99}})
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if cameThroughProxy(r, madebook.Settings.PublicURL) {
			http.Error(w, "Metrics are not served through a proxy. Scrape each replica directly.", http.StatusForbidden)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
		defer cancel()
		if err := madebook.Measure(ctx); err != nil {
			log.Warn().Err(err).Msg("the backlog could not be measured")
		}
		exported.ServeHTTP(w, r)
	})

	// What agents call.
	guard := bearer.NewGuard(madebook, log, bearer.DefaultRate)
	mux.Handle(api.Prefix+"/", api.Handler(madebook, guard))
	mux.Handle(mcp.Path, mcp.Handler(madebook, guard))

	// The pages.
	web.Mount(mux, madebook, log)

	return mux
}

// cameThroughProxy reports whether a request may be from the public. Madebook speaks plain HTTP, so one
// for an https address has passed a proxy, even if that added no header.
func cameThroughProxy(r *http.Request, publicURL string) bool {
	forwarded := r.Header.Get("Forwarded") + r.Header.Get("X-Forwarded-For") + r.Header.Get("X-Real-IP")
	return forwarded != "" || strings.HasPrefix(publicURL+"/", "https://"+r.Host+"/")
}
