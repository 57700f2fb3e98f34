package people

import (
	"context"
	"slices"
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/missions"
	"github.com/madebook/madebook/app/paging"
	"github.com/madebook/madebook/gate"
)

// MissionDetail is a mission as one person sees it.
type MissionDetail struct {
	*missions.View
	Repo     VisibleRepo
	Allowed  AllowedActions
	Clauses  []Clause
	Timeline paging.Page[missions.TimelineEntry]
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
	detail.Timeline, err = s.missions.Timeline(ctx, detail.View, cursor)
	return detail, err
}
