package gate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Limits on one pattern, which bound the time that it takes to match.
const (
	MaxPatternBytes     = 512
	MaxPatternWildcards = 16
)

// PathSet is a list of path patterns. They follow .gitignore's rules, except
// that the last pattern to match a file, or a folder above it, always wins: so
// "!" can also exclude files from an earlier folder. It is immutable; nil matches nothing.
type PathSet struct {
	texts    []string
	patterns []pathPattern
}

// PatternError says which pattern of a list is wrong, and how to put it right.
type PatternError struct {
	Index      int
	Message    string
	Suggestion string
}

func (e *PatternError) Error() string { return e.Message + " " + e.Suggestion }

// patternTraps are spellings that git accepts, and that then match less than their author meant.
var patternTraps = []struct {
	form        *regexp.Regexp
	fault, hint string
}{
	{regexp.MustCompile(`^\s`), "starts with a space", "Remove the space."},
	{regexp.MustCompile(`^#`), "is a comment in .gitignore's syntax", `Write \# for a name that starts with #.`},
	{regexp.MustCompile(`^\^`), "looks like a regular expression", "Write it as in .gitignore, such as /src/ or *.sql."},
	{regexp.MustCompile(`(^|/)\.\.?(/|$)`), "has . or .. in it", "Start from the repository's root, such as /src/."},
	{regexp.MustCompile(`(^|[^\\])\{[^{}]*,[^{}]*\}`), "uses braces, which are not expanded",
		"List each alternative as a pattern of its own."},
	{regexp.MustCompile(`\\[\pL\pN]`), "has a backslash between folders", "Separate folders with /."},
	{regexp.MustCompile(`\[:[a-z]+:\]`), "uses a named character class", "Write a range, such as [0-9]."},
	{regexp.MustCompile(`/\*\*+[^*/]|^\*\*+[^*/].*/.`), "has ** inside a name, where it does not cross folders",
		"Give ** a place of its own, such as src/**/*.js."},
}

// NewPathSet compiles patterns. The error is a *PatternError about the first that is wrong.
func NewPathSet(patterns []string) (*PathSet, error) {
	set := &PathSet{texts: slices.Clone(patterns), patterns: make([]pathPattern, len(patterns))}
	for i, text := range patterns {
		pattern, fault, hint := readPathPattern(text)
		if fault != "" {
			return nil, &PatternError{Index: i, Message: fmt.Sprintf("The pattern %.80q %s.", text, fault),
				Suggestion: hint}
		}
		set.patterns[i] = pattern
	}
	return set, nil
}

// Wildcards counts the wildcards of a pattern, which is what makes it costly.
func Wildcards(pattern string) int {
	return strings.Count(pattern, "*") - strings.Count(pattern, "**") + strings.Count(pattern,
		"?") + strings.Count(pattern, "[")
}

func readPathPattern(text string) (p pathPattern, fault, hint string) {
	switch {
	case len(text) > MaxPatternBytes:
		return p, fmt.Sprintf("is longer than %d bytes", MaxPatternBytes), "Shorten it."
	case Wildcards(text) > MaxPatternWildcards:
		return p, fmt.Sprintf("has more than %d wildcards", MaxPatternWildcards), "Split it into simpler patterns."
	case strings.ContainsFunc(text, unicode.IsControl):
		return p, "has a line break or a control character in it", "Give each pattern an item of its own in the list."
	}
	body, negated := strings.CutPrefix(text, "!")
	// As in git, spaces at the end do not count unless they are escaped.
	if trimmed := strings.TrimRight(body, " "); trimmed != body {
		body = trimmed
		if strings.HasSuffix(body, `\`) {
			body += " "
		}
	}
	if strings.Trim(body, "/") == "" {
		return p, "names no file", `Write "*" for every file.`
	}
	for _, trap := range patternTraps {
		if trap.form.MatchString(body) {
			return p, trap.fault, trap.hint
		}
	}
	p, ok := compilePattern(body)
	if !ok {
		return p, "is malformed", `Look for a doubled /, a final \ or an unclosed [. Write \[ for a bracket itself.`
	}
	p.negated = negated
	return p, "", ""
}

// Patterns lists the patterns as they were written. The caller must not change the list.
func (s *PathSet) Patterns() []string {
	if s == nil {
		return nil
	}
	return s.texts
}

// wildNameCost is the price of a name such as "*secret*", which may be tried letter by letter against every file.
const wildNameCost = 25

// Cost measures the work of matching the set, for callers that limit it: one
// for each pattern and each wildcard, and more for a name with any wildcard but a single "*".
func (s *PathSet) Cost() int {
	cost := 0
	for i, text := range s.Patterns() {
		cost += 1 + Wildcards(text)
		for _, name := range s.patterns[i].segments {
			if name.form == wildName && Wildcards(name.text) > 0 {
				cost += wildNameCost
			}
		}
	}
	return cost
}

// Any reports whether at least one of the files is in the set.
func (s *PathSet) Any(files *Files) bool { return s.among(files).count() > 0 }

// Inside lists the files that are in the set, sorted.
func (s *PathSet) Inside(files *Files) []string { return s.list(files, true) }

// Outside lists the files that are not in the set, sorted.
func (s *PathSet) Outside(files *Files) []string { return s.list(files, false) }

func (s *PathSet) list(files *Files, inside bool) []string {
	var found []string
	selected := s.among(files)
	for i, path := range files.Paths() {
		if selected.has(i) == inside {
			found = append(found, path)
		}
	}
	return found
}

func (s *PathSet) among(files *Files) selection {
	selected := make(selection, (len(files.Paths())+63)/64)
	if s == nil {
		return selected
	}
	for i := range s.patterns {
		p := &s.patterns[i]
		if p.negated && selected.count() == 0 {
			continue
		}
		for first, last := range files.matching(p) {
			selected.set(first, last, !p.negated)
		}
	}
	return selected
}
