package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// overdue is how late a sweep, or the following of a branch, may be before the record counts as having a gap.
const overdue = 15 * time.Minute

// Exception is one departure of one change from a control.
type Exception struct {
	Type record.ExceptionType `json:"type"`
	// Ungated is set where it means that the change did not go through the gate, or may not have.
	Ungated     bool     `json:"ungated"`
	Repository  string   `json:"repository"`
	Branch      string   `json:"branch,omitempty"`
	Commit      gate.SHA `json:"commit"`
	PullRequest int      `json:"pull_request,omitempty"`
	Title       string   `json:"title,omitempty"`
	// By merged or pushed it; empty where GitHub does not say.
	By     string    `json:"by,omitempty"`
	At     time.Time `json:"at,omitzero"`
	Detail string    `json:"detail"`
	// Commits are all that a push added to the branch's first-parent line.
	Commits []gate.SHA `json:"commits,omitempty"`
	// Record is the sequence number of the change's record.
	Record int64 `json:"record,omitempty"`
}

func exceptionsOf(change *fact.MergeRecord) []Exception {
	var found []Exception
	for _, each := range record.Exceptions(change) {
		exception := Exception{
			Type: each.Type, Ungated: each.Type.Control().Ungated, Repository: change.Repository, Branch: change.Base,
			Commit: cmp.Or(change.MergeCommit, change.Head), PullRequest: change.PullRequest, Title: change.Title,
			By: change.MergedBy.Login, At: change.MergedAt, Detail: each.Detail, Record: change.Link.Sequence,
		}
		if exception.Ungated {
			exception.Commits = change.Commits
		}
		found = append(found, exception)
	}
	return found
}

// Report is the answer to "did every change have independent review and passing tests?", without the exceptions
// themselves, which may be too many to hold.
type Report struct {
	Selection
	AuditedAt    time.Time `json:"audited_at"`
	Repositories int       `json:"repositories"`
	// Changes counts merges and pushes to gated branches. Rebuilt are those recorded after the event.
	Changes        int `json:"changes"`
	WithExceptions int `json:"changes_with_exceptions"`
	Rebuilt        int `json:"rebuilt"`
	// Counts has the number of changes with each type of exception.
	Counts map[record.ExceptionType]int `json:"counts"`
	Signing
	Gaps []Gap `json:"gaps"`
	// Notes say what the record does not claim to cover.
	Notes []string `json:"notes"`
}

// auditor carries what the notes are made from, across repositories.
type auditor struct {
	Report
	facts *store.Store
	keys  Keys
	found func([]Exception) error

	// begun is the latest start of a default branch's record, and checked the earliest last sweep.
	begun, checked time.Time
	// left counts the repositories that Madebook has left, and unfollowed those with no branch on record.
	left, unfollowed int
	unknownKeys      map[string]bool
}

// Audit holds every selected change against the controls. It calls found with the exceptions of each that has any,
// and they are valid only during that call.
func Audit(ctx context.Context, facts *store.Store, selection Selection, keys Keys, found func([]Exception) error) (Report, error) {
	a := &auditor{facts: facts, keys: keys, found: found, unknownKeys: map[string]bool{}, Report: Report{
		Selection: selection, AuditedAt: facts.Now().UTC().Truncate(time.Second),
		Counts: map[record.ExceptionType]int{}, Gaps: []Gap{}, Notes: []string{},
	}}
	for _, control := range record.Controls {
		a.Counts[control.Exception] = 0
	}
	repos, err := selection.repos(ctx, facts)
	if err != nil {
		return a.Report, err
	}
	a.Repositories = len(repos)
	for _, repo := range repos {
		if err := a.repo(ctx, repo); err != nil {
			return a.Report, fmt.Errorf("auditing %s: %w", repo.FullName(), err)
		}
	}
	// Once Madebook watches nothing in the scope, nobody would notice a change.
	if len(repos) > 0 && a.left == len(repos) && a.end().Add(overdue).After(repos[0].SweptAt) {
		const reason = "Madebook is suspended or removed there, or it is archived, and the period reaches into that time."
		a.Gaps = append(a.Gaps, Gap{a.Scope, reason})
	}
	a.addNotes()
	return a.Report, nil
}

func (a *auditor) repo(ctx context.Context, repo store.RecordedRepo) error {
	branches, err := a.facts.Branches(ctx, repo.ID)
	if err != nil {
		return err
	}
	chain, lapsed := newWalk(a.facts, repo, a.keys), a.Lapsed
	if err := chain.run(ctx, a.Selection, func(sealed *record.Sealed) error {
		change := &sealed.MergeRecord
		a.count(change.Link)
		followed := slices.ContainsFunc(branches, func(branch fact.Branch) bool { return branch.Name == change.Base })
		if !record.IsGatedChange(change, followed || change.Base == repo.DefaultBranch) {
			return nil
		}
		return a.change(change)
	}); err != nil {
		return err
	}
	if a.Lapsed > lapsed {
		chain.gap("Signing stopped: %d of its records are unsigned, though earlier ones are signed.", a.Lapsed-lapsed)
	}
	if !a.Since.IsZero() && !a.Since.After(repo.PurgedThrough) {
		chain.gap("Retention has deleted its records up to %s.", moment(repo.PurgedThrough))
	}
	if !repo.Active {
		a.left++
	} else if err := a.coverage(ctx, chain, branches); err != nil {
		return err
	}
	a.Gaps = append(a.Gaps, chain.gaps...)
	maps.Copy(a.unknownKeys, chain.unknownKeys)
	return nil
}

func (a *auditor) change(change *fact.MergeRecord) error {
	a.Changes++
	if change.Made == fact.Rebuilt {
		a.Rebuilt++
	}
	exceptions := exceptionsOf(change)
	if len(exceptions) == 0 {
		return nil
	}
	a.WithExceptions++
	for _, each := range exceptions {
		a.Counts[each.Type]++
	}
	return a.found(exceptions)
}

// end is where the period ends, as far as it has passed.
func (a *auditor) end() time.Time {
	if a.Before.IsZero() || a.Before.After(a.AuditedAt) {
		return a.AuditedAt
	}
	return a.Before
}

// coverage finds the gaps that an unbroken chain cannot show: changes that have not been looked for, or not explained.
func (a *auditor) coverage(ctx context.Context, chain *walk, branches []fact.Branch) error {
	repo := chain.repo
	if a.checked.IsZero() || repo.SweptAt.Before(a.checked) {
		a.checked = repo.SweptAt
	}
	onTime := repo.SweepDue.Add(overdue).After(a.AuditedAt)
	if repo.SweptAt.IsZero() {
		chain.gap("Its branches have not been compared with GitHub yet.")
	} else if !onTime && repo.SweptAt.Add(overdue).Before(a.end()) {
		chain.gap("Its branches have not been compared with GitHub since %s.", moment(repo.SweptAt))
	}
	if len(branches) == 0 {
		a.unfollowed++
	}
	for _, branch := range branches {
		if branch.Name == repo.DefaultBranch && branch.Since.After(a.begun) {
			a.begun = branch.Since
		}
		pastPeriod := !a.Before.IsZero() && !branch.MovedAt.Before(a.Before)
		if branch.BehindSince.IsZero() || pastPeriod {
			continue
		}
		// A merge that is on the record leaves the branch behind until the sweep has checked it, which is no gap.
		_, err := a.facts.MergeSequence(ctx, repo.ID, 0, branch.Seen)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		unexplained := err != nil && branch.Seen != branch.Tip
		if unexplained || branch.BehindSince.Add(overdue).Before(a.AuditedAt) {
			chain.gap("%s has moved to %s, and the record has not caught up.", branch.Name, branch.Seen.Short())
		}
	}
	return nil
}

func (a *auditor) addNotes() {
	note := func(format string, args ...any) { a.Notes = append(a.Notes, fmt.Sprintf(format, args...)) }
	if a.begun.After(a.Since) {
		note("Every default branch has been followed since %s. "+
			"Before that, a push or a merge that Madebook did not hear of has no record.", moment(a.begun))
	}
	if !a.checked.IsZero() && a.checked.Before(a.end()) {
		note("The branches were last compared with GitHub at %s.", moment(a.checked))
	}
	if a.unfollowed > 0 {
		note("Repositories that are empty, or whose history has not been followed yet, so that pushes have no record: %d.", a.unfollowed)
	}
	if a.left > 0 {
		note("Repositories that were archived, or that Madebook has been taken off, are covered only until then: %d.", a.left)
	}
	if a.Unsigned > 0 {
		note("Records that are chained, but were not signed when they were made: %d.", a.Unsigned)
	}
	for _, key := range slices.Sorted(maps.Keys(a.unknownKeys)) {
		if len(a.keys) > 0 {
			a.Gaps = append(a.Gaps, Gap{a.Scope, "Some records are signed by " + key + ". Give that public key with --key."})
		} else {
			note("The signatures of %s were not checked. Give that public key with --key.", key)
		}
	}
}

func moment(at time.Time) string { return at.UTC().Format("2006-01-02 15:04 UTC") }

// Answer is the report in one sentence.
func (r *Report) Answer() string {
	switch {
	case len(r.Gaps) > 0:
		return "Cannot tell: the record has a gap."
	case r.WithExceptions > 0:
		return fmt.Sprintf("Changes with an exception: %d of %d.", r.WithExceptions, r.Changes)
	case r.Changes == 0:
		return "No change is on record for this period."
	default:
		return fmt.Sprintf("Every change had an independent review and passing tests: %d of %d.", r.Changes, r.Changes)
	}
}

// Period says in words what was selected.
func (s Selection) Period() string {
	switch {
	case s.Since.IsZero() && s.Before.IsZero():
		return "all that is on record"
	case s.Before.IsZero():
		return "from " + moment(s.Since)
	case s.Since.IsZero():
		return "before " + moment(s.Before)
	default:
		return "from " + moment(s.Since) + ", before " + moment(s.Before)
	}
}
