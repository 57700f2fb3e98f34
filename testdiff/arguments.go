package testdiff

import (
	"slices"
	"strings"
)

// narrowingFlags make a runner run fewer tests, or pass whatever they find. A flag that ends in "=" takes a value.
// Those under "" mean that to every runner that has them.
var narrowingFlags = map[string]string{
	"": "--ignore= --ignore-glob= --deselect= --exclude= --exclude-pattern= --exclude-tag= --exclude-tags= " +
		"--exclude-group= " +
		"--exclude-filter= --exclude-testsuite= --exclude-regex= --exclude-task= --skip= --filter= --grep= --fgrep= " +
		"--grep-invert= --testNamePattern= --testPathPattern= --testPathPatterns= --testPathIgnorePatterns= " +
		"--modulePathIgnorePatterns= --test-name-pattern= --test-skip-pattern= --test-only --tests= --tag= " +
		"--tags= --group= " +
		"--testsuite= --example= --plain-name= --gtest_filter= --test_filter= --test_tag_filters= --tests-regex= " +
		"--label-exclude= --onlyChanged --changed --changedSince= --findRelatedTests --onlyFailures --only-failures " +
		"--last-failed --lf --collect-only --co --listTests --list-tests --list --dry-run --no-run --passWithNoTests " +
		"--pass-with-no-tests --updateSnapshot --update-snapshots --snapshot-update --ignore-snapshots " +
		"--suppress-tests-failed-exit-code " +
		"--no-exit-code --failure-exit-code= -only-testing= -skip-testing= -Dtest= -Dit.test= -Dgroups= " +
		"-DexcludedGroups= " +
		"-Dsurefire.excludes= -Dmaven.test.failure.ignore -DtestFailureIgnore --fail-never --focus= " +
		"--skip-package= --label-filter=",
	"go gotestsum":            "-run= -skip= -short -list= -c -test.run= -test.skip= -test.short",
	"pytest py.test coverage": "-k= -m=",
	"python python3":          "-k=",
	"jest vitest bun":         "-t= -u -o --update",
	"mocha _mocha playwright": "-g= -f= -i --invert",
	"rspec":                   "-t= -e= -P= --pattern=",
	"rails rake ruby":         "-n= --name= -e= TEST= SPEC=",
	"cargo":                   "--lib --doc --bins --test= -p= --package= -E=",
	"gradle gradlew":          "-x=",
	"mvn mvnw":                "-pl= -fn",
	"ctest":                   "-E= -R= -L= -LE= -N",
	"dart flutter":            "-n= -N= -t= -x= --name=",
}

// wideningFlags make a runner run more, so it is their loss that narrows.
const wideningFlags = "--workspace --all --all-targets --recursive --include-ignored --run-ignored --doctest-modules"

// valueFlags take a value that could be mistaken for a path of tests.
const valueFlags = "-c --config* -o --output* --out* -r --require --import --cov* -cover* --junit* --report* --result* " +
	"--rootdir --log* --setupFiles* --settings -s --project -p -f --file --test-dir --manifest-path --basetemp --ds"

// selection is what a command line says about which tests run.
type selection struct {
	// filters are the narrowing flags with their values.
	filters, widening, paths []string
}

func selectionOf(program string, args []string) selection {
	flags := strings.Fields(narrowingFlags[""])
	for programs, more := range narrowingFlags {
		if programs != "" && listed(programs, program) {
			flags = append(flags, strings.Fields(more)...)
		}
	}
	var s selection
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, _, joined := strings.Cut(strings.Replace(arg, "-testing:", "-testing=", 1), "=")
		if program == "go" {
			name = strings.Replace(name, "--", "-", 1)
		}
		switch {
		case slices.Contains(flags, name+"="):
			if !joined && i+1 < len(args) {
				i++
				arg += "=" + args[i]
			}
			// "python -m pytest" names a module, not a marker.
			if _, value, _ := strings.Cut(arg, "="); arg != "-m=pytest" && !isHarmlessExclusion(value) {
				s.filters = append(s.filters, arg)
			}
		case slices.Contains(flags, name):
			s.filters = append(s.filters, name)
		case listed(wideningFlags, arg):
			s.widening = append(s.widening, arg)
		case strings.HasPrefix(arg, "-"):
			takesNext := !joined && listed(valueFlags, arg) && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-")
			if takesNext && !strings.HasSuffix(args[i+1], "...") {
				i++
			}
		case i > 0 && !joined && namesTests(program, args[i-1], arg):
			s.paths = append(s.paths, arg)
		}
	}
	return s
}

// namesTests tells a path or a filter from a subcommand such as "test".
func namesTests(program, previous, arg string) bool {
	if program == "go" {
		return strings.HasPrefix(arg, ".") || strings.HasPrefix(arg, "…")
	}
	if program == "cargo" {
		return previous == "test"
	}
	// These take any word as a pattern for the names of files, but one after a flag may be its value.
	mayBeValue := strings.HasPrefix(previous, "-") && previous != "--coverage"
	if listed("jest vitest", program) && !listed("run watch dev", arg) && !mayBeValue {
		return true
	}
	isPath := strings.ContainsAny(arg, "/.") && saysTest(arg)
	return isPath || arg == "tests" || arg == "spec"
}

// narrows reports whether one command line runs fewer tests than another of the same program.
func narrows(program string, before, after []string) bool {
	was, is := selectionOf(program, before), selectionOf(program, after)
	return len(missingFrom(was.filters, is.filters)) > 0 || len(is.widening) < len(was.widening) ||
		narrowsPaths(was.paths, is.paths)
}

// missingFrom lists the items that a list lacks.
func missingFrom(list, items []string) []string {
	known := make(map[string]bool, len(list))
	for _, each := range list {
		known[each] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(each string) bool { return known[each] })
}

// narrowsPaths is true when a place to look for tests is dropped, or gives way to a part of itself.
// No paths at all means everywhere.
func narrowsPaths(before, after []string) bool {
	lost, added := missingFrom(after, before), missingFrom(before, after)
	if len(after) == 0 || slices.ContainsFunc(slices.Concat(lost, added), isUnknown) {
		return false
	}
	if len(before) == 0 {
		return slices.ContainsFunc(added, isSpecific)
	}
	const enough = 50
	within := func(inner, outer string) bool {
		root := folderOf(outer)
		if folderOf(inner) == root {
			return isWildcard(outer) && !isWildcard(inner)
		}
		return root == "" || strings.HasPrefix(folderOf(inner), root+"/")
	}
	for _, old := range lost[:min(len(lost), enough)] {
		covered := slices.ContainsFunc(after, func(each string) bool { return within(old, each) })
		replacedByPart := slices.ContainsFunc(added, func(each string) bool { return within(each, old) })
		dropped := len(added) == 0 || replacedByPart
		if dropped && !covered {
			return true
		}
	}
	return false
}

func isWildcard(pattern string) bool {
	return strings.Contains(pattern, "*") || strings.HasSuffix(pattern, "...")
}

func isUnknown(arg string) bool { return strings.Contains(arg, "…") }

// isSpecific knows a path that is less than a project's whole folder of tests.
func isSpecific(pattern string) bool {
	folder := folderOf(pattern)
	return folder != "" && !listed("test tests spec src lib *__tests__ */test */tests */spec */src", folder)
}

// folderOf is the part of a pattern before its first wildcard.
func folderOf(pattern string) string {
	pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "<rootDir>/"), "./")
	if at := strings.IndexAny(pattern, "*?{("); at >= 0 {
		pattern = pattern[:strings.LastIndexByte(pattern[:at], '/')+1]
	}
	return strings.Trim(strings.TrimSuffix(pattern, "..."), "./")
}

// isHarmlessExclusion knows folders that hold no tests of the project's own.
func isHarmlessExclusion(value string) bool {
	const (
		foreign   = "modules vendor venv fixtures mocks worktrees"
		generated = "dist build out target git cache coverage next tmp temp"
		// In these, a folder called cache or build is the project's own.
		sources = "src app pkg internal test tests spec"
	)
	isGenerated := hasWord(value, generated) && !hasWord(value, sources)
	isNotOwn := isGenerated || hasWord(value, foreign)
	return isNotOwn && !strings.Contains(value, ".test.") && !strings.Contains(value, "test_") &&
		!strings.Contains(value, ".spec.") && !strings.Contains(value, "not ")
}
