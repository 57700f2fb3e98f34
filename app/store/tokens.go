package store

import (
	"context"
	"errors"
	"strings"

	"github.com/madebook/madebook/app/fact"
)

func (s session) tokens(where string, args ...any) ([]fact.Token, error) {
	var rows []struct {
		ID              fact.TokenID        `db:"id"`
		Name            string              `db:"name"`
		Kind            fact.TokenKind      `db:"kind"`
		Scope           fact.Scope          `db:"scope"`
		Installation    fact.InstallationID `db:"installation_id"`
		Repo            fact.RepoID         `db:"repo_id"`
		CreatedBy       string              `db:"created_by"`
		CreatedAt       int64               `db:"created_at"`
		ExpiresAt       int64               `db:"expires_at"`
		RevokedAt       int64               `db:"revoked_at"`
		Prefix          string              `db:"prefix"`
		UsedAt          int64               `db:"used_at"`
		AccessChangedAt int64               `db:"access_changed_at"`
	}
	if err := s.list(&rows, `SELECT id, name, kind, scope, installation_id, repo_id, created_by, created_at, expires_at,
		revoked_at, prefix, used_at, access_changed_at FROM tokens`+where, args...); err != nil {
		return nil, err
	}
	tokens := make([]fact.Token, len(rows))
	for i, row := range rows {
		tokens[i] = fact.Token{
			ID: row.ID, Name: row.Name, Kind: row.Kind, Scope: row.Scope,
			Installation: row.Installation, Repo: row.Repo, CreatedBy: row.CreatedBy,
			CreatedAt: fromMillis(row.CreatedAt), ExpiresAt: fromMillis(row.ExpiresAt), RevokedAt: fromMillis(row.RevokedAt),
			Prefix: row.Prefix, UsedAt: fromMillis(row.UsedAt), AccessChangedAt: fromMillis(row.AccessChangedAt),
		}
	}
	return tokens, nil
}

// Tokens lists every token, newest first.
func (s *Store) Tokens(ctx context.Context) ([]fact.Token, error) {
	return s.read(ctx).tokens(` ORDER BY created_at DESC, id`)
}

// Token finds a token by its id.
func (s *Store) Token(ctx context.Context, id fact.TokenID) (fact.Token, error) {
	return only(s.read(ctx).tokens(` WHERE id = ?`, text(string(id))))
}

// TokenByHash finds a token by the hash of its secret.
func (s *Store) TokenByHash(ctx context.Context, hash string) (fact.Token, error) {
	return only(s.read(ctx).tokens(` WHERE hash = ?`, hash))
}

// SaveToken stores a new token, with its scope not yet bound. It changes nothing if the id is taken.
func (s *Store) SaveToken(ctx context.Context, token fact.Token, hash string) error {
	return s.write(ctx, 0, func(t *tx) error {
		return t.do(`INSERT INTO tokens (id, hash, name, kind, scope, created_by, created_at, expires_at, prefix)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
			token.ID, hash, text(token.Name), token.Kind, token.Scope, text(token.CreatedBy),
			toMillis(token.CreatedAt), toMillis(token.ExpiresAt), token.Prefix)
	})
}

// BindToken ties a token's scope to the ids that its names have now, as far as those are known. An id once set never changes.
func (s *Store) BindToken(ctx context.Context, token fact.Token) (fact.Token, error) {
	installation, repo, err := s.scopeIDs(ctx, token)
	unchanged := installation == token.Installation && repo == token.Repo
	if err != nil || unchanged {
		return token, err
	}
	if err := s.write(ctx, 0, func(t *tx) error {
		return t.do(`UPDATE tokens SET installation_id = ?, repo_id = ? WHERE id = ? AND installation_id = ? AND repo_id = ?`,
			installation, repo, token.ID, token.Installation, token.Repo)
	}); err != nil {
		return token, err
	}
	return s.Token(ctx, token.ID)
}

func (s *Store) scopeIDs(ctx context.Context, token fact.Token) (fact.InstallationID, fact.RepoID, error) {
	installation := token.Installation
	if installation == 0 {
		named, err := s.read(ctx).installations(` WHERE LOWER(account) = ? AND active = 1 ORDER BY id DESC`,
			strings.ToLower(token.Scope.Owner()))
		if err != nil || len(named) == 0 {
			return 0, 0, err
		}
		installation = named[0].ID
	}
	if !token.Scope.OneRepository() {
		return installation, 0, nil
	}
	repo, err := s.RepoNamed(ctx, string(token.Scope))
	elsewhere := err == nil && repo.Installation != installation
	if elsewhere || errors.Is(err, ErrNotFound) {
		return installation, 0, nil
	}
	return installation, repo.ID, err
}

// RevokeToken ends a token for good. Revoking it again changes nothing.
func (s *Store) RevokeToken(ctx context.Context, id fact.TokenID) error {
	return s.write(ctx, 0, func(t *tx) error {
		return t.do(`UPDATE tokens SET revoked_at = ? WHERE id = ? AND revoked_at = 0`, t.millis(), text(string(id)))
	})
}

// SaveTokenUse records that a token was used just now, and the start of its secret.
func (s *Store) SaveTokenUse(ctx context.Context, id fact.TokenID, prefix string) error {
	return s.write(ctx, 0, func(t *tx) error {
		return t.do(`UPDATE tokens SET used_at = ?, prefix = ? WHERE id = ?`, t.millis(), prefix, id)
	})
}

// SaveMakerChange marks the tokens that a person made in an installation, or with "" everyone's, so that every
// replica asks GitHub about their makers again.
func (s *Store) SaveMakerChange(ctx context.Context, installation fact.InstallationID, login string) error {
	return s.write(ctx, 0, func(t *tx) error {
		return t.do(`UPDATE tokens SET access_changed_at = ? WHERE installation_id = ? AND ? IN ('', LOWER(created_by))`,
			t.millis(), installation, text(strings.ToLower(login)))
	})
}
