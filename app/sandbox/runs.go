package sandbox

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// Cancel cancels the run's unfinished jobs. Each of the summaries is a job with `if: always()`, which then fails.
func (w *Workflow) Cancel(summaries ...string) {
	r, s := w.repo, w.suite
	defer r.github.act()()
	for _, run := range where(r.latestRuns(s.id), func(run *CheckRun) bool { return run.Conclusion == InProgress }) {
		run.Conclusion, run.completedAt = Cancelled, r.github.now()
		run.announce("completed", nil)
	}
	for _, name := range summaries {
		run := r.startRun(s, name)
		run.Conclusion, run.completedAt = Failure, r.github.now()
		run.announce("completed", nil)
	}
	s.conclusion, s.updatedAt = Cancelled, r.github.now()
	s.announce("completed")
}

// Step is a step of a job, by the name that GitHub shows.
type Step struct {
	Name       string
	Conclusion Conclusion
}

// Pass ends a running job with success, and says how its steps ended.
func (w *Workflow) Pass(job string, steps ...Step) {
	end := w.repo.github.look()
	for _, run := range w.repo.latestRuns(w.suite.id) {
		if run.Name == job {
			run.steps = steps
		}
	}
	end()
	w.Finish(job, Success)
}

// DisableWorkflow switches off the workflow in a file. GitHub sends no webhook.
func (r *Repo) DisableWorkflow(path string) {
	defer r.github.act()()
	r.disabled = append(r.disabled, path)
}

// serveWorkflows lists only the disabled ones, which is all that Madebook looks for.
func serveWorkflows(r request, repo *Repo) reply {
	disabled := func(path string) object { return object{"path": path, "state": "disabled_manually"} }
	return r.counted("workflows", each(repo.disabled, disabled))
}

// Delete removes the run and its check runs. GitHub sends no webhook.
func (w *Workflow) Delete() {
	r := w.repo
	defer r.github.act()()
	r.runs = where(r.runs, func(run *CheckRun) bool { return run.suite.id != w.suite.id })
	r.suites = where(r.suites, func(s *suite) bool { return s.id != w.suite.id })
}

// PostReport posts a check run with a workflow's token. GitHub files it under the commit's first workflow run.
func (c *Commit) PostReport(name string, conclusion Conclusion, title string) {
	r := c.repo
	defer r.github.act()()
	first := slices.IndexFunc(r.suites, func(s *suite) bool { return s.commit == c && s.workflow != "" })
	if first < 0 {
		panic("sandbox: no workflow has run on the commit")
	}
	now := r.github.now()
	run := &CheckRun{
		ID: r.github.nextID(), Name: name, Conclusion: conclusion, Title: title,
		posted: true, suite: r.suites[first], startedAt: now, completedAt: now,
	}
	r.runs, run.suite.updatedAt = append(r.runs, run), now
	run.announce("completed", nil)
}

// RunOn is Run on any trigger.
func (c *Commit) RunOn(trigger Trigger, workflow string, jobs Jobs) *Workflow {
	names := slices.Sorted(maps.Keys(jobs))
	w := c.StartOn(trigger, workflow, names...)
	for _, name := range names {
		w.Finish(name, jobs[name])
	}
	return w
}

// file is null for GitHub's own workflows.
func (s *suite) file() object {
	if strings.HasPrefix(s.path, "dynamic/") {
		return nil
	}
	return object{"path": s.path}
}

func (s *suite) resourcePath() string {
	name, dynamic := strings.CutPrefix(s.path, "dynamic/")
	if !dynamic {
		name = path.Base(s.path)
	}
	return "/" + s.commit.repo.fullName() + "/actions/workflows/" + name
}

func checkRunNode(run *CheckRun) object {
	var steps []object
	if run.suite.workflow != "" && !run.posted {
		steps = []object{progress(run.Conclusion, object{"name": "Run " + run.Name, "number": 1})}
	}
	if run.steps != nil {
		steps = each(run.steps, func(step Step) object { return progress(step.Conclusion, object{"name": step.Name}) })
	}
	return progress(run.Conclusion, object{
		"__typename": "CheckRun", "id": run.suite.commit.repo.nodeID("CheckRun", run.ID), "databaseId": run.ID,
		"name": run.Name, "title": orNull(run.Title), "detailsUrl": run.DetailsURL, "externalId": run.ExternalID,
		"startedAt": run.startedAt, "completedAt": orNull(run.completedAt), "steps": paged(steps, itself),
	})
}

func (s *suite) workflowRun() object {
	status, conclusion := s.conclusion.split()
	return object{
		"id": s.id, "check_suite_id": s.id, "workflow_id": s.workflowID(), "name": s.workflow, "head_sha": s.commit.SHA, "event": s.trigger,
		"path":        s.path,
		"run_attempt": s.attempt, "status": status, "conclusion": orNull(conclusion), "html_url": s.url(), "updated_at": s.updatedAt,
	}
}
