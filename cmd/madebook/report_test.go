package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/servertest"
)

func startAsAgent(t *testing.T) *servertest.Server {
	t.Helper()
	server := servertest.Start(t, servertest.WithPolicy("policies: [{name: Every change, require_unit_test: true}]"))
	enterBranch(t)
	t.Setenv("MADEBOOK_URL", server.URL)
	t.Setenv("MADEBOOK_TOKEN", server.Agent().Secret)
	return server
}

func TestACommandsExitStatusDecidesItsReport(t *testing.T) {
	startAsAgent(t)
	const write = `echo '<testsuite><testcase name="a"/></testsuite>'`
	putFile(t, "pass.sh", write+" > out.xml")
	putFile(t, "import-error.sh", write+" > out.xml; exit 3")
	putFile(t, "crash.sh", "exit 1")
	putFile(t, "print.sh", write)
	putFile(t, "excused.sh", `echo '<testsuite><testcase><failure/></testcase></testsuite>' > out.xml`)

	expectOutput(t, "report --junit out.xml -- sh import-error.sh", exitDoesNotHold, "unit tests as failed, 1 of 1 passed")
	expectOutput(t, "report --junit out.xml -- sh pass.sh", exitHolds, "unit tests as passed, 1 of 1 passed")
	if said := expectOutput(t, "report --json --junit out.xml -- sh crash.sh s3cret", exitDoesNotHold, "exit status 1", "no report"); strings.Contains(said, `"counts"`) || strings.Contains(said, "s3cret") {
		t.Errorf("an earlier run's counts, or an argument, were sent: %s", said)
	}
	expectOutput(t, "report --junit - -- sh print.sh", exitHolds, "1 of 1 passed")
	expectOutput(t, "report --junit out.xml -- sh excused.sh", exitDoesNotHold, "its counts show failures")
	expectOutput(t, "report -- echo eslint --fix", exitHolds, "eslint --fix", "lint as passed")
	expectOutput(t, "report -- true", exitHolds, "build as passed")
	expectOutput(t, "report --junit absent.xml -- true", exitCouldNotTell, "nothing was reported")
	expectOutput(t, "report -- ./absent", exitCouldNotTell, "could not run")
	expectOutput(t, "report --status passed -- false", exitCouldNotTell, "--status")
	expectOutput(t, "report --kind lint --", exitCouldNotTell, "--status")
}

func TestAResultFromADirtyCheckoutSaysSo(t *testing.T) {
	startAsAgent(t)
	putFile(t, "fix.sh", "echo >> fix.sh")
	runGit(t, "add fix.sh")
	runGit(t, "commit -q -m Script")
	putFile(t, "out.xml", `<testsuite><testcase name="a"/></testsuite>`)
	expectDirty := func(line string, want bool) {
		t.Helper()
		if said := expectOutput(t, "report --json "+line, exitHolds); strings.Contains(said, `"dirty": true`) != want {
			t.Errorf("%s: dirty should be %t: %s", line, want, said)
		}
	}
	expectDirty("--junit out.xml", false)
	expectDirty("--junit out.xml -- touch coverage.txt", false)
	expectDirty("--junit out.xml", true)
	runGit(t, "clean -qfd")
	expectDirty("-- sh fix.sh", true)
	expectDirty("--kind lint --status passed --commit HEAD", true)
	expectDirty("--kind lint --status passed --commit HEAD~1", false)
}

func TestReportFindsThePullRequestThatTheCheckoutIsFor(t *testing.T) {
	server := startAsAgent(t)
	open := func(branch string, fork bool) *sandbox.Pull {
		return server.Repo.Open(sandbox.Proposal{Author: server.Author, Branch: branch, Fork: fork, Files: sandbox.Files{branch + fmt.Sprint(fork): "x"}})
	}
	own, namesake, forked := open("feature/cart", false), open("cart", false), open("cart", true)
	server.Settle()
	expectPull := func(flags string, want *sandbox.Pull) {
		t.Helper()
		expectOutput(t, "report --json --kind lint --status passed "+flags, exitHolds, fmt.Sprintf(`"pull_request": %d,`, want.Number))
	}
	expectPull("", namesake)
	expectPull(fmt.Sprint("--pull-request ", own.Number), own)
	expectOutput(t, "report --pull-request 99 -- true", exitCouldNotTell, "no pull request #99")

	runGit(t, "config branch.cart.remote origin")
	runGit(t, "config branch.cart.merge refs/heads/main")
	expectPull("", namesake)
	// Pushed to a fork, with nothing to say so but the remote's ref.
	runGit(t, "remote add mine https://github.example/Author/shop")
	runGit(t, "update-ref refs/remotes/mine/cart HEAD")
	expectPull("", forked)
	runGit(t, "remote remove mine")
	runGit(t, "config branch.cart.merge refs/heads/feature/cart")
	expectPull("", own)
	runGit(t, fmt.Sprintf("config branch.cart.merge refs/pull/%d/head", forked.Number))
	expectPull("", forked)

	runGit(t, "config branch.cart.merge refs/heads/cart")
	runGit(t, "remote set-url origin https://github.example/Author/shop")
	expectOutput(t, "report -- true", exitCouldNotTell, "If that is a fork")
	expectPull("--repository acme/shop", forked)
	runGit(t, "remote add upstream https://github.example/acme/shop")
	expectPull("", forked)
	expectOutput(t, "start cart.go", exitHolds, fmt.Sprint("acme/shop#", forked.Number))

	// Actions checks out a merge of the pull request into its base, on no branch.
	runGit(t, "checkout -q -b change")
	runGit(t, "commit -q --allow-empty -m Change")
	head := commitOf(t.Context(), "HEAD")
	runGit(t, "checkout -q --detach cart")
	runGit(t, "merge -q --no-ff -m Merge change")
	t.Setenv("GITHUB_HEAD_REF", "feature/cart")
	t.Setenv("GITHUB_REPOSITORY", "acme/shop")
	expectPull("", own)
	t.Setenv("GITHUB_HEAD_REF", "cart")
	t.Setenv("GITHUB_SHA", commitOf(t.Context(), "HEAD"))
	t.Setenv("GITHUB_REF", fmt.Sprintf("refs/pull/%d/merge", forked.Number))
	expectPull("", forked)
	expectOutput(t, "report --json -- true", exitHolds, `"commit": "`+head)
	t.Setenv("GITHUB_REF", "refs/heads/main")
	t.Setenv("GITHUB_EVENT_PATH", t.TempDir()+"/event.json")
	if err := os.WriteFile(os.Getenv("GITHUB_EVENT_PATH"), fmt.Appendf(nil, `{"pull_request":{"number":%d}}`, forked.Number), 0o600); err != nil {
		t.Fatal(err)
	}
	expectPull("", forked)

	// With only the branch's name, a shallow checkout of the merge still names the head.
	t.Setenv("GITHUB_REF", "")
	t.Setenv("GITHUB_EVENT_PATH", "")
	const signature = "A <a@example.com> 1 +0000"
	putFile(t, ".git/merge", fmt.Sprintf("tree %s\nparent %s\nparent %s\nauthor %s\ncommitter %[4]s\n\nMerge\n",
		git(t.Context(), "rev-parse", "HEAD^{tree}"), head, forked.Head().SHA, signature))
	merge := git(t.Context(), "hash-object", "-t", "commit", "-w", ".git/merge")
	putFile(t, ".git/shallow", merge+"\n")
	runGit(t, "checkout -q --detach "+merge)
	expectPull("", forked)
	expectOutput(t, "report --json -- true", exitHolds, `"commit": "`+forked.Head().SHA)
	t.Setenv("GITHUB_HEAD_REF", "feature/cart")
	expectPull("--commit "+own.Head().SHA, own)
}
