package config

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/madebook/madebook/gate"
)

var yamlExample = regexp.MustCompile("(?s)```yaml\n(.*?)```")

func page(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("../docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func documentedPolicies(t testing.TB) []string {
	var examples []string
	for _, match := range yamlExample.FindAllStringSubmatch(page(t, "policy.md")+page(t, "recipes.md"), -1) {
		examples = append(examples, match[1])
	}
	if len(examples) == 0 {
		t.Fatal("found no examples")
	}
	return examples
}

func layerOfExample(text string) gate.Layer {
	if strings.HasPrefix(text, "# madebook.yml") {
		return gate.Organisation
	}
	return gate.Repository
}

func fired(rules *gate.Rules, change *gate.Change) string {
	var names []string
	for i := range rules.Policies {
		if rules.Policies[i].Fires(change) {
			names = append(names, rules.Policies[i].Name)
		}
	}
	return strings.Join(slices.Compact(names), ", ")
}

func touching(paths ...string) *gate.Change { return &gate.Change{Files: gate.NewFiles(paths)} }

func TestRecipesFireWhatTheySay(t *testing.T) {
	bot := gate.Account{Login: "dependabot[bot]", Bot: true}
	bump := func(path string, more ...gate.Commit) *gate.Change {
		change := touching("go.sum", path)
		change.Author, change.Commits = bot, append(more, gate.Commit{Author: gate.Identity{Account: bot}, Verified: true, ByGitHub: true})
		return change
	}
	for _, c := range []struct {
		recipe string
		change *gate.Change
		want   string
	}{
		{"A monorepo", touching("api/a.go"), "Every change, API"},
		{"A monorepo", touching("web/api/a.ts"), "Every change, Web"},
		{"A monorepo", touching("proto/a.proto"), "Every change, API, Web"},
		{"Dependabot", bump("go.mod"), "Tests"},
		{"Dependabot", bump("main.go"), "Tests, Review"},
		{"Dependabot", bump("go.mod", gate.Commit{Author: gate.Identity{Account: gate.Account{Login: "eve"}}}), "Tests, Review"},
		{"Two people", &gate.Change{Agent: true}, "Agent work, " + BuiltInName},
		{"Two people", &gate.Change{}, BuiltInName},
		{
			"Agents keep", &gate.Change{Agent: true, Tests: &gate.TestChanges{Weakenings: make([]gate.Weakening, 1)}},
			"Agents keep tests, Weakened tests, " + BuiltInName,
		},
		{"Agents keep", &gate.Change{Agent: true, Tests: &gate.TestChanges{}}, BuiltInName},
		{"Jenkins", touching("a.go"), "Every change"},
		{"A release", &gate.Change{Base: "release/2"}, "Freeze, " + BuiltInName},
		{"A release", &gate.Change{Base: "release/2", Labels: []string{"freeze-exception"}}, "Freeze exception, " + BuiltInName},
		{"A release", &gate.Change{Base: "main"}, BuiltInName},
		{"A solo", touching("README.md"), ""},
		{"A solo", &gate.Change{AgentReported: true}, "Tests, Agent work"},
	} {
		_, section, _ := strings.Cut(page(t, "recipes.md"), "## "+c.recipe)
		rules := Layer(nil, mustParse(t, gate.Repository, yamlExample.FindStringSubmatch(section)[1]), "acme/web")
		if got := fired(rules, c.change); got != c.want {
			t.Errorf("%s fired %q, want %q", c.recipe, got, c.want)
		}
	}
}

func TestTheDocumentedContractIsValid(t *testing.T) {
	example := regexp.MustCompile("(?s)````markdown\n(.*?)````").FindStringSubmatch(page(t, "policy.md"))[1]
	if clauses, problems := ParseContract("body", example); len(clauses) != 3 || problems != nil {
		t.Errorf("got %v and %v", clauses, problems)
	}
}
