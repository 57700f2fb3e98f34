package people

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/missions"
	"github.com/madebook/madebook/app/paging"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

// MissionDetail is a mission as one person sees it.
type MissionDetail struct {
	*missions.View
	Repo     VisibleRepo
	Allowed  AllowedActions
	Clauses  []Clause
	Timeline paging.Page[missions.TimelineEntry]
	// Impact is what its change to a policy would do, in the repositories that this person may see.
	Impact []report.ImpactPoint
}

// Clause is a clause of the contract.
type Clause struct {
	gate.Clause
	ID string
	// WrittenIn is where its text still stands; empty once it could be removed.
	WrittenIn string
}

// MissionDetail shows a mission to a person who can read its repository. cursor pages its timeline.
func (s *Service) MissionDetail(ctx context.Context, session Session, id fact.MissionID, cursor string) (*MissionDetail, error) {
	mission, repo, err := s.missions.Locate(ctx, missions.Ref{ID: id})
	if err != nil {
		return nil, err
	}
	detail := &MissionDetail{}
	if detail.Repo, err = s.checkRead(ctx, session, repo); err != nil {
		return nil, err
	}
	if detail.View, err = s.missions.ViewOf(ctx, mission, repo); err != nil {
		return nil, err
	}
	detail.Allowed = s.allowedActions(ctx, session.Account, detail.Repo, detail.Case)

	written := stillWritten(detail.Case.Facts)
	for _, clause := range gate.DistinctClauses(detail.Contract) {
		id := ClauseID(clause)
		detail.Clauses = append(detail.Clauses, Clause{Clause: clause, ID: id, WrittenIn: written[id]})
	}
	slices.SortStableFunc(detail.Clauses, func(a, b Clause) int { return strings.Compare(a.Key(), b.Key()) })
	if detail.Impact, err = s.impactFor(ctx, session, detail.View); err != nil {
		return nil, err
	}
	detail.Timeline, err = s.missions.Timeline(ctx, detail.View, cursor)
	return detail, err
}

func (s *Service) impactFor(ctx context.Context, session Session, view *missions.View) ([]report.ImpactPoint, error) {
	impact, visible := view.Case.Facts.Impact, map[fact.RepoID]bool{view.Repo.ID: true}
	if impact != nil && impact.Organisation {
		repos, err := s.VisibleRepos(ctx, session)
		if err != nil {
			return nil, err
		}
		for _, repo := range repos {
			visible[repo.ID] = true
		}
	}
	shown := impact.For(func(repo fact.RepoImpact) bool { return repo.Public || visible[repo.ID] })
	return report.DescribeImpact(shown, view.Repo.FullName()), nil
}

// OwnSignatures is the little of a mission that a person who signed it is shown while GitHub cannot confirm their
// access. It holds nothing that they did not know when they signed, but for the state of the check.
type OwnSignatures struct {
	Target Target
	// Withdraw lists the kinds that they can take back.
	Withdraw         []gate.Kind
	WithdrawOverride bool
	CheckOpen        bool
}

// OwnSignatures asks GitHub nothing. It is NotFound unless the person has signed the head of the open mission.
func (s *Service) OwnSignatures(ctx context.Context, session Session, id fact.MissionID) (OwnSignatures, error) {
	view, err := s.missions.View(ctx, id)
	if err != nil {
		return OwnSignatures{}, err
	}
	facts := view.Case.Facts
	theirs := func(entry fact.Entry) bool { return entry.By.Is(session.Account) }
	if view.Summary.State.Ended() || !slices.ContainsFunc(facts.Entries, theirs) {
		return OwnSignatures{}, apperr.ErrNotFound
	}
	return OwnSignatures{
		Target:           Target{Mission: id, Commit: facts.Pull.Head, Base: facts.Pull.BaseRef},
		Withdraw:         slices.Sorted(maps.Keys(signatures(facts.Entries, session.Account))),
		WithdrawOverride: hasOverridden(facts, session.Account),
		CheckOpen:        view.Check.Outcome == gate.Success,
	}, nil
}
