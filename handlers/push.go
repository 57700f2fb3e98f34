package handlers

import (
	"context"
	"strings"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/events"
	"github.com/madebook/madebook/gate"
)

// listedPushCommits is the fewest commits at which any GitHub cuts a push's list short.
const listedPushCommits = 20

type pushEvent struct {
	envelope
	Ref        string   `json:"ref"`
	Before     gate.SHA `json:"before"`
	After      gate.SHA `json:"after"`
	Forced     bool     `json:"forced"`
	HeadCommit struct {
		Committer struct {
			Username string `json:"username"`
		} `json:"committer"`
	} `json:"head_commit"`
	Commits []struct {
		Added    []string `json:"added"`
		Removed  []string `json:"removed"`
		Modified []string `json:"modified"`
	} `json:"commits"`
}

func (e *pushEvent) commit() gate.SHA { return e.After }

func (e *pushEvent) handle(ctx context.Context, madebook *app.App) error {
	branch, isBranch := strings.CutPrefix(e.Ref, "refs/heads/")
	if err := e.about(e.After, e.Ref != ""); err != nil || !isBranch {
		return err
	}
	push := events.Push{
		Repo:      e.repo(),
		Branch:    branch,
		Before:    e.Before,
		Forced:    e.Forced,
		Uncertain: len(e.Commits) == 0 || len(e.Commits) >= listedPushCommits,
	}
	push.LooksLikeMerge = e.HeadCommit.Committer.Username == "web-flow" && !e.Forced
	for _, commit := range e.Commits {
		push.Paths = append(append(append(push.Paths, commit.Added...), commit.Removed...), commit.Modified...)
	}
	return madebook.Events.RecordPush(ctx, push)
}
