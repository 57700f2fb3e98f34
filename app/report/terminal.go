package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/madebook/madebook/gate"
)

// Select Graphic Rendition codes.
const (
	normal = ""
	bold   = "1"
	dim    = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

// screen builds terminal text. Every text goes through Plain.
type screen struct {
	out    strings.Builder
	colour bool
}

// Terminal writes what the check says as text, with nothing folded or left out.
func Terminal(w io.Writer, subject Subject, verdict *gate.Verdict, colour bool) error {
	s := screen{colour: colour}
	s.opening(subject, verdict)
	s.weakenings(verdict.Tests)
	if len(verdict.Requirements) > 0 {
		s.out.WriteByte('\n')
	}
	for _, requirement := range ranked(verdict.Requirements) {
		s.requirement(requirement)
	}
	section(&s, "Blockers", verdict.Blockers, s.blocker)
	number := 0
	section(&s, "What to do next", NextSteps(verdict), func(step Step) {
		number++
		s.line(2, normal, strconv.Itoa(number)+". "+step.Text)
	})
	section(&s, "Contradictions", verdict.Contradictions, func(found gate.Contradiction) {
		s.line(2, red, fmt.Sprintf("The agent %s reported that “%s” passed, but CI saw “%s” %s",
			found.Claim.Issuer, found.Claim.Label, found.Seen.Label, ContradictionEnding(found)))
	})
	section(&s, "Exemptions", verdict.Exemptions,
		func(exemption gate.Exemption) { s.line(2, normal, Say(exemption.Reason)) })
	section(&s, "Notes", verdict.Notes, func(note *gate.Reason) { s.line(2, normal, Say(note)) })
	other, uncounted := unrequiredEvidence(verdict)
	section(&s, "Other evidence, which nothing requires", other, func(record *gate.Evidence) { s.record(2, record) })
	section(&s, "Not counted, and why", uncounted, func(record *gate.Evidence) {
		s.line(2, normal, capital(record.Kind.Phrase())+": "+record.Label+" "+outcome(record)+" — "+whyNotCounted(record))
	})
	if _, err := io.WriteString(w, s.out.String()); err != nil {
		return fmt.Errorf("write the verdict: %w", err)
	}
	return nil
}

func section[T any](s *screen, heading string, items []T, write func(T)) {
	if len(items) > 0 {
		s.out.WriteByte('\n')
		s.line(0, bold, heading)
	}
	for _, item := range items {
		write(item)
	}
}

func (s *screen) write(style, text string) {
	if s.colour && style != normal {
		s.out.WriteString("\x1b[" + style + "m" + Plain(text) + "\x1b[0m")
		return
	}
	s.out.WriteString(Plain(text))
}

func (s *screen) line(indent int, style, text string) {
	s.out.WriteString(strings.Repeat(" ", indent))
	s.write(style, text)
	s.out.WriteByte('\n')
}

func (s *screen) opening(subject Subject, verdict *gate.Verdict) {
	name := subject.Repository
	switch {
	case subject.MergeGroup:
		name += ", merge group" + inBrackets(pullRequests(subject.Members))
	case subject.Number != 0:
		name += "#" + strconv.Itoa(subject.Number)
	}
	if subject.Commit != "" {
		name += " at " + subject.Commit.Short()
	}
	s.line(0, dim, name)

	word, colour := "SHUT", yellow
	if verdict.Passes() {
		word, colour = "OPEN", green
	} else if verdict.Outcome == gate.Failure {
		colour = red
	}
	s.write(bold+";"+colour, word)
	s.line(2, bold, headline(subject, verdict))
	if waiver := verdict.Waiver; waiver != nil && !strings.HasSuffix(Title(verdict), Plain(waiver.Reason)) {
		s.line(0, normal, "The reason in full: "+waiver.Reason)
	}
	if subject.Preview != "" {
		s.line(0, normal, "Not enforced. "+subject.Preview)
	}
	if len(subject.SharedWith) > 0 {
		s.line(0, normal, sharedCommitNote(subject))
	}
}

func (s *screen) requirement(requirement *gate.Requirement) {
	const indent = len("  Provisional  ")
	state, name := styleOf(requirement.State), requirementName(requirement)
	if requirement.PullRequest != 0 {
		name += inBrackets(pullRequests([]int{requirement.PullRequest}))
	}
	if requirement.Preview {
		state.colour, name = dim, name+" (preview, not enforced)"
	}
	s.out.WriteString("  ")
	s.write(state.colour, state.word)
	s.line(indent-2-len(state.word), bold, name)
	for _, origin := range requirement.Origins {
		s.line(indent, dim, Say(origin))
	}
	for i := range requirement.Evidence {
		s.record(indent, &requirement.Evidence[i])
	}
	if len(requirement.Note) > 0 {
		s.line(indent, normal, Paragraph(requirement.Note))
	}
}

func (s *screen) record(indent int, record *gate.Evidence) {
	s.line(indent, normal, record.Label+" "+outcome(record)+inBrackets(sourceLabel(record)))
	if said := appendDetails(nil, record); len(said) > 0 {
		s.line(indent+2, dim, strings.Join(said, " "))
	}
	if record.Status != gate.Passed && destination(record.ArtifactURL) != "" {
		s.line(indent+2, dim, record.ArtifactURL)
	}
}

func (s *screen) blocker(blocker gate.Blocker) {
	if blocker.Preview {
		s.line(2, dim, "Preview, not enforced: "+Say(blocker.Reason))
	} else {
		s.line(2, red, Say(blocker.Reason))
	}
	for _, problem := range blocker.Problems {
		s.line(4, normal, Problem(problem))
	}
}
