package storetest

import (
	"crypto/ed25519"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lib/pq"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/app/store"
)

// MissionsVariable sets how many missions Fill makes. At 100000 it makes two million evidence records.
const MissionsVariable = "MADEBOOK_BENCH_MISSIONS"

// What Fill makes.
const (
	// Owner is the account that holds every repository.
	Owner = "acme"
	// Installation is Owner's.
	Installation fact.InstallationID = 1

	defaultMissions = 1000
	missionsPerRepo = 500
	// One mission in this many is open, and the rest have shipped.
	openEvery = 10
)

// Filled describes a filled database.
type Filled struct {
	URL   string
	Repos []fact.Repo
	// Open and Shipped are the missions, oldest first.
	Open, Shipped []fact.Mission
}

// Fill makes a database, as URL does, that holds a year of one organisation's work under the
// built-in policy. Its verdicts are really decided, and none of its work is due.
func Fill(tb testing.TB) Filled {
	tb.Helper()
	missions := defaultMissions
	if asked := os.Getenv(MissionsVariable); asked != "" {
		var err error
		if missions, err = strconv.Atoi(asked); err != nil || missions < openEvery {
			tb.Fatalf("%s must be a number of at least %d", MissionsVariable, openEvery)
		}
	}
	filled := Filled{URL: URL(tb)}
	migrated, err := store.Open(tb.Context(), filled.URL, time.Now)
	if err == nil {
		err = migrated.Close()
	}
	if err != nil {
		tb.Fatal(err)
	}

	rows := newLoader(tb, filled.URL)
	now := time.Now().UTC()
	policy := fact.PolicySource{ReadAt: now}
	rows.add("installations id account active seen_at policy", Installation, Owner, 1, now.UnixMilli(), encode(policy))
	for i := range max(2, missions/missionsPerRepo) {
		repo := fact.Repo{ID: fact.RepoID(1000 + i), Installation: Installation, NodeID: fmt.Sprint("R_", i), Owner: Owner, Name: fmt.Sprint("service-", i), DefaultBranch: "main"}
		filled.Repos = append(filled.Repos, repo)
		rows.add("repos id installation_id node_id owner name lower_name default_branch active seen_at policy",
			repo.ID, Installation, repo.NodeID, Owner, repo.Name, repo.FullName(), repo.DefaultBranch, 1, now.UnixMilli(), encode(policy))
	}
	const year = 365 * 24 * time.Hour
	for i := range missions {
		number := i/len(filled.Repos) + 1
		at := now.Add(-time.Hour - year + year/time.Duration(missions)*time.Duration(i))
		mission := newChange(filled.Repos[i%len(filled.Repos)], i, number, at, (number+i%len(filled.Repos))%openEvery == 0).store(rows)
		if mission.State.Ended() {
			filled.Shipped = append(filled.Shipped, mission)
		} else {
			filled.Open = append(filled.Open, mission)
		}
	}
	rows.close()
	return filled
}

// loader inserts rows in bulk.
type loader struct {
	tb       testing.TB
	db       *sql.DB
	postgres bool
	// held is keyed by a table's name followed by its columns.
	held map[string][][]any
	// chains has the last record of each repository.
	chains  map[fact.RepoID]record.Sealed
	tallies map[tallyKey]fact.Tally
}

type tallyKey struct {
	span  fact.Span
	start int64
	agent string
	repo  fact.RepoID
}

func newLoader(tb testing.TB, address string) *loader {
	l := &loader{tb: tb, postgres: true, held: map[string][][]any{}, chains: map[fact.RepoID]record.Sealed{}}
	l.tallies = map[tallyKey]fact.Tally{}
	driver := "postgres"
	if path, isSQLite := strings.CutPrefix(address, "sqlite:"); isSQLite {
		driver, address, l.postgres = "sqlite", "file:"+path+"?_pragma=synchronous(OFF)&_pragma=cache_size(-262144)", false
	}
	var err error
	l.db, err = sql.Open(driver, address)
	l.must(err)
	return l
}

func (l *loader) must(err error) {
	if err != nil {
		l.tb.Fatalf("filling the database: %v", err)
	}
}

func (l *loader) add(into string, row ...any) {
	const batch = 20_000
	if l.held[into] = append(l.held[into], row); len(l.held[into]) == batch {
		l.flush(into)
	}
}

// Key signs the records that Fill makes.
var Key = record.NewKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))

func (l *loader) addRecord(repo fact.RepoID, merge fact.MergeRecord) {
	link := fact.Link{Repository: repo, Sequence: 1, At: merge.MergedAt}
	if last, begun := l.chains[repo]; begun {
		link.Sequence, link.Previous = last.Link.Sequence+1, record.Hash(last.JSON)
	}
	merge.Chained = fact.Chained{Type: fact.MergeType, Made: fact.Frozen, Link: link}
	sealed, err := record.Seal(merge, Key)
	l.must(err)
	l.chains[repo] = sealed
	tally, _ := record.Count(&merge)
	// Three agents and the people take turns, which makes the most rows of tallies that is likely.
	agent := []string{"", "claude", "codex", "copilot"}[link.Sequence%4]
	for _, span := range fact.Spans() {
		key := tallyKey{span, span.Start(merge.MergedAt, 0).UnixMilli(), agent, repo}
		sum := l.tallies[key]
		sum.Add(tally)
		l.tallies[key] = sum
	}
	l.add("merge_records mission_id repo_id merged_at data sequence commit_sha signature", merge.Mission, repo,
		merge.MergedAt.UnixMilli(), string(sealed.JSON), link.Sequence, merge.MergeCommit,
		base64.StdEncoding.EncodeToString(sealed.Signature))
}

func (l *loader) flush(into string) {
	names := strings.Fields(into)
	table, columns := names[0], strings.Join(names[1:], ", ")
	query := fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)", table, columns, strings.Repeat(", ?", len(names)-2)) //nolint:gosec // the names are this package's constants
	if l.postgres {
		query = fmt.Sprintf("COPY %s (%s) FROM STDIN", pq.QuoteIdentifier(table), columns)
	}
	tx, err := l.db.Begin()
	l.must(err)
	insert, err := tx.Prepare(query)
	l.must(err)
	defer func() { _ = insert.Close() }()
	for _, row := range l.held[into] {
		_, err := insert.Exec(row...)
		l.must(err)
	}
	if l.postgres {
		_, err := insert.Exec()
		l.must(err)
	}
	l.must(tx.Commit())
	delete(l.held, into)
}

func (l *loader) close() {
	for key, t := range l.tallies {
		l.add("tallies span start agent repo_id merges pushes bypasses overrides exemptions weakened flaky "+
			"claims_held claims_failed held_ci held_review held_failure held_other",
			key.span, key.start, key.agent, key.repo, t.Merges, t.Pushes, t.Bypasses, t.Overrides, t.Exemptions, t.Weakened, t.Flaky,
			t.ClaimsHeld, t.ClaimsFailed, t.CI, t.Review, t.Failure, t.Other)
	}
	for repo, last := range l.chains {
		l.add("chains repo_id first_sequence last_sequence last_hash last_at",
			repo, 1, last.Link.Sequence, record.Hash(last.JSON), last.Link.At.UnixMilli())
	}
	for into := range l.held {
		l.flush(into)
	}
	if l.postgres {
		// Autovacuum would have done this long before a real database grew so large.
		_, err := l.db.Exec(`VACUUM ANALYZE installations, repos, pulls, missions, mission_commits, clauses, facts, entries, readings, diffs, work, decisions, merge_records, tallies`)
		l.must(err)
	}
	l.must(l.db.Close())
}

// encode is for plain structs, which always encode.
func encode[T any](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}
