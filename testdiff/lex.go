package testdiff

import "strings"

// lexer turns source code into tokens with matched brackets. It drops comments, and gives the blocks
// of Python and Ruby braces, so that one parser serves every language. It accepts any input.
type lexer struct {
	*dictionary
	source string
	at     int
	line   int32
	// startsLine is set until the first token of a line.
	startsLine bool
	tokens     []token
	// open holds the indexes of the brackets that are not closed yet.
	open []int32
	// heredocs are the tokens whose text starts on the next line.
	heredocs []int
	// rescanned counts the bytes that were read in vain, looking for the end of a literal.
	rescanned int
	tooDeep   bool
	ifdefs    ifdefs

	blockState
}

// operators are the ones of several characters that the parser tells apart, longest first.
var operators = []string{
	"===", "!==", "==", "!=", "<=", ">=", "=>", "->", "::", "?.", "&.", "&&", "||", ":=", "=~", "++", "--", "+=",
}

// lex returns false for a file that is past the limits.
func lex(d *dictionary, source string) ([]token, ifdefs, bool) {
	l := &lexer{dictionary: d, source: source, line: 1, startsLine: true, tokens: make([]token, 0, 2*len(source)/5)}
	for l.at < len(source) {
		if l.tooDeep || l.rescanned > maxPasses*len(source) {
			return nil, nil, false
		}
		l.step()
	}
	l.line = l.last().line
	for len(l.open) > 0 {
		l.closeTop()
	}
	return l.tokens, l.ifdefs, !l.tooDeep
}

func (l *lexer) step() {
	rest := l.source[l.at:]
	switch b := rest[0]; {
	case b == '\n':
		l.endLine()
	case b <= ' ':
		l.at++
	case b == '\\' && strings.HasPrefix(rest[1:], "\n"):
		l.advance(2)
	case l.skipComment(rest):
	default:
		if l.startsLine {
			l.beforeLine()
		}
		l.readToken(rest)
	}
}

func (l *lexer) readToken(rest string) {
	b := rest[0]
	if length := l.literalLength(rest); length > 0 {
		l.emit(rest[:length], text)
		l.advance(length)
		return
	}
	switch {
	case isDigit(b):
		l.take(numberLength(rest), number)
	case l.isWordByte(b):
		l.readWord(rest)
	case b == '(' || b == '[' || b == '{':
		l.openBracket(rest[:1])
		l.at++
	case b == ')' || b == ']' || b == '}':
		l.closeBracket(b)
		l.at, l.startsLine = l.at+1, false
	case l.punctuationOpensBlock(rest):
		l.at++
	default:
		l.take(operatorLength(rest), punctuation)
	}
}

func (l *lexer) isWordByte(b byte) bool {
	return isLetter(b) || isDigit(b) || strings.IndexByte(l.wordBytes, b) >= 0
}

func (l *lexer) readWord(rest string) {
	length := 1
	for length < len(rest) && l.isWordByte(rest[length]) {
		length++
	}
	if l.blocks == keywordBlocks {
		l.readRubyWord(rest, length)
		return
	}
	l.take(length, word)
}

func numberLength(rest string) int {
	for i := 1; i < len(rest); i++ {
		b, digitFollows := rest[i], i+1 < len(rest) && isDigit(rest[i+1])
		exponentSign := b == '-' && rest[i-1]|0x20 == 'e'
		joins := b == '.' || b == '\'' || exponentSign
		if joins && digitFollows {
			continue
		}
		if !isDigit(b) && !isLetter(b) {
			return i
		}
	}
	return len(rest)
}

func operatorLength(rest string) int {
	if len(rest) > 1 && strings.IndexByte("=>:.&|~+-", rest[1]) >= 0 {
		for _, operator := range operators {
			if strings.HasPrefix(rest, operator) {
				return len(operator)
			}
		}
	}
	return 1
}

func (l *lexer) emit(spelling string, kind tokenKind) {
	l.tokens = append(l.tokens, token{
		symbol: l.symbol(spelling, kind), offset: int32(l.at), line: l.line, startsLine: l.startsLine,
	})
	l.startsLine = false
}

func (l *lexer) take(length int, kind tokenKind) {
	l.emit(l.source[l.at:l.at+length], kind)
	l.at += length
}

// advance moves over text that may span lines.
func (l *lexer) advance(length int) {
	l.line += int32(strings.Count(l.source[l.at:l.at+length], "\n"))
	l.at += length
}

// last is the token before this place; an empty one at the start of the file.
func (l *lexer) last() *token {
	if len(l.tokens) == 0 {
		return &nothing
	}
	return &l.tokens[len(l.tokens)-1]
}

// nothing stands for the tokens before the start and after the end of a file.
var nothing = token{symbol: &symbol{}}

func (l *lexer) endLine() {
	l.afterLine()
	l.advance(1)
	l.readHeredocs()
	l.startsLine = true
}

func (l *lexer) openBracket(bracket string) {
	l.open = append(l.open, int32(len(l.tokens)))
	l.tooDeep = l.tooDeep || len(l.open) > MaxDepth
	l.emit(bracket, opening)
}

var closerOf = [128]string{'(': ")", '[': "]", '{': "}"}

// closeBracket forgives a few brackets that were left open, as by the text of a JSX element.
func (l *lexer) closeBracket(closer byte) {
	const forgiven = 3
	for depth := len(l.open) - 1; depth >= max(0, len(l.open)-forgiven); depth-- {
		if closerOf[l.tokens[l.open[depth]].text[0]][0] == closer {
			for len(l.open) > depth {
				l.closeTop()
			}
			return
		}
	}
}

func (l *lexer) closeTop() {
	opener := l.open[len(l.open)-1]
	l.open = l.open[:len(l.open)-1]
	l.emit(closerOf[l.tokens[opener].text[0]], closing)
	l.last().pair, l.tokens[opener].pair = opener, int32(len(l.tokens)-1)
}

// skipComment moves over a comment or a preprocessor's directive, if one starts here.
func (l *lexer) skipComment(rest string) bool {
	length := l.commentLength(rest)
	if length == 0 {
		return false
	}
	if l.preprocessor && rest[0] == '#' {
		l.noteDirective(rest[:length])
	}
	for _, name := range l.commentTags {
		if before, after, found := strings.Cut(rest[:length], name); found && !l.continuesWord(after) {
			l.emit(name, tag)
			l.last().offset += int32(len(before))
			l.last().line += int32(strings.Count(before, "\n"))
			l.startsLine = true
		}
	}
	l.advance(length)
	return true
}

func (l *lexer) continuesWord(rest string) bool { return rest != "" && l.isWordByte(rest[0]) }

func (l *lexer) commentLength(rest string) int {
	switch b := rest[0]; {
	case b == '=' && l.blocks == keywordBlocks && l.startsLine && strings.HasPrefix(rest, "=begin"):
		return lengthThrough(rest, "\n=end")
	case b == '_' && l.blocks == keywordBlocks && l.startsLine && strings.HasPrefix(rest, "__END__\n"):
		return len(rest)
	case b != '/' && b != '#':
		return 0
	case l.annotation == "#" && strings.HasPrefix(rest, "#["):
		return 0
	case b == '#' && l.preprocessor && l.startsLine:
		return directiveLength(rest)
	case l.blockComments && strings.HasPrefix(rest, "/*"):
		return l.blockCommentLength(rest)
	}
	for _, start := range l.lineComments {
		if strings.HasPrefix(rest, start) {
			return lineLength(rest)
		}
	}
	return 0
}

func (l *lexer) blockCommentLength(rest string) int {
	depth := 1
	for i := 2; i+1 < len(rest); i++ {
		switch pair := rest[i : i+2]; {
		case pair == "*/":
			if depth--; depth == 0 {
				return i + 2
			}
			i++
		case pair == "/*" && l.nestedComments:
			depth++
			i++
		}
	}
	return len(rest)
}

func lineLength(rest string) int {
	if end := strings.IndexByte(rest, '\n'); end >= 0 {
		return end
	}
	return len(rest)
}

// lengthThrough measures up to the end of a closing text, or of the file.
func lengthThrough(rest, closer string) int {
	if at := strings.Index(rest, closer); at >= 0 {
		return at + len(closer)
	}
	return len(rest)
}
