package gate

import (
	"reflect"
	"regexp"
	"testing"
)

func TestEveryFieldOfAConditionHasItsRow(t *testing.T) {
	for field := range reflect.TypeFor[Condition]().Fields() {
		if field.Name == "Summary" {
			continue
		}
		var condition Condition
		switch value := reflect.ValueOf(&condition).Elem().FieldByIndex(field.Index); {
		case field.Type == reflect.TypeFor[*regexp.Regexp]():
			value.Set(reflect.ValueOf(regexp.MustCompile("a")))
		case value.Kind() == reflect.Slice:
			value.Set(reflect.MakeSlice(field.Type, 1, 1))
		default:
			value.Set(reflect.New(field.Type.Elem()))
		}
		if condition.keysSet() != 1 || condition.Phrase(Trigger) == "" {
			t.Errorf("%s needs exactly one row in conditionKeys: without one it holds for every change", field.Name)
		}
		condition.holds(&Change{}, Exempt)
	}
}
