package pipeline

import (
	"slices"

	"github.com/madebook/madebook/pipeline/expr"
)

// The events by which a change starts workflows.
const (
	PullRequest       = "pull_request"
	PullRequestTarget = "pull_request_target"
	Push              = "push"
	MergeGroup        = "merge_group"
	// PullRequestReview starts a workflow only once somebody reviews, so no change is sure to.
	PullRequestReview = "pull_request_review"
	// otherEvents stands for all the rest, such as schedule.
	otherEvents = "other"
)

// changeEvents are in order of how likely a check is to come from each.
var changeEvents = []string{PullRequest, Push, MergeGroup, PullRequestTarget}

// trigger is one entry of a workflow's "on".
type trigger struct {
	types           []string
	branches, paths filter
	// tagsOnly is set for a push that filters tags and not branches.
	tagsOnly bool
}

func (a *analyser) readTriggers(on expr.Value) map[string]trigger {
	triggers := map[string]trigger{}
	if !on.IsObject() {
		for _, event := range on.Texts() {
			triggers[event] = trigger{}
		}
	}
	for _, event := range on.Fields() {
		read := trigger{types: event.Value.Get("types").Texts()}
		read.branches, read.paths = a.readFilter(event.Value, "branches"), a.readFilter(event.Value, "paths")
		read.tagsOnly = read.branches.patterns == nil && slices.ContainsFunc([]string{"tags", "tags-ignore"}, event.Value.Has)
		triggers[event.Key] = read
	}
	return triggers
}

// events lists those that the workflow's jobs are worked out for.
func (w *Workflow) events() []string {
	var events []string
	for _, event := range changeEvents {
		if _, has := w.triggers[event]; has {
			events = append(events, event)
		}
	}
	_, called := w.triggers["workflow_call"]
	onlyCalled := called && len(w.triggers) == 1
	if len(events) == 0 && !onlyCalled {
		return []string{otherEvents}
	}
	return events
}

// Jobs lists the workflow's jobs, as they are on the likeliest of its events.
func (w *Workflow) Jobs() []*Job {
	if list := w.jobsOn(""); list != nil {
		return list.all
	}
	return nil
}

// jobsOn gives the jobs for an event. For one that was not worked out by itself, the likeliest stands in.
func (w *Workflow) jobsOn(event string) *jobList {
	for _, event := range slices.Concat([]string{event}, changeEvents, []string{otherEvents}) {
		if list := w.jobs[event]; list != nil {
			return list
		}
	}
	return nil
}

// starts says whether a change's head commit starts the workflow by this event.
func (t trigger) starts(event string, change Change) expr.Truth {
	if change.MergeGroup {
		switch event {
		case MergeGroup:
			return t.branches.admits(change.Base)
		case Push:
			// The queue's branches are pushed like any other, but GitHub does not promise a run for them.
			return min(expr.Maybe, expr.Is(!t.tagsOnly), t.branches.admits("gh-readonly-queue/"+change.Base+"/pr"))
		default:
			return expr.No
		}
	}
	switch event {
	case PullRequest, PullRequestTarget:
		return min(t.coversHead(change), t.branches.admits(change.Base), t.paths.admitsAny(change))
	case Push:
		paths := t.paths.admitsAny(change)
		if t.paths.patterns != nil && change.Commits != 1 {
			// The filter sees only what the last push changed.
			paths = min(paths, expr.Maybe)
		}
		return min(expr.Is(!change.Fork && !t.tagsOnly), t.branches.admits(change.Head), paths)
	default:
		return expr.No
	}
}

// coversHead says whether the types take in the head, be it a pull request's first commit or one pushed later.
func (t trigger) coversHead(change Change) expr.Truth {
	first, later := slices.Contains(t.types, "opened"), slices.Contains(t.types, "synchronize")
	switch {
	case len(t.types) == 0, first && later, later && change.PushedLater:
		return expr.Yes
	case first && !change.PushedLater, later, slices.Contains(t.types, "ready_for_review"):
		return expr.Maybe
	default:
		return expr.No
	}
}
