package admin

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/pipeline"
)

func TestARepositorysKindsDoNotHideThatTheOrganisationsRequirementIsUnmeetable(t *testing.T) {
	t.Parallel()
	source := func(path, text string) decide.Source {
		return decide.Source{Files: []*decide.PolicyFile{decide.ParsePolicy(path, []byte(text))}}
	}
	repo := fact.Repo{ID: 1, Owner: "acme", Name: "shop", DefaultBranch: "main"}
	own := source(".github/madebook.yml", "checks: {kinds: {name: everything, kind: unit_test}}")
	samples := []sample{{ci: fact.CI{
		Runs: []fact.Run{{ID: 1, Suite: 1, App: "circleci-checks", Name: "everything", Conclusion: fact.Success}},
	}}}
	unmet := func(organisation string) []Unmeetable {
		return checksSeen(repo, decide.NewPolicy(repo, source("madebook.yml", organisation), own, false), nil, samples).Unmeetable
	}

	const floor = "policies: {name: Floor, require_unit_test: true}\n"
	if got := unmet(floor); len(got) != 1 || !strings.Contains(got[0].Remedy, "the organisation's madebook.yml") {
		t.Errorf("got %+v, want one finding that names the organisation's file", got)
	}
	if got := unmet(floor + "repositories_may_set: checks.kinds"); len(got) != 0 {
		t.Errorf("got %+v, though the repository may set the kinds", got)
	}
}

func TestARequiredWorkflowFileMustBeOnTheDefaultBranch(t *testing.T) {
	t.Parallel()
	const text = "policies: {name: CI, require_checks: [.github/workflows/ci.yml, .github/workflows/ci.yaml]}"
	repo := fact.Repo{ID: 1, Owner: "acme", Name: "shop", DefaultBranch: "main"}
	own := decide.Source{Files: []*decide.PolicyFile{decide.ParsePolicy(".github/madebook.yml", []byte(text))}}
	policy := decide.NewPolicy(repo, decide.Source{}, own, false)
	unmet := func(tree fstest.MapFS) []Unmeetable {
		return checksSeen(repo, policy, pipeline.Analyse(pipeline.FromFS(tree)), nil).Unmeetable
	}

	got := unmet(fstest.MapFS{".github/workflows/ci.yml": {Data: []byte("on: pull_request\njobs: {a: {steps: [{run: pytest}]}}")}})
	if len(got) != 1 || !strings.Contains(got[0].Message, "ci.yaml") {
		t.Errorf("got %+v, want one finding, about ci.yaml", got)
	}
	if got := unmet(fstest.MapFS{}); len(got) != 2 {
		t.Errorf("got %+v, want both files", got)
	}
	if got := checksSeen(repo, policy, nil, nil).Unmeetable; len(got) != 0 {
		t.Errorf("got %+v, though the branch was not read", got)
	}
}
