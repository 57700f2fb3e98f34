package audit

import (
	"bytes"
	"encoding/csv"
	"slices"
	"testing"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/gate"
)

func TestARowShowsAnAuditorWhatWasWaived(t *testing.T) {
	merge := fact.MergeRecord{Decided: &fact.Decided{
		Policies: []fact.PolicyUsed{{Layer: gate.Repository, Commit: "abc", File: fact.File{Path: ".github/madebook.yml"}}},
		Verdict: gate.Verdict{
			Outcome:  gate.Success,
			Waiver:   &gate.Waiver{By: gate.Account{Login: "dana"}, Reason: "An outage"},
			Blockers: []gate.Blocker{{Reason: gate.Quote("Frozen.")}, {Reason: gate.Quote("Too large."), Preview: true}},
			Evidence: []gate.Evidence{{Kind: gate.HumanReview, Label: "eve", Source: gate.Attested, Status: gate.Passed, Standing: gate.Current, SelfSigned: true}},
		},
	}}
	var file bytes.Buffer
	format := CSV(&file)
	if err := format.write(&record.Sealed{MergeRecord: merge}); err != nil {
		t.Fatal(err)
	}
	if err := format.finish(Summary{}); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(&file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for column, want := range map[string]string{
		"overridden_by": "dana", "override_reason": "An outage", "blockers": "Frozen. | Too large. (preview)",
		"attested": "eve (human_review, self-signed): passed", "policies": "repository: .github/madebook.yml at abc",
	} {
		if got := rows[1][slices.Index(rows[0], column)]; got != want {
			t.Errorf("%s is %q, want %q", column, got, want)
		}
	}
}
