package store

import (
	"context"
	"time"

	"github.com/madebook/madebook/app/fact"
)

// SaveSignIn records that a browser is signed in until a time, and forgets those that have run out.
func (s *Store) SaveSignIn(ctx context.Context, id string, until time.Time) error {
	return s.write(ctx, 0, func(t *tx) error {
		if err := t.do(`DELETE FROM sign_ins WHERE expires_at <= ?`, t.millis()); err != nil {
			return err
		}
		return t.do(`INSERT INTO sign_ins (digest, expires_at) VALUES (?, ?)`, fact.Digest(id), until.UnixMilli())
	})
}

// CheckSignIn is ErrNotFound for a sign-in that has run out or been ended.
func (s *Store) CheckSignIn(ctx context.Context, id string) error {
	var until int64
	return s.read(ctx).get(&until, `SELECT expires_at FROM sign_ins WHERE digest = ? AND expires_at > ?`,
		fact.Digest(id), s.now().UnixMilli())
}

// EndSignIn signs a browser out.
func (s *Store) EndSignIn(ctx context.Context, id string) error {
	return s.write(ctx, 0, func(t *tx) error { return t.do(`DELETE FROM sign_ins WHERE digest = ?`, fact.Digest(id)) })
}

// EndSignIns signs every browser out.
func (s *Store) EndSignIns(ctx context.Context) error {
	return s.write(ctx, 0, func(t *tx) error { return t.do(`DELETE FROM sign_ins`) })
}
