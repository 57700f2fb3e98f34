package simulation

import (
	"maps"
	"slices"

	"github.com/madebook/madebook/app/sandbox"
)

var jobs = []string{"unit tests (linux)", "unit tests (macos)"}

// reportNames are the check runs that a workflow posts with its token, with whether each has a title.
var reportNames = map[string]bool{"unit test report": true, "unit test coverage": false}

type jobOn struct {
	commit *sandbox.Commit
	name   string
}

// startCI starts a run that takes the place of the commit's last one, which has ended.
func (h *history) startCI(commit *sandbox.Commit) {
	if h.workflows[commit] != nil {
		for name, conclusion := range h.standingJobs(commit) {
			h.passedEarlier[jobOn{commit, name}] = conclusion == sandbox.Success
			delete(h.lastResults, jobOn{commit, name})
		}
	}
	h.workflows[commit] = commit.Start("CI", jobs...)
	h.note("CI starts on %.7s", commit.SHA)
}

// standingJobs are the results of the newest run, in which a cancelled job gives way to an earlier run's pass.
func (h *history) standingJobs(commit *sandbox.Commit) sandbox.Jobs {
	standing := h.workflows[commit].Jobs()
	for name, conclusion := range standing {
		job := jobOn{commit, name}
		if conclusion == sandbox.Cancelled && h.passedEarlier[job] && h.lastResults[job] != sandbox.Failure {
			standing[name] = sandbox.Success
		}
	}
	return standing
}

// cancelTwin starts one more run and cancels it, which fails its summary job. That must change nothing.
func (h *history) cancelTwin(commit *sandbox.Commit) {
	trigger := sandbox.Trigger{Event: pick(h, "", "push", "workflow_dispatch")}
	twin := commit.StartOn(trigger, "CI", jobs[0])
	h.liveTwin = commit
	h.note("a twin starts on %.7s, on %q", commit.SHA, trigger.Event)
	twin.Cancel(jobs[1])
	h.liveTwin = nil
	h.note("the twin on %.7s is cancelled", commit.SHA)
}

// postReport is filed under the commit's first run, whichever is the newest.
func (h *history) postReport(commit *sandbox.Commit, name string, conclusion sandbox.Conclusion) {
	title := ""
	if reportNames[name] {
		title = "The tests ended in " + string(conclusion)
	}
	h.reports[jobOn{commit, name}] = conclusion
	post := func() { commit.PostReport(name, conclusion, title) }
	if conclusion == sandbox.Success {
		post()
	} else {
		h.raise(alarm{jobs: commit}, "check_run", post)
	}
	h.note("%s on %.7s: %s", name, commit.SHA, conclusion)
}

func (h *history) redReport(commit *sandbox.Commit) string {
	for _, name := range slices.Sorted(maps.Keys(reportNames)) {
		if h.reports[jobOn{commit, name}] == sandbox.Failure {
			return name
		}
	}
	return ""
}

func (h *history) jobsThat(commit *sandbox.Commit, are ...sandbox.Conclusion) []string {
	states := h.workflows[commit].Jobs()
	return slices.DeleteFunc(slices.Clone(jobs), func(job string) bool { return !slices.Contains(are, states[job]) })
}

// advanceCI takes a commit's CI one step nearer to passing, and reports whether there was one to take.
func (h *history) advanceCI(commit *sandbox.Commit) bool {
	running, failed := h.jobsThat(commit, sandbox.InProgress), h.jobsThat(commit, sandbox.Failure, sandbox.Cancelled)
	posted := h.statuses[commit]
	unproven := posted.issuer != "success" || posted.strangerObjects(h.policy.listed)
	switch {
	case h.redReport(commit) != "":
		h.postReport(commit, h.redReport(commit), sandbox.Success)
	case h.policy.integration && unproven && (len(running)+len(failed) == 0 || h.chance(0.4)):
		h.postStatus(commit, pick(h, h.issuer, h.issuer, h.issuer, h.stranger), "success")
	case len(running) > 0:
		h.finish(commit, running[0], sandbox.Success)
	case len(failed) > 0:
		h.rerun(commit, failed...)
	default:
		return false
	}
	return true
}

func (h *history) upsetCI(commit *sandbox.Commit) {
	switch running := h.jobsThat(commit, sandbox.InProgress); {
	case h.chance(0.1):
		commit.Report(h.github.Bot("claude"), "integration tests", sandbox.Success)
		h.note("an agent reports a pass on %.7s", commit.SHA)
	case h.chance(0.2):
		h.cancelTwin(commit)
	case h.chance(0.2):
		h.postReport(commit, pick(h, slices.Sorted(maps.Keys(reportNames))...), sandbox.Failure)
	case h.chance(0.4):
		h.postStatus(commit, pick(h, h.issuer, h.stranger), pick(h, "pending", "failure", "error", "success"))
	case len(running) > 0:
		h.finish(commit, running[0], pick(h, sandbox.Failure, sandbox.Cancelled))
	case h.chance(0.5):
		h.startCI(commit)
	default:
		h.rerun(commit, pick(h, jobs...))
	}
}

func (h *history) finish(commit *sandbox.Commit, job string, conclusion sandbox.Conclusion) {
	h.workflows[commit].Finish(job, conclusion)
	if conclusion != sandbox.Cancelled {
		h.lastResults[jobOn{commit, job}] = conclusion
	}
	h.note("%s on %.7s: %s", job, commit.SHA, conclusion)
}

func (h *history) rerun(commit *sandbox.Commit, again ...string) {
	h.raise(alarm{jobs: commit}, "check_run", func() { h.workflows[commit].Rerun(again...) })
	h.note("%v run again on %.7s", again, commit.SHA)
}

// postStatus uses one context for everyone, so that the stranger's statuses bury the issuer's.
func (h *history) postStatus(commit *sandbox.Commit, by *sandbox.Account, state string) {
	post := func() { commit.Status(by, "integration tests", state) }
	posted := h.statuses[commit]
	if posted.strangerIsNewer = by == h.stranger; posted.strangerIsNewer {
		posted.stranger = state
	} else {
		posted.issuer = state
	}
	h.statuses[commit] = posted
	if state != "success" {
		h.raise(alarm{statuses: commit}, "status", post)
	} else {
		post()
	}
	h.note("%s posts %s on %.7s", by.Login, state, commit.SHA)
}
