package wire_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/madebook/madebook/handlers/wire"
)

func TestAnswersShareNoStructWithTheStoredFormat(t *testing.T) {
	t.Parallel()
	own := reflect.TypeFor[wire.Mission]().PkgPath()
	var visit func(path string, of reflect.Type)
	visit = func(path string, of reflect.Type) {
		switch {
		case of.Kind() == reflect.Pointer, of.Kind() == reflect.Slice:
			visit(path, of.Elem())
		case of.Kind() != reflect.Struct:
		case of.PkgPath() == own:
			for field := range of.Fields() {
				visit(path+"."+field.Name, field.Type)
			}
		case strings.Contains(of.PkgPath(), "madebook"):
			t.Errorf("%s is a %s: give it a type in package wire", path, of)
		}
	}
	for _, answer := range []any{wire.Mission{}, wire.Readiness{}, wire.Completion{}, wire.AttentionItem{}} {
		visit(reflect.TypeOf(answer).Name(), reflect.TypeOf(answer))
	}
}
