package expr

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/rhysd/actionlint"
)

// Scope is what expressions can refer to. Any other context, such as secrets, is unknown.
type Scope struct {
	GitHub, Matrix, Inputs, Env, Needs, Runner Value
	// Steps is unknown unless it is given.
	Steps Value
	// AfterSkip says whether something that came before was skipped, which makes success() false.
	// Nothing is taken to have failed, since the question is always what a green run did.
	AfterSkip Truth
	// Cost is about how many bytes the last template had to handle.
	Cost int
}

// maxCost bounds one template, whose few words can each stand for a long text.
const maxCost = 4 * MaxTextBytes

func (s *Scope) evaluate(node actionlint.ExprNode) Value {
	const nodeCost = 16
	if s.Cost > maxCost {
		return Unknown()
	}
	value := s.evaluateNode(node)
	if s.Cost += nodeCost + len(value.text); value.IsList() {
		s.Cost += nodeCost * len(value.items)
	}
	return value
}

func (s *Scope) evaluateNode(node actionlint.ExprNode) Value {
	switch node := node.(type) {
	case *actionlint.NullNode:
		return Value{}
	case *actionlint.BoolNode:
		return Bool(Is(node.Value))
	case *actionlint.IntNode:
		return number(float64(node.Value))
	case *actionlint.FloatNode:
		return number(node.Value)
	case *actionlint.StringNode:
		return String(node.Value)
	case *actionlint.VariableNode:
		return s.context(node.Name)
	case *actionlint.ObjectDerefNode:
		return property(s.evaluate(node.Receiver), node.Property)
	case *actionlint.ArrayDerefNode:
		if receiver := s.evaluate(node.Receiver); receiver.parts != nil && !receiver.open {
			return List(receiver.items...)
		}
	case *actionlint.IndexAccessNode:
		return index(s.evaluate(node.Operand), s.evaluate(node.Index))
	case *actionlint.NotOpNode:
		return Bool(s.evaluate(node.Operand).Truth().Not())
	case *actionlint.CompareOpNode:
		return Bool(compare(node.Kind, s.evaluate(node.Left), s.evaluate(node.Right)))
	case *actionlint.LogicalOpNode:
		return s.logical(node)
	case *actionlint.FuncCallNode:
		args := make([]Value, len(node.Args))
		for i, arg := range node.Args {
			args[i] = s.evaluate(arg)
		}
		return s.call(strings.ToLower(node.Callee), args)
	}
	return Unknown()
}

func (s *Scope) context(name string) Value {
	switch strings.ToLower(name) {
	case "github":
		return s.GitHub
	case "matrix":
		return s.Matrix
	case "inputs":
		return s.Inputs
	case "env":
		return s.Env
	case "needs":
		return s.Needs
	case "runner":
		return s.Runner
	case "steps":
		if s.Steps.IsObject() {
			return s.Steps
		}
	}
	return Unknown()
}

// property of a list is that of each item, as in labels.*.name.
func property(receiver Value, name string) Value {
	if !receiver.IsList() {
		return receiver.Get(name)
	}
	items := make([]Value, len(receiver.items))
	for i, item := range receiver.items {
		items[i] = item.Get(name)
	}
	return List(items...)
}

func index(receiver, key Value) Value {
	if !key.IsKnown() {
		return Unknown()
	}
	if !receiver.IsList() {
		return receiver.Get(key.Text())
	}
	if at := key.asNumber(); at >= 0 && at < float64(len(receiver.items)) {
		return receiver.items[int(at)]
	}
	return Value{}
}

func (s *Scope) logical(node *actionlint.LogicalOpNode) Value {
	decisive := Is(node.Kind == actionlint.LogicalOpNodeKindOr)
	left := s.evaluate(node.Left)
	if left.Truth() == decisive {
		return left
	}
	right := s.evaluate(node.Right)
	switch {
	case left.Truth() != Maybe:
		return right
	case right.Truth() == decisive:
		// Which side it is stays unknown, but both would be true, or both false.
		return Value{is: unknownType, truth: decisive}
	default:
		return Unknown()
	}
}

func compare(operator actionlint.CompareOpNodeKind, left, right Value) Truth {
	switch {
	case operator == actionlint.CompareOpNodeKindEq:
		return left.Equals(right)
	case operator == actionlint.CompareOpNodeKindNotEq:
		return left.Equals(right).Not()
	case !left.IsKnown() || !right.IsKnown():
		return Maybe
	}
	order := cmp.Compare(left.asNumber(), right.asNumber())
	if left.is == stringType && right.is == stringType {
		order = cmp.Compare(strings.ToLower(left.text), strings.ToLower(right.text))
	} else if math.IsNaN(left.asNumber() + right.asNumber()) {
		return No
	}
	switch operator {
	case actionlint.CompareOpNodeKindLess:
		return Is(order < 0)
	case actionlint.CompareOpNodeKindLessEq:
		return Is(order <= 0)
	case actionlint.CompareOpNodeKindGreater:
		return Is(order > 0)
	default:
		return Is(order >= 0)
	}
}

func (s *Scope) call(name string, args []Value) Value {
	switch name {
	case "always":
		return Bool(Yes)
	case "success":
		return Bool(s.AfterSkip.Not())
	case "failure", "cancelled":
		return Bool(No)
	}
	if len(args) == 0 {
		return Unknown()
	}
	first, last := args[0], args[len(args)-1]
	switch name {
	case "contains":
		return Bool(contains(first, last))
	case "startswith":
		return Bool(testTexts(first, last, strings.HasPrefix))
	case "endswith":
		return Bool(testTexts(first, last, strings.HasSuffix))
	case "format":
		return format(first.Text(), args[1:])
	case "join":
		if len(args) == 1 {
			return join(first.Texts(), ",")
		}
		return join(first.Texts(), last.Text())
	case "fromjson":
		// Parsing is far slower than copying.
		s.Cost += 8 * len(first.text)
		if parsed, err := ParseYAML([]byte(first.Text())); err == nil && first.IsKnown() {
			return parsed
		}
	case "case":
		for ; len(args) > 2 && args[0].Truth() != Maybe; args = args[2:] {
			if args[0].Truth() == Yes {
				return args[1]
			}
		}
		if len(args) == 1 {
			return last
		}
	}
	return Unknown()
}

func contains(whole, part Value) Truth {
	if !whole.IsList() {
		return testTexts(whole, part, strings.Contains)
	}
	found := No
	for _, item := range whole.items {
		found = max(found, item.Equals(part))
	}
	return found
}

// testTexts trusts a match in the known part of a text, such as the start of "refs/pull/…".
func testTexts(whole, part Value, test func(whole, part string) bool) Truth {
	switch {
	case !part.IsKnown():
		return Maybe
	case test(strings.ToLower(whole.Text()), strings.ToLower(part.Text())):
		return Yes
	case HasHole(whole.Text()):
		return Maybe
	default:
		return No
	}
}

func format(layout string, args []Value) Value {
	pairs, longest := []string{"{{", "{", "}}", "}"}, 0
	for i, arg := range args {
		pairs = append(pairs, "{"+strconv.Itoa(i)+"}", arg.Text())
		longest = max(longest, len(arg.Text()))
	}
	if strings.Count(layout, "{")*longest > MaxTextBytes {
		return Unknown()
	}
	return String(strings.NewReplacer(pairs...).Replace(layout))
}

func join(texts []string, separator string) Value {
	size := 0
	for _, text := range texts {
		size += len(text) + len(separator)
	}
	if size > MaxTextBytes {
		return Unknown()
	}
	return String(strings.Join(texts, separator))
}
