package testdiff

import (
	"slices"
	"strings"
)

// longestTrivial bounds, in tokens, the assertions that are looked at for being trivial.
const longestTrivial = 120

// isTrivial knows an assertion that cannot fail: a constant one, x equals x, or anything "or true".
func (o *outline) isTrivial(c *check) bool {
	if c.helper != nil || c.to-c.from > longestTrivial {
		return false
	}
	return o.isConstant(c) || o.hasTrueAlternative(c) || o.comparesWithItself(c) || o.assertsTuple(c)
}

// assertsTuple knows Python's `assert (x == 1, "why")`, where the brackets make a tuple, which is always true.
func (o *outline) assertsTuple(c *check) bool {
	brackets := c.from + 1
	isWhole := o.at(brackets).text == "(" && o.next(brackets) == c.to
	if o.blocks != indentedBlocks || o.at(c.from).text != "assert" || !isWhole {
		return false
	}
	for i := brackets + 1; i < c.to; i = o.next(i) {
		if o.at(i).text == "," {
			return true
		}
	}
	return false
}

// isConstant knows an assertion about nothing but literals, such as assert(true) or expect(1).toBe(1).
func (o *outline) isConstant(c *check) bool {
	// RSpec's `should eq 3` has a subject that it does not name.
	implicitSubject := o.bareCalls && strings.HasPrefix(o.at(c.from).text, "should")
	if c.helper != nil || c.guard || implicitSubject || c.to-c.from > longestTrivial {
		return false
	}
	var constants []uint64
	for i := c.from; i < c.to; i++ {
		t := o.at(i)
		_, vocabulary := t.means()
		isName := t.kind == word && !vocabulary
		interpolates := t.kind == text && strings.Contains(t.text, "{")
		// The code under test may have a name such as verify.
		callsSubject := t.calls != nil && o.at(i-1).text == "(" && o.at(i+1).text == "("
		if isName || interpolates || callsSubject || o.isSubject(i) {
			return false
		}
		if t.isLiteral() || t.isConstant {
			constants = append(constants, t.id)
		}
	}
	alwaysFails := len(constants) == 2 && constants[0] != constants[1] && o.has(c.span, "==")
	return len(constants) > 0 && !alwaysFails
}

const constantWords = "true True TRUE false False FALSE nil null None undefined nullptr NULL"

func (o *outline) hasTrueAlternative(c *check) bool {
	for i := c.from + 1; i < c.to && !c.inverted; i++ {
		if text := o.at(i).text; text != "true" && text != "True" {
			continue
		}
		hasOr := listed("or ||", o.at(i-1).text) || listed("or ||", o.at(i+1).text)
		if isCompared := listed("== === != !== is", o.at(i-1).text); hasOr && !isCompared {
			return true
		}
	}
	return false
}

// isSubject knows a word of the vocabulary that is used as a variable, as in assert(ok) or assert(value).
func (o *outline) isSubject(i int) bool {
	t, following := o.at(i), o.at(i+1)
	if t.kind != word || t.calls != nil || o.isMember(i) || t.is(selfKeyword|operatorKeyword) {
		return false
	}
	m, _ := t.means()
	callsMatcher := following.text == "(" && m&^(exact|filler|truth|negation) == 0
	if callsMatcher || t.isConstant || t.text == "t" {
		return false
	}
	isLibrary := o.isMember(i+2) && isUpper(t.text[0])
	isMatcher := listed("be be_* raise_* eq eql equal is isTrue isFalse isNotNull isNull anything try", t.text)
	return !isLibrary && !isMatcher
}

// comparesWithItself reports whether both sides of an equality are the same code.
func (o *outline) comparesWithItself(c *check) bool {
	// The operands are what stands between brackets, commas and the operator.
	var operands []uint64
	var collect func(s span, depth int)
	collect = func(s span, depth int) {
		start := s.from
		for i := s.from; i <= s.to; i = o.next(i) {
			t := o.at(i)
			divides := i == s.to || dividesOperands(t.text)
			if depth == 0 && t.text == "(" && o.isMatcherWord(i-1) {
				collect(o.inside(i), 1)
				start = o.next(i)
			} else if divides {
				if start < i && !o.isMember(start+1) {
					operands = append(operands, o.fingerprint(span{start, i}))
				}
				start = i + 1
			}
		}
	}
	collect(c.span, 0)
	if len(slices.Compact(operands)) == len(operands) {
		return false
	}
	m := located{c, &scope{file: o}}.matcher()
	return m.means&exact != 0 && m.means&negation == 0
}

func dividesOperands(text string) bool {
	switch text {
	case ",", "==", "===", "!=", "assert", "assert_equal", "if", "eq", "shouldBe":
		return true
	default:
		return false
	}
}

func (o *outline) isMatcherWord(i int) bool {
	_, vocabulary := o.at(i).means()
	return vocabulary || o.at(i).calls != nil || o.at(i).text == "!"
}
