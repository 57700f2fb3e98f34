package classify

import (
	"slices"

	"github.com/madebook/madebook/gate"
)

// reading is what one name says by itself: a job's, a calling job's or a workflow's.
type reading struct {
	// keyword is the highest-ranked one that no veto cancelled.
	keyword *term
	// cancelledBy is the veto that cancelled a keyword, if any did.
	cancelledBy *term
	vetoes      []*term
	// mixed is set when the name lists different work: "Lint and test".
	mixed bool
	// specific is set when a word names a subject of its own, unlike "run" or "ubuntu".
	specific bool
	// matrix is set when the name starts with a platform or has values in brackets.
	matrix bool
	// leg is the surer sign of a test matrix: the name starts with a platform, or its brackets with a number.
	leg bool
	// runtime is one that the name gives with a version: "Python 3.13".
	runtime *term
	// browser is one that the name mentions.
	browser *term
	// database is one that the name starts with.
	database *term
	// ci is set when the name calls itself CI, and unitTests when it lists them among its work.
	ci, unitTests bool
	// merges is set when any of its keywords may name a job that only merges results.
	merges bool
	// oneWord is set when the name is a single word.
	oneWord bool
}

func read(name string) reading {
	var (
		letters [128]byte
		words   [32]word
		found   [8]*term
		result  reading
	)
	text := split(name, letters[:0], words[:0])
	result.oneWord = len(text.words) == 1
	// A clause is one part of a name, such as either half of "Test and publish".
	keywords, clauseVetoes := found[:0], 0
	for i := 0; i < len(text.words); {
		at := text.words[i]
		if at.opens {
			result.addClause(keywords, result.vetoes[clauseVetoes:])
			keywords, clauseVetoes = keywords[:0], len(result.vetoes)
		}
		if at.bracketed && !result.matrix {
			result.matrix, result.leg = true, text.isNumber(i)
		}
		entry, length := text.termAt(i)
		switch {
		case entry == nil:
			namesWork := !at.bracketed && !text.isSlight(i)
			result.specific = result.specific || namesWork
		case entry.row != nil:
			keywords = append(keywords, entry)
		case entry.veto != nil && entry.veto.applies(text, i, length):
			result.vetoes = append(result.vetoes, entry)
		case entry.role >= platformWord:
			result.addPlatform(entry, i == 0, text.isVersion(i+length))
		case entry.role == ciWord:
			result.ci = true
		case entry.role != plainWord:
			result.specific = result.specific || !at.bracketed
		}
		i += length
	}
	result.addClause(keywords, result.vetoes[clauseVetoes:])
	return result
}

func (r *reading) addPlatform(platform *term, leads, versioned bool) {
	if leads {
		r.matrix, r.leg = true, true
	}
	switch {
	case platform.role == browserWord:
		r.browser = platform
	case platform.role == databaseWord && leads:
		r.database = platform
	case platform.role == runtimeWord && versioned && !r.specific:
		r.runtime = platform
	}
}

func (r *reading) addClause(keywords, vetoes []*term) {
	var best *term
	for _, keyword := range keywords {
		if veto := cancelling(vetoes, keyword.row); veto != nil {
			r.cancelledBy = veto
			continue
		}
		r.merges = r.merges || keyword.row.merges
		r.unitTests = r.unitTests || keyword.row.kind == gate.UnitTest
		testBesideOther := best != nil && best.row.kind.IsTest() != keyword.row.kind.IsTest()
		r.mixed = r.mixed || testBesideOther
		if keyword.outranks(best) {
			best = keyword
		}
	}
	if best == nil {
		return
	}
	secondKind := r.keyword != nil && r.keyword.row.kind != best.row.kind
	r.mixed = r.mixed || secondKind
	if best.outranks(r.keyword) {
		r.keyword = best
	}
}

func cancelling(vetoes []*term, target *row) *term {
	for _, entry := range vetoes {
		if entry.veto.cancels(target) {
			return entry
		}
	}
	return nil
}

// overruledBy returns the word in the name around this one that gives its keyword another meaning.
func (r *reading) overruledBy(around *reading) *term {
	if r.keyword == nil || !r.keyword.row.vague {
		return nil
	}
	for _, entry := range around.vetoes {
		// "Test and benchmark" still tests, while "Lint PR title" lints no code.
		decidesOuterName := around.keyword == nil || entry == around.cancelledBy
		if entry.veto.inherited && entry.veto.cancels(r.keyword.row) && decidesOuterName {
			return entry
		}
	}
	return nil
}

// takesKindOf reports whether the name around this one says what it does.
func (r *reading) takesKindOf(around *reading) bool {
	if around.keyword == nil || around.mixed {
		return false
	}
	outer := around.keyword.row
	if cancelling(r.vetoes, outer) != nil {
		return false
	}
	if r.keyword != nil {
		// "Run tests" in a workflow of end-to-end tests runs those.
		own := r.keyword.row
		switch {
		case outer.kind == gate.UnitTest || !own.general:
			return false
		case own.kind.IsTest() && outer.kind.IsTest():
			return true
		default:
			return own.vague && !outer.vague && !r.specific
		}
	}
	switch {
	case slices.ContainsFunc(r.vetoes, func(own *term) bool { return own.veto.concerns(outer.kind) }):
		// "smoke" in a workflow of unit tests runs none, though "smoke unit tests" would.
		return false
	case outer.vague && around.specific && outer.kind != gate.Lint:
		// "Test the installer" does not say what sort of test its jobs run.
		return false
	case len(around.vetoes) > 0:
		// In "Build and test", a job that names neither may do either, unless it is one leg of a matrix.
		return !r.specific && r.matrix
	case outer.kind == gate.Lint:
		// Linters go by too many names to ask for more.
		return true
	default:
		// Workflows hold odd jobs too, above all those called just "Tests".
		matrixOfNamedKind := r.matrix && !outer.vague
		return !r.specific || r.leg || matrixOfNamedKind
	}
}

// mayHoldTests reports whether a workflow or calling job with no kind to lend is a place for unit tests.
func (r *reading) mayHoldTests() bool {
	general := r.ci || !r.specific
	plainCI := r.keyword == nil && len(r.vetoes) == 0 && general
	return r.unitTests || plainCI
}

// namesOtherWork reports whether the name holds more than its keyword.
func (r *reading) namesOtherWork() bool { return r.specific || len(r.vetoes) > 0 }

// passThrough carries what a calling job says on to the next name out.
func (r *reading) passThrough(around *reading) {
	r.specific = r.specific || around.specific
	r.leg = r.leg || around.leg
	r.matrix = r.matrix || around.matrix
	r.vetoes = append(r.vetoes, around.vetoes...)
}
