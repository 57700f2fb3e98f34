package loader

import (
	"context"
	"slices"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

// Merge drafts the record of a pull request that has merged at the view's commit. It reads only the store.
func (l *Loader) Merge(ctx context.Context, view *View, pull fact.Pull) (*store.Merge, error) {
	merged, err := l.PullAt(ctx, view.Commit, pull)
	if err != nil {
		return nil, err
	}
	facts, made := merged.Facts, fact.Rebuilt
	if announced := pull.Edited; announced && facts.Now.Sub(pull.MergedAt.Time()) < timing.MaxLag {
		made = fact.Frozen
	}
	merge := store.NewMerge(view.Repo.Repo, facts.Mission.ID, pull, made)
	if !merged.Decision.NotLoaded {
		merge.Latest = new(report.Freeze(&merged.Decision.Verdict))
	}
	if facts.Policy == nil {
		return merge, nil
	}
	merge.Draft.Agent = facts.AgentName()
	if facts.Diff != nil {
		unchanged := func(path string) bool { return !slices.Contains(facts.Diff.Paths, path) }
		merge.Draft.PolicyFiles = slices.DeleteFunc(slices.Clone(facts.Policy.Paths), unchanged)
	}
	merge.Draft.Group, err = l.groupRecord(ctx, view.Repo, pull)
	return merge, err
}

// groupRecord is what was known of the merge queue's commit that a pull request merged as; nil if it was not queued.
func (l *Loader) groupRecord(ctx context.Context, repo store.RepoState, pull fact.Pull) (*fact.GroupRecord, error) {
	if pull.MergeCommit == "" {
		return nil, nil
	}
	commit, group, err := l.commit(ctx, repo, pull.MergeCommit)
	if err != nil || group == nil || commit.Policy == nil {
		return nil, err
	}
	progress, err := l.store.Progress(ctx, store.CommitKey(repo.ID, pull.MergeCommit))
	seen := report.Freeze(&gate.Verdict{Evidence: decide.GroupEvidence(commit, pull.Author)}).Evidence
	// The same commit is now the branch's tip, where CI may have begun again.
	late := func(each gate.Evidence) bool { return !each.At.Before(record.Deadline(pull.MergedAt.Time())) }
	return &fact.GroupRecord{
		Commit: pull.MergeCommit, Check: progress.Checks.Enforced.Outcome, Evidence: slices.DeleteFunc(seen, late),
	}, err
}

// GatedBranch is the protected branch that the pull request aims at, unless that is the default one.
func (c *Case) GatedBranch() string {
	if c.Facts.Reading == nil {
		return ""
	}
	reading := c.Facts.Reading.Pulls[c.Facts.Pull.Number]
	if !reading.Protected || reading.Target == c.Facts.Repo.DefaultBranch {
		return ""
	}
	return reading.Target
}

// Hold is what keeps the pull request from merging, for the record's account of time held.
func (c *Case) Hold() fact.Hold {
	if c.Facts.Pull.Draft || c.Decision.Preview != nil {
		return ""
	}
	return record.HoldOf(&c.Decision.Verdict)
}
