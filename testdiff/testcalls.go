package testdiff

import (
	"strings"

	"github.com/madebook/madebook/gate"
)

// testCallShape is a call that may declare a test or a group, such as it.each(table)("name", options, body).
type testCallShape struct {
	// modifiers are the words after the first, and arguments the list that starts with the name.
	modifiers []int
	arguments span
	// block is where a body after the arguments opens; 0 if there is none.
	block int
	end   int
}

// testCall reads a test or group that is declared by the call at the start of s, and returns where it ends.
func (p *parser) testCall(s span, statementStart int, outermost bool, in place) (end int, ok bool) {
	head := p.at(s.from)
	roles := p.roleAt(s.from) & (declaresTest | declaresGroup)
	if head.kind == text && p.stringTests && s.from == statementStart {
		return p.stringTest(s, in)
	}
	if roles == 0 || p.at(s.from-1).text == ":" {
		return 0, false
	}
	shape, ok := p.testCallShape(s, outermost)
	if !ok {
		return 0, false
	}
	items := p.items(shape.arguments)
	function := p.functionArgument(items)
	if !p.declares(s.from, shape, items, function) {
		return 0, false
	}

	kind := testScope
	if roles&declaresTest == 0 || p.has(span{s.from, min(s.from+3, shape.arguments.from)}, "describe") {
		kind = groupScope
	}
	name, named := p.testName(shape.arguments, items, function)
	test := p.open(kind, name, span{p.chainStart(s.from, statementStart), shape.end}, named, in)
	test.line, test.testCode = int(head.line), true
	p.markTestCall(test, s.from, shape)
	p.markByName(test, span{shape.arguments.from, min(function, shape.arguments.to)})
	for _, item := range items {
		// Dart's options come after the body.
		if item.to > named && !item.contains(function) && !p.holdsFunction(item) {
			p.options(test, span{max(item.from, named), item.to}, false)
		}
	}
	p.expression(span{named, shape.end}, place{scope: test, closureEnd: shape.end})
	return shape.end, true
}

func (p *parser) testCallShape(s span, outermost bool) (shape testCallShape, ok bool) {
	i := p.typeArgumentsEnd(s.from + 1)
	if p.bareCalls && p.at(i).text != "(" {
		if last := p.at(s.to - 1); last.text == "}" && int(last.pair) >= i {
			shape.block = int(last.pair)
		}
		shape.arguments, shape.end = span{i, s.to}, s.to
		for j := i; j < s.to; j = p.step(j) {
			if p.at(j).text == "{" && p.at(j-1).kind != punctuation {
				shape.block, shape.arguments.to = j, j
				break
			}
		}
		hasArgument := p.at(i).kind != punctuation || p.at(i).text == ":"
		return shape, outermost && hasArgument
	}
	named := false
	for ; i < s.to && shape.block == 0; i = p.step(i) {
		t := &p.tokens[i]
		switch {
		case p.isMember(i + 1):
		case p.isMember(i):
			if !named && !listed(testModifiers, t.text) {
				return shape, false
			}
			shape.modifiers = append(shape.modifiers, i)
			i = p.typeArgumentsEnd(i+1) - 1
		case t.text == "(":
			takesOwnArguments := p.isMember(i-1) && p.at(p.next(i)).text == "("
			if !named && !takesOwnArguments {
				shape.arguments, named = p.inside(i), true
			}
		case t.text == "{":
			shape.block = i
		case t.kind == text && !named:
		default:
			shape.end = i
			return shape, named
		}
	}
	shape.end = min(i, s.to)
	if !named && shape.block > 0 {
		shape.arguments = span{shape.block, shape.block}
	}
	return shape, named
}

// declares tells a test from other calls of the same name, such as test.skip(condition) or server.Run(address).
func (p *parser) declares(head int, shape testCallShape, items []span, function int) bool {
	if shape.block > 0 {
		return true
	}
	if len(items) == 0 {
		return false
	}
	if function < len(p.tokens) {
		isUnnamed := len(items) == 1 && len(shape.modifiers) == 0
		return isUnnamed || !items[0].contains(function)
	}
	hasName := p.at(items[0].from).kind == text
	isPlainCall := len(items) == 1 && p.isMember(head)
	return hasName && !isPlainCall && !p.preprocessor
}

// items splits a list at its own commas.
func (p *parser) items(s span) []span {
	var items []span
	start := s.from
	for i := s.from; i < s.to; i = p.step(i) {
		switch p.tokens[i].text {
		case "<":
			i = max(i, p.typeArgumentsEnd(i)-1)
		case ",":
			items, start = append(items, span{start, i}), i+1
		}
	}
	if start < s.to {
		items = append(items, span{start, s.to})
	}
	return items
}

// functionArgument is where the first argument that is a function starts; the end of the file if none is.
func (p *parser) functionArgument(items []span) int {
	for _, item := range items {
		if p.holdsFunction(item) {
			return item.from
		}
	}
	return len(p.tokens)
}

// holdsFunction knows a function literal, also when it is wrapped, as in fakeAsync(() => {…}).
func (p *parser) holdsFunction(item span) bool {
	const farthest = 6
	for i, n := item.from, 0; i < item.to && n < farthest; n++ {
		t := p.at(i)
		dartBody := t.text == "{" && listed(") async", p.at(i-1).text)
		isArrow := t.text == "=>" && !p.bareCalls
		isJavaArrow := t.text == "->" && p.annotation == "@"
		if t.is(functionKeyword) || isArrow || isJavaArrow || dartBody {
			return true
		}
		wraps := t.text == "(" && i == item.from+1 && p.next(i) == item.to
		if i++; !wraps {
			i = p.next(i - 1)
		}
	}
	return false
}

// testName gives the name, and where the rest of the test starts.
func (p *parser) testName(arguments span, items []span, function int) (string, int) {
	if len(items) == 0 || items[0].contains(function) {
		return "", arguments.from
	}
	first := items[0]
	// doctest writes its options after the name, as in "name" * doctest::skip().
	standsAlone := first.to == first.from+1 || p.at(first.from+1).text == "*"
	if t := p.at(first.from); t.kind == text && standsAlone {
		return unquote(t.text), first.from + 1
	}
	// GoogleTest and its like take a suite and a name.
	if p.preprocessor && len(items) > 1 && items[1].to == items[1].from+1 {
		return p.quote(first) + "." + unquote(p.quote(items[1])), items[1].to
	}
	return p.quote(first), first.to
}

func (p *parser) markTestCall(test *scope, head int, shape testCallShape) {
	callee := span{head, head + 1}
	switch name := p.at(head).text; {
	case listed(skippingCalls, name):
		test.marks = append(test.marks, mark{kind: gate.TestSkipped, span: callee})
	case listed(focusingCalls, name):
		test.marks = append(test.marks, mark{kind: gate.TestFocused, span: callee})
	}
	for _, i := range shape.modifiers {
		name, arguments := p.at(i).text, span{i + 1, i + 1}
		if p.at(i+1).text == "(" && p.inside(i+1) != shape.arguments {
			arguments = p.inside(i + 1)
		}
		kind := markOf(name)
		if name == "if" {
			kind = gate.TestSkipped
		}
		whole := span{head, i + 1}
		if arguments.from < arguments.to {
			whole.to = arguments.to + 1
		}
		switch {
		case kind != "":
			p.addMark(test, kind, whole, arguments, name)
		case name == "config":
			p.options(test, arguments, false)
		case p.at(i+1).kind == text:
			p.noteTextRows(test, i+1, "${")
		default:
			p.noteCases(test, name, span{}, arguments)
		}
	}
}

// stringTest reads Kotest's `"name" { … }`.
func (p *parser) stringTest(s span, in place) (end int, ok bool) {
	last, following := p.at(s.to-1), p.at(s.from+1)
	configured := following.text == "." && p.at(s.from+2).text == "config"
	opensBody := configured || listed("{ - should", following.text)
	if last.text != "}" || !opensBody {
		return 0, false
	}
	test := p.open(testScope, strings.TrimSpace(unquote(p.at(s.from).text)), s, s.from+1, in)
	p.markByName(test, span{s.from, s.from + 1})
	p.options(test, span{s.from + 1, int(last.pair)}, false)
	p.expression(span{int(last.pair), s.to}, place{scope: test, closureEnd: s.to})
	return s.to, true
}
