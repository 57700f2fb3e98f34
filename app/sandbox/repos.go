package sandbox

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// DefaultBranch is every repository's.
const DefaultBranch = "main"

// Repo is a repository. It is private unless it is made public.
type Repo struct {
	ID int64

	github      *GitHub
	owner       *Account
	name        string
	formerNames []string
	public      bool
	commits     map[string]*Commit
	blobs       map[string]string
	// rules has the protected branches, each with the checks that its ruleset requires.
	rules  map[string][]RequiredCheck
	issues []*Issue
	// disabled are the paths of the workflows that are switched off.
	disabled []string

	access   map[*Account]Access
	branches map[string]*Commit
	pulls    []*Pull
	suites   []*suite
	runs     []*CheckRun
	statuses []status
	queue    []queued
	pushes   []push
	// stale is a copy that reads are answered from while GitHub lags.
	stale *Repo
}

// Repo creates a repository with one commit.
func (a *Account) Repo(name string) *Repo {
	g := a.github
	defer g.act()()
	r := &Repo{
		ID: g.nextID(), github: g, owner: a, name: name, commits: map[string]*Commit{}, blobs: map[string]string{},
		rules: map[string][]RequiredCheck{}, access: map[*Account]Access{}, branches: map[string]*Commit{},
	}
	r.branches[DefaultBranch] = r.commit(nil, nil, Files{"README.md": "# " + name + "\n"})
	g.repos = append(g.repos, r)
	r.emit("repository", object{"action": "created"})
	return r
}

// FullName is OWNER/NAME.
func (r *Repo) FullName() string {
	defer r.github.look()()
	return r.fullName()
}

func (r *Repo) fullName() string { return r.owner.Login + "/" + r.name }

func (r *Repo) url() string { return r.github.URL() + "/" + r.fullName() }

// repo finds a repository by its name, or else by one that it had.
func (g *GitHub) repo(fullName string) *Repo {
	if found := last(g.repos, func(r *Repo) bool { return strings.EqualFold(r.fullName(), fullName) }); found != nil {
		return found
	}
	return last(g.repos, func(r *Repo) bool { return slices.Contains(r.formerNames, fullName) })
}

// Rename gives it another name. The old one redirects.
func (r *Repo) Rename(name string) {
	defer r.github.act()()
	r.formerNames, r.name = append(r.formerNames, r.fullName()), name
	r.emit("repository", object{"action": "renamed"})
}

// Transfer gives it to another account.
func (r *Repo) Transfer(to *Account) {
	defer r.github.act()()
	r.owner.emit("installation_repositories", object{"action": "removed", "repositories_removed": []object{{"id": r.ID}}})
	r.formerNames, r.owner = append(r.formerNames, r.fullName()), to
	r.emit("repository", object{"action": "transferred"})
}

// Delete removes it.
func (r *Repo) Delete() {
	defer r.github.act()()
	r.github.repos = where(r.github.repos, func(other *Repo) bool { return other != r })
	r.emit("repository", object{"action": "deleted"})
}

// RequiredCheck is a check that a ruleset requires; from any app if AppID is 0.
type RequiredCheck struct {
	Name  string
	AppID int64
}

// Protect puts a branch under a ruleset.
func (r *Repo) Protect(branch string, required ...RequiredCheck) {
	defer r.github.act()()
	r.rules[branch] = required
}

func (r *Repo) protected(branch string) bool {
	_, found := r.rules[branch]
	return found
}

// shown is the repository as reads see it.
func (r *Repo) shown() *Repo {
	if r.stale != nil {
		return r.stale
	}
	return r
}

func (r *Repo) copy() *Repo {
	copied := *r
	copied.access, copied.branches, copied.queue = maps.Clone(r.access), maps.Clone(r.branches), slices.Clone(r.queue)
	copied.pulls, copied.suites, copied.runs, copied.issues = copies(r.pulls), copies(r.suites), copies(r.runs), copies(r.issues)
	for _, pull := range copied.pulls {
		pull.repo, pull.reviews = &copied, copies(pull.reviews)
	}
	return &copied
}

func (r *Repo) nodeID(kind string, key any) string { return fmt.Sprintf("%s:%d:%v", kind, r.ID, key) }

// MakePublic has GitHub call it public. It gives nobody access.
func (r *Repo) MakePublic() {
	defer r.github.act()()
	r.public = true
}

func (r *Repo) rest() object {
	return object{
		"id": r.ID, "node_id": r.nodeID("Repository", ""), "name": r.name, "full_name": r.fullName(), "owner": r.owner.rest(),
		"private": !r.public, "archived": false, "default_branch": DefaultBranch, "html_url": r.url(),
	}
}

// Issue is an issue. A pull request closes it by saying "Closes #N".
type Issue struct {
	Number int

	repo *Repo
	writing
	hidden bool
}

// writing is a body, and who wrote it.
type writing struct {
	body           string
	author, editor *Account
}

func (r *Repo) nextNumber() int { return len(r.pulls) + len(r.issues) + 1 }

// Issue opens an issue.
func (r *Repo) Issue(by *Account, body string) *Issue {
	defer r.github.act()()
	issue := &Issue{Number: r.nextNumber(), repo: r, writing: writing{body: body, author: by}}
	r.issues = append(r.issues, issue)
	issue.announce("opened", by)
	return issue
}

// Edit replaces its body.
func (i *Issue) Edit(by *Account, body string) {
	defer i.repo.github.act()()
	i.body, i.editor = body, by
	i.announce("edited", by)
}

func (i *Issue) announce(action string, by *Account) {
	issue := object{"number": i.Number, "node_id": i.repo.nodeID("Issue", i.Number), "body": i.body}
	i.repo.emit("issues", object{"action": action, "sender": by.rest(), "issue": issue})
}
