package testdiff

import "strings"

// blockState is what the lexer keeps to put braces round the blocks of Python and Ruby.
type blockState struct {
	// indents holds the indentation of each of Python's open blocks' headers.
	indents []int
	// indent and head are the indentation and the first token of the current statement.
	indent, head int
	// headers holds, for each of Ruby's headers that still awaits its block, how many brackets were open at it.
	headers []int
}

// beforeLine closes the Python blocks that a line's indentation ends.
func (l *lexer) beforeLine() {
	if l.blocks != indentedBlocks || len(l.open) != len(l.indents) {
		return
	}
	l.indent = l.at - strings.LastIndexByte(l.source[:l.at], '\n') - 1
	line := l.line
	for len(l.indents) > 0 && l.indents[len(l.indents)-1] >= l.indent {
		l.indents = l.indents[:len(l.indents)-1]
		l.line = l.last().line
		l.closeTop()
	}
	l.line, l.head, l.startsLine = line, len(l.tokens), true
}

// punctuationOpensBlock turns the ":" of a Python header, or the ";" of a Ruby one, into a brace.
func (l *lexer) punctuationOpensBlock(rest string) bool {
	if l.blocks == keywordBlocks {
		return rest[0] == ';' && l.endHeader()
	}
	outsideBrackets := l.blocks == indentedBlocks && len(l.open) == len(l.indents)
	if !outsideBrackets || rest[0] != ':' || strings.HasPrefix(rest, ":=") || l.head >= len(l.tokens) {
		return false
	}
	if !listed(compoundKeywords, l.tokens[l.head].text) {
		return false
	}
	l.indents = append(l.indents, l.indent)
	l.openBracket("{")
	l.head = len(l.tokens)
	return true
}

// afterLine opens the block of a Ruby header that ends with its line.
func (l *lexer) afterLine() {
	if len(l.headers) == 0 {
		return
	}
	if last := l.last(); !listed("&& || , . and or", last.text) {
		l.endHeader()
	}
}

func (l *lexer) endHeader() bool {
	// A header inside brackets that have since closed was none.
	for len(l.headers) > 0 && l.headers[len(l.headers)-1] > len(l.open) {
		l.headers = l.headers[:len(l.headers)-1]
	}
	if len(l.headers) == 0 || l.headers[len(l.headers)-1] != len(l.open) {
		return false
	}
	l.headers = l.headers[:len(l.headers)-1]
	l.startsLine = false
	l.openBracket("{")
	return true
}

// readRubyWord reads a name, or a keyword that opens, divides or closes a block.
func (l *lexer) readRubyWord(rest string, length int) {
	after := rest[length:]
	hasSuffix := strings.HasPrefix(after, "?") || strings.HasPrefix(after, "!")
	if hasSuffix && !strings.HasPrefix(after[1:], "=") {
		length++
	}
	name, last := rest[:length], l.last()
	isLabel := strings.HasPrefix(after, ":") && !strings.HasPrefix(after, "::")
	isSymbol := l.at > 0 && l.source[l.at-1] == ':'
	isMethod := last.text == "." || last.text == "&." || last.text == "def"
	if isLabel || isSymbol || isMethod {
		l.take(length, word)
		return
	}
	switch name {
	case "end":
		l.endHeader()
		l.closeBracket('}')
		l.at += length
		return
	case "do", "then":
		if !l.endHeader() && name == "do" {
			l.openBracket("{")
		}
		l.at += length
		return
	case "else", "elsif", "when", "rescue", "ensure":
		if l.startsLine || name == "else" {
			l.divideBlock()
		}
	case "if", "unless", "while", "until", "for":
		// After an operand, these modify a statement and have no block.
		followsOperator := last.kind == punctuation || last.kind == opening
		if l.startsLine || followsOperator {
			l.headers = append(l.headers, len(l.open))
		}
	case "def":
		if !isEndlessDefinition(after) {
			l.headers = append(l.headers, len(l.open))
		}
	case "class", "module", "case", "begin":
		l.headers = append(l.headers, len(l.open))
	}
	l.take(length, word)
}

// divideBlock starts another branch of an "if" or a "begin". The clauses of "case", "def" and "do" stay in their block.
func (l *lexer) divideBlock() {
	if len(l.open) == 0 {
		return
	}
	const longestHeader = 200
	opener := int(l.open[len(l.open)-1])
	head := max(opener-1, 0)
	for head > max(opener-longestHeader, 0) && !l.tokens[head].startsLine {
		head--
	}
	if listed("if unless elsif begin rescue", l.tokens[head].text) {
		l.closeBracket('}')
		l.startsLine = true
		l.headers = append(l.headers, len(l.open))
	}
}

// isEndlessDefinition knows `def name(x) = value`, which has no "end".
func isEndlessDefinition(afterDef string) bool {
	const longestSignature = 200
	line := afterDef[:min(len(afterDef), longestSignature)]
	signature, _, assigned := strings.Cut(line[:lineLength(line)], " = ")
	if !assigned || strings.Contains(signature, ";") {
		return false
	}
	if strings.Contains(signature, "(") {
		return strings.Count(signature, "(") == strings.Count(signature, ")")
	}
	return len(strings.Fields(signature)) == 1
}
