package loader

import (
	"context"
	"maps"
	"slices"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/definitions"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/safe"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline"
)

// readWithPipeline reads a commit, and adds what is known of its CI. That is found out once, and then carried from
// each reading to the next.
func (l *Loader) readWithPipeline(
	ctx context.Context, client *githost.Client, repo fact.Repo, sha gate.SHA, questions fact.Questions,
) (*fact.Snapshot, error) {
	before, err := l.store.Reading(ctx, repo.ID, sha)
	if err != nil {
		return nil, err
	} else if before == nil {
		before = &fact.Reading{}
	}
	known := before.Pipeline
	own, err := l.definitions.Stored(ctx, known.Manifest)
	if err != nil {
		return nil, err
	}
	if own == nil || slices.ContainsFunc(questions.Pulls, func(asked fact.PullQuestions) bool { return asked.Diff }) {
		questions.Folders = l.definitions.Folders(repo.ID)
	}

	var snapshot *fact.Snapshot
	calls, callCtx := safe.NewGroup(ctx)
	if questions.RecentCI {
		calls.Go(func() (err error) {
			known.Recent, err = client.RecentCI(callCtx, repo)
			return err
		})
	}
	if questions.DisabledWorkflows {
		calls.Go(func() (err error) {
			known.Disabled, err = client.DisabledWorkflows(callCtx, repo)
			return err
		})
	}
	calls.Go(func() (err error) {
		snapshot, err = client.Read(callCtx, repo, sha, questions)
		return err
	})
	if err := calls.Wait(); err != nil {
		return nil, err
	}

	reading, resolver := &snapshot.Reading, l.definitions.Resolver(client, repo, snapshot.Listing.Folders)
	if own == nil {
		if known.Manifest, own, err = resolver.Commit(ctx, sha); err != nil {
			return nil, err
		}
	}
	for _, pull := range snapshot.Pulls {
		about, here := reading.Pulls[pull.Pull.Number]
		switch was := before.Pulls[pull.Pull.Number]; {
		case !here:
			continue
		case pull.Diff != nil:
			about.Manifests, err = pullManifests(ctx, resolver, snapshot, pull)
		case was.BaseRef == about.BaseRef:
			about.Manifests = was.Manifests
		}
		if err != nil {
			return nil, err
		}
		reading.Pulls[pull.Pull.Number] = about
	}
	if questions.RecentCI {
		known.Recent.Checks = slices.DeleteFunc(known.Recent.Checks, func(check fact.PostedCheck) bool { return defines(own, check) })
	}
	if len(reading.Pipeline.Steps) > 0 {
		maps.Copy(reading.Pipeline.Steps, known.Steps)
		known.Steps = reading.Pipeline.Steps
	}
	reading.Pipeline = known
	return snapshot, nil
}

func pullManifests(
	ctx context.Context, resolver *definitions.Resolver, snapshot *fact.Snapshot, pull fact.PullSnapshot,
) (fact.PullManifests, error) {
	base := pull.Pull.BaseRef
	manifests, err := resolver.Pull(ctx, pull.Diff, pull.BaseCommit, snapshot.Listing.Tips["refs/heads/"+base])
	if err == nil && base != snapshot.Repo.DefaultBranch {
		manifests.Default, _, err = resolver.Commit(ctx, snapshot.Policies.Repository.Commit)
	}
	return manifests, err
}

// defines reports whether a check is one of the jobs in the definitions.
func defines(definitions *pipeline.Analysis, check fact.PostedCheck) bool {
	job := pipeline.Check{WorkflowPath: check.Path, Name: check.Name, Event: check.Trigger}
	return check.Path != "" && definitions.Classify(job, nil).Found
}

func (l *Loader) loadDefinitions(ctx context.Context, facts *decide.Facts) (err error) {
	if !hasBeenRead(facts) {
		return nil
	}
	manifests := facts.Reading.Pulls[facts.Pull.Number].Manifests
	facts.Definitions.Head = facts.OwnDefinitions
	if facts.Definitions.Base, err = l.definitions.Stored(ctx, manifests.Base); err != nil {
		return err
	}
	if facts.Definitions.Default, err = l.definitions.Stored(ctx, manifests.Default); err != nil {
		return err
	}
	facts.Definitions.Merged, err = l.definitions.Stored(ctx, manifests.Merged)
	return err
}

// DefinitionsAt reads the CI definitions in a commit, such as the tip of the default branch.
func (l *Loader) DefinitionsAt(ctx context.Context, client *githost.Client, repo fact.Repo, sha gate.SHA) (*pipeline.Analysis, error) {
	_, analysis, err := l.definitions.Resolver(client, repo, nil).Commit(ctx, sha)
	return analysis, err
}
