package command

import (
	"path"
	"slices"
	"strings"

	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/pipeline/expr"
)

// aliases are other names for the programs of the tables.
var aliases = map[string]string{
	"gradlew": "gradle", "mvnw": "mvn", "mvnd": "mvn", "bazelisk": "bazel", "gmake": "make", "mingw32-make": "make",
	"nmake": "make", "py": "python", "pypy": "python", "nodejs": "node", "sbtn": "sbt", "millw": "mill", "clj": "clojure",
	"pnpx": "npx", "bunx": "npx", "zsh": "bash", "sh": "bash", "dash": "bash", "powershell": "pwsh", "jruby": "ruby",
	"pre_commit": "pre-commit", "typescript": "tsc", "dotnet-sonarscanner": "sonarscanner", "go-task": "task",
}

// programName is a program as the tables have it: without folder, extension or version.
func programName(command string) string {
	name := strings.ToLower(command[strings.LastIndexAny(command, `/\`)+1:])
	if at := strings.IndexAny(name, "@:="); at > 0 {
		name = name[:at]
	}
	if extension := path.Ext(name); slices.Contains([]string{".exe", ".cmd", ".bat", ".phar"}, extension) {
		name = strings.TrimSuffix(name, extension)
	}
	bare := strings.TrimRight(name, "0123456789.-_"+expr.Hole)
	for _, spelling := range []string{name, bare, strings.TrimSuffix(bare, "-v"), strings.TrimSuffix(name, ".js")} {
		if alias, found := aliases[spelling]; found {
			return alias
		}
		if isProgram(spelling) || spelling == "pip" {
			return spelling
		}
	}
	return name
}

// isProgram reports whether a program is known to check, build or run something.
func isProgram(name string) bool {
	_, wraps := wrappers()[name]
	return wraps || follower(name) != nil || classify.IsProgram(name)
}

// A followFunc follows a program that runs other commands. It reports false to leave the command to the table.
type followFunc func(r *Reader, f *frame, args []string) bool

func follower(program string) followFunc {
	switch program {
	case "bash":
		return (*Reader).bash
	case "pwsh", "cmd":
		return (*Reader).powerShell
	case "python", "node", "ruby", "php", "perl", "tsx", "ts-node", "rscript", "julia":
		return (*Reader).interpreter
	case "make":
		return (*Reader).make
	case "npm", "yarn", "pnpm", "bun":
		return (*Reader).packageManager
	case "npm-run-all", "npm-run-all2", "run-s", "run-p":
		return (*Reader).runAll
	case "concurrently", "start-server-and-test", "start-test", "server-test":
		return (*Reader).concurrently
	case "composer":
		return (*Reader).composer
	case "dotnet", "dotnet-cake", "nuke":
		return (*Reader).dotnetBuild
	case "tox":
		return (*Reader).tox
	case "nox":
		return (*Reader).nox
	case "rake":
		return (*Reader).rake
	case "just":
		return (*Reader).just
	case "pre-commit", "prek":
		return (*Reader).preCommit
	case "task", "deno", "mise", "poe", "pdm", "pixi", "cargo", "hatch":
		return (*Reader).tableRunner
	case "gradle", "mvn", "sbt", "xcodebuild", "lein", "ant", "ninja", "mill", "rails":
		return (*Reader).buildTool
	case "turbo", "nx", "lerna", "rush", "moon", "melos", "mage", "grunt", "gulp", "invoke", "inv", "fastlane", "earthly", "wireit":
		return (*Reader).namedTasks
	default:
		return nil
	}
}

// exec follows one command.
func (r *Reader) exec(outer *frame, args []string) {
	if len(args) == 0 {
		return
	}
	f := new(*outer)
	if f.depth++; !r.spend(f, 1) {
		r.unknown(f, args)
		return
	}
	if f.via == nil {
		f.via = args
	}
	program := programName(args[0])
	follow := follower(program)
	switch {
	case len(args) == 2 && slices.Contains([]string{"--version", "-version", "version", "-V", "--help"}, args[1]):
	case r.ownScript(f, program, args):
	case r.unwrap(f, program, args):
	case follow != nil && follow(r, f, args):
	case r.lookUp(f, program, args):
	case strings.Trim(args[0], expr.Hole) == "" && len(args) > 1 && isProgram(programName(args[1])):
		// An unknown word before a known program is a wrapper, or nothing.
		r.exec(f, args[1:])
	default:
		// As in "dotnet run --project Tests".
		flags, _, _ := options(args[1:], "--project")
		r.unknown(f, args, nameInCommand(args), path.Base(flags["--project"]))
	}
}

// nameInCommand is what an unknown command calls itself: its file's name and its first words, as in "x.py test".
func nameInCommand(args []string) string {
	name := path.Base(args[0])
	words := []string{strings.TrimSuffix(name, path.Ext(name))}
	for i := 1; i < len(args) && len(words) < 3; i++ {
		if !strings.HasPrefix(args[i], "-") && !strings.ContainsAny(args[i], "/.= ") {
			words = append(words, args[i])
		}
	}
	return strings.Join(words, " ")
}

// isFlag reports whether an argument is a flag whose value, if it has one, is the next argument.
func isFlag(arg string) bool { return strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") }

// options splits arguments into flags and the rest. The flags named, separated by spaces, take a value.
// Everything after "--" is left in passed.
func options(args []string, withValue string) (flags map[string]string, operands, passed []string) {
	flags = map[string]string{}
	valued := strings.Fields(withValue)
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(args[i], "=")
		switch {
		case args[i] == "--":
			return flags, operands, args[i+1:]
		case !strings.HasPrefix(name, "-"):
			operands = append(operands, args[i])
		case !joined && slices.Contains(valued, name) && i+1 < len(args):
			i++
			flags[name] = args[i]
		default:
			flags[name] = value
		}
	}
	return flags, operands, nil
}

// flag gives the value of the first of these flags that is set.
func flag(flags map[string]string, names ...string) (string, bool) {
	for _, name := range names {
		if value, set := flags[name]; set {
			return value, true
		}
	}
	return "", false
}
