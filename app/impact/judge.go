package impact

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

// proposal is a pull request that edits policy files.
type proposal struct {
	*decide.Facts
	edited []string
}

// edits reports whether it edits the layer whose file is at one of those paths.
func (p proposal) edits(layer []string) bool {
	return slices.ContainsFunc(p.edited, func(path string) bool { return slices.Contains(layer, path) })
}

// files are a layer's files as the change leaves them.
func (p proposal) files(layer []string) []fact.File {
	return slices.DeleteFunc(slices.Clone(p.Reading.PolicyFiles), func(file fact.File) bool { return !slices.Contains(layer, file.Path) })
}

// appliedTo is a repository as it would stand once the change had merged.
func (p proposal) appliedTo(repo store.RepoState) store.RepoState {
	if p.edits(config.OrganisationPaths) {
		repo.Policies.Organisation.Files = p.files(config.OrganisationPaths)
	}
	if repo.ID == p.Repo.ID && p.edits(config.RepositoryPaths) {
		repo.Policies.Repository.Files = p.files(config.RepositoryPaths)
	}
	return repo
}

// standing is whether a gate lets a merge through.
type standing int

const (
	unknown standing = iota
	lets
	holds
)

// judged is one pull request under one policy.
type judged struct {
	standing
	*loader.Case
}

func (j judged) affected() fact.AffectedPull {
	return fact.AffectedPull{Number: j.Facts.Pull.Number, Headline: report.Title(&j.Decision.Verdict)}
}

// judge decides a pull request from stored facts: as it stands, or if it is merged as it stood then.
// It lends it the teams that were read for the proposal, which may name some that nothing asked about before.
func (s *Service) judge(ctx context.Context, repo store.RepoState, number int, teams map[gate.Principal]gate.Team) (judged, error) {
	found, err := s.loader.Pull(ctx, repo, number)
	if err != nil || found.Decision.NotLoaded {
		return judged{unknown, found}, err
	}
	facts, commit, reading := *found.Facts, *found.Facts.Commit, *found.Facts.Reading
	facts.Commit, commit.Reading = &commit, &reading
	reading.Teams = map[gate.Principal]gate.Team{}
	maps.Copy(reading.Teams, teams)
	maps.Copy(reading.Teams, found.Facts.Reading.Teams)
	found.Facts = &facts
	if facts.Pull.State == fact.Merged {
		found.Facts = decide.AtMerge(&facts)
	}
	found.Decision = decide.Pull(found.Facts)
	switch {
	case found.Decision.Preview != nil || found.Decision.Verdict.Passes():
		return judged{lets, found}, nil
	case found.Decision.NotLoaded || restsOnUnread(found):
		return judged{unknown, found}, nil
	default:
		return judged{holds, found}, nil
	}
}

// restsOnUnread reports whether a gate may be shut only because a team, someone's access or a job's steps were never read.
func restsOnUnread(found *loader.Case) bool {
	asked, reading := found.Decision.Questions, found.Facts.Reading
	teamUnread := slices.ContainsFunc(asked.Teams, func(team gate.Principal) bool { _, read := reading.Teams[team]; return !read })
	accessUnread := slices.ContainsFunc(asked.Access, func(login string) bool { _, read := reading.Access[login]; return !read })
	unread := teamUnread || accessUnread || len(asked.StepResults) > 0
	return found.Decision.Incomplete && unread
}

func (s *Service) judgeRepo(
	ctx context.Context, id fact.RepoID, numbers []int, proposed proposal, untried []string,
) (fact.RepoImpact, error) {
	repo, err := s.store.Repo(ctx, id)
	if err != nil {
		return fact.RepoImpact{}, err
	}
	impact := fact.RepoImpact{ID: id, Name: repo.FullName()}
	var changed []string
	for _, number := range numbers {
		before, beforeErr := s.judge(ctx, repo, number, nil)
		after, afterErr := s.judge(ctx, proposed.appliedTo(repo), number, proposed.Reading.Teams)
		switch err := errors.Join(beforeErr, afterErr); {
		case errors.Is(err, store.ErrNotFound):
			// It has been purged since it was listed.
		case err != nil:
			return impact, err
		case !before.Decision.NotLoaded:
			changed = append(changed, before.Facts.Diff.Paths...)
			count(&impact, before, after)
		}
	}
	if len(untried) > 0 {
		impact.Matched, _ = splitByMatch(untried, gate.NewFiles(changed))
	}
	return impact, nil
}

func count(impact *fact.RepoImpact, before, after judged) {
	if before.Facts.Pull.State == fact.Merged {
		impact.Merged++
		if before.standing == holds {
			impact.HeldToday++
		}
		switch after.standing {
		case holds:
			impact.Held = append(impact.Held, after.affected())
		case unknown:
			impact.MergedUnsure++
		case lets:
		}
		return
	}
	impact.Open++
	switch wasOpen := before.standing == lets; {
	case wasOpen && after.standing == holds:
		impact.Shut = append(impact.Shut, after.affected())
	case wasOpen && after.standing == unknown:
		impact.Unsure = append(impact.Unsure, fact.AffectedPull{Number: after.Facts.Pull.Number})
	case !wasOpen && after.standing == lets:
		impact.Opened = append(impact.Opened, fact.AffectedPull{Number: after.Facts.Pull.Number})
	}
}
