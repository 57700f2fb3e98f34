package reconcile

import (
	"context"
	"errors"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// missionResults brings the missions at the commit up to date, and freezes the record of one that has merged.
func (c *run) missionResults(ctx context.Context) ([]store.MissionResult, error) {
	var results []store.MissionResult
	wrote := c.written[enforced] || c.written[preview]
	for _, open := range c.view.Open {
		mission := open.Facts.Mission
		result := c.resultOf(mission, open.Summary(c.checks))
		result.Hold = open.Hold()
		changed := result.Summary != mission.Summary
		if wrote || changed {
			result.Decided, result.GatedBranch = c.decided(open), open.GatedBranch()
		}
		worthSaving := changed || result.Decided != nil
		if worthSaving && mission.ID != "" {
			results = append(results, result)
		}
	}
	for _, pull := range c.view.Ended {
		mission, err := c.store.PullMission(ctx, c.job.Repo, pull.Number)
		if errors.Is(err, store.ErrNotFound) {
			continue
		} else if err != nil {
			return results, err
		}
		result, ready := c.endedResult(mission, pull)
		if !ready {
			continue
		}
		if pull.State == fact.Merged {
			if result.Merge, err = c.loader.Merge(ctx, c.view, pull); err != nil {
				return results, err
			}
		}
		results = append(results, result)
	}
	return results, nil
}

func (c *run) resultOf(mission fact.Mission, summary fact.Summary) store.MissionResult {
	return store.MissionResult{ID: mission.ID, Repo: mission.Repo, Number: mission.Number, Commit: c.sha, Summary: summary}
}

// endedResult ends the mission of a pull request that closed or merged. It reports false if there is nothing to save yet.
func (c *run) endedResult(mission fact.Mission, pull fact.Pull) (store.MissionResult, bool) {
	result := c.resultOf(mission, mission.Summary)
	result.Summary.State, result.Summary.Attention = decide.State(mission, pull, false), gate.Attention{}
	if changed := result.Summary != mission.Summary; !changed || pull.State != fact.Merged {
		return result, changed
	}
	if passing := c.mayHavePassed[pull.Number]; passing != nil && c.writeUnsettled() {
		// The record is for good, so it waits until GitHub has said whether the check passed.
		return result, false
	} else if passing != nil && c.checks.Enforced.Outcome == gate.Success {
		result.Decided = c.decided(passing)
	}
	return result, true
}

// decided is a verdict with its check as published; nil if there is none.
// A green check must be known to have landed, on a verdict that passed.
func (c *run) decided(each *loader.Case) *fact.Decided {
	check, decision := each.Check(c.checks), &each.Decision
	backed := !check.WriteUnknown && decision.Verdict.Passes()
	unbackedGreen := check.Outcome == gate.Success && !backed
	if check.Outcome == "" || unbackedGreen {
		return nil
	}
	return &fact.Decided{
		Commit: c.sha, Since: check.Since, Verdict: report.Freeze(&decision.Verdict), Check: check.Outcome,
		Preview: report.Say(decision.Preview), Contract: decision.Contract.Clauses, Policies: policiesUsed(c.view.Repo.Policies),
	}
}

// findUnknownPasses decides again what a run that died, or got no answer, may have published. A merge often follows
// that at once. It comes before any read, which would replace the facts that the verdict rested on.
func (c *run) findUnknownPasses(ctx context.Context) error {
	was := c.checks.Enforced
	mayHaveOpened := c.progress.WriteUnknown > 0 && was.Outcome != gate.Success
	if !was.WriteUnknown && !mayHaveOpened {
		return nil
	}
	pulls, err := c.store.PullsAt(ctx, c.job.Repo, c.sha)
	if err != nil {
		return err
	}
	c.mayHavePassed = map[int]*loader.Case{}
	for _, pull := range pulls {
		each, err := c.loader.PullAt(ctx, c.view.Commit, pull)
		if err != nil {
			return err
		}
		if each.Decision.Preview == nil && each.Decision.Verdict.Passes() {
			c.mayHavePassed[pull.Number] = each
		}
	}
	return nil
}

// writeUnsettled reports whether a read is still to come that will say what an earlier write did.
func (c *run) writeUnsettled() bool {
	mayStillLand := c.checks.Enforced.WriteUnknown && !c.checks.RereadAt.IsZero()
	return mayStillLand || c.progress.WriteUnknown > c.last.served.WriteUnknown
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
