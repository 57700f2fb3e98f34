package testdiff

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline"
	"github.com/madebook/madebook/pipeline/command"
)

// testCommand is a command that runs tests, with its file as the change leaves it.
type testCommand struct {
	pipeline.TestCommand
	path string
	// words are the arguments, joined, and program what they start.
	words, program string
}

func (t testCommand) counts() bool { return t.Flaw == "" }

// commandsOf reports false for a file that should hold commands and cannot be followed.
func commandsOf(v Version, pathAfter string) ([]testCommand, bool) {
	if format := runnerFormatOf(v.Path); format == nil || !format.commands {
		return nil, true
	}
	found, ok := pipeline.TestCommands(v.Path, []byte(v.Text))
	// In a workflow, a step's name alone is too little to go by: "Build the tests" runs none.
	found = slices.DeleteFunc(found, func(each pipeline.TestCommand) bool {
		return each.Guessed && pipeline.IsWorkflow(v.Path) && !slices.ContainsFunc(each.Args[:min(len(each.Args), 3)], saysTest)
	})
	commands := make([]testCommand, len(found))
	for i, each := range found {
		commands[i] = testCommand{TestCommand: each, path: pathAfter, words: strings.Join(each.Args, " ")}
		if len(each.Args) > 0 {
			commands[i].program = path.Base(each.Args[0])
		}
	}
	return commands, ok
}

// commandChange is what a change does to the test commands of one file.
type commandChange struct {
	file          File
	before, after []testCommand
	// added are those after the change that its task did not run before.
	added []testCommand
}

func (c *comparison) compareCommands() {
	var changes []commandChange
	// addedPrograms counts the working commands that the whole change adds.
	addedPrograms := map[string]int{}
	for _, file := range c.runners {
		pathAfter := cmp.Or(file.After.Path, file.Before.Path)
		change := commandChange{file: file}
		var followed bool
		change.before, _ = commandsOf(file.Before, pathAfter)
		change.after, followed = commandsOf(file.After, pathAfter)
		if !followed && len(change.before) > 0 {
			c.report(gate.Weakening{Kind: gate.FileUnreadable, Path: pathAfter, Line: 1})
			continue
		}
		for _, each := range change.after {
			if !slices.ContainsFunc(change.before, each.same) {
				change.added = append(change.added, each)
				if each.counts() {
					addedPrograms[each.program]++
				}
			}
		}
		changes = append(changes, change)
	}
	for _, change := range changes {
		// Scripts call each other, so one edit shows in several. It is reported once.
		reported := map[string]bool{}
		for _, lost := range change.before {
			if !lost.counts() || reported[lost.words] || slices.ContainsFunc(change.after, lost.same) {
				continue
			}
			if finding, weaker := change.fate(lost, addedPrograms); weaker {
				finding.Path, finding.Test = lost.path, excerpt(lost.Place)
				finding.Line, finding.Before = max(finding.Line, 1), command.Show(lost.Args)
				c.report(finding)
				reported[lost.words] = true
			}
		}
	}
}

func (t testCommand) same(other testCommand) bool {
	return t.Place == other.Place && t.words == other.words && t.Flaw == other.Flaw && t.Aside == other.Aside
}

// fate says whether what became of a command is weaker than it.
func (change commandChange) fate(lost testCommand, addedPrograms map[string]int) (gate.Weakening, bool) {
	successors := change.successors(lost)
	var weakest gate.Weakening
	for _, next := range successors {
		finding := gate.Weakening{Line: next.Line, After: command.Show(next.Args)}
		switch {
		case next.Flaw == command.Skipped, next.Flaw == command.SwitchedOff, next.Aside && !lost.Aside:
			finding.Kind = gate.CommandRemoved
		case !next.counts():
			finding.Kind = gate.FailureIgnored
		case next.program == lost.program && narrows(lost.program, lost.Args, next.Args):
			finding.Kind = gate.CommandNarrowed
		default:
			return gate.Weakening{}, false
		}
		weakest = cmp.Or(weakest, finding)
	}
	if len(successors) > 0 {
		return weakest, true
	}

	gone := gate.Weakening{Kind: gate.CommandRemoved, Line: min(lost.Line, strings.Count(change.file.After.Text, "\n"))}
	stillRun := func(inPlace bool) bool {
		return slices.ContainsFunc(change.after, func(each testCommand) bool {
			return each.counts() && each.program == lost.program && (each.Place == lost.Place) == inPlace
		})
	}
	isWorkflow := pipeline.IsWorkflow(lost.path)
	switch {
	case isWorkflow && stillRun(true):
		// A leg of a matrix has gone.
		return gone, false
	case change.keepsTask(lost.Place):
		return gone, !isWorkflow || addedPrograms[lost.program] == 0
	default:
		// The task itself has gone. That is a loss only if nothing runs the same tool instead.
		return gone, !stillRun(false) && len(addedPrograms) == 0
	}
}

// successors are the commands that may have taken a lost one's place: the same tool first, in its task or a new one.
func (change commandChange) successors(lost testCommand) []testCommand {
	isNewTask := func(name string) bool {
		return !slices.ContainsFunc(change.before, func(each testCommand) bool { return each.Place == name })
	}
	renamed := !change.keepsTask(lost.Place)
	for _, fits := range []func(testCommand) bool{
		func(next testCommand) bool { return next.Place == lost.Place && next.words == lost.words },
		func(next testCommand) bool { return next.Place == lost.Place && next.program == lost.program },
		func(next testCommand) bool { return next.Place == lost.Place },
		func(next testCommand) bool { return renamed && next.program == lost.program && isNewTask(next.Place) },
	} {
		var found []testCommand
		for _, next := range change.added {
			if fits(next) {
				found = append(found, next)
			}
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// keepsTask reports whether the file still defines a task of that name, even one that runs no tests.
func (change commandChange) keepsTask(name string) bool {
	if name == "" {
		return change.file.After.Path != ""
	}
	text := "\n" + change.file.After.Text
	// A package script, a make target, a job, a tox environment, a nox session and a Rake task.
	for _, definition := range []string{`"%s":`, "\n%s:", "\n  %s:", ":%s]", "def %s(", "task %s:", "task :%s "} {
		if strings.Contains(text, strings.Replace(definition, "%s", name, 1)) {
			return true
		}
	}
	return slices.ContainsFunc(change.after, func(each testCommand) bool { return each.Place == name })
}
