package handlers

import (
	"context"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/gate"
)

type statusEvent struct {
	envelope
	githost.Status
	SHA gate.SHA `json:"sha"`
}

func (e *statusEvent) commit() gate.SHA { return e.SHA }

func (e *statusEvent) handle(ctx context.Context, madebook *app.App) error {
	if err := e.about(e.SHA, e.ID > 0 && e.State != ""); err != nil {
		return err
	}
	e.Creator = e.Sender
	return madebook.Events.RecordStatus(ctx, e.Repository.ID, e.SHA, e.Fact())
}
