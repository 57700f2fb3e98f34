package gate_test

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/madebook/madebook/gate"
)

func pathSetOf(t rapid.TB, patterns ...string) *gate.PathSet {
	t.Helper()
	set, err := gate.NewPathSet(patterns)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestPathSetFollowsGitignore(t *testing.T) {
	for _, c := range []struct{ patterns, inside, outside string }{
		{"*.sql", "a.sql db/x/a.sql .sql", "a.sqlx a.SQL sql"},
		{"auth/", "auth/a.go src/auth/x/a.go", "auth author/a.go"},
		{"auth", "auth src/auth auth/a.go", "author"},
		{"/auth/", "auth/a.go", "src/auth/a.go"},
		{"src/auth", "src/auth src/auth/a.go", "x/src/auth"},
		{"docs/*", "docs/a docs/x/a", "docs x/docs/a"},
		{"**/x/**", "x/a a/x/b/c", "x a/x"},
		{"a/**/b", "a/b a/x/y/b a/b/c", "a/xb x/a/b"},
		{"a/**/", "a/x/b", "a/b"},
		{"**", "a a/b", ""},
		{"v[0-9]?.txt [!a-m]z", "v1é.txt nz", "vxa.txt az"},
		{`\[id\]/ \#a \!b`, "app/[id]/page.tsx #a !b", "app/i/page.tsx"},
		{"auth/ !*.md", "auth/a.go", "auth/README.md"},
		{"auth/ !auth/docs/ auth/docs/key", "auth/a auth/docs/key", "auth/docs/a"},
	} {
		set, inside, outside := pathSetOf(t, strings.Fields(c.patterns)...), strings.Fields(c.inside), strings.Fields(c.outside)
		slices.Sort(inside)
		if got := set.Inside(gate.NewFiles(slices.Concat(inside, outside))); !slices.Equal(got, inside) {
			t.Errorf("%s holds %q, want %q", c.patterns, got, inside)
		}
	}
}

func TestPatternsThatWouldMisleadAreRefused(t *testing.T) {
	for _, pattern := range []string{
		"", "!", "/", " a", "#a", "./src", "a/../b", "a//b", "[a", `a\`, `src\auth`, "*.{js,ts}", "^src/.*", "src/**.js", "a\nb", "[[:digit:]]",
		strings.Repeat("a", gate.MaxPatternBytes+1), strings.Repeat("*a", gate.MaxPatternWildcards+1),
	} {
		_, err := gate.NewPathSet([]string{"fine", pattern})
		if wrong, ok := errors.AsType[*gate.PatternError](err); !ok || wrong.Index != 1 || wrong.Suggestion == "" {
			t.Errorf("%q gave %v", pattern, err)
		}
	}
}

func TestNilFilesAreNoFiles(t *testing.T) {
	if set := pathSetOf(t, "*"); set.Any(nil) || set.Inside(nil) != nil || set.Outside(nil) != nil {
		t.Error("found a file in none")
	}
}

// plainMatch is the rule as the manual states it, with no index and no cleverness.
func plainMatch(patterns []string, file string) bool {
	var fits func(pattern, names []string) bool
	fits = func(pattern, names []string) bool {
		if len(pattern) == 0 || len(names) == 0 {
			return len(pattern) == len(names)
		}
		if pattern[0] == "**" {
			return len(pattern) == 1 || fits(pattern[1:], names) || fits(pattern, names[1:])
		}
		matched, _ := path.Match(strings.ReplaceAll(pattern[0], "[!", "[^"), names[0])
		return matched && fits(pattern[1:], names[1:])
	}
	inside, names := false, strings.Split(file, "/")
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		pattern, foldersOnly := strings.CutSuffix(pattern, "/")
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		deepest := len(names)
		if foldersOnly {
			deepest--
		}
		for depth := 1; depth <= deepest; depth++ {
			if fits(strings.Split(strings.TrimPrefix(pattern, "/"), "/"), names[:depth]) {
				inside = !negated
			}
		}
	}
	return inside
}

func TestPathSetAgreesWithAPlainMatcher(t *testing.T) {
	joined := func(most int, names ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(names), 1, most), func(parts []string) string { return strings.Join(parts, "/") })
	}
	file := joined(5, "a", "b", "ab", "a-b", "a.go", "b.go", "a.b.md", "[a]")
	pattern := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "/", "!", "!/"}).Draw(t, "start") +
			joined(4, "a", "b", "a.go", "*", "**", "**", "*.go", "a*", "*b*", "?", "[!a]*", "a*.*", "*.b.md", "a*a", `\[a\]`, "[ab].go").Draw(t, "body") +
			rapid.SampledFrom([]string{"", "", "/"}).Draw(t, "end")
	})
	rapid.Check(t, func(t *rapid.T) {
		files := gate.NewFiles(rapid.SliceOfN(file, rapid.SampledFrom([]int{0, 150}).Draw(t, "least"), 200).Draw(t, "files"))
		patterns := rapid.SliceOfN(pattern, 1, 4).Draw(t, "patterns")
		set := pathSetOf(t, patterns...)
		var inside, outside []string
		for _, name := range files.Paths() {
			want := plainMatch(patterns, name)
			if set.Any(gate.NewFiles([]string{name})) != want {
				t.Fatalf("Any of %q alone is not %v", name, want)
			}
			if want {
				inside = append(inside, name)
			} else {
				outside = append(outside, name)
			}
		}
		if !slices.Equal(set.Inside(files), inside) || !slices.Equal(set.Outside(files), outside) || set.Any(files) != (inside != nil) {
			t.Fatalf("inside %q, want %q", set.Inside(files), inside)
		}
	})
}

func monorepoPaths() []string {
	paths := make([]string, 3000)
	for i := range paths {
		paths[i] = fmt.Sprintf("services/s%d/%s/p%d/file%d.%s",
			i%100, []string{"src", "api", "test"}[i%3], i%7, i, []string{"go", "go", "ts", "md", "sql", "go", "json"}[i/3%7])
	}
	return paths
}

func BenchmarkPoliciesOver3000Files(b *testing.B) {
	for _, count := range []int{100, 1000} {
		policies := make([]gate.Policy, count)
		for i := range policies {
			policies[i].When = []gate.Condition{{Paths: pathSetOf(b, fmt.Sprintf("services/s%d/", i%100), "*.sql", fmt.Sprintf("**/gen%d/**", i), "!*.md")}}
			policies[i].Unless = []gate.Condition{{OnlyPaths: pathSetOf(b, "docs/", "**/test/**")}}
		}
		paths := monorepoPaths()
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				change := &gate.Change{Files: gate.NewFiles(paths)}
				for i := range policies {
					if !policies[i].Fires(change) {
						b.Fatal("a policy did not fire")
					}
				}
			}
		})
	}
}
