package loader

import (
	"context"
	"errors"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// source fills some fields of decide.Facts from the store. It never calls GitHub: where a file's content has not been
// fetched it returns errNoBlob, and the commit then counts as unread until a read has fetched it.
type source struct {
	fields []string
	load   func(*Loader, context.Context, *decide.Facts) error
}

// sources run in this order, so each may use the fields above it. A test fails for a field that has no row.
var sources = []source{
	{[]string{"Mission"}, (*Loader).loadMission},
	{[]string{"Reviews", "Clauses", "Entries", "Diff"}, (*Loader).loadChange},
	{[]string{"CodeOwners"}, (*Loader).loadCodeOwners},
	{[]string{"Definitions"}, (*Loader).loadDefinitions},
	{[]string{"Drafts"}, (*Loader).loadDrafts},
	{[]string{"Past"}, (*Loader).loadPast},
	{[]string{"Queued"}, (*Loader).loadQueued},
	{[]string{"Impact"}, (*Loader).loadImpact},
	{[]string{"EarlierReports"}, (*Loader).loadEarlierReports},
	{[]string{"Seen"}, (*Loader).loadSeenDiffs},
}

// decide loads the rest of the facts, and decides on them.
func (l *Loader) decide(ctx context.Context, facts *decide.Facts) (*Case, error) {
	for _, source := range sources {
		if err := source.load(l, ctx, facts); errors.Is(err, errNoBlob) {
			unread := *facts.Commit
			unread.Reading, facts.Commit = nil, &unread
		} else if err != nil {
			return nil, err
		}
	}
	return &Case{Facts: facts, Decision: decide.Pull(facts)}, nil
}

// hasBeenRead reports whether this is a pull request whose commit, policy and diff are all at hand.
func hasBeenRead(facts *decide.Facts) bool {
	return facts.Pull.Number != 0 && facts.Reading != nil && facts.Policy != nil && facts.Diff != nil
}

func (l *Loader) loadMission(ctx context.Context, facts *decide.Facts) (err error) {
	if facts.Pull.Number == 0 {
		return nil
	}
	// A pull request that only the sweep has seen has no mission yet.
	if facts.Mission, err = l.store.PullMission(ctx, facts.Repo.ID, facts.Pull.Number); errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

func (l *Loader) loadChange(ctx context.Context, facts *decide.Facts) error {
	pull := facts.Pull
	key := fact.DiffKey{Number: pull.Number, Head: pull.Head, BaseRef: pull.BaseRef}
	stored, err := l.store.ChangeFacts(ctx, facts.Repo.ID, facts.Mission.ID, key)
	if err != nil {
		return err
	}
	facts.Reviews, facts.Clauses, facts.Entries = stored.Reviews, stored.Clauses, stored.Entries
	facts.Diff, err = l.diffWithDigest(ctx, facts.Repo.ID, key, stored.DiffDigest)
	if unpushed := pull.Number == 0 && facts.Diff == nil; unpushed {
		facts.Diff = &decide.Diff{}
	}
	return err
}

func (l *Loader) loadCodeOwners(ctx context.Context, facts *decide.Facts) (err error) {
	if !hasBeenRead(facts) {
		return nil
	}
	if file := facts.Reading.Pulls[facts.Pull.Number].CodeOwners; file != nil && file.Blob != "" {
		facts.CodeOwners, err = l.codeOwners.get(ctx, l, *file)
	}
	return err
}

func (l *Loader) loadDrafts(ctx context.Context, facts *decide.Facts) (err error) {
	if hasBeenRead(facts) && facts.Policy.Edits(facts.Diff) {
		facts.Drafts, err = l.policyFiles.all(ctx, l, facts.Reading.PolicyFiles)
	}
	return err
}

func (l *Loader) loadSeenDiffs(ctx context.Context, facts *decide.Facts) (err error) {
	facts.Seen = map[fact.DiffKey]*decide.Diff{}
	for _, key := range facts.SeenDiffs() {
		if facts.Seen[key], err = l.diff(ctx, facts.Repo.ID, key); err != nil {
			return err
		}
	}
	return nil
}

// diff is nil where none is stored.
func (l *Loader) diff(ctx context.Context, repo fact.RepoID, key fact.DiffKey) (*decide.Diff, error) {
	digest, err := l.store.DiffDigest(ctx, repo, key)
	if err != nil {
		return nil, err
	}
	return l.diffWithDigest(ctx, repo, key, digest)
}

func (l *Loader) diffWithDigest(ctx context.Context, repo fact.RepoID, key fact.DiffKey, digest string) (*decide.Diff, error) {
	if diff, found := l.diffs.Get(digest); found || digest == "" {
		return diff, nil
	}
	stored, digest, err := l.store.Diff(ctx, repo, key)
	if err != nil {
		return nil, err
	}
	diff := &decide.Diff{Diff: stored, Files: gate.NewFiles(stored.Paths, stored.Submodules...)}
	l.diffs.Add(digest, diff)
	return diff, nil
}
