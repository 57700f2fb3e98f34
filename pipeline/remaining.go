package pipeline

import (
	"slices"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline/command"
)

// Remaining lists the jobs of a run that are not among those that have ended, whatever their conditions say.
// known is false where the workflow could not be read, or does not define every job that the run has had.
func (a *Analysis) Remaining(path, event string, ended, running []string, own []gate.KindRule) (jobs []DueJob, known bool) {
	workflow := a.Workflow(path)
	if workflow == nil || workflow.jobsOn(event) == nil {
		return nil, false
	}
	list := workflow.jobsOn(event)
	done := map[*Job]bool{}
	for i, name := range slices.Concat(ended, running) {
		found := list.find(name, true)
		if len(found) == 0 {
			return nil, false
		}
		for _, job := range found {
			// Another repository's workflow may have more jobs, and jobs that share a name end one by one.
			done[job] = i < len(ended) && !job.unread && len(found) == 1
		}
	}
	for _, job := range list.all {
		if !done[job] {
			jobs = append(jobs, dueJob(workflow, job, own))
		}
	}
	return jobs, true
}

// RunsInVain reports whether the job does run commands of a kind, and only a flaw keeps them from proving it.
func (r Result) RunsInVain(kind gate.Kind) bool {
	return slices.ContainsFunc(r.Lost, func(lost Proof) bool { return lost.Kind == kind && lost.Flaw != command.SwitchedOff })
}

// ServicePosted reports whether a check run or a commit status is that of any CI service known here.
func ServicePosted(poster, name string) bool {
	return slices.ContainsFunc(services, func(service Service) bool { return service.Posted(poster, name) })
}
