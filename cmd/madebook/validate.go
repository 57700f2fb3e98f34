package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

type validateCommand struct {
	File  string     `arg:"" optional:"" help:"The policy file, or - for standard input. The default is the one in this checkout."`
	Layer gate.Layer `enum:"auto,repository,organisation" default:"auto" help:"Whose policy it is: repository or organisation. With auto, its place and its keys decide."`
	JSON  bool       `help:"Print the result as JSON."`
}

type validation struct {
	File     string         `json:"file"`
	Layer    gate.Layer     `json:"layer"`
	Valid    bool           `json:"valid"`
	Problems []gate.Problem `json:"problems"`
}

func (c *validateCommand) Run(_ context.Context, term *terminal) error {
	path := c.File
	if path == "" {
		found := existingFiles(checkoutRoot("."), slices.Concat(config.RepositoryPaths, config.OrganisationPaths))
		if len(found) == 0 {
			return fmt.Errorf("this checkout has no %s; name a file, or draft one with madebook init", config.RepositoryPaths[0])
		}
		path = found[0]
		if len(found) > 1 {
			_, _ = fmt.Fprintf(term.err, "Only %s is checked, not %s. Keep one policy file.\n", path, strings.Join(found[1:], " or "))
		}
	}
	policy, err := readPolicy(path, c.Layer, term.in)
	if err != nil {
		return err
	}
	result := validation{
		File:     path,
		Layer:    policy.layer,
		Valid:    len(policy.problems) == 0,
		Problems: append([]gate.Problem{}, policy.problems...),
	}
	if err := printResult(term, c.JSON, result, result.text()); err != nil {
		return err
	}
	return holdsIf(result.Valid)
}

func (v validation) text() string {
	if v.Valid {
		return fmt.Sprintf("%s is a valid %s policy.\n", report.Plain(v.File), v.Layer)
	}
	var out strings.Builder
	for _, problem := range v.Problems {
		out.WriteString(report.Plain(describeProblem(problem)) + "\n")
	}
	return out.String()
}
