package githost

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/google/go-github/v62/github"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// Pull looks a pull request up by its number.
func (c *Client) Pull(ctx context.Context, repo fact.Repo, number int) (fact.Pull, error) {
	pull, _, err := get(c, func(api *github.Client) (*github.PullRequest, *github.Response, error) {
		return api.PullRequests.Get(ctx, repo.Owner, repo.Name, number)
	})
	if err != nil {
		return fact.Pull{}, err
	}
	return pullRequestOf(pull).Fact(gate.Account{}), nil
}

// pullsPage is one page of a repository's pull requests, and whether there is another.
func (c *Client) pullsPage(ctx context.Context, repo fact.Repo, state, sort string, size, page int) ([]fact.Pull, bool, error) {
	options := github.PullRequestListOptions{
		State: state, Sort: sort, Direction: "desc", ListOptions: github.ListOptions{Page: page, PerPage: size},
	}
	listed, response, err := get(c, func(api *github.Client) ([]*github.PullRequest, *github.Response, error) {
		return api.PullRequests.List(ctx, repo.Owner, repo.Name, &options)
	})
	if err != nil {
		return nil, false, fmt.Errorf("listing the pull requests of %s: %w", repo.FullName(), err)
	}
	pulls := make([]fact.Pull, len(listed))
	for i := range listed {
		pulls[i] = pullRequestOf(listed[i]).Fact(gate.Account{})
	}
	return pulls, response.NextPage != 0, nil
}

// NewestPulls lists up to a page of the pull requests opened last, whatever has become of them.
func (c *Client) NewestPulls(ctx context.Context, repo fact.Repo, most int) ([]fact.Pull, error) {
	pulls, _, err := c.pullsPage(ctx, repo, "all", "created", most, 1)
	return pulls, err
}

// LastMerged lists the pull requests merged last, newest first. It may leave out those merged before since.
func (c *Client) LastMerged(ctx context.Context, repo fact.Repo, most int, since fact.Second) ([]fact.Pull, error) {
	var merged []fact.Pull
	for page := 1; page <= mostPages; page++ {
		pulls, more, err := c.pullsPage(ctx, repo, "closed", "updated", pageSize, page)
		if err != nil {
			return nil, err
		}
		for _, pull := range pulls {
			// One that is updated between two pages pushes another onto both.
			if pull.State == fact.Merged && !slices.ContainsFunc(merged, func(have fact.Pull) bool { return have.Number == pull.Number }) {
				merged = append(merged, pull)
			}
		}
		slices.SortFunc(merged, func(a, b fact.Pull) int { return cmp.Or(cmp.Compare(b.MergedAt, a.MergedAt), b.Number-a.Number) })
		merged = merged[:min(len(merged), most)]
		if len(merged) == most {
			since = max(since, merged[most-1].MergedAt)
		}
		// GitHub cannot sort by merge, but nothing was merged after its last update.
		if !more || len(pulls) == 0 || pulls[len(pulls)-1].UpdatedAt <= since {
			break
		}
	}
	return merged, nil
}
