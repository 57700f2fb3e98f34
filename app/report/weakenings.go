package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/madebook/madebook/gate"
)

var testWordings = wordings{
	gate.RequiredByWeakenedTests: {text: "A change that weakens its tests requires <asked>."},
	gate.TestsChanged:            {text: "It adds or changes a test."},
	gate.NoCodeChanged:           {text: "It changes no source code."},
	gate.NoTestChanged:           {text: "It changes source code, and no test."},
	gate.TestsUnlisted:           {text: "None of the files that GitHub lists adds or changes a test."},
}

// weakeningWordings give each kind of finding a heading and a sentence. <test>, <before> and <after> are users'
// text. A part in square brackets is left out if one of those in it is empty.
var weakeningWordings = map[gate.WeakeningKind]struct{ title, text string }{
	gate.TestRemoved:      {"Test removed", "The test <test> is gone."},
	gate.TestCommentedOut: {"Test commented out", "The test <test> is commented out."},
	gate.TestNotCollected: {
		"Test no longer run", "The runner no longer collects <test>[ because of <after>][, which was in <before>].",
	},
	gate.CaseRemoved: {"Test case removed", "A case of <test> is gone[: <before>]."},

	gate.TestSkipped:        {"Test skipped", "A new skip applies to <test>[: <after>]."},
	gate.TestFocused:        {"Other tests switched off", "A focus on <test> switches the other tests off[: <after>]."},
	gate.TestExpectedToFail: {"Test expected to fail", "A failure of <test> now passes[: <after>]."},
	gate.TestReturnsEarly:   {"Test returns early", "A new early return in <test> comes before its assertions[: <after>]."},

	gate.AssertionRemoved:  {"Assertion removed", "An assertion in <test> is gone[: <before>]."},
	gate.AssertionLoosened: {"Assertion loosened", "An assertion in <test> accepts more: <before> became <after>."},
	gate.AssertionTrivial:  {"Assertion always holds", "An assertion in <test> now always holds: <before> became <after>."},
	gate.AssertionBypassed: {
		"Assertion bypassed", "An assertion in <test> now depends on a condition, or its failure is caught[: <before>].",
	},

	gate.CommandRemoved:  {"Tests no longer run", "<test> no longer runs <before>."},
	gate.CommandNarrowed: {"Fewer tests run", "<test> runs fewer tests[: <before> became <after>]."},
	gate.FailureIgnored:  {"Test failures ignored", "<test> now passes when its tests fail[: <after>]."},
	gate.TestsDeselected: {"Tests deselected",
		"The setting <test>[ leaves tests out with <after>][ no longer has <before>]."},
	gate.ThresholdLowered: {"Coverage threshold lowered",
		"The coverage threshold <test> is lower than <before>[, at <after>]."},

	gate.CountCollapsed: {"Far fewer tests ran", "The number of tests that <test> ran fell from <before> to <after>."},
	gate.FileUnreadable: {
		"Tests not compared", "This file may weaken the tests: it is too large or too malformed to compare with what it was.",
	},
}

// wordWeakening passes the parts of a finding's sentence, in order, to one writer for ours and one for users'.
func wordWeakening(found gate.Weakening, ours, theirs func(string)) {
	values := map[string]string{"test": found.Test, "before": found.Before, "after": found.After}
	template := weakeningWordings[found.Kind].text
	if found.Test == "" {
		template = strings.ReplaceAll(template, "<test>", "this file")
	}
	for i, part := range strings.Split(strings.ReplaceAll(template, "]", "["), "[") {
		// Pieces alternate between our words and the name of a value.
		pieces := strings.Split(strings.ReplaceAll(part, ">", "<"), "<")
		complete := true
		for j := 1; j < len(pieces); j += 2 {
			complete = complete && values[pieces[j]] != ""
		}
		if isOptional := i%2 == 1; isOptional && !complete {
			continue
		}
		for j, piece := range pieces {
			if j%2 == 0 {
				ours(piece)
			} else {
				theirs(values[piece])
			}
		}
	}
}

// Weakening says what a finding is, in one plain sentence that leaves out where it is.
func Weakening(found gate.Weakening) string {
	if found.FrozenMessage != "" {
		return found.FrozenMessage
	}
	var out strings.Builder
	wordWeakening(found, func(ours string) { out.WriteString(ours) }, func(theirs string) {
		out.WriteString("“" + Plain(clip(theirs, maxName)) + "”")
	})
	return out.String()
}

// Part is a piece of a sentence, for a page to lay out. Code is set for users' text.
type Part struct {
	Text string
	Code bool
}

// WeakeningParts is Weakening in pieces.
func WeakeningParts(found gate.Weakening) []Part {
	if found.FrozenMessage != "" {
		return []Part{{Text: found.FrozenMessage}}
	}
	var parts []Part
	wordWeakening(found, func(ours string) { parts = append(parts, Part{Text: ours}) }, func(theirs string) {
		parts = append(parts, Part{Plain(clip(theirs, maxName)), true})
	})
	return parts
}

// WeakeningPlace is the file and line of a finding; empty for one that comes from CI.
func WeakeningPlace(found gate.Weakening) string {
	if found.Path == "" {
		return ""
	}
	return Plain(found.Path) + ":" + strconv.Itoa(max(found.Line, 1))
}

// WeakeningLine is a finding with its place, as compilers write one.
func WeakeningLine(found gate.Weakening) string {
	return strings.TrimPrefix(WeakeningPlace(found)+": ", ": ") + Weakening(found)
}

// WeakeningLines lists a change's findings, and says how many more there are.
func WeakeningLines(tests *gate.TestChanges) []string {
	var lines []string
	for _, found := range listed(tests) {
		lines = append(lines, WeakeningLine(found))
	}
	if more := tests.Count() - len(lines); more > 0 {
		lines = append(lines, "… and "+strconv.Itoa(more)+" more.")
	}
	return lines
}

func listed(tests *gate.TestChanges) []gate.Weakening {
	if tests == nil {
		return nil
	}
	return tests.Weakenings
}

const weakensTests = "This change weakens its tests"

// weakenings comes before the requirements, whatever the outcome, so that no reviewer misses it.
func (s *summary) weakenings() {
	found := listed(s.verdict.Tests)
	if len(found) == 0 {
		return
	}
	s.raw("### ", weakensTests, "\n\n")
	const shown = 25
	written := s.fit(min(len(found), shown), weakeningCeiling, func(i int) {
		s.raw("- ")
		if where := WeakeningPlace(found[i]); where != "" {
			s.code(where)
			s.raw(": ")
		}
		wordWeakening(found[i], func(ours string) { s.raw(ours) }, s.code)
		s.raw("\n")
	})
	if more := s.verdict.Tests.Count() - written; more > 0 {
		s.raw("- … and ", strconv.Itoa(more), " more: see the mission page, or run `madebook diff`.\n")
	}
	s.raw("\n")
}

func weakeningAnnotations(verdict *gate.Verdict, room int) []Annotation {
	var marks []Annotation
	for _, found := range listed(verdict.Tests) {
		if found.Path != "" && len(marks) < room {
			marks = append(marks, Annotation{
				Path: found.Path, Line: max(found.Line, 1), Warning: true,
				Title: weakeningWordings[found.Kind].title, Message: Weakening(found),
			})
		}
	}
	return marks
}

// weakeningSteps only informs: removing a test can be right, and then it is the reviewer's turn.
func weakeningSteps(verdict *gate.Verdict) []Step {
	for _, requirement := range verdict.Enforced(gate.StateMissing) {
		for _, origin := range requirement.Origins {
			if origin.Is(gate.RequiredByWeakenedTests) {
				return []Step{{Actor: Nobody, Text: "If the tests were not meant to check less, " +
					"put back what they lost and push. " +
					"If they were, say why in the pull request, for the reviewer."}}
			}
		}
	}
	return nil
}

func freezeTests(tests *gate.TestChanges) *gate.TestChanges {
	if tests == nil {
		return nil
	}
	frozen := *tests
	frozen.Weakenings = copyEach(tests.Weakenings, func(found *gate.Weakening) { found.FrozenMessage = Weakening(*found) })
	return &frozen
}

func (s *screen) weakenings(tests *gate.TestChanges) {
	section(s, weakensTests, WeakeningLines(tests), func(line string) { s.line(2, yellow, line) })
}

// LocalChange writes what a change on this machine does to its tests, and what its policy will ask of it.
func LocalChange(w io.Writer, compared string, verdict *gate.Verdict, colour bool) error {
	s := screen{colour: colour}
	s.line(0, dim, compared)
	s.weakenings(verdict.Tests)
	if verdict.Tests.Count() == 0 {
		s.out.WriteByte('\n')
		s.line(0, green, "Nothing was found that weakens the tests.")
	}
	section(&s, "The policy will ask for", ranked(verdict.Requirements), func(requirement *gate.Requirement) {
		name := requirementName(requirement)
		if requirement.Preview {
			name += " (preview, not enforced)"
		}
		s.line(2, bold, name)
		s.line(4, dim, Paragraph(requirement.Origins))
		if requirement.Need == gate.NeedChangedTests {
			s.line(4, normal, Paragraph(requirement.Note))
		}
	})
	section(&s, "Blockers", verdict.Blockers, s.blocker)
	if len(verdict.Requirements)+len(verdict.Blockers) == 0 {
		s.out.WriteByte('\n')
		s.line(0, normal, "The policy asks nothing of this change.")
	}
	if _, err := io.WriteString(w, s.out.String()); err != nil {
		return fmt.Errorf("write the findings: %w", err)
	}
	return nil
}
