package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/gate"
)

// requestReviews asks each reviewer once for a commit, so that taking a request off on GitHub is not undone.
// A re-check asks again.
func (c *run) requestReviews(ctx context.Context) error {
	if c.progress.Republish > 0 {
		c.checks.Requested = ""
	}
	for _, open := range c.view.Open {
		number := open.Facts.Pull.Number
		mark := func(name gate.Principal) string { return fmt.Sprintf(" %d:%s ", number, name) }
		reviewers := slices.DeleteFunc(decide.ReviewersToRequest(open.Facts, &open.Decision), func(name gate.Principal) bool {
			return strings.Contains(c.checks.Requested, mark(name))
		})
		if len(reviewers) == 0 {
			continue
		}
		err := c.loader.Client(c.view.Repo).RequestReviews(githost.WithPriority(ctx, queue.Live), c.view.Repo.Repo, number, reviewers)
		if errors.Is(err, githost.ErrNotRequested) {
			zerolog.Ctx(ctx).Warn().Err(err).Msg("could not request a review; madebook doctor says whether a permission is missing")
		} else if err != nil {
			return err
		}
		for _, name := range reviewers {
			c.checks.Requested += mark(name)
		}
	}
	return nil
}
