package command

import (
	"cmp"
	"slices"
	"strings"

	"github.com/madebook/madebook/pipeline/expr"
)

// toxConfig has the settings of each section, such as "testenv:lint", as tox.ini writes them.
type toxConfig struct {
	sections []string
	settings map[string]map[string]string
}

func (c *toxConfig) set(section, key, value string) {
	if c.settings[section] == nil {
		c.sections, c.settings[section] = append(c.sections, section), map[string]string{}
	}
	c.settings[section][key] = value
}

func parseToxINI(text string) *toxConfig {
	config := &toxConfig{settings: map[string]map[string]string{}}
	var section, key string
	var value []string
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ") + "\n[]") {
		trimmed := strings.TrimSpace(line)
		switch {
		case trimmed == "", trimmed[0] == '#', trimmed[0] == ';':
		case line[0] == ' ', line[0] == '\t':
			value = append(value, trimmed)
		default:
			config.set(section, key, strings.Join(value, "\n"))
			name, first, _ := strings.Cut(trimmed, "=")
			key, value = strings.TrimSpace(name), []string{strings.TrimSpace(first)}
			if trimmed[0] == '[' {
				section = strings.Trim(trimmed, "[]")
			}
		}
	}
	if !slices.ContainsFunc(config.sections, func(section string) bool { return strings.HasPrefix(section, "testenv") }) {
		return nil
	}
	return config
}

// parseToxTOML reads tox.toml, or tox's table in pyproject.toml.
func parseToxTOML(text string) *toxConfig {
	root, _ := expr.ParseTOML([]byte(text))
	if root.Has("tool") {
		root = root.Get("tool", "tox")
	}
	if !root.Has("env_run_base") && !root.Has("env") {
		return parseToxINI(root.Get("legacy_tox_ini").Text())
	}
	config := &toxConfig{settings: map[string]map[string]string{}}
	config.set("tox", "envlist", strings.Join(root.Get("env_list").Texts(), ","))
	addCommands := func(section string, env expr.Value) {
		var lines []string
		for _, command := range env.Get("commands").Items() {
			args := command.Texts()
			if len(args) > 0 && args[0] == "-" {
				lines = append(lines, "-"+quote(args[1:]))
			} else {
				lines = append(lines, quote(args))
			}
		}
		if env.Has("commands") {
			config.set(section, "commands", strings.Join(lines, "\n"))
		}
	}
	addCommands("testenv", root.Get("env_run_base"))
	for _, env := range root.Get("env").Fields() {
		addCommands("testenv:"+env.Key, env.Value)
	}
	return config
}

func (r *Reader) toxConfig(dir string) *toxConfig {
	return cmp.Or(
		load(r, "tox", dir, []string{"tox.ini", "setup.cfg"}, parseToxINI),
		load(r, "tox", dir, []string{"pyproject.toml", "tox.toml"}, parseToxTOML),
	)
}

func (r *Reader) tox(f *frame, args []string) bool {
	flags, operands, passed := options(args[1:], "-e -f -m -c --conf --installpkg --workdir -x --override")
	if _, set := flag(flags, "--notest", "-n", "-l", "-a", "--version", "--showconfig"); set {
		return true
	}
	if len(operands) > 0 && operands[0] == "exec" {
		r.exec(f, passed)
		return true
	}
	chosen, _ := flag(flags, "-e", "-f", "-m")
	for _, arg := range args {
		if joined, found := strings.CutPrefix(arg, "-e"); found && joined != "" {
			chosen = strings.TrimPrefix(joined, "=")
		}
	}
	config := r.toxConfig(f.dir)
	envs := ExpandBraces(cmp.Or(chosen, f.vars["TOXENV"], f.vars["TOX_ENV"]))
	if len(envs) == 0 && config != nil && config.settings["gh-actions"] == nil && config.settings["gh"] == nil {
		envs = ExpandBraces(cmp.Or(config.settings["tox"]["envlist"], config.settings["tox"]["env_list"]))
	}
	if len(envs) == 0 {
		envs = []string{"py"}
	}
	for _, env := range envs {
		// Environments named for a version of Python run the tests, by convention.
		name := env
		if isPythonVersion(env) {
			name = "test " + env
		}
		if config == nil {
			r.unknown(f, args, name)
			continue
		}
		r.task(f, "tox "+env, name, func() { r.toxEnv(f, config, env, passed) })
	}
	return true
}

func isPythonVersion(env string) bool {
	first, _, _ := strings.Cut(env, "-")
	return slices.Contains([]string{"", "py", "pypy", "python"}, strings.TrimRight(first, "0123456789.t"+expr.Hole))
}

func (r *Reader) toxEnv(f *frame, config *toxConfig, env string, passed []string) {
	if !r.spend(f, len(config.sections)) {
		r.unknown(f, []string{"tox", "-e", env})
		return
	}
	setting := func(key string) string {
		for _, section := range config.sections {
			names, isEnv := strings.CutPrefix(section, "testenv:")
			if value, set := config.settings[section][key]; set && isEnv && slices.Contains(ExpandBraces(names), env) {
				return value
			}
		}
		return config.settings["testenv"][key]
	}
	if strings.EqualFold(setting("ignore_outcome"), "true") {
		f = f.flawed(Swallowed)
	}
	for line := range strings.Lines(r.toxSubstitute(f, config, setting("commands"), passed)) {
		own := f.process()
		factors, command, conditional := strings.Cut(line, ": ")
		if conditional && !strings.ContainsAny(factors, " '\"") {
			if line = command; !hasFactors(env, factors) && !expr.HasHole(env) {
				continue
			}
		}
		if command, ignored := strings.CutPrefix(strings.TrimSpace(line), "-"); ignored {
			line, own = command, own.flawed(Swallowed)
		}
		r.shell(own, line)
	}
}

// hasFactors decides a line's condition, such as "py311-!cov,lint".
func hasFactors(env, condition string) bool {
	own := strings.Split(env, "-")
	return slices.ContainsFunc(ExpandBraces(condition), func(alternative string) bool {
		return !slices.ContainsFunc(strings.Split(alternative, "-"), func(factor string) bool {
			factor, negated := strings.CutPrefix(factor, "!")
			return slices.Contains(own, factor) == negated
		})
	})
}

// toxSubstitute fills in the braces of a setting, innermost first.
func (r *Reader) toxSubstitute(f *frame, config *toxConfig, text string, passed []string) string {
	for {
		end := strings.IndexByte(text, '}')
		start := strings.LastIndexByte(text[:max(end, 0)], '{')
		if start < 0 {
			return text
		}
		if len(text) > maxValueBytes || !r.spend(f, 1+len(text)/1024) {
			return expr.Hole
		}
		name, fallback, _ := strings.Cut(text[start+1:end], ":")
		value := expr.Hole
		switch section, key, isReference := strings.Cut(text[start+1:end], "]"); {
		case isReference:
			value = config.settings[strings.TrimPrefix(section, "[")][key]
		case name == "posargs":
			value = cmp.Or(quote(passed), fallback)
		case name == "env":
			variable, fallback, _ := strings.Cut(fallback, ":")
			value = cmp.Or(f.vars[variable], fallback)
		case name == "envpython", name == "env_python":
			value = "python"
		case name == "toxinidir", name == "tox_root":
			value = f.dir
		}
		text = text[:start] + value + text[end+1:]
	}
}

// ExpandBraces lists the names in "py{311,312}-django, lint". Past a limit, the last keeps its braces.
func ExpandBraces(list string) []string {
	const most = 64
	var names []string
	pending := splitArguments(strings.ReplaceAll(list[:min(len(list), maxValueBytes)], "\n", ","))
	for turn := 0; len(pending) > 0 && turn < 4*most && len(names) < most; turn++ {
		name := strings.TrimSpace(pending[0])
		pending = pending[1:]
		before, rest, opens := strings.Cut(name, "{")
		inside, after, closes := strings.Cut(rest, "}")
		if !opens || !closes {
			if name != "" {
				names = append(names, name)
			}
			continue
		}
		choices := strings.SplitN(inside, ",", most)
		for i, choice := range choices {
			choices[i] = before + strings.TrimSpace(choice) + after
		}
		pending = append(choices, pending...)
	}
	return append(names, pending[:min(1, len(pending))]...)
}
