package fact

import "slices"

// Outliving picks, among the items that GitHub no longer shows, those that must stay, marked as deleted. Anyone who
// can write can delete a workflow run, and that must not clear its failure. The rest of such a run stays with the
// failure: its workflow run, by which a newer run replaces it, and any re-run that already has.
func Outliving(vanished []Item) []Item {
	failedSuites := map[int64]bool{}
	for _, item := range vanished {
		if item.Version().Adverse {
			failedSuites[SuiteOf(item)] = true
		}
	}
	var kept []Item
	for _, item := range vanished {
		switch item := item.(type) {
		case Run:
			if item.Deleted = true; failedSuites[item.Suite] && item.Conclusion != Unfinished {
				kept = append(kept, item)
			}
		case Workflow:
			if item.Deleted = true; failedSuites[item.Suite] {
				kept = append(kept, item)
			}
		}
	}
	return kept
}

// Overtaken lists the suites of the vanished workflow runs that had ended, and of whose workflow the read shows a
// later run. Such a read does not lag behind them, so they were deleted.
func Overtaken(vanished, read []Item) map[int64]bool {
	suites := map[int64]bool{}
	for _, item := range vanished {
		if gone, isWorkflow := item.(Workflow); isWorkflow && gone.Conclusion != Unfinished {
			suites[gone.Suite] = slices.ContainsFunc(read, func(shown Item) bool {
				later, isWorkflow := shown.(Workflow)
				return isWorkflow && later.Definition == gone.Definition && later.ID > gone.ID
			})
		}
	}
	return suites
}

// SuiteOf is the check suite of a check run or a workflow run, and zero for any other item.
func SuiteOf(item Item) int64 {
	switch item := item.(type) {
	case Run:
		return item.Suite
	case Workflow:
		return item.Suite
	default:
		return 0
	}
}
