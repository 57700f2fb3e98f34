package decide

import (
	"fmt"
	"testing"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

func TestWhenACountHasCollapsed(t *testing.T) {
	t.Parallel()
	type counts map[string]int
	for name, c := range map[string]struct {
		before, now counts
		findings    int
	}{
		"far fewer":                 {counts{"unit": 120}, counts{"unit": 3}, 1},
		"half":                      {counts{"unit": 120}, counts{"unit": 60}, 0},
		"a handful":                 {counts{"unit": 4}, counts{"unit": 1}, 0},
		"under another name":        {counts{"unit": 120}, counts{"tests": 3}, 1},
		"split into shards":         {counts{"unit": 120}, counts{"unit": 40, "unit 2": 40, "unit 3": 40}, 0},
		"beside a larger suite":     {counts{"unit": 900, "api": 50}, counts{"unit": 901, "api": 2}, 1},
		"a suite that is yet to be": {counts{"unit": 900, "api": 50}, counts{"api": 50}, 0},
	} {
		var earlier []fact.TestReport
		for job, count := range c.before {
			earlier = append(earlier, fact.TestReport{Name: job, Title: fmt.Sprintf("%d passed, 0 failed and 0 skipped", count)})
		}
		var evidence []gate.Evidence
		for job, count := range c.now {
			evidence = append(evidence, gate.Evidence{
				Job: job, Source: gate.Observed, Status: gate.Passed, Standing: gate.Current, Counts: &gate.Counts{Passed: count},
			})
		}
		if got := collapsedCounts(earlier, evidence); len(got) != c.findings {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
