package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/config"
)

type doctorCommand struct {
	Scope   string `arg:"" optional:"" help:"OWNER or OWNER/REPO. The default is everything that the App is installed on."`
	Ruleset bool   `help:"Only print the ruleset that makes the check required and pins it to this App, for importing on GitHub. With an OWNER that is an organisation, it is one ruleset for all its repositories."`
	All     bool   `help:"Show every repository by itself, however many there are."`
	JSON    bool   `help:"Print the result as JSON."`

	config.Server `embed:""`
}

type diagnosis struct {
	Problems int `json:"problems"`
	Warnings int `json:"warnings"`
	Unknown  int `json:"unknown"`
	// RulesetsOffered are the organisations where one ruleset would mend several repositories.
	RulesetsOffered []string          `json:"organisation_rulesets,omitempty"`
	Examined        []admin.Diagnosis `json:"examined"`
}

func (c *doctorCommand) Run(ctx context.Context, term *terminal) (err error) {
	if err := resolveApp(&c.Server); err != nil {
		return err
	}
	var scope target
	if c.Scope != "" {
		if scope, err = parseTarget(c.Scope, c.GitHub); err != nil {
			return err
		}
	}
	wholeAccount := scope.owner != "" && scope.name == ""
	if c.Ruleset && !wholeAccount {
		_, err := io.WriteString(term.out, admin.Ruleset(c.CheckName, c.AppID))
		return err
	}
	facts, err := openStore(ctx, &c.Database)
	if err != nil {
		return err
	}
	defer func() { _ = facts.Close() }()
	madebook, err := app.New(c.Server, facts, nil)
	if err != nil {
		return err
	}
	if c.Ruleset {
		return printOrganisationRuleset(ctx, term, madebook.Admin, scope.owner)
	}
	result, err := diagnose(ctx, madebook.Admin, scope)
	if err != nil {
		return err
	}
	err = printResult(term, c.JSON, result, result.text(c.All))
	switch {
	case err != nil:
		return err
	case result.Problems > 0:
		return errDoesNotHold
	case result.Unknown > 0:
		return errors.New("not everything could be found out")
	default:
		return nil
	}
}

func printOrganisationRuleset(ctx context.Context, term *terminal, service *admin.Service, owner string) error {
	text, inPreview, err := service.OrganisationRuleset(ctx, owner)
	if err != nil {
		return err
	}
	if len(inPreview) > 0 {
		_, _ = fmt.Fprintln(term.err, "Left out, because the policy is in preview there:", report.Plain(nameRepos(inPreview)))
	}
	_, err = io.WriteString(term.out, text)
	return err
}

func diagnose(ctx context.Context, service *admin.Service, scope target) (result diagnosis, err error) {
	result.Examined, err = service.Diagnose(ctx, scope.owner, scope.name)
	counts := map[admin.Health]int{}
	for _, each := range result.Examined {
		if each.OffersRuleset {
			result.RulesetsOffered = append(result.RulesetsOffered, each.Name)
		}
		for _, finding := range each.Findings {
			counts[finding.Health]++
		}
	}
	result.Problems, result.Warnings, result.Unknown = counts[admin.Problem], counts[admin.Warning], counts[admin.Unknown]
	return result, err
}
