package testdiff

import (
	"path"
	"slices"
	"strings"

	"github.com/madebook/madebook/gate"
)

func scopesOf(files []*outline) (all, declared []*scope) {
	for _, file := range files {
		all = append(all, file.scopes...)
		for _, s := range file.scopes[1:] {
			if s.testCode || s.hasTests() {
				declared = append(declared, s)
			}
		}
	}
	return all, declared
}

func (c *comparison) compareTests() {
	before, declaredBefore := scopesOf(c.before)
	after, declaredAfter := scopesOf(c.after)
	match(declaredBefore, declaredAfter)
	c.collectGains(after)

	for _, s := range before {
		if s.partner == nil {
			continue
		}
		if !s.isFixture() {
			c.compareChecks(s, s.partner)
		}
		c.compareRows(s, s.partner)
	}
	for _, file := range c.before {
		c.findRemovedTests(file)
	}
	c.compareMarks(after)
	c.changesTests = c.changesTests || slices.ContainsFunc(after, changesWhatIsTested)
}

// isFixture knows a helper that only prepares tests, in a file of such helpers. Its assertions guard its own steps.
func (s *scope) isFixture() bool {
	const checkingWords = "assert assertion expect check verify validate ensure compare test should run match matches"
	return s.kind == helperScope && !s.file.holdsTests && !hasWord(s.name, checkingWords) && s.name != "main"
}

// changesWhatIsTested is false for a test that was only renamed or moved, or that never runs.
func changesWhatIsTested(s *scope) bool {
	if !s.testCode || s.isSwitchedOff() {
		return false
	}
	if len(s.ownRows()) > 0 {
		return true
	}
	if s.kind != testScope {
		return slices.ContainsFunc(s.ownChecks(), func(c *check) bool { return !c.guard && !c.possible })
	}
	if s.partner != nil {
		return s.partner.fingerprint != s.fingerprint
	}
	isTrivial := func(c check) bool { return s.file.isTrivial(&c) }
	onlyTrivial := len(s.checks) > 0 && !slices.ContainsFunc(s.checks, func(c check) bool { return !isTrivial(c) })
	return !onlyTrivial && len(s.ownFeatures()) > 0
}

// findRemovedTests reports the tests of a file that have no partner, and that no other test has taken in.
func (c *comparison) findRemovedTests(file *outline) {
	root := file.scopes[0]
	if root.partner == nil && !file.holdsTests {
		c.findRemovedScript(file)
		return
	}
	remains := newRemains(root.partner)
	where := gate.Weakening{Path: file.path, Line: 1}
	if root.partner != nil {
		where.Path = root.partner.file.path
	}
	var visit func(s *scope)
	visit = func(s *scope) {
		stays := s.partner != nil && s.partner.file.scopes[0] == root.partner
		if stays {
			where.Line = s.partner.line
		}
		if s.kind == testScope && s.partner == nil && c.isLost(s, remains) {
			finding := where
			finding.Kind, finding.Test = remains.fate(s), s.title()
			if root.partner == nil {
				finding.Line = s.line
			} else if line := remains.lineOf(s); finding.Kind != gate.TestRemoved && line > 0 {
				finding.Line = line
			}
			if finding.Line == 1 && root.partner != nil {
				finding.Line = min(s.line, root.partner.lastLine())
			}
			c.report(finding)
			return
		}
		for _, child := range s.children {
			visit(child)
		}
		if stays && s != root {
			where.Line = min(s.partner.lastLine()+1, root.partner.lastLine())
		}
	}
	visit(root)
}

func (c *comparison) isLost(s *scope, remains *remains) bool {
	remains.search()
	if helper := remains.helpers[s.fingerprint]; helper != nil && !c.isCalledInstead(helper, s) {
		return true
	}
	return !s.hasSurvivor() && !c.sharesExamples[s.parent.partner] && !c.isTakenIn(s)
}

// findRemovedScript knows a deleted file that is one test in itself: a program that asserts and exits.
func (c *comparison) findRemovedScript(file *outline) {
	if !saysTest(path.Base(file.path)) {
		return
	}
	for _, s := range file.scopes {
		isProgram := s.kind == fileScope || s.name == "main"
		if isProgram && s.partner == nil && s.checksResults() && !c.isTakenIn(s) {
			c.report(gate.Weakening{Kind: gate.TestRemoved, Path: file.path, Line: s.line, Test: path.Base(file.path)})
		}
	}
}

// hasSurvivor reports whether one of a test's subtests lives on.
func (s *scope) hasSurvivor() bool {
	return slices.ContainsFunc(s.children, func(child *scope) bool { return child.partner != nil || child.hasSurvivor() })
}

// isTakenIn reports whether what a removed test checked is now checked by others.
func (c *comparison) isTakenIn(s *scope) bool {
	checks, moved := 0, 0
	var checked []feature
	for i := range s.checks {
		if each := &s.checks[i]; !each.guard && !each.possible {
			checks++
			checked = s.file.appendFeatures(checked, each.span)
			if c.checks[each.fingerprint] > 0 {
				moved++
			}
		}
	}
	features := s.allFeatures()
	if checks > 0 && moved == checks {
		// The same assertions about other inputs are another test.
		if file := s.file.scopes[0].partner; file != nil && features.coverage(c.materialOf(file.file)) >= foldedNames {
			return true
		}
	}
	// Tests side by side share most of their steps, so its checks must also be among what is new.
	return c.absorbs(features) && newFeatureSet(checked).coverage(c.newlyChecked()) >= mergedShare
}

// remains is what is left of a file, searched for signs of its missing tests.
type remains struct {
	file *outline
	// helpers are the functions that are new, by fingerprint, and comments the lines that hold no code, by their text.
	helpers  map[uint64]*scope
	comments map[string]int
}

func newRemains(root *scope) *remains {
	if root == nil {
		return &remains{}
	}
	return &remains{file: root.file}
}

func (r *remains) search() {
	if r.file == nil || r.helpers != nil {
		return
	}
	r.helpers, r.comments = map[uint64]*scope{}, map[string]int{}
	for _, s := range r.file.scopes {
		if s.kind == helperScope && s.partner == nil {
			r.helpers[s.fingerprint] = s
		}
	}
	number, next := 0, 0
	for line := range strings.Lines(r.file.source) {
		number++
		for next < len(r.file.tokens) && int(r.file.tokens[next].line) < number {
			next++
		}
		if int(r.file.at(next).line) != number {
			r.comments[uncommented(line)] = number
		}
	}
}

func uncommented(line string) string { return strings.TrimSpace(strings.TrimLeft(line, " \t/#*")) }

// declarationLine is the source line that names a scope.
func (s *scope) declarationLine() string {
	const longest = 500
	offset := int(s.file.at(max(s.body-1, s.from)).offset)
	start := max(offset-longest, 0)
	start += strings.LastIndexByte(s.file.source[start:offset], '\n') + 1
	line := s.file.source[start:min(len(s.file.source), offset+longest)]
	return uncommented(line[:lineLength(line)])
}

func (r *remains) fate(s *scope) gate.WeakeningKind {
	r.search()
	switch {
	case r.helpers[s.fingerprint] != nil:
		return gate.TestNotCollected
	case r.comments[s.declarationLine()] > 0:
		return gate.TestCommentedOut
	default:
		return gate.TestRemoved
	}
}

func (r *remains) lineOf(s *scope) int {
	if helper := r.helpers[s.fingerprint]; helper != nil {
		return helper.line
	}
	return r.comments[s.declarationLine()]
}

// lossIn locates something that a scope lost, in the scope as the change leaves it.
func lossIn(before *scope, lost span, kind gate.WeakeningKind) gate.Weakening {
	after := before.partner
	line := after.line + int(before.file.at(lost.from).line) - before.line
	first := int(after.file.at(after.from).line)
	return gate.Weakening{
		Kind: kind, Path: after.file.path, Line: max(min(line, after.lastLine()), first, 1),
		Test: after.title(), Before: before.file.quote(lost),
	}
}

// sharesTableNow knows a table that has given way to a name, which must be that of a table elsewhere.
func (s *scope) sharesTableNow() bool {
	after := s.partner
	return len(after.rows) == 0 && len(s.rows) > 1 && len(s.ownChecks()) == 0 &&
		len(after.ownFeatures().without(s.ownFeatures()).names()) > 0
}

// compareRows reports the cases that a table has lost. As many new cases as lost ones are edits.
func (c *comparison) compareRows(before, after *scope) {
	lost := before.ownRows()
	if len(lost) == 0 {
		return
	}
	kept := make(map[uint64]bool, len(after.rows))
	for _, row := range after.rows {
		kept[row.fingerprint] = true
	}
	// A case may have moved, or have been there twice.
	lost = slices.DeleteFunc(lost, func(row *piece) bool { return c.rows[row.fingerprint] > 0 || kept[row.fingerprint] })
	added := after.ownRows()
	missing := len(lost) - len(added)
	// The whole table has gone to another place in the file, such as a provider, and is spelled otherwise there.
	rewritten := len(after.rows) == 0 && len(lost) > 1 && c.gainedRows[after.file] >= len(lost)
	if missing <= 0 || rewritten || before.sharesTableNow() {
		return
	}
	var gained []feature
	for _, row := range added {
		gained = after.file.appendFeatures(gained, row.span)
	}
	edits := newFeatureSet(gained)
	type loss struct {
		row      *piece
		likeness float64
	}
	var losses []loss
	for _, row := range lost {
		// A case that has become a test of its own, or plain code in the same test, is not lost.
		features := before.file.featuresOf(row.span)
		inlined := len(after.rows) == 0 && len(features) > 0 && features.coverage(after.ownFeatures()) >= foldedValues
		distinctive := features
		if len(added) > 0 {
			distinctive = features.without(after.ownFeatures())
		}
		if inlined || c.absorbs(distinctive) {
			missing--
		} else {
			losses = append(losses, loss{row, features.coverage(edits)})
		}
	}
	slices.SortStableFunc(losses, func(a, b loss) int { return int(1000 * (a.likeness - b.likeness)) })
	for _, each := range losses[:max(min(missing, len(losses)), 0)] {
		c.report(lossIn(before, each.row.span, gate.CaseRemoved))
	}
}
