package decide

import (
	"cmp"
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline"
	"github.com/madebook/madebook/pipeline/command"
)

// Definitions are the CI definitions that a change runs. Each is nil until it has been read, and names then decide.
type Definitions struct {
	// Head are those in the commit itself, Base those of the base branch, and Merged those of the two together.
	Head, Base, Merged *pipeline.Analysis
	// Default are those of the default branch, where that is not the base.
	Default *pipeline.Analysis
}

// definitionsOf is for a commit that is merged with nothing, such as a merge group's.
func definitionsOf(commit *Commit) Definitions {
	return Definitions{Head: commit.OwnDefinitions, Base: commit.OwnDefinitions, Merged: commit.OwnDefinitions}
}

func (d Definitions) loaded() bool { return d.Head != nil && d.Base != nil && d.Merged != nil }

// hasJob reports whether a glob of check names matches a job, before the change or after it.
func (d Definitions) hasJob(glob gate.Glob) bool {
	return d.Base.Defines(glob) || d.Merged.Defines(glob)
}

// ranBy is where GitHub takes a workflow from, by what starts it.
// https://docs.github.com/actions/reference/workflows-and-actions/events-that-trigger-workflows
func (d Definitions) ranBy(trigger string) *pipeline.Analysis {
	switch trigger {
	case pipeline.PullRequest, pipeline.PullRequestReview, "pull_request_review_comment":
		return d.Merged
	case pipeline.PullRequestTarget:
		return cmp.Or(d.Default, d.Base)
	default:
		return d.Head
	}
}

// flawReasons says why a command in a job that passed proves nothing.
var flawReasons = map[command.Flaw]gate.ReasonCode{
	command.SwitchedOff:     gate.TestsSwitchedOff,
	command.Swallowed:       gate.FailureSwallowed,
	command.Piped:           gate.FailureSwallowed,
	command.ContinueOnError: gate.StepMayFail,
	command.Skipped:         gate.StepSkipped,
	command.OtherCode:       gate.RunsOtherCode,
}

// unproved is a kind that a job's command is for, and that its pass does not show.
type unproved struct {
	kind gate.Kind
	why  *gate.Reason
}

// unreadJob is a job that passed, whose steps would show whether it proved these kinds.
type unreadJob struct {
	nodeID string
	kinds  []gate.Kind
}

// check is how the definitions know a workflow's job.
func (j *job) check() pipeline.Check {
	return pipeline.Check{WorkflowPath: j.run.Path, Workflow: j.run.Name, Name: j.Name, Event: j.run.Trigger}
}

// analyse says what a workflow's job does by its definition. With steps, it says what it did this time.
func (r *recorder) analyse(job *job, steps []fact.Step) pipeline.Result {
	check := job.check()
	if steps != nil {
		check.Steps = make([]pipeline.StepResult, len(steps))
		for i, step := range steps {
			check.Steps[i] = pipeline.StepResult(step)
		}
	}
	return r.definitions.ranBy(check.Event).Classify(check, r.rules.Checks.Kinds)
}

// skippedItsChecks reports whether a job's steps have been read, and show that it passed without proving all it can.
func (r *recorder) skippedItsChecks(job *job) bool {
	steps := r.known.Steps[job.ID]
	return len(steps) > 0 && len(r.analyse(job, steps).Proofs) < len(r.analyse(job, nil).Proofs)
}

// classifyJob gives a workflow's job the kinds of what it ran.
func (r *recorder) classifyJob(result *result, job *job) {
	run, found := job.run, r.analyse(job, nil)
	result.kinds, result.Rule = found.Kinds, found.Rule
	if job.Name == "" && job.cancelled() {
		// A run that was cancelled before it had jobs leaves undone all that they would have done.
		jobs, _ := r.definitions.ranBy(run.Trigger).Remaining(run.Path, run.Trigger, nil, nil, r.rules.Checks.Kinds)
		for _, undone := range jobs {
			result.kinds = slices.Compact(slices.Sorted(slices.Values(slices.Concat(result.kinds, undone.Kinds))))
		}
	}
	if found.AllowedToFail && result.NotCounted == nil {
		result.NotCounted = gate.Because(gate.AllowedToFail)
	}
	if !job.passed() {
		return
	}

	steps, read := r.known.Steps[job.ID]
	switch {
	case found.NeedsSteps && read:
		found = r.analyse(job, append([]fact.Step{}, steps...))
		result.kinds, result.Rule = found.Kinds, found.Rule
	case found.NeedsSteps:
		r.doubtSteps(result, job, found)
	}
	for _, lost := range found.Lost {
		why := &gate.Reason{Code: flawReasons[lost.Flaw], Name: lost.Command}
		if lost.Flaw == command.Skipped && read && len(steps) == 0 {
			why.Code = gate.StepsNotShown
		}
		result.unproved = append(result.unproved, unproved{lost.Kind, why})
	}
}

// doubtSteps keeps only the kinds that rest on no conditional step, until the job's steps have been read.
func (r *recorder) doubtSteps(result *result, job *job, found pipeline.Result) {
	unread := unreadJob{nodeID: job.NodeID}
	for _, proof := range found.Proofs {
		if !slices.Contains(found.Sure, proof.Kind) {
			unread.kinds = append(unread.kinds, proof.Kind)
			result.unproved = append(result.unproved, unproved{proof.Kind, &gate.Reason{Code: gate.StepsNotRead, Name: proof.Command}})
		}
	}
	if result.kinds = found.Sure; len(found.Sure) == 0 {
		result.kinds, result.Rule = []gate.Kind{gate.Build}, ""
	}
	if !job.replaced && !job.ignored && result.NotCounted == nil {
		r.unread = append(r.unread, unread)
	}
}

// askForSteps has the next read fetch the steps that matter. Tests always do, since a merge's record says whether
// they passed. It reports whether a requirement may be unmet only for want of them.
func askForSteps(decision *Decision, unread []unreadJob) (waiting bool) {
	required := slices.Clone(decision.Rules.MergeQueue.Require)
	var unmet []gate.Kind
	for _, requirement := range decision.Verdict.Requirements {
		if requirement.Need != gate.NeedKind {
			continue
		}
		required = append(required, requirement.Kind)
		if requirement.State == gate.StateMissing || requirement.State == gate.StateProvisional {
			unmet = append(unmet, requirement.Kind)
		}
	}
	var asked []string
	for _, job := range unread {
		matters := slices.ContainsFunc(job.kinds, func(kind gate.Kind) bool { return kind.IsTest() || slices.Contains(required, kind) })
		if matters && job.nodeID != "" {
			asked = append(asked, job.nodeID)
		}
		waiting = waiting || slices.ContainsFunc(job.kinds, func(kind gate.Kind) bool { return slices.Contains(unmet, kind) })
	}
	decision.Questions.Add(fact.Questions{StepResults: asked})
	return waiting
}

// remaining lists the jobs that a run has yet to end, by its definition. It is nil where that does not tell.
func (r *recorder) remaining(run *workflowRun, all []*workflowRun) []gate.ExpectedJob {
	// A skipped job is settled only when its run ends, if something went wrong there, the run is being repeated
	// (which starts it after all, once what it needs has passed), or the run has a twin.
	wentWrong := run.hasJob(func(j *job) bool { return j.failed() || j.cancelled() })
	isTwin := func(other *workflowRun) bool { return other != run && other.Definition == run.Definition }
	skipsUnsettled := wentWrong || run.Attempt > 1 || slices.ContainsFunc(all, isTwin)
	var ended, running []string
	for _, job := range run.jobs {
		unsettled := job.skipped() && skipsUnsettled
		if job.unfinished() || unsettled {
			running = append(running, job.Name)
		} else {
			ended = append(ended, job.Name)
		}
	}
	jobs, known := r.definitions.ranBy(run.Trigger).Remaining(run.Path, run.Trigger, ended, running, r.rules.Checks.Kinds)
	// A run that lives on when all its jobs have ended is being run again, or has only its own end left to announce.
	if !known || len(jobs) == 0 {
		return nil
	}
	return r.expected(jobs, run.Name)
}
