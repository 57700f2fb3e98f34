package loader

import (
	"context"
	"slices"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/safe"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/pipeline"
)

// DefaultCI is a repository's CI as its default branch has it, which is the best guess for a change with no pull request.
type DefaultCI struct {
	definitions *pipeline.Analysis
	recent      *fact.RecentCI
}

// ReadDefaultCI asks GitHub for the branch's tip too, since the stored one moves only when the policy does.
func (l *Loader) ReadDefaultCI(ctx context.Context, repo store.RepoState) (*DefaultCI, error) {
	client, found := l.Client(repo), &DefaultCI{}
	calls, ctx := safe.NewGroup(ctx)
	calls.Go(func() (err error) {
		found.recent, err = client.RecentCI(ctx, repo.Repo)
		return err
	})
	calls.Go(func() error {
		policies, err := client.Policies(ctx, repo.Repo)
		if tip := policies.Repository.Commit; err == nil && tip != "" {
			found.definitions, err = l.DefinitionsAt(ctx, client, repo.Repo, tip)
		}
		return err
	})
	if err := calls.Wait(); err != nil {
		return nil, err
	}
	isDefined := func(check fact.PostedCheck) bool { return defines(found.definitions, check) }
	found.recent.Checks = slices.DeleteFunc(found.recent.Checks, isDefined)
	return found, nil
}

// ApplyTo gives that CI to a copy of a branch's facts. A nil DefaultCI changes nothing.
func (d *DefaultCI) ApplyTo(facts *decide.Facts) {
	if d == nil {
		return
	}
	commit := *facts.Commit
	var reading fact.Reading
	if commit.Reading != nil {
		reading = *commit.Reading
	}
	reading.Pipeline.Recent = d.recent
	facts.Commit, commit.Reading = &commit, &reading
	facts.Definitions = decide.Definitions{Head: d.definitions, Base: d.definitions, Merged: d.definitions}
}
