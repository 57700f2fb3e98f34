package store

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"

	"github.com/lib/pq"
	"modernc.org/sqlite"
	sqlitecode "modernc.org/sqlite/lib"
)

// Faults of the storage itself, which no change to a query would mend.
var (
	ErrDamaged     = errors.New("the database is damaged")
	ErrUnwritable  = errors.New("the database cannot be written")
	ErrUnreachable = errors.New("the database does not answer")
)

// probeBytes is more than a webhook stores, so that a nearly full disk does not pass for a mended one.
const probeBytes = 128 << 10

// faultOf says which fault of the storage an error is; nil if it is none.
func faultOf(err error) error {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		// The low byte is the primary result code.
		switch failure.Code() & 0xff {
		case sqlitecode.SQLITE_CORRUPT, sqlitecode.SQLITE_NOTADB:
			return ErrDamaged
		case sqlitecode.SQLITE_FULL, sqlitecode.SQLITE_IOERR, sqlitecode.SQLITE_READONLY, sqlitecode.SQLITE_CANTOPEN,
			sqlitecode.SQLITE_BUSY:
			return ErrUnwritable
		}
	}
	if failure, ok := errors.AsType[*pq.Error](err); ok {
		// https://www.postgresql.org/docs/current/errcodes-appendix.html
		const dataCorrupted, indexCorrupted, readOnly = "XX001", "XX002", "25006"
		const connection, resources, shutdown, system = "08", "53", "57", "58"
		switch class := failure.Code.Class(); {
		case failure.Code == dataCorrupted || failure.Code == indexCorrupted:
			return ErrDamaged
		case failure.Code == readOnly || class == resources || class == system:
			return ErrUnwritable
		case class == connection || class == shutdown:
			return ErrUnreachable
		}
	}
	if _, ok := errors.AsType[net.Error](err); ok || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.EOF) {
		return ErrUnreachable
	}
	return nil
}

// health remembers the last fault of the storage that any query met.
type health struct{ fault atomic.Pointer[error] }

// observe passes an error on, having noted it if it is a fault. Damage is never replaced by a lesser fault.
func (h *health) observe(err error) error {
	if err == nil {
		return nil
	}
	if kind := faultOf(err); kind != nil && !errors.Is(h.last(), ErrDamaged) {
		h.fault.Store(new(fmt.Errorf("%w: %w", kind, err)))
	}
	return err
}

func (h *health) last() error {
	if fault := h.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

// Fault is the fault of the storage that stands; nil if there is none. It makes no query.
func (s *Store) Fault() error { return s.health.last() }

// Check returns the fault that stands, having first tried whether it has mended. Damage does not mend by itself:
// other pages may work for ever, so it stands until a restart.
func (s *Store) Check(ctx context.Context) error {
	fault := s.health.fault.Load()
	if fault == nil || errors.Is(*fault, ErrDamaged) {
		return s.Fault()
	}
	// Random bytes cannot be compressed.
	filler := make([]byte, probeBytes/2)
	_, _ = rand.Read(filler)
	err := s.write(ctx, 0, func(t *tx) error {
		return t.do(`INSERT INTO settings (name, value) VALUES ('probe', ?)
			ON CONFLICT (name) DO UPDATE SET value = excluded.value`, hex.EncodeToString(filler))
	})
	if err == nil {
		err = s.write(ctx, 0, func(t *tx) error { return t.do(`DELETE FROM settings WHERE name = 'probe'`) })
	}
	if err == nil {
		s.health.fault.CompareAndSwap(fault, nil)
	}
	return s.Fault()
}

// Ready reports whether a webhook could be stored now.
func (s *Store) Ready(ctx context.Context) error {
	answer := make(chan error, 1)
	go func() {
		if err := s.read(ctx).get(new(int), `SELECT 1`); err != nil {
			answer <- fmt.Errorf("%w: %w", ErrUnreachable, err)
			return
		}
		answer <- s.Check(ctx)
	}()
	select {
	case err := <-answer:
		return err
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", ErrUnreachable, ctx.Err())
	}
}
