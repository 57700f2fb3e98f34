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

const stepResultsAlias = stepsAlias + "Of"

// askStepResults asks how each step of chosen jobs ended. A job has at most a few dozen.
func askStepResults(q *query, nodeIDs []string) {
	for i, ids := range slices.Collect(slices.Chunk(nodeIDs, pageSize)) {
		alias := stepResultsAlias + strconv.Itoa(i)
		q.ask(alias, "nodes(ids:"+q.with(alias, "[ID!]!", ids)+"){... on CheckRun{databaseId steps(first:100){nodes{name status conclusion}}}}")
	}
}

// stepResults answers for the jobs that the read shows to have ended. One with an unfinished step is left out, and
// so asked about again, for as long as GitHub may be lagging.
func (r *read) stepResults(result *answer) map[int64][]fact.Step {
	type step struct {
		Name       string `json:"name"`
		Status     string `json:"status"`
		Conclusion string `json:"conclusion"`
	}
	type job struct {
		DatabaseID int64            `json:"databaseId"`
		Steps      connection[step] `json:"steps"`
	}
	asked := r.questions.StepResults
	if len(asked) == 0 {
		return nil
	}
	shown := map[int64][]step{}
	for i := 0; i*pageSize < len(asked); i++ {
		for _, each := range field[[]job](result, stepResultsAlias+strconv.Itoa(i)) {
			shown[each.DatabaseID] = each.Steps.Nodes
		}
	}
	results := map[int64][]fact.Step{}
	for _, run := range r.snapshot.CI.Runs {
		if run.Conclusion == fact.Unfinished || !slices.Contains(asked, run.NodeID) {
			continue
		}
		unfinished := slices.ContainsFunc(shown[run.ID], func(s step) bool { return s.Status != "COMPLETED" })
		if unfinished && !fact.Believed(fact.Missing, run.CompletedAt.Time(), r.snapshot.ReadAt) {
			continue
		}
		results[run.ID] = []fact.Step{}
		for _, each := range shown[run.ID] {
			results[run.ID] = append(results[run.ID], fact.Step{Name: each.Name, Succeeded: each.Conclusion == "SUCCESS"})
		}
	}
	return results
}
