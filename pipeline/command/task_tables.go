package command

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/madebook/madebook/pipeline/expr"
)

func parseYAML(text string) *expr.Value { return parsed(expr.ParseYAML([]byte(text))) }

func parseTOML(text string) *expr.Value { return parsed(expr.ParseTOML([]byte(text))) }

func parsed(value expr.Value, err error) *expr.Value {
	if err != nil {
		return nil
	}
	return &value
}

// taskTable is a task runner that keeps its tasks as a table in YAML, JSON or TOML.
type taskTable struct {
	// subcommand comes before the task's name.
	subcommand string
	// places are each a file and the keys that lead to the table in it.
	places [][]string
	// runsPrograms is set when a name that is no task is run as a command.
	runsPrograms bool
}

var taskfileNames = []string{"Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "Taskfile.dist.yaml"}

var taskTables = map[string]taskTable{
	"task": {places: [][]string{
		{"Taskfile.yml", "tasks"}, {"Taskfile.yaml", "tasks"}, {"taskfile.yml", "tasks"}, {"Taskfile.dist.yaml", "tasks"},
		{"pyproject.toml", "tool", "taskipy", "tasks"},
	}},
	"deno": {subcommand: "task", places: [][]string{{"deno.json", "tasks"}, {"package.json", "scripts"}}},
	"mise": {subcommand: "run", places: [][]string{{"mise.toml", "tasks"}, {".mise.toml", "tasks"}}},
	"poe":  {places: [][]string{{"pyproject.toml", "tool", "poe", "tasks"}}},
	"pdm":  {subcommand: "run", runsPrograms: true, places: [][]string{{"pyproject.toml", "tool", "pdm", "scripts"}}},
	"pixi": {subcommand: "run", runsPrograms: true, places: [][]string{
		{"pixi.toml", "tasks"}, {"pyproject.toml", "tool", "pixi", "tasks"},
	}},
	"cargo": {subcommand: "make", places: [][]string{{"Makefile.toml", "tasks"}}},
	"hatch": {subcommand: "run", runsPrograms: true, places: [][]string{
		{"hatch.toml", "envs", "default", "scripts"}, {"pyproject.toml", "tool", "hatch", "envs", "default", "scripts"},
	}},
}

// tasksIn is a table of tasks, with the document around it.
type tasksIn struct {
	runner          string
	document, tasks expr.Value
}

func (r *Reader) findTasks(f *frame, runner, hatchEnv string) tasksIn {
	found := tasksIn{runner: runner}
	for _, place := range taskTables[runner].places {
		format, parse := "yaml", parseYAML
		if path.Ext(place[0]) == ".toml" {
			format, parse = "toml", parseTOML
		}
		keys := slices.Clone(place[1:])
		if at := slices.Index(keys, "default"); at >= 0 && hatchEnv != "" {
			keys[at] = hatchEnv
		}
		if document := load(r, format, f.dir, place[:1], parse); document != nil && found.tasks.IsNull() {
			found.document, found.tasks = *document, document.Get(keys...)
		}
	}
	return found
}

func (r *Reader) tableRunner(f *frame, args []string) bool {
	runner := programName(args[0])
	table, rest := taskTables[runner], args[1:]
	if table.subcommand != "" {
		if rest = afterSubcommand(rest, table.subcommand); rest == nil {
			return false
		}
	}
	flags, words, passed := options(rest, "-d --dir -t --taskfile -e --environment --env -p --profile -o --output")
	if dir, moved := flag(flags, "-d", "--dir"); moved {
		f = f.in(dir)
	}
	words = slices.DeleteFunc(words, func(word string) bool { return strings.ContainsAny(word, "=+") })
	if len(words) == 0 {
		words = []string{"default"}
	}
	name, hatchEnv := words[0], ""
	if env, script, named := strings.Cut(name, ":"); named && runner == "hatch" {
		hatchEnv, _, _ = strings.Cut(env, ".")
		name = script
	}
	found := r.findTasks(f, runner, hatchEnv)
	switch {
	case !found.tasks.Has(name) && table.runsPrograms && isProgram(programName(name)):
		r.exec(f, append([]string{name}, rest[slices.Index(rest, words[0])+1:]...))
	case !found.tasks.Has(name):
		r.unknown(f, args, strings.Join(words, " "))
	case runner == "task":
		for _, name := range words {
			r.tableTask(f, found, name, passed)
		}
	default:
		r.tableTask(f, found, name, slices.Concat(words[1:], passed))
	}
	return true
}

// tableTask follows a task. The runners differ only in what they call its commands and the tasks before them.
func (r *Reader) tableTask(f *frame, table tasksIn, name string, args []string) {
	task := table.tasks.Get(name)
	if !table.tasks.Has(name) || !r.spend(f, len(table.document.Get("vars").Items())+len(task.Get("vars").Items())) {
		r.unknown(f, []string{table.runner, name}, name)
		return
	}
	f = f.in(cmp.Or(task.Get("dir").Text(), task.Get("cwd").Text()))
	vars := map[string]string{"CLI_ARGS": quote(args), "ROOT_DIR": r.checkout}
	for _, field := range slices.Concat(table.document.Get("vars").Fields(), task.Get("vars").Fields()) {
		if vars[field.Key] = fillBraces(field.Value.Text(), vars); !r.spendOn(f, vars[field.Key]) {
			break
		}
	}
	r.task(f, table.runner+" "+name, name, func() {
		for _, key := range []string{"deps", "depends", "depends-on", "dependencies"} {
			for _, need := range task.Get(key).Items() {
				r.tableTask(f, table, cmp.Or(need.Get("task").Text(), need.Text()), nil)
			}
		}
		r.tableCommands(f, table, task, vars)
	})
}

func (r *Reader) tableCommands(f *frame, table tasksIn, entry expr.Value, vars map[string]string) {
	if max(entry.Get("ignore_error").Truth(), entry.Get("ignore_errors").Truth(), entry.Get("ignore_fail").Truth()) == expr.Yes {
		f = f.flawed(Swallowed)
	}
	switch {
	case entry.IsList():
		for _, item := range entry.Items() {
			r.tableCommands(f, table, item, vars)
		}
	case entry.Has("task"), entry.Has("ref"):
		r.tableTask(f, table, entry.Get("task").Text()+entry.Get("ref").Text(), nil)
	case entry.Has("command"):
		r.tableCommands(f, table, expr.String(entry.Get("command").Text()+quote(entry.Get("args").Texts())), vars)
	case entry.Get("cmd").IsList():
		r.exec(f, entry.Get("cmd").Texts())
	case entry.IsObject():
		for _, key := range []string{"cmds", "cmd", "run", "shell", "script", "sequence", "composite", "call"} {
			// In a Taskfile, "run" says how often.
			if entry.Has(key) && key+" "+table.runner != "run task" {
				r.tableCommands(f, table, entry.Get(key), vars)
			}
		}
	default:
		line, ignored := strings.CutPrefix(fillBraces(entry.Text(), vars), "- ")
		shell := f.process()
		if ignored {
			shell = shell.flawed(Swallowed)
		}
		shell.errexit, shell.pipefail = true, slices.Contains(table.document.Get("set").Texts(), "pipefail")
		first, _, _ := strings.Cut(line, " ")
		if table.tasks.Has(first) && !isProgram(first) && table.runner != "task" {
			r.tableTask(shell, table, first, nil)
		} else {
			r.shell(shell, line)
		}
	}
}
