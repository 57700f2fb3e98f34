// Package audit answers an auditor or a deployment from the chains of records: it exports them, verifies an export
// offline, lists the exceptions of a period, and says whether a range of commits was gated.
package audit

import (
	"context"
	"time"

	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/app/store"
)

// Summary says what an export holds.
type Summary struct {
	Selection
	ExportedAt time.Time `json:"exported_at"`
	Records    int       `json:"records"`
	// PastShutGate counts the changes that the gate had not passed, and Overridden those that a person waived.
	PastShutGate int `json:"past_shut_gate"`
	Overridden   int `json:"overridden"`
	// Gaps are the breaks that the chains had in the database. With any, the export does not verify.
	Gaps []Gap `json:"gaps,omitempty"`
}

func (s *Summary) count(sealed *record.Sealed) {
	s.Records++
	if sealed.PastShutGate && sealed.Continues == 0 {
		s.PastShutGate++
	}
	if sealed.Decided != nil && len(sealed.Decided.Verdict.Overrides()) > 0 {
		s.Overridden++
	}
}

// Format writes records in one form.
type Format interface {
	write(*record.Sealed) error
	finish(Summary) error
}

// Export writes the selected records, by repository and then in the order of its chain.
func Export(ctx context.Context, facts *store.Store, selection Selection, keys Keys, format Format) (Summary, error) {
	summary := Summary{Selection: selection, ExportedAt: facts.Now().UTC().Truncate(time.Second)}
	repos, err := selection.repos(ctx, facts)
	if err != nil {
		return summary, err
	}
	for _, repo := range repos {
		chain := newWalk(facts, repo, keys)
		if err := chain.run(ctx, selection, func(sealed *record.Sealed) error {
			summary.count(sealed)
			return format.write(sealed)
		}); err != nil {
			return summary, err
		}
		summary.Gaps = append(summary.Gaps, chain.gaps...)
	}
	return summary, format.finish(summary)
}
