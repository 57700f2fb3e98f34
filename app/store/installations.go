package store

import (
	"context"
	"slices"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
)

// InstallationState is what is stored about an installation.
type InstallationState struct {
	ID      fact.InstallationID
	Account string
	Active  bool
	Pause   fact.Pause
	// InstalledAt is zero until GitHub has said.
	InstalledAt time.Time
}

func (s session) installations(where string, args ...any) ([]InstallationState, error) {
	var rows []struct {
		ID          fact.InstallationID `db:"id"`
		Account     string              `db:"account"`
		Active      int64               `db:"active"`
		REST        int64               `db:"rest_paused_until"`
		GraphQL     int64               `db:"graphql_paused_until"`
		InstalledAt int64               `db:"installed_at"`
	}
	if err := s.list(&rows, `SELECT id, account, active, rest_paused_until, graphql_paused_until, installed_at
		FROM installations`+where, args...); err != nil {
		return nil, err
	}
	states := make([]InstallationState, len(rows))
	for i, row := range rows {
		states[i] = InstallationState{
			ID: row.ID, Account: row.Account, Active: row.Active == 1, InstalledAt: fromMillis(row.InstalledAt),
			Pause: fact.Pause{REST: fromMillis(row.REST), GraphQL: fromMillis(row.GraphQL)},
		}
	}
	return states, nil
}

// Installation finds an installation, active or not.
func (s *Store) Installation(ctx context.Context, id fact.InstallationID) (InstallationState, error) {
	return only(s.read(ctx).installations(` WHERE id = ?`, id))
}

// Installations lists the active installations.
func (s *Store) Installations(ctx context.Context) ([]InstallationState, error) {
	return s.read(ctx).installations(` WHERE active = 1 ORDER BY account`)
}

// SaveInstallation stores what a webhook says of an installation. An active one is swept and has its gates
// verified; a suspended or deleted one is left alone until GitHub lists it as active again.
func (s *Store) SaveInstallation(ctx context.Context, installation fact.Installation) error {
	return s.write(ctx, 0, func(t *tx) error {
		if err := t.do(`INSERT INTO installations (id, account, active, seen_at, installed_at) VALUES (?, ?, ?, ?, ?)
			ON CONFLICT (id) DO UPDATE SET account = excluded.account, active = excluded.active, seen_at = excluded.seen_at,
				installed_at = excluded.installed_at`,
			installation.ID, installation.Account, flag(!installation.Suspended), t.millis(), toMillis(installation.InstalledAt),
		); err != nil || installation.Suspended {
			return err
		}
		if err := t.fanOut(WorkSelector{Installation: installation.ID}, queue.Pending{Refresh: 1}); err != nil {
			return err
		}
		return t.mark(SweepKey(installation.ID), liveMark(installation.ID, queue.Pending{}))
	})
}

// SyncInstallations stores the installations as GitHub listed them from listedAt on, and retires the rest.
func (s *Store) SyncInstallations(ctx context.Context, listed []fact.Installation, listedAt time.Time) error {
	active, err := s.Installations(ctx)
	if err != nil {
		return err
	}
	for _, installation := range listed {
		if installation.Suspended {
			continue
		}
		at := slices.IndexFunc(active, func(stored InstallationState) bool { return stored.ID == installation.ID })
		if at >= 0 && active[at].InstalledAt.IsZero() {
			// Most webhooks do not say when, and the first sweep starts the record of each branch from that moment.
			if err := s.saveInstalledAt(ctx, installation); err != nil {
				return err
			}
		}
		if at < 0 || active[at].Account != installation.Account {
			err = s.SaveInstallation(ctx, installation)
		} else if progress, _ := s.Progress(ctx, SweepKey(installation.ID)); progress.leasedTill == 0 {
			// It is known from a webhook alone, and has no sweep ahead of it.
			err = s.Request(ctx, SweepKey(installation.ID), installation.ID, queue.Pending{})
		}
		if err != nil {
			return err
		}
		if at >= 0 {
			active = slices.Delete(active, at, at+1)
		}
	}
	for _, gone := range active {
		if err := s.write(ctx, 0, func(t *tx) error {
			return t.do(`UPDATE installations SET active = 0 WHERE id = ? AND seen_at < ?`, gone.ID, fact.LaggedSince(listedAt).UnixMilli())
		}); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) saveInstalledAt(ctx context.Context, installation fact.Installation) error {
	return s.write(ctx, 0, func(t *tx) error {
		return t.do(`UPDATE installations SET installed_at = ? WHERE id = ?`, toMillis(installation.InstalledAt), installation.ID)
	})
}

// SavePause tells every replica that GitHub has asked an installation to wait.
func (s *Store) SavePause(ctx context.Context, id fact.InstallationID, pause fact.Pause) error {
	return s.write(ctx, 0, func(t *tx) error {
		if err := t.do(`UPDATE installations SET rest_paused_until = ? WHERE id = ? AND rest_paused_until < ?`,
			toMillis(pause.REST), id, toMillis(pause.REST)); err != nil {
			return err
		}
		return t.do(`UPDATE installations SET graphql_paused_until = ? WHERE id = ? AND graphql_paused_until < ?`,
			toMillis(pause.GraphQL), id, toMillis(pause.GraphQL))
	})
}

// SpendGraphQLTime adds to what every replica together owes for an installation's queries, and returns when that is paid off.
func (s *Store) SpendGraphQLTime(ctx context.Context, id fact.InstallationID, debt time.Duration) (time.Time, error) {
	var paidAt int64
	err := s.write(ctx, 0, func(t *tx) error {
		return t.get(&paidAt, `UPDATE installations
			SET graphql_paid_at = CASE WHEN graphql_paid_at > ? THEN graphql_paid_at ELSE ? END + ?
			WHERE id = ? RETURNING graphql_paid_at`, t.millis(), t.millis(), debt.Milliseconds(), id)
	})
	return fromMillis(paidAt), err
}
