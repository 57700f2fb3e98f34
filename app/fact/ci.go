package fact

import (
	"time"

	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
)

// Second is a moment as GitHub gives it, in Unix seconds. Zero is never.
type Second int64

// At converts a time.
func At(t time.Time) Second {
	if t.IsZero() {
		return 0
	}
	return Second(t.Unix())
}

// Time converts back.
func (s Second) Time() time.Time {
	if s == 0 {
		return time.Time{}
	}
	return time.Unix(int64(s), 0).UTC()
}

// Conclusion is how a check run or workflow run ended, in GitHub's lower-case words.
// It is empty until then.
type Conclusion string

// The conclusions that the gate treats specially.
const (
	Unfinished     Conclusion = ""
	Success        Conclusion = "success"
	Failure        Conclusion = "failure"
	Neutral        Conclusion = "neutral"
	Skipped        Conclusion = "skipped"
	Cancelled      Conclusion = "cancelled"
	TimedOut       Conclusion = "timed_out"
	StartupFailure Conclusion = "startup_failure"
	ActionRequired Conclusion = "action_required"
)

// Failed reports whether the work ran, or tried to, and went wrong.
func (c Conclusion) Failed() bool { return c == Failure || c == TimedOut || c == StartupFailure }

// Benign reports whether the work ended without anything going wrong.
func (c Conclusion) Benign() bool { return c == Success || c == Neutral || c == Skipped }

// wentWrong leaves out a run that only waits for someone's approval, which GitHub deletes once that is given.
func (c Conclusion) wentWrong() bool { return c != Unfinished && c != ActionRequired && !c.Benign() }

// progressBits is how many of a rank's lowest bits hold its progress.
const progressBits = 2

// progress breaks a tie within one second: ended beats running, and a failure beats a pass.
func (c Conclusion) progress() int64 {
	switch {
	case c == Unfinished:
		return 0
	case c == Success:
		return 1
	case c.Benign():
		return 2
	default:
		return 3
	}
}

// Type names a kind of Item in the database.
type Type string

// The types of Item.
const (
	RunType      Type = "run"
	WorkflowType Type = "workflow"
	StatusType   Type = "status"
	ReviewType   Type = "review"
	GroupType    Type = "group"
)

// Version identifies an Item and places it among other accounts of the same thing.
type Version struct {
	Type Type
	ID   int64
	// Rank only grows, so keeping the highest makes order and repetition irrelevant.
	Rank int64
	// State is the part that a confirming read must agree with.
	State string
	// Adverse is set if the item counts against the change. Only a later item clears it; waiting does not.
	Adverse bool
}

// Item is a fact that arrives by webhook and by read, in any order.
type Item interface{ Version() Version }

// ActionsApp is the slug of GitHub Actions.
const ActionsApp = "github-actions"

// Run is a check run.
type Run struct {
	ID          int64      `json:"id"`
	NodeID      string     `json:"node_id,omitempty"`
	Suite       int64      `json:"suite"`
	App         string     `json:"app"`
	Name        string     `json:"name"`
	Conclusion  Conclusion `json:"conclusion,omitempty"`
	Title       string     `json:"title,omitempty"`
	URL         string     `json:"url,omitempty"`
	StartedAt   Second     `json:"started_at,omitempty"`
	CompletedAt Second     `json:"completed_at,omitempty"`
	// Steps is known only where the last read asked.
	Steps StepsSeen `json:"steps,omitempty"`
	// Deleted is set for one that GitHub no longer shows. See Outliving.
	Deleted bool `json:"deleted,omitempty"`
}

// StepsSeen is whether an Actions check run has steps. A job has, and a run posted with a workflow's token has not.
type StepsSeen string

// What can be known of the steps.
const (
	StepsUnknown StepsSeen = ""
	HasSteps     StepsSeen = "some"
	NoSteps      StepsSeen = "none"
)

// MovedAt is the run's last known change.
func (r Run) MovedAt() Second { return max(r.StartedAt, r.CompletedAt) }

// Version implements Item.
func (r Run) Version() Version {
	rank := int64(r.MovedAt())<<progressBits | r.Conclusion.progress()
	return Version{Type: RunType, ID: r.ID, Rank: rank, State: string(r.Conclusion), Adverse: r.adverse()}
}

// adverse takes in whatever fails a requirement: also an app's call for action, and counts that belie a pass.
func (r Run) adverse() bool {
	if counts := classify.Counts(r.Title); counts != nil && !counts.AllPassed() {
		return true
	}
	callsForAction := r.Conclusion == ActionRequired && r.App != ActionsApp
	return r.Conclusion.wentWrong() || callsForAction
}

// Workflow is one run of an Actions workflow, in its latest attempt.
type Workflow struct {
	ID    int64 `json:"id"`
	Suite int64 `json:"suite"`
	// Definition identifies the workflow file; two may share a Name.
	Definition int64  `json:"definition"`
	Name       string `json:"name"`
	// Path is the workflow's file, or begins with "dynamic/" for one of GitHub's own. It is empty if not known.
	Path       string     `json:"path,omitempty"`
	Trigger    string     `json:"trigger"`
	Attempt    int        `json:"attempt"`
	Conclusion Conclusion `json:"conclusion,omitempty"`
	URL        string     `json:"url,omitempty"`
	UpdatedAt  Second     `json:"updated_at"`
	// Deleted is set for one that GitHub no longer shows. See Outliving.
	Deleted bool `json:"deleted,omitempty"`
}

// Role is the part that the run plays in the gate.
func (w Workflow) Role() classify.RunRole { return classify.Run(w.Trigger, w.Path) }

// Awaited reports whether the change has more jobs to come from it.
func (w Workflow) Awaited() bool { return w.Conclusion == Unfinished && !w.Deleted && w.Role().Awaited }

// AwaitedState is the Version.State of a workflow run that is Awaited.
const AwaitedState = "awaited"

// Version implements Item.
func (w Workflow) Version() Version {
	rank := int64(w.Attempt)<<40 | int64(w.UpdatedAt)<<progressBits | w.Conclusion.progress()
	version := Version{Type: WorkflowType, ID: w.ID, Rank: rank, State: string(w.Conclusion), Adverse: w.Conclusion.wentWrong()}
	if w.Awaited() {
		version.State = AwaitedState
	}
	return version
}

// Status is a commit status. Each change of state is a new one.
type Status struct {
	ID        int64        `json:"id"`
	Context   string       `json:"context"`
	State     string       `json:"state"`
	Creator   gate.Account `json:"creator"`
	URL       string       `json:"url,omitempty"`
	CreatedAt Second       `json:"created_at"`
}

// Version implements Item.
func (s Status) Version() Version {
	return Version{Type: StatusType, ID: s.ID, Adverse: s.State == "failure" || s.State == "error"}
}

// CI is everything that has run on one commit.
type CI struct {
	Runs      []Run
	Workflows []Workflow
	Statuses  []Status
}

// Items lists the facts one by one.
func (c CI) Items() []Item {
	return AppendItems(AppendItems(AppendItems(nil, c.Runs), c.Workflows), c.Statuses)
}

// AppendItems adds facts of one type to a list of any.
func AppendItems[T Item](items []Item, more []T) []Item {
	for _, item := range more {
		items = append(items, item)
	}
	return items
}
