package admin

import "encoding/json"

type ruleset struct {
	Name        string `json:"name"`
	Target      string `json:"target"`
	Enforcement string `json:"enforcement"`
	Conditions  struct {
		RefName struct {
			Include []string `json:"include"`
			Exclude []string `json:"exclude"`
		} `json:"ref_name"`
	} `json:"conditions"`
	Rules []checksRule `json:"rules"`
}

type checksRule struct {
	Type       string `json:"type"`
	Parameters struct {
		Strict bool          `json:"strict_required_status_checks_policy"`
		Checks []pinnedCheck `json:"required_status_checks"`
	} `json:"parameters"`
}

type pinnedCheck struct {
	Context string `json:"context"`
	App     int64  `json:"integration_id"`
}

// Ruleset is the JSON of the ruleset that makes a check required on the default branch, and pins it to an App.
func Ruleset(checkName string, appID int64) string {
	rule := checksRule{Type: "required_status_checks"}
	rule.Parameters.Checks = []pinnedCheck{{checkName, appID}}
	set := ruleset{Name: checkName, Target: "branch", Enforcement: "active", Rules: []checksRule{rule}}
	set.Conditions.RefName.Include, set.Conditions.RefName.Exclude = []string{"~DEFAULT_BRANCH"}, []string{}
	text, _ := json.MarshalIndent(set, "", "  ") // Strings and numbers always encode.
	return string(text) + "\n"
}
