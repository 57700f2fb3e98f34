package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/config"
)

// AccountPlan is the plan of one installation.
type AccountPlan struct {
	Installation fact.InstallationID
	Account      string
	Active       bool
	// Own is empty where the server's default applies.
	Own config.Plan
}

// ownPlan lets an account that installs the App again keep its plan, though GitHub gives the installation a new id.
const ownPlan = `CASE WHEN i.plan <> '' THEN i.plan ELSE COALESCE(
	(SELECT o.plan FROM installations o WHERE LOWER(o.account) = LOWER(i.account) AND o.plan <> '' ORDER BY o.id DESC LIMIT 1), '') END`

// Plans lists every installation with its plan, by account.
func (s *Store) Plans(ctx context.Context) ([]AccountPlan, error) {
	var rows []struct {
		ID      fact.InstallationID `db:"id"`
		Account string              `db:"account"`
		Active  int64               `db:"active"`
		Plan    config.Plan         `db:"plan"`
	}
	err := s.read(ctx).list(&rows, `SELECT i.id, i.account, i.active, `+ownPlan+` AS plan FROM installations i
		ORDER BY LOWER(i.account), i.id`)
	plans := make([]AccountPlan, len(rows))
	for i, row := range rows {
		plans[i] = AccountPlan{row.ID, row.Account, row.Active == 1, row.Plan}
	}
	return plans, err
}

// SetPlan gives an account a plan of its own, or with "" the server's default again.
func (s *Store) SetPlan(ctx context.Context, account string, plan config.Plan) error {
	return s.write(ctx, 0, func(t *tx) error {
		changed, err := t.exec(`UPDATE installations SET plan = ? WHERE LOWER(account) = ?`, plan, text(strings.ToLower(account)))
		if err == nil && changed == 0 {
			return ErrNotFound
		}
		return err
	})
}

// MissionsBefore counts an account's missions that began before a moment.
// A retention period that starts then would delete records of these.
func (s *Store) MissionsBefore(ctx context.Context, account string, moment time.Time) (int, error) {
	var count int
	err := s.read(ctx).get(&count, `SELECT COUNT(*) FROM missions WHERE created_at < ? AND repo_id IN
		(SELECT r.id FROM repos r JOIN installations i ON i.id = r.installation_id WHERE LOWER(i.account) = ?)`,
		moment.UnixMilli(), text(strings.ToLower(account)))
	return count, err
}

// DefaultPlan is the plan that a server last started with; empty if none has.
func (s *Store) DefaultPlan(ctx context.Context) (config.Plan, error) {
	var plan config.Plan
	if err := s.read(ctx).get(&plan, `SELECT value FROM settings WHERE name = 'default_plan'`); !errors.Is(err, ErrNotFound) {
		return plan, err
	}
	return "", nil
}

// SchedulePurge records a starting server's default plan, and has the purge run at first, unless it is scheduled already.
func (s *Store) SchedulePurge(ctx context.Context, plan config.Plan, first time.Time) error {
	key := queue.NewKey(PurgeJob, 0, "")
	return s.write(ctx, 0, func(t *tx) error {
		if err := t.do(`INSERT INTO settings (name, value) VALUES ('default_plan', ?)
			ON CONFLICT (name) DO UPDATE SET value = excluded.value`, plan); err != nil {
			return err
		}
		return t.do(`INSERT INTO work (repo_id, name, installation_id, priority, due, ready_at) VALUES (?, ?, 0, ?, ?, ?)
			ON CONFLICT DO NOTHING`,
			key.Repo, key.Name, queue.Backfill, first.UnixMilli(), first.UnixMilli())
	})
}
