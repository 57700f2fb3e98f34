package admin

import (
	"context"
	"fmt"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/store"
)

// Restored counts what AfterRestore ended.
type Restored struct {
	Attestations int `json:"attestations"`
	Overrides    int `json:"overrides"`
	Tokens       int `json:"tokens"`
}

// AfterRestore ends whatever a person may have taken back since a backup was made, and GitHub
// cannot tell of: explicit attestations, overrides, sign-ins and, unless they are to be kept, tokens. It is safe to repeat.
func AfterRestore(ctx context.Context, facts *store.Store, keepTokens bool) (ended Restored, err error) {
	if ended, err = endSignatures(ctx, facts); err != nil {
		return ended, fmt.Errorf("ending attestations and overrides: %w", err)
	}
	if err := facts.EndSignIns(ctx); err != nil {
		return ended, fmt.Errorf("ending sign-ins: %w", err)
	}
	if keepTokens {
		return ended, nil
	}
	tokens, err := facts.Tokens(ctx)
	if err != nil {
		return ended, fmt.Errorf("listing tokens: %w", err)
	}
	for _, token := range tokens {
		if token.State(facts.Now()) != fact.TokenActive {
			continue
		}
		if err := facts.RevokeToken(ctx, token.ID); err != nil {
			return ended, fmt.Errorf("revoking token %s: %w", token.ID, err)
		}
		ended.Tokens++
	}
	return ended, nil
}

// endSignatures ends attestations and overrides. It covers closed missions and former heads too, since either
// can come back.
func endSignatures(ctx context.Context, facts *store.Store) (ended Restored, err error) {
	commits, err := facts.AttestedCommits(ctx)
	if err != nil {
		return ended, err
	}
	for _, each := range commits {
		repo, err := facts.Repo(ctx, each.Repo)
		if err != nil {
			return ended, err
		}
		entries, err := facts.Entries(ctx, each.Mission, each.Commit)
		if err != nil {
			return ended, err
		}
		for _, signed := range fact.StandingAttestations(entries) {
			lapse := fact.Withdrawal(signed)
			lapse.Attestation.Restored = true
			if err := facts.SaveWithdrawal(ctx, repo.Repo, each.Mission, lapse, ""); err != nil {
				return ended, err
			}
			ended.Attestations++
		}
		for _, given := range fact.StandingOverrides(entries) {
			ending, nonce := fact.EndOverride(given, fact.OverrideRestored)
			if err := facts.SaveWithdrawal(ctx, repo.Repo, each.Mission, ending, nonce); err != nil {
				return ended, err
			}
			ended.Overrides++
		}
	}
	return ended, nil
}
