package fact

// Outliving picks, among the items that GitHub no longer shows, those that must stay, marked as deleted. Anyone who
// can write can delete a workflow run, and that must not clear its failure. The rest of such a run stays with the
// failure: its workflow run, by which a newer run replaces it, and any re-run that already has.
func Outliving(vanished []Item) []Item {
	failedSuites := map[int64]bool{}
	for _, item := range vanished {
		switch item := item.(type) {
		case Run:
			failedSuites[item.Suite] = failedSuites[item.Suite] || item.Version().BadNews
		case Workflow:
			failedSuites[item.Suite] = failedSuites[item.Suite] || item.Version().BadNews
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
