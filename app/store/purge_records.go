package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/madebook/madebook/app/fact"
)

// recordsPerTurn keeps one deletion short, since records are large.
const recordsPerTurn = 20

type datedRecord struct {
	Sequence int64 `db:"sequence"`
	MergedAt int64 `db:"merged_at"`
}

// records shortens a repository's chain from its start. An expired record stays for as long as one before it does.
func (p *purge) records(ctx context.Context, b bounds) error {
	if err := p.derived(ctx, b); err != nil {
		return err
	}
	if b.Retired == 1 {
		if err := p.run(ctx, b,
			`DELETE FROM branches WHERE repo_id = :repo AND `+retired,
			`DELETE FROM branch_commits WHERE repo_id = :repo AND sequence = 0 AND `+retired,
		); err != nil {
			return err
		}
	}
	for {
		var page []datedRecord
		if err := b.list(p.read(ctx), &page, `SELECT sequence, merged_at FROM merge_records
			WHERE repo_id = :repo AND sequence > 0 ORDER BY sequence LIMIT :page`); err != nil {
			return err
		}
		if kept := slices.IndexFunc(page, func(row datedRecord) bool { return row.MergedAt >= b.Expired }); kept >= 0 {
			page = page[:kept]
		}
		turns := slices.Collect(slices.Chunk(page, recordsPerTurn))
		if err := inTurns(ctx, p, b.Repo, turns, func(t *tx, expired []datedRecord) (Purged, error) {
			return t.shortenChain(b.Repo, expired)
		}); err != nil || len(page) < purgePage {
			return err
		}
	}
}

func (t *tx) shortenChain(repo fact.RepoID, expired []datedRecord) (Purged, error) {
	through, latest := expired[len(expired)-1].Sequence, int64(0)
	for _, row := range expired {
		latest = max(latest, row.MergedAt)
	}
	rows, err := t.exec(`DELETE FROM merge_records WHERE repo_id = ? AND sequence BETWEEN 1 AND ?`, repo, through)
	if err != nil {
		return Purged{}, err
	}
	return Purged{Rows: rows}, cmp.Or(
		t.do(`DELETE FROM branch_commits WHERE repo_id = ? AND sequence BETWEEN 1 AND ?`, repo, through),
		t.do(`UPDATE chains SET first_sequence = ? WHERE repo_id = ? AND first_sequence <= ?`, through+1, repo, through),
		t.do(`UPDATE repos SET purged_through = ? WHERE id = ? AND purged_through < ?`, latest, repo, latest),
	)
}

// recordPurged reports whether a merge is so old that its record may have been purged.
func (t *tx) recordPurged(repo fact.RepoID, record fact.MergeRecord) (bool, error) {
	var through int64
	err := t.get(&through, `SELECT COALESCE(MAX(purged_through), 0) FROM repos WHERE id = ?`, repo)
	return record.Decided == nil && through != 0 && record.MergedAt.UnixMilli() <= through, err
}
