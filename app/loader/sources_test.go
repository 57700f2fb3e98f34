package loader

import (
	"reflect"
	"slices"
	"testing"

	"github.com/madebook/madebook/app/decide"
)

func TestEveryFactHasASource(t *testing.T) {
	t.Parallel()
	loaded := []string{"Commit", "Pull"} // The caller has these two.
	for _, source := range sources {
		loaded = append(loaded, source.fields...)
	}
	for field := range reflect.TypeFor[decide.Facts]().Fields() {
		if field.IsExported() && !slices.Contains(loaded, field.Name) {
			t.Errorf("nothing loads decide.Facts.%s: add a row to sources", field.Name)
		}
	}
}
