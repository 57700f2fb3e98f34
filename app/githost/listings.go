package githost

import (
	"context"
	"fmt"
	"net/http"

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
	var listed struct {
		Entries []struct {
			Path string `json:"path"`
			Type string `json:"type"`
		} `json:"tree"`
		Truncated bool `json:"truncated"`
	}
	if _, err := c.rest(ctx, http.MethodGet, repoPath(repo, "/git/trees/"+string(commit)+"?recursive=1"), nil, &listed); err != nil {
		return Tree{}, fmt.Errorf("listing the files of %s: %w", commit.Short(), err)
	}
	tree := Tree{Truncated: listed.Truncated}
	for _, entry := range listed.Entries {
		if entry.Type != "tree" {
			tree.Files = append(tree.Files, entry.Path)
		}
		if entry.Type == "commit" {
			tree.Submodules = append(tree.Submodules, entry.Path)
		}
	}
	return tree, nil
}

// PublicRepos says which of the installation's repositories anyone may read. GitHub calls an internal one private.
func (c *Client) PublicRepos(ctx context.Context) (map[fact.RepoID]bool, error) {
	type repository struct {
		ID      fact.RepoID `json:"id"`
		Private *bool       `json:"private"`
	}
	type page struct {
		Repositories []repository `json:"repositories"`
	}
	listed, err := listPages(ctx, c, "installation/repositories?", func(p *page) []repository { return p.Repositories })
	public := map[fact.RepoID]bool{}
	for _, each := range listed {
		public[each.ID] = each.Private != nil && !*each.Private
	}
	return public, err
}
