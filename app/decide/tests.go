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
func (f *Facts) tests(evidence []gate.Evidence) *gate.TestChanges {
	if unpushed := f.Pull.Head == ""; unpushed {
		return &gate.TestChanges{}
	}
	return f.Diff.Tests.With(collapsedCounts(f.EarlierReports, evidence))
}

// reporter is a check that counts tests. Its workflow is left out, since GitHub files a report under any of them.
type reporter struct{ app, name string }

// collapsedCounts lists the checks that pass with far fewer tests than they ran on the base or on an earlier push.
func collapsedCounts(earlier []fact.Run, evidence []gate.Evidence) []gate.Weakening {
	before := map[reporter]int{}
	for _, run := range earlier {
		if counts := classify.Counts(run.Title); counts != nil {
			key := reporter{run.App, run.Name}
			before[key] = max(before[key], counts.Passed+counts.Failed)
		}
	}
	if len(before) == 0 {
		return nil
	}
	// A run that fails may have stopped early, and shuts the gate by itself.
	now := map[reporter]int{}
	var order []reporter
	for i := range evidence {
		record := &evidence[i]
		if record.Counts == nil || record.Counts.Failed > 0 || record.Status == gate.NotRun || !record.Counted() {
			continue
		}
		key := reporter{record.Issuer, record.Job}
		if _, seen := now[key]; !seen && record.Source == gate.Observed {
			now[key], order = record.Counts.Passed, append(order, key)
		}
	}
	if onlyCheckRenamed := len(before) == 1 && len(now) == 1; onlyCheckRenamed {
		before = map[reporter]int{order[0]: slices.Collect(maps.Values(before))[0]}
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
				Kind: gate.CountCollapsed, Test: key.name, Before: strconv.Itoa(was), After: strconv.Itoa(is),
			})
		}
	}
	return found
}
