package report_test

import (
	"strings"
	"testing"

	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

func TestAReportDoesNotHideTheJobThatProvedNothing(t *testing.T) {
	job := ci(gate.Browser, "CI / browser", gate.Partial, "")
	job.Reason = &gate.Reason{Code: gate.FailureSwallowed, Name: "npx playwright test"}
	requirement := needs(gate.Browser, gate.StateProvisional, claim(gate.Browser, "playwright"), job)
	verdict := verdictOf(gate.ActionRequired, []gate.Requirement{requirement})

	_, steps, _ := strings.Cut(report.Render(report.Subject{}, &verdict).Summary, "What to do next")
	if !strings.Contains(steps, "CI / browser") || !strings.Contains(steps, "fail when they fail") {
		t.Errorf("the steps do not say which job to repair:%s", steps)
	}
}
