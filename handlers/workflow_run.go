package handlers

import (
	"context"
	"time"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/gate"
)

type workflowRunEvent struct {
	envelope
	Run struct {
		ID         int64     `json:"id"`
		Suite      int64     `json:"check_suite_id"`
		WorkflowID int64     `json:"workflow_id"`
		Name       string    `json:"name"`
		Path       string    `json:"path"`
		HeadSHA    gate.SHA  `json:"head_sha"`
		Event      string    `json:"event"`
		Attempt    int       `json:"run_attempt"`
		Status     string    `json:"status"`
		Conclusion string    `json:"conclusion"`
		URL        string    `json:"html_url"`
		UpdatedAt  time.Time `json:"updated_at"`
	} `json:"workflow_run"`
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
	name := e.Workflow.Name
	if name == "" {
		name = run.Name
	}
	return madebook.Events.RecordWorkflow(ctx, e.Repository.ID, run.HeadSHA, fact.Workflow{
		ID: run.ID, Suite: run.Suite, Definition: run.WorkflowID, Name: name, Path: githost.WorkflowPath(run.Path),
		Trigger: run.Event, Attempt: run.Attempt,
		Conclusion: githost.Conclusion(run.Status, run.Conclusion), URL: run.URL, UpdatedAt: fact.At(run.UpdatedAt),
	})
}
