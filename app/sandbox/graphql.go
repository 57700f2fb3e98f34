package sandbox

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

// A GraphQL value is a scalar, an object, a list of values, a resolver or a fieldError.
// An object's fields are its keys, and "__typename" is what inline fragments match.

// resolver works out a field when it is asked for.
type resolver = func(arguments) any

// fieldError makes a field null, and adds an error beside the data.
type fieldError struct{ kind, message string }

var forbidden = fieldError{"FORBIDDEN", "Resource not accessible by integration"}

type arguments map[string]any

func (a arguments) text(name string) string {
	text, _ := a[name].(string)
	return text
}

// number is 0 for an argument that was left out.
func (a arguments) number(name string) int {
	number, _ := strconv.Atoi(fmt.Sprint(a[name]))
	return number
}

func (a arguments) nested(name string) arguments {
	nested, _ := a[name].(object)
	return nested
}

// admits reports whether a filter, which may be one value or a list, is absent or has the value.
func (a arguments) admits(name, value string) bool {
	list, _ := a[name].([]any)
	return a[name] == nil || a.text(name) == value || slices.Contains(list, any(value))
}

type execution struct {
	github    *GitHub
	variables object
	errors    []object
	// invalid is set when the query names a field that does not exist, which fails it whole.
	invalid string
}

func (g *GitHub) serveGraphQL(r request) reply {
	var body struct {
		Query     string `json:"query"`
		Variables object `json:"variables"`
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return refuse(http.StatusBadRequest, "Problems parsing JSON")
	}
	document, err := parser.ParseQuery(&ast.Source{Input: body.Query})
	if err != nil || len(document.Operations) != 1 {
		return ok(object{"errors": []object{{"message": fmt.Sprint("Expected one well-formed operation: ", err)}}})
	}
	run := &execution{github: g, variables: body.Variables}
	data := run.value(schema{g, r.caller}.query(), document.Operations[0].SelectionSet, nil)
	switch {
	case run.invalid != "":
		return ok(object{"errors": []object{{"message": run.invalid}}})
	case len(run.errors) > 0:
		return ok(object{"data": data, "errors": run.errors})
	default:
		return ok(object{"data": data})
	}
}

func (e *execution) value(value any, selections ast.SelectionSet, path []any) any {
	switch value := value.(type) {
	case fieldError:
		e.errors = append(e.errors, object{"type": value.kind, "message": value.message, "path": slices.Clone(path)})
		return nil
	case []object:
		return listOf(e, value, selections, path)
	case []any:
		return listOf(e, value, selections, path)
	case object:
		if value == nil {
			return nil
		}
		selected := object{}
		e.selectInto(selected, value, selections, path)
		for _, name := range neverNull {
			if value, asked := selected[name]; asked && value == nil && slices.Contains(e.github.withheldFields, name) {
				return nil
			}
		}
		return selected
	default:
		return value
	}
}

func listOf[T any](e *execution, items []T, selections ast.SelectionSet, path []any) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = e.value(item, selections, append(path, i))
	}
	return list
}

func (e *execution) selectInto(selected, source object, selections ast.SelectionSet, path []any) {
	for _, selection := range selections {
		switch selection := selection.(type) {
		case *ast.InlineFragment:
			if selection.TypeCondition == source["__typename"] {
				e.selectInto(selected, source, selection.SelectionSet, path)
			}
		case *ast.Field:
			value, exists := source[selection.Name]
			if !exists || slices.Contains(e.github.absentFields, selection.Name) {
				e.invalid = fmt.Sprintf("Field '%s' doesn't exist at %v", selection.Name, path)
			}
			if slices.Contains(e.github.withheldFields, selection.Name) {
				value = forbidden
			}
			if resolve, lazy := value.(resolver); lazy {
				value = resolve(e.arguments(selection))
			}
			selected[selection.Alias] = e.value(value, selection.SelectionSet, append(path, selection.Alias))
		default:
			e.invalid = "The sandbox has no named fragments"
		}
	}
}

func (e *execution) arguments(field *ast.Field) arguments {
	given := arguments{}
	for _, argument := range field.Arguments {
		var err error
		if given[argument.Name], err = argument.Value.Value(e.variables); err != nil {
			e.invalid = err.Error()
		}
	}
	return given
}

// connection is the page of items that the arguments ask for.
func connection[T any](a arguments, items []T, node func(T) object) object {
	size := max(a.number("first"), a.number("last"))
	from := min(max(a.number("after"), 0), len(items))
	if a.number("last") > 0 {
		from = max(0, len(items)-size)
	}
	page := atMost(size, items[from:])
	nodes := func(arguments) any {
		if size < 1 || size > mostPerPage {
			return fieldError{"MISSING_PAGINATION_BOUNDARIES", "A connection needs a first or last value between 1 and 100."}
		}
		return each(page, node)
	}
	end := from + len(page)
	return object{
		"totalCount": len(items), "nodes": nodes,
		"pageInfo": object{"hasNextPage": end < len(items), "endCursor": strconv.Itoa(end)},
	}
}

// paged resolves a connection that takes no filter.
func paged[T any](items []T, node func(T) object) resolver {
	return func(a arguments) any { return connection(a, items, node) }
}

func itself(node object) object { return node }
