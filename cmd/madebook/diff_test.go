package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/madebook/madebook/gate"
)

const (
	keptTest = "def test_food():\n    assert tax('bread') == 0\n"
	lostTest = "\ndef test_wine():\n    assert duty('claret', 750) == 267\n"
)

// enterChange makes a checkout whose branch, cart, has left main, which has since gained a test.
func enterChange(t *testing.T) {
	t.Helper()
	enterBranch(t)
	for _, folder := range []string{"tests", ".github"} {
		if err := os.Mkdir(folder, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	putFile(t, "tests/test_tax.py", keptTest+lostTest)
	runGit(t, "add .")
	runGit(t, "commit -q -m Tests")
	runGit(t, "switch -q -c main")
	putFile(t, "tests/test_later.py", "def test_later():\n    assert later(1) == 2\n")
	runGit(t, "add .")
	runGit(t, "commit -q -m Later")
	runGit(t, "switch -q cart")
}

func TestDiffComparesTheWorkingTreeWithWhereItLeftTheDefaultBranch(t *testing.T) {
	enterChange(t)
	expectOutput(t, "diff", exitHolds, "where it left main: 0 files changed", "Nothing was found")

	putFile(t, "tests/test_tax.py", keptTest)
	t.Chdir("tests")
	expectOutput(t, "diff", exitDoesNotHold, "tests/test_tax.py:2: The test “test_wine” is gone.",
		"A change that weakens its tests requires human review.")
	expectOutput(t, "diff main cart", exitHolds)

	putFile(t, "test_wine é.py", lostTest)
	expectOutput(t, "diff", exitHolds, "2 files changed")

	runGit(t, "commit -q -a -m Lose")
	var result diffResult
	if err := json.Unmarshal([]byte(expectOutput(t, "diff main HEAD --json", exitDoesNotHold)), &result); err != nil {
		t.Fatal(err)
	}
	want := gate.Weakening{
		Kind: gate.TestRemoved, Path: "tests/test_tax.py", Line: 2, Test: "test_wine", FrozenMessage: "The test “test_wine” is gone.",
	}
	if len(result.Findings) != 1 || result.Findings[0] != want || len(result.Requirements) == 0 {
		t.Errorf("got %+v", result)
	}
}

func TestDiffAppliesThePolicyOfTheCheckout(t *testing.T) {
	enterChange(t)
	putFile(t, ".github/madebook.yml", `
tests: {weakened: show}
policies:
  - {name: Every change, require_changed_tests: true}
  - {name: Agents keep tests, when: {agent: true, weakens_tests: true}, block: Put the tests back.}
`)
	putFile(t, "tax.py", "RATE = 20\n")
	expectOutput(t, "diff", exitHolds, "New or changed test", "It changes source code, and no test.")

	if err := os.Remove("tests/test_tax.py"); err != nil {
		t.Fatal(err)
	}
	if out := expectOutput(t, "diff", exitDoesNotHold, "test_food", "test_wine"); strings.Contains(out, "Put the tests back") {
		t.Errorf("a person's change is blocked:\n%s", out)
	}
	expectOutput(t, "diff --agent", exitDoesNotHold, "Put the tests back.")

	putFile(t, ".github/madebook.yml", "tests: {weakened: never}\n")
	expectOutput(t, "diff", exitDoesNotHold, "test_wine", "madebook.yml:1:")
}

func TestDiffSaysWhyItCannotTell(t *testing.T) {
	enterBranch(t)
	expectOutput(t, "diff", exitCouldNotTell, "which branch is the default")
	expectOutput(t, "diff nowhere", exitCouldNotTell, `no commit "nowhere"`)
	expectOutput(t, "diff -- --output=x", exitCouldNotTell, "no commit")
	t.Chdir(t.TempDir())
	expectOutput(t, "diff", exitCouldNotTell, "needs git and a checkout")
}
