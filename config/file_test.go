package config

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"github.com/madebook/madebook/gate"
)

func mustParse(t testing.TB, layer gate.Layer, text string) *File {
	t.Helper()
	file, problems := Parse("madebook.yml", []byte(text), layer)
	if file == nil || problems != nil {
		t.Fatalf("%.400s\nhas problems: %+v", text, problems)
	}
	return file
}

func onePolicy(keys string) string { return "policies:\n  - name: A\n    " + keys + "\n" }

// mistakes give the place and the words of their first problem. The schema also refuses those marked.
var mistakes = []struct {
	text, want string
	inSchema   bool
}{
	{onePolicy("require_unit_tests: true"), "3:5 Did you mean require_unit_test?", true},
	{onePolicy("Require-Lint: true"), "3:5 Did you mean require_lint?", true},
	{onePolicy("whne: {agent: true}"), "3:5 Did you mean when?", true},
	{onePolicy("require_build: true"), "3:5 require_all_checks", true},
	{onePolicy("require_lint: no"), "3:19 true or false", true},
	{onePolicy(`require_lint: "true"`), "3:19 without quotes", true},
	{onePolicy("require_lint:"), "3:18 no value for require_lint", true},
	{onePolicy("when:"), "3:10 no value for when", true},
	{onePolicy("when: []"), "3:11 empty", true},
	{onePolicy("unless: {}"), "3:13 no keys in unless", true},
	{onePolicy("unless: [{}]"), "3:14 no keys in unless", true},
	{onePolicy("paths: a/"), "3:5 under when", true},
	{onePolicy("when: {paths: []}"), "3:19 empty", true},
	{onePolicy(`when: {paths: ["!*.md"]}`), "3:19 no effect", false},
	{onePolicy(`when: {paths: [a, "./b"]}`), "3:23 root", false},
	{onePolicy("when: {paths: [*.md]}"), `3:20 such as "*.md"`, false},
	{onePolicy("when:\n      paths:\n        - a/\n        - !b/"), `6:11 such as "!b/"`, false},
	{onePolicy("when:\n      paths:\n        - a/\n        - ! b/"), `6:11 in quotes`, false},
	{onePolicy("when:\n      paths: a/, b/"), "4:14 not a list", false},
	{onePolicy("when:\n      paths: |\n        a/\n        b/"), "4:14 line break", false},
	{onePolicy("when:\n      paths:\n        - a.go\n          - b.go"), "5:11 one pattern", false},
	{onePolicy("when: {authors: [@acme/a]}"), `3:22 such as "@acme/a"`, false},
	{onePolicy(`when: {authors: "a b"}`), "3:21 not a login", true},
	{onePolicy("when: {base: 1.10}"), "3:18 quotes", true},
	{onePolicy("when: {base: refs/heads/main}"), "3:18 Leave out", false},
	{onePolicy(`when: {base: "!main"}`), "3:18 unless", false},
	{onePolicy(`when: {base: "v[0-9]"}`), "3:18 any branch", false},
	{onePolicy(`when: {labels: "risk/*"}`), "3:20 wildcard", false},
	{onePolicy(`when: {title: "("}`), "3:19 missing closing", false},
	{onePolicy(`when: {title: "\bfix"}`), "3:19 single quotes", false},
	{onePolicy(`when: {title: "a{999}b{999}c{999}"}`), "3:19 steps", false},
	{onePolicy("when: {changed_lines_over: 9, changed_lines_under: 5}"), "3:11 No change", false},
	{onePolicy("when: {changed_lines_over: 1.5}"), "3:32 whole number", true},
	{onePolicy("require_human_review: {count: 0}"), "3:35 from 1", true},
	{onePolicy("require_human_review: {from: []}"), "3:34 empty", true},
	{onePolicy("require_human_review: 2"), "3:27 count: 2", true},
	{onePolicy(`when: {paths: "payments/.*"}`), "3:19 regular expression", false},
	{onePolicy(`when: {paths: '.*\.go'}`), "3:19 regular expression", false},
	{onePolicy(`when: {paths: "go.mod$"}`), "3:19 Leave out the $", false},
	{onePolicy(`when: {deleted_paths: "(a|b)/"}`), "3:27 regular expression", false},
	{onePolicy(`when: {base: "release/.*"}`), "3:18 regular expression", false},
	{onePolicy(`when: {labels: "!ready"}`), "3:20 unless", false},
	{onePolicy("require_human_review: {from: admin}"), "3:34 permission: admin", false},
	{onePolicy("require_human_review: {permission: write}"), "3:40 every review needs write", true},
	{onePolicy("require_human_review: {until: paths_change}"), "3:35 needs paths", false},
	{onePolicy("require_human_review: {any_of: {until: paths_change}}\n    when: [{paths: a}, {draft: true}]"), "3:44 needs paths", false},
	{onePolicy("require_human_review: {any_of: [{count: 2}], from: a}"), "3:27 cannot stand beside", false},
	{onePolicy("require_human_review: {any_of: [{any_of: [{count: 2}]}]}"), "3:38 outer any_of", true},
	{onePolicy("require_human_review: {any_of: []}"), "3:36 empty", true},
	{onePolicy("require_human_review: {request: true}"), "3:27 nobody to ask", false},
	{onePolicy("require_checks: ci.yml"), "3:21 whole path", false},
	{onePolicy("require_checks: []"), "3:21 empty", true},
	{onePolicy("block: false"), "3:12 text", true},
	{onePolicy(`block: ""`), "3:12 empty", true},
	{onePolicy("name: B"), "3:5 repeated from line 2", false},
	{onePolicy("<<: {preview: true}"), "3:5 Merge keys", false},
	{onePolicy("when: {paths: [a\n    block: b"), "3:19 not valid YAML", false},
	{onePolicy("when: {agent: true}\n  - require_lint: true"), "4:5 dash", false},
	{"policies:\n  - name: Payments\n  - when: {paths: payments/}\n    require_lint: true\n", "3:5 dash", false},
	{"policies:\n\t- name: A\n", "2:1 tabs", false},
	{"mode: enforce\n---\nmode: preview\n", "3:1 second YAML document", false},
	{"```yaml\nmode: preview\n```", "1:1 fence", false},
	{"checks:\u00a0\n  ignore: a", "2:9 no-break", false},
	{"mode: Preview", "1:7 Did you mean preview?", true},
	{"enforce_in: [a]", "1:13 organisation", false},
	{"repositories_may_set: [mode]", "1:23 organisation", false},
	{"checks: {kinds: [{name: a, kind: human_review}]}", "1:34 Only a person", true},
	{"checks: {kinds: [{name: a}]}", "1:18 both name and kind", true},
	{"agents: [acme/bots]", "1:10 Teams", true},
	{"guarded_paths:", "1:15 no value", true},
	{"- name: A", "1:1 found a list", true},
	{"mode: \xff", "1:1 UTF-8", false},
	{"mode: " + strings.Repeat("[", 5000), "1:23 nested", false},
	{strings.Repeat("#", MaxFileBytes+1), "1:1 larger", false},
	{"policies: &a [*a]", "1:11 found a list", false},
}

func TestMistakesAreErrorsWithAPlaceAndASuggestion(t *testing.T) {
	for _, c := range mistakes {
		file, problems := Parse("f.yml", []byte(c.text), gate.Repository)
		if file != nil || len(problems) == 0 {
			t.Errorf("accepted:\n%.200s", c.text)
			continue
		}
		p := problems[0]
		place, words, _ := strings.Cut(c.want, " ")
		if fmt.Sprintf("%d:%d", p.Line, p.Column) != place || !strings.Contains(p.Message+p.Suggestion, words) || p.Suggestion == "" || p.File != "f.yml" {
			t.Errorf("%.200s\ngave %+v, want %s", c.text, p, c.want)
		}
	}
}

func TestEveryErrorIsReportedAtOnce(t *testing.T) {
	_, problems := Parse("f", []byte("mod: a\n"+onePolicy("when: {paths: [./a, ./b], agent: 1}\n    require_x: true")+"risk: {default: high}"), gate.Repository)
	var lines []int
	for _, p := range problems {
		lines = append(lines, p.Line)
	}
	if !reflect.DeepEqual(lines, []int{1, 4, 4, 4, 5, 6}) {
		t.Errorf("got %+v", problems)
	}
}

var validFiles = []string{
	"", "# Nothing yet.\n", "---\n", "{}", "policies: []", "policies: [{name: Nothing}]", "policies: [{require_lint: true}]",
	"mode: preview\n---\n", "guarded_paths: []", "merge_queue: {require: []}",
	onePolicy("require_lint: false\n    require_human_review: false"),
	onePolicy("when: {paths: &code [a/]}\n    unless: {only_paths: *code}"),
	onePolicy(`require_checks: "test (a, [b])"`),
}

func TestFilesReadTheSameHoweverTheyAreSaved(t *testing.T) {
	text := onePolicy("when: {paths: [café/]}\n    block: >\n      Not\n      now.")
	wide, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\uFEFF"+text)))
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{text, "\uFEFF---\r\n" + strings.ReplaceAll(text, "\n", "\r\n"), string(wide)} {
		p := Layer(nil, mustParse(t, gate.Repository, saved), "a/b").Policies[0]
		if p.Block != "Not now." || !p.When[0].Paths.Any(gate.NewFiles([]string{"café/a"})) {
			t.Errorf("%q read as %+v", saved, p)
		}
	}
}

func manyPolicies(count int) string {
	var text strings.Builder
	text.WriteString("policies:\n")
	for i := range count {
		fmt.Fprintf(&text, `  - name: Service %[1]d
    when: {paths: ["services/s%[1]d/", "**/gen%[1]d/**", "*.x%[1]d", "!*.md"], base: [main, "release/*"], title: "^(feat|fix)"}
    require_human_review: {from: ["@acme/team-%[1]d"], count: 2}
    require_checks: ["s%[1]d / test*"]
`, i)
	}
	return text.String()
}

func TestLimitsAdmitRealFilesAndRefuseBombs(t *testing.T) {
	if got := len(mustParse(t, gate.Repository, manyPolicies(1000)).policies); got != 1000 {
		t.Errorf("read %d policies", got)
	}
	bomb := func(key, item string) string {
		return "policies:\n- &p {name: A, when: [&c {" + key + ": [" + strings.Repeat(item+",", 500) + "]}" + strings.Repeat(",*c", 500) + "]}\n" + strings.Repeat("- *p\n", 500)
	}
	for want, text := range map[string]string{
		"100000 values": bomb("labels", "a"), "cost more": bomb("paths", "a*b*"), "200 errors": "agents: [" + strings.Repeat("1,", 5000) + "]",
	} {
		if _, problems := Parse("f", []byte(text), gate.Repository); !strings.Contains(fmt.Sprint(problems), want) {
			t.Errorf("want %q, got %.300s", want, fmt.Sprint(problems))
		}
	}
}

func TestTheCommittedSchemaIsCurrentAndAgreesWithParse(t *testing.T) {
	generated, err := Schema()
	if err != nil {
		t.Fatal(err)
	}
	if committed, err := os.ReadFile("../docs/madebook.schema.json"); err != nil || !bytes.Equal(committed, generated) {
		t.Fatalf("run: go run ./cmd/madebook schema > docs/madebook.schema.json (%v)", err)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(generated, &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	check := func(text string) error {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		return resolved.Validate(value)
	}
	for _, text := range append(documentedPolicies(t), validFiles...) {
		mustParse(t, layerOfExample(text), text)
		if err := check(text); err != nil {
			t.Errorf("the schema refuses\n%s\n%v", text, err)
		}
	}
	for _, c := range mistakes {
		if c.inSchema && check(c.text) == nil {
			t.Errorf("the schema accepts\n%s", c.text)
		}
	}
}

func checkProblems(t *testing.T, problems []gate.Problem) {
	t.Helper()
	for _, p := range problems {
		if p.Line < 1 || p.Column < 1 || p.Message == "" || p.Suggestion == "" || strings.ContainsFunc(p.Message+p.Suggestion, unicode.IsControl) {
			t.Fatalf("unusable problem %#v", p)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range append(documentedPolicies(f), validFiles...) {
		f.Add([]byte(text))
	}
	org := mustParse(f, gate.Organisation, "policies: [{name: Floor, require_lint: true}]")
	f.Fuzz(func(t *testing.T, text []byte) {
		file, problems := Parse("f", text, gate.Repository)
		if checkProblems(t, problems); (file == nil) == (problems == nil) {
			t.Fatalf("got file %v with problems %v", file, problems)
		}
		rules := Layer(org, file, "acme/web")
		if rules.Preview || rules.Override.By != nil || rules.Checks.Ignore != nil || !strings.Contains(fired(rules, &gate.Change{}), "Floor") {
			t.Fatalf("the floor gave way: %+v", Explain(org, file, "acme/web"))
		}
	})
}

func BenchmarkParse1000Policies(b *testing.B) {
	text := manyPolicies(1000)
	for b.Loop() {
		mustParse(b, gate.Repository, text)
	}
}
