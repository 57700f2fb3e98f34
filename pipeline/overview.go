package pipeline

import (
	"cmp"
	"slices"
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
	// Kind is the first of Kinds.
	Kind  gate.Kind   `json:"kind"`
	Kinds []gate.Kind `json:"kinds"`
	Rule  string      `json:"rule"`
	Runs  Reach       `json:"runs"`
	// Paths, as a policy writes them, are the files that start it. Nil stands for any.
	Paths []string `json:"paths,omitempty"`
	// Reliable are the kinds that it gives on every ordinary pull request that changes one of those files.
	Reliable []gate.Kind `json:"-"`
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
		reaches := newReaches(workflow.triggers[event], starts, ordinaryContext(event, change), list)
		first := len(summaries)
		for _, job := range list.all {
			summary := job.summary(workflow, reaches, own)
			same := func(other JobSummary) bool {
				return other.Label == summary.Label && other.AllowedToFail == summary.AllowedToFail && slices.Equal(other.Kinds, summary.Kinds)
			}
			if !slices.ContainsFunc(summaries[first:], same) {
				summaries = append(summaries, summary)
			}
		}
	}
	return summaries
}

func (j *Job) summary(workflow *Workflow, reaches *reaches, own []gate.KindRule) JobSummary {
	result := classifyJobs([]*Job{j}, Check{Workflow: workflow.Name, Name: j.Name.String()}, own)
	summary := JobSummary{
		Label: classify.Label(workflow.Name, j.outline.String()), Kind: result.Kinds[0], Kinds: result.Kinds, Rule: result.Rule,
		Runs: OtherEvents, Unfollowed: j.unfollowed(), AllowedToFail: j.AllowedToFail,
	}
	if strings.Trim(string(j.outline), expr.Hole+" /()") == "" {
		summary.Label = classify.Label(workflow.Name, j.Name.String())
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
	if runs == expr.Yes && !j.AllowedToFail {
		summary.Reliable = result.Sure
	}
	return summary
}

// likeliestBase is the branch that most pull request filters name.
func (a *Analysis) likeliestBase() string {
	best, votes := "main", map[string]int{}
	for _, workflow := range a.Workflows {
		for _, event := range []string{PullRequest, Push} {
			branches := workflow.triggers[event].branches
			for _, branch := range branches.patterns {
				if branches.ignore || strings.ContainsAny(branch, "*!?+[") {
					continue
				}
				if votes[branch]++; votes[branch] > votes[best] {
					best = branch
				}
			}
		}
	}
	return best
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

func ordinaryContext(event string, change Change) expr.Value {
	with := func(object expr.Value, fields ...expr.Field) expr.Value {
		return expr.OpenObject(append(object.Fields(), fields...)...)
	}
	github := changeContext(event, change)
	payload := with(github.Get("event"), object("head_commit", text("message", "A change")), object("sender", text("login", change.Author)))
	if event != Push {
		pull := github.Get("event", "pull_request")
		head := with(pull.Get("head"), object("repo", text("full_name", change.Repository), expr.Field{Key: "fork", Value: expr.Bool(expr.No)}))
		pull = with(pull, expr.Field{Key: "head", Value: head}, expr.Field{Key: "labels", Value: expr.List()}, text("title", "A change"))
		payload = with(payload, text("action", "synchronize"), expr.Field{Key: "pull_request", Value: pull})
	}
	return with(github, text("actor", change.Author), text("ref_name", change.Head), expr.Field{Key: "event", Value: payload})
}

// reaches works out which files start the jobs of one workflow.
type reaches struct {
	starts expr.Truth
	paths  filter
	// unmatched is the plan when no path filter in a job matches, and alone has one for each that may.
	unmatched *jobPlan
	outputs   []*pathOutput
	alone     []*jobPlan
}

func newReaches(trigger trigger, starts expr.Truth, github expr.Value, list *jobList) *reaches {
	const mostFilters = 100
	planWith := func(matching *pathOutput) *jobPlan {
		return newPlan(github, func(output *pathOutput) expr.Truth { return expr.Is(output == matching) })
	}
	r := &reaches{starts: starts, paths: trigger.paths, unmatched: planWith(nil)}
	for _, job := range list.all {
		for _, output := range job.node.pathOutputs {
			if len(r.outputs) < mostFilters && !slices.Contains(r.outputs, output) {
				r.outputs, r.alone = append(r.outputs, output), append(r.alone, planWith(output))
			}
		}
	}
	return r
}

// of says whether a job runs when a file changes that the patterns take in. They are as in "paths", and nil for any file.
func (r *reaches) of(node *jobNode) (runs expr.Truth, patterns []string) {
	unmatched := r.unmatched.state(node).runs
	runs = unmatched
	for i, plan := range r.alone {
		if own := plan.state(node).runs; own > unmatched {
			runs, patterns = max(runs, own), append(patterns, r.outputs[i].paths.patterns...)
		}
	}
	switch {
	case r.paths.patterns == nil:
	case r.paths.ignore:
		if patterns == nil {
			patterns = []string{"**"}
		}
		for _, pattern := range r.paths.patterns {
			patterns = append(patterns, strings.TrimPrefix("!"+pattern, "!!"))
		}
	case patterns == nil:
		patterns = r.paths.patterns
	}
	return min(runs, r.starts), patterns
}

// policyPatterns translates a workflow's path patterns into a policy's. It gives nil if they cannot be.
func policyPatterns(patterns []string) []string {
	var translated []string
	hasNegation := slices.ContainsFunc(patterns, func(pattern string) bool { return strings.HasPrefix(pattern, "!") })
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		// GitHub takes these as they stand, so they match no file.
		matchesNothing := strings.ContainsAny(pattern, "{}") || strings.HasSuffix(pattern, "/") ||
			strings.HasPrefix(strings.TrimPrefix(pattern, "."), "/")
		if matchesNothing {
			continue
		}
		if strings.ContainsAny(pattern, "?+") {
			return nil
		}
		own := policyPattern(pattern)
		switch {
		case negated:
			translated = append(translated, "!"+own)
		case pattern == "*", strings.HasSuffix(pattern, "/*") && !strings.Contains(pattern, "**"):
			// In a policy, a pattern that matches a folder takes its files with it.
			translated = slices.Insert(translated, 0, own, "!"+own+"/")
		case !slices.Contains(translated, own) || hasNegation:
			translated = append(translated, own)
		}
	}
	if _, err := gate.NewPathSet(translated); err != nil {
		return nil
	}
	return translated
}

func policyPattern(pattern string) string {
	parts := strings.Split(pattern, "/")
	for i, part := range parts {
		if rest, starts := strings.CutPrefix(part, "**"); starts && rest != "" {
			parts[i] = "**/*" + rest
		} else if start, ends := strings.CutSuffix(part, "**"); ends && start != "" {
			parts[i] = start + "*"
		}
	}
	pattern = strings.Join(parts, "/")
	name, anywhere := strings.CutPrefix(pattern, "**/")
	switch {
	case pattern == "**":
		return "*"
	case anywhere && !strings.Contains(name, "/"):
		return name
	case !anywhere:
		pattern = "/" + pattern
	}
	if folder, whole := strings.CutSuffix(pattern, "/**"); whole {
		return folder + "/"
	}
	return pattern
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
