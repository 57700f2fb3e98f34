// Package app puts one replica of Madebook together: the four services, and the reconciler that runs behind them.
package app

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"runtime"
	"sync"
	"time"

	"github.com/rcrowley/go-metrics"
	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/audit"
	"github.com/madebook/madebook/app/events"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/impact"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/missions"
	"github.com/madebook/madebook/app/people"
	"github.com/madebook/madebook/app/reconcile"
	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/config"
)

// App is one replica of Madebook.
type App struct {
	Settings config.Server
	Metrics  metrics.Registry

	Events      *events.Service
	Missions    *missions.Service
	People      *people.Service
	Admin       *admin.Service
	Deployments *audit.Deployments
	Tokens      admin.Tokens

	store      *store.Store
	reconciler *reconcile.Reconciler
}

// New puts a replica together from resolved settings. A nil transport is the network. It makes no call until Run.
func New(settings config.Server, facts *store.Store, transport http.RoundTripper) (*App, error) {
	a := &App{Settings: settings, Metrics: metrics.NewRegistry(), store: facts}
	host, err := githost.New(githost.Options{
		CheckName:        settings.CheckName,
		RESTURL:          settings.RESTURL,
		GraphQLURL:       settings.GraphQLURL,
		AppID:            settings.AppID,
		PrivateKey:       []byte(settings.PrivateKey),
		PolicyRepository: settings.PolicyRepository,
		Metrics:          a.Metrics,
		Now:              facts.Now,
		Transport:        transport,
		SpendTime:        facts.SpendGraphQLTime,
		Paused: func(ctx context.Context, id fact.InstallationID, pause fact.Pause) {
			zerolog.Ctx(ctx).Warn().Err(facts.SavePause(ctx, id, pause)).Msg("GitHub's rate limit was reached")
		},
	})
	if err != nil {
		return nil, fmt.Errorf("GITHUB_APP_PRIVATE_KEY: %w", err)
	}
	a.Deployments = &audit.Deployments{Store: facts, PublicURL: settings.PublicURL, WebURL: settings.WebURL}
	if settings.SigningKey != "" {
		if a.Deployments.Key, err = record.ParsePrivateKey([]byte(settings.SigningKey)); err != nil {
			return nil, fmt.Errorf("the signing key, from MADEBOOK_SIGNING_KEY, its _FILE or the data folder: %w", err)
		}
		facts.SignWith(a.Deployments.Key)
	}
	reader := loader.New(facts, host)
	a.Missions = missions.New(facts, reader, settings.PublicURL)
	a.reconciler = reconcile.New(facts, host, reader, reconcile.Options{
		CheckName: settings.CheckName, SweepInterval: settings.SweepInterval, Plan: settings.Plan,
		MissionURL: a.Missions.URL, Serves: a.Settings.Serves, Metrics: a.Metrics,
	})
	a.reconciler.Handle(store.ImpactJob, reconcile.Job{Run: impact.New(facts, reader).Run, Background: true})
	a.handleNotices()
	a.Events = events.New(facts, host, a.reconciler)
	a.Admin = admin.New(&a.Settings, facts, host, reader)
	a.Tokens = admin.NewTokens(facts)
	a.People = people.New(people.Options{
		Settings: &a.Settings, Store: facts, Host: host, Reader: reader, Missions: a.Missions, Admin: a.Admin, Tokens: a.Tokens,
	})
	return a, nil
}

// Run verifies and publishes until ctx ends.
func (a *App) Run(ctx context.Context) error {
	context.AfterFunc(ctx, a.Missions.StopWaiting)
	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer cancel()
	background.Go(func() { a.Admin.Run(ctx) })
	return a.reconciler.Run(ctx)
}

// Ready reports whether a webhook could be stored now.
func (a *App) Ready(ctx context.Context) error { return a.store.Ready(ctx) }

// Measure brings the gauges up to date.
func (a *App) Measure(ctx context.Context) error {
	metrics.GetOrRegisterGauge("madebook.goroutines", a.Metrics).Update(int64(runtime.NumGoroutine()))
	metrics.GetOrRegisterGauge("madebook.agents.waiting", a.Metrics).Update(int64(a.Missions.Waiting()))
	up := metrics.GetOrRegisterGauge("madebook.database.up", a.Metrics)
	backlog, err := a.store.Backlog(ctx)
	if err = cmp.Or(err, a.store.Fault()); err != nil {
		up.Update(0)
		return err
	}
	up.Update(1)
	var age time.Duration
	if backlog.Rows > 0 {
		age = a.store.Now().Sub(time.UnixMilli(backlog.OldestMillis))
	}
	metrics.GetOrRegisterGauge("madebook.backlog.size", a.Metrics).Update(backlog.Rows)
	metrics.GetOrRegisterGaugeFloat64("madebook.backlog.age.seconds", a.Metrics).Update(age.Seconds())
	return a.measureHolds(ctx)
}
