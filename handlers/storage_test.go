package handlers_test

import (
	"database/sql"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/store/storetest"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers/servertest"
)

// onSQLite gives the test a way to change the replica's database behind its back.
func onSQLite(t *testing.T) (servertest.Option, func(statements string)) {
	path := t.TempDir() + "/madebook.db"
	return func(_ *servertest.World, settings *config.Server) { settings.DatabaseURL = "sqlite:" + path }, func(statements string) {
		t.Helper()
		db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(8000)")
		if err == nil {
			defer db.Close()
			_, err = db.Exec(statements)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func readiness(s *servertest.Server) (int, string) { return s.Do(http.MethodGet, "/readyz", nil, nil) }

// damageFacts points the table of facts at a page that is no part of any table.
const damageFacts = `PRAGMA writable_schema = ON;
	UPDATE sqlite_schema SET rootpage = (SELECT rootpage FROM sqlite_schema WHERE name = 'blobs') WHERE name = 'facts';
	PRAGMA writable_schema = OFF; PRAGMA schema_version = 9999`

func TestADamagedDatabaseIsNotReadyAndStillShutsGates(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(*servertest.Server, sandbox.Review){
		"a dismissal":   func(_ *servertest.Server, approval sandbox.Review) { approval.Dismiss() },
		"losing access": func(s *servertest.Server, _ sandbox.Review) { s.Repo.Grant(sandbox.Read, s.Reviewer) },
	} {
		t.Run(name, func(t *testing.T) {
			option, alter := onSQLite(t)
			s := start(t, option)
			pull, approval := s.Green()
			alter(damageFacts)
			spoil(s, approval)
			s.Await(pull, sandbox.InProgress, "database is failing")
			if status, body := readiness(s); status != http.StatusServiceUnavailable || !strings.Contains(body, "damaged") {
				t.Errorf("/readyz answers %d: %s", status, body)
			}
			if _, metrics := s.Do(http.MethodGet, "/metrics", nil, nil); !strings.Contains(metrics, "madebook_database_up 0") {
				t.Errorf("the metrics do not show it:\n%s", metrics)
			}
		})
	}
}

// refuseWrites has PostgreSQL answer every write as it does on a full disk, until mend.
func refuseWrites(t *testing.T, s *servertest.Server) (mend func()) {
	db, err := sql.Open("postgres", s.App.Settings.DatabaseURL)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	run := func(statements string) {
		if _, err := db.Exec(statements); err != nil {
			t.Fatal(err)
		}
	}
	run(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE SQLSTATE ''53100''; END'`)
	for _, table := range []string{"settings", "facts", "pulls", "work"} {
		run(`CREATE TRIGGER refuse BEFORE INSERT OR UPDATE ON ` + table + ` EXECUTE FUNCTION refuse()`)
	}
	return func() { run(`DROP FUNCTION refuse CASCADE`) }
}

func TestAFullDiskShutsWhatChangesAndMendsByItself(t *testing.T) {
	if os.Getenv(storetest.PostgresVariable) == "" {
		t.Skip("only PostgreSQL can be made to refuse writes from outside; set " + storetest.PostgresVariable)
	}
	s := start(t)
	heard, heardApproval := s.Green()
	unheard, unheardApproval := s.Green()
	relabelled, _ := s.Green()
	untouched, _ := s.Green()
	merged, _ := s.Green()
	mend := refuseWrites(t, s)

	merged.Merge(s.Admin)
	heardApproval.Dismiss()
	relabelled.Label("small")
	s.Await(heard, sandbox.InProgress, "database is failing")
	s.Await(relabelled, sandbox.InProgress)
	if status, body := readiness(s); status != http.StatusServiceUnavailable || !strings.Contains(body, "cannot be written") {
		t.Errorf("/readyz answers %d: %s", status, body)
	}
	s.GitHub.RouteAll(sandbox.Drop)
	unheardApproval.Dismiss()
	s.Clock.Advance(s.App.Settings.SweepInterval)
	s.Await(unheard, sandbox.InProgress, "database is failing")

	mend()
	s.Await(heard, sandbox.ActionRequired)
	s.Await(relabelled, sandbox.Success)
	if status, body := readiness(s); status != http.StatusOK {
		t.Errorf("/readyz answers %d: %s", status, body)
	}
	for _, pull := range []*sandbox.Pull{untouched, merged} {
		if runs := pull.Head().Checks(sandbox.CheckName); runs[len(runs)-1].Conclusion != sandbox.Success {
			t.Errorf("#%d lost its green check", pull.Number)
		}
	}
}
