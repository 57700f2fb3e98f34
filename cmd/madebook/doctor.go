package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/config"
)

type doctorCommand struct {
	Scope   string `arg:"" optional:"" help:"OWNER or OWNER/REPO. The default is everything that the App is installed on."`
	Ruleset bool   `help:"Only print the ruleset that makes the check required and pins it to this App, for importing on GitHub."`
	JSON    bool   `help:"Print the result as JSON."`

	config.Server `embed:""`
}

type diagnosis struct {
	Problems int               `json:"problems"`
	Warnings int               `json:"warnings"`
	Unknown  int               `json:"unknown"`
	Examined []admin.Diagnosis `json:"examined"`
}

func (c *doctorCommand) Run(ctx context.Context, term *terminal) error {
	if err := resolveApp(&c.Server); err != nil {
		return err
	}
	if c.Ruleset {
		_, err := io.WriteString(term.out, admin.Ruleset(c.CheckName, c.AppID))
		return err
	}
	result, err := c.diagnose(ctx)
	if err != nil {
		return err
	}
	err = printResult(term, c.JSON, result, result.text())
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

func (c *doctorCommand) diagnose(ctx context.Context) (result diagnosis, err error) {
	var scope target
	if c.Scope != "" {
		if scope, err = parseTarget(c.Scope, c.GitHub); err != nil {
			return result, err
		}
	}
	facts, err := openStore(ctx, &c.Database)
	if err != nil {
		return result, err
	}
	defer func() { _ = facts.Close() }()
	madebook, err := app.New(c.Server, facts, nil)
	if err != nil {
		return result, err
	}
	result.Examined, err = madebook.Admin.Diagnose(ctx, scope.owner, scope.name)
	counts := map[admin.Health]int{}
	for _, each := range result.Examined {
		for _, finding := range each.Findings {
			counts[finding.Health]++
		}
	}
	result.Problems, result.Warnings, result.Unknown = counts[admin.Problem], counts[admin.Warning], counts[admin.Unknown]
	return result, err
}

func (d diagnosis) text() string {
	var out strings.Builder
	for _, each := range d.Examined {
		fmt.Fprintln(&out, report.Plain(each.Name))
		for _, finding := range each.Findings {
			word := string(finding.Health)
			if finding.Health == admin.Problem {
				word = strings.ToUpper(word)
			}
			fmt.Fprintf(&out, "  %-8s %s: %s\n", word, finding.Topic, report.Plain(finding.Message))
			if finding.Remedy != "" {
				fmt.Fprintf(&out, "%11s→ %s\n", "", report.Plain(finding.Remedy))
			}
		}
		out.WriteByte('\n')
	}
	fmt.Fprintf(&out, "%s, %s, %d unknown.\n", counted(d.Problems, "problem", "problems"), counted(d.Warnings, "warning", "warnings"), d.Unknown)
	return out.String()
}
