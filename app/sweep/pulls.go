package sweep

import (
	"context"
	"errors"
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

const (
	// largestPage bounds the pull requests whose checks one query reads. GitHub ends a query after ten seconds,
	// which pages of 50 have been seen to pass.
	largestPage = 25
	// pageTries is how often a page is asked for after a passing fault, so that one does not cost the whole sweep.
	pageTries = 3
)

// pass is one sweep of one installation.
type pass struct {
	*Sweeper
	client *githost.Client
	// pageSize halves after each time-out.
	pageSize int
	stored   map[fact.RepoID][]store.OpenPull
	gated    branches
}

// ask makes a query of at most pageSize pull requests.
func (p *pass) ask(ctx context.Context, query func() error) error {
	for tries := 1; ; tries++ {
		err := query()
		_, limited := errors.AsType[*githost.WaitError](err)
		switch {
		case err == nil || limited || ctx.Err() != nil || errors.Is(err, githost.ErrRefused):
			return err
		case githost.TimedOut(err) && p.pageSize > 1:
			p.pageSize /= 2
		case tries >= pageTries:
			return err
		}
	}
}

// comparePulls goes through the open pull requests of every repository.
func (p *pass) comparePulls(ctx context.Context, repos []store.RepoState) error {
	// Repositories of a size share a query, since one page size serves them all.
	slices.SortStableFunc(repos, func(a, b store.RepoState) int { return len(p.stored[b.ID]) - len(p.stored[a.ID]) })
	var failures []error
	var unfinished []*comparison
	for len(repos) > 0 && ctx.Err() == nil {
		batch, surveys, err := p.survey(ctx, repos)
		failures, repos = append(failures, err), repos[len(batch):]
		for _, repo := range batch {
			survey, shown := surveys[repo.ID]
			if !shown {
				continue
			}
			c := newComparison(repo.Repo, p.stored[repo.ID])
			failures = append(failures, p.savePolicies(ctx, repo, survey.Policies), p.compare(ctx, c, survey.PullsPage))
			failures = append(failures, p.follow(ctx, repo.Repo, survey.Tips, p.gated))
			if c.cursor != "" {
				unfinished = append(unfinished, c)
			}
		}
	}
	// Further pages come last, so that one large repository does not keep the recent changes of others waiting.
	for _, c := range unfinished {
		failures = append(failures, p.finish(ctx, c))
	}
	return errors.Join(append(failures, ctx.Err())...)
}

// survey reads the first page of as many of the repositories as fit in one query.
func (p *pass) survey(
	ctx context.Context, repos []store.RepoState,
) (batch []store.RepoState, surveys map[fact.RepoID]githost.Survey, err error) {
	err = p.ask(ctx, func() (err error) {
		// One more than is stored leaves room for a new one.
		each := min(len(p.stored[repos[0].ID])+1, p.pageSize)
		batch = repos[:min(len(repos), p.pageSize/each)]
		plain := make([]fact.Repo, len(batch))
		for i, repo := range batch {
			plain[i] = repo.Repo
		}
		surveys, err = p.client.Survey(ctx, plain, each, p.gated.others(plain))
		return err
	})
	return batch, surveys, err
}

func (p *pass) finish(ctx context.Context, c *comparison) (err error) {
	for err == nil && c.cursor != "" {
		var page githost.PullsPage
		if err = p.ask(ctx, func() (err error) {
			page, err = p.client.NextPulls(ctx, c.repo, c.cursor, p.pageSize)
			return err
		}); err == nil {
			err = p.compare(ctx, c, page)
		}
	}
	return err
}

func (p *pass) savePolicies(ctx context.Context, repo store.RepoState, policies fact.Policies) error {
	if p.Loader.SavePolicies(ctx, p.client, repo, policies) == nil {
		return nil
	}
	// That job keeps trying, and reports why.
	return p.Store.Request(ctx, queue.NewKey(store.PolicyJob, repo.ID, ""), repo.Installation, queue.Pending{})
}

// compare acts on a page at once, without waiting for the rest.
func (p *pass) compare(ctx context.Context, c *comparison, page githost.PullsPage) error {
	resyncs := c.add(page)
	var failures []error
	for _, listed := range page.Open {
		if listed.Group != "" {
			group := fact.Group{Base: listed.BaseRef, CreatedAt: fact.At(p.Store.Now()), State: fact.Open}
			failures = append(failures, p.Store.SaveGroup(ctx, c.repo, listed.Group, group))
		}
	}
	if len(resyncs) > 0 {
		failures = append(failures, p.Store.SaveResyncs(ctx, c.repo, resyncs))
	}
	return errors.Join(failures...)
}

// comparison sets one repository's open pull requests, page by page, against their last reads.
type comparison struct {
	repo   fact.Repo
	cursor string
	stored map[int]store.OpenPull
	listed map[int]bool
}

func newComparison(repo fact.Repo, stored []store.OpenPull) *comparison {
	c := &comparison{repo: repo, stored: make(map[int]store.OpenPull, len(stored)), listed: map[int]bool{}}
	for _, pull := range stored {
		c.stored[pull.Number] = pull
	}
	return c
}

// add lists the commits on a page that must be read again, and after the last page those that were on none.
func (c *comparison) add(page githost.PullsPage) (resyncs []store.Resync) {
	for _, listed := range page.Open {
		if c.listed[listed.Number] {
			continue
		}
		c.listed[listed.Number] = true
		switch pull, known := c.stored[listed.Number]; {
		case !known:
			resyncs = append(resyncs, store.Resync{Commit: listed.Head, Priority: urgentIf(listed.Passing), Unknown: listed.Number})
		case pull.Others != listed.Fingerprint.Others:
			resyncs = append(resyncs, store.Resync{Commit: pull.Head, Priority: urgentIf(isGreen(pull))})
		case listed.Passing != passing(pull.Checks) && pull.Own != listed.Fingerprint.Own:
			// GitHub shows a check that is not on record.
			resyncs = append(resyncs, store.Resync{Commit: pull.Head, Priority: urgentIf(listed.Passing || isGreen(pull))})
		}
		if listed.Group != "" {
			// A group's CI is not in the fingerprint, and a queue is short.
			resyncs = append(resyncs, store.Resync{Commit: listed.Group, Priority: queue.Live})
		}
	}
	if c.cursor = page.Next; c.cursor != "" {
		return resyncs
	}
	// These have closed, or changed while the pages were read. The read of the stored head finds out which.
	for number, pull := range c.stored {
		if !c.listed[number] {
			resyncs = append(resyncs, store.Resync{Commit: pull.Head, Priority: urgentIf(isGreen(pull))})
		}
	}
	return resyncs
}

func isGreen(pull store.OpenPull) bool { return pull.Checks.Enforced.Outcome == gate.Success }

// passing reports whether the checks on record would let a merge through. A preview always does.
func passing(checks fact.Checks) bool {
	onlyPreview := checks.Enforced.Outcome == "" && checks.Preview.Outcome != ""
	return onlyPreview || checks.Enforced.Outcome == gate.Success
}

func urgentIf(green bool) queue.Priority {
	if green {
		return queue.Urgent
	}
	return queue.Backfill
}
