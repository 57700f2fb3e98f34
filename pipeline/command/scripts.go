package command

import (
	"path"
	"slices"
	"strings"

	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
)

func isScriptName(name string) bool {
	return slices.Contains([]string{".sh", ".bash", ".ps1", ".bat", ".cmd"}, path.Ext(name))
}

// ownScript follows a command that is a script in the repository.
func (r *Reader) ownScript(f *frame, program string, args []string) bool {
	// A known program in the repository, such as gradlew or bin/rspec, only starts the real one.
	isPath := strings.ContainsAny(args[0], `/\`) || isScriptName(args[0])
	if !isPath || isProgram(program) {
		return false
	}
	if !r.scriptFile(f.process(), args, true) {
		if _, known := classify.Command(program, args[1:]); known && !strings.HasPrefix(resolve(f.dir, args[0]), Workspace) {
			return false
		}
		// Its name is no guide to the table: ./test and ./build are not the programs of those names.
		r.unknown(f, args, nameInCommand(args), args[0])
	}
	return true
}

// scriptFile follows the file args[0] in a process that is ready for it. With byItself, its first line picks the shell.
func (r *Reader) scriptFile(f *frame, args []string, byItself bool) bool {
	file := resolve(f.dir, args[0])
	extension := path.Ext(file)
	if extension != "" && !isScriptName(file) && byItself {
		return false
	}
	text, found := r.read(file)
	if !found {
		return false
	}
	firstLine, _, _ := strings.Cut(text, "\n")
	if interpreter, has := strings.CutPrefix(firstLine, "#!"); has && byItself {
		words := strings.Fields(interpreter)
		if !slices.ContainsFunc(words, func(word string) bool { return programName(word) == "bash" }) && !isScriptName(file) {
			return false
		}
		f.setOptions(words)
	}
	f.args = append([]string{file}, args[1:]...)
	r.task(f, strings.Join(f.args, " "), nameInCommand(args), func() {
		if slices.Contains([]string{".ps1", ".bat", ".cmd"}, extension) {
			r.windowsScript(f, text, false)
		} else {
			r.shell(f, text)
		}
	})
	return true
}

// source follows a script in the caller's own shell. One that is not in the repository only sets variables.
func (r *Reader) source(f *frame, args []string) {
	if len(args) < 2 || path.Base(args[1]) == "activate" {
		return
	}
	inner := *f
	inner.depth++
	if text, found := r.read(resolve(f.dir, args[1])); found {
		r.task(f, "source "+args[1], nameInCommand(args[1:]), func() { r.shell(&inner, text) })
		f.returned = false
	} else if strings.HasPrefix(resolve(f.dir, args[1]), Workspace) {
		r.unknown(f, args)
	}
}

func (r *Reader) bash(f *frame, args []string) bool {
	f = f.process()
	for i := 1; i < len(args); i++ {
		arg := args[i]
		if strings.HasPrefix(arg, "-") || arg == "pipefail" || arg == "errexit" {
			continue
		}
		f.setOptions(args[1:i])
		isCommand := slices.ContainsFunc(args[1:i], func(option string) bool {
			return !strings.HasPrefix(option, "--") && strings.Contains(option, "c")
		})
		switch {
		case isCommand:
			f.args = args[i+1:]
			r.shell(f, arg)
		case slices.Contains(args[1:i], "-n"):
			r.add(f, args, Run{Kind: gate.Build})
		case isProgram(programName(arg)):
			r.exec(f, args[i:])
		case !r.scriptFile(f, args[i:], false):
			r.unknown(f, args, nameInCommand(args[i:]), arg)
		}
		return true
	}
	return false
}

func (r *Reader) powerShell(f *frame, args []string) bool {
	for i, arg := range args {
		if slices.Contains([]string{"-command", "-c", "/c"}, strings.ToLower(arg)) {
			r.windowsScript(f.process(), strings.Join(args[i+1:], " "), false)
			return true
		}
		if i > 0 && isScriptName(arg) {
			r.exec(f, args[i:])
			return true
		}
	}
	return false
}

// testCalls are how a program given on the command line starts its language's tests.
var testCalls = []string{"Pkg.test(", "devtools::test(", "devtools::check(", "testthat::test_", "rcmdcheck(", "covr::", "pytest.main("}

// interpreter follows "python -m pytest" and "node node_modules/.bin/jest". Other programs have only their names.
func (r *Reader) interpreter(f *frame, args []string) bool {
	program := programName(args[0])
	if r.lookUp(f, program, args) {
		return true
	}
	for i := 1; i < len(args); i++ {
		arg, rest := args[i], args[i+1:]
		switch {
		case slices.Contains([]string{"--version", "-v", "-V"}, arg) && len(args) == 2:
			return true
		case arg == "-m" && program == "python", arg == "-S" && program == "ruby":
			r.exec(f, rest)
			return true
		case arg == "--run" && program == "node":
			r.exec(f, append([]string{"npm", "run"}, rest...))
			return true
		case arg == "-c" && program == "python", arg == "-e", arg == "-p", arg == "-r" && program == "php":
			code := strings.Join(rest, " ")
			if slices.ContainsFunc(testCalls, func(call string) bool { return strings.Contains(code, call) }) {
				r.add(f, args, Run{Kind: gate.UnitTest, AnySort: true})
			} else {
				r.unknown(f, args)
			}
			return true
		case slices.Contains([]string{"-W", "-X", "-d", "-r", "-I", "--require", "--import", "--loader"}, arg):
			i++
		case strings.HasPrefix(arg, "-"):
		case isProgram(programName(arg)) && !slices.Contains([]string{"build", "make"}, programName(arg)):
			r.exec(f, args[i:])
			return true
		default:
			if tool, known := classify.Command(programName(arg), rest); known && strings.HasSuffix(arg, ".py") {
				r.addTool(f, tool, args, rest)
			} else {
				r.unknown(f, args, nameInCommand(args[i:]), arg)
			}
			return true
		}
	}
	return false
}
