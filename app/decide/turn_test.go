package decide_test

import (
	"testing"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

func TestAfterAPushThatAnswersAReviewItIsTheTurnOfCI(t *testing.T) {
	t.Parallel()
	p := newPull(t, everyChange("require_unit_test: true"))
	p.review(reviewer, fact.ChangesRequested).Commit = earlier
	expect := func(when string, want report.Actor) {
		t.Helper()
		if step := report.First(report.NextSteps(p.verdict())); step.Actor != want {
			t.Errorf("%s, the step is %+v, want one for %s", when, step, want)
		}
	}
	expect("before CI starts", report.CI)
	if got, want := p.verdict().RecheckAt, pushed.Time().Add(gate.StartWithin); !got.Equal(want) {
		t.Errorf("the wait for CI ends at %v, want %v", got, want)
	}
	p.workflow("CI", onPull, fact.Success, "test=success")
	expect("once CI has passed", report.Person)
}
