package main

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/sandbox"
)

func TestExportAndVerify(t *testing.T) {
	server := serverBeside(t)
	t.Chdir(t.TempDir())
	green, _ := server.Green()
	green.Merge(server.Author)
	server.Settle()
	firstDay := server.Clock.Now().UTC().Format(time.DateOnly)
	server.Clock.Advance(48 * time.Hour)
	forced := server.Repo.Open(sandbox.Proposal{Author: server.Author, Title: "=1+1"})
	server.Settle()
	forced.Merge(server.Admin)
	server.Settle()

	var out strings.Builder
	if status := run(t.Context(), []string{"export"}, &terminal{out: &out, err: io.Discard}); status != exitHolds {
		t.Fatalf("export exited %d", status)
	}
	rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	if err != nil || len(rows) != 3 || rows[1][9] != "false" || rows[2][9] != "true" || rows[2][2] != "'=1+1" || rows[1][16] != "reviewer (human_review): passed" {
		t.Errorf("got %q, %v", rows, err)
	}
	expectOutput(t, "export ACME/shop --until "+firstDay, exitHolds, "Exported 1 merge record", "0 past a shut gate")
	expectOutput(t, "export acme --since "+server.Clock.Now().UTC().Add(-time.Hour).Format(time.RFC3339), exitHolds, "Exported 1 merge record", "1 past a shut gate")

	for line, want := range map[string]int{"export --json": 2, "export --format json --until 2001-01-01": 0} {
		out.Reset()
		var records []fact.MergeRecord
		status := run(t.Context(), strings.Fields(line), &terminal{out: &out, err: io.Discard})
		if err := json.Unmarshal([]byte(out.String()), &records); status != exitHolds || err != nil || len(records) != want || want > 0 && !records[1].PastShutGate {
			t.Errorf("%s exited %d with %s (%v)", line, status, &out, err)
		}
	}

	expectOutput(t, "keygen k", exitHolds, "k.pub", "SHA256:")
	if info, err := os.Stat("k"); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the private key: %v, %v", info, err)
	}
	expectOutput(t, "keygen k", exitCouldNotTell, "never overwritten")
	expectOutput(t, "export --key k -o all.jsonl --json", exitHolds, `"records": 2`)
	expectOutput(t, "verify all.jsonl --key k.pub", exitHolds, "Verified 2 merge records of every repository: 1 past a shut gate")
	expectOutput(t, "keygen other", exitHolds)
	expectOutput(t, "verify all.jsonl --key other.pub --json", exitDoesNotHold, `"valid": false`, "another key")
	expectOutput(t, "verify - --key k.pub", exitDoesNotHold, "the file is empty")

	putFile(t, "lone.pub", "somebody's")
	for line, want := range map[string]string{
		"keygen lone":                                   "never overwritten",
		"export --key k -o all.jsonl":                   "--force",
		"export acme/none -o all.jsonl --force --key k": "knows no repository",
		"export -o unsigned.jsonl":                      "needs --key",
		"export --format csv --json":                    "add --output",
		"export --format dsse":                          "needs --key",
		"export --key k.pub":                            `"PRIVATE KEY" is needed`,
		"export --key k -o all.csv":                     "CSV is never signed",
		"export --since 31/01/2026":                     "a day such as",
		"export --since 2026-02-02 --until 2026-02-01":  "must not come before",
		"verify all.jsonl --key k":                      `"PUBLIC KEY" is needed`,
		"verify none.jsonl --key k.pub":                 "none.jsonl",
	} {
		expectOutput(t, line, exitCouldNotTell, want)
	}
	expectOutput(t, "verify all.jsonl --key k.pub", exitHolds)
	if files, _ := os.ReadDir("."); len(files) != 6 {
		t.Errorf("a refused command left a file: %v", files)
	}
}

func TestAFailedExportLeavesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	broken := errors.New("the database went away")
	half := func(w io.Writer) error {
		_, _ = io.WriteString(w, "half\n")
		return broken
	}
	var out strings.Builder
	toFile, toStdout := writeWhole("out.csv", false, half), spooled(&out, half)
	if files, _ := os.ReadDir("."); !errors.Is(toFile, broken) || !errors.Is(toStdout, broken) || len(files) > 0 || out.Len() > 0 {
		t.Errorf("got %v and %v, with the files %v and the output %q", toFile, toStdout, files, &out)
	}
}
