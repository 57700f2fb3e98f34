package store

import (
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
	Hold    fact.Hold
	// GatedBranch is a protected branch that the pull request aims at, whose history is followed from now on.
	GatedBranch string
	// Merge is set once the pull request has merged.
	Merge *Merge
}

func (t *tx) saveMissionResult(result MissionResult) error {
	summary := result.Summary
	current, err := t.exec(`UPDATE missions SET state = ?, outcome = ?, headline = ?, attention = ?, disposition = ?, body = ?,
			preview = ?, author = ?, asked = ?, excluded = ?,
			changed_at = CASE WHEN state = ? AND urgency = ? THEN changed_at ELSE ? END, urgency = ?
		WHERE id = ? AND number = CAST(? AS BIGINT) AND sha = ? AND (number > 0 OR state <> 'abandoned')`,
		summary.State, summary.Outcome, text(summary.Headline),
		summary.Attention.Type, summary.Attention.Disposition, text(summary.Attention.Body),
		flag(summary.Attention.Preview), text(summary.Author), text(string(summary.Reviewers.Asked)), text(string(summary.Reviewers.Excluded)),
		summary.State, summary.Attention.Urgency, t.millis(), summary.Attention.Urgency, result.ID, result.Number, result.Commit)
	if err != nil || current == 0 {
		return err
	}
	if result.Decided != nil {
		err = t.do(`INSERT INTO decisions (mission_id, green, data) VALUES (?, ?, ?)
			ON CONFLICT (mission_id, green) DO UPDATE SET data = excluded.data`,
			result.ID, flag(result.Decided.Check == gate.Success), encode(result.Decided))
	}
	if err == nil && result.GatedBranch != "" {
		err = t.gateBranch(result.Repo, result.GatedBranch, t.now)
	}
	if err == nil {
		err = t.noticeMission(result)
	}
	switch {
	case err != nil:
		return err
	case result.Merge != nil:
		return t.freeze(result.Repo, result.Merge)
	default:
		return t.saveHold(result.ID, result.Hold, t.now)
	}
}
