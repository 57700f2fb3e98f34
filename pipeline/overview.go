package pipeline

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline/expr"
)

// Reach is which pull requests a job runs on.
type Reach string

// The reaches.
const (
	EveryPullRequest Reach = "every pull request"
	SomePullRequests Reach = "some pull requests"
	OtherEvents      Reach = "other events"
)

// JobSummary is a job as people are shown it. Legs of a matrix that prove the same are one.
type JobSummary struct {
	// Label is "workflow / job", with a star for what differs between legs or is known only at run time.
	Label string `json:"label"`
	// Title is Label as people read it: without stars, and with the job's key for a name that has an expression.
	Title string `json:"title"`
	// Name is the job's part of Label.
	Name string `json:"-"`
	// Kind is the first of Kinds.
	Kind  gate.Kind   `json:"kind"`
	Kinds []gate.Kind `json:"kinds"`
	Rule  string      `json:"rule"`
	Runs  Reach       `json:"runs"`
	// Paths, as a policy writes them, are the files that start it. Nil stands for any.
	Paths []string `json:"paths,omitempty"`
	// Reliable are the kinds that it gives on every pull request that changes one of those files, drafts aside.
	Reliable []gate.Kind `json:"-"`
	// Lost are its commands that prove nothing.
	Lost []Proof `json:"-"`
	// Unfollowed is set when it runs something that could not be followed, and so may do more than Kinds says.
	Unfollowed    bool `json:"unfollowed,omitempty"`
	AllowedToFail bool `json:"allowed_to_fail,omitempty"`
}

// Overview lists every job, and when it runs for an ordinary pull request: one by a person, from a branch of the
// repository, with no labels. What the repository is called and its default branch may be empty, and are then inferred.
func (a *Analysis) Overview(repository, defaultBranch string, own []gate.KindRule) []JobSummary {
	if a == nil {
		return nil
	}
	change := Change{
		Repository: cmp.Or(repository, a.namedRepository, cmp.Or(a.namedOwner, "owner")+"/name"),
		Base:       cmp.Or(defaultBranch, a.likeliestBase()), Head: "some-change", Author: "someone",
	}
	var summaries []JobSummary
	for _, workflow := range a.Workflows {
		event, starts := workflow.ordinaryEvent(change)
		list := workflow.jobsOn(event)
		if list == nil {
			continue
		}
		reaches := newReaches(workflow.triggers[event], starts, event, change, list)
		listed := map[string]bool{}
		for _, job := range list.all {
			summary := job.summary(workflow, reaches, own)
			if key := fmt.Sprint(job.ID, summary.Kinds, summary.AllowedToFail); !listed[key] {
				summaries, listed[key] = append(summaries, summary), true
			}
		}
	}
	return summaries
}

func (j *Job) summary(workflow *Workflow, reaches *reaches, own []gate.KindRule) JobSummary {
	result := classifyJobs([]*Job{j}, Check{Workflow: workflow.Name, Name: j.Name.String()}, own)
	name := j.outline.String()
	for strings.Contains(name, "**") {
		name = strings.ReplaceAll(name, "**", "*")
	}
	if strings.Trim(name, "* /()") == "" {
		name = j.Name.String()
	}
	summary := JobSummary{
		Label: classify.Label(workflow.Name, name), Title: classify.Label(workflow.Name, j.title), Name: name,
		Kind: result.Kinds[0], Kinds: result.Kinds, Rule: result.Rule, Lost: result.Lost,
		Runs: OtherEvents, Unfollowed: j.unfollowed(), AllowedToFail: j.AllowedToFail,
	}
	runs, patterns := reaches.of(j.node)
	if runs == expr.No {
		return summary
	}
	summary.Runs = SomePullRequests
	if patterns != nil {
		if summary.Paths = policyPatterns(patterns); summary.Paths == nil {
			runs = expr.Maybe
		}
	} else if runs == expr.Yes {
		summary.Runs = EveryPullRequest
	}
	if runs == expr.Yes && !j.AllowedToFail && !reaches.skippedForSome(j.node) {
		summary.Reliable = result.Sure
	}
	return summary
}

// likeliestBase is the branch that most filters name.
func (a *Analysis) likeliestBase() string {
	best, votes := "main", map[string]int{}
	for _, workflow := range a.Workflows {
		for _, event := range []string{PullRequest, Push} {
			branches := workflow.triggers[event].branches
			for _, branch := range branches.patterns {
				if branches.ignore || strings.Trim(branch, "*") == "" || strings.ContainsAny(branch, "!?+[") {
					continue
				}
				// A name beats a pattern, which is more often for releases.
				if votes[branch]++; !strings.Contains(branch, "*") {
					votes[branch]++
				}
				if votes[branch] > votes[best] {
					best = branch
				}
			}
		}
	}
	return strings.ReplaceAll(best, "*", "1")
}

// ordinaryEvent is the event by which a pull request is surest to start the workflow, whatever files it changes.
func (w *Workflow) ordinaryEvent(change Change) (event string, starts expr.Truth) {
	for _, candidate := range changeEvents {
		trigger, has := w.triggers[candidate]
		trigger.paths = filter{}
		if own := trigger.starts(candidate, change); has && own > starts {
			event, starts = candidate, own
		}
	}
	return event, starts
}

// noteRepository keeps what a job's condition calls the repository, as those do that must not run in a fork.
func (a *analyser) noteRepository(workflow expr.Value) {
	for _, job := range workflow.Get("jobs").Items() {
		compared := func(property string) string {
			_, rest, _ := strings.Cut(job.Get("if").Text(), "github."+property+" == '")
			name, _, _ := strings.Cut(rest, "'")
			return name
		}
		a.result.namedRepository = cmp.Or(a.result.namedRepository, compared("repository"))
		a.result.namedOwner = cmp.Or(a.result.namedOwner, compared("repository_owner"))
	}
}
