package pipeline

import (
	"slices"
	"strings"

	"github.com/madebook/madebook/pipeline/command"
	"github.com/madebook/madebook/pipeline/expr"
)

// Many workflows start on every change, and let a first job decide by the changed files which others run.

// pathOutput is an output of dorny/paths-filter, which is "true" if a changed file matches.
type pathOutput struct {
	step, name string
	paths      filter
}

// jobOutput is an entry of a job's "outputs".
type jobOutput struct {
	name  string
	value *expr.Template
}

// readOutputs keeps a job's outputs if they can rest on a path filter. Others are never known.
func (a *analyser) readOutputs(node *jobNode, definition expr.Value) {
	for _, step := range definition.Get("steps").Items() {
		with := step.Get("with")
		plain := !slices.ContainsFunc([]string{"base", "ref", "predicate-quantifier"}, with.Has)
		if !strings.HasPrefix(step.Get("uses").Text(), "dorny/paths-filter@") || !plain {
			continue
		}
		source := with.Get("filters").Text()
		if !a.spend(len(source) / 16) {
			return
		}
		filters, _ := expr.ParseYAML([]byte(source))
		if !filters.IsObject() && !strings.ContainsAny(source, "\n$") {
			filters, _ = a.document(strings.TrimPrefix(source, "./"))
		}
		for _, named := range filters.Fields() {
			if patterns, read := plainGlobs(named.Value); read && a.spend(len(patterns)) {
				node.pathOutputs = append(node.pathOutputs, &pathOutput{step.Get("id").Text(), named.Key, a.newFilter(patterns, false)})
			} else {
				node.hasOddFilter = true
			}
		}
	}
	for _, output := range definition.Get("outputs").Fields() {
		if len(node.pathOutputs) > 0 {
			node.outputs = append(node.outputs, jobOutput{output.Key, a.template(output.Value.Text())})
		}
	}
}

// plainGlobs reads a filter whose patterns all mean to that action what they mean in a workflow's "paths".
func plainGlobs(rules expr.Value) (patterns []string, plain bool) {
	for _, rule := range rules.Items() {
		if rule.IsList() {
			// As an alias of another filter is.
			nested, plain := plainGlobs(rule)
			if patterns = append(patterns, nested...); !plain {
				return nil, false
			}
			continue
		}
		if !rule.IsKnown() || rule.IsObject() || strings.ContainsAny(rule.Text(), "!?+()[$") {
			return nil, false
		}
		for _, pattern := range command.ExpandBraces(strings.TrimPrefix(rule.Text(), "./")) {
			patterns = append(patterns, pattern)
			if strings.ContainsAny(pattern, "{}") {
				return nil, false
			}
		}
	}
	return patterns, len(patterns) > 0
}

// outputs works out a job's outputs, as the jobs that need it see them.
func (p *jobPlan) outputs(node *jobNode) expr.Value {
	byStep := map[string][]expr.Field{}
	for _, output := range node.pathOutputs {
		byStep[output.step] = append(byStep[output.step], text(output.name, expr.Bool(p.matches(output)).Text()))
	}
	var steps, outputs []expr.Field
	for id, fields := range byStep {
		steps = append(steps, object(id, object("outputs", fields...)))
	}
	scope := expr.Scope{
		GitHub: p.github, Inputs: node.inputs, Steps: expr.OpenObject(steps...),
		Needs: expr.Unknown(), Env: expr.Unknown(), Matrix: expr.Unknown(), Runner: expr.Unknown(),
	}
	for _, output := range node.outputs {
		outputs = append(outputs, text(output.name, output.value.Value(&scope).Text()))
	}
	return expr.OpenObject(outputs...)
}
