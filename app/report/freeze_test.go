package report_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

// formatOne is a verdict as the first release stored it, with every field that holds a sentence.
const formatOne = `{
	"outcome": "failure",
	"requirements": [
		{"need": "all_checks", "kind": "build", "origins": ["Code requires all checks."], "state": "failed", "evidence": [{
			"kind": "unit_test", "label": "CI / test", "source": "observed", "status": "partial", "standing": "current",
			"repository": "acme/shop", "commit": "4f2a9c1", "issuer": "github-actions",
			"detail": "“compile” did not pass in that run.", "reason": "skipped in a workflow run that failed"
		}]},
		{"need": "kind", "kind": "human_review", "count": 2, "origins": ["Code requires human review by 2 people."],
			"state": "missing", "note": "1 of 2 people have signed. Too few of the people named can sign."}
	],
	"blockers": [{"type": "policy_block", "message": "Frozen <until> Monday.", "remedy": "Wait.", "preview": true}],
	"evidence": [
		{"kind": "browser", "label": "e2e", "source": "reported", "status": "failed", "standing": "current", "repository": "acme/shop",
			"commit": "4f2a9c1", "issuer": "robot", "reason": "no_evidence", "unavailable_reason": "No reason given."},
		{"kind": "human_review", "label": "kim", "source": "attested", "status": "passed", "standing": "revoked",
			"repository": "acme/shop", "commit": "4f2a9c1", "issuer": "kim", "not_counted": "They withdrew it."}
	],
	"notes": ["GitHub lists only 250 commits."]
}`

func TestAVerdictOfTheFirstReleaseReadsShowsAndExportsWhole(t *testing.T) {
	t.Parallel()
	var verdict gate.Verdict
	if err := json.Unmarshal([]byte(formatOne), &verdict); err != nil {
		t.Fatal(err)
	}
	var shown strings.Builder
	if err := report.Terminal(&shown, pull, &verdict, false); err != nil {
		t.Fatal(err)
	}
	for _, words := range []string{
		"CI failed: CI / test", "Code requires all checks.", "Skipped in a workflow run that failed. “compile” did not pass",
		"1 of 2 people have signed. Too few", "Frozen <until> Monday.", "Nothing shows that the work was done (no_evidence). No reason given.",
		"Revoked. They withdrew it.", "GitHub lists only 250 commits.",
	} {
		if !strings.Contains(shown.String(), words) {
			t.Errorf("%q is missing from:\n%s", words, shown.String())
		}
	}

	var before, after any
	written, err := json.Marshal(report.Freeze(&verdict))
	if err != nil || json.Unmarshal(written, &after) != nil || json.Unmarshal([]byte(formatOne), &before) != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(before, after) {
		t.Errorf("it is written back as %s", written)
	}
}
