package config

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"github.com/madebook/madebook/gate"
)

const maxChangedLines = 1_000_000_000

var conditionKeys = nonEmpty(mapping(
	map[string]string{"branch": "Use base or head.", "branches": "Use base or head.", "files": "Did you mean paths?"},
	newField("paths", "A changed file matches these .gitignore-style patterns. The last pattern that matches wins.",
		somePaths,
		func(c *gate.Condition, v *gate.PathSet) { c.Paths = v }),
	newField("only_paths", "Every changed file matches these patterns.", somePaths,
		func(c *gate.Condition, v *gate.PathSet) { c.OnlyPaths = v }),
	newField("deleted_paths", "A file that is deleted, or renamed to something else, matches these patterns.", somePaths,
		func(c *gate.Condition, v *gate.PathSet) { c.DeletedPaths = v }),
	newField("base", "The branch to merge into matches one of these globs.", nonEmptyListOf(branchGlob),
		func(c *gate.Condition, v []gate.Glob) { c.Base = v }),
	newField("head", "The branch with the change matches one of these globs.", nonEmptyListOf(branchGlob),
		func(c *gate.Condition, v []gate.Glob) { c.Head = v }),
	newField("labels", "The pull request has one of these labels.", nonEmptyListOf(label),
		func(c *gate.Condition, v []string) { c.Labels = v }),
	newField("authors", "Logins or teams. Under unless, "+
		"they opened the pull request and wrote all its commits; elsewhere, any one of those will do.",
		nonEmptyListOf(principal),
		func(c *gate.Condition, v []gate.Principal) { c.Authors = v }),
	newField("repositories", "The repository's name, or owner/name, matches one of these globs.",
		nonEmptyListOf(repositoryGlob),
		func(c *gate.Condition, v []gate.Glob) { c.Repositories = v }),
	newField("title", "This regular expression (RE2) matches somewhere in the title.", titlePattern,
		func(c *gate.Condition, v *regexp.Regexp) { c.Title = v }),
	newField("draft", "Whether the pull request is a draft.", boolean, func(c *gate.Condition, v bool) { c.Draft = &v }),
	newField("signed", "Whether GitHub has verified the signature of every commit.", boolean,
		func(c *gate.Condition, v bool) { c.Signed = &v }),
	newField("agent", "Whether a coding agent had a hand in the change.", boolean,
		func(c *gate.Condition, v bool) { c.Agent = &v }),
	newField("weakens_tests", "Whether the change removes, skips or loosens tests, or weakens how they run.", boolean,
		func(c *gate.Condition, v bool) { c.WeakensTests = &v }),
	newField("changed_lines_over", "More lines than this were added and removed.", number(0, maxChangedLines),
		func(c *gate.Condition, v int) { c.ChangedLinesOver = &v }),
	newField("changed_lines_under", "Fewer lines than this were added and removed.", number(1, maxChangedLines),
		func(c *gate.Condition, v int) { c.ChangedLinesUnder = &v }),
))

var condition = refine(
	form[gate.Condition]{jsonschema.Schema{Ref: "#/definitions/condition"}, conditionKeys.read},
	func(r *reader, node *yaml.Node, c gate.Condition) gate.Condition {
		if c.ChangedLinesOver != nil && c.ChangedLinesUnder != nil && *c.ChangedLinesOver+1 >= *c.ChangedLinesUnder {
			r.fail(node, fmt.Sprintf("No change has over %d and under %d lines.", *c.ChangedLinesOver,
				*c.ChangedLinesUnder),
				"All keys of a condition must hold. For either, write a list of two conditions.")
		}
		return c
	})

func requireKind(kind gate.Kind) field[gate.Policy] {
	key := "require_" + string(kind)
	if kind.IsReview() {
		return newField(key, "Require a "+kind.Phrase()+" by someone independent.", review(kind),
			func(p *gate.Policy, v *gate.Requirement) {
				if v != nil {
					p.Requires = append(p.Requires, *v)
				}
			})
	}
	return requireIfTrue(key, "Require CI to pass "+kind.Phrase()+".", gate.Requirement{Need: gate.NeedKind, Kind: kind})
}

// requireIfTrue is a key that adds one fixed requirement to a policy.
func requireIfTrue(key, description string, requirement gate.Requirement) field[gate.Policy] {
	return newField(key, description, boolean, func(p *gate.Policy, required bool) {
		if required {
			p.Requires = append(p.Requires, requirement)
		}
	})
}

var allChecks = gate.Requirement{Need: gate.NeedAllChecks, Kind: gate.Build}

var workflowFile = regexp.MustCompile(`^\.github/workflows/[^/]+\.ya?ml$`)

func requireChecks(p *gate.Policy, globs []gate.Glob) {
	for _, glob := range globs {
		required := gate.Requirement{Need: gate.NeedCheck, Kind: gate.Build, Check: string(glob)}
		if workflowFile.MatchString(required.Check) {
			required.Need = gate.NeedWorkflow
		}
		p.Requires = append(p.Requires, required)
	}
}

var policyOverride = func() form[gate.OverrideRules] {
	f := refine(mapping(nil,
		newField("by", "Logins and teams who may waive it.", nonEmptyListOf(principal),
			func(o *gate.OverrideRules, v []gate.Principal) { o.By = v }),
		newField("allow_author", "Let them waive it on their own pull request.", boolean,
			func(o *gate.OverrideRules, v bool) { o.AllowAuthor = v }),
	), func(r *reader, node *yaml.Node, rules gate.OverrideRules) gate.OverrideRules {
		if len(rules.By) == 0 {
			r.fail(node, "A policy's override needs by.", `Write {by: "@organisation/team"}.`)
		}
		return rules
	})
	f.schema.Required = []string{"by"}
	return f
}()

func policyForm() form[gate.Policy] {
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	fields := []field[gate.Policy]{
		newField("name", "Shown on the check as the reason for each requirement.", plainText,
			func(p *gate.Policy, v string) { p.Name = oneLine(v) }),
		newField("when", "The policy applies if any of these conditions holds. Without it, it applies to every change.",
			nonEmptyListOf(condition),
			func(p *gate.Policy, v []gate.Condition) { p.When = v }),
		newField("unless", "The policy does not apply if any of these conditions certainly holds.",
			nonEmptyListOf(condition),
			func(p *gate.Policy, v []gate.Condition) { p.Unless = v }),
		newField("preview", "Show the policy on the check without enforcing it.", boolean,
			func(p *gate.Policy, v bool) { p.Preview = v }),
		newField("require_checks", `Each glob must match a check that passed, by "job" or "workflow / job", or be a workflow's file.`,
			nonEmptyListOf(requiredCheck), requireChecks),
		requireIfTrue("require_all_checks", "Require all of CI to pass.", allChecks),
		requireIfTrue("require_codeowners_review", "Require an approval by an owner of each changed file.",
			gate.Requirement{Need: gate.NeedCodeOwners, Kind: gate.HumanReview}),
		requireIfTrue("require_mission", "Require a contract whose author is a person with write access.",
			gate.Requirement{Need: gate.NeedMission}),
		requireIfTrue("require_changed_tests", "Require a test to be added or changed when source code is.",
			gate.Requirement{Need: gate.NeedChangedTests}),
		newField("override", "Who may waive this one policy for a commit.", policyOverride,
			func(p *gate.Policy, v gate.OverrideRules) { p.Override = v }),
		newField("block", "Shut the gate, with this message.", plainText,
			func(p *gate.Policy, v string) { p.Block = oneLine(v) }),
	}
	for _, kind := range provableKinds {
		fields = append(fields, requireKind(kind))
	}
	hints := map[string]string{
		"require_build": buildHint, "require_review": "Did you mean require_human_review?",
		"require_tests": "Did you mean require_unit_test?", "if": "Did you mean when?",
		"from": "Indent it under require_human_review.", "count": "Indent it under require_human_review.",
	}
	for key := range conditionKeys.schema.Properties {
		hints[key] = "Indent it under when or unless."
	}
	return refine(nonEmpty(mapping(hints, fields...)), watchPaths)
}

var policies = refine(listOf(policyForm()), func(r *reader, node *yaml.Node, list []gate.Policy) []gate.Policy {
	for i := range list {
		p, at := &list[i], node
		if node.Kind == yaml.SequenceNode {
			at = node.Content[i]
		}
		p.Layer = r.layer
		if p.Name != "" {
			continue
		}
		if looksSplit(list, i) {
			r.fail(at, "This policy has no name, and looks like part of another.",
				"Give it a name, or remove the dash before it.")
		}
		p.Name = fmt.Sprintf("The %s's policy %d", r.layer, i+1)
	}
	return list
})

// looksSplit reports whether a stray dash may have cut a nameless policy off the one before.
// The half without "when" would then replace the built-in policy.
func looksSplit(list []gate.Policy, i int) bool {
	if !list[i].AsksAnything() {
		return true
	}
	if i == 0 {
		return false
	}
	before := &list[i-1]
	widensTheOneBefore := len(list[i].When) == 0 && !replacesBuiltIn(*before)
	return !before.AsksAnything() || widensTheOneBefore
}
