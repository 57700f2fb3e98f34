package testdiff

import (
	"slices"
	"strings"

	"github.com/madebook/madebook/gate"
)

// markKinds are the kinds that a mark can have.
var markKinds = [...]gate.WeakeningKind{
	gate.TestSkipped, gate.TestFocused, gate.TestExpectedToFail, gate.TestReturnsEarly, gate.TestNotCollected,
}

func (m mark) always() bool { return m.condition == span{} }

func (m mark) switchesOff() bool {
	stops := m.kind == gate.TestSkipped || m.kind == gate.TestNotCollected
	return stops && m.always() && !m.onRow
}

// tally sums up the marks of one kind that apply to a scope, its own and those of the scopes around it.
type tally struct {
	// count is how many there are, always how many have no condition, and alternatives how many "or"s their conditions have.
	count, always, alternatives int
}

type tallies map[*scope]*[len(markKinds)]tally

func (t tallies) of(s *scope) *[len(markKinds)]tally {
	if s == nil {
		return &noMarks
	}
	if len(s.marks) == 0 {
		return t.of(s.parent)
	}
	if t[s] == nil {
		sums := *t.of(s.parent)
		for _, m := range s.marks {
			sum := &sums[slices.Index(markKinds[:], m.kind)]
			sum.count++
			if m.always() {
				sum.always++
			}
			const longestCondition = 200
			for i := m.condition.from; i < min(m.condition.to, m.condition.from+longestCondition); i++ {
				if operator := s.file.at(i).text; operator == "||" || operator == "or" {
					sum.alternatives++
				}
			}
		}
		t[s] = &sums
	}
	return t[s]
}

var noMarks [len(markKinds)]tally

// compareMarks reports each new mark once, however many tests it applies to.
func (c *comparison) compareMarks(after []*scope) {
	sums := tallies{}
	type markOn struct {
		scope *scope
		kind  gate.WeakeningKind
	}
	examined := map[markOn]bool{}
	for _, s := range after {
		c.compareFileName(s)
		c.compareClass(s)
		if !s.testCode {
			continue
		}
		now, then := sums.of(s), sums.of(s.partner)
		for k, kind := range markKinds {
			grew := now[k].count > then[k].count || now[k].always > then[k].always
			widened := now[k].alternatives > then[k].alternatives && now[k].count == then[k].count
			// The first kind is the skip. One that has become an early return takes nothing more away.
			replacesSkip := kind == gate.TestReturnsEarly && now[0].count < then[0].count && now[k].always == then[k].always
			isNew := grew || widened
			if !isNew || replacesSkip || !s.isHarmedBy(kind) {
				continue
			}
			for owner := s; owner != nil; owner = owner.parent {
				if key := (markOn{owner, kind}); !examined[key] {
					examined[key] = true
					c.reportNewMarks(owner, kind)
				}
			}
		}
	}
}

// isHarmedBy reports whether a new mark of a kind on this scope takes anything away.
func (s *scope) isHarmedBy(kind gate.WeakeningKind) bool {
	switch {
	case kind == gate.TestFocused:
		// Focusing on a new test switches the others off.
		return s.kind == testScope
	case s.kind == fileScope:
		setsUpOthers := !s.file.holdsTests && listed(sharedSetupFiles, stem(s.file.path))
		return setsUpOthers && slices.ContainsFunc(s.marks, mark.switchesOff)
	case s.kind == helperScope:
		return s.partner != nil && len(s.marks) > len(s.partner.marks) && kind != gate.TestNotCollected
	default:
		return s.kind == testScope && s.partner != nil
	}
}

func (c *comparison) reportNewMarks(owner *scope, kind gate.WeakeningKind) {
	key := func(file *outline, m mark) uint64 {
		const longest = 200
		shortened := func(s span) span { return span{s.from, min(s.to, s.from+longest)} }
		return file.fingerprint(shortened(m.span)) + 31*file.fingerprint(shortened(m.condition))
	}
	old := map[uint64]int{}
	gainedRows := false
	if before := owner.partner; before != nil {
		for _, m := range before.marks {
			old[key(before.file, m)]++
		}
		gainedRows = len(owner.rows) > len(before.rows)
	}
	var kept, keptWithGuards []int
	if kind == gate.TestReturnsEarly {
		kept, keptWithGuards = owner.keptPositions(false), owner.keptPositions(true)
	}
	reported := false
	for _, m := range owner.marks {
		if m.kind != kind {
			continue
		}
		if old[key(owner.file, m)]--; old[key(owner.file, m)] >= 0 {
			continue
		}
		isReturn := kind == gate.TestReturnsEarly
		skipsGuards := m.always() && m.bypasses.holdsAny(keptWithGuards)
		bypassesNothing := isReturn && !m.bypasses.holdsAny(kept) && !skipsGuards
		// A mark that depends on the case, in a table that has grown, is taken to be for the new cases.
		returnsForSome := isReturn && !m.always()
		dependsOnCase := m.onRow || returnsForSome
		forNewCases := gainedRows && dependsOnCase
		rewritten := m.mayBeMeant && owner.partner != nil && owner.partner.fingerprint != owner.fingerprint
		if !bypassesNothing && !forNewCases && !rewritten {
			c.reportMark(owner, m)
			reported = true
		}
	}
	// A test may also have moved under a mark that was there before.
	if at := slices.IndexFunc(owner.marks, mark.switchesOff); !reported && at >= 0 && owner.marks[at].kind == kind {
		c.reportMark(owner, owner.marks[at])
	}
}

func (c *comparison) reportMark(owner *scope, m mark) {
	finding := gate.Weakening{
		Kind: m.kind, Path: owner.file.path, Line: int(owner.file.at(m.from).line),
		Test: owner.title(), After: owner.file.quote(m.span),
	}
	if m.ifdef != nil {
		finding.Line, finding.After = m.ifdef.line, excerpt(m.ifdef.text)
	}
	c.report(finding)
}

func (s span) holdsAny(sorted []int) bool {
	next, _ := slices.BinarySearch(sorted, s.from)
	return next < len(sorted) && sorted[next] < s.to
}

// keptPositions lists, in order, where a scope's checks and subtests from before the change now are.
func (s *scope) keptPositions(withGuards bool) []int {
	var positions []int
	added := map[*check]bool{}
	for _, each := range s.ownChecks() {
		added[each] = true
	}
	for i := range s.checks {
		counts := withGuards || !s.checks[i].guard
		if counts && !added[&s.checks[i]] {
			positions = append(positions, s.checks[i].from)
		}
	}
	for _, child := range s.children {
		if child.partner != nil && child.hasTests() {
			positions = append(positions, child.from)
		}
	}
	// A test that only has to run without failing checks all that it does.
	if len(s.checks)+len(s.children) == 0 && s.kind == testScope {
		positions = append(positions, s.to-2)
	}
	slices.Sort(positions)
	return positions
}

// compareFileName reports a test that has moved to a file whose name its runner does not look for.
func (c *comparison) compareFileName(s *scope) {
	if s.kind != testScope || s.partner == nil || s.partner.file.path == s.file.path || s.parent.kind == testScope {
		return
	}
	before, after := s.partner.file, s.file
	// Tests that are shared through a base class or a helper are collected where that is used.
	isShared := s.parent.kind == helperScope || hasWord(after.path, "base abstract mixin mixins shared support common")
	lostName := hasTestName(before.language, before.path) && !isCollected(after) && !isShared
	putAway := isPassedOver(after) && !isPassedOver(before)
	if lostName || putAway {
		c.report(gate.Weakening{
			Kind: gate.TestNotCollected, Path: after.path, Line: s.line, Test: s.title(), Before: before.path,
		})
	}
}

// isCollected reports whether a runner looks for tests in a file, by its name or, as Jest does, its folder.
func isCollected(file *outline) bool {
	return hasTestName(file.language, file.path) || strings.Contains("/"+file.path, "/__tests__/")
}

// isPassedOver knows the files and folders that runners do not look in, whatever they hold.
func isPassedOver(file *outline) bool {
	path := "/" + file.path
	hiddenFromGo := file.onlyTestFiles && strings.Contains(path, "/_")
	return hiddenFromGo || strings.Contains(path, "/.")
}

// compareClass reports a class whose tests now run only if another inherits them, where none in the change does.
func (c *comparison) compareClass(s *scope) {
	if s.kind != groupScope || s.partner == nil {
		return
	}
	becameAbstract := s.abstract && !s.partner.abstract && s.hasTests()
	lostMark := s.partner.markedTestClass && !s.markedTestClass && s.file.has(s.span, "TestMethod")
	if !becameAbstract && !lostMark {
		return
	}
	if c.mentions == nil {
		c.mentions = countMentions(c.after)
	}
	if c.mentions[s.name] < 2 {
		c.report(gate.Weakening{
			Kind: gate.TestNotCollected, Path: s.file.path, Line: s.line, Test: s.title(),
			After: s.file.quote(span{s.from, s.body}),
		})
	}
}
