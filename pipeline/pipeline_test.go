package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/madebook/madebook/gate"
)

const ciPath = WorkflowFolder + "/ci.yml"

// treeOf takes paths and texts in turn. A bare name that ends in .yml is a workflow.
func treeOf(files ...string) Tree {
	tree := fstest.MapFS{}
	for pair := range slices.Chunk(files, 2) {
		name := pair[0]
		if strings.HasSuffix(name, ".yml") && !strings.Contains(name, "/") {
			name = WorkflowFolder + "/" + name
		}
		tree[name] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return FromFS(tree)
}

func withJobs(jobs string, files ...string) *Analysis {
	return Analyse(treeOf(append(files, "ci.yml", "name: CI\non: pull_request\njobs:\n"+jobs)...))
}

// verdict writes a result in short: its kinds, then each lost kind with its flaw.
func verdict(result Result) string {
	text := strings.Trim(fmt.Sprint(result.Kinds), "[]")
	for _, lost := range result.Lost {
		text += fmt.Sprintf(" -%s:%s", lost.Kind, lost.Flaw)
	}
	if result.AllowedToFail {
		text += " (may fail)"
	}
	return strings.ReplaceAll(text, "_test", "")
}

func expectChecks(t *testing.T, a *Analysis, checks map[string]string) {
	t.Helper()
	for name, want := range checks {
		if got := a.Classify(Check{WorkflowPath: ciPath, Workflow: "CI", Name: name}, nil); verdict(got) != want || !got.Found {
			t.Errorf("%s is %q (%s, found: %t), want %q", name, verdict(got), got.Rule, got.Found, want)
		}
	}
}

func TestNamesAndCommandsTogether(t *testing.T) {
	t.Parallel()
	expectChecks(t, withJobs(`
  build: {steps: [{run: "go vet ./... && go test ./..."}]}
  e2e: {steps: [{run: go test ./...}]}
  unit-and-e2e: {name: Unit and e2e, steps: [{run: go test ./...}]}
  acceptance: {steps: [{run: npx playwright test}]}
  benchmarks: {steps: [{run: pytest}]}
  all-tests-pass: {steps: [{uses: actions/checkout@v4}, {run: echo done}]}
  tests-summary: {name: Tests, steps: [{run: "${{ needs.a.result == 'success' && 'true' || 'false' }}"}]}
  test: {steps: [{uses: acme/everything@v2}]}
  test-off: {steps: [{run: ./prepare}, {run: "pytest || true"}]}
  test-later: {steps: [{run: mvn install -DskipTests}, {run: ./mystery}]}
  test-soft: {steps: [{name: Install tools, run: ./get}, {run: ./mystery, continue-on-error: true}]}
  test-compiles: {steps: [{run: cargo build}]}
  lint: {steps: [{run: "! grep -r TODO ."}, {run: git diff --exit-code}]}
  verify: {steps: [{name: Run the unit tests, run: ./mystery}]}
  typecheck: {steps: [{run: pnpm -r test}]}
  test-the-installer: {steps: [{run: ./mystery}]}
  reported: {steps: [{run: "pytest || true"}, {name: Test report, run: ./mystery}]}
  sometimes: {steps: [{run: "if [ -f a ]; then pytest; fi"}]}
  retried:
    steps:
      - {id: first, run: pytest, continue-on-error: true}
      - {if: "steps.first.outcome == 'failure'", run: exit 1}
  remote: {name: Tests elsewhere, uses: acme/shared/.github/workflows/test.yml@v1}
`), map[string]string{
		"build": "unit lint", "e2e": "integration", "Unit and e2e": "unit integration", "acceptance": "integration browser",
		"benchmarks": "build", "all-tests-pass": "build", "Tests": "build", "test": "unit", "test-off": "build -unit:swallowed",
		"test-later": "unit", "test-soft": "build -unit:continue_on_error", "test-compiles": "build", "lint": "lint", "verify": "unit",
		"typecheck": "type_check", "reported": "build -unit:swallowed", "sometimes": "build", "test-the-installer": "integration",
		"retried": "unit", "Tests elsewhere / rspec": "unit",
	})
}

func TestANameMakesNoTestOfWorkThatOnlyPrepares(t *testing.T) {
	t.Parallel()
	for step, want := range map[string]string{
		"run: mystery":                                                    "unit",
		"run: mystery build --release":                                    "build",
		"run: python tool.py install":                                     "build",
		"run: npm run build":                                              "build",
		"run: npm run build:test":                                         "unit",
		"run: VERSION=$(mystery)":                                         "build",
		"run: LOG=$(./run-tests)":                                         "unit",
		"run: . $HOME/.toolchain/env":                                     "build",
		"run: docker build -t app:latest .":                               "build",
		"run: docker build --target test .":                               "unit",
		"uses: docker/build-push-action@v6":                               "build",
		"uses: docker/build-push-action@v6\n        with: {target: test}": "unit",
		"uses: acme/problem-matcher-wrap@v1\n        with: {run: pytest}": "unit",
	} {
		scripts := `{"scripts": {"build": "node make.js", "build:test": "node make.js"}}`
		a := withJobs("  test:\n    steps:\n      - "+step, "package.json", scripts)
		if got := a.Classify(Check{WorkflowPath: ciPath, Workflow: "CI", Name: "test"}, nil); verdict(got) != want {
			t.Errorf("%s is %q (%s), want %q", step, verdict(got), got.Rule, want)
		}
	}
}

func TestThePolicyComesFirstAndNamesDecideWithoutADefinition(t *testing.T) {
	t.Parallel()
	a := withJobs("  test: {steps: [{run: echo}]}")
	own := []gate.KindRule{{Name: "test", Kinds: []gate.Kind{gate.Lint}}}
	if got := a.Classify(Check{WorkflowPath: ciPath, Name: "test"}, own); verdict(got) != "lint" || got.Basis != ByPolicy {
		t.Errorf("the policy's rule gave %+v", got)
	}
	for _, without := range []*Analysis{nil, a, Analyse(treeOf("other.yml", "jobs: ["))} {
		got := without.Classify(Check{WorkflowPath: WorkflowFolder + "/other.yml", Name: "test"}, nil)
		if verdict(got) != "unit" || got.Basis != ByName || got.Found {
			t.Errorf("without a definition: %+v", got)
		}
	}
}

func TestLegsOfAMatrix(t *testing.T) {
	t.Parallel()
	a := withJobs(`
  go:
    continue-on-error: ${{ matrix.soft || false }}
    strategy:
      matrix:
        os: [linux, mac]
        tool: [{run: test, v: 1.20}, {run: vet}]
        exclude: [{os: mac, tool: {run: vet}}]
        include: [{os: mac, soft: true}, {os: bsd, note: "", tool: {run: build}}]
    steps: [{run: "go ${{ matrix.tool.run }}"}]
  named:
    name: On ${{ matrix.os }}
    strategy: {matrix: {os: "${{ fromJSON(github.event_name == 'pull_request' && '[\"a\", \"b\"]' || '[]') }}"}}
    steps: [{if: "matrix.os == 'a'", run: pytest}]
  planned:
    strategy: {matrix: "${{ fromJSON(needs.plan.outputs.matrix) }}"}
    steps: [{run: npx jest}]
  long:
    strategy: {matrix: {x: [` + strings.Repeat("x", 120) + `]}}
    steps: [{run: mypy}]
`)
	var names []string
	for _, job := range a.Workflows[0].Jobs() {
		names = append(names, job.Name.String())
	}
	want := []string{
		"go (linux, test, 1.2)", "go (linux, vet)", "go (mac, test, 1.2)", "go (bsd, build)", "On a", "On b", "planned*",
		"long (" + strings.Repeat("x", 91) + "...",
	}
	if !slices.Equal(names, want) {
		t.Errorf("the legs are %q, want %q", names, want)
	}
	expectChecks(t, a, map[string]string{
		want[0]: "unit", want[1]: "lint", want[2]: "unit (may fail)", want[3]: "build", "On a": "unit", "On b": "build -unit:skipped",
		"planned (any, 1)": "unit", want[7]: "type_check",
	})
}

func TestReusableWorkflowsAndCompositeActions(t *testing.T) {
	t.Parallel()
	expectChecks(t, withJobs(`
  quick: {uses: ./.github/workflows/called.yml}
  full: {uses: ./.github/workflows/called.yml, with: {tool: pytest}}
  again: {uses: ./.github/workflows/ci.yml}
`,
		"called.yml", `
on: {workflow_call: {inputs: {tool: {default: ruff check}}}}
jobs: {run: {steps: [{uses: ./actions/go, with: {what: "${{ inputs.tool }}"}}]}}`,
		"actions/go/action.yaml", `
runs:
  using: composite
  steps:
    - {run: '${{ github.action_path }}/go.sh', shell: bash, env: {WHAT: "${{ inputs.what }}"}}
    - {if: steps.cache.outputs.hit, run: mypy, shell: bash}`,
		"actions/go/go.sh", "#!/bin/sh\n$WHAT\n",
	), map[string]string{"quick / run": "lint", "full / run": "unit", "again / again / full / run": "unit"})
}

func TestConditionalStepsMustBeSeenToHaveRun(t *testing.T) {
	t.Parallel()
	a := withJobs(`
  all:
    steps:
      - {name: "${{ matrix.x }}", run: echo}
      - {name: Check, if: steps.c.outputs.web, run: npx eslint .}
      - {name: Check, if: steps.c.outputs.go, run: go test ./...}
      - run: |

          mypy ${{ vars.WHAT }}
          echo done
  real: {name: twin, steps: [{run: pytest}]}
  stub: {name: twin, steps: [{run: echo}]}
`)
	unread := a.Classify(Check{WorkflowPath: ciPath, Name: "all"}, nil)
	if !unread.NeedsSteps || verdict(unread) != "unit lint type_check" || !slices.Equal(unread.Sure, []gate.Kind{gate.TypeCheck}) {
		t.Errorf("before the steps are read: %+v", unread)
	}
	for _, each := range []struct {
		job   string
		steps []StepResult
		want  string
	}{
		{"all", []StepResult{{"Set up job", true}, {"x", true}, {"Check", false}, {"Check", true}, {"Run mypy src", true}}, "unit type_check -lint:skipped"},
		{"all", []StepResult{{"Set up job", true}, {"x", true}, {"Check", true}, {"Check", false}, {"Run mypy src", true}}, "lint type_check -unit:skipped"},
		{"all", []StepResult{}, "type_check -unit:skipped -lint:skipped"},
		{"twin", []StepResult{{"Run pytest", true}}, "unit"},
		{"twin", []StepResult{{"Run echo", true}}, "build -unit:skipped"},
	} {
		if got := verdict(a.Classify(Check{WorkflowPath: ciPath, Name: each.job, Steps: each.steps}, nil)); got != each.want {
			t.Errorf("%s with %v is %q, want %q", each.job, each.steps, got, each.want)
		}
	}
	if !a.Classify(Check{WorkflowPath: ciPath, Name: "twin"}, nil).NeedsSteps {
		t.Error("a job that shares its name with a stub needs no steps")
	}
}

func TestOnlyTheChangesCodeCounts(t *testing.T) {
	t.Parallel()
	const lost = "build -unit:other_code"
	for _, each := range []struct{ event, steps, want string }{
		{PullRequestTarget, `{uses: actions/checkout@v4}`, lost},
		{PullRequestTarget, `{uses: actions/checkout@v4, with: {ref: "${{ github.sha }}"}}`, lost},
		{PullRequestTarget, `{uses: actions/checkout@v4, with: {ref: "${{ github.event.pull_request.head.sha }}"}}`, "unit"},
		{PullRequestTarget, `{uses: actions/checkout@v4, with: {ref: "refs/pull/${{ github.event.number }}/merge"}}`, "unit"},
		{PullRequestTarget, `{uses: actions/checkout@v4}, {uses: actions/checkout@v4, with: {ref: "${{ github.head_ref }}", path: pr}}`, lost},
		{PullRequestTarget, `{uses: actions/checkout@v4}, {run: gh pr checkout 1}`, "unit"},
		{PullRequest, `{uses: actions/checkout@v4, with: {ref: main}}`, lost},
		{PullRequest, `{uses: actions/checkout@v4, with: {ref: "${{ github.base_ref }}"}}`, lost},
		{PullRequest, `{uses: actions/checkout@v4}, {uses: actions/checkout@v4, with: {ref: main, path: old}}`, "unit"},
		{PullRequest, `{uses: actions/checkout@v4, with: {repository: acme/plugin}}`, "integration"},
	} {
		a := Analyse(treeOf("ci.yml", fmt.Sprintf("on: %s\njobs: {test: {steps: [%s, {run: pytest}]}}", each.event, each.steps)))
		if got := verdict(a.Classify(Check{WorkflowPath: ciPath, Name: "test", Event: each.event}, nil)); got != each.want {
			t.Errorf("%s with %s is %q, want %q", each.event, each.steps, got, each.want)
		}
	}
}

func TestWhatIsUnderstood(t *testing.T) {
	t.Parallel()
	const sound = "\uFEFFon: push\r\njobs:\r\n  a: &job {steps: [{run: ls}]}\r\n  b: *job\r\n"
	many := "on: push\njobs:\n"
	for i := range 200 {
		many += fmt.Sprintf("  j%d: {uses: ./%s}\n", i, ciPath)
	}
	for want, tree := range map[string]Tree{
		"":                    treeOf("ci.yml", sound, "empty.yml", "# nothing", WorkflowFolder+"/README.md", "["),
		"not valid YAML":      treeOf("ci.yml", "jobs: ["),
		`lacks "on"`:          treeOf("ci.yml", "jobs: {}"),
		"larger than 512 KiB": treeOf("ci.yml", sound+strings.Repeat("#", MaxFileBytes)),
		"too many jobs":       treeOf("ci.yml", many),
	} {
		a := Analyse(tree)
		if problem := a.Workflow(ciPath).Problem; a.Understood() != (want == "") || !strings.Contains(problem, want) {
			t.Errorf("understood: %t, with the problem %q, want %q", a.Understood(), problem, want)
		}
	}
	if Analyse(treeOf()).Understood() {
		t.Error("a repository with no definitions is understood")
	}
	circle := Analyse(treeOf(".circleci/config.yml", "version: 2.1"))
	if !circle.Understood() || !circle.Services[0].Posted("someone", "ci/circleci: test") || circle.Services[0].Posted("other[bot]", "test") {
		t.Errorf("CircleCI was read as %+v", circle.Services)
	}
}

// batchedTree has at hand only what an earlier pass asked for, as the server's does.
type batchedTree struct {
	Tree
	fetched, wanted []string
}

func (b *batchedTree) Read(path string) ([]byte, error) {
	if !slices.Contains(b.fetched, path) {
		b.wanted = append(b.wanted, path)
		return nil, errors.New("not at hand")
	}
	return b.Tree.Read(path)
}

func TestEachPassAsksForAllThatItCan(t *testing.T) {
	t.Parallel()
	tree := &batchedTree{Tree: treeOf(
		"ci.yml", "on: push\njobs: {a: {steps: [{run: make a}, {run: npm test}]}}", "web.yml", "on: push\njobs: {b: {steps: [{run: tox}]}}",
		"Makefile", "a:\n\t./a.sh\n\t./b.sh", "a.sh", "pytest", "b.sh", "mypy", "unused.sh", "",
	)}
	fetches, a := 0, Analyse(tree)
	for ; !a.Complete; a = Analyse(tree) {
		fetches, tree.fetched, tree.wanted = fetches+1, append(tree.fetched, tree.wanted...), nil
	}
	if fetches != 3 {
		t.Errorf("it took %d fetches, want one for the workflows, one for what they name, and one for the scripts", fetches)
	}
	for path, want := range map[string]bool{"b.sh": true, "package.json": true, WorkflowFolder + "/new.yaml": true, "unused.sh": false} {
		if a.DependsOn(path) != want {
			t.Errorf("depends on %s: %t", path, !want)
		}
	}
}

func TestTestCommandsOfOneFile(t *testing.T) {
	t.Parallel()
	for _, each := range []struct{ path, text, want string }{
		{ciPath, "on: push\njobs:\n  a:\n    if: false\n    steps:\n      - run: go test ./a", "6 a [go test ./a] skipped;"},
		{ciPath, "on: workflow_call\njobs: {a: {continue-on-error: true, steps: [{run: make test}]}}", "2 a [make test] continue_on_error;"},
		{"api/Makefile", "lint:\n\tgo vet\ntest:\n\t-go test -short", "4 test [go test -short] swallowed;"},
		{"package.json", `{"scripts": {"test": "jest a | cat"}}`, "1 test [jest a] piped;"},
		{"tox.ini", "[testenv]\ncommands = pytest -k one", "2 py [pytest -k one] ;"},
		{"ci/run.sh", "set -e\npytest\nls", "2  [pytest] ;"},
		{"package.json", "{", "unread"},
		{"main.go", "package main", "unread"},
	} {
		commands, read := TestCommands(each.path, []byte(each.text))
		got := ""
		for _, found := range commands {
			got += fmt.Sprintf("%d %s %v %s;", found.Line, found.Place, found.Args, found.Flaw)
		}
		if !read {
			got = "unread"
		}
		if got != each.want {
			t.Errorf("%s gave %q, want %q", each.path, got, each.want)
		}
	}
}

func FuzzAnalyse(f *testing.F) {
	f.Add(`on: {pull_request: {paths: ["a/**", "!*.md"], branches: ["v[0-9]+"]}, push: {tags: [a]}}
jobs:
  a: {outputs: {x: "${{ steps.f.outputs.x }}"}, steps: [{id: f, uses: dorny/paths-filter@v3, with: {filters: "x: ['{a,b}/**']"}}]}
  b: {needs: [a, b], if: needs.a.outputs.x, strategy: {matrix: {o: [1], include: [{p: 2}]}}, steps: [{uses: ./c}, {run: make}]}
  c: {uses: ./.github/workflows/ci.yml}`, "runs: {steps: [{run: pytest, shell: bash}]}")
	f.Fuzz(func(t *testing.T, workflow, other string) {
		a := Analyse(treeOf("ci.yml", workflow, "c/action.yml", other, "Makefile", other))
		a.Overview("", "", nil)
		TestCommands(ciPath, []byte(workflow))
		for _, due := range a.Due(Change{Base: "v1", Head: "b", Paths: []string{"a/b"}}, nil) {
			for _, job := range due.Jobs[:min(len(due.Jobs), 10)] {
				check := Check{WorkflowPath: due.Path, Name: job.Name.String(), Event: due.Event}
				unread := a.Classify(check, nil)
				check.Steps = []StepResult{}
				for _, kind := range a.Classify(check, nil).Kinds {
					if kind != gate.Build && !slices.Contains(unread.Kinds, kind) {
						t.Errorf("steps that did not run added %s to %s", kind, check.Name)
					}
				}
			}
		}
	})
}

// largeTree has 10 workflows of 10 jobs, each with 12 legs of 10 steps.
func largeTree() Tree {
	files := []string{"Makefile", "test: lint\n\tgo test $(FLAGS) ./...\nlint:\n\tgolangci-lint run\n"}
	for w := range 10 {
		text := "on: {pull_request: {paths: ['src/**', '!**.md']}, push: {branches: [main]}}\njobs:\n"
		for j := range 10 {
			text += fmt.Sprintf("  job%d:\n    strategy: {matrix: {os: [a, b, c], v: [1, 2, 3, 4]}}\n    steps:\n", j)
			text += "      - run: make test FLAGS=-tags=${{ matrix.os }}\n"
			text += strings.Repeat(fmt.Sprintf("      - {if: matrix.v > 1, run: 'echo %d ${{ matrix.v }} | tee log'}\n", w), 9)
		}
		files = append(files, fmt.Sprintf("w%d.yml", w), text)
	}
	return treeOf(files...)
}

func BenchmarkAnalyse(b *testing.B) {
	tree := largeTree()
	for b.Loop() {
		if !Analyse(tree).Understood() {
			b.Fatal("it is not understood")
		}
	}
}

func BenchmarkClassify(b *testing.B) {
	a := Analyse(largeTree())
	for b.Loop() {
		a.Classify(Check{WorkflowPath: WorkflowFolder + "/w7.yml", Name: "job3 (b, 2)", Event: PullRequest}, nil)
	}
}

func BenchmarkDue(b *testing.B) {
	a := Analyse(largeTree())
	for b.Loop() {
		a.Due(Change{Base: "main", Head: "fix", Paths: []string{"README.md", "src/a.go"}}, nil)
	}
}
