package testdiff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/madebook/madebook/gate"
)

// outline is one version of a test file: its tests, and what each of them checks.
type outline struct {
	*dictionary
	path, source string
	tokens       []token
	// scopes lists the file itself and then all that it declares, in order.
	scopes     []*scope
	holdsTests bool
	// testers are the names that a Go file gives its *testing.T.
	testers map[*symbol]bool
}

type scopeKind uint8

const (
	fileScope scopeKind = iota
	// groupScope is a class, a module or a describe block.
	groupScope
	testScope
	helperScope
)

// scope is a test, or something that holds or serves tests.
type scope struct {
	kind scopeKind
	name string
	// span covers the whole declaration, and body all that comes after the name.
	span
	body int
	line int

	file     *outline
	parent   *scope
	children []*scope
	// testCode is false for the product's own code, in a file that holds both.
	testCode bool
	// abstract is set for a class whose tests run only through another that inherits them.
	abstract bool
	// markedTestClass is set for a class with the attribute that MSTest looks for.
	markedTestClass bool

	// checks, rows and marks are the scope's own, without its children's.
	checks []check
	rows   []piece
	marks  []mark

	// fingerprint stands for the body, nameID for the name and kind, and fullName for those of the enclosing scopes too.
	fingerprint, nameID, fullName uint64

	// partner is the same scope on the other side of the change.
	partner *scope
	// features are worked out on first use.
	features featureSet
}

// piece is a run of tokens that is compared as a whole: an assertion, or a case of a table.
type piece struct {
	span
	fingerprint uint64
}

// check is an assertion, or a call of a helper that makes some.
type check struct {
	piece
	// inverted is set when the span is the condition under which the test fails.
	inverted bool
	// guard is set when it only makes sure that the step before returned no error.
	guard bool
	// possible is set for a call that may or may not check something. It can stand in for a check, but is not missed.
	possible bool
	// wraps is set when a function among its arguments holds checks of its own. The span stops short of those.
	wraps bool
	// looped is set inside a loop.
	looped bool
	// helper is what it calls, if the file declares that.
	helper *scope
	reach
}

func (c *check) endBefore(inner int) {
	if c.contains(inner) {
		c.to, c.wraps = inner, true
	}
}

// reach says what stands between the start of a test and one of its statements.
type reach struct {
	// conditional is set under an "if" with no "else", and choice numbers the enclosing "if" that has one.
	conditional bool
	choice      int
	// condition is the header of the innermost branch.
	condition span
	// swallowed is set inside a "try" whose handler lets a failure pass.
	swallowed bool
}

// mark is something that keeps a test, or a part of it, from counting.
type mark struct {
	kind gate.WeakeningKind
	span
	// condition is the code that decides whether it applies; empty if it always does.
	condition span
	// bypasses is what an early return jumps over.
	bypasses span
	// onRow is set when it marks only one case of a table.
	onRow bool
	// mayBeMeant is set for an expected error, which is honest in a test that was rewritten for it.
	mayBeMeant bool
	// ifdef is set when the mark is a preprocessor's conditional, which has no tokens of its own.
	ifdef *ifdef
}

// at is safe beyond both ends of the file.
func (o *outline) at(i int) *token {
	if i < 0 || i >= len(o.tokens) {
		return &nothing
	}
	return &o.tokens[i]
}

// next steps over a token, or over a bracket and all that is in it.
func (o *outline) next(i int) int {
	if t := o.at(i); t.kind == opening {
		return int(t.pair) + 1
	}
	return i + 1
}

// inside is the content of the bracket that opens at i.
func (o *outline) inside(i int) span { return span{i + 1, int(o.tokens[i].pair)} }

func (o *outline) fingerprint(s span) uint64 {
	var fingerprint uint64
	for i := s.from; i < s.to; i++ {
		fingerprint = mix(fingerprint, &o.tokens[i])
	}
	return fingerprint
}

func (o *outline) piece(s span) piece { return piece{s, o.fingerprint(s)} }

// has reports whether any token of a span, at any depth, is one of a list.
func (o *outline) has(s span, list string) bool {
	for i := s.from; i < s.to; i++ {
		if t := &o.tokens[i]; t.kind != text && listed(list, t.text) {
			return true
		}
	}
	return false
}

// quote gives a span's source on one line, shortened.
func (o *outline) quote(s span) string {
	if s.from >= s.to {
		return ""
	}
	last := o.at(s.to - 1)
	start := int(o.at(s.from).offset)
	end := min(int(last.offset)+len(last.text), len(o.source))
	if last.kind == tag {
		end += lineLength(o.source[end:])
	}
	return excerpt(o.source[start:max(start, end)])
}

// excerpt puts text on one line, and cuts it to a length that fits in a finding.
func excerpt(code string) string {
	const longest = 120
	short := []rune(strings.Join(strings.Fields(code[:min(len(code), 8*longest)]), " "))
	if len(short) > longest {
		return string(short[:longest-1]) + "…"
	}
	return strings.TrimRight(string(short), ";,")
}

// own lists the parts of a scope's span that belong to none of its children.
func (s *scope) own(whole span) []span {
	parts := make([]span, 0, len(s.children)+1)
	for _, child := range s.children {
		parts = append(parts, span{whole.from, max(whole.from, child.from)})
		whole.from = max(whole.from, child.to)
	}
	return append(parts, span{whole.from, max(whole.from, whole.to)})
}

// finish works out what needs the whole scope.
func (s *scope) finish() {
	for _, part := range s.own(span{s.body, s.to}) {
		for i := part.from; i < part.to; i++ {
			s.fingerprint = mix(s.fingerprint, &s.file.tokens[i])
		}
	}
	for _, child := range s.children {
		s.fingerprint = s.fingerprint*31 + child.fingerprint
	}
	slices.SortFunc(s.rows, func(a, b piece) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	s.rows = slices.CompactFunc(s.rows, func(a, b piece) bool { return a == b })
}

// title is the name that a finding gives: a subtest's comes after that of its test.
func (s *scope) title() string {
	name := s.name
	if name == "" && s.parent != nil {
		return s.parent.title()
	}
	if s.parent != nil && s.parent.kind == testScope {
		name = s.parent.name + "/" + name
	}
	return excerpt(name)
}

func (s *scope) lastLine() int { return max(s.line, int(s.file.at(s.to-1).line)) }

// hasTests reports whether it is a test or holds one.
func (s *scope) hasTests() bool {
	return s.kind == testScope || slices.ContainsFunc(s.children, (*scope).hasTests)
}
