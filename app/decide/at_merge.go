package decide

import (
	"slices"

	"github.com/madebook/madebook/app/fact"
)

// AtMerge takes from a merged pull request's facts whatever GitHub dates after the merge.
// Access, teams, labels and dismissals carry no date here, so they stay as they are today.
func AtMerge(today *Facts) *Facts {
	facts, commit, reading := *today, *today.Commit, *today.Reading
	facts.Commit, commit.Reading = &commit, &reading
	merged := facts.Pull.MergedAt

	// A suite opened after the merge says nothing of when the head arrived, and would make every approval look older than it.
	if reading.FirstSuiteAt > merged {
		reading.FirstSuiteAt = 0
	}
	commit.Now, facts.Pull.HeadSince = merged.Time(), min(reading.Arrival(facts.Pull.Number), merged)
	facts.Reviews = slices.DeleteFunc(slices.Clone(facts.Reviews), func(review fact.Review) bool { return review.SubmittedAt > merged })
	commit.CI = ciAt(commit.CI, merged)
	return &facts
}

func ciAt(ci fact.CI, moment fact.Second) fact.CI {
	postedLater := func(status fact.Status) bool { return status.CreatedAt > moment }
	then := fact.CI{Statuses: slices.DeleteFunc(slices.Clone(ci.Statuses), postedLater)}
	begun, later := map[int64][]fact.Run{}, map[int64][]fact.Run{}
	for _, run := range ci.Runs {
		if run.StartedAt > moment {
			later[run.Suite] = append(later[run.Suite], run)
			continue
		}
		if run.CompletedAt > moment {
			run.Conclusion, run.CompletedAt, run.Title = fact.Unfinished, 0, ""
		}
		then.Runs = append(then.Runs, run)
		begun[run.Suite] = append(begun[run.Suite], run)
	}
	for _, workflow := range ci.Workflows {
		if workflow.UpdatedAt > moment {
			if len(begun[workflow.Suite]) == 0 {
				continue
			}
			workflow.Conclusion, workflow.UpdatedAt = conclusionOf(begun[workflow.Suite], later[workflow.Suite]), moment
		}
		then.Workflows = append(then.Workflows, workflow)
	}
	return then
}

// conclusionOf is how a workflow run stood, given the jobs that had begun and those that had not.
func conclusionOf(begun, later []fact.Run) fact.Conclusion {
	newest := map[string]fact.Run{}
	for _, run := range begun {
		if run.ID > newest[run.Name].ID {
			newest[run.Name] = run
		}
	}
	// A later job with a new name was still to come; one with the same name is a re-run.
	if slices.ContainsFunc(later, func(run fact.Run) bool { return newest[run.Name].ID == 0 }) {
		return fact.Unfinished
	}
	conclusion := fact.Success
	for _, run := range newest {
		if run.Conclusion == fact.Unfinished {
			return fact.Unfinished
		} else if !run.Conclusion.Benign() {
			conclusion = fact.Failure
		}
	}
	return conclusion
}
