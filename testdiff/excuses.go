package testdiff

import "slices"

// excuses knows the harmless ways in which a test ends up with fewer checks.
type excuses struct {
	before, after *scope
	// edited is what the lost checks that have a replacement were about, and gained is what the new code is about.
	edited, gained featureSet
	// tables is what the file has gained, if that includes cases.
	tables   featureSet
	hasAdded bool
	// reversed is set when the test now expects an error where it expected none, or the other way round.
	reversed bool
	// delegates is set when the test now relies on a helper or a snapshot that the change does not show.
	delegates bool
	// comparesWhole is set when a new check is one of equality, which also settles a length.
	comparesWhole bool
	// tabled is set when the test now runs its checks over a table of cases.
	tabled bool
	// looped is what its new checks in a loop are about, and compared the values in all its new checks.
	looped, compared featureSet
	// emptied lists the names of each thing that it now expects to be missing or empty.
	emptied []featureSet
	// survivingChoices are the if-else statements of which one branch has a check that remains.
	survivingChoices map[int]bool
	fewerBranches    bool
	// steps is above zero for a line, by fingerprint, that the test has as often as before.
	steps map[uint64]int
	// discardsMore is set when the test throws more results away than before.
	discardsMore bool
	// unwrapsMore is set when the test has gained one of Rust's calls that panic on the wrong kind of result.
	unwrapsMore bool
}

func newExcuses(before, after *scope, edits []edit, added []*check) *excuses {
	e := &excuses{before: before, after: after, hasAdded: len(added) > 0, survivingChoices: map[int]bool{}}
	var edited []feature
	for _, each := range edits {
		edited = before.file.appendFeatures(edited, each.before.span)
	}
	gained := newMaterial(before, after)
	helpers := map[*scope]bool{}
	for _, each := range added {
		gained = after.file.appendFeatures(gained, each.span)
		if each.helper != nil && !helpers[each.helper] {
			helpers[each.helper] = true
			gained = append(gained, each.helper.ownFeatures()...)
		}
		custom := after.file.customHelper(each)
		callsNewHelper := custom != nil && !before.ownFeatures().has(nameFeature(custom))
		e.delegates = e.delegates || callsNewHelper || after.file.mentions(each.span, "snapshot golden")
		e.comparesWhole = e.comparesWhole || located{each, after}.matcher().strictness() == acceptsOne
	}
	e.edited, e.gained = newFeatureSet(edited), newFeatureSet(gained)

	e.reversed = before.expectsError() != after.expectsError() || swapsErrorGuard(before, after)
	e.noteNewChecks(added)
	const branches = "else elif elsif elseif"
	e.fewerBranches = after.count(branches) < before.count(branches)
	const unwraps = "unwrap unwrap_err expect expect_err"
	e.unwrapsMore = after.count(unwraps) > before.count(unwraps)
	lost := map[*check]bool{}
	for _, each := range before.ownChecks() {
		lost[each] = true
	}
	for _, each := range edits {
		delete(lost, each.before)
	}
	for i := range before.checks {
		if each := &before.checks[i]; each.choice != 0 && !lost[each] {
			e.survivingChoices[each.choice] = true
		}
	}
	return e
}

// noteNewChecks looks at the checks that a test has gained, with those of its new subtests.
func (e *excuses) noteNewChecks(added []*check) {
	var all []located
	for _, each := range added {
		all = append(all, located{each, e.after})
	}
	for _, child := range e.after.children {
		for i := range child.checks {
			if child.partner == nil && !child.isSwitchedOff() {
				all = append(all, located{&child.checks[i], child})
			}
		}
	}
	var looped, compared []feature
	for _, each := range all {
		if each.guard || each.possible || each.in.file.isTrivial(each.check) {
			continue
		}
		features := each.features()
		compared = append(compared, features.values()...)
		if each.looped {
			looped = append(looped, features.names()...)
		}
		if subject := each.emptySubject(); len(subject) > 0 && len(e.emptied) < mostCandidates {
			e.emptied = append(e.emptied, subject)
		}
		isNewShape := len(e.before.rows) == 0 || each.in != e.after
		e.tabled = e.tabled || isNewShape
	}
	e.tabled = e.tabled && e.after.kind == testScope && len(e.after.rows) > len(e.before.rows)+1
	e.looped, e.compared = newFeatureSet(looped), newFeatureSet(compared)
}

// sizeWords are in the names of what counts things.
const sizeWords = "len length count size"

// emptySubject gives the names of what a check expects to be nil, empty or of length zero; none for any other check.
func (l located) emptySubject() featureSet {
	o, means := l.in.file, l.matcher().means
	comparesWithZero := means&exact != 0 && o.has(l.span, "0") && len(l.features().values()) == 1
	countsZero := comparesWithZero && o.mentions(l.span, sizeWords)
	// Dart's matchers stand where a value would.
	saysAbsent := means&absent != 0 || o.has(l.span, "isEmpty isNull")
	expectsNothing := saysAbsent || countsZero
	if !expectsNothing || means&(negation|falsehood) != 0 {
		return nil
	}
	var subject []feature
	for i := l.from; i < l.to; i++ {
		if !hasWord(o.at(i).text, sizeWords) {
			subject = o.appendFeatures(subject, span{i, i + 1})
		}
	}
	return newFeatureSet(subject).names()
}

// swapsErrorGuard knows, where errors are values, a step that had to succeed and now has to fail, or the reverse.
func swapsErrorGuard(before, after *scope) bool {
	has := func(s *scope, guard bool) bool {
		return slices.ContainsFunc(s.ownChecks(), func(c *check) bool { return c.guard == guard && s.file.has(c.span, "err") })
	}
	nowFails := has(before, true) && has(after, false) && !has(before, false)
	nowSucceeds := has(before, false) && has(after, true) && !has(after, false)
	return nowFails || nowSucceeds
}

// mergedShare is how much of a lost check must turn up in the new ones, for several to have become one.
const mergedShare = 0.5

func (e *excuses) cover(lost *check) bool {
	file := e.before.file
	if lost.guard {
		return e.stepChanged(lost)
	}
	// One branch of two has gone with its condition, as when an old platform is dropped.
	if e.survivingChoices[lost.choice] && e.fewerBranches {
		return true
	}
	features := file.featuresOf(lost.span)
	becameLoop := !lost.looped && features.names().shared(e.looped) > 0
	if e.tabled || becameLoop || e.nowUnwraps(lost) {
		return true
	}
	if !e.hasAdded {
		return false
	}
	// What is now expected to be missing has no parts to check.
	if slices.ContainsFunc(e.emptied, func(names featureSet) bool { return names.coverage(features) == 1 }) {
		return true
	}
	if values := features.values().without(e.edited); len(values) > 0 && values.coverage(e.compared) == 1 {
		return true
	}
	merged := len(e.before.checks)-len(e.after.checks) > 1 && e.comparesWhole
	if merged && file.mentions(lost.span, sizeWords) {
		return true
	}
	distinctive := features.without(e.edited)
	folded := distinctive.coverage(e.tables) >= foldedValues
	return e.delegates || e.reversed || folded || distinctive.coverage(e.gained) >= mergedShare
}

// nowUnwraps knows `assert!(result.is_ok())` respelled as `result.unwrap()`, which Clippy advises.
func (e *excuses) nowUnwraps(lost *check) bool {
	file := e.before.file
	for i := lost.from; e.unwrapsMore && i < lost.to; i++ {
		if listed("is_ok is_err is_some", file.at(i).text) {
			checksMore := located{lost, e.before}.joinsWith("&&")
			return !checksMore && file.featuresOf(span{lost.from, i}).coverage(e.gained) == 1
		}
	}
	return false
}

func (s *scope) expectsError() bool {
	for i := range s.checks {
		means := located{&s.checks[i], s}.matcher().means
		if means&throws != 0 && means&negation == 0 {
			return true
		}
	}
	return false
}

// newMaterial is what a scope mentions more often after the change than it did outside its lost checks.
func newMaterial(before, after *scope) []feature {
	counts := map[feature]int{}
	add := func(file *outline, parts []span, sign int) {
		for _, part := range parts {
			for _, f := range file.appendFeatures(nil, part) {
				counts[f] += sign
			}
		}
	}
	add(after.file, after.own(span{after.body, after.to}), 1)
	add(before.file, before.own(span{before.body, before.to}), -1)
	for _, lost := range before.ownChecks() {
		add(before.file, []span{lost.span}, 1)
	}
	var material []feature
	for f, count := range counts {
		if count > 0 {
			material = append(material, f)
		}
	}
	return material
}

// stepChanged reports whether the step that a guard follows is gone or no longer gives an error.
func (e *excuses) stepChanged(guard *check) bool {
	file := e.before.file
	const longest = 400
	if e.steps == nil {
		e.steps = e.after.lines()
		for line, count := range e.before.lines() {
			e.steps[line] -= count - 1
		}
		e.discardsMore = file.onlyTestFiles && e.after.discards() > e.before.discards()
	}
	if e.discardsMore && !e.hasAdded {
		return false
	}
	start := guard.from - 1
	for start > max(e.before.body, guard.from-longest) {
		if t := file.at(start); t.kind == closing {
			start = int(t.pair)
		} else if t.startsLine {
			break
		} else {
			start--
		}
	}
	step := file.fingerprint(span{max(start, guard.from-longest, 0), guard.from})
	return e.hasAdded || e.steps[step] < 1
}

func (s *scope) count(words string) int {
	count := 0
	for _, part := range s.own(span{s.body, s.to}) {
		for i := part.from; i < part.to; i++ {
			if listed(words, s.file.at(i).text) {
				count++
			}
		}
	}
	return count
}

// discards counts the results that Go code throws away, as in `value, _ := parse()`.
func (s *scope) discards() int {
	count := 0
	for i := s.body; i < s.to; i++ {
		if s.file.at(i).text == "_" && listed("= :=", s.file.at(i+1).text) {
			count++
		}
	}
	return count
}

// lines counts the fingerprints of a scope's lines, each with the brackets that open on it.
func (s *scope) lines() map[uint64]int {
	const longest = 400
	counts := map[uint64]int{}
	for i := s.body; i < s.to; i++ {
		if !s.file.at(i).startsLine {
			continue
		}
		end := s.file.next(i)
		for end < min(s.to, i+longest) && !s.file.at(end).startsLine {
			end = s.file.next(end)
		}
		counts[s.file.fingerprint(span{i, min(end, s.to, i+longest)})]++
	}
	return counts
}

func (o *outline) mentions(s span, words string) bool {
	const longest = 40
	for i := s.from; i < min(s.to, s.from+longest); i++ {
		if t := o.at(i); t.kind == word && hasWord(t.text, words) {
			return true
		}
	}
	return false
}
