package command

import (
	"slices"
	"strings"

	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline/expr"
)

// Flaw is why a green job says nothing of a command in it. It is empty when there is none.
type Flaw string

// The flaws.
const (
	// SwitchedOff is a flag such as -DskipTests.
	SwitchedOff Flaw = "switched_off"
	// Swallowed is a failure that the script goes past: "|| true", "set +e", or "-" in a Makefile.
	Swallowed Flaw = "swallowed"
	// Piped is a failure lost in a pipe without pipefail.
	Piped Flaw = "piped"
	// ContinueOnError is that setting on the step.
	ContinueOnError Flaw = "continue_on_error"
	// Skipped is a step whose condition was false.
	Skipped Flaw = "skipped"
	// OtherCode is a checkout of something other than the change, which is the default under pull_request_target.
	OtherCode Flaw = "other_code"
)

// Phrase completes a sentence about the command: "pytest is switched off by a flag".
func (f Flaw) Phrase() string {
	switch f {
	case SwitchedOff:
		return "is switched off by a flag"
	case Swallowed:
		return "cannot fail the job: its failure is ignored"
	case Piped:
		return "cannot fail the job: it is in a pipe without pipefail"
	case ContinueOnError:
		return "cannot fail the job: its step has continue-on-error"
	case Skipped:
		return "did not run: its step was skipped"
	case OtherCode:
		return "does not run on this change's code"
	default:
		return ""
	}
}

// Run is one command that a script comes down to. Those that only assist, such as echo, are left out.
type Run struct {
	// Kind is Build for a command that is known to run no tests, and empty for one that could not be followed.
	Kind gate.Kind
	// AnySort marks tests that nothing has said the sort of. Their Kind is UnitTest.
	AnySort bool
	// Guessed is set when the kind comes from a name, such as that of a make target, and not from the table.
	Guessed bool
	// Uncertain is set when it is under a condition that could not be decided.
	Uncertain bool
	Flaw      Flaw
	Args      []string
	// Via is the command in the outermost script that led here, if that is another one.
	Via []string
	// Dir is the folder that it runs in, from the top of the workspace.
	Dir string
	// Step is for the caller, to tell runs apart after joining them.
	Step int
}

// Proves reports whether the command is a check of some kind, and not just a build or an unknown.
func (r Run) Proves() bool { return r.Kind != "" && r.Kind != gate.Build }

// Show writes a command on one short line.
func Show(args []string) string {
	const longest = 120
	text := strings.Join(strings.Fields(strings.Join(args, " ")), " ")
	text = expr.FillHoles(strings.ReplaceAll(text, Workspace+"/", ""), '…')
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest-1]) + "…"
	}
	return text
}

// Label is what a name says of the commands under it: the name of a task, a script, a step or a job.
type Label struct {
	// Kind is Build if it says nothing.
	Kind gate.Kind
	// Sort is the sort of test that it names, if any. "test" names none.
	Sort gate.Kind
}

// LabelOf reads a name, to which the name table has given a kind.
func LabelOf(name string, kind gate.Kind) Label {
	label := Label{Kind: kind}
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r < 'a' || r > 'z' })
	saysUnit := slices.ContainsFunc(words, func(word string) bool { return word == "unit" || strings.HasPrefix(word, "unittest") })
	switch {
	case kind == gate.IntegrationTest, kind == gate.Browser:
		label.Sort = kind
	case kind == gate.UnitTest && saysUnit:
		label.Sort = kind
	case slices.Contains(words, "smoke"):
		label.Sort = gate.IntegrationTest
	}
	return label
}

// Label reads the name of a task, a script or a step.
func (r *Reader) Label(name string) Label {
	label, read := r.labels[name]
	if !read {
		label = LabelOf(name, classify.Name("", expr.FillHoles(name, ' '), nil).Kinds[0])
		r.labels[name] = label
	}
	return label
}

// Apply lets a name speak for the runs under it, in place. It gives its sort to tests of any sort, vouches for
// those that may not have run, and names what could not be followed, unless a command already accounts for it.
func (l Label) Apply(runs []Run) {
	accounted, checksFound := false, false
	for i := range runs {
		run := &runs[i]
		if run.AnySort && l.Sort != "" {
			run.Kind, run.AnySort = l.Sort, false
		}
		checksFound = checksFound || run.Proves()
		bothTests := run.Kind.IsTest() && l.Kind.IsTest()
		if run.Proves() && (bothTests || run.Kind == l.Kind) {
			run.Uncertain = false
			// Building with tests off and then running them some other way is common.
			accounted = accounted || run.Flaw != SwitchedOff
		}
	}
	if accounted || l.Kind == gate.Build {
		return
	}
	for i := range runs {
		// A linter can be made of anything, even grep. Tests cannot.
		mayBeIt := runs[i].Kind == gate.Build && !l.Kind.IsTest() && !checksFound
		if runs[i].Kind == "" || mayBeIt {
			run := &runs[i]
			run.Kind, run.AnySort, run.Guessed, run.Uncertain = l.Kind, l.Kind == gate.UnitTest && l.Sort == "", true, false
		}
	}
}
