package githost

import (
	"context"
	"errors"
	"fmt"

	"github.com/madebook/madebook/app/fact"
)

// Survey is what the sweep sees of one repository.
type Survey struct {
	Policies fact.Policies
	Open     []fact.ListedPull
}

// Survey glimpses the open pull requests of repositories of one account, expecting about
// each of them in every one. A repository that GitHub no longer shows under its name is left out.
func (c *Client) Survey(ctx context.Context, repos []fact.Repo, each int) (map[fact.RepoID]Survey, error) {
	readAt := c.host.options.Now()
	ids := make([]string, len(repos))
	for i, repo := range repos {
		ids[i] = repo.NodeID
	}
	const pulls = "{" + pageInfo + " nodes{" + fingerprintFields + "}}"
	var q query
	q.ask("repos", "nodes(ids:"+q.with("ids", "[ID!]!", ids)+"){... on Repository{"+repositoryPolicyFields(&q)+
		" open:pullRequests(states:OPEN,first:"+q.with("each", "Int!", min(each, pageSize))+")"+pulls+"}}")
	c.askOrganisationPolicy(&q, repos[0].Owner)
	result, err := c.graphQL(ctx, &q, func(failure *queryError) bool {
		return bearable(failure) || failure.Type == "NOT_FOUND" && failure.at(0) == "repos" && len(failure.Path) == 2
	})
	if err != nil {
		return nil, fmt.Errorf("listing open pull requests: %w", err)
	}

	sources := field[[]objects](result, "repos")
	lists := field[[]*struct {
		Open connection[glimpse] `json:"open"`
	}](result, "repos")
	if result.failure != nil || len(lists) != len(repos) {
		return nil, errors.Join(result.failure, errors.New("GitHub did not answer for every repository"))
	}
	surveys := make(map[fact.RepoID]Survey, len(repos))
	for i, repo := range repos {
		if lists[i] == nil || !sources[i].named(repo.FullName()) {
			continue
		}
		open := &lists[i].Open
		if err := complete(ctx, c, open, repo.NodeID, "Repository", "pullRequests(states:OPEN,first:50,after:$after)"+pulls, bearWithheld); err != nil {
			return nil, fmt.Errorf("listing the open pull requests of %s: %w", repo.FullName(), err)
		}
		survey := Survey{Policies: fact.Policies{Organisation: c.organisationPolicy(result, repo.Owner, readAt), Repository: sources[i].repositoryPolicy(readAt)}}
		for _, pull := range open.Nodes {
			survey.Open = append(survey.Open, pull.sighting(c.host.AppID()))
		}
		surveys[repo.ID] = survey
	}
	return surveys, nil
}
