package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/jmoiron/sqlx"
)

// MarkInUse records that a server has started on the database, so that IsEmpty is false from now on.
func (s *Store) MarkInUse(ctx context.Context) error {
	return s.write(ctx, 0, func(t *tx) error {
		return t.do(`INSERT INTO settings (name, value) VALUES ('in_use', '') ON CONFLICT DO NOTHING`)
	})
}

// IsEmpty reports whether no server has ever started on the database. It creates nothing there, so that a backup
// can still be restored into it.
func IsEmpty(ctx context.Context, address string) (empty bool, err error) {
	var db *sqlx.DB
	hasSettings := `SELECT COUNT(*) FROM sqlite_schema WHERE name = 'settings'`
	if path, isSQLite := strings.CutPrefix(address, "sqlite:"); isSQLite {
		if file, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return true, nil
		} else if err == nil && file.Size() == 0 {
			return true, nil
		}
		db, err = openSQLite(ctx, path)
	} else {
		hasSettings = `SELECT COUNT(to_regclass('settings'))`
		db, err = openPostgres(address, 0)
	}
	if err != nil {
		return false, err
	}
	defer func() { _ = db.Close() }()
	var found int
	if err = db.GetContext(ctx, &found, hasSettings); err == nil && found > 0 {
		err = db.GetContext(ctx, &found, `SELECT COUNT(*) FROM settings`)
	}
	return found == 0, err
}

// sqliteHeader is the start of a SQLite file: https://www.sqlite.org/fileformat.html#the_database_header
type sqliteHeader struct {
	Magic    [16]byte
	PageSize uint16
	_        [10]byte
	Pages    uint32
}

// Truncation says how a SQLite file is shorter than its own header says; nil if it is not, or if that cannot be told.
// This process must not have the database open: closing the file would drop its locks.
func Truncation(path string) error {
	if _, err := os.Stat(path + "-wal"); err == nil {
		// The missing pages may be in the log, or another process may be writing them.
		return nil
	}
	return truncation(path)
}

func truncation(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return nil // Opening the database reports that.
	}
	defer func() { _ = file.Close() }()
	var header sqliteHeader
	err = binary.Read(file, binary.BigEndian, &header)
	size, _ := file.Seek(0, io.SeekEnd)
	// Madebook's pages are never 64 KiB, the one size that the header writes otherwise.
	whole := int64(header.PageSize) * int64(header.Pages)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%w: its file is truncated to %d bytes", ErrDamaged, size)
	case strings.HasPrefix(string(header.Magic[:]), "SQLite format 3") && size < whole:
		return fmt.Errorf("%w: its file is truncated to %d of %d bytes", ErrDamaged, size, whole)
	default:
		return nil
	}
}

// ExplainOpening names the fault behind an error from Open or IsEmpty, if it is damage.
func ExplainOpening(address string, err error) error {
	if !errors.Is(faultOf(err), ErrDamaged) {
		return err
	}
	if path, isSQLite := strings.CutPrefix(address, "sqlite:"); isSQLite {
		if truncated := truncation(path); truncated != nil {
			return truncated
		}
	}
	return fmt.Errorf("%w, or truncated: %w", ErrDamaged, err)
}
