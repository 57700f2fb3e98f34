package store

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/sethvargo/go-retry"
	"modernc.org/sqlite"
	sqlitecode "modernc.org/sqlite/lib"
)

const (
	sqliteReaders = 4
	// sqlitePatience is how long another process may hold the file: less than the ten seconds that GitHub waits for a webhook.
	sqlitePatience = 8 * time.Second
)

func openSQLite(ctx context.Context, path string) (*sqlx.DB, error) {
	if path == "" {
		return nil, errors.New("sqlite: must be followed by a file's path")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// SQLite would create the file readable by all, and gives its journals the file's mode.
	// An existing file is left unopened: closing it would drop this process's locks on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		_ = file.Close()
	}
	options := url.Values{"_txlock": {"immediate"}, "_pragma": {
		fmt.Sprintf("busy_timeout(%d)", sqlitePatience.Milliseconds()), "synchronous(FULL)", "temp_store(MEMORY)",
	}}
	db, err := sqlx.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+"?"+options.Encode())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(sqliteReaders + 1)
	db.SetMaxIdleConns(sqliteReaders + 1)
	if err := useWriteAheadLog(ctx, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// useWriteAheadLog switches the file over for good. Of two processes that do so together, SQLite
// refuses one without waiting, since each holds a read lock that the other needs gone.
func useWriteAheadLog(ctx context.Context, db *sqlx.DB) error {
	return retry.Do(ctx, retry.WithMaxDuration(sqlitePatience, retry.NewConstant(5*time.Millisecond)), func(ctx context.Context) error {
		_, err := db.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
		// The low byte is the primary result code.
		if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code()&0xff == sqlitecode.SQLITE_BUSY {
			return retry.RetryableError(err)
		}
		return err
	})
}

// sqliteWriter is SQLite's one writing connection.
type sqliteWriter struct {
	store      *Store
	conn       *sqlx.Conn
	statements *statements
	batcher    *batcher
}

func newSQLiteWriter(ctx context.Context, s *Store) (*sqliteWriter, error) {
	conn, err := s.db.Connx(ctx)
	if err != nil {
		return nil, err
	}
	return &sqliteWriter{store: s, conn: conn, statements: newStatements(conn, conn.Rebind), batcher: newBatcher()}, nil
}

// transact uses plain statements: database/sql's transactions cost a goroutine each, and would prepare every query anew.
func (w *sqliteWriter) transact(change func(*tx) error) error {
	t := &tx{
		runner: w.store.runner, key: w.store.key, notices: w.store.notices,
		session: session{ctx: context.Background(), prepare: w.statements.prepare, health: &w.store.health},
	}
	if err := t.do(`BEGIN IMMEDIATE`); err != nil {
		return err
	}
	open := true
	defer func() {
		if open {
			_ = t.do(`ROLLBACK`)
		}
	}()
	t.now = w.store.now()
	if err := t.apply(change); err != nil {
		return err
	}
	if err := t.do(`COMMIT`); err != nil {
		return err
	}
	open = false
	t.committed()
	return nil
}

func (w *sqliteWriter) close() {
	w.batcher.turn <- struct{}{}
	defer func() { <-w.batcher.turn }()
	w.statements.close()
	_ = w.conn.Close()
}
