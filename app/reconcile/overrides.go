package reconcile

import (
	"context"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/fact"
)

// endLapsedOverrides records the end of each override that no longer holds, so that it does not come back when its
// giver rejoins a team. The verdict already leaves it out, and a failure here must not keep the gate from shutting.
func (c *run) endLapsedOverrides(ctx context.Context) {
	for _, open := range c.view.Open {
		for _, given := range open.Decision.LapsedOverrides {
			ending, nonce := fact.EndOverride(given, fact.OverrideLapsed)
			if err := c.store.SaveWithdrawal(ctx, c.view.Repo.Repo, open.Facts.Mission.ID, ending, nonce); err != nil {
				zerolog.Ctx(ctx).Warn().Err(err).Msg("could not record that an override has lapsed")
			}
		}
	}
}
