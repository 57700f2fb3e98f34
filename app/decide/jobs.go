package decide

import (
	"cmp"
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
)

// job is a check run with what is known about its place among the others.
// One with no Name stands for a workflow run whose jobs do not explain its conclusion.
type job struct {
	fact.Run
	// run is nil outside Actions, for a report, and until the workflow run is known.
	run *workflowRun
	// filedUnder is set for a report: a check run that a workflow posted with its token. See reporters.go.
	filedUnder *workflowRun
	// postedAside is set for a report that may come from a run which cannot prove, to what started that run.
	postedAside classify.RunOrigin
	replaced    bool
	// reruns is how often it has been run again since, within its workflow run.
	reruns int
	// hidesFailure is set for a cancelled re-run of a job whose last result was a failure.
	hidesFailure bool
	// gaveWayTo is the twin whose result counts instead of this cancelled one.
	gaveWayTo *workflowRun
	// ignored is set for a workflow's job that checks.ignore names.
	ignored bool
	// skippedChecks is set for a job that passed with a step skipped that would have proved something.
	skippedChecks bool
}

func (j *job) passed() bool     { return j.Conclusion == fact.Success }
func (j *job) failed() bool     { return j.Conclusion.Failed() }
func (j *job) skipped() bool    { return j.Conclusion == fact.Skipped }
func (j *job) ran() bool        { return !j.skipped() }
func (j *job) cancelled() bool  { return j.Conclusion == fact.Cancelled }
func (j *job) unfinished() bool { return j.Conclusion == fact.Unfinished }

type workflowRun struct {
	fact.Workflow
	role classify.RunRole
	// jobs are those that no re-run within this run replaced.
	jobs []*job
	// newer are the later runs of the same workflow on the same trigger, newest first.
	newer []*workflowRun
	// ignored is set when checks.ignore names the whole workflow.
	ignored bool
	// awaited is set while the gate waits for jobs that it may still add, which is until awaitedUntil if that is set.
	awaited      bool
	awaitedUntil fact.Second
	// remaining are those jobs, where its definition says.
	remaining []gate.ExpectedJob
}

func (r *workflowRun) hasJob(test func(*job) bool) bool { return slices.ContainsFunc(r.jobs, test) }

// jobNamed is nil where the run has no such job.
func (r *workflowRun) jobNamed(name string) *job {
	if at := slices.IndexFunc(r.jobs, func(j *job) bool { return j.Name == name }); at >= 0 {
		return r.jobs[at]
	}
	return nil
}

func (r *workflowRun) failedToStart() bool { return r.Conclusion.Failed() && len(r.jobs) == 0 }

// refused reports whether GitHub would not start a workflow that comes from the default branch,
// which nothing in a pull request can mend.
func (r *workflowRun) refused() bool { return r.Trigger == "pull_request_target" && r.failedToStart() }

// checkRuns are a commit's check runs and workflow runs, each newest first.
type checkRuns struct {
	jobs []*job
	runs []*workflowRun
	// mayBeReports are the jobs for which it matters whether they are reports.
	mayBeReports []*job
}

// sortJobs works out which of a commit's check runs still stand. It goes by ids and
// GitHub's own times, so the order in which the facts arrived plays no part.
func sortJobs(ci fact.CI, now fact.Second, records *recorder) *checkRuns {
	ignores := records.ignores
	all := &checkRuns{runs: workflowRuns(ci.Workflows, ignores), jobs: make([]*job, len(ci.Runs))}
	bySuite := make(map[int64]*workflowRun, len(all.runs))
	for _, run := range all.runs {
		bySuite[run.Suite] = run
	}
	for i, run := range ci.Runs {
		all.jobs[i] = &job{Run: run, run: bySuite[run.Suite]}
	}
	slices.SortFunc(all.jobs, func(a, b *job) int { return cmp.Compare(b.ID, a.ID) })

	all.detachReports(records.definitions)
	for _, job := range all.jobs {
		if job.run != nil {
			job.ignored, job.skippedChecks = ignores(job.Name, job.run.Name), records.skippedItsChecks(job)
		}
	}
	replaceReruns(all.jobs)
	for _, run := range all.runs {
		if run.Awaited() {
			if run.remaining = records.remaining(run, all.runs); run.remaining == nil {
				run.awaitedUntil = run.onlyIgnoredFrom(all.jobs)
			}
			run.awaited = run.awaitedUntil == 0 || now < run.awaitedUntil
		}
		if standIn := run.accountForConclusion(all.jobs); standIn != nil {
			all.jobs = append(all.jobs, standIn)
		}
	}
	all.replaceOlderRuns()
	all.giveWayToTwins(records)
	return all
}

func workflowRuns(workflows []fact.Workflow, ignores func(job, workflow string) bool) []*workflowRun {
	runs := make([]*workflowRun, len(workflows))
	for i, workflow := range workflows {
		runs[i] = &workflowRun{Workflow: workflow, role: workflow.Role(), ignored: ignores("", workflow.Name)}
	}
	slices.SortFunc(runs, func(a, b *workflowRun) int { return cmp.Compare(b.ID, a.ID) })
	type series struct {
		definition int64
		trigger    string
	}
	seen := map[series][]*workflowRun{}
	for _, run := range runs {
		key := series{run.Definition, run.Trigger}
		run.newer = seen[key]
		seen[key] = append(seen[key], run)
	}
	return runs
}

// replaceReruns keeps the newest check run of each name: of each workflow run's jobs, of the
// commit's reports, and of each other app. jobs is newest first.
func replaceReruns(jobs []*job) {
	type slot struct {
		app, name string
		suite     int64
		// aside keeps a report from a run that cannot prove from replacing one that can.
		aside bool
	}
	lastStart := make(map[slot]fact.Second, len(jobs))
	reruns := map[slot]int{}
	// cancelled holds the standing jobs that were cancelled, until an earlier attempt with a result is met.
	cancelled := map[slot]*job{}
	for _, job := range jobs {
		key := slot{app: job.App, name: job.Name, aside: job.postedAside != ""}
		if job.App == fact.ActionsApp && job.filedUnder == nil {
			key.suite = job.Suite
		}
		started, repeated := lastStart[key]
		lastStart[key] = max(started, job.StartedAt)
		// Two jobs of one workflow can share a name. One that began before this ended is no re-run of it.
		overlaps := started != 0 && started < job.CompletedAt
		sideBySide := job.App == fact.ActionsApp && job.failed() && overlaps
		job.replaced = repeated && !sideBySide
		if !repeated && job.cancelled() {
			cancelled[key] = job
		} else if rerun := cancelled[key]; rerun != nil && !job.cancelled() {
			rerun.hidesFailure = job.failed()
			delete(cancelled, key)
		}
		if job.replaced {
			reruns[key]++
			job.reruns = reruns[key]
		} else if job.run != nil {
			job.run.jobs = append(job.run.jobs, job)
		}
	}
}

// nextJobWithin is how long GitHub gets to create the jobs that waited for one that has ended, in a run whose
// definition is not known.
const nextJobWithin fact.Second = 5

// onlyIgnoredFrom is the moment from which an unfinished run is going on only for ignored jobs; zero if it is not.
// It looks at replaced jobs too, so that a namesake cannot hide one that is still running.
func (r *workflowRun) onlyIgnoredFrom(all []*job) fact.Second {
	var began, ended fact.Second
	for _, job := range all {
		if job.run != r {
			continue
		}
		if !job.ignored {
			if job.unfinished() {
				return 0
			}
			ended = max(ended, job.MovedAt())
		}
		startedEarlier := job.StartedAt != 0 && job.StartedAt < began
		if began == 0 || startedEarlier {
			began = job.StartedAt
		}
	}
	from := max(began, ended) + nextJobWithin
	keepsItGoing := func(j *job) bool {
		// One that has just ended still counts, or the gate would shut until the run's own end is heard of.
		outlasts := j.unfinished() || j.CompletedAt >= from
		return j.ignored && outlasts
	}
	if r.hasJob(keepsItGoing) {
		return from
	}
	return 0
}

// accountForConclusion makes sure that a run which went wrong shows in the evidence. Where no standing job
// explains it, a namesake has hidden the job that does, which is restored, or a stand-in is returned.
func (r *workflowRun) accountForConclusion(all []*job) *job {
	if r.Conclusion == fact.Unfinished || r.Conclusion.Benign() {
		return nil
	}
	// A job newer than the conclusion belongs to an attempt that we have not heard of yet.
	if r.hasJob(func(j *job) bool { return j.unfinished() || j.MovedAt() > r.UpdatedAt }) {
		return nil
	}
	explained := r.hasJob(func(j *job) bool { return !j.Conclusion.Benign() })
	for _, hidden := range all {
		if hidden.run != r || !hidden.replaced {
			continue
		}
		bothFailed := hidden.failed() && r.Conclusion.Failed()
		endedLikeRun := hidden.Conclusion == r.Conclusion || bothFailed
		// In a first attempt nothing has been re-run, so no failure can have been put right.
		stillStands := !explained || r.Attempt == 1
		if endedLikeRun && stillStands {
			hidden.replaced, explained = false, true
			r.jobs = append(r.jobs, hidden)
		}
	}
	if explained {
		return nil
	}
	return &job{run: r, Run: fact.Run{
		Suite: r.Suite, App: fact.ActionsApp, Conclusion: r.Conclusion, URL: r.URL, CompletedAt: r.UpdatedAt, Deleted: r.Deleted,
	}}
}
