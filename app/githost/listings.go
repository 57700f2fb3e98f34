package githost

import (
	"context"
	"fmt"

	"github.com/google/go-github/v62/github"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// Tree is every file of a commit.
type Tree struct {
	Files, Submodules []string
	// Truncated is set where GitHub left some out, as it does past 100,000 entries or 7 MB.
	Truncated bool
}

// Tree lists a commit's files in one call.
func (c *Client) Tree(ctx context.Context, repo fact.Repo, commit gate.SHA) (Tree, error) {
	listed, _, err := get(c, func(api *github.Client) (*github.Tree, *github.Response, error) {
		return api.Git.GetTree(ctx, repo.Owner, repo.Name, string(commit), true)
	})
	if err != nil {
		return Tree{}, fmt.Errorf("listing the files of %s: %w", commit.Short(), err)
	}
	tree := Tree{Truncated: listed.GetTruncated()}
	for _, entry := range listed.Entries {
		if entry.GetType() != "tree" {
			tree.Files = append(tree.Files, entry.GetPath())
		}
		if entry.GetType() == "commit" {
			tree.Submodules = append(tree.Submodules, entry.GetPath())
		}
	}
	return tree, nil
}

// PublicRepos says which of the installation's repositories anyone may read. GitHub calls an internal one private.
func (c *Client) PublicRepos(ctx context.Context) (map[fact.RepoID]bool, error) {
	listed, err := c.installedRepos(ctx)
	public := map[fact.RepoID]bool{}
	for _, each := range listed {
		public[fact.RepoID(each.GetID())] = each.Private != nil && !*each.Private
	}
	return public, err
}
