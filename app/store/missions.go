package store

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/gate"
)

type missionRow struct {
	ID          fact.MissionID     `db:"id"`
	Repo        fact.RepoID        `db:"repo_id"`
	Number      int                `db:"number"`
	Branch      string             `db:"branch"`
	Title       string             `db:"title"`
	Commit      gate.SHA           `db:"sha"`
	Claimed     int64              `db:"claimed"`
	Reported    int64              `db:"reported"`
	CreatedAt   int64              `db:"created_at"`
	ChangedAt   int64              `db:"changed_at"`
	State       gate.MissionState  `db:"state"`
	Outcome     gate.Outcome       `db:"outcome"`
	Headline    string             `db:"headline"`
	Attention   gate.AttentionType `db:"attention"`
	Disposition gate.Disposition   `db:"disposition"`
	Urgency     int                `db:"urgency"`
	Body        string             `db:"body"`
	Preview     int64              `db:"preview"`
	Author      string             `db:"author"`
	Asked       fact.NameList      `db:"asked"`
	Excluded    fact.NameList      `db:"excluded"`
}

const missionColumns = `m.id, m.repo_id, m.number, m.branch, m.title, m.sha, m.claimed, m.reported, m.created_at, m.changed_at,
	m.state, m.outcome, m.headline, m.attention, m.disposition, m.urgency, m.body, m.preview, m.author, m.asked, m.excluded`

func (r *missionRow) mission() fact.Mission {
	return fact.Mission{
		ID: r.ID, Repo: r.Repo, Number: r.Number, Branch: r.Branch, Title: r.Title, Commit: r.Commit,
		Claimed: r.Claimed == 1, Reported: r.Reported == 1, CreatedAt: fromMillis(r.CreatedAt), ChangedAt: fromMillis(r.ChangedAt),
		Summary: fact.Summary{
			State: r.State, Outcome: r.Outcome, Headline: r.Headline,
			Author: r.Author, Reviewers: fact.Reviewers{Asked: r.Asked, Excluded: r.Excluded},
			Attention: gate.Attention{Type: r.Attention, Disposition: r.Disposition, Urgency: r.Urgency, Body: r.Body, Preview: r.Preview == 1},
		},
	}
}

// missions runs a query over "missions m" that begins after its FROM.
func (s session) missions(rest string, args ...any) ([]fact.Mission, error) {
	var rows []missionRow
	if err := s.list(&rows, `SELECT `+missionColumns+` FROM missions m`+rest, args...); err != nil {
		return nil, err
	}
	missions := make([]fact.Mission, len(rows))
	for i := range rows {
		missions[i] = rows[i].mission()
	}
	return missions, nil
}

func (s session) mission(id fact.MissionID) (fact.Mission, error) {
	return only(s.missions(` WHERE m.id = ?`, text(string(id))))
}

func (s session) pullMission(repo fact.RepoID, number int) (fact.Mission, error) {
	// Without the cast, SQLite would plan the query anew for each number, in case a partial index fits it.
	return only(s.missions(` WHERE m.repo_id = ? AND m.number = CAST(? AS BIGINT) AND m.number > 0`, repo, number))
}

// branchMission finds the mission that was started for a branch and has no pull request yet.
func (s session) branchMission(repo fact.RepoID, branch string) (fact.Mission, error) {
	return only(s.missions(` WHERE m.repo_id = ? AND m.branch = ? AND m.number = 0 AND m.state <> 'abandoned'`, repo, text(branch)))
}

// Mission loads a mission.
func (s *Store) Mission(ctx context.Context, id fact.MissionID) (fact.Mission, error) {
	return s.read(ctx).mission(id)
}

// PullMission loads the mission of a pull request.
func (s *Store) PullMission(ctx context.Context, repo fact.RepoID, number int) (fact.Mission, error) {
	return s.read(ctx).pullMission(repo, number)
}

// createMission starts a mission with no pull request and no commit.
func (t *tx) createMission(repo fact.RepoID, branch, title string) (fact.Mission, error) {
	id := fact.MissionID(strings.ToLower(rand.Text()[:16]))
	if err := t.do(`INSERT INTO missions (id, repo_id, number, branch, title, sha, created_at, changed_at, state)
		VALUES (?, ?, 0, ?, ?, '', ?, ?, ?)`,
		id, repo, text(branch), text(title), t.millis(), t.millis(), gate.Implementing); err != nil {
		return fact.Mission{}, err
	}
	return t.mission(id)
}

// followPull keeps a pull request's mission in step with it, joining the one started for its branch or starting one.
func (t *tx) followPull(repo fact.Repo, pull fact.Pull) error {
	branch := pull.HeadRef
	if pull.Fork {
		// No branch's name has a colon, so a fork's can never pass for one of the repository's own.
		branch = pull.Author.Login + ":" + branch
	}
	mission, err := t.pullMission(repo.ID, pull.Number)
	if errors.Is(err, ErrNotFound) && pull.State == fact.Open {
		if mission, err = t.branchMission(repo.ID, branch); err == nil {
			err = t.mark(MissionKey(mission), markAt(queue.Live, queue.Pending{}))
		}
	}
	if errors.Is(err, ErrNotFound) {
		mission, err = t.createMission(repo.ID, branch, pull.Title)
	}
	if err != nil {
		return err
	}
	if err := t.do(`UPDATE missions SET number = ?, branch = ?, title = ? WHERE id = ?`,
		pull.Number, text(branch), text(pull.Title), mission.ID); err != nil {
		return err
	}
	return t.moveMission(mission, pull.Head)
}

func (t *tx) moveMission(mission fact.Mission, sha gate.SHA) error {
	if mission.Commit == sha {
		return nil
	}
	if mission.Reported {
		if err := t.completeHashes(mission.ID, sha); err != nil {
			return err
		}
	}
	// The summary spoke of the old commit, and must not call the new one ready.
	if err := t.do(`UPDATE missions SET sha = ?, changed_at = ?, outcome = '', headline = '', attention = '',
		disposition = '', urgency = 0, body = '', preview = 0,
		state = CASE WHEN state = 'ready_to_ship' THEN 'verifying' ELSE state END WHERE id = ?`, sha, t.millis(), mission.ID); err != nil {
		return err
	}
	return t.do(`INSERT INTO mission_commits (mission_id, sha, at) VALUES (?, ?, ?)
		ON CONFLICT (mission_id, sha) DO UPDATE SET at = excluded.at`, mission.ID, sha, t.millis())
}

// BranchPushed has the mission that is waiting on a branch, if there is one, read it again.
func (s *Store) BranchPushed(ctx context.Context, repo fact.Repo, branch string) error {
	mission, err := s.read(ctx).branchMission(repo.ID, branch)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return s.Request(ctx, MissionKey(mission), repo.Installation, queue.Pending{Refresh: 1})
}

// SaveBranch stores where the branch of a mission without a pull request stands. diff is nil where it is not pushed.
func (s *Store) SaveBranch(ctx context.Context, mission fact.Mission, diff *fact.Diff) error {
	return s.write(ctx, mission.Repo, func(t *tx) error {
		mission, err := t.mission(mission.ID)
		if err != nil || mission.Number > 0 {
			return err
		}
		key := MissionKey(mission)
		if err := t.do(`UPDATE work SET read_at = ? WHERE repo_id = ? AND name = ?`,
			t.millis(), key.Repo, key.Name); err != nil || diff == nil {
			return err
		}
		return errors.Join(t.saveDiff(mission.Repo, diff), t.moveMission(mission, diff.Head), t.dependOn(key, []gate.SHA{diff.Head}))
	})
}

func (t *tx) addPullClauses(repo fact.RepoID, number int, clauses []gate.Clause) (bool, error) {
	if len(clauses) == 0 {
		return false, nil
	}
	mission, err := t.pullMission(repo, number)
	if errors.Is(err, ErrNotFound) || mission.State == gate.Shipped {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return t.addClauses(mission.ID, clauses)
}

// addClauses tightens a contract. Whoever is first known to have written a clause stays its author.
func (t *tx) addClauses(mission fact.MissionID, clauses []gate.Clause) (added bool, err error) {
	for _, clause := range clauses {
		changed, err := t.exec(`INSERT INTO clauses (mission_id, digest, signed, data) VALUES (?, ?, ?, ?)
			ON CONFLICT (mission_id, digest) DO UPDATE SET signed = 1, data = excluded.data WHERE excluded.signed > clauses.signed`,
			mission, fact.Digest(clause.Key(), clause.From), flag(clause.By.Login != ""), encode(clause))
		if err != nil {
			return false, err
		}
		added = added || changed > 0
	}
	return added, nil
}

// Entries loads what was done on one commit of a mission, oldest first.
func (s *Store) Entries(ctx context.Context, mission fact.MissionID, sha gate.SHA) ([]fact.Entry, error) {
	return listJSON[fact.Entry](s.read(ctx), `SELECT data FROM entries WHERE mission_id = ? AND sha = ? ORDER BY id`, mission, sha)
}

// addEntry records an action and has the mission decided again. It reports false for a nonce that it has seen.
func (t *tx) addEntry(mission fact.Mission, installation fact.InstallationID, entry fact.Entry, nonce string) (bool, error) {
	added, err := t.exec(`INSERT INTO entries (mission_id, sha, nonce, at, data) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		mission.ID, entry.Commit, text(nonce), entry.At.UnixMilli(), encode(entry))
	if err != nil || added == 0 {
		return false, err
	}
	return true, t.markMission(mission, installation)
}

func (t *tx) markMission(mission fact.Mission, installation fact.InstallationID) error {
	if mission.Number > 0 {
		return t.markCommit(mission.Repo, mission.Commit, liveMark(installation, queue.Pending{}))
	}
	return t.mark(MissionKey(mission), liveMark(installation, queue.Pending{}))
}

// SavePress records a press of an attest button on a pull request's check, once for each delivery.
// Whether the person may attest is worked out when deciding, like everything else.
func (s *Store) SavePress(ctx context.Context, repo fact.Repo, number int, entry fact.Entry, delivery string) error {
	return s.write(ctx, repo.ID, func(t *tx) error {
		mission, err := t.pullMission(repo.ID, number)
		if err != nil {
			return err
		}
		entry.At = t.now.UTC()
		_, err = t.addEntry(mission, repo.Installation, entry, delivery)
		return err
	})
}

// PastHead is a commit that has been a mission's, with when it last became so.
type PastHead struct {
	Commit gate.SHA
	At     time.Time
}

// HeadHistory lists the commits that a mission has had, newest first.
func (s *Store) HeadHistory(ctx context.Context, mission fact.MissionID) ([]PastHead, error) {
	var rows []struct {
		Commit gate.SHA `db:"sha"`
		At     int64    `db:"at"`
	}
	err := s.read(ctx).list(&rows, `SELECT sha, at FROM mission_commits WHERE mission_id = ? ORDER BY at DESC, sha`, mission)
	stays := make([]PastHead, len(rows))
	for i, row := range rows {
		stays[i] = PastHead{row.Commit, fromMillis(row.At)}
	}
	return stays, err
}
