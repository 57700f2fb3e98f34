package handlers

import (
	"context"
	"strings"
	"time"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

type reviewEvent struct {
	pullRequestEvent
	Review struct {
		ID          int64        `json:"id"`
		User        githost.User `json:"user"`
		Body        string       `json:"body"`
		State       string       `json:"state"`
		CommitID    gate.SHA     `json:"commit_id"`
		URL         string       `json:"html_url"`
		SubmittedAt time.Time    `json:"submitted_at"`
	} `json:"review"`
}

func (e *reviewEvent) handle(ctx context.Context, madebook *app.App) error {
	if err := e.about(e.commit(), e.Review.ID > 0 && e.check() == nil); err != nil {
		return err
	}
	event := store.PullEvent{Repo: e.repo(), Pull: e.PullRequest.Fact(gate.Account{})}
	review := fact.Review{
		ID:          e.Review.ID,
		Author:      e.Review.User.Fact(),
		State:       fact.ReviewState(strings.ToLower(e.Review.State)),
		Commit:      e.Review.CommitID,
		Base:        event.Pull.BaseRef,
		URL:         e.Review.URL,
		SubmittedAt: fact.At(e.Review.SubmittedAt),
		Witnessed:   e.Action == "submitted",
	}
	decisive := review.State == fact.Approved || review.State == fact.ChangesRequested
	switch {
	case e.Action == "dismissed":
		review.State, event.Review = fact.Dismissed, &review
	case e.Action == "submitted" && decisive:
		event.Review = &review
	}
	if reason, isCommand := fact.ParseCommand(e.Review.Body); isCommand && e.Action != "dismissed" {
		command := &fact.Command{Review: review.ID, Reason: reason, SubmittedAt: review.SubmittedAt, Edited: !review.Witnessed}
		event.Command = &fact.Entry{Commit: review.Commit, By: review.Author, Command: command}
	}
	return madebook.Events.RecordPull(ctx, event)
}
