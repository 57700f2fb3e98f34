package decide

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

const (
	// mostNewNames bounds the teams and accounts that are looked up for one change to a policy.
	mostNewNames = 200
	// mostCandidates bounds the people whose access is read to find out whether a review can be given at all.
	mostCandidates = 20
)

// policyEdit is what a change would make of the policy.
type policyEdit struct {
	// after is nil unless the change edits a policy file, and leaves it valid.
	after *Policy
	// blockers are the ways in which it would lock people out, and notes what it would set in vain.
	blockers []gate.Blocker
	notes    []*gate.Reason
	// accounts and asksRequired are what a read must ask, and unread is set until one has.
	accounts             []string
	asksRequired, unread bool
}

// draft is one layer as the change leaves it. The second result is false if the change does not edit that layer.
func (f *Facts) draft(paths []string) (Source, bool) {
	files := slices.DeleteFunc(slices.Clone(f.Drafts),
		func(file *PolicyFile) bool { return !slices.Contains(paths, file.Path) })
	return Source{Files: files}, slices.Contains(f.Policy.Paths, paths[0]) && f.Diff.touches(paths)
}

func (r *reviewers) policyEdit() policyEdit {
	var edit policyEdit
	now := r.Policy
	if r.Pull.Number == 0 || r.hypothetical || !r.Diff.touches(now.Paths) {
		return edit
	}
	organisation, repository := now.Organisation, now.Repository
	if draft, edited := r.draft(config.OrganisationPaths); edited {
		organisation = draft
	}
	if draft, edited := r.draft(config.RepositoryPaths); edited {
		repository = draft
	}
	edit.checkNames(r, now.Organisation, organisation)
	edit.checkNames(r, now.Repository, repository)
	if organisation.broken() || repository.broken() {
		return edit
	}
	after := NewPolicy(r.Repo, organisation, repository, slices.Contains(now.Paths, config.OrganisationPaths[0]))
	edit.after = after.enforced()
	for _, notice := range after.Rules.Notices {
		if !slices.ContainsFunc(now.Rules.Notices, func(old *gate.Reason) bool { return reflect.DeepEqual(old, notice) }) {
			edit.notes = append(edit.notes, &gate.Reason{Code: gate.OnceMerged, Cause: notice})
		}
	}

	// An organisation's first file may well begin in preview: that takes nothing away from this repository.
	firstOrganisationFile := len(now.Organisation.Files) == 0 && repository.Valid() == nil
	startsPreview := after.Rules.Preview && !now.previews && !firstOrganisationFile
	if startsPreview && r.reading.Target == r.Repo.DefaultBranch {
		edit.asksRequired, edit.unread = true, edit.unread || r.reading.CheckRequired == nil
		if r.reading.RequiresCheck() {
			reason := &gate.Reason{Code: gate.ChangeStartsPreview, Name: r.reading.Target}
			edit.blockers = append(edit.blockers, gate.Blocker{Type: gate.InvalidPolicy, Reason: reason})
		}
	}
	return edit
}

// checkNames blocks a change that adds the name of a team or an account which does not exist.
// Names that the file has already are left alone, so that one stale name does not hold up every other edit.
func (e *policyEdit) checkNames(r *reviewers, before, after Source) {
	known := map[gate.Principal]bool{}
	for _, mention := range before.Valid().Mentions() {
		known[mention.Name] = true
	}
	var problems []gate.Problem
	asked := map[gate.Principal]bool{}
	for _, mention := range after.Valid().Mentions() {
		// GitHub's GraphQL API cannot look up an app's account.
		if known[mention.Name] || strings.HasSuffix(string(mention.Name), "[bot]") {
			continue
		}
		if asked[mention.Name] = true; len(asked) > mostNewNames {
			break
		}
		if message, suggestion := e.lookUp(r, mention.Name); message != "" {
			problems = append(problems, gate.Problem{
				File: after.Files[0].Path, Line: mention.Line, Column: mention.Column, Message: message,
				Suggestion: suggestion,
			})
		}
	}
	if len(problems) > 0 {
		e.blockers = append(e.blockers, gate.Blocker{
			Type: gate.InvalidPolicy, Reason: gate.Because(gate.ChangeNamesNobody), Problems: problems, InChange: true,
		})
	}
}

// lookUp says what is wrong with a name, as far as GitHub has been asked.
func (e *policyEdit) lookUp(r *reviewers, name gate.Principal) (message, suggestion string) {
	if name.IsTeam() {
		team, known := r.roster.Team(name)
		e.unread = e.unread || !known
		return team.Problem, "Write @organisation/slug, with the slug from the team's address on GitHub."
	}
	e.accounts = append(e.accounts, string(name))
	exists, known := r.Reading.Accounts[string(name)]
	e.unread = e.unread || !known
	if exists || !known {
		return "", ""
	}
	return fmt.Sprintf("There is no user %s.",
		name), fmt.Sprintf(`Write a team as "@organisation/slug", and an app as "%s[bot]".`, string(name))
}

// forGate is nil for a change that edits neither the policy nor CODEOWNERS.
func (e *policyEdit) forGate(r *reviewers) *gate.PolicyEdit {
	editsOwners := r.Diff.touches(gate.CodeOwnersPaths())
	editsEither := e.after != nil || editsOwners
	if !editsEither || r.hypothetical {
		return nil
	}
	governing := slices.Concat(r.Policy.Paths, gate.CodeOwnersPaths())
	others := slices.ContainsFunc(r.Diff.Paths, func(path string) bool { return !slices.Contains(governing, path) })
	edit := &gate.PolicyEdit{CodeOwners: editsOwners, Alone: !others && !r.Diff.PathsCapped, CanBeSigned: r.canBeSigned}
	if e.after != nil {
		after := r.under(e.after)
		after.hypothetical = true
		if decision := Pull(after); decision.Rules != nil {
			edit.After, edit.QueueAfter = &decision.Verdict, decision.Rules.MergeQueue
		}
	}
	return edit
}

// canBeSigned reports whether enough people could meet one option of a review. In doubt, they could.
func (r *reviewers) canBeSigned(kind gate.Kind, option gate.ReviewOption) bool {
	candidates, listed := r.candidates(option.From)
	if !listed || len(candidates) > mostCandidates {
		return true
	}
	security := r.rules.Reviews.Security
	if kind == gate.SecurityReview && len(security) == 0 {
		option.Permission = gate.Admin
	}
	able := 0
	for _, login := range candidates {
		permission, known := r.knownPermission(login)
		r.incomplete = r.incomplete || !known
		who := gate.Account{Login: login}
		// A name on a commit does not count here, since anyone can put one there.
		independent := r.impersonal(who) == nil && !who.IsBot() && !who.Is(r.Pull.Author)
		allowed := !known || permission.Has(option.Permission)
		mustBeListed := kind == gate.SecurityReview && len(security) > 0
		unlisted := mustBeListed && gate.NewRoster(r.teams()).Includes(security, login) == gate.No
		if independent && allowed && !unlisted {
			able++
		}
	}
	// Where nobody else can write, an admin signs their own change.
	selfSigned := option.Count == 1 && len(option.From) == 0 && able == 0 && r.solo()
	return able >= option.Count || selfSigned
}

// candidates lists the logins that a review's from stands for. The second result is false if they are not all known.
func (r *reviewers) candidates(from []gate.Principal) ([]string, bool) {
	var logins []string
	if len(from) == 0 {
		writers := r.Reading.Writers
		r.writers, r.incomplete = true, r.incomplete || writers == nil
		if writers == nil || writers.Capped {
			return nil, false
		}
		for _, writer := range writers.People {
			logins = append(logins, strings.ToLower(writer.Login))
		}
	}
	for _, name := range from {
		if !name.IsTeam() {
			if !name.IsAddress() {
				logins = append(logins, string(name))
			}
			continue
		}
		team, known := r.roster.Team(name)
		if !known || team.Large {
			return nil, false
		}
		logins = append(logins, team.Members...)
	}
	slices.Sort(logins)
	return slices.Compact(logins), true
}

// hasRole reports whether a reviewer has at least a role. Until their access has been read, they have not.
func (r *reviewers) hasRole(login string, role gate.Role) bool {
	login = strings.ToLower(login)
	permission, known := r.Reading.Access[login]
	r.roles, r.incomplete = append(r.roles, login), r.incomplete || !known
	return permission.Has(role)
}
