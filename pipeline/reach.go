package pipeline

import (
	"slices"
	"strings"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline/expr"
)

// reaches works out which files start the jobs of one workflow.
type reaches struct {
	starts expr.Truth
	paths  filter
	// unmatched is the plan when no path filter in a job matches, and alone has one for each that may.
	unmatched *jobPlan
	outputs   []*pathOutput
	alone     []*jobPlan
	// outsiders are the plans for a fork and for Dependabot, which have no secrets.
	outsiders []*jobPlan
}

func newReaches(trigger trigger, starts expr.Truth, event string, change Change, list *jobList) *reaches {
	const mostFilters = 100
	github := ordinaryContext(event, change)
	planWith := func(matching *pathOutput) *jobPlan {
		return newPlan(github, func(output *pathOutput) expr.Truth { return expr.Is(output == matching) })
	}
	r := &reaches{starts: starts, paths: trigger.paths, unmatched: planWith(nil)}
	fork, bot := change, change
	fork.Fork, bot.Author = true, "dependabot[bot]"
	for _, outsider := range []Change{fork, bot} {
		r.outsiders = append(r.outsiders, newPlan(ordinaryContext(event, outsider), func(*pathOutput) expr.Truth { return expr.Yes }))
	}
	for _, job := range list.all {
		for _, output := range job.node.pathOutputs {
			if len(r.outputs) < mostFilters && !slices.Contains(r.outputs, output) {
				r.outputs, r.alone = append(r.outputs, output), append(r.alone, planWith(output))
			}
		}
	}
	return r
}

func (r *reaches) skippedForSome(node *jobNode) bool {
	return slices.ContainsFunc(r.outsiders, func(plan *jobPlan) bool { return plan.state(node).runs == expr.No })
}

// filtersBefore lists the patterns of every path filter in the jobs that a job, or its caller, needs.
func filtersBefore(node *jobNode) []string {
	var patterns []string
	for ; node != nil; node = node.caller {
		for _, needed := range node.needs {
			if needed.hasOddFilter {
				return nil
			}
			for _, output := range needed.pathOutputs {
				patterns = append(patterns, output.paths.patterns...)
			}
		}
	}
	return patterns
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
	if patterns == nil && runs == expr.Maybe {
		// A script between the filters and the job hides which of them decide.
		patterns = filtersBefore(node)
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
		if part == ".*" {
			// A policy refuses this spelling, as too like a regular expression.
			parts[i] = ".?*"
		} else if rest, starts := strings.CutPrefix(part, "**"); starts && rest != "" {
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
