package testdiff

import (
	"sort"
	"strings"

	"github.com/madebook/madebook/gate"
)

// ifdef is a preprocessor's conditional, from its "#if" to its "#endif".
type ifdef struct {
	text  string
	line  int
	outer *ifdef
	// hasElse is set when there is other code for where the condition does not hold.
	hasElse bool
}

// ifdefs says which conditional each token is in: each entry holds from its token up to that of the next.
type ifdefs []ifdefChange

type ifdefChange struct {
	from   int
	inside *ifdef
}

// around is the innermost conditional that holds a token; nil if none does.
func (list ifdefs) around(token int) *ifdef {
	after := sort.Search(len(list), func(i int) bool { return list[i].from > token })
	if after == 0 {
		return nil
	}
	return list[after-1].inside
}

// noteDirective follows conditionals. After "#if 0", text runs on to the directive that ends what it switches off.
func (l *lexer) noteDirective(text string) {
	inside := l.ifdefs.around(len(l.tokens))
	first, _ := directive(text[:lineLength(text)])
	last, _ := directive(strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:]))
	if listed("if ifdef ifndef", first) {
		inside = &ifdef{text: text[:lineLength(text)], line: int(l.line), outer: inside}
	}
	switch {
	case inside == nil:
		return
	case last == "endif":
		inside = inside.outer
	case last == "else":
		inside.hasElse = true
	}
	l.ifdefs = append(l.ifdefs, ifdefChange{len(l.tokens), inside})
}

// markIfdefs takes a conditional round a test for a skip, and one round an assertion for an "if".
func (p *parser) markIfdefs(list ifdefs) {
	if len(list) == 0 {
		return
	}
	for _, s := range p.scopes[1:] {
		own := list.around(s.body)
		if own != nil && !own.hasElse && s.kind == testScope && own != s.enclosingTestIfdef(list) {
			name := span{s.body - 1, s.body}
			s.marks = append(s.marks, mark{kind: gate.TestSkipped, span: name, condition: name, ifdef: own})
		}
		for i := range s.checks {
			if inner := list.around(s.checks[i].from); inner != nil && inner != own && !inner.hasElse {
				s.checks[i].conditional = true
			}
		}
	}
}

// enclosingTestIfdef is the conditional round the test of which this is a subtest, whose marks it inherits.
func (s *scope) enclosingTestIfdef(list ifdefs) *ifdef {
	if s.parent.kind != testScope {
		return nil
	}
	return list.around(s.parent.body)
}

// directiveLength covers a directive's line, and after "#if 0" all that it switches off.
// It is 0 for Swift's macros, such as #expect.
func directiveLength(rest string) int {
	length := lineLength(rest)
	name, argument := directive(rest[:length])
	if listed("expect** require**", name) {
		return 0
	}
	for length < len(rest) && rest[length-1] == '\\' {
		length += 1 + lineLength(rest[length+1:])
	}
	if name != "if" || !listed("0 false FALSE", argument) {
		return length
	}
	for depth := 1; depth > 0 && length < len(rest); {
		line := rest[length+1:]
		line = line[:lineLength(line)]
		length += 1 + len(line)
		name, _ := directive(strings.TrimSpace(line))
		if listed("if ifdef ifndef", name) {
			depth++
		} else if name == "endif" {
			depth--
		} else if depth == 1 && listed("else elif elseif", name) {
			break
		}
	}
	return length
}

func directive(line string) (name, argument string) {
	line, isDirective := strings.CutPrefix(line, "#")
	if !isDirective {
		return "", ""
	}
	fields := append(strings.Fields(line), "", "")
	return fields[0], strings.Trim(fields[1], "()")
}
