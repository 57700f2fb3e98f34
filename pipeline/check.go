package pipeline

import (
	"cmp"
	"slices"
	"strconv"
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
	if exact := l.named[name]; len(exact) > 0 || !loosely {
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
	result.AllowedToFail = result.Found && !slices.ContainsFunc(jobs, func(job *Job) bool { return !job.AllowedToFail })
	if len(own) > 0 && named.Rule != classify.Name(check.Workflow, check.Name, nil).Rule {
		result.Basis = ByPolicy
		return result
	}
	if !result.Found || slices.ContainsFunc(jobs, func(job *Job) bool { return job.unread }) {
		return result
	}

	label := command.LabelOf(check.Name, named.Kinds[0])
	found := make([]findings, len(jobs))
	for i, job := range jobs {
		found[i] = job.findings(label, check.Steps, false)
	}
	differ := slices.ContainsFunc(found, func(f findings) bool { return !slices.Equal(f.sure, found[0].sure) })
	all := findings{sure: found[0].sure}
	for i, job := range jobs {
		if differ {
			// Only the steps can tell which of the jobs with this name it was.
			found[i], all.sure = job.findings(label, check.Steps, true), nil
		}
		all.proofs, all.lost = append(all.proofs, found[i].proofs...), append(all.lost, found[i].lost...)
		all.unfollowed = all.unfollowed || found[i].unfollowed
	}
	all.describe(&result, named.Rule)
	result.NeedsSteps = check.Steps == nil && len(result.Sure) < len(result.Proofs)
	return result
}

// findings are what one job's commands come to.
type findings struct {
	proofs, lost []finding
	// sure are the kinds that rest on no conditional step.
	sure       []gate.Kind
	unfollowed bool
}

type finding struct {
	run  command.Run
	step Pattern
	// byName is set when only the check's name says what the command is.
	byName bool
}

// findings lets the check's name speak for the job's runs, and sorts them. With doubtAll, every step must be seen to have run.
func (j *Job) findings(label command.Label, reported []StepResult, doubtAll bool) findings {
	runs := slices.Clone(j.runs)
	label.Apply(runs)
	succeeded := j.align(reported)
	var found findings
	for i, run := range runs {
		found.unfollowed = found.unfollowed || run.Kind == "" && run.Flaw == ""
		if !run.Proves() || run.Uncertain {
			found.unfollowed = found.unfollowed || run.Proves()
			continue
		}
		conditional := doubtAll || j.steps[run.Step].runs == expr.Maybe
		unseen := reported != nil && conditional && succeeded[run.Step] == expr.Maybe
		if unseen || succeeded[run.Step] == expr.No {
			run.Flaw = cmp.Or(run.Flaw, command.Skipped)
		}
		entry := finding{run: run, step: j.steps[run.Step].name, byName: run.Guessed && !j.runs[i].Guessed}
		if run.Flaw != "" {
			found.lost = append(found.lost, entry)
			continue
		}
		kinds := []gate.Kind{run.Kind}
		if run.Kind.IsTest() && label.Sort == label.Kind && label.Sort != run.Kind {
			// A name that says which sort of test it is keeps that sort.
			kinds = append(kinds, label.Sort)
		}
		for _, entry.run.Kind = range kinds {
			found.proofs = append(found.proofs, entry)
			if !conditional && !slices.Contains(found.sure, entry.run.Kind) {
				found.sure = append(found.sure, entry.run.Kind)
			}
		}
	}
	slices.Sort(found.sure)
	return found
}

// align says of each step in the file whether it succeeded, which is Maybe if GitHub lists no such step.
// GitHub gives only names, in order, among steps of its own.
func (j *Job) align(reported []StepResult) []expr.Truth {
	succeeded := make([]expr.Truth, len(j.steps))
	for i, step := range j.steps {
		at := slices.IndexFunc(reported, func(result StepResult) bool {
			name := strings.TrimSpace(result.Name)
			if step.name.IsExact() {
				return string(step.name) == name
			}
			return step.name.Match(name) && !isRunnersOwn(name)
		})
		succeeded[i] = expr.Maybe
		if at >= 0 {
			succeeded[i], reported = expr.Is(reported[at].Succeeded), reported[at+1:]
		}
	}
	return succeeded
}

func isRunnersOwn(step string) bool {
	own := []string{"Set up job", "Set up runner", "Initialize containers", "Stop containers", "Complete runner", "Complete job"}
	return slices.Contains(own, step) || strings.HasPrefix(step, "Pre ") || strings.HasPrefix(step, "Post ")
}

// describe fills in a result, with the best command for each kind.
func (f findings) describe(result *Result, nameRule string) {
	result.Kinds, result.Sure, result.Basis = nil, f.sure, ByName
	var accounts []string
	for _, kind := range gate.Kinds() {
		if best, found := bestOf(f.proofs, kind); found {
			result.Kinds, result.Proofs = append(result.Kinds, kind), append(result.Proofs, best.proof())
			if best.byName {
				accounts = append(accounts, nameRule)
				continue
			}
			result.Basis, accounts = ByCommands, append(accounts, "runs "+best.proof().quoted())
		} else if best, found := bestOf(f.lost, kind); found {
			result.Lost = append(result.Lost, best.proof())
		}
	}
	for _, lost := range result.Lost {
		accounts = append(accounts, lost.quoted()+" "+lost.Flaw.Phrase())
	}
	if len(result.Kinds) == 0 {
		result.Kinds = []gate.Kind{gate.Build}
		if !f.unfollowed || len(result.Lost) > 0 {
			result.Basis = ByCommands
		}
	}
	switch {
	case len(accounts) > 0:
		result.Rule = strings.Join(slices.Compact(accounts), "; ")
	case f.unfollowed:
		result.Rule = "no command that could be followed is a check"
	default:
		result.Rule = "runs no tests or other checks"
	}
}

// bestOf prefers a command from the table to a guess. Of guesses it takes the last, since earlier ones prepare.
func bestOf(list []finding, kind gate.Kind) (best finding, found bool) {
	for _, entry := range list {
		if entry.run.Kind != kind {
			continue
		}
		if !entry.run.Guessed {
			return entry, true
		}
		if !found || best.byName || !entry.byName {
			best, found = entry, true
		}
	}
	return best, found
}

func (f finding) proof() Proof {
	proof := Proof{Kind: f.run.Kind, Command: command.Show(f.run.Args), Via: command.Show(f.run.Via), Step: f.step.String(), Flaw: f.run.Flaw}
	if strings.HasSuffix(proof.Via, proof.Command) || f.run.Guessed && proof.Via != "" {
		// A wrapper is part of the command, and of a guess the task's name says more than what it runs.
		proof.Command, proof.Via = proof.Via, ""
	}
	return proof
}

func (p Proof) quoted() string {
	if p.Via == "" {
		return strconv.Quote(p.Command)
	}
	return strconv.Quote(p.Command) + " through " + strconv.Quote(p.Via)
}
