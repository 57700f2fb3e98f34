package githost

import (
	"context"
	"net/http"
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

// GitHub opens a check suite for the App on each commit that is pushed as a branch's tip, and the suite remembers
// the push. That costs no call, and accounts for every commit of most pull requests. Forks, force-pushes and
// commits older than the installation need the branch's activity log.

// mostPushesRead bounds how far back a branch's log is read.
const mostPushesRead = 1000

func (r *read) pushFields(q *query) string {
	fields := " headRepository{name owner{login}}"
	if appID := r.host.AppID(); appID != 0 {
		fields += " tips:commits(last:20){nodes{commit{checkSuites(first:1,filterBy:{appId:" + q.with("app", "Int!", appID) +
			"}){nodes{app{slug} push{previousSha nextSha pusher" + actorFields + "}}}}}}"
	}
	return fields
}

type pushSuite struct {
	App struct {
		Slug string `json:"slug"`
	} `json:"app"`
	Push *struct {
		PreviousSHA gate.SHA `json:"previousSha"`
		NextSHA     gate.SHA `json:"nextSha"`
		Pusher      actor    `json:"pusher"`
	} `json:"push"`
}

// pushesNode is the part of a pull request that pushFields asks for.
type pushesNode struct {
	HeadRepository *struct {
		Name  string `json:"name"`
		Owner actor  `json:"owner"`
	} `json:"headRepository"`
	Tips connection[struct {
		Commit struct {
			Suites connection[pushSuite] `json:"checkSuites"`
		} `json:"commit"`
	}] `json:"tips"`
}

func (n *pushesNode) pushes() []fact.Push {
	var pushes []fact.Push
	for _, tip := range n.Tips.Nodes {
		for _, suite := range tip.Commit.Suites.Nodes {
			if suite.Push == nil {
				continue
			}
			// A suite that the App's own first check run opened says nothing about the push.
			if by := suite.Push.Pusher.account(); by.Login != suite.App.Slug+"[bot]" {
				pushes = append(pushes, fact.Push{Before: orNone(suite.Push.PreviousSHA), After: suite.Push.NextSHA, By: by})
			}
		}
	}
	return pushes
}

// accountForEveryCommit reports whether the pushes lead back from the head to the branch's creation.
func accountForEveryCommit(diff *fact.Diff) bool {
	at := diff.Head
	for range diff.Pushes {
		found := slices.IndexFunc(diff.Pushes, func(push fact.Push) bool { return push.After == at })
		if found < 0 || mayBeMerge(diff, diff.Pushes[found]) {
			return false
		}
		if at = diff.Pushes[found].Before; at == "" {
			return true
		}
	}
	return false
}

// mayBeMerge reports whether a push looks like somebody's merge of another's pull request. Only the log can tell.
func mayBeMerge(diff *fact.Diff, push fact.Push) bool {
	tip := diff.Position(push.After)
	if tip < 0 {
		return false
	}
	commit := diff.Commits[tip]
	return commit.ByGitHub && !commit.BranchUpdate && !commit.Author.Is(push.By)
}

// readPushes finds out who pushed the diff's commits.
func (r *read) readPushes(ctx context.Context, node *pullNode, diff *fact.Diff) error {
	diff.Pushes, diff.PushesKnown = node.pushes(), true
	forkUnseen := node.IsCrossRepository && node.HeadRepository == nil
	if len(diff.Commits) == 0 || forkUnseen || accountForEveryCommit(diff) {
		return nil
	}
	headRepo := r.repo
	if node.IsCrossRepository {
		headRepo = fact.Repo{Owner: node.HeadRepository.Owner.Login, Name: node.HeadRepository.Name}
	}
	logged, err := r.loggedPushes(ctx, headRepo, node.HeadRefName, diff)
	if status := statusOf(err); status == http.StatusForbidden || status == http.StatusNotFound {
		// A private fork does not show its log. Webhooks still name whoever pushes to it from now on.
		return nil
	} else if err != nil {
		return err
	}
	showsHead := slices.ContainsFunc(logged, func(push fact.Push) bool { return push.After == diff.Head })
	diff.PushesKnown = showsHead || r.snapshot.ReadAt.Sub(node.UpdatedAt) >= timing.MaxLag

	author := node.Author.account()
	var overwritten []fact.Push
	for _, push := range logged {
		switch {
		case diff.Position(push.After) >= 0:
			diff.Pushes = append(diff.Pushes, push)
		case !push.Merge && !push.By.Is(author):
			overwritten = append(overwritten, push)
		}
	}
	survivors, err := r.survivingParts(ctx, overwritten, diff)
	diff.Pushes = append(diff.Pushes, survivors...)
	return err
}

// loggedPushes lists the pushes to a branch, newest first, as far back as they can have brought the diff's commits.
func (c *Client) loggedPushes(ctx context.Context, repo fact.Repo, branch string, diff *fact.Diff) ([]fact.Push, error) {
	var pushes []fact.Push
	rewritten, seen := false, 0
	for move, err := range c.activityLog(ctx, repo, branch) {
		if seen++; err != nil || seen > mostPushesRead {
			return pushes, err
		}
		listed := diff.Position(move.After) >= 0
		// The branch may have moved on since, or have been deleted and restored.
		newerThanHead := !listed && len(pushes) == 0
		if newerThanHead || move.After == "" {
			continue
		}
		if !listed && !rewritten {
			break
		}
		merge := move.Type == fact.PullMove || move.Type == fact.QueueMove
		pushes = append(pushes, fact.Push{Before: move.Before, After: move.After, By: move.By, Merge: merge})
		rewritten = rewritten || move.Type == fact.ForcedMove
	}
	return pushes, nil
}

// survivingParts cuts pushes whose tips a force-push has dropped down to the commits that are still in the diff.
func (r *read) survivingParts(ctx context.Context, overwritten []fact.Push, diff *fact.Diff) ([]fact.Push, error) {
	const pushesPerQuery = 20
	var survivors []fact.Push
	for pushes := range slices.Chunk(overwritten, pushesPerQuery) {
		var q query
		for _, push := range pushes {
			askHistory(&q, r.repo, push.Before)
			askHistory(&q, r.repo, push.After)
		}
		result, err := r.graphQL(ctx, &q, nil)
		if err != nil {
			return nil, err
		}
		for _, push := range pushes {
			before, after := newestListed(result, push.Before, diff), newestListed(result, push.After, diff)
			if diff.Position(after) > diff.Position(before) {
				survivors = append(survivors, fact.Push{Before: before, After: after, By: push.By})
			}
		}
		if result.failure != nil {
			return nil, result.failure
		}
	}
	return survivors, nil
}

func askHistory(q *query, repo fact.Repo, sha gate.SHA) {
	alias := "history" + string(sha)
	if _, asked := q.variables[alias]; sha.Valid() && !asked {
		q.askRepo(alias, repo, "object(oid:"+q.with(alias, "GitObjectID!", sha)+"){... on Commit{history(first:100){nodes{oid}}}}")
	}
}

// newestListed is the last of the diff's commits that sha descends from; empty if there is none.
func newestListed(result *answer, sha gate.SHA, diff *fact.Diff) gate.SHA {
	var newest gate.SHA
	for _, ancestor := range field[struct {
		Object struct {
			History connection[gitObject] `json:"history"`
		} `json:"object"`
	}](result, "history"+string(sha)).Object.History.Nodes {
		if diff.Position(ancestor.OID) > diff.Position(newest) {
			newest = ancestor.OID
		}
	}
	return newest
}
