package expr

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Limits on a YAML document, with its aliases written out.
const (
	MaxYAMLDepth  = 50
	MaxYAMLValues = 100_000
)

// ParseYAML reads a YAML or JSON document.
func ParseYAML(text []byte) (Value, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return Value{}, errors.New("it is not valid YAML")
	}
	left := MaxYAMLValues
	return fromNode(&document, 0, &left)
}

func fromNode(node *yaml.Node, depth int, left *int) (Value, error) {
	*left--
	switch {
	case depth > MaxYAMLDepth:
		return Value{}, fmt.Errorf("it is nested more than %d deep", MaxYAMLDepth)
	case *left < 0:
		return Value{}, fmt.Errorf("it has more than %d values", MaxYAMLValues)
	case node.Kind == yaml.AliasNode:
		return fromNode(node.Alias, depth+1, left)
	case node.Kind == yaml.ScalarNode:
		return fromScalar(node), nil
	}
	items := make([]Value, len(node.Content))
	for i, child := range node.Content {
		var err error
		if items[i], err = fromNode(child, depth+1, left); err != nil {
			return Value{}, err
		}
	}
	switch {
	case node.Kind == yaml.SequenceNode:
		return List(items...), nil
	case node.Kind == yaml.MappingNode:
		fields := make([]Field, len(items)/2)
		for i := range fields {
			fields[i] = Field{items[2*i].Text(), items[2*i+1]}
		}
		return Object(fields...), nil
	case len(items) == 1:
		return items[0], nil
	default:
		return Value{}, nil
	}
}

func fromScalar(node *yaml.Node) Value {
	switch node.ShortTag() {
	case "!!null":
		return Value{}
	case "!!bool":
		return Bool(Is(strings.EqualFold(node.Value, "true")))
	case "!!int", "!!float":
		// GitHub too reads an unquoted 3.10 as 3.1.
		if n, err := strconv.ParseFloat(node.Value, 64); err == nil {
			return number(n)
		}
	}
	return String(node.Value)
}
