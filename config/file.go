// Package config reads what people ask Madebook to require: policy files, the
// contracts in pull requests and issues, and the server's settings.
//
// A mistake is always an error with a place and a suggestion, never a weaker gate.
package config

import (
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"github.com/madebook/madebook/gate"
)

// Where policy files live, in the order in which they are looked for.
var (
	// RepositoryPaths are in the repository itself.
	RepositoryPaths = []string{".github/madebook.yml", ".github/madebook.yaml"}
	// OrganisationPaths are in the organisation's policy repository.
	OrganisationPaths = []string{"madebook.yml", "madebook.yaml"}
)

// File is a valid policy file. It is immutable. A nil pointer or list in it is a key that was left out.
type File struct {
	mode       *mode
	enforceIn  []repositoryPattern
	maySet     []string
	policies   []gate.Policy
	risk       gate.Risk
	checks     checksSection
	reviews    reviewsSection
	agents     []string
	guarded    []string
	tests      testsSection
	mergeQueue mergeQueueSection
	override   overrideSection
	mentions   []Mention
}

// Mention is a place where a file names a login or a team.
type Mention struct {
	Name         gate.Principal
	Line, Column int
}

// Mentions lists the logins and teams that the file names, in order. A nil File names none.
func (f *File) Mentions() []Mention {
	if f == nil {
		return nil
	}
	return f.mentions
}

type mode string

const (
	enforce mode = "enforce"
	preview mode = "preview"
)

type checksSection struct {
	kinds       []gate.KindRule
	ignore      *[]gate.Glob
	issuers     *[]string
	onlyIssuers *bool
}

type reviewsSection struct {
	security          *[]gate.Principal
	allowContributors *bool
	keepIfUnchanged   *bool
}

type testsSection struct{ weakened *weakenedMode }

// weakenedMode says what follows when a change weakens its tests.
type weakenedMode string

const (
	reviewWeakened weakenedMode = "review"
	showWeakened   weakenedMode = "show"
)

type mergeQueueSection struct{ require *[]gate.Kind }

type overrideSection struct {
	by          *[]gate.Principal
	allowAuthor *bool
}

// Parse reads a policy file of the given layer. It returns the file, or else
// every problem in it; name becomes their File. An empty text is a valid file.
func Parse(name string, text []byte, layer gate.Layer) (*File, []gate.Problem) {
	file, problems := read(name, text, layer, refine(fileForm, func(r *reader, _ *yaml.Node, file File) File {
		file.mentions = r.mentions
		return file
	}))
	if len(problems) > 0 {
		return nil, problems
	}
	return &file, nil
}

// Schema is the JSON Schema of a policy file of either layer, for editors. Parse checks more than it can express.
func Schema() ([]byte, error) {
	schema := fileForm.schema
	schema.Schema, schema.Title = "http://json-schema.org/draft-07/schema#", "Madebook policy"
	schema.Type, schema.Types = "", []string{"object", "null"}
	schema.Definitions = map[string]*jsonschema.Schema{"condition": &conditionKeys.schema, "review": &reviewKeys.schema}
	text, err := json.MarshalIndent(&schema, "", "  ")
	if err != nil {
		return nil, fmt.Errorf("write the schema: %w", err)
	}
	return append(text, '\n'), nil
}

func organisationOnly[T any](f form[T]) form[T] {
	return form[T]{f.schema, func(r *reader, key string, node *yaml.Node) T {
		if r.layer != gate.Organisation {
			r.fail(node, fmt.Sprintf("Only an organisation's policy can set %s.", key),
				"Move it to madebook.yml in the organisation's .github repository.")
		}
		return f.read(r, key, node)
	}}
}

var riskForm = mapping(nil,
	newField("default", "The band of a change that no rule matches.", band,
		func(k *gate.Risk, v gate.Band) { k.Default = v }),
	newField("human_review", "Changes that need a human review.", listOf(condition),
		func(k *gate.Risk, v []gate.Condition) { k.Human = v }),
	newField("security_review", "Changes that need a human review and a security review.", listOf(condition),
		func(k *gate.Risk, v []gate.Condition) { k.Security = v }),
)

func kindRuleForm() form[gate.KindRule] {
	f := refine(mapping(nil,
		newField("name", `A glob over "job" or "workflow / job".`, checkGlob,
			func(k *gate.KindRule, v gate.Glob) { k.Name = v }),
		newField("kind", "What such a check proves.", nonEmptyListOf(checkKind),
			func(k *gate.KindRule, v []gate.Kind) { k.Kinds = v }),
	), func(r *reader, node *yaml.Node, rule gate.KindRule) gate.KindRule {
		if rule.Name == "" || len(rule.Kinds) == 0 {
			r.fail(node, "An item of checks.kinds needs both name and kind.",
				`Write {name: "CI / verify", kind: unit_test}.`)
		}
		return rule
	})
	f.schema.Required = []string{"name", "kind"}
	return f
}

var checksForm = mapping(nil,
	newField("kinds", "Kinds for checks whose names do not tell. The first match wins.", listOf(kindRuleForm()),
		func(c *checksSection, v []gate.KindRule) { c.kinds = v }),
	newField("ignore", "Checks and workflows that the gate neither counts nor awaits.", listOf(checkGlob),
		func(c *checksSection, v []gate.Glob) { c.ignore = &v }),
	newField("issuers", "Accounts and apps whose commit statuses count as CI.", listOf(loginOrApp),
		func(c *checksSection, v []string) { c.issuers = &v }),
	newField("only_issuers", "Count nothing as CI but the issuers listed.", boolean,
		func(c *checksSection, v bool) { c.onlyIssuers = &v }),
)

var reviewsForm = mapping(nil,
	newField("security", "Logins and teams whose approval is also a security review.", listOf(principal),
		func(s *reviewsSection, v []gate.Principal) { s.security = &v }),
	newField("allow_contributors", "Count approvals by people who contributed to the change, its author aside.", boolean,
		func(s *reviewsSection, v bool) { s.allowContributors = &v }),
	newField("keep_if_unchanged", "Keep an approval over a push that leaves the diff exactly the same.", boolean,
		func(s *reviewsSection, v bool) { s.keepIfUnchanged = &v }),
)

var testsForm = mapping(nil,
	newField("weakened", "Whether a change that weakens its tests needs a human review, which is the default, "+
		"or is only shown.",
		choice([]weakenedMode{reviewWeakened, showWeakened}, map[string]string{
			"block": "Write a policy with when: {weakens_tests: true} and a block.",
		}),
		func(s *testsSection, v weakenedMode) { s.weakened = &v }),
)

var mergeQueueForm = mapping(nil,
	newField("require", "Only these kinds must pass again on a merge group's commit. "+
		"Without it, all CI requirements must.", listOf(checkKind),
		func(s *mergeQueueSection, v []gate.Kind) { s.require = &v }),
)

var overrideForm = mapping(nil,
	newField("by", "Logins and teams who may waive the gate for one commit.", listOf(principal),
		func(s *overrideSection, v []gate.Principal) { s.by = &v }),
	newField("allow_author", "Let them waive the gate of their own pull request.", boolean,
		func(s *overrideSection, v bool) { s.allowAuthor = &v }),
)

const addsUpHint = "Leave it out: repositories can always add to it, and never take away."

var delegableKey = choice(
	[]string{
		"mode", "checks", "checks.kinds", "checks.ignore", "checks.issuers", "checks.only_issuers",
		"reviews", "reviews.security", "reviews.allow_contributors", "reviews.keep_if_unchanged",
		"tests", "tests.weakened",
		"merge_queue", "merge_queue.require", "override", "override.by", "override.allow_author",
	},
	map[string]string{"policies": addsUpHint, "risk": addsUpHint, "agents": addsUpHint, "guarded_paths": addsUpHint})

var fileForm = mapping(
	map[string]string{"policy": "Did you mean policies?", "rules": "Did you mean policies?"},
	newField("mode", "Whether the gate is enforced or only shown.", choice([]mode{enforce, preview}, nil),
		func(f *File, v mode) { f.mode = &v }),
	newField("enforce_in", "Organisation only: enforce this file in these repositories, and preview it in the rest. "+
		"! takes some out.",
		organisationOnly(repositoryPatterns), func(f *File, v []repositoryPattern) { f.enforceIn = v }),
	newField("repositories_may_set", "Organisation only: the settings that a repository's file may set. "+
		"The default is none.",
		organisationOnly(listOf(delegableKey)), func(f *File, v []string) { f.maySet = v }),
	newField("policies", "What changes must show. Every policy that applies adds its requirements.", policies,
		func(f *File, v []gate.Policy) { f.policies = v }),
	newField("risk", "Reviews by risk. A change is in the highest band that matches.", riskForm,
		func(f *File, v gate.Risk) { f.risk = v }),
	newField("checks", "How to read the repository's checks.", checksForm, func(f *File, v checksSection) { f.checks = v }),
	newField("reviews", "Whose approval counts, and for how long.", reviewsForm,
		func(f *File, v reviewsSection) { f.reviews = v }),
	newField("agents", "Logins and apps that are coding agents, besides the known ones.", listOf(loginOrApp),
		func(f *File, v []string) { f.agents = v }),
	newField("guarded_paths", "Paths that need a human review, besides CI definitions and CODEOWNERS. ! takes some away.",
		listOf(pathPattern), func(f *File, v []string) { f.guarded = v }),
	newField("tests", "What follows when a change weakens its tests.", testsForm,
		func(f *File, v testsSection) { f.tests = v }),
	newField("merge_queue", "What a merge group must show.", mergeQueueForm,
		func(f *File, v mergeQueueSection) { f.mergeQueue = v }),
	newField("override", "Who may waive the gate. Nobody may unless this is set.", overrideForm,
		func(f *File, v overrideSection) { f.override = v }),
)
