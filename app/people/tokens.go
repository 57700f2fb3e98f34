package people

import (
	"context"
	"slices"
	"strings"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// TokenRow is a token in a repository's list.
type TokenRow struct {
	fact.Token
	// Suspended is set while its maker has no write access.
	Suspended bool
}

// RepoTokens lists the tokens of the repository "owner/name" to a person with write access.
// Those for a whole account are the operator's, and are left out.
func (s *Service) RepoTokens(ctx context.Context, session Session, name string) (VisibleRepo, []TokenRow, error) {
	repo, err := s.VisibleRepo(ctx, session, name)
	if err == nil {
		err = mayWrite(repo)
	}
	if err != nil {
		return repo, nil, err
	}
	tokens, err := s.store.RepoTokens(ctx, repo.Repo)
	rows := make([]TokenRow, len(tokens))
	// The list is still shown where GitHub does not answer: it may carry a new token's secret.
	var unanswered error
	for i, token := range tokens {
		rows[i].Token = token
		othersToken := !strings.EqualFold(token.CreatedBy, session.Account.Login)
		if othersToken && unanswered == nil && token.State(s.Now()) == fact.TokenActive {
			rows[i].Suspended, unanswered = s.admin.Suspended(ctx, token)
		}
	}
	return repo, rows, err
}

// checkWriteByName is checkWrite for the repository "owner/name".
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
	asked.Scope, asked.CreatedBy, asked.Key = fact.Scope(visible.FullName()), account.Login, session.Token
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
