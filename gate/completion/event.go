// Package completion judges the completion events of RFC-0001a: a stage may
// claim success only with the evidence that proves it. It is pure.
package completion

import (
	"cmp"
	"time"

	"github.com/madebook/madebook/gate"
)

// Stage is the part of the work that an event is about.
type Stage string

// The stages, in the order that they run.
const (
	Plan   Stage = "plan"
	Build  Stage = "build"
	Verify Stage = "verify"
)

// Event is a completion event, judged.
type Event struct {
	// ID is the same on a retry. Older producers send none.
	ID    string `json:"id,omitempty"`
	Stage Stage  `json:"stage"`
	// Time is zero when the producer gave none; set it to the arrival before storing the event.
	Time time.Time `json:"time,omitzero"`
	// Commit is the evidence block's worktree_sha, which may be abbreviated; empty if there is none.
	Commit string `json:"worktree_sha,omitempty"`
	// Claimed is the status as the producer wrote it.
	Claimed string `json:"claimed"`
	// Terminal is set when the event claims success or failure. Any other proves nothing.
	Terminal bool `json:"terminal"`

	// Status is what the event shows: NotRun unless it is terminal.
	Status gate.Status `json:"status"`
	// Reason is gate.NoEvidence for a claim of success without its proof.
	Reason gate.ReasonCode `json:"reason,omitempty"`
	// Detail explains Status in a sentence, naming each field that is missing.
	Detail string       `json:"detail,omitempty"`
	Counts *gate.Counts `json:"counts,omitempty"`
}

// Latest returns the event that counts for each stage, in the order of the stages:
// the terminal one with the latest time. The events are in order of arrival, which
// settles a tie, and one that repeats an earlier terminal event's ID is ignored.
func Latest(events []Event) []Event {
	seen := map[string]bool{}
	byStage := map[Stage]Event{}
	for _, event := range events {
		if !event.Terminal || seen[event.ID] {
			continue
		}
		if event.ID != "" {
			seen[event.ID] = true
		}
		if held, found := byStage[event.Stage]; !found || !event.Time.Before(held.Time) {
			byStage[event.Stage] = event
		}
	}
	var latest []Event
	for _, stage := range []Stage{Plan, Build, Verify} {
		if event, found := byStage[stage]; found {
			latest = append(latest, event)
		}
	}
	return latest
}

// Evidence is the event as a report. The caller fills in provenance and standing.
func (e Event) Evidence() gate.Evidence {
	kind := gate.Build
	if e.Stage == Verify {
		kind = gate.UnitTest
	}
	record := gate.Evidence{
		Kind:   kind,
		Label:  string(e.Stage) + " stage",
		Source: gate.Reported,
		Status: cmp.Or(e.Status, gate.NotRun),
		Detail: gate.Quote(e.Detail),
		Counts: e.Counts,
		At:     e.Time,
	}
	if e.Reason != "" {
		record.Reason = gate.Because(e.Reason)
	}
	return record
}

// Summary says in a sentence or two how the stage stands, and why.
func (e Event) Summary() string {
	state := "has not ended"
	switch {
	case e.Reason != "":
		state = "is unproven (" + string(e.Reason) + ")"
	case e.Status == gate.Partial:
		state = "was flagged"
	case e.Terminal:
		state = string(e.Status)
	}
	return "The " + string(e.Stage) + " stage " + state + ". " + e.Detail
}

// Blocker is what shuts the gate when the stage failed or is unproven.
func (e Event) Blocker() (gate.Blocker, bool) {
	if e.Status != gate.Failed {
		return gate.Blocker{}, false
	}
	reason := &gate.Reason{Code: gate.StageFailed, Name: string(e.Stage), Cause: gate.Quote(e.Detail)}
	if e.Reason == gate.NoEvidence {
		reason.Code = gate.StageUnproven
	}
	return gate.Blocker{Type: gate.UnprovenStage, Reason: reason}, true
}
