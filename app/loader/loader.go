// Package loader gathers the facts that a decision rests on: from the store, and when asked from GitHub.
package loader

import (
	"context"
	"errors"
	"fmt"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

// How many parsed things are kept in memory. Each is named by its content, so none can be stale.
const (
	cachedFiles    = 512
	cachedPolicies = 2048
	cachedDiffs    = 512
)

// errNoBlob means that a file's content is not stored; the next read fetches it.
var errNoBlob = errors.New("a file has not been fetched")

// Loader gathers the facts that a decision rests on, from the store and when asked from GitHub. It publishes nothing.
type Loader struct {
	store *store.Store
	host  *githost.Host
	// Draft, if set before use, stands in for the policy file of its layer.
	Draft *decide.PolicyFile

	files    *lru.Cache[fact.File, *decide.PolicyFile]
	owners   *lru.Cache[gate.SHA, *gate.CodeOwners]
	policies *lru.Cache[string, *decide.Policy]
	diffs    *lru.Cache[string, *decide.Diff]
}

// New returns a Loader with empty caches.
func New(facts *store.Store, host *githost.Host) *Loader {
	return &Loader{
		store: facts, host: host,
		files: newCache[fact.File, *decide.PolicyFile](cachedFiles), owners: newCache[gate.SHA, *gate.CodeOwners](cachedFiles),
		policies: newCache[string, *decide.Policy](cachedPolicies), diffs: newCache[string, *decide.Diff](cachedDiffs),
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
		State: fact.Open, Title: mission.Title, Head: mission.Commit, HeadRef: mission.Branch, BaseRef: repo.DefaultBranch, HeadSince: fact.At(commit.Now),
	}
	facts := &decide.Facts{Commit: commit, Pull: pull, Mission: mission}
	if facts.Diff, err = l.diff(ctx, repo.ID, fact.DiffKey{Head: pull.Head, BaseRef: pull.BaseRef}); err != nil {
		return nil, err
	}
	if facts.Diff == nil {
		facts.Diff = &decide.Diff{}
	}
	return l.decide(ctx, facts)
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

func (l *Loader) commit(ctx context.Context, repo store.RepoState, sha gate.SHA) (*decide.Commit, *fact.Group, error) {
	commit := &decide.Commit{Repo: repo.Repo, SHA: sha, Now: l.store.Now()}
	facts, err := l.store.CommitFacts(ctx, repo.ID, sha)
	if err != nil {
		return nil, nil, err
	}
	commit.CI = facts.CI
	if commit.Revocations, err = l.store.Revocations(ctx, repo); err != nil {
		return nil, nil, err
	}
	if commit.Reading, err = l.store.Reading(ctx, repo.ID, sha); err != nil {
		return nil, nil, err
	}
	commit.Policy, err = l.Policy(ctx, repo)
	return commit, facts.Group, err
}

// PullAt decides a pull request on a commit that is already loaded.
func (l *Loader) PullAt(ctx context.Context, commit *decide.Commit, pull fact.Pull) (*Case, error) {
	repo := commit.Repo.ID
	facts := &decide.Facts{Commit: commit, Pull: pull, Seen: map[fact.DiffKey]*decide.Diff{}}
	var err error
	// A pull request that the sweep has only glimpsed has no mission yet.
	if facts.Mission, err = l.store.PullMission(ctx, repo, pull.Number); err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	if facts.Reviews, err = l.store.Reviews(ctx, repo, pull.Number); err != nil {
		return nil, err
	}
	if facts.Diff, err = l.diff(ctx, repo, fact.DiffKey{Number: pull.Number, Head: pull.Head, BaseRef: pull.BaseRef}); err != nil {
		return nil, err
	}
	if err := l.changedFiles(ctx, facts); errors.Is(err, errNoBlob) {
		unread := *commit
		unread.Reading, facts.Commit = nil, &unread
	} else if err != nil {
		return nil, err
	}
	return l.decide(ctx, facts)
}

// changedFiles loads the files, beyond the policy itself, whose content a decision needs.
func (l *Loader) changedFiles(ctx context.Context, facts *decide.Facts) (err error) {
	if facts.Reading == nil || facts.Policy == nil || facts.Diff == nil {
		return nil
	}
	if owners := facts.Reading.Pulls[facts.Pull.Number].CodeOwners; owners != nil && owners.Blob != "" {
		if facts.CodeOwners, err = l.codeOwners(ctx, owners.Blob); err != nil {
			return err
		}
	}
	if facts.Policy.Edits(facts.Diff) {
		facts.Drafts, err = l.policyFiles(ctx, facts.Reading.PolicyFiles)
	}
	return err
}

func (l *Loader) decide(ctx context.Context, facts *decide.Facts) (_ *Case, err error) {
	if facts.Clauses, err = l.store.Clauses(ctx, facts.Mission.ID); err != nil {
		return nil, err
	}
	if facts.Entries, err = l.store.Entries(ctx, facts.Mission.ID, facts.SHA); err != nil {
		return nil, err
	}
	for _, key := range facts.SeenDiffs() {
		if facts.Seen[key], err = l.diff(ctx, facts.Repo.ID, key); err != nil {
			return nil, err
		}
	}
	return &Case{Facts: facts, Decision: decide.Pull(facts)}, nil
}

// diff is nil where none is stored.
func (l *Loader) diff(ctx context.Context, repo fact.RepoID, key fact.DiffKey) (*decide.Diff, error) {
	digest, err := l.store.DiffDigest(ctx, repo, key)
	if diff, found := l.diffs.Get(digest); found || errors.Is(err, store.ErrNotFound) {
		return diff, nil
	} else if err != nil {
		return nil, err
	}
	stored, digest, err := l.store.Diff(ctx, repo, key)
	if err != nil {
		return nil, err
	}
	diff := &decide.Diff{Diff: stored, Files: gate.NewFiles(stored.Paths, stored.Submodules...)}
	l.diffs.Add(digest, diff)
	return diff, nil
}

// Policy is a repository's effective policy as last read; nil if it has not been.
func (l *Loader) Policy(ctx context.Context, repo store.RepoState) (*decide.Policy, error) {
	organisation, own := repo.Policies.Organisation, repo.Policies.Repository
	if organisation.ReadAt.IsZero() || own.ReadAt.IsZero() {
		return nil, nil //nolint:nilnil // an unread policy makes a blind decision, not an error
	}
	key := fmt.Sprint(repo.FullName(), organisation.Files, first(organisation.Earlier), own.Files, first(own.Earlier))
	policy, err := cached(l.policies, key, func() (*decide.Policy, error) {
		floor, err := l.source(ctx, organisation, config.OrganisationPaths)
		if err != nil {
			return nil, err
		}
		file, err := l.source(ctx, own, config.RepositoryPaths)
		if err != nil {
			return nil, err
		}
		return decide.NewPolicy(repo.Repo, floor, file, l.host.HoldsOrganisationPolicy(repo.Repo)), nil
	})
	if errors.Is(err, errNoBlob) {
		err = nil
	}
	return policy, err
}

func first(files []fact.File) []fact.File { return files[:min(len(files), 1)] }

func (l *Loader) source(ctx context.Context, stored fact.PolicySource, paths []string) (source decide.Source, err error) {
	if l.Draft != nil && slices.Contains(paths, l.Draft.Path) {
		return decide.Source{Files: []*decide.PolicyFile{l.Draft}}, nil
	}
	if source.Files, err = l.policyFiles(ctx, stored.Files); err != nil || len(source.Problems()) == 0 {
		return source, err
	}
	for _, earlier := range stored.Earlier {
		files, err := l.policyFiles(ctx, []fact.File{earlier})
		if errors.Is(err, errNoBlob) {
			break
		} else if err != nil {
			return source, err
		}
		if source.LastValid = files[0].Parsed; source.LastValid != nil {
			break
		}
	}
	return source, nil
}

func (l *Loader) policyFiles(ctx context.Context, files []fact.File) ([]*decide.PolicyFile, error) {
	parsed := make([]*decide.PolicyFile, len(files))
	for i, file := range files {
		var err error
		if parsed[i], err = cached(l.files, file, func() (*decide.PolicyFile, error) {
			content, err := l.blob(ctx, file.Blob)
			return decide.ParsePolicy(file.Path, content), err
		}); err != nil {
			return nil, err
		}
	}
	return parsed, nil
}

func (l *Loader) codeOwners(ctx context.Context, sha gate.SHA) (*gate.CodeOwners, error) {
	return cached(l.owners, sha, func() (*gate.CodeOwners, error) {
		content, err := l.blob(ctx, sha)
		return gate.ParseCodeOwners(content), err
	})
}

func (l *Loader) blob(ctx context.Context, sha gate.SHA) ([]byte, error) {
	content, err := l.store.Blob(ctx, sha)
	if errors.Is(err, store.ErrNotFound) {
		return nil, errNoBlob
	}
	return content, err
}
