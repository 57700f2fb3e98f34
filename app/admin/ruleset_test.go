package admin_test

import (
	"os"
	"testing"

	"github.com/madebook/madebook/app/admin"
)

func TestTheShippedRulesetIsTheAppsOwnWithAPlaceholder(t *testing.T) {
	shipped, err := os.ReadFile("../../deploy/ruleset.json")
	if err != nil {
		t.Fatal(err)
	}
	if want := admin.Ruleset("Madebook", 123456789); string(shipped) != want {
		t.Errorf("deploy/ruleset.json should be:\n%s", want)
	}
}
