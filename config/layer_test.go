package config

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/madebook/madebook/gate"
)

const looseRepository = `
mode: preview
policies: [{name: Own, when: {labels: a}, require_lint: true}]
risk: {default: none, human_review: {agent: true}}
checks: {kinds: {name: own, kind: lint}, ignore: "*", issuers: "@Robot[bot]", only_issuers: true}
reviews: {security: eve, allow_contributors: true, keep_if_unchanged: true}
agents: Own
guarded_paths: ["*", "!*", own/]
merge_queue: {require: []}
override: {by: eve, allow_author: true}
`

func guards(rules *gate.Rules, path string) bool {
	return slices.ContainsFunc(rules.Guarded, func(set *gate.PathSet) bool { return set.Any(gate.NewFiles([]string{path})) })
}

func TestARepositoryAloneSetsEverything(t *testing.T) {
	got := Layer(nil, mustParse(t, gate.Repository, looseRepository), "acme/web")
	if !guards(got, "own/a") || !guards(got, ".github/madebook.yaml") || guards(got, ".github/workflows/ci.yml") {
		t.Error("!* must take the default away, and leave the policy guarded")
	}
	got.Guarded, got.Policies, got.WhereRequired = nil, nil, nil
	want := &gate.Rules{
		Preview: true, Agents: []string{"own"},
		Risk: gate.Risk{Default: gate.BandNone, Human: []gate.Condition{{Agent: new(true)}}},
		Checks: gate.CheckRules{
			Kinds: []gate.KindRule{{Name: "own", Kinds: []gate.Kind{gate.Lint}}}, Ignore: []gate.Glob{"*"}, Issuers: []string{"robot"}, OnlyIssuers: true,
		},
		Reviews:    gate.ReviewRules{Security: []gate.Principal{"eve"}, AllowContributors: true, KeepIfUnchanged: true},
		MergeQueue: gate.MergeQueueRules{Narrowed: true, Require: []gate.Kind{}},
		Override:   gate.OverrideRules{By: []gate.Principal{"eve"}, AllowAuthor: true},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestTheOrganisationIsAFloor(t *testing.T) {
	org := mustParse(t, gate.Organisation, "policies: [{name: Floor}]\nrisk: {default: human_review}\nagents: org\nchecks: {kinds: {name: org, kind: build}}")
	got := Layer(org, mustParse(t, gate.Repository, looseRepository), "acme/web")
	if names := fired(got, &gate.Change{Labels: []string{"a"}}); names != "Floor, Own, "+BuiltInName || got.Policies[0].Layer != gate.Organisation {
		t.Errorf("fired %s", names)
	}
	for _, path := range []string{"own/a", ".github/workflows/ci.yml", "tools/action.yml", "ci/Jenkinsfile", "docs/CODEOWNERS", "madebook.yml"} {
		if !guards(got, path) {
			t.Errorf("%s is not guarded", path)
		}
	}
	var ignored []string
	for _, notice := range got.Notices {
		ignored = append(ignored, cmp.Or(notice.Name, string(notice.Code)))
	}
	const allIgnored = "mode unguarding_ignored checks.ignore checks.issuers checks.only_issuers reviews.security " +
		"reviews.allow_contributors reviews.keep_if_unchanged override.by override.allow_author merge_queue.require"
	if strings.Join(ignored, " ") != allIgnored {
		t.Errorf("the notices are about %q", ignored)
	}
	got.Guarded, got.Policies, got.Notices, got.ForRepository = nil, nil, nil, nil
	want := &gate.Rules{
		IssuersSetBy: gate.Organisation,
		Agents:       []string{"org", "own"},
		Risk:         gate.Risk{Default: gate.BandHuman, Human: []gate.Condition{{Agent: new(true)}}},
		Checks:       gate.CheckRules{Kinds: []gate.KindRule{{Name: "org", Kinds: []gate.Kind{gate.Build}}, {Name: "own", Kinds: []gate.Kind{gate.Lint}}}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

const testsFloor = "policies: [{name: Floor, require_unit_test: true}]\n"

func TestRepositoriesSetOnlyWhatIsListed(t *testing.T) {
	repo := mustParse(t, gate.Repository, looseRepository)
	got := Layer(mustParse(t, gate.Organisation, testsFloor+"repositories_may_set: [reviews, override.by]\noverride: {by: dana}"), repo, "acme/web")
	if !got.Reviews.AllowContributors || !slices.Equal(got.Override.By, []gate.Principal{"eve"}) || got.Override.AllowAuthor {
		t.Errorf("got %+v", got)
	}
	if got.ForOrganisation == nil || got.ForOrganisation.Checks.Kinds != nil {
		t.Error("the repository's kinds count for the organisation's requirements")
	}
	if got := Layer(mustParse(t, gate.Organisation, testsFloor+"repositories_may_set: [checks.kinds]"), repo, "acme/web"); got.ForOrganisation != nil {
		t.Error("delegated kinds do not count for the organisation's requirements")
	}
}

func TestAnOrganisationThatRequiresNothingHereVoidsNoSetting(t *testing.T) {
	repo := mustParse(t, gate.Repository, testsFloor+"checks: {issuers: jenkins}\noverride: {by: eve}")
	for text, issuers := range map[string]string{
		"":                                "jenkins",
		"checks: {issuers: drone}":        "drone jenkins",
		"guarded_paths: ['!/.circleci/']": "jenkins",
		"policies: [{name: Trial, preview: true, require_lint: true}]":             "jenkins",
		"policies: [{name: Pay, when: {repositories: pay}, require_lint: true}]":   "jenkins",
		"policies: [{name: All, unless: {repositories: web}, require_lint: true}]": "jenkins",
		testsFloor + "mode: preview\nchecks: {issuers: drone}":                     "jenkins",
		testsFloor + "enforce_in: ['*', '!web']":                                   "jenkins",
	} {
		got := Layer(mustParse(t, gate.Organisation, text), repo, "acme/web")
		if strings.Join(got.Checks.Issuers, " ") != issuers || len(got.Override.By) != 1 || got.Preview || got.Notices != nil {
			t.Errorf("under %q: %+v", text, got)
		}
	}
}

func TestAnOrganisationInPreviewOnlyShowsItsOwnRules(t *testing.T) {
	org := mustParse(t, gate.Organisation, testsFloor+"mode: preview\nrisk: {default: human_review}\nguarded_paths: Makefile")
	for _, repo := range []*File{nil, mustParse(t, gate.Repository, "mode: preview"), mustParse(t, gate.Repository, "")} {
		rules := Layer(org, repo, "acme/web")
		if rules.Preview {
			rules = rules.WhereRequired
		}
		shown := 0
		for _, policy := range rules.Policies {
			if policy.Preview != (policy.Layer == gate.Organisation) {
				t.Errorf("%s has preview %t", policy.Name, policy.Preview)
			} else if policy.Preview {
				shown++
			}
		}
		if shown != 3 || rules.Preview || rules.Risk.Default != gate.BandNone || guards(rules, "Makefile") {
			t.Errorf("%d rules are shown in %+v", shown, rules)
		}
	}
}

func TestGuardedPathsContinueTheDefault(t *testing.T) {
	const workflow = ".github/workflows/ci.yml"
	for _, c := range []struct{ org, repo, want string }{
		{"", "guarded_paths: Makefile", "Makefile " + workflow},
		{"", "guarded_paths: []", workflow},
		{"", "guarded_paths: ['!/.github/workflows/', Makefile]", "Makefile"},
		{"guarded_paths: Makefile", "guarded_paths: '!*'", "Makefile " + workflow},
		{testsFloor + "guarded_paths: '!/.github/workflows/'", "guarded_paths: Makefile", "Makefile"},
	} {
		rules := Layer(mustParse(t, gate.Organisation, c.org), mustParse(t, gate.Repository, c.repo), "acme/web")
		got := slices.DeleteFunc([]string{"Makefile", workflow}, func(path string) bool { return !guards(rules, path) })
		if strings.Join(got, " ") != c.want || !guards(rules, ".github/madebook.yml") {
			t.Errorf("%q over %q guards %q", c.repo, c.org, got)
		}
	}
}

func TestEnforceInRollsOutByRepository(t *testing.T) {
	for _, text := range []string{"enforce_in: pay-*", "mode: preview\nenforce_in: pay-*", "enforce_in: ['*', '!*e*', '!pay-*', pay-api]"} {
		org := mustParse(t, gate.Organisation, text)
		if Layer(org, nil, "acme/Pay-api").Preview || !Layer(org, nil, "acme/web").Preview {
			t.Errorf("%q is not enforced in exactly the repositories listed", text)
		}
	}
}

func TestTheBuiltInPolicyStaysUntilReplaced(t *testing.T) {
	for text, want := range map[string]string{
		"": BuiltInName, onePolicy("when: {agent: true}"): BuiltInName, onePolicy("preview: true"): "A, " + BuiltInName, onePolicy("unless: {agent: true}"): "A",
	} {
		if got := fired(Layer(nil, mustParse(t, gate.Repository, text), "a/b"), touching("a.go")); got != want {
			t.Errorf("%q fired %q, want %q", text, got, want)
		}
	}
	tests := Layer(nil, nil, "a/b").Policies[1]
	for path, needed := range map[string]bool{
		"README.md": false, "docs/a/b.rst": false, "LICENSE": false, "docs/img/a.png": false,
		"requirements.txt": true, "CMakeLists.txt": true, "docs/conf.py": true, "docs/requirements.txt": true, "a.md/main.go": true, "README/a.go": true,
	} {
		if tests.Fires(touching(path)) != needed {
			t.Errorf("%s: tests needed is not %v", path, needed)
		}
	}
}

func TestExplainSaysWhereEachPartComesFrom(t *testing.T) {
	org := mustParse(t, gate.Organisation, onePolicy("when: {paths: a/, base: main}\n    unless: {authors: dana}\n    require_human_review: {from: acme/a, count: 2}"))
	got := Explain(org, mustParse(t, gate.Repository, looseRepository), "acme/web")
	for _, want := range []Setting{
		{"mode", "enforce", gate.BuiltIn, false},
		{"mode", "preview", gate.Repository, true},
		{"override.by", "@eve", gate.Repository, true},
		{"checks.kinds", "own counts as lint", gate.Repository, false},
		{"policies", "A requires 2 reviews by @acme/a when a changed file matches a/ and the base is main, unless the pull request and all its commits are by @dana.", gate.Organisation, false},
		{"policies", "The built-in policy requires unit tests and all checks, unless only documentation changed.", gate.BuiltIn, false},
	} {
		if !slices.Contains(got, want) {
			t.Errorf("no %+v in %+v", want, got)
		}
	}
}

func TestAPolicyNeedsNoNameAfterOneForEveryChange(t *testing.T) {
	file, problems := Parse("madebook.yml", []byte("policies: [{require_lint: true}, {require_unit_test: true}]"), gate.Repository)
	if len(problems) > 0 || len(Layer(nil, file, "acme/shop").Policies) != 2 {
		t.Errorf("problems: %+v", problems)
	}
}
