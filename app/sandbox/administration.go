package sandbox

import (
	"encoding/json"
	"net/http"
	"slices"
)

// routeAdministration serves what the contract suite does as an administrator: importing a ruleset.
func (g *GitHub) routeAdministration() {
	g.repoAPI(http.MethodPost, "/rulesets", "administration", importRuleset)
	g.repoAPI(http.MethodDelete, "/rulesets/{id}", "administration", func(_ request, repo *Repo) reply {
		delete(repo.rules, DefaultBranch)
		return reply{http.StatusNoContent, ""}
	})
}

// importRuleset takes one ruleset, for the default branch.
func importRuleset(r request, repo *Repo) reply {
	var set struct {
		Name, Target, Enforcement string
		Conditions                struct {
			RefName struct{ Include, Exclude []string } `json:"ref_name"`
		}
		Rules []struct {
			Type       string
			Parameters struct {
				Strict *bool `json:"strict_required_status_checks_policy"`
				Checks []struct {
					Context string
					App     int64 `json:"integration_id"`
				} `json:"required_status_checks"`
			}
		}
	}
	if repo.level(r.person) < Admin {
		return inaccessible
	}
	invalid := refuse(http.StatusUnprocessableEntity, "Validation Failed")
	if err := json.NewDecoder(r.Body).Decode(&set); err != nil || set.Name == "" || set.Target != "branch" {
		return invalid
	}
	var required []RequiredCheck
	for _, rule := range set.Rules {
		if rule.Type != "required_status_checks" || rule.Parameters.Strict == nil {
			return invalid
		}
		for _, check := range rule.Parameters.Checks {
			required = append(required, RequiredCheck{Name: check.Context, AppID: check.App})
		}
	}
	if set.Enforcement == "active" && slices.Contains(set.Conditions.RefName.Include, "~DEFAULT_BRANCH") {
		repo.rules[DefaultBranch] = required
	}
	return reply{http.StatusCreated, object{"id": repo.github.nextID()}}
}
