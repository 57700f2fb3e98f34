package store

import (
	"cmp"
	"context"
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/gate"
)

// SaveAccess refreshes the gates that depend on a changed team or permission.
// loss is set if the change may have taken access away.
func (s *Store) SaveAccess(ctx context.Context, installation fact.InstallationID, change fact.AccessChange, loss bool) error {
	return s.write(ctx, 0, func(t *tx) error {
		if err := t.recordAccess(installation, change, loss); err != nil {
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

// standing is the "until" of a revocation that does not lapse by itself: the end of the year 9999.
const standing = 253402300799000

// recordAccess replaces what was last heard of the same thing, so a return ends a removal.
func (t *tx) recordAccess(installation fact.InstallationID, change fact.AccessChange, loss bool) error {
	team, login := text(string(change.Team)), text(strings.ToLower(change.Login))
	if err := t.do(`DELETE FROM departures WHERE until < ? OR installation_id = ? AND repo_id = ? AND team = ? AND login = ?`,
		t.millis(), installation, change.Repo, team, login); err != nil {
		return err
	}
	if loss {
		until := cmp.Or(toMillis(change.Revocation(t.now).Until), standing)
		if err := t.do(`INSERT INTO departures (installation_id, repo_id, team, login, until, heard_at) VALUES (?, ?, ?, ?, ?, ?)
			ON CONFLICT DO NOTHING`, installation, change.Repo, team, login, until, t.millis()); err != nil {
			return err
		}
	}
	return t.summariseRevocations(installation)
}

// summariseRevocations notes when an installation's last one lapses, which mostly saves looking for any.
func (t *tx) summariseRevocations(installation fact.InstallationID) error {
	return t.do(`UPDATE installations SET departures_until = (SELECT COALESCE(MAX(until), 0) FROM departures WHERE installation_id = ?)
		WHERE id = ?`, installation, installation)
}

func (s session) revocations(where string, args ...any) ([]fact.AccessRevocation, error) {
	var rows []struct {
		fact.AccessChange
		Until   int64 `db:"until"`
		HeardAt int64 `db:"heard_at"`
	}
	err := s.list(&rows, `SELECT repo_id, team, login, until, heard_at FROM departures WHERE `+where, args...)
	revocations := make([]fact.AccessRevocation, len(rows))
	for i, row := range rows {
		revocations[i] = fact.AccessRevocation{AccessChange: row.AccessChange, HeardAt: fromMillis(row.HeardAt)}
		if row.Until != standing {
			revocations[i].Until = fromMillis(row.Until)
		}
	}
	return revocations, err
}

// Revocations lists those that reads of a repository may still lag.
func (s *Store) Revocations(ctx context.Context, repo RepoState) ([]fact.AccessRevocation, error) {
	session := s.read(ctx)
	if repo.departuresUntil <= session.millis() {
		return nil, nil
	}
	return session.revocations(`installation_id = ? AND repo_id IN (0, ?) AND until > ?`, repo.Installation, repo.ID, session.millis())
}

// StandingRemovals lists the removals from teams that no read has shown yet.
func (s *Store) StandingRemovals(ctx context.Context, installation fact.InstallationID) ([]fact.AccessRevocation, error) {
	return s.read(ctx).revocations(`installation_id = ? AND until = ?`, installation, standing)
}

// LapseRemovals has removals that a read has shown lapse, once no other read can lag that one.
func (s *Store) LapseRemovals(ctx context.Context, installation fact.InstallationID, shown []fact.AccessRevocation) error {
	return s.write(ctx, 0, func(t *tx) error {
		for _, removal := range shown {
			if err := t.do(`UPDATE departures SET until = ? WHERE installation_id = ? AND team = ? AND login = ? AND heard_at = ?`,
				fact.BelievedFrom(fact.Missing, t.now).UnixMilli(),
				installation, removal.Team, removal.Login, toMillis(removal.HeardAt)); err != nil {
				return err
			}
		}
		return t.summariseRevocations(installation)
	})
}

// Recheck has a commit read afresh and a new check run published, because a person asked.
// It ends the team removals of the commit's people that are too old for a read to lag.
func (s *Store) Recheck(ctx context.Context, repo fact.Repo, sha gate.SHA) error {
	key := CommitKey(repo.ID, sha)
	return s.write(ctx, repo.ID, func(t *tx) error {
		if err := t.recordRepo(repo); err != nil {
			return err
		}
		var watch string
		if err := t.get(&watch, `SELECT watch FROM work WHERE repo_id = ? AND name = ?`, key.Repo, key.Name); ignoreNotFound(err) != nil {
			return err
		}
		for _, login := range watchedPeople(watch) {
			if err := t.endOldRemovals(repo.Installation, login); err != nil {
				return err
			}
		}
		return t.mark(key, liveMark(repo.Installation, queue.Pending{Refresh: 1, Republish: 1}))
	})
}

func (t *tx) endOldRemovals(installation fact.InstallationID, login string) error {
	ended, err := t.exec(`DELETE FROM departures WHERE installation_id = ? AND login = ? AND heard_at <= ?`,
		installation, login, fact.LaggedSince(t.now).UnixMilli())
	if err != nil || ended == 0 {
		return err
	}
	if err := t.summariseRevocations(installation); err != nil {
		return err
	}
	return t.fanOut(WorkSelector{Installation: installation, Watching: WatchPerson(login)}, queue.Pending{Refresh: 1})
}
