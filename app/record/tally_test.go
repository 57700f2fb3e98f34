package record

import (
	"slices"
	"testing"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

func TestOneMergeIsCountedOnceUnderEachMeasure(t *testing.T) {
	firstTry := tests(gate.Failed)
	firstTry.Standing = gate.Superseded
	borneOut := evidence(gate.Reported, gate.UnitTest, "go test", gate.Passed)
	untested := evidence(gate.Reported, gate.Browser, "playwright", gate.Passed)
	refuted := evidence(gate.Reported, gate.UnitTest, "go test -race", gate.Passed)
	record := merge(green(firstTry, firstTry, tests(gate.Passed), borneOut, untested, refuted))
	verdict := &record.Decided.Verdict
	verdict.Contradictions = []gate.Contradiction{{Claim: refuted, Seen: firstTry}}
	verdict.Tests = &gate.TestChanges{Omitted: 2}
	verdict.Exemptions = []gate.Exemption{{Reason: gate.Quote("Docs.")}, {Reason: gate.Quote("A bot.")}, {OverrideReason: "An outage"}}
	record.Held.Review = 60

	want := fact.Tally{Merges: 1, Overrides: 1, Exemptions: 1, Weakened: 1, Flaky: 1, ClaimsHeld: 1, ClaimsFailed: 1, Held: record.Held}
	if got, flaky := Count(record); got != want || !slices.Equal(flaky, []string{"CI / test"}) {
		t.Errorf("got %+v, with the flaky jobs %v", got, flaky)
	}
	if got := typesOf(record); !slices.Equal(got, []ExceptionType{NoIndependentReview, Override, Exemption, WeakenedTests}) {
		t.Errorf("its exceptions are %v", got)
	}
}

func TestAPreviewCannotBeBypassed(t *testing.T) {
	record := merge(green())
	record.PastShutGate, record.Decided.Preview = true, "In preview."
	if got, _ := Count(record); got.Bypasses != 0 || IsGatedChange(record, false) || !IsGatedChange(record, true) {
		t.Errorf("got %+v", got)
	}
}
