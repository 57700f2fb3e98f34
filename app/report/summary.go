package report

import (
	"slices"
	"strconv"

	"github.com/madebook/madebook/gate"
)

// A summary that is too long for GitHub is written a second time, with truncating set. Each list then stops
// once the summary has reached that list's ceiling, in bytes, which leaves room for the lists after it.
const (
	weakeningCeiling     = 12000
	tableCeiling         = 34000
	blockerCeiling       = 44000
	stepCeiling          = 50000
	contradictionCeiling = 52000
	noteCeiling          = 54000
	impactCeiling        = noteCeiling + 1500
	overflowCeiling      = 57000
	otherCeiling         = 60000
	// The rest is for the closing lines, and for a link to the mission.
	uncountedCeiling = maxSummaryBytes - maxURL - 1000
)

// passesWhenTruncating limits the passes in a folded list, to leave room for the failures in the next.
const passesWhenTruncating = 20

// summary is the check's Markdown while it is written.
type summary struct {
	markdown
	subject Subject
	verdict *gate.Verdict

	// truncating is set on the second try, and cut once anything was left out.
	truncating, cut bool
	// overflow holds the required records, which a fold lists unless they are among those shown in the table.
	overflow []*gate.Evidence
	shown    map[identity]bool
}

func summarise(subject Subject, verdict *gate.Verdict) string {
	const bytesPerItem = 256
	size := min(maxSummaryBytes, bytesPerItem*(8+len(verdict.Evidence)+2*len(verdict.Requirements)))
	s := summary{markdown: markdown{buf: make([]byte, 0, size)}, subject: subject, verdict: verdict}
	steps := NextSteps(verdict)
	other, uncounted := unrequiredEvidence(verdict)
	for _, truncating := range [...]bool{false, true} {
		s.truncating = truncating
		s.buf, s.overflow, s.shown = s.buf[:0], nil, map[identity]bool{}
		s.opening()
		s.weakenings()
		s.table()
		s.blockers()
		s.steps(steps)
		s.contradictions()
		s.notes()
		s.impact()
		s.folds(other, uncounted)
		s.footer()
		if !s.cut {
			break
		}
	}
	return s.String()
}

// list writes a heading, as many of count items as fit below the ceiling, and
// then how many did not. An empty list writes nothing.
func (s *summary) list(heading string, count, ceiling int, item func(i int)) (written int) {
	if count == 0 {
		return 0
	}
	s.raw(heading)
	written = s.fit(count, ceiling, item)
	s.endList(count - written)
	return written
}

func (s *summary) fit(count, ceiling int, item func(i int)) (written int) {
	if !s.truncating {
		ceiling = uncountedCeiling
	}
	for i := range count {
		mark := len(s.buf)
		item(i)
		if len(s.buf) > ceiling {
			s.buf, s.cut = s.buf[:mark], true
			return i
		}
	}
	return count
}

func (s *summary) endList(leftOut int) {
	s.raw("\n")
	if leftOut > 0 {
		s.raw("_… and ", strconv.Itoa(leftOut), " more, left out to fit GitHub's limit._\n\n")
	}
}

func (s *summary) opening() {
	subject, verdict := s.subject, s.verdict
	noun := "This change"
	if subject.MergeGroup {
		noun = "This merge group"
	}
	switch {
	case verdict.Passes() && verdict.Waiver != nil:
		s.raw("**", noun, " passes because the gate was waived, whatever the evidence below says.** ")
		s.code("@" + verdict.Waiver.By.Login)
		s.raw(" waived it for commit ")
		s.code(verdict.Waiver.Commit.Short())
		s.raw(", and gave this reason:\n\n> ")
		s.text(verdict.Waiver.Reason)
	case verdict.Passes() && len(verdict.OverriddenPolicies()) > 0:
		s.raw("**", noun, " passes with a policy waived, as Exemptions below says.**")
	case verdict.Passes() && len(verdict.Enforced(gate.StateSatisfied)) == 0:
		s.raw("**No enforced policy asks anything of this change.**")
	case verdict.Passes():
		s.raw("**", noun, " has all the evidence that its policy asks for.**")
	case subject.Preview != "":
		s.raw("**", noun, " would not be able to merge yet.**")
		s.progress()
	default:
		s.raw("**", noun, " cannot merge yet.**")
		s.progress()
	}
	s.raw("\n\n")
	if subject.Preview != "" {
		s.raw("> **Preview, not enforced.** ")
		s.text(subject.Preview)
		s.raw("\n\n")
	}
	if subject.MergeGroup && len(subject.Members) > 0 {
		s.raw("The group holds ", pullRequests(subject.Members),
			". Each must still pass its own gate, and CI must pass again on the group's commit.\n\n")
	}
	if len(subject.SharedWith) > 0 {
		s.raw(sharedCommitNote(subject), "\n\n")
	}
}

func (s *summary) progress() {
	met, total := 0, 0
	for _, requirement := range s.verdict.Requirements {
		if !requirement.Preview {
			total++
			if requirement.State == gate.StateSatisfied {
				met++
			}
		}
	}
	if total > 0 {
		s.raw(" Requirements met: ", strconv.Itoa(met), " of ", strconv.Itoa(total), ".")
	}
	if total > 0 && s.verdict.Blocked() {
		s.raw(" A blocker, below, holds it whatever the evidence.")
	}
}

// blockerRank puts previews last, and blockers with problems after those without, so that a long list hides no blocker.
func blockerRank(blocker *gate.Blocker) int {
	rank := min(len(blocker.Problems), 1)
	if blocker.Preview {
		rank += 2
	}
	return rank
}

// blockers writes every blocker, each followed by its problems.
func (s *summary) blockers() {
	type line struct {
		blocker *gate.Blocker
		problem *gate.Problem
	}
	var lines []line
	for _, blocker := range sorted(s.verdict.Blockers, blockerRank) {
		lines = append(lines, line{blocker, nil})
		for i := range blocker.Problems {
			lines = append(lines, line{blocker, &blocker.Problems[i]})
		}
	}
	s.list("### Blockers\n\n", len(lines), blockerCeiling, func(i int) {
		switch blocker, problem := lines[i].blocker, lines[i].problem; {
		case problem != nil:
			s.raw("  - At ")
			s.code(place(*problem))
			s.raw(": ")
			s.text(explain(*problem))
		case blocker.Preview:
			s.raw("- _Preview, not enforced:_ ")
			s.text(Say(blocker.Reason))
		default:
			s.raw("- ")
			s.text(Say(blocker.Reason))
		}
		s.raw("\n")
	})
}

func (s *summary) steps(steps []Step) {
	s.list("### What to do next\n\n", len(steps), stepCeiling, func(i int) {
		s.raw(strconv.Itoa(i+1), ". ")
		for _, span := range Linked(steps[i].Text, s.verdict) {
			if span.URL != "" {
				s.link(span.Text, span.URL)
			} else {
				s.text(span.Text)
			}
		}
		s.raw("\n")
	})
	if len(steps) > 0 && s.subject.Preview == "" && !s.subject.MergeGroup {
		s.overrides()
	}
}

// overrides says who could waive what keeps the gate shut, and how.
func (s *summary) overrides() {
	policies := s.verdict.HeldByOverridable()
	if !s.subject.CanOverride && len(policies) == 0 {
		return
	}
	if s.subject.CanOverride {
		s.raw("In an emergency, somebody named in the policy's `override.by` can waive the gate for this commit. ")
	}
	for _, policy := range policies[:min(len(policies), namedInStep)] {
		s.text("The policy “" + clip(policy.Policy, maxName/2) + "” can be waived by " + clip(gate.Either(policy.By),
			maxName/2) + ".")
		s.raw(" ")
	}
	s.raw("They do that on the mission page, or with a review that says `/madebook override REASON`.\n\n")
}

func (s *summary) contradictions() {
	found := s.verdict.Contradictions
	s.list("### Contradictions\n\n", len(found), contradictionCeiling, func(i int) {
		claim, seen := &found[i].Claim, &found[i].Seen
		s.raw("- The agent ")
		s.code(claim.Issuer)
		s.raw(" reported that ")
		s.code(claim.Label)
		s.raw(" passed, but CI saw ")
		s.link(seen.Label, seen.ArtifactURL)
		s.raw(" ", ContradictionEnding(found[i]), "\n")
	})
}

func (s *summary) notes() {
	exemptions := s.verdict.Exemptions
	s.list("### Exemptions\n\n", len(exemptions), noteCeiling, func(i int) {
		s.raw("- ")
		s.text(Say(exemptions[i].Reason))
		s.raw("\n")
	})
	notes := s.verdict.Notes
	s.list("### Notes\n\n", len(notes), noteCeiling, func(i int) {
		s.raw("- ")
		s.text(Say(notes[i]))
		s.raw("\n")
	})
}

func (s *summary) folds(other, uncounted []*gate.Evidence) {
	overflow := slices.DeleteFunc(s.overflow, func(record *gate.Evidence) bool {
		id := identify(record)
		seen := s.shown[id]
		s.shown[id] = true
		return seen
	})
	slices.SortStableFunc(overflow, func(a, b *gate.Evidence) int { return severity(a) - severity(b) })
	s.fold("More required evidence: "+countByStatus(overflow), overflow, overflowCeiling)
	s.fold("Other evidence, which nothing requires: "+countByStatus(other), other, otherCeiling)
	s.fold("Not counted, and why: "+strconv.Itoa(len(uncounted)), uncounted, uncountedCeiling)
}

func (s *summary) fold(heading string, records []*gate.Evidence, ceiling int) {
	if len(records) == 0 {
		return
	}
	s.raw("<details>\n<summary>", heading, "</summary>\n\n")
	wanted := len(records)
	if first := slices.IndexFunc(records, isCountedPass); s.truncating && first >= 0 {
		wanted = min(wanted, first+passesWhenTruncating)
	}
	written := s.fit(wanted, ceiling, func(i int) {
		record := records[i]
		s.raw("- ")
		s.text(capital(record.Kind.Phrase()))
		s.raw(": ")
		if record.Counted() {
			s.record(record)
		} else {
			s.link(record.Label, record.ArtifactURL)
			s.raw(" ", outcome(record), " — ")
			s.text(whyNotCounted(record))
		}
		s.raw("\n")
	})
	s.endList(len(records) - written)
	s.raw("</details>\n\n")
}

func isCountedPass(record *gate.Evidence) bool {
	return record.Counted() && record.Status == gate.Passed
}

func (s *summary) footer() {
	s.raw("<sub>Madebook passes a change once it has the evidence that the repository's policy asks for.")
	if s.subject.Commit != "" {
		s.raw(" This verdict is for commit ")
		s.code(s.subject.Commit.Short())
		s.raw(".")
	}
	if target := destination(s.subject.MissionURL); target != "" {
		s.raw(" The [mission page](", target, ") has the full record.")
	}
	s.raw("</sub>\n")
}
