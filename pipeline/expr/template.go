package expr

import (
	"strings"

	"github.com/rhysd/actionlint"
)

const (
	// maxExpressionBytes is GitHub's own limit.
	maxExpressionBytes = 21_000
	// MaxTextBytes bounds a text that is built from others. A longer one is unknown.
	MaxTextBytes = 128 << 10
)

// Template is a text with ${{ }} expressions in it. It is immutable.
type Template struct {
	// literals surround the expressions, so there is one more of them.
	literals []string
	// expressions has nil for one that does not parse.
	expressions []actionlint.ExprNode
	// UsesStatus is set when it calls success, failure, cancelled or always.
	UsesStatus bool
}

// Parse reads a text with expressions.
func Parse(text string) *Template {
	template := &Template{}
	for {
		before, rest, found := strings.Cut(text, "${{")
		end := expressionEnd(rest)
		if !found || end < 0 {
			template.literals = append(template.literals, text)
			return template
		}
		template.literals = append(template.literals, before)
		template.add(rest[:end])
		text = rest[end:]
	}
}

// expressionEnd finds the end of the closing brackets, which do not count inside a string.
func expressionEnd(text string) int {
	quoted := false
	for i := range len(text) {
		if text[i] == '\'' {
			quoted = !quoted
		} else if !quoted && strings.HasPrefix(text[i:], "}}") {
			return i + len("}}")
		}
	}
	return -1
}

func (t *Template) add(source string) {
	var node actionlint.ExprNode
	if len(source) <= maxExpressionBytes {
		if parsed, err := actionlint.NewExprParser().Parse(actionlint.NewExprLexer(source)); err == nil {
			node = parsed
		}
	}
	t.expressions = append(t.expressions, node)
	if node == nil {
		return
	}
	actionlint.VisitExprNode(node, func(node, _ actionlint.ExprNode, _ bool) {
		if call, isCall := node.(*actionlint.FuncCallNode); isCall {
			switch strings.ToLower(call.Callee) {
			case "success", "failure", "cancelled", "always":
				t.UsesStatus = true
			}
		}
	})
}

// Outline is the text with a hole for each expression.
func (t *Template) Outline() string { return strings.Join(t.literals, Hole) }

// Value evaluates the template. One that is a single expression keeps that expression's type.
func (t *Template) Value(scope *Scope) Value {
	scope.Cost = 0
	if len(t.expressions) == 1 && strings.TrimSpace(t.literals[0]+t.literals[1]) == "" {
		return scope.evaluate(t.expressions[0])
	}
	var text strings.Builder
	for i, literal := range t.literals {
		text.WriteString(literal)
		if i < len(t.expressions) {
			text.WriteString(scope.evaluate(t.expressions[i]).Text())
		}
		if text.Len() > MaxTextBytes {
			return Unknown()
		}
	}
	return String(text.String())
}
