package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pelletier/go-toml/v2"
)

// ParseTOML reads a TOML document. Keys come in alphabetical order.
func ParseTOML(text []byte) (Value, error) {
	var document map[string]any
	if err := toml.Unmarshal(text, &document); err != nil {
		return Value{}, errors.New("it is not valid TOML")
	}
	return fromTOML(document, 0), nil
}

func fromTOML(value any, depth int) Value {
	if depth > MaxYAMLDepth {
		return Unknown()
	}
	switch value := value.(type) {
	case map[string]any:
		var fields []Field
		for _, key := range slices.Sorted(maps.Keys(value)) {
			fields = append(fields, Field{key, fromTOML(value[key], depth+1)})
		}
		return Object(fields...)
	case []any:
		items := make([]Value, len(value))
		for i, item := range value {
			items[i] = fromTOML(item, depth+1)
		}
		return List(items...)
	case bool:
		return Bool(Is(value))
	default:
		return String(fmt.Sprint(value))
	}
}
