package githost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/google/go-github/v62/github"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// jobAddress finds the id of an Actions job in its check run's link. GitHub does not promise that the two ids are equal.
var jobAddress = regexp.MustCompile(`/actions/runs/\d+/jobs?/(\d+)`)

// RunFeedback reads a check run's output, its first page of annotations and, for an Actions job, the steps that failed.
// With an error it returns whatever it had read.
func (c *Client) RunFeedback(ctx context.Context, repo fact.Repo, run fact.Run) (fact.Feedback, error) {
	check, _, err := get(c, func(api *github.Client) (*github.CheckRun, *github.Response, error) {
		return api.Checks.GetCheckRun(ctx, repo.Owner, repo.Name, run.ID)
	})
	if err != nil {
		return fact.Feedback{}, fmt.Errorf("reading check run %d: %w", run.ID, err)
	}
	output := check.GetOutput()
	feedback := fact.Feedback{Title: output.GetTitle(), Text: cmp.Or(output.GetSummary(), output.GetText())}
	var annotationsErr, stepsErr error
	if output.GetAnnotationsCount() > 0 {
		feedback.Annotations, annotationsErr = c.annotations(ctx, repo, run.ID)
		feedback.MoreAnnotations = max(0, output.GetAnnotationsCount()-len(feedback.Annotations))
	}
	if run.App == fact.ActionsApp {
		feedback.FailedSteps, stepsErr = c.failedSteps(ctx, repo, run)
	}
	return feedback, errors.Join(annotationsErr, stepsErr)
}

// annotations lists failures before warnings and notices.
func (c *Client) annotations(ctx context.Context, repo fact.Repo, run int64) ([]fact.Annotation, error) {
	listed, _, err := get(c, func(api *github.Client) ([]*github.CheckRunAnnotation, *github.Response, error) {
		return api.Checks.ListCheckRunAnnotations(ctx, repo.Owner, repo.Name, run, &github.ListOptions{PerPage: pageSize})
	})
	if err != nil {
		return nil, fmt.Errorf("reading annotations: %w", err)
	}
	annotations := make([]fact.Annotation, len(listed))
	for i, each := range listed {
		annotations[i] = fact.Annotation{
			Path: each.GetPath(), Line: each.GetStartLine(), Level: each.GetAnnotationLevel(),
			Title: each.GetTitle(), Message: each.GetMessage(),
		}
	}
	rising := []string{"notice", "warning", "failure"}
	slices.SortStableFunc(annotations, func(a, b fact.Annotation) int {
		return slices.Index(rising, b.Level) - slices.Index(rising, a.Level)
	})
	return annotations, nil
}

func (c *Client) failedSteps(ctx context.Context, repo fact.Repo, run fact.Run) ([]string, error) {
	id := run.ID
	if found := jobAddress.FindStringSubmatch(run.URL); found != nil {
		id, _ = strconv.ParseInt(found[1], 10, 64)
	}
	job, err := c.job(ctx, repo, id)
	// A check run that a workflow posted with its token is no job.
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the steps of job %d: %w", id, err)
	}
	var names []string
	for _, step := range job.Steps {
		if conclusion := fact.Conclusion(step.GetConclusion()); conclusion != fact.Unfinished && !conclusion.Benign() {
			names = append(names, step.GetName())
		}
	}
	return names, nil
}

// StatusFeedback reads the description of one of a commit's latest statuses.
func (c *Client) StatusFeedback(ctx context.Context, repo fact.Repo, sha gate.SHA, id int64) (fact.Feedback, error) {
	combined, _, err := get(c, func(api *github.Client) (*github.CombinedStatus, *github.Response, error) {
		return api.Repositories.GetCombinedStatus(ctx, repo.Owner, repo.Name, string(sha), &github.ListOptions{PerPage: pageSize})
	})
	if err != nil {
		return fact.Feedback{}, fmt.Errorf("reading the statuses of %s: %w", sha.Short(), err)
	}
	for _, status := range combined.Statuses {
		if status.GetID() == id {
			return fact.Feedback{Text: status.GetDescription()}, nil
		}
	}
	return fact.Feedback{}, nil
}

// ReviewFeedback reads a review's text, and those of its comments that are among the pull request's newest 100.
// With an error it returns whatever it had read.
func (c *Client) ReviewFeedback(ctx context.Context, repo fact.Repo, number int, id int64) (fact.Feedback, error) {
	review, _, err := get(c, func(api *github.Client) (*github.PullRequestReview, *github.Response, error) {
		return api.PullRequests.GetReview(ctx, repo.Owner, repo.Name, number, id)
	})
	if err != nil {
		return fact.Feedback{}, fmt.Errorf("reading review %d: %w", id, err)
	}
	// A review's own list of comments gives places in the diff. Only the pull request's list gives lines.
	feedback := fact.Feedback{Text: review.GetBody()}
	newest := github.PullRequestListCommentsOptions{Sort: "created", Direction: "desc", ListOptions: github.ListOptions{PerPage: pageSize}}
	comments, _, err := get(c, func(api *github.Client) ([]*github.PullRequestComment, *github.Response, error) {
		return api.PullRequests.ListComments(ctx, repo.Owner, repo.Name, number, &newest)
	})
	if err != nil {
		return feedback, fmt.Errorf("reading the comments of review %d: %w", id, err)
	}
	for _, comment := range slices.Backward(comments) {
		if comment.GetPullRequestReviewID() == id {
			line := cmp.Or(comment.GetLine(), comment.GetOriginalLine())
			annotation := fact.Annotation{Path: comment.GetPath(), Line: line, Message: comment.GetBody()}
			feedback.Annotations = append(feedback.Annotations, annotation)
		}
	}
	return feedback, nil
}
