package main

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/servertest"
	"github.com/madebook/madebook/handlers/wire"
)

func runGit(t *testing.T, line string) {
	t.Helper()
	if out, err := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, strings.Fields(line)...)...).CombinedOutput(); err != nil {
		t.Fatalf("git %s: %v\n%s", line, err, out)
	}
}

// enterBranch makes the working folder a checkout of acme/shop, on the branch cart.
func enterBranch(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	for _, name := range []string{"MADEBOOK_MISSION", "GITHUB_HEAD_REF", "GITHUB_REF", "GITHUB_EVENT_PATH"} {
		t.Setenv(name, "")
	}
	runGit(t, "init -q -b cart")
	runGit(t, "remote add origin git@github.example:acme/shop.git")
	runGit(t, "commit -q --allow-empty -m Cart")
}

func TestTokensAreMadeListedAndRevokedWithTheDatabaseAlone(t *testing.T) {
	database := filepath.Join(t.TempDir(), "madebook.db")
	t.Setenv("MADEBOOK_DATABASE_URL", "sqlite:"+database)
	var out, complaints bytes.Buffer
	if status := run(t.Context(), strings.Fields("token create --name robot --scope acme/shop"), &terminal{out: &out, err: &complaints}); status != exitHolds {
		t.Fatalf("exited %d: %s", status, &complaints)
	}
	secret := strings.TrimSuffix(out.String(), "\n")
	if !strings.HasPrefix(secret, "mbk_") || len(strings.Fields(secret)) != 1 {
		t.Errorf("printed %q, want the token alone", &out)
	}
	stored, err := os.ReadFile(database)
	if err != nil || !bytes.Contains(stored, []byte("acme/shop")) || bytes.Contains(stored, []byte(secret)) {
		t.Errorf("the database should hold the scope, and not the secret (%v)", err)
	}
	expectOutput(t, "token create --name book --scope acme --kind codebook --json", exitHolds, `"token": "mbk_`, `"kind": "codebook"`)
	expectOutput(t, "token create --name book --scope acme", exitHolds)
	expectOutput(t, "token create --name a --scope a/b/c", exitCouldNotTell, "--scope must be OWNER or OWNER/REPO")
	expectOutput(t, "token create --name a --scope a --days 400", exitCouldNotTell, "--days must be between")
	expectOutput(t, "token revoke book", exitCouldNotTell, "2 tokens have that name")
	expectOutput(t, "token revoke nobody", exitCouldNotTell, "no token has that id")
	expectOutput(t, "token revoke robot", exitHolds, "Revoked")
	if listed := expectOutput(t, "token list", exitHolds, "robot agent acme/shop revoked", "book codebook acme active"); strings.Contains(listed, secret) {
		t.Errorf("the list shows a secret: %s", listed)
	}
}

func TestReportAndCompleteFindTheirMissionFromTheCheckout(t *testing.T) {
	server := servertest.Start(t, servertest.WithPolicy("policies: [{name: Every change, require_unit_test: true}]"))
	enterBranch(t)
	t.Setenv("MADEBOOK_URL", server.URL+"/")
	t.Setenv("MADEBOOK_TOKEN", server.Agent().Secret+"\n")
	putFile(t, "a.xml", `<testsuite><testcase name="a"/><testcase name="b"><skipped/></testcase></testsuite>`)
	putFile(t, "b.xml", `<testsuite><testcase name="c"><failure/></testcase></testsuite>`)
	putFile(t, "none.xml", `<testsuite tests="0"/>`)
	local := git(t.Context(), "rev-parse", "HEAD")[:7]

	expectOutput(t, "report --junit a.xml b.xml a.xml", exitHolds, "unit tests as failed, 1 of 3 passed, on "+local, "It counts once", server.URL+"/missions/")
	expectOutput(t, "report --junit ?.xml ./a.xml --url "+server.URL+"/api/v1/", exitHolds, "1 of 3 passed")
	expectOutput(t, "report --junit .", exitCouldNotTell, "is a folder")
	expectOutput(t, "report --junit none.xml", exitHolds, "failed (no_evidence)")
	expectOutput(t, "report --kind lint --status passed --commit cart --json", exitHolds, `"source": "reported"`, `"commit": "`+local)
	expectOutput(t, "report", exitCouldNotTell, "--status")
	expectOutput(t, "report --label eslint --status passed", exitCouldNotTell, "--kind")
	expectOutput(t, "report --kind vibes --status passed", exitCouldNotTell, "--kind")
	expectOutput(t, "report --junit -", exitCouldNotTell, "-: not a JUnit report")
	expectOutput(t, "report --junit absent.xml", exitCouldNotTell, "absent.xml")
	expectOutput(t, "report --kind lint --status passed --artifact-url file:///log", exitCouldNotTell, "artifact_url: must be an http")
	expectOutput(t, "report --kind lint --status passed --repository acme/absent", exitCouldNotTell, "No such mission or repository")
	expectOutput(t, "complete", exitDoesNotHold, "Still required: unit tests (missing): Every change requires unit tests.", "Push it")

	head := server.Repo.Push("cart", server.Author, sandbox.Files{"cart.go": "package cart"})
	expectOutput(t, "report --junit a.xml --commit "+head.SHA, exitHolds, "passed, 1 of 2 passed")
	expectOutput(t, "complete --branch cart", exitDoesNotHold, "Resting on your own word: unit tests", "Open the pull request", "Implementation is your claim.")
	head.Run("CI", sandbox.Jobs{"test": sandbox.Success})
	expectOutput(t, "complete --branch cart --json", exitHolds, `"ready_for_pull_request": true`)
	expectOutput(t, "complete", exitDoesNotHold, "is not the mission's")

	runGit(t, "checkout -q --detach")
	expectOutput(t, "complete", exitCouldNotTell, "--branch")
	t.Setenv("MADEBOOK_URL", "")
	t.Setenv("MADEBOOK_PUBLIC_URL", server.URL)
	expectOutput(t, "complete --branch cart", exitHolds)
	t.Setenv("PATH", t.TempDir())
	expectOutput(t, "complete", exitCouldNotTell, "git is not installed")
	const withoutGit = "complete --repository acme/shop --branch cart"
	expectOutput(t, withoutGit, exitHolds)
	t.Setenv("MADEBOOK_TOKEN", "mbk_wrong")
	expectOutput(t, withoutGit, exitCouldNotTell, "does not accept MADEBOOK_TOKEN")
	t.Setenv("MADEBOOK_TOKEN", "")
	expectOutput(t, withoutGit, exitCouldNotTell, "set MADEBOOK_TOKEN")
}

func TestTheTokenDoesNotFollowARedirect(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	redirecting := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer redirecting.Close()
	t.Setenv("MADEBOOK_TOKEN", "mbk_secret")
	expectOutput(t, "complete --mission any --url "+redirecting.URL, exitCouldNotTell, "redirects to "+elsewhere.URL)
}

func TestEveryFormOfRemoteNamesItsRepository(t *testing.T) {
	for _, remote := range []string{
		"git@github.example:acme/shop.js.git", "https://github.example/acme/shop.js", "https://me:secret@github.example/acme/shop.js.git/", "ssh://git@github.example:22/acme/shop.js.git",
	} {
		if found := remotePath.FindStringSubmatch(remote); found == nil || found[1] != "acme/shop.js" {
			t.Errorf("%s gave %q", remote, found)
		}
	}
}

func TestAReportsRemarksAreSeparateSentences(t *testing.T) {
	record := wire.Evidence{Label: "review", Status: gate.Passed, Standing: gate.Superseded, NotCounted: "A review counts only when a person attests it."}
	if got := describeRecord(record); !strings.HasSuffix(got, "from that commit. A review counts only when a person attests it.") {
		t.Error(got)
	}
}
