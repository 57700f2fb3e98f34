package handlers

import (
	"context"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/store"
)

type issuesEvent struct {
	envelope
	Issue struct {
		NodeID string `json:"node_id"`
	} `json:"issue"`
}

// handle has the pull requests that close an edited issue read its contract again.
func (e *issuesEvent) handle(ctx context.Context, madebook *app.App) error {
	if e.Action != "edited" && e.Action != "deleted" && e.Action != "transferred" {
		return nil
	}
	gates := store.WorkSelector{Installation: e.Installation.ID, Watching: store.WatchIssue(e.Issue.NodeID)}
	return madebook.Events.RefreshAfterLag(ctx, gates)
}
