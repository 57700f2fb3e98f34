package command

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline/expr"
)

// A noxfile, a Rakefile and a Cake script are programs. Only their usual forms are read, so a task with other code
// is never proved to run no tests: where nothing is found, it is unknown.

// programTask is a nox session, or a task of Rake, Cake or NUKE.
type programTask struct {
	needs    []string
	commands []string
	// hasCode is set when it may do more than its commands.
	hasCode bool
}

type programTasks struct {
	tasks map[string]*programTask
	// defaults run when none is named.
	defaults []string
}

var programSyntax = sync.OnceValue(func() (patterns struct {
	quoted, session, sessionName, defaults, run, keyword, forgiving, rakeTask, rakeLibrary, rakeName *regexp.Regexp
	rakeIdle, rakeUnchecked, rakeChecks                                                              *regexp.Regexp
},
) {
	patterns.quoted = regexp.MustCompile(`"([^"\n]*)"|'([^'\n]*)'`)
	patterns.session = regexp.MustCompile(`^(?:async )?def (\w+)\(`)
	patterns.sessionName = regexp.MustCompile(`\bname\s*=\s*["']([^"']+)`)
	patterns.defaults = regexp.MustCompile(`nox\.options\.sessions\s*=\s*[\[(]([^\])]*)`)
	// A command, a helper that is handed the session, or another session.
	patterns.run = regexp.MustCompile(`session\.run\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)` +
		`|\b(\w+)\(\s*session\b|session\.notify\(\s*["'](\w+)`)
	patterns.keyword = regexp.MustCompile(`,\s*\w+=`)
	patterns.forgiving = regexp.MustCompile(`success_codes\s*=\s*[\[(][^\])]*\b1\b`)
	patterns.rakeTask = regexp.MustCompile(`^(?:multi)?task[ (]+:?["']?([\w:-]*\w)["']?:?(.*)`)
	patterns.rakeLibrary = regexp.MustCompile(`^(?:::)?([\w:]+Task)\.(?:new|create)(?: do\b|[ (]+:?["']?(\w+))?`)
	patterns.rakeName = regexp.MustCompile(`\w[\w:-]*`)
	// A line that does nothing, or only prints.
	patterns.rakeIdle = regexp.MustCompile(`^(?:end|\}|true|nil|(?:puts|print|warn)[ (]*(?:"[^"#]*"|'[^']*')?\)?)?$`)
	// Unlike sh, these go on after a failure.
	patterns.rakeUnchecked = regexp.MustCompile("^(?:puts |\\w+ = )?(?:(?:Kernel\\.)?system[ (](.*)|`(.*)`|%x[({\\[](.*).$)")
	patterns.rakeChecks = regexp.MustCompile(`\b(?:abort|raise|fail|exit|exception: true)\b`)
	return patterns
})

func quotedTexts(code string) []string {
	var texts []string
	for _, match := range programSyntax().quoted.FindAllStringSubmatch(code, maxArgs) {
		texts = append(texts, match[1]+match[2])
	}
	return texts
}

func parseNoxfile(text string) *programTasks {
	patterns, parsed := programSyntax(), &programTasks{tasks: map[string]*programTask{}}
	bodies := map[*programTask]*strings.Builder{}
	var body *strings.Builder
	name, isSession := "", false
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "@") && strings.Contains(line, "session") {
			body, isSession = nil, true
		}
		if match := patterns.sessionName.FindStringSubmatch(line); match != nil && body == nil {
			name = match[1]
		}
		if match := patterns.session.FindStringSubmatch(line); match != nil {
			task := &programTask{hasCode: true}
			body = &strings.Builder{}
			bodies[task], parsed.tasks[cmp.Or(name, match[1])] = body, task
			if isSession {
				parsed.defaults = append(parsed.defaults, cmp.Or(name, match[1]))
			}
			name, isSession = "", false
		} else if body != nil && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			body.WriteString(line)
		}
	}
	for task, body := range bodies {
		for _, match := range patterns.run.FindAllStringSubmatch(body.String(), maxArgs) {
			if called := match[2] + match[3]; parsed.tasks[called] != nil {
				task.needs = append(task.needs, called)
				continue
			}
			positional := patterns.keyword.Split(match[1], 2)[0]
			command := quote(quotedTexts(positional))
			if patterns.forgiving.MatchString(match[1]) {
				command += " || true"
			}
			task.commands = append(task.commands, command)
		}
	}
	if match := patterns.defaults.FindStringSubmatch(text); match != nil {
		parsed.defaults = quotedTexts(match[1])
	}
	return parsed
}

func (r *Reader) nox(f *frame, args []string) bool {
	flags, names, _ := options(args[1:], "-p --python --force-python --extra-python -f --noxfile -db --default-venv-backend -k -t")
	if _, set := flag(flags, "--install-only", "-l", "--list", "--version"); set {
		return true
	}
	if joined, _ := flag(flags, "--session", "--sessions", "-k", "-t"); joined != "" {
		names = append(names, joined)
	}
	if len(names) == 0 {
		names = strings.Fields(f.vars["NOXSESSION"])
	}
	parsed := load(r, "nox", f.dir, []string{"noxfile.py"}, parseNoxfile)
	if len(names) == 0 && parsed != nil {
		names = parsed.defaults
	}
	for _, name := range names[:min(len(names), maxArgs)] {
		// A session is named with its version and parameters: tests-3.12(django=5).
		name, _, _ = strings.Cut(name, "(")
		for parsed != nil && parsed.tasks[name] == nil && strings.Contains(name, "-") {
			name = name[:strings.LastIndexByte(name, '-')]
		}
		r.programTask(f, args, parsed, name)
	}
	return len(names) > 0
}

// rakeLibraries gives the task that each library defines unless it is told a name, and what that runs.
var rakeLibraries = map[string][2]string{
	"Rake::TestTask": {"test", "minitest"}, "Minitest::TestTask": {"test", "minitest"}, "RSpec::Core::RakeTask": {"spec", "rspec"},
	"RuboCop::RakeTask": {"rubocop", "rubocop"}, "Cucumber::Rake::Task": {"cucumber", "cucumber"},
	"Rake::ExtensionTask": {"compile", "cc"},
}

func parseRakefile(text string) *programTasks {
	patterns, parsed := programSyntax(), &programTasks{tasks: map[string]*programTask{}}
	type namespace struct {
		prefix string
		indent int
	}
	spaces := []namespace{{indent: -1}}
	// current is the task whose block is being read. The block of a library's task, configured, holds only settings.
	var current, configured *programTask
	define := func(name string) {
		name = spaces[len(spaces)-1].prefix + name
		parsed.tasks[name] = cmp.Or(parsed.tasks[name], &programTask{})
		current, configured = parsed.tasks[name], nil
	}
	// checking are the tasks that may pass on the failure of a command themselves.
	checking, unchecked := map[*programTask]bool{}, map[*programTask][]string{}
	readBody := func(code string) {
		checking[current] = checking[current] || patterns.rakeChecks.MatchString(code)
		texts := quotedTexts(code)
		isShell := strings.HasPrefix(code, "sh ") || strings.HasPrefix(code, "sh(")
		switch match := patterns.rakeUnchecked.FindStringSubmatch(code); {
		case patterns.rakeIdle.MatchString(code):
			return
		case match != nil:
			command := cmp.Or(match[2], match[3], strings.Join(texts, " "), expr.Hole)
			unchecked[current] = append(unchecked[current], strings.ReplaceAll(command, "#{", "${"))
		case isShell && len(texts) > 0:
			current.commands = append(current.commands, strings.ReplaceAll(strings.Join(texts, " "), "#{", "${"))
		case strings.HasPrefix(code, "Rake::Task[") && len(texts) > 0:
			current.needs = append(current.needs, texts[0])
		}
		current.hasCode = true
	}
	for line := range strings.Lines(text) {
		code := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		if code == "" || code[0] == '#' {
			continue
		}
		for indent <= spaces[len(spaces)-1].indent {
			spaces = spaces[:len(spaces)-1]
		}
		if name, opens := strings.CutPrefix(code, "namespace "); opens && len(spaces) < MaxDepth {
			spaces = append(spaces, namespace{spaces[len(spaces)-1].prefix + patterns.rakeName.FindString(name) + ":", indent})
		} else if match := patterns.rakeLibrary.FindStringSubmatch(code); match != nil {
			library := rakeLibraries[match[1]]
			define(cmp.Or(match[2], library[0]))
			current.commands = append(current.commands, cmp.Or(library[1], expr.Hole))
			current, configured = nil, current
		} else if match := patterns.rakeTask.FindStringSubmatch(code); match != nil {
			define(match[1])
			needs, body, hasBlock := strings.Cut(match[2]+" ", " do ")
			if !hasBlock {
				needs, body, _ = strings.Cut(needs, " { ")
			}
			needs = strings.NewReplacer("%w", "", "%i", "").Replace(needs)
			current.needs = append(current.needs, patterns.rakeName.FindAllString(needs, maxArgs)...)
			readBody(strings.TrimSpace(strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(body), "}"), "end")))
		} else if indent == 0 {
			current, configured = nil, nil
		} else if current != nil {
			readBody(code)
		} else if configured != nil && strings.HasSuffix(code, ".fail_on_error = false") {
			configured.commands[len(configured.commands)-1] += " || true"
		}
	}
	for _, task := range parsed.tasks {
		for _, command := range unchecked[task] {
			if !checking[task] {
				command = "(" + command + ") || true"
			}
			task.commands = append(task.commands, command)
		}
	}
	if parsed.tasks["default"] == nil && strings.Contains(text, "load_tasks") {
		// Rails defines it.
		parsed.tasks["default"] = &programTask{needs: []string{"test"}}
	}
	return parsed
}

func (r *Reader) rake(f *frame, args []string) bool {
	_, names, _ := options(args[1:], "-f --rakefile -C -I -r")
	names = slices.DeleteFunc(names, func(name string) bool { return strings.Contains(name, "=") })
	if len(names) == 0 {
		names = []string{"default"}
	}
	parsed := load(r, "rake", f.dir, []string{"Rakefile"}, parseRakefile)
	for _, name := range names {
		if name, _, _ = strings.Cut(name, "["); !r.lookUpAs(f, "rake", []string{name}, args) {
			r.programTask(f, args, parsed, name)
		}
	}
	return true
}

func (r *Reader) programTask(f *frame, args []string, parsed *programTasks, name string) {
	if parsed == nil || parsed.tasks[name] == nil || !r.spend(f, len(parsed.tasks[name].needs)) {
		r.unknown(f, args, name)
		return
	}
	task, inner := parsed.tasks[name], f.process()
	r.task(inner, args[0]+" "+name, name, func() {
		first := len(r.runs)
		for _, need := range task.needs {
			r.programTask(inner, args, parsed, need)
		}
		for _, command := range task.commands {
			r.shell(inner.process(), command)
		}
		found := slices.ContainsFunc(r.runs[first:], func(run Run) bool { return run.Kind != gate.Build })
		if task.hasCode && !found {
			r.unknown(f, args)
		}
	})
}
