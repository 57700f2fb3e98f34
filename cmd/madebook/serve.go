package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers"
	"github.com/madebook/madebook/handlers/web"
)

// shutdownFor is how long requests under way get to end once the server is told to stop.
const shutdownFor = 3 * time.Second

// heapFloor spaces out garbage collections. The live heap is a few megabytes, so they would come every few hundred
// webhooks. With 16 pull requests in flight it saves 3 to 8% of the CPU, and adds about 16 MB to the peak memory.
const heapFloor = 16 << 20

type serveCommand struct {
	config.Server `embed:""`
}

func (c *serveCommand) Run(ctx context.Context, term *terminal) error {
	if err := resolveServer(&c.Server); err != nil {
		return err
	}
	defer runtime.KeepAlive(make([]byte, heapFloor))
	level, _ := zerolog.ParseLevel(c.LogLevel)
	log := zerolog.New(term.err).Level(level).With().Timestamp().Logger()
	facts, err := openStoreToServe(ctx, &c.Database)
	if err != nil {
		return err
	}
	defer func() { _ = facts.Close() }()
	listener, err := listen(ctx, &c.Server)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	ctx = log.WithContext(ctx)
	start := func(settings config.Server) (*app.App, http.Handler, error) {
		madebook, err := app.New(settings, facts, nil)
		if err != nil {
			return nil, nil, err
		}
		if settings.WebhookSecret == "" {
			log.Warn().Msg("GITHUB_APP_WEBHOOK_SECRET is not set: the hook is closed, and the sweep is the only feed")
		}
		if settings.SigningKey == "" {
			log.Warn().Msg("MADEBOOK_SIGNING_KEY_FILE is not set: records are chained, but not signed. madebook keygen makes a key")
		}
		log.Info().Str("address", listener.Addr().String()).Str("public_url", settings.PublicURL).Msg("serving")
		return madebook, handlers.Routes(madebook, log), nil
	}
	if c.Absent() {
		return c.setUp(ctx, term, listener, start)
	}
	madebook, routes, err := start(c.Server)
	if err != nil {
		return err
	}
	return serve(ctx, listener, madebook, routes)
}

// setUp serves the set-up pages until they have created the App, and from then on that App.
func (c *serveCommand) setUp(
	ctx context.Context, term *terminal, listener net.Listener, start func(config.Server) (*app.App, http.Handler, error),
) error {
	setup, err := admin.NewSetup(c.Server, nil)
	if err != nil {
		return fmt.Errorf("GITHUB_APP_INTEGRATION_ID and GITHUB_APP_PRIVATE_KEY are not set, and %w", err)
	}
	created := make(chan *app.App, 1)
	pages := web.NewSetup(setup, *zerolog.Ctx(ctx), func(settings config.Server) (http.Handler, error) {
		madebook, routes, err := start(settings)
		if err == nil {
			created <- madebook
		}
		return routes, err
	})
	_, _ = fmt.Fprintf(term.out, "Madebook has no GitHub App yet. To create one on %s, open this link. "+
		"It works once.\n\n  %s\n\n", c.WebURL, pages.Link())
	return serveWhile(ctx, listener, pages, func(ctx context.Context) error {
		select {
		case <-ctx.Done():
			return nil
		case madebook := <-created:
			_, _ = fmt.Fprintf(term.out, "The App is created, and its credentials are in %s. "+
				"Back that file up: GitHub does not show them again.\n"+
				"Back up the key that signs the audit records with it. Unless you gave one, it is %s.\n",
				c.CredentialsFile(), c.SavedSigningKey())
			return madebook.Run(ctx)
		}
	})
}

// listen opens the port, and makes its address the public one where none is set.
func listen(ctx context.Context, settings *config.Server) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", settings.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with MADEBOOK_LISTEN or --listen", err)
	}
	if address, ok := listener.Addr().(*net.TCPAddr); ok && settings.PublicURL == "" {
		settings.PublicURL = "http://" + address.String()
		if address.IP.IsUnspecified() {
			settings.PublicURL = fmt.Sprintf("http://localhost:%d", address.Port)
		}
	}
	return listener, nil
}

// serve runs a replica until ctx ends.
func serve(ctx context.Context, listener net.Listener, madebook *app.App, routes http.Handler) error {
	return serveWhile(ctx, listener, routes, madebook.Run)
}

// serveWhile answers requests and does work, until ctx ends or either fails.
func serveWhile(ctx context.Context, listener net.Listener, routes http.Handler, work func(context.Context) error) error {
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return work(ctx) })
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownFor)
		defer cancel()
		if server.Shutdown(grace) != nil {
			return server.Close()
		}
		return nil
	})
	return group.Wait()
}
