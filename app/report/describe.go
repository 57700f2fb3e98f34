package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/madebook/madebook/gate"
)

// This file holds the order and the plain wording that the check and the terminal share.

// stateStyle is how a requirement's state is shown. The word carries the meaning;
// the icon and the colour only help the eye.
type stateStyle struct {
	rank               int
	word, icon, colour string
}

func styleOf(state gate.State) stateStyle {
	switch state {
	case gate.StateFailed:
		return stateStyle{0, "Failed", "❌", red}
	case gate.StateProvisional:
		return stateStyle{2, "Provisional", "💬", yellow}
	case gate.StatePending:
		return stateStyle{3, "Pending", "⏳", yellow}
	case gate.StateSatisfied:
		return stateStyle{4, "Satisfied", "✅", green}
	default:
		return stateStyle{1, "Missing", "⚪", yellow}
	}
}

// ranked puts enforced requirements before those in preview, and failures first.
func ranked(requirements []gate.Requirement) []*gate.Requirement {
	return sorted(requirements, func(requirement *gate.Requirement) int {
		const afterEnforced = 10
		if requirement.Preview {
			return afterEnforced + styleOf(requirement.State).rank
		}
		return styleOf(requirement.State).rank
	})
}

// sorted orders pointers to the items by rank, and keeps the order of equals.
func sorted[T any](items []T, rank func(*T) int) []*T {
	order := make([]*T, len(items))
	for i := range items {
		order[i] = &items[i]
	}
	slices.SortStableFunc(order, func(a, b *T) int { return rank(a) - rank(b) })
	return order
}

// worstFirst lists the statuses in the order that records are shown and counted.
var worstFirst = []gate.Status{gate.Failed, gate.Unavailable, gate.NotRun, gate.Partial, gate.Passed}

func severity(record *gate.Evidence) int { return slices.Index(worstFirst, record.Status) }

func labels(requirement *gate.Requirement, match func(*gate.Evidence) bool) []string {
	var found []string
	for i := range requirement.Evidence {
		if match(&requirement.Evidence[i]) {
			found = append(found, requirement.Evidence[i].Label)
		}
	}
	return distinct(found)
}

// identity tells apart the current records of one verdict.
type identity struct {
	kind          gate.Kind
	source        gate.Source
	status        gate.Status
	label, issuer string
}

func identify(record *gate.Evidence) identity {
	return identity{record.Kind, record.Source, record.Status, record.Label, record.Issuer}
}

// unrequiredEvidence returns the records that no requirement holds, failures first:
// those that count, and those that do not.
func unrequiredEvidence(verdict *gate.Verdict) (other, uncounted []*gate.Evidence) {
	required := make(map[identity]bool, len(verdict.Evidence))
	for _, requirement := range verdict.Requirements {
		for i := range requirement.Evidence {
			required[identify(&requirement.Evidence[i])] = true
		}
	}
	for _, record := range sorted(verdict.Evidence, severity) {
		switch {
		case !record.Counted():
			uncounted = append(uncounted, record)
		case !required[identify(record)]:
			other = append(other, record)
		}
	}
	// Whoever wonders why an approval did not count should not have to look past old CI runs.
	rank := func(record *gate.Evidence) int {
		if record.Kind.IsReview() {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(uncounted, func(a, b *gate.Evidence) int { return rank(a) - rank(b) })
	return other, uncounted
}

// requirementName heads a requirement's row: "Unit tests", "Review by @acme/payments".
func requirementName(requirement *gate.Requirement) string {
	name := capital(strings.TrimPrefix(strings.TrimPrefix(requirement.Phrase(), "a "), "the "))
	if len(requirement.Paths) > 0 {
		name = clip(name, maxName) + " for " + names(requirement.Paths)
	}
	return name
}

func statusWord(status gate.Status) string {
	switch status {
	case gate.Failed, gate.Unavailable, gate.Partial, gate.Passed:
		return string(status)
	default:
		return "not run"
	}
}

// outcome follows a record's name: "passed", "approved".
func outcome(record *gate.Evidence) string {
	switch {
	case record.Source == gate.Attested && record.Standing == gate.Revoked:
		// GitHub does not say whether a dismissed review approved or requested changes.
		return "reviewed"
	case record.Kind.IsReview() && record.Source == gate.Attested && record.Status == gate.Passed:
		return "approved"
	case record.CanShut() && record.Status == gate.NotRun:
		return "has not finished"
	default:
		return statusWord(record.Status)
	}
}

// sourceLabel says who stands behind a record.
func sourceLabel(record *gate.Evidence) string {
	phrase := record.SourcePhrase()
	if record.SelfSigned {
		phrase += ", self-signed"
	}
	if record.Provisional {
		phrase += ", provisional"
	}
	return phrase
}

// appendDetails appends a record's small print, as sentences.
func appendDetails(said []string, record *gate.Evidence) []string {
	if counts := record.Counts; counts != nil {
		text := strconv.Itoa(counts.Passed) + " of " + strconv.Itoa(counts.Total) + " passed"
		if counts.Failed > 0 {
			text += ", " + strconv.Itoa(counts.Failed) + " failed"
		}
		said = append(said, text+".")
	}
	switch {
	case is(record.Reason, gate.NoEvidence):
		said = append(said, "Nothing shows that the work was done ("+Say(record.Reason)+").")
	case record.Reason != nil:
		said = append(said, sentence(capital(Say(record.Reason))))
	}
	for _, reason := range [...]*gate.Reason{record.UnavailableReason, record.Detail} {
		if reason != nil {
			said = append(said, sentence(Say(reason)))
		}
	}
	if record.SelfSigned {
		said = append(said, "Nobody independent has write access here.")
	}
	if record.Dirty {
		said = append(said, "Run with uncommitted changes.")
	}
	if record.Source == gate.Reported && record.Issuer != "" {
		said = append(said, "Reported by "+clip(record.Issuer, maxName)+".")
	}
	if record.Attempt > 1 {
		said = append(said, "Attempt "+strconv.Itoa(record.Attempt)+".")
	}
	if record.Rule != "" {
		said = append(said, "Rule: "+sentence(record.Rule))
	}
	return said
}

// whyNotCounted is a sentence about a record that does not bear on the verdict.
func whyNotCounted(record *gate.Evidence) string {
	switch {
	case record.Standing == gate.Current:
		return sentence(Say(record.NotCounted))
	case record.NotCounted == nil:
		return "Superseded by a newer result."
	default:
		return capital(string(record.Standing)) + ". " + sentence(Say(record.NotCounted))
	}
}

// countByStatus counts records by status: "2 failed, 40 passed".
func countByStatus(records []*gate.Evidence) string {
	var parts []string
	for _, status := range worstFirst {
		count := 0
		for _, record := range records {
			if record.Status == status {
				count++
			}
		}
		if count > 0 {
			parts = append(parts, strconv.Itoa(count)+" "+statusWord(status))
		}
	}
	return strings.Join(parts, ", ")
}

// place is where a problem is: ".github/madebook.yml:3".
func place(problem gate.Problem) string {
	if problem.Line < 1 {
		return problem.File
	}
	return clip(problem.File, maxName-len(":1000000")) + ":" + strconv.Itoa(problem.Line)
}

func explain(problem gate.Problem) string {
	if problem.Suggestion == "" {
		return problem.Message
	}
	return sentence(problem.Message) + " " + problem.Suggestion
}

// sharedCommitNote explains a verdict on a commit that heads several pull requests. It holds no user's text.
func sharedCommitNote(subject Subject) string {
	return "This commit is also the head of " + pullRequests(subject.SharedWith) +
		". GitHub keeps one check for a commit, " +
		"so this is the strictest of their verdicts, that of " + pullRequests([]int{subject.Number}) + "."
}

// ContradictionEnding completes "… but CI saw X", and says so where the claim has since been replaced.
func ContradictionEnding(found gate.Contradiction) string {
	ending := "fail on the same commit."
	if found.Claim.Standing != gate.Current {
		ending = "fail on the same commit, " + found.Claim.Commit.Short() +
			". That report has since been replaced, and blocks nothing."
	}
	if found.Claim.Dirty {
		ending += " It was of a run with uncommitted changes."
	}
	return ending
}
