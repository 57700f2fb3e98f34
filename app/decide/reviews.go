package decide

import (
	"cmp"
	"slices"
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// reviews turns approvals and explicit attestations into evidence, and standing requests for changes into blockers.
func (r *reviewers) reviews() ([]gate.Evidence, []gate.Blocker) {
	reviews := slices.SortedFunc(slices.Values(r.Reviews), func(a, b fact.Review) int {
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
			evidence = append(evidence, r.approval(review, last)...)
			continue
		}
		if review.ID != last.ID {
			continue
		}
		// Until it is known whether they can write the gate is shut, but not failed: a failure would empty a merge queue.
		permission, known := r.reviewer(review)
		r.objectorUnknown = r.objectorUnknown || !known
		if permission.CanWrite() {
			code := gate.ChangesRequestedHere
			if review.Commit != r.SHA {
				code = gate.ChangesRequestedEarlier
			}
			blockers = append(blockers, gate.Blocker{
				Type: gate.ChangesRequested, Reason: &gate.Reason{Code: code, Name: review.Author.Login},
			})
		}
	}
	evidence = append(evidence, r.attestations(reviews)...)
	for i := range evidence {
		if evidence[i].Counted() || evidence[i].Since != nil {
			r.signers = append(r.signers, gate.Account{Login: evidence[i].Issuer})
		}
	}
	return evidence, blockers
}

func (r *reviewers) reviewer(review fact.Review) (fact.Permission, bool) {
	permission, known := r.reading.Reviewers[review.ID]
	if !known && review.State == fact.ChangesRequested && fact.Believed(fact.Missing, review.SubmittedAt.Time(), r.Now) {
		// It stands though reads do not show it, so its author's access is asked for by name.
		return r.permission(review.Author), r.Reading != nil && r.Reading.Access[strings.ToLower(review.Author.Login)] != ""
	}
	r.incomplete = r.incomplete || !known
	return permission, known
}

func (r *reviewers) signature(who gate.Account, kind gate.Kind, commit gate.SHA) gate.Evidence {
	return gate.Evidence{
		Kind: kind, Label: who.Login, Source: gate.Attested, Status: gate.Passed, Standing: gate.Current,
		Provenance: gate.Provenance{Repository: r.Repo.FullName(), PullRequest: r.Pull.Number, Commit: commit, Issuer: who.Login},
	}
}

// approval judges one approval, given its author's latest review.
func (r *reviewers) approval(review, latest fact.Review) []gate.Evidence {
	record := r.signature(review.Author, gate.HumanReview, review.Commit)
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
		r.judgeApproval(review, &record)
	}
	mayCount := record.Counted() || record.Since != nil
	if mayCount && len(r.rules.Reviews.Security) > 0 && r.roster.Includes(r.rules.Reviews.Security, review.Author.Login) == gate.Yes {
		security := record
		security.Kind = gate.SecurityReview
		return []gate.Evidence{record, security}
	}
	return []gate.Evidence{record}
}

func (r *reviewers) judgeApproval(review fact.Review, record *gate.Evidence) {
	// GitHub moves an approval to a new head, so only its webhook or its time shows which commit it was of.
	commitIsCertain := review.Witnessed || review.SubmittedAt > r.Reading.Arrival(r.Pull.Number)
	switch {
	case review.Commit == r.SHA && commitIsCertain:
		record.NotCounted = r.unseen(review.Base)
	case r.carriesOver(review):
		record.Detail = &gate.Reason{Code: gate.CarriedOver, Commit: review.Commit}
	case review.Commit == r.SHA || review.Commit == "":
		record.NotCounted = gate.Because(gate.PerhapsGivenBeforePush)
	default:
		record.NotCounted = &gate.Reason{Code: gate.GivenBeforePush, Commit: review.Commit}
	}
	if record.NotCounted != nil {
		record.Standing, record.Since = gate.Superseded, r.sinceApproval(review)
		return
	}
	record.NotCounted = cmp.Or(r.impersonal(review.Author), r.dependent(review.Author))
	if record.NotCounted != nil {
		return
	}
	if permission, known := r.reviewer(review); !known {
		record.NotCounted = gate.Because(gate.ReviewUnconfirmed)
	} else if !permission.CanWrite() {
		record.NotCounted = gate.Because(gate.NoWriteAccess)
	}
}

// unseen says why a signature given on this head against base no longer covers the change, or is nil.
func (r *reviewers) unseen(base string) *gate.Reason {
	if base == r.Pull.BaseRef {
		return nil
	}
	why := gate.Because(gate.BaseChanged)
	seen := r.Seen[fact.DiffKey{Number: r.Pull.Number, Head: r.SHA, BaseRef: base}]
	if seen == nil || !r.Diff.ListsEveryCommit() {
		return why
	}
	known := make(map[gate.SHA]bool, len(seen.Commits))
	for _, commit := range seen.Commits {
		known[commit.SHA] = true
	}
	if slices.ContainsFunc(r.Diff.Commits, func(commit gate.Commit) bool { return !known[commit.SHA] }) {
		return why
	}
	return nil
}

// carriesOver reports whether an approval of an earlier commit was given on exactly the diff of today.
func (r *reviewers) carriesOver(review fact.Review) bool {
	if !r.rules.Reviews.KeepIfUnchanged || review.Commit == r.SHA {
		return false
	}
	seen := r.Seen[fact.DiffKey{Number: r.Pull.Number, Head: review.Commit, BaseRef: review.Base}]
	sameDiff := seen != nil && seen.Patches != "" && seen.Patches == r.Diff.Patches
	if !sameDiff {
		return false
	}
	return review.Witnessed || review.SubmittedAt > seen.ArrivedAt
}

// attestations judges the explicit signatures on this commit.
func (r *reviewers) attestations(reviews []fact.Review) []gate.Evidence {
	var evidence []gate.Evidence
	for i, entry := range r.Entries {
		if entry.Attestation == nil || entry.Attestation.Withdrawn {
			continue
		}
		record := r.signature(entry.By, entry.Attestation.Kind, entry.Commit)
		record.At, record.Detail = entry.At, gate.Quote(entry.Attestation.Note)
		later := r.Entries[i+1:]
		next := slices.IndexFunc(later, func(other fact.Entry) bool {
			return other.Attestation != nil && other.Attestation.Kind == record.Kind && other.By.Is(entry.By)
		})
		objected := slices.ContainsFunc(reviews, func(review fact.Review) bool {
			return review.State != fact.Approved && review.Author.Is(entry.By) && review.SubmittedAt >= fact.At(entry.At)
		})
		switch unseen := r.unseen(entry.Attestation.Base); {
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
			record.NotCounted, record.SelfSigned = r.refusal(entry.By, record.Kind)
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
		carried := head != f.SHA && f.Policy != nil && f.inForce().Policy.comparesDiffs()
		retargeted := head == f.SHA && base != f.Pull.BaseRef
		needed := carried || retargeted
		if needed && !slices.Contains(keys, key) {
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
