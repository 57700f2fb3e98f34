package sandbox

import (
	"slices"
	"strings"
	"time"
)

// push is an entry in a branch's activity log.
type push struct {
	id            int
	kind          moveKind
	branch        string
	before, after *Commit
	by            *Account
	at            time.Time
}

func (p push) beforeSHA() string {
	if p.before == nil {
		return strings.Repeat("0", 40)
	}
	return p.before.SHA
}

func (p push) rest() object {
	return object{
		"id": p.id, "activity_type": p.kind, "ref": "refs/heads/" + p.branch, "before": p.beforeSHA(), "after": p.after.SHA,
		"actor": p.by.rest(), "timestamp": p.at,
	}
}

// node is null for a suite that no push opened.
func (p *push) node() object {
	if p == nil {
		return nil
	}
	return object{"previousSha": p.beforeSHA(), "nextSha": p.after.SHA, "pusher": actor(p.by)}
}

func serveActivity(r request, repo *Repo) reply {
	pushes := where(repo.pushes, func(p push) bool { return "refs/heads/"+p.branch == r.URL.Query().Get("ref") })
	slices.Reverse(pushes)
	return ok(r.page(each(pushes, push.rest)))
}

// PushAs puts its branch at an existing commit, pushed by somebody who need not be its author.
func (p *Pull) PushAs(pusher *Account, to *Commit) {
	defer p.repo.github.act()()
	p.moveTo(to, pusher)
}

// history lists a commit and its ancestors, newest first, each merge followed by what it brought in.
func (c *Commit) history() []*Commit {
	var commits []*Commit
	for ; c != nil; c = c.parent {
		commits = append(append(commits, c), c.merged...)
	}
	return commits
}

// headRepository is null for a fork, as GitHub has it for one that the App may not see.
func (p *Pull) headRepository() object {
	if p.fork {
		return nil
	}
	owner, name, _ := strings.Cut(p.repo.fullName(), "/")
	return object{"name": name, "owner": object{"login": owner}}
}

// IsFork reports whether its branch is in another repository.
func (p *Pull) IsFork() bool { return p.fork }

// pushedAt is the time of the last push to any branch.
func (r *Repo) pushedAt() time.Time {
	if len(r.pushes) == 0 {
		return time.Time{}
	}
	return r.pushes[len(r.pushes)-1].at
}
