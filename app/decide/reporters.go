package decide

import (
	"math"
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
func (c *checkRuns) detachReports(definitions Definitions) {
	type posting struct {
		suite int64
		name  string
	}
	failedWithSteps := map[*workflowRun]bool{}
	firstPosted := map[posting]int64{}
	firstAside := int64(math.MaxInt64)
	for _, job := range c.jobs {
		if job.run != nil && job.run.aside() {
			firstAside = job.ID
		}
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
		if !followsReport && !c.mayBeReport(job, job.ID > firstAside, definitions) {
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
	for _, report := range reports {
		if report.ID > firstAside {
			report.postedAside = c.posterAside(report)
		}
	}
}

// aside reports whether the run cannot prove, and yet runs the repository's own workflows, which may post reports.
func (r *workflowRun) aside() bool {
	return r.role.Origin == classify.StartedByHand || r.role.Origin == classify.StartedBySchedule
}

// posterAside says what started a run aside that may have posted a report; it is empty if none did. GitHub does not
// say who posted one, so that is any such run with a job going on at the time. Or it is the last to have run to its end,
// since a reporter may be a workflow of its own, which that end starts.
func (c *checkRuns) posterAside(report *job) classify.RunOrigin {
	posted, lastEnd := report.MovedAt(), fact.Second(-1)
	var origin classify.RunOrigin
	for _, j := range c.jobs {
		if j.run == nil || j.ID > report.ID || j.skipped() {
			continue
		}
		ended, goingOn := j.CompletedAt, j.unfinished() || j.CompletedAt > posted
		if goingOn {
			ended = posted
		}
		couldPost := j.run.aside() || j.run.role.CanProve
		cancelled := j.run.Conclusion == fact.Cancelled
		switch {
		case goingOn && j.run.aside():
			return j.run.role.Origin
		case couldPost && !cancelled && ended > lastEnd:
			origin, lastEnd = j.run.role.Origin, ended
		}
	}
	return origin
}

// discounted reports whether the run's jobs may count for less than the commit's reports do.
func (r *workflowRun) discounted() bool {
	return !r.role.CanProve || r.ignored || len(r.newer) > 0 || r.Conclusion == fact.Cancelled
}

// mayBeReport reports whether a check run could be a report, and the verdict could depend on that.
// afterAside is set if a run aside had a job before it.
func (c *checkRuns) mayBeReport(j *job, afterAside bool, definitions Definitions) bool {
	switch {
	case j.run == nil, j.skipped(), j.cancelled():
		return false
	case j.Title != "", c.hasReportAfter(j):
		return true
	case j.unfinished(), c.hasRerunIn(j.run, j):
		return false
	case j.run.discounted(), afterAside:
		return true
	case j.failed():
		// Taken for a job, it would get that job's kind, or its leave to fail.
		return !slices.ContainsFunc(c.jobs, func(later *job) bool { return later.run == j.run && later.Name == j.Name && later.ID > j.ID })
	default:
		return definitions.ranBy(j.run.Trigger).Lacks(j.check())
	}
}

// hasReportAfter reports whether a report has since been filed under a failure's name, and beside it. That replaces
// the failure if it was a report too, and not if it was a job.
func (c *checkRuns) hasReportAfter(old *job) bool {
	return old.failed() && slices.ContainsFunc(c.jobs, func(later *job) bool {
		return later.ID > old.ID && later.Steps == fact.NoSteps && later.Suite == old.Suite && later.Name == old.Name
	})
}

// hasRerunIn reports whether a job of the same name has run since, in a newer twin of run.
func (c *checkRuns) hasRerunIn(run *workflowRun, old *job) bool {
	return len(run.newer) > 0 && slices.ContainsFunc(c.jobs, func(j *job) bool {
		return j.Name == old.Name && j.ran() && slices.Contains(run.newer, j.run)
	})
}

// outranked reports whether a report from a run aside has been followed by one that can prove.
func (c *checkRuns) outranked(report *job) bool {
	return report.postedAside != "" && slices.ContainsFunc(c.jobs, func(later *job) bool {
		return later.filedUnder != nil && later.postedAside == "" && later.Name == report.Name && later.ID > report.ID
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

// doubtReport says why a report proves nothing, or is nil. A run aside may have posted it. Or it is of tests, and the
// definitions show that no job which can prove has run any on the change.
func (r *recorder) doubtReport(report *job, checks *checkRuns) *gate.Reason {
	if report.postedAside != "" {
		return &gate.Reason{Code: gate.ReportOfRunAside, Name: string(report.postedAside)}
	}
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
			likelyReport := job.Title != "" || c.hasReportAfter(job)
			standingFailure := likelyReport && job.failed() && !job.replaced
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
