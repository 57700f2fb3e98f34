package githost

import (
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/classify"
)

const reportFields = "{... on Commit{checkSuites(first:50){nodes{checkRuns(first:100){nodes{name title}}}}}}"

// askBaseReports asks for the titles of the check runs on the commit that a pull request is compared with.
func (r *read) askBaseReports(q *query, index string, asked fact.PullQuestions) {
	if asked.BaseReports != "" {
		alias := "reports" + index
		q.askRepo(alias, r.repo, "commit:object(oid:"+q.with(alias, "GitObjectID!", asked.BaseReports)+")"+reportFields)
	}
}

// baseReportsOf keeps those that count tests. It is nil if they were not asked for.
func baseReportsOf(result *answer, index string, asked fact.PullQuestions) *fact.BaseReports {
	if asked.BaseReports == "" {
		return nil
	}
	type suite struct {
		Runs connection[fact.TestReport] `json:"checkRuns"`
	}
	suites := field[struct {
		Commit struct {
			Suites connection[suite] `json:"checkSuites"`
		} `json:"commit"`
	}](result, "reports"+index).Commit.Suites.Nodes
	found := &fact.BaseReports{Commit: asked.BaseReports}
	for _, each := range suites {
		for _, run := range each.Runs.Nodes {
			if classify.Counts(run.Title) != nil {
				found.Reports = append(found.Reports, run)
			}
		}
	}
	return found
}
