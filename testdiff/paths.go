package testdiff

import (
	"path"
	"slices"
	"strings"
	"sync"
)

const (
	// testPathWords make a folder or a file one of tests, as any word of its name.
	testPathWords = "test tests testing unittest unittests spec specs e2e cypress testsuite selftest"
	// foreignFolders hold other people's code, or data that only looks like code.
	foreignFolders = "vendor node_modules third_party thirdparty third-party testdata __fixtures__ Pods"
	// frameworkFiles are the test frameworks that projects copy in beside their own tests.
	frameworkFiles = "catch.hpp catch_amalgamated.** doctest.h gtest.h gtest-all.cc gmock.h gmock-gtest-all.cc " +
		"acutest.h utest.h greatest.h munit.c munit.h unity.c unity.h unity_internals.h"

	// otherCodeExtensions are source code in languages whose tests the engine cannot read.
	otherCodeExtensions = ".scala .groovy .clj .cljs .ex .exs .erl .hs .ml .fs .vb .lua .pl .pm .r .jl .zig .nim .vue " +
		".svelte .sol .elm .cr .d .pyx"
	proseExtensions = ".md .mdx .rst .adoc"
)

var languagesByExtension = sync.OnceValue(func() map[string]*language {
	table := map[string]*language{}
	for _, l := range languages {
		for extension := range strings.FieldsSeq(l.extensions) {
			table[extension] = l
		}
	}
	return table
})

// Reads reports whether Compare needs the content of the file at a path: a file of tests, or one that says how they run.
func Reads(file string) bool { return testLanguage(file) != nil || runnerFormatOf(file) != nil }

// testLanguage is nil for a file that holds no tests.
func testLanguage(file string) *language {
	l := languagesByExtension()[path.Ext(file)]
	if l == nil || isForeign(file) {
		return nil
	}
	if l.inlineTests || inTestPath(l, file) {
		return l
	}
	return nil
}

func inTestPath(l *language, file string) bool {
	if l.onlyTestFiles {
		return hasTestName(l, file)
	}
	return hasTestName(l, file) || saysTest(file)
}

// hasTestName reports whether a runner collects the file by its name.
func hasTestName(l *language, file string) bool { return listed(l.testFiles, stem(file)) }

func saysTest(file string) bool {
	lower := strings.ToLower(file)
	if !strings.Contains(lower, "test") && !strings.Contains(lower, "spec") &&
		!strings.Contains(lower, "e2e") && !strings.Contains(lower, "cypress") {
		return false
	}
	return hasWord(file, testPathWords) || hasTestSuffix(stem(lower))
}

// hasTestSuffix knows C's names that run their words together, such as parsetest.cc.
func hasTestSuffix(name string) bool {
	return strings.HasSuffix(name, "test") && !listed("*latest *contest *attest *protest *greatest", name)
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

func isForeign(file string) bool {
	for folder := range strings.SplitSeq(path.Dir(file), "/") {
		if slices.Contains(foreignFolderNames, folder) && folder != "" {
			return true
		}
	}
	return listed(frameworkFiles, path.Base(file))
}

var foreignFolderNames = strings.Fields(foreignFolders)

// isCode reports whether a file is source code other than tests.
func isCode(file string) bool {
	extension := path.Ext(file)
	if l := languagesByExtension()[extension]; l != nil {
		return !inTestPath(l, file) && !isForeign(file) && runnerFormatOf(file) == nil
	}
	return listed(otherCodeExtensions, strings.ToLower(extension)) && !saysTest(file) && !isForeign(file)
}

// isUnreadTest reports whether a file that the engine does not read is a test, or a test's data, by its path.
func isUnreadTest(file string) bool {
	extension := path.Ext(file)
	if Reads(file) || listed(proseExtensions, extension) || strings.HasPrefix(file, ".") {
		return false
	}
	if strings.Contains("/"+file, "/testdata/") || extension == ".snap" || extension == ".feature" {
		return true
	}
	if listed(otherCodeExtensions+" .sh .bats .sql", extension) {
		return saysTest(file)
	}
	return languagesByExtension()[extension] == nil && hasWord(path.Dir(file), "test tests spec e2e cypress")
}
