package store

import (
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// withoutRemoved drops, from the clauses of an out-of-date account of a pull request, those that a person has removed
// since that edit. A contract keeps whatever it is given, so a late webhook or a lagging read would undo the removal.
func (t *tx) withoutRemoved(repo fact.RepoID, pull fact.Pull, clauses []gate.Clause) ([]gate.Clause, error) {
	if len(clauses) == 0 {
		return nil, nil
	}
	mission, err := t.pullMission(repo, pull.Number)
	if err != nil {
		return clauses, ignoreNotFound(err)
	}
	entries, err := listJSON[fact.Entry](t.session,
		`SELECT data FROM entries WHERE mission_id = ? AND at >= ? AND data LIKE '%"removed":%'`,
		mission.ID, pull.UpdatedAt.Time().UnixMilli())
	removed := map[string]bool{}
	for _, entry := range entries {
		if entry.Removed != nil {
			removed[entry.Removed.Key()] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(clauses), func(clause gate.Clause) bool { return removed[clause.Key()] }), err
}
