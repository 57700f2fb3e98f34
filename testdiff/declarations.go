package testdiff

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/madebook/madebook/gate"
)

// open starts a scope inside the current one.
func (p *parser) open(kind scopeKind, name string, whole span, body int, in place) *scope {
	parent := in.scope
	if last := len(parent.children) - 1; last >= 0 && parent.children[last].to > whole.from {
		whole.from = parent.children[last].to
	}
	s := &scope{
		kind: kind, name: name, span: whole, body: max(body, whole.from), line: int(p.at(max(body-1, whole.from)).line),
		file: p.outline, parent: parent, testCode: parent.testCode || kind == testScope,
		nameID: maphash.String(idSeed, name) + uint64(kind),
	}
	s.fullName = parent.fullName*31 + s.nameID
	parent.children, p.scopes = append(parent.children, s), append(p.scopes, s)
	if kind == testScope {
		p.found++
		p.holdsTests = true
	}
	if kind != helperScope && in.conditional {
		s.marks = append(s.marks, mark{kind: gate.TestSkipped, span: in.condition, condition: in.condition})
	}
	return s
}

// annotations reads those at the start of a statement, and returns where the statement itself starts.
func (p *parser) annotations(s span, in place) (found []span, head int) {
	for head = s.from; head < s.to; {
		end := p.annotationEnd(head)
		if end == head {
			break
		}
		annotation := span{head, min(end, s.to)}
		switch t := p.at(head); {
		case strings.HasSuffix(t.text, "utput:"):
			p.addCheck(check{piece: piece{span: annotation}}, in)
		case t.text == "//go:build", t.text == "// +build":
			in.scope.marks = append(in.scope.marks, p.buildConstraint(annotation))
		case p.at(head+1).text == "!" || p.at(head+1).text == "file":
			p.annotate(in.scope, []span{annotation})
		default:
			found = append(found, annotation)
		}
		head = annotation.to
	}
	return found, head
}

func (p *parser) buildConstraint(annotation span) mark {
	line := p.source[p.at(annotation.from).offset:]
	if hasWord(line[:lineLength(line)], "ignore never") {
		return mark{kind: gate.TestNotCollected, span: annotation}
	}
	return mark{kind: gate.TestSkipped, span: annotation, condition: annotation}
}

func (p *parser) annotationEnd(i int) int {
	t := p.at(i)
	switch {
	case t.kind == tag:
		return i + 1
	case t.text != p.annotation:
		return i
	case t.text == "[":
		return p.next(i)
	case t.text == "#" && p.at(i+1).text == "!":
		return p.next(i + 2)
	case t.text == "#":
		return p.next(i + 1)
	}
	for i += 2; p.at(i).text == "." || p.at(i).text == ":"; {
		i += 2
	}
	if p.at(i).text == "(" && !p.at(i).startsLine {
		return p.next(i)
	}
	return i
}

// annotationNames lists the words that name annotations: those outside any argument list.
func (p *parser) annotationNames(annotations []span) []int {
	var names []int
	for _, a := range annotations {
		if last := p.at(a.to - 1); last.text == "]" {
			a = p.inside(int(last.pair))
		}
		for i := a.from; i < a.to; i = p.step(i) {
			if kind := p.at(i).kind; kind == word || kind == tag {
				names = append(names, i)
			}
		}
	}
	return names
}

func (p *parser) annotatedWith(annotations []span, list string) bool {
	return slices.ContainsFunc(p.annotationNames(annotations), func(i int) bool {
		return listed(list, strings.TrimSuffix(p.at(i).text, "Attribute")) && !p.isMember(i+2)
	})
}

// annotate gives a scope the marks and cases of its annotations.
func (p *parser) annotate(s *scope, annotations []span) {
	for _, a := range annotations {
		for _, i := range p.annotationNames([]span{a}) {
			name, arguments := p.at(i).text, span{i + 1, i + 1}
			if p.at(i+1).text == "(" {
				arguments = p.inside(i + 1)
			}
			switch kind := markOf(name); {
			case kind != "":
				p.addMark(s, kind, a, arguments, name)
			case name == "cfg" && arguments.to-arguments.from == 1 && p.has(arguments, "test"):
				s.testCode = true
			case name == "cfg":
				s.testCode = s.testCode || p.has(arguments, "test")
				s.marks = append(s.marks, mark{kind: gate.TestSkipped, span: a, condition: a})
			case p.expectsError(name, arguments):
				s.marks = append(s.marks, mark{kind: gate.TestExpectedToFail, span: a, mayBeMeant: true})
			default:
				// Python's decorators pass their keywords on to other code, as mock.patch does.
				if inTable := listed(tableAnnotations, name); inTable || p.blocks != indentedBlocks {
					p.options(s, arguments, inTable)
				}
				p.noteCases(s, name, span{i, max(i+1, arguments.to+1)}, arguments)
				p.calls = append(p.calls, call{a, i, place{scope: s}})
			}
		}
	}
}

func (p *parser) expectsError(annotation string, arguments span) bool {
	namesError := annotation == "Test" && listed("expected expectedExceptions", p.at(arguments.from).text)
	return namesError || annotation == "should_panic" || annotation == "ExpectedException"
}

func (p *parser) addMark(s *scope, kind gate.WeakeningKind, whole, arguments span, name string) {
	m := mark{kind: kind, span: whole}
	if p.isConditionalMark(name, arguments) {
		m.condition = whole
	}
	s.marks = append(s.marks, m)
}

// options finds marks among the arguments of a test or of its annotation, such as `skip: true` or `Skip = "flaky"`.
func (p *parser) options(s *scope, arguments span, inTable bool) {
	p.steps += arguments.to - arguments.from
	for i := arguments.from; i < arguments.to; i++ {
		t, last, following := p.at(i), p.at(i-1), p.at(i+1)
		if t.kind != word {
			continue
		}
		isKey := following.text == ":" || following.text == "=" || following.text == "=>"
		value := p.at(i + 2)
		isSymbol := last.text == ":" && p.bareCalls
		isTrait := last.text == "." || last.text == "::" || isSymbol
		whole := span{i, min(i+3, arguments.to)}
		kind := markOf(t.text)
		switch {
		case isKey && listed(switchWords, t.text) && value.text != "true" && !inTable:
			kind = gate.TestSkipped
		case isKey && t.text == "enabled" && value.text == "false" && p.annotation == "@" && p.blocks == bracedBlocks:
			kind = gate.TestSkipped
		case t.text == "enabled" && last.text == ".":
			kind = gate.TestSkipped
		case kind == "" || !listed(optionWords, strings.ToLower(t.text)):
			continue
		case isKey && listed("false False null nil None", value.text), isKey && value.kind == number:
			continue
		case !isKey && !isTrait && p.annotation != "#" && !p.onlyTestFiles:
			continue
		}
		m := mark{kind: kind, span: whole, onRow: inTable && p.blocks == indentedBlocks}
		hasCondition := isKey && p.isConditional(span{i + 2, whole.to})
		if hasCondition || t.text == "skipif" {
			m.condition = whole
		}
		s.marks = append(s.marks, m)
	}
}

// declaration reads a class or a function. What a test declares inside itself is just part of that test.
func (p *parser) declaration(start int, annotations []span, s span, in place) bool {
	if in.scope.kind == testScope {
		return false
	}
	for i := s.from; i < s.to; i = p.step(i) {
		t := &p.tokens[i]
		switch {
		case t.is(controlKeyword) && i == s.from:
			return false
		case t.is(classKeyword) && !p.isMember(i) && p.at(i+1).kind == word && !p.at(i+1).is(functionKeyword):
			return p.class(start, annotations, s, i+1, in)
		case t.is(functionKeyword):
			return p.function(start, annotations, s, p.functionName(i, s.to), in)
		case t.text == "(" && p.isSignature(i, s):
			return p.function(start, annotations, s, i-1, in)
		case t.text == "=" || t.text == ":=":
			return p.isFunctionValue(i+1) && p.function(start, annotations, s, i-1, in)
		case t.text == "{" || t.kind == text:
			i = s.to
		}
	}
	// Dart's annotations for a whole file stand before its first directive.
	if in.scope.kind == fileScope && listed("library import", p.at(s.from).text) {
		p.annotate(in.scope, annotations)
	}
	return false
}

// functionName steps over a receiver or type parameters. It returns 0 for a function without a name.
func (p *parser) functionName(keyword, limit int) int {
	name := 0
	for i := keyword + 1; i < limit; i = p.step(i) {
		switch t := p.at(i); {
		case t.kind == word || t.kind == text:
			name = i
			if p.at(i+1).text != "." && p.at(i-1).text != "<" {
				return name
			}
		case t.text == "(" && p.at(p.next(i)+1).text != "(", t.text == "{":
			return 0
		}
	}
	return name
}

// isSignature reports whether the parenthesis at i holds the parameters of a function that has no keyword.
func (p *parser) isSignature(i int, s span) bool {
	name := p.at(i - 1)
	if p.functionKeywords != "" || name.kind != word || name.is(controlKeyword) || p.at(i-2).text == "." {
		return false
	}
	isCall := i-1 == s.from || p.at(i-2).text == ")"
	isMacro := isCall && p.roleAt(i-1) != 0
	if isMacro || p.at(i-2).text == "new" {
		return false
	}
	after := p.next(i)
	for ; after < s.to; after = p.step(after) {
		if t := p.at(after); t.kind != word && t.text != "," && t.text != "." {
			return t.text == "{" || t.text == "=>"
		}
	}
	return false
}

func (p *parser) isFunctionValue(i int) bool {
	if p.at(i).text == "async" {
		i++
	}
	isArrow := p.at(i).text == "(" && p.at(p.next(i)).text == "=>"
	return isArrow || p.at(i).is(functionKeyword)
}

func (p *parser) class(start int, annotations []span, s span, name int, in place) bool {
	last := p.at(s.to - 1)
	if last.text == ";" {
		last = p.at(s.to - 2)
	}
	// Kotest's tests are an argument of the base class's constructor.
	bodyIsArgument := last.text == ")" && p.stringTests
	if last.text != "}" && !bodyIsArgument {
		// Rust's `#[cfg(test)] mod name;` is what brings a file of tests in.
		declaresTests := p.inlineTests && p.has(span{start, s.from}, "test")
		if declaresTests {
			in.scope.rows = append(in.scope.rows, p.piece(s))
		}
		return declaresTests
	}
	group := p.open(groupScope, p.at(name).text, span{start, s.to}, name+1, in)
	p.annotate(group, annotations)
	modifiers := span{s.from, name}
	p.markHidden(group, modifiers)
	group.abstract = p.has(modifiers, "abstract")
	group.markedTestClass = p.annotatedWith(annotations, "*TestClass")
	// JUnit passes over a class inside another, unless it is static or marked as nested.
	isInner := p.testAnnotations == junitTests && in.scope.kind == groupScope && !p.has(modifiers, "static abstract")
	needsMark := !p.stringTests || p.has(modifiers, "inner")
	if isInner && needsMark && len(annotations) == 0 {
		group.marks = append(group.marks, mark{kind: gate.TestNotCollected, span: span{s.from, name + 1}})
	}
	inside := place{scope: group, closureEnd: s.to}
	p.expression(span{name + 1, s.to}, inside)
	return true
}

func (p *parser) markHidden(s *scope, modifiers span) {
	if p.hiddenModifiers != "" && p.has(modifiers, p.hiddenModifiers) {
		s.marks = append(s.marks, mark{kind: gate.TestNotCollected, span: span{modifiers.from, modifiers.to + 1}})
	}
}

func (p *parser) function(start int, annotations []span, s span, name int, in place) bool {
	if name <= 0 || name < s.from {
		return false
	}
	title := unquote(p.at(name).text)
	body := span{name + 1, s.to}
	isAutomatic := p.blocks == indentedBlocks && p.has(span{start, s.from}, "autouse")
	if isAutomatic || listed(hookFunctions, title) || p.annotatedWith(annotations, hookAnnotations) {
		p.hook(title, body, in)
		return true
	}
	kind := helperScope
	if p.isTest(title, annotations, span{s.from, name}, in.scope) {
		kind = testScope
	}
	function := p.open(kind, title, span{start, s.to}, name+1, in)
	p.annotate(function, annotations)
	if kind == testScope {
		p.markHidden(function, span{s.from, name})
		p.markByName(function, span{name, name + 1})
	}
	inside := place{scope: function, closureEnd: s.to}
	for i := body.from; i < body.to; i = p.step(i) {
		// A body that is one expression reads like a statement.
		isArrow := p.at(i).text == "=>" || p.at(i).text == "="
		if isArrow && i > body.from && p.at(i+1).text != "{" {
			p.noteReturnedList(span{i + 1, body.to}, function)
			p.statement(span{i + 1, body.to}, 0, inside)
			break
		} else if p.at(i).text == "{" {
			p.expression(span{i, body.to}, inside)
			break
		}
	}
	return true
}

// hook reads set-up code as part of its class or file.
func (p *parser) hook(name string, body span, in place) {
	p.expression(body, in)
	if name != "TestMain" {
		return
	}
	// Go runs no test unless TestMain uses its parameter.
	parameter, rest := p.at(body.from+1), span{min(p.next(body.from), body.to), body.to}
	if !p.has(rest, parameter.text) {
		in.scope.marks = append(in.scope.marks, mark{kind: gate.TestNotCollected, span: span{body.from - 1, rest.from}})
	}
}

func (p *parser) isTest(name string, annotations []span, modifiers span, parent *scope) bool {
	isStatic := p.instanceTests && p.has(modifiers, "static")
	if p.annotatedWith(annotations, p.testAnnotations) {
		return !isStatic || p.testAnnotations != junitTests
	}
	// XCTest collects by name only in a subclass, which an extension may be of.
	hasNoBase := p.instanceTests && p.at(parent.body).text == "{" && p.at(parent.body-2).text != "extension"
	if isStatic || hasNoBase {
		return false
	}
	isExample := strings.HasSuffix(parent.name, "Spec") && listed(p.specFunctions, name)
	isNamed := isExample || listed(p.testFunctions, name)
	if parent.kind == helperScope || !parent.testCode || !isNamed {
		return false
	}
	// JUnit collects by name only in a subclass of TestCase, so there a lost annotation is a lost test.
	if p.testAnnotations == junitTests {
		return p.has(span{parent.body, min(parent.body+8, parent.to)}, "*TestCase") && !p.has(modifiers, "private")
	}
	return !p.annotatedWith(annotations, "fixture property")
}

func (p *parser) markByName(s *scope, header span) {
	for i := header.from; i < header.to; i++ {
		t := p.at(i)
		for _, marked := range markedNames {
			if p.preprocessor && strings.Contains(t.text, marked.part) {
				s.marks = append(s.marks, mark{kind: marked.kind, span: header})
			}
		}
	}
	switch {
	case p.stringTests && strings.HasPrefix(s.name, "!"):
		s.marks = append(s.marks, mark{kind: gate.TestSkipped, span: header})
	case p.stringTests && strings.HasPrefix(s.name, "f:"):
		s.marks = append(s.marks, mark{kind: gate.TestFocused, span: header})
	}
}

// markUncollected finds the tests that a runner passes over although they look like any other.
func (p *parser) markUncollected() {
	if !p.redefinitionWins {
		return
	}
	mentions := map[*symbol]int{}
	for i := range p.tokens {
		if t := &p.tokens[i]; t.kind == word && isUpper(t.text[0]) {
			mentions[t.symbol]++
		}
	}
	latest := map[uint64]*scope{}
	for _, s := range p.scopes[1:] {
		name := span{s.body - 1, s.body}
		if s.kind == testScope && p.at(name.from-1).is(functionKeyword) {
			if earlier := latest[s.fullName]; earlier != nil && earlier.parent == s.parent {
				earlier.marks = append(earlier.marks, mark{kind: gate.TestNotCollected, span: span{name.from - 1, name.to}})
			}
			latest[s.fullName] = s
		}
		// A class that nothing inherits from, and that inherits from nothing, is collected only by its name.
		hasNoBase := p.at(s.body).text == "{" || listed(") object", p.at(s.body+1).text)
		standsAlone := s.kind == groupScope && hasNoBase && mentions[p.at(name.from).symbol] <= 1
		if standsAlone && p.testClasses != "" && !listed(p.testClasses, s.name) {
			s.marks = append(s.marks, mark{kind: gate.TestNotCollected, span: span{name.from - 1, name.to}})
		}
	}
}
