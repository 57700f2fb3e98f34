package command

import (
	"path"
	"slices"
	"strings"

	"github.com/madebook/madebook/gate"
)

func isScriptName(name string) bool {
	return slices.Contains([]string{".sh", ".bash", ".ps1", ".bat", ".cmd"}, path.Ext(name))
}

// launchers are kept in a repository only to fetch and start the tool of that name.
var launchers = []string{"gradle", "mvn", "sbt", "mill", "bazel", "pants", "configure", "lein", "please", "symfony", "sail"}

// ownScript follows a command that is a script in the repository.
func (r *Reader) ownScript(f *frame, program string, args []string) bool {
	file := resolve(f.dir, args[0])
	isPath := strings.ContainsAny(args[0], `/\`) || isScriptName(args[0])
	isInstalled := !strings.HasPrefix(file, Workspace) || strings.Contains(file, "/vendor/") || strings.Contains(file, "venv/")
	switch {
	case !isPath, slices.Contains(launchers, program):
		return false
	case !isInstalled && r.buildScript(f, program, args), !isInstalled && r.scriptFile(f.process(), args, true):
		return true
	case isProgram(program), isInstalled && assists(program):
		return false
	}
	// Its name is no guide to the table: ./test is not the program of that name.
	r.unknown(f, args, nameInCommand(args), folderHint(args[0]))
	return true
}

// folderHint is the name of a script with its folder, as in test/run.js, unless the name is of some other work.
func folderHint(file string) string {
	name := strings.ToLower(path.Base(file))
	runners := []string{"run", "index", "main", "all", "ci"}
	isRunner := slices.ContainsFunc(runners, func(start string) bool { return strings.HasPrefix(name, start) })
	if !isRunner {
		return ""
	}
	return path.Base(path.Dir(file))
}

// scriptFile follows the file args[0] in a process that is ready for it. With byItself, its first line picks the shell.
func (r *Reader) scriptFile(f *frame, args []string, byItself bool) bool {
	file := resolve(f.dir, args[0])
	extension := path.Ext(file)
	if extension != "" && !isScriptName(file) && byItself {
		return false
	}
	text, found := r.read(file)
	if extension == "" && !strings.HasPrefix(text, "#!") && byItself {
		// Only a file's first line can say that it is for the shell.
		return false
	}
	if !found {
		return false
	}
	firstLine, _, _ := strings.Cut(text[:min(len(text), 256)], "\n")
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
			// Much of such a file is not read, so it may do more than was found.
			r.unknown(f, args)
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
		markIncidental(r.runs[len(r.runs)-1:])
		// Scripts commonly leave these options to a file that they share.
		f.errexit, f.pipefail = true, true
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
			r.unknown(f, args, nameInCommand(args[i:]), folderHint(arg))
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
var testCalls = []string{
	"Pkg.test(", "devtools::test(", "devtools::check(", "testthat::test_", "rcmdcheck(", "covr::", "pytest.main(",
}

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
		case program == "perl" && strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, "pni"):
			// It edits text, like sed.
			return true
		case arg == "-m" && slices.Equal(rest[:min(1, len(rest))], []string{"build"}):
			r.add(f, args, Run{Kind: gate.Build})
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
		case isProgram(programName(arg)) && programName(arg) != "make":
			r.exec(f, args[i:])
			return true
		default:
			r.unknown(f, args, nameInCommand(args[i:]), folderHint(arg))
			return true
		}
	}
	return false
}
