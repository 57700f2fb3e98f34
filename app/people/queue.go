package people

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/missions"
	"github.com/madebook/madebook/app/paging"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

const (
	// rowsPerSection is how many rows each section shows beside the others.
	rowsPerSection = 15
	teamsPerQuery  = 50
	// maxSoloChecks bounds the calls that one page makes to find repositories with a single writer.
	maxSoloChecks = 10
)

// Section names a part of the attention queue.
type Section string

// Everything is the whole queue. The rest are the parts of what waits for one person.
const (
	Everything Section = "all"
	ToMend     Section = "mend"
	ToReview   Section = "review"
	ToShip     Section = "ship"
)

// QueueRequest picks a view of the attention queue. The zero value is all that waits for the person.
type QueueRequest struct {
	// Repository is "owner/name", or empty for all of theirs.
	Repository string
	Section    Section
	// Disposition narrows Everything, and implies it.
	Disposition gate.Disposition
	Cursor      string
}

// Queue is the attention queue as one person sees it.
type Queue struct {
	// Sections leaves out those that are empty.
	Sections []QueueSection
	// Repos are the repositories that it can be narrowed to.
	Repos []VisibleRepo
}

// QueueSection is one page of a section.
type QueueSection struct {
	Name Section
	paging.Page[missions.AttentionItem]
}

// Queue lists what needs attention in a person's repositories, or in the one named.
func (s *Service) Queue(ctx context.Context, session Session, asked QueueRequest) (queue Queue, err error) {
	if queue.Repos, err = s.VisibleRepos(ctx, session); err != nil {
		return queue, err
	}
	chosen := queue.Repos
	if asked.Repository != "" {
		repo, err := s.VisibleRepo(ctx, session, asked.Repository)
		if err != nil {
			return queue, err
		}
		chosen = []VisibleRepo{repo}
		// Anyone can read a public repository without having been given it.
		if !slices.Contains(idsOf(queue.Repos), repo.ID) {
			queue.Repos = append(queue.Repos, repo)
		}
	}
	sections, request := []Section{asked.Section}, paging.Request{Cursor: asked.Cursor, Limit: rowsPerPage}
	if asked.Disposition != "" {
		sections[0] = Everything
	} else if asked.Section == "" {
		sections, request.Limit = []Section{ToMend, ToReview, ToShip}, rowsPerSection
	}
	for _, name := range sections {
		section := QueueSection{Name: name}
		if name == Everything {
			section.Page, err = s.missions.Attention(ctx, idsOf(chosen), asked.Disposition, request)
		} else {
			section.Page, err = s.waitingFor(ctx, session.Account, chosen, name, request)
		}
		if err != nil {
			return queue, err
		}
		if len(section.Items) > 0 {
			queue.Sections = append(queue.Sections, section)
		}
	}
	return queue, nil
}

func (s *Service) waitingFor(
	ctx context.Context, who gate.Account, repos []VisibleRepo, section Section, request paging.Request,
) (page paging.Page[missions.AttentionItem], err error) {
	writable := slices.DeleteFunc(slices.Clone(repos), func(repo VisibleRepo) bool { return !repo.Permission.CanWrite() })
	switch section {
	case ToMend:
		return s.missions.FilteredAttention(ctx, idsOf(repos), store.ToMendBy(who.Login, idsOf(writable)), request)
	case ToShip:
		return s.missions.FilteredAttention(ctx, idsOf(writable), store.ReadyToShip(), request)
	case ToReview:
		reviewer, err := s.reviewer(ctx, who, writable)
		if err != nil {
			return page, err
		}
		return s.missions.FilteredAttention(ctx, idsOf(writable), store.ToReviewBy(reviewer), request)
	default:
		return page, apperr.InvalidField("show", "parameter must be all, mend, review or ship")
	}
}

// reviewer works out which of the open requests for a review include a person.
func (s *Service) reviewer(ctx context.Context, who gate.Account, writable []VisibleRepo) (store.Reviewer, error) {
	reviewer := store.Reviewer{Login: who.Login, Among: []fact.NameList{""}}
	repos := map[fact.RepoID]*VisibleRepo{}
	for i, repo := range writable {
		repos[repo.ID] = &writable[i]
		if repo.Permission == fact.AdminAccess {
			reviewer.AdminOf = append(reviewer.AdminOf, repo.ID)
		}
	}
	requests, err := s.store.ReviewRequests(ctx, idsOf(writable), who.Login)
	if err != nil {
		return reviewer, err
	}
	names, soloChecks := s.namesOf(ctx, who, requests, repos), 0
	for _, request := range requests {
		switch asked := request.Asked.Names(); {
		case slices.ContainsFunc(asked, func(name string) bool { return names[name] }):
			reviewer.Among = append(reviewer.Among, request.Asked)
		case slices.Contains(asked, fact.Admins):
			reviewer.AmongAsAdmin = append(reviewer.AmongAsAdmin, request.Asked)
		}
		if repo := repos[request.Repo]; request.Excluded == 1 && repo.Permission == fact.AdminAccess {
			if soloChecks++; soloChecks <= maxSoloChecks && s.writesAlone(ctx, who, *repo) {
				reviewer.Alone = append(reviewer.Alone, repo.ID)
			}
		}
	}
	reviewer.Among, reviewer.AmongAsAdmin = slices.Compact(reviewer.Among), slices.Compact(reviewer.AmongAsAdmin)
	return reviewer, nil
}

// namesOf is the person's login, and those of the requests' teams that they are in. Where GitHub does not say, they
// count as a member: one row too many does less harm than one too few.
func (s *Service) namesOf(
	ctx context.Context, who gate.Account, requests []store.ReviewRequest, repos map[fact.RepoID]*VisibleRepo,
) map[string]bool {
	login := strings.ToLower(who.Login)
	teams, anyRepo := map[fact.InstallationID][]gate.Principal{}, map[fact.InstallationID]*VisibleRepo{}
	for _, request := range requests {
		repo := repos[request.Repo]
		anyRepo[repo.Installation] = repo
		for _, name := range request.Asked.Names() {
			teams[repo.Installation] = append(teams[repo.Installation], gate.Principal(name))
		}
	}
	names := map[string]bool{login: true}
	for installation, named := range teams {
		for some := range slices.Chunk(gate.TeamsAmong(named), teamsPerQuery) {
			answers, err := s.askAboutPeople(ctx, *anyRepo[installation], fact.Questions{Teams: some, People: []string{login}})
			for _, team := range some {
				if err != nil || slices.Contains(answers.Teams[team].Members, login) {
					names[string(team)] = true
				}
			}
		}
	}
	return names
}

// writesAlone reports whether the person is the only one with write access, who may therefore sign their own change.
func (s *Service) writesAlone(ctx context.Context, who gate.Account, repo VisibleRepo) bool {
	answers, err := s.askAboutPeople(ctx, repo, fact.Questions{Writers: true})
	if err != nil || answers.Writers == nil || answers.Writers.Capped {
		return false
	}
	return !slices.ContainsFunc(answers.Writers.People, func(other gate.Account) bool { return !other.Is(who) && !other.IsBot() })
}

// askAboutPeople asks GitHub about teams and access, as the App.
func (s *Service) askAboutPeople(ctx context.Context, repo VisibleRepo, questions fact.Questions) (*fact.Reading, error) {
	return s.rosters.Get(ctx, fmt.Sprint(repo.ID, questions), func(ctx context.Context) (*fact.Reading, error) {
		return s.reader.Client(repo.RepoState).People(ctx, repo.Repo, questions)
	})
}
