package sandbox

import (
	"fmt"
	"slices"
)

// queued is an entry of a merge queue.
type queued struct {
	number int
	base   string
	group  *Commit
}

// destroyReason is why a merge group was destroyed.
type destroyReason string

const (
	landed      destroyReason = "merged"
	invalidated destroyReason = "invalidated"
	dequeued    destroyReason = "dequeued"
)

func (r *Repo) queueFor(base string) []queued {
	return where(r.queue, func(entry queued) bool { return entry.base == base })
}

// QueueEntry is a pull request in a merge queue, with its merge group's commit.
type QueueEntry struct {
	Pull  *Pull
	Group *Commit
}

// Queue lists a branch's merge queue, from the front.
func (r *Repo) Queue(base string) []QueueEntry {
	defer r.github.look()()
	var entries []QueueEntry
	for _, entry := range r.queueFor(base) {
		entries = append(entries, QueueEntry{r.pull(entry.number), entry.group})
	}
	return entries
}

// Enqueue puts it at the end of the merge queue, and returns its merge group's commit.
func (p *Pull) Enqueue() *Commit {
	defer p.repo.github.act()()
	return p.enqueue()
}

func (p *Pull) enqueue() *Commit {
	r := p.repo
	parent := r.branches[p.target()]
	for _, ahead := range r.queueFor(p.target()) {
		parent = ahead.group
	}
	entry := queued{p.Number, p.target(), r.commit(parent, p.author, p.diff().change())}
	r.queue = append(r.queue, entry)
	r.emit("merge_group", object{"action": "checks_requested", "merge_group": entry.rest()})
	return entry.group
}

// Dequeue takes it out of the merge queue. Those behind it get new merge groups.
func (p *Pull) Dequeue() {
	defer p.repo.github.act()()
	p.dequeue(dequeued)
}

func (p *Pull) dequeue(reason destroyReason) {
	r := p.repo
	line := r.queueFor(p.target())
	at := slices.IndexFunc(line, func(entry queued) bool { return entry.number == p.Number })
	if at < 0 {
		return
	}
	r.destroy(line[at], reason)
	if reason == landed {
		return
	}
	for _, behind := range line[at+1:] {
		r.destroy(behind, invalidated)
	}
	for _, behind := range line[at+1:] {
		r.pull(behind.number).enqueue()
	}
}

func (r *Repo) destroy(entry queued, reason destroyReason) {
	r.queue = where(r.queue, func(other queued) bool { return other != entry })
	r.emit("merge_group", object{"action": "destroyed", "reason": reason, "merge_group": entry.rest()})
}

func (q queued) rest() object {
	return object{
		"head_sha": q.group.SHA, "base_sha": q.group.parent.SHA, "base_ref": "refs/heads/" + q.base,
		"head_ref": fmt.Sprintf("refs/heads/gh-readonly-queue/%s/pr-%d-%s", q.base, q.number, q.group.parent.SHA),
	}
}
