package pipeline

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/madebook/madebook/pipeline/expr"
)

// filter is a list such as "paths", or with ignore its opposite, "paths-ignore".
type filter struct {
	patterns []string
	ignore   bool
	// compiled is nil for a filter past the limits, which may or may not admit anything.
	compiled func() []filterPattern
}

type filterPattern struct {
	// literal is a part that every match has. Looking for it first spares most names the expression.
	literal string
	// expression is nil if the pattern is malformed.
	expression *regexp.Regexp
}

func (a *analyser) readFilter(event expr.Value, key string) filter {
	if patterns := event.Get(key).Texts(); patterns != nil {
		return a.newFilter(patterns, false)
	}
	return a.newFilter(event.Get(key+"-ignore").Texts(), true)
}

func (a *analyser) newFilter(patterns []string, ignore bool) filter {
	const longest = 256
	f := filter{patterns: patterns, ignore: ignore}
	a.patterns += len(patterns)
	if a.patterns > MaxPatterns || slices.ContainsFunc(patterns, func(pattern string) bool { return len(pattern) > longest }) {
		return f
	}
	f.compiled = sync.OnceValue(func() []filterPattern {
		compiled := make([]filterPattern, len(patterns))
		for i, pattern := range patterns {
			pattern = strings.TrimPrefix(pattern, "!")
			compiled[i].expression, _ = regexp.Compile(filterRegexp(pattern))
			if !strings.ContainsAny(pattern, `?+[\`) {
				parts := strings.Split(strings.ReplaceAll(pattern, "**/", "*"), "*")
				compiled[i].literal = slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) })
			}
		}
		return compiled
	})
	return f
}

// filterRegexp translates GitHub's patterns, in which "?" and "+" repeat the character before them.
func filterRegexp(pattern string) string {
	var out strings.Builder
	for i := 0; i < len(pattern); i++ {
		switch rest := pattern[i:]; {
		case strings.HasPrefix(rest, "**/"):
			out.WriteString("(?:.*/)?")
			i += 2
		case strings.HasPrefix(rest, "**"):
			out.WriteString(".*")
			i++
		case rest[0] == '*':
			out.WriteString("[^/]*")
		case rest[0] == '[' && strings.Contains(rest, "]"):
			end := strings.IndexByte(rest, ']')
			out.WriteString(rest[:end+1])
			i += end
		case rest[0] == '?', rest[0] == '+':
			out.WriteByte(rest[0])
		case rest[0] == '\\' && len(rest) > 1:
			i++
			out.WriteString(regexp.QuoteMeta(rest[1:2]))
		default:
			out.WriteString(regexp.QuoteMeta(rest[:1]))
		}
	}
	return "(?s)^(?:" + out.String() + ")$"
}

// admits says whether a branch or a file passes. The last pattern that fits decides.
func (f filter) admits(name string) expr.Truth {
	if f.patterns == nil {
		return expr.Yes
	}
	if name == "" || f.compiled == nil {
		return expr.Maybe
	}
	for i, pattern := range slices.Backward(f.compiled()) {
		if pattern.expression == nil {
			return expr.Maybe
		}
		if strings.Contains(name, pattern.literal) && pattern.expression.MatchString(name) {
			return expr.Is(strings.HasPrefix(f.patterns[i], "!") == f.ignore)
		}
	}
	return expr.Is(f.ignore)
}

// filteredFiles is how many of a change's files GitHub is sure to hold against a path filter.
const filteredFiles = 300

func (f filter) admitsAny(change Change) expr.Truth {
	if f.patterns == nil {
		return expr.Yes
	}
	found := expr.No
	if change.MorePaths {
		found = expr.Maybe
	}
	for i, file := range change.Paths {
		if i >= filteredFiles {
			// The rest can only tell "no" from "maybe", which is not worth much time.
			const mostTries = 30_000
			if found == expr.Maybe || i*len(f.patterns) > mostTries || f.admits(file) != expr.No {
				return expr.Maybe
			}
		} else if found = max(found, f.admits(file)); found == expr.Yes {
			break
		}
	}
	return found
}
