package handlers

import (
	"cmp"
	"context"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/gate"
)

type workflowRunEvent struct {
	envelope
	Run      githost.WorkflowRun `json:"workflow_run"`
	Workflow struct {
		Name string `json:"name"`
	} `json:"workflow"`
}

func (e *workflowRunEvent) commit() gate.SHA { return e.Run.HeadSHA }

func (e *workflowRunEvent) handle(ctx context.Context, madebook *app.App) error {
	run := &e.Run
	if err := e.about(run.HeadSHA, run.ID > 0 && run.Status != ""); err != nil {
		return err
	}
	// The run's own name can be a run-name, made of a pull request's title.
	run.Name = cmp.Or(e.Workflow.Name, run.Name)
	return madebook.Events.RecordWorkflow(ctx, e.Repository.ID, run.HeadSHA, run.Fact())
}
