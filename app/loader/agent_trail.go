package loader

import (
	"context"
	"slices"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// mostPastCommits bounds the earlier commits that one decision searches for false claims.
const mostPastCommits = 100

// loadPast costs no query for a mission that no agent has reported on.
func (l *Loader) loadPast(ctx context.Context, facts *decide.Facts) error {
	if !facts.Mission.Reported || facts.Policy == nil {
		return nil
	}
	suspects, err := l.store.SuspectCommits(ctx, facts.Mission, facts.SHA, mostPastCommits)
	if err != nil {
		return err
	}
	for _, sha := range suspects {
		var past decide.PastCommit
		if past.Commit, _, err = l.otherCommit(ctx, facts, sha); err != nil {
			return err
		}
		if past.Entries, err = l.store.Entries(ctx, facts.Mission.ID, sha); err != nil {
			return err
		}
		facts.Past = append(facts.Past, past)
	}
	return nil
}

func (l *Loader) loadQueued(ctx context.Context, facts *decide.Facts) error {
	for _, entry := range slices.Backward(facts.Entries) {
		if entry.Queued == "" || facts.Policy == nil {
			continue
		}
		commit, group, err := l.otherCommit(ctx, facts, entry.Queued)
		if group != nil {
			facts.Queued = &decide.Queued{Commit: commit, Group: *group, At: entry.At}
		}
		return err
	}
	return nil
}

// otherCommit loads a commit besides the head, under the same policy.
func (l *Loader) otherCommit(ctx context.Context, facts *decide.Facts, sha gate.SHA) (*decide.Commit, *fact.Group, error) {
	repo, err := l.store.Repo(ctx, facts.Repo.ID)
	if err != nil {
		return nil, nil, err
	}
	commit, stored, err := l.commit(ctx, repo, sha)
	if err != nil {
		return nil, nil, err
	}
	commit.Policy = facts.Policy
	return commit, stored.Group, nil
}
