package command

import (
	"slices"
	"strings"
	"sync"

	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/pipeline/expr"
)

// wrapperTable lists the commands that run the rest of their line. Each "_" is an operand that comes first.
const wrapperTable = `sudo, env, time, nice, nohup, exec, command, stdbuf, xargs, timeout _, gtimeout _,
	retry _, taskset _, setarch _, arch, xvfb-run, xvfb-maybe, dbus-run-session, dbus-launch, catchsegv, valgrind,
	aa-exec, wine, unbuffer, chronic, bear, scan-build, emcmake, emmake, xcrun, qemu-arm, qemu-aarch64, cmake -E chdir _,
	cmake -E env, su _, runuser, ssh _, npx, npm exec, npm x, pnpm exec, pnpm dlx, yarn dlx, yarn exec, bun x,
	cross-env, cross-env-shell, env-cmd, dotenv, dotenvx run, nyc, c8, istanbul cover, corepack, volta run,
	lerna exec, firebase emulators:exec, uv run, uv tool run, uvx, poetry run, pipenv run, pipx run, rye run,
	conda run, mamba run, micromamba run, coverage run, slipcover, mpirun, mpiexec, bundle exec, appraisal _,
	rbenv exec, composer exec, symfony php, sail, go run, go tool, rustup run _, dotnet tool run,
	dotnet-coverage collect, dotnet coverage collect, opam exec, stack exec, carton exec, fvm, dart run,
	dart pub run, flutter pub run, dart pub global run, mint run, mise exec, mise x, asdf exec, direnv exec _,
	devbox run, devenv shell, nix develop _, nix shell _, nix run, nix-shell _, op run, doppler run, docker run _,
	docker exec _, podman run _, podman exec _, docker compose run _, docker compose exec _, docker-compose run _,
	docker-compose exec _, devcontainer exec, ddev exec, kubectl exec _`

var wrappers = sync.OnceValue(func() map[string][][]string {
	programs := map[string][][]string{}
	for phrase := range strings.SplitSeq(wrapperTable, ",") {
		words := strings.Fields(phrase)
		programs[words[0]] = append(programs[words[0]], words[1:])
	}
	return programs
})

// unwrap follows the command inside a wrapper, such as "poetry run pytest".
func (r *Reader) unwrap(f *frame, program string, args []string) bool {
	for _, words := range wrappers()[program] {
		rest, operands := args[1:], 0
		for _, word := range words {
			if word == "_" {
				operands++
			} else if rest = afterSubcommand(rest, word); rest == nil {
				break
			}
		}
		if rest == nil {
			continue
		}
		if program == "command" && slices.Contains(rest, "-v") {
			return true
		}
		if program == "corepack" && len(rest) > 0 && follower(programName(rest[0])) == nil {
			// Its own subcommands, such as enable, only install a package manager.
			return true
		}
		inner, assignments := wrapped(rest, operands)
		if len(inner) == 0 && slices.Contains(rest, expr.Hole) {
			r.unknown(f, args)
			return true
		}
		if len(inner) == 0 {
			return slices.Contains([]string{"env", "exec", "xargs", "arch", "sudo"}, program)
		}
		if _, known := classify.Command(program, args[1:]); known && slices.Contains([]string{"nyc", "c8", "xcrun"}, program) {
			return false
		}
		f = f.process()
		if detaches(program, rest[:len(rest)-len(inner)]) {
			f = f.flawed(Swallowed)
		}
		for _, assignment := range assignments {
			name, value, _ := strings.Cut(assignment, "=")
			f.vars[name] = value
		}
		switch {
		case strings.Contains(inner[0], " "):
			r.shell(f, inner[0])
		case program == "go" && slices.Contains([]string{"cover", "covdata"}, inner[0]):
		case program == "go":
			r.exec(f, append([]string{goProgram(inner[0])}, inner[1:]...))
		case program == "dart", program == "flutter":
			r.exec(f, slices.Concat(dartProgram(inner[0]), inner[1:]))
		case program == "coverage" && strings.HasSuffix(inner[0], ".py"):
			r.exec(f, append([]string{"python"}, inner...))
		default:
			r.exec(f, inner)
		}
		return true
	}
	return false
}

// detaches reports whether a wrapper's own flags leave the command running in a container, with nobody waiting for it.
func detaches(program string, flags []string) bool {
	detached := slices.Contains(flags, "-d") || slices.Contains(flags, "--detach")
	return detached && slices.Contains([]string{"docker", "docker-compose", "podman"}, program)
}

// goProgram drops the version from a Go package's path, whose last part then names the program.
func goProgram(pkg string) string {
	pkg, _, _ = strings.Cut(pkg, "@")
	return strings.TrimSuffix(strings.TrimRight(pkg, "0123456789"), "/v")
}

// dartProgram names what Dart runs for "package" or "package:program". Its package "test" is not the shell's command.
func dartProgram(pkg string) []string {
	if pkg == "test" {
		return []string{"dart", "test"}
	}
	return []string{pkg[strings.LastIndexByte(pkg, ':')+1:]}
}

// afterSubcommand gives the arguments after a subcommand, which flags may precede, or nil if it is another.
func afterSubcommand(args []string, word string) []string {
	for i, arg := range args {
		mayBeValue := i > 0 && isFlag(args[i-1])
		switch {
		case arg == word:
			return args[i+1:]
		case !strings.HasPrefix(arg, "-") && !mayBeValue:
			return nil
		}
	}
	return nil
}

// wrapped finds where the command starts among a wrapper's arguments. Which flags take a value is
// not known, so a word after a flag starts the command only if no better word does.
func wrapped(args []string, operands int) (command, assignments []string) {
	afterFlag, firstAfterFlag := -1, -1
	for i, arg := range args {
		known := isProgram(programName(arg)) || isScriptName(arg)
		switch {
		case arg == "--" && afterFlag < 0:
			return wrapped(args[i+1:], 0)
		case arg == "-c" && i+2 < len(args) && args[i+2] == "--":
			// It names settings, as in "dotenv -c test -- jest".
			return wrapped(args[i+3:], 0)
		case arg == "-c", arg == "--command", arg == "--run":
			if afterFlag < 0 && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") && !strings.Contains(args[i+1], ".") {
				return args[i+1:], assignments
			}
		case strings.HasPrefix(arg, "-"), strings.Trim(arg, expr.Hole) == "":
		case strings.Contains(arg, "=") && !strings.Contains(arg, " ") && !strings.Contains(arg, "=="):
			assignments = append(assignments, arg)
		case i > 0 && isFlag(args[i-1]):
			if known {
				afterFlag = i
			}
			firstAfterFlag = i
		case known && operands > 0 && i+1 < len(args) && isProgram(programName(args[i+1])):
			// An image or a service named like a program, as in "docker run node npm test".
			operands--
		case known:
			return args[i:], assignments
		case operands > 0:
			operands--
		case afterFlag >= 0:
			return args[afterFlag:], assignments
		case firstAfterFlag == i-1 && i > 0 && assists(args[i-1]):
			return args[i-1:], assignments
		default:
			return args[i:], assignments
		}
	}
	if afterFlag < 0 {
		afterFlag = firstAfterFlag
	}
	if afterFlag < 0 {
		return nil, nil
	}
	return args[afterFlag:], assignments
}

// assists reports whether a program is one of those that check nothing, such as apt-get. "test" is more often a value.
func assists(program string) bool {
	_, known := classify.Command(programName(program), nil)
	return known && program != "test"
}
