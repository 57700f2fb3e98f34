package pipeline

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline/command"
	"github.com/madebook/madebook/pipeline/expr"
)

// TestCommand is a command that runs tests, as one file defines it.
type TestCommand struct {
	// Place is the job, make target, package script or tox environment that runs it. It is empty in a shell script.
	Place string
	Kind  gate.Kind
	// Args are the program and its arguments, with "…" for what is known only at run time.
	Args []string
	// Guessed is set when only a name says that it runs tests, as for "make test" in a workflow.
	Guessed bool
	// Conditional is set when it runs only if a condition holds that cannot be decided from the file.
	Conditional bool
	// Aside is set in a workflow that no pull request starts, such as a nightly one.
	Aside bool
	// Flaw is why its failure would go unnoticed, and is empty if it would not.
	// A job that is allowed to fail gives ContinueOnError, and one that can never start Skipped.
	Flaw command.Flaw
	// Line is the line that best fits the command, or zero.
	Line int
}

// TestCommands lists the test commands in a workflow, a composite action, a Makefile, a package.json, the file of
// another task runner or a shell script, without following them into other files. A command that several legs of
// a matrix run alike is listed once. It reports false for another sort of file, and for one that does not parse.
func TestCommands(path string, text []byte) ([]TestCommand, bool) {
	a := newAnalyser(oneFile{path, text})
	tasks, read := a.tasks(path)
	aside := IsWorkflow(path) && a.isAside(path)
	var found []TestCommand
	seen := map[string]bool{}
	lines := strings.Split(string(text), "\n")
	for _, task := range tasks {
		for _, run := range task.Runs {
			key := strings.Join(append([]string{task.Name, string(run.Kind), string(run.Flaw)}, run.Args...), "\x00")
			if !run.Kind.IsTest() || seen[key] || len(found) == maxTestCommands {
				continue
			}
			seen[key] = true
			test := TestCommand{Place: task.Name, Kind: run.Kind, Guessed: run.Guessed, Conditional: run.Uncertain, Flaw: run.Flaw}
			test.Aside = aside
			for _, arg := range run.Args {
				test.Args = append(test.Args, expr.FillHoles(arg, '…'))
			}
			test.Line = bestLine(lines, task.Name, run.Args)
			found = append(found, test)
		}
	}
	return found, read
}

const maxTestCommands = 500

// isAside reports whether a workflow has no trigger by which a change could start it before it is merged.
func (a *analyser) isAside(path string) bool {
	definition, _ := a.document(path)
	for event, trigger := range a.readTriggers(definition.Get("on")) {
		anyBranch := !trigger.tagsOnly && trigger.branches.admits("topic") != expr.No
		indirect := event == "workflow_call" || event == "workflow_run"
		if strings.HasPrefix(event, PullRequest) || event == MergeGroup || indirect || event == Push && anyBranch {
			return false
		}
	}
	return true
}

func (a *analyser) tasks(path string) ([]command.Task, bool) {
	if strings.HasSuffix("/"+path, "/action.yml") || strings.HasSuffix("/"+path, "/action.yaml") {
		action, err := a.document(path)
		job := &Job{}
		a.workLimit = maxWork
		scope := expr.Scope{GitHub: eventContext(otherEvents), Inputs: expr.Unknown()}
		a.readSteps(job, expr.Value{}, action.Get("runs"), scope, otherEvents)
		return []command.Task{job.task()}, err == nil
	}
	if !IsWorkflow(path) {
		return a.commands.Tasks(path)
	}
	workflow := a.workflow(path)
	list := workflow.jobsOn("")
	if list == nil {
		// A reusable workflow has jobs only once it is called.
		definition, _ := a.document(path)
		list = &jobList{all: a.jobs(definition, workflowCall{event: otherEvents, inputs: expr.Unknown()})}
	}
	var tasks []command.Task
	plan := newPlan(eventContext(otherEvents), func(*pathOutput) expr.Truth { return expr.Maybe })
	for _, job := range list.all {
		task := job.task()
		for i := range task.Runs {
			switch run := &task.Runs[i]; {
			case plan.state(job.node).runs == expr.No:
				run.Flaw = command.Skipped
			case job.AllowedToFail && run.Flaw == "":
				run.Flaw = command.ContinueOnError
			}
		}
		tasks = append(tasks, task)
	}
	return tasks, workflow.Problem == ""
}

func (j *Job) task() command.Task {
	runs := slices.Clone(j.runs)
	for i := range runs {
		runs[i].Uncertain = runs[i].Uncertain || j.steps[runs[i].Step].runs == expr.Maybe
	}
	return command.Task{Name: j.ID, Runs: runs}
}

// bestLine finds the line with most of a command's words, and of equals the first after its task's name.
func bestLine(lines []string, task string, args []string) int {
	const mostWords = 8
	start := max(0, slices.IndexFunc(lines, func(line string) bool {
		rest, found := strings.CutPrefix(strings.TrimLeft(line, " \t\""), task)
		return found && strings.HasPrefix(strings.TrimLeft(rest, `" `), ":")
	}))
	best, most := 0, 0
	for n := range lines {
		at, words := (start+n)%len(lines), 0
		for _, arg := range args[:min(len(args), mostWords)] {
			if strings.Contains(lines[at], arg) {
				words++
			}
		}
		if words > most {
			best, most = at+1, words
		}
	}
	return best
}

// oneFile is a tree with a single file.
type oneFile struct {
	path string
	text []byte
}

func (f oneFile) Read(path string) ([]byte, error) {
	if path != f.path {
		return nil, fs.ErrNotExist
	}
	return f.text, nil
}

func (oneFile) List(string) ([]string, error) { return nil, fs.ErrNotExist }
