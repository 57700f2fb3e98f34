package pipeline

import (
	"slices"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline/command"
)

// StepCommand is what one of a job's steps runs, as its workflow file has it, expressions included.
type StepCommand struct {
	// Script is the step's "run", and Action its "uses". One of the two is set.
	Script, Action string
	// Dir is its working folder; empty for the repository's root.
	Dir string
	// Kinds are those of the checks that it runs. There are none for a build, or for what could not be followed.
	Kinds []gate.Kind
}

// Commands lists the steps that run the job's checks, in order. For a job with none it lists those that run
// anything at all, such as a build.
func (j *Job) Commands() []StepCommand {
	runs := slices.DeleteFunc(slices.Clone(j.runs), func(run command.Run) bool { return run.Flaw == command.Skipped })
	checks := slices.DeleteFunc(slices.Clone(runs), func(run command.Run) bool { return !run.Proves() || run.Flaw == command.SwitchedOff })
	if len(checks) == 0 {
		return j.stepsOf(runs, false)
	}
	return j.stepsOf(checks, true)
}

// stepsOf takes runs in the order of their steps.
func (j *Job) stepsOf(runs []command.Run, withKinds bool) []StepCommand {
	var commands []StepCommand
	for i, run := range runs {
		if i == 0 || runs[i-1].Step != run.Step {
			commands = append(commands, j.steps[run.Step].command)
		}
		last := &commands[len(commands)-1]
		for _, kind := range []gate.Kind{run.Kind, run.Also} {
			if withKinds && kind != "" && !slices.Contains(last.Kinds, kind) {
				last.Kinds = append(last.Kinds, kind)
			}
		}
	}
	return commands
}
