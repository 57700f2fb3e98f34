package decide

import (
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline"
)

// DueCommand is something that CI will run for a change.
type DueCommand struct {
	Workflow, Job string
	pipeline.StepCommand
	// Certain is false where its workflow or job may be skipped.
	Certain bool
}

// DueCommands lists what the GitHub Actions workflows that a change starts will run, checks before builds.
// What several jobs run alike, as the legs of a matrix do, is listed once.
func DueCommands(facts *Facts) []DueCommand {
	facts = facts.inForce()
	reading, read := facts.reading()
	if !read || facts.Policy == nil || facts.Diff == nil || !facts.Definitions.loaded() {
		return nil
	}
	change := facts.pipelineChange(reading.Target)
	// Until anything is known to change, any path filter may match.
	change.MorePaths = change.MorePaths || len(change.Paths) == 0
	ci := readCI(facts.Commit, facts.Definitions, facts.Policy.Rules, facts.Pull.Number, facts.Pull.Author)
	var checks, others []DueCommand
	listed := map[[3]string]bool{}
	for _, workflow := range (&expectations{ciResults: ci, change: change}).due() {
		for _, job := range workflow.Jobs {
			for _, step := range job.Commands() {
				key := [3]string{step.Script, step.Action, step.Dir}
				if listed[key] {
					continue
				}
				listed[key] = true
				certain := workflow.Certain && job.Certain
				due := DueCommand{Workflow: workflow.Name, Job: job.Name.String(), StepCommand: step, Certain: certain}
				if len(step.Kinds) > 0 {
					checks = append(checks, due)
				} else {
					// The job's name, or the policy, says what it proves.
					due.Kinds = append([]gate.Kind{}, job.Kinds...)
					others = append(others, due)
				}
			}
		}
	}
	return append(checks, others...)
}
