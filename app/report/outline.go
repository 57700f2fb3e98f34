package report

import (
	"strings"

	"github.com/madebook/madebook/gate"
)

// Outline is a verdict in the check's order and words, for a page to lay out. Its texts are plain.
type Outline struct {
	Rows []Row
	// Other holds the records that count but that nothing requires, and Uncounted those that do not count.
	Other, Uncounted []Line
}

// Row is one requirement.
type Row struct {
	*gate.Requirement
	// Name is "Unit tests", and Word "Satisfied".
	Name, Word string
	Lines      []Line
}

// Line is one record.
type Line struct {
	*gate.Evidence
	// Outcome is "passed" or "approved", and Remarks the small print.
	Outcome, Remarks string
	// Quote is what the person or the agent wrote with it, kept apart from Madebook's own words.
	Quote string
}

// NewOutline arranges a verdict.
func NewOutline(verdict *gate.Verdict) Outline {
	var outline Outline
	for _, requirement := range ranked(verdict.Requirements) {
		outline.Rows = append(outline.Rows, Row{
			Requirement: requirement, Name: requirementName(requirement), Word: styleOf(requirement.State).word,
			Lines: append(lines(culprits(verdict, requirement)), Lines(requirement.Evidence)...),
		})
	}
	other, uncounted := unrequiredEvidence(verdict)
	outline.Other, outline.Uncounted = lines(other), lines(uncounted)
	return outline
}

// Lines puts records into words, failures first.
func Lines(records []gate.Evidence) []Line { return lines(sorted(records, severity)) }

func lines(records []*gate.Evidence) []Line {
	described := make([]Line, len(records))
	for i, record := range records {
		own, quote := *record, ""
		// An approval has no note, so its detail is Madebook's.
		approval := record.Source == gate.Attested && record.ArtifactURL != ""
		if record.Source != gate.Observed && !approval && record.Detail.Is(gate.Quoted) {
			own.Detail, quote = nil, Say(record.Detail)
		}
		described[i] = Line{Evidence: record, Outcome: outcome(record),
			Remarks: strings.Join(appendDetails(nil, &own), " "), Quote: quote}
	}
	return described
}

// Problem is a mistake in a file, as one line: where it is, what is wrong and what to do.
func Problem(problem gate.Problem) string { return place(problem) + ": " + explain(problem) }
