package handlers

import (
	"context"
	"time"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/events"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

type checkApp struct {
	ID   int64  `json:"id"`
	Slug string `json:"slug"`
}

type checkRunEvent struct {
	envelope
	CheckRun struct {
		ID          int64     `json:"id"`
		NodeID      string    `json:"node_id"`
		Name        string    `json:"name"`
		HeadSHA     gate.SHA  `json:"head_sha"`
		ExternalID  string    `json:"external_id"`
		DetailsURL  string    `json:"details_url"`
		Status      string    `json:"status"`
		Conclusion  string    `json:"conclusion"`
		StartedAt   time.Time `json:"started_at"`
		CompletedAt time.Time `json:"completed_at"`
		App         checkApp  `json:"app"`
		Output      struct {
			Title string `json:"title"`
		} `json:"output"`
		Suite struct {
			ID int64 `json:"id"`
		} `json:"check_suite"`
	} `json:"check_run"`
	RequestedAction struct {
		Identifier report.ButtonID `json:"identifier"`
	} `json:"requested_action"`
}

func (e *checkRunEvent) commit() gate.SHA { return e.CheckRun.HeadSHA }

func (e *checkRunEvent) handle(ctx context.Context, madebook *app.App) error {
	run := &e.CheckRun
	if err := e.about(run.HeadSHA, run.ID > 0 && run.Status != ""); err != nil {
		return err
	}
	own := run.App.ID == madebook.Settings.AppID
	switch {
	case own && e.Action == "rerequested":
		return madebook.Events.Recheck(ctx, e.repo(), run.HeadSHA)
	case own && e.Action == "requested_action":
		stamp, _ := fact.ParseStamp(run.ExternalID)
		return madebook.Events.RecordButtonPress(ctx, events.ButtonPress{
			Repo:     e.repo(),
			Commit:   run.HeadSHA,
			Stamp:    stamp,
			Button:   e.RequestedAction.Identifier,
			By:       e.Sender.Fact(),
			Delivery: e.delivery,
		})
	case own:
		return nil
	default:
		return madebook.Events.RecordRun(ctx, e.Repository.ID, run.HeadSHA, fact.Run{
			ID:          run.ID,
			NodeID:      run.NodeID,
			Suite:       run.Suite.ID,
			App:         run.App.Slug,
			Name:        run.Name,
			Conclusion:  githost.Conclusion(run.Status, run.Conclusion),
			Title:       run.Output.Title,
			URL:         run.DetailsURL,
			StartedAt:   fact.At(run.StartedAt),
			CompletedAt: fact.At(run.CompletedAt),
		})
	}
}
