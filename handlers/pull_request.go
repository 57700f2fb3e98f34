package handlers

import (
	"cmp"
	"context"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

type pullRequestEvent struct {
	envelope
	PullRequest githost.PullRequest `json:"pull_request"`
	Before      gate.SHA            `json:"before"`
	After       gate.SHA            `json:"after"`
	Changes     struct {
		Body *struct{} `json:"body"`
	} `json:"changes"`
}

func (e *pullRequestEvent) commit() gate.SHA { return e.PullRequest.Head.SHA }

func (e *pullRequestEvent) check() error {
	pull := &e.PullRequest
	knownState := pull.State == "open" || pull.State == "closed"
	return e.about(pull.Head.SHA, pull.Number > 0 && pull.Base.Ref != "" && !pull.UpdatedAt.IsZero() && knownState)
}

func (e *pullRequestEvent) handle(ctx context.Context, madebook *app.App) error {
	if err := e.check(); err != nil {
		return err
	}
	var writer gate.Account
	if e.Action == "opened" || e.Changes.Body != nil {
		writer = e.Sender.Fact()
	}
	pull := e.PullRequest.Fact(writer)
	if e.Action == "synchronize" {
		pull.Pushes = []fact.Push{{Before: e.Before, After: cmp.Or(e.After, pull.Head), By: e.Sender.Fact()}}
	}
	pull.Edited, pull.Reopened = e.Action != "opened", e.Action == "reopened"
	err := madebook.Events.RecordPull(ctx, store.PullEvent{Repo: e.repo(), Pull: pull, Before: e.Before, Delivery: e.delivery})
	restacked := e.Action == "stacked" || e.Action == "unstacked"
	if err == nil && restacked {
		// The branch whose rules apply has changed, and only a read says whether that one is protected.
		return madebook.Events.Refresh(ctx, e.Repository.ID, e.commit())
	}
	return err
}
