package decide

import (
	"slices"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline"
)

// registersWithin is how long GitHub usually takes to register a run. A workflow that is due and takes longer
// may be disabled, which only a call of its own can tell.
const registersWithin = 5 * time.Second

// expectations work out from the definitions what CI is still to come on a commit.
type expectations struct {
	ciResults
	change pipeline.Change
	// pushedAt is when the commit became the head.
	pushedAt, now time.Time

	// record has the commit's evidence, and all that is waited for.
	record gate.Record
	// noTestsDue is what gate.Case calls BaseRunsNoTests.
	noTestsDue bool
}

func (c ciResults) expect(commit *Commit, change pipeline.Change, pushedAt fact.Second) *expectations {
	e := &expectations{ciResults: c, change: change, pushedAt: pushedAt.Time(), now: commit.Now}
	e.record = gate.Record{Evidence: c.evidence, HasJob: c.definitions.hasJob, PushedAt: e.pushedAt, Now: e.now}
	if c.actionsIsCI {
		e.record.Workflows = c.unfinishedWorkflows()
		if commit.Policy.enforced().requiresWorkflow {
			e.record.WholeRuns = c.checks.wholeRuns(c.provenance)
		}
	}
	if !c.definitions.loaded() {
		return e
	}
	others := e.otherCI(commit.CI.Statuses)
	if c.actionsIsCI {
		due := e.due()
		e.record.Workflows, e.record.Outlook = append(e.record.Workflows, e.unstarted(due)...), e.outlook(due, others)
	}
	e.record.Workflows, e.noTestsDue = append(e.record.Workflows, others.waits...), e.baseRunsNoTests(others)
	if e.record.Outlook == nil {
		e.record.UnforeseenUntil = e.pushedAt.Add(e.unforeseenWithin(others))
	}
	if change.MergeGroup && len(e.record.Workflows) > 0 {
		// Giving up throws a group out of its queue, so it waits for any report that a workflow may yet post.
		e.record.Outlook = nil
	}
	return e
}

// unforeseenWithin is how long CI that is not understood gets to start. The longer wait is for a repository that has
// CI, of which nothing has been heard on this commit.
func (e *expectations) unforeseenWithin(others otherCI) time.Duration {
	hasCI := others.unexplained || others.active || len(e.definitions.Merged.Workflows) > 0
	if hasCI && !e.record.CIStarted() {
		return gate.BuildAloneAfter
	}
	return registersWithin
}

// pipelineChange is what decides which workflows a pull request starts.
func (f *Facts) pipelineChange(target string) pipeline.Change {
	pull := f.Pull
	return pipeline.Change{
		Repository: f.Repo.FullName(), Base: target, Head: pull.HeadRef, Author: pull.Author.Login, Fork: pull.Fork, Draft: pull.Draft,
		PushedLater: slices.ContainsFunc(pull.Pushes, func(push fact.Push) bool { return push.After == pull.Head && push.Before != "" }),
		Commits:     f.Diff.Size.Commits, Paths: f.Diff.Paths, MorePaths: f.Diff.PathsCapped,
	}
}

// due lists the runs that the change starts, each by the definitions that GitHub takes it from.
func (e *expectations) due() []pipeline.DueWorkflow {
	d := e.definitions
	var due []pipeline.DueWorkflow
	sources := []*pipeline.Analysis{d.Merged, d.ranBy(pipeline.PullRequestTarget), d.Head}
	for i, analysis := range sources {
		if slices.Contains(sources[:i], analysis) {
			continue
		}
		for _, workflow := range e.dueIn(analysis, e.change) {
			if d.ranBy(workflow.Event) == analysis {
				due = append(due, workflow)
			}
		}
	}
	return due
}

func (e *expectations) dueIn(analysis *pipeline.Analysis, change pipeline.Change) []pipeline.DueWorkflow {
	return e.counting(analysis.Due(change, e.rules.Checks.Kinds))
}

// counting leaves out the workflows that are disabled or ignored, and the jobs that count for nothing.
func (e *expectations) counting(workflows []pipeline.DueWorkflow) []pipeline.DueWorkflow {
	var due []pipeline.DueWorkflow
	for _, workflow := range workflows {
		disabled := e.known.Disabled != nil && slices.Contains(e.known.Disabled.Paths, workflow.Path)
		if !disabled && !e.ignores("", workflow.Name) {
			isIgnored := func(job pipeline.DueJob) bool { return e.countsForNothing(job, workflow.Name) }
			workflow.Jobs = slices.DeleteFunc(workflow.Jobs, isIgnored)
			due = append(due, workflow)
		}
	}
	return due
}

func (r *recorder) countsForNothing(job pipeline.DueJob, workflow string) bool {
	return job.AllowedToFail || r.ignores(job.Name.String(), workflow)
}

// expected is never nil, which would mean that the jobs are not known.
func (r *recorder) expected(jobs []pipeline.DueJob, workflow string) []gate.ExpectedJob {
	expected := make([]gate.ExpectedJob, 0, len(jobs))
	for _, job := range jobs {
		if r.countsForNothing(job, workflow) {
			continue
		}
		next := gate.ExpectedJob{Kinds: job.Kinds}
		if job.Name.IsExact() {
			next.Name = job.Name.String()
			next.Label = classify.Label(workflow, next.Name)
		} else if job.Unfollowed {
			// Its name will decide what it proves, and is not known yet.
			next.Kinds = gate.Kinds()
		}
		expected = append(expected, next)
		if job.PostsReport {
			expected = append(expected, gate.ExpectedJob{Kinds: []gate.Kind{gate.UnitTest, gate.IntegrationTest, gate.Browser}})
		}
	}
	return expected
}

// hasRun reports whether a workflow that is due has a run that passes the test. Any run stands for that of a push,
// which belongs to whichever branch the commit was first pushed to.
func (e *expectations) hasRun(due pipeline.DueWorkflow, test func(*workflowRun) bool) bool {
	return slices.ContainsFunc(e.checks.runs, func(run *workflowRun) bool {
		standsForPush := due.Event == pipeline.Push && run.role.CanProve
		sameEvent := run.Trigger == due.Event || standsForPush
		return run.isOf(due) && sameEvent && test(run)
	})
}

func (r *workflowRun) isOf(due pipeline.DueWorkflow) bool {
	if r.Path == "" {
		return r.Name == due.Name
	}
	return r.Path == due.Path
}

// unstarted lists the workflows to wait for that GitHub has not registered.
func (e *expectations) unstarted(due []pipeline.DueWorkflow) []gate.Workflow {
	var workflows []gate.Workflow
	for _, each := range due {
		workflow := gate.Workflow{Name: each.Name, Path: each.Path, Jobs: e.expected(each.Jobs, each.Name)}
		started := e.hasRun(each, func(*workflowRun) bool { return true })
		// The check shows any other run's jobs, so the name alone would seem to contradict it.
		switch {
		case started:
			workflow.Name, workflow.Jobs = workflow.Name+" once ready for review", e.expected(e.skippedAsDraft(each), each.Name)
		case slices.ContainsFunc(e.checks.runs, func(run *workflowRun) bool { return run.isOf(each) }):
			workflow.Name += " on " + each.Event
		}
		if len(workflow.Jobs) == 0 {
			continue
		}
		workflows = e.awaitStart(workflows, workflow, each.Certain)
	}
	return workflows
}

// skippedAsDraft lists the jobs of a workflow that has ended which are still owed: a draft skips them, and none has
// run since the pull request stopped being one. One that checks nothing, such as a preview, is not worth a push.
func (e *expectations) skippedAsDraft(due pipeline.DueWorkflow) []pipeline.DueJob {
	skippedAny := e.hasRun(due, func(run *workflowRun) bool { return run.hasJob((*job).skipped) })
	if e.change.Draft || !skippedAny || e.hasRun(due, func(run *workflowRun) bool { return run.awaited }) {
		return nil
	}
	draft := e.change
	draft.Draft = true
	dueForDraft := map[*pipeline.Job]bool{}
	for _, workflow := range e.dueIn(e.definitions.ranBy(due.Event), draft) {
		for _, each := range workflow.Jobs {
			dueForDraft[each.Job] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(due.Jobs), func(owed pipeline.DueJob) bool {
		dispensable := !due.StartsWhenReady && slices.Equal(owed.Kinds, []gate.Kind{gate.Build})
		return !owed.Certain || dispensable || dueForDraft[owed.Job] || slices.ContainsFunc(e.checks.jobs, func(j *job) bool {
			return j.run != nil && j.run.isOf(due) && j.run.role.CanProve && j.ran() && e.definitions.ranBy(due.Event).MayBe(j.check(), owed.Job)
		})
	})
}

// awaitStart adds a wait, which for CI that may not start at all lasts only a short while.
func (e *expectations) awaitStart(workflows []gate.Workflow, workflow gate.Workflow, certain bool) []gate.Workflow {
	workflow.Due, workflow.Awaited = true, true
	if !certain {
		if workflow.Until = e.pushedAt.Add(gate.BuildAloneAfter); !e.now.Before(workflow.Until) {
			return workflows
		}
	}
	return append(workflows, workflow)
}

// hasCertainJob leaves out a workflow that GitHub refused to start, since no author can mend that.
func (e *expectations) hasCertainJob(due []pipeline.DueWorkflow) bool {
	isCertain := func(job pipeline.DueJob) bool { return job.Certain }
	return slices.ContainsFunc(due, func(workflow pipeline.DueWorkflow) bool {
		return workflow.Certain && slices.ContainsFunc(workflow.Jobs, isCertain) && !e.hasRun(workflow, (*workflowRun).refused)
	})
}

// outlook is nil unless the definitions explain all of the repository's CI.
func (e *expectations) outlook(due []pipeline.DueWorkflow, others otherCI) *gate.Outlook {
	d := e.definitions
	deletesAll := d.Base.Understood() && len(d.Merged.Workflows) == 0
	understood := d.Merged.Understood() || deletesAll
	if !understood || others.unexplained || others.active {
		return nil
	}
	outlook := &gate.Outlook{NoneDue: !e.hasCertainJob(due), Undefined: others.undefined}
	if d.Base != d.Merged {
		// A change cannot shed its checks by editing them away.
		onBase := e.dueIn(d.Base, e.change)
		outlook.NoneDue = outlook.NoneDue && !e.hasCertainJob(onBase)
		for _, workflow := range onBase {
			outlook.OnBase = append(outlook.OnBase, gate.Workflow{Path: workflow.Path, Jobs: e.expected(workflow.Jobs, workflow.Name)})
		}
	}
	for _, workflow := range d.Merged.Workflows {
		if slices.ContainsFunc(due, func(each pipeline.DueWorkflow) bool { return each.Path == workflow.Path }) {
			continue
		}
		if jobs, known := d.Merged.Remaining(workflow.Path, "", nil, nil, e.rules.Checks.Kinds); known {
			notDue := gate.Workflow{Name: workflow.Name, Path: workflow.Path, Jobs: e.expected(jobs, workflow.Name)}
			outlook.NotDue = append(outlook.NotDue, notDue)
		}
	}
	return outlook
}

// baseRunsNoTests reports whether the base branch's CI is understood, and would run no unit tests for this change
// once it is ready for review, not even at somebody's request.
func (e *expectations) baseRunsNoTests(others otherCI) bool {
	base := e.definitions.Base
	if !base.Understood() || others.mayTest {
		return false
	}
	ready := e.change
	ready.Draft = false
	runsTests := func(job pipeline.DueJob) bool { return slices.Contains(job.Kinds, gate.UnitTest) }
	// Labels and reviews mostly start bots, so there only what is seen to be a test counts.
	for _, workflow := range e.counting(base.OnRequest(ready, e.rules.Checks.Kinds)) {
		if slices.ContainsFunc(workflow.Jobs, runsTests) {
			return false
		}
	}
	for _, workflow := range e.dueIn(base, ready) {
		for _, job := range workflow.Jobs {
			check := pipeline.Check{WorkflowPath: workflow.Path, Workflow: workflow.Name, Name: job.Name.String(), Event: workflow.Event}
			if job.MayHideTests || runsTests(job) || base.Classify(check, e.rules.Checks.Kinds).RunsInVain(gate.UnitTest) {
				return false
			}
		}
	}
	return true
}

// ask adds what a read must find out about CI, and has one made if the verdict may change with the answer.
func (e *expectations) ask(decision *Decision) {
	if e.actionsIsCI {
		e.checks.stepsQuestion().addTo(decision)
	}
	switch {
	case askForSteps(decision, e.unread), !e.definitions.loaded():
		decision.Incomplete = true
	case decision.Verdict.Outcome != gate.Failure:
		e.askAboutWaits(decision)
	}
}

// askAboutWaits asks what would end a wait that rests on a guess. Each answer costs a call, so it is asked for
// only once a requirement has nothing else to wait for.
func (e *expectations) askAboutWaits(decision *Decision) {
	verdict := &decision.Verdict
	var guessing, late bool
	for _, requirement := range verdict.Requirements {
		if !requirement.IsCI() || requirement.State == gate.StateSatisfied || requirement.State == gate.StateFailed {
			continue
		}
		running := slices.ContainsFunc(requirement.Evidence, func(e gate.Evidence) bool { return e.CanShut() && e.Status == gate.NotRun })
		workflows := requirement.WorkflowsFor(e.record.Workflows)
		switch {
		case running, slices.ContainsFunc(workflows, func(w gate.Workflow) bool { return !w.Due }):
		case slices.ContainsFunc(workflows, func(w gate.Workflow) bool { return !w.Service }):
			late = true
		default:
			guessing = true
		}
	}
	understood := e.definitions.Merged.Understood() || e.definitions.Base.Understood()
	hasServices := len(e.definitions.Merged.Services) > 0
	// Where no CI need run, it also matters whether the repository has any.
	mayHaveNone := slices.ContainsFunc(verdict.Enforced(gate.StatePending), func(r gate.Requirement) bool { return r.Need == gate.NeedNoFailures })
	canTell := understood || hasServices || mayHaveNone
	questions := fact.Questions{RecentCI: guessing && canTell && e.known.Recent == nil}
	if lateFrom := e.pushedAt.Add(registersWithin); late && e.known.Disabled == nil {
		if questions.DisabledWorkflows = !e.now.Before(lateFrom); !questions.DisabledWorkflows {
			verdict.RecheckBy(lateFrom)
		}
	}
	decision.Questions.Add(questions)
	decision.Incomplete = decision.Incomplete || questions.RecentCI || questions.DisabledWorkflows
}
