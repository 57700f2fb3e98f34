package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"github.com/madebook/madebook/gate"
)

// MaxFileBytes is the size of the largest policy file that Parse reads.
const MaxFileBytes = 1 << 20

const (
	maxDepth = 16
	// maxValues and maxPatternCost count an alias every time that it is used.
	maxValues      = 100_000
	maxPatternCost = 20_000
	maxTextBytes   = 1024
	maxProblems    = 200
)

// reader walks a YAML document and gathers all that is wrong with it.
type reader struct {
	name     string
	layer    gate.Layer
	problems []gate.Problem
	// failures also counts the problems that an alias repeats.
	failures            int
	values, patternCost int
	stopped             bool
	mentions            []Mention
	// pathsChangeAt is the last until: paths_change that was read.
	pathsChangeAt *yaml.Node
}

// read returns the value of a YAML text, which is zero for an empty one, or else its problems in order.
func read[T any](name string, text []byte, layer gate.Layer, f form[T]) (T, []gate.Problem) {
	r := &reader{name: name, layer: layer}
	var value T
	if node := r.document(text); node != nil {
		value, _ = f.from(r, "the top level", node)
	}
	slices.SortStableFunc(r.problems, func(a, b gate.Problem) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return value, r.problems
}

func (r *reader) fail(at *yaml.Node, message, suggestion string) {
	r.failures++
	problem := gate.Problem{File: r.name, Line: max(at.Line, 1), Column: max(at.Column, 1), Message: message,
		Suggestion: suggestion}
	if r.stopped || slices.Contains(r.problems, problem) {
		return
	}
	if len(r.problems) == maxProblems {
		problem.Message, problem.Suggestion = fmt.Sprintf("There are more than %d errors.",
			maxProblems), "Fix those above to see the rest."
		r.stopped = true
	}
	r.problems = append(r.problems, problem)
}

// stop refuses input that is past a limit.
func (r *reader) stop(at *yaml.Node, message, suggestion string) {
	r.fail(at, message, suggestion)
	r.stopped = true
}

const costHint = "Name folders instead of their files, and use at most one * in a name."

// addPatternCost adds to the cost of the file's patterns.
func (r *reader) addPatternCost(at *yaml.Node, cost int) {
	r.patternCost += cost
	if r.patternCost > maxPatternCost {
		r.stop(at, fmt.Sprintf("The patterns cost more than %d to match.", maxPatternCost), costHint)
	}
}

// document returns the text's only document, or nil.
func (r *reader) document(text []byte) *yaml.Node {
	if len(text) > MaxFileBytes {
		r.fail(&yaml.Node{}, fmt.Sprintf("The file is larger than %d MiB.", MaxFileBytes>>20), "Shorten it.")
		return nil
	}
	loader, err := yaml.NewLoader(bytes.NewReader(text),
		yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthValue(maxDepth))))
	var found *yaml.Node
	for err == nil {
		var document yaml.Node
		if err = loader.Load(&document); err != nil || len(document.Content) == 0 {
			continue
		}
		switch node := document.Content[0]; {
		case node.ShortTag() == "!!null" && node.Value == "":
		case found == nil:
			found = node
		default:
			r.fail(node, "A second YAML document starts here.", "Remove the --- line above it, and join the two.")
			return found
		}
	}
	if !errors.Is(err, io.EOF) {
		r.failSyntax(text, err)
	}
	return found
}

const quoteHint = `Put a value that starts with @, * or ! in quotes, such as "%s".`

var unquotedValue = regexp.MustCompile(`(?:^\s*-\s+|[\[,]\s*|:\s+)([@*!][^\s,\]}]*)`)

func (r *reader) failSyntax(text []byte, err error) {
	at, cause := &yaml.Node{}, err.Error()
	if failure, ok := errors.AsType[*yaml.LoadError](err); ok {
		at.Line, at.Column, cause = failure.Mark.Line, failure.Mark.Column, failure.Message
		// An unclosed bracket or quote is noticed only further down.
		unclosed := strings.Contains(failure.ContextMsg, "flow") ||
			strings.Contains(failure.ContextMsg, "quoted") || strings.Contains(failure.ContextMsg, "simple key")
		if opened := failure.ContextMark; opened.Line > 0 && unclosed {
			at.Line, at.Column = opened.Line, opened.Column
		}
	}
	var line []byte
	if lines := bytes.Split(text, []byte("\n")); at.Line >= 1 && at.Line <= len(lines) {
		line = lines[at.Line-1]
	}
	hint := "Check the indentation, brackets and quotes here, and the space after each colon."
	switch unquoted := unquotedValue.FindSubmatch(line); {
	case strings.Contains(cause, "depth"):
		cause, hint = fmt.Sprintf("it is nested more than %d deep", maxDepth), "Remove the extra brackets or indentation."
	case strings.Contains(cause, "UTF") || strings.Contains(cause, "control characters"):
		hint = "Save it as UTF-8 text."
	case strings.Contains(cause, "escape"):
		hint = "Put a value with a backslash in single quotes."
	case bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")) || strings.Contains(cause, "tab "):
		hint = "Indent with spaces, not tabs."
	case bytes.HasPrefix(line, []byte("```")):
		hint = "Remove the Markdown fence."
	case bytes.Contains(text, []byte("\u00a0")):
		hint = "The file has no-break spaces, as text copied from a web page does. Replace them with ordinary spaces."
	case unquoted != nil:
		hint = fmt.Sprintf(quoteHint, printable(string(unquoted[1])))
	}
	r.fail(at, fmt.Sprintf("This is not valid YAML: %s.", printable(cause)), hint)
}

// resolve follows an alias, and refuses what no key accepts. It returns nil after a failure.
func (r *reader) resolve(key string, node *yaml.Node) *yaml.Node {
	r.values++
	if r.values > maxValues {
		r.stop(node, fmt.Sprintf("There are more than %d values, counting an alias each time it is used.", maxValues),
			"Use fewer aliases.")
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	switch {
	case r.stopped:
		r.failures++
	case node.Style&yaml.TaggedStyle != 0 || node.Tag == "!":
		r.fail(node, fmt.Sprintf("YAML reads %s as a tag, not as text.", printable(node.Tag)),
			fmt.Sprintf(quoteHint, printable(node.Tag)))
	case node.ShortTag() == "!!null":
		r.fail(node, fmt.Sprintf("There is no value for %s.", key),
			"Give it one, indented under it or on the same line, or remove it.")
	default:
		return node
	}
	return nil
}

// printable makes a user's text short, and safe to show on one line.
func printable(text string) string {
	quoted := fmt.Sprintf("%.120q", text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}
