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
	// Also is a second kind, from a name such as "Lint and test".
	Also gate.Kind
	// AnySort marks tests that nothing has said the sort of. Their Kind is UnitTest.
	AnySort bool
	// Guessed is set when the kind comes from a name, such as that of a make target, and not from the table.
	Guessed bool
	// Uncertain is set when it is under a condition that could not be decided, or picks out only some tests.
	Uncertain bool
	// Housekeeping is set when its name says that it only prepares or publishes.
	// A kind that an outer name gives then goes to another run, if there is one.
	Housekeeping bool
	// Incidental is set when it plainly serves other work, as by computing a value. No outer name makes it a test.
	Incidental bool
	Flaw       Flaw
	Args       []string
	// Via is the command in the outermost script that led here, if that is another one.
	Via []string
	// Dir is the folder that it runs in, from the top of the workspace.
	Dir string
	// Step is for the caller, to tell runs apart after joining them.
	Step int
}

// Proves reports whether the command is a check of some kind, and not just a build or an unknown.
func (r *Run) Proves() bool { return r.Kind != "" && r.Kind != gate.Build }

// Forget takes back a guess, which leaves the command unknown.
func (r *Run) Forget() { r.Kind, r.Also, r.AnySort, r.Guessed = "", "", false, false }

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

// hint reads the name of a task, a script or a step.
func (r *Reader) hint(name string) classify.Hint {
	hint, read := r.hints[name]
	if !read {
		hint = classify.ReadHint("", expr.FillHoles(name, ' '))
		r.hints[name] = hint
	}
	return hint
}

// ApplyName is Apply for the name of a task, a script or a step.
func (r *Reader) ApplyName(name string, runs []Run) {
	if len(runs) > 0 {
		r.Work += len(runs) / 16
		Apply(r.hint(name), runs)
	}
}

// Apply lets a name speak for the runs under it, in place. It gives its sort to tests of any sort, vouches for
// those in doubt, and names what could not be followed, unless a known command already accounts for it.
func Apply(hint classify.Hint, runs []Run) {
	missing, checksFound := slices.Clone(hint.Kinds), false
	for i := range runs {
		run := &runs[i]
		if run.AnySort {
			run.takeSort(hint)
		}
		checksFound = checksFound || run.Proves()
		if slices.ContainsFunc(hint.Kinds, run.accountsFor) {
			run.Uncertain = false
		}
		// Building with tests off, and then running them some other way, is common.
		if run.Flaw != SwitchedOff {
			missing = slices.DeleteFunc(missing, run.accountsFor)
		}
	}
	hasBetter := slices.ContainsFunc(runs, func(run Run) bool { return run.Kind == "" && !run.Housekeeping })
	for i := range runs {
		run := &runs[i]
		run.Housekeeping = run.Housekeeping || hint.Housekeeping
		passedOver := run.Housekeeping && hasBetter
		if passedOver || len(missing) == 0 {
			continue
		}
		if run.Incidental && missing[0].IsTest() {
			continue
		}
		// A linter can be made of anything, even grep. Tests cannot.
		madeOfAnything := run.Kind == gate.Build && !checksFound && !missing[0].IsTest()
		if run.Kind != "" && !madeOfAnything {
			continue
		}
		run.Kind, run.AnySort, run.Guessed, run.Uncertain = missing[0], missing[0] == gate.UnitTest, true, false
		if len(missing) > 1 {
			run.Also = missing[1]
		}
		if run.Kind.IsTest() {
			run.takeSort(hint)
		}
	}
}

func (r *Run) takeSort(hint classify.Hint) {
	if hint.Sort != "" {
		r.Kind, r.AnySort = hint.Sort, false
	}
	if hint.AlsoUnit {
		r.Also = gate.UnitTest
	}
}

func (r *Run) accountsFor(kind gate.Kind) bool {
	bothTests := r.Kind.IsTest() && kind.IsTest()
	return bothTests || r.Kind == kind || r.Also == kind
}
