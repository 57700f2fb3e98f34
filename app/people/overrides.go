package people

import (
	"context"
	"slices"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/missions"
	"github.com/madebook/madebook/gate"
)

// WithdrawOverride takes back a person's own override. Like Withdraw, it only tightens the gate and asks GitHub nothing.
func (s *Service) WithdrawOverride(ctx context.Context, session Session, target Target) error {
	mission, repo, err := s.missions.Locate(ctx, missions.Ref{ID: target.Mission})
	if err != nil {
		return err
	}
	entries, err := s.entriesOn(ctx, mission.ID, target.Commit)
	if err != nil {
		return err
	}
	given, found := fact.StandingOverrideBy(entries, session.Account)
	if found && mission.State != gate.Shipped {
		ending, nonce := fact.EndOverride(given, fact.OverrideWithdrawn)
		return s.store.SaveWithdrawal(ctx, repo.Repo, mission.ID, ending, nonce)
	}
	endedTheirs := func(entry fact.Entry) bool { return entry.OverrideEnded != nil && entry.By.Is(session.Account) }
	if !found && slices.ContainsFunc(entries, endedTheirs) {
		return nil
	}
	return s.refuseWithdrawal(ctx, session, repo, found, "override")
}

// hasOverridden reports whether a person has an override on the head that they can withdraw.
func hasOverridden(facts *decide.Facts, who gate.Account) bool {
	_, found := fact.StandingOverrideBy(facts.Overrides(), who)
	return found
}
