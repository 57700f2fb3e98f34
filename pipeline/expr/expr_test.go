package expr

import (
	"fmt"
	"strings"
	"testing"
)

func mustParse(t testing.TB, text string) Value {
	t.Helper()
	value, err := ParseYAML([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func testScope(t testing.TB) *Scope {
	return &Scope{
		GitHub: OpenObject(Field{"ref", String("refs/pull/" + Hole + "/merge")}),
		Matrix: mustParse(t, `{os: Linux, python: 3.10, quoted: "3.10", flag: false, tags: [{name: a}, {name: b}]}`),
	}
}

func TestTemplatesKeepWhatIsUnknown(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"py${{ matrix.python }} ${{ MATRIX.Quoted }}":                   "py3.1 3.10",
		"a${{ matrix.absent }}b":                                        "ab",
		"a${{ secrets.TOKEN }}b":                                        "a?b",
		"${{ matrix.flag && 'x' || 'y' }}":                              "y",
		"${{ vars.X && 'x' || 'y' }}":                                   "?",
		"${{ format('{0}-{{1}}', matrix.os) }}":                         "Linux-{1}",
		"${{ join(matrix.tags.*.name, '+') }}":                          "a+b",
		`${{ fromJSON('["p", "}}"]')[1] }}`:                             "}}",
		"${{ case(matrix.flag, 'a', matrix.os == 'linux', 'b', 'c') }}": "b",
		"${{ not valid }} ${{ unclosed":                                 "? ${{ unclosed",
	} {
		if got := FillHoles(Parse(text).Value(testScope(t)).Text(), '?'); got != want {
			t.Errorf("%s is %q, want %q", text, got, want)
		}
	}
}

func TestConditions(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]Truth{
		"matrix.os == 'LINUX'":                   Yes,
		"matrix.quoted == 3.1":                   Yes,
		"matrix.absent == ''":                    Yes,
		"matrix.python >= 3.2":                   No,
		"matrix.os > 1":                          No,
		"steps.a.outputs.b == 'true'":            Maybe,
		"steps.a.outputs.b && matrix.flag":       No,
		"steps.a.outputs.b || !matrix.flag":      Yes,
		"startsWith(github.ref, 'refs/pull/')":   Yes,
		"endsWith(github.ref, '7/merge')":        Maybe,
		"contains(matrix.tags.*.name, 'b')":      Yes,
		"contains(github.event.labels.*.x, 'b')": Maybe,
		"always()":                               Yes,
		"failure() || cancelled()":               No,
	} {
		if got := Parse("${{" + text + "}}").Value(testScope(t)).Truth(); got != want {
			t.Errorf("%s is %d, want %d", text, got, want)
		}
	}
}

func TestYAMLPastTheLimitsIsRefused(t *testing.T) {
	t.Parallel()
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 20; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%d, *a%d]\n", i, i, i-1, i-1, i-1)
	}
	for text, want := range map[string]string{
		bomb: "more than 100000 values",
		strings.Repeat("[", 60) + strings.Repeat("]", 60): "nested more than 50",
		"a: &a [*a]": "it is",
		"a: [":       "not valid YAML",
	} {
		if _, err := ParseYAML([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q gave %v, want %q", text, err, want)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add("${{ format('{0}', matrix.tags[0].name) == join(fromJSON('[1]')) || !github.ref }} text")
	f.Fuzz(func(t *testing.T, text string) {
		if got := Parse(text).Value(testScope(t)).Text(); len(got) > MaxTextBytes+len(text) {
			t.Errorf("it grew to %d bytes", len(got))
		}
	})
}
