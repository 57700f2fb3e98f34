package githost

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

const (
	// historyPage is small because GitHub looks up the pull requests of each commit separately.
	historyPage   = 30
	historyFields = "{nodes{oid messageHeadline parents(first:1){nodes{oid}}" +
		" associatedPullRequests(first:10){nodes{number state baseRefName headRefOid mergeCommit{oid}}}}}"
	tipFields = "{name target{oid ... on Commit{committedDate parents{totalCount}}}}"
)

// tipNode is a branch as the sweep asks for it.
type tipNode struct {
	Name   string `json:"name"`
	Target struct {
		OID           gate.SHA             `json:"oid"`
		CommittedDate time.Time            `json:"committedDate"`
		Parents       connection[struct{}] `json:"parents"`
	} `json:"target"`
}

// tip needs the repository's last push, since a commit can be pushed long after its date.
func (n *tipNode) tip(pushedAt time.Time) fact.BranchTip {
	tip := fact.BranchTip{Branch: n.Name, Commit: n.Target.OID}
	if n.Target.Parents.TotalCount > 0 {
		tip.StillSince = slices.MaxFunc([]time.Time{n.Target.CommittedDate, pushedAt}, time.Time.Compare)
	}
	return tip
}

const tipsPrefix = "tips"

func tipsAlias(index int) string { return tipsPrefix + strconv.Itoa(index) }

// askTips adds to a query where some branches of its index-th repository stand.
func askTips(q *query, index int, repo fact.Repo, branches []string) {
	if len(branches) == 0 {
		return
	}
	alias := tipsAlias(index)
	var fields strings.Builder
	for i, branch := range branches {
		name := alias + "_" + strconv.Itoa(i)
		fields.WriteString(" " + name + ":ref(qualifiedName:" + q.with(name, "String!", "refs/heads/"+branch) + ")" + tipFields)
	}
	q.ask(alias, "node(id:"+q.with(alias, "ID!", repo.NodeID)+"){... on Repository{"+fields.String()+"}}")
}

// tipsOf reads the answer to askTips, and adds the default branch. A branch that does not exist is left out.
func tipsOf(result *answer, index int, repo *openPullsNode) []fact.BranchTip {
	var tips []fact.BranchTip
	if repo.Tip != nil {
		tips = append(tips, repo.Tip.tip(repo.PushedAt))
	}
	for _, node := range field[map[string]*tipNode](result, tipsAlias(index)) {
		if node != nil {
			tips = append(tips, node.tip(repo.PushedAt))
		}
	}
	return tips
}

type historyNode struct {
	OID             gate.SHA              `json:"oid"`
	MessageHeadline string                `json:"messageHeadline"`
	Parents         connection[gitObject] `json:"parents"`
	Pulls           connection[struct {
		Number      int       `json:"number"`
		State       string    `json:"state"`
		BaseRefName string    `json:"baseRefName"`
		HeadRefOID  gate.SHA  `json:"headRefOid"`
		MergeCommit gitObject `json:"mergeCommit"`
	}] `json:"associatedPullRequests"`
}

// History reads the commit that a revision names, and then some of its ancestors through any parent.
// It returns none where GitHub has no such revision.
func (c *Client) History(ctx context.Context, repo fact.Repo, revision string) ([]fact.HistoryCommit, error) {
	var q query
	q.askRepo("repo", repo, fmt.Sprintf("object(expression:%s){oid ... on Commit{history(first:%d)%s}}",
		q.with("revision", "String!", revision), historyPage, historyFields))
	result, err := c.graphQL(ctx, &q, nil)
	if err != nil {
		return nil, fmt.Errorf("reading the history of %s: %w", revision, err)
	}
	found := field[struct {
		Object struct {
			OID     gate.SHA                `json:"oid"`
			History connection[historyNode] `json:"history"`
		} `json:"object"`
	}](result, "repo").Object

	var commits []fact.HistoryCommit
	for _, node := range found.History.Nodes {
		commit := fact.HistoryCommit{SHA: node.OID, Headline: node.MessageHeadline}
		if len(node.Parents.Nodes) > 0 {
			commit.Parent = node.Parents.Nodes[0].OID
		}
		for _, pull := range node.Pulls.Nodes {
			commit.Pulls = append(commit.Pulls, fact.Pull{
				Number: pull.Number, State: fact.PullState(strings.ToLower(pull.State)),
				BaseRef: pull.BaseRefName, Head: pull.HeadRefOID, MergeCommit: pull.MergeCommit.OID,
			})
		}
		if commit.SHA == found.OID {
			commits = slices.Insert(commits, 0, commit)
		} else {
			commits = append(commits, commit)
		}
	}
	return commits, result.failure
}

// Moves lists a branch's updates from since on, oldest first. It stops early at the one whose id is last, which it includes.
func (c *Client) Moves(ctx context.Context, repo fact.Repo, branch string, since time.Time, last int64) ([]fact.Move, error) {
	var moves []fact.Move
	for move, err := range c.activityLog(ctx, repo, branch) {
		if err != nil {
			return nil, err
		}
		if move.At.Before(since) {
			break
		}
		if moves = append(moves, move); move.ID == last {
			break
		}
	}
	slices.Reverse(moves)
	return moves, nil
}

// ChangedPolicyFiles names the policy files that differ between two commits.
func (c *Client) ChangedPolicyFiles(ctx context.Context, repo fact.Repo, before, after gate.SHA) ([]string, error) {
	paths := c.host.PolicyPaths(repo)
	var q query
	q.askRepo("repo", repo, lookups(&q, "before", string(before), paths)+lookups(&q, "after", string(after), paths))
	result, err := c.graphQL(ctx, &q, nil)
	if err != nil {
		return nil, fmt.Errorf("comparing the policy files: %w", err)
	}
	found := field[objects](result, "repo")
	blobs := map[string][2]gate.SHA{}
	for side, prefix := range []string{"before", "after"} {
		for _, file := range found.files(prefix, paths) {
			both := blobs[file.Path]
			both[side] = file.Blob
			blobs[file.Path] = both
		}
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return blobs[path][0] == blobs[path][1] }), result.failure
}

// PolicyPaths are the policy files that a change to the repository can edit.
func (h *Host) PolicyPaths(repo fact.Repo) []string {
	if h.HoldsOrganisationPolicy(repo) {
		return slices.Concat(config.RepositoryPaths, config.OrganisationPaths)
	}
	return config.RepositoryPaths
}
