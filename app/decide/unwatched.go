package decide

import (
	"slices"

	"github.com/madebook/madebook/gate"
)

// unwatched names the jobs still to come that bear on no requirement, so that their progress need not be hurried.
func (l layeredCI) unwatched(verdict *gate.Verdict) []string {
	watched := map[string]bool{}
	for _, layer := range l {
		for _, workflow := range layer.record.Workflows {
			if workflow.Jobs == nil {
				// It may have a job of any name.
				return nil
			}
			for _, job := range workflow.Jobs {
				watched[job.Name] = watched[job.Name] || slices.ContainsFunc(verdict.Requirements, func(r gate.Requirement) bool {
					return r.IsCI() && job.BearsOn(&r)
				})
			}
		}
	}
	// A namesake in another workflow may be run again.
	for _, requirement := range verdict.Requirements {
		for i := range requirement.Evidence {
			watched[requirement.Evidence[i].Job] = true
		}
	}
	var names []string
	for name, matters := range watched {
		if !matters && name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
