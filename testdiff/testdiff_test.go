package testdiff_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/testdiff"
)

func goTest(name string, lines ...string) string {
	return "func " + name + "(t *testing.T) {\n\t" + strings.Join(lines, "\n\t") + "\n}\n\n"
}

func goFile(tests ...string) string { return "package pay\n\n" + strings.Join(tests, "") }

const (
	roundFile     = "pay/round_test.go"
	checkHalf     = "require.Equal(t, 3, Round(2.5))"
	checkNegative = "require.Equal(t, -3, Round(-2.5))"
)

var (
	half     = goTest("TestHalf", checkHalf)
	negative = goTest("TestNegative", checkNegative)
	both     = goFile(half, negative)
)

func TestAFindingHasItsFileLineAndTest(t *testing.T) {
	t.Parallel()
	for after, want := range map[string]gate.Weakening{
		goFile(half, goTest("TestTax", "require.Zero(t, Tax(book))")): {Kind: removed, Line: 6, Test: "TestNegative"},
		goFile(half, goTest("TestNegative", "t.Skip()", checkNegative)): {
			Kind: skipped, Line: 8, Test: "TestNegative", After: "t.Skip()",
		},
		goFile(goTest("TestHalf", "require.NotZero(t, Round(2.5))"), negative): {
			Kind: looser, Line: 4, Test: "TestHalf", Before: checkHalf, After: "require.NotZero(t, Round(2.5))",
		},
	} {
		want.Path = roundFile
		got := testdiff.Compare([]testdiff.File{changed(roundFile, both, after)}).Weakenings
		if !slices.Equal(got, []gate.Weakening{want}) {
			t.Errorf("got %+v\nwant %+v", got, want)
		}
	}
}

func TestTestsMayBeRearranged(t *testing.T) {
	t.Parallel()
	table := func(rows string) string {
		return goFile(goTest("TestRound",
			"for in, want := range map[float64]int{"+rows+"} {", "require.Equal(t, want, Round(in))", "}"))
	}
	joined := goFile(goTest("TestRound", checkHalf, checkNegative))
	expect(t, "moved", harmless, changed(roundFile, both, goFile(half)), added("pay/sign_test.go", goFile(negative)))
	expect(t, "moved with its file", harmless, renamed(roundFile, "money/round_test.go", both))
	expect(t, "joined", harmless, changed(roundFile, both, joined))
	expect(t, "split", harmless, changed(roundFile, joined, both))
	expect(t, "folded into a table", harmless, changed(roundFile, both, table("2.5: 3, -2.5: -3")))
	expect(t, "unfolded", harmless, changed(roundFile, table("2.5: 3, -2.5: -3"), both))

	branches := func(old string) string {
		return goFile(goTest("TestRound", "if legacy {", old, "} else {", checkHalf, "}"))
	}
	expect(t, "a repeated case dropped", harmless, changed(roundFile, table("2.5: 3, 1: 1, 1: 1"), table("2.5: 3, 1: 1")))
	expect(t, "an error is expected instead", harmless, changed(roundFile, joined,
		goFile(goTest("TestRound", "require.Panics(t, func() { Round(2.5) })"))))
	expect(t, "an old branch dropped", harmless,
		changed(roundFile, branches(checkNegative), goFile(goTest("TestRound", checkHalf))))

	expect(t, "a branch emptied", unchecked, changed(roundFile, branches(checkNegative), branches("")))
	expect(t, "folded, less a case", removed, changed(roundFile, both, table("2.5: 3")))
	expect(t, "moved and skipped", skipped, changed(roundFile, both, goFile(half)),
		added("pay/sign_test.go", goFile(goTest("TestNegative", "t.Skip()", checkNegative))))
	expect(t, "renamed and skipped", skipped,
		changed(roundFile, both, goFile(half, goTest("TestBelowZero", "t.Skip()", checkNegative))))
	expect(t, "a check moved to a skipped test", unchecked,
		changed(roundFile, joined, goFile(goTest("TestRound", checkHalf), goTest("TestLater", "t.Skip()", checkNegative))))
	expect(t, "a check moved to a helper that nothing calls", unchecked,
		changed(roundFile, joined, goFile(goTest("TestRound", checkHalf), goTest("later", checkNegative))))
	expect(t, "the file deleted", removed, deleted(roundFile, both))
	expect(t, "moved out of sight", removed, renamed(roundFile, "pay/testdata/round_test.go", both))
	expect(t, "moved to a name that is not collected", hidden,
		renamed("tests/test_tax.py", "tests/tax.py", "def test_tax():\n    assert tax(5) == 1\n"))
}

func TestWhatAChangeTouches(t *testing.T) {
	t.Parallel()
	const rust = "fn double(n: u8) -> u8 { n * 2 }\n#[test]\nfn doubles() { assert_eq!(double(2), 4); }\n"
	for name, c := range map[string]struct {
		file        testdiff.File
		code, tests bool
	}{
		"code":                {added("pay/tax.go", ""), true, false},
		"code deleted":        {deleted("pay/tax.go", ""), false, false},
		"a document":          {added("tests/README.md", ""), false, false},
		"a new test":          {changed(roundFile, goFile(half), both), false, true},
		"an expected value":   {changed(roundFile, both, strings.Replace(both, "3", "2", 1)), false, true},
		"a comment":           {changed(roundFile, both, both+"// more\n"), false, false},
		"a new name":          {changed(roundFile, both, strings.Replace(both, "Half", "Up", 1)), false, false},
		"a skipped test":      {added(roundFile, goFile(goTest("TestTax", "t.Skip()", checkHalf))), false, false},
		"a test of nothing":   {added(roundFile, goFile(goTest("TestTax", "require.True(t, true)"))), false, false},
		"a golden file":       {added("pay/testdata/bill.golden", ""), false, true},
		"another language":    {added("test/tax_test.exs", ""), false, true},
		"code beside a test":  {changed("src/lib.rs", rust, strings.Replace(rust, "n * 2", "n + n", 1)), true, false},
		"a test beside code":  {changed("src/lib.rs", rust, strings.Replace(rust, "(2), 4", "(3), 6", 1)), false, true},
		"a runner's settings": {added("vitest.config.ts", ""), false, false},
	} {
		if got := testdiff.Compare([]testdiff.File{c.file}); got.ChangesCode != c.code || got.ChangesTests != c.tests {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestOnlyTestAndRunnerFilesAreRead(t *testing.T) {
	t.Parallel()
	for _, path := range []string{
		"", "pay/round.go", "test/helper.go", "src/latest.py", "src/contest.cc", "app/attestation.rb", "README.md",
		"scripts/helper.sh", "node_modules/a/a.test.js", "vendor/a/Makefile", "tests/data.json",
	} {
		if testdiff.Reads(path) {
			t.Errorf("%q is read", path)
		}
	}
}

func TestAFileThatCannotBeReadIsAFinding(t *testing.T) {
	t.Parallel()
	unreadable := changed(roundFile, both, "")
	unreadable.After.Unreadable = true
	expect(t, "not at hand", gate.FileUnreadable, unreadable)
	expect(t, "too large", gate.FileUnreadable, added(roundFile, strings.Repeat(" ", testdiff.MaxFileBytes+1)))
	expect(t, "too deep", gate.FileUnreadable, added(roundFile, strings.Repeat("(", testdiff.MaxDepth+1)))
	expect(t, "deep", harmless, added(roundFile, strings.Repeat("(", testdiff.MaxDepth)))
	expect(t, "commands that no longer parse", gate.FileUnreadable,
		changed("package.json", `{"scripts": {"test": "jest"}}`, `{"scripts": `))

	wide := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(both)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	expect(t, "UTF-16", harmless, changed(roundFile, both, string(wide)))
}

func manyTests(count int, name, check string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(goTest(fmt.Sprintf(name, i), fmt.Sprintf("got := Sum(%d, 1)", i), fmt.Sprintf(check, i+1)))
	}
	return goFile(text.String())
}

func TestALongListIsCounted(t *testing.T) {
	t.Parallel()
	got := testdiff.Compare([]testdiff.File{deleted(roundFile, manyTests(testdiff.MaxListed+7, "Test%d", "assert.Equal(t, %d, got)"))})
	if len(got.Weakenings) != testdiff.MaxListed || got.Omitted != 7 {
		t.Errorf("%d listed and %d omitted", len(got.Weakenings), got.Omitted)
	}
}

func FuzzCompare(f *testing.F) {
	samples := slices.Concat(scriptSamples, compiledSamples, runnerSamples)
	for i, s := range samples {
		f.Add(uint8(i), s.text, s.apply(f, s.edits[0]))
	}
	f.Fuzz(func(t *testing.T, which uint8, before, after string) {
		path := samples[int(which)%len(samples)].path
		result := testdiff.Compare([]testdiff.File{changed(path, before, after)})
		for _, found := range result.Weakenings {
			if found.Path != path || found.Line < 1 {
				t.Errorf("a finding has no place: %+v", found)
			}
		}
		if again := testdiff.Compare([]testdiff.File{changed(path, before, after)}); !reflect.DeepEqual(again, result) {
			t.Errorf("two results differ: %+v and %+v", result, again)
		}
		for _, found := range testdiff.Compare([]testdiff.File{changed(path, after, after)}).Weakenings {
			if found.Kind != gate.FileUnreadable {
				t.Errorf("a file that is unchanged has a finding: %+v", found)
			}
		}
	})
}

// BenchmarkCompare takes changed tests of 1 MB and of 10 MB, counted on one side of the change.
func BenchmarkCompare(b *testing.B) {
	const check, testsPerMB = "assert.Equal(t, %d, got)", 11_500
	for _, megabytes := range []int{1, 10} {
		count := megabytes * testsPerMB
		before := manyTests(count, "TestSum%d", check)
		for _, c := range []struct{ name, after string }{
			{"one added", before + half},
			{"all edited", manyTests(count, "TestSum%d", "assert.Equal(t, -%d, got)")},
			{"all renamed and edited", manyTests(count, "TestAdds%d", "require.Equal(t, %d, got)")},
			{"all deleted", goFile()},
		} {
			b.Run(fmt.Sprintf("%d MB, %s", megabytes, c.name), func(b *testing.B) {
				b.SetBytes(int64(len(before)))
				for b.Loop() {
					testdiff.Compare([]testdiff.File{changed(roundFile, before, c.after)})
				}
			})
		}
	}
}
