package admin

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/queue"
)

type ruleset struct {
	Name        string `json:"name"`
	Target      string `json:"target"`
	Enforcement string `json:"enforcement"`
	Conditions  struct {
		RefName nameCondition `json:"ref_name"`
		// RepositoryName is set only in an organisation's ruleset.
		RepositoryName *nameCondition `json:"repository_name,omitempty"`
	} `json:"conditions"`
	Rules []checksRule `json:"rules"`
}

type nameCondition struct {
	Include []string `json:"include"`
	Exclude []string `json:"exclude"`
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
func Ruleset(checkName string, appID int64) string { return rulesetFor(checkName, appID, nil) }

func rulesetFor(checkName string, appID int64, repos *nameCondition) string {
	rule := checksRule{Type: "required_status_checks"}
	rule.Parameters.Checks = []pinnedCheck{{checkName, appID}}
	set := ruleset{Name: checkName, Target: "branch", Enforcement: "active", Rules: []checksRule{rule}}
	set.Conditions.RefName, set.Conditions.RepositoryName = nameCondition{[]string{"~DEFAULT_BRANCH"}, []string{}}, repos
	text, _ := json.MarshalIndent(set, "", "  ") // Strings and numbers always encode.
	return string(text) + "\n"
}

// OrganisationRuleset is Ruleset for all of an organisation's repositories. It never takes in one that the App is not
// on, where nothing could merge, nor one whose policy is in preview; inPreview names those.
func (s *Service) OrganisationRuleset(ctx context.Context, owner string) (text string, inPreview []string, err error) {
	grants, err := s.grants(ctx, owner)
	switch {
	case err != nil:
		return "", nil, err
	case len(grants) == 0 || grants[0].Suspended || !s.settings.Serves(owner):
		return "", nil, fmt.Errorf("the App posts no checks on %s, so nothing there could merge: "+
			"madebook doctor %[1]s says why", owner)
	case !grants[0].Organisation:
		// Only organisations have rulesets of their own.
		return Ruleset(s.settings.CheckName, s.settings.AppID), nil, nil
	}
	client := s.host.Installation(grants[0].ID, fact.Pause{})
	repos, err := client.Repos(ctx)
	if err != nil {
		return "", nil, err
	}
	previews := make([]bool, len(repos))
	group, ctx := errgroup.WithContext(githost.WithPriority(ctx, queue.Backfill))
	group.SetLimit(examinedAtOnce)
	for i, repo := range repos {
		group.Go(func() error {
			policy, _, err := s.freshPolicy(ctx, client, repo)
			previews[i] = err == nil && policy.Rules.Preview
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return "", nil, err
	}
	chosen := nameCondition{Include: []string{}, Exclude: []string{}}
	for i, repo := range repos {
		if previews[i] {
			chosen.Exclude = append(chosen.Exclude, repo.Name)
		} else {
			chosen.Include = append(chosen.Include, repo.Name)
		}
	}
	slices.Sort(chosen.Include)
	slices.Sort(chosen.Exclude)
	if grants[0].AllRepos {
		chosen.Include = []string{"~ALL"}
	}
	return rulesetFor(s.settings.CheckName, s.settings.AppID, &chosen), chosen.Exclude, nil
}
