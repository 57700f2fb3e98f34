package store

import (
	"context"
	"errors"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
)

// SaveAccess has the gates verified that rest on a change of teams or access. loss is set where it may have taken something away.
func (s *Store) SaveAccess(ctx context.Context, installation fact.InstallationID, change fact.AccessChange, loss bool) error {
	return s.write(ctx, 0, func(t *tx) error {
		if err := t.noteDeparture(installation, change, loss); err != nil {
			return err
		}
		for _, watch := range []Watch{WatchPerson(change.Login), WatchWriters} {
			selector := WorkSelector{Installation: installation, Repo: change.Repo, Watching: watch}
			if err := t.fanOut(selector, queue.Pending{Refresh: 1}); err != nil {
				return err
			}
		}
		return t.mark(AccessKey(installation, change.Login), liveMark(installation, queue.Pending{}))
	})
}

// noteDeparture replaces earlier news of the same thing, so a return ends a departure.
func (t *tx) noteDeparture(installation fact.InstallationID, change fact.AccessChange, loss bool) error {
	team, login := text(string(change.Team)), text(change.Login)
	if err := t.do(`DELETE FROM departures WHERE until < ? OR installation_id = ? AND repo_id = ? AND team = ? AND login = ?`,
		t.millis(), installation, change.Repo, team, login); err != nil || !loss {
		return err
	}
	until := fact.BelievedFrom(fact.Unordered, t.now).UnixMilli()
	return errors.Join(
		t.do(`UPDATE installations SET departures_until = ? WHERE id = ?`, until, installation),
		t.do(`INSERT INTO departures (installation_id, repo_id, team, login, until) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`, installation, change.Repo, team, login, until),
	)
}

// Revocations lists those that reads of a repository may still lag.
func (s *Store) Revocations(ctx context.Context, repo RepoState) ([]fact.AccessRevocation, error) {
	session := s.read(ctx)
	if repo.departuresUntil <= session.millis() {
		return nil, nil
	}
	var rows []struct {
		fact.AccessChange
		Until int64 `db:"until"`
	}
	err := session.list(&rows, `SELECT repo_id, team, login, until FROM departures WHERE installation_id = ? AND repo_id IN (0, ?) AND until > ?`,
		repo.Installation, repo.ID, session.millis())
	departures := make([]fact.AccessRevocation, len(rows))
	for i, row := range rows {
		departures[i] = fact.AccessRevocation{AccessChange: row.AccessChange, Until: fromMillis(row.Until)}
	}
	return departures, err
}
