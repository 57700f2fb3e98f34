package command

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// Task is something that a file defines by name, such as a make target, with what it runs.
type Task struct {
	// Name is empty for a script, which is a single task.
	Name string
	Runs []Run
}

// Tasks follows everything that a file defines. It reports false for a file of another sort, or one that does not parse.
func (r *Reader) Tasks(file string) ([]Task, bool) {
	dir, name := path.Split(file)
	f := r.begin(Script{Dir: dir})
	text, found := r.read(resolve(f.dir, name))
	var command, names []string
	switch {
	case !found:
		return nil, false
	case name == "package.json", name == "composer.json":
		parsed := parseManifest(text)
		if parsed == nil {
			return nil, false
		}
		command, names = []string{"npm", "run"}, slices.Collect(maps.Keys(parsed.Scripts))
		if name == "composer.json" {
			command[0] = "composer"
		}
	case slices.Contains(makefileNames, name), path.Ext(name) == ".mk":
		m := r.newMakefile(f)
		m.include([]string{name}, 0)
		command, names = []string{"make", "-f", name}, slices.Collect(maps.Keys(m.rules))
		names = slices.DeleteFunc(names, func(target string) bool { return strings.HasPrefix(target, ".") })
	case slices.Contains([]string{"tox.ini", "tox.toml", "setup.cfg", "pyproject.toml"}, name):
		if config := r.toxConfig(f.dir); config != nil {
			command, names = []string{"tox", "-e"}, []string{"py"}
			for _, section := range config.sections {
				if envs, isEnv := strings.CutPrefix(section, "testenv:"); isEnv {
					names = append(names, ExpandBraces(envs)...)
				}
			}
		}
	case name == "noxfile.py":
		command, names = []string{"nox", "-s"}, slices.Collect(maps.Keys(parseNoxfile(text).tasks))
	case name == "Rakefile":
		command, names = []string{"rake"}, slices.Collect(maps.Keys(parseRakefile(text).tasks))
	case slices.Contains(justfileNames, name):
		command, names = []string{"just"}, slices.Collect(maps.Keys(parseJustfile(text).recipes))
	case slices.Contains(taskfileNames, name):
		command = []string{"task"}
		for _, task := range r.findTasks(f, "task", "").tasks.Fields() {
			names = append(names, task.Key)
		}
	case r.scriptFile(f, []string{name}, true):
		return []Task{{Runs: r.runs}}, isScriptName(name) || strings.HasPrefix(text, "#!")
	default:
		return nil, false
	}
	slices.Sort(names)
	var tasks []Task
	for _, task := range names[:min(len(names), maxTasks)] {
		if r.Work > maxFileWork {
			return nil, false
		}
		r.exec(r.begin(Script{Dir: dir}), append(slices.Clone(command), task))
		tasks = append(tasks, Task{task, r.runs})
	}
	return tasks, true
}

// Limits on following all of one file.
const (
	maxTasks    = 500
	maxFileWork = 20 * MaxCommands
)
