package gate

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Glob is a pattern over a name: a check's, a branch's or a repository's.
// "*" matches any run of characters, "/" included, and "?" any one character.
// Everything else is literal, since check names are full of brackets.
type Glob string

// Match reports whether the whole of name fits the pattern, letter case included.
func (g Glob) Match(name string) bool { return g.match(name, false) }

// MatchCheck reports whether a check fits, by "job" or by its label, "workflow / job", in any letter case.
func (g Glob) MatchCheck(job, label string) bool { return g.match(job, true) || g.match(label, true) }

func (g Glob) match(name string, anyCase bool) bool {
	pattern := string(g)
	p, n, star, resume := 0, 0, -1, 0
	for n < len(name) {
		want, wantSize := utf8.DecodeRuneInString(pattern[p:])
		got, gotSize := utf8.DecodeRuneInString(name[n:])
		switch {
		case want == '*':
			star, resume = p, n
			p++
		case wantSize > 0 && matchesRune(want, got, anyCase):
			p, n = p+wantSize, n+gotSize
		case star >= 0:
			_, skipped := utf8.DecodeRuneInString(name[resume:])
			resume += skipped
			p, n = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// MatchRepository reports whether a repository, given as owner/name, fits in
// any letter case. A pattern without "/" is about the name alone, so that
// "acme*" does not match everything that acme owns.
func (g Glob) MatchRepository(repository string) bool {
	if !strings.Contains(string(g), "/") {
		repository = repository[strings.LastIndex(repository, "/")+1:]
	}
	return g.match(repository, true)
}

func matchesRune(want, got rune, anyCase bool) bool {
	if want == '?' || want == got {
		return true
	}
	return anyCase && unicode.ToLower(want) == unicode.ToLower(got)
}
