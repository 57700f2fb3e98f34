package testdiff

import (
	"strings"
	"unicode"
)

// language describes a programming language and its test frameworks to the one engine.
//
// Its lists are patterns set apart by spaces. A pattern is "name" or "receiver.name", and each side
// may list alternatives with "|". "name*" also matches a name that goes on with another word, such
// as nameOfIt or name_of_it; "name**" matches any name with that start, and "*name" any with that end.
// A pattern without a receiver matches a call with none, or one on self or this.
type language struct {
	extensions string
	syntax

	// testFiles are the names, without extension, that runners collect.
	testFiles string
	// onlyTestFiles is set when no other file can hold a test or its helper, even in a folder of tests.
	onlyTestFiles bool
	// inlineTests is set when any source file may hold tests.
	inlineTests bool

	// functionKeywords start a function. With none, a name, its parameters and a body make one.
	functionKeywords string
	// testFunctions are the names, and testAnnotations the annotations, that make a function a test.
	testFunctions, testAnnotations string
	// specFunctions are more such names, but only in a class whose own name ends in "Spec".
	specFunctions string
	// hiddenModifiers keep a runner from collecting a test or its class.
	hiddenModifiers string
	// testClasses are the names under which a class with no base class is collected. Empty means any.
	testClasses string
	// instanceTests is set when a runner passes over a static method.
	instanceTests bool
	// redefinitionWins is set when a second test of the same name silently replaces the first.
	redefinitionWins bool
	// hasAnyType is set when `any` names a type.
	hasAnyType bool
	// stringTests is set when a string and a block make a test, as in Kotest.
	stringTests bool

	// calls lists the calls that play each role, beside commonCalls.
	calls map[role]string
}

// syntax is what the lexer needs to know.
type syntax struct {
	lineComments []string
	// blockComments is set for /* */, and nestedComments where those nest.
	blockComments, nestedComments bool
	// quotes are tried in order, so a longer opening comes before a shorter one.
	quotes []quote
	// rawString reads a literal whose closing depends on its opening. It returns the length, or 0.
	rawString func(rest string) int
	heredoc   string
	// wordBytes may be part of a name, beside letters, digits and "_".
	wordBytes string
	blocks    blockStyle

	regexLiterals bool
	// semicolons is set when a line break does not end a statement.
	semicolons bool
	// bareCalls is set when a call needs no parentheses.
	bareCalls bool
	// preprocessor is set when a line that starts with "#" is a directive.
	preprocessor bool
	// annotation opens one: "@", "[" or "#".
	annotation string
	// commentTags are annotations that are written in comments.
	commentTags []string
}

type quote struct {
	open, close string
	multiline   bool
	// raw is set when a backslash escapes nothing.
	raw bool
	// character is set when it holds one character, so that a lone quote, as in Rust's 'a, opens nothing.
	character bool
	// interpolation opens code inside the string, and ends with that code's opening bracket.
	interpolation string
}

type blockStyle int

const (
	bracedBlocks blockStyle = iota
	indentedBlocks
	keywordBlocks
)

// role is what a call means in a test file. Roles are bits, as one call can play several.
type role uint16

const (
	declaresTest role = 1 << iota
	declaresGroup
	// declaresCase adds one case to a table, or registers a test with its runner.
	declaresCase
	// listsCases has a case for each argument.
	listsCases
	asserts
	// mayAssert is a helper whose name suggests a check. It counts only where its result is not used.
	mayAssert
	// fails ends a test, so the condition around it is the assertion.
	fails
	skips
	focuses
	expectsFailure
	// exits ends the process, which with a status of 0 passes whatever is left.
	exits
)

// callPattern is one parsed pattern of a list.
type callPattern struct {
	receivers, names []string
	role             role
}

func parseCalls(list string, r role) []callPattern {
	var patterns []callPattern
	for text := range strings.FieldsSeq(list) {
		pattern := callPattern{role: r}
		if receivers, names, qualified := strings.Cut(text, "."); qualified {
			pattern.receivers, text = strings.Split(receivers, "|"), names
		}
		pattern.names = strings.Split(text, "|")
		patterns = append(patterns, pattern)
	}
	return patterns
}

// listed reports whether a name fits one of a list of patterns without receivers.
func listed(list, name string) bool {
	// This runs for most tokens, so a pattern is looked at only if its first byte allows a match.
	for start := 0; start < len(list) && name != ""; {
		end := start
		for end < len(list) && list[end] != ' ' {
			end++
		}
		mayFit := list[start] == name[0] || list[start] == '*'
		if mayFit && fits(list[start:end], name) {
			return true
		}
		start = end + 1
	}
	return false
}

func fitsAny(patterns []string, name string) bool {
	for _, pattern := range patterns {
		if fits(pattern, name) {
			return true
		}
	}
	return false
}

func fits(pattern, name string) bool {
	if pattern[0] != '*' && pattern[len(pattern)-1] != '*' {
		return pattern == name
	}
	if prefix, ok := strings.CutSuffix(pattern, "**"); ok {
		return strings.HasPrefix(name, prefix)
	}
	if suffix, ok := strings.CutPrefix(pattern, "*"); ok {
		return strings.HasSuffix(name, suffix)
	}
	prefix, open := strings.CutSuffix(pattern, "*")
	rest, ok := strings.CutPrefix(name, prefix)
	if !ok || rest == "" {
		return ok
	}
	startsWord := !isLower(rest[0]) || strings.HasSuffix(prefix, "_")
	return open && startsWord
}

// wordsOf splits a name such as XCTAssertEqual or assert_not_nil into lower-case words.
func wordsOf(name string) []string {
	var words []string
	start := 0
	flush := func(end int) {
		if start < end {
			words = append(words, strings.ToLower(name[start:end]))
		}
		start = end
	}
	for i, r := range name {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			flush(i)
			start = min(i+len(string(r)), len(name))
		case i > start && unicode.IsUpper(r):
			endsAcronym := i+1 < len(name) && isLower(name[i+1])
			if !isUpper(name[i-1]) || endsAcronym {
				flush(i)
			}
		}
	}
	flush(len(name))
	return words
}

func isLower(b byte) bool { return 'a' <= b && b <= 'z' }
func isUpper(b byte) bool { return 'A' <= b && b <= 'Z' }
func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// isLetter takes every byte of a non-ASCII character for a letter.
func isLetter(b byte) bool { return isLower(b) || isUpper(b) || b == '_' || b >= 0x80 }
