package people

import (
	"context"
	"slices"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// RepoTokens lists the tokens of the repository "owner/name" to a person with write access.
// Those for a whole account are the operator's, and are left out.
func (s *Service) RepoTokens(ctx context.Context, session Session, name string) (VisibleRepo, []fact.Token, error) {
	visible, err := s.VisibleRepo(ctx, session, name)
	if err == nil {
		err = mayWrite(visible)
	}
	if err != nil {
		return visible, nil, err
	}
	tokens, err := s.store.RepoTokens(ctx, visible.Repo)
	return visible, tokens, err
}

// checkWriteByName is confirm for the repository "owner/name", where the person must have write access.
func (s *Service) checkWriteByName(ctx context.Context, session Session, name string) (gate.Account, VisibleRepo, error) {
	repo, err := s.store.RepoNamed(ctx, name)
	if err != nil {
		return gate.Account{}, VisibleRepo{}, err
	}
	return s.checkWrite(ctx, session, repo)
}

// CreateToken makes a token for the repository "owner/name" alone, whatever scope was asked for, and returns its secret.
func (s *Service) CreateToken(ctx context.Context, session Session, name string, asked admin.TokenRequest) (string, error) {
	account, visible, err := s.checkWriteByName(ctx, session, name)
	if err != nil {
		return "", err
	}
	asked.Scope, asked.CreatedBy = fact.Scope(visible.FullName()), account.Login
	_, secret, err := s.tokens.Create(ctx, asked)
	return secret, err
}

// RevokeToken revokes one of the tokens that RepoTokens lists.
func (s *Service) RevokeToken(ctx context.Context, session Session, name string, id fact.TokenID) error {
	_, visible, err := s.checkWriteByName(ctx, session, name)
	if err != nil {
		return err
	}
	tokens, err := s.store.RepoTokens(ctx, visible.Repo)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(tokens, func(token fact.Token) bool { return token.ID == id }) {
		return apperr.ErrNotFound
	}
	_, err = s.tokens.Revoke(ctx, id)
	return err
}
