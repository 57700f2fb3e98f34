package decide

import (
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
)

// wholeRuns gives a record for each workflow run that stands, for policies that require a workflow by its file.
// A record's Job is that file.
func (c *checkRuns) wholeRuns(provenance gate.Provenance) []gate.Evidence {
	var records []gate.Evidence
	for _, run := range c.runs {
		if run.ignored || !run.role.CanFail || run.refused() || c.isReplaced(run) {
			continue
		}
		record := gate.Evidence{
			Kind: gate.Build, Label: run.Name, Job: run.Path, Source: gate.Observed, Standing: gate.Current,
			Status: classify.Conclusion(string(run.Conclusion)), Provenance: provenance, ArtifactURL: run.URL, At: run.UpdatedAt.Time(),
		}
		record.Issuer, record.Attempt = fact.ActionsApp, run.Attempt
		switch {
		case run.Conclusion == fact.ActionRequired:
			// The requirement waits for it as it does for any workflow that needs approval.
			continue
		case record.Status != gate.Passed:
		case !run.role.CanProve:
			continue
		case run.skippedEverything():
			record.Status = gate.Partial
		}
		records = append(records, record)
	}
	return records
}

// isReplaced applies the rules for twins to whole runs: a later result replaces an earlier one,
// while a cancelled or wholly skipped run is no result. A run stands for as long as a job that failed it does.
func (c *checkRuns) isReplaced(run *workflowRun) bool {
	if run.failedByItself() && run.hasJob(func(j *job) bool { return j.failed() && !j.replaced && !j.ignored }) {
		return false
	}
	hasResult := func(other *workflowRun) bool { return !other.wasCancelled() && !other.skippedEverything() }
	if slices.ContainsFunc(run.newer, hasResult) {
		return true
	}
	return run.wasCancelled() && slices.ContainsFunc(c.runs, func(twin *workflowRun) bool {
		return twin.Definition == run.Definition && twin.role.CanProve && hasResult(twin)
	})
}
