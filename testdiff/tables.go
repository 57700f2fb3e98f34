package testdiff

import (
	"hash/maphash"
	"strings"
)

// list is a list literal with a name. It is a table of cases if its name says so, or if tests loop over it.
type list struct {
	scopedName
	content span
}

type scopedName struct {
	scope *scope
	name  string
}

// noteList keeps the list that a statement assigns or returns.
func (p *parser) noteList(s span, in place) {
	if p.at(s.from).text == "return" {
		p.noteReturnedList(span{s.from + 1, s.to}, in.scope)
		return
	}
	name := 0
	for i := s.from; i < s.to; i = p.step(i) {
		t := &p.tokens[i]
		if t.text == ":" && name == 0 {
			name = i - 1
		}
		isProperty := t.text == "=>" && p.annotation == "["
		if !p.isAssignment(i) && !isProperty {
			continue
		}
		if name == 0 {
			name = i - 1
		}
		for p.at(name).text == "]" {
			name = int(p.at(name).pair) - 1
		}
		if p.at(name).text == "__test__" && p.at(i+1).text == "False" {
			p.addMark(in.scope, markOf("skip"), s, span{}, "")
		}
		if content, ok := p.listIn(span{i + 1, s.to}); ok {
			p.lists = append(p.lists, list{scopedName{in.scope, p.at(name).text}, content})
		}
		return
	}
}

func (p *parser) noteReturnedList(value span, function *scope) {
	if function.kind != helperScope {
		return
	}
	if content, ok := p.listIn(value); ok {
		p.lists = append(p.lists, list{scopedName{function, function.name}, content})
	}
}

// listIn finds the content of an expression's last list literal.
func (p *parser) listIn(s span) (content span, ok bool) {
	for i := s.from; i < s.to; i = p.step(i) {
		t, last := &p.tokens[i], p.at(i-1)
		if t.is(functionKeyword) || t.text == "=>" {
			break
		}
		isOperand := last.kind == word || last.kind == closing
		followsOperand := i > s.from && isOperand && !last.is(operatorKeyword)
		switch t.text {
		case "[":
			if !followsOperand {
				content, ok = p.inside(i), true
			}
		case "{":
			if !p.bareCalls || !followsOperand {
				content, ok = p.inside(i), true
			}
		case "(":
			isTuple := !followsOperand && p.blocks == indentedBlocks
			if isTuple || listed("*Of of asList array", last.text) {
				content, ok = p.inside(i), true
			}
		}
	}
	return content, ok
}

// noteIteration records that tests or checks run once for each item of what a span names or lists.
func (p *parser) noteIteration(source span, in *scope) {
	if p.at(source.from).is(loopKeyword) {
		if source.from++; p.at(source.from).text == "(" && p.next(source.from) == source.to {
			source = p.inside(source.from)
		}
		for i := source.from; i < source.to; i = p.step(i) {
			if listed("in of range :", p.at(i).text) {
				source.from = i + 1
				break
			}
		}
	}
	if content, ok := p.listIn(source); ok {
		p.addRows(in, content)
		return
	}
	p.noteNames(source, in)
}

func (p *parser) noteNames(s span, in *scope) {
	const mostNames = 12
	for i := s.from; i < min(s.to, s.from+mostNames); i++ {
		t := p.at(i)
		if t.kind != word && t.kind != text {
			continue
		}
		for each := in; each != nil && !p.iterated[scopedName{each, unquote(t.text)}]; each = each.parent {
			p.steps++
			p.iterated[scopedName{each, unquote(t.text)}] = true
		}
	}
}

// noteCases records the cases that an annotation or a modifier gives a test.
func (p *parser) noteCases(test *scope, name string, whole, arguments span) {
	switch {
	case listed(caseAnnotations, name) && arguments.from < arguments.to:
		test.rows = append(test.rows, p.piece(whole))
	case listed(tableAnnotations, name):
		items := p.items(arguments)
		// pytest's first argument names the columns.
		if name == "parametrize" && len(items) > 1 {
			items = items[1:]
		}
		for _, item := range items {
			if p.at(item.from).text == "textBlock" && item.from+2 < item.to {
				p.noteTextRows(test, item.from+2, ",")
			}
			if content, ok := p.listIn(item); ok {
				p.addRows(test, content)
				return
			}
			p.noteNames(item, test)
		}
		// Named arguments are settings, such as the delimiter.
		if listed("CsvSource each", name) && len(items) > 1 && !p.isAssignment(arguments.from+1) {
			p.addRows(test, arguments)
		}
	case listed("*Source MemberData DynamicData DataProvider", name):
		p.noteNames(arguments, test)
	}
}

// noteTextRows records each line of a table in a literal, as Jest and JUnit have. A line with cells holds the sign.
func (p *parser) noteTextRows(test *scope, literal int, sign string) {
	for line := range strings.Lines(p.at(literal).text) {
		if cells := strings.Join(strings.Fields(line), ""); strings.Contains(cells, sign) {
			test.rows = append(test.rows, piece{span{literal, literal + 1}, maphash.String(idSeed, cells)})
		}
	}
}

func (p *parser) addRows(s *scope, content span) {
	if !s.testCode {
		return
	}
	p.steps += content.to - content.from
	for i := content.from; i < content.to; i = p.next(i) {
		// A comprehension lists no cases.
		if p.blocks == indentedBlocks && p.at(i).text == "for" {
			return
		}
	}
	for _, item := range p.items(content) {
		if !p.exhausted() {
			s.rows = append(s.rows, p.piece(item))
		}
	}
}

func (p *parser) resolveTables() {
	for _, l := range p.lists {
		isTable := p.iterated[l.scopedName] || hasWord(l.name, tableWords)
		if isProvider := l.scope.kind == helperScope && l.scope.name == l.name; isProvider {
			isTable = p.iterated[scopedName{l.scope.parent, l.name}] || hasWord(l.name, providerWords)
		}
		if isTable && !hasWord(l.name, expectedWords) {
			p.addRows(l.scope, l.content)
		}
	}
}
