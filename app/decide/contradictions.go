package decide

import (
	"slices"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// PastCommit is a commit that a mission has left, with what tokens sent about it.
type PastCommit struct {
	*Commit
	Entries []fact.Entry
}

// pastContradictions lists the false claims that a later report or a push has replaced, newest first.
// verdict holds those that still stand.
func (f *Facts) pastContradictions(verdict *gate.Verdict) []gate.Contradiction {
	type claimKey struct {
		commit        gate.SHA
		issuer, label string
	}
	listed := map[claimKey]bool{}
	isNew := func(claim *gate.Evidence) bool {
		key := claimKey{claim.Commit, claim.Issuer, claim.Label}
		seen := listed[key]
		listed[key] = true
		return !seen
	}
	for i := range verdict.Contradictions {
		isNew(&verdict.Contradictions[i].Claim)
	}
	var found []gate.Contradiction
	add := func(evidence []gate.Evidence, entries []fact.Entry) {
		for _, each := range f.falseClaims(evidence, entries) {
			if isNew(&each.Claim) {
				each.Claim.Standing = gate.Superseded
				found = append(found, each)
			}
		}
	}
	add(verdict.Evidence, f.Entries)
	for _, past := range f.Past {
		add(CIEvidence(past.Commit, f.Pull.Number, f.Pull.Author), past.Entries)
	}
	return found
}

// falseClaims lists every pass among one commit's entries that stood at some moment when CI had seen the same kind fail.
// An agent that takes a claim back before CI fails has only corrected itself.
func (f *Facts) falseClaims(evidence []gate.Evidence, entries []fact.Entry) []gate.Contradiction {
	if len(entries) == 0 {
		return nil
	}
	failures := gate.FailuresByKind(evidence)
	if len(failures) == 0 {
		return nil
	}
	type slot struct{ issuer, label string }
	replacedAt := map[slot]time.Time{}
	var found []gate.Contradiction
	for _, entry := range slices.Backward(entries) {
		endsStage := entry.Completion != nil && entry.Completion.Terminal
		if entry.Report == nil && !endsStage {
			continue
		}
		claim := Report(f.Repo, f.Pull.Number, entry)
		key := slot{claim.Issuer, claim.Label}
		until, replaced := replacedAt[key]
		replacedAt[key] = entry.At
		seen := failures[claim.Kind]
		if seen == nil || claim.Status != gate.Passed {
			continue
		}
		if !replaced || !until.Before(seen.At) {
			found = append(found, gate.Contradiction{Claim: claim, Seen: *seen})
		}
	}
	return found
}
