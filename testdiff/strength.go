package testdiff

import (
	"slices"
	"strconv"
	"strings"
)

// customHelper is the name of the project's own helper that a check calls, which may check any number of things.
// It is nil for a framework's assertion, and for a helper that the file declares.
func (o *outline) customHelper(c *check) *token {
	if c.helper != nil || c.inverted {
		return nil
	}
	var callee *token
	for i := c.from; i < c.to; i = o.next(i) {
		if o.roleAt(i)&(asserts|mayAssert) != 0 {
			callee = o.at(i)
			break
		}
		if callee == nil && o.at(i).kind == word && o.at(i+1).text == "(" {
			callee = o.at(i)
		}
	}
	if callee == nil {
		return nil
	}
	if _, vocabulary := callee.means(); vocabulary {
		return nil
	}
	return callee
}

// strictness is how few values an assertion accepts.
type strictness int

const (
	unknownStrictness strictness = iota
	acceptsAnything
	acceptsRange
	acceptsOne
)

// matcher is what an assertion's own words and operators say, leaving out those of its operands.
type matcher struct {
	means meaning
}

func (l located) matcher() matcher {
	var result matcher
	o, depth := l.in.file, 0
	// The "in" of a comprehension compares nothing.
	inLoop := false
	for i := l.from; i < l.to; i++ {
		t := o.at(i)
		m, vocabulary := t.means()
		switch {
		case t.kind == opening:
			depth++
		case t.kind == closing:
			depth--
		case depth > 1 && m&(approximate|present) == 0, o.isAnyType(i):
		case l.inverted && o.callsCodeUnderTest(i):
			i = o.next(i+1) - 1
		case t.kind == punctuation:
			result.means |= operatorMeaning(o, i, l.inverted)
		case t.text == "for", t.text == "in" && inLoop:
			inLoop = t.text == "for"
		case t.text == "in" && l.in.file.blocks == indentedBlocks:
			result.means |= partial
		case t.kind == word && o.takesExpectedValue(i):
			result.means |= m | exact
		case listed("assertIn assertIsString assertIsInt assertIsBool", t.text):
			result.means |= partial
		case vocabulary && o.at(i+1).text == "(", vocabulary && !o.isSubject(i), t.calls != nil:
			result.means |= m
		case t.kind == word && depth == 0 && o.isMember(i) && o.blocks != indentedBlocks && !l.inverted:
			result.means |= m
		}
	}
	return result
}

// callsCodeUnderTest knows a call that is not a framework's, and whose arguments therefore say nothing of a check.
func (o *outline) callsCodeUnderTest(i int) bool {
	t := o.at(i)
	_, vocabulary := t.means()
	return t.kind == word && !vocabulary && t.calls == nil && t.keyword == 0 && o.at(i+1).text == "("
}

// takesExpectedValue knows the matchers that ask for one value without a word such as "equal" in their name.
func (o *outline) takesExpectedValue(i int) bool {
	name, following := o.at(i).text, o.at(i+1)
	if name == "expect" && following.text == "(" {
		// Dart's expect(actual, 7).
		last := int(following.pair) - 1
		return o.at(last).isLiteral() && o.at(last-1).text == "," && !o.isMember(last+3)
	}
	const matchers = "toBe Be ShouldBe shouldBe be is toHaveLength toHaveCount hasSize HaveCount HaveLen Len assertCount"
	isCalled := following.text == "(" && o.at(i+2).kind != closing
	hasOperand := isCalled || following.isLiteral()
	return hasOperand && listed(matchers, name)
}

func operatorMeaning(o *outline, i int, inverted bool) meaning {
	equal, unequal := exact, exact|negation
	if inverted {
		equal, unequal = unequal, equal
	}
	switch o.at(i).text {
	case "==", "===":
		return equal
	case "!=", "!==":
		return unequal
	case "<=", ">=", "=~":
		return partial
	case "<", ">":
		// With a space before it, it is no bracket round a type.
		if offset := o.at(i).offset; offset > 0 && o.source[offset-1] == ' ' && o.at(i+1).text != "<" {
			return partial
		}
	}
	return 0
}

func (m matcher) strictness() strictness {
	negated := m.means&negation != 0
	switch {
	case m.means&throws != 0:
		return unknownStrictness
	case negated && m.means&absent != 0, !negated && m.means&present != 0 && m.means&(exact|partial) == 0:
		return acceptsAnything
	case m.means&(partial|approximate) != 0, negated && m.means&exact != 0:
		return acceptsRange
	case m.means&exact != 0:
		return acceptsOne
	case m.means&^(filler|truth) == 0:
		return acceptsAnything
	default:
		return unknownStrictness
	}
}

// isLooser reports whether an assertion plainly accepts more than the one that it replaces.
func isLooser(before, after located) bool {
	if before.helper != nil || after.helper != nil || after.possible || before.guard {
		return false
	}
	if saysCountInWords(before, after) {
		return false
	}
	had, has := before.features(), after.features()
	if lostAny := had.shared(has) < len(had); lostAny && (settlesForKind(before, after) || onlyCounts(before, after)) {
		return true
	}
	// A check of something else is another check, however loose.
	isBareFlag := after.inverted && len(has) == 0
	hasOtherSubject := isBareFlag || len(has.names().without(had)) > 0
	if hasOtherSubject && !addsAlternative(before, after) && !widensTolerance(before, after) {
		return false
	}
	was, is := before.matcher(), after.matcher()
	switch {
	case addsAlternative(before, after), widensTolerance(before, after), dropsLink(before, after):
		return true
	case was.means&negation == is.means&negation && ignoresArguments(before, after):
		// To forbid a call with any arguments is to forbid more.
		return was.means&negation == 0 || before.inverted
	case was.means&is.means&throws != 0:
		sameSense := was.means&negation == is.means&negation
		return sameSense && len(has.without(had)) == 0 && expectsLessOfError(before, after)
	case was.means&(absent|falsehood|truth) != 0 && was.means&partial == 0 && len(had.values()) == 0:
		// The opposite of nil, empty, true or false is a changed expectation. Both true and false are defined.
		return was.means&absent == 0 && after.in.file.has(after.span, "toBeDefined") && was.means&present == 0
	case is.strictness() == unknownStrictness || after.in.file.customHelper(after.check) != nil:
		return false
	case is.strictness() == acceptsAnything:
		return was.strictness() > acceptsAnything && saysLess(before, after)
	case becameMatcher(before, after):
		return false
	default:
		return is.strictness() < was.strictness() && was.means&negation == 0
	}
}

// becameMatcher knows a comparison with true, or of a value's type, respelled as the matcher that asks the same.
func becameMatcher(before, after located) bool {
	lost := func(words string) bool {
		return before.in.file.has(before.span, words) && !after.in.file.has(after.span, words)
	}
	keepsValues := len(before.features().values().without(after.features())) == 0
	wasCondition := keepsValues && lost("true True")
	wasType := after.asksForKind() && lost("typeof getClass get_class")
	return wasCondition || wasType
}

// countsInWords pairs comparisons of a count with the words that say the same. Any check can say "more than none".
var countsInWords = []struct{ operator, count, words string }{
	{"== === ( ,", "0", "empty"},
	{"== === ( ,", "1", "once single"},
	{">", "0", ""},
}

// saysCountInWords knows `calls == 1` respelled as "called once", and its like.
func saysCountInWords(before, after located) bool {
	o := before.in.file
	isCount := o.mentions(before.span, sizeWords) && len(before.features().values()) == 1
	isWords := len(after.features().values()) == 0 && !after.in.file.mentions(after.span, "defined")
	if !isCount || !isWords || before.inverted || before.matcher().means&negation != after.matcher().means&negation {
		return false
	}
	for i := before.from + 1; i < before.to; i++ {
		for _, row := range countsInWords {
			if o.at(i).text == row.count && listed(row.operator, o.at(i-1).text) {
				return row.words == "" || after.in.file.mentions(after.span, row.words)
			}
		}
	}
	return false
}

// saysLess reports whether a check has lost names or values, and gained none.
func saysLess(before, after located) bool {
	had, has := before.in.file.appendFeatures(nil, before.span), after.in.file.appendFeatures(nil, after.span)
	return len(has) < len(had) && len(after.features().without(before.features())) == 0
}

// onlyCounts knows a list of expected values that has given way to their number.
func onlyCounts(before, after located) bool {
	if !after.in.file.mentions(after.span, sizeWords) || before.in.file.mentions(before.span, sizeWords) {
		return false
	}
	had, has := before.features(), after.features()
	// The one name that is new is the word for counting.
	sameSubject := len(has.names().without(had)) <= 1 && has.names().shared(had) > 0
	return sameSubject && before.matcher().strictness() == acceptsOne && len(had.values()) > 1 && len(has.values()) == 1
}

// addsAlternative knows `assert x == 1 or x == 2`.
func addsAlternative(before, after located) bool {
	operator := "or ||"
	if after.inverted {
		operator = "&&"
	}
	const alternatives = "or || &&"
	return before.inverted == after.inverted && after.joinsWith(operator) &&
		!before.in.file.has(before.span, alternatives) && before.features().coverage(after.features()) == 1
}

// joinsWith looks for an operator in a check, but not among the arguments of the code under test.
func (l located) joinsWith(operators string) bool {
	o := l.in.file
	for i := l.from; i < l.to; i++ {
		t := o.at(i)
		if t.kind != text && listed(operators, t.text) {
			return true
		}
		if o.callsCodeUnderTest(i) {
			i = o.next(i+1) - 1
		}
	}
	return false
}

// widensTolerance knows an approximate comparison in which only the last number has changed, for the worse.
func widensTolerance(before, after located) bool {
	a, b := before.in.file, after.in.file
	if before.to-before.from != after.to-after.from {
		return false
	}
	changed, last := -1, -1
	for i := range before.to - before.from {
		if a.at(before.from+i).kind == number {
			last = i
		}
		if a.at(before.from+i).id != b.at(after.from+i).id {
			if changed >= 0 {
				return false
			}
			changed = i
		}
	}
	at := before.from + changed
	isOnlyArgument := a.at(at-1).text == "(" && !hasWord(a.at(at-2).text, "within offset")
	if changed < 0 || changed != last || isOnlyArgument || !a.mentions(before.span, toleranceWords) {
		return false
	}
	was, errWas := strconv.ParseFloat(strings.TrimRight(a.at(at).text, "fFdDm"), 64)
	is, errIs := strconv.ParseFloat(strings.TrimRight(b.at(after.from+changed).text, "fFdDm"), 64)
	if errWas != nil || errIs != nil {
		return false
	}
	if a.has(before.span, "toBeCloseTo places decimal") {
		return is < was
	}
	return is > was && was < 1
}

const toleranceWords = "rtol atol allclose close near approx approximately delta epsilon within accuracy tolerance places"

// dropsLink knows a chain of matchers that has lost one, as from isNotNull().hasSize(3) to isNotNull().
func dropsLink(before, after located) bool {
	had, has := before.links(), after.links()
	if len(has) >= len(had) {
		return false
	}
	dropped := difference(had, has, func(p *piece) uint64 { return p.fingerprint })
	isMatcher := func(link *piece) bool {
		name := before.in.file.at(link.from).text
		converts := listed("toString toList toArray to_* withFailMessage withMessage", name)
		isCall := link.to > link.from+1
		return isCall && !converts && listed("is* has* contains* and* And with* With* assert* expect* to* Have* "+
			"Be* by", name)
	}
	return len(dropped) == len(had)-len(has) && slices.ContainsFunc(dropped, isMatcher)
}

// links splits a chain at its own dots.
func (l located) links() []piece {
	var links []piece
	o, start := l.in.file, l.from
	for i := l.from; i < l.to; i = o.next(i) {
		if o.isMember(i + 1) {
			links, start = append(links, o.piece(span{start, i})), i+1
		}
	}
	return append(links, o.piece(span{start, l.to}))
}

// expectsLessOfError knows an expected error that has lost its message, or its type for the most general one.
func expectsLessOfError(before, after located) bool {
	const generalErrors = "Exception BaseException Throwable StandardError Error"
	// A check that has grown named no error before.
	grew := after.to-after.from > before.to-before.from
	if !grew && after.in.file.has(after.span, generalErrors) && !before.in.file.has(before.span, generalErrors) {
		return true
	}
	return len(before.features().without(after.features())) > 0 && len(after.features().values()) == 0 &&
		before.to-before.from > after.to-after.from && before.in.file.endsAlike(before.span, after)
}

// endsAlike reports whether the shorter check is the longer one with one run of tokens left out.
func (o *outline) endsAlike(longer span, shorter located) bool {
	other, length := shorter.in.file, shorter.to-shorter.from
	prefix := 0
	for prefix < length && o.at(longer.from+prefix).id == other.at(shorter.from+prefix).id {
		prefix++
	}
	for i := 1; i <= length-prefix; i++ {
		if o.at(longer.to-i).id != other.at(shorter.to-i).id {
			return false
		}
	}
	// What is left out must be a whole argument, and one of the matcher, not of the code under test.
	if rest := length - prefix; rest > 0 && !listed(", ) as", o.at(longer.to-rest).text) {
		return false
	}
	depth := 0
	for i := longer.from; i < longer.from+prefix; i++ {
		if kind := o.at(i).kind; kind == opening {
			depth++
		} else if kind == closing {
			depth--
		}
	}
	return depth <= 1
}
