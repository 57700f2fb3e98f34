package sandbox

import (
	"slices"
	"time"
)

// moveKind is how a branch moved, in the words of GitHub's activity log.
type moveKind string

const (
	byPush      moveKind = "push"
	byForce     moveKind = "force_push"
	byCreation  moveKind = "branch_creation"
	byPullMerge moveKind = "pr_merge"
	byQueue     moveKind = "merge_queue_merge"
)

// Tip is the commit that a branch stands at.
func (r *Repo) Tip(branch string) *Commit {
	defer r.github.look()()
	return r.branches[branch]
}

// Reset pushes a branch to a commit, by force if need be.
func (r *Repo) Reset(branch string, by *Account, to *Commit) {
	defer r.github.act()()
	r.move(branch, to, by)
}

// Line lists the commit and then its first parents, back to the root.
func (c *Commit) Line() []*Commit {
	var line []*Commit
	for ; c != nil; c = c.parent {
		line = append(line, c)
	}
	return line
}

// MergeMethod is one of GitHub's three ways to merge.
type MergeMethod int

// The methods.
const (
	Squash MergeMethod = iota
	MergeCommit
	Rebase
)

// Merge squashes and merges it, whatever its checks say. One at the front of a merge queue merges as its group.
func (p *Pull) Merge(by *Account) { p.MergeWith(Squash, by) }

// MergeWith is Merge by any method.
func (p *Pull) MergeWith(method MergeMethod, by *Account) {
	r := p.repo
	defer r.github.act()()
	kind, diff, tip := byPullMerge, p.diff(), r.branches[p.base]
	line := r.queueFor(p.base)
	switch {
	case len(line) > 0 && line[0].number == p.Number && line[0].group.parent == tip:
		kind, p.landed = byQueue, []*Commit{line[0].group}
	case method == Rebase && len(diff.commits) > 0:
		for _, commit := range diff.commits {
			tip = r.commit(tip, commit.author, compare(commit.parent, commit).change())
			p.landed = append(p.landed, tip)
		}
	default:
		p.landed = []*Commit{r.commit(tip, p.author, diff.change())}
		if method == MergeCommit {
			p.landed[0].merged = diff.commits
		}
	}
	p.state, p.mergedBy, p.mergedAt, p.mergeCommit = merged, by, r.github.now(), p.landed[len(p.landed)-1]
	p.dequeue(landed)
	r.moveAs(kind, p.base, p.mergeCommit, by)
	p.announce("closed", by, nil)
}

// holds reports whether GitHub associates the commit with the pull request. It misses an unmerged one from a fork.
func (p *Pull) holds(c *Commit) bool {
	proposed := !p.fork && slices.Contains(p.diff().commits, c)
	return proposed || slices.Contains(p.landed, c)
}

// Redate makes the installation date from the coming second, so that nothing done so far came after it.
func (i *Installation) Redate() {
	defer i.account.github.look()()
	i.createdAt = i.account.github.now().Add(time.Second)
}

// Landed lists the commits that its merge put on the base branch.
func (p *Pull) Landed() []*Commit {
	defer p.repo.github.look()()
	return p.landed
}
