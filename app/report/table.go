package report

import (
	"slices"
	"strconv"

	"github.com/madebook/madebook/gate"
)

const (
	tableHead = "| Requirement | State | Why it is required | Evidence |\n| --- | --- | --- | --- |\n"
	// recordsInRow is how many records a row shows. The rest are folded below.
	recordsInRow = 3
	// briefRowBytes is the room kept for each row still to come, and briefText what a brief row shows of a text.
	briefRowBytes = 280
	briefText     = 80
)

// table writes one row a requirement. Where room is short, the last rows are
// brief, so that the failures at the top keep their detail and no row is lost.
func (s *summary) table() {
	rows := ranked(s.verdict.Requirements)
	s.inTable = true
	inRow := make([][]gate.Evidence, len(rows))
	written := s.list(tableHead, len(rows), tableCeiling, func(i int) {
		mark := len(s.buf)
		inRow[i] = s.row(rows[i])
		if s.truncating && len(s.buf) > tableCeiling-briefRowBytes*(len(rows)-i-1) {
			s.buf, inRow[i] = s.buf[:mark], nil
			s.briefRow(rows[i])
		}
	})
	s.inTable = false
	clear(inRow[written:])
	for i, requirement := range rows {
		for j := range inRow[i] {
			s.shown[identify(&inRow[i][j])] = true
		}
		for j := range requirement.Evidence {
			s.overflow = append(s.overflow, &requirement.Evidence[j])
		}
	}
}

// row returns the records that it shows.
func (s *summary) row(requirement *gate.Requirement) []gate.Evidence {
	s.rowStart(requirement, maxSentence)
	for i, origin := range requirement.Origins {
		if i > 0 {
			s.raw("<br>")
		}
		s.text(Say(origin))
	}
	s.raw(" | ")

	for _, culprit := range culprits(s.verdict, requirement) {
		s.record(culprit)
		s.raw("<br>")
	}
	records := withoutRepeats(requirement.Evidence)
	shown := len(records)
	if shown > recordsInRow+1 {
		shown = recordsInRow
	}
	for i := range shown {
		if i > 0 {
			s.raw("<br>")
		}
		s.record(&records[i])
	}
	if shown < len(records) {
		s.raw("<br>More below: ", countByStatus(sorted(records[shown:], severity)))
	}
	switch {
	case len(requirement.Note) > 0:
		if shown > 0 {
			s.raw("<br>")
		}
		s.text(Paragraph(requirement.Note))
	case shown == 0 && requirement.State != gate.StateSatisfied:
		s.raw(s.noEvidenceText(requirement))
	}
	s.raw(" |\n")
	return records[:shown]
}

// withoutRepeats keeps one of the records that would read the same in a row: those of a job that ran for both the
// push and the pull request, or that gave several kinds.
func withoutRepeats(records []gate.Evidence) []gate.Evidence {
	seen := make(map[identity]bool, len(records))
	return slices.DeleteFunc(slices.Clone(records), func(record gate.Evidence) bool {
		key := identify(&record)
		key.kind = ""
		repeat := seen[key]
		seen[key] = true
		return repeat
	})
}

// noEvidenceText fills the evidence cell of a requirement that has none.
func (s *summary) noEvidenceText(requirement *gate.Requirement) string {
	if requirement.IsReview() && slices.ContainsFunc(s.verdict.Evidence,
		func(record gate.Evidence) bool { return record.Kind.IsReview() }) {
		return "None that meets it"
	}
	return "None yet"
}

func (s *summary) briefRow(requirement *gate.Requirement) {
	s.rowStart(requirement, briefText)
	if origins := requirement.Origins; len(origins) > 0 {
		s.text(clip(Say(origins[0]), briefText))
		if len(origins) > 1 {
			s.raw(" (and ", strconv.Itoa(len(origins)-1), " more)")
		}
	}
	s.raw(" | ", countByStatus(sorted(requirement.Evidence, severity)), " |\n")
}

// rowStart writes a row's name and state.
func (s *summary) rowStart(requirement *gate.Requirement, limit int) {
	s.raw("| ")
	if requirement.Need == gate.NeedCheck {
		s.raw("Check ")
		s.code(clip(requirement.Check, limit))
	} else {
		s.text(clip(requirementName(requirement), limit))
	}
	if requirement.PullRequest != 0 {
		s.raw(" (#", strconv.Itoa(requirement.PullRequest), ")")
	}
	switch state := styleOf(requirement.State); {
	case requirement.Preview:
		s.raw(" | ", state.word, "<br><sub>Preview, not enforced</sub> | ")
	case requirement.State == gate.StateSatisfied:
		s.raw(" | ", state.icon, "&nbsp;", state.word, " | ")
	default:
		s.raw(" | ", state.icon, "&nbsp;**", state.word, "** | ")
	}
}

// record writes a counted record: its name, how it ended and who says so, over its small print.
func (s *summary) record(record *gate.Evidence) {
	s.link(record.Label, record.ArtifactURL)
	s.raw(" ", outcome(record), " (", sourceLabel(record), ")")
	var room [8]string
	said := appendDetails(room[:0], record)
	for i, remark := range said {
		if i == 0 {
			s.raw("<br><sub>")
		} else {
			s.raw(" ")
		}
		s.text(clip(remark, 2*maxName))
	}
	if len(said) > 0 {
		s.raw("</sub>")
	}
}
