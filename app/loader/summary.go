package loader

import (
	"fmt"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

// Summary is the case in brief, given what is published on its commit. A verdict
// passes only once the check does, which takes a confirming read.
func (c *Case) Summary(checks fact.Checks) fact.Summary {
	verdict := &c.Decision.Verdict
	// A green write without an answer is on record as if it had landed, so that it gets shut.
	passes := verdict.Passes() && c.Check(checks).Outcome == gate.Success && !c.Check(checks).WriteUnknown
	state := decide.State(c.Facts.Mission, c.Facts.Pull, passes)
	summary := fact.Summary{State: state, Outcome: verdict.Outcome, Headline: report.Title(verdict)}
	summary.Author = c.Facts.Pull.Author.Login
	switch {
	case c.Decision.NotLoaded:
		summary.Headline = "Verifying with GitHub"
		// A request for help needs no verdict, and may be about there being none.
		summary.Attention = report.Attention(summary.State, report.Progress{Help: c.Facts.OpenHelp()}, &gate.Verdict{})
		return summary
	case verdict.Passes() && c.Facts.Pull.Number == 0:
		summary.Outcome, summary.Headline = gate.InProgress, "Waiting for a pull request"
	case c.HeldBy(c.Check(checks)) != 0:
		summary.Outcome = gate.InProgress
		summary.Headline = fmt.Sprintf("Its own evidence is complete, but #%d has the same commit and holds the check",
			c.Check(checks).Number)
	case verdict.Passes() && !passes:
		summary.Outcome, summary.Headline = gate.InProgress, "Its own evidence is complete; the check on its commit has not passed yet"
	}
	summary.Attention = report.Attention(summary.State, c.Progress(c.Check(checks), passes), verdict)
	if summary.Attention.Disposition == gate.Review {
		summary.Reviewers = decide.WaitingFor(c.Facts, verdict)
	}
	return summary
}

// HeldBy is the other pull request whose verdict keeps a check from passing, though this one's passes; 0 for none.
func (c *Case) HeldBy(check fact.Published) int {
	if !c.Decision.Verdict.Passes() || check.Outcome == gate.Success || check.Number == c.Facts.Pull.Number {
		return 0
	}
	return check.Number
}

// Progress is how far the case has come apart from its verdict, given its check and whether that passes.
func (c *Case) Progress(check fact.Published, checkPasses bool) report.Progress {
	facts, inQueue := c.Facts, decide.InQueue(c.Facts, c.Decision)
	opened := facts.Pull.Number != 0
	return report.Progress{
		Pushed: facts.SHA != "", Opened: opened, Draft: facts.Pull.Draft, CheckPasses: checkPasses && opened, HeldBy: c.HeldBy(check),
		Preview: c.Decision.Preview != nil, Help: facts.OpenHelp(), Queued: inQueue.Running, QueueFailure: inQueue.Failure,
	}
}

// Check is the one of a commit's two checks that speaks for the case.
func (c *Case) Check(checks fact.Checks) fact.Published {
	if c.Decision.Preview != nil {
		return checks.Preview
	}
	return checks.Enforced
}
