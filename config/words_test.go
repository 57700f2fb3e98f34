package config

import (
	"slices"
	"testing"

	"github.com/madebook/madebook/gate"
)

func TestAPolicyIsExplainedInASentence(t *testing.T) {
	for keys, want := range map[string]string{
		"require_mission: true, require_human_review: true, require_checks: e2e": "A requires a mission contract and a human review and the check e2e.",
		"require_codeowners_review: true, block: Frozen":                         "A requires a review by the code owners and blocks the merge (Frozen).",
		"preview: true, when: {title: ^fix, agent: true}":                        "A requires nothing when the title matches ^fix and an agent worked on it (in preview).",
		"unless: {agent: false, changed_lines_over: 2, changed_lines_under: 9}":  "A requires nothing, unless no agent worked on it and over 2 lines changed and under 9 lines changed.",
	} {
		settings := Explain(nil, mustParse(t, gate.Repository, "policies: {name: A, "+keys+"}"), "acme/web")
		got := settings[slices.IndexFunc(settings, func(each Setting) bool { return each.Key == "policies" })].Value
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", keys, got, want)
		}
	}
}
