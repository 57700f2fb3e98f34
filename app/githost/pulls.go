package githost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

const (
	actorFields  = "{__typename login ... on User{databaseId} ... on Bot{databaseId}}"
	canPushField = " authorCanPushToRepository"
	reviewFields = "states:[APPROVED,CHANGES_REQUESTED,DISMISSED]){" + pageInfo +
		" nodes{fullDatabaseId state submittedAt url" + canPushField + " commit{oid} author" + actorFields + "}}"
	issueFields = "{" + pageInfo + " nodes{id number body repository{databaseId nameWithOwner isPrivate}" +
		" author" + actorFields + " editor" + actorFields + "}}"
	protectedFields = "{rules{totalCount} refUpdateRule{pattern}}"
	pullFields      = fingerprintFields + " repository{isPrivate} id state body baseRefOid headRefName isCrossRepository" +
		" additions deletions changedFiles mergedAt mergeCommit{oid}" +
		" author" + actorFields + " editor" + actorFields + " mergedBy" + actorFields +
		" commitCount:commits{totalCount}" +
		" names:labels(first:100){nodes{name}} reviews(first:100," + reviewFields + " closingIssuesReferences(first:25)" + issueFields +
		" pushes:timelineItems(last:1,itemTypes:[HEAD_REF_FORCE_PUSHED_EVENT]){nodes{... on HeadRefForcePushedEvent{createdAt}}}" +
		" retargets:timelineItems(last:50,itemTypes:[BASE_REF_CHANGED_EVENT,AUTOMATIC_BASE_CHANGE_SUCCEEDED_EVENT])" +
		"{nodes{... on BaseRefChangedEvent{createdAt from:previousRefName}" +
		" ... on AutomaticBaseChangeSucceededEvent{createdAt from:oldBase}}}"
)

type actor struct {
	Type       string `json:"__typename"`
	Login      string `json:"login"`
	DatabaseID int64  `json:"databaseId"`
}

func (a actor) account() gate.Account {
	// A mannequin, which stands for an imported account, has no id here and so is nobody.
	if a.DatabaseID == 0 {
		return gate.Account{}
	}
	return User{ID: a.DatabaseID, Login: a.Login, Type: a.Type}.Fact()
}

type writing struct {
	Body   string `json:"body"`
	Author actor  `json:"author"`
	Editor *actor `json:"editor"`
}

func (w writing) body() fact.Body {
	if w.Editor != nil {
		return fact.NewBody(w.Body, w.Editor.account())
	}
	return fact.NewBody(w.Body, w.Author.account())
}

type repositoryRef struct {
	DatabaseID    fact.RepoID `json:"databaseId"`
	NameWithOwner string      `json:"nameWithOwner"`
	IsPrivate     bool        `json:"isPrivate"`
}

type issueNode struct {
	writing
	ID         string        `json:"id"`
	Number     int           `json:"number"`
	Repository repositoryRef `json:"repository"`
}

type reviewNode struct {
	ID          int64     `json:"fullDatabaseId,string"`
	State       string    `json:"state"`
	SubmittedAt time.Time `json:"submittedAt"`
	URL         string    `json:"url"`
	CanPush     bool      `json:"authorCanPushToRepository"`
	Commit      gitObject `json:"commit"`
	Author      actor     `json:"author"`
}

type protection struct {
	Rules         connection[struct{}] `json:"rules"`
	RefUpdateRule *struct{}            `json:"refUpdateRule"`
}

func (p protection) protected() bool { return p.Rules.TotalCount > 0 || p.RefUpdateRule != nil }

type timelineEvent struct {
	CreatedAt time.Time `json:"createdAt"`
	From      string    `json:"from"`
}

type pullNode struct {
	pullSummary
	writing
	pushesNode
	ID                string                    `json:"id"`
	State             string                    `json:"state"`
	Repository        repositoryRef             `json:"repository"`
	BaseRefOID        gate.SHA                  `json:"baseRefOid"`
	HeadRefName       string                    `json:"headRefName"`
	IsCrossRepository bool                      `json:"isCrossRepository"`
	Additions         int                       `json:"additions"`
	Deletions         int                       `json:"deletions"`
	ChangedFiles      int                       `json:"changedFiles"`
	MergedAt          time.Time                 `json:"mergedAt"`
	MergedBy          actor                     `json:"mergedBy"`
	MergeCommit       gitObject                 `json:"mergeCommit"`
	CommitCount       connection[struct{}]      `json:"commitCount"`
	Names             connection[label]         `json:"names"`
	Reviews           connection[reviewNode]    `json:"reviews"`
	Issues            connection[issueNode]     `json:"closingIssuesReferences"`
	Pushes            connection[timelineEvent] `json:"pushes"`
	Retargets         connection[timelineEvent] `json:"retargets"`
	Texts             connection[reviewText]    `json:"texts"`
	Labellings        connection[labelling]     `json:"labellings"`
	Files             connection[fileNode]      `json:"files"`
	Commits           connection[pullCommit]    `json:"commits"`

	// The rest is set where GraphQL withheld something.
	accessWithheld, issueHidden bool
	stackByREST                 string
}

func (r *read) askPull(q *query, index string, asked fact.PullQuestions) {
	fields := pullFields + r.server.stackField()
	if asked.Diff {
		fields += diffFields + r.pushFields(q)
		askSubmodules(q, "modules"+index, r.repo, "refs/heads/"+cmp.Or(asked.Target, r.repo.DefaultBranch), string(r.sha))
	}
	if asked.Commands {
		fields += commandFields
	}
	if asked.LabelledBy {
		fields += labellingFields
	}
	r.askBaseReports(q, index, asked)
	q.askRepo("pull"+index, r.repo, "pullRequest(number:"+q.with("pull"+index, "Int!", asked.Number)+"){"+fields+"}")
	if asked.Reopened {
		askReopened(q, index, r.repo, asked.Number)
	}
	if asked.CodeOwners {
		q.askRepo("base"+index, r.repo, lookups(q, "base"+index+"_", "refs/heads/"+asked.Target, gate.CodeOwnersPaths()))
	}
}

// pullOf also returns the CODEOWNERS of the target, if that was asked for and is still the target.
// The pull request is nil where GitHub does not have it.
func (r *read) pullOf(ctx context.Context, result *answer, index string, asked fact.PullQuestions) (*pullNode, *fact.File, error) {
	alias := "pull" + index
	node := field[struct {
		PullRequest *pullNode `json:"pullRequest"`
	}](result, alias).PullRequest
	if node == nil {
		return nil, nil, nil
	}
	node.accessWithheld = result.withholds(alias, "authorCanPushToRepository")
	node.issueHidden = slices.ContainsFunc(result.Errors, func(e *queryError) bool { return e.at(0) == alias && isHiddenIssue(e) })
	if result.withholds(alias, "stack") && node.BaseRefName != r.snapshot.Repo.DefaultBranch {
		// go-github lacks the stack.
		var pull struct {
			Stack struct {
				Base pullSide `json:"base"`
			} `json:"stack"`
		}
		if _, err := rest(ctx, r.Client, repoPath(r.repo, fmt.Sprintf("/pulls/%d", node.Number)), &pull); err != nil {
			return nil, nil, err
		}
		node.stackByREST = pull.Stack.Base.Ref
	}
	if !asked.CodeOwners || node.target() != asked.Target {
		return node, nil, nil
	}
	return node, new(first(field[objects](result, "base"+index).files("base"+index+"_", gate.CodeOwnersPaths()))), nil
}

// target is the branch whose rules GitHub holds the pull request to.
func (n *pullNode) target() string { return cmp.Or(n.stackByREST, n.Stack.BaseRefName, n.BaseRefName) }

// readReviews reads the rest of the reviews, and who among their authors can write.
func (r *read) readReviews(ctx context.Context, node *pullNode) ([]fact.Review, map[int64]fact.Permission, error) {
	fields := reviewFields
	if node.accessWithheld {
		// The field cannot be null, so each review went with it.
		fields, node.Reviews = strings.Replace(fields, canPushField, "", 1), connection[reviewNode]{}
		node.Reviews.PageInfo.HasNextPage = true
	}
	if err := complete(ctx, r.Client, &node.Reviews, node.ID, "PullRequest", "reviews(first:100,after:$after,"+fields, nil); err != nil {
		return nil, nil, err
	}
	var reviews []fact.Review
	for _, review := range node.Reviews.Nodes {
		reviews = append(reviews, fact.Review{
			ID: review.ID, Author: review.Author.account(), State: fact.ReviewState(strings.ToLower(review.State)),
			Commit: review.Commit.OID, Base: node.baseAt(review.SubmittedAt), URL: review.URL, SubmittedAt: fact.At(review.SubmittedAt),
		})
	}
	access, err := r.reviewerAccess(ctx, node.Reviews.Nodes, node.accessWithheld)
	return reviews, access, err
}

// readIssues reads the rest of the issues that the pull request closes.
func (r *read) readIssues(ctx context.Context, node *pullNode) ([]fact.Issue, error) {
	hidden := func(failure *queryError) bool {
		refused := failure.Type == "FORBIDDEN" || failure.Type == "NOT_FOUND"
		node.issueHidden = node.issueHidden || refused
		return refused
	}
	const nextIssues = "closingIssuesReferences(first:100,after:$after)" + issueFields
	if err := complete(ctx, r.Client, &node.Issues, node.ID, "PullRequest", nextIssues, hidden); err != nil {
		return nil, err
	}
	var issues []fact.Issue
	for _, issue := range node.Issues.Nodes {
		if issue.ID == "" {
			node.issueHidden = true
			continue
		}
		name := "#" + strconv.Itoa(issue.Number)
		if issue.Repository.DatabaseID != r.repo.ID {
			name = issue.Repository.NameWithOwner + name
		}
		secret := issue.Repository.IsPrivate && !node.Repository.IsPrivate
		issues = append(issues, fact.Issue{Name: name, NodeID: issue.ID, Body: issue.body(), Secret: secret})
	}
	if node.issueHidden {
		issues = append(issues, fact.Issue{Hidden: true})
	}
	return issues, nil
}

func (n *pullNode) pull() fact.Pull {
	return fact.Pull{
		Number: n.Number, State: fact.PullState(strings.ToLower(n.State)), Draft: n.IsDraft,
		Title: n.Title, Body: n.body(), Author: n.Author.account(),
		Labels: labelNames(n.Names.Nodes), Head: n.HeadRefOID, HeadRef: n.HeadRefName, BaseRef: n.BaseRefName, Fork: n.IsCrossRepository,
		UpdatedAt: fact.At(n.UpdatedAt), MergedAt: fact.At(n.MergedAt), MergedBy: n.MergedBy.account(), MergeCommit: n.MergeCommit.OID,
	}
}

// baseAt is the branch that the pull request aimed at when a review was given. In a tie it is the earlier one.
func (n *pullNode) baseAt(submitted time.Time) string {
	for _, retarget := range n.Retargets.Nodes {
		if !retarget.CreatedAt.Before(submitted) {
			return retarget.From
		}
	}
	return n.BaseRefName
}

func (r *read) readPull(
	ctx context.Context, node *pullNode, owners *fact.File, asked fact.PullQuestions,
) (snapshot fact.PullSnapshot, reading fact.PullReading, err error) {
	snapshot = fact.PullSnapshot{Pull: node.pull(), BaseCommit: node.BaseRefOID, Fingerprint: node.listed(r.host.AppID()).Fingerprint}
	reading = fact.PullReading{
		BaseRef: node.BaseRefName, Target: node.target(), CodeOwners: owners,
		Protected: node.target() == node.BaseRefName && node.BaseRef.protected(),
		Size:      fact.Size{Files: node.ChangedFiles, Lines: node.Additions + node.Deletions, Commits: node.CommitCount.TotalCount},
	}
	for _, push := range node.Pushes.Nodes {
		reading.ForcePushedAt = fact.At(push.CreatedAt)
	}
	if snapshot.Reviews, reading.Reviewers, err = r.readReviews(ctx, node); err != nil {
		return snapshot, reading, err
	}
	if reading.Issues, err = r.readIssues(ctx, node); err != nil {
		return snapshot, reading, err
	}
	if node.HeadRefOID != r.sha {
		return snapshot, reading, nil
	}
	if !reading.Protected && reading.Target != r.snapshot.Repo.DefaultBranch {
		if reading.Protected, err = r.protected(ctx, reading.Target); err != nil {
			return snapshot, reading, err
		}
	}
	reading.Commands = node.commands()
	for _, retarget := range node.Retargets.Nodes {
		reading.RetargetedAt = fact.At(retarget.CreatedAt)
	}
	if asked.LabelledBy {
		reading.LabelledBy = node.labelledBy()
	}
	if asked.CheckRequired {
		required, err := r.requiresCheck(ctx, reading.Target)
		if reading.CheckRequired = &required; err != nil {
			return snapshot, reading, err
		}
	}
	if asked.Diff {
		snapshot.Diff, err = r.readDiff(ctx, node, reading.Size, asked.Patches)
	}
	return snapshot, reading, err
}

// protected asks REST, since what GraphQL shows of classic protection depends on who is looking.
func (r *read) protected(ctx context.Context, branch string) (bool, error) {
	// go-github's GetBranch bypasses its own handling of errors.
	var found struct {
		Protected bool `json:"protected"`
	}
	if _, err := rest(ctx, r.Client, repoPath(r.repo, "/branches/"+url.PathEscape(branch)), &found); !errors.Is(err, ErrNotFound) {
		return found.Protected, err
	}
	return false, nil
}
