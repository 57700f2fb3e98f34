package decide

import (
	"cmp"
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// reviews turns approvals and explicit attestations into evidence, and standing requests for changes into blockers.
func (p *panel) reviews() ([]gate.Evidence, []gate.Blocker) {
	reviews := slices.SortedFunc(slices.Values(p.Reviews), func(a, b fact.Review) int {
		return cmp.Or(cmp.Compare(a.SubmittedAt, b.SubmittedAt), cmp.Compare(a.ID, b.ID))
	})
	latest := map[int64]fact.Review{}
	for _, review := range reviews {
		latest[review.Author.ID] = review
	}

	var evidence []gate.Evidence
	var blockers []gate.Blocker
	for _, review := range reviews {
		last := latest[review.Author.ID]
		if review.State != fact.ChangesRequested {
			evidence = append(evidence, p.approval(review, last)...)
			continue
		}
		if review.ID != last.ID {
			continue
		}
		// Until it is known whether they can write the gate is shut, but not failed: a failure would empty a merge queue.
		permission, known := p.reviewer(review)
		p.objectorUnknown = p.objectorUnknown || !known
		if permission.CanWrite() {
			code := gate.ChangesRequestedHere
			if review.Commit != p.SHA {
				code = gate.ChangesRequestedEarlier
			}
			blockers = append(blockers, gate.Blocker{
				Type: gate.ChangesRequested, Reason: &gate.Reason{Code: code, Name: review.Author.Login},
			})
		}
	}
	return append(evidence, p.attestations(reviews)...), blockers
}

func (p *panel) reviewer(review fact.Review) (fact.Permission, bool) {
	permission, known := p.reading.Reviewers[review.ID]
	p.incomplete = p.incomplete || !known
	return permission, known
}

func (p *panel) signature(who gate.Account, kind gate.Kind, commit gate.SHA) gate.Evidence {
	return gate.Evidence{
		Kind: kind, Label: who.Login, Source: gate.Attested, Status: gate.Passed, Standing: gate.Current,
		Provenance: gate.Provenance{Repository: p.Repo.FullName(), PullRequest: p.Pull.Number, Commit: commit, Issuer: who.Login},
	}
}

// approval judges one approval, given its author's latest review.
func (p *panel) approval(review, latest fact.Review) []gate.Evidence {
	record := p.signature(review.Author, gate.HumanReview, review.Commit)
	record.ArtifactURL, record.At = review.URL, review.SubmittedAt.Time()
	switch {
	case review.State == fact.Dismissed:
		record.Standing, record.NotCounted = gate.Revoked, gate.Because(gate.ReviewDismissed)
	case latest.State == fact.ChangesRequested:
		record.Standing, record.NotCounted = gate.Revoked, gate.Because(gate.LaterRequestedChanges)
	case latest.State == fact.Dismissed:
		record.Standing, record.NotCounted = gate.Revoked, gate.Because(gate.LaterReviewDismissed)
	case latest.ID != review.ID:
		record.Standing, record.NotCounted = gate.Superseded, gate.Because(gate.ReviewedAgain)
	default:
		p.judgeApproval(review, &record)
	}
	if record.Counted() && len(p.rules.Reviews.Security) > 0 && p.roster.Includes(p.rules.Reviews.Security, review.Author.Login) == gate.Yes {
		security := record
		security.Kind = gate.SecurityReview
		return []gate.Evidence{record, security}
	}
	return []gate.Evidence{record}
}

func (p *panel) judgeApproval(review fact.Review, record *gate.Evidence) {
	switch {
	case review.Commit == p.SHA && (review.Witnessed || review.SubmittedAt > p.Reading.Arrival(p.Pull.Number)):
		record.NotCounted = p.unseen(review.Base)
	case p.carriesOver(review):
		record.Detail = &gate.Reason{Code: gate.CarriedOver, Commit: review.Commit}
	case review.Commit == p.SHA || review.Commit == "":
		record.NotCounted = gate.Because(gate.PerhapsGivenBeforePush)
	default:
		record.NotCounted = &gate.Reason{Code: gate.GivenBeforePush, Commit: review.Commit}
	}
	if record.NotCounted != nil {
		record.Standing = gate.Superseded
		return
	}
	record.NotCounted = cmp.Or(p.impersonal(review.Author), p.dependent(review.Author))
	if record.NotCounted != nil {
		return
	}
	if permission, known := p.reviewer(review); !known {
		record.NotCounted = gate.Because(gate.ReviewUnconfirmed)
	} else if !permission.CanWrite() {
		record.NotCounted = gate.Because(gate.NoWriteAccess)
	}
}

// unseen says why a signature given on this head against base no longer covers the change, or is nil.
func (p *panel) unseen(base string) *gate.Reason {
	if base == p.Pull.BaseRef {
		return nil
	}
	why := gate.Because(gate.BaseChanged)
	seen := p.Seen[fact.DiffKey{Number: p.Pull.Number, Head: p.SHA, BaseRef: base}]
	if seen == nil || len(p.Diff.Commits) < p.Diff.Size.Commits {
		return why
	}
	known := make(map[gate.SHA]bool, len(seen.Commits))
	for _, commit := range seen.Commits {
		known[commit.SHA] = true
	}
	if slices.ContainsFunc(p.Diff.Commits, func(commit gate.Commit) bool { return !known[commit.SHA] }) {
		return why
	}
	return nil
}

// carriesOver reports whether an approval of an earlier commit was given on exactly the diff of today.
func (p *panel) carriesOver(review fact.Review) bool {
	if !p.rules.Reviews.KeepIfUnchanged || review.Commit == p.SHA {
		return false
	}
	seen := p.Seen[fact.DiffKey{Number: p.Pull.Number, Head: review.Commit, BaseRef: review.Base}]
	sameDiff := seen != nil && seen.Patches != "" && seen.Patches == p.Diff.Patches
	return sameDiff && (review.Witnessed || review.SubmittedAt > seen.ArrivedAt)
}

// attestations judges the explicit signatures on this commit.
func (p *panel) attestations(reviews []fact.Review) []gate.Evidence {
	var evidence []gate.Evidence
	for i, entry := range p.Entries {
		if entry.Attestation == nil || entry.Attestation.Withdrawn {
			continue
		}
		record := p.signature(entry.By, entry.Attestation.Kind, entry.Commit)
		record.At, record.Detail = entry.At, gate.Quote(entry.Attestation.Note)
		later := p.Entries[i+1:]
		next := slices.IndexFunc(later, func(other fact.Entry) bool {
			return other.Attestation != nil && other.Attestation.Kind == record.Kind && other.By.Is(entry.By)
		})
		objected := slices.ContainsFunc(reviews, func(review fact.Review) bool {
			return review.State != fact.Approved && review.Author.Is(entry.By) && review.SubmittedAt >= fact.At(entry.At)
		})
		switch unseen := p.unseen(entry.Attestation.Base); {
		case next >= 0 && later[next].Attestation.Restored:
			record.Standing, record.NotCounted = gate.Revoked, gate.Because(gate.RestoredFromBackup)
		case next >= 0 && later[next].Attestation.Withdrawn:
			record.Standing, record.NotCounted = gate.Revoked, gate.Because(gate.AttestationWithdrawn)
		case next >= 0:
			record.Standing, record.NotCounted = gate.Superseded, gate.Because(gate.AttestedAgain)
		case objected:
			record.Standing, record.NotCounted = gate.Revoked, gate.Because(gate.LaterObjected)
		case unseen != nil:
			record.Standing, record.NotCounted = gate.Superseded, unseen
		default:
			record.NotCounted, record.SelfSigned = p.refusal(entry.By, record.Kind)
		}
		evidence = append(evidence, record)
	}
	return evidence
}

// SeenDiffs lists the diffs, other than the current one, that Seen must hold for the reviews and attestations to be judged.
func (f *Facts) SeenDiffs() []fact.DiffKey {
	var keys []fact.DiffKey
	add := func(head gate.SHA, base string) {
		key := fact.DiffKey{Number: f.Pull.Number, Head: head, BaseRef: base}
		carried := head != f.SHA && f.Policy != nil && f.Policy.Rules.Reviews.KeepIfUnchanged
		retargeted := head == f.SHA && base != f.Pull.BaseRef
		if (carried || retargeted) && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	for _, review := range f.Reviews {
		if review.State == fact.Approved {
			add(review.Commit, review.Base)
		}
	}
	for _, entry := range f.Entries {
		if entry.Attestation != nil {
			add(entry.Commit, entry.Attestation.Base)
		}
	}
	return keys
}
