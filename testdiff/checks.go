package testdiff

import (
	"cmp"
	"slices"

	"github.com/madebook/madebook/gate"
)

// edit is a lost check with the added one that took its place.
type edit struct{ before, after *check }

// compareChecks reports the assertions that a scope has lost, loosened or put out of reach.
func (c *comparison) compareChecks(before, after *scope) {
	c.compareReach(before, after)
	lost := before.ownChecks()
	if len(lost) == 0 || onlyValuesChanged(before, after, lost) {
		return
	}
	lost = slices.DeleteFunc(lost, before.file.isConstant)
	// Comparing a thing with itself can be the point, as in a test of equality.
	hadTautology := slices.ContainsFunc(lost, before.file.isTrivial)
	var added, trivial []*check
	for _, each := range after.ownChecks() {
		newlyTrivial := !hadTautology && after.file.isTrivial(each)
		if newlyTrivial || after.file.isConstant(each) {
			trivial = append(trivial, each)
		} else {
			added = append(added, each)
		}
	}
	lost, added = withoutEmptiedWrappers(after.file, lost, added)
	lost = slices.DeleteFunc(lost, c.hasMoved)
	edits, lost := pairChecks(before, after, lost, added)

	// A test that gains more checks than it loses has been reworked, and one looser check says little.
	reworked := len(added) > len(edits)
	for _, e := range edits {
		if !reworked && !after.stillMakes(e.before) && isLooser(located{e.before, before}, located{e.after, after}) {
			c.report(replacement(before, e, gate.AssertionLoosened))
		}
	}
	if len(lost) == 0 {
		return
	}
	excuses := newExcuses(before, after, edits, added)
	if c.gainedRows[after.file] > 0 {
		excuses.tables = c.materialOf(after.file)
	}
	for _, each := range lost {
		switch {
		case each.possible:
		case len(trivial) > 0:
			c.report(replacement(before, edit{each, trivial[0]}, gate.AssertionTrivial))
			trivial = trivial[1:]
		case !excuses.cover(each) && !c.takeAlike(located{each, before}):
			c.report(lossIn(before, each.span, gate.AssertionRemoved))
		}
	}
}

// stillMakes knows a check that a test made twice.
func (s *scope) stillMakes(lost *check) bool {
	nearby := s.checks[:min(len(s.checks), mostCandidates)]
	return slices.ContainsFunc(nearby, func(each check) bool { return each.fingerprint == lost.fingerprint })
}

// onlyValuesChanged knows the commonest edit, new expected values, and spares it the rest of the work.
func onlyValuesChanged(before, after *scope, lost []*check) bool {
	return slices.EqualFunc(lost, after.ownChecks(), func(was, is *check) bool {
		return before.file.shape(was.span) == after.file.shape(is.span) &&
			!widensTolerance(located{was, before}, located{is, after}) && !after.file.comparesWithItself(is)
	})
}

// shape is a fingerprint for which all literals are alike.
func (o *outline) shape(s span) uint64 {
	var shape uint64
	for i := s.from; i < s.to; i++ {
		if t := &o.tokens[i]; t.isLiteral() {
			shape++
		} else if t.text != "-" {
			shape = mix(shape, t)
		}
	}
	return shape
}

// withoutEmptiedWrappers sets aside a check such as expect(() => {…}).toPass() that has lost all the checks inside
// it. It looks like a new check, and would be taken for their replacement.
func withoutEmptiedWrappers(after *outline, lost, added []*check) (stillLost, stillAdded []*check) {
	for _, each := range lost {
		at := -1
		if each.wraps {
			at = slices.IndexFunc(added[:min(len(added), mostCandidates)], func(other *check) bool {
				start := span{other.from, min(other.from+each.to-each.from, other.to)}
				return !other.wraps && after.fingerprint(start) == each.fingerprint
			})
		}
		if at < 0 {
			stillLost = append(stillLost, each)
		} else {
			added[at] = added[0]
			added = added[1:]
		}
	}
	return stillLost, added
}

func (c *comparison) hasMoved(lost *check) bool { return c.checks[lost.fingerprint] > 0 }

func replacement(before *scope, e edit, kind gate.WeakeningKind) gate.Weakening {
	finding, file := lossIn(before, e.before.span, kind), before.partner.file
	finding.Line, finding.After = int(file.at(e.after.from).line), file.quote(e.after.span)
	return finding
}

// pairChecks gives each lost check an added one while there are any, the most alike first.
func pairChecks(before, after *scope, lost, added []*check) (edits []edit, unpaired []*check) {
	if len(added) == 0 {
		return nil, lost
	}
	type likeness struct {
		lost, added int
		score       float64
	}
	features := make([]featureSet, len(added))
	for i, each := range added {
		features[i] = after.file.featuresOf(each.span)
	}
	var found []likeness
	for i, each := range lost {
		own := before.file.featuresOf(each.span)
		// Edits keep their order, so in a long test only the checks near the same position are tried.
		first := max(i*len(added)/len(lost)-mostCandidates/2, 0)
		for j := first; j < min(first+mostCandidates, len(added)); j++ {
			if score := own.similarity(features[j]); score > 0 {
				found = append(found, likeness{i, j, score})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b likeness) int { return cmp.Compare(b.score, a.score) })
	lost, added = slices.Clone(lost), slices.Clone(added)
	for _, each := range found {
		if lost[each.lost] != nil && added[each.added] != nil {
			edits = append(edits, edit{lost[each.lost], added[each.added]})
			lost[each.lost], added[each.added] = nil, nil
		}
	}
	// A check with nothing in common still counts as a replacement, unless it only guards a step.
	added = slices.DeleteFunc(added, func(each *check) bool { return each == nil || each.guard })
	for _, each := range lost {
		switch {
		case each == nil:
		case len(added) > 0 && !each.guard && !each.possible:
			edits, added = append(edits, edit{each, added[0]}), added[1:]
		default:
			unpaired = append(unpaired, each)
		}
	}
	return edits, unpaired
}

// compareReach reports a check that is unchanged, but whose failure is now caught or that now depends on a condition.
func (c *comparison) compareReach(before, after *scope) {
	obstructed := func(each check) bool { return each.conditional || each.swallowed }
	if !slices.ContainsFunc(after.checks, obstructed) {
		return
	}
	free, wasObstructed := map[uint64]int{}, map[uint64]int{}
	for _, each := range before.checks {
		if obstructed(each) {
			wasObstructed[each.fingerprint]++
		}
		if each.choice == 0 && !obstructed(each) && !each.guard && !each.possible {
			free[each.fingerprint]++
		}
	}
	for _, each := range after.checks {
		if !obstructed(each) {
			free[each.fingerprint]--
		}
	}
	grew := len(after.rows) > len(before.rows) || len(after.checks) > len(before.checks)
	var last reach
	for _, each := range after.checks {
		if obstructed(each) && wasObstructed[each.fingerprint] > 0 {
			wasObstructed[each.fingerprint]--
			continue
		}
		// A test that has gained cases or checks may well need branches for them.
		branchesForMore := grew && !each.swallowed
		if !obstructed(each) || free[each.fingerprint] <= 0 || each.reach == last || branchesForMore {
			continue
		}
		free[each.fingerprint]--
		last = each.reach
		c.report(gate.Weakening{
			Kind: gate.AssertionBypassed, Path: after.file.path, Line: int(after.file.at(each.from).line),
			Test: after.title(), Before: after.file.quote(each.span),
		})
	}
}
