package classify

import (
	"slices"
	"strings"

	"github.com/madebook/madebook/gate"
)

// Hint is what a name says of the commands under it: the name of a task, a script, a step or a job.
type Hint struct {
	// Kinds are those that it names, tests first. "Lint and test" has two, and "build" none.
	Kinds []gate.Kind
	// Sort is what a test runner does under this name: a sort of test, a scan for a fuzzer, or Build
	// for a benchmark. It is empty for a name such as "test", which leaves that open.
	Sort gate.Kind
	// AlsoUnit is set when unit tests run beside that sort: "unit and e2e", or the usual tests on "postgres (17)".
	AlsoUnit bool
	// Housekeeping is set when it names work that only prepares or publishes, such as "Install dependencies".
	Housekeeping bool
	// Static is set when the name's own words say that it only reads code: a linter or a type check.
	Static bool
}

// ReadHint reads a name by the built-in table. Only a job has a workflow.
func ReadHint(workflow, name string) Hint {
	if len(name) > maxNameBytes || len(workflow) > maxNameBytes {
		return Hint{}
	}
	kind, _ := builtIn(workflow, name)
	_, ownName := cutCaller(name)
	own, text := read(ownName), split(ownName, nil, nil)
	says := func(words ...string) bool {
		return slices.ContainsFunc(text.words, func(w word) bool { return slices.Contains(words, string(text.letters[w.start:w.end])) })
	}
	// "xUnit" and "PHPUnit" are runners, which say nothing of the sort.
	saysUnit := own.unitTests && says("unit", "unittest", "unittests") && !own.keyword.row.general

	var hint Hint
	switch {
	case kind == gate.IntegrationTest, kind == gate.Browser:
		byPlatform := own.database != nil || own.browser != nil
		named := func(r reading) bool { return r.keyword != nil && r.keyword.row.kind == kind }
		onlyByPlatform := byPlatform && !named(own) && !named(read(workflow))
		hint.Sort, hint.AlsoUnit = kind, saysUnit || onlyByPlatform
	case kind == gate.UnitTest && saysUnit:
		hint.Sort = kind
	case kind == gate.SecurityScan && says("fuzz", "fuzzing", "fuzzer") && !own.mixed:
		hint.Sort = kind
	case kind == gate.Build && says("bench", "benches", "benchmark", "benchmarks", "perf", "performance", "codspeed", "pgo"):
		hint.Sort = kind
	case kind == gate.Build && says("smoke", "smoketest"):
		hint.Sort = gate.IntegrationTest
	}
	// A step that tries out what was built is an aside. A job that does is there for it.
	if kind == gate.Build && workflow != "" && own.testsProduct() {
		kind = gate.IntegrationTest
	}
	if own.mixed && own.unitTests && !kind.IsTest() {
		hint.Kinds = append(hint.Kinds, gate.UnitTest)
	}
	if kind != gate.Build {
		hint.Kinds = append(hint.Kinds, kind)
	}
	hint.Housekeeping = len(hint.Kinds) == 0 && len(own.vetoes) > 0
	hint.Static = own.keyword != nil && !hint.NamesTests() && slices.Contains([]gate.Kind{gate.Lint, gate.TypeCheck}, kind)
	return hint
}

// NamesTests reports whether the name is that of tests, of any sort.
func (h Hint) NamesTests() bool { return len(h.Kinds) > 0 && h.Kinds[0].IsTest() }

// productWords are those of the vetoes that name something built, installed or deployed.
var productWords = strings.Fields(`smoke docker helm chart packaging installer installation deployment published
	wheel sdist phar rpm deb tarball flatpak appimage upgrade migration example sample`)

// testsProduct reports whether the name is that of a test of what was built: "Test the installer".
func (r *reading) testsProduct() bool {
	isOther := func(veto *term) bool { return !slices.Contains(productWords, veto.text) }
	return r.cancelledBy != nil && !slices.ContainsFunc(r.vetoes, isOther)
}
