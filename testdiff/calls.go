package testdiff

import (
	"slices"
	"strings"

	"github.com/madebook/madebook/gate"
)

// call is a statement that calls a function and drops its result, or an annotation.
type call struct {
	span
	name int
	in   place
}

func (o *outline) isMember(i int) bool {
	t := o.at(i - 1)
	return t.text == "." || t.text == "->" || t.text == "::" || t.text == "?." || t.text == "&."
}

// receiver is the name that the word at i is called on; nothing if there is none.
func (o *outline) receiver(i int) *token {
	if !o.isMember(i) {
		return &nothing
	}
	t := o.at(i - 2)
	// Java's "->" starts a function.
	if o.at(i-1).text == "->" && o.annotation == "@" {
		return &nothing
	}
	if t.kind == closing {
		if callee := o.at(int(t.pair) - 1); callee.kind == word {
			return callee
		}
	}
	return t
}

// roleAt says what the word at i means, given its receiver.
func (o *outline) roleAt(i int) role {
	t := o.at(i)
	if t.calls == nil {
		return 0
	}
	receiver := o.receiver(i)
	plain := receiver == &nothing || receiver.is(selfKeyword) || receiver.text == "ginkgo"
	receiverName := receiver.text
	if o.testers[receiver.symbol] {
		receiverName = "t"
	}
	var roles role
	for _, pattern := range t.calls {
		unqualified := pattern.receivers == nil && plain
		if unqualified || fitsAny(pattern.receivers, receiverName) {
			roles |= pattern.role
		}
	}
	return roles
}

// findTesters looks for `name *testing.T` and `name testing.TB`.
func (o *outline) findTesters() {
	if !o.onlyTestFiles {
		return
	}
	o.testers = map[*symbol]bool{}
	for i := range o.tokens {
		if o.tokens[i].text != "testing" || !listed("T TB B F", o.at(i+2).text) {
			continue
		}
		name := o.at(i - 1)
		if name.text == "*" {
			name = o.at(i - 2)
		}
		if name.kind == word {
			o.testers[name.symbol] = true
		}
	}
}

func (o *outline) isTester(i int) bool {
	isUsualName := o.onlyTestFiles && o.at(i).text == "t"
	return isUsualName || o.testers[o.at(i).symbol]
}

// chainStart finds the start of a chain of names, members and calls, such as a.b(c).d, from a word in it.
func (p *parser) chainStart(i, limit int) int {
	for i > limit && p.isMember(i) && p.receiver(i) != &nothing {
		p.steps++
		for i -= 2; i > limit && p.at(i).kind == closing; {
			opener := int(p.at(i).pair)
			if before := p.at(opener - 1); before.kind != word && before.kind != closing {
				return max(opener, limit)
			}
			i = opener - 1
		}
	}
	return max(i, limit)
}

// chainEnd finds the end of that chain, and whether it calls anything.
func (p *parser) chainEnd(i, limit int) (end int, calls bool) {
	for i++; i < limit; i = p.step(i) {
		t := &p.tokens[i]
		switch {
		case t.kind == opening:
			calls = calls || t.text != "["
		case t.text == "<" && p.typeArgumentsEnd(i) > i:
			i = p.typeArgumentsEnd(i) - 1
		case t.text == "!", p.isMember(i + 1), p.isMember(i):
		default:
			return i, calls
		}
	}
	return limit, calls
}

// typeArgumentsEnd steps over <T, U> before a call's arguments. It stays at i for a comparison.
func (p *parser) typeArgumentsEnd(i int) int {
	const longest = 60
	depth := 0
	for j, n := i, 0; p.at(i).text == "<" && j < len(p.tokens) && n < longest; j, n = p.next(j), n+1 {
		switch t := p.at(j); {
		case t.text == "<":
			depth++
		case t.text == ">":
			if depth--; depth == 0 && p.at(j+1).kind == opening {
				return j + 1
			}
		case t.kind == closing || t.text == ";" || depth == 0:
			return i
		}
	}
	return i
}

// call records what the word at i does in its statement. It returns true if that is a check.
func (p *parser) call(i int, statement span, outermost bool, in place) bool {
	roles := p.roleAt(i)
	following := p.at(i + 1)
	if roles == 0 || p.isAssignment(i+1) || following.text == ":" || p.at(i-1).is(functionKeyword) {
		return false
	}
	end, calls := p.chainEnd(i, statement.to)
	chain := span{p.chainStart(i, statement.from), end}
	direct := following.text == "(" || following.text == "{" || following.text == "!" || p.typeArgumentsEnd(i+1) > i+1
	bare := outermost && p.needsNoParentheses(i, statement)
	resultUnused := outermost && p.startsWith(statement, chain.from)
	if bare || resultUnused {
		chain = statement
	}
	called := direct || bare
	isMethodDefinition := p.at(end-1).text == "}" && p.regexLiterals && !p.bareCalls
	// As in expect.any(Number) and Assert.Ignore(), the member may be no assertion.
	memberDecides := listed(helperMembers, p.at(i+2).text) || p.roleAt(i+2)&(skips|fails) != 0
	isHelperMember := p.isMember(i+2) && memberDecides
	switch {
	case roles&(skips|focuses|expectsFailure|exits) != 0:
		p.markCall(i, roles, statement, called && !isMethodDefinition, in)
	case roles&fails != 0 && called:
		return p.failure(chain, in)
	case roles&declaresCase != 0 && called:
		in.scope.rows = append(in.scope.rows, p.piece(chain))
	case roles&listsCases != 0 && following.text == "(":
		p.addRows(in.scope, p.inside(i+1))
	case roles&asserts != 0 && !isHelperMember:
		isUsed := calls || bare
		return isUsed && p.addCheck(check{piece: piece{span: chain}, possible: p.isStub(i, chain)}, in)
	case roles&mayAssert != 0 && resultUnused && called:
		// Only a name that is plainly a check is missed when it goes: page.check() ticks a box.
		words := wordsOf(p.at(i).text)
		isMethod := p.receiver(i) != &nothing && !p.receiver(i).is(selfKeyword)
		isVague := isMethod && len(words) == 1
		preparesTest := listed("require ensure", words[0])
		return p.addCheck(check{piece: piece{span: chain}, possible: isVague || preparesTest}, in)
	}
	return false
}

// isStub knows PHPUnit's expectation of a call that is there to answer it, or that allows any number of calls.
func (p *parser) isStub(name int, chain span) bool {
	if p.at(name).text != "expects" {
		return false
	}
	for i := name; i < chain.to; i = p.step(i) {
		if listed("willReturn willReturnMap willReturnSelf", p.at(i).text) {
			return true
		}
	}
	return p.at(name+4).text == "any"
}

// needsNoParentheses knows Ruby's calls, keywords such as assert and yield, and Kotlin's infix matchers.
func (p *parser) needsNoParentheses(i int, statement span) bool {
	t, following := p.at(i), p.at(i+1)
	switch {
	case p.bareCalls:
		return p.at(i-1).text != ":" && p.startsWith(statement, p.chainStart(i, statement.from))
	case t.text == "assert" || t.text == "yield":
		return i == statement.from && following.text != "." && following.text != ","
	case t.text == "should" && p.isMember(i):
		return true
	case strings.HasPrefix(t.text, "should"):
		return p.stringTests && i > statement.from && p.at(i-1).kind != punctuation && following.kind != punctuation
	default:
		return listed(rethrowKeywords, p.at(p.chainStart(i, statement.from)-1).text)
	}
}

// startsWith reports whether nothing but words such as await and return come before i in a statement.
func (p *parser) startsWith(statement span, i int) bool {
	const mostPrefixes = 3
	if i-statement.from > mostPrefixes {
		return false
	}
	for j := statement.from; j < i; j++ {
		if !listed("await try return throw raise new # !", p.at(j).text) {
			return false
		}
	}
	return true
}

// failure records a call such as t.Fatal. Under a condition, the condition is what the test checks.
func (p *parser) failure(chain span, in place) bool {
	if in.condition == (span{}) || p.at(in.condition.from).is(handlerKeyword) {
		// A "fail" after a call that should throw, or in a handler, often goes when the code is tidied.
		return p.addCheck(check{piece: piece{span: chain}, guard: true}, in)
	}
	if checks := in.scope.checks; len(checks) > 0 && checks[len(checks)-1].span == in.condition {
		return false
	}
	condition := in.condition
	in.reach = reach{swallowed: in.swallowed}
	return p.addCheck(check{piece: piece{span: condition}, inverted: true}, in)
}

func (p *parser) addCheck(c check, in place) bool {
	if !in.scope.testCode {
		return false
	}
	c.reach, c.looped = in.reach, in.loopEnd > 0
	in.scope.checks = append(in.scope.checks, c)
	p.found++
	return true
}

func (p *parser) markCall(i int, roles role, statement span, called bool, in place) {
	kind := gate.TestSkipped
	switch {
	case roles&focuses != 0:
		kind = gate.TestFocused
	case roles&expectsFailure != 0:
		kind = gate.TestExpectedToFail
	case roles&exits != 0:
		arguments := span{i + 1, statement.to}
		if p.at(i+1).text == "(" {
			arguments = p.inside(i + 1)
		}
		if arguments.to > arguments.from && p.at(arguments.from).text != "0" {
			return
		}
	}
	isMarker := p.receiver(i).text == "mark"
	// As in reader.Skip(3).
	skipsItems := roles&skips != 0 && p.at(i+2).kind == number && p.at(i+3).text == ")" && listed("skip Skip", p.at(i).text)
	isUsed := called || isMarker
	if skipsItems || !isUsed {
		return
	}
	target := in.scope
	// `slow = pytest.mark.skipif(…)` marks only the tests that it then decorates.
	isNamed := p.isAssignment(statement.from+1) || p.at(statement.from+1).text == ":"
	if name := p.at(statement.from); isMarker && isNamed && name.text != "pytestmark" {
		if target = p.open(helperScope, name.text, statement, statement.from, in); target == in.scope {
			return
		}
	}
	condition := in.condition
	if condition == (span{}) && p.isConditionalMark(p.at(i).text, span{i + 1, statement.to}) {
		condition = statement
	}
	target.marks = append(target.marks, mark{kind: kind, span: statement, condition: condition})
}

// isConditionalMark reports whether a mark applies only sometimes, by its name or its arguments.
func (p *parser) isConditionalMark(name string, arguments span) bool {
	first := arguments.from
	if p.at(first).text == "(" {
		first++
	}
	isConstant := listed("true True false False", p.at(first).text)
	namesCondition := hasWord(name, "if skipif unless on for requires assume assumptions importorskip") && !isConstant
	return namesCondition || p.isConditional(arguments)
}

// isConditional reports whether the arguments of a mark hold code, and not only a reason.
func (p *parser) isConditional(arguments span) bool {
	p.steps += arguments.to - arguments.from
	for i := arguments.from; i < arguments.to; i++ {
		t := p.at(i)
		isLabel := p.at(i+1).text == "=" || p.at(i+1).text == ":"
		if _, vocabulary := t.means(); t.kind == word && !vocabulary && !isLabel {
			return true
		}
	}
	return false
}

// noteCall keeps a statement that may call one of the file's helpers.
func (p *parser) noteCall(s span, in place) {
	name := s.from
	for name < s.to && listed("await try return", p.at(name).text) {
		name++
	}
	for name < s.to && p.isMember(name+2) {
		name += 2
	}
	isBareCall := p.bareCalls && !p.isAssignment(name+1)
	isCalled := p.at(name+1).text == "(" || isBareCall
	if name < s.to && p.at(name).kind == word && isCalled {
		p.calls = append(p.calls, call{s, name, in})
	}
}

// resolveCalls makes a check of each call of a helper that checks, and a mark of each call of one that skips.
func (p *parser) resolveCalls() {
	helpers := map[string]*scope{}
	tests := map[string]bool{}
	for _, s := range p.scopes {
		if s.kind != helperScope {
			tests[s.name] = s.kind == testScope
			continue
		}
		if known := helpers[s.name]; known == nil || len(s.checks) > len(known.checks) {
			helpers[s.name] = s
		}
	}
	// checked gives, for a token that starts a check, that check's position in its scope, counted from one.
	checked := make([]int32, len(p.tokens)+1)
	for _, s := range p.scopes {
		for i := range s.checks {
			c := &s.checks[i]
			c.fingerprint, c.guard = p.fingerprint(c.span), c.guard || p.isErrorGuard(c)
			checked[c.from] = int32(i + 1)
		}
	}
	for _, c := range p.calls {
		s, helper := c.in.scope, helpers[p.at(c.name).text]
		if helper == s {
			continue
		}
		// Without a framework, a test runs because the program calls it.
		if s.name == "main" && tests[p.at(c.name).text] {
			s.rows = append(s.rows, p.piece(c.span))
		}
		// In Go, whatever is handed the test can skip it or fail it.
		isHandedTest := p.isTester(c.name + 2)
		skipsByName := helper == nil && isHandedTest && p.roleAt(c.name) == 0 && listed(skippingHelpers, p.at(c.name).text)
		helperSkips := helper != nil && helper.skipsCaller()
		if helperSkips || skipsByName {
			s.marks = append(s.marks, mark{kind: gate.TestSkipped, span: c.span, condition: c.span})
		}
		if at := int(checked[c.from]) - 1; at >= 0 && at < len(s.checks) && s.checks[at].from == c.from {
			s.checks[at].helper = helper
			continue
		}
		takesTest := isHandedTest && p.at(c.name+3).text == ","
		checks := helper != nil && helper.checksResults()
		if checks || takesTest {
			whole := span{c.from, p.firstClosure(c.span)}
			p.addCheck(check{piece: p.piece(whole), helper: helper, possible: !checks}, c.in)
		}
	}
}

// firstClosure is where a statement's first function body starts; its end if it has none.
func (p *parser) firstClosure(s span) int {
	for i := s.from; i < s.to; i++ {
		followsSignature := p.at(i-1).text == ")" || p.at(i-1).text == "=>" || p.bareCalls
		if p.at(i).text == "{" && followsSignature {
			return i
		}
	}
	return s.to
}

// skipsCaller leaves out a helper's own annotations, such as Rust's cfg, which only say where it exists.
func (s *scope) skipsCaller() bool {
	return slices.ContainsFunc(s.marks, func(m mark) bool { return m.kind == gate.TestSkipped && m.from >= s.body })
}

// checksResults reports whether a helper does more than make sure that its own steps worked.
func (s *scope) checksResults() bool {
	const enough = 8
	return slices.ContainsFunc(s.checks[:min(len(s.checks), enough)], func(c check) bool { return !c.guard && !c.possible })
}

// isErrorGuard knows `require.NoError(t, err)` and `if err != nil { t.Fatal(err) }`.
func (p *parser) isErrorGuard(c *check) bool {
	if c.inverted {
		return p.at(c.to-1).text == "nil" && p.at(c.to-2).text == "!=" && hasWord(p.at(c.to-3).text, "err")
	}
	const longest = 12
	short := span{c.from, min(c.to, c.from+longest)}
	expectsNil := p.has(short, "err *Err") && p.has(short, "NoErr Ok Nil NotTo ToNot ShouldNot error ifError")
	if p.has(short, "NotTo ToNot ShouldNot") {
		return expectsNil && p.has(short, "HaveOccurred")
	}
	return expectsNil || p.has(short, "NoError*")
}
