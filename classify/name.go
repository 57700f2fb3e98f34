// Package classify says what a check proves: its kind from its name, its status
// from its conclusion, its test counts from its title, and whether whoever
// posted it is CI. It is pure.
package classify

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/madebook/madebook/gate"
)

// Match is how a check was classified.
type Match struct {
	// Kinds has at least one kind, and never a review kind.
	Kinds []gate.Kind
	// Rule is a short account of the rule that matched. It may quote the policy.
	Rule string
}

// Label is how a check is shown and keyed: "workflow / job", or whichever is not empty.
func Label(workflow, job string) string {
	if workflow == "" || job == "" {
		return workflow + job
	}
	return workflow + callSeparator + job
}

// Name classifies a check by the policy's own rules, then by the built-in table.
// The workflow is empty outside Actions, and the job for a workflow run that has no jobs.
func Name(workflow, job string, own []gate.KindRule) Match {
	if job == "" {
		workflow, job = "", workflow
	}
	for _, rule := range own {
		if !rule.Name.MatchCheck(job, Label(workflow, job)) {
			continue
		}
		if kinds := slices.DeleteFunc(slices.Clone(rule.Kinds), gate.Kind.IsReview); len(kinds) > 0 {
			return Match{Kinds: kinds, Rule: "checks.kinds has " + strconv.Quote(string(rule.Name))}
		}
	}
	kind, rule := builtIn(workflow, job)
	return Match{Kinds: []gate.Kind{kind}, Rule: rule}
}

// callSeparator is what GitHub puts between a job and the job of the reusable workflow that it calls.
const callSeparator = " / "

// maxNameBytes is far above any real name.
const maxNameBytes = 1024

// builtIn reads a name from the inside out: the job, the jobs that called it, the workflow.
func builtIn(workflow, job string) (gate.Kind, string) {
	if len(workflow) > maxNameBytes || len(job) > maxNameBytes {
		return gate.Build, "the name is too long to read"
	}
	callers, own := cutCaller(job)
	found, where := read(own), "name"
	switch {
	case found.keyword == nil && found.cancelledBy != nil:
		return gate.Build, found.cancelledBy.account(where)
	case slices.Contains(outright, job):
		return outrightKind(&found, workflow)
	case found.keyword != nil && found.keyword.row.weak && found.namesOtherWork():
		return gate.Build, found.keyword.account(where) + " among other work, so it may mean something else"
	}

	inner := found
	versioned := workflow != "" && inner.runtime != nil && len(inner.vetoes) == 0
	unfounded := inner.merges && inner.oneWord
	for text, place := range namesAround(callers, workflow) {
		around := read(text)
		versioned = versioned && around.mayHoldTests()
		unfounded = unfounded && !around.merges
		switch veto := found.overruledBy(&around); {
		case veto != nil:
			return gate.Build, veto.account(place)
		case found.takesKindOf(&around):
			found, where = around, place
		case found.keyword == nil:
			found.passThrough(&around)
		}
	}
	switch {
	case unfounded:
		return gate.Build, `name is only "` + inner.keyword.text + `": it may just merge results`
	case found.keyword != nil && found.keyword.row.vague && found.keyword.row.kind == gate.UnitTest:
		return inner.sortOfTest(found.keyword.account(where))
	case found.keyword != nil:
		return found.keyword.row.kind, found.keyword.account(where)
	case versioned:
		return inner.sortOfTest(`name is a version of "` + inner.runtime.text + `"`)
	default:
		return gate.Build, "no rule matched"
	}
}

// namesAround yields the calling jobs, innermost first, and then the workflow, each with the word for its place.
func namesAround(callers, workflow string) iter.Seq2[string, string] {
	return func(yield func(name, place string) bool) {
		for callers != "" {
			var caller string
			callers, caller = cutCaller(callers)
			if !yield(caller, "calling job") {
				return
			}
		}
		if workflow != "" {
			yield(workflow, "workflow")
		}
	}
}

// sortOfTest gives the kind of a job that is known only to run tests, by what it runs them on.
func (r *reading) sortOfTest(rule string) (gate.Kind, string) {
	switch {
	case r.browser != nil:
		return gate.Browser, rule + `, run in "` + r.browser.text + `"`
	case r.database != nil && r.keyword == nil:
		return gate.IntegrationTest, rule + `, run against "` + r.database.text + `"`
	default:
		return gate.UnitTest, rule
	}
}

// outrightKind classifies a job called just "test" or "lint". Its workflow counts only where it names a sort of test.
func outrightKind(job *reading, workflow string) (gate.Kind, string) {
	around := read(workflow)
	veto := job.overruledBy(&around)
	workflowVetoed := veto != nil && veto == around.cancelledBy && around.keyword == nil
	if workflowVetoed && job.unitTests {
		return gate.Build, veto.account("workflow")
	}
	if job.takesKindOf(&around) && around.keyword.row.kind.IsTest() {
		return around.keyword.row.kind, around.keyword.account("workflow")
	}
	return job.keyword.row.kind, job.keyword.account("name")
}

func cutCaller(job string) (callers, own string) {
	// A matrix value can hold the separator too.
	depth := 0
	for i := len(job) - 1; i >= 0; i-- {
		switch {
		case job[i] == ')':
			depth++
		case job[i] == '(':
			depth--
		case depth <= 0 && strings.HasPrefix(job[i:], callSeparator):
			return job[:i], job[i+len(callSeparator):]
		}
	}
	return "", job
}
