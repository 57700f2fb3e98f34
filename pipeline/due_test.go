package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline/expr"
)

func doubt(certain bool) string {
	if certain {
		return ""
	}
	return "?"
}

func TestWhichWorkflowsAChangeStarts(t *testing.T) {
	t.Parallel()
	changing := func(paths ...string) Change { return Change{Base: "main", Head: "fix/a", Commits: 1, Paths: paths} }
	edited := func(edit func(*Change)) Change {
		change := changing("src/a.go")
		edit(&change)
		return change
	}
	ordinary, late := changing("src/a.go"), changing(append(slices.Repeat([]string{"a.md"}, filteredFiles), "src/a.go")...)
	for _, each := range []struct {
		on     string
		change Change
		want   string
	}{
		{"[push, pull_request, schedule]", ordinary, "pull_request push"},
		{"[push, pull_request]", edited(func(c *Change) { c.Fork = true }), "pull_request"},
		{"[pull_request, merge_group]", edited(func(c *Change) { c.MergeGroup = true }), "merge_group"},
		{"{push: {tags: ['v*']}}", ordinary, ""},
		{"{push: {branches: ['*']}}", ordinary, ""},
		{"{push: {branches: ['**', '!main']}}", ordinary, "push"},
		{"{push: {branches-ignore: ['fix/**']}}", ordinary, ""},
		{"{push: {paths: ['src/**']}}", ordinary, "push"},
		{"{push: {paths: ['src/**']}}", edited(func(c *Change) { c.Commits = 2 }), "push?"},
		{"{pull_request: {branches: ['v[0-9]+.x?']}}", edited(func(c *Change) { c.Base = "v12." }), "pull_request"},
		{"{pull_request: {branches: [develop]}}", ordinary, ""},
		{"{pull_request: {types: [closed, labeled]}}", ordinary, ""},
		{"{pull_request: {types: [opened]}}", ordinary, "pull_request?"},
		{"{pull_request: {paths: ['*.go']}}", ordinary, ""},
		{"{pull_request: {paths: ['**.go']}}", ordinary, "pull_request"},
		{"{pull_request: {paths: ['**/é.go']}}", changing("é.go"), "pull_request"},
		{"{pull_request: {paths: ['src/**', '!**.go']}}", ordinary, ""},
		{"{pull_request: {paths: ['src/**', '!**.go', '**/a.go']}}", ordinary, "pull_request"},
		{"{pull_request: {paths-ignore: ['**.md']}}", changing("a.md", "docs/b.md"), ""},
		{"{pull_request: {paths-ignore: ['**.md']}}", changing("a.md", "b.go"), "pull_request"},
		{"{pull_request: {paths-ignore: ['**.md']}}", late, "pull_request?"},
		{"{pull_request: {paths: ['web/**']}}", edited(func(c *Change) { c.MorePaths = true }), "pull_request?"},
	} {
		var events []string
		for _, due := range Analyse(treeOf("ci.yml", "on: "+each.on+"\njobs: {a: {steps: [{run: ls}]}}")).Due(each.change, nil) {
			events = append(events, due.Event+doubt(due.Certain))
		}
		if got := strings.Join(events, " "); got != each.want {
			t.Errorf("%s starts %q, want %q", each.on, got, each.want)
		}
	}
}

const filteredJobs = `
  changes:
    outputs: {web: "${{ steps.filter.outputs.web }}", odd: "${{ steps.filter.outputs.odd }}"}
    steps:
      - id: filter
        uses: dorny/paths-filter@v3
        with: {filters: "web: ['web/**/*.{ts,css}']\nodd: ['!(a)/**']"}
  unit: {if: "!github.event.pull_request.draft", steps: [{run: go test ./...}]}
  e2e: {needs: unit, steps: [{run: npx playwright test}]}
  summary: {needs: e2e, if: always(), steps: [{run: echo}]}
  web: {needs: changes, if: "needs.changes.outputs.web == 'true'", steps: [{run: npx tsc}]}
  odd: {needs: changes, if: "needs.changes.outputs.odd == 'true'", steps: [{run: mypy}]}
  scan: {if: github.event.pull_request.head.repo.full_name == github.repository, steps: [{run: snyk test}]}
  deploy: {if: "github.ref == 'refs/heads/main'", steps: [{run: ./deploy}]}
  slow: {if: "contains(github.event.pull_request.labels.*.name, 'slow')", steps: [{run: behat}]}
`

func TestWhichJobsOfARunStart(t *testing.T) {
	t.Parallel()
	a := withJobs(filteredJobs)
	for want, change := range map[string]Change{
		"changes unit e2e summary odd? scan slow?": {Repository: "acme/shop", Paths: []string{"a.go"}},
		"changes summary web odd? slow?":           {Repository: "acme/shop", Paths: []string{"web/a.css"}, Draft: true, Fork: true},
	} {
		var ids []string
		for _, job := range a.Due(change, nil)[0].Jobs {
			ids = append(ids, job.ID+doubt(job.Certain))
		}
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("%+v starts %q, want %q", change, got, want)
		}
	}
}

func TestOverviewSaysWhereEachKindCanBeReliedOn(t *testing.T) {
	t.Parallel()
	var got []string
	for _, job := range withJobs(filteredJobs).Overview("", "", nil)[1:] {
		got = append(got, fmt.Sprintf("%s: %s %v %v", job.Name, job.Runs, job.Paths, job.Reliable))
	}
	want := []string{
		"unit: every pull request [] [unit_test]", "e2e: every pull request [] [browser integration_test]", "summary: every pull request [] []",
		"web: some pull requests [/web/**/*.ts /web/**/*.css] [type_check]", "odd: some pull requests [] []",
		"scan: every pull request [] []", "deploy: other events [] []", "slow: other events [] []",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestPolicyPatternsTakeInTheSameFiles(t *testing.T) {
	t.Parallel()
	files := []string{"a.md", "a.go", "docs/a.md", "docs/b/c.go", "src/a.go", "src/docs/a.go", "src/b/a.md", ".env", "srcs/a"}
	for _, patterns := range [][]string{
		{"**"}, {"*"}, {"*.md"}, {"**.md"}, {"**/*.go"}, {"docs/**"}, {"docs/*"}, {"**/docs/**"}, {"src**"}, {"src/**.md"}, {".*"},
		{"**", "!docs/**", "!**.md"}, {"src/**", "!src/docs/**", "docs/a.md"}, {"a.go", "./src/**", "*.{md,go}", "docs/"},
	} {
		set, err := gate.NewPathSet(policyPatterns(patterns))
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range files {
			if starts := newAnalyser(nil).newFilter(patterns, false).admits(file) == expr.Yes; set.Any(gate.NewFiles([]string{file})) != starts {
				t.Errorf("%q takes in %s: %t, but %q does not agree", patterns, file, starts, policyPatterns(patterns))
			}
		}
	}
}
