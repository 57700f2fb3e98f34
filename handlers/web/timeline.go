package web

import (
	"slices"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/missions"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

// timelineEntry is one commit. What people did is always shown, and the records of CI and agents are folded.
type timelineEntry struct {
	missions.TimelineEntry
	Events []timelineEvent
	Lines  []report.Line
	Tally  string
	Head   bool
}

// timelineEvent is one thing that a person did: a signature, or else an action.
type timelineEvent struct {
	At        time.Time
	Signature []report.Line
	Action    *fact.Entry
}

func newTimelineEntry(from missions.TimelineEntry, head bool) timelineEntry {
	entry := timelineEntry{TimelineEntry: from, Head: head}
	for _, line := range report.Lines(from.Evidence) {
		if line.Source == gate.Attested {
			entry.Events = append(entry.Events, timelineEvent{At: line.At, Signature: []report.Line{line}})
		} else {
			entry.Lines = append(entry.Lines, line)
		}
	}
	for i := range from.Actions {
		entry.Events = append(entry.Events, timelineEvent{At: from.Actions[i].At, Action: &from.Actions[i]})
	}
	// Newest first, like the commits. Reversing first puts a withdrawal above a signature of the same instant.
	slices.Reverse(entry.Events)
	slices.SortStableFunc(entry.Events, func(a, b timelineEvent) int { return b.At.Compare(a.At) })
	entry.Tally = plural(len(entry.Lines), "record") + " from CI and agents"
	return entry
}
