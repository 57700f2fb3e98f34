// Package definitions loads a repository's CI definitions from GitHub, and keeps their analyses.
//
// An analysis is named by its manifest: the paths that it read, with their blob ids. So to know whether one holds for
// another commit takes only a few folders' listings, which come with the first read of that commit.
package definitions

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline"
)

const (
	cachedAnalyses = 512
	cachedRepos    = 4096
	// versionsPerRepo is how many of a repository's latest analyses a new commit is held against.
	versionsPerRepo = 8
	// mostFoldersAhead bounds the folders that a read lists on the chance that they are needed.
	mostFoldersAhead = 40
)

// Cache keeps analyses in memory, and what they read in the store. It is safe for concurrent use.
type Cache struct {
	store    *store.Store
	analyses *lru.Cache[gate.SHA, *version]
	repos    *lru.Cache[fact.RepoID, *history]
}

// version is one state of a repository's definitions.
type version struct {
	id       gate.SHA
	manifest fact.Manifest
	analysis *pipeline.Analysis
}

// history is what the last commits of one repository needed.
type history struct {
	// turn is held while definitions are fetched, so that many new pull requests fetch them once.
	turn chan struct{}

	mutex sync.Mutex
	// versions are the ids of the latest analyses, newest first.
	versions []gate.SHA
	folders  []string
}

// New returns an empty cache.
func New(facts *store.Store) *Cache {
	// These fail only for a size below one.
	analyses, _ := lru.New[gate.SHA, *version](cachedAnalyses)
	repos, _ := lru.New[fact.RepoID, *history](cachedRepos)
	return &Cache{store: facts, analyses: analyses, repos: repos}
}

func (c *Cache) history(repo fact.RepoID) *history {
	if known, found := c.repos.Get(repo); found {
		return known
	}
	fresh := &history{turn: make(chan struct{}, 1), folders: []string{"", pipeline.WorkflowFolder}}
	if raced, found, _ := c.repos.PeekOrAdd(repo, fresh); found {
		return raced
	}
	return fresh
}

// Folders are those to list with the first read of a commit, so that its definitions take no call of their own.
func (c *Cache) Folders(repo fact.RepoID) []string {
	h := c.history(repo)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.folders
}

func (h *history) latest() []gate.SHA {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.versions
}

func (h *history) remember(id gate.SHA, folders []string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	others := slices.DeleteFunc(slices.Clone(h.versions), func(other gate.SHA) bool { return other == id })
	h.versions = append([]gate.SHA{id}, others[:min(len(others), versionsPerRepo-1)]...)
	h.folders = folders[:min(len(folders), mostFoldersAhead)]
}

// Stored is the analysis that a manifest names, made without a call to GitHub. It is nil where the id is
// empty, or the store lacks something that it reads.
func (c *Cache) Stored(ctx context.Context, id gate.SHA) (*pipeline.Analysis, error) {
	if known, found := c.analyses.Get(id); found {
		return known.analysis, nil
	}
	var analysis *pipeline.Analysis
	if id == "" {
		return analysis, nil
	}
	tree := &storedTree{ctx: ctx, store: c.store}
	text, err := c.store.Blob(ctx, id)
	if err == nil {
		err = json.Unmarshal(text, &tree.manifest)
	}
	if err == nil {
		analysis = pipeline.Analyse(tree)
		err = tree.failure
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, nil //nolint:nilnil // the next read fetches what is missing
	case err != nil:
		return nil, fmt.Errorf("loading CI definitions: %w", err)
	}
	c.analyses.Add(id, &version{id, tree.manifest, analysis})
	return analysis, nil
}

// keep stores the manifest of a finished analysis.
func (c *Cache) keep(ctx context.Context, manifest fact.Manifest, analysis *pipeline.Analysis) (*version, error) {
	text, err := json.Marshal(manifest)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(text)
	kept := &version{gate.SHA(hex.EncodeToString(sum[:])), manifest, analysis}
	if err := c.store.SaveBlob(ctx, kept.id, text); err != nil {
		return nil, err
	}
	c.analyses.Add(kept.id, kept)
	return kept, nil
}

// storedTree is the files that a manifest names. It implements pipeline.Tree.
type storedTree struct {
	ctx      context.Context
	store    *store.Store
	manifest fact.Manifest
	failure  error
}

func (t *storedTree) List(string) ([]string, error) { return t.manifest.Workflows, nil }

func (t *storedTree) Read(path string) ([]byte, error) {
	blob, listed := t.manifest.Files[path]
	var text []byte
	var err error
	switch {
	case slices.Contains(t.manifest.Unreadable, path):
		return nil, errUnreadable
	case !listed:
		// An earlier release made the manifest, and did not follow the definitions this far.
		err = store.ErrNotFound
	case blob == "":
		return nil, fs.ErrNotExist
	default:
		text, err = t.store.Blob(t.ctx, blob)
	}
	t.failure = errors.Join(t.failure, err)
	return text, err
}
