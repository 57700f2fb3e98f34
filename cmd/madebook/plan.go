package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/config"
)

// planCommand does not read MADEBOOK_PLAN, and never purges: the default that counts is the server's.
type planCommand struct {
	Owner string `arg:"" optional:"" help:"The account. The default is to show all."`
	Plan  string `arg:"" optional:"" help:"The plan to give it: free (14 days), pro (180), business (1095), or default to follow the server's MADEBOOK_PLAN."`
	Force bool   `help:"Shorten the retention even though evidence will be deleted."`
	JSON  bool   `help:"Print the result as JSON."`

	config.Database `embed:""`
}

type accountPlan struct {
	Account string `json:"account"`
	// Plan is empty where the default applies and no server has started yet.
	Plan      config.Plan `json:"plan"`
	Days      int         `json:"retention_days"`
	IsDefault bool        `json:"default"`
	Installed bool        `json:"installed"`
}

type plans struct {
	Default  config.Plan   `json:"default"`
	Accounts []accountPlan `json:"accounts"`
}

func (c *planCommand) Run(ctx context.Context, term *terminal) error {
	facts, err := openServersStore(ctx, &c.Database)
	if err != nil {
		return err
	}
	defer func() { _ = facts.Close() }()
	c.Owner = strings.TrimPrefix(c.Owner, "@")
	result, err := c.load(ctx, facts)
	if err != nil {
		return err
	}
	if c.Plan != "" {
		if err := c.set(ctx, facts, result); err != nil {
			return err
		}
		if result, err = c.load(ctx, facts); err != nil {
			return err
		}
	}
	if c.JSON {
		return printJSON(term, result)
	}
	return c.print(term.out, result)
}

func (c *planCommand) print(out io.Writer, result plans) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, each := range result.Accounts {
		line := report.Plain(each.Account) + "\t" + retention(each.Plan)
		if each.IsDefault {
			line += ", by default"
		}
		if !each.Installed {
			line += " (suspended or uninstalled)"
		}
		_, _ = fmt.Fprintln(table, line)
	}
	if c.Owner == "" {
		_, _ = fmt.Fprintf(table, "The server's default is %s.\n", retention(result.Default))
	}
	return table.Flush()
}

func days(plan config.Plan) int { return int(plan.Retention() / (24 * time.Hour)) }

func retention(plan config.Plan) string {
	if plan == "" {
		return "not known until a server starts"
	}
	return fmt.Sprintf("%s: %d days", plan, days(plan))
}

func (c *planCommand) load(ctx context.Context, facts *store.Store) (result plans, err error) {
	if result.Default, err = facts.DefaultPlan(ctx); err != nil {
		return result, err
	}
	stored, err := facts.Plans(ctx)
	if err != nil {
		return result, err
	}
	result.Accounts = []accountPlan{}
	for _, each := range stored {
		if c.Owner != "" && !strings.EqualFold(each.Account, c.Owner) {
			continue
		}
		// An account that installed the App again is listed once, by its newest installation.
		sameAccount := func(older accountPlan) bool { return strings.EqualFold(older.Account, each.Account) }
		result.Accounts = slices.DeleteFunc(result.Accounts, sameAccount)
		plan := cmp.Or(each.Own, result.Default)
		result.Accounts = append(result.Accounts, accountPlan{each.Account, plan, days(plan), each.Own == "", each.Active})
	}
	if c.Owner != "" && len(result.Accounts) == 0 {
		return result, fmt.Errorf("this database has no installation on %q: "+
			"madebook plan lists the accounts, and madebook plan OWNER PLAN sets one", c.Owner)
	}
	return result, nil
}

func (c *planCommand) set(ctx context.Context, facts *store.Store, before plans) error {
	own := config.Plan(strings.ToLower(c.Plan))
	if own == "default" {
		own = ""
	} else if own.Retention() == 0 {
		return fmt.Errorf("the plan must be free, pro, business or default, not %q", c.Plan)
	}
	after, was := cmp.Or(own, before.Default), before.Accounts[0].Plan
	notKnownToKeepAsMuch := was == "" || after.Retention() < was.Retention()
	mayShorten := after != "" && notKnownToKeepAsMuch
	if mayShorten && !c.Force {
		older, err := facts.MissionsBefore(ctx, c.Owner, facts.Now().Add(-after.Retention()))
		if err != nil {
			return err
		}
		if older > 0 {
			return fmt.Errorf("%s has %s older than %d days, whose merge records and superseded evidence would be "+
				"deleted within the hour: save them with madebook export, then repeat this with --force",
				c.Owner, counted(older, "mission", "missions"), days(after))
		}
	}
	return facts.SetPlan(ctx, c.Owner, own)
}
