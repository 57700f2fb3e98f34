// Package loader gathers the facts that a decision rests on: from the store, and when asked from GitHub.
package loader

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/definitions"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// How many parsed things are kept in memory. Each is named by its content, so none can be stale.
const (
	cachedFiles    = 512
	cachedPolicies = 2048
	cachedDiffs    = 512
	cachedBlobs    = 4096
)

// Loader gathers the facts that a decision rests on, from the store and when asked from GitHub. It publishes nothing.
type Loader struct {
	store *store.Store
	host  *githost.Host
	// Draft, if set before use, stands in for the policy file of its layer.
	Draft *decide.PolicyFile

	definitions *definitions.Cache
	policyFiles parsedFiles[*decide.PolicyFile]
	codeOwners  parsedFiles[*gate.CodeOwners]
	policies    *lru.Cache[string, *decide.Policy]
	diffs       *lru.Cache[string, *decide.Diff]
	// testChanges is keyed by the paths and blob ids that were compared.
	testChanges *lru.Cache[string, *gate.TestChanges]
	// storedBlobs spares a read from asking the store about files that it has just given out.
	storedBlobs *lru.Cache[gate.SHA, struct{}]
}

// New returns a Loader with empty caches.
func New(facts *store.Store, host *githost.Host) *Loader {
	return &Loader{
		store: facts, host: host, definitions: definitions.New(facts),
		policyFiles: newParsedFiles(decide.ParsePolicy),
		codeOwners:  newParsedFiles(func(_ string, content []byte) *gate.CodeOwners { return gate.ParseCodeOwners(content) }),
		policies:    newCache[string, *decide.Policy](cachedPolicies),
		diffs:       newCache[string, *decide.Diff](cachedDiffs),
		testChanges: newCache[string, *gate.TestChanges](cachedDiffs),
		storedBlobs: newCache[gate.SHA, struct{}](cachedBlobs),
	}
}

func newCache[K comparable, V any](size int) *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](size) // It fails only for a size below one.
	return cache
}

func cached[K comparable, V any](cache *lru.Cache[K, V], key K, load func() (V, error)) (V, error) {
	if value, found := cache.Get(key); found {
		return value, nil
	}
	value, err := load()
	if err == nil {
		cache.Add(key, value)
	}
	return value, err
}

// Case is one pull request or mission, decided from stored facts.
type Case struct {
	Facts    *decide.Facts
	Decision decide.Decision
}

// Mission decides a mission from stored facts, with no call to GitHub.
func (l *Loader) Mission(ctx context.Context, repo store.RepoState, mission fact.Mission) (*Case, error) {
	if mission.Number > 0 {
		return l.Pull(ctx, repo, mission.Number)
	}
	commit, _, err := l.commit(ctx, repo, mission.Commit)
	if err != nil {
		return nil, err
	}
	pull := fact.Pull{
		State: fact.Open, Title: mission.Title, Head: mission.Commit, HeadRef: mission.Branch,
		BaseRef: repo.DefaultBranch, HeadSince: fact.At(commit.Now),
	}
	return l.decide(ctx, &decide.Facts{Commit: commit, Pull: pull, Mission: mission})
}

// Pull decides a pull request, open or not, from stored facts, with no call to GitHub.
func (l *Loader) Pull(ctx context.Context, repo store.RepoState, number int) (*Case, error) {
	pull, err := l.store.Pull(ctx, repo.ID, number)
	if err != nil {
		return nil, err
	}
	commit, _, err := l.commit(ctx, repo, pull.Head)
	if err != nil {
		return nil, err
	}
	return l.PullAt(ctx, commit, pull)
}

// Commit loads what is stored about any commit, such as one that a mission has left behind.
func (l *Loader) Commit(ctx context.Context, repo store.RepoState, sha gate.SHA) (*decide.Commit, error) {
	commit, _, err := l.commit(ctx, repo, sha)
	return commit, err
}

func (l *Loader) commit(ctx context.Context, repo store.RepoState, sha gate.SHA) (*decide.Commit, *store.CommitFacts, error) {
	commit := &decide.Commit{Repo: repo.Repo, SHA: sha, Now: l.store.Now()}
	facts, err := l.store.CommitFacts(ctx, repo.ID, sha)
	if err != nil {
		return nil, nil, err
	}
	commit.CI, commit.Reading = facts.CI, facts.Reading
	if commit.Revocations, err = l.store.Revocations(ctx, repo); err != nil {
		return nil, nil, err
	}
	if commit.Reading != nil {
		if commit.OwnDefinitions, err = l.definitions.Stored(ctx, commit.Reading.Pipeline.Manifest); err != nil {
			return nil, nil, err
		}
	}
	commit.Policy, err = l.Policy(ctx, repo)
	return commit, &facts, err
}

// PullAt decides a pull request on a commit that is already loaded.
func (l *Loader) PullAt(ctx context.Context, commit *decide.Commit, pull fact.Pull) (*Case, error) {
	return l.decide(ctx, &decide.Facts{Commit: commit, Pull: pull})
}
