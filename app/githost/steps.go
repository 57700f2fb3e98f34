package githost

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-github/v62/github"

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

const stepResultsAlias = stepsAlias + "Of"

// askStepResults asks how each step of chosen jobs ended. A job has at most a few dozen.
func askStepResults(q *query, nodeIDs []string) {
	for i, ids := range slices.Collect(slices.Chunk(nodeIDs, pageSize)) {
		alias := stepResultsAlias + strconv.Itoa(i)
		const steps = "{... on CheckRun{databaseId steps(first:100){nodes{name status conclusion}}}}"
		q.ask(alias, "nodes(ids:"+q.with(alias, "[ID!]!", ids)+")"+steps)
	}
}

type stepNode struct {
	Name       string `json:"name"`
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"`
}

// jobSteps is one check run's steps, as far as they were asked for.
type jobSteps struct {
	DatabaseID int64                `json:"databaseId"`
	Status     string               `json:"status"`
	Steps      connection[stepNode] `json:"steps"`
}

// stepsAnswer is GraphQL's answer to both questions about steps, by the check run's id.
type stepsAnswer struct {
	counted, listed map[int64]jobSteps
	withheld        bool
}

func (r *read) stepsShown(result *answer) stepsAnswer {
	byID := func(alias string, asked int) map[int64]jobSteps {
		jobs := make(map[int64]jobSteps, asked)
		for i := 0; i*pageSize < asked; i++ {
			for _, job := range field[[]jobSteps](result, alias+strconv.Itoa(i)) {
				jobs[job.DatabaseID] = job
			}
		}
		return jobs
	}
	return stepsAnswer{
		counted: byID(stepsAlias, len(r.questions.Steps)), listed: byID(stepResultsAlias, len(r.questions.StepResults)),
		withheld: slices.ContainsFunc(result.Errors, func(e *queryError) bool { return stepsUnavailable(e) && e.Type == "FORBIDDEN" }),
	}
}

// readSteps completes the snapshot's check runs with what was asked about their steps.
func (r *read) readSteps(ctx context.Context, shown stepsAnswer) error {
	results := map[int64][]fact.Step{}
	for i := range r.snapshot.CI.Runs {
		run := &r.snapshot.CI.Runs[i]
		wantsCount, wantsList := slices.Contains(r.questions.Steps, run.NodeID), slices.Contains(r.questions.StepResults, run.NodeID)
		wanted := wantsCount || wantsList
		counted, listed := shown.counted[run.ID], shown.listed[run.ID]
		if wanted && shown.withheld {
			var err error
			if listed, err = r.stepsByREST(ctx, run); err != nil {
				return err
			}
			counted = listed
		}
		switch {
		case !wantsCount:
		case counted.Steps.TotalCount > 0:
			run.Steps = fact.HasSteps
		case strings.EqualFold(counted.Status, "completed"):
			run.Steps = fact.NoSteps
		}
		if steps, final := r.finalSteps(run, listed.Steps.Nodes); wantsList && final {
			results[run.ID] = steps
		}
	}
	if len(r.questions.StepResults) > 0 {
		r.snapshot.Reading.Pipeline.Steps = results
	}
	return nil
}

// finalSteps reports false for a job that has not ended. So it does for one with an unfinished step, which is then
// asked about again, for as long as GitHub may be lagging.
func (r *read) finalSteps(run *fact.Run, shown []stepNode) ([]fact.Step, bool) {
	unfinished := slices.ContainsFunc(shown, func(s stepNode) bool { return !strings.EqualFold(s.Status, "completed") })
	mayLag := unfinished && !fact.Believed(fact.Missing, run.CompletedAt.Time(), r.snapshot.ReadAt)
	if run.Conclusion == fact.Unfinished || mayLag {
		return nil, false
	}
	steps := make([]fact.Step, len(shown))
	for i, step := range shown {
		steps[i] = fact.Step{Name: step.Name, Succeeded: strings.EqualFold(step.Conclusion, "success")}
	}
	return steps, true
}

// stepsByREST shows no steps for a check run that is no job, and nothing at all if REST refuses too.
func (r *read) stepsByREST(ctx context.Context, run *fact.Run) (jobSteps, error) {
	job, err := r.job(ctx, r.repo, run.ID)
	switch {
	case errors.Is(err, ErrNotFound) && run.Conclusion != fact.Unfinished:
		return jobSteps{Status: "completed"}, nil
	case errors.Is(err, ErrRefused):
		return jobSteps{}, nil
	case err != nil:
		return jobSteps{}, err
	}
	steps := connection[stepNode]{TotalCount: len(job.Steps)}
	for _, step := range job.Steps {
		steps.Nodes = append(steps.Nodes, stepNode{Name: step.GetName(), Status: step.GetStatus(), Conclusion: step.GetConclusion()})
	}
	return jobSteps{Status: job.GetStatus(), Steps: steps}, nil
}

func (c *Client) job(ctx context.Context, repo fact.Repo, id int64) (*github.WorkflowJob, error) {
	job, _, err := get(c, func(api *github.Client) (*github.WorkflowJob, *github.Response, error) {
		return api.Actions.GetWorkflowJobByID(ctx, repo.Owner, repo.Name, id)
	})
	return job, err
}
