package report

import (
	"slices"

	"github.com/madebook/madebook/gate"
)

// Freeze copies a verdict with every reason put into words. That is how a verdict is stored and exported, so that
// a merge record keeps saying what the check said, however later releases word things.
func Freeze(verdict *gate.Verdict) gate.Verdict {
	frozen := *verdict
	frozen.Requirements = copyEach(verdict.Requirements, freezeRequirement)
	frozen.Evidence = copyEach(verdict.Evidence, freezeEvidence)
	frozen.Notes = copyEach(verdict.Notes, freezeReason)
	frozen.Tests = freezeTests(verdict.Tests)
	frozen.Exemptions = copyEach(verdict.Exemptions, func(exemption *gate.Exemption) { freezeReason(&exemption.Reason) })
	frozen.Blockers = copyEach(verdict.Blockers, func(blocker *gate.Blocker) {
		blocker.FrozenRemedy = Remedy(*blocker)
		freezeReason(&blocker.Reason)
	})
	frozen.Contradictions = copyEach(verdict.Contradictions, func(found *gate.Contradiction) {
		freezeEvidence(&found.Claim)
		freezeEvidence(&found.Seen)
	})
	return frozen
}

func freezeRequirement(requirement *gate.Requirement) {
	requirement.Origins = copyEach(requirement.Origins, freezeReason)
	requirement.Note = copyEach(requirement.Note, freezeReason)
	requirement.Evidence = copyEach(requirement.Evidence, freezeEvidence)
}

func freezeEvidence(record *gate.Evidence) {
	freezeReason(&record.Detail)
	freezeReason(&record.Reason)
	freezeReason(&record.UnavailableReason)
	freezeReason(&record.NotCounted)
}

func freezeReason(reason **gate.Reason) { *reason = gate.Quote(Say(*reason)) }

func copyEach[S ~[]T, T any](items S, change func(*T)) S {
	copied := slices.Clone(items)
	for i := range copied {
		change(&copied[i])
	}
	return copied
}

// is reports whether a reason has a code, or had it before it was frozen. The code's wording must mention no values.
func is(reason *gate.Reason, code gate.ReasonCode) bool {
	wasFrozen := reason.Is(gate.Quoted) && reason.Name == allWordings[code].text
	return reason.Is(code) || wasFrozen
}

// failing is Evidence.Fails for a record that may be frozen.
func failing(record *gate.Evidence) bool {
	return record.Fails() || is(record.Reason, gate.SkippedAfterFailure) || is(record.Reason, gate.SkippedAfterCancellation)
}
