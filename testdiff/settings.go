package testdiff

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/madebook/madebook/gate"
)

// effect is what a runner's setting does to its tests.
type effect uint8

const (
	// excludes lists tests to leave out, and includes the only ones to run.
	excludes effect = iota + 1
	includes
	// passesArguments holds a command line.
	passesArguments
	skipsIfTrue
	skipsIfFalse
	forgivesIfTrue
	forgivesIfFalse
	threshold
)

// settingRules say what a key does. within, where set, must be a word of the file's name or of an enclosing key,
// and outside must not. The first rule that fits decides.
var settingRules = []struct {
	effect                effect
	keys, within, outside string
}{
	{threshold, "fail_under fail-under minimum_coverage minimum_coverage_by_file coverageThreshold minBound", "", ""},
	{threshold, "lines branches functions statements line branch", "threshold thresholds nyc nycrc c8 c8rc " +
		"check minimum", ""},
	{threshold, "minimum minValue", "jacoco kover limit rule", ""},
	{threshold, "target", "codecov", ""},
	{threshold, "Threshold", "csproj", ""},
	{threshold, "file package total", "testcoverage", ""},

	{forgivesIfTrue, "ignoreFailures testFailureIgnore maven.test.failure.ignore passWithNoTests " +
		"dangerouslyIgnoreUnhandledErrors ignoreSnapshots", "", "checkstyle pmd spotbugs detekt ktlint lint"},
	{forgivesIfTrue, "informational", "codecov", ""},
	{forgivesIfFalse, "fail_on_error check-coverage checkCoverage haltOnFailure", "", ""},
	{skipsIfTrue, "skipTests skipITs skipExec maven.test.skip", "", "profile"},
	{skipsIfTrue, "skip", "surefire failsafe tags", "profile"},
	{skipsIfTrue, "skipped", "xcscheme", ""},
	// RSpec's filter_run_excluding takes tags as keys.
	{excludes, "type", "excluding", ""},
	{skipsIfTrue, "**", "excluding", ""},
	{skipsIfFalse, "enabled isEnabled onlyIf", "test xctestplan testng", "coverage jacoco reports logging " +
		"browser typecheck"},
	{skipsIfFalse, "test autotests", "cargo", "bin bench example profile"},
	{skipsIfFalse, "IsTestProject", "", ""},

	{passesArguments, "addopts", "", ""},
	{passesArguments, "arguments", "rspec", ""},
	{excludes, "testPathIgnorePatterns modulePathIgnorePatterns testNamePattern testIgnore grepInvert " +
		"excludeSpecPattern " +
		"norecursedirs collect_ignore collect_ignore_glob excludeTestsMatching excludeTags excludeCategories " +
		"excludeGroups " +
		"excludedGroups filter_run_excluding exclude_pattern exclude_tags skippedTests TestCaseFilter " +
		"VSTestTestCaseFilter " +
		"default-filter", "", ""},
	{excludes, "exclude excludes", "test vitest karma mocha mocharc surefire failsafe testng testsuite groups",
		"coverage jacoco kover deps optimize typecheck mypy ruff black dependencies dependency configurations " +
			"implementation " +
			"packaging resources lint fmt benchmark"},
	{excludes, "ignore grep fgrep", "mocha mocharc playwright", ""},
	{excludes, "Remove", "compile", ""},
	{excludes, "Identifier", "skipped", ""},
	{includes, "testpaths python_files testMatch testRegex roots specPattern spec_files includeTestsMatching " +
		"selectedTests " +
		"test_files testDir", "", ""},
	{includes, "include includes spec directory file files pattern", "test vitest mocha mocharc ava surefire " +
		"failsafe testsuite",
		"coverage jacoco kover deps optimize typecheck dependencies resources source lint fmt benchmark hatch"},
}

// setting is one value of one key. A list gives several.
type setting struct {
	// context is the enclosing keys, sections and plug-ins, set apart by spaces.
	context, key, value string
	line                int
}

// rule is a key that bears on tests, with all its values in one file.
type rule struct {
	effect effect
	key    string
	values []setting
}

func (r *rule) texts() []string {
	if r == nil {
		return nil
	}
	texts := make([]string, len(r.values))
	for i, each := range r.values {
		texts[i] = each.value
	}
	return texts
}

func effectOf(file string, s setting) effect {
	for _, r := range settingRules {
		if !listed(r.keys, s.key) {
			continue
		}
		context := path.Base(file) + " " + s.context
		inside := r.within == "" || hasWord(context, r.within)
		if inside && !hasWord(s.context, r.outside) {
			return r.effect
		}
	}
	return 0
}

// rulesOf gathers a file's settings that bear on tests, in order, and indexes them by their whole name.
func rulesOf(v Version) (ordered []string, rules map[string]*rule) {
	format := runnerFormatOf(v.Path)
	if format == nil {
		return nil, nil
	}
	settings := thresholdFlags(v.Text)
	if format.settings != nil {
		settings = append(settings, format.settings(v.Text)...)
	}
	rules = map[string]*rule{}
	for _, s := range settings {
		name := s.context + " " + s.key
		if rules[name] == nil {
			rules[name] = &rule{effect: effectOf(v.Path, s), key: s.key}
			if s.context == commandLine {
				rules[name].effect = threshold
			}
			if rules[name].effect != 0 {
				ordered = append(ordered, name)
			}
		}
		if r := rules[name]; r.effect != 0 {
			r.values = append(r.values, s)
		}
	}
	return ordered, rules
}

// commandLine is the context of a threshold that is given as a flag.
const commandLine = "--"

// thresholdFlags finds coverage thresholds on command lines, which need not be those of test commands.
func thresholdFlags(text string) []setting {
	const flags = "--cov-fail-under --fail-under** --lines --branches --functions --statements --min --min-coverage " +
		"--coverage.thresholds.** *p:Threshold"
	var found []setting
	number := 0
	for line := range strings.Lines(text) {
		number++
		hasFlag := strings.Contains(line, "--") || strings.Contains(line, "p:")
		if !hasFlag || strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		words := strings.FieldsFunc(line, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`="',[]`, r) })
		for i := 1; i < len(words); i++ {
			if _, isNumber := percentage(words[i]); isNumber && listed(flags, words[i-1]) {
				found = append(found, setting{commandLine, words[i-1], words[i], number})
			}
		}
	}
	return found
}

func percentage(text string) (float64, bool) {
	value, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
	return value, err == nil
}

// settingChanges is what a whole change takes from and adds to runners' settings, so that a move is no finding.
type settingChanges struct {
	// removed counts values by effect, before the change less after it.
	removed map[effect]map[string]int
	// highestNewThreshold is the highest among the thresholds that are new.
	highestNewThreshold float64
}

// projectFiles define a project, so a new one has no tests to lose.
const projectFiles = "*.csproj pom.xml build.gradle build.gradle.kts Cargo.toml CMakeLists.txt composer.json"

func (c *comparison) compareSettings() {
	type versions struct {
		path          string
		before, after *rule
	}
	var all []versions
	changes := settingChanges{removed: map[effect]map[string]int{}}
	for _, file := range c.runners {
		namesBefore, before := rulesOf(file.Before)
		isNewProject := file.Before.Path == "" && listed(projectFiles, path.Base(file.After.Path))
		namesAfter, after := rulesOf(file.After)
		for _, name := range append(namesAfter, missingFrom(namesAfter, namesBefore)...) {
			changes.note(before[name], after[name])
			if !isNewProject {
				all = append(all, versions{cmp.Or(file.After.Path, file.Before.Path), before[name], after[name]})
			}
		}
	}
	for _, each := range all {
		for _, finding := range changes.compare(each.path, each.before, each.after) {
			finding.Path, finding.Line, finding.Test = each.path, max(finding.Line, 1), cmp.Or(each.after, each.before).key
			finding.Before, finding.After = excerpt(finding.Before), excerpt(finding.After)
			c.report(finding)
		}
	}
}

func (s *settingChanges) note(before, after *rule) {
	r := cmp.Or(after, before)
	if s.removed[r.effect] == nil {
		s.removed[r.effect] = map[string]int{}
	}
	for _, value := range missingFrom(after.texts(), before.texts()) {
		s.removed[r.effect][value]++
	}
	if r.effect == threshold && before == nil {
		for _, value := range after.texts() {
			number, _ := percentage(value)
			s.highestNewThreshold = max(s.highestNewThreshold, number)
		}
	}
}

func (s *settingChanges) compare(file string, before, after *rule) []gate.Weakening {
	effect := cmp.Or(after, before).effect
	if effect == threshold {
		return s.compareThresholds(before, after)
	}
	if after == nil {
		return nil
	}
	// Values that another setting has given up have only moved here.
	moved := slices.DeleteFunc(after.texts(), func(value string) bool { return s.removed[effect][value] == 0 })
	had := append(before.texts(), moved...)
	added := missingFrom(had, after.texts())
	deselected := gate.Weakening{Kind: gate.TestsDeselected, Line: after.values[0].line}

	switch effect {
	case includes:
		if !narrowsPaths(had, after.texts()) {
			return nil
		}
		if deselected.Before = strings.Join(missingFrom(after.texts(), had), ", "); deselected.Before == "" {
			deselected.After = strings.Join(added, ", ")
		}
		return []gate.Weakening{deselected}
	case passesArguments:
		program := "pytest"
		if path.Base(file) == ".rspec" {
			program = "rspec"
		}
		was, is := selectionOf(program, shellWords(had)), selectionOf(program, shellWords(after.texts()))
		if deselected.After = strings.Join(missingFrom(was.filters, is.filters), " "); deselected.After == "" {
			return nil
		}
		return []gate.Weakening{deselected}
	}

	var findings []gate.Weakening
	isAdded := map[string]bool{}
	for _, value := range added {
		isAdded[value] = true
	}
	for _, each := range after.values {
		if kind := effect.kindFor(each.value); kind != "" && isAdded[each.value] {
			findings = append(findings, gate.Weakening{Kind: kind, Line: each.line, After: each.value})
		}
	}
	return findings
}

// kindFor says what a new value of a setting amounts to; "" if it is harmless.
func (e effect) kindFor(value string) gate.WeakeningKind {
	isTrue, isFalse := listed("true True YES yes", value), listed("false False NO no", value)
	switch {
	case e == excludes && !isHarmlessExclusion(value) && !isTrue && !isFalse:
		return gate.TestsDeselected
	case e == skipsIfTrue && isTrue, e == skipsIfFalse && isFalse:
		return gate.TestsDeselected
	case e == forgivesIfTrue && isTrue, e == forgivesIfFalse && isFalse:
		return gate.FailureIgnored
	default:
		return ""
	}
}

func (s *settingChanges) compareThresholds(before, after *rule) []gate.Weakening {
	numbers := func(r *rule) []setting {
		if r == nil {
			return nil
		}
		return slices.DeleteFunc(slices.Clone(r.values), func(each setting) bool {
			_, ok := percentage(each.value)
			return !ok
		})
	}
	was, is := numbers(before), numbers(after)
	// A figure that has become a variable cannot be compared.
	if after != nil && len(is) == 0 {
		return nil
	}
	var findings []gate.Weakening
	for i, old := range was {
		figure, _ := percentage(old.value)
		finding := gate.Weakening{Kind: gate.ThresholdLowered, Before: old.value}
		now := s.highestNewThreshold
		if len(is) > 0 {
			current := is[min(i, len(is)-1)]
			now, _ = percentage(current.value)
			finding.Line, finding.After = current.line, current.value
		}
		if now < figure {
			findings = append(findings, finding)
		}
	}
	return findings
}

// shellWords splits values at spaces, except inside quotes.
func shellWords(values []string) []string {
	var words []string
	for _, value := range values {
		var quote rune
		for word := range strings.FieldsFuncSeq(value, func(r rune) bool {
			if r == quote {
				quote = 0
			} else if quote == 0 && strings.ContainsRune(`"'`, r) {
				quote = r
			}
			return quote == 0 && r <= ' '
		}) {
			words = append(words, strings.ReplaceAll(strings.ReplaceAll(word, `"`, ""), "'", ""))
		}
	}
	return words
}
