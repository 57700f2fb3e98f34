package githost

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/pipeline"
)

// Reports are posted after a run's jobs have been created, so it is the last check runs of a suite that are read.
const (
	recentCommitFields = `{committedDate file(path:"` + pipeline.WorkflowFolder + `"){object{... on Tree{entries{name}}}}` +
		" status{contexts{context creator" + actorFields + "}}" +
		" checkSuites(last:30){nodes{app{databaseId slug} workflowRun{event file{path} workflow{name resourcePath}}" +
		" checkRuns(last:20){nodes{name}}}}}"
	recentFields = "pullRequests(states:[OPEN,MERGED],first:10,orderBy:{field:UPDATED_AT,direction:DESC})" +
		"{nodes{state commits(last:1){nodes{commit" + recentCommitFields + "}}}}" +
		" defaultBranchRef{target{... on Commit{history(first:5){nodes" + recentCommitFields + "}}}}"
)

type recentCommit struct {
	CommittedDate time.Time `json:"committedDate"`
	Workflows     struct {
		Object objectNode `json:"object"`
	} `json:"file"`
	Status struct {
		Contexts []struct {
			Context string `json:"context"`
			Creator actor  `json:"creator"`
		} `json:"contexts"`
	} `json:"status"`
	CheckSuites connection[suiteNode] `json:"checkSuites"`
}

type recentActivity struct {
	Pulls connection[struct {
		State   string `json:"state"`
		Commits connection[struct {
			Commit recentCommit `json:"commit"`
		}] `json:"commits"`
	}] `json:"pullRequests"`
	DefaultBranch struct {
		Target struct {
			History connection[recentCommit] `json:"history"`
		} `json:"target"`
	} `json:"defaultBranchRef"`
}

// RecentCI reads who posted checks on a repository's ten latest pull requests and its default branch's five latest commits.
func (c *Client) RecentCI(ctx context.Context, repo fact.Repo) (*fact.RecentCI, error) {
	var q query
	q.askRepo("recentCI", repo, recentFields)
	recent := &fact.RecentCI{}
	result, err := c.graphQL(ctx, &q, func(failure *queryError) bool {
		recent.Withheld = recent.Withheld || failure.Type == "FORBIDDEN"
		noWorkflows := failure.Type == "NOT_FOUND" && failure.at(-1) == "file"
		return noWorkflows || failure.Type == "FORBIDDEN"
	})
	if err != nil {
		return nil, fmt.Errorf("reading the recent CI of %s: %w", repo.FullName(), err)
	}
	activity := field[recentActivity](result, "recentCI")
	commits := activity.DefaultBranch.Target.History.Nodes
	for _, pull := range activity.Pulls.Nodes {
		if pull.State == "MERGED" {
			recent.Merged++
		}
		for _, head := range pull.Commits.Nodes {
			commits = append(commits, head.Commit)
		}
	}
	seen := map[fact.PostedCheck]bool{}
	for i := range commits {
		if made := fact.At(commits[i].CommittedDate); recent.Since == 0 || made < recent.Since {
			recent.Since = made
		}
		for _, check := range commits[i].checks(c.host.AppID()) {
			if !seen[check] {
				seen[check], recent.Checks = true, append(recent.Checks, check)
			}
		}
	}
	return recent, result.failure
}

func (c *recentCommit) checks(ownApp int64) []fact.PostedCheck {
	var checks []fact.PostedCheck
	for _, status := range c.Status.Contexts {
		checks = append(checks, fact.PostedCheck{Name: status.Context, Creator: status.Creator.account()})
	}
	for _, suite := range c.CheckSuites.Nodes {
		if ownApp != 0 && suite.App.DatabaseID == ownApp {
			continue
		}
		check := fact.PostedCheck{App: suite.App.Slug}
		if run := suite.WorkflowRun; run != nil {
			check.Workflow, check.Path, check.Trigger = run.Workflow.Name, run.path(), run.Event
			check.OwnFile = slices.ContainsFunc(c.Workflows.Object.Entries, func(file entryNode) bool {
				return path.Join(pipeline.WorkflowFolder, file.Name) == check.Path
			})
		}
		for _, run := range suite.CheckRuns.Nodes {
			check.Name = run.Name
			checks = append(checks, check)
		}
	}
	return checks
}

// DisabledWorkflows lists the workflows that are switched off. Where GitHub will not say, none is taken to be.
func (c *Client) DisabledWorkflows(ctx context.Context, repo fact.Repo) (*fact.DisabledWorkflows, error) {
	listed, err := getAll(c, func(api *github.Client, page github.ListOptions) (*github.Workflows, *github.Response, error) {
		return api.Actions.ListWorkflows(ctx, repo.Owner, repo.Name, &page)
	}, func(page *github.Workflows) []*github.Workflow { return page.Workflows })
	if err != nil && !errors.Is(err, ErrRefused) {
		return nil, fmt.Errorf("listing the workflows of %s: %w", repo.FullName(), err)
	}
	disabled := &fact.DisabledWorkflows{}
	for _, each := range listed {
		if strings.HasPrefix(each.GetState(), "disabled") {
			disabled.Paths = append(disabled.Paths, each.GetPath())
		}
	}
	return disabled, nil
}
