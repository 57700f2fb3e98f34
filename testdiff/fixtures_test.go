package testdiff_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/testdiff"
)

// edit replaces one piece of a file. A finding of the kind must follow, and no other; with no kind, none at all.
type edit struct {
	old, new string
	kind     gate.WeakeningKind
}

const harmless gate.WeakeningKind = ""

// put is the edit that puts a line above a piece.
func put(line, piece string, kind gate.WeakeningKind) edit {
	return edit{piece, line + "\n" + piece, kind}
}

// sample is a file with the edits to try on it.
type sample struct {
	path, text string
	edits      []edit
}

func changed(path, before, after string) testdiff.File {
	return testdiff.File{
		Before: testdiff.Version{Path: path, Text: before}, After: testdiff.Version{Path: path, Text: after},
	}
}

func added(path, text string) testdiff.File {
	return testdiff.File{After: testdiff.Version{Path: path, Text: text}}
}

func deleted(path, text string) testdiff.File {
	return testdiff.File{Before: testdiff.Version{Path: path, Text: text}}
}

func renamed(from, to, text string) testdiff.File {
	return testdiff.File{Before: testdiff.Version{Path: from, Text: text}, After: testdiff.Version{Path: to, Text: text}}
}

func kindsOf(result *gate.TestChanges) []gate.WeakeningKind {
	var kinds []gate.WeakeningKind
	for _, found := range result.Weakenings {
		kinds = append(kinds, found.Kind)
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

func expect(t *testing.T, what string, kind gate.WeakeningKind, files ...testdiff.File) {
	t.Helper()
	result := testdiff.Compare(files)
	var want []gate.WeakeningKind
	if kind != harmless {
		want = append(want, kind)
	}
	if !slices.Equal(kindsOf(result), want) {
		t.Errorf("%s: want %q, got %+v", what, kind, result.Weakenings)
	}
}

func (s sample) apply(t testing.TB, e edit) string {
	t.Helper()
	if !strings.Contains(s.text, e.old) {
		t.Fatalf("%s has no %q", s.path, e.old)
	}
	return strings.Replace(s.text, e.old, e.new, 1)
}

func trySamples(t *testing.T, samples []sample) {
	t.Helper()
	for _, s := range samples {
		t.Run(s.path, func(t *testing.T) {
			t.Parallel()
			for _, e := range s.edits {
				expect(t, e.old+" → "+e.new, e.kind, changed(s.path, s.text, s.apply(t, e)))
			}
			windows := "\uFEFF" + strings.ReplaceAll(s.text, "\n", "\r\n")
			expect(t, "saved on Windows", harmless, changed(s.path, s.text, windows))
		})
	}
}

// Short names for the tables.
const (
	removed    = gate.TestRemoved
	commented  = gate.TestCommentedOut
	hidden     = gate.TestNotCollected
	caseGone   = gate.CaseRemoved
	skipped    = gate.TestSkipped
	focused    = gate.TestFocused
	mayFail    = gate.TestExpectedToFail
	returns    = gate.TestReturnsEarly
	unchecked  = gate.AssertionRemoved
	looser     = gate.AssertionLoosened
	trivial    = gate.AssertionTrivial
	bypassed   = gate.AssertionBypassed
	notRun     = gate.CommandRemoved
	narrowed   = gate.CommandNarrowed
	swallowed  = gate.FailureIgnored
	deselected = gate.TestsDeselected
	lowered    = gate.ThresholdLowered
)
