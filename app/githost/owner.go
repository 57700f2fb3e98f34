package githost

import (
	"context"
	"errors"
	"fmt"

	"github.com/madebook/madebook/app/fact"
)

// ownedFields leaves out the repositories of others on which a person only collaborates.
const ownedFields = "repositories(first:100,after:$after,ownerAffiliations:[OWNER]){" + pageInfo +
	" nodes{id databaseId name isArchived defaultBranchRef{name}}}"

// ReposOf lists the repositories of an organisation or a person that the client may see, but for archived and empty ones.
func (c *Client) ReposOf(ctx context.Context, owner string) ([]fact.Repo, error) {
	type node struct {
		ID            string      `json:"id"`
		DatabaseID    fact.RepoID `json:"databaseId"`
		Name          string      `json:"name"`
		Archived      bool        `json:"isArchived"`
		DefaultBranch *struct {
			Name string `json:"name"`
		} `json:"defaultBranchRef"`
	}
	var q query
	q.with("after", "String", nil)
	q.ask("owner", "repositoryOwner(login:"+q.with("login", "String!", owner)+"){__typename id login "+ownedFields+"}")
	result, err := c.graphQL(ctx, &q, nil)
	if err != nil {
		return nil, fmt.Errorf("listing the repositories of %s: %w", owner, err)
	}
	account := field[*struct {
		Type         string           `json:"__typename"`
		ID           string           `json:"id"`
		Login        string           `json:"login"`
		Repositories connection[node] `json:"repositories"`
	}](result, "owner")
	if account == nil {
		return nil, errors.Join(result.failure, ErrNotFound)
	}
	if err := complete(ctx, c, &account.Repositories, account.ID, account.Type, ownedFields, nil); err != nil {
		return nil, fmt.Errorf("listing the repositories of %s: %w", owner, err)
	}
	var repos []fact.Repo
	for _, each := range account.Repositories.Nodes {
		if !each.Archived && each.DefaultBranch != nil {
			repos = append(repos, fact.Repo{
				ID: each.DatabaseID, Installation: c.installation, NodeID: each.ID,
				Owner: account.Login, Name: each.Name, DefaultBranch: each.DefaultBranch.Name,
			})
		}
	}
	return repos, nil
}
