package gate

import (
	"path"
	"strings"
)

// pathPattern is one line of a path list or of CODEOWNERS. A pattern that
// matches a folder covers all the files in it.
type pathPattern struct {
	segments    []segment
	negated     bool
	foldersOnly bool
	filesOnly   bool
}

type segmentForm uint8

const (
	literalName segmentForm = iota
	oneStar                 // prefix*suffix
	wildName                // anything else that path.Match reads
	anyFolders              // **
)

// segment is the part of a pattern between two slashes.
type segment struct {
	form segmentForm
	text string
	// prefix, suffix and longest are literal runs, which rule out most names cheaply.
	prefix, suffix, longest string
}

// compilePattern reads a pattern in .gitignore's syntax, without its "!". It reports whether that is well formed.
func compilePattern(text string) (pathPattern, bool) {
	var p pathPattern
	text, p.foldersOnly = strings.CutSuffix(text, "/")
	if !strings.Contains(text, "/") {
		text = "**/" + text
	}
	for name := range strings.SplitSeq(strings.TrimPrefix(text, "/"), "/") {
		s, ok := compileSegment(name)
		if !ok {
			return p, false
		}
		if n := len(p.segments); s.form != anyFolders || n == 0 || p.segments[n-1].form != anyFolders {
			p.segments = append(p.segments, s)
		}
	}
	// A final "**" covers the same files as "*" does, and as the folder before it.
	if last := len(p.segments) - 1; p.segments[last].form == anyFolders {
		if last > 0 && !p.foldersOnly {
			p.segments, p.foldersOnly = p.segments[:last], true
		} else {
			p.segments[last] = segment{form: oneStar, text: "*"}
		}
	}
	return p, true
}

func compileSegment(text string) (segment, bool) {
	const special = `*?[]\`
	switch {
	case text == "" || text == "." || text == "..":
		return segment{}, false
	case len(text) > 1 && strings.Trim(text, "*") == "":
		return segment{form: anyFolders}, true
	case !strings.ContainsAny(text, `*?[\`):
		return segment{form: literalName, text: text}, true
	}
	first, last := strings.IndexAny(text, special), strings.LastIndexAny(text, special)
	s := segment{form: wildName, text: caretClasses(text), prefix: text[:first], suffix: text[last+1:]}
	if first == last && text[first] == '*' {
		s.form = oneStar
	} else if !strings.Contains(text, "[") {
		for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(special, r) }) {
			if len(run) > len(s.longest) {
				s.longest = run
			}
		}
	}
	_, err := path.Match(s.text, "")
	return s, err == nil
}

// caretClasses respells git's [!a] as the [^a] that path.Match reads.
func caretClasses(text string) string {
	out, inClass := []byte(text), false
	for i := 0; i < len(out); i++ {
		switch {
		case out[i] == '\\':
			i++
		case out[i] == ']':
			inClass = false
		case out[i] == '[' && !inClass:
			inClass = true
			if i+1 < len(out) && out[i+1] == '!' {
				out[i+1] = '^'
			}
		}
	}
	return string(out)
}

func (s *segment) matches(name string) bool {
	if s.form == literalName {
		return name == s.text
	}
	if len(name) < len(s.prefix)+len(s.suffix) || !strings.HasPrefix(name, s.prefix) || !strings.HasSuffix(name, s.suffix) {
		return false
	}
	if s.form == oneStar {
		return true
	}
	if !strings.Contains(name, s.longest) {
		return false
	}
	matched, _ := path.Match(s.text, name) // compileSegment has checked the syntax
	return matched
}

// matches reports whether the pattern names this very entry. It reads from the
// entry towards the root and only ever goes back to the latest "**", so no
// pattern takes more than segments × depth steps.
func (p *pathPattern) matches(t tree, at int32) bool {
	if t[at].folder && p.filesOnly {
		return false
	}
	if plainFile := !t[at].folder && !t[at].submodule; plainFile && p.foldersOnly {
		return false
	}
	next, star, resume := len(p.segments)-1, -1, root
	for {
		switch {
		case next >= 0 && p.segments[next].form == anyFolders:
			if next == 0 {
				return true
			}
			star, resume = next, at
			next--
		case at == root:
			return next < 0
		case next >= 0 && p.segments[next].matches(t[at].name):
			next, at = next-1, t[at].parent
		case star >= 0:
			resume = t[resume].parent
			next, at = star-1, resume
		default:
			return false
		}
	}
}
