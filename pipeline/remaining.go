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
	// For each job that has been seen: whether all its check runs have ended, and whether it can have had only one.
	hasEnded, single := map[*Job]bool{}, map[*Job]bool{}
	over := map[*jobNode]bool{}
	for i, name := range slices.Concat(ended, running) {
		found := list.find(name, true)
		if len(found) == 0 {
			return nil, false
		}
		for _, job := range found {
			hasEnded[job], single[job] = i < len(ended), len(found) == 1 && job.Name.IsExact()
		}
		if len(found) == 1 {
			found[0].node.markNeeds(over)
		}
	}
	for _, job := range list.all {
		// A matrix worked out at run time, or another repository's workflow, may add check runs until a job that needs it comes.
		noMore := single[job] || job.node.isAmong(over)
		if !hasEnded[job] || !noMore {
			jobs = append(jobs, dueJob(workflow, job, own))
		}
	}
	return jobs, true
}

// markNeeds adds the jobs that must have ended for this one to be created.
func (n *jobNode) markNeeds(over map[*jobNode]bool) {
	for ; n != nil; n = n.caller {
		for _, needed := range n.needs {
			if !over[needed] {
				over[needed] = true
				needed.markNeeds(over)
			}
		}
	}
}

// isAmong reports whether the job, or one that calls it, is in the set.
func (n *jobNode) isAmong(set map[*jobNode]bool) bool {
	for ; n != nil; n = n.caller {
		if set[n] {
			return true
		}
	}
	return false
}

// RunsInVain reports whether the job does run commands of a kind, and only a flaw keeps them from proving it.
func (r Result) RunsInVain(kind gate.Kind) bool {
	return slices.ContainsFunc(r.Lost, func(lost Proof) bool { return lost.Kind == kind && lost.Flaw != command.SwitchedOff })
}

// ServicePosted reports whether a check run or a commit status is that of any CI service known here.
func ServicePosted(poster, name string) bool {
	return slices.ContainsFunc(services, func(service Service) bool { return service.Posted(poster, name) })
}
