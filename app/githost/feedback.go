package githost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// jobAddress finds the id of an Actions job in its check run's link. GitHub does not promise that the two ids are equal.
var jobAddress = regexp.MustCompile(`/actions/runs/\d+/jobs?/(\d+)`)

// RunFeedback reads a check run's output, its first page of annotations and, for an Actions job, the steps that failed.
// With an error it returns whatever it had read.
func (c *Client) RunFeedback(ctx context.Context, repo fact.Repo, run fact.Run) (fact.Feedback, error) {
	var check struct {
		Output struct {
			Title       string `json:"title"`
			Summary     string `json:"summary"`
			Text        string `json:"text"`
			Annotations int    `json:"annotations_count"`
		} `json:"output"`
	}
	path := repoPath(repo, fmt.Sprintf("/check-runs/%d", run.ID))
	if _, err := c.rest(ctx, http.MethodGet, path, nil, &check); err != nil {
		return fact.Feedback{}, fmt.Errorf("reading check run %d: %w", run.ID, err)
	}
	feedback := fact.Feedback{Title: check.Output.Title, Text: cmp.Or(check.Output.Summary, check.Output.Text)}
	var annotationsErr, stepsErr error
	if check.Output.Annotations > 0 {
		feedback.Annotations, annotationsErr = c.annotations(ctx, path)
		feedback.MoreAnnotations = max(0, check.Output.Annotations-len(feedback.Annotations))
	}
	if run.App == fact.ActionsApp {
		feedback.FailedSteps, stepsErr = c.failedSteps(ctx, repo, run)
	}
	return feedback, errors.Join(annotationsErr, stepsErr)
}

// annotations lists failures before warnings and notices.
func (c *Client) annotations(ctx context.Context, runPath string) ([]fact.Annotation, error) {
	var listed []struct {
		Path    string `json:"path"`
		Line    int    `json:"start_line"`
		Level   string `json:"annotation_level"`
		Title   string `json:"title"`
		Message string `json:"message"`
	}
	if _, err := c.rest(ctx, http.MethodGet, fmt.Sprintf("%s/annotations?per_page=%d", runPath, pageSize), nil, &listed); err != nil {
		return nil, fmt.Errorf("reading annotations: %w", err)
	}
	annotations := make([]fact.Annotation, len(listed))
	for i, each := range listed {
		annotations[i] = fact.Annotation(each)
	}
	rising := []string{"notice", "warning", "failure"}
	slices.SortStableFunc(annotations, func(a, b fact.Annotation) int {
		return slices.Index(rising, b.Level) - slices.Index(rising, a.Level)
	})
	return annotations, nil
}

func (c *Client) failedSteps(ctx context.Context, repo fact.Repo, run fact.Run) ([]string, error) {
	id := strconv.FormatInt(run.ID, 10)
	if found := jobAddress.FindStringSubmatch(run.URL); found != nil {
		id = found[1]
	}
	var job struct {
		Steps []struct {
			Name       string          `json:"name"`
			Conclusion fact.Conclusion `json:"conclusion"`
		} `json:"steps"`
	}
	_, err := c.rest(ctx, http.MethodGet, repoPath(repo, "/actions/jobs/"+id), nil, &job)
	// A check run that a workflow posted with its token is no job.
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, fmt.Errorf("reading the steps of job %s: %w", id, err)
	}
	var names []string
	for _, step := range job.Steps {
		if step.Conclusion != fact.Unfinished && !step.Conclusion.Benign() {
			names = append(names, step.Name)
		}
	}
	return names, nil
}

// StatusFeedback reads the description of one of a commit's latest statuses.
func (c *Client) StatusFeedback(ctx context.Context, repo fact.Repo, sha gate.SHA, id int64) (fact.Feedback, error) {
	var combined struct {
		Statuses []struct {
			ID          int64  `json:"id"`
			Description string `json:"description"`
		} `json:"statuses"`
	}
	path := repoPath(repo, fmt.Sprintf("/commits/%s/status?per_page=%d", sha, pageSize))
	if _, err := c.rest(ctx, http.MethodGet, path, nil, &combined); err != nil {
		return fact.Feedback{}, fmt.Errorf("reading the statuses of %s: %w", sha.Short(), err)
	}
	for _, status := range combined.Statuses {
		if status.ID == id {
			return fact.Feedback{Text: status.Description}, nil
		}
	}
	return fact.Feedback{}, nil
}

// ReviewFeedback reads a review's text, and those of its comments that are among the pull request's newest 100.
// With an error it returns whatever it had read.
func (c *Client) ReviewFeedback(ctx context.Context, repo fact.Repo, number int, id int64) (fact.Feedback, error) {
	var review struct {
		Body string `json:"body"`
	}
	path := repoPath(repo, fmt.Sprintf("/pulls/%d/reviews/%d", number, id))
	if _, err := c.rest(ctx, http.MethodGet, path, nil, &review); err != nil {
		return fact.Feedback{}, fmt.Errorf("reading review %d: %w", id, err)
	}
	// A review's own list of comments gives places in the diff. Only the pull request's list gives lines.
	var comments []struct {
		Review       int64  `json:"pull_request_review_id"`
		Path         string `json:"path"`
		Line         int    `json:"line"`
		OriginalLine int    `json:"original_line"`
		Body         string `json:"body"`
	}
	feedback := fact.Feedback{Text: review.Body}
	path = repoPath(repo, fmt.Sprintf("/pulls/%d/comments?sort=created&direction=desc&per_page=%d", number, pageSize))
	if _, err := c.rest(ctx, http.MethodGet, path, nil, &comments); err != nil {
		return feedback, fmt.Errorf("reading the comments of review %d: %w", id, err)
	}
	for _, comment := range slices.Backward(comments) {
		if comment.Review == id {
			line := cmp.Or(comment.Line, comment.OriginalLine)
			feedback.Annotations = append(feedback.Annotations, fact.Annotation{Path: comment.Path, Line: line, Message: comment.Body})
		}
	}
	return feedback, nil
}
