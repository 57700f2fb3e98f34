package store

import (
	"context"
	"math"
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/gate"
)

// fate is what the purge does with a mission.
type fate string

const (
	kept      fate = "kept"
	deleted   fate = "deleted"
	abandoned fate = "abandoned"
	trimmed   fate = "trimmed"
)

// fateOf works out the fate of the mission m. One whose pull request has just moved may be about to open again.
const fateOf = `CASE
	WHEN ` + retired + ` THEN 'deleted'
	WHEN m.state IN ('shipped', 'abandoned') THEN CASE WHEN m.changed_at < :expired
		AND NOT EXISTS (SELECT 1 FROM pulls p WHERE p.repo_id = :repo AND p.number = m.number
			AND (p.state = 'open' OR p.state = 'closed' AND p.settled_at >= :stray))
		THEN 'deleted' ELSE 'kept' END
	WHEN m.number = 0 AND m.changed_at < :expired
		AND NOT EXISTS (SELECT 1 FROM entries e WHERE e.mission_id = m.id AND e.at >= :expired) THEN 'abandoned'
	WHEN EXISTS (SELECT 1 FROM entries e WHERE e.mission_id = m.id AND e.at < :expired)
		OR EXISTS (SELECT 1 FROM mission_commits c WHERE c.mission_id = m.id AND c.sha <> m.sha AND c.at < :expired) THEN 'trimmed'
	ELSE 'kept' END`

type fatedMission struct {
	ID        fact.MissionID `db:"id"`
	CreatedAt int64          `db:"created_at"`
	Fate      fate           `db:"fate"`
}

// missions walks those that began before retention ends; a younger one holds nothing that has expired.
func (p *purge) missions(ctx context.Context, b bounds) error {
	for b.After, b.Key = int64(math.MinInt64), ""; ; {
		var page []fatedMission
		young := ` AND m.created_at < :expired`
		if b.Retired == 1 {
			young = ""
		}
		if err := b.list(p.read(ctx), &page, `SELECT m.id, m.created_at, `+fateOf+` AS fate FROM missions m
			WHERE m.repo_id = :repo AND (m.created_at, m.id) > (:after, :key)`+young+`
			ORDER BY m.created_at, m.id LIMIT :page`); err != nil || len(page) == 0 {
			return err
		}
		b.After, b.Key = page[len(page)-1].CreatedAt, page[len(page)-1].ID
		unwanted := slices.DeleteFunc(page, func(m fatedMission) bool { return m.Fate == kept })
		if err := inTurns(ctx, p, b.Repo, unwanted, func(t *tx, m fatedMission) (Purged, error) {
			return t.purgeMission(b, m.ID)
		}); err != nil {
			return err
		}
	}
}

func (t *tx) purgeMission(b bounds, id fact.MissionID) (did Purged, err error) {
	b.Key = id
	var now []fate
	if err := b.list(t.session, &now, `SELECT `+fateOf+` FROM missions m WHERE m.id = :key`); err != nil || len(now) == 0 {
		return did, err
	}
	switch now[0] {
	case deleted:
		did.Missions = 1
		did.Rows, err = b.exec(t,
			`DELETE FROM impacts WHERE mission_id = :key`,
			`DELETE FROM entries WHERE mission_id = :key`,
			`DELETE FROM clauses WHERE mission_id = :key`,
			`DELETE FROM mission_commits WHERE mission_id = :key`,
			`DELETE FROM decisions WHERE mission_id = :key`, `DELETE FROM missions WHERE id = :key`)
	case abandoned:
		did.Abandoned, err = 1, t.abandon(b.Repo, id)
	case trimmed:
		did.Rows, err = t.trim(b, id)
	case kept:
	}
	return did, err
}

// abandon ends a mission that never got a pull request. Its retention runs from now, as for any that ends.
func (t *tx) abandon(repo fact.RepoID, id fact.MissionID) error {
	if err := t.do(`UPDATE missions SET state = ?, changed_at = ?,
		attention = '', disposition = '', urgency = 0, body = '' WHERE id = ?`, gate.Abandoned, t.millis(), id); err != nil {
		return err
	}
	return t.mark(MissionKey(fact.Mission{ID: id, Repo: repo}), markAt(queue.Backfill, queue.Pending{}))
}

// trim deletes an open mission's expired evidence where that is superseded: by a push, or by a later report under the same label.
// A report on a commit that has not been the mission's yet may still come to count, and stays.
func (t *tx) trim(b bounds, id fact.MissionID) (int64, error) {
	const left = `mission_id = :key AND sha <> (SELECT sha FROM missions WHERE id = :key) AND at < :expired`
	rows, err := b.exec(t,
		`DELETE FROM entries WHERE `+left+` AND (sha = '' OR sha IN (SELECT sha FROM mission_commits WHERE mission_id = :key))`,
		`DELETE FROM mission_commits AS c WHERE `+left+`
			AND NOT EXISTS (SELECT 1 FROM entries e WHERE e.mission_id = :key AND e.sha = c.sha)
			AND NOT EXISTS (SELECT 1 FROM facts f WHERE f.repo_id = :repo AND f.subject = c.sha AND f.seen_at >= :expired)`)
	if err != nil {
		return 0, err
	}
	var entries []struct {
		ID   int64  `db:"id"`
		At   int64  `db:"at"`
		Data string `db:"data"`
	}
	if err := t.list(&entries, `SELECT id, at, data FROM entries
		WHERE mission_id = ? AND sha = (SELECT sha FROM missions WHERE id = ?) ORDER BY id DESC`, id, id); err != nil {
		return 0, err
	}
	replaced := map[[2]string]bool{}
	for _, row := range entries {
		var entry fact.Entry
		if err := decode(row.Data, &entry); err != nil {
			return 0, err
		}
		if entry.Report == nil {
			continue
		}
		slot := [2]string{entry.Issuer, entry.Report.Label}
		if replaced[slot] && row.At < b.Expired {
			if err := t.do(`DELETE FROM entries WHERE id = ?`, row.ID); err != nil {
				return 0, err
			}
			rows++
		}
		replaced[slot] = true
	}
	return rows, nil
}
