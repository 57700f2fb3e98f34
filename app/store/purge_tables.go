package store

import (
	"context"
	"strings"
)

// retired holds for as long as a repository that is being cleared has not come back.
const retired = `(:retired = 1 AND EXISTS (SELECT 1 FROM repos r JOIN installations i ON i.id = r.installation_id
	WHERE r.id = :repo AND r.active * i.active = 0))`

// table says which rows of a repository can go. The purge walks the primary key, so that no table needs an index for it.
type table struct {
	name, key string
	// first sorts before every key.
	first any
	// unwanted is a condition on the row x. It writes {key} for x's key, so that it is worked out once where many rows share one.
	unwanted string
	// shared is set where it says nothing else of x.
	shared bool
	// along is deleted with the key's rows.
	along []string
}

const (
	// unclaimed holds for a commit that is no mission's, now or in its timeline.
	unclaimed = `NOT EXISTS (SELECT 1 FROM mission_commits c
		WHERE c.sha = {key} AND (SELECT m.repo_id FROM missions m WHERE m.id = c.mission_id) = :repo)`
	// forgotten holds for a commit that nothing stored leads to.
	forgotten = unclaimed + ` AND NOT EXISTS (SELECT 1 FROM work w WHERE w.repo_id = :repo AND w.name = {key})
		AND NOT EXISTS (SELECT 1 FROM pulls p WHERE p.repo_id = :repo AND p.head = {key})
		AND NOT EXISTS (SELECT 1 FROM dependents d WHERE d.repo_id = :repo AND d.sha = {key})`
)

// finishedWork is the work that has nothing left to do: no run is due, no write is in doubt,
// and no green check that never merged has yet to be shut.
// Without its webhook, a merge group is known to have merged only by being a pull request's merge commit.
var finishedWork = table{name: "work", key: "name", first: "", unwanted: `x.live = 0 AND x.lease = 0 AND x.ready_at = 0
	AND x.wanted = 0 AND x.unsure = 0
	AND x.finished_at < :stray AND x.shown <> 'in_progress' AND x.state NOT LIKE '%"unsure"%' AND ` + unclaimed + `
	AND NOT EXISTS (SELECT 1 FROM pulls p WHERE p.repo_id = :repo AND p.head = {key} AND p.state = 'open')
	AND (x.shown <> 'success'
		OR EXISTS (SELECT 1 FROM pulls p WHERE p.repo_id = :repo AND p.head = {key} AND p.state = 'merged')
		OR EXISTS (SELECT 1 FROM facts f WHERE f.repo_id = :repo AND f.subject = {key} AND f.type = 'group' AND (f.gist = 'merged'
			OR EXISTS (SELECT 1 FROM pulls p WHERE p.repo_id = :repo AND p.state = 'merged' AND p.data LIKE '%' || f.subject || '%'))))`}

// endedPulls go with their reviews. One stays while its head has a row of work, which needs to know how it ended.
var endedPulls = table{name: "pulls", key: "number", first: 0, unwanted: `x.state <> 'open' AND x.settled_at < :stray
	AND NOT EXISTS (SELECT 1 FROM missions m WHERE m.repo_id = :repo AND m.number = {key} AND m.number > 0)
	AND NOT EXISTS (SELECT 1 FROM work w WHERE w.repo_id = :repo AND w.name = x.head)`,
	along: []string{`DELETE FROM facts WHERE repo_id = :repo AND subject = '#' || CAST(CAST(:key AS BIGINT) AS TEXT)`}}

// commitFacts go all at once or not at all, since half of a commit's checks could pass where the whole would not.
var commitFacts = table{name: "facts", key: "subject", first: "", shared: true, unwanted: `{key} NOT LIKE '#%' AND ` + forgotten + `
	AND NOT EXISTS (SELECT 1 FROM facts f WHERE f.repo_id = :repo AND f.subject = {key} AND f.seen_at >= :stray)`}

// oldDiffs keeps those of a pull request's head, and those that its approvals were given on.
var oldDiffs = table{name: "diffs", key: "number", first: -1, unwanted: `x.seen_at < :stray AND CASE
	WHEN x.number = 0 THEN ` + strings.ReplaceAll(unclaimed, "{key}", "x.head") + `
	ELSE NOT EXISTS (SELECT 1 FROM pulls p WHERE p.repo_id = :repo AND p.number = x.number AND (p.head = x.head OR x.seen_at >= :expired
		OR EXISTS (SELECT 1 FROM facts f WHERE f.repo_id = :repo AND f.subject = '#' || CAST(x.number AS TEXT)
			AND f.gist = 'approved' AND f.data LIKE '%' || x.head || '%')))
	END`}

// litter is in the order of clearing: each table can keep rows of those after it.
var litter = []table{
	finishedWork,
	{name: "dependents", key: "name", first: "", shared: true,
		unwanted: `NOT EXISTS (SELECT 1 FROM work w WHERE w.repo_id = :repo AND w.name = {key})`},
	endedPulls,
	commitFacts,
	{name: "readings", key: "sha", first: "", unwanted: `x.read_at < :stray AND ` + forgotten},
	oldDiffs,
}

// clear deletes a table's unwanted rows in one repository.
func (p *purge) clear(ctx context.Context, b bounds, from table) error {
	unwanted := func(key string) string {
		if b.Retired == 1 {
			return retired
		}
		return strings.ReplaceAll(from.unwanted, "{key}", key)
	}
	after := ` FROM ` + from.name + ` x WHERE x.repo_id = :repo AND x.` + from.key + ` > :after`
	page := after + ` AND x.` + from.key + ` <= :key`
	if from.shared {
		page = ` FROM (SELECT DISTINCT x.` + from.key + page + `) x WHERE 1 = 1`
	}
	find := `SELECT DISTINCT x.` + from.key + page + ` AND ` + unwanted("x."+from.key)
	remove := `DELETE FROM ` + from.name + ` AS x WHERE x.repo_id = :repo AND x.` + from.key + ` = :key AND ` + unwanted(":key")

	for b.After = from.first; ; b.After = b.Key {
		var keys, found []any
		if err := b.list(p.read(ctx), &keys, `SELECT DISTINCT x.`+from.key+after+` ORDER BY 1 LIMIT :page`); err != nil || len(keys) == 0 {
			return err
		}
		b.Key = keys[len(keys)-1]
		if err := b.list(p.read(ctx), &found, find); err != nil {
			return err
		}
		if err := inTurns(ctx, p, b.Repo, found, func(t *tx, key any) (Purged, error) {
			one := b
			one.Key = key
			rows, err := one.exec(t, remove)
			if err != nil || rows == 0 {
				return Purged{}, err
			}
			more, err := one.exec(t, from.along...)
			return Purged{Rows: rows + more}, err
		}); err != nil || len(keys) < purgePage {
			return err
		}
	}
}
