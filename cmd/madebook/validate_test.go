package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// enterCheckout makes the test's working folder a checkout with these files.
func enterCheckout(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	files[".git/HEAD"] = ""
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// expectOutput runs a command line, and returns all that it printed.
func expectOutput(t *testing.T, line string, status int, wanted ...string) string {
	t.Helper()
	var out strings.Builder
	if got := run(t.Context(), strings.Fields(line), &terminal{in: strings.NewReader(""), out: &out, err: &out}); got != status {
		t.Errorf("%s exited %d, want %d:\n%s", line, got, status, &out)
	}
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
			t.Errorf("%s did not print %q:\n%s", line, want, &out)
		}
	}
	return out.String()
}

func TestValidateFindsTheFileAndItsLayer(t *testing.T) {
	enterCheckout(t, map[string]string{
		".github/madebook.yml": "mod: preview\nenforce_in: a\n", "src/draft.yml": "enforce_in: a",
		"org/.github/.git/HEAD": "", "org/.github/madebook.yml": "enforce_in: a",
	})
	expectOutput(t, "validate", exitDoesNotHold, `.github/madebook.yml:1:1: Unknown key "mod". Did you mean mode?`, ".github/madebook.yml:2:13:")
	expectOutput(t, "validate org/.github/madebook.yml", exitHolds, "valid organisation policy")
	putFile(t, "typo.yml", "mod: preview")
	expectOutput(t, "validate typo.yml --json", exitDoesNotHold, `"layer": "repository"`)
	expectOutput(t, "validate missing.yml", exitCouldNotTell, "missing.yml")
	expectOutput(t, "validate - --json", exitHolds, `"problems": []`)
	t.Chdir("src")
	expectOutput(t, "validate draft.yml", exitHolds, "valid organisation policy")
	expectOutput(t, "validate draft.yml --layer repository", exitDoesNotHold, "draft.yml:1:13:")
	var result validation
	if err := json.Unmarshal([]byte(expectOutput(t, "validate --json", exitDoesNotHold)), &result); err != nil || len(result.Problems) != 2 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestInitDraftsAValidPolicyAndKeepsAnExistingOne(t *testing.T) {
	enterCheckout(t, map[string]string{
		".github/workflows/ci.yml":      "name: CI\non: [push, pull_request]\njobs:\n  all: {steps: [{run: go test ./...}]}\n  verify: {name: \"verify\\n${{ matrix.os }}\", steps: [{run: ./verify}]}\n",
		".github/workflows/web.yaml":    "name: Web\non: {pull_request: {paths: [web/**]}}\njobs: {eslint: {steps: [{run: npx eslint .}]}}\n",
		".github/workflows/nightly.yml": "name: Nightly\non: {schedule: [], push: {branches: [main]}}\njobs: {codeql: {steps: [{uses: github/codeql-action/analyze@v4}]}}\n",
		".github/workflows/broken.yml":  "jobs: [",
	})
	expectOutput(t, "validate", exitCouldNotTell, "madebook init")
	expectOutput(t, "init", exitHolds, "CI / all unit_test every pull request", "Web / eslint lint some pull requests",
		"Nightly / codeql security_scan other events", "Skipped .github/workflows/broken.yml")
	expectOutput(t, "validate", exitHolds, "valid repository policy")
	draft := expectOutput(t, "init --stdout", exitHolds, `- paths: ["/web/"] require_lint: true`, `{name: "CI / verify *", kind: build}`)
	if !strings.Contains(draft, "\n    require_unit_test: true") || strings.Contains(draft, "require_security_scan") {
		t.Errorf("the draft does not require exactly what every pull request runs:\n%s", draft)
	}

	if err := os.WriteFile(".github/madebook.yml", []byte("mine: true"), 0o644); err != nil {
		t.Fatal(err)
	}
	expectOutput(t, "init", exitCouldNotTell, "already exists")
	expectOutput(t, "validate", exitDoesNotHold, "mine")
	expectOutput(t, "init --force", exitHolds)
	expectOutput(t, "validate", exitHolds)
}
