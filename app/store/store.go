// Package store keeps Madebook's facts, missions and work in SQLite or
// PostgreSQL, with the same queries on both. Each exported method that writes
// owns one transaction, and returns only once that is durable.
package store

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/record"
)

// ErrNotFound is returned for a repository, mission or other row that does not exist.
var ErrNotFound = apperr.ErrNotFound

// Store is a handle on the database, safe for concurrent use.
type Store struct {
	db       *sqlx.DB
	postgres bool
	now      func() time.Time
	pool     *statements
	// SQLite has one writer. PostgreSQL has a batcher for each repository that has been written to.
	sqlite   *sqliteWriter
	batchers sync.Map
	// readers and results bound what webhooks share PostgreSQL with.
	readers, results turns
	// key signs new records; nil if there is none.
	key     *record.Key
	notices Notices
	runner  Runner
	health  health
}

// Open connects to "sqlite:PATH" or "postgres://…", and brings the schema up to date.
func Open(ctx context.Context, address string, now func() time.Time) (*Store, error) {
	s := &Store{now: now, runner: noRunner{}}
	var err error
	switch path, isSQLite := strings.CutPrefix(address, "sqlite:"); {
	case isSQLite:
		if s.db, err = openSQLite(ctx, path); err == nil {
			err = migrate(ctx, s.db, false)
		}
		if err == nil {
			s.sqlite, err = newSQLiteWriter(ctx, s)
		}
	case strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://"):
		s.postgres, s.readers, s.results = true, make(turns, postgresReaders), make(turns, postgresResults)
		var patient *sqlx.DB
		if patient, err = openPostgres(address, 0); err == nil {
			err = errors.Join(migrate(ctx, patient, true), patient.Close())
		}
		if err == nil {
			s.db, err = openPostgres(address, postgresSilence)
		}
	default:
		err = errors.New("it must begin with sqlite: or postgres://")
	}
	if err != nil {
		if s.db != nil {
			_ = s.db.Close()
		}
		return nil, err
	}
	s.pool = newStatements(s.db, s.db.Rebind)
	if err := s.AdoptRecords(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Now is the store's clock, which every stored time comes from.
func (s *Store) Now() time.Time { return s.now() }

// Close releases the database.
func (s *Store) Close() error {
	if s.sqlite != nil {
		s.sqlite.close()
	}
	return s.db.Close()
}
