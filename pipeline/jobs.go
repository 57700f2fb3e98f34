package pipeline

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline/command"
	"github.com/madebook/madebook/pipeline/expr"
)

// Job is what becomes one check run: a job, a leg of its matrix, or either in a workflow that it calls.
type Job struct {
	// ID is the job's key in the file, after those of the jobs that call it: "ci/test". Legs share it.
	ID   string
	Name Pattern
	// AllowedToFail is set by continue-on-error on the job.
	AllowedToFail bool
	// PostsReport is set when a step posts test results as a check run of their own, which may fail where the job passes.
	PostsReport bool

	// outline also fits names that Name should have fitted, such as that of a matrix skipped before it was expanded.
	outline Pattern
	// title is for people: its name as written, or its key where the name has an expression.
	title string
	// unread is set for a job in a workflow that could not be read, such as one in another repository.
	unread bool
	steps  []step
	runs   []command.Run
	node   *jobNode
	// kinds are those that it could give under the built-in rules, worked out when first asked for.
	kinds func() []gate.Kind
}

// jobNode is a job as the file has it, with what decides whether it starts.
type jobNode struct {
	id          string
	condition   *expr.Template
	inputs      expr.Value
	needs       []*jobNode
	caller      *jobNode
	pathOutputs []*pathOutput
	// hasOddFilter is set when it also has a path filter that could not be read.
	hasOddFilter bool
	outputs      []jobOutput
}

// jobList is a workflow's jobs for one event.
type jobList struct {
	all []*Job
	// named has the jobs whose names are known in full.
	named map[string][]*Job
}

func (a *analyser) workflow(file string) *Workflow {
	workflow := &Workflow{Path: file, Name: file}
	definition, err := a.document(file)
	if err != nil {
		workflow.Problem = err.Error()
		return workflow
	}
	workflow.Name = cmp.Or(definition.Get("name").Text(), file)
	a.noteRepository(definition)
	workflow.triggers = a.readTriggers(definition.Get("on"))
	if definition.IsNull() {
		// A file with everything commented out starts nothing.
		return workflow
	}
	if len(workflow.triggers) == 0 || !definition.Get("jobs").IsObject() {
		workflow.Problem = `it lacks "on" or "jobs"`
		return workflow
	}
	a.workLimit = min(a.commands.Work+maxWork, maxTotalWork)
	workflow.jobs = map[string]*jobList{}
	for _, event := range workflow.events() {
		call := workflowCall{event: event, inputs: expr.Unknown()}
		if event != otherEvents {
			call.inputs = expr.Object()
		}
		list := &jobList{all: a.jobs(definition, call), named: map[string][]*Job{}}
		for _, job := range list.all {
			job.kinds = sync.OnceValue(func() []gate.Kind {
				return classifyJobs([]*Job{job}, Check{Workflow: workflow.Name, Name: job.Name.String()}, nil).Kinds
			})
			if job.Name.IsExact() {
				list.named[string(job.Name)] = append(list.named[string(job.Name)], job)
			}
		}
		workflow.jobs[event] = list
	}
	if !a.spend(0) {
		workflow.jobs, workflow.Problem = nil, "it has too many jobs, steps and commands to follow"
	}
	return workflow
}

// workflowCall is how a workflow came to run: by an event, and perhaps through jobs that call it.
type workflowCall struct {
	event  string
	inputs expr.Value
	// caller stands for the calling job, and is nil at the top.
	caller *Job
	depth  int
}

func (a *analyser) jobs(workflow expr.Value, call workflowCall) []*Job {
	definitions := workflow.Get("jobs").Fields()
	nodes := map[string]*jobNode{}
	for _, definition := range definitions {
		node := &jobNode{id: definition.Key, condition: a.condition(definition.Value.Get("if")), inputs: call.inputs}
		if call.caller != nil {
			node.caller = call.caller.node
		}
		a.readOutputs(node, definition.Value)
		nodes[strings.ToLower(definition.Key)] = node
	}
	var jobs []*Job
	for _, definition := range definitions {
		node := nodes[strings.ToLower(definition.Key)]
		for _, id := range definition.Value.Get("needs").Texts() {
			if needed := nodes[strings.ToLower(id)]; needed != nil {
				node.needs = append(node.needs, needed)
			}
		}
		scope := expr.Scope{
			GitHub: eventContext(call.event), Inputs: call.inputs,
			Needs: expr.Unknown(), Env: expr.Unknown(), Runner: expr.Unknown(),
		}
		// What Due will spend on this job, for every change, counts against the limit too.
		a.spend(len(node.needs))
		if node.condition != nil {
			a.value(node.condition, &scope)
		}
		for _, leg := range a.legs(a.evaluate(definition.Value.Get("strategy"), &scope).Get("matrix")) {
			if !a.spend(10) {
				return nil
			}
			scope.Matrix = leg.values
			job := a.newJob(definition.Value, node, leg, &scope, call.caller)
			if definition.Value.Has("uses") {
				jobs = append(jobs, a.calledJobs(definition.Value, job, &scope, call)...)
				continue
			}
			a.readSteps(job, workflow, definition.Value, scope, call.event)
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func (a *analyser) newJob(definition expr.Value, node *jobNode, leg leg, scope *expr.Scope, caller *Job) *Job {
	job := &Job{ID: node.id, node: node}
	given := cmp.Or(definition.Get("name").Text(), node.id)
	name, outline := given+leg.suffix, given
	job.title = oneLine(shorten(given))
	if strings.Contains(given, "${{") {
		job.title = node.id
		name, outline = a.evaluate(definition.Get("name"), scope).Text(), a.template(given).Outline()
	}
	if leg.suffix != "" {
		outline += expr.Hole
	}
	job.Name, job.outline = Pattern(oneLine(shorten(cmp.Or(strings.TrimSpace(name), node.id)))), Pattern(oneLine(outline))
	// A job that may or may not be allowed to fail is held to its result, which GitHub reports truly either way.
	job.AllowedToFail = isSet(a.evaluate(definition.Get("continue-on-error"), scope)) == expr.Yes
	if caller != nil {
		job.ID, job.title = caller.ID+"/"+job.ID, caller.title+" / "+job.title
		job.Name, job.outline = caller.Name+" / "+job.Name, caller.outline+" / "+job.outline
	}
	return job
}

// isSet reads a setting that is true or false, and may be either as text.
func isSet(setting expr.Value) expr.Truth {
	if strings.EqualFold(setting.Text(), "false") {
		return expr.No
	}
	return setting.Truth()
}

// shorten cuts a job's name as GitHub does.
func shorten(name string) string {
	const longest = 100
	runes := []rune(name)
	switch {
	case len(runes) <= longest:
		return name
	case expr.HasHole(name):
		return string(runes[:longest/2]) + expr.Hole
	default:
		return string(runes[:longest-len("...")]) + "..."
	}
}

// calledJobs lists the jobs of a reusable workflow.
func (a *analyser) calledJobs(definition expr.Value, caller *Job, scope *expr.Scope, call workflowCall) []*Job {
	var called expr.Value
	if file, local := localPath(definition.Get("uses").Text()); local && call.depth < MaxCallDepth {
		called, _ = a.document(file)
	}
	if !called.Get("jobs").IsObject() {
		caller.Name, caller.outline, caller.unread = caller.Name+" / "+expr.Hole, caller.outline+" / "+expr.Hole, true
		return []*Job{caller}
	}
	inputs := a.inputs(called.Get("on", "workflow_call", "inputs"), a.evaluate(definition.Get("with"), scope), scope)
	return a.jobs(called, workflowCall{event: call.event, inputs: inputs, caller: caller, depth: call.depth + 1})
}

// localPath reads a "uses" that names something in the repository itself.
func localPath(uses string) (string, bool) {
	local := strings.HasPrefix(uses, "./") || strings.HasPrefix(uses, "$/")
	return path.Clean(strings.TrimPrefix(uses, "$/")), local
}

// inputs adds the defaults that a workflow or an action declares to what it was given.
func (a *analyser) inputs(declared, given expr.Value, scope *expr.Scope) expr.Value {
	var fields []expr.Field
	for _, input := range declared.Fields() {
		fields = append(fields, expr.Field{Key: input.Key, Value: a.evaluate(input.Value.Get("default"), scope)})
	}
	return expr.Object(slices.Concat(fields, given.Fields())...)
}

// Pattern is a name as GitHub will show it, parts of which may be known only at run time.
type Pattern string

// IsExact reports whether all of the name is known.
func (p Pattern) IsExact() bool { return !expr.HasHole(string(p)) }

// String has a star for each unknown part.
func (p Pattern) String() string { return expr.FillHoles(string(p), '*') }

// Match reports whether a name fits.
func (p Pattern) Match(name string) bool {
	const longest = 1024
	if name = oneLine(name); p.IsExact() {
		return string(p) == name
	}
	return len(name) <= longest && gate.Glob(p.String()).Match(name)
}

// oneLine evens out the spaces in a name, which an empty expression or a folded line leaves uneven.
func oneLine(name string) string { return strings.Join(strings.Fields(name), " ") }
