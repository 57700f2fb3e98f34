package report_test

import (
	"strings"
	"testing"

	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

func TestFindingsStayTextAndWithinGitHubsLimits(t *testing.T) {
	t.Parallel()
	tests := &gate.TestChanges{Omitted: 5}
	for range 200 {
		tests.Weakenings = append(tests.Weakenings, gate.Weakening{
			Kind: gate.AssertionLoosened, Path: "a_test.go", Line: 3, Test: "<after> @alice",
			Before: "`\n# [x](https://example.com)", After: strings.Repeat("é", 500) + "\x1b[2J",
		})
	}
	check := report.Render(report.Subject{}, &gate.Verdict{Outcome: gate.Success, Tests: tests})
	want := "- `a_test.go:3`: An assertion in `<after> @alice` accepts more: `` ` # [x](https://example.com) `` became `é"
	if !strings.Contains(check.Summary, want) || !strings.Contains(check.Summary, "… and 180 more") {
		t.Errorf("the summary is:\n%s", check.Summary)
	}
	if len(check.Annotations) != 50 || strings.Contains(check.Annotations[0].Message, "\x1b") {
		t.Errorf("%d annotations, the first %+v", len(check.Annotations), check.Annotations[0])
	}
}
