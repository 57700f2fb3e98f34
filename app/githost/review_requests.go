package githost

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// ErrNotRequested means that GitHub will not ask somebody for a review, however often it is tried:
// the App lacks pull_requests: write, or they have no access to the repository.
var ErrNotRequested = errors.New("GitHub refused to request a review")

// RequestReviews asks people, and teams of the repository's organisation, to review a pull request.
// Those who are being asked already are not notified again.
func (c *Client) RequestReviews(ctx context.Context, repo fact.Repo, number int, reviewers []gate.Principal) error {
	pending, _, err := get(c, func(api *github.Client) (*github.Reviewers, *github.Response, error) {
		return api.PullRequests.ListReviewers(ctx, repo.Owner, repo.Name, number, nil)
	})
	if err != nil {
		return fmt.Errorf("listing the requested reviewers: %w", err)
	}
	reviewers = slices.DeleteFunc(slices.Clone(reviewers), func(name gate.Principal) bool {
		_, slug, isTeam := strings.Cut(string(name), "/")
		if isTeam {
			return slices.ContainsFunc(pending.Teams, func(team *github.Team) bool { return strings.EqualFold(team.GetSlug(), slug) })
		}
		return slices.ContainsFunc(pending.Users, func(user *github.User) bool { return strings.EqualFold(user.GetLogin(), string(name)) })
	})
	return c.requestReviews(ctx, repo, number, reviewers)
}

func (c *Client) requestReviews(ctx context.Context, repo fact.Repo, number int, reviewers []gate.Principal) error {
	if len(reviewers) == 0 {
		return nil
	}
	var request github.ReviewersRequest
	for _, name := range reviewers {
		if _, slug, isTeam := strings.Cut(string(name), "/"); isTeam {
			request.TeamReviewers = append(request.TeamReviewers, slug)
		} else {
			request.Reviewers = append(request.Reviewers, string(name))
		}
	}
	_, _, err := get(c, func(api *github.Client) (*github.PullRequest, *github.Response, error) {
		return api.PullRequests.RequestReviewers(ctx, repo.Owner, repo.Name, number, request)
	})
	switch status := statusOf(err); {
	case status == http.StatusUnprocessableEntity && len(reviewers) > 1:
		// One name that GitHub will not take fails the whole call.
		half := len(reviewers) / 2
		return errors.Join(c.requestReviews(ctx, repo, number, reviewers[:half]), c.requestReviews(ctx, repo, number, reviewers[half:]))
	case status == http.StatusUnprocessableEntity, status == http.StatusForbidden:
		return fmt.Errorf("%w of %s: %w", ErrNotRequested, gate.Either(reviewers), err)
	default:
		return err
	}
}
