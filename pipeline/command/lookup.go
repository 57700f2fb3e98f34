package command

import (
	"cmp"
	"slices"
	"strings"

	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
)

// optionVariables hold arguments that a program adds to its own.
var optionVariables = map[string][]string{"pytest": {"PYTEST_ADDOPTS"}, "mvn": {"MAVEN_ARGS", "MAVEN_OPTS"}, "go": {"GOFLAGS"}}

func (r *Reader) lookUp(f *frame, program string, args []string) bool {
	return r.lookUpAs(f, program, args[1:], args)
}

// lookUpAs looks up a program with some arguments, and records it as the command shown.
func (r *Reader) lookUpAs(f *frame, program string, args, shown []string) bool {
	for _, variable := range optionVariables[program] {
		args = slices.Concat(args, strings.Fields(f.vars[variable]))
	}
	r.Work += len(args) / 8
	tool, known := classify.Command(program, args)
	if known {
		r.addTool(f, tool, shown, withoutLeftOut(program, args))
	}
	return known
}

func (r *Reader) addTool(f *frame, tool classify.Tool, shown, args []string) {
	run := Run{Kind: tool.Kind, AnySort: tool.AnySort}
	switch {
	case tool.Kind == "", tool.Off && !tool.Kind.IsTest():
		return
	case tool.Off:
		run.Flaw = SwitchedOff
	case tool.NeverFails:
		run.Flaw = Swallowed
	}
	if !tool.AnySort {
		r.add(f, shown, run)
		return
	}
	// A test picked out by name may only be a way to generate something, so a name around it must vouch for it.
	run.Uncertain = tool.Filtered && !tool.Off
	sorts, others := r.sortsNamed(args)
	if len(sorts) == 0 {
		sorts, others = r.sortsNamed([]string{strings.TrimPrefix(f.dir, r.checkout)})
	}
	if len(sorts) == 0 || others {
		r.add(f, shown, run)
	}
	for _, sort := range sorts {
		run.Kind, run.AnySort, run.Uncertain = sort, false, run.Uncertain && sort != gate.UnitTest
		r.add(f, shown, run)
	}
}

// addingFlags switch on more tests, or say where they run, and leave none out.
var addingFlags = []string{"-tags", "--tags", "--features", "-F", "-P", "--browsers"}

// sortsNamed lists the sorts of test that a runner's arguments name, as in "pytest tests/unit tests/e2e",
// and says whether other tests run as well.
func (r *Reader) sortsNamed(args []string) (sorts []gate.Kind, others bool) {
	selected, added := false, false
	previous := ""
	for _, arg := range args {
		flag, value, hasValue := strings.Cut(arg, "=")
		if isFlag(previous) && !strings.HasPrefix(arg, "-") {
			flag, value, hasValue = previous, arg, true
		}
		previous = arg
		if excludes(arg) || excludes(flag) {
			continue
		}
		named := false
		for part := range strings.FieldsFuncSeq(arg, func(r rune) bool { return strings.ContainsRune("/,=", r) }) {
			if sort := r.hint(part).Sort; sort != "" {
				sorts, named = append(sorts, sort), true
			}
		}
		isSwitch := strings.HasPrefix(arg, "-") && cmp.Or(value, "true") == "true"
		adds := isSwitch || slices.Contains(addingFlags, flag)
		switch {
		case named && adds:
			added = true
		case named:
			selected = true
		case !hasValue && !strings.HasPrefix(arg, "-") && strings.Contains(arg, "/"):
			others = true
		}
	}
	slices.Sort(sorts)
	if added && !selected {
		others = true
	}
	return slices.Compact(sorts), others
}
