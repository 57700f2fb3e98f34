package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline"
)

type classifyCommand struct {
	Names    []string `arg:"" optional:"" name:"name" help:"Check names. With none, each line of standard input is NAME, or WORKFLOW, a tab and NAME."`
	Policy   string   `placeholder:"FILE" help:"A policy file, whose checks.kinds come before the built-in rules."`
	Checkout string   `placeholder:"DIR" type:"existingdir" help:"A checkout, whose workflows say what each job runs."`
	JSON     bool     `help:"Print each result as a line of JSON."`
}

type classification struct {
	Workflow      string      `json:"workflow,omitempty"`
	Name          string      `json:"name"`
	Kinds         []gate.Kind `json:"kinds"`
	Rule          string      `json:"rule"`
	AllowedToFail bool        `json:"allowed_to_fail,omitempty"`
}

func (c *classifyCommand) Run(_ context.Context, term *terminal) error {
	own, err := c.ownRules(term.in)
	if err != nil {
		return err
	}
	var definitions *pipeline.Analysis
	if c.Checkout != "" {
		if definitions, err = analyseCheckout(definitionsRoot(c.Checkout), term.err); err != nil {
			return err
		}
	}
	for _, name := range c.Names {
		if err := c.print(term, name, definitions, own); err != nil {
			return err
		}
	}
	if len(c.Names) > 0 {
		return nil
	}
	lines := bufio.NewScanner(asText(term.in))
	for lines.Scan() {
		if err := c.print(term, lines.Text(), definitions, own); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line is longer than %d bytes; give one check's name on each line", bufio.MaxScanTokenSize)
	}
	return lines.Err()
}

func (c *classifyCommand) ownRules(stdin io.Reader) ([]gate.KindRule, error) {
	switch {
	case c.Policy == "":
		return nil, nil
	case c.Policy == "-" && len(c.Names) == 0:
		return nil, errors.New("standard input cannot hold both the policy and the names: give the names as arguments")
	}
	policy, err := readValidPolicy(c.Policy, autoLayer, stdin)
	if err != nil {
		return nil, err
	}
	if policy.layer == gate.Organisation {
		return config.Layer(policy.parsed, nil, "").Checks.Kinds, nil
	}
	return config.Layer(nil, policy.parsed, "").Checks.Kinds, nil
}

func (c *classifyCommand) print(term *terminal, line string, definitions *pipeline.Analysis, own []gate.KindRule) error {
	workflow, name, both := strings.Cut(line, "\t")
	if !both {
		workflow, name = "", line
	}
	workflow, name = strings.TrimSpace(workflow), strings.TrimSpace(name)
	match := definitions.Classify(pipeline.Check{Workflow: workflow, Name: name}, own)
	if c.JSON {
		return json.NewEncoder(term.out).Encode(classification{workflow, name, match.Kinds, match.Rule, match.AllowedToFail})
	}
	_, err := fmt.Fprintf(term.out, "%s\t%s\n", joinKinds(match.Kinds), ruleOf(match.Rule, match.AllowedToFail))
	return err
}

func joinKinds(kinds []gate.Kind) string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = string(kind)
	}
	return strings.Join(names, ",")
}

func ruleOf(rule string, allowedToFail bool) string {
	if allowedToFail {
		return rule + "; it is allowed to fail, so it neither proves nor blocks"
	}
	return rule
}
