package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"
)

// form is one type of value in the file. It both reads the value and describes
// it, so that the JSON Schema cannot drift from the parser.
type form[T any] struct {
	schema jsonschema.Schema
	// read reports what is wrong to r; its result then means nothing. key names the value in messages.
	read func(r *reader, key string, node *yaml.Node) T
}

// from reads a value and reports whether all of it is valid.
func (f form[T]) from(r *reader, key string, node *yaml.Node) (value T, ok bool) {
	before := r.failures
	if node = r.resolve(key, node); node != nil {
		value = f.read(r, key, node)
	}
	return value, r.failures == before
}

// refine narrows or converts a form. convert sees valid values only.
func refine[S, T any](f form[S], convert func(r *reader, node *yaml.Node, value S) T) form[T] {
	return form[T]{f.schema, func(r *reader, key string, node *yaml.Node) (converted T) {
		before := r.failures
		if value := f.read(r, key, node); r.failures == before {
			converted = convert(r, node, value)
		}
		return converted
	}}
}

func (r *reader) failType(node *yaml.Node, key, wanted, suggestion string) {
	found := fmt.Sprintf("%.60q", node.Value)
	switch node.Kind {
	case yaml.SequenceNode:
		found = "a list"
	case yaml.MappingNode:
		found = "keys and values"
	default:
	}
	r.fail(node, fmt.Sprintf("Expected %s for %s, found %s.", wanted, key, found), suggestion)
}

var boolean = form[bool]{jsonschema.Schema{Type: "boolean"}, func(r *reader, key string, node *yaml.Node) bool {
	if node.ShortTag() != "!!bool" {
		r.failType(node, key, "true or false", "Write true or false, without quotes.")
	}
	return strings.EqualFold(node.Value, "true")
}}

var plainText = form[string]{jsonschema.Schema{Type: "string", MinLength: new(1)},
	func(r *reader, key string, node *yaml.Node) string {
		switch tag := node.ShortTag(); {
		case node.Kind != yaml.ScalarNode:
			r.failType(node, key, "text", "Put text with a colon or brackets in quotes.")
		case tag != "!!str" && tag != "!!timestamp":
			r.failType(node, key, "text", "Write it in words, or put it in quotes.")
		case len(node.Value) > maxTextBytes:
			r.fail(node, fmt.Sprintf("The text for %s is longer than %d bytes.", key, maxTextBytes), "Shorten it.")
		case strings.TrimSpace(node.Value) == "":
			r.fail(node, fmt.Sprintf("The text for %s is empty.", key), "Fill it in, or remove it.")
		}
		return node.Value
	}}

func number(least, most int) form[int] {
	schema := jsonschema.Schema{Type: "integer", Minimum: new(float64(least)), Maximum: new(float64(most))}
	return form[int]{schema, func(r *reader, key string, node *yaml.Node) int {
		value, err := strconv.Atoi(node.Value)
		if err != nil || node.ShortTag() != "!!int" || value < least || value > most {
			r.failType(node, key, fmt.Sprintf("a whole number from %d to %d", least, most),
				"Write it in digits alone, without quotes.")
		}
		return value
	}}
}

// choice is one of a fixed set of words. hints explain the words that people try and may not use.
func choice[T ~string](words []T, hints map[string]string) form[T] {
	schema, names := jsonschema.Schema{Type: "string"}, texts(words)
	for _, name := range names {
		schema.Enum = append(schema.Enum, name)
	}
	return form[T]{schema, func(r *reader, key string, node *yaml.Node) T {
		if node.Kind != yaml.ScalarNode || !slices.Contains(names, node.Value) {
			r.failType(node, key, "a known value", suggest(node.Value, names, hints))
		}
		return T(node.Value)
	}}
}

func texts[T ~string](words []T) []string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = string(word)
	}
	return all
}

// listOf is a list, possibly empty, or one item that stands for a list of one.
func listOf[T any](item form[T]) form[[]T] {
	schema := jsonschema.Schema{AnyOf: []*jsonschema.Schema{&item.schema, {Type: "array", Items: &item.schema}}}
	return form[[]T]{schema, func(r *reader, key string, node *yaml.Node) []T {
		if node.Kind == yaml.ScalarNode && node.Style == 0 && strings.Contains(node.Value, ", ") {
			r.fail(node, fmt.Sprintf("%.60q is one value, not a list.", node.Value),
				"Put a list in [brackets], or one value with a comma in quotes.")
			return nil
		}
		if node.Kind != yaml.SequenceNode {
			return []T{item.read(r, key, node)}
		}
		values := make([]T, 0, len(node.Content))
		for i := 0; i < len(node.Content) && !r.stopped; i++ {
			value, _ := item.from(r, key, node.Content[i])
			values = append(values, value)
		}
		return values
	}}
}

// nonEmptyListOf is for keys where an empty list would switch a rule off unnoticed.
func nonEmptyListOf[T any](item form[T]) form[[]T] {
	list := listOf(item)
	list.schema.AnyOf[1].MinItems = new(1)
	return form[[]T]{list.schema, func(r *reader, key string, node *yaml.Node) []T {
		if node.Kind == yaml.SequenceNode && len(node.Content) == 0 {
			r.fail(node, fmt.Sprintf("The list for %s is empty.", key), "Add an item, or remove the key.")
		}
		return list.read(r, key, node)
	}}
}

// field is one key of a mapping that fills an O.
type field[O any] struct {
	key    string
	schema jsonschema.Schema
	read   func(r *reader, node *yaml.Node, into *O)
}

func newField[O, T any](key, description string, f form[T], store func(*O, T)) field[O] {
	f.schema.Description = description
	return field[O]{key, f.schema, func(r *reader, node *yaml.Node, into *O) {
		if value, ok := f.from(r, key, node); ok {
			store(into, value)
		}
	}}
}

// mapping is a fixed set of keys, each at most once. hints explain the keys that people try and may not use.
func mapping[O any](hints map[string]string, fields ...field[O]) form[O] {
	schema := jsonschema.Schema{
		Type: "object", Properties: map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	keys := make([]string, len(fields))
	for i := range fields {
		keys[i] = fields[i].key
		schema.Properties[fields[i].key] = &fields[i].schema
	}
	return form[O]{schema, func(r *reader, parent string, node *yaml.Node) (value O) {
		if node.Kind != yaml.MappingNode {
			r.failType(node, parent, "keys and values",
				"Write key: value, with a space after the colon. The keys are "+strings.Join(keys, ", ")+".")
			return value
		}
		firstLine := map[string]int{}
		for i := 0; i+1 < len(node.Content) && !r.stopped; i += 2 {
			key := node.Content[i]
			known := r.findKey(key, keys, hints)
			if known < 0 {
				continue
			}
			if line, repeated := firstLine[key.Value]; repeated {
				r.fail(key, fmt.Sprintf("The key %s is repeated from line %d.", key.Value, line),
					"Keep one of them. Each item of a list starts with a dash.")
			} else {
				firstLine[key.Value] = key.Line
			}
			fields[known].read(r, node.Content[i+1], &value)
		}
		return value
	}}
}

// findKey is a key's place among keys, or -1 after a failure.
func (r *reader) findKey(key *yaml.Node, keys []string, hints map[string]string) int {
	known := slices.Index(keys, key.Value)
	switch {
	case key.Value == "<<":
		r.fail(key, "Merge keys (<<) are not supported, since they let one value hide another.",
			"Write the keys out, or use an alias for a whole value.")
	case key.Kind != yaml.ScalarNode:
		r.fail(key, "A key must be a plain word.", suggest("", keys, nil))
	case known < 0:
		r.fail(key, fmt.Sprintf("Unknown key %.60q.", key.Value), suggest(key.Value, keys, hints))
	default:
		return known
	}
	return -1
}

// nonEmpty refuses a mapping with no keys. An empty condition, for one, would hold for every change.
func nonEmpty[O any](f form[O]) form[O] {
	f.schema.MinProperties = new(1)
	return form[O]{f.schema, func(r *reader, key string, node *yaml.Node) O {
		if node.Kind == yaml.MappingNode && len(node.Content) == 0 {
			r.fail(node, fmt.Sprintf("There are no keys in %s.", key), "Add one, or remove it.")
		}
		return f.read(r, key, node)
	}}
}
