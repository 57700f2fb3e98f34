package sweep

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/safe"
)

const (
	// mostRedeliveries and redeliveriesAtOnce keep well within the App's own quota. The sweep finds the rest.
	mostRedeliveries   = 200
	redeliveriesAtOnce = 8
	// lookBack is how old a failed delivery may be. An earlier sweep has dealt with older ones, or the next will.
	lookBack = time.Hour
)

// shuttingEvents can shut one commit's gate, most likely first. Their facts have an order of their own, so a late one
// does no harm. That is not true of a change to a team.
var shuttingEvents = []string{"pull_request_review", "pull_request", "status", "check_run", "workflow_run"}

// harmlessActions leave no green check on an open pull request's head.
var harmlessActions = []string{"opened", "synchronize", "closed"}

// Redeliver has GitHub send again the webhooks that no replica stored, where they may shut a green gate. After a
// restart that takes a few calls, where a sweep of thousands of pull requests takes minutes.
func (s *Sweeper) Redeliver(ctx context.Context) error {
	repos, err := s.Store.ReposWithGreenGates(ctx)
	if err != nil || len(repos) == 0 {
		return err
	}
	green := make(map[fact.RepoID]bool, len(repos))
	for _, id := range repos {
		green[id] = true
	}
	failed, listErr := s.Host.FailedDeliveries(ctx, s.Store.Now().Add(-lookBack))
	failed = slices.DeleteFunc(failed, func(each githost.Delivery) bool {
		harmless := each.Event == "pull_request" && slices.Contains(harmlessActions, each.Action)
		return harmless || !green[each.Repo] || !slices.Contains(shuttingEvents, each.Event)
	})
	slices.SortStableFunc(failed, func(a, b githost.Delivery) int {
		return slices.Index(shuttingEvents, a.Event) - slices.Index(shuttingEvents, b.Event)
	})
	group, _ := safe.NewGroup(ctx)
	group.SetLimit(redeliveriesAtOnce)
	for _, each := range failed[:min(len(failed), mostRedeliveries)] {
		group.Go(func() error { return s.Host.Redeliver(ctx, each.ID) })
	}
	return cmp.Or(group.Wait(), listErr)
}
