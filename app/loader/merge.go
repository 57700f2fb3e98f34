package loader

import (
	"context"
	"slices"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

// Merge drafts the record of a pull request that has merged at the view's commit.
func (l *Loader) Merge(ctx context.Context, view *View, pull fact.Pull) (*store.Merge, error) {
	merged, err := l.PullAt(ctx, view.Commit, pull)
	if err != nil {
		return nil, err
	}
	made := fact.Rebuilt
	if announced := pull.Edited; announced && view.Commit.Now.Sub(pull.MergedAt.Time()) < timing.MaxLag {
		made = fact.Frozen
	}
	// An approval or a push just before the merge has not been read yet, nor has what lost webhooks said.
	// The verdict that stood matters more than those, so the record does not wait for a GitHub that fails.
	if merged.Decision.Incomplete || made == fact.Rebuilt {
		if fresh, err := l.Verify(ctx, l.Client(view.Repo), view.Repo.ID, pull.Number, nil); err == nil {
			merged = fresh
		} else {
			zerolog.Ctx(ctx).Warn().Err(err).Msg("could not read a merged pull request; its record holds what was known")
		}
	}
	facts := merged.Facts
	merge := store.NewMerge(view.Repo.Repo, facts.Mission.ID, pull, made)
	if !merged.Decision.NotLoaded {
		merge.Latest = new(report.Freeze(&merged.Decision.Verdict))
	}
	if facts.Policy == nil {
		return merge, nil
	}
	merge.Draft.Agent = facts.AgentName()
	if facts.Diff != nil && !facts.Diff.PathsCapped {
		unchanged := func(path string) bool { return !slices.Contains(facts.Diff.Paths, path) }
		merge.Draft.PolicyFiles = slices.DeleteFunc(slices.Clone(facts.Policy.Paths), unchanged)
	} else if merge.Draft.PolicyFiles, err = l.mergedPolicyFiles(ctx, view.Repo, pull); err != nil {
		zerolog.Ctx(ctx).Warn().Err(err).Msg("could not learn whether a merge changed the policy")
	}
	merge.Draft.Group, err = l.groupRecord(ctx, view.Repo, decide.Member{Pull: pull, Decision: merged.Decision})
	return merge, err
}

// MergedVerdict decides a merged pull request on a fresh read, for its record. It is nil if GitHub cannot be read,
// since a record without evidence is better than a gap.
func (l *Loader) MergedVerdict(ctx context.Context, client *githost.Client, repo fact.RepoID, number int) *gate.Verdict {
	merged, err := l.Verify(ctx, client, repo, number, nil)
	if err != nil || merged.Decision.NotLoaded {
		zerolog.Ctx(ctx).Warn().Err(err).Msg("could not read a merged pull request; its record holds no evidence")
		return nil
	}
	return new(report.Freeze(&merged.Decision.Verdict))
}

// mergedPolicyFiles asks GitHub which policy files a merge changed. It is for one whose whole diff is not known.
func (l *Loader) mergedPolicyFiles(ctx context.Context, repo store.RepoState, pull fact.Pull) ([]string, error) {
	if pull.MergeCommit == "" {
		return nil, nil
	}
	client := l.Client(repo)
	commits, err := client.History(ctx, repo.Repo, string(pull.MergeCommit))
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	// A rebase adds several commits to the branch.
	before := commits[0].Parent
	for _, commit := range commits[1:] {
		if commit.SHA == before && commit.BelongsTo(pull.Number) {
			before = commit.Parent
		}
	}
	return client.ChangedPolicyFiles(ctx, repo.Repo, before, pull.MergeCommit)
}

// groupRecord is what was known of the merge queue's commit that a pull request merged as; nil if it was not queued.
func (l *Loader) groupRecord(ctx context.Context, repo store.RepoState, member decide.Member) (*fact.GroupRecord, error) {
	pull := member.Pull
	if pull.MergeCommit == "" {
		return nil, nil
	}
	commit, stored, err := l.commit(ctx, repo, pull.MergeCommit)
	if err != nil || stored.Group == nil || commit.Policy == nil {
		return nil, err
	}
	progress, err := l.store.Progress(ctx, store.CommitKey(repo.ID, pull.MergeCommit))
	seen := report.Freeze(&gate.Verdict{Evidence: decide.GroupEvidence(commit, pull.Author)}).Evidence
	// The same commit is now the branch's tip, where CI may have begun again.
	late := func(each gate.Evidence) bool { return !each.At.Before(record.Deadline(pull.MergedAt.Time())) }
	// The queue merges the moment that the check passes, which can be before that write is stored.
	check, decision := progress.Checks.Enforced.Outcome, decide.Group(commit, *stored.Group, []decide.Member{member})
	passed := check == gate.Success || decision.Verdict.Passes()
	return &fact.GroupRecord{
		Commit: pull.MergeCommit, Check: check, Shut: !passed, Evidence: slices.DeleteFunc(seen, late),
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
