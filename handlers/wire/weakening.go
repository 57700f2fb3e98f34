package wire

import (
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

// mostWeakenings is how many findings an answer lists, which keeps it short enough for an agent to read.
const mostWeakenings = 50

// WeakenedTests is how a change makes its own tests check less.
type WeakenedTests struct {
	Count    int         `json:"count" doc:"How many findings there are. Up to fifty are listed."`
	Findings []Weakening `json:"findings" nullable:"false"`
}

// Weakening is one finding.
type Weakening struct {
	Kind    gate.WeakeningKind `json:"kind" doc:"Such as test_removed, test_skipped or assertion_loosened."`
	Path    string             `json:"path,omitempty" doc:"Absent for a count from CI."`
	Line    int                `json:"line,omitempty"`
	Test    string             `json:"test,omitempty" doc:"The test, or else the helper, script, setting or check."`
	Message string             `json:"message"`
}

func newWeakenedTests(tests *gate.TestChanges) *WeakenedTests {
	if tests.Count() == 0 {
		return nil
	}
	listed := tests.Weakenings[:min(len(tests.Weakenings), mostWeakenings)]
	return &WeakenedTests{Count: tests.Count(), Findings: convert(listed, func(found gate.Weakening) Weakening {
		return Weakening{Kind: found.Kind, Path: found.Path, Line: found.Line, Test: found.Test, Message: report.Weakening(found)}
	})}
}
