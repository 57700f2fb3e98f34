package gate

import (
	"reflect"
	"testing"
)

func TestPathSetsListsEveryPathCondition(t *testing.T) {
	want := 0
	for field := range reflect.TypeFor[Condition]().Fields() {
		if field.Type == reflect.TypeFor[*PathSet]() {
			want++
		}
	}
	if got := len(new(Condition).PathSets()); got != want {
		t.Errorf("Condition has %d path sets, and PathSets lists %d", want, got)
	}
}
