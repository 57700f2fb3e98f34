package githost

import (
	"slices"
	"strings"
)

// No document says which GraphQL fields an App's token may read, and GitHub answers the rest of a query around one
// that it forbids. This file says, field by field, what a read does without it. Any field that is not here fails the
// read, which keeps the gate shut and names the field.

// withoutField is how a read gets on without a field.
type withoutField int

const (
	// useREST fields are read again from REST, which needs less.
	useREST withoutField = iota + 1
	// countAgainst fields are taken at their worst, and the check says so where that matters.
	countAgainst
	// doWithout fields serve only the sweep's fingerprint, or the record of a merge.
	doWithout
)

// withholdable is keyed by a field's name or alias, as an error's path has it.
var withholdable = map[string]withoutField{
	"collaborators": useREST, "authorCanPushToRepository": useREST,
	"baseRef": useREST, "rules": useREST, "refUpdateRule": useREST, "stack": useREST,
	"app": useREST, "workflowRun": useREST, "steps": useREST,
	"tips": useREST, "push": useREST,

	"status": countAgainst, "closingIssuesReferences": countAgainst, "signature": countAgainst,

	"headRepository": doWithout, "opinions": doWithout, "statusCheckRollup": doWithout, "mergeQueueEntry": doWithout,
	"labels": doWithout, "mergedBy": doWithout, "mergeCommit": doWithout,
}

// withheldField is the withholdable field that a refusal is at or inside; empty if there is none.
// A refusal inside a field can turn the whole of it null.
func (e *queryError) withheldField() string {
	if e.Type != "FORBIDDEN" {
		return ""
	}
	for i := range e.Path {
		if name := e.at(i); withholdable[name] != 0 {
			return name
		}
	}
	return ""
}

// bearWithheld accepts the refusal of a field that a read can do without. A team or an account that may
// not be read answers for itself, in the requirements that name it.
func bearWithheld(failure *queryError) bool {
	if failure.Type == "FORBIDDEN" && namesPeople(failure) {
		return true
	}
	return failure.withheldField() != "" || isHiddenIssue(failure)
}

func namesPeople(failure *queryError) bool {
	return strings.HasPrefix(failure.at(0), teamAlias) || strings.HasPrefix(failure.at(0), accountAlias)
}

// isHiddenIssue accepts a linked issue in a repository that the App may not see.
func isHiddenIssue(failure *queryError) bool {
	insideList := len(failure.Path) > 3 && failure.at(2) == "closingIssuesReferences"
	refused := failure.Type == "NOT_FOUND" || failure.Type == "FORBIDDEN"
	return insideList && refused
}

// withholds reports whether GitHub refused a field, or a part of it, under one alias of the query; "" for any.
func (a *answer) withholds(alias, field string) bool {
	return slices.ContainsFunc(a.Errors, func(e *queryError) bool {
		underAlias := alias == "" || e.at(0) == alias
		return underAlias && e.withheldField() == field
	})
}

// refuses reports whether GitHub refused anything under an alias.
func (a *answer) refuses(alias string) bool {
	return slices.ContainsFunc(a.Errors, func(e *queryError) bool { return e.at(0) == alias && e.Type == "FORBIDDEN" })
}

// withheld lists the fields that GitHub refused, each once.
func (a *answer) withheld() []string {
	var fields []string
	for _, failure := range a.Errors {
		if field := failure.withheldField(); field != "" && !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	}
	return fields
}

// denied names the permissions without which the commit's evidence is incomplete.
func (a *answer) denied() []string {
	var denied []string
	for _, failure := range a.Errors {
		wholeField := failure.at(-1) == failure.withheldField()
		if permission := permissions[failure.at(-1)]; wholeField && withholdable[failure.at(-1)] == countAgainst && permission != "" {
			denied = append(denied, permission)
		}
	}
	return denied
}
