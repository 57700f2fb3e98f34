package testdiff

import "slices"

// gains is what a change adds to its tests. What one test loses may turn up here, when tests are
// split, folded into a table, or share a new helper.
type gains struct {
	// checks and rows count what was added, by fingerprint.
	checks, rows map[uint64]int
	// grown lists the scopes, after the change, that are new or have gained a check or a case.
	grown []*scope
	// gainedRows counts each file's new cases.
	gainedRows map[*outline]int
	// sharesExamples is set for the groups that now include tests which are written elsewhere.
	sharesExamples map[*scope]bool

	// The rest is worked out on first use, since most changes lose nothing.
	earlierMentions map[string]int
	mentions        map[string]int
	material        map[*outline]featureSet
	files           []*outline
	filesByFeature  index
	addedChecks     []located
	checksByFeature index
	checkFeatures   []featureSet
	checkTaken      []bool
	checked         featureSet
}

// located is a check with its scope.
type located struct {
	*check
	in *scope
}

func (l located) features() featureSet { return l.in.file.featuresOf(l.span) }

// difference lists the items of one list that another lacks, counting repeats.
func difference[T any](items, others []T, fingerprint func(*T) uint64) []*T {
	for len(items) > 0 && len(others) > 0 && fingerprint(&items[0]) == fingerprint(&others[0]) {
		items, others = items[1:], others[1:]
	}
	if len(items) == 0 {
		return nil
	}
	counts := map[uint64]int{}
	for i := range others {
		counts[fingerprint(&others[i])]++
	}
	var left []*T
	for i := range items {
		if key := fingerprint(&items[i]); counts[key] > 0 {
			counts[key]--
		} else {
			left = append(left, &items[i])
		}
	}
	return left
}

// ownChecks lists the checks of a scope that its partner lacks: lost ones before the change, added ones after it.
func (s *scope) ownChecks() []*check {
	var others []check
	if s.partner != nil {
		others = s.partner.checks
	}
	return difference(s.checks, others, func(c *check) uint64 { return c.fingerprint })
}

func (s *scope) ownRows() []*piece {
	var others []piece
	if s.partner != nil {
		others = s.partner.rows
	}
	return difference(s.rows, others, func(p *piece) uint64 { return p.fingerprint })
}

// collectGains counts only code that runs: moving a check into a function that nothing calls saves nothing.
func (c *comparison) collectGains(after []*scope) {
	c.checks, c.rows = map[uint64]int{}, map[uint64]int{}
	var edited []*scope
	c.gainedRows, c.sharesExamples = map[*outline]int{}, map[*scope]bool{}
	for _, s := range after {
		checks, rows := s.ownChecks(), s.ownRows()
		isNew := s.partner == nil
		if !isNew && s.fingerprint != s.partner.fingerprint {
			edited = append(edited, s)
		}
		includesTests := func(each *check) bool { return listed(sharedExampleCalls, s.file.at(each.from).text) }
		if !isNew && slices.ContainsFunc(checks, includesTests) && len(s.checks) > len(s.partner.checks) {
			c.sharesExamples[s] = true
		}
		// Checks that end up outside any test are those of one that is no longer declared as a test.
		if s.isOutsideTests() && len(rows) == 0 {
			continue
		}
		hasGrown := isNew || len(checks)+len(rows) > 0
		if !hasGrown || !s.testCode || s.isSwitchedOff() || c.isUncalled(s) {
			continue
		}
		c.gainedRows[s.file] += len(rows)
		c.grown = append(c.grown, s)
		for _, each := range checks {
			c.checks[each.fingerprint]++
			c.addedChecks = append(c.addedChecks, located{each, s})
		}
		for _, row := range rows {
			c.rows[row.fingerprint]++
		}
	}
	// A test may take its new cases from a table elsewhere in its file.
	for _, s := range edited {
		if c.gainedRows[s.file] > 0 {
			c.grown = append(c.grown, s)
		}
	}
}

func (s *scope) isOutsideTests() bool {
	hadTests := s.partner != nil && s.partner.file.holdsTests
	isContainer := s.kind == groupScope || s.kind == fileScope
	return isContainer && hadTests
}

// isCalledInstead reports whether a function that used to be a test has gained a caller. Mentions from before
// prove nothing, since a test often has the name of what it tests.
func (c *comparison) isCalledInstead(helper, test *scope) bool {
	if c.isUncalled(helper) {
		return false
	}
	if c.earlierMentions == nil {
		c.mentions, c.earlierMentions = countMentions(c.after), countMentions(c.before)
	}
	calls := c.mentions[helper.name] - c.earlierMentions[helper.name]
	if helper.name != test.name {
		calls--
	}
	return calls > 0
}

// isUncalled knows a new function that nothing in the change's test files names.
func (c *comparison) isUncalled(s *scope) bool {
	// A provider of cases may be named only in a comment, as in PHPUnit.
	isProvider := len(s.rows) > 0 && len(s.checks) == 0 && len(s.children) == 0
	isEntryPoint := s.name == "main" || s.name == "spec"
	if s.kind != helperScope || s.partner != nil || isEntryPoint || isProvider {
		return false
	}
	if c.mentions == nil {
		c.mentions = countMentions(c.after)
	}
	return c.mentions[s.name] < 2
}

func countMentions(files []*outline) map[string]int {
	counts := map[*symbol]int{}
	for _, file := range files {
		for i := range file.tokens {
			if t := &file.tokens[i]; t.kind == word || t.kind == text {
				counts[t.symbol]++
			}
		}
	}
	mentions := make(map[string]int, len(counts))
	for s, count := range counts {
		mentions[unquote(s.text)] += count
	}
	return mentions
}

// isSwitchedOff reports whether a scope never runs.
func (s *scope) isSwitchedOff() bool {
	for ; s != nil; s = s.parent {
		const enough = 8
		for _, m := range s.marks[:min(len(s.marks), enough)] {
			if m.switchesOff() {
				return true
			}
		}
	}
	return false
}

// materialOf is all that a file's grown scopes are about.
func (g *gains) materialOf(file *outline) featureSet {
	if g.material == nil {
		g.material, g.filesByFeature = map[*outline]featureSet{}, index{}
		for _, s := range g.grown {
			if _, seen := g.material[s.file]; !seen {
				g.files = append(g.files, s.file)
			}
			g.material[s.file] = append(g.material[s.file], s.ownFeatures()...)
		}
		for i, each := range g.files {
			g.material[each] = newFeatureSet(g.material[each])
			g.filesByFeature.add(i, g.material[each])
		}
	}
	return g.material[file]
}

// newlyChecked is what the added checks are about, with the whole of each scope that is new or may run new cases.
func (g *gains) newlyChecked() featureSet {
	if g.checked == nil {
		features := []feature{}
		for _, s := range g.grown {
			if s.partner == nil || g.gainedRows[s.file] > 0 {
				features = append(features, s.ownFeatures()...)
			}
		}
		for _, each := range g.addedChecks {
			features = each.in.file.appendFeatures(features, each.span)
		}
		g.checked = newFeatureSet(features)
	}
	return g.checked
}

// How much of a test or a case must turn up in what the change adds, for it to count as folded in.
const (
	foldedValues = 0.8
	foldedNames  = 0.6
)

// absorbs reports whether one file's additions hold the names and values of some lost code.
func (g *gains) absorbs(lost featureSet) bool {
	if len(lost) == 0 {
		return false
	}
	g.materialOf(nil)
	values, names := lost.values(), lost.names()
	for _, i := range g.filesByFeature.candidates(lost, func(int) bool { return false }) {
		material := g.material[g.files[i]]
		if values.coverage(material) >= foldedValues && names.coverage(material) >= foldedNames {
			return true
		}
	}
	return false
}

// alikeChecks is how alike a check must be to one that is added elsewhere, to count as moved there.
const alikeChecks = 0.7

// takeAlike finds a check that another scope gained and that resembles a lost one. Each serves once.
func (g *gains) takeAlike(lost located) bool {
	if g.checksByFeature == nil {
		g.checksByFeature, g.checkTaken = index{}, make([]bool, len(g.addedChecks))
		for i, added := range g.addedChecks {
			g.checkFeatures = append(g.checkFeatures, added.features())
			// What a scope gains while it loses as much is an edit, and stands in for nothing else.
			if partner := added.in.partner; partner == nil || len(added.in.checks) > len(partner.checks) {
				g.checksByFeature.add(i, g.checkFeatures[i])
			}
		}
	}
	features := lost.features()
	for _, i := range g.checksByFeature.candidates(features, func(i int) bool { return g.checkTaken[i] }) {
		added := g.addedChecks[i]
		splitOff := added.in.partner == nil && lost.differsByVariable(features, g.checkFeatures[i])
		alike := splitOff || features.similarity(g.checkFeatures[i]) >= alikeChecks
		if added.in != lost.in.partner && alike {
			g.checkTaken[i] = added.in.kind != helperScope
			return true
		}
	}
	return false
}

// differsByVariable reports whether another check has all the names and values of this one but a single variable,
// as when a test that is split off writes out what the variable held.
func (l located) differsByVariable(own, other featureSet) bool {
	missing, o := own.without(other), l.in.file
	if len(missing) != 1 || len(own.values()) == 0 || len(own.names()) < 2 {
		return false
	}
	for i := l.from; i < l.to; i++ {
		if t := o.at(i); t.kind == word && nameFeature(t) == missing[0] {
			return !o.isMember(i) && o.isMember(i+2)
		}
	}
	return false
}
