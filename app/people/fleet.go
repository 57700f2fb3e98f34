package people

import (
	"context"
	"slices"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/paging"
	"github.com/madebook/madebook/app/store"
)

// Fault is something that can be wrong with how a repository is set up.
type Fault string

// The faults.
const (
	AnyFault      Fault = "any"
	InPreview     Fault = "preview"
	PolicyInvalid Fault = "invalid_policy"
	NotRequired   Fault = "not_required"
	NotPinned     Fault = "not_pinned"
	CIFallsShort  Fault = "ci"
)

// Faults lists them in the order that a page offers them.
var Faults = []Fault{AnyFault, NotRequired, NotPinned, CIFallsShort, PolicyInvalid, InPreview}

// in reports whether a repository is known to have the fault.
func (f Fault) in(setup admin.SetupSummary) bool {
	switch f {
	case InPreview:
		return setup.Mode == admin.Previewing
	case PolicyInvalid:
		return setup.Mode == admin.InvalidPolicy
	case NotRequired:
		return setup.Rule == admin.NotRequired
	case NotPinned:
		return setup.Rule == admin.NotPinned || setup.Rule == admin.PinnedElsewhere
	case CIFallsShort:
		return setup.CI == admin.CIFallsShort
	default:
		return !setup.CheckedAt.IsZero() && !setup.Sound()
	}
}

// RepoRow is a repository in a person's list.
type RepoRow struct {
	VisibleRepo
	// Setup is zero until the repository has been examined, and wherever Public is set.
	Setup admin.SetupSummary
	// Waiting is how many of its missions need attention, up to MaxCounted.
	Waiting int
}

// Fleet is a page of a person's repositories, with counts over all of them.
type Fleet struct {
	paging.Page[RepoRow]
	Total, Unexamined int
	WithFault         map[Fault]int
}

// Fleet pages through a person's repositories, or with a fault through those that have it.
func (s *Service) Fleet(ctx context.Context, session Session, fault Fault, cursor string) (Fleet, error) {
	fleet := Fleet{WithFault: map[Fault]int{}}
	if fault != "" && !slices.Contains(Faults, fault) {
		return fleet, apperr.InvalidField("fault", "must be one of %v", Faults)
	}
	var from uint16
	limit, err := paging.Decode(paging.Request{Cursor: cursor, Limit: rowsPerPage}, &from)
	if err != nil {
		return fleet, err
	}
	repos, err := s.VisibleRepos(ctx, session)
	if err != nil {
		return fleet, err
	}
	var examined []store.RepoState
	for _, repo := range repos {
		if !repo.Public {
			examined = append(examined, repo.RepoState)
		}
	}
	summaries := s.admin.Summaries(ctx, examined)
	fleet.Total = len(repos)
	for _, setup := range summaries {
		if setup.CheckedAt.IsZero() {
			fleet.Unexamined++
		}
		for _, each := range Faults {
			if each.in(setup) {
				fleet.WithFault[each]++
			}
		}
	}
	if fault != "" {
		repos = slices.DeleteFunc(repos, func(repo VisibleRepo) bool { return !fault.in(summaries[repo.ID]) })
	}
	if repos = repos[min(int(from), len(repos)):]; len(repos) > limit {
		repos, fleet.Next = repos[:limit], paging.Cursor(int(from)+limit)
	}
	waiting, err := s.store.CountAttention(ctx, idsOf(repos), MaxCounted)
	for _, repo := range repos {
		fleet.Items = append(fleet.Items, RepoRow{repo, summaries[repo.ID], waiting[repo.ID]})
	}
	return fleet, err
}
