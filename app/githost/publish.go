package githost

import (
	"context"
	"fmt"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// CheckRun is a check run to write.
type CheckRun struct {
	Name   string
	Commit gate.SHA
	// Conclusion is Unfinished for a run in progress.
	Conclusion fact.Conclusion
	// Reworded is set when the run is already completed. Its conclusion is not sent again, which might make it the newest.
	Reworded bool
	// Stamp comes back as the run's external id, in reads and in button presses.
	Stamp          string
	DetailsURL     string
	Title, Summary string
	Annotations    []*github.CheckRunAnnotation
	Actions        []*github.CheckRunAction
}

// Annotate marks a line of a file as wrong, or warns of it. GitHub adds annotations to those a run has.
func (r *CheckRun) Annotate(path string, line int, title, message string, warning bool) {
	level := "failure"
	if warning {
		level = "warning"
	}
	r.Annotations = append(r.Annotations, &github.CheckRunAnnotation{
		Path: &path, StartLine: &line, EndLine: &line, AnnotationLevel: &level, Title: &title, Message: &message,
	})
}

// Offer adds a button.
func (r *CheckRun) Offer(label, description, identifier string) {
	r.Actions = append(r.Actions, &github.CheckRunAction{Label: label, Description: description, Identifier: identifier})
}

func unlessEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// Written is a check run as GitHub stored it.
type Written struct {
	ID          int64
	StartedAt   time.Time
	CompletedAt time.Time
}

// Publish creates a check run, or updates the one with that id.
// GitHub cannot reopen a completed run, and may not change its conclusion.
func (c *Client) Publish(ctx context.Context, repo fact.Repo, id int64, run *CheckRun) (Written, error) {
	update := github.UpdateCheckRunOptions{
		Name: run.Name, DetailsURL: unlessEmpty(run.DetailsURL), ExternalID: unlessEmpty(run.Stamp),
		Status: github.String("in_progress"), Conclusion: unlessEmpty(string(run.Conclusion)), Actions: run.Actions,
		Output: &github.CheckRunOutput{Title: &run.Title, Summary: &run.Summary, Annotations: run.Annotations},
	}
	if run.Reworded {
		update.Status, update.Conclusion = nil, nil
	} else if run.Conclusion != fact.Unfinished {
		update.Status = github.String("completed")
	}
	written, _, err := get(c, func(api *github.Client) (*github.CheckRun, *github.Response, error) {
		if id != 0 {
			return api.Checks.UpdateCheckRun(ctx, repo.Owner, repo.Name, id, update)
		}
		return api.Checks.CreateCheckRun(ctx, repo.Owner, repo.Name, github.CreateCheckRunOptions{
			Name: run.Name, HeadSHA: string(run.Commit), DetailsURL: update.DetailsURL, ExternalID: update.ExternalID,
			Status: update.Status, Conclusion: update.Conclusion, Output: update.Output, Actions: update.Actions,
		})
	})
	if err != nil {
		return Written{}, fmt.Errorf("publishing %s: %w", run.Name, err)
	}
	return Written{written.GetID(), written.GetStartedAt().Time, written.GetCompletedAt().Time}, nil
}
