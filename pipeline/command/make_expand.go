package command

import (
	"slices"
	"strconv"
	"strings"

	"github.com/madebook/madebook/pipeline/expr"
)

func (m *makefile) variable(name string) (string, bool) {
	for _, vars := range []map[string]string{m.fixed, m.vars, m.frame.vars} {
		if value, set := vars[name]; set {
			return value, true
		}
	}
	return "", false
}

// indexOutsideReferences finds one of the signs, but not inside $( ).
func indexOutsideReferences(text, signs string) int {
	depth := 0
	for i := range len(text) {
		switch c := text[i]; {
		case depth == 0 && strings.IndexByte(signs, c) >= 0:
			return i
		case c == '(', c == '{':
			depth++
		case c == ')', c == '}':
			depth--
		}
	}
	return -1
}

func splitArguments(text string) []string {
	var args []string
	for at := indexOutsideReferences(text, ","); at >= 0; at = indexOutsideReferences(text, ",") {
		args, text = append(args, text[:at]), text[at+1:]
	}
	return append(args, text)
}

// expand replaces the references in a text.
func (m *makefile) expand(text string, depth int) string {
	if m.reader.Work += len(text) / bytesPerCommand; len(text) > MaxScriptBytes {
		return expr.Hole
	}
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "$")
		if out.WriteString(before); !found || rest == "" {
			return out.String()
		}
		if depth > MaxDepth || out.Len() > maxValueBytes || !m.reader.spend(m.frame, 1) {
			return expr.Hole
		}
		reference, end := rest[:1], 0
		if reference == "(" || reference == "{" {
			if end = indexOutsideReferences(rest[1:], ")}") + 1; end == 0 {
				return expr.Hole
			}
			reference = rest[1:end]
		}
		if text = rest[end+1:]; reference == "$" {
			out.WriteByte('$')
		} else {
			out.WriteString(m.reference(reference, depth+1))
		}
	}
}

func (m *makefile) reference(reference string, depth int) string {
	if at := indexOutsideReferences(reference, " \t"); at > 0 {
		return m.function(reference[:at], splitArguments(reference[at+1:]), depth)
	}
	name := m.expand(reference, depth)
	value, set := m.variable(name)
	value = m.expand(value, depth)
	unknown := value == expr.Hole || strings.Contains(name, ":")
	mayBeIncluded := !set && m.partial
	if !unknown && !mayBeIncluded {
		return value
	}
	// A program that cannot be worked out is most likely what its variable is called.
	if program := strings.ReplaceAll(strings.ToLower(name), "_", "-"); isProgram(program) {
		return program
	}
	return expr.Hole
}

func (m *makefile) function(name string, args []string, depth int) string {
	arg := func(i int) string {
		if i >= len(args) {
			return ""
		}
		return m.expand(args[i], depth)
	}
	switch name {
	case "info", "warning", "error":
		return ""
	case "eval":
		// An assignment leaves no text to run.
		if line := strings.Join(args, ","); indexOutsideReferences(line, "=") > 0 {
			m.assign(m.vars, strings.TrimPrefix(strings.TrimSpace(line), "export "))
			return ""
		}
	case "strip", "abspath", "realpath":
		return strings.TrimSpace(arg(0))
	case "shell":
		words := strings.Fields(arg(0))
		if len(words) > 0 && slices.Contains([]string{"which", "command"}, words[0]) {
			if _, programs, _ := options(words[1:], ""); len(programs) > 0 {
				return programs[0]
			}
		} else if slices.Equal(words, []string{"pwd"}) {
			return m.frame.dir
		}
	case "if":
		if condition := strings.TrimSpace(arg(0)); condition == "" {
			return arg(2)
		} else if !expr.HasHole(condition) {
			return arg(1)
		}
	case "or":
		for i := range args {
			if value := strings.TrimSpace(arg(i)); value != "" {
				return value
			}
		}
		return ""
	case "foreach":
		m.vars[strings.TrimSpace(args[0])] = expr.Hole
		return arg(2)
	case "call":
		values := make([]string, len(args))
		for i := range args {
			values[i] = arg(i)
		}
		for i, value := range values {
			m.vars[strconv.Itoa(i)] = strings.ReplaceAll(value, "$", "$$")
		}
		return m.reference(strings.TrimSpace(values[0]), depth+1)
	}
	return expr.Hole
}
