// Package facttest lets a test hold every field of a fact to a rule, so that a new field cannot be forgotten.
package facttest

import (
	"iter"
	"reflect"
	"time"
)

// Full is a T with every field set, and one element in each list and map.
func Full[T any]() T { return fill[T](&filler{}) }

// EachLacking yields the path of each plain field in T, such as "Body.Digest", with a Full value that lacks only that.
func EachLacking[T any]() iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		var all filler
		fill[T](&all)
		for _, path := range all.paths {
			if !yield(path, fill[T](&filler{skip: path})) {
				return
			}
		}
	}
}

func fill[T any](f *filler) (value T) {
	f.set(reflect.ValueOf(&value).Elem(), "")
	return value
}

type filler struct {
	skip  string
	paths []string
}

func (f *filler) set(value reflect.Value, path string) {
	switch kind := value.Type(); {
	case kind == reflect.TypeFor[time.Time]():
		f.setPlain(value, path, time.Unix(1, 0))
	case kind.Kind() == reflect.Pointer:
		value.Set(reflect.New(kind.Elem()))
		f.set(value.Elem(), path)
	case kind.Kind() == reflect.Slice:
		value.Set(reflect.MakeSlice(kind, 1, 1))
		f.set(value.Index(0), path)
	case kind.Kind() == reflect.Map:
		element := reflect.New(kind.Elem()).Elem()
		f.set(element, path)
		value.Set(reflect.MakeMap(kind))
		value.SetMapIndex(reflect.Zero(kind.Key()), element)
	case kind.Kind() == reflect.Struct:
		if path != "" {
			path += "."
		}
		for field := range kind.Fields() {
			if field.IsExported() {
				f.set(value.FieldByIndex(field.Index), path+field.Name)
			}
		}
	case kind.Kind() == reflect.String:
		f.setPlain(value, path, path)
	case kind.Kind() == reflect.Bool:
		f.setPlain(value, path, true)
	default:
		f.setPlain(value, path, 1)
	}
}

func (f *filler) setPlain(value reflect.Value, path string, to any) {
	f.paths = append(f.paths, path)
	if path != f.skip {
		value.Set(reflect.ValueOf(to).Convert(value.Type()))
	}
}
