package servertest

import (
	"context"
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// Records loads a repository's whole chain.
func Records(ctx context.Context, facts *store.Store, repo *sandbox.Repo) ([]fact.MergeRecord, error) {
	var records []fact.MergeRecord
	for after := int64(0); ; {
		page, err := facts.RecordsAfter(ctx, fact.RepoID(repo.ID), after)
		if err != nil || len(page) == 0 {
			return records, err
		}
		for i := range page {
			records, after = append(records, page[i].MergeRecord), page[i].Sequence
		}
	}
}

// Covering picks the records that say that they put a commit on a branch.
func Covering(records []fact.MergeRecord, commit *sandbox.Commit) []fact.MergeRecord {
	sha := gate.SHA(commit.SHA)
	return slices.DeleteFunc(slices.Clone(records), func(record fact.MergeRecord) bool {
		mergedAs := record.Type == fact.MergeType && record.MergeCommit == sha
		return !mergedAs && !slices.Contains(record.Commits, sha)
	})
}
