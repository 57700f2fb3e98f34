package reconcile

import (
	"context"
	"errors"
	"fmt"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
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

// recordRulings answers the reviews that ask for an override. Each answer marks the commit, so another run follows.
func (c *run) recordRulings(ctx context.Context) error {
	for _, open := range c.view.Open {
		for _, ruling := range open.Decision.Rulings {
			// One that is heard of late must not waive what shut the gate after it was given.
			if ruling.Granted != nil && c.checks.Enforced.PassedAfter(ruling.SubmittedAt) {
				ruling.Granted, ruling.Refusal = nil, gate.Because(gate.NothingToOverride)
			}
			entry := fact.Entry{Commit: c.sha, By: ruling.By, Override: ruling.Granted}
			if ruling.Granted == nil {
				entry.Command = &fact.Command{Review: ruling.Review, Refused: report.Say(ruling.Refusal)}
			}
			nonce := fmt.Sprint("ruling ", ruling.Review)
			err := c.store.SaveAction(ctx, c.view.Repo.Repo, open.Facts.Mission.ID, open.Facts.Pull.BaseRef, entry, nonce)
			if err != nil && !errors.Is(err, store.ErrMoved) {
				return err
			}
		}
	}
	return nil
}
