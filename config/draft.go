package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline"
)

const (
	draftStart = `# What a pull request must show before it merges. Madebook reads this file from
# the default branch. Check it with: madebook validate

policies:
  - name: Every change
    require_human_review: true

  - name: Code
    unless: {only_paths: ["*.md", "!*.md/"]}   # Markdown files alone need no CI
    require_all_checks: true   # whatever CI runs must pass
`
	draftExamples = `
  # A policy with "when" adds to the others. "preview" shows it without enforcing it.
  # - name: Agent work
  #   when: {agent: true}
  #   require_human_review: {count: 2}
  #   preview: true
`
	draftUnrecognised = `
# These jobs run something that could not be followed, and count as "build",
# which meets no require_<kind>. For each that runs tests or a linter, remove the
# comment marks and give its kind: unit_test, integration_test, browser, lint,
# type_check or security_scan.
# checks:
#   kinds:
`
)

// Draft writes a commented, valid policy for a repository with these jobs and other CI services. It requires each
// kind of the changes on which CI is sure to give it, since others would wait for ever.
func Draft(jobs []pipeline.JobSummary, services []pipeline.Service) string {
	var always, narrower strings.Builder
	for _, kind := range provableKinds {
		reliable := jobsWhere(jobs, func(job pipeline.JobSummary) bool { return slices.Contains(job.Reliable, kind) })
		possible := jobsWhere(jobs, func(job pipeline.JobSummary) bool { return slices.Contains(job.Kinds, kind) })
		switch {
		case len(reliable) > 0:
			draftRequirement(&always, &narrower, kind, reliable, "")
		case len(possible) > 0 && kind == gate.UnitTest:
			// A gate that never asks for tests is no gate, so these are asked for even in doubt.
			draftRequirement(&always, &narrower, kind, possible, `, which may skip them: list those changes under "unless"`)
		case len(possible) > 0:
			fmt.Fprintf(&always, "    # require_%s: true   # %s may be skipped\n", kind, printable(possible[0].Title))
		case len(services) > 0 && kind == gate.UnitTest:
			fmt.Fprintf(&always, "    require_%s: true   # from %s; madebook classify NAME says what a check "+
				"counts as\n", kind, services[0].Name)
		}
	}
	draft := draftStart + always.String() + narrower.String() + draftExamples
	heading := draftUnrecognised
	for _, job := range jobsWhere(jobs, func(job pipeline.JobSummary) bool { return job.Kind == gate.Build && job.Unfollowed }) {
		draft += fmt.Sprintf("%s#     - {name: %q, kind: build}\n", heading, job.Label)
		heading = ""
	}
	return draft
}

// jobsWhere leaves out the jobs that can prove nothing on a pull request.
func jobsWhere(jobs []pipeline.JobSummary, wanted func(pipeline.JobSummary) bool) []pipeline.JobSummary {
	return slices.DeleteFunc(slices.Clone(jobs), func(job pipeline.JobSummary) bool {
		return job.Runs == pipeline.OtherEvents || job.AllowedToFail || !wanted(job)
	})
}

// draftRequirement adds a line to the policy for all code, or else a policy for the paths that start these jobs.
func draftRequirement(always, narrower *strings.Builder, kind gate.Kind, jobs []pipeline.JobSummary, caveat string) {
	if at := slices.IndexFunc(jobs, func(job pipeline.JobSummary) bool { return startsOnAllCode(job.Paths) }); at >= 0 {
		fmt.Fprintf(always, "    require_%s: true   # %s%s\n", kind, printable(jobs[at].Title), caveat)
		return
	}
	phrase := strings.TrimPrefix(kind.Phrase(), "a ")
	fmt.Fprintf(narrower, "\n  - name: %s\n    when:   # the files that start these jobs\n",
		strings.ToUpper(phrase[:1])+phrase[1:])
	var written [][]string
	for _, job := range jobs {
		if !slices.ContainsFunc(written, func(paths []string) bool { return slices.Equal(paths, job.Paths) }) {
			written = append(written, job.Paths)
			fmt.Fprintf(narrower, "      # %s%s\n      - paths: %s\n", printable(job.Title), caveat, flowList(job.Paths))
		}
	}
	fmt.Fprintf(narrower, "    require_%s: true\n", kind)
}

// startsOnAllCode reports whether the paths leave out no more than the Markdown that the draft exempts anyway.
// It also does for paths that a policy would refuse, which cannot narrow anything.
func startsOnAllCode(paths []string) bool {
	refused := slices.ContainsFunc(paths, func(pattern string) bool {
		_, trapped := findTrap(pattern, pathTraps)
		return trapped
	})
	if len(paths) == 0 || refused {
		return true
	}
	return paths[0] == "*" && !slices.ContainsFunc(paths[1:],
		func(pattern string) bool { return !strings.HasSuffix(pattern, ".md") })
}

// flowList writes a YAML list in brackets, on as many lines as it needs.
func flowList(items []string) string {
	const width, indent = 80, "                "
	var lines []string
	for _, item := range items {
		quoted, last := strconv.Quote(item), len(lines)-1
		if last >= 0 && len(lines[last])+len(quoted) < width {
			lines[last] += ", " + quoted
		} else {
			lines = append(lines, quoted)
		}
	}
	return "[" + strings.Join(lines, ",\n"+indent) + "]"
}
