package store_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/store/storetest"
	"github.com/madebook/madebook/gate"
)

// openRaw connects without migrating.
func openRaw(t *testing.T, address string) (*sql.DB, goose.Dialect) {
	t.Helper()
	driver, source, dialect := "postgres", address, goose.DialectPostgres
	if path, isSQLite := strings.CutPrefix(address, "sqlite:"); isSQLite {
		driver, source, dialect = "sqlite", path, goose.DialectSQLite3
	}
	db, err := sql.Open(driver, source)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db, dialect
}

// format1 is a database as the first release left it, with rows.
func format1(t *testing.T) (address, rows string) {
	t.Helper()
	schema, schemaErr := os.ReadFile("migrations/0001_initial.sql")
	inserts, rowsErr := os.ReadFile("testdata/format-1.sql")
	address = storetest.URL(t)
	db, dialect := openRaw(t, address)
	words := strings.NewReplacer("{{serial}}", "INTEGER PRIMARY KEY", "{{bytes}}", "BLOB", "{{clustered}}", "WITHOUT ROWID")
	if dialect == goose.DialectPostgres {
		words = strings.NewReplacer("{{serial}}", "BIGSERIAL PRIMARY KEY", "{{bytes}}", "BYTEA", "{{clustered}}", "")
	}
	provider, err := goose.NewProvider(dialect, db, nil, goose.WithGoMigrations(goose.NewGoMigration(1, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, words.Replace(string(schema))+string(inserts))
		return err
	}}, nil)))
	if err = errors.Join(schemaErr, rowsErr, err); err == nil {
		_, err = provider.Up(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return address, strings.ReplaceAll(string(inserts), "''", "'")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// wholeIn checks that there are values, and that each reads back as exactly what was stored: no field is lost or renamed.
func wholeIn[T any](t *testing.T, rows string, values ...T) {
	t.Helper()
	if len(values) == 0 {
		t.Errorf("no %T was found", values)
	}
	for _, value := range values {
		if text := string(must(json.Marshal(value))); !strings.Contains(rows, "'"+text+"'") {
			t.Errorf("a %T reads back as something that was not stored: %s", value, text)
		}
	}
}

func TestADatabaseOfFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	address, rows := format1(t)
	ctx := t.Context()
	s := must(store.Open(ctx, address, time.Now))
	defer func() { _ = s.Close() }()

	repo := must(s.RepoNamed(ctx, "acme/shop"))
	shipped, open := must(s.PullMission(ctx, repo.ID, 1)), must(s.PullMission(ctx, repo.ID, 2))
	if shipped.State != gate.Shipped || open.State != gate.ReadyToShip || len(must(s.Tokens(ctx))) != 1 {
		t.Errorf("the missions are %s and %s, or the token is gone", shipped.State, open.State)
	}
	ci := must(s.CommitFacts(ctx, repo.ID, open.Commit)).CI
	diff, _, err := s.Diff(ctx, repo.ID, fact.DiffKey{Number: 2, Head: open.Commit, BaseRef: "main"})
	wholeIn(t, rows, must(diff, err))
	wholeIn(t, rows, repo.Policies.Repository, repo.Policies.Organisation)
	wholeIn(t, rows, must(s.PullsAt(ctx, repo.ID, open.Commit))...)
	wholeIn(t, rows, ci.Runs...)
	wholeIn(t, rows, ci.Workflows...)
	wholeIn(t, rows, ci.Statuses...)
	wholeIn(t, rows, must(s.Reviews(ctx, repo.ID, 2))...)
	wholeIn(t, rows, must(s.Reading(ctx, repo.ID, open.Commit)))
	wholeIn(t, rows, must(s.ChangeFacts(ctx, repo.ID, open.ID, fact.DiffKey{})).Clauses...)
	wholeIn(t, rows, must(s.Entries(ctx, open.ID, open.Commit))...)
	wholeIn(t, rows, must(s.Progress(ctx, store.MissionKey(open))).Checks)
	merge := must(s.MergeRecord(ctx, shipped.ID))
	if chain := must(s.Chain(ctx, repo.ID)); merge.Made != fact.Migrated || merge.Link.Sequence != 1 || chain.Last != 1 {
		t.Errorf("the record joined the chain %+v as %+v", chain, merge.Chained)
	}
	merge.Chained = fact.Chained{}
	wholeIn(t, rows, merge)
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	t.Parallel()
	address, _ := format1(t)
	db, _ := openRaw(t, address)
	must(db.ExecContext(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`))
	if _, err := store.Open(t.Context(), address, time.Now); err == nil || !strings.Contains(err.Error(), "newer Madebook") {
		t.Errorf("opening it: %v", err)
	}
}
