package decide

import (
	"slices"
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// Twins are runs of one workflow on one commit. On the same trigger, the newer one's results replace the older one's.
// A cancellation is no result: it replaces nothing, and gives way to any twin that passes.

func (c *checkRuns) replaceOlderRuns() {
	for _, old := range c.jobs {
		switch {
		case old.replaced:
		case old.run != nil:
			old.replaced = slices.ContainsFunc(old.run.newer, func(run *workflowRun) bool { return run.replaces(old) })
		case old.filedUnder != nil:
			old.replaced = c.hasRerunOf(old) || c.outranked(old)
		}
	}
}

// replaces reports whether this run takes the place of a job of an older run.
func (r *workflowRun) replaces(old *job) bool {
	if r.refused() {
		return old.Name == "" && old.run.refused()
	}
	merelyCancelled := old.cancelled() && !old.hidesFailure
	provedNothing := old.Name == "" || old.skipped() || merelyCancelled
	if namesake := r.jobNamed(old.Name); namesake != nil {
		switch {
		case namesake.cutShort():
			return provedNothing || old.cutShort()
		case namesake.skipped(), namesake.skippedChecks:
			return r.failedByItself() || old.skipped()
		default:
			return true
		}
	}
	// A skipped matrix has another name than its jobs, so only a run that skipped nothing shows that a job is gone.
	passedInFull := r.Conclusion == fact.Success && !r.hasJob((*job).skipped)
	switch {
	case r.awaited:
		// The requirements that the job bears on wait for it, so none can pass on the gap.
		return true
	case provedNothing:
		return !r.skippedEverything()
	case old.Conclusion.Benign() && !r.Conclusion.Benign():
		return !r.wasCancelled()
	default:
		return passedInFull
	}
}

func (r *workflowRun) skippedEverything() bool {
	if len(r.jobs) == 0 {
		return r.Conclusion == fact.Skipped
	}
	return !r.hasJob((*job).ran)
}

func (r *workflowRun) failedByItself() bool { return r.Conclusion.Failed() && !r.wasCancelled() }

// wasCancelled reports whether nothing but a cancellation went wrong in the run.
func (r *workflowRun) wasCancelled() bool {
	if r.Conclusion == fact.Cancelled {
		return true
	}
	return r.hasJob((*job).cancelled) && !r.hasJob(func(j *job) bool { return j.failed() && !j.cutShort() })
}

// cutShort reports whether a job was cancelled, or failed only because an earlier one was. The second is
// a summary job with `if: always()`. A job that failed before the cancellation failed by itself.
func (j *job) cutShort() bool {
	if j.cancelled() {
		// Otherwise running a failed job again and cancelling it would clear the failure.
		return !j.hidesFailure
	}
	if j.Conclusion != fact.Failure {
		return false
	}
	run := j.run
	interrupted := (*job).cancelled
	if run.Conclusion == fact.Cancelled && !run.hasJob(interrupted) {
		interrupted = (*job).skipped
	}
	return run.hasJob(func(earlier *job) bool {
		// GitHub creates a job with `needs` once those have ended, so it has the higher id.
		if !interrupted(earlier) || earlier.ID > j.ID {
			return false
		}
		if run.Conclusion == fact.Cancelled {
			return earlier.CompletedAt <= j.CompletedAt
		}
		// Otherwise this may be the failure that cancelled the rest of its matrix, or a re-run of one job.
		return run.Attempt <= 1 && earlier.StartedAt < j.StartedAt && earlier.CompletedAt <= j.StartedAt
	})
}

func (c *checkRuns) giveWayToTwins(records *recorder) {
	for _, cancelled := range c.jobs {
		if cancelled.replaced || cancelled.run == nil || !cancelled.cutShort() {
			continue
		}
		for _, other := range c.runs {
			isTwin := other != cancelled.run && other.Definition == cancelled.run.Definition
			if !isTwin || !other.role.CanProve {
				continue
			}
			if other.makesUpFor(cancelled) || other.hadNoUseFor(cancelled, records) {
				cancelled.gaveWayTo = other
				break
			}
		}
	}
}

// makesUpFor reports whether this run has passed, or may yet pass, a job that was cancelled in its twin.
func (r *workflowRun) makesUpFor(cancelled *job) bool {
	if r.awaited {
		return true
	}
	return r.hasJob(func(j *job) bool {
		if j.replaced || j.skippedChecks || !j.passed() {
			return false
		}
		// A whole run, or a job cancelled before its matrix expanded, has no namesake. A run that passed covers it.
		covered := r.Conclusion == fact.Success && expandsTo(cancelled.Name, j.Name)
		return j.Name == cancelled.Name || covered
	})
}

// hadNoUseFor reports whether this run passed in place of its cancelled twin, and chose to skip a job that checks
// nothing: a deployment, or a summary that runs only when something has gone wrong.
func (r *workflowRun) hadNoUseFor(cancelled *job, records *recorder) bool {
	namesake := r.jobNamed(cancelled.Name)
	if r.Conclusion != fact.Success || namesake == nil || !namesake.skipped() {
		return false
	}
	tookOver := cancelled.run.hasJob(func(j *job) bool { return j.cancelled() && r.makesUpFor(j) })
	return tookOver && slices.Equal(records.analyse(cancelled, nil).Kinds, []gate.Kind{gate.Build})
}

// expandsTo reports whether a job could have become the named leg of a matrix.
// A whole run, which has no name, could have become any.
func expandsTo(job, leg string) bool {
	if stem, _, templated := strings.Cut(job, "${{"); templated {
		return strings.HasPrefix(leg, stem)
	}
	return job == "" || strings.HasPrefix(leg, job+" (")
}

// whySkipped gives the reason for which a skipped job fails what it would have proved, and the job to blame.
// The reason is nil where the workflow chose to skip it.
func (j *job) whySkipped(all []*job) (reason *gate.Reason, culprit string) {
	if j.run.failedByItself() {
		if at := slices.IndexFunc(j.run.jobs, (*job).failed); at >= 0 {
			culprit = j.run.jobs[at].Name
		}
		return gate.Because(gate.SkippedAfterFailure), culprit
	}
	if j.run.Conclusion.Benign() || j.run.Conclusion == fact.Unfinished {
		return nil, ""
	}
	// Otherwise cancelling a run would be a way round its later jobs.
	for _, other := range all {
		if other.replaced || other.run == nil || other.run.Definition != j.run.Definition {
			continue
		}
		if other.Name == j.Name && other.ran() && other.run.role.CanProve {
			return nil, ""
		}
		stands := other.gaveWayTo == nil && !other.ignored
		if other.run == j.run && other.cancelled() && stands {
			reason, culprit = gate.Because(gate.SkippedAfterCancellation), other.Name
		}
	}
	return reason, culprit
}
