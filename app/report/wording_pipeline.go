package report

import "github.com/madebook/madebook/gate"

var pipelineWordings = wordings{
	gate.StepSkipped:      {text: "The job passed, but did not run the step with “<name>”."},
	gate.StepMayFail:      {text: "The step with “<name>” has continue-on-error, so the job passes even if that fails."},
	gate.FailureSwallowed: {text: "The job's script passes even if “<name>” fails."},
	gate.TestsSwitchedOff: {text: "“<name>” has its tests switched off."},
	gate.RunsOtherCode: {
		text: "“<name>” did not run on the change's code. " +
			"Under pull_request_target, a job has to check the change out itself.",
	},
	gate.StepsNotShown: {text: "GitHub does not show whether the job ran the step with “<name>”."},

	gate.AllowedToFail:   {text: "Its workflow allows it to fail (continue-on-error), so it neither proves nor blocks."},
	gate.ReportOfNoTests: {text: "No job that could have posted this report runs tests on the change."},
	gate.StepsNotRead: {text: "The step with “<name>” runs only on a condition, " +
		"and Madebook has not looked at whether it did."},

	gate.WorkflowDue: {text: "Due for this change, and not started yet: <names>."},
	gate.WorkflowNotDue: {text: "No job that runs for this change can meet it. " +
		"One in <names> could, but does not run for it."},
	gate.NoJobCanMeet: {text: "No job in this repository's CI can meet it."},
	gate.JobTakenAway: {text: "On the base branch a job in <names> meets it, and this change takes that away."},
	gate.NoCIDue:      {text: "No workflow has to run for this change."},
	gate.NoUnitTestsRan: {
		text: "No unit tests ran. The built-in policy does not ask for them, " +
			"because the base branch's CI runs none for such a change.",
	},
}
