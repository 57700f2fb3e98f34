package sandbox

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Files are contents by path. In a change, an empty content deletes the file.
type Files map[string]string

// Commit is a commit. Only its first parent bears on a diff.
type Commit struct {
	SHA string

	repo   *Repo
	parent *Commit
	// merged are the commits that a merge commit brought in through its second parent.
	merged []*Commit
	author *Account
	tree   Files
	at     time.Time
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:20])
}

func (r *Repo) commit(parent *Commit, by *Account, change Files) *Commit {
	c := &Commit{
		SHA: hash(fmt.Sprint("commit ", r.github.nextID())), repo: r,
		parent: parent, author: by, tree: Files{}, at: r.github.now(),
	}
	if parent != nil {
		maps.Copy(c.tree, parent.tree)
	}
	for path, content := range change {
		if c.tree[path], r.blobs[hash(content)] = content, content; content == "" {
			delete(c.tree, path)
		}
	}
	r.commits[c.SHA] = c
	return c
}

// Child makes a commit on top of this one, on no branch yet.
func (c *Commit) Child(by *Account, change Files) *Commit {
	defer c.repo.github.look()()
	return c.repo.commit(c, by, change)
}

// Author is who wrote and committed it; nil for nobody with an account.
func (c *Commit) Author() *Account { return c.author }

// Commit commits straight to the default branch, as for a policy file.
func (r *Repo) Commit(change Files) *Commit { return r.Push(DefaultBranch, nil, change) }

// Push adds a commit to a branch, which starts from the default branch if it is new.
func (r *Repo) Push(branch string, by *Account, change Files) *Commit {
	defer r.github.act()()
	pushed := r.commit(cmp.Or(r.branches[branch], r.branches[DefaultBranch]), by, change)
	r.move(branch, pushed, by)
	return pushed
}

// move points a branch, and the open pull requests from it, at a commit.
func (r *Repo) move(branch string, to *Commit, by *Account) {
	switch was := r.branches[branch]; {
	case was == nil:
		r.moveAs(byCreation, branch, to, by)
	case to.contains(was):
		r.moveAs(byPush, branch, to, by)
	default:
		r.moveAs(byForce, branch, to, by)
	}
}

func (r *Repo) moveAs(kind moveKind, branch string, to *Commit, by *Account) {
	before := strings.Repeat("0", 40)
	if was := r.branches[branch]; was != nil {
		before = was.SHA
	}
	committer := object{}
	if kind == byPullMerge || kind == byQueue {
		committer["username"] = "web-flow"
	}
	pushed := push{len(r.pushes) + 1, kind, branch, r.branches[branch], to, by, r.github.now()}
	r.branches[branch], r.pushes = to, append(r.pushes, pushed)
	if own := r.suite(to, r.github.ownApp()); own != nil {
		own.push = cmp.Or(own.push, &pushed)
	}
	touched := map[string][]string{}
	for _, file := range compare(to.parent, to).files {
		touched[file.status] = append(touched[file.status], file.path)
	}
	r.emit("push", object{
		"ref": "refs/heads/" + branch, "before": before, "after": to.SHA, "forced": kind == byForce,
		"commits": []any{touched}, "head_commit": object{"committer": committer}, "sender": by.rest(),
	})
	for _, pull := range r.pulls {
		if pull.state == open && !pull.fork && pull.branch == branch {
			pull.follow(to, by)
		}
	}
}

func (c *Commit) contains(other *Commit) bool {
	for ; c != nil && c != other; c = c.parent {
	}
	return c != nil
}

// revision resolves HEAD, a branch or a commit's hash.
func (r *Repo) revision(name string) *Commit {
	if name == "HEAD" {
		name = DefaultBranch
	}
	return cmp.Or(r.branches[strings.TrimPrefix(name, "refs/heads/")], r.commits[name])
}

// changedFile counts as wholly rewritten.
type changedFile struct{ path, status, content string }

func (f changedFile) lines() int { return max(1, strings.Count(f.content, "\n")) }

func (f changedFile) rest() object {
	return object{"filename": f.path, "status": f.status, "sha": hash(f.content), "changes": f.lines(), "patch": "+" + f.content}
}

type comparison struct {
	// base is the merge base.
	base    *Commit
	commits []*Commit
	files   []changedFile
}

// compare lists what head has gained since it parted from base.
func compare(base, head *Commit) comparison {
	var found comparison
	parted := head
	for ; parted.parent != nil && !base.contains(parted); parted = parted.parent {
		found.commits = append(found.commits, parted)
	}
	found.base = parted
	slices.Reverse(found.commits)
	both := maps.Clone(parted.tree)
	maps.Copy(both, head.tree)
	for _, path := range slices.Sorted(maps.Keys(both)) {
		switch was, is := parted.tree[path], head.tree[path]; {
		case was == "":
			found.files = append(found.files, changedFile{path, "added", is})
		case is == "":
			found.files = append(found.files, changedFile{path, "removed", is})
		case was != is:
			found.files = append(found.files, changedFile{path, "modified", is})
		}
	}
	return found
}

func (c comparison) change() Files {
	change := Files{}
	for _, file := range c.files {
		change[file.path] = file.content
	}
	return change
}

func (c comparison) lines() (total int) {
	for _, file := range c.files {
		total += file.lines()
	}
	return total
}
