package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// CheckName is the name that Check looks for.
const CheckName = "Madebook"

// Conclusion is how a run ended, or that it has not.
type Conclusion string

// The conclusions. The zero value is that of a run that does not exist.
const (
	InProgress     Conclusion = "in_progress"
	Success        Conclusion = "success"
	Failure        Conclusion = "failure"
	ActionRequired Conclusion = "action_required"
	Cancelled      Conclusion = "cancelled"
	Skipped        Conclusion = "skipped"
)

// split turns a conclusion into GitHub's two fields: status and conclusion.
func (c Conclusion) split() (status, conclusion string) {
	if c == InProgress {
		return string(c), ""
	}
	return "completed", string(c)
}

type checkApp struct {
	ID   int64  `json:"id"`
	Slug string `json:"slug"`
}

var actionsApp = checkApp{15368, "github-actions"}

func (g *GitHub) ownApp() checkApp {
	if g.app == nil {
		return checkApp{}
	}
	return checkApp{g.app.Credentials.AppID, g.app.Slug}
}

// suite is a check suite and, where workflow is set, its workflow run, which shares its id.
type suite struct {
	id                      int64
	commit                  *Commit
	app                     checkApp
	conclusion              Conclusion
	createdAt, updatedAt    time.Time
	workflow, trigger, path string
	// push is set for a suite that a push opened.
	push    *push
	attempt int
}

// suite returns an app's suite on a commit, opening it if need be.
func (r *Repo) suite(commit *Commit, app checkApp) *suite {
	found := last(r.suites, func(s *suite) bool { return s.commit == commit && s.app == app })
	if found == nil && app.ID != 0 {
		found = r.newSuite(commit, app)
	}
	return found
}

func (r *Repo) newSuite(commit *Commit, app checkApp) *suite {
	now := r.github.now()
	s := &suite{id: r.github.nextID(), commit: commit, app: app, conclusion: InProgress, createdAt: now, updatedAt: now}
	r.suites = append(r.suites, s)
	return s
}

func (s *suite) url() string { return fmt.Sprintf("%s/actions/runs/%d", s.commit.repo.url(), s.id) }

// workflowID is the same for every run of one workflow.
func (s *suite) workflowID() (id int64) {
	_, _ = fmt.Sscanf(hash(s.workflow), "%7x", &id) // A hash is always hexadecimal.
	return id
}

// Button is an action that a check run offers.
type Button struct {
	Label       string `json:"label"`
	Description string `json:"description"`
	Identifier  string `json:"identifier"`
}

// Annotation marks a line of a file.
type Annotation struct {
	Path    string `json:"path"`
	Line    int    `json:"start_line"`
	Message string `json:"message"`
}

// CheckRun is a check run, as it stood when it was returned. The zero value is no run.
type CheckRun struct {
	ID                     int64
	Name                   string
	Conclusion             Conclusion
	Title, Summary         string
	DetailsURL, ExternalID string
	Buttons                []Button
	Annotations            []Annotation

	// posted is set for a run made with a workflow's token, which is no job of its suite.
	posted                 bool
	suite                  *suite
	startedAt, completedAt time.Time
	failedStep             string
	steps                  []Step
}

func (r *Repo) startRun(s *suite, name string) *CheckRun {
	run := &CheckRun{ID: r.github.nextID(), Name: name, Conclusion: InProgress, suite: s, startedAt: r.github.now()}
	r.runs, s.conclusion, s.updatedAt = append(r.runs, run), InProgress, run.startedAt
	return run
}

// latestRuns lists the newest run of each name in a suite.
func (r *Repo) latestRuns(suite int64) []*CheckRun {
	var latest []*CheckRun
	for _, run := range r.runs {
		if run.suite.id == suite && !run.posted {
			latest = append(where(latest, func(earlier *CheckRun) bool { return earlier.Name != run.Name }), run)
		}
	}
	return latest
}

// conclude ends a run, and its suite if it was the last.
func (r *Repo) conclude(run *CheckRun, conclusion Conclusion) {
	s := run.suite
	run.Conclusion, run.completedAt, s.updatedAt = conclusion, r.github.now(), r.github.now()
	latest := r.latestRuns(s.id)
	s.conclusion = Success
	for _, worse := range []Conclusion{Cancelled, ActionRequired, Failure, InProgress} {
		if slices.ContainsFunc(latest, func(other *CheckRun) bool { return other.Conclusion == worse }) {
			s.conclusion = worse
		}
	}
	run.announce("completed", nil)
	if s.conclusion != InProgress {
		s.announce("completed")
	}
}

func (c CheckRun) rest() object {
	status, conclusion := c.Conclusion.split()
	suiteStatus, _ := c.suite.conclusion.split()
	return object{
		"id": c.ID, "node_id": c.suite.commit.repo.nodeID("CheckRun", c.ID), "name": c.Name,
		"head_sha": c.suite.commit.SHA, "external_id": c.ExternalID, "details_url": c.DetailsURL,
		"status": status, "conclusion": orNull(conclusion), "started_at": c.startedAt, "completed_at": orNull(c.completedAt),
		"app": c.suite.app, "output": object{"title": orNull(c.Title)}, "check_suite": object{"id": c.suite.id, "status": suiteStatus},
	}
}

func (c CheckRun) announce(action string, more object) {
	payload := object{"action": action, "check_run": c.rest()}
	maps.Copy(payload, more)
	c.suite.commit.repo.emit("check_run", payload)
}

func (s *suite) announce(action string) {
	r := s.commit.repo
	status, conclusion := s.conclusion.split()
	if action == "completed" || action == "rerequested" {
		r.emit("check_suite", object{"action": action, "check_suite": object{
			"id": s.id, "head_sha": s.commit.SHA, "app": s.app, "status": status,
			"conclusion": orNull(conclusion), "latest_check_runs_count": len(r.latestRuns(s.id)),
		}})
	}
	if s.workflow != "" {
		r.emit("workflow_run", object{"action": action, "workflow": object{"name": s.workflow}, "workflow_run": s.workflowRun()})
	}
}

// Workflow is a run of a GitHub Actions workflow.
type Workflow struct {
	repo  *Repo
	suite *suite
}

// Jobs are conclusions by job name.
type Jobs map[string]Conclusion

// Start starts a workflow and its jobs: for a merge group on such a commit, or else for a pull request.
func (c *Commit) Start(workflow string, jobs ...string) *Workflow {
	return c.StartOn(Trigger{}, workflow, jobs...)
}

// Trigger is what starts a workflow run. Each field has a default.
type Trigger struct {
	Event string
	// Path is the workflow's file, or begins with "dynamic/".
	Path string
}

// StartOn is Start on any trigger.
func (c *Commit) StartOn(trigger Trigger, workflow string, jobs ...string) *Workflow {
	r := c.repo
	defer r.github.act()()
	w := &Workflow{r, r.newSuite(c, actionsApp)}
	w.suite.workflow, w.suite.trigger = workflow, "pull_request"
	if slices.ContainsFunc(r.queue, func(entry queued) bool { return entry.group == c }) {
		w.suite.trigger = "merge_group"
	}
	w.suite.trigger = cmp.Or(trigger.Event, w.suite.trigger)
	w.suite.path = cmp.Or(trigger.Path, ".github/workflows/"+strings.ToLower(workflow)+".yml")
	w.attempt("requested", jobs)
	return w
}

// Run runs a workflow from start to end.
func (c *Commit) Run(workflow string, jobs Jobs) *Workflow { return c.RunOn(Trigger{}, workflow, jobs) }

func (w *Workflow) attempt(action string, jobs []string) {
	s := w.suite
	s.attempt, s.conclusion, s.updatedAt = s.attempt+1, InProgress, w.repo.github.now()
	s.announce(action)
	for _, name := range jobs {
		run := w.repo.startRun(s, name)
		run.DetailsURL = fmt.Sprintf("%s/job/%d", s.url(), run.ID)
		run.announce("created", nil)
	}
}

// Finish ends a running job, and after the last one the workflow.
func (w *Workflow) Finish(job string, conclusion Conclusion) { w.FinishTitled(job, conclusion, "") }

// FinishTitled is Finish with a title, such as a test reporter's counts.
func (w *Workflow) FinishTitled(job string, conclusion Conclusion, title string) {
	defer w.repo.github.act()()
	run := last(w.repo.latestRuns(w.suite.id), func(run *CheckRun) bool { return run.Name == job && run.Conclusion == InProgress })
	if run == nil {
		panic("sandbox: no job named " + job + " is running")
	}
	run.Title = title
	w.repo.conclude(run, conclusion)
}

// Rerun starts another attempt, of the jobs named.
func (w *Workflow) Rerun(jobs ...string) {
	defer w.repo.github.act()()
	w.attempt("in_progress", jobs)
}

// Jobs says where the newest run of each job stands.
func (w *Workflow) Jobs() Jobs {
	defer w.repo.github.look()()
	jobs := Jobs{}
	for _, run := range w.repo.latestRuns(w.suite.id) {
		jobs[run.Name] = run.Conclusion
	}
	return jobs
}

// Report posts a completed check run as another app, whose account comes from Bot.
func (c *Commit) Report(by *Account, name string, conclusion Conclusion) {
	r := c.repo
	defer r.github.act()()
	r.conclude(r.startRun(r.suite(c, checkApp{by.ID, by.slug()}), name), conclusion)
}

type status struct {
	id             int64
	commit         *Commit
	by             *Account
	context, state string
	at             time.Time
}

// Status posts a commit status: pending, success, failure or error.
func (c *Commit) Status(by *Account, context, state string) {
	r := c.repo
	defer r.github.act()()
	posted := status{r.github.nextID(), c, by, context, state, r.github.now()}
	r.statuses = append(r.statuses, posted)
	r.emit("status", object{
		"id": posted.id, "sha": c.SHA, "context": context,
		"state": state, "created_at": posted.at, "sender": by.rest(),
	})
}

// statusesOf lists a commit's statuses, newest first.
func (r *Repo) statusesOf(commit *Commit) []status {
	found := where(r.statuses, func(s status) bool { return s.commit == commit })
	slices.Reverse(found)
	return found
}

func (s status) rest() object {
	return object{"id": s.id, "context": s.context, "state": s.state, "creator": s.by.rest(), "created_at": s.at}
}

// Checks lists the App's runs of one name on the commit, oldest first.
func (c *Commit) Checks(name string) []CheckRun {
	r := c.repo
	defer r.github.look()()
	return values(where(r.runs, func(run *CheckRun) bool {
		return run.suite.commit == c && run.suite.app == r.github.ownApp() && run.Name == name
	}))
}

// Check is the App's newest run named CheckName, which is the one that decides.
func (c *Commit) Check() CheckRun { return c.Named(CheckName) }

// Named is the App's newest run of a name.
func (c *Commit) Named(name string) CheckRun {
	if runs := c.Checks(name); len(runs) > 0 {
		return runs[len(runs)-1]
	}
	return CheckRun{}
}

// Press presses one of the run's buttons.
func (c CheckRun) Press(by *Account, identifier string) {
	defer c.suite.commit.repo.github.act()()
	if c.Conclusion == InProgress || !slices.ContainsFunc(c.Buttons, func(b Button) bool { return b.Identifier == identifier }) {
		panic("sandbox: the check run shows no button " + identifier)
	}
	c.announce("requested_action", object{"requested_action": object{"identifier": identifier}, "sender": by.rest()})
}

// Rerun presses GitHub's own "Re-run" on it.
func (c CheckRun) Rerun(by *Account) {
	defer c.suite.commit.repo.github.act()()
	c.announce("rerequested", object{"sender": by.rest()})
}
