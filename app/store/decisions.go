package store

import (
	"context"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// MissionResult is what a run made of one mission.
type MissionResult struct {
	ID   fact.MissionID
	Repo fact.RepoID
	// Number and Commit are as the run saw them. If the mission has moved on since, or has been given up, the result is dropped.
	Number  int
	Commit  gate.SHA
	Summary fact.Summary
	// Decided is set when the published verdict changed.
	Decided *fact.Decided
	// Merge is set once the pull request has merged. The store adds the verdict that stood then.
	Merge *fact.MergeRecord
}

func (t *tx) saveMissionResult(result MissionResult) error {
	summary := result.Summary
	current, err := t.exec(`UPDATE missions SET state = ?, outcome = ?, headline = ?, attention = ?, disposition = ?, body = ?,
			preview = ?, author = ?, asked = ?, excluded = ?,
			changed_at = CASE WHEN state = ? AND urgency = ? THEN changed_at ELSE ? END, urgency = ?
		WHERE id = ? AND number = CAST(? AS BIGINT) AND sha = ? AND (number > 0 OR state <> 'abandoned')`,
		summary.State, summary.Outcome, text(summary.Headline), summary.Attention.Type, summary.Attention.Disposition, text(summary.Attention.Body),
		flag(summary.Attention.Preview), text(summary.Author), text(string(summary.Reviewers.Asked)), text(string(summary.Reviewers.Excluded)),
		summary.State, summary.Attention.Urgency, t.millis(), summary.Attention.Urgency, result.ID, result.Number, result.Commit)
	if err != nil || current == 0 {
		return err
	}
	if result.Decided != nil {
		err = t.do(`INSERT INTO decisions (mission_id, green, data) VALUES (?, ?, ?) ON CONFLICT (mission_id, green) DO UPDATE SET data = excluded.data`,
			result.ID, flag(result.Decided.Check == gate.Success), encode(result.Decided))
	}
	if err != nil || result.Merge == nil {
		return err
	}
	return t.freeze(result.Repo, *result.Merge)
}

// freeze completes a merge record with the verdict that stood at the merge.
func (t *tx) freeze(repo fact.RepoID, record fact.MergeRecord) error {
	decisions, err := listJSON[*fact.Decided](t.session, `SELECT data FROM decisions WHERE mission_id = ?`, record.Mission)
	if err != nil {
		return err
	}
	record.Decided = record.StoodAt(decisions)
	record.PastShutGate = record.Decided == nil || record.Decided.Check != gate.Success
	// A late webhook about a merge whose record has been purged must not write a new one that calls it unchecked.
	if purged, err := t.recordPurged(repo, record); err != nil || purged {
		return err
	}
	if err := t.do(`INSERT INTO merge_records (mission_id, repo_id, merged_at, data) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		record.Mission, repo, record.MergedAt.UnixMilli(), encode(record)); err != nil {
		return err
	}
	return t.do(`DELETE FROM decisions WHERE mission_id = ?`, record.Mission)
}

// MergeRecord loads what was frozen when a mission's pull request merged.
func (s *Store) MergeRecord(ctx context.Context, mission fact.MissionID) (fact.MergeRecord, error) {
	return only(listJSON[fact.MergeRecord](s.read(ctx), `SELECT data FROM merge_records WHERE mission_id = ?`, mission))
}
