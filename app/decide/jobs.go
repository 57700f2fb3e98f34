package decide

import (
	"cmp"
	"slices"
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// job is a check run in its place. One with no Name stands for a workflow run that its jobs do not account for.
type job struct {
	fact.Run
	// run is nil outside Actions, and until the workflow run is known.
	run      *workflowRun
	replaced bool
	// reruns is how often it has been run again since, within its workflow run.
	reruns int
	// excuse says why a job that stands counts for nothing.
	excuse *gate.Reason
	// ignored is set for a workflow's job that checks.ignore names.
	ignored bool
}

type workflowRun struct {
	fact.Workflow
	// jobs are those that no re-run within this run replaced.
	jobs     []*job
	replaced bool
	// awaited is set while the gate waits for jobs that it may still add, which is until awaitedUntil if that is set.
	awaited      bool
	awaitedUntil fact.Second
}

// nextJobWithin is how long GitHub gets to create the jobs that waited for one that has ended.
const nextJobWithin fact.Second = 5

func (r *workflowRun) hasJob(test func(*job) bool) bool { return slices.ContainsFunc(r.jobs, test) }

// sortJobs works out which of a commit's check runs still stand. It goes by ids and
// GitHub's own times, so the order in which the facts arrived plays no part.
func sortJobs(ci fact.CI, now fact.Second, ignores func(job, workflow string) bool) ([]*job, []*workflowRun) {
	runs := make([]*workflowRun, len(ci.Workflows))
	bySuite := make(map[int64]*workflowRun, len(ci.Workflows))
	for i, workflow := range ci.Workflows {
		runs[i] = &workflowRun{Workflow: workflow}
		bySuite[workflow.Suite] = runs[i]
	}
	slices.SortFunc(runs, func(a, b *workflowRun) int { return cmp.Compare(b.ID, a.ID) })
	jobs := make([]*job, len(ci.Runs))
	for i, run := range ci.Runs {
		jobs[i] = &job{Run: run, run: bySuite[run.Suite]}
		jobs[i].ignored = jobs[i].run != nil && ignores(run.Name, jobs[i].run.Name)
	}
	slices.SortFunc(jobs, func(a, b *job) int { return cmp.Compare(b.ID, a.ID) })

	replaceReruns(jobs)
	for _, run := range runs {
		if run.Awaited() {
			run.awaitedUntil = run.onlyIgnoredFrom(jobs)
			run.awaited = run.awaitedUntil == 0 || now < run.awaitedUntil
		}
		if standIn := run.accountForConclusion(jobs); standIn != nil {
			jobs = append(jobs, standIn)
		}
	}
	replaceOlderRuns(runs, jobs)
	excuseCancelledTwins(runs, jobs)
	return jobs, runs
}

// replaceReruns keeps the newest job of each name in each suite. jobs is newest first.
func replaceReruns(jobs []*job) {
	type slot struct {
		app, name string
		suite     int64
	}
	lastStart := make(map[slot]fact.Second, len(jobs))
	reruns := map[slot]int{}
	for _, job := range jobs {
		key := slot{app: job.App, name: job.Name}
		if job.App == fact.ActionsApp {
			key.suite = job.Suite
		}
		started, repeated := lastStart[key]
		lastStart[key] = max(started, job.StartedAt)
		// Two jobs of one workflow can share a name. One that began before this ended is no re-run of it.
		sideBySide := job.App == fact.ActionsApp && job.Conclusion.Failed() && started != 0 && started < job.CompletedAt
		job.replaced = repeated && !sideBySide
		if job.replaced {
			reruns[key]++
			job.reruns = reruns[key]
		} else if job.run != nil {
			job.run.jobs = append(job.run.jobs, job)
		}
	}
}

// onlyIgnoredFrom is the moment from which an unfinished run is going on only for ignored jobs; zero if it is not.
// It looks at replaced jobs too, so that a namesake cannot hide one that is still running.
func (r *workflowRun) onlyIgnoredFrom(all []*job) fact.Second {
	var began, ended fact.Second
	for _, job := range all {
		if job.run != r {
			continue
		}
		if !job.ignored {
			if job.Conclusion == fact.Unfinished {
				return 0
			}
			ended = max(ended, job.MovedAt())
		}
		if began == 0 || job.StartedAt != 0 && job.StartedAt < began {
			began = job.StartedAt
		}
	}
	from := max(began, ended) + nextJobWithin
	// One that has just ended still counts, or the gate would shut until the run's own end is heard of.
	if r.hasJob(func(j *job) bool { return j.ignored && (j.Conclusion == fact.Unfinished || j.CompletedAt >= from) }) {
		return from
	}
	return 0
}

// accountForConclusion makes sure that a run which went wrong shows in the evidence. Where no
// standing job explains it, a job that went wrong was shadowed by a namesake, or the run never had the job.
func (r *workflowRun) accountForConclusion(all []*job) *job {
	if r.Conclusion == fact.Unfinished || r.Conclusion.Benign() {
		return nil
	}
	// A job newer than the conclusion belongs to an attempt that we have not heard of yet.
	if r.hasJob(func(j *job) bool { return j.Conclusion == fact.Unfinished || j.MovedAt() > r.UpdatedAt }) {
		return nil
	}
	explained := r.hasJob(func(j *job) bool { return !j.Conclusion.Benign() })
	for _, shadowed := range all {
		// In a first attempt nothing has been re-run, so no failure can have been put right.
		likeRun := shadowed.Conclusion == r.Conclusion || shadowed.Conclusion.Failed() && r.Conclusion.Failed()
		if shadowed.run == r && shadowed.replaced && likeRun && (!explained || r.Attempt == 1) {
			shadowed.replaced, explained = false, true
			r.jobs = append(r.jobs, shadowed)
		}
	}
	if explained {
		return nil
	}
	return &job{run: r, Run: fact.Run{Suite: r.Suite, App: fact.ActionsApp, Conclusion: r.Conclusion, URL: r.URL, CompletedAt: r.UpdatedAt}}
}

// replaceOlderRuns lets the newest run of each workflow and trigger win. runs is newest first.
func replaceOlderRuns(runs []*workflowRun, jobs []*job) {
	type series struct {
		definition int64
		trigger    string
	}
	newer := map[series][]*workflowRun{}
	successors := map[*workflowRun][]*workflowRun{}
	for _, run := range runs {
		key := series{run.Definition, run.Trigger}
		run.replaced = len(newer[key]) > 0
		successors[run] = newer[key]
		newer[key] = append(newer[key], run)
	}
	for _, old := range jobs {
		if !old.replaced && old.run != nil {
			old.replaced = slices.ContainsFunc(successors[old.run], func(run *workflowRun) bool { return run.replaces(old) })
		}
	}
}

// replaces reports whether this run takes the place of a job of an older run.
func (r *workflowRun) replaces(old *job) bool {
	skipped := func(j *job) bool { return j.Conclusion == fact.Skipped }
	ran := func(j *job) bool { return !skipped(j) }
	if at := slices.IndexFunc(r.jobs, func(j *job) bool { return j.Name == old.Name }); at >= 0 {
		return ran(r.jobs[at]) || r.Conclusion.Failed() || skipped(old)
	}
	switch {
	case r.awaited:
		// Every CI requirement waits for it, so nothing can pass on the gap.
		return true
	case old.Name == "" || old.Conclusion == fact.Cancelled || skipped(old):
		return r.Conclusion != fact.Skipped && (len(r.jobs) == 0 || r.hasJob(ran))
	case old.Conclusion.Benign():
		return !r.Conclusion.Benign() || r.Conclusion == fact.Success && !r.hasJob(skipped)
	default:
		// A skipped matrix has another name than its jobs, so only a clean, whole run clears a failure.
		return r.Conclusion == fact.Success && !r.hasJob(skipped)
	}
}

// excuseCancelledTwins ignores a job that was cancelled in favour of the same job under another trigger.
func excuseCancelledTwins(runs []*workflowRun, jobs []*job) {
	for _, cancelled := range jobs {
		if cancelled.replaced || cancelled.run == nil || cancelled.Conclusion != fact.Cancelled {
			continue
		}
		for _, other := range runs {
			isTwin := other.Definition == cancelled.run.Definition && other.Trigger != cancelled.run.Trigger
			if isTwin && other.makesUpFor(cancelled) {
				cancelled.excuse = &gate.Reason{Code: gate.CancelledForTwin, Name: other.Trigger}
			}
		}
	}
}

// makesUpFor reports whether this run has passed, or may yet pass, a job that was cancelled under another trigger.
func (r *workflowRun) makesUpFor(cancelled *job) bool {
	switch {
	case r.hasJob(func(j *job) bool { return !j.replaced && j.Name == cancelled.Name && j.Conclusion == fact.Success }):
		return true
	case r.replaced:
		return false
	case r.awaited:
		return true
	default:
		// A whole run, or a job cancelled before its matrix expanded, has no namesake; a clean run covers it.
		return r.Conclusion == fact.Success && r.hasJob(func(j *job) bool { return j.Conclusion == fact.Success && expandsTo(cancelled.Name, j.Name) })
	}
}

// expandsTo reports whether a job could have become the named leg of a matrix. A whole run, which has no name, could have become any.
func expandsTo(job, leg string) bool {
	if stem, _, templated := strings.Cut(job, "${{"); templated {
		return strings.HasPrefix(leg, stem)
	}
	return job == "" || strings.HasPrefix(leg, job+" (")
}

// whySkipped gives the reason for which a skipped job fails what it would have proved, and the job to blame.
// The reason is nil where the workflow chose to skip it.
func (j *job) whySkipped(all []*job) (reason *gate.Reason, culprit string) {
	if j.run.Conclusion.Failed() {
		if at := slices.IndexFunc(j.run.jobs, func(other *job) bool { return other.Conclusion.Failed() }); at >= 0 {
			culprit = j.run.jobs[at].Name
		}
		return gate.Because(gate.SkippedAfterFailure), culprit
	}
	if j.run.Conclusion != fact.Cancelled {
		return nil, ""
	}
	// Otherwise cancelling a run would be a way round its later jobs.
	for _, other := range all {
		switch {
		case other.replaced || other.run == nil || other.run.Definition != j.run.Definition:
		case other.Name == j.Name && other.Conclusion != fact.Skipped:
			return nil, ""
		case other.run == j.run && other.Conclusion == fact.Cancelled && other.excuse == nil && !other.ignored:
			reason, culprit = gate.Because(gate.SkippedAfterCancellation), other.Name
		}
	}
	return reason, culprit
}
