package report

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/madebook/madebook/gate"
)

// constantsOf reads package gate's source, so that a constant cannot escape these tests by being left off a list.
func constantsOf(t *testing.T, typeName string) []string {
	t.Helper()
	paths, _ := filepath.Glob("../../gate/*.go")
	var values []string
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			spec, isSpec := node.(*ast.ValueSpec)
			if !isSpec || len(spec.Values) != 1 {
				continue
			}
			name, _ := spec.Type.(*ast.Ident)
			literal, _ := spec.Values[0].(*ast.BasicLit)
			if name != nil && name.Name == typeName && literal != nil {
				value, _ := strconv.Unquote(literal.Value)
				values = append(values, value)
			}
		}
	}
	if len(values) == 0 {
		t.Fatalf("package gate has no constant of type %s", typeName)
	}
	return values
}

func TestEveryReasonHasItsWords(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for _, code := range constantsOf(t, "ReasonCode") {
		if seen[code] {
			t.Errorf("two reasons share the code %s", code)
		}
		seen[code] = true
		reason := &gate.Reason{Code: gate.ReasonCode(code), Name: "name", Asked: &gate.Requirement{Need: gate.NeedAllChecks}}
		entry := allWordings[reason.Code]
		if Say(reason) == "" && entry.text == "" {
			t.Errorf("%s has no entry in a wording table", code)
		}
		if all := Say(reason) + SayToThem(reason) + Remedy(gate.Blocker{Reason: reason}); strings.ContainsAny(all, "<>") {
			t.Errorf("%s has an unknown placeholder: %s", code, all)
		}
		if (entry.remedy == "") != (entry.actor == "") {
			t.Errorf("%s needs both a remedy and an actor, or neither", code)
		}
	}
}

func TestUsersWordsAreNeitherPlaceholdersNorReworded(t *testing.T) {
	t.Parallel()
	blocked := &gate.Reason{Code: gate.BlockedByPreview, Name: "<cause>", Cause: gate.Quote("They said <name>.")}
	if got, want := SayToThem(blocked), "The policy “<cause>” would block this change: They said <name>."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryNeedHasARuleAndAStep(t *testing.T) {
	t.Parallel()
	for _, name := range constantsOf(t, "Need") {
		requirement := gate.Requirement{Need: gate.Need(name), Kind: gate.Lint}
		switch {
		case !slices.Contains(gate.Needs(), requirement.Need):
			t.Errorf("%s is missing from gate.Needs", name)
		case requirement.Supplier() == "":
			t.Errorf("%s has no rule in gate/need.go", name)
		case !requirement.IsReview() && unmetSteps[requirement.Need] == nil:
			t.Errorf("%s has no entry in unmetSteps", name)
		}
	}
}

// fillReasons puts a reason in every place that can hold one.
func fillReasons(value reflect.Value, reason *gate.Reason) {
	switch {
	case !value.CanSet():
	case value.Type() == reflect.TypeFor[*gate.Reason]():
		value.Set(reflect.ValueOf(reason))
	case value.Kind() == reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fillReasons(value.Elem(), reason)
	case value.Kind() == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fillReasons(value.Index(0), reason)
	case value.Kind() == reflect.Struct:
		for i := range value.NumField() {
			fillReasons(value.Field(i), reason)
		}
	}
}

func TestFreezeWordsEveryReasonAndLeavesTheVerdictAlone(t *testing.T) {
	t.Parallel()
	var live, untouched gate.Verdict
	fillReasons(reflect.ValueOf(&live).Elem(), gate.Because(gate.ChangeBreaksPolicy))
	fillReasons(reflect.ValueOf(&untouched).Elem(), gate.Because(gate.ChangeBreaksPolicy))
	stored, err := json.Marshal(Freeze(&live))
	if err != nil || strings.Contains(string(stored), string(gate.ChangeBreaksPolicy)) {
		t.Errorf("Freeze leaves out a field that holds a reason: %s, %v", stored, err)
	}
	if !reflect.DeepEqual(live, untouched) {
		t.Error("Freeze changed the verdict that it was given")
	}
}
