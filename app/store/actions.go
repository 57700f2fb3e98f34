package store

import (
	"context"
	"errors"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// ErrMoved means that a mission is no longer open at the commit and base that a person saw.
var ErrMoved = errors.New("the mission has moved")

// SaveAction records what a person did, if the mission is still open at the entry's commit and
// aims at base. An entry that removes a clause takes it out of the contract wherever it was written.
// A nonce that the mission has seen changes nothing.
func (s *Store) SaveAction(ctx context.Context, repo fact.Repo, id fact.MissionID, base string, entry fact.Entry, nonce string) error {
	return s.write(ctx, repo.ID, func(t *tx) error {
		mission, err := t.mission(id)
		if err != nil {
			return err
		}
		abandoned := mission.Number == 0 && mission.State.Ended()
		if abandoned || mission.Commit != entry.Commit {
			return ErrMoved
		}
		if mission.Number > 0 {
			pull, err := t.pull(repo.ID, mission.Number)
			if err != nil {
				return err
			}
			if pull.State != fact.Open || pull.Head != entry.Commit || pull.BaseRef != base {
				return ErrMoved
			}
		}
		entry.At = t.now.UTC()
		added, err := t.addEntry(mission, repo.Installation, entry, nonce)
		if err != nil || !added || entry.Removed == nil {
			return err
		}
		return t.deleteClause(id, entry.Removed.Key())
	})
}

// HasEntry reports whether a mission has an entry with that nonce.
func (s *Store) HasEntry(ctx context.Context, id fact.MissionID, nonce string) (bool, error) {
	var found int
	err := s.read(ctx).get(&found, `SELECT COUNT(*) FROM entries WHERE mission_id = ? AND nonce = ? AND nonce <> ''`,
		text(string(id)), text(nonce))
	return found > 0, err
}

func (t *tx) deleteClause(mission fact.MissionID, key string) error {
	var rows []struct {
		Digest string `db:"digest"`
		Data   string `db:"data"`
	}
	if err := t.list(&rows, `SELECT digest, data FROM clauses WHERE mission_id = ?`, mission); err != nil {
		return err
	}
	for _, row := range rows {
		var clause gate.Clause
		err := decode(row.Data, &clause)
		if err == nil && clause.Key() == key {
			err = t.do(`DELETE FROM clauses WHERE mission_id = ? AND digest = ?`, mission, row.Digest)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// SaveWithdrawal records that an attestation or an override has ended, wherever the mission has moved to: the head may come back.
func (s *Store) SaveWithdrawal(ctx context.Context, repo fact.Repo, id fact.MissionID, entry fact.Entry, nonce string) error {
	return s.write(ctx, repo.ID, func(t *tx) error {
		mission, err := t.mission(id)
		if err != nil {
			return err
		}
		entry.At = t.now.UTC()
		_, err = t.addEntry(mission, repo.Installation, entry, nonce)
		return err
	})
}

// AttestedCommit is a commit of a mission that someone has attested or overridden.
type AttestedCommit struct {
	Repo    fact.RepoID    `db:"repo_id"`
	Mission fact.MissionID `db:"id"`
	Commit  gate.SHA       `db:"sha"`
}

// AttestedCommits lists them for every mission that has not shipped. It reads all entries, so it is not for a request.
func (s *Store) AttestedCommits(ctx context.Context) (commits []AttestedCommit, err error) {
	err = s.read(ctx).list(&commits, `SELECT DISTINCT m.repo_id, m.id, e.sha FROM missions m JOIN entries e ON e.mission_id = m.id
		WHERE m.state <> ? AND (e.data LIKE '%"attestation":%' OR e.data LIKE '%"override":%')`, gate.Shipped)
	return commits, err
}
