package decide

import (
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline"
	"github.com/madebook/madebook/pipeline/command"
)

// A workflow can post check runs with its token, as test reporters do. GitHub files such a report under one of the
// commit's workflow runs, often not the one that posted it. So a report belongs to the commit, and shares nothing of
// that run's fate. Only its lack of steps tells it from a job, and steps are read only where the difference matters.

// detachReports takes the reports out of the workflow runs that they are filed under.
func (c *checkRuns) detachReports() {
	type posting struct {
		suite int64
		name  string
	}
	failedWithSteps := map[*workflowRun]bool{}
	firstPosted := map[posting]int64{}
	for _, job := range c.jobs {
		if job.Steps == fact.NoSteps {
			firstPosted[posting{job.Suite, job.Name}] = job.ID
		}
		if job.failed() && job.Title == "" && job.Steps != fact.NoSteps {
			failedWithSteps[job.run] = true
		}
	}
	var reports []*job
	for _, job := range c.jobs {
		first, posted := firstPosted[posting{job.Suite, job.Name}]
		followsReport := posted && job.ID >= first && job.run != nil && job.ran()
		if !followsReport && !c.mayBeReport(job) {
			continue
		}
		c.mayBeReports = append(c.mayBeReports, job)
		// A job that no runner would take has no steps either, but it does fail its run.
		neverStarted := job.Title == "" && job.failed() && job.run.Conclusion.Failed() && !failedWithSteps[job.run]
		known := job.Steps == fact.NoSteps && !neverStarted
		looksLikeReport := job.Title != "" && job.run.discounted()
		likely := followsReport || looksLikeReport
		presumed := job.Steps == fact.StepsUnknown && likely
		if known || presumed {
			reports = append(reports, job)
		}
	}
	for _, report := range reports {
		report.run, report.filedUnder = nil, report.run
	}
}

// discounted reports whether the run's jobs may count for less than the commit's reports do.
func (r *workflowRun) discounted() bool {
	return !r.role.CanProve || r.ignored || len(r.newer) > 0 || r.Conclusion == fact.Cancelled
}

// mayBeReport reports whether a check run could be a report, and the verdict could depend on that.
func (c *checkRuns) mayBeReport(j *job) bool {
	switch {
	case j.run == nil, j.skipped(), j.cancelled():
		return false
	case j.Title != "":
		return true
	default:
		return !j.unfinished() && j.run.discounted() && !c.hasRerunIn(j.run, j)
	}
}

// hasRerunIn reports whether a job of the same name has run since, in a newer twin of run.
func (c *checkRuns) hasRerunIn(run *workflowRun, old *job) bool {
	return len(run.newer) > 0 && slices.ContainsFunc(c.jobs, func(j *job) bool {
		return j.Name == old.Name && j.ran() && slices.Contains(run.newer, j.run)
	})
}

// hasRerunOf reports whether what looks like a report was a job after all: one that never started, and has run since.
func (c *checkRuns) hasRerunOf(report *job) bool {
	again := report.filedUnder.jobNamed(report.Name)
	return report.Title == "" && again != nil && again.ID > report.ID && again.ran()
}

// reportRole is the most that any run which could have posted a report can do.
func (c *checkRuns) reportRole() classify.RunRole {
	var role classify.RunRole
	for _, run := range c.runs {
		if run.role.CanProve {
			return run.role
		}
		if !role.CanFail {
			role = run.role
		}
	}
	return role
}

// doubtReport says why a report of tests proves nothing, or is nil. That is so where the definitions show that no job
// which can prove has run tests on the change: the report is then of a run started by hand, or of other code.
func (r *recorder) doubtReport(report *job, checks *checkRuns) *gate.Reason {
	if !slices.ContainsFunc(classify.Name("", report.Name, r.rules.Checks.Kinds).Kinds, gate.Kind.IsTest) {
		return nil
	}
	if r.testsRan == nil {
		r.testsRan = new(slices.ContainsFunc(checks.jobs, r.mayHaveTested))
	}
	if *r.testsRan {
		return nil
	}
	return gate.Because(gate.ReportOfNoTests)
}

func (r *recorder) mayHaveTested(j *job) bool {
	if j.run == nil || !j.run.role.CanProve || j.skipped() {
		return false
	}
	// A job that goes on after failed tests leaves the verdict to its report.
	goesOn := func(lost pipeline.Proof) bool {
		return lost.Kind.IsTest() && lost.Flaw != command.OtherCode && lost.Flaw != command.SwitchedOff
	}
	found := r.analyse(j, nil)
	return found.Unfollowed || slices.ContainsFunc(found.Kinds, gate.Kind.IsTest) || slices.ContainsFunc(found.Lost, goesOn)
}

// stepsQuestion is what a read must find out about the check runs that may be reports.
type stepsQuestion struct {
	nodeIDs []string
	// unanswered is set when the last read did not say, and urgent when the answer could lift a failure.
	unanswered, urgent bool
}

func (c *checkRuns) stepsQuestion() stepsQuestion {
	var question stepsQuestion
	for _, job := range c.mayBeReports {
		if job.Deleted || job.unfinished() {
			continue
		}
		if job.NodeID != "" {
			question.nodeIDs = append(question.nodeIDs, job.NodeID)
		}
		if job.Steps == fact.StepsUnknown {
			standingFailure := job.Title != "" && job.failed() && !job.replaced
			question.unanswered, question.urgent = true, question.urgent || standingFailure
		}
	}
	return question
}

// addTo has the next read ask the question, and has one made if the verdict should not be published without it.
func (q stepsQuestion) addTo(decision *Decision) {
	decision.Questions.Add(fact.Questions{Steps: q.nodeIDs})
	if q.unanswered && decision.Verdict.Passes() {
		decision.Incomplete = true
	}
	decision.Incomplete = decision.Incomplete || q.urgent
}
