package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// ErrTooNew means that the database has migrations that this release does not know.
var ErrTooNew = errors.New("a newer Madebook wrote this database")

// migrationLock is the advisory lock that replicas starting together take turns on. Repositories use their positive ids.
const migrationLock = -1

func migrate(ctx context.Context, db *sqlx.DB, postgres bool) error {
	dialect := goose.DialectSQLite3
	words := strings.NewReplacer("{{serial}}", "INTEGER PRIMARY KEY", "{{bytes}}", "BLOB", "{{clustered}}", "WITHOUT ROWID")
	if postgres {
		dialect = goose.DialectPostgres
		words = strings.NewReplacer("{{serial}}", "BIGSERIAL PRIMARY KEY", "{{bytes}}", "BYTEA", "{{clustered}}", "")
		// A transaction holds the lock: behind a pooler, a session's would outlive this process and stop every later start.
		turn, err := db.BeginTx(ctx, nil)
		if err != nil {
			return fmt.Errorf("connecting: %w", err)
		}
		defer func() { _ = turn.Rollback() }()
		const lock = `SET LOCAL idle_in_transaction_session_timeout = 0; SELECT pg_advisory_xact_lock(%d)`
		if _, err := turn.ExecContext(ctx, fmt.Sprintf(lock, migrationLock)); err != nil {
			return fmt.Errorf("waiting for other replicas to migrate: %w", err)
		}
	}

	files, err := migrationFiles.ReadDir("migrations")
	if err != nil {
		return err
	}
	migrations := make([]*goose.Migration, len(files))
	for i, file := range files {
		text, err := migrationFiles.ReadFile("migrations/" + file.Name())
		if err != nil {
			return err
		}
		version, err := goose.NumericComponent(file.Name())
		if err != nil {
			return err
		}
		migrations[i] = goose.NewGoMigration(version, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			// SQLite has no lock to take beforehand, so another process may just have done it.
			var done int
			const countApplied = `SELECT COUNT(*) FROM goose_db_version WHERE version_id = $1`
			if err := tx.QueryRowContext(ctx, countApplied, version).Scan(&done); err != nil || done > 0 {
				return err
			}
			_, err := tx.ExecContext(ctx, words.Replace(string(text)))
			return err
		}}, nil)
	}
	provider, err := goose.NewProvider(dialect, db.DB, nil, goose.WithGoMigrations(migrations...), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	current, newest, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("reading the schema's version: %w", err)
	}
	if current > newest {
		return fmt.Errorf("%w (format %d; this one knows %d): upgrade Madebook", ErrTooNew, current, newest)
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrating: %w", err)
	}
	return nil
}
