package decide

import (
	"maps"
	"slices"
	"strconv"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
)

// leastCollapse is how many tests must go for a count to have collapsed. It must also fall below half.
const leastCollapse = 5

// CountsTests reports whether any check run says how many tests it ran.
func CountsTests(ci fact.CI) bool {
	return slices.ContainsFunc(ci.Runs, func(run fact.Run) bool { return classify.Counts(run.Title) != nil })
}

// tests is what the change does to its tests, by its files and by CI's counts; nil until the files are compared.
func (f *Facts) tests(evidence []gate.Evidence, reading fact.PullReading) *gate.TestChanges {
	if unpushed := f.Pull.Head == ""; unpushed {
		return &gate.TestChanges{}
	}
	earlier := f.EarlierReports
	if base := reading.BaseReports; base != nil && base.Commit == f.Diff.MergeBase {
		earlier = slices.Concat(earlier, base.Reports)
	}
	return f.Diff.Tests.With(collapsedCounts(earlier, evidence))
}

// askBaseReports has the next read bring the base's counts, which may be older than anything that is stored.
// It reports whether they matter and have not been read.
func (f *Facts) askBaseReports(asks *fact.PullQuestions, reading fact.PullReading) bool {
	if f.hypothetical || f.Diff.MergeBase == "" || !CountsTests(f.CI) {
		return false
	}
	asks.BaseReports = f.Diff.MergeBase
	return reading.BaseReports == nil || reading.BaseReports.Commit != f.Diff.MergeBase
}

// collapsedCounts lists the checks that pass with far fewer tests than they ran on the base or on an earlier push.
// They go by name alone, since GitHub files a report under any of a commit's workflows.
func collapsedCounts(earlier []fact.TestReport, evidence []gate.Evidence) []gate.Weakening {
	before := map[string]int{}
	for _, run := range earlier {
		if counts := classify.Counts(run.Title); counts != nil {
			before[run.Name] = max(before[run.Name], counts.Passed+counts.Failed)
		}
	}
	if len(before) == 0 {
		return nil
	}
	// A run that fails may have stopped early, and shuts the gate by itself.
	now := map[string]int{}
	var order []string
	for i := range evidence {
		record := &evidence[i]
		if record.Counts == nil || record.Counts.Failed > 0 || record.Status == gate.NotRun || !record.Counted() {
			continue
		}
		key := record.Job
		if _, seen := now[key]; !seen && record.Source == gate.Observed {
			now[key], order = record.Counts.Passed, append(order, key)
		}
	}
	if onlyCheckRenamed := len(before) == 1 && len(now) == 1; onlyCheckRenamed {
		before = map[string]int{order[0]: slices.Collect(maps.Values(before))[0]}
	}
	// Tests that have moved to another check, as when a suite is split into shards, are not lost.
	gained := 0
	for key, count := range now {
		gained += max(count-before[key], 0)
	}
	var found []gate.Weakening
	for _, key := range order {
		was, is := before[key], now[key]
		if left := is + gained; 2*left < was && was-left >= leastCollapse {
			found = append(found, gate.Weakening{
				Kind: gate.CountCollapsed, Test: key, Before: strconv.Itoa(was), After: strconv.Itoa(is),
			})
		}
	}
	return found
}
