package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/store/storetest"
	"github.com/madebook/madebook/config"
)

func startOn(t *testing.T, settings config.Database) error {
	facts, err := openStoreToServe(t.Context(), &settings)
	if err != nil {
		return err
	}
	return facts.Close()
}

func TestADatabaseThatLostItsDataStopsStartUp(t *testing.T) {
	t.Parallel()
	cutBy := func(bytes int64) func(string) error {
		return func(path string) error {
			file, err := os.Stat(path)
			if err != nil {
				return err
			}
			return os.Truncate(path, file.Size()-bytes)
		}
	}
	for name, each := range map[string]struct {
		spoil func(path string) error
		want  string
	}{
		"deleted":             {os.Remove, "is empty"},
		"emptied":             {func(path string) error { return os.Truncate(path, 0) }, "is empty"},
		"cut by pages":        {cutBy(5 * 4096), "is truncated"},
		"cut inside its last": {cutBy(100), "is truncated"},
		"cut to a few bytes":  {func(path string) error { return os.Truncate(path, 10) }, "is truncated"},
		"overwritten":         {func(path string) error { return os.WriteFile(path, make([]byte, 8192), 0o600) }, "is damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			settings := config.Database{DataDir: t.TempDir()}
			if err := errors.Join(startOn(t, settings), startOn(t, settings), each.spoil(filepath.Join(settings.DataDir, "madebook.db"))); err != nil {
				t.Fatal(err)
			}
			// A refusal must not make the database usable for the next try.
			for range 2 {
				if err := startOn(t, settings); err == nil || !strings.Contains(err.Error(), each.want) || strings.Contains(err.Error(), "can write") {
					t.Errorf("want %q, got %v", each.want, err)
				}
			}
		})
	}
}

func TestAnEmptyDatabaseIsTakenOnceItsMarkerIsDeleted(t *testing.T) {
	t.Parallel()
	settings := config.Database{DataDir: t.TempDir(), DatabaseURL: storetest.URL(t)}
	marker := inUseMarker(&settings)
	if err := os.WriteFile(marker, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := startOn(t, settings); err == nil || !strings.Contains(err.Error(), marker) {
		t.Fatalf("want an error that names the marker, got %v", err)
	}
	if err := errors.Join(os.Remove(marker), startOn(t, settings), startOn(t, settings)); err != nil {
		t.Error(err)
	}
}
