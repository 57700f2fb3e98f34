package gate

import "slices"

// WeakeningKind is a way in which a change makes its tests check less.
type WeakeningKind string

// The kinds of weakening.
const (
	TestRemoved      WeakeningKind = "test_removed"
	TestCommentedOut WeakeningKind = "test_commented_out"
	TestNotCollected WeakeningKind = "test_not_collected"
	CaseRemoved      WeakeningKind = "case_removed"

	TestSkipped        WeakeningKind = "test_skipped"
	TestFocused        WeakeningKind = "test_focused"
	TestExpectedToFail WeakeningKind = "test_expected_to_fail"
	TestReturnsEarly   WeakeningKind = "test_returns_early"

	AssertionRemoved  WeakeningKind = "assertion_removed"
	AssertionLoosened WeakeningKind = "assertion_loosened"
	AssertionTrivial  WeakeningKind = "assertion_trivial"
	AssertionBypassed WeakeningKind = "assertion_bypassed"

	CommandRemoved   WeakeningKind = "command_removed"
	CommandNarrowed  WeakeningKind = "command_narrowed"
	FailureIgnored   WeakeningKind = "failure_ignored"
	TestsDeselected  WeakeningKind = "tests_deselected"
	ThresholdLowered WeakeningKind = "threshold_lowered"

	CountCollapsed WeakeningKind = "count_collapsed"
	// FileUnreadable is a test or runner file that is too large, too deeply nested, or not text.
	FileUnreadable WeakeningKind = "file_unreadable"
)

// Weakening is one finding that a change makes its tests check less. It is stored, so its JSON is a format.
type Weakening struct {
	Kind WeakeningKind `json:"kind"`
	// Path is empty for a finding that comes from CI.
	Path string `json:"path,omitempty"`
	// Line is in the file as the change leaves it: for something removed, where it stood.
	// In a deleted file it is the old line.
	Line int `json:"line,omitempty"`
	// Test names the test, or else the helper, script, setting or check.
	Test string `json:"test,omitempty"`
	// Before and After quote the code or figure that changed. Either may be empty.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// FrozenMessage is set only in a stored verdict. In a live one the sentence follows from the rest.
	FrozenMessage string `json:"message,omitempty"`
}

// TestChanges is what a change does to its tests. It is stored, so its JSON is a format.
type TestChanges struct {
	// Weakenings are in order of file and line.
	Weakenings []Weakening `json:"weakenings,omitempty"`
	// Omitted counts the findings that were left out of a long list.
	Omitted int `json:"omitted,omitempty"`
	// ChangesCode is set when the change touches source code other than tests.
	ChangesCode bool `json:"changes_code,omitempty"`
	// ChangesTests is set when it adds a test, or changes what one does.
	ChangesTests bool `json:"changes_tests,omitempty"`
}

// Count is the number of findings, listed or not. It is zero for nil.
func (t *TestChanges) Count() int {
	if t == nil {
		return 0
	}
	return len(t.Weakenings) + t.Omitted
}

// With adds findings that come from elsewhere than the files, and lists them first. t is left as it is.
func (t *TestChanges) With(found []Weakening) *TestChanges {
	if len(found) == 0 {
		return t
	}
	var all TestChanges
	if t != nil {
		all = *t
	}
	all.Weakenings = slices.Concat(found, all.Weakenings)
	return &all
}

// TestRules is the policy's section on tests.
type TestRules struct {
	// OnlyShowWeakened is set when a change that weakens its tests needs no review for that.
	OnlyShowWeakened bool
}

// Reasons that concern a change's tests.
const (
	RequiredByWeakenedTests ReasonCode = "required_by_weakened_tests"
	NoCodeChanged           ReasonCode = "no_code_changed"
	TestsChanged            ReasonCode = "tests_changed"
	NoTestChanged           ReasonCode = "no_test_changed"
	TestsUnlisted           ReasonCode = "tests_unlisted"
)

// weakensTests is unknown while some of the change's files have not been compared.
func (c *Change) weakensTests(wanted bool) Answer {
	weakens := c.Tests.Count() > 0
	partlyRead := c.Tests == nil || c.FilesCapped
	switch {
	case !weakens && partlyRead:
		return Unknown
	case weakens == wanted:
		return Yes
	default:
		return No
	}
}

func (s *requirementSet) askForWeakened(rules TestRules, change *Change) {
	if !rules.OnlyShowWeakened && change.Tests.Count() > 0 {
		s.requireKind(Reason{Code: RequiredByWeakenedTests}, HumanReview)
	}
}

func judgeChangedTests(r *Requirement, c *Case) {
	switch tests := c.Change.Tests; {
	case tests == nil:
		r.State = StateMissing
	case tests.ChangesTests:
		r.State, r.Note = StateSatisfied, Explanation{Because(TestsChanged)}
	case c.Change.FilesCapped:
		r.State, r.Note = StateMissing, Explanation{Because(TestsUnlisted)}
	case tests.ChangesCode:
		r.State, r.Note = StateMissing, Explanation{Because(NoTestChanged)}
	default:
		r.State, r.Note = StateSatisfied, Explanation{Because(NoCodeChanged)}
	}
}
