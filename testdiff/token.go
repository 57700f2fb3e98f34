package testdiff

import (
	"hash/maphash"
	"strings"
)

type tokenKind uint8

const (
	punctuation tokenKind = iota
	word
	number
	text
	opening
	closing
	// tag is an annotation that is written in a comment.
	tag
)

// symbol is what every token with the same spelling shares.
type symbol struct {
	text string
	// id stands for the token when code is compared. That of a string leaves its quotes out.
	id      uint64
	kind    tokenKind
	keyword keyword
	// calls are the patterns whose name fits, whatever the receiver.
	calls []*callPattern

	// meaning is worked out on first use. vocabulary is set when every word of the name has one.
	meaning               meaning
	vocabulary, explained bool
	isConstant            bool
}

type token struct {
	*symbol
	offset, line int32
	// pair is the index of the matching bracket.
	pair int32
	// startsLine is set on the first token of a line, unless a backslash joins it to the line before.
	startsLine bool
}

func (s *symbol) is(k keyword) bool { return s.keyword&k != 0 }

func (s *symbol) isLiteral() bool { return s.kind == number || s.kind == text }

// means gives the meanings of a name's words, and whether the name is made of such words alone.
func (s *symbol) means() (m meaning, vocabulary bool) {
	if s.kind == word && !s.explained {
		s.explained, s.vocabulary = true, true
		s.isConstant = listed(constantWords, s.text)
		for _, each := range wordsOf(s.text) {
			known := meanings()[each]
			s.meaning |= known
			s.vocabulary = s.vocabulary && known != 0
		}
	}
	return s.meaning, s.vocabulary
}

// dictionary holds the symbols of one language for one comparison, so that each name is looked up once.
type dictionary struct {
	*language
	symbols map[string]*symbol
	// recent holds the symbols in most use, since a look-up in a large map misses the processor's cache.
	recent [1024]*symbol
	// opensLiteral is set for the bytes that a literal can start with.
	opensLiteral [256]bool
	// patterns are indexed by the first byte of a name that they can match.
	patterns [256][]*callPattern
}

func newDictionary(l *language) *dictionary {
	d := &dictionary{language: l, symbols: map[string]*symbol{}}
	for _, q := range l.quotes {
		d.opensLiteral[q.open[0]] = true
	}
	// Regular expressions, heredocs, and the raw strings of Ruby, Swift, Rust and C++.
	for _, first := range []byte("/<%#rbRLu") {
		d.opensLiteral[first] = true
	}
	for _, calls := range []map[role]string{commonCalls, l.calls} {
		for r, list := range calls {
			for _, pattern := range parseCalls(list, r) {
				d.index(pattern)
			}
		}
	}
	return d
}

func (d *dictionary) index(pattern callPattern) {
	byFirstByte := map[byte][]string{}
	for _, name := range pattern.names {
		byFirstByte[name[0]] = append(byFirstByte[name[0]], name)
	}
	for first, names := range byFirstByte {
		d.patterns[first] = append(d.patterns[first], &callPattern{pattern.receivers, names, pattern.role})
	}
}

// idSeed differs between processes, so nobody can write two pieces of code that are taken for the same.
var idSeed = maphash.MakeSeed()

func (d *dictionary) symbol(spelling string, kind tokenKind) *symbol {
	length := len(spelling)
	recent := &d.recent[(int(spelling[0])*31+int(spelling[length/2])*7+int(spelling[length-1])*131+length)%len(d.recent)]
	if s := *recent; s == nil || s.text != spelling || s.kind != kind {
		*recent = d.lookUp(spelling, kind)
	}
	return *recent
}

func (d *dictionary) lookUp(spelling string, kind tokenKind) *symbol {
	s := &symbol{text: spelling, kind: kind}
	// Literals seldom repeat, and are compared by id.
	if !s.isLiteral() {
		if known := d.symbols[spelling]; known != nil && known.kind == kind {
			return known
		}
		d.symbols[spelling] = s
	}
	if kind == text {
		s.id = ^maphash.String(idSeed, unquote(spelling))
		return s
	}
	s.id = maphash.String(idSeed, spelling)
	if kind != word {
		return s
	}
	s.keyword = keywords()[spelling]
	if spelling == d.functionKeywords {
		s.keyword |= functionKeyword
	}
	for _, first := range []byte{spelling[0], '*'} {
		for _, pattern := range d.patterns[first] {
			if fitsAny(pattern.names, spelling) {
				s.calls = append(s.calls, pattern)
			}
		}
	}
	return s
}

func unquote(literal string) string {
	if literal == "" || !strings.Contains("\"'`", literal[:1]) {
		return literal
	}
	return strings.Trim(literal, literal[:1])
}

// span is the tokens from one index up to, but not including, another.
type span struct{ from, to int }

func (s span) contains(i int) bool { return s.from <= i && i < s.to }

// mix adds a token to the fingerprint of a run of tokens. Formatters move commas, semicolons and parentheses,
// so those do not count.
func mix(fingerprint uint64, t *token) uint64 {
	if len(t.text) == 1 && strings.IndexByte(",;()", t.text[0]) >= 0 {
		return fingerprint
	}
	const prime = 1099511628211
	return (fingerprint<<5 | fingerprint>>59 ^ t.id) * prime
}
