package reconcile

import (
	"context"
	"errors"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// missionResults brings the missions at the commit up to date, and freezes the record of one that has merged.
func (c *commitRun) missionResults(ctx context.Context) ([]store.MissionResult, error) {
	var results []store.MissionResult
	for _, open := range c.view.Open {
		mission, summary := open.Facts.Mission, open.Summary(c.checks)
		if mission.ID == "" || summary == mission.Summary && !c.wrote && c.checks == c.progress.Checks {
			continue
		}
		result := store.MissionResult{ID: mission.ID, Repo: mission.Repo, Number: mission.Number, Commit: c.sha, Summary: summary}
		if c.wrote || summary != mission.Summary {
			result.Decided = c.decided(open)
		}
		if result.Decided != nil || summary != mission.Summary {
			results = append(results, result)
		}
	}
	for _, pull := range c.view.Ended {
		mission, err := c.store.PullMission(ctx, c.job.Repo, pull.Number)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return results, err
		}
		summary := mission.Summary
		if summary.State, summary.Attention = decide.State(mission, pull, false), (gate.Attention{}); err != nil || summary == mission.Summary {
			continue
		}
		result := store.MissionResult{ID: mission.ID, Repo: mission.Repo, Number: mission.Number, Commit: c.sha, Summary: summary}
		if pull.State == fact.Merged {
			if unheard := c.unheard[pull.Number]; unheard != nil && c.writeInDoubt() {
				// The record is for good, so it waits until GitHub has said whether the check passed.
				continue
			} else if unheard != nil && c.checks.Enforced.Outcome == gate.Success {
				result.Decided = c.decided(unheard)
			}
			result.Merge = &fact.MergeRecord{
				Mission: mission.ID, Repository: c.view.Repo.FullName(), PullRequest: pull.Number, Title: pull.Title, Author: pull.Author,
				Base: pull.BaseRef, Head: pull.Head, MergeCommit: pull.MergeCommit, MergedBy: pull.MergedBy, MergedAt: pull.MergedAt.Time(),
			}
		}
		results = append(results, result)
	}
	return results, nil
}

// decided is a verdict with its check as published; nil if there is none. A green check must be known to have landed, on a verdict that passed.
func (c *commitRun) decided(each *loader.Case) *fact.Decided {
	check, decision := each.Check(c.checks), &each.Decision
	if check.Outcome == "" || check.Outcome == gate.Success && (check.WriteUnknown || !decision.Verdict.Passes()) {
		return nil
	}
	return &fact.Decided{
		Commit: c.sha, Since: check.Since, Verdict: report.Freeze(&decision.Verdict), Check: check.Outcome,
		Preview: decision.Preview, Contract: decision.Contract.Clauses, Policies: policiesUsed(c.view.Repo.Policies),
	}
}

// findUnheard decides again what a run that died, or got no answer, may have published. A merge often follows that at once.
// It comes before any read, which would replace the facts that the verdict rested on.
func (c *commitRun) findUnheard(ctx context.Context) error {
	if was := c.checks.Enforced; !was.WriteUnknown && (c.progress.WriteUnknown == 0 || was.Outcome == gate.Success) {
		return nil
	}
	pulls, err := c.store.PullsAt(ctx, c.job.Repo, c.sha)
	if err != nil {
		return err
	}
	c.unheard = map[int]*loader.Case{}
	for _, pull := range pulls {
		each, err := c.reader.PullAt(ctx, c.view.Commit, pull)
		if err != nil {
			return err
		}
		if each.Decision.Preview == "" && each.Decision.Verdict.Passes() {
			c.unheard[pull.Number] = each
		}
	}
	return nil
}

// writeInDoubt reports whether a read is still to come that will say what an earlier write did.
func (c *commitRun) writeInDoubt() bool {
	return c.progress.WriteUnknown > c.last.asked.WriteUnknown || c.checks.Enforced.WriteUnknown && !c.checks.SecondLookAt.IsZero()
}

func policiesUsed(policies fact.Policies) []fact.PolicyUsed {
	var used []fact.PolicyUsed
	for _, file := range policies.Organisation.Files {
		used = append(used, fact.PolicyUsed{Layer: gate.Organisation, Commit: policies.Organisation.Commit, File: file})
	}
	for _, file := range policies.Repository.Files {
		used = append(used, fact.PolicyUsed{Layer: gate.Repository, Commit: policies.Repository.Commit, File: file})
	}
	return used
}

// runMission decides a mission that has no pull request, and so no check.
func (r *Reconciler) runMission(ctx context.Context, job queue.Job, id fact.MissionID, wants queue.Pending) (*store.GateResult, error) {
	for read := wants.Refresh+wants.Resync > 0; ; read = false {
		mission, err := r.store.Mission(ctx, id)
		if errors.Is(err, store.ErrNotFound) || mission.Number > 0 || mission.State.Ended() {
			return &store.GateResult{}, nil
		} else if err != nil {
			return nil, err
		}
		repo, err := r.store.Repo(ctx, job.Repo)
		if err != nil || !repo.Active {
			return nil, err
		}
		if read {
			if err := r.reader.ReadBranch(githost.WithPriority(ctx, job.Priority), repo, mission); err != nil {
				return nil, err
			}
			continue
		}
		current, err := r.reader.Mission(ctx, repo, mission)
		if err != nil {
			return nil, err
		}
		result := store.MissionResult{ID: id, Repo: job.Repo, Commit: mission.Commit, Summary: current.Summary(fact.Checks{})}
		return &store.GateResult{Live: true, Missions: []store.MissionResult{result}}, nil
	}
}
