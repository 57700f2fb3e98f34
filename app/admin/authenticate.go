package admin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/timing"
)

// recordUseEvery keeps a busy token from costing a write for each call.
const recordUseEvery = time.Minute

// Authenticate finds the token that a secret belongs to. It is Unauthenticated for one that is unknown, expired or
// revoked, or whose maker can no longer write to its repository.
func (s *Service) Authenticate(ctx context.Context, secret string) (fact.Token, error) {
	token, err := s.store.TokenByHash(ctx, hashSecret(secret))
	if errors.Is(err, store.ErrNotFound) {
		return fact.Token{}, apperr.New(apperr.Unauthenticated, "the token is not valid")
	} else if err != nil {
		return fact.Token{}, err
	}
	now := s.store.Now()
	if state := token.State(now); state != fact.TokenActive {
		return fact.Token{}, apperr.New(apperr.Unauthenticated, "the token is not valid: it is %s", state)
	}
	if !token.Bound() {
		if token, err = s.store.BindToken(ctx, token); err != nil {
			return fact.Token{}, err
		}
	}
	if suspended, err := s.Suspended(ctx, token); err != nil {
		return fact.Token{}, err
	} else if suspended {
		return fact.Token{}, apperr.New(apperr.Unauthenticated,
			"the token is not valid: %s, who made it, no longer has write access to its repository", token.CreatedBy)
	}
	if now.Sub(token.UsedAt) >= recordUseEvery {
		if err := s.store.SaveTokenUse(ctx, token.ID, secret[:shownPrefixLength]); err != nil {
			zerolog.Ctx(ctx).Warn().Err(err).Msg("a token's use could not be recorded")
		}
	}
	return token, nil
}

// Suspended reports whether a token's maker has lost write access to its repository. Such a token is refused, not
// revoked, so that one wrong answer from GitHub destroys nothing.
func (s *Service) Suspended(ctx context.Context, token fact.Token) (bool, error) {
	maker := token.Maker()
	if maker == "" || !token.Bound() {
		return false, nil
	}
	// A webhook about the maker changes the key at once. Reads can lag it, so the key goes on changing each second
	// until they have caught up.
	now := s.store.Now().Unix()
	caughtUp := token.AccessChangedAt.Add(timing.UsualLag + time.Second).Unix()
	key := fmt.Sprint(token.Repo, " ", maker, " ", token.AccessChangedAt.UnixMilli(), " ", min(now, caughtUp))
	return s.suspensions.Get(ctx, key, func(ctx context.Context) (bool, error) {
		repo, err := s.store.Repo(ctx, token.Repo)
		if err != nil || !repo.Active {
			// Everything in an inactive repository is NotFound already.
			return false, err
		}
		answer, err := s.reader.Client(repo).People(ctx, repo.Repo, fact.Questions{Access: []string{maker}})
		if err != nil {
			return false, apperr.FromGitHub(err)
		}
		return !answer.Access[maker].CanWrite(), nil
	})
}
