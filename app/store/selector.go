package store

import (
	"context"
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/gate"
)

// WorkSelector is the live work that an event concerns.
type WorkSelector struct {
	Installation fact.InstallationID
	// Repo narrows it to one repository, and Watching to the work that rests on one thing.
	Repo     fact.RepoID
	Watching Watch
}

// Watch is something outside a commit that its verdict rests on.
type Watch string

// WatchWriters is the list of those with write access to the repository.
const WatchWriters Watch = "writers"

// WatchCodeOwners is a base branch's CODEOWNERS file.
func WatchCodeOwners(branch string) Watch { return Watch("codeowners:" + branch) }

// WatchPerson is a person's teams and access.
func WatchPerson(login string) Watch { return Watch("@" + strings.ToLower(login)) }

// WatchTeam is a team's existence and members.
func WatchTeam(team gate.Principal) Watch { return Watch(team.String()) }

// WatchIssue is the body of an issue, by its node id.
func WatchIssue(nodeID string) Watch { return Watch("#" + nodeID) }

// watchNothing narrows a selector to the runs in flight.
const watchNothing Watch = "nothing"

const (
	inScope = ` live = 1 AND installation_id = ? AND ? IN (CAST(0 AS BIGINT), repo_id)`
	// selected takes in running work whatever it watches: that is stored only when the run ends, after its read.
	selected = inScope + ` AND (watch LIKE ? OR lease <> 0)`
)

func (w WorkSelector) args() []any {
	pattern := "%"
	if w.Watching != "" {
		// An underscore in a name matches a little more than it should, which costs one read.
		pattern = "% " + string(w.Watching) + " %"
	}
	return []any{w.Installation, w.Repo, text(pattern)}
}

// fanOut marks many rows in one statement: green gates first, the rest behind live work.
func (t *tx) fanOut(selector WorkSelector, pending queue.Pending) error {
	now := t.millis()
	t.wakeBy(now)
	return t.do(`UPDATE work SET wanted = wanted + 1, reread = reread + ?, due = ?,
			priority = CASE WHEN shown = 'success' THEN 0 WHEN wanted > 0 AND priority < 2 THEN priority ELSE 2 END,
			marked_at = CASE WHEN marked_at = 0 THEN ? ELSE marked_at END,
			ready_at = CASE WHEN lease = 0 THEN ? ELSE ready_at END
		WHERE`+selected, append([]any{pending.Refresh, now, now, now}, selector.args()...)...)
}

// RefreshAll has every selected gate read GitHub again.
func (s *Store) RefreshAll(ctx context.Context, selector WorkSelector) error {
	return s.write(ctx, selector.Repo, func(t *tx) error { return t.fanOut(selector, queue.Pending{Refresh: 1}) })
}

// RefreshAfterLag is RefreshAll for a change that may tighten a gate and has no clock.
// No read is believed until it cannot be lagging.
func (s *Store) RefreshAfterLag(ctx context.Context, selector WorkSelector) error {
	return s.write(ctx, selector.Repo, func(t *tx) error {
		if err := t.fanOut(selector, queue.Pending{Refresh: 1}); err != nil {
			return err
		}
		args := append([]any{fact.BelievedFrom(fact.Unordered, t.now).UnixMilli()}, selector.args()...)
		return t.do(`UPDATE work SET trusted_from = ? WHERE`+inScope+` AND watch LIKE ?`, args...)
	})
}
