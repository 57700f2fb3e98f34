package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

type pullState string

const (
	open   pullState = "OPEN"
	closed pullState = "CLOSED"
	merged pullState = "MERGED"
)

// Proposal is a pull request to open. Only Author must be set.
type Proposal struct {
	Author      *Account
	Title, Body string
	// Branch is its head branch, and Base the default branch if unset.
	Branch, Base string
	// Files are committed to the branch first, unless it exists and they are empty.
	Files Files
	// Head, if set, is an existing commit to open it at.
	Head        *Commit
	Labels      []string
	Fork, Draft bool
}

// Pull is a pull request.
type Pull struct {
	Number int

	repo *Repo
	writing
	title, branch, base             string
	labels                          []string
	requestedPeople, requestedTeams []string
	labelledBy                      map[string]*Account
	fork, draft                     bool
	state                           pullState
	head, mergeCommit               *Commit
	// landed are the commits that its merge put on the base branch.
	landed                                        []*Commit
	mergedBy                                      *Account
	createdAt, updatedAt, mergedAt, forcePushedAt time.Time
	stackBase                                     string
	reopenedAt                                    time.Time
	retargets                                     []retarget
	reviews                                       []*Review
}

type retarget struct {
	from string
	at   time.Time
}

// Open opens a pull request.
func (r *Repo) Open(proposal Proposal) *Pull {
	defer r.github.act()()
	number := r.nextNumber()
	p := &Pull{
		Number: number, repo: r, writing: writing{body: proposal.Body, author: proposal.Author}, state: open, createdAt: r.github.now(),
		title: cmp.Or(proposal.Title, fmt.Sprint("Change ", number)), branch: cmp.Or(proposal.Branch, fmt.Sprint("change-", number)),
		base: cmp.Or(proposal.Base, DefaultBranch), labels: proposal.Labels,
		fork: proposal.Fork, draft: proposal.Draft, head: proposal.Head,
	}
	if p.head == nil && !p.fork {
		p.head = r.branches[p.branch]
	}
	if p.head == nil && len(proposal.Files) == 0 {
		proposal.Files = Files{fmt.Sprintf("src/change%d.go", number): "package src\n"}
	}
	if len(proposal.Files) > 0 {
		p.head = r.commit(cmp.Or(p.head, r.branches[p.base]), p.author, proposal.Files)
	}
	if !p.fork && r.branches[p.branch] != p.head {
		r.move(p.branch, p.head, p.author)
	}
	r.pulls = append(r.pulls, p)
	p.announce("opened", p.author, nil)
	return p
}

func (r *Repo) pull(number int) *Pull {
	return last(r.pulls, func(p *Pull) bool { return p.Number == number })
}

func (p *Pull) announce(action string, by *Account, more object) {
	p.updatedAt = p.repo.github.now()
	payload := object{"action": action, "number": p.Number, "pull_request": p.rest(), "sender": by.rest()}
	maps.Copy(payload, more)
	p.repo.emit("pull_request", payload)
}

func (p *Pull) diff() comparison { return compare(p.repo.branches[p.base], p.head) }

// Head is its head commit now.
func (p *Pull) Head() *Commit {
	defer p.repo.github.look()()
	return p.head
}

// Base is the branch that it aims at now.
func (p *Pull) Base() string {
	defer p.repo.github.look()()
	return p.base
}

// IsOpen reports whether it is neither closed nor merged.
func (p *Pull) IsOpen() bool {
	defer p.repo.github.look()()
	return p.state == open
}

// Labels lists its labels.
func (p *Pull) Labels() []string {
	defer p.repo.github.look()()
	return slices.Clone(p.labels)
}

// Commits lists what it would bring to its base, oldest first.
func (p *Pull) Commits() []*Commit {
	defer p.repo.github.look()()
	return p.diff().commits
}

// Check is the App's newest run on its head.
func (p *Pull) Check() CheckRun { return p.Head().Check() }

// Push adds a commit, and returns it.
func (p *Pull) Push(by *Account, change Files) *Commit {
	defer p.repo.github.act()()
	p.moveTo(p.repo.commit(p.head, by, change), by)
	return p.head
}

// ForcePush puts its branch at an existing commit.
func (p *Pull) ForcePush(to *Commit) {
	defer p.repo.github.act()()
	p.moveTo(to, p.author)
}

func (p *Pull) moveTo(commit *Commit, by *Account) {
	if p.fork {
		p.follow(commit, by)
	} else {
		p.repo.move(p.branch, commit, by)
	}
}

func (p *Pull) follow(to *Commit, by *Account) {
	before := p.head
	if p.head = to; !to.contains(before) {
		p.forcePushedAt = p.repo.github.now()
	}
	p.dequeue(invalidated)
	p.announce("synchronize", by, object{"before": before.SHA, "after": to.SHA})
}

// Label has the author add a label.
func (p *Pull) Label(name string) { p.LabelAs(p.author, name) }

// LabelAs has somebody add a label.
func (p *Pull) LabelAs(by *Account, name string) {
	defer p.repo.github.act()()
	labelledBy := map[string]*Account{}
	maps.Copy(labelledBy, p.labelledBy)
	p.labelledBy, labelledBy[name] = labelledBy, by
	p.labels = append(where(p.labels, func(label string) bool { return label != name }), name)
	p.announce("labeled", by, nil)
}

// Unlabel removes a label.
func (p *Pull) Unlabel(name string) {
	defer p.repo.github.act()()
	p.labels = where(p.labels, func(label string) bool { return label != name })
	p.announce("unlabeled", p.author, nil)
}

// Edit replaces its body.
func (p *Pull) Edit(by *Account, body string) {
	defer p.repo.github.act()()
	changes := object{"body": object{"from": p.body}}
	p.body, p.editor = body, by
	p.announce("edited", by, object{"changes": changes})
}

// Title is its title now.
func (p *Pull) Title() string {
	defer p.repo.github.look()()
	return p.title
}

// Retitle replaces its title.
func (p *Pull) Retitle(title string) {
	defer p.repo.github.act()()
	changes := object{"title": object{"from": p.title}}
	p.title = title
	p.announce("edited", p.author, object{"changes": changes})
}

// Retarget aims it at another branch.
func (p *Pull) Retarget(base string) {
	defer p.repo.github.act()()
	changes := object{"base": object{"ref": object{"from": p.base}}}
	p.dequeue(dequeued)
	p.retargets, p.base = append(p.retargets, retarget{p.base, p.repo.github.now()}), base
	p.announce("edited", p.author, object{"changes": changes})
}

// Ready takes it out of draft.
func (p *Pull) Ready() {
	defer p.repo.github.act()()
	p.draft = false
	p.announce("ready_for_review", p.author, nil)
}

// Close closes it unmerged.
func (p *Pull) Close() {
	defer p.repo.github.act()()
	p.state = closed
	p.dequeue(dequeued)
	p.announce("closed", p.author, nil)
}

// Reopen undoes Close.
func (p *Pull) Reopen() {
	defer p.repo.github.act()()
	p.state, p.reopenedAt = open, p.repo.github.now()
	p.announce("reopened", p.author, nil)
}

func (p *Pull) url() string { return fmt.Sprintf("%s/pull/%d", p.repo.url(), p.Number) }

func (p *Pull) rest() object {
	state, headRepo := "closed", p.repo.rest()
	if p.state == open {
		state = "open"
	}
	if p.fork {
		headRepo = object{"id": p.author.ID<<20 + p.repo.ID, "name": p.repo.name, "owner": p.author.rest(), "fork": true}
	}
	pull := object{
		"number": p.Number, "state": state, "draft": p.draft, "title": p.title,
		"body": orNull(p.body), "user": p.author.rest(), "html_url": p.url(),
		"labels":     each(p.labels, func(name string) object { return object{"name": name} }),
		"head":       object{"ref": p.branch, "sha": p.head.SHA, "repo": headRepo},
		"base":       object{"ref": p.base, "sha": p.repo.branches[p.base].SHA, "repo": p.repo.rest()},
		"created_at": p.createdAt, "updated_at": p.updatedAt, "merged_at": orNull(p.mergedAt), "merged_by": p.mergedBy.rest(),
		"stack": p.stack(),
	}
	if p.mergeCommit != nil {
		pull["merge_commit_sha"] = p.mergeCommit.SHA
	}
	return pull
}

// ReviewState is where a review stands.
type ReviewState string

// The states of a review.
const (
	Approved         ReviewState = "APPROVED"
	ChangesRequested ReviewState = "CHANGES_REQUESTED"
	Commented        ReviewState = "COMMENTED"
	Dismissed        ReviewState = "DISMISSED"
)

// Review is a review, as it stood when it was returned.
type Review struct {
	ID     int64
	By     *Account
	State  ReviewState
	Commit *Commit
	At     time.Time
	Body   string

	pull     *Pull
	comments []Annotation
	editedAt time.Time
}

// Approve approves the head.
func (p *Pull) Approve(by *Account) Review { return p.Review(by, Approved) }

// Review submits a review of the head.
func (p *Pull) Review(by *Account, state ReviewState) Review {
	g := p.repo.github
	defer g.act()()
	review := &Review{ID: g.nextID(), By: by, State: state, Commit: p.head, At: g.now(), pull: p}
	p.reviews = append(p.reviews, review)
	review.announce("submitted")
	return *review
}

// Reviews lists its reviews, oldest first.
func (p *Pull) Reviews() []Review {
	defer p.repo.github.look()()
	return values(p.reviews)
}

// Dismiss dismisses it.
func (r Review) Dismiss() {
	defer r.pull.repo.github.act()()
	kept := last(r.pull.reviews, func(other *Review) bool { return other.ID == r.ID })
	kept.State = Dismissed
	kept.announce("dismissed")
}

func (r Review) url() string { return fmt.Sprintf("%s#pullrequestreview-%d", r.pull.url(), r.ID) }

func (r Review) announce(action string) {
	r.pull.updatedAt = r.pull.repo.github.now()
	r.pull.repo.emit("pull_request_review", object{"action": action, "pull_request": r.pull.rest(), "sender": r.By.rest(), "review": object{
		"id": r.ID, "user": r.By.rest(), "state": strings.ToLower(string(r.State)),
		"commit_id": r.Commit.SHA, "html_url": r.url(), "submitted_at": r.At,
		"body": orNull(r.Body),
	}})
}
