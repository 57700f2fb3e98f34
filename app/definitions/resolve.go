package definitions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/safe"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline"
)

// mostFetches bounds how deep files are followed: each round fetches what the files before it name.
const mostFetches = 8

var errUnreadable = errors.New("the file cannot be read")

// Resolver finds the definitions at some commits of one repository. It is not safe for concurrent use.
type Resolver struct {
	cache   *Cache
	client  *githost.Client
	repo    fact.Repo
	history *history

	// folders holds nil for a folder that does not exist, and texts nil for a file that cannot be read.
	folders map[fact.Location][]fact.TreeEntry
	texts   map[gate.SHA][]byte
	// consulted are the folders whose listings were needed.
	consulted map[string]bool
}

// Resolver begins with the folders that a read has listed, where nil stands for one that does not exist.
func (c *Cache) Resolver(client *githost.Client, repo fact.Repo, listed map[fact.Location][]fact.TreeEntry) *Resolver {
	r := &Resolver{
		cache: c, client: client, repo: repo, history: c.history(repo.ID),
		folders: map[fact.Location][]fact.TreeEntry{}, texts: map[gate.SHA][]byte{},
		consulted: map[string]bool{"": true, pipeline.WorkflowFolder: true},
	}
	maps.Copy(r.folders, listed)
	return r
}

// revision is the files of a commit or, as GitHub merges a pull request, of a base with the changed ones from a head.
type revision struct {
	base, head gate.SHA
	changed    map[string]bool
}

func (v revision) locate(file string) fact.Location {
	if v.changed[file] {
		return fact.Location{Commit: v.head, Path: file}
	}
	return fact.Location{Commit: v.base, Path: file}
}

// Commit finds the definitions in a commit, and returns the id of their manifest with their analysis.
func (r *Resolver) Commit(ctx context.Context, commit gate.SHA) (gate.SHA, *pipeline.Analysis, error) {
	found, err := r.resolve(ctx, revision{base: commit})
	if err != nil {
		return "", nil, err
	}
	return found.id, found.analysis, nil
}

// Pull finds the definitions of a pull request. base is the commit that GitHub merged it with, and tip the
// latest commit of that branch.
func (r *Resolver) Pull(ctx context.Context, diff *fact.Diff, base, tip gate.SHA) (fact.PullManifests, error) {
	head, err := r.resolve(ctx, revision{base: diff.Head})
	if err != nil {
		return fact.PullManifests{}, err
	}
	edits := diff.PathsCapped || slices.ContainsFunc(diff.Paths, head.analysis.DependsOn)
	// The base lies between where the head left the branch and its tip. Where those two agree, it is not looked up.
	if !edits && r.matches(head, revision{base: tip}) {
		return fact.PullManifests{Base: head.id, Merged: head.id}, nil
	}
	before, err := r.resolve(ctx, revision{base: base})
	if err != nil || diff.PathsCapped {
		return fact.PullManifests{Base: before.id, Merged: head.id}, err
	}
	merged := revision{base: base, head: diff.Head, changed: make(map[string]bool, len(diff.Paths))}
	for _, file := range diff.Paths {
		merged.changed[file] = true
	}
	after, err := r.resolve(ctx, merged)
	return fact.PullManifests{Base: before.id, Merged: after.id}, err
}

func (r *Resolver) resolve(ctx context.Context, at revision) (version, error) {
	found := r.known(at)
	if found == nil {
		select {
		case r.history.turn <- struct{}{}:
			defer func() { <-r.history.turn }()
		case <-ctx.Done():
			return version{}, ctx.Err()
		}
		var err error
		if found, err = r.analyse(ctx, at); err != nil {
			return version{}, fmt.Errorf("reading the CI definitions: %w", err)
		}
	}
	r.history.remember(found.id, slices.Sorted(maps.Keys(r.consulted)))
	return *found, nil
}

// known is the recent analysis that the listings at hand show to hold for a revision, or nil.
func (r *Resolver) known(at revision) *version {
	for _, id := range r.history.latest() {
		if candidate, cached := r.cache.analyses.Get(id); cached && r.matches(*candidate, at) {
			return candidate
		}
	}
	return nil
}

func (r *Resolver) matches(candidate version, at revision) bool {
	if names, listed := r.workflows(at); !listed || !slices.Equal(names, candidate.manifest.Workflows) {
		return false
	}
	for file, want := range candidate.manifest.Files {
		if blob, listed := r.blobAt(at.locate(file)); !listed || blob != want {
			return false
		}
	}
	return true
}

// analyse runs the analysis, fetches all that it asked for and did not get, and runs it again.
func (r *Resolver) analyse(ctx context.Context, at revision) (*version, error) {
	// Listing the usual folders first may show that nothing has changed.
	unlisted := newWanted()
	for _, folder := range r.cache.Folders(r.repo.ID) {
		if location := (fact.Location{Commit: at.base, Path: folder}); !r.isListed(location) {
			unlisted.folders[location] = true
		}
	}
	if err := r.fetch(ctx, unlisted); err != nil {
		return nil, err
	}
	for fetches := 0; ; fetches++ {
		if found := r.known(at); found != nil {
			return found, nil
		}
		tree := &fetchedTree{Resolver: r, ctx: ctx, at: at, wanted: newWanted(), manifest: fact.Manifest{Files: map[string]gate.SHA{}}}
		analysis := pipeline.Analyse(tree)
		switch {
		case tree.failure != nil:
			return nil, tree.failure
		case len(tree.wanted.files)+len(tree.wanted.folders) == 0, fetches == mostFetches:
			slices.Sort(tree.manifest.Unreadable)
			return r.cache.keep(ctx, tree.manifest, analysis)
		}
		if err := r.fetch(ctx, tree.wanted); err != nil {
			return nil, err
		}
	}
}

// wanted is what to fetch next.
type wanted struct{ files, folders map[fact.Location]bool }

func newWanted() wanted { return wanted{map[fact.Location]bool{}, map[fact.Location]bool{}} }

func (r *Resolver) fetch(ctx context.Context, want wanted) error {
	found, err := r.client.Contents(ctx, r.repo, slices.Collect(maps.Keys(want.files)), slices.Collect(maps.Keys(want.folders)))
	if err != nil {
		return err
	}
	for folder := range want.folders {
		r.folders[folder] = found.Folders[folder]
	}
	// Writes that wait together are committed together.
	writes, ctx := safe.NewGroup(ctx)
	for _, file := range found.Files {
		if r.texts[file.Blob] = nil; !file.Unreadable {
			r.texts[file.Blob] = append([]byte{}, file.Text...)
			writes.Go(func() error { return r.cache.store.SaveBlob(ctx, file.Blob, file.Text) })
		}
	}
	return writes.Wait()
}

func folderOf(file fact.Location) fact.Location {
	folder, _ := path.Split(file.Path)
	return fact.Location{Commit: file.Commit, Path: folder[:max(0, len(folder)-1)]}
}

func (r *Resolver) isListed(folder fact.Location) bool {
	_, listed := r.entries(folder)
	return listed
}

// entries lists a folder. It is also known to be empty where the folder above does not have it.
func (r *Resolver) entries(folder fact.Location) (_ []fact.TreeEntry, listed bool) {
	if entries, listed := r.folders[folder]; listed {
		r.consulted[folder.Path] = true
		return entries, true
	}
	if folder.Path == "" {
		return nil, false
	}
	above, listed := r.entries(folderOf(folder))
	return nil, listed && !slices.Contains(above, fact.TreeEntry{Name: path.Base(folder.Path)})
}

// blobAt is empty where there is no such file.
func (r *Resolver) blobAt(file fact.Location) (_ gate.SHA, listed bool) {
	entries, listed := r.entries(folderOf(file))
	name := path.Base(file.Path)
	if at := slices.IndexFunc(entries, func(entry fact.TreeEntry) bool { return entry.Name == name }); at >= 0 {
		return entries[at].Blob, true
	}
	return "", listed
}

// workflows names the files in a revision's folder of workflows, sorted.
func (r *Resolver) workflows(at revision) (names []string, listed bool) {
	for _, commit := range slices.Compact([]gate.SHA{at.base, at.head}) {
		if commit == "" {
			continue
		}
		entries, listed := r.entries(fact.Location{Commit: commit, Path: pipeline.WorkflowFolder})
		if !listed {
			return nil, false
		}
		for _, entry := range entries {
			if entry.Blob != "" && at.locate(path.Join(pipeline.WorkflowFolder, entry.Name)).Commit == commit {
				names = append(names, entry.Name)
			}
		}
	}
	slices.Sort(names)
	return names, true
}

// fetchedTree is a revision's files as far as they have been fetched. It implements pipeline.Tree.
type fetchedTree struct {
	*Resolver
	ctx      context.Context
	at       revision
	wanted   wanted
	manifest fact.Manifest
	failure  error
}

func (t *fetchedTree) List(folder string) ([]string, error) {
	names, listed := t.workflows(t.at)
	if t.manifest.Workflows = names; listed {
		return names, nil
	}
	for _, commit := range []gate.SHA{t.at.base, t.at.head} {
		if commit != "" {
			t.wanted.folders[fact.Location{Commit: commit, Path: folder}] = true
		}
	}
	return nil, errUnreadable
}

func (t *fetchedTree) Read(file string) ([]byte, error) {
	location := t.at.locate(file)
	blob, listed := t.blobAt(location)
	t.manifest.Files[file] = blob
	if listed && blob == "" {
		return nil, fs.ErrNotExist
	}
	text, fetched := t.texts[blob]
	switch {
	case !listed:
		t.wanted.folders[folderOf(location)], t.wanted.files[location] = true, true
	case !fetched:
		text = t.fromStore(location, blob)
	}
	if text == nil {
		t.manifest.Unreadable = append(t.manifest.Unreadable, file)
		return nil, errUnreadable
	}
	return text, nil
}

// fromStore is nil, and has the file fetched, where the store does not have it.
func (t *fetchedTree) fromStore(location fact.Location, blob gate.SHA) []byte {
	text, err := t.cache.store.Blob(t.ctx, blob)
	if err == nil {
		t.texts[blob] = append([]byte{}, text...)
	} else if errors.Is(err, store.ErrNotFound) {
		t.wanted.files[location] = true
	} else {
		t.failure = err
	}
	return t.texts[blob]
}
