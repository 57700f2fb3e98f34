package githost

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
)

// Survey is what the sweep sees of one repository: its policies, and the first page of its open pull requests.
type Survey struct {
	Policies fact.Policies
	// Tips are of the default branch, and of the others that were asked for.
	Tips []fact.BranchTip
	PullsPage
}

// PullsPage is some of a repository's open pull requests.
type PullsPage struct {
	Open []fact.ListedPull
	// Next is the cursor of the next page; empty after the last.
	Next string
}

// openPulls lists the most recently changed first, since a lost webhook is most likely to be about one of those.
func openPulls(server Server, arguments string) string {
	return " open:pullRequests(states:OPEN,orderBy:{field:UPDATED_AT,direction:DESC}," + arguments + ")" +
		"{" + pageInfo + " nodes{" + fingerprintFields + server.stackField() + "}}"
}

type openPullsNode struct {
	Open     connection[pullSummary] `json:"open"`
	Tip      *tipNode                `json:"tip"`
	PushedAt time.Time               `json:"pushedAt"`
}

func (n *openPullsNode) page(appID int64) (page PullsPage) {
	for _, pull := range n.Open.Nodes {
		page.Open = append(page.Open, pull.listed(appID))
	}
	if n.Open.PageInfo.HasNextPage {
		page.Next = n.Open.PageInfo.EndCursor
	}
	return page
}

// Survey lists up to each open pull requests in every one of some repositories of one account.
// A repository that GitHub no longer shows under its name is left out.
func (c *Client) Survey(
	ctx context.Context, repos []fact.Repo, each int, branches map[fact.RepoID][]string,
) (map[fact.RepoID]Survey, error) {
	return forServer(c, func(server Server) (map[fact.RepoID]Survey, error) {
		return c.survey(ctx, server, repos, each, branches)
	})
}

func (c *Client) survey(
	ctx context.Context, server Server, repos []fact.Repo, each int, branches map[fact.RepoID][]string,
) (map[fact.RepoID]Survey, error) {
	readAt := c.host.options.Now()
	ids := make([]string, len(repos))
	for i, repo := range repos {
		ids[i] = repo.NodeID
	}
	var q query
	q.ask("repos", "nodes(ids:"+q.with("ids", "[ID!]!", ids)+"){... on Repository{"+repositoryPolicyFields(&q)+
		" pushedAt tip:defaultBranchRef"+tipFields+openPulls(server, "first:"+q.with("each", "Int!", each))+"}}")
	c.askOrganisationPolicy(&q, repos[0].Owner)
	for i, repo := range repos {
		askTips(&q, i, repo, branches[repo.ID])
	}
	result, err := c.graphQL(ctx, &q, func(failure *queryError) bool {
		repoGone := failure.Type == "NOT_FOUND" && failure.at(0) == "repos" && len(failure.Path) == 2
		tipsGone := failure.Type == "NOT_FOUND" && strings.HasPrefix(failure.at(0), tipsPrefix) && len(failure.Path) == 1
		return repoGone || tipsGone || bearable(failure)
	})
	if err != nil {
		return nil, fmt.Errorf("listing open pull requests: %w", err)
	}

	sources, lists := field[[]objects](result, "repos"), field[[]*openPullsNode](result, "repos")
	if result.failure != nil || len(lists) != len(repos) {
		return nil, errors.Join(result.failure, errors.New("GitHub did not answer for every repository"))
	}
	surveys := make(map[fact.RepoID]Survey, len(repos))
	for i, repo := range repos {
		if lists[i] != nil && sources[i].named(repo.FullName()) {
			surveys[repo.ID] = Survey{PullsPage: lists[i].page(c.host.AppID()), Tips: tipsOf(result, i, lists[i]), Policies: fact.Policies{
				Organisation: c.organisationPolicy(result, repo.Owner, readAt), Repository: sources[i].repositoryPolicy(readAt),
			}}
		}
	}
	return surveys, result.failure
}

// NextPulls continues a repository's survey from a cursor.
func (c *Client) NextPulls(ctx context.Context, repo fact.Repo, cursor string, size int) (PullsPage, error) {
	result, err := forServer(c, func(server Server) (*answer, error) {
		var q query
		page := "first:" + q.with("size", "Int!", size) + ",after:" + q.with("after", "String", unlessEmpty(cursor))
		q.askRepo("repo", repo, openPulls(server, page))
		return c.graphQL(ctx, &q, bearWithheld)
	})
	if err != nil {
		return PullsPage{}, fmt.Errorf("listing the open pull requests of %s: %w", repo.FullName(), err)
	}
	node := field[*openPullsNode](result, "repo")
	if node == nil {
		return PullsPage{}, errors.Join(result.failure, fmt.Errorf("%s vanished between two pages", repo.FullName()))
	}
	return node.page(c.host.AppID()), result.failure
}

// TimedOut reports whether a query took GitHub too long, so that a smaller one may get through.
// GitHub says so as a 504, or as a 502 or a GraphQL error whose message names the cause.
func TimedOut(err error) bool {
	if err == nil {
		return false
	}
	failure, failed := errors.AsType[net.Error](err)
	gaveUp := failed && failure.Timeout()
	message := strings.ToLower(err.Error())
	return gaveUp || statusOf(err) == http.StatusGatewayTimeout ||
		strings.Contains(message, "timeout") || strings.Contains(message, "request in time")
}
