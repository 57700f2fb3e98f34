package report

import "github.com/madebook/madebook/gate"

const runStageAgain = "Run the stage again and send its completion event with the evidence, or push a new commit."

var ciWordings = wordings{
	// These four are also the values of a record's "reason" in the API and in exports.
	gate.NoEvidence:               {text: string(gate.NoEvidence)},
	gate.CountsShowFailures:       {text: "its counts show failures"},
	gate.SkippedAfterFailure:      {text: "skipped in a workflow run that failed"},
	gate.SkippedAfterCancellation: {text: "skipped in a workflow run that was cancelled"},

	gate.NoReasonGiven: {text: "No reason given."},
	gate.EndedAs:       {text: "It ended as <name>."},

	gate.UnknownPoster:   {text: "GitHub does not say who posted it."},
	gate.PostedByAgent:   {text: "<name> is a coding agent, and an agent is never CI."},
	gate.PostedByAuthor:  {text: "<name> opened this pull request, so its results are its own word."},
	gate.IssuerNotListed: {text: "The policy counts only the issuers that it lists, and <name> is not one."},
	gate.StatusFromUnknownCI: {
		text: "A commit status can be posted by anyone with write access, and <name> is not a known CI service.",
	},
	gate.AppGivesNoKind: {text: "<name> is not a known CI service, so this check counts as a build."},
	gate.CouldBeListed: {
		text: "<cause> If it is your CI, list it in checks.issuers: add `checks: {issuers: [<name>]}` to <file>.",
	},

	gate.OtherJobFailed:         {text: "“<name>” did not pass in that run."},
	gate.WorkflowAwaitsApproval: {text: "The workflow awaits approval to run."},
	gate.WorkflowFailedToStart:  {text: "The workflow failed to start."},
	gate.RunDeleted: {
		text: "It was deleted on GitHub, and stands until a new run replaces it: push, " +
			"or close and reopen the pull request.",
	},

	gate.IgnoredByPolicy:   {text: "The policy ignores it (checks.ignore)."},
	gate.CancelledForTwin:  {text: "Its run was cancelled, and the same workflow also ran on <name>."},
	gate.RunNotAboutChange: {text: "Its run was started by <name>, and is not about this change."},
	gate.RunCannotProve:    {text: "A run started by <name> can fail a requirement, and cannot meet one."},
	gate.ReportOfRunAside: {
		text: "A run started by <name> may have posted this report, and cannot meet a requirement. " +
			"If the change's own CI did, run that again.",
	},
	gate.PassDeleted: {text: "Its run was deleted on GitHub."},
	gate.WorkflowRefused: {
		text: "GitHub refused to start it. It comes from the default branch, so no pull request's author can mend it.",
	},
	gate.ReviewReported:  {text: "A review counts only when a person attests it."},
	gate.CommitNotPushed: {text: "It counts once <commit> is pushed and is the mission's commit."},

	gate.WorkflowUnfinished: {text: "Not finished, and may still add jobs: <names>."},
	gate.OnlyBuildsPassed: {
		text: "Only builds and hosted apps' checks have passed. " +
			"They count a minute after the push, so that slower CI can start.",
	},
	gate.CIMayYetStart: {text: "CI may yet start. It gets up to a minute after the push."},
	gate.AppIsNotTheJob: {
		text: "A pass by <name> does not stand in for CI's own job. If that app is your CI, list it in checks.issuers.",
	},

	gate.StageFailed:   {text: "The <name> stage failed. <cause>", remedy: runStageAgain, actor: Author},
	gate.StageUnproven: {text: "The <name> stage is unproven (no_evidence). <cause>", remedy: runStageAgain, actor: Author},

	gate.MemberRunning:    {text: "The check on pull request <count> is still running."},
	gate.MemberOverridden: {text: "The gate of pull request <count> was overridden by <name>."},
	gate.MemberShut: {
		text:   "The gate of pull request <count> no longer holds.",
		remedy: "Do what the check on pull request <count> asks, then queue it again.", actor: Author,
	},
}
