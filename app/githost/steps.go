package githost

import (
	"slices"
	"strconv"
	"strings"

	"github.com/madebook/madebook/app/fact"
)

const stepsAlias = "steps"

// askSteps asks about the steps of chosen check runs. Asking under every run of a commit would cost some 50 points.
func askSteps(q *query, nodeIDs []string) {
	for i, ids := range slices.Collect(slices.Chunk(nodeIDs, pageSize)) {
		alias := stepsAlias + strconv.Itoa(i)
		q.ask(alias, "nodes(ids:"+q.with(alias, "[ID!]!", ids)+"){... on CheckRun{databaseId status steps(first:1){totalCount}}}")
	}
}

// stepsUnavailable accepts a check run that has been deleted, or whose steps GitHub withholds.
func stepsUnavailable(failure *queryError) bool {
	refused := failure.Type == "NOT_FOUND" || failure.Type == "FORBIDDEN"
	return refused && strings.HasPrefix(failure.at(0), stepsAlias)
}

// stepsOf says, by the check run's id, which of those asked about have steps.
func stepsOf(result *answer, asked int) map[int64]fact.StepsSeen {
	type node struct {
		DatabaseID int64                 `json:"databaseId"`
		Status     string                `json:"status"`
		Steps      *connection[struct{}] `json:"steps"`
	}
	if slices.ContainsFunc(result.Errors, func(e *queryError) bool { return stepsUnavailable(e) && e.Type == "FORBIDDEN" }) {
		return nil
	}
	seen := make(map[int64]fact.StepsSeen, asked)
	for i := 0; i*pageSize < asked; i++ {
		for _, run := range field[[]node](result, stepsAlias+strconv.Itoa(i)) {
			switch {
			case run.Steps != nil && run.Steps.TotalCount > 0:
				seen[run.DatabaseID] = fact.HasSteps
			case run.Status == "COMPLETED":
				seen[run.DatabaseID] = fact.NoSteps
			}
		}
	}
	return seen
}
