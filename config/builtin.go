package config

import (
	"slices"

	"github.com/madebook/madebook/gate"
)

// BuiltInName is the name of the policy that applies until a file has one for every change.
const BuiltInName = "The built-in policy"

var builtInPolicies = []gate.Policy{
	{Name: BuiltInName, Layer: gate.BuiltIn, Requires: []gate.Requirement{{Need: gate.NeedKind, Kind: gate.HumanReview,
		Count: 1}}},
	{
		Name: BuiltInName, Layer: gate.BuiltIn, Unless: onlyDocumentation,
		Requires: []gate.Requirement{{Need: gate.NeedKind, Kind: gate.UnitTest}, allChecks},
	},
}

// builtInUnderFloor is what is left of the built-in policy where only the organisation's file has replaced it.
var builtInUnderFloor = gate.Policy{
	Name: BuiltInName, Layer: gate.BuiltIn, Unless: onlyDocumentation,
	Requires: []gate.Requirement{{Need: gate.NeedNoFailures, Kind: gate.Build}},
}

var onlyDocumentation = []gate.Condition{{OnlyPaths: documentation, Summary: "only documentation changed"}}

func replacesBuiltIn(policy gate.Policy) bool { return len(policy.When) == 0 && !policy.Preview }

// documentation goes by the type of file, since a docs folder can hold code too,
// and a .txt file can list dependencies or define a build.
var documentation = func() *gate.PathSet {
	files := []string{"*.md", "*.markdown", "*.rst", "*.adoc", "*.asciidoc"}
	for _, name := range []string{"README", "LICENSE", "LICENCE", "COPYING", "NOTICE", "AUTHORS", "CONTRIBUTORS",
		"CHANGELOG"} {
		files = append(files, "/"+name, name+".txt")
	}
	for _, extension := range []string{"png", "jpg", "jpeg", "gif", "webp", "svg", "pdf"} {
		files = append(files, "/docs/**/*."+extension, "/doc/**/*."+extension)
	}
	// A folder named like a document could hold anything.
	patterns := slices.Clone(files)
	for _, pattern := range files {
		patterns = append(patterns, "!"+pattern+"/")
	}
	return fixedPaths(patterns...)
}()

var defaultGuarded = fixedPaths(
	"/.github/workflows/", "/.github/actions/", "action.yml", "action.yaml",
	"/.circleci/", ".buildkite/", "/buildkite.y*ml", "Jenkinsfile*", "*.jenkinsfile", "*.Jenkinsfile",
	"azure-pipelines*.y*ml", ".azure-pipelines*", "/.azuredevops/", "cloudbuild*.y*ml", "cloudbuild*.json",
	"buildspec*.y*ml",
	"/.travis.yml", "/.cirrus.*", ".gitlab-ci.yml", "/.drone.*", "/.woodpecker*", "/.semaphore/", "/.teamcity/",
	"/.tekton/",
	"/appveyor.yml", "/.appveyor.yml", "/bitrise.yml", "/codemagic.yaml",
	"/CODEOWNERS", "/.github/CODEOWNERS", "/docs/CODEOWNERS",
)

// policyFiles has the organisation's paths in every repository, since the operator chooses which one holds that policy.
var policyFiles = func() *gate.PathSet {
	var patterns []string
	for _, path := range slices.Concat(RepositoryPaths, OrganisationPaths) {
		patterns = append(patterns, "/"+path)
	}
	return fixedPaths(patterns...)
}()

func fixedPaths(patterns ...string) *gate.PathSet {
	set, err := gate.NewPathSet(patterns)
	if err != nil {
		panic(err)
	}
	return set
}
