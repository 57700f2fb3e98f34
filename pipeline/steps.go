package pipeline

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline/command"
	"github.com/madebook/madebook/pipeline/expr"
)

// step is one of a job's own steps. GitHub does not show those inside a composite action.
type step struct {
	name Pattern
	// runs says whether its condition holds, in a job that goes well.
	runs expr.Truth
	// command has no kinds yet.
	command StepCommand
}

// stepReader reads the steps of one job, in order.
type stepReader struct {
	*analyser
	event string
	// shell and dir are the job's defaults.
	shell, dir string
	// checkouts are by folder, and checkout is the folder whose files are read.
	checkouts   map[string]code
	checkout    string
	hasCheckout bool
}

func (a *analyser) readSteps(job *Job, workflow, definition expr.Value, scope expr.Scope, event string) {
	s := &stepReader{analyser: a, event: event, checkouts: map[string]code{"": theChange}}
	if event == PullRequestTarget {
		s.checkouts[""] = beforeTheChange
	}
	system := runnerSystem(a.evaluate(definition.Get("runs-on"), &scope))
	scope.Runner = expr.OpenObject(expr.Field{Key: "os", Value: expr.String(system)})
	if system == "Windows" {
		s.shell = "pwsh"
	}
	scope.Env = expr.OpenObject(text("RUNNER_OS", system), text("GITHUB_EVENT_NAME", scope.GitHub.Get("event_name").Text()))
	for _, level := range []expr.Value{workflow, definition} {
		scope.Env = a.withEnv(level, &scope)
		defaults := a.evaluate(level.Get("defaults", "run"), &scope)
		s.shell, s.dir = cmp.Or(defaults.Get("shell").Text(), s.shell), cmp.Or(defaults.Get("working-directory").Text(), s.dir)
	}
	// GitHub refuses a job without steps, so this cannot be the definition that ran.
	job.unread = len(definition.Get("steps").Items()) == 0
	job.steps, job.runs = s.steps(definition.Get("steps").Items(), scope, 0)
	job.PostsReport = slices.ContainsFunc(job.steps, func(s step) bool { return classify.PostsTestReport(s.command.Action) })
}

func runnerSystem(runsOn expr.Value) string {
	labels := strings.ToLower(strings.Join(flatten(runsOn, nil), " "))
	switch {
	case strings.Contains(labels, "windows"):
		return "Windows"
	case strings.Contains(labels, "macos"):
		return "macOS"
	case strings.Contains(labels, "ubuntu"), strings.Contains(labels, "linux"):
		return "Linux"
	default:
		return expr.Hole
	}
}

// withEnv adds the "env" of a workflow, a job or a step to the scope's. Earlier steps may have set others.
func (a *analyser) withEnv(definition expr.Value, scope *expr.Scope) expr.Value {
	own := a.evaluate(definition.Get("env"), scope).Fields()
	if len(own) == 0 {
		return scope.Env
	}
	for i := range own {
		own[i].Value = expr.String(own[i].Value.Text())
	}
	a.spend(len(scope.Env.Items()) / 16)
	return expr.OpenObject(slices.Concat(scope.Env.Fields(), own)...)
}

// steps reads the steps of a job or, deeper, of a composite action.
func (s *stepReader) steps(definitions []expr.Value, outer expr.Scope, depth int) ([]step, []command.Run) {
	steps := make([]step, len(definitions))
	var all []command.Run
	// byStepName is set for each of all that only its step's name can have given a kind.
	var byStepName []bool
	for i, definition := range definitions {
		if !s.spend(1) {
			break
		}
		scope := outer
		scope.Env = s.withEnv(definition, &scope)
		steps[i] = step{name: s.displayName(definition), runs: expr.Yes}
		steps[i].command = StepCommand{Script: definition.Get("run").Text(), Action: definition.Get("uses").Text()}
		if steps[i].command.Action == "" {
			steps[i].command.Dir = expr.FillHoles(cmp.Or(definition.Get("working-directory").Text(), s.dir), '…')
		}
		if condition := s.condition(definition.Get("if")); condition != nil {
			steps[i].runs = s.value(condition, &scope).Truth()
		}
		runs := slices.Clone(s.step(definition, &scope, steps[i].runs, depth))
		unknown := make([]bool, len(runs))
		for at, run := range runs {
			unknown[at] = run.Kind == ""
		}
		s.commands.ApplyName(s.evaluate(definition.Get("name"), &scope).Text(), runs)
		byStepName = append(byStepName, unknown...)
		forgiven := isSet(s.evaluate(definition.Get("continue-on-error"), &scope)) != expr.No
		forgiven = forgiven && !s.failsLater(definition, "outcome", definitions[i+1:])
		script := definition.Get("run").Text()
		passesOnStatus := strings.Contains(script, "$?") && s.failsLater(definition, "outputs", definitions[i+1:])
		outer.Env = withoutOverwritten(outer.Env, script)
		for _, run := range runs {
			switch {
			case steps[i].runs == expr.No:
				run.Flaw = command.Skipped
			case forgiven:
				run.Flaw = cmp.Or(run.Flaw, command.ContinueOnError)
			case passesOnStatus && run.Flaw == command.Swallowed:
				run.Flaw = ""
			}
			run.Step = i
			if depth > 0 && steps[i].runs == expr.Maybe {
				run.Uncertain = true
			}
			all = append(all, run)
		}
		s.spend(len(runs))
	}
	dropRepeatedGuesses(all, byStepName)
	return steps, all
}

// dropRepeatedGuesses takes back a kind that rests on a step's name, where another step has a known command for it.
// Beside pytest, a step called "Test report" runs no tests, and must not stand in when pytest was skipped.
func dropRepeatedGuesses(runs []command.Run, byStepName []bool) {
	known := map[gate.Kind]bool{}
	for _, run := range runs {
		if !run.Guessed && run.Flaw != command.SwitchedOff && run.Flaw != command.Skipped {
			known[run.Kind] = true
		}
	}
	for i := range runs {
		if byStepName[i] && known[runs[i].Kind] {
			runs[i].Forget()
		}
	}
}

// withoutOverwritten forgets the variables that a script may set for later steps.
func withoutOverwritten(env expr.Value, script string) expr.Value {
	if !strings.Contains(script, "GITHUB_ENV") || len(script) > command.MaxScriptBytes {
		return env
	}
	named := strings.FieldsFunc(script, func(r rune) bool { return strings.ContainsRune(" \t\n\"'=<", r) })
	slices.Sort(named)
	return expr.OpenObject(slices.DeleteFunc(env.Fields(), func(field expr.Field) bool {
		_, found := slices.BinarySearch(named, field.Key)
		return found
	})...)
}

// displayName is a step's name with a hole for each expression, since GitHub fills in only some.
func (s *stepReader) displayName(definition expr.Value) Pattern {
	name := definition.Get("name").Text()
	if name == "" {
		uses := definition.Get("uses").Text()
		if local, isLocal := strings.CutPrefix(uses, "./"); isLocal {
			uses = expr.Hole + local
		}
		name = "Run " + strings.TrimSpace(cmp.Or(definition.Get("run").Text(), strings.Replace(uses, "docker://", expr.Hole, 1)))
	}
	if strings.Contains(name, "${{") {
		name = s.template(name).Outline()
	}
	name, _, _ = strings.Cut(strings.TrimSpace(name), "\n")
	return Pattern(oneLine(name))
}

// failsLater reports whether a later step looks at this one's outcome or outputs, and then fails the job or tries again.
func (s *stepReader) failsLater(definition expr.Value, property string, later []expr.Value) bool {
	const lookAhead = 50
	id := definition.Get("id").Text()
	return id != "" && slices.ContainsFunc(later[:min(len(later), lookAhead)], func(next expr.Value) bool {
		script := next.Get("run").Text() + next.Get("with", "script").Text()
		mentions := next.Get("if").Text() + script + strings.Join(next.Get("env").Texts(), " ")
		if !s.spend(1+len(mentions)/1024) || !strings.Contains(mentions, "steps."+id+"."+property) || next.Has("continue-on-error") {
			return false
		}
		repeats := script == definition.Get("run").Text() && next.Get("uses").Text() == definition.Get("uses").Text()
		return repeats || strings.Contains(script, "setFailed") || s.commands.CanFail(s.template(script).Outline())
	})
}

func (s *stepReader) step(definition expr.Value, scope *expr.Scope, runs expr.Truth, depth int) []command.Run {
	script := command.Script{Checkout: s.checkout}
	uses, with := definition.Get("uses").Text(), s.evaluate(definition.Get("with"), scope)
	if folder, local := localPath(uses); local {
		return s.localAction(folder, with, *scope, depth)
	}
	if strings.HasPrefix(uses, "actions/checkout@") {
		if runs != expr.No {
			s.checkOut(with)
		}
		return nil
	}
	if uses == "" {
		script.Text = s.evaluate(definition.Get("run"), scope).Text()
		script.Shell = cmp.Or(s.evaluate(definition.Get("shell"), scope).Text(), s.shell)
		script.Dir = s.evaluate(definition.Get("working-directory"), scope).Text()
		if depth == 0 {
			script.Dir = cmp.Or(script.Dir, s.dir)
		}
		if !s.hasCheckout && strings.Trim(script.Text, expr.Hole+" \n") == "" {
			// A summary job may work out "true" or "false". With no code at hand, it can be nothing more.
			return nil
		}
		if runs != expr.No && checksOutChange(script.Text, scope.Env) {
			s.checkouts[s.checkout] = theChange
		}
	}
	return s.onCheckouts(s.follow(uses, with, script, scope.Env))
}

// follow reads a script or an action once, however many legs and events have it.
func (a *analyser) follow(uses string, with expr.Value, script command.Script, env expr.Value) []command.Run {
	parts := []string{uses, script.Text, script.Shell, script.Dir, script.Checkout}
	for _, field := range slices.Concat(with.Fields(), env.Fields()) {
		parts = append(parts, field.Key, field.Value.Text())
	}
	key := strings.Join(parts, "\x00")
	a.spend(len(key) / 512)
	runs, known := a.followed[key]
	if known {
		return runs
	}
	script.Env = map[string]string{}
	for _, field := range env.Fields() {
		script.Env[field.Key] = field.Value.Text()
	}
	if uses == "" {
		runs = a.commands.Follow(script)
	} else {
		inputs := map[string]string{}
		for _, field := range with.Fields() {
			inputs[strings.ToLower(field.Key)] = field.Value.Text()
		}
		runs = a.commands.Action(uses, inputs, script)
	}
	a.followed[key] = runs
	return runs
}

func (s *stepReader) localAction(folder string, with expr.Value, scope expr.Scope, depth int) []command.Run {
	inRepository := strings.TrimPrefix(folder, s.checkout+"/")
	action, _ := s.document(path.Join(inRepository, "action.yml"))
	if other, _ := s.document(path.Join(inRepository, "action.yaml")); action.IsNull() {
		action = other
	}
	var runs []command.Run
	if definitions := action.Get("runs", "steps"); definitions.IsList() && depth < MaxCallDepth {
		inputs := s.inputs(action.Get("inputs"), with, &scope).Fields()
		for i := range inputs {
			// An action's inputs are all text, so that "false" counts as true.
			inputs[i].Value = expr.String(inputs[i].Value.Text())
		}
		scope.Inputs = expr.Object(inputs...)
		actionPath := expr.Field{Key: "action_path", Value: expr.String(path.Join(command.Workspace, folder))}
		scope.GitHub = expr.OpenObject(append(scope.GitHub.Fields(), actionPath)...)
		_, runs = s.steps(definitions.Items(), scope, depth+1)
	} else {
		runs = s.onCheckouts([]command.Run{{Args: []string{"./" + folder}, Dir: s.checkout}})
	}
	s.commands.ApplyName(path.Base(folder), runs)
	return runs
}
