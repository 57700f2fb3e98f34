package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"
	fastjson "github.com/segmentio/encoding/json"
)

// statements prepares each query once. Queries are constants, with ? for their parameters.
type statements struct {
	on       sqlx.PreparerContext
	rebind   func(string) string
	prepared sync.Map
}

func newStatements(on sqlx.PreparerContext, rebind func(string) string) *statements {
	return &statements{on: on, rebind: rebind}
}

func (s *statements) cached(query string) (*sqlx.Stmt, bool) {
	found, ok := s.prepared.Load(query)
	stmt, _ := found.(*sqlx.Stmt)
	return stmt, ok
}

func (s *statements) prepare(ctx context.Context, query string) (*sqlx.Stmt, error) {
	if stmt, ok := s.cached(query); ok {
		return stmt, nil
	}
	stmt, err := sqlx.PreparexContext(ctx, s.on, s.rebind(query))
	if err != nil {
		return nil, err
	}
	if _, raced := s.prepared.LoadOrStore(query, stmt); raced {
		_ = stmt.Close()
		stmt, _ = s.cached(query)
	}
	return stmt, nil
}

func (s *statements) close() {
	for _, prepared := range s.prepared.Range {
		if stmt, ok := prepared.(*sqlx.Stmt); ok {
			_ = stmt.Close()
		}
	}
}

// session runs queries, inside a transaction or on the pool.
type session struct {
	ctx      context.Context
	prepare  func(ctx context.Context, query string) (*sqlx.Stmt, error)
	postgres bool
	now      time.Time
	health   *health
	turns    turns
}

func (s *Store) read(ctx context.Context) session {
	// A query that can be cancelled costs a goroutine. SQLite's are over before that would matter, and PostgreSQL's time out.
	ctx = context.WithoutCancel(ctx)
	return session{ctx: ctx, prepare: s.pool.prepare, postgres: s.postgres, now: s.now(), health: &s.health, turns: s.readers}
}

func (s session) millis() int64 { return s.now.UnixMilli() }

// turns bounds how many run at once, by its capacity; nil is no bound.
type turns chan struct{}

// take waits for a turn, and returns what ends it.
func (t turns) take() (end func()) {
	if t == nil {
		return func() {}
	}
	t <- struct{}{}
	return func() { <-t }
}

// exec returns the number of rows changed.
func (s session) exec(query string, args ...any) (int64, error) {
	stmt, err := s.prepare(s.ctx, query)
	if err != nil {
		return 0, s.health.observe(err)
	}
	result, err := stmt.ExecContext(s.ctx, args...)
	if err != nil {
		return 0, s.health.observe(err)
	}
	return result.RowsAffected()
}

func (s session) do(query string, args ...any) error {
	_, err := s.exec(query, args...)
	return err
}

// get scans one row into a value or a struct, or returns ErrNotFound.
func (s session) get(dest any, query string, args ...any) error {
	defer s.turns.take()()
	stmt, err := s.prepare(s.ctx, query)
	if err != nil {
		return s.health.observe(err)
	}
	if err = stmt.GetContext(s.ctx, dest, args...); errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return s.health.observe(err)
}

// list scans every row into a slice.
func (s session) list(dest any, query string, args ...any) error {
	defer s.turns.take()()
	stmt, err := s.prepare(s.ctx, query)
	if err != nil {
		return s.health.observe(err)
	}
	return s.health.observe(stmt.SelectContext(s.ctx, dest, args...))
}

// listJSON decodes a query's one column.
func listJSON[T any](s session, query string, args ...any) ([]T, error) {
	var texts []string
	if err := s.list(&texts, query, args...); err != nil {
		return nil, err
	}
	values := make([]T, len(texts))
	for i, text := range texts {
		if err := decode(text, &values[i]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// encode is for the store's own plain structs, which always encode.
func encode[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func decode[T any](text string, into *T) error {
	_, err := fastjson.Parse([]byte(text), into, fastjson.ZeroCopy)
	return err
}

// text makes users' words fit a TEXT column: PostgreSQL refuses NUL and invalid UTF-8.
func text(words string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(words, "\x00", ""), "\uFFFD")
}

func flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

func toMillis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func fromMillis(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}
