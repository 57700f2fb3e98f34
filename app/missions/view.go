package missions

import (
	"context"
	"errors"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// Basis says where a view's verdict comes from.
type Basis int

// The bases.
const (
	// NotLoaded means that too little has been read from GitHub to give a verdict.
	NotLoaded Basis = iota
	// Live is a verdict decided just now, from the stored facts.
	Live
	// Frozen is the verdict in the merge record.
	Frozen
	// MergedUnverified means that the pull request was merged before it had any verdict.
	MergedUnverified
)

// View is a mission as it stands now. Whatever shows a mission takes the verdict, the contract and the preview notice
// from here, and never chooses between the live and the frozen ones itself.
type View struct {
	Mission fact.Mission
	// URL is the mission's page.
	URL  string
	Repo store.RepoState
	// Case is the stored facts, with the live decision on them.
	Case *loader.Case
	// Summary is that of Case. The one inside Mission may be older.
	Summary fact.Summary
	// Check is what Madebook last wrote to GitHub, which can be behind the verdict.
	Check fact.Published
	// Merge is the merge record; nil until the mission has shipped.
	Merge *fact.MergeRecord
	// Unread is set when the branch had to be read for this view, and GitHub did not answer.
	Unread bool

	Basis    Basis
	Verdict  *gate.Verdict
	Contract []gate.Clause
	// Preview says why the gate is not enforced; empty where it is.
	Preview string
	// Headline says what holds the merge, or held it. Passes is set when the check passes, or did at the merge.
	Headline string
	Passes   bool

	// Failures are listed only in a view for an agent. MoreFailures counts those that were left out.
	Failures     []Failure
	MoreFailures int
	// Commands, likewise, are what CI will run for the change.
	Commands     []decide.DueCommand
	MoreCommands int

	checks fact.Checks
}

// Known reports whether the view has a verdict that can be relied on.
func (v *View) Known() bool {
	if v.Basis == Live {
		return !v.Unread
	}
	return v.Basis == Frozen
}

// StillOpen reports whether GitHub may still let the pull request merge, although its verdict no longer passes.
func (v *View) StillOpen() bool {
	enforced := v.Preview == "" && !v.Summary.State.Ended()
	return enforced && v.Check.Outcome == gate.Success && !v.Verdict.Passes()
}

// ViewOf views a mission that Locate has found.
func (s *Service) ViewOf(ctx context.Context, mission fact.Mission, repo store.RepoState) (*View, error) {
	current, err := s.reader.Mission(ctx, repo, mission)
	if err != nil {
		return nil, err
	}
	// A push may have landed since the mission was loaded.
	mission.Commit = current.Facts.SHA
	progress, err := s.store.Progress(ctx, store.MissionKey(mission))
	if err != nil {
		return nil, err
	}
	view := &View{Mission: mission, URL: s.URL(mission.ID), Repo: repo, Case: current, Summary: current.Summary(progress.Checks)}
	view.Check, view.checks = current.Check(progress.Checks), progress.Checks
	if mission.Number == 0 && mission.State.Ended() {
		view.Summary = mission.Summary
	}
	if view.Summary.State == gate.Shipped {
		record, err := s.store.MergeRecord(ctx, mission.ID)
		if err == nil {
			view.Merge = &record
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	view.chooseVerdict()
	return view, nil
}

// chooseVerdict takes the merge record's verdict once there is a record, and the live one until then.
func (v *View) chooseVerdict() {
	decision := &v.Case.Decision
	v.Verdict, v.Contract, v.Preview = &decision.Verdict, v.Case.Facts.Clauses, report.Say(decision.Preview)
	v.Headline, v.Passes = v.Summary.Headline, v.Summary.Outcome == gate.Success
	switch {
	case v.Merge == nil && decision.NotLoaded:
		v.Basis = NotLoaded
	case v.Merge == nil:
		v.Basis = Live
	case v.Merge.Decided == nil:
		v.Basis, v.Verdict, v.Passes = MergedUnverified, &gate.Verdict{}, !v.Merge.PastShutGate
	default:
		frozen := v.Merge.Decided
		v.Basis, v.Verdict, v.Contract, v.Preview = Frozen, &frozen.Verdict, frozen.Contract, frozen.Preview
		v.Headline, v.Passes = report.Title(v.Verdict), !v.Merge.PastShutGate
	}
}
