package store

import (
	"context"
	"errors"
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/gate"
)

// Merge is a pull request's merge, ready to be recorded. The store adds the verdict that stood then.
type Merge struct {
	Draft fact.MergeRecord
	// Latest is the verdict on all that is stored now; nil if too little is.
	Latest *gate.Verdict
}

// NewMerge drafts the record of a merged pull request.
func NewMerge(repo fact.Repo, mission fact.MissionID, pull fact.Pull, made fact.Made) *Merge {
	return &Merge{Draft: fact.MergeRecord{
		Mission: mission, Repository: repo.FullName(), PullRequest: pull.Number, Title: pull.Title, Author: pull.Author,
		Base: pull.BaseRef, Head: pull.Head, MergeCommit: pull.MergeCommit, MergedBy: pull.MergedBy,
		MergedAt: pull.MergedAt.Time(), Chained: fact.Chained{Type: fact.MergeType, Made: made},
	}}
}

// freeze records a merge, unless it has a record or has had one.
func (t *tx) freeze(repo fact.RepoID, merge *Merge) error {
	draft := merge.Draft
	if _, err := t.missionSequence(draft.Mission); !errors.Is(err, ErrNotFound) {
		return err
	}
	if err := t.complete(repo, &draft, merge.Latest); err != nil {
		return err
	}
	// A late webhook about a merge whose record has been purged must not write a new one that calls it unchecked.
	if purged, err := t.recordPurged(repo, draft); err != nil || purged {
		return err
	}
	_, err := t.appendRecord(repo, draft)
	return err
}

// complete moves what was kept for a mission's record into it.
func (t *tx) complete(repo fact.RepoID, draft *fact.MergeRecord, latest *gate.Verdict) (err error) {
	known := record.Known{Latest: latest}
	known.Published, err = listJSON[*fact.Decided](t.session, `SELECT data FROM decisions WHERE mission_id = ?`, draft.Mission)
	if err != nil {
		return err
	}
	if known.TookBack, err = t.tookBack(repo, draft, latest); err != nil {
		return err
	}
	if draft.Held, err = t.timeHeld(draft.Mission, draft.MergedAt); err != nil {
		return err
	}
	record.Complete(draft, known)
	return t.do(`DELETE FROM decisions WHERE mission_id = ?`, draft.Mission)
}

// dateBeforeMerge dates the dismissals and objections that were heard ahead of a merge to before it. GitHub gives the
// merge's time in whole seconds and webhooks take a while, so by the clock alone they could seem to follow it.
func (t *tx) dateBeforeMerge(repo fact.RepoID, pull fact.Pull) error {
	if pull.MergedAt == 0 {
		return nil
	}
	before := pull.MergedAt.Time().UnixMilli() - 1
	return t.do(`UPDATE facts SET seen_at = ? WHERE repo_id = ? AND subject = ? AND gist <> 'approved' AND seen_at > ?`,
		before, repo, reviewsOf(pull.Number), before)
}

// tookBack names those who are known to have withdrawn a signature, or lost an approval, before a merge.
func (t *tx) tookBack(repo fact.RepoID, draft *fact.MergeRecord, latest *gate.Verdict) ([]string, error) {
	revoked := func(each gate.Evidence) bool { return each.Standing == gate.Revoked }
	if latest == nil || !slices.ContainsFunc(latest.Evidence, revoked) {
		return nil, nil
	}
	entries, entriesErr := listJSON[fact.Entry](t.session, `SELECT data FROM entries WHERE mission_id = ? AND sha = ? AND at < ?`,
		draft.Mission, draft.Head, record.Deadline(draft.MergedAt).UnixMilli())
	// A dismissal has no time but that of its arrival, as dateBeforeMerge corrects it.
	reviews, reviewsErr := listJSON[fact.Review](t.session, `SELECT data FROM facts
		WHERE repo_id = ? AND subject = ? AND gist <> 'approved' AND seen_at < ?`,
		repo, reviewsOf(draft.PullRequest), draft.MergedAt.UnixMilli())
	var logins []string
	for _, entry := range entries {
		if entry.Attestation != nil && entry.Attestation.Withdrawn {
			logins = append(logins, entry.By.Login)
		}
	}
	for _, review := range reviews {
		logins = append(logins, review.Author.Login)
	}
	return logins, errors.Join(entriesErr, reviewsErr)
}

func (s session) missionSequence(mission fact.MissionID) (sequence int64, err error) {
	err = s.get(&sequence, `SELECT sequence FROM merge_records WHERE mission_id = ?`, mission)
	return sequence, err
}

// MergeSequence finds the record of a pull request's merge or, with a number of 0, of the merge that made a commit.
func (s *Store) MergeSequence(ctx context.Context, repo fact.RepoID, number int, sha gate.SHA) (int64, error) {
	if err := s.AdoptRecords(ctx); err != nil {
		return 0, err
	}
	read := s.read(ctx)
	if number == 0 {
		var sequence int64
		err := read.get(&sequence, `SELECT r.sequence FROM merge_records r JOIN missions m ON m.id = r.mission_id
			WHERE r.repo_id = ? AND r.commit_sha = ?`, repo, sha)
		return sequence, err
	}
	mission, err := read.pullMission(repo, number)
	if err != nil {
		return 0, err
	}
	return read.missionSequence(mission.ID)
}

// RebuildMerge records a merge that was found in a branch's history, and returns the record's sequence number.
// latest is as in Merge.
func (s *Store) RebuildMerge(ctx context.Context, repo fact.Repo, pull fact.Pull, policyFiles []string, latest *gate.Verdict) (sequence int64, err error) {
	err = s.write(ctx, repo.ID, func(t *tx) error {
		if err := t.followPull(repo, pull); err != nil {
			return err
		}
		mission, err := t.pullMission(repo.ID, pull.Number)
		if err != nil {
			return err
		}
		if sequence, err = t.missionSequence(mission.ID); !errors.Is(err, ErrNotFound) {
			return err
		}
		draft := NewMerge(repo, mission.ID, pull, fact.Rebuilt).Draft
		draft.PolicyFiles = policyFiles
		if err := t.complete(repo.ID, &draft, latest); err != nil {
			return err
		}
		sequence, err = t.appendRecord(repo.ID, draft)
		return err
	})
	return sequence, err
}
