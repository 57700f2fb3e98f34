package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/config"
)

const (
	// strayFor is how long rows are kept that no mission needs. GitHub can tell all of it again.
	strayFor = 24 * time.Hour
	// deadTokensFor is how long a token that has expired or been revoked stays on the list, to explain a refusal.
	deadTokensFor = 30 * 24 * time.Hour
	// purgePage is how many keys one read looks at.
	purgePage = 200
	// purgeTurn is how long a transaction goes on taking more to delete, while webhooks may be waiting for it.
	purgeTurn = 5 * time.Millisecond
)

// PurgeOptions say what a purge goes by.
type PurgeOptions struct {
	// Plan applies to installations that have none of their own.
	Plan config.Plan
	// Installed lists the installations that GitHub still has, since a suspended one looks
	// like a removed one here. It is called only when one is about to be cleared.
	Installed func(context.Context) ([]fact.Installation, error)
}

// Purged counts what a purge did.
type Purged struct{ Rows, Missions, Abandoned int64 }

// bounds are the named parameters of the purge's queries.
type bounds struct {
	Repo fact.RepoID `db:"repo"`
	// Expired is where retention ends, and Stray the same for what no mission needs.
	Expired int64 `db:"expired"`
	Stray   int64 `db:"stray"`
	// Retired is 1 for a repository that the App left before Expired: nothing in it is kept.
	Retired int64 `db:"retired"`
	// After and Key are the ends of a page, of the type of the table's key. Key alone names one row.
	After any `db:"after"`
	Key   any `db:"key"`
}

// bind turns a query's named parameters into the session's own.
func (b bounds) bind(query string) (string, []any) {
	query, args, err := sqlx.Named(query, struct {
		bounds
		Page int `db:"page"`
	}{b, purgePage})
	if err != nil {
		panic(err) // The queries are constants.
	}
	return query, args
}

func (b bounds) list(s session, dest any, query string) error {
	query, args := b.bind(query)
	return s.list(dest, query, args...)
}

func (b bounds) exec(t *tx, queries ...string) (rows int64, err error) {
	for _, query := range queries {
		query, args := b.bind(query)
		changed, err := t.exec(query, args...)
		if err != nil {
			return 0, err
		}
		rows += changed
	}
	return rows, nil
}

func (p *Purged) add(more Purged) {
	p.Rows, p.Missions, p.Abandoned = p.Rows+more.Rows, p.Missions+more.Missions, p.Abandoned+more.Abandoned
}

// purge is one pass over the database. It looks with reads, and tests each find again in the transaction that deletes it.
type purge struct {
	*Store
	Purged
	options PurgeOptions
}

// Purge deletes what has outlived its installation's retention, and what nothing needs any more.
// It can be stopped at any point, and one repository's error does not keep the others from their turn.
func (s *Store) Purge(ctx context.Context, options PurgeOptions) (Purged, error) {
	p := &purge{Store: s, options: options}
	if err := p.recordRetirements(ctx); err != nil {
		return p.Purged, err
	}
	plans, err := s.Plans(ctx)
	if err != nil {
		return p.Purged, err
	}
	var failures []error
	for _, plan := range plans {
		if failures = append(failures, p.installation(ctx, plan)); ctx.Err() != nil {
			return p.Purged, ctx.Err()
		}
	}
	err = errors.Join(append(failures, p.unknownRepos(ctx), p.blobs(ctx), p.tokens(ctx))...)
	return p.Purged, err
}

// inTurns calls remove on every item in short transactions, and rests after each for as long as it took.
func inTurns[T any](ctx context.Context, p *purge, repo fact.RepoID, items []T, remove func(*tx, T) (Purged, error)) error {
	for len(items) > 0 && ctx.Err() == nil {
		var done int
		var did Purged
		asked := time.Now()
		if err := p.write(ctx, repo, func(t *tx) error {
			done, did = 0, Purged{}
			began := time.Now()
			hasTime := func() bool { return done == 0 || time.Since(began) < purgeTurn }
			for ; done < len(items) && hasTime(); done++ {
				more, err := remove(t, items[done])
				if err != nil {
					return err
				}
				did.add(more)
			}
			return nil
		}); err != nil {
			return err
		}
		p.add(did)
		items = items[done:]
		time.Sleep(min(time.Since(asked), 10*purgeTurn))
	}
	return ctx.Err()
}

// run executes statements that each touch few rows.
func (p *purge) run(ctx context.Context, b bounds, queries ...string) error {
	return inTurns(ctx, p, b.Repo, queries, func(t *tx, query string) (Purged, error) {
		rows, err := b.exec(t, query)
		return Purged{Rows: rows}, err
	})
}

// recordRetirements starts the clock on what has become inactive, and stops it on what has come back.
func (p *purge) recordRetirements(ctx context.Context) error {
	const repoActive = `active * COALESCE((SELECT i.active FROM installations i WHERE i.id = repos.installation_id), 0)`
	return p.write(ctx, 0, func(t *tx) error {
		return cmp.Or(
			t.do(`UPDATE installations AS i SET plan = `+ownPlan+`
				WHERE i.plan = '' AND LOWER(i.account) IN (SELECT LOWER(account) FROM installations WHERE plan <> '')`),
			t.do(`UPDATE installations SET retired_at = (1 - active) * ? WHERE (active = 1) = (retired_at <> 0)`, t.millis()),
			t.do(`UPDATE repos SET retired_at = (1 - `+repoActive+`) * ? WHERE (`+repoActive+` = 1) = (retired_at <> 0)`, t.millis()),
		)
	})
}

func (p *purge) installation(ctx context.Context, plan AccountPlan) error {
	name := cmp.Or(plan.Own, p.options.Plan)
	if name.Retention() == 0 {
		return fmt.Errorf("%s has the plan %q, which this Madebook does not know, so all its data is kept", plan.Account, name)
	}
	now := p.now()
	b := bounds{Expired: now.Add(-name.Retention()).UnixMilli(), Stray: now.Add(-strayFor).UnixMilli(), Key: plan.Installation}
	const longRetired = `retired_at > 0 AND retired_at < :expired AND seen_at < :expired`
	var repos []struct {
		ID      fact.RepoID `db:"id"`
		Retired int64       `db:"retired"`
	}
	var due []fact.InstallationID
	if err := errors.Join(
		b.list(p.read(ctx), &repos, `SELECT id, CASE WHEN `+longRetired+` THEN 1 ELSE 0 END AS retired FROM repos
			WHERE installation_id = :key ORDER BY id`),
		b.list(p.read(ctx), &due, `SELECT id FROM installations WHERE id = :key AND `+longRetired),
	); err != nil {
		return err
	}
	var failures []error
	removed := false
	if len(due) > 0 {
		installed, err := p.options.Installed(ctx)
		removed = err == nil && !slices.ContainsFunc(installed, func(each fact.Installation) bool { return each.ID == plan.Installation })
		failures = append(failures, err)
	}
	for _, repo := range repos {
		within := b
		within.Repo, within.Retired = repo.ID, repo.Retired*flag(plan.Active || removed)
		if err := p.repo(ctx, within); ctx.Err() != nil {
			return err
		} else if err != nil {
			failures = append(failures, fmt.Errorf("purging repository %d: %w", repo.ID, err))
		}
	}
	if removed {
		failures = append(failures, p.run(ctx, b,
			`DELETE FROM installations WHERE id = :key AND active = 0 AND NOT EXISTS (SELECT 1 FROM repos WHERE installation_id = :key)`,
			`DELETE FROM departures WHERE installation_id = :key`,
			`DELETE FROM work WHERE repo_id = 0 AND installation_id = :key AND lease = 0
				AND NOT EXISTS (SELECT 1 FROM installations WHERE id = :key)`,
		))
	}
	return errors.Join(failures...)
}

// repo goes from what keeps rows to the rows kept, so that one pass is enough.
func (p *purge) repo(ctx context.Context, b bounds) error {
	if err := p.records(ctx, b); err != nil {
		return fmt.Errorf("records: %w", err)
	}
	if err := p.missions(ctx, b); err != nil {
		return err
	}
	for _, table := range litter {
		if err := p.clear(ctx, b, table); err != nil {
			return fmt.Errorf("%s: %w", table.name, err)
		}
	}
	if b.Retired == 0 {
		return nil
	}
	return p.run(ctx, b,
		`DELETE FROM chains WHERE repo_id = :repo AND first_sequence > last_sequence AND `+retired,
		`DELETE FROM repos WHERE id = :repo AND `+retired+` AND NOT EXISTS (SELECT 1 FROM work WHERE repo_id = :repo)`)
}

// unknownRepos clears the CI of repositories that are not stored: a webhook about CI does not record its repository.
func (p *purge) unknownRepos(ctx context.Context) error {
	b := bounds{Stray: p.now().Add(-strayFor).UnixMilli()}
	for {
		err := p.read(ctx).get(&b.Repo, `SELECT repo_id FROM facts WHERE repo_id > ? ORDER BY repo_id LIMIT 1`, b.Repo)
		if errors.Is(err, ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		if _, err = p.Repo(ctx, b.Repo); errors.Is(err, ErrNotFound) {
			err = p.clear(ctx, b, commitFacts)
		}
		if err != nil {
			return err
		}
	}
}

// tokens deletes those that are long dead, and those of an account that has been cleared.
func (p *purge) tokens(ctx context.Context) error {
	const dead = `(expires_at < :expired OR revoked_at BETWEEN 1 AND :expired
		OR installation_id <> 0 AND NOT EXISTS (SELECT 1 FROM installations i WHERE i.id = tokens.installation_id))`
	b := bounds{Expired: p.now().Add(-deadTokensFor).UnixMilli()}
	var ids []string
	if err := b.list(p.read(ctx), &ids, `SELECT id FROM tokens WHERE `+dead); err != nil {
		return err
	}
	return inTurns(ctx, p, 0, ids, func(t *tx, id string) (Purged, error) {
		rows, err := t.exec(`DELETE FROM tokens WHERE id = ?`, id)
		return Purged{Rows: rows}, err
	})
}
