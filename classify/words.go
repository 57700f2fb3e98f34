package classify

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// word is a run of letters or of digits, within text.letters.
type word struct {
	start, end int
	// opens is set on the first word of a clause.
	opens bool
	// bracketed is set inside round brackets, where a matrix puts its values.
	bracketed bool
}

// text is a name in lower case, without separators. Terms match whole words, and
// run across them: "Type-Check", "typeCheck" and "typecheck" are the same.
type text struct {
	letters []byte
	words   []word
}

// foreign stands for any letter outside ASCII. No term holds it.
const foreign = '?'

// split appends the words of name to the two buffers.
func split(name string, letters []byte, words []word) text {
	depth, opens, inWord := 0, true, false
	for i := 0; i < len(name); i++ {
		c := name[i]
		if c >= utf8.RuneSelf {
			var size int
			c, size = beyondASCII(name[i:])
			i += size - 1
		} else if !isUpper(c) && !isLower(c) && !isDigit(c) {
			switch {
			case c == '(':
				depth++
			case c == ')':
				depth = max(depth-1, 0)
			case depth == 0 && joinsClauses(name, i, inWord):
				opens = true
			}
			c = ' '
		}
		if c == ' ' {
			inWord = false
			continue
		}
		if !inWord || startsWord(name, i) {
			if last := len(words) - 1; last >= 0 && depth == 0 && string(letters[words[last].start:]) == "and" {
				letters, words, opens = letters[:words[last].start], words[:last], true
			}
			words = append(words, word{start: len(letters), opens: opens, bracketed: depth > 0})
			opens, inWord = false, true
		}
		if isUpper(c) {
			c += 'a' - 'A'
		}
		letters = append(letters, c)
		words[len(words)-1].end = len(letters)
	}
	return text{letters, words}
}

// beyondASCII reads the character that text starts with as a foreign letter, or else as a space.
func beyondASCII(text string) (c byte, size int) {
	r, size := utf8.DecodeRuneInString(text)
	if unicode.Is(unicode.Latin, r) {
		return foreign, size
	}
	return ' ', size
}

// joinsClauses finds the signs in "lint & test", "lint, test" and "lint + test", but not those of "C++".
func joinsClauses(name string, i int, inWord bool) bool {
	if name[i] == '+' {
		return !inWord && !strings.HasSuffix(name[:i], "+")
	}
	return name[i] == '&' || name[i] == ','
}

// startsWord finds the boundaries in "e2eTests" and "UITests".
func startsWord(name string, i int) bool {
	before, c := name[i-1], name[i]
	if isDigit(before) != isDigit(c) {
		return true
	}
	afterAcronym := isUpper(before) && i+1 < len(name) && isLower(name[i+1])
	afterWord := isLower(before) || afterAcronym
	return isUpper(c) && afterWord
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// isSlight reports whether a word is too small to name a subject, like the parts of "v3.x".
func (t text) isSlight(i int) bool {
	return t.words[i].end-t.words[i].start == 1 || t.isNumber(i)
}

func (t text) isNumber(i int) bool { return i < len(t.words) && isDigit(t.letters[t.words[i].start]) }

// isVersion reports whether a version starts at a word, as in "22" or "v22".
func (t text) isVersion(i int) bool {
	prefixed := t.isNumber(i+1) && string(t.letters[t.words[i].start:t.words[i].end]) == "v"
	return t.isNumber(i) || prefixed
}

// endsClause reports whether only matrix values follow a word in its clause.
func (t text) endsClause(i int) bool {
	return i+1 == len(t.words) || t.words[i+1].opens || t.words[i+1].bracketed
}

// termAt returns the longest term that starts at a word, and how many words it covers.
func (t text) termAt(first int) (*term, int) {
	var found *term
	nodes, at, length := vocabulary(), uint16(0), 1
	for i := first; i < len(t.words); i++ {
		w := t.words[i]
		startsAnotherPart := w.opens || w.bracketed != t.words[first].bracketed
		if i > first && startsAnotherPart {
			break
		}
		if at = nodes.walk(at, t.letters[w.start:w.end]); at == 0 {
			break
		}
		if nodes[at].term != nil {
			found, length = nodes[at].term, i-first+1
		}
	}
	if w := t.words[first]; found == nil && w.end-w.start > len("splint") && string(t.letters[w.end-len("lint"):w.end]) == "lint" {
		// Linters are too many to list: markdownlint, hadolint, swiftlint.
		found = nodes[nodes.walk(0, []byte("lint"))].term
	}
	return found, length
}

// term is a word or phrase of the table: a keyword, a veto, or one with a lesser role.
type term struct {
	text string
	row  *row
	rank int
	veto *veto
	role role
}

type role int

const (
	otherSense role = iota + 1
	plainWord
	ciWord
	// The roles from here on are all platforms.
	platformWord
	browserWord
	databaseWord
	runtimeWord
)

func (t *term) outranks(other *term) bool { return other == nil || t.rank < other.rank }

// account says why the term decided a check's kind.
func (t *term) account(place string) string {
	if t.veto != nil {
		return place + ` has "` + t.text + `": ` + t.veto.why
	}
	return place + ` has "` + t.text + `"`
}

// trie holds every term by its letters. Node 0 is the root, and stands for "none" as a successor.
type trie []node

type node struct {
	next [36]uint16
	term *term
}

func slot(c byte) int {
	if isDigit(c) {
		return int(c-'0') + 26
	}
	return int(c - 'a')
}

func (t trie) walk(at uint16, letters []byte) uint16 {
	for _, c := range letters {
		if c == foreign {
			return 0
		}
		if at = t[at].next[slot(c)]; at == 0 {
			break
		}
	}
	return at
}

// add keeps the first term given for a spelling.
func (t trie) add(spelling string, entry *term) trie {
	at := uint16(0)
	for _, c := range split(spelling, nil, nil).letters {
		if t[at].next[slot(c)] == 0 {
			t[at].next[slot(c)] = uint16(len(t)) // A test holds the table below this size.
			t = append(t, node{})
		}
		at = t[at].next[slot(c)]
	}
	if t[at].term == nil {
		t[at].term = entry
	}
	return t
}

var vocabulary = sync.OnceValue(func() trie {
	nodes, all := make(trie, 1), terms()
	for _, entry := range all {
		nodes = nodes.add(entry.text, entry)
	}
	for _, entry := range all {
		nodes = nodes.add(entry.text+"s", entry)
		if entry.row != nil && entry.row.kind.IsTest() && !entry.row.vague {
			// As in "e2etests", where nothing marks the second word.
			nodes = nodes.add(entry.text+"test", entry).add(entry.text+"tests", entry)
		}
	}
	return nodes
})

// terms lists the whole table.
func terms() []*term {
	var all []*term
	collect := func(list string, like term) {
		for phrase := range strings.SplitSeq(list, ",") {
			entry := like
			entry.text = strings.TrimSpace(phrase)
			all = append(all, &entry)
		}
	}
	for rank := range table {
		collect(table[rank].words, term{row: &table[rank], rank: rank})
	}
	for i := range vetoes {
		collect(vetoes[i].words, term{veto: &vetoes[i], role: vetoes[i].elsewhere})
	}
	collect(otherSenses, term{role: otherSense})
	collect(plainWords, term{role: plainWord})
	collect(platforms, term{role: platformWord})
	collect(ciWords, term{role: ciWord})
	collect(browsers, term{role: browserWord})
	collect(databases, term{role: databaseWord})
	collect(runtimes, term{role: runtimeWord})
	return all
}
