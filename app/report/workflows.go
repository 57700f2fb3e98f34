package report

import "github.com/madebook/madebook/gate"

// workflowNames names those of a verdict's workflows that match.
func workflowNames(verdict *gate.Verdict, match func(gate.Workflow) bool) string {
	var found []string
	for _, workflow := range verdict.Workflows {
		if match(workflow) {
			found = append(found, workflow.Name)
		}
	}
	return names(quoted(distinct(found)))
}

// workflows names the runs that have one stall, or with none those that are running.
func workflows(verdict *gate.Verdict, stall gate.Stall) string {
	return workflowNames(verdict, func(w gate.Workflow) bool { return w.Stall == stall && !w.Due })
}

// neverStartedSteps name what was due, where the definitions say.
func neverStartedSteps(verdict *gate.Verdict) []Step {
	var steps []Step
	if due := workflowNames(verdict, func(w gate.Workflow) bool { return w.Due && !w.Service }); due != "" {
		steps = append(steps, authorStep("Start "+due+": it is due for this change, and has not started in ten minutes. "+
			"Resolve any merge conflict, then push again without [skip ci], or close and reopen the pull request. "+
			"A push made with a workflow's own token starts no workflow."))
	}
	if due := workflowNames(verdict, func(w gate.Workflow) bool { return w.Due && w.Service }); due != "" {
		steps = append(steps, personStep("Start "+due+
			": the repository is set up for it, and it has posted nothing here in ten minutes. "+
			"If it is no longer used, delete its definition, or list that name in the policy's checks.ignore."))
	}
	if len(steps) > 0 {
		return steps
	}
	return []Step{authorStep("Start CI: nothing has run on this commit in ten minutes. " +
		"Look for a merge conflict, or for a trigger or path filter that leaves this change out.")}
}

// unmeetableStep is for a requirement that the CI definitions show no job will meet.
func unmeetableStep(requirement *gate.Requirement) Step {
	for _, reason := range requirement.Note {
		if reason.Is(gate.JobTakenAway) {
			return authorStep("Keep CI proving " + shortPhrase(requirement) + ", as " + names(reason.Names) +
				" does on the base branch. " +
				"To stop requiring that, change the policy first, in a pull request of its own.")
		}
		if reason.Is(gate.WorkflowNotDue) && requirement.PullRequest == 0 {
			return authorStep("Make " + names(reason.Names) +
				" run for this change, by its triggers and its branch and path filters. " +
				"If such a change needs no " + shortPhrase(requirement) + ", exempt it in the policy, with unless.")
		}
	}
	return unprovenStep(requirement)
}

// passedWithoutProof reports whether a job is green, though its definition or its steps show that it proves nothing.
func passedWithoutProof(record *gate.Evidence) bool {
	return record.Reason.Is(gate.StepSkipped, gate.StepMayFail, gate.FailureSwallowed, gate.TestsSwitchedOff,
		gate.RunsOtherCode, gate.StepsNotShown)
}
