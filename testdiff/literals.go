package testdiff

import (
	"strings"
	"unicode/utf8"
)

// literalLength measures the string, regular expression or heredoc marker that starts here; 0 if none does.
func (l *lexer) literalLength(rest string) int {
	if !l.opensLiteral[rest[0]] {
		return 0
	}
	if l.rawString != nil {
		isRemainder := rest[0] == '%' && !l.expectsOperand(rest)
		if length := l.rawString(rest); length > 0 && !isRemainder {
			return length
		}
	}
	switch {
	case rest[0] == '/' && l.regexLiterals && l.expectsOperand(rest):
		return l.regexLength(rest)
	case rest[0] == '<' && l.heredoc != "":
		return l.heredocMarkerLength(rest)
	case rest[0] == '\'' && l.isApostrophe():
		return 0
	}
	return l.quotedLength(rest, 0)
}

// isApostrophe knows the text of a JSX element, as in <p>don't</p>, and Ruby's $'.
func (l *lexer) isApostrophe() bool {
	return l.regexLiterals && l.at > 0 && l.isWordByte(l.source[l.at-1]) && !l.last().is(operatorKeyword) &&
		l.last().calls == nil
}

// expectsOperand tells the start of a literal from a division or a remainder.
func (l *lexer) expectsOperand(rest string) bool {
	last := l.last()
	switch last.kind {
	case opening, tag:
		return true
	case punctuation:
		return !listed("< ++ --", last.text)
	case word:
		// As in Ruby's `match /x/`: a space before it, and none after.
		startsArgument := l.bareCalls && l.source[l.at-1] == ' ' && len(rest) > 1 && rest[1] != ' ' && rest[1] != '='
		return last.is(operatorKeyword) || startsArgument || l.startsLine
	default:
		return l.startsLine && l.bareCalls
	}
}

func (l *lexer) regexLength(rest string) int {
	if l.blocks == bracedBlocks && strings.HasPrefix(rest, "/>") {
		return 0
	}
	inClass, i := false, 1
	for ; i < len(rest) && rest[i] != '\n'; i++ {
		switch rest[i] {
		case '\\':
			i++
		case '[':
			inClass = true
		case ']':
			inClass = false
		case '/':
			if !inClass {
				return i + 1
			}
		}
	}
	l.rescanned += i
	return 0
}

// maxInterpolations bounds strings within code within strings.
const maxInterpolations = 8

func (l *lexer) quotedLength(rest string, depth int) int {
	for i := range l.quotes {
		q := &l.quotes[i]
		if rest[0] != q.open[0] || !strings.HasPrefix(rest, q.open) {
			continue
		}
		if q.character {
			return characterLength(rest)
		}
		return l.stringLength(rest, q, depth)
	}
	return 0
}

func characterLength(rest string) int {
	const longestEscape = len(`'\u{10FFFF}'`)
	if strings.HasPrefix(rest, `'\`) && len(rest) > 3 {
		if end := strings.IndexByte(rest[3:min(len(rest), longestEscape)], '\''); end >= 0 {
			return end + 4
		}
		return 0
	}
	if _, size := utf8.DecodeRuneInString(rest[1:]); strings.HasPrefix(rest[1+size:], "'") {
		return size + 2
	}
	return 0
}

// stringLength is 0 for a string that is never closed: its quote is then mere punctuation.
func (l *lexer) stringLength(rest string, q *quote, depth int) int {
	interpolates := q.interpolation != "" && depth < maxInterpolations
	i := len(q.open)
	for i < len(rest) && l.rescanned <= maxPasses*len(l.source) {
		switch b := rest[i]; {
		case b == q.close[0] && strings.HasPrefix(rest[i:], q.close):
			end := i + len(q.close)
			doubled := q.open[0] == '@' && strings.HasPrefix(rest[end:], q.close)
			if doubled {
				i = end + 1
				continue
			}
			// A raw block may end in a quote of its own.
			for q.raw && len(q.close) > 1 && strings.HasPrefix(rest[end:], q.close[:1]) {
				end++
			}
			return end
		case interpolates && b == q.interpolation[0] && strings.HasPrefix(rest[i:], q.interpolation):
			i += len(q.interpolation) - 1
			i += l.interpolationLength(rest[i:], depth+1)
		case b == '\\' && !q.raw:
			i += 2
		case b == '\n' && !q.multiline:
			l.rescanned += i
			return 0
		default:
			i++
		}
	}
	l.rescanned += i
	return 0
}

// interpolationLength measures from a bracket to its match, or is 1 if it has none nearby.
func (l *lexer) interpolationLength(rest string, depth int) int {
	const longest = 4096
	rest = rest[:min(len(rest), longest)]
	opener, closer, open := rest[0], closerOf[rest[0]][0], 0
	for i := 0; i < len(rest); i++ {
		switch rest[i] {
		case opener:
			open++
		case closer:
			if open--; open == 0 {
				return i + 1
			}
		default:
			i += max(l.quotedLength(rest[i:], depth)-1, 0)
		}
	}
	l.rescanned += len(rest)
	return 1
}

// hashedString reads Rust's r#"…"# and Swift's #"…"#.
func hashedString(rest string) int {
	body := strings.TrimPrefix(rest, "br")
	if len(body) == len(rest) {
		body = strings.TrimPrefix(rest, "r")
	}
	const mostHashes = 16
	hashes := 0
	for hashes < min(len(body), mostHashes) && body[hashes] == '#' {
		hashes++
	}
	start := len(rest) - len(body) + hashes + 1
	if start == 1 || !strings.HasPrefix(body[hashes:], `"`) {
		return 0
	}
	return start + lengthThrough(rest[start:], `"`+body[:hashes])
}

// delimitedString reads C++'s R"x(…)x".
func delimitedString(rest string) int {
	const longestOpening = len(`u8R"(`) + 16
	for _, prefix := range []string{`R"`, `LR"`, `u8R"`} {
		if !strings.HasPrefix(rest, prefix) {
			continue
		}
		if open := strings.IndexByte(rest[:min(len(rest), longestOpening)], '('); open >= 0 {
			return open + lengthThrough(rest[open:], ")"+rest[len(prefix):open]+`"`)
		}
	}
	return 0
}

// percentLiteral reads Ruby's %w[…], %r{…} and their like.
func percentLiteral(rest string) int {
	if rest[0] != '%' || len(rest) < 3 {
		return 0
	}
	start := 1
	if strings.IndexByte("qQwWiIrsx", rest[1]) >= 0 {
		start = 2
	}
	const openers, closers = "([{<|!/'\"", ")]}>|!/'\""
	which := strings.IndexByte(openers, rest[start])
	if which < 0 {
		return 0
	}
	open := 1
	for i := start + 1; i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
		case closers[which]:
			if open--; open == 0 {
				return i + 1
			}
		case openers[which]:
			open++
		}
	}
	return len(rest)
}

// heredocMarkerLength reads a marker such as <<~TEXT, and notes that its text is to come.
func (l *lexer) heredocMarkerLength(rest string) int {
	name, isMarker := strings.CutPrefix(rest, l.heredoc)
	if !isMarker || name == "" {
		return 0
	}
	flagged := name[0] == '~' || name[0] == '-'
	if flagged {
		name = name[1:]
	}
	length := 0
	if strings.HasPrefix(name, `'`) || strings.HasPrefix(name, `"`) {
		length = l.quotedLength(name[:lineLength(name)], 0)
	} else {
		for length < len(name) && l.isWordByte(name[length]) {
			length++
		}
		// Ruby's `list <<item` appends.
		if length > 0 && l.bareCalls && !flagged && !isUpper(name[0]) {
			return 0
		}
	}
	if length == 0 {
		return 0
	}
	l.heredocs = append(l.heredocs, len(l.tokens))
	return len(rest) - len(name) + length
}

// readHeredocs gives each marker on the line before its text.
func (l *lexer) readHeredocs() {
	for _, marker := range l.heredocs {
		name := unquote(strings.TrimLeft(l.tokens[marker].text, "<~-"))
		var body strings.Builder
		for l.at < len(l.source) {
			rest := l.source[l.at:]
			line := rest[:lineLength(rest)]
			trimmed := strings.TrimLeft(line, " \t")
			after, named := strings.CutPrefix(trimmed, name)
			// PHP goes on after the closing name; in Ruby it stands alone.
			alone := strings.TrimSpace(after) == ""
			goesOn := !l.bareCalls && !l.continuesWord(after)
			closes := alone || goesOn
			if named && closes {
				if l.bareCalls {
					l.advance(min(len(line)+1, len(rest)))
				} else {
					l.advance(len(line) - len(after))
				}
				break
			}
			body.WriteString(trimmed)
			body.WriteByte('\n')
			l.advance(min(len(line)+1, len(rest)))
		}
		l.tokens[marker].symbol = l.symbol(`"`+body.String()+`"`, text)
	}
	l.heredocs = l.heredocs[:0]
}
