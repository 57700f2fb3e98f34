package pipeline

import (
	"slices"
	"strings"

	"github.com/madebook/madebook/pipeline/expr"
)

// leg is one combination of a matrix.
type leg struct {
	values expr.Value
	// suffix is what GitHub adds to the job's name: " (linux, 22)".
	suffix string
}

// legs expands a matrix whose expressions have been worked out. One that is unknown or too large has a single, unknown leg.
func (a *analyser) legs(matrix expr.Value) []leg {
	if matrix.IsNull() {
		return []leg{{}}
	}
	unknown := []leg{{values: expr.Unknown(), suffix: expr.Hole}}
	include, exclude := matrix.Get("include"), matrix.Get("exclude")
	if !matrix.IsObject() || len(include.Items()) > MaxLegs {
		return unknown
	}
	combinations := crossRows(matrix)
	if !a.spend(len(combinations) * (1 + len(include.Items()) + len(exclude.Items())) / 16) {
		return unknown
	}
	combinations = slices.DeleteFunc(combinations, func(fields []expr.Field) bool {
		return slices.ContainsFunc(exclude.Items(), func(entry expr.Value) bool { return covers(entry, expr.Object(fields...)) })
	})
	added := make([][]expr.Field, len(combinations))
	var extra []leg
	for _, entry := range include.Items() {
		if !entry.IsObject() {
			extra = append(extra, unknown...)
			continue
		}
		extended := false
		for i, fields := range combinations {
			conflicts := slices.ContainsFunc(fields, func(field expr.Field) bool {
				return entry.Has(field.Key) && !covers(entry.Get(field.Key), field.Value)
			})
			if !conflicts {
				added[i], extended = append(added[i], entry.Fields()...), true
			}
		}
		if !extended {
			extra = append(extra, leg{entry, suffix(entry)})
		}
	}
	legs := make([]leg, len(combinations))
	for i, fields := range combinations {
		legs[i] = leg{expr.Object(slices.Concat(added[i], fields)...), suffix(expr.Object(fields...))}
	}
	if legs = append(legs, extra...); len(legs) == 0 || len(legs) > MaxLegs {
		return unknown
	}
	return legs
}

// crossRows lists every combination of a matrix's rows, or none if there are far too many.
func crossRows(matrix expr.Value) [][]expr.Field {
	// A matrix may exclude its way back under the limit.
	const mostCombinations, mostRows = 8 * MaxLegs, 32
	var combinations [][]expr.Field
	for n, row := range matrix.Fields() {
		if row.Key == "include" || row.Key == "exclude" {
			continue
		}
		if combinations == nil {
			combinations = [][]expr.Field{nil}
		}
		values := row.Value.Items()
		if len(combinations)*len(values) > mostCombinations || n > mostRows {
			return nil
		}
		next := [][]expr.Field{}
		for _, fields := range combinations {
			for _, value := range values {
				next = append(next, append(slices.Clip(fields), expr.Field{Key: row.Key, Value: value}))
			}
		}
		combinations = next
	}
	return combinations
}

// covers reports whether a value has everything that an entry of include or exclude names.
func covers(entry, value expr.Value) bool {
	switch {
	case entry.IsObject():
		return !slices.ContainsFunc(entry.Fields(), func(field expr.Field) bool { return !covers(field.Value, value.Get(field.Key)) })
	case entry.IsList():
		return slices.EqualFunc(entry.Items(), value.Items(), covers)
	default:
		return entry.Equals(value) == expr.Yes
	}
}

func suffix(values expr.Value) string {
	if texts := flatten(values, nil); len(texts) > 0 {
		return " (" + strings.Join(texts, ", ") + ")"
	}
	return ""
}

func flatten(value expr.Value, texts []string) []string {
	// No more than this can show in a name.
	const most = 50
	if value.IsObject() || value.IsList() {
		for _, item := range value.Items() {
			texts = flatten(item, texts)
		}
	} else if text := value.Text(); text != "" && len(texts) < most {
		texts = append(texts, text[:min(len(text), 400)])
	}
	return texts
}
