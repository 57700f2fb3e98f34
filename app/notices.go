package app

import (
	"context"
	"time"

	"github.com/rcrowley/go-metrics"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/notify"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/reconcile"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/timing"
)

// handleNotices has each notice counted and, where there is an address, posted.
func (a *App) handleNotices() {
	counters := map[fact.NoticeType]metrics.Counter{
		fact.InterveneNotice: metrics.GetOrRegisterCounter("madebook.interventions", a.Metrics),
		fact.OverrideNotice:  metrics.GetOrRegisterCounter("madebook.overrides", a.Metrics),
		fact.BypassNotice:    metrics.GetOrRegisterCounter("madebook.bypasses", a.Metrics),
	}
	notices := store.Notices{Post: a.Settings.NotifyURL != "", Count: func(kind fact.NoticeType) { counters[kind].Inc(1) }}
	a.store.HandleNotices(notices)
	// Without an address the job still ends, or what was pending when that was unset would be a backlog for ever.
	post := func(context.Context, reconcile.Task) (never time.Time, err error) { return never, nil }
	if notices.Post {
		poster := notify.New(a.store, &a.Settings, a.Missions.URL)
		post = func(ctx context.Context, _ reconcile.Task) (time.Time, error) { return poster.Run(ctx) }
	}
	backoff := queue.Backoff{First: timing.FirstRetry, Limit: timing.SlowRetry}
	a.reconciler.Handle(store.NotifyJob, reconcile.Job{Run: post, Backoff: backoff})
}

func (a *App) measureHolds(ctx context.Context) error {
	holds, err := a.store.Holds(ctx)
	if err != nil {
		return err
	}
	for _, hold := range fact.Holds() {
		metrics.GetOrRegisterGauge("madebook.holds[by:"+string(hold)+"]", a.Metrics).Update(holds[hold])
	}
	return nil
}
