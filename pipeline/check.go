package pipeline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline/command"
	"github.com/madebook/madebook/pipeline/expr"
)

// Check is a check run of GitHub Actions.
type Check struct {
	// WorkflowPath finds the workflow. If it is empty the name does, and if both are, every workflow is searched.
	WorkflowPath, Workflow string
	Name                   string
	// Event started the run. If it is empty, the workflow's likeliest is assumed.
	Event string
	// Steps are the job's steps, in order. They are nil if they have not been read, and each may then have run.
	Steps []StepResult
}

// StepResult is a step as GitHub reports it.
type StepResult struct {
	Name string
	// Succeeded is false for any other conclusion, such as skipped.
	Succeeded bool
}

// Basis is what a check's kinds rest on.
type Basis string

// The bases.
const (
	// ByPolicy is a rule in checks.kinds.
	ByPolicy Basis = "policy"
	// ByName is the name table: the job was not found, or what it runs could not be followed.
	ByName Basis = "name"
	// ByCommands is the job's definition. If the only kind is Build, it provably checks nothing.
	ByCommands Basis = "commands"
)

// Result is what a check proves if it is green.
type Result struct {
	// Kinds has at least one kind, and Build only by itself, unless the policy says otherwise.
	Kinds []gate.Kind
	Basis Basis
	// Rule is a short account in words. It quotes the repository's files, so escape it.
	Rule string
	// Found is set when a definition has the job.
	Found bool
	// AllowedToFail marks a job that neither proves nor blocks, whatever its Kinds.
	AllowedToFail bool
	// NeedsSteps is set when Check.Steps was nil and could take a kind away. Sure then has the kinds that need no steps.
	NeedsSteps bool
	Sure       []gate.Kind
	// Unfollowed is set when it may do more than was found.
	Unfollowed bool
	// Proofs has a command for each of Kinds that one gives, and Lost one for each kind that a flaw took away.
	Proofs, Lost []Proof
}

// Proof is a command that gives a kind.
type Proof struct {
	Kind gate.Kind
	// Command is the tool or action, as in "go test ./...". Via is the step's own command, if it is another: "make ci".
	Command, Via string
	// Step is the step's name, with a star for each expression.
	Step string
	// Flaw is why it does not count, and is empty if it does.
	Flaw command.Flaw
}

// Classify says what a check proves: by the policy's rules, else by its job's definition, else by its name.
func (a *Analysis) Classify(check Check, own []gate.KindRule) Result {
	return classifyJobs(a.find(check), check, own)
}

// Workflow finds a workflow by its path.
func (a *Analysis) Workflow(path string) *Workflow {
	if a == nil {
		return nil
	}
	byPath := func(w *Workflow, path string) int { return cmp.Compare(w.Path, path) }
	if at, found := slices.BinarySearchFunc(a.Workflows, path, byPath); found {
		return a.Workflows[at]
	}
	return nil
}

// Lacks reports whether a check's workflow has been read, and has no job that it could be.
func (a *Analysis) Lacks(check Check) bool {
	workflow := a.Workflow(check.WorkflowPath)
	return workflow != nil && workflow.Problem == "" && len(workflow.jobsOn(check.Event).find(check.Name, true)) == 0
}

// MayBe reports whether a check could be a job of this analysis, on whichever event.
func (a *Analysis) MayBe(check Check, job *Job) bool {
	return slices.ContainsFunc(a.find(check), func(found *Job) bool { return found.ID == job.ID })
}

// Defines reports whether a glob of check names matches a job, of those whose names are known in full.
func (a *Analysis) Defines(glob gate.Glob) bool {
	return a != nil && slices.ContainsFunc(a.Workflows, func(workflow *Workflow) bool {
		return slices.ContainsFunc(workflow.Jobs(), func(job *Job) bool {
			return job.Name.IsExact() && glob.MatchCheck(string(job.Name), classify.Label(workflow.Name, string(job.Name)))
		})
	})
}

// find lists the jobs that a check may be. There are several when they share a name.
func (a *Analysis) find(check Check) []*Job {
	if a == nil {
		return nil
	}
	var jobs []*Job
	for _, workflow := range a.Workflows {
		wanted := workflow.Path == check.WorkflowPath
		if check.WorkflowPath == "" {
			wanted = slices.Contains([]string{"", workflow.Name, workflow.Path}, check.Workflow)
		}
		if wanted {
			// Without a workflow, a job whose name is all holes would fit any check.
			jobs = append(jobs, workflow.jobsOn(check.Event).find(check.Name, check.WorkflowPath+check.Workflow != "")...)
		}
	}
	return jobs
}

func (l *jobList) find(name string, loosely bool) []*Job {
	if l == nil {
		return nil
	}
	if exact := l.named[oneLine(name)]; len(exact) > 0 || !loosely {
		return exact
	}
	// The pattern that spells out most of the name is the likeliest.
	var best []*Job
	longest := -1
	for _, job := range l.all {
		for _, pattern := range []Pattern{job.Name, job.outline} {
			known := len(pattern) - len(expr.Hole)*strings.Count(string(pattern), expr.Hole)
			if known < longest || !pattern.Match(name) {
				continue
			}
			if known > longest {
				best, longest = nil, known
			}
			best = append(best, job)
			break
		}
	}
	return best
}

func classifyJobs(jobs []*Job, check Check, own []gate.KindRule) Result {
	named := classify.Name(check.Workflow, check.Name, own)
	result := Result{Kinds: named.Kinds, Sure: named.Kinds, Basis: ByName, Rule: named.Rule, Found: len(jobs) > 0}
	result.Unfollowed = true
	result.AllowedToFail = result.Found && !slices.ContainsFunc(jobs, func(job *Job) bool { return !job.AllowedToFail })
	if len(own) > 0 && named.Rule != classify.Name(check.Workflow, check.Name, nil).Rule {
		result.Basis = ByPolicy
		return result
	}
	if !result.Found || slices.ContainsFunc(jobs, func(job *Job) bool { return job.unread }) {
		return result
	}

	hint := classify.ReadHint(check.Workflow, check.Name)
	found := make([]findings, len(jobs))
	for i, job := range jobs {
		found[i] = job.findings(hint, check.Steps, false)
	}
	differ := slices.ContainsFunc(found, func(f findings) bool { return !slices.Equal(f.sure, found[0].sure) })
	all := findings{sure: found[0].sure}
	for i, job := range jobs {
		if differ {
			// Only the steps can tell which of the jobs with this name it was.
			found[i], all.sure = job.findings(hint, check.Steps, true), nil
		}
		all.proofs, all.lost = append(all.proofs, found[i].proofs...), append(all.lost, found[i].lost...)
		all.unfollowed = all.unfollowed || found[i].unfollowed
	}
	all.describe(&result, named)
	result.Unfollowed = all.unfollowed
	result.NeedsSteps = check.Steps == nil && len(result.Sure) < len(result.Proofs)
	return result
}
