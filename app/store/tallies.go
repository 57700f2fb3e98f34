package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/record"
)

// measures are the columns of a fact.Tally, in the order of tallyValues.
var measures = []string{
	"merges", "pushes", "bypasses", "overrides", "exemptions", "weakened", "flaky", "claims_held", "claims_failed",
	"held_ci", "held_review", "held_failure", "held_other",
}

func tallyValues(t fact.Tally) []any {
	return []any{
		t.Merges, t.Pushes, t.Bypasses, t.Overrides, t.Exemptions, t.Weakened, t.Flaky, t.ClaimsHeld, t.ClaimsFailed,
		t.CI, t.Review, t.Failure, t.Other,
	}
}

// eachMeasure writes form once for each measure, which it names as {}.
func eachMeasure(form string) string {
	written := make([]string, len(measures))
	for i, measure := range measures {
		written[i] = strings.ReplaceAll(form, "{}", measure)
	}
	return strings.Join(written, ", ")
}

var addToTally = `INSERT INTO tallies (span, start, agent, repo_id, ` + eachMeasure("{}") + `)
	VALUES (?, ?, ?, ?, ` + eachMeasure("?") + `)
	ON CONFLICT (span, start, agent, repo_id) DO UPDATE SET ` + eachMeasure("{} = tallies.{} + excluded.{}")

// longestName keeps a name within what PostgreSQL can index.
const longestName = 500

func indexable(name string) string { return text(name[:min(len(name), longestName)]) }

// tally counts a change in, and returns what it added.
func (t *tx) tally(repo fact.RepoID, change *fact.MergeRecord) (fact.Tally, error) {
	var gated int64
	err := t.get(&gated, `SELECT (SELECT COUNT(*) FROM repos WHERE id = ? AND default_branch = ?)
		+ (SELECT COUNT(*) FROM branches WHERE repo_id = ? AND name = ?)`, repo, text(change.Base), repo, text(change.Base))
	if err != nil || !record.IsGatedChange(change, gated > 0) {
		return fact.Tally{}, err
	}
	tally, flaky := record.Count(change)
	for _, span := range fact.Spans() {
		key := []any{span, span.Start(change.MergedAt, 0).UnixMilli(), indexable(change.Agent), repo}
		if err := t.do(addToTally, slices.Concat(key, tallyValues(tally))...); err != nil {
			return tally, err
		}
		for _, job := range flaky {
			if err := t.do(`INSERT INTO flaky_jobs (span, start, agent, repo_id, job, merges) VALUES (?, ?, ?, ?, ?, 1)
				ON CONFLICT (span, start, agent, repo_id, job) DO UPDATE SET merges = flaky_jobs.merges + 1`,
				append(key, indexable(job))...); err != nil {
				return tally, err
			}
		}
	}
	return tally, nil
}

// saveHold starts the clock on what a mission's gate now waits for, and stops it on what it waited for until at.
func (t *tx) saveHold(mission fact.MissionID, hold fact.Hold, at time.Time) error {
	millis := at.UnixMilli()
	args := slices.Repeat([]any{millis}, 2*len(fact.Holds()))
	return t.do(changeHold, append(args, hold, millis, mission, hold)...)
}

var changeHold = func() string {
	var query strings.Builder
	query.WriteString(`UPDATE missions SET `)
	for _, hold := range fact.Holds() {
		const form = `held_{} = held_{} + CASE WHEN hold = '{}' AND hold_since < ? THEN ? - hold_since ELSE 0 END, `
		query.WriteString(strings.ReplaceAll(form, "{}", string(hold)))
	}
	return query.String() + `hold = ?, hold_since = ? WHERE id = ? AND hold <> ?`
}()

// timeHeld ends a merged mission's last hold, and returns them all.
func (t *tx) timeHeld(mission fact.MissionID, mergedAt time.Time) (held fact.Held, err error) {
	if err := t.saveHold(mission, "", mergedAt); err != nil {
		return held, err
	}
	err = t.get(&held, `SELECT held_ci / 1000 AS held_ci, held_review / 1000 AS held_review,
		held_failure / 1000 AS held_failure, held_other / 1000 AS held_other FROM missions WHERE id = ?`, mission)
	return held, err
}

// Holds counts the gates that are shut now, by what they wait for.
func (s *Store) Holds(ctx context.Context) (map[fact.Hold]int64, error) {
	var rows []struct {
		Hold  fact.Hold `db:"hold"`
		Gates int64     `db:"gates"`
	}
	err := s.read(ctx).list(&rows, `SELECT hold, COUNT(*) AS gates FROM missions WHERE hold <> ''
		AND repo_id + 0 IN (SELECT r.id FROM repos r JOIN installations i ON i.id = r.installation_id WHERE r.active * i.active = 1)
		GROUP BY hold`)
	holds := map[fact.Hold]int64{}
	for _, row := range rows {
		holds[row.Hold] = row.Gates
	}
	return holds, err
}

// TallyQuery chooses the tallies of some repositories, from the span that begins at From on.
type TallyQuery struct {
	Repos []fact.RepoID
	Span  fact.Span
	From  time.Time
}

// AgentTally is the tally of one span for one agent, or with no Agent for people.
type AgentTally struct {
	StartMillis int64  `db:"start"`
	Agent       string `db:"agent"`
	fact.Tally
}

// Tallies adds up the repositories' tallies.
func (s *Store) Tallies(ctx context.Context, query TallyQuery) (tallies []AgentTally, err error) {
	read := s.read(ctx)
	among, repos := read.inRepos(query.Repos)
	// Adding 0 keeps the database from seeking each repository in turn, and then sorting.
	err = read.list(&tallies, `SELECT start, agent, `+eachMeasure("CAST(SUM({}) AS BIGINT) AS {}")+` FROM tallies
		WHERE span = ? AND start >= ? AND repo_id + 0 `+among+` GROUP BY start, agent`, query.Span, query.From.UnixMilli(), repos)
	return tallies, err
}

// FlakyJob is a job with the number of merges on which it failed and then passed.
type FlakyJob struct {
	Repo   fact.RepoID `db:"repo_id"`
	Job    string      `db:"job"`
	Merges int64       `db:"total"`
}

// FlakyJobs lists the flakiest, on one agent's merges or, with "", on everyone's.
func (s *Store) FlakyJobs(ctx context.Context, query TallyQuery, agent string, most int) (jobs []FlakyJob, err error) {
	read := s.read(ctx)
	among, repos := read.inRepos(query.Repos)
	err = read.list(&jobs, `SELECT repo_id, job, CAST(SUM(merges) AS BIGINT) AS total FROM flaky_jobs
		WHERE span = ? AND start >= ? AND ? IN ('', agent) AND repo_id + 0 `+among+`
		GROUP BY repo_id, job ORDER BY total DESC, repo_id, job LIMIT ?`, query.Span, query.From.UnixMilli(), text(agent), repos, most)
	return jobs, err
}

// longestSpan is how long a tally can go on counting.
const longestSpan = 31 * 24 * time.Hour

// derived deletes the tallies and notices of a repository once retention has taken all that they tell of.
func (p *purge) derived(ctx context.Context, b bounds) error {
	b.After = b.Expired - longestSpan.Milliseconds()
	return p.run(ctx, b,
		`DELETE FROM tallies WHERE repo_id = :repo AND (start < :after OR `+retired+`)`,
		`DELETE FROM flaky_jobs WHERE repo_id = :repo AND (start < :after OR `+retired+`)`,
		`DELETE FROM notices WHERE repo_id = :repo AND (at < :expired OR `+retired+`)`)
}
