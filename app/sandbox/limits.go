package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// PlayEnterpriseServer has it answer as that release of Enterprise Server 3 does, which lacks some GraphQL fields.
func (g *GitHub) PlayEnterpriseServer(minor int) {
	defer g.look()()
	g.enterpriseVersion = fmt.Sprintf("3.%d.0", minor)
	if g.absentFields = []string{"stack"}; minor < 22 {
		g.absentFields = append(g.absentFields, "runAttempt")
	}
}

// Withhold has GraphQL forbid these fields from now on, whatever the App's permissions.
func (g *GitHub) Withhold(fields ...string) {
	defer g.look()()
	g.withheldFields = fields
}

// neverNull are the fields of that kind that a story may withhold. Each takes the object that holds it along.
var neverNull = []string{"authorCanPushToRepository", "workflow", "pusher"}

// HideWriters has GraphQL deny that any reviewer can push, as it may for an organisation's private members.
func (g *GitHub) HideWriters() {
	defer g.look()()
	g.writersHidden = true
}

// Hide makes the issue one that the App may not read.
func (i *Issue) Hide() {
	defer i.repo.github.look()()
	i.hidden = true
}

// StackOn makes it an upper layer of a stack that merges into base. It keeps its own base, also while queued.
func (p *Pull) StackOn(base string) {
	defer p.repo.github.act()()
	p.stackBase = base
	p.announce("stacked", p.author, nil)
}

// target is the branch that it merges into in the end.
func (p *Pull) target() string { return cmp.Or(p.stackBase, p.base) }

func (p *Pull) stack() object {
	if p.stackBase == "" {
		return nil
	}
	return object{"baseRefName": p.stackBase, "base": object{"ref": p.stackBase}}
}

func servePermission(r request, repo *Repo) reply {
	person := repo.github.account(r.PathValue("login"))
	if person == nil {
		return notFound
	}
	level := repo.level(person).String()
	return ok(object{"permission": strings.Replace(level, "maintain", "write", 1), "role_name": level})
}

func serveWriters(r request, repo *Repo) reply {
	writers := where(repo.github.accounts, func(a *Account) bool { return a.kind == user && repo.level(a) >= Write })
	return ok(r.page(each(writers, (*Account).rest)))
}

func serveWorkflowRuns(r request, repo *Repo) reply {
	runs := where(repo.suites, func(s *suite) bool { return s.workflow != "" && s.commit.SHA == r.URL.Query().Get("head_sha") })
	slices.Reverse(runs)
	return r.counted("workflow_runs", each(runs, (*suite).workflowRun))
}
