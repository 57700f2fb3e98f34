package testdiff

import (
	"encoding/xml"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
)

// The readers of settings. Each takes any text, and gives what it can make out.

// mostContext bounds the enclosing keys that a setting remembers, so that deep nesting costs no more than shallow.
const mostContext = 300

func within(context, key string) string {
	context += " " + key
	return context[max(len(context)-mostContext, 0):]
}

var (
	// scriptSyntax serves JSON, JavaScript, Groovy and Kotlin.
	scriptSyntax = &language{syntax: syntax{
		lineComments: slashComments, blockComments: true, regexLiterals: true,
		quotes: []quote{textBlock, doubleQuote, singleQuote, {open: "`", close: "`", multiline: true}},
	}}
	// hashCommentSyntax serves TOML, Python, Ruby and CMake.
	hashCommentSyntax = &language{syntax: syntax{
		lineComments: hashComments,
		quotes:       []quote{textBlock, {open: "'''", close: "'''", multiline: true}, doubleQuote, singleQuote},
	}}
)

func scriptSettings(text string) []setting      { return codeSettings(scriptSyntax, text) }
func hashCommentSettings(text string) []setting { return codeSettings(hashCommentSyntax, text) }

// codeSettings reads `key: value`, `key = value`, `key(value)` and `key value`, nested by brackets.
func codeSettings(l *language, text string) []setting {
	tokens, _, _ := lex(newDictionary(l), text)
	r := &codeReader{outline: outline{tokens: tokens}}
	r.read(span{0, len(tokens)}, "", "")
	return r.found
}

// valueBuilders stand between a key and its values.
const valueBuilders = "listOf setOf append extend add push set toBigDecimal"

type codeReader struct {
	outline
	found []setting
}

// read gives the values in a span to the key that comes last before each, or else to the enclosing one.
func (r *codeReader) read(s span, outerContext, outerKey string) {
	context, key := outerContext, outerKey
	// names are the words of the statement so far, as in tasks.withType<Test> or config.filter_run_excluding.
	names, section := "", ""
	for i := s.from; i < s.to; i = r.next(i) {
		t, last, following := r.at(i), r.at(i-1), r.at(i+1)
		continues := last.text == ":" || last.text == "=" || last.text == ","
		if t.startsLine && !continues && t.text != "{" {
			context, key, names = outerContext+section, outerKey, ""
		}
		isSymbol := last.text == ":" && t.kind == word && !r.isKey(i-2)
		isValue := t.isLiteral() || listed("true false True False", t.text) || isSymbol
		switch {
		case t.text == "[" && t.startsLine && !continues && s.from == 0:
			section = " " + r.joined(r.inside(i))
		case t.kind == opening:
			r.read(r.inside(i), context, key)
			// In `tasks.named("test") { … }` the argument says what the block is about.
			if t.text == "(" && r.at(r.next(i)).text == "{" {
				names = within(names, r.joined(r.inside(i)))
				context = within(outerContext+section, outerKey+names)
			}
		case t.kind == word && listed("DISABLED WILL_FAIL", t.text):
			r.found = append(r.found, setting{"cmake", "skippedTests", r.joined(span{s.from, i}), int(t.line)})
		case t.kind == word && !isValue && !listed(valueBuilders, t.text), r.isKey(i):
			name := unquote(t.text)
			if last.text == "-" && r.at(i-2).kind == word {
				name = key + "-" + name
			}
			if last.text == "," {
				names = ""
			}
			// A variable among a list's values is no key.
			isAssigned := continues && last.text != "," && following.text == "."
			inList := r.at(s.from-1).text == "[" && !r.isKey(i)
			if following.text == "," || following.kind == closing || isAssigned || inList {
				continue
			}
			context, key, names = within(outerContext+section, outerKey+names), name, within(names, name)
		case isValue && key != "":
			value := unquote(t.text)
			if last.text == "-" {
				value = "-" + value
			}
			r.found = append(r.found, setting{context, key, value, int(t.line)})
		}
	}
}

func (r *codeReader) isKey(i int) bool {
	t, following := r.at(i), r.at(i+1)
	// After a space, a colon starts one of Ruby's symbols.
	touches := t.kind == word && following.offset == t.offset+int32(len(t.text))
	isName := touches || t.kind == text
	return isName && following.text == ":"
}

func (r *codeReader) joined(s span) string {
	const mostWords = 8
	var words []string
	for i := s.from; i < s.to && len(words) < mostWords; i++ {
		if t := r.at(i); t.kind == word || t.kind == text {
			words = append(words, excerpt(unquote(t.text)))
		}
	}
	return strings.Join(words, " ")
}

// iniSettings reads `key = value` with indented lines that go on, under [sections]. A line of flags, as in .rspec,
// is a value of the key "arguments".
func iniSettings(text string) []setting {
	var found []setting
	section, key, number := "", "", 0
	for line := range strings.Lines(text) {
		number++
		value := strings.TrimSpace(line)
		switch {
		case value == "" || value[0] == '#' || value[0] == ';':
			continue
		case line[0] == '[':
			section = within("", value)
			continue
		case line[0] == '-':
			key = "arguments"
		case line[0] > ' ':
			key, value, _ = strings.Cut(value, "=")
			key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		}
		values := strings.Fields(value)
		if key == "addopts" || key == "arguments" {
			values = []string{value}
		}
		for _, each := range values {
			found = append(found, setting{section, key, each, number})
		}
	}
	return found
}

func yamlSettings(text string) []setting {
	var found []setting
	var visit func(node *yaml.Node, context, key string)
	visit = func(node *yaml.Node, context, key string) {
		if node.Kind == yaml.ScalarNode {
			found = append(found, setting{context, key, node.Value, node.Line})
		}
		for i, child := range node.Content {
			if node.Kind != yaml.MappingNode {
				visit(child, context, key)
			} else if i%2 == 1 {
				visit(child, within(context, key), node.Content[i-1].Value)
			}
		}
	}
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) == nil {
		visit(&document, "", "")
	}
	return found
}

// xmlSettings reads elements' text and attributes. A Maven plug-in's name becomes the context of its settings.
func xmlSettings(text string) []setting {
	type element struct{ context, name string }
	var found []setting
	open := []element{{}}
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	for {
		next, err := decoder.RawToken()
		if err != nil {
			return found
		}
		line, _ := decoder.InputPos()
		top := open[len(open)-1]
		switch next := next.(type) {
		case xml.StartElement:
			inner := element{within(top.context, top.name), next.Name.Local}
			open = append(open, inner)
			for _, attribute := range next.Attr {
				s := setting{within(inner.context, inner.name), attribute.Name.Local, attribute.Value, line}
				if inner.name == "exclude" {
					s.context, s.key = inner.context, inner.name
				}
				found = append(found, s)
			}
		case xml.EndElement:
			open = open[:max(len(open)-1, 1)]
		case xml.CharData:
			value := strings.TrimSpace(string(next))
			if top.name == "artifactId" && open[len(open)-2].name == "plugin" {
				open[len(open)-2].name = within(open[len(open)-2].name, value)
			} else if value != "" {
				s := setting{top.context, top.name, value, line}
				// PHPUnit lists what it leaves out one level down.
				if strings.HasSuffix(top.context, " exclude") {
					s.key = "exclude"
				}
				found = append(found, s)
			}
		}
	}
}
