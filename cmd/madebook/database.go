package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/config"
)

// openStore opens the database, and makes it if there is none.
func openStore(ctx context.Context, settings *config.Database) (*store.Store, error) {
	if err := settings.Resolve(); err != nil {
		return nil, err
	}
	facts, err := openUnlessLost(ctx, settings)
	switch err = store.ExplainOpening(settings.DatabaseURL, err); {
	case err == nil:
		return facts, nil
	case errors.Is(err, errEmptied):
		return nil, fmt.Errorf("%w. Check that its volume is mounted, or restore a backup. To start again with no data, delete %s",
			err, inUseMarker(settings))
	case !strings.HasPrefix(settings.DatabaseURL, "sqlite:"):
		return nil, fmt.Errorf("MADEBOOK_DATABASE_URL: %w", err)
	case errors.Is(err, store.ErrDamaged):
		return nil, fmt.Errorf("opening %s: %w. Restore it from a backup", settings.DatabaseURL, err)
	case errors.Is(err, store.ErrTooNew):
		return nil, fmt.Errorf("opening %s: %w", settings.DatabaseURL, err)
	default:
		return nil, fmt.Errorf("opening %s: %w; MADEBOOK_DATA_DIR or MADEBOOK_DATABASE_URL must lead to a place "+
			"that this user can write, with room to spare", settings.DatabaseURL, err)
	}
}

var errEmptied = errors.New("the database is empty, though a server has used it before")

// openUnlessLost refuses a database that has lost its data. Starting afresh would drop every record and contract in silence.
func openUnlessLost(ctx context.Context, settings *config.Database) (*store.Store, error) {
	if path, isSQLite := strings.CutPrefix(settings.DatabaseURL, "sqlite:"); isSQLite {
		if err := store.Truncation(path); err != nil {
			return nil, err
		}
	}
	if _, err := os.Stat(inUseMarker(settings)); err == nil {
		if empty, err := store.IsEmpty(ctx, settings.DatabaseURL); err != nil {
			return nil, err
		} else if empty {
			return nil, errEmptied
		}
	}
	return store.Open(ctx, settings.DatabaseURL, time.Now)
}

// inUseMarker is a file outside the database that says that a server has used it; empty if there is no place for one.
func inUseMarker(settings *config.Database) string {
	if path, isSQLite := strings.CutPrefix(settings.DatabaseURL, "sqlite:"); isSQLite {
		return path + ".in-use"
	}
	address, err := url.Parse(settings.DatabaseURL)
	if err != nil || settings.DataDir == "" {
		return ""
	}
	// The password may change, and must not be guessable from the name.
	name := fact.Digest(address.Host, address.Path, address.Query().Get("search_path"))
	return filepath.Join(settings.DataDir, "postgres-"+name+".in-use")
}

// openStoreToServe is openStore for a server, which leaves the marker.
func openStoreToServe(ctx context.Context, settings *config.Database) (*store.Store, error) {
	facts, err := openStore(ctx, settings)
	if err != nil {
		return nil, err
	}
	marker := inUseMarker(settings)
	if _, err := os.Stat(marker); err == nil || marker == "" {
		return facts, nil
	}
	if err := facts.MarkInUse(ctx); err != nil {
		return nil, errors.Join(err, facts.Close())
	}
	// A replica on PostgreSQL may have no folder that it can write, and then goes without.
	_ = os.MkdirAll(filepath.Dir(marker), 0o700)
	_ = os.WriteFile(marker, []byte("While this file exists, Madebook refuses to start on an empty database.\n"), 0o600)
	return facts, nil
}

// openServersStore opens the database that a server has made. Making an empty one at a mistyped path would pass for an answer.
func openServersStore(ctx context.Context, settings *config.Database) (*store.Store, error) {
	if err := settings.Resolve(); err != nil {
		return nil, err
	}
	if path := absentDatabase(settings); path != "" {
		return nil, fmt.Errorf("there is no database at %s: set MADEBOOK_DATABASE_URL or MADEBOOK_DATA_DIR as the server has it", path)
	}
	return openStore(ctx, settings)
}

// absentDatabase is the path of the SQLite file that resolved settings name, if it does not exist.
func absentDatabase(settings *config.Database) string {
	if path, isSQLite := strings.CutPrefix(settings.DatabaseURL, "sqlite:"); isSQLite {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return path
		}
	}
	return ""
}
