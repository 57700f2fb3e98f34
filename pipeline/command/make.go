package command

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline/expr"
)

var makefileNames = []string{"GNUmakefile", "makefile", "Makefile"}

// makefile is a Makefile as one call of make reads it.
type makefile struct {
	reader *Reader
	frame  *frame
	// vars are unexpanded, and fixed are those from the command line, which the file cannot change.
	vars, fixed map[string]string
	rules       map[string]*makeRule
	patterns    []string
	firstTarget string
	// partial is set when an included file could not be read.
	partial bool
	made    map[string]bool
}

type makeRule struct {
	needs  []string
	recipe []string
	// redefined is set by a later rule for the same target, whose recipe, if it has one, takes the place of this.
	redefined bool
	vars      map[string]string
}

func (r *makeRule) addLine(line string) {
	if r.redefined {
		r.recipe, r.redefined = nil, false
	}
	r.recipe = append(r.recipe, line)
}

func (r *Reader) make(f *frame, args []string) bool {
	flags, words, _ := options(splitMakeFlags(args[1:]), makeFlagsWithValue)
	f = f.process()
	if dir, moved := flag(flags, "-C", "--directory"); moved {
		f.dir = resolve(f.dir, dir)
	}
	m := r.newMakefile(f)
	var targets []string
	for _, word := range words {
		if name, value, assigns := strings.Cut(word, "="); assigns {
			m.fixed[name], f.vars[name] = value, value
		} else if strings.Trim(word, "0123456789") != "" {
			targets = append(targets, word)
		}
	}
	names := makefileNames
	if file, named := flag(flags, "-f", "--file", "--makefile"); named {
		names = []string{file}
	}
	m.vars["MAKECMDGOALS"] = strings.Join(targets, " ")
	m.include(names, 0)
	inherited, _, _ := options(splitMakeFlags(strings.Fields(m.expand("$(MAKEFLAGS)", 0))), makeFlagsWithValue)
	maps.Copy(flags, inherited)
	if _, set := flag(flags, "-i", "--ignore-errors"); set {
		f = f.flawed(Swallowed)
	}
	if _, set := flag(flags, "-n", "--dry-run", "--just-print", "-t", "--touch", "-q", "--question", "--version", "-v"); set {
		return true
	}
	if len(targets) == 0 {
		targets = []string{cmp.Or(m.expand("$(.DEFAULT_GOAL)", 0), m.firstTarget)}
	}
	for _, target := range targets {
		if m.build(f, target) {
			continue
		}
		// The Makefile may be generated, and then these are what Automake and CMake call the tests.
		if slices.Contains([]string{"check", "distcheck"}, target) && len(m.rules) == 0 {
			target = "test"
		}
		r.unknown(f, args, target)
	}
	return true
}

const makeFlagsWithValue = "-C --directory -f --file --makefile -I -o -W"

// splitMakeFlags gives each one-letter flag a word of its own: "-ikCsrc" is "-i -k -C src".
func splitMakeFlags(args []string) []string {
	var words []string
	for _, arg := range args {
		letters, isShort := strings.CutPrefix(arg, "-")
		if !isShort || strings.HasPrefix(letters, "-") {
			words = append(words, arg)
			continue
		}
		for i, letter := range letters[:min(len(letters), maxArgs)] {
			words = append(words, "-"+string(letter))
			if strings.ContainsRune("CfIoW", letter) && i+1 < len(letters) {
				words = append(words, letters[i+1:])
			}
			if strings.ContainsRune("CfIoWjlO", letter) {
				break
			}
		}
	}
	return words
}

func (r *Reader) newMakefile(f *frame) *makefile {
	return &makefile{
		reader: r, frame: f, fixed: map[string]string{}, rules: map[string]*makeRule{}, made: map[string]bool{},
		vars: map[string]string{"MAKE": "make", "CURDIR": f.dir, "RM": "rm", "CC": "cc", "CXX": "c++", ".DEFAULT_GOAL": ""},
	}
}

func (m *makefile) include(names []string, depth int) {
	lines := load(m.reader, "make", m.frame.dir, names, func(text string) *[]string {
		return new(strings.Split(strings.ReplaceAll(text, "\\\n", " "), "\n"))
	})
	if lines == nil || depth > MaxDepth {
		m.partial = true
		return
	}
	m.parse(*lines, depth)
}

func (m *makefile) parse(lines []string, depth int) {
	var (
		current []*makeRule
		// For each open conditional: whether this branch is taken, and whether an earlier one was.
		taken, settled []bool
	)
	for i := 0; i < len(lines); i++ {
		m.reader.Work += len(lines[i]) / bytesPerCommand
		if i%4 == 0 && !m.reader.spend(m.frame, 1) {
			m.partial = true
			return
		}
		active := !slices.Contains(taken, false)
		if recipe, isRecipe := strings.CutPrefix(lines[i], "\t"); isRecipe && current != nil {
			m.reader.Work += len(current) / 4
			for _, rule := range current {
				if active {
					rule.addLine(recipe)
				}
			}
			continue
		}
		line, _, _ := strings.Cut(lines[i], "#")
		line = strings.TrimSpace(line)
		for _, prefix := range []string{"export ", "override "} {
			line = strings.TrimPrefix(line, prefix)
		}
		word, rest, _ := strings.Cut(line, " ")
		switch last := len(taken) - 1; {
		case line == "":
		case slices.Contains([]string{"ifeq", "ifneq", "ifdef", "ifndef"}, word) && len(taken) < MaxDepth:
			holds := m.holds(word, rest)
			taken, settled = append(taken, holds), append(settled, holds)
		case word == "else" && last >= 0:
			word, rest, _ = strings.Cut(rest, " ")
			taken[last] = !settled[last] && m.holds(word, rest)
			settled[last] = settled[last] || taken[last]
		case word == "endif" && last >= 0:
			taken, settled = taken[:last], settled[:last]
		case word == "define":
			start := i + 1
			for ; i < len(lines) && strings.TrimSpace(lines[i]) != "endef"; i++ {
				m.reader.Work += len(lines[i]) / bytesPerCommand
			}
			m.reader.Work += (i - start) / 4
			if active {
				m.vars[strings.Trim(rest, " :=")] = strings.Join(lines[start:i], "\n")
			}
		case !active:
		case word == "include", word == "-include", word == "sinclude":
			for name := range strings.FieldsSeq(m.expand(rest, 0)) {
				m.include([]string{name}, depth+1)
			}
		default:
			current = m.define(line)
		}
	}
}

// holds decides a conditional. One that cannot be decided compares unequal, which is the usual case for a setting.
func (m *makefile) holds(keyword, condition string) bool {
	condition = strings.TrimSpace(condition)
	switch keyword {
	case "ifdef", "ifndef":
		value, _ := m.variable(condition)
		return (value != "") == (keyword == "ifdef")
	case "ifeq", "ifneq":
		sides := splitArguments(strings.TrimSuffix(strings.TrimPrefix(condition, "("), ")"))
		if len(sides) != 2 {
			return keyword == "ifneq"
		}
		equal := strings.TrimSpace(m.expand(sides[0], 0)) == strings.TrimSpace(m.expand(sides[1], 0))
		return equal == (keyword == "ifeq")
	default:
		return true
	}
}

// define reads an assignment or the head of a rule, and returns the rules that the next lines are the recipe of.
func (m *makefile) define(line string) []*makeRule {
	at := indexOutsideReferences(line, ":=")
	if at < 0 {
		m.partial = m.partial || strings.Contains(line, "$(eval")
		return nil
	}
	if rest := strings.TrimLeft(line[at:], ":"); strings.HasPrefix(rest, "=") {
		m.assign(m.vars, line)
		return nil
	}
	needs, recipe, hasRecipe := strings.Cut(strings.TrimLeft(line[at:], ":"), ";")
	rules := []*makeRule{}
	for target := range strings.FieldsSeq(m.expand(line[:at], 0)) {
		if !m.reader.spend(m.frame, len(needs)/16) {
			break
		}
		rule := m.rules[target]
		if rule == nil {
			rule = &makeRule{vars: map[string]string{}}
			m.rules[target] = rule
			if strings.Contains(target, "%") {
				m.patterns = append(m.patterns, target)
			} else if m.firstTarget == "" && !strings.HasPrefix(target, ".") {
				m.firstTarget = target
			}
		}
		if indexOutsideReferences(needs, "=") >= 0 {
			m.assign(rule.vars, strings.TrimPrefix(strings.TrimSpace(needs), "export "))
			continue
		}
		if target != ".PHONY" {
			rule.needs = append(rule.needs, strings.Fields(m.expand(needs, 0))...)
		}
		rule.redefined = !strings.HasPrefix(line[at:], "::")
		if hasRecipe {
			rule.addLine(recipe)
		}
		rules = append(rules, rule)
	}
	return rules
}

func (m *makefile) assign(into map[string]string, line string) {
	left, value, _ := strings.Cut(line, "=")
	name, value := strings.TrimRight(left, ":?+! \t"), strings.TrimSpace(value)
	old, set := m.variable(name)
	switch {
	case strings.HasSuffix(left, "?") && set:
		return
	case strings.HasSuffix(left, "+"):
		value = old + " " + value
	case strings.HasSuffix(left, ":"):
		value = strings.ReplaceAll(m.expand(value, 0), "$", "$$")
	case strings.HasSuffix(left, "!"):
		value = expr.Hole
	}
	if len(value) > maxValueBytes {
		value = expr.Hole
	}
	into[name] = value
}

// build follows a target after what it needs, and reports whether there is a rule for it.
func (m *makefile) build(f *frame, target string) bool {
	rule, stem := m.rule(target)
	if rule == nil || m.made[target] {
		return rule != nil
	}
	m.made[target] = true
	inner := *f
	inner.depth++
	// A target that is a file says nothing by its name: bin/golangci-lint only installs it.
	name := target
	if strings.Contains(target, "/") && !strings.HasPrefix(target, "test") {
		name = ""
	}
	m.reader.task(f, "make "+target+" "+strings.Join(slices.Sorted(maps.Values(m.fixed)), " "), name, func() {
		if len(rule.vars) > 0 {
			m.reader.Work += len(m.vars) / 16
			outer := m.vars
			m.vars = maps.Clone(outer)
			maps.Copy(m.vars, rule.vars)
			defer func() { m.vars = outer }()
		}
		for _, need := range rule.needs {
			if !m.reader.spend(f, 1) {
				m.reader.unknown(f, []string{"make", target})
				return
			}
			need = strings.Replace(need, "%", stem, 1)
			mayHaveRule := m.partial || expr.HasHole(need)
			if !m.build(&inner, need) && mayHaveRule && !strings.ContainsAny(need, "./|") {
				m.reader.unknown(f, []string{"make", need}, need)
			}
		}
		m.vars["@"], m.vars["*"], m.vars["^"] = target, stem, strings.Join(rule.needs, " ")
		m.vars["<"], _, _ = strings.Cut(m.vars["^"], " ")
		if m.ignoresErrors(target) {
			inner = *inner.flawed(Swallowed)
		}
		m.runRecipe(&inner, rule.recipe)
	})
	return true
}

func (m *makefile) rule(target string) (rule *makeRule, stem string) {
	if rule = m.rules[target]; rule != nil && len(rule.recipe)+len(rule.needs) > 0 {
		return rule, ""
	}
	m.reader.Work += len(m.patterns) / 16
	for _, pattern := range m.patterns {
		before, after, _ := strings.Cut(pattern, "%")
		if pattern != "%" && gate.Glob(before+"?*"+after).Match(target) {
			return m.rules[pattern], strings.TrimSuffix(strings.TrimPrefix(target, before), after)
		}
	}
	return rule, ""
}

// ignoresErrors reads .IGNORE, which is for the targets that it names, or else for all.
func (m *makefile) ignoresErrors(target string) bool {
	ignore := m.rules[".IGNORE"]
	if ignore == nil {
		return false
	}
	return len(ignore.needs) == 0 || slices.Contains(ignore.needs, target)
}

func (m *makefile) runRecipe(f *frame, recipe []string) {
	var lines []string
	for _, line := range recipe {
		lines = append(lines, strings.Split(m.expand(line, 0), "\n")...)
	}
	if m.rules[".ONESHELL"] != nil {
		for i := 1; i < len(lines); i++ {
			lines[i] = strings.TrimLeft(lines[i], "@-+ \t")
		}
		lines = []string{strings.Join(lines, "\n")}
	}
	shellOptions := strings.Fields(m.expand("$(SHELL) $(.SHELLFLAGS)", 0))
	for _, line := range lines {
		if !m.reader.spend(f, 1) {
			m.reader.unknown(f, []string{"make"})
			return
		}
		command, shell := strings.TrimLeft(line, "@-+ \t"), f.process()
		if strings.Contains(line[:len(line)-len(command)], "-") {
			shell = shell.flawed(Swallowed)
		}
		shell.setOptions(shellOptions)
		m.reader.shell(shell, command)
	}
}
