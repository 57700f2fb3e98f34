package gate

import (
	"slices"
	"time"
)

// Stall is why CI will not supply the evidence until a person acts.
type Stall string

// The stalls.
const (
	NeverStarted     Stall = "never_started"
	NotMoving        Stall = "not_moving"
	AwaitingApproval Stall = "awaiting_approval"
	FailedToStart    Stall = "failed_to_start"
)

// Workflow is CI from which more results may come: a workflow run that has not ended or could not start,
// a workflow that is due, or another CI service.
type Workflow struct {
	Name string `json:"name"`
	URL  string `json:"url,omitempty"`
	// Path is the file that defines it, where that is known.
	Path string `json:"path,omitempty"`
	// MovedAt is its last sign of life.
	MovedAt time.Time `json:"moved_at"`
	// Stall is AwaitingApproval, FailedToStart, or empty.
	Stall Stall `json:"stall,omitempty"`
	// Awaited is set when the requirements that it bears on wait for it.
	Awaited bool `json:"awaited,omitempty"`
	// Due is set when the definitions say that the change starts it, and it has not been heard from.
	Due bool `json:"due,omitempty"`
	// Service is set for CI other than GitHub Actions.
	Service bool `json:"service,omitempty"`
	// Until, when set, is when the wait ends even if nothing more is heard.
	Until time.Time `json:"-"`
	// Jobs are those that have yet to end. It is nil where they are not known, and then they may be any.
	Jobs []ExpectedJob `json:"-"`
}

// ExpectedJob is a check that may yet be posted.
type ExpectedJob struct {
	// Name and Label are as in Evidence. They are empty where the name is worked out only when the job runs.
	Name, Label string
	Kinds       []Kind
}

// Outlook is what a repository's CI definitions say of a commit, where they explain all of its CI.
type Outlook struct {
	// NoneDue is set when no job has to run for the change.
	NoneDue bool
	// NotDue are the workflows whose triggers or filters leave the change out.
	NotDue []Workflow
	// OnBase are the workflows that the change would start, if it did not edit the definitions.
	OnBase []Workflow
	// Undefined are the checks of recent changes that no file defines, such as reports and hosted apps' checks.
	Undefined []ExpectedJob
}

// BearsOn reports whether the job's result could count towards a CI requirement, or against it.
func (j *ExpectedJob) BearsOn(r *Requirement) bool {
	switch r.Need {
	case NeedKind:
		return slices.Contains(j.Kinds, r.Kind)
	case NeedCheck:
		return j.Name == "" || Glob(r.Check).MatchCheck(j.Name, j.Label)
	case NeedWorkflow:
		return false
	case NeedNoFailures:
		return r.Kind == Build || slices.Contains(j.Kinds, r.Kind)
	default:
		return true
	}
}

func (r *Requirement) concernsAny(jobs []ExpectedJob) bool {
	return slices.ContainsFunc(jobs, func(job ExpectedJob) bool { return job.BearsOn(r) })
}

// BearsOn reports whether a result that is still to come from the workflow could decide a CI requirement.
func (w *Workflow) BearsOn(r *Requirement) bool {
	if r.Need == NeedWorkflow {
		mayBeIt := w.Path == "" || Glob(r.Check).Match(w.Path)
		return mayBeIt && !w.Service
	}
	return w.Jobs == nil || r.concernsAny(w.Jobs)
}

// WorkflowsFor picks the workflows that bear on a CI requirement.
func (r *Requirement) WorkflowsFor(workflows []Workflow) []Workflow {
	var relevant []Workflow
	for i := range workflows {
		if workflows[i].BearsOn(r) {
			relevant = append(relevant, workflows[i])
		}
	}
	return relevant
}

// awaitWorkflows keeps a requirement pending while a result that could change it is still to come.
func (r *Requirement) awaitWorkflows(record *Record) {
	var running, due []string
	for _, workflow := range r.WorkflowsFor(record.Workflows) {
		switch {
		case workflow.Due:
			due = append(due, workflow.Name)
		case workflow.Awaited:
			running = append(running, workflow.Name)
		}
	}
	if len(running) > 0 {
		r.State = StatePending
		r.Note.Add(&Reason{Code: WorkflowUnfinished, Names: slices.Compact(running)})
	}
	if len(due) > 0 {
		r.State = StatePending
		r.Note.Add(&Reason{Code: WorkflowDue, Names: slices.Compact(due)})
	}
}

// markIfUnmeetable marks a requirement that no check has met, and that none will.
func (r *Requirement) markIfUnmeetable(record *Record) {
	unmet := r.State == StateMissing || r.State == StateProvisional
	if !unmet || record.Outlook == nil || r.ciRan() || r.concernsAny(record.Outlook.Undefined) {
		return
	}
	if len(r.WorkflowsFor(record.Workflows)) > 0 {
		return
	}
	paths := func(workflows []Workflow) (paths []string) {
		for _, workflow := range r.WorkflowsFor(workflows) {
			paths = append(paths, workflow.Path)
		}
		return slices.Compact(paths)
	}
	r.Unmeetable = true
	switch onBase, notDue := paths(record.Outlook.OnBase), paths(record.Outlook.NotDue); {
	case len(onBase) > 0:
		r.Note.Add(&Reason{Code: JobTakenAway, Names: onBase})
	case len(notDue) > 0:
		r.Note.Add(&Reason{Code: WorkflowNotDue, Names: notDue})
	default:
		r.Note.Add(Because(NoJobCanMeet))
	}
}

// ciRan reports whether CI proper, and not just a hosted app, has posted a result that bears on the requirement.
func (r *Requirement) ciRan() bool {
	return slices.ContainsFunc(r.Evidence, func(e Evidence) bool { return e.Source == Observed && !e.Hosted })
}
