package testdiff

import (
	"strings"

	"github.com/madebook/madebook/gate"
)

// parser finds the tests in a file's tokens. It knows statements and brackets, not grammars,
// so it reads code that does not compile, and syntax that is newer than it is.
type parser struct {
	*outline
	// steps counts tokens visited, to bound the time that odd input can take.
	steps int
	// found counts checks and tests, which tells whether a block held any.
	found int
	// lists and iterated become tables, and calls become checks and marks, once the whole file is read.
	lists    []list
	iterated map[scopedName]bool
	calls    []call
}

// place is where a statement stands.
type place struct {
	scope *scope
	reach
	// blockStart is the start of the innermost block. closureEnd and loopEnd end the innermost function and loop.
	blockStart, closureEnd, loopEnd int
}

// parse returns nil for a file that is past the limits.
func parse(d *dictionary, path, source string) *outline {
	tokens, conditionals, ok := lex(d, source)
	if !ok {
		return nil
	}
	p := &parser{outline: &outline{dictionary: d, path: path, source: source, tokens: tokens}}
	p.iterated = map[scopedName]bool{}
	p.findTesters()
	whole := span{0, len(tokens)}
	file := &scope{kind: fileScope, span: whole, line: 1, file: p.outline, testCode: inTestPath(d.language, path)}
	p.scopes = append(p.scopes, file)
	p.block(whole, place{scope: file, closureEnd: whole.to})
	if p.exhausted() {
		return nil
	}
	p.resolveTables()
	p.resolveCalls()
	p.markUncollected()
	p.markIfdefs(conditionals)
	for i := len(p.scopes) - 1; i >= 0; i-- {
		p.scopes[i].finish()
	}
	return p.outline
}

func (p *parser) exhausted() bool { return p.steps > maxPasses*(len(p.tokens)+1) }

// step is next, counted. Once the parser is exhausted it leads to the end of the file.
func (p *parser) step(i int) int {
	if p.steps++; p.exhausted() {
		return len(p.tokens)
	}
	return p.next(i)
}

func (p *parser) block(s span, in place) {
	in.blockStart = s.from
	choice := 0
	for i := s.from; i < s.to && !p.exhausted(); {
		annotations, head := p.annotations(span{i, s.to}, in)
		statement := span{head, p.statementEnd(span{head, s.to})}
		if !p.continuesChoice(head) {
			choice = head + 1
		}
		if !p.declaration(i, annotations, statement, in) {
			p.statement(statement, choice, in)
		}
		i = statement.to
	}
}

func (p *parser) continuesChoice(i int) bool {
	t := p.at(i)
	return t.is(branchKeyword) && strings.HasPrefix(t.text, "el")
}

func (p *parser) statementEnd(s span) int {
	// The header of Go's "if" and "for" may hold a semicolon.
	inHeader := !p.semicolons && p.blocks == bracedBlocks && p.at(s.from).is(branchKeyword|loopKeyword) &&
		p.at(s.from+1).text != "("
	for i := s.from; i < s.to; {
		if p.tokens[i].text == ";" && !inHeader {
			return i + 1
		}
		if i = p.step(i); i < s.to && p.startsStatement(i) {
			return i
		}
	}
	return s.to
}

func (p *parser) startsStatement(i int) bool {
	last, t := &p.tokens[i-1], &p.tokens[i]
	switch {
	case t.kind == tag:
		return true
	case !t.startsLine:
		return last.text == "}" && t.kind == word && !t.is(operatorKeyword)
	case p.blocks == indentedBlocks:
		return true
	case t.kind == punctuation && t.text != p.annotation && t.text != "#":
		return false
	case p.semicolons:
		// A macro needs no semicolon.
		afterMacro := last.text == ")" && p.preprocessor && p.roleAt(i)&(declaresTest|declaresGroup) != 0
		return last.text == "}" || afterMacro
	case t.text == "{":
		return last.kind != closing && last.kind != word && last.text != "=>"
	default:
		return last.kind != punctuation || listed("! ? > | ++ --", last.text)
	}
}

func (p *parser) statement(s span, choice int, in place) {
	head := p.at(s.from)
	switch {
	case s.from == s.to:
		return
	case head.is(importKeyword) && p.at(s.from+1).kind == word:
		return
	case head.is(controlKeyword) && p.control(s, choice, in):
		return
	}
	whole := s
	if p.bareCalls {
		s, in = p.underModifier(s, in)
	}
	if p.isExit(s.from) {
		p.exit(whole, in)
	}
	p.noteList(s, in)
	p.noteCall(s, in)
	p.expression(s, in)
}

// underModifier knows Ruby's `statement if condition` and `statement rescue value`, and cuts the modifier off.
func (p *parser) underModifier(s span, in place) (span, place) {
	statement := s
	for i := p.step(s.from); i < s.to; i = p.step(i) {
		t := &p.tokens[i]
		if !listed("if unless rescue", t.text) || p.at(i+1).text == ":" || p.at(i-1).kind == punctuation {
			continue
		}
		statement.to = min(statement.to, i)
		if t.text == "rescue" {
			in.swallowed = true
		} else {
			in.conditional, in.condition, in.blockStart = true, span{i, s.to}, s.from
		}
	}
	return statement, in
}

func (p *parser) isExit(i int) bool {
	t := p.at(i)
	if t.text == "next" {
		return p.bareCalls && p.at(i+1).kind != punctuation
	}
	return t.is(exitKeyword)
}

// exit marks a return, unless it ends a branch that has checked something.
func (p *parser) exit(s span, in place) {
	checks := in.scope.checks
	inBranch := in.condition != span{}
	if inBranch && len(checks) > 0 && checks[len(checks)-1].to >= min(in.blockStart, in.condition.to) {
		return
	}
	// A callback that answers and returns, as a mock server's does, leaves no test.
	const closers = 3
	inCallback := in.closureEnd < in.scope.to-closers
	work := span{in.blockStart, s.from}
	if inBranch && inCallback && work.from < work.to && !p.mentions(work, loggingWords) {
		return
	}
	bypasses := span{s.to, in.closureEnd}
	if p.at(s.from).text == "continue" {
		bypasses.to = in.loopEnd
	}
	if bypasses.from < bypasses.to {
		in.scope.marks = append(in.scope.marks, mark{
			kind: gate.TestReturnsEarly, span: s, condition: in.condition, bypasses: bypasses,
		})
	}
}

// control reads a branch, a loop or a "try". It returns false if the keyword is only a name here.
func (p *parser) control(s span, choice int, in place) bool {
	header, body, ok := p.splitControl(s)
	if !ok {
		return false
	}
	head, found := p.at(s.from), p.found
	p.expression(span{header.from + 1, header.to}, in)
	switch {
	case p.isNever(header):
		return true
	case head.is(branchKeyword):
		in.condition = header
		hasAlternative := p.continuesChoice(s.from) || p.continuesChoice(s.to)
		if hasAlternative {
			in.choice = choice
		} else if listed("if unless", head.text) {
			in.conditional = true
		}
	case head.is(handlerKeyword):
		in.condition = header
	case p.at(s.to).is(handlerKeyword):
		in.swallowed = in.swallowed || p.swallows(s.to, in.closureEnd)
	case head.text == "with" && p.has(header, "suppress raises assertRaises*"):
		in.swallowed = true
	case head.is(loopKeyword):
		in.loopEnd = body.to
	}
	p.block(body, in)
	if head.is(loopKeyword) && p.found > found {
		p.noteIteration(header, in.scope)
	}
	return true
}

func (p *parser) splitControl(s span) (header, body span, ok bool) {
	if last := p.at(s.to - 1); last.text == "}" && p.at(s.from+1).text != "." && !p.isAssignment(s.from+1) {
		return span{s.from, int(last.pair)}, p.inside(int(last.pair)), true
	}
	// A body without braces. Of a chain of those, the first is enough.
	start := s.from + 1
	if p.at(s.from).text == "else" && p.at(start).text == "if" {
		start++
	}
	if listed("if for foreach while", p.at(start-1).text) && p.at(start).text == "(" {
		start = p.next(start)
	} else if p.at(s.from).text != "else" {
		return header, body, false
	}
	return span{s.from, start}, span{start, s.to}, start < s.to && !p.at(start).is(controlKeyword)
}

func (p *parser) isAssignment(i int) bool {
	t := p.at(i)
	return t.text == "=" || t.text == ":=" || t.text == "+="
}

// isNever knows a condition that cannot hold, such as `if false` or `if (false && ready)`.
func (p *parser) isNever(header span) bool {
	condition := span{header.from + 1, header.to}
	if p.at(condition.from).text == "(" && p.next(condition.from) == condition.to {
		condition = p.inside(condition.from)
	}
	never := "false False 0 nil null None"
	switch p.at(header.from).text {
	case "unless":
		never = "true"
	case "if", "elif", "elsif", "while":
	default:
		return false
	}
	for i := condition.from; i < condition.to; i = p.step(i) {
		first, last := i == condition.from, i == condition.to-1
		startsTerm := first || listed("&& and", p.at(i-1).text)
		endsTerm := last || listed("&& and", p.at(i+1).text)
		if startsTerm && endsTerm && listed(never, p.at(i).text) {
			return !p.has(condition, "|| or")
		}
	}
	return false
}

// swallows reports whether the handler that starts at i neither fails nor throws again.
func (p *parser) swallows(i, limit int) bool {
	end := p.statementEnd(span{i, limit})
	p.steps += end - i
	for ; i < end; i++ {
		caughtType := p.at(i).text == "AssertionError" && p.at(i+1).text != "("
		if p.roleAt(i)&(asserts|mayAssert|fails) != 0 && !caughtType {
			return false
		}
		if listed(rethrowKeywords, p.at(i).text) {
			return false
		}
	}
	return true
}

// expression finds the tests, checks and marks in a statement, at any depth.
func (p *parser) expression(s span, in place) {
	// open is the check that is being read. Its arguments are no checks of their own,
	// but a function among them may hold some.
	open, depth := -1, 0
	inFunction := false
	for i := s.from; i < s.to && !p.exhausted(); i++ {
		t := &p.tokens[i]
		p.steps++
		switch {
		case t.text == "{":
			closure, found := in, p.found
			closure.closureEnd = int(t.pair)
			closure.swallowed = in.swallowed || p.at(i-1).text == "runCatching"
			p.block(p.inside(i), closure)
			if p.found > found && open >= 0 {
				in.scope.checks[open].endBefore(i)
			}
			i = int(t.pair)
		case t.kind == opening:
			depth++
		case t.kind == closing:
			depth--
		case t.text == "=>" || t.text == "->":
			inFunction = p.at(i-1).text == ")" && p.annotation != "#" && !p.bareCalls
		case t.is(iteratingCall) && p.isMember(i):
			p.noteIteration(span{p.chainStart(i, s.from), i}, in.scope)
		case t.calls != nil || t.kind == text:
			if end, ok := p.testCall(span{i, s.to}, s.from, depth == 0, in); ok {
				i = end - 1
				continue
			}
			withinCheck := open >= 0 && in.scope.checks[open].contains(i)
			if withinCheck && !inFunction {
				continue
			}
			if p.call(i, s, depth == 0, in) {
				if withinCheck {
					in.scope.checks[open].endBefore(i)
				}
				open, inFunction = len(in.scope.checks)-1, false
			}
		}
	}
}
