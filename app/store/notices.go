package store

import (
	"context"
	"strconv"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/gate"
)

// NotifyJob posts the notices that are pending. There is one, so that replicas take turns.
const NotifyJob queue.Kind = "notify"

// Notices says what becomes of each new notice.
type Notices struct {
	// Post queues it for the NotifyJob.
	Post bool
	// Count, if set, is called once it is stored.
	Count func(fact.NoticeType)
}

// HandleNotices applies from now on. Call it before the store is shared.
func (s *Store) HandleNotices(notices Notices) { s.notices = notices }

// notice stores one in the transaction of its event, unless one with the same identity has been.
func (t *tx) notice(repo fact.RepoID, notice fact.Notice, identity ...string) error {
	notice.At = t.now.UTC()
	notice.ID = fact.Digest(append(identity, string(notice.Type), strconv.FormatInt(int64(repo), 10))...)
	added, err := t.exec(`INSERT INTO notices (repo_id, id, at, pending, data) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		repo, notice.ID, t.millis(), flag(t.notices.Post), encode(notice))
	if err != nil || added == 0 {
		return err
	}
	if t.noticed = append(t.noticed, notice.Type); !t.notices.Post {
		return nil
	}
	return t.mark(queue.NewKey(NotifyJob, 0, ""), liveMark(0, queue.Pending{}))
}

// noticeMission tells of a mission that needs a person to intervene, and of each override of its gate.
func (t *tx) noticeMission(result MissionResult) error {
	attention := result.Summary.Attention
	var overrides []record.Overridden
	if result.Decided != nil {
		overrides = record.Overrides(&result.Decided.Verdict)
	}
	if attention.Disposition != gate.Intervene && len(overrides) == 0 {
		return nil
	}
	var names struct{ Repository, Title string }
	if err := t.get(&names, `SELECT r.owner || '/' || r.name AS repository, m.title
		FROM missions m JOIN repos r ON r.id = m.repo_id WHERE m.id = ?`, result.ID); err != nil {
		return err
	}
	notice := fact.Notice{
		Repository: names.Repository, Title: names.Title, Mission: result.ID, PullRequest: result.Number, Commit: result.Commit,
	}
	if attention.Disposition == gate.Intervene {
		// The commit is no part of its identity: a push that leaves the trouble as it was is nothing new.
		notice.Type, notice.Detail = fact.InterveneNotice, attention.Body
		if err := t.notice(result.Repo, notice, string(result.ID), attention.Body); err != nil {
			return err
		}
	}
	for _, override := range overrides {
		notice.Type, notice.By, notice.Detail = fact.OverrideNotice, override.By, override.Detail
		if err := t.notice(result.Repo, notice, string(result.ID), string(result.Commit), override.Detail); err != nil {
			return err
		}
	}
	return nil
}

// noticeBypass tells of a change that went round its gate.
func (t *tx) noticeBypass(repo fact.RepoID, change *fact.MergeRecord) error {
	notice := fact.Notice{
		Type: fact.BypassNotice, Repository: change.Repository, Title: change.Title, Mission: change.Mission,
		PullRequest: change.PullRequest, Commit: change.MergeCommit, By: change.MergedBy.Login,
	}
	for _, exception := range record.Exceptions(change) {
		if control := exception.Type.Control(); control.Ungated {
			notice.Detail = control.Name + ". " + exception.Detail
		}
	}
	return t.notice(repo, notice, strconv.FormatInt(change.Link.Sequence, 10), string(change.MergeCommit))
}

// NextNotice loads the oldest that has yet to be posted, or returns ErrNotFound.
func (s *Store) NextNotice(ctx context.Context) (fact.Notice, error) {
	return only(listJSON[fact.Notice](s.read(ctx), `SELECT data FROM notices WHERE pending = 1 ORDER BY at, id LIMIT 1`))
}

// FinishNotice stores that a notice has been posted, or given up.
func (s *Store) FinishNotice(ctx context.Context, id string) error {
	return s.write(ctx, 0, func(t *tx) error { return t.do(`UPDATE notices SET pending = 0 WHERE id = ?`, id) })
}
