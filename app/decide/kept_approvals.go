package decide

import (
	"cmp"
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// sinceApproval says how the change differs from the one that an approval of an earlier commit was given on.
// It is nil where the approval would not count anyway, or where either diff is not known in full.
func (r *reviewers) sinceApproval(review fact.Review) *gate.SinceApproval {
	seen := r.Seen[fact.DiffKey{Number: r.Pull.Number, Head: review.Commit, BaseRef: review.Base}]
	if !r.Policy.keepsApprovals || review.Commit == r.SHA || seen == nil {
		return nil
	}
	// GitHub moves an approval to a new head, so only its webhook or its time shows which commit it was of.
	commitIsCertain := review.Witnessed || review.SubmittedAt > seen.ArrivedAt
	if !commitIsCertain || cmp.Or(r.impersonal(review.Author), r.dependent(review.Author)) != nil {
		return nil
	}
	changed, known := r.Diff.ChangedSince(&seen.Diff)
	if permission, _ := r.reviewer(review); !known || !permission.CanWrite() {
		return nil
	}
	return &gate.SinceApproval{Changed: gate.NewFiles(changed, slices.Concat(seen.Submodules, r.Diff.Submodules)...)}
}
