package githost

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// WorkflowRun is a workflow run as REST and webhooks give it. go-github lacks its path.
type WorkflowRun struct {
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
}

// Fact converts it.
func (w *WorkflowRun) Fact() fact.Workflow {
	return fact.Workflow{
		ID: w.ID, Suite: w.Suite, Definition: w.WorkflowID, Name: w.Name, Path: workflowPath(w.Path), Trigger: w.Event,
		Attempt: w.Attempt, Conclusion: Conclusion(w.Status, w.Conclusion), URL: w.URL, UpdatedAt: fact.At(w.UpdatedAt),
	}
}

func (c *Client) workflowRuns(ctx context.Context, repo fact.Repo, sha gate.SHA) ([]WorkflowRun, error) {
	type page struct {
		Runs []WorkflowRun `json:"workflow_runs"`
	}
	path := repoPath(repo, "/actions/runs?exclude_pull_requests=true&head_sha="+string(sha)+"&")
	return listPages(ctx, c, path, func(p *page) []WorkflowRun { return p.Runs })
}

// completeWorkflows asks REST for what GraphQL left out: the attempt, on an older Enterprise Server, and whatever it
// refused of a run, such as one that the organisation requires from another repository. withheld counts whole runs.
func (r *read) completeWorkflows(ctx context.Context, refused bool, withheld int) error {
	shown := r.snapshot.CI.Workflows
	lacksAttempts := !r.server.hasRunAttempt() && len(shown) > 0
	if !refused && !lacksAttempts {
		return nil
	}
	listed, err := r.workflowRuns(ctx, r.repo, r.sha)
	if err != nil && statusOf(err) != http.StatusForbidden {
		return fmt.Errorf("listing the workflow runs: %w", err)
	}
	for _, run := range listed {
		at := slices.IndexFunc(shown, func(w fact.Workflow) bool { return w.ID == run.ID })
		if at < 0 {
			shown, withheld = append(shown, run.Fact()), withheld-1
			continue
		}
		shown[at].Path = cmp.Or(shown[at].Path, workflowPath(run.Path))
		if lacksAttempts {
			shown[at].Attempt = run.Attempt
			// REST is asked second, and may show the next attempt.
			if updated := fact.At(run.UpdatedAt); updated >= shown[at].UpdatedAt {
				shown[at].UpdatedAt, shown[at].Conclusion = updated, run.Fact().Conclusion
			}
		}
	}
	r.snapshot.CI.Workflows = shown
	if err != nil || withheld > 0 {
		r.snapshot.Reading.Denied = append(r.snapshot.Reading.Denied, "actions")
	}
	return nil
}
