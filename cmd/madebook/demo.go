package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/palantir/go-githubapp/githubapp"
	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers"
)

type demoCommand struct {
	Listen string `default:"127.0.0.1:0" placeholder:"HOST:PORT" help:"The loopback address to serve the pages on. The default is a free port."`
	Exit   bool   `help:"Stop after the story, instead of serving the pages."`
}

func (c *demoCommand) Run(ctx context.Context, term *terminal) error {
	// Closing the terminal must remove the data too.
	ctx, release := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer release()
	listener, err := listenOnLoopback(ctx, c.Listen)
	if err != nil {
		return fmt.Errorf("%w; without --listen, the demo takes a free port", err)
	}
	defer func() { _ = listener.Close() }()
	githubListener, err := listenOnLoopback(ctx, "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer func() { _ = githubListener.Close() }()
	folder, err := os.MkdirTemp("", "madebook-demo-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	database := config.Database{DataDir: folder}
	if err := database.Resolve(); err != nil {
		return err
	}
	clock := &sandbox.Clock{}
	clock.Advance(-demoWeeks * demoWeek)
	facts, err := store.Open(ctx, database.DatabaseURL, clock.Now)
	if err != nil {
		return err
	}
	defer func() { _ = facts.Close() }()

	address := "http://" + listener.Addr().String()
	github := sandbox.New(sandbox.Options{URL: "http://" + githubListener.Addr().String(), Now: clock.Now})
	github.Register(address+githubapp.DefaultWebhookRoute, address+admin.CallbackPath)
	madebook, err := app.New(github.Settings(address, database), facts, nil)
	if err != nil {
		return err
	}

	log := zerolog.New(term.err).Level(zerolog.ErrorLevel).With().Timestamp().Logger()
	running, stop := context.WithCancel(log.WithContext(ctx))
	defer stop()
	// GitHub outlives the server, whose last jobs still call it.
	githubServer := &http.Server{Handler: github, ReadHeaderTimeout: serverTimeout}
	var serving sync.WaitGroup
	serving.Go(func() { _ = githubServer.Serve(githubListener) }) // A failure shows as the server's calls failing.
	defer serving.Wait()
	defer func() { _ = githubServer.Close() }()

	group, running := errgroup.WithContext(running)
	group.Go(func() error { return serve(running, listener, madebook, handlers.Routes(madebook, log)) })
	group.Go(func() error {
		story := &demo{out: term.out, github: github, madebook: madebook, facts: facts, clock: clock, serving: !c.Exit}
		if err := story.tell(running); err != nil {
			return err
		}
		if c.Exit {
			stop()
			return nil
		}
		story.heading("See it in your browser")
		story.say("Sign in as any of the demo people. Ctrl-C stops the demo and removes its data.\n\n  %s\n", address)
		return story.unheard
	})
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

// listenOnLoopback refuses any other address, since anyone who reaches the demo can sign in as its admin.
func listenOnLoopback(ctx context.Context, address string) (net.Listener, error) {
	host, _, err := net.SplitHostPort(address)
	parsed, _ := netip.ParseAddr(host)
	if loopback := host == "localhost" || parsed.IsLoopback(); err != nil || !loopback {
		return nil, fmt.Errorf("the demo serves on loopback only: give an address such as 127.0.0.1:8080, not %q", address)
	}
	return new(net.ListenConfig).Listen(ctx, "tcp", address)
}
