package missions

import (
	"context"
	"math"
	"slices"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/paging"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// AttentionItem is a mission in the attention queue. Mission.Attention says why.
type AttentionItem struct {
	Mission fact.Mission
	Repo    fact.Repo
	// URL is the mission's page.
	URL string
}

// Attention pages through the queue of those repositories: most urgent first, then the
// most recently changed. An empty disposition stands for any.
func (s *Service) Attention(
	ctx context.Context,
	repos []fact.RepoID,
	disposition gate.Disposition,
	request paging.Request,
) (paging.Page[AttentionItem], error) {
	if !slices.Contains([]gate.Disposition{"", gate.Intervene, gate.Review, gate.Inform}, disposition) {
		return paging.Page[AttentionItem]{}, apperr.InvalidField("disposition", "must be intervene, review or inform")
	}
	return s.FilteredAttention(ctx, repos, store.WithDisposition(disposition), request)
}

// FilteredAttention is Attention for the items that pass a filter.
func (s *Service) FilteredAttention(
	ctx context.Context, repos []fact.RepoID, filter store.QueueFilter, request paging.Request,
) (paging.Page[AttentionItem], error) {
	var page paging.Page[AttentionItem]
	below := store.QueueCursor{Urgency: math.MaxInt32}
	limit, err := paging.Decode(request, &below)
	if err != nil {
		return page, err
	}
	missions, err := s.store.AttentionQueue(ctx, repos, filter, below, limit+1)
	if err != nil {
		return page, err
	}
	if len(missions) > limit {
		missions = missions[:limit]
		last := missions[limit-1]
		page.Next = paging.Cursor(store.QueueCursor{
			Urgency: int64(last.Attention.Urgency), ChangedMillis: last.ChangedAt.UnixMilli(), Mission: last.ID,
		})
	}
	ids := make([]fact.RepoID, len(missions))
	for i := range missions {
		ids[i] = missions[i].Repo
	}
	homes, err := s.store.ReposByID(ctx, ids)
	page.Items = make([]AttentionItem, len(missions))
	for i, mission := range missions {
		page.Items[i] = AttentionItem{mission, homes[mission.Repo], s.URL(mission.ID)}
	}
	return page, err
}

// AttentionFor is the attention queue of a token's scope.
func (s *Service) AttentionFor(
	ctx context.Context,
	token fact.Token,
	disposition gate.Disposition,
	request paging.Request,
) (paging.Page[AttentionItem], error) {
	repos, err := s.reposOf(ctx, token)
	if err != nil {
		return paging.Page[AttentionItem]{}, err
	}
	return s.Attention(ctx, repos, disposition, request)
}

func (s *Service) reposOf(ctx context.Context, token fact.Token) ([]fact.RepoID, error) {
	switch {
	case !token.Bound():
		return nil, nil
	case !token.Scope.OneRepository():
		return s.store.RepoIDs(ctx, token.Installation)
	}
	repo, err := s.store.Repo(ctx, token.Repo)
	if err != nil || !repo.Active || !token.Covers(repo.Repo) {
		return nil, err
	}
	return []fact.RepoID{repo.ID}, nil
}
