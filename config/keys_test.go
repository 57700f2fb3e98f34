package config

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/madebook/madebook/gate"
)

func TestEveryKeyIsInTheManual(t *testing.T) {
	manual := page(t, "policy.md")
	for _, properties := range []map[string]*jsonschema.Schema{
		conditionKeys.schema.Properties, policyForm().schema.Properties, reviewKeys.schema.Properties,
	} {
		for key := range properties {
			if !strings.Contains(manual, "`"+key+"`") {
				t.Errorf("docs/policy.md does not describe %s", key)
			}
		}
	}
}

// accepted parses a policy with the first of a few values that one of its keys takes.
func accepted(t *testing.T, format string) gate.Policy {
	t.Helper()
	for _, value := range []string{"true", "5", "a", "{by: a}"} {
		if file, _ := Parse("f.yml", []byte(onePolicy(strings.Replace(format, "VALUE", value, 1))), gate.Repository); file != nil {
			return file.policies[0]
		}
	}
	t.Fatalf("%s accepts none of the sample values", format)
	return gate.Policy{}
}

func TestEveryFieldOfAConditionHasOneKey(t *testing.T) {
	unset := map[string]bool{}
	for field := range reflect.TypeFor[gate.Condition]().Fields() {
		unset[field.Name] = field.Name != "Summary"
	}
	for key := range conditionKeys.schema.Properties {
		var set []string
		for field, value := range reflect.ValueOf(accepted(t, "when: {"+key+": VALUE}").When[0]).Fields() {
			if !value.IsZero() {
				set = append(set, field.Name)
			}
		}
		if len(set) != 1 || !unset[set[0]] {
			t.Fatalf("%s sets %q, and should set one field of its own", key, set)
		}
		unset[set[0]] = false
	}
	for name, hasNoKey := range unset {
		if hasNoKey {
			t.Errorf("no key sets Condition.%s", name)
		}
	}
}

func TestEveryNeedCanBeAskedFor(t *testing.T) {
	asked := slices.Clone(builtInUnderFloor.Requires)
	asked = append(asked, accepted(t, "require_checks: .github/workflows/ci.yml").Requires...)
	for key := range policyForm().schema.Properties {
		if strings.HasPrefix(key, "require_") {
			policy := accepted(t, key+": VALUE")
			if asked = append(asked, policy.Requires...); !policy.AsksAnything() {
				t.Errorf("%s requires nothing", key)
			}
		}
	}
	for _, need := range gate.Needs() {
		if !slices.ContainsFunc(asked, func(r gate.Requirement) bool { return r.Need == need }) {
			t.Errorf("no key of a policy asks for %s", need)
		}
	}
}
