package config

import (
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline"
)

func TestADraftRequiresWhatCIGivesWhereItGivesIt(t *testing.T) {
	t.Parallel()
	const tests = "\njobs: {build: {steps: [{run: go test ./...}]}}"
	for _, each := range []struct{ name, file, text, want string }{
		{"Markdown ignored", "ci.yml", "on: {pull_request: {paths-ignore: ['**.md']}}" + tests, "pass require_unit_test: true"},
		{"documents ignored", "ci.yml", "on: {pull_request: {paths-ignore: ['docs/**', '.*']}}" + tests,
			`- paths: ["*", "!/docs/", "!/.?*"] require_unit_test: true`},
		{"some folders", "ci.yml", "on: {push: {paths: ['api/**', go.mod]}}" + tests, `- paths: ["/api/", "/go.mod"] require_unit_test: true`},
		{"release branches", "ci.yml", "on: {pull_request: {branches: ['*.x']}}" + tests, "pass require_unit_test: true"},
		{"tests in doubt", "ci.yml", "on: pull_request\njobs: {a: {if: vars.X, steps: [{run: pytest}]}}", "pass require_unit_test: true"},
		{"a linter in doubt", "ci.yml", "on: pull_request\njobs: {a: {if: vars.X, steps: [{run: flake8}]}}", "pass # require_lint: true"},
		{"tests in vain", "ci.yml", "on: pull_request\njobs: {test: {steps: [{run: pytest || true}]}}", "pass # A policy"},
		{"tests at night", "ci.yml", "on: schedule" + tests, "pass # A policy"},
		{"another service", "../../.circleci/config.yml", "version: 2.1", "pass require_unit_test: true # from CircleCI"},
	} {
		definitions := pipeline.Analyse(pipeline.FromFS(fstest.MapFS{path.Join(pipeline.WorkflowFolder, each.file): {Data: []byte(each.text)}}))
		draft := Draft(definitions.Overview("", "", nil), definitions.Services)
		if !strings.Contains(strings.Join(strings.Fields(draft), " "), each.want) {
			t.Errorf("%s: the draft lacks %q:\n%s", each.name, each.want, draft)
		}
		if _, problems := Parse(RepositoryPaths[0], []byte(draft), gate.Repository); len(problems) > 0 {
			t.Errorf("%s: the draft is invalid: %v", each.name, problems)
		}
	}
}
