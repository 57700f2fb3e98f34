package testdiff

import (
	"hash/maphash"
	"slices"
	"strings"
)

// feature is a name or a value that says what a piece of code is about. Its lowest bit is set for a value.
type feature uint64

func (f feature) isValue() bool { return f&1 == 1 }

// featureSet is sorted, and has no repeats.
type featureSet []feature

func newFeatureSet(features []feature) featureSet {
	slices.Sort(features)
	return slices.Compact(features)
}

func (s featureSet) has(f feature) bool {
	_, found := slices.BinarySearch(s, f)
	return found
}

// shared counts the features that are also in another set.
func (s featureSet) shared(other featureSet) int {
	if len(other) < len(s) {
		s, other = other, s
	}
	count := 0
	for _, f := range s {
		if other.has(f) {
			count++
		}
	}
	return count
}

func (s featureSet) without(other featureSet) featureSet {
	return slices.DeleteFunc(slices.Clone(s), other.has)
}

func (s featureSet) values() featureSet {
	return slices.DeleteFunc(slices.Clone(s), func(f feature) bool { return !f.isValue() })
}

func (s featureSet) names() featureSet { return slices.DeleteFunc(slices.Clone(s), feature.isValue) }

// similarity runs from 0, for nothing in common, to 1.
func (s featureSet) similarity(other featureSet) float64 {
	if len(s)+len(other) == 0 {
		return 0
	}
	return 2 * float64(s.shared(other)) / float64(len(s)+len(other))
}

// coverage is the share of the set that is in another. An empty set is wholly covered.
func (s featureSet) coverage(other featureSet) float64 {
	if len(s) == 0 {
		return 1
	}
	return float64(s.shared(other)) / float64(len(s))
}

// appendFeatures leaves out the words of frameworks, which all tests share. A string counts by its words,
// so that one that is edited is still recognised.
func (o *outline) appendFeatures(features []feature, s span) []feature {
	for i := s.from; i < s.to; i++ {
		switch t := &o.tokens[i]; t.kind {
		case word:
			if _, vocabulary := t.means(); !vocabulary && t.keyword == 0 {
				features = append(features, nameFeature(t))
			}
		case number:
			id := t.id
			if o.at(i-1).text == "-" {
				id = ^id
			}
			features = append(features, feature(id|1))
		case text:
			features = appendTextFeatures(features, t)
		}
	}
	return features
}

func nameFeature(t *token) feature { return feature(t.id &^ 1) }

func appendTextFeatures(features []feature, t *token) []feature {
	before := len(features)
	for each := range strings.FieldsFuncSeq(t.text, isSeparator) {
		features = append(features, feature(maphash.String(idSeed, each)|1))
	}
	// Of a text of several lines, the first is often the input and the rest what is expected of it.
	if len(features) == before || strings.Contains(t.text, "\n") {
		first, _, _ := strings.Cut(strings.TrimSpace(unquote(t.text)), "\n")
		features = append(features, feature(maphash.String(idSeed, first)|1))
	}
	return features
}

func isSeparator(r rune) bool { return r < 0x80 && !isLetter(byte(r)) && !isDigit(byte(r)) }

func (o *outline) featuresOf(s span) featureSet { return newFeatureSet(o.appendFeatures(nil, s)) }

// ownFeatures are those of the scope's body and cases, without its children's.
func (s *scope) ownFeatures() featureSet {
	if s.features == nil {
		features := []feature{}
		for _, part := range s.own(span{s.body, s.to}) {
			features = s.file.appendFeatures(features, part)
		}
		for _, row := range s.rows {
			if row.from < s.body {
				features = s.file.appendFeatures(features, row.span)
			}
		}
		s.features = newFeatureSet(features)
	}
	return s.features
}

// allFeatures include those of subtests.
func (s *scope) allFeatures() featureSet {
	if len(s.children) == 0 || s.kind != testScope {
		return s.ownFeatures()
	}
	features := slices.Clone(s.ownFeatures())
	for _, child := range s.children {
		features = append(features, child.ownFeatures()...)
	}
	return newFeatureSet(features)
}

func (s *scope) nameFeatures() featureSet {
	var features []feature
	for _, each := range wordsOf(s.name) {
		if meanings()[each] != filler {
			features = append(features, feature(maphash.String(idSeed, each)))
		}
	}
	return newFeatureSet(features)
}

// index finds, among many sets of features, the few that may resemble another.
type index map[feature][]int32

// mostCandidates bounds the sets that are compared with each one, which keeps matching linear.
const mostCandidates = 24

func (x index) add(id int, features featureSet) {
	for _, f := range features {
		x[f] = append(x[f], int32(id))
	}
}

// candidates are the sets that share the rarest features, leaving out those that are taken.
func (x index) candidates(features featureSet, taken func(id int) bool) []int {
	lists := make([][]int32, 0, len(features))
	for _, f := range features {
		list := x[f]
		for len(list) > 0 && taken(int(list[0])) {
			list = list[1:]
			x[f] = list
		}
		if len(list) > 0 {
			lists = append(lists, list)
		}
	}
	// The order of features differs between processes, and the result must not.
	slices.SortFunc(lists, func(a, b []int32) int {
		if len(a) != len(b) {
			return len(a) - len(b)
		}
		return slices.Compare(a[:min(len(a), mostCandidates)], b[:min(len(b), mostCandidates)])
	})
	var found []int
	for _, list := range lists {
		// A feature that many share adds nothing to a rare one.
		if len(found) > 0 && len(list) > mostCandidates {
			break
		}
		for _, id := range list[:min(len(list), mostCandidates)] {
			if !taken(int(id)) && !slices.Contains(found, int(id)) {
				if found = append(found, int(id)); len(found) == mostCandidates {
					return found
				}
			}
		}
	}
	return found
}
