package report

import (
	"strings"

	"github.com/madebook/madebook/gate"
)

// maxURL is the longest encoded address that becomes a link.
const maxURL = 2000

// markdown builds GitHub-flavoured Markdown. Only raw writes markup: whatever
// goes through the other methods stays text.
type markdown struct {
	buf []byte
	// inTable is set while writing cells, where a pipe ends even a code span.
	inTable bool
}

func (m *markdown) String() string { return string(m.buf) }

func (m *markdown) raw(parts ...string) {
	for _, part := range parts {
		m.buf = append(m.buf, part...)
	}
}

// text writes prose, with ordinary words exactly as they were typed.
//
// GitHub finds mentions, references, emoji and addresses after it has parsed
// the Markdown, so a backslash does not stop them. A code span does.
func (m *markdown) text(text string) {
	text = m.escapeBlockStart(strings.TrimSpace(Plain(clip(text, maxSentence))))
	start := 0
	for i := range len(text) {
		switch c := text[i]; c {
		case ' ', '(', ')', ',', ';', '"', '\'', '!':
			m.word(text[start:i])
			m.buf = append(m.buf, c)
		case '\\', '*', '~', '[', ']', '<', '>', '|':
			m.word(text[start:i])
			m.buf = append(m.buf, '\\', c)
		case '`':
			// An escaped backtick could still close a code span.
			m.word(text[start:i])
			m.raw("&#96;")
		default:
			continue
		}
		start = i + 1
	}
	m.word(text[start:])
}

// escapeBlockStart writes the start of a text that would open a list or a
// rule, and returns the rest.
func (m *markdown) escapeBlockStart(text string) string {
	if m.inTable || text == "" {
		return text
	}
	rest := strings.TrimLeft(text, "0123456789")
	number := strings.TrimSuffix(text, rest)
	mark, _, _ := strings.Cut(rest, " ")
	opensList := mark == "." || mark == ")"
	if number != "" && opensList {
		m.raw(number, `\`, mark)
		return rest[1:]
	}
	if text[0] == '-' || text[0] == '+' {
		m.raw(`\`, text[:1])
		return text[1:]
	}
	return text
}

func (m *markdown) word(word string) {
	core := strings.TrimRight(word, ".?")
	if core != "" && strings.IndexByte(core, ':') == len(core)-1 {
		core = core[:len(core)-1]
	}
	if wouldAutolink(core) {
		m.raw("`", core, "`", word[len(core):])
		return
	}
	for i := range len(word) {
		c := word[i]
		startsEmphasis := c == '_' && !withinWord(word, i)
		if c == '&' || startsEmphasis {
			m.buf = append(m.buf, '\\')
		}
		m.buf = append(m.buf, c)
	}
}

// withinWord reports whether a byte has a letter or digit on each side. An underscore there starts no emphasis.
func withinWord(word string, i int) bool {
	return i > 0 && i < len(word)-1 && isAlphanumeric(word[i-1]) && isAlphanumeric(word[i+1])
}

// wouldAutolink reports whether GitHub could make a mention, reference, link,
// emoji or formula of a word.
func wouldAutolink(word string) bool {
	const shortestHash = 7
	hex := 0
	for i := range len(word) {
		switch c := word[i]; {
		case c == '@', c == '#', c == ':', c == '$':
			return true
		case lower(c) == 'w' && i >= 2 && strings.EqualFold(word[i-2:i+1], "www") && endsLabel(word, i):
			// GitHub links even a "www" that a full stop follows.
			return true
		case c == '-' && i >= 2 && strings.EqualFold(word[i-2:i], "gh") && i+1 < len(word) && isDigit(word[i+1]):
			return true
		case isDigit(c), lower(c) >= 'a' && lower(c) <= 'f':
			hex++
			if hex == shortestHash {
				return true
			}
		default:
			hex = 0
		}
	}
	return false
}

// lower is an ASCII letter in lower case. It makes no letter of any other byte.
func lower(c byte) byte { return c | 0x20 }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isAlphanumeric(c byte) bool { return isDigit(c) || isLetter(c) }

func isLetter(c byte) bool { return lower(c) >= 'a' && lower(c) <= 'z' }

// endsLabel reports whether a byte is the last of one part of a host name.
func endsLabel(word string, i int) bool { return i+1 == len(word) || word[i+1] == '.' }

// code writes a name as a code span. It must not start a line, where three backticks open a block.
func (m *markdown) code(name string) {
	name = strings.TrimSpace(Plain(clip(name, maxName)))
	if name == "" {
		name = "(no name)"
	}
	if m.inTable {
		name = strings.ReplaceAll(name, "|", `\|`)
	}
	fence, padding := "`", ""
	for strings.Contains(name, fence) {
		fence, padding = fence+"`", " "
	}
	// GitHub's parser gives up on a very long fence, and would read the name as markup.
	const longestFence = 8
	if len(fence) > longestFence {
		name, fence, padding = strings.ReplaceAll(name, "`", "'"), "`", ""
	}
	m.raw(fence, padding, name, padding, fence)
}

// link writes a name, linked if the address is a web address. It must not
// start a line, where "[a]: b" defines a reference.
func (m *markdown) link(name, address string) {
	target := destination(address)
	if target == "" {
		m.code(name)
		return
	}
	m.raw("[")
	m.code(name)
	m.raw("](", target, ")")
}

// destination encodes an address for a link. It is empty for anything but an http or https URL.
func destination(address string) string {
	if address == "" || len(address) > maxURL {
		return ""
	}
	if _, ok := gate.ParseWebAddress(address); !ok {
		return ""
	}
	const digits = "0123456789ABCDEF"
	var encoded strings.Builder
	encoded.Grow(len(address))
	for i := range len(address) {
		switch c := address[i]; {
		case isAlphanumeric(c), strings.IndexByte("/:.-_?=%#+~,;@!*[]", c) >= 0:
			encoded.WriteByte(c)
		case c == '&':
			encoded.WriteString("&amp;")
		default:
			encoded.Write([]byte{'%', digits[c>>4], digits[c&0xF]})
		}
	}
	if encoded.Len() > maxURL {
		return ""
	}
	return encoded.String()
}
