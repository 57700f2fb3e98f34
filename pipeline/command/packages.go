package command

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline/expr"
)

// manifest is a package.json or a composer.json.
type manifest struct {
	Scripts map[string]scriptLines `json:"scripts"`
}

// scriptLines is one command or, for Composer, a list of them.
type scriptLines []string

func (s *scriptLines) UnmarshalJSON(text []byte) error {
	var line string
	if json.Unmarshal(text, &line) == nil {
		*s = scriptLines{line}
	} else if json.Unmarshal(text, (*[]string)(s)) != nil {
		*s = scriptLines{expr.Hole}
	}
	return nil
}

func parseManifest(text string) *manifest {
	var parsed manifest
	if json.Unmarshal([]byte(text), &parsed) != nil {
		return nil
	}
	return &parsed
}

func (r *Reader) manifest(f *frame, name string) *manifest {
	return load(r, "manifest", f.dir, []string{name}, parseManifest)
}

// housekeepingCommands are subcommands of the package managers that run none of the project's checks.
var housekeepingCommands = strings.Fields(`install i ci add remove rm uninstall update up upgrade link unlink pack
	publish version config set get cache store ls list why info view outdated dedupe prune rebuild init login whoami
	fetch env bin root prefix pkg plugin policies dist-tag import clean-install approve-builds pm global setup`)

// scriptsElsewhere are those of them that Yarn, pnpm and Composer leave to the project's scripts.
var scriptsElsewhere = []string{"ci", "setup"}

func (r *Reader) packageManager(f *frame, args []string) bool {
	program := programName(args[0])
	valued := "--prefix -C --dir --cwd --filter -F --workspace --loglevel --reporter" +
		" --workspace-concurrency --include --exclude --from"
	if program == "npm" {
		valued += " -w"
	}
	flags, words, passed := options(args[1:], valued)
	if dir, moved := flag(flags, "--prefix", "-C", "--dir", "--cwd"); moved {
		f = f.in(dir)
	}
	_, elsewhere := flag(flags, "-r", "--recursive", "--filter", "-F", "--workspace", "--workspaces", "-ws")
	if _, set := flags["-w"]; set {
		// For pnpm it is the workspace's root.
		elsewhere = elsewhere || program == "npm"
	}
	if len(words) > 2 && slices.Contains([]string{"workspace", "workspaces"}, words[0]) {
		words, elsewhere = words[2:], true
	}
	explicit := len(words) > 0 && slices.Contains([]string{"run", "run-script"}, words[0])
	if explicit {
		words = words[1:]
	}
	if len(words) == 0 {
		return true
	}
	name := words[0]
	mayBeScript := program != "npm" && slices.Contains(scriptsElsewhere, name)
	if !explicit && !mayBeScript && slices.Contains(housekeepingCommands, name) {
		return true
	}
	if !explicit && r.lookUp(f, program, args) {
		return true
	}
	line := args[slices.Index(args, name):]
	if program != "npm" {
		passed = slices.DeleteFunc(slices.Clone(line[1:]), func(arg string) bool { return arg == "--" })
	} else if slices.Contains([]string{"t", "tst", "it", "cit", "install-test", "install-ci-test"}, name) && !explicit {
		name = "test"
	}
	var found *manifest
	if !elsewhere {
		found = r.manifest(f, "package.json")
	}
	_, optional := flags["--if-present"]
	switch {
	case found != nil && found.Scripts[name] != nil:
		for _, hook := range []string{"pre" + name, name, "post" + name} {
			if hook == name {
				r.packageScript(f, found, name, passed)
			} else if program != "bun" {
				r.packageScript(f, found, hook, nil)
			}
		}
	case found != nil && optional, mayBeScript && !explicit:
	case program != "npm" && isProgram(programName(name)):
		r.exec(f, line)
	default:
		r.unknown(f, args, name, strings.Join(words, " "))
	}
	return true
}

func (r *Reader) packageScript(f *frame, found *manifest, name string, args []string) {
	if lines := found.Scripts[name]; len(lines) > 0 {
		label := name
		if strings.HasPrefix(name, "pretest") || strings.HasPrefix(name, "posttest") {
			label = ""
		}
		first := len(r.runs)
		r.task(f, "package "+name, label, func() { r.shell(f.process(), lines[0]+quote(args)) })
		if namesPreparation(name) {
			markIncidental(r.runs[first:])
		}
	}
}

// runAll follows npm-run-all, whose patterns such as "lint:*" name package scripts.
func (r *Reader) runAll(f *frame, args []string) bool {
	_, patterns, _ := options(args[1:], "--max-parallel --npm-path")
	for _, pattern := range patterns {
		pattern, _, _ = strings.Cut(pattern, " ")
		r.matchingScripts(f, args, pattern)
	}
	return true
}

func (r *Reader) matchingScripts(f *frame, args []string, pattern string) {
	found := r.manifest(f, "package.json")
	if found == nil || !r.spend(f, len(found.Scripts)/4) {
		r.unknown(f, args, pattern)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(found.Scripts)) {
		// One star stops at a colon, as it does at a slash in a path.
		matches, _ := path.Match(strings.ReplaceAll(pattern, ":", "/"), strings.ReplaceAll(name, ":", "/"))
		if strings.Contains(pattern, "**") {
			matches = gate.Glob(pattern).Match(name)
		}
		if matches {
			r.packageScript(f, found, name, nil)
		}
	}
}

// concurrently follows tools whose arguments are whole commands, or the names of package scripts.
func (r *Reader) concurrently(f *frame, args []string) bool {
	flags, commands, _ := options(args[1:], "-n --names -c --prefix-colors -p --prefix -s --success -m --max-processes")
	for i, command := range commands {
		f := f
		if !decidesSuccess(flags, commands, i) {
			f = f.flawed(Swallowed)
		}
		manager, pattern, _ := strings.Cut(command, ":")
		switch {
		case slices.Contains([]string{"npm", "yarn", "pnpm", "bun"}, manager):
			pattern, _, _ = strings.Cut(pattern, "(")
			r.matchingScripts(f, args, strings.ReplaceAll(pattern, "*", "**"))
		case strings.Contains(command, " ") || isProgram(command):
			r.shell(f.process(), command)
		default:
			r.matchingScripts(f, args, command)
		}
	}
	return true
}

// decidesSuccess reports whether concurrently fails if the command at an index does.
func decidesSuccess(flags map[string]string, commands []string, at int) bool {
	success, _ := flag(flags, "-s", "--success")
	_, killsOthers := flag(flags, "-k", "--kill-others")
	if success == "first" || success == "last" {
		// "--kill-others --success first" is the usual way to run tests beside a server, which never ends by itself.
		othersServe := !slices.ContainsFunc(slices.Delete(slices.Clone(commands), at, at+1), func(other string) bool {
			return !serverWords().MatchString(other)
		})
		endsFirst := othersServe && killsOthers && success == "first"
		return endsFirst || len(commands) == 1
	}
	chosen, chooses := strings.CutPrefix(strings.TrimPrefix(success, "!"), "command-")
	if !chooses {
		return true
	}
	_, name, _ := strings.Cut(commands[at], ":")
	given, _ := flag(flags, "-n", "--names")
	if names := strings.Split(given, ","); given != "" && at < len(names) {
		name = names[at]
	}
	isChosen := chosen == name || chosen == strconv.Itoa(at)
	return isChosen != strings.HasPrefix(success, "!")
}

var serverWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(serve|server|start|dev|preview|storybook|watch)\b`)
})

func (r *Reader) composer(f *frame, args []string) bool {
	flags, words, passed := options(args[1:], "-d --working-dir --timeout")
	if dir, moved := flag(flags, "-d", "--working-dir"); moved {
		f = f.in(dir)
	}
	if len(words) > 0 && slices.Contains([]string{"run", "run-script"}, words[0]) {
		words = words[1:]
	}
	composerOnly := strings.Fields(`require validate show dump-autoload self-update create-project
		check-platform-reqs audit normalize`)
	if len(words) == 0 || slices.Contains(composerOnly, words[0]) {
		return false
	}
	if slices.Contains(housekeepingCommands, words[0]) && !slices.Contains(scriptsElsewhere, words[0]) {
		return false
	}
	name, found := words[0], r.manifest(f, "composer.json")
	if found == nil || found.Scripts[name] == nil {
		r.unknown(f, args, name)
		return true
	}
	r.task(f, "composer "+name, name, func() {
		for _, line := range found.Scripts[name] {
			switch first, _, _ := strings.Cut(line, " "); {
			case first == "@putenv", strings.HasSuffix(first, "::disableProcessTimeout"):
				continue
			case first == "@php", first == "@composer":
				line = line[1:]
			case strings.HasPrefix(first, "@"):
				line = "composer run " + line[1:]
			}
			r.shell(f.process(), line+quote(slices.Concat(words[1:], passed)))
		}
	})
	return true
}
