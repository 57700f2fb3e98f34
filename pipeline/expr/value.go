// Package expr evaluates the expressions of GitHub Actions before a run, when
// much of what they refer to is not known yet. What is unknown stays unknown.
package expr

import (
	"math"
	"strconv"
	"strings"
)

// Characters that stand in a text for a part that is known only at run time.
// They are from Unicode's private area, so a shell parser takes them for letters.
const (
	// Hole is any text, or none.
	Hole = "\uE000"
	// HeadHole is a commit or branch that holds the change.
	HeadHole = "\uE001"
	// BaseHole is a commit or branch from before the change.
	BaseHole = "\uE002"
)

// IsHole reports whether r is one of the holes.
func IsHole(r rune) bool { return '\uE000' <= r && r <= '\uE002' }

// HasHole reports whether a part of the text is unknown.
func HasHole(text string) bool {
	return strings.IndexByte(text, Hole[0]) >= 0 && strings.ContainsFunc(text, IsHole)
}

// FillHoles replaces each unknown part of a text.
func FillHoles(text string, with rune) string {
	return strings.Map(func(r rune) rune {
		if IsHole(r) {
			return with
		}
		return r
	}, text)
}

// Truth is an answer that may not be known. Its values are ordered, so min is "and" and max is "or".
type Truth int

// The answers.
const (
	No Truth = iota
	Maybe
	Yes
)

// Is turns a known answer into a Truth.
func Is(known bool) Truth {
	if known {
		return Yes
	}
	return No
}

// Not is the opposite answer.
func (t Truth) Not() Truth { return Yes - t }

type valueType int

const (
	nullType valueType = iota
	boolType
	numberType
	stringType
	listType
	objectType
	unknownType
)

// Value is a value of an expression, or of a YAML document. It is immutable, and the zero Value is null.
type Value struct {
	is valueType
	// truth is that of a boolean, or what is known of an unknown value.
	truth  Truth
	text   string
	number float64
	*parts
}

type parts struct {
	items []Value
	keys  []string
	// index has the keys in lower case. Small objects do without.
	index map[string]int
	// open objects may have more keys at run time.
	open bool
}

// Unknown is a value of which nothing is known.
func Unknown() Value { return Value{is: unknownType, truth: Maybe} }

// Bool makes a boolean, which is unknown for Maybe.
func Bool(truth Truth) Value {
	if truth == Maybe {
		return Unknown()
	}
	return Value{is: boolType, truth: truth}
}

// String makes a string, which may have holes.
func String(text string) Value { return Value{is: stringType, text: text} }

// List makes a list.
func List(items ...Value) Value { return Value{is: listType, parts: &parts{items: items}} }

func number(n float64) Value { return Value{is: numberType, number: n} }

// Field is one entry of an object.
type Field struct {
	Key   string
	Value Value
}

// Object makes an object. Of two fields with one key, the later holds.
func Object(fields ...Field) Value {
	const scanUpTo = 16
	object := &parts{keys: make([]string, 0, len(fields)), items: make([]Value, 0, len(fields))}
	if len(fields) > scanUpTo {
		object.index = make(map[string]int, len(fields))
	}
	for _, field := range fields {
		if at := object.find(field.Key); at >= 0 {
			object.items[at] = field.Value
			continue
		}
		if object.index != nil {
			object.index[strings.ToLower(field.Key)] = len(object.keys)
		}
		object.keys, object.items = append(object.keys, field.Key), append(object.items, field.Value)
	}
	return Value{is: objectType, parts: object}
}

// OpenObject makes an object whose other keys are unknown rather than null.
func OpenObject(fields ...Field) Value {
	object := Object(fields...)
	object.open = true
	return object
}

func (p *parts) find(key string) int {
	if p.index != nil {
		if at, found := p.index[strings.ToLower(key)]; found {
			return at
		}
		return -1
	}
	for at, own := range p.keys {
		if strings.EqualFold(own, key) {
			return at
		}
	}
	return -1
}

// IsNull reports whether the value is null, or absent.
func (v Value) IsNull() bool { return v.is == nullType }

// IsList reports whether the value is a list.
func (v Value) IsList() bool { return v.is == listType }

// IsObject reports whether the value is an object.
func (v Value) IsObject() bool { return v.is == objectType }

// IsKnown reports whether the value is neither unknown nor a string with holes.
func (v Value) IsKnown() bool { return v.is != unknownType && !HasHole(v.text) }

// Has reports whether an object has the key, even with a null value.
func (v Value) Has(key string) bool { return v.is == objectType && v.find(key) >= 0 }

// Get follows keys, in any letter case, into objects.
func (v Value) Get(keys ...string) Value {
	for _, key := range keys {
		if !v.IsKnown() {
			return Unknown()
		}
		if v.is != objectType {
			return Value{}
		}
		switch at := v.find(key); {
		case at >= 0:
			v = v.items[at]
		case v.open:
			return Unknown()
		default:
			return Value{}
		}
	}
	return v
}

// Fields lists an object's entries, in order.
func (v Value) Fields() []Field {
	if v.is != objectType {
		return nil
	}
	fields := make([]Field, len(v.keys))
	for i, key := range v.keys {
		fields[i] = Field{key, v.items[i]}
	}
	return fields
}

// Items lists the values in a list or an object. Any other value but null is a list of one.
func (v Value) Items() []Value {
	switch {
	case v.parts != nil:
		return v.items
	case v.is == nullType:
		return nil
	default:
		return []Value{v}
	}
}

// Texts is Items as text.
func (v Value) Texts() []string {
	var texts []string
	for _, item := range v.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Text is the value as GitHub writes it into a string.
func (v Value) Text() string {
	switch v.is {
	case nullType, stringType:
		return v.text
	case boolType:
		return strconv.FormatBool(v.truth == Yes)
	case numberType:
		return strconv.FormatFloat(v.number, 'f', -1, 64)
	default:
		return Hole
	}
}

// Truth says whether the value counts as true.
func (v Value) Truth() Truth {
	switch v.is {
	case nullType:
		return No
	case boolType, unknownType:
		return v.truth
	case numberType:
		return Is(v.number != 0 && !math.IsNaN(v.number))
	case stringType:
		if v.text != "" && strings.Trim(v.text, Hole) == "" {
			return Maybe
		}
		return Is(v.text != "")
	default:
		return Yes
	}
}

// Equals compares as GitHub does: strings in any letter case, and different types as numbers.
func (v Value) Equals(other Value) Truth {
	switch {
	case !v.IsKnown() || !other.IsKnown():
		return Maybe
	case v.is == stringType && other.is == stringType:
		return Is(strings.EqualFold(v.text, other.text))
	case v.parts != nil:
		return Is(v.parts == other.parts)
	default:
		return Is(v.asNumber() == other.asNumber())
	}
}

func (v Value) asNumber() float64 {
	switch v.is {
	case nullType, numberType:
		return v.number
	case boolType:
		return float64(v.truth / Yes)
	case stringType:
		text := strings.TrimSpace(v.text)
		if n, err := strconv.ParseFloat(text, 64); err == nil || text == "" {
			return n
		}
	}
	return math.NaN()
}
