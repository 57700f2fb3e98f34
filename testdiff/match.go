package testdiff

import (
	"cmp"
	"slices"
)

// How alike two tests must be, from 0 to 1, for one to be the other under a new name.
const (
	alikeAnywhere   = 0.7
	alikeInSameFile = 0.5
	alikeInPlace    = 0.3
	// shrunkInPlace weighs how much of a replacement comes from the test that it replaces, however much shorter it is.
	shrunkInPlace = 0.6
)

// matchKey is what two scopes must share to be the same. The zero key matches nothing.
type matchKey struct {
	file      *scope
	name, own uint64
}

// matchRules go from the surest to the least sure. file is the scope of the file as the change leaves it.
var matchRules = []func(s, file *scope) matchKey{
	func(s, file *scope) matchKey { return matchKey{file: file, name: s.fullName, own: s.fingerprint} },
	func(s, file *scope) matchKey {
		return matchKey{file: file, name: s.nameID, own: s.fingerprint}
	},
	func(s, _ *scope) matchKey { return matchKey{name: s.nameID, own: s.fingerprint} },
	func(s, file *scope) matchKey {
		if s.name == "" {
			return matchKey{}
		}
		return matchKey{file: file, name: s.fullName}
	},
	func(s, _ *scope) matchKey { return matchKey{name: uint64(s.kind), own: s.fingerprint} },
}

// match gives each scope from before the change its partner after it, if it has one.
func match(before, after []*scope) {
	// Most of a file stays as it was, and where it was.
	for _, s := range before {
		if s.parent.partner != nil && s == s.parent.children[0] {
			pairUnchanged(s.parent.children, s.parent.partner.children)
		}
	}
	for _, rule := range matchRules {
		if before, after = unmatched(before), unmatched(after); len(before) == 0 || len(after) == 0 {
			return
		}
		// waiting holds the first scope with each key, counted from one, and next leads from each to the one after.
		waiting, next := make(map[matchKey]int, len(after)), make([]int, len(after))
		for i, s := range slices.Backward(after) {
			key := rule(s, s.file.scopes[0])
			next[i], waiting[key] = waiting[key], i+1
		}
		delete(waiting, matchKey{})
		for _, s := range before {
			key := rule(s, s.file.scopes[0].partner)
			if first := waiting[key]; first > 0 {
				pair(s, after[first-1])
				waiting[key] = next[first-1]
			}
		}
	}
	matchAlike(unmatched(before), unmatched(after))
}

func pairUnchanged(before, after []*scope) {
	same := func(a, b *scope) bool { return a.fullName == b.fullName && a.fingerprint == b.fingerprint }
	for len(before) > 0 && len(after) > 0 && same(before[0], after[0]) {
		pair(before[0], after[0])
		before, after = before[1:], after[1:]
	}
}

func pair(before, after *scope) { before.partner, after.partner = after, before }

func unmatched(scopes []*scope) []*scope {
	var left []*scope
	for _, s := range scopes {
		if s.partner == nil {
			left = append(left, s)
		}
	}
	return left
}

// matchAlike pairs scopes that were both renamed or moved, and edited. The most alike go first.
func matchAlike(before, after []*scope) {
	if len(before) == 0 || len(after) == 0 {
		return
	}
	type likeness struct {
		before, after *scope
		score         float64
	}
	type described struct{ body, name featureSet }
	describe := func(s *scope) described { return described{s.allFeatures(), s.nameFeatures()} }

	features, descriptions := index{}, make([]described, len(after))
	inPlace, predecessors := map[*scope]int{}, predecessorsOf(before, after)
	for i, s := range after {
		descriptions[i] = describe(s)
		features.add(i, slices.Concat(descriptions[i].body, descriptions[i].name))
		inPlace[predecessors[s]] = i
	}
	// Each round takes the pairs that it can, so that many tests that are all alike still find their partners.
	const round = 8
	isTaken := func(i int) bool { return after[i].partner != nil }
	for group := range slices.Chunk(before, round) {
		var found []likeness
		for _, s := range group {
			own := describe(s)
			candidates := features.candidates(slices.Concat(own.body, own.name), isTaken)
			replacement, replaced := inPlace[predecessors[s].partner]
			if replaced {
				candidates = append(candidates, replacement)
			}
			for _, i := range candidates {
				other := after[i]
				body, name := own.body.similarity(descriptions[i].body), own.name.similarity(descriptions[i].name)
				score, least := max(body, (2*body+name)/3), alikeAnywhere
				switch {
				case replaced && i == replacement:
					least, score = alikeInPlace, max(score, descriptions[i].body.coverage(own.body)*shrunkInPlace)
				case name >= alikeAnywhere && len(own.name) > 3:
					// A name of several words says what the test is for.
					least, score = alikeInPlace, max(score, body+0.1)
				case s.name != "" && s.name == other.name:
					least, score = alikeInPlace, body+0.1
				case s.file.scopes[0].partner == other.file.scopes[0]:
					least = alikeInSameFile
				}
				if s.kind == other.kind && score >= least {
					found = append(found, likeness{s, other, score + name/10})
				}
			}
		}
		slices.SortStableFunc(found, func(a, b likeness) int { return cmp.Compare(b.score, a.score) })
		for _, each := range found {
			if each.before.partner == nil && each.after.partner == nil {
				pair(each.before, each.after)
			}
		}
	}
	// A run of tests that were all reworded and edited: each pair puts the next one in place.
	for _, s := range before {
		i, replaced := inPlace[predecessors[s].partner]
		if !replaced || s.partner != nil || isTaken(i) || s.kind != after[i].kind {
			continue
		}
		own := describe(s)
		if own.body.similarity(descriptions[i].body) >= alikeInPlace || own.name.similarity(descriptions[i].name) >= alikeInSameFile {
			pair(s, after[i])
		}
	}
}

// predecessorsOf gives each scope the one before it in its parent, or else that parent.
func predecessorsOf(before, after []*scope) map[*scope]*scope {
	predecessors := map[*scope]*scope{}
	for _, s := range slices.Concat(before, after) {
		if predecessors[s] != nil {
			continue
		}
		last := s.parent
		for _, sibling := range s.parent.children {
			predecessors[sibling], last = last, sibling
		}
	}
	return predecessors
}
