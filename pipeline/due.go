package pipeline

import (
	"slices"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline/command"
	"github.com/madebook/madebook/pipeline/expr"
)

// Change is a pull request or a merge group, as far as it decides what starts. An empty text is not known.
type Change struct {
	// Repository is "owner/name".
	Repository string
	// Base and Head are branches, without "refs/heads/".
	Base, Head string
	// Author is the login that opened the pull request, with "[bot]" for an app.
	Author                  string
	Fork, Draft, MergeGroup bool
	// PushedLater is set when the head is known to have come after the pull request was opened.
	PushedLater bool
	// Commits counts the pull request's commits. With just one, the last push changed all of Paths.
	Commits int
	// Paths are the changed files, in GitHub's order. MorePaths says that there are, or may be, others.
	Paths     []string
	MorePaths bool
}

// DueWorkflow is a run that a change starts, or may start. A workflow has one for each event that does.
type DueWorkflow struct {
	Path, Name, Event string
	// Certain is false if the run may not start, for a reason that cannot be seen from here.
	Certain bool
	// StartsWhenReady is set when marking a draft as ready for review starts it too.
	StartsWhenReady bool
	// Jobs leaves out those that are sure to be skipped, and so may be empty.
	Jobs []DueJob
}

// DueJob is a check run to expect.
type DueJob struct {
	*Job
	// Certain is false if the job may be skipped, given that its workflow starts and nothing fails.
	Certain bool
	// Kinds are those that it could give.
	Kinds []gate.Kind
	// Unfollowed is set when it runs something that could not be followed, and so may give kinds that Kinds lacks.
	Unfollowed bool
	// MayHideTests is set when that does more than prepare, as "docker build" does, and so could be tests.
	MayHideTests bool
}

// Due lists the runs that a change starts. Workflows with a Problem are left out, so see Understood too.
// GitHub takes pull_request_target from the default branch, so those runs hold only for that branch's analysis.
func (a *Analysis) Due(change Change, own []gate.KindRule) []DueWorkflow {
	if a == nil {
		return nil
	}
	var due []DueWorkflow
	for _, workflow := range a.Workflows {
		for _, event := range changeEvents {
			list := workflow.jobs[event]
			if list == nil {
				continue
			}
			if starts := workflow.triggers[event].starts(event, change); starts != expr.No {
				run := DueWorkflow{Path: workflow.Path, Name: workflow.Name, Event: event, Certain: starts == expr.Yes}
				run.StartsWhenReady = slices.Contains(workflow.triggers[event].types, "ready_for_review")
				run.Jobs = dueJobs(workflow, list, changePlan(event, change), own)
				due = append(due, run)
			}
		}
	}
	return due
}

// OnRequest lists the runs that a person can start on a pull request, by a review or a label. None is certain.
func (a *Analysis) OnRequest(change Change, own []gate.KindRule) []DueWorkflow {
	var runs []DueWorkflow
	for _, workflow := range a.Workflows {
		for _, event := range []string{PullRequest, PullRequestTarget, PullRequestReview} {
			trigger, has := workflow.triggers[event]
			requested := event == PullRequestReview || slices.Contains(trigger.types, "labeled")
			admitted := min(trigger.branches.admits(change.Base), trigger.paths.admitsAny(change)) != expr.No
			if list := workflow.jobsOn(event); has && requested && admitted && list != nil {
				jobs := dueJobs(workflow, list, changePlan(event, change), own)
				runs = append(runs, DueWorkflow{Path: workflow.Path, Name: workflow.Name, Event: event, Jobs: jobs})
			}
		}
	}
	return runs
}

func dueJobs(workflow *Workflow, list *jobList, plan *jobPlan, own []gate.KindRule) []DueJob {
	var due []DueJob
	for _, job := range list.all {
		state := plan.state(job.node)
		if state.runs == expr.No {
			continue
		}
		next := dueJob(workflow, job, own)
		next.Certain = state.runs == expr.Yes
		due = append(due, next)
	}
	return due
}

func dueJob(workflow *Workflow, job *Job, own []gate.KindRule) DueJob {
	kinds := job.kinds()
	if len(own) > 0 {
		if result := classifyJobs(nil, Check{Workflow: workflow.Name, Name: job.Name.String()}, own); result.Basis == ByPolicy {
			kinds = result.Kinds
		}
	}
	return DueJob{Job: job, Kinds: kinds, Unfollowed: job.unfollowed(), MayHideTests: job.mayHideTests()}
}

func (j *Job) unfollowed() bool { return j.unread || slices.ContainsFunc(j.runs, inDoubt) }

func (j *Job) mayHideTests() bool {
	return j.unread || slices.ContainsFunc(j.runs, func(run command.Run) bool {
		knownOtherwise := run.Proves() && !run.Kind.IsTest() && !run.Guessed
		onlyPrepares := run.Kind == "" && run.Incidental
		return inDoubt(run) && !knownOtherwise && !onlyPrepares
	})
}

func inDoubt(run command.Run) bool { return run.Kind == "" || run.Uncertain && run.Proves() }

// jobPlan works out which jobs of one run start.
type jobPlan struct {
	github expr.Value
	// matches says whether a path filter in a job takes in the change.
	matches func(*pathOutput) expr.Truth
	states  map[*jobNode]jobState
}

func newPlan(github expr.Value, matches func(*pathOutput) expr.Truth) *jobPlan {
	return &jobPlan{github: github, matches: matches, states: map[*jobNode]jobState{}}
}

func changePlan(event string, change Change) *jobPlan {
	return newPlan(changeContext(event, change), func(output *pathOutput) expr.Truth {
		if event != PullRequest && event != PullRequestTarget {
			return expr.Maybe
		}
		return output.paths.admitsAny(change)
	})
}

type jobState struct {
	runs expr.Truth
	// afterSkip says whether anything that it needs, directly or not, is skipped.
	afterSkip expr.Truth
	outputs   expr.Value
}

func (p *jobPlan) state(node *jobNode) jobState {
	if state, known := p.states[node]; known {
		return state
	}
	// This is what a job that needs itself finds.
	p.states[node] = jobState{runs: expr.Maybe, outputs: expr.Unknown()}
	state := jobState{runs: expr.Yes}
	if node.caller != nil {
		state.runs = p.state(node.caller).runs
	}
	results := make([]expr.Field, len(node.needs))
	for i, needed := range node.needs {
		before := p.state(needed)
		state.afterSkip = max(state.afterSkip, before.afterSkip, before.runs.Not())
		result := [...]string{expr.No: "skipped", expr.Maybe: expr.Hole, expr.Yes: "success"}[before.runs]
		results[i] = object(needed.id, text("result", result), expr.Field{Key: "outputs", Value: before.outputs})
	}
	if node.condition == nil || !node.condition.UsesStatus {
		state.runs = min(state.runs, state.afterSkip.Not())
	}
	if node.condition != nil {
		scope := expr.Scope{GitHub: p.github, Inputs: node.inputs, Needs: expr.Object(results...), AfterSkip: state.afterSkip}
		state.runs = min(state.runs, node.condition.Value(&scope).Truth())
	}
	if state.outputs = expr.Unknown(); state.runs == expr.Yes {
		state.outputs = p.outputs(node)
	}
	p.states[node] = state
	return state
}
