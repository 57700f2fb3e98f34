package report_test

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got != strings.ReplaceAll(string(want), "\r\n", "\n") {
		t.Errorf("%s differs; if this is meant, run go test ./app/report -update\n%s", path, got)
	}
}

func page(check report.Check) string {
	text := "## " + check.Title + "\n\n" + check.Summary + "\n"
	for _, mark := range check.Annotations {
		text += fmt.Sprintf("    annotation %s:%d: %s: %s\n", mark.Path, mark.Line, mark.Title, mark.Message)
	}
	for _, button := range check.Buttons {
		text += fmt.Sprintf("    button %s: %s: %s\n", button.ID, button.Label, button.Description)
	}
	return text
}

func terminal(t *testing.T, s situation, colour bool) string {
	t.Helper()
	var out strings.Builder
	if err := report.Terminal(&out, s.subject, &s.verdict, colour); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func withinLimits(t *testing.T, check report.Check) {
	t.Helper()
	if len(check.Summary) > 65535 || !utf8.ValidString(check.Summary) {
		t.Errorf("the summary has %d bytes, valid UTF-8: %v", len(check.Summary), utf8.ValidString(check.Summary))
	}
	if check.Title == "" || len(check.Title) > 255 || !utf8.ValidString(check.Title) || check.Title != report.Plain(check.Title) {
		t.Errorf("the title is %q", check.Title)
	}
	if len(check.Annotations) > 50 || len(check.Buttons) > 3 {
		t.Errorf("%d annotations and %d buttons", len(check.Annotations), len(check.Buttons))
	}
	for _, mark := range check.Annotations {
		if mark.Line < 1 || len(mark.Title) > 255 || len(mark.Message) > 64*1024 {
			t.Errorf("GitHub would refuse the annotation on line %d", mark.Line)
		}
	}
	for _, button := range check.Buttons {
		if len(button.Label) > 20 || len(button.Description) > 40 || len(button.ID) > 20 {
			t.Errorf("GitHub would refuse the button %+v", button)
		}
	}
}

func TestCheckText(t *testing.T) {
	checks := map[string]report.Check{"verifying": report.Verifying("GitHub answered 502."), "orphaned": report.Orphaned()}
	for name, s := range situations() {
		checks[name] = report.Render(s.subject, &s.verdict)
	}
	for name, check := range checks {
		t.Run(name, func(t *testing.T) {
			golden(t, name+".md", page(check))
			withinLimits(t, check)
		})
	}
}

func TestTerminalText(t *testing.T) {
	style := regexp.MustCompile("\x1b\\[[0-9;]+m")
	for _, name := range []string{"failed", "passed", "reviews", "blocked", "invalid-policy", "preview-shared", "merge-group"} {
		s := situations()[name]
		plain, coloured := terminal(t, s, false), terminal(t, s, true)
		golden(t, name+".txt", plain)
		if coloured == plain || style.ReplaceAllString(coloured, "") != plain {
			t.Errorf("%s: colour should add styles and nothing else:\n%s", name, coloured)
		}
	}
}

func TestTerminalReportsAFailedWrite(t *testing.T) {
	reader, writer := io.Pipe()
	reader.Close()
	if err := report.Terminal(writer, pull, &gate.Verdict{}, false); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestZeroVerdictReadsAsShut(t *testing.T) {
	check := report.Render(report.Subject{}, &gate.Verdict{})
	if !strings.HasPrefix(check.Title, "Waiting") || !strings.Contains(check.Summary, "cannot merge") {
		t.Error(page(check))
	}
}

func TestPlain(t *testing.T) {
	for text, want := range map[string]string{
		"naïve 測試":                 "naïve 測試",
		"a\r\nb\tc\u2028d":         "a b c d",
		"\x1b[2Jred\x07\x7f\u009b": "[2Jred",
		"a\u202eb\u2066c\u200f":    "abc",
		"a\xffb":                   "a\ufffdb",
	} {
		if got := report.Plain(text); got != want {
			t.Errorf("Plain(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestAThousandChecksAreCutWithACountAndFailuresFirst(t *testing.T) {
	verdict := matrix(1000, strings.Repeat("測試", 30))
	for i := range 1000 {
		verdict.Evidence = append(verdict.Evidence, ci(gate.Build, fmt.Sprint("image ", i), gate.Passed, ""))
	}
	for i := range 100 {
		verdict.Evidence = append(verdict.Evidence, ci(gate.Build, fmt.Sprint("late and red ", i), gate.Failed, ""))
	}
	verdict.Evidence = append(verdict.Evidence, with(approval("kim"), func(e *gate.Evidence) { e.NotCounted = gate.Quote("kim wrote it.") }))
	check := report.Render(pull, &verdict)
	withinLimits(t, check)
	for _, want := range []string{"CI / test (1000, ", "late and red 99", "kim wrote it.", "What to do next", "mission page"} {
		if !strings.Contains(check.Summary, want) {
			t.Errorf("%q was cut", want)
		}
	}
	accounted := strings.Count(check.Summary, "(CI saw it)")
	for _, match := range regexp.MustCompile(`… and (\d+) more, left out`).FindAllStringSubmatch(check.Summary, -1) {
		var left int
		if _, err := fmt.Sscan(match[1], &left); err != nil {
			t.Fatal(err)
		}
		accounted += left
	}
	if accounted != 2100 {
		t.Errorf("%d records are shown or counted, want 2100", accounted)
	}
}

// crowded has count of everything, and the text wherever a user's words can go.
func crowded(count int, text string) situation {
	record := gate.Evidence{
		Kind: gate.UnitTest, Label: text, Source: gate.Reported, Status: gate.Failed, Standing: gate.Current,
		Provenance: gate.Provenance{Issuer: text}, ArtifactURL: "https://ci.example.com/1",
		Detail: gate.Quote(text), Reason: gate.Quote(text), UnavailableReason: gate.Quote(text), Rule: text,
	}
	seen := with(record, func(e *gate.Evidence) { e.Source = gate.Observed })
	verdict := gate.Verdict{Outcome: gate.Failure, Workflows: []gate.Workflow{{Name: text, Stall: gate.FailedToStart}}}
	for i := range count {
		requirement := gate.Requirement{
			Need: gate.NeedCheck, Kind: gate.Build, Check: text, State: gate.StateFailed,
			Origins: quotes(text, text), Note: quotes(text), Evidence: []gate.Evidence{seen, record},
		}
		if i%2 == 1 {
			requirement.Need, requirement.Kind, requirement.State = gate.NeedCodeOwners, gate.HumanReview, gate.StateMissing
			requirement.From, requirement.Paths = []gate.Principal{gate.Principal(text)}, []string{text}
		}
		verdict.Requirements = append(verdict.Requirements, requirement)
		verdict.Blockers = append(verdict.Blockers, gate.Blocker{
			Reason: &gate.Reason{Code: gate.Quoted, Name: text}, FrozenRemedy: text, InChange: true, Preview: i%2 == 1,
			Problems: []gate.Problem{{File: text, Line: i, Message: text, Suggestion: text}},
		})
		verdict.Contradictions = append(verdict.Contradictions, gate.Contradiction{Claim: record, Seen: seen})
		verdict.Notes = append(verdict.Notes, gate.Quote(text))
		verdict.Evidence = append(verdict.Evidence,
			with(record, func(e *gate.Evidence) { e.Kind = gate.Lint }), with(record, func(e *gate.Evidence) { e.NotCounted = gate.Quote(text) }))
	}
	return situation{with(pull, func(s *report.Subject) { s.Preview = text }), verdict}
}

func TestAnyVerdictFitsAndKeepsItsSections(t *testing.T) {
	for _, unit := range []string{"name ", "測", "`", "|", "@a ", "\xff"} {
		for _, count := range []int{1, 100} {
			s := crowded(count, strings.Repeat(unit, 10_000/len(unit)))
			s.subject.MissionURL = "https://madebook.example.com/" + strings.Repeat("m", 1900)
			check := report.Render(s.subject, &s.verdict)
			withinLimits(t, check)
			for _, want := range []string{"**Failed**", "### Blockers", "### What to do next", "### Notes", "Not counted", "[mission page]"} {
				if !strings.Contains(check.Summary, want) {
					t.Errorf("%d of %q: %q was cut", count, unit, want)
				}
			}
		}
	}
}

func TestAHundredRequirementsKeepARowEach(t *testing.T) {
	s := crowded(100, strings.Repeat("name ", 2000))
	slices.Reverse(s.verdict.Requirements)
	summary := report.Render(s.subject, &s.verdict).Summary
	if failed, missing := strings.Count(summary, "**Failed**"), strings.Count(summary, "**Missing**"); failed != 50 || missing != 50 {
		t.Errorf("%d failed and %d missing rows, want 50 of each", failed, missing)
	}
	if strings.LastIndex(summary, "**Failed**") > strings.Index(summary, "**Missing**") {
		t.Error("failures should come first")
	}
}

func TestOnlyProblemsInTheChangeAreAnnotated(t *testing.T) {
	s := situations()["invalid-policy"]
	s.verdict.Blockers[0].InChange = false
	if check := report.Render(s.subject, &s.verdict); len(check.Annotations) != 0 || !strings.Contains(check.Summary, "madebook.yml:3") {
		t.Error(page(check))
	}
}

func BenchmarkRender(b *testing.B) {
	for _, checks := range []int{20, 300, 1000} {
		verdict := matrix(checks, "ubuntu-latest")
		b.Run(fmt.Sprint(checks, " checks"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				report.Render(pull, &verdict)
			}
		})
	}
}
