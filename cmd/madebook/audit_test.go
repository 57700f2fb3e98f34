package main

import (
	"database/sql"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/audit"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers/servertest"
)

// signingServer has a key in its data folder, as set-up leaves it. The test runs in that folder.
func signingServer(t *testing.T) *servertest.Server {
	t.Helper()
	return serverBeside(t, func(_ *servertest.World, settings *config.Server) {
		t.Chdir(settings.DataDir)
		if _, err := admin.CreateKeyPair(settings.SavedSigningKey()); err != nil {
			t.Fatal(err)
		}
		if err := settings.Signing.Resolve(&settings.Database); err != nil {
			t.Fatal(err)
		}
	})
}

const publicKeyFlag = " --key madebook-audit.key.pub"

func mergeGreen(server *servertest.Server, count int) {
	for range count {
		pull, _ := server.Green()
		pull.Merge(server.Author)
		server.Settle()
	}
}

func isActivityLog(call sandbox.Call) bool { return strings.HasSuffix(call.Path, "/activity") }

func editDatabase(t *testing.T, query string, args ...any) {
	t.Helper()
	driver, source := "postgres", os.Getenv("MADEBOOK_DATABASE_URL")
	if path, isSQLite := strings.CutPrefix(source, "sqlite:"); isSQLite {
		driver, source = "sqlite", path+"?_pragma=busy_timeout(10000)"
	}
	db, err := sql.Open(driver, source)
	if err == nil {
		defer func() { _ = db.Close() }()
		_, err = db.ExecContext(t.Context(), query, args...)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAuditAnswersForAPeriod(t *testing.T) {
	server := signingServer(t)
	mergeGreen(server, 1)
	firstDay := server.Clock.Now().UTC().Format(time.DateOnly)
	server.Clock.Advance(48 * time.Hour)
	server.Repo.Open(sandbox.Proposal{Author: server.Author, Title: "<script>\x1b[2J"}).Merge(server.Admin)
	server.Repo.Push("idea", server.Author, sandbox.Files{"idea.go": "idea"})
	server.Repo.Open(sandbox.Proposal{Author: server.Author, Base: "idea"}).Merge(server.Author)
	server.SetPolicy("policies: []")
	server.Sweep()

	expectOutput(t, "audit acme --until 2001-01-01", exitHolds, "No change is on record for this period.", "has no record")
	expectOutput(t, "audit acme --until "+firstDay, exitHolds, "Every change had an independent review and passing tests: 1 of 1.")
	text := expectOutput(t, "audit acme/shop", exitDoesNotHold, "Changes with an exception: 2 of 3.", "acme/shop#2", "by admin",
		"Merged past a shut gate 1", "Direct push 1", "No independent review 2", "It changed .github/madebook.yml.")
	expectOutput(t, "audit acme -o q1.html", exitDoesNotHold)
	page, err := os.ReadFile("q1.html")
	if err != nil || strings.Contains(text, "\x1b") || strings.Contains(string(page), "<script") || !strings.Contains(string(page), "&lt;script&gt;") {
		t.Errorf("a title did not stay text: %v\n%s\n%s", err, text, page)
	}
	var parsed struct {
		audit.Report
		Exceptions []audit.Exception
	}
	if err := json.Unmarshal([]byte(expectOutput(t, "audit acme --json", exitDoesNotHold)), &parsed); err != nil ||
		parsed.Changes != 3 || parsed.Unsigned != 0 || len(parsed.Exceptions) != 7 || parsed.Counts[record.Bypass] != 1 {
		t.Errorf("the JSON is %+v: %v", parsed, err)
	}
	expectOutput(t, "audit acme/none", exitCouldNotTell, "knows no repository")

	server.GitHub.Inject(sandbox.Fault{Status: http.StatusBadGateway, Match: isActivityLog})
	server.Repo.Commit(sandbox.Files{"hotfix.go": "fix"})
	server.Until("the push is seen", func() bool {
		_ = server.Store.RequestSweep(t.Context())
		branch, _ := server.Store.Branch(t.Context(), fact.RepoID(server.Repo.ID), sandbox.DefaultBranch)
		return branch.Seen != branch.Tip
	})
	expectOutput(t, "audit acme", exitCouldNotTell, "Cannot tell", "the record has not caught up")
}

func TestEditingTheDatabaseIsNoticed(t *testing.T) {
	const retitle = `UPDATE merge_records SET data = REPLACE(data, '"past_shut_gate":false', '"past_shut_gate":true') WHERE sequence = `
	rehash := func(t *testing.T, server *servertest.Server) {
		editDatabase(t, retitle+"3")
		last, _ := server.Store.Record(t.Context(), fact.RepoID(server.Repo.ID), 3)
		editDatabase(t, `UPDATE chains SET last_hash = $1`, record.Hash(last.JSON))
	}
	query := func(text string) func(*testing.T, *servertest.Server) {
		return func(t *testing.T, _ *servertest.Server) { editDatabase(t, text) }
	}
	for name, each := range map[string]struct {
		tamper func(*testing.T, *servertest.Server)
		want   string
	}{
		"the first is deleted":  {query(`DELETE FROM merge_records WHERE sequence = 1`), "Record 1 is missing"},
		"the second is deleted": {query(`DELETE FROM merge_records WHERE sequence = 2`), "Record 2 is missing"},
		"all are deleted":       {query(`DELETE FROM merge_records`), "Records 1 to 3 are missing"},
		"one is edited":         {query(retitle + "2"), "Record 2 is not what record 3 says"},
		"one is damaged":        {query(`UPDATE merge_records SET data = '{' WHERE sequence = 2`), "Record 2 is damaged"},
		"the end is rehashed":   {rehash, "signature of record 3"},
		"and then built on":     {func(t *testing.T, s *servertest.Server) { rehash(t, s); mergeGreen(s, 1) }, "Record 3 is not what record 4 says"},
	} {
		t.Run(name, func(t *testing.T) {
			server := signingServer(t)
			start := server.Repo.Tip(sandbox.DefaultBranch)
			mergeGreen(server, 3)
			server.Sweep()
			each.tamper(t, server)
			expectOutput(t, "audit acme --since 2001-01-01", exitCouldNotTell, each.want)
			expectOutput(t, "export -o all.jsonl", exitHolds, each.want)
			expectOutput(t, "verify all.jsonl"+publicKeyFlag, exitDoesNotHold, "NOT VERIFIED")
			route := "GET /repos/acme/shop/commits/" + server.Repo.Tip(sandbox.DefaultBranch).SHA + "/gated?since=" + start.SHA
			if answer := servertest.Ask[audit.Answer](server.Agent(), route, ""); answer.Gated {
				t.Errorf("the deploy gate says %+v", answer)
			}
		})
	}
}

func TestRetentionShortensAChainFromItsStartOnly(t *testing.T) {
	server := signingServer(t)
	first, _ := server.Green()
	second, _ := server.Green()
	server.GitHub.RouteAll(sandbox.Drop)
	server.Repo.Push(sandbox.DefaultBranch, server.Colleague, sandbox.Files{"unheard.go": "unheard"})
	server.GitHub.RouteAll(sandbox.Deliver)
	repo := fact.RepoID(server.Repo.ID)
	// While the history cannot be read, merges are recorded ahead of the push that came before them.
	mend := server.GitHub.Inject(sandbox.Fault{Status: http.StatusBadGateway, Match: isActivityLog})
	for earlier, pull := range []*sandbox.Pull{first, second} {
		pull.Merge(server.Author)
		server.Until("the merge is recorded", func() bool {
			chain, _ := server.Store.Chain(t.Context(), repo)
			return chain.Last > int64(earlier)
		})
		server.Clock.Advance(10 * 24 * time.Hour)
	}
	mend()
	server.Sweep()
	if _, err := server.Store.Purge(t.Context(), store.PurgeOptions{Plan: config.Free}); err != nil {
		t.Fatal(err)
	}
	expectOutput(t, "export -o all.jsonl", exitHolds, "Exported 2 merge records")
	expectOutput(t, "verify all.jsonl"+publicKeyFlag, exitHolds)
	expectOutput(t, "audit acme", exitDoesNotHold, "1 of 2", "Direct push")
	expectOutput(t, "audit acme --since 2001-01-01", exitCouldNotTell, "Retention has deleted")
}

func TestRecordsThatStopBeingSignedAreNoticed(t *testing.T) {
	server := signingServer(t)
	mergeGreen(server, 1)
	server.Stop()
	keyless, err := store.Open(t.Context(), os.Getenv("MADEBOOK_DATABASE_URL"), time.Now)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = keyless.Close() }()
	repo, _ := keyless.Repo(t.Context(), fact.RepoID(server.Repo.ID))
	if _, err := keyless.RebuildMerge(t.Context(), repo.Repo, fact.Pull{Number: 9, Head: "a", BaseRef: "main", MergedAt: fact.At(time.Now())}, nil, nil); err != nil {
		t.Fatal(err)
	}
	expectOutput(t, "audit acme", exitCouldNotTell, "Signing stopped")
	expectOutput(t, "export -o all.jsonl", exitHolds)
	expectOutput(t, "verify all.jsonl"+publicKeyFlag, exitDoesNotHold, "unsigned records follow signed ones")
	expectOutput(t, "verify all.jsonl --allow-unsigned"+publicKeyFlag, exitHolds, "Signed only at the export, not when made: 1")
}

func TestMovingARecordOutOfThePeriodDoesNotHideIt(t *testing.T) {
	server := signingServer(t)
	mergeGreen(server, 3)
	editDatabase(t, `UPDATE merge_records SET merged_at = sequence`)
	expectOutput(t, "audit acme --since 2001-01-01", exitHolds, "3 of 3")
}

func TestRecordsMadeWithAnEarlierKeyStillVerify(t *testing.T) {
	mergeGreen(signingServer(t), 2)
	expectOutput(t, "keygen new", exitHolds)
	expectOutput(t, "export --key new -o all.jsonl", exitHolds)
	expectOutput(t, "verify all.jsonl --key new.pub", exitHolds, "a key that you did not give: 2")
	if out := expectOutput(t, "verify all.jsonl --key new.pub"+publicKeyFlag, exitHolds); strings.Contains(out, "did not give") {
		t.Error(out)
	}
	t.Setenv(config.SigningKeyVariable, "new")
	expectOutput(t, "audit acme", exitCouldNotTell, "Give that public key")
	expectOutput(t, "audit acme"+publicKeyFlag, exitHolds)
	expectOutput(t, "export --json", exitHolds, `"signed":true`)
}

func TestGatedExitsByTheAnswerAndSignsASummary(t *testing.T) {
	server := signingServer(t)
	t.Setenv("MADEBOOK_URL", server.URL)
	t.Setenv("MADEBOOK_TOKEN", server.Agent().Secret)
	start := server.Repo.Tip(sandbox.DefaultBranch).SHA
	mergeGreen(server, 2)
	good := server.Repo.Tip(sandbox.DefaultBranch).SHA
	pushed := server.Repo.Push(sandbox.DefaultBranch, server.Colleague, sandbox.Files{"hotfix.go": "fix"}).SHA

	expectOutput(t, "gated acme/shop@"+strings.ToUpper(good[:8])+" --summary good.json --since "+start[:7], exitHolds, "Gated: 2 changes")
	expectOutput(t, "gated acme/shop@"+good, exitHolds, "Gated: 2 changes")
	expectOutput(t, "gated acme/shop@"+pushed+" --summary bad.json --since "+start, exitDoesNotHold, "NOT GATED", "by colleague", "Direct push")
	expectOutput(t, "gated acme/shop@main", exitCouldNotTell, "a commit's hash")
	expectOutput(t, "gated acme/shop@"+good+" --since=", exitCouldNotTell, "--since is empty")
	expectOutput(t, "verify good.json"+publicKeyFlag, exitHolds, "one envelope, about "+good)
	expectOutput(t, "verify bad.json"+publicKeyFlag, exitDoesNotHold, "was not gated")

	for file, wanted := range map[string][]string{
		"good.json": {`"gitCommit":"` + good, `?since=` + start, `"verificationResult":"PASSED"`, `"verifiedLevels":["SLSA_SOURCE_LEVEL_1"]`},
		"bad.json":  {`"resourceUri":"git+` + server.GitHub.URL() + `/acme/shop"`, `"verificationResult":"FAILED"`, `"verifiedLevels":["FAILED"]`},
	} {
		var sealed dsse.Envelope
		text, _ := os.ReadFile(filepath.Clean(file))
		_ = json.Unmarshal(text, &sealed)
		payload, _ := sealed.DecodeB64Payload()
		for _, want := range wanted {
			if !strings.Contains(string(payload), want) {
				t.Errorf("%s lacks %s: %s", file, want, payload)
			}
		}
	}
}

func TestAnAuditCannotTellWhileTheAppIsSuspended(t *testing.T) {
	server := signingServer(t)
	mergeGreen(server, 1)
	earlier := server.Clock.Now().AddDate(0, 0, -2).UTC().Format(time.DateOnly)
	server.Installation.Suspend()
	server.Settle()
	server.Repo.Commit(sandbox.Files{"unseen.go": "unseen"})
	expectOutput(t, "audit acme", exitCouldNotTell, "Madebook is suspended")
	expectOutput(t, "audit acme --until "+earlier, exitHolds)
}
