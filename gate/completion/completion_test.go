package completion

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/gate"
)

func envelope(service, status, evidence string) string {
	return `{"service":"` + service + `","status":"` + status + `","time":"2026-03-01T10:00:00+01:00","extra":[1],"evidence":` + evidence + `}`
}

var judgements = []struct {
	event  string
	status gate.Status
	reason gate.ReasonCode
	detail string
}{
	{envelope("pfactory", "emitted", `{"epic_issue":7,"child_count":2}`), gate.Passed, "", "Child issues: 2"},
	{envelope("pfactory", "emitted", `{"epic_issue":{"title":"x"},"child_count":2}`), gate.Failed, gate.NoEvidence, "epic_issue"},
	{envelope("pfactory", "emitted", `{"epic_issue":"7","child_count":2}`), gate.Failed, gate.NoEvidence, "epic_issue"},
	{envelope("pfactory", "emitted", `{"epic_issue":7.5,"child_count":2}`), gate.Failed, gate.NoEvidence, "epic_issue"},
	{envelope("pfactory", "completed", `{"epic_issue":7,"child_issues":[8]}`), gate.Failed, gate.NoEvidence, "child_count is missing"},
	{envelope("pfactory", "emitted", `{"proof_kind":"issues","epic_issue":7,"child_count":3,"child_issues":[8,9]}`), gate.Passed, "", "3"},
	{envelope("pfactory", "emitted", `{"proof_kind":null,"epic_issue":7,"child_count":3,"child_issues":null}`), gate.Passed, "", "3"},
	{envelope("pfactory", "emitted", `{"epic_issue":7,"child_count":2,"child_issues":[]}`), gate.Failed, gate.NoEvidence, "child_issues"},
	{envelope("pfactory", "emitted", `{"epic_issue":7,"child_count":1,"child_issues":[8,9]}`), gate.Failed, gate.NoEvidence, "child_issues"},
	{envelope("pfactory", "emitted", `{"epic_issue":7,"child_count":1,"child_issues":["soon"]}`), gate.Failed, gate.NoEvidence, "child_issues"},
	{envelope("pfactory", "emitted", `{"proof_kind":"tokens","epic_issue":7,"child_count":1}`), gate.Failed, gate.NoEvidence, "proof_kind is not issues"},
	{envelope("tfactory", "passed", `{"proof_kind":"faith","verdict":"pass","tests_executed":4}`), gate.Failed, gate.NoEvidence, "proof_kind"},
	{envelope("tfactory", "passed", `{"proof_kind":"artifact","verdict":"pass","tests_executed":4}`), gate.Passed, "", "4"},
	{envelope("aifactory", "done", `{"total_tokens":9,"phases_completed":["a"],"worktree_sha":"HEAD"}`), gate.Failed, gate.NoEvidence, "worktree_sha"},
	{envelope("AIFactory", "Done", `{"total_tokens":90,"phases_completed":["coding"]}`), gate.Passed, "", "90"},
	{envelope("aifactory", "completed", `{"total_tokens":0,"phases_completed":["coding"]}`), gate.Failed, gate.NoEvidence, "total_tokens"},
	{envelope("aifactory", "merged", `{"total_tokens":90,"phases_completed":[]}`), gate.Failed, gate.NoEvidence, "phases_completed"},
	{envelope("aifactory", "succeeded", `null`), gate.Failed, gate.NoEvidence, "total_tokens"},
	{envelope("aifactory", "succeeded", `"trust me"`), gate.Failed, gate.NoEvidence, "total_tokens"},
	{envelope("tfactory", "verified", `{"verdict":"pass","tests_executed":4}`), gate.Passed, "", "4"},
	{envelope("tfactory", "triaged", `{"verdict":"flag","tests_executed":4}`), gate.Partial, "", "flag"},
	{envelope("tfactory", "triaged", `{"verdict":"fail","tests_executed":4}`), gate.Failed, "", "fail"},
	{envelope("tfactory", "triaged", `{"verdict":null,"tests_executed":4}`), gate.Failed, gate.NoEvidence, "verdict"},
	{envelope("tfactory", "passed", `{"verdict":"fine","tests_executed":4}`), gate.Failed, gate.NoEvidence, "verdict"},
	{envelope("tfactory", "passed", `{"verdict":"pass","tests_executed":0}`), gate.Failed, gate.NoEvidence, "tests_executed"},
	{envelope("tfactory", "planner_failed", `{"verdict":"pass","tests_executed":4}`), gate.Failed, "", "planner_failed"},
	{envelope("tfactory", "running", `{"verdict":"pass","tests_executed":4}`), gate.NotRun, "", "proves nothing"},
	{`{"service":"tfactory","status":"failed","reason":"no_evidence"}`, gate.Failed, gate.NoEvidence, "verdict"},
	{"\ufeff" + `{"service":"tfactory","status":null,"Status":"passed"}`, gate.NotRun, "", "proves nothing"},
}

func TestParseJudges(t *testing.T) {
	for _, c := range judgements {
		event, err := Parse([]byte(c.event))
		record := event.Evidence()
		if err != nil || record.Status != c.status || event.Reason != c.reason || record.Reason.Is(gate.NoEvidence) != (c.reason != "") ||
			!strings.Contains(record.Detail.Name, c.detail) {
			t.Errorf("%s: got %+v, %v", c.event, event, err)
		}
		if record.Source != gate.Reported || (record.Kind == gate.UnitTest) != (event.Stage == Verify) || event.Terminal != (c.status != gate.NotRun) {
			t.Errorf("%s: got %+v from %+v", c.event, record, event)
		}
		blocker, blocks := event.Blocker()
		explained := blocks && blocker.Reason.Is(gate.StageUnproven) == (c.reason != "") && strings.Contains(blocker.Reason.Cause.Name, c.detail)
		if blocks != (c.status == gate.Failed) || blocks != explained {
			t.Errorf("%s: got blocker %+v, %t", c.event, blocker, blocks)
		}
	}
}

func TestParseNamesTheField(t *testing.T) {
	for raw, want := range map[string]string{
		`{"status":"done"}`:                   `"service"`,
		`{"service":"other","status":"done"}`: `"service"`,
		`{"service":"tfactory"}`:              `"status"`,
		`{"service":"tfactory","status":1}`:   `"status"`,
		`{"id":7}`:                            `"id"`,
		`[]`:                                  "JSON object",
		`null`:                                "JSON object",
		`{"service":`:                         "not valid JSON",
		strings.Repeat(" ", MaxBytes+1):       "larger",
		`{"service":"tfactory","status":"done","time":"noon"}`:                `"time"`,
		`{"service":"tfactory","status":"done","time":"2026-03-01T10:00:00"}`: "with a zone",
		`{"service":"tfactory","status":"done","updated_at":3}`:               `"updated_at"`,
	} {
		if _, err := Parse([]byte(raw)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %s", raw, err, want)
		}
	}
}

func TestTimeIsReadAsProducersWriteIt(t *testing.T) {
	for fields, hour := range map[string]int{
		`"updated_at":"2026-03-01T10:00:00+01:00"`:                          9,
		`"time":"2026-03-01 10:00:00.123456+02:00"`:                         8,
		`"time":"2026-03-01T10:00:00+0300"`:                                 7,
		`"time":"2026-03-01 10:00:00+04"`:                                   6,
		`"updated_at":"2026-03-01T10:00:00Z","time":"2026-03-01T11:00:00Z"`: 11,
	} {
		if event, err := Parse([]byte(`{"service":"tfactory","status":"done",` + fields + `}`)); err != nil || event.Time.Hour() != hour {
			t.Errorf("%s: got %v, %v", fields, event.Time, err)
		}
	}
}

func TestAnEventNamesItsCommitWhateverItsStatus(t *testing.T) {
	for _, status := range []string{"done", "failed", "running"} {
		event, err := Parse([]byte(envelope("aifactory", status, `{"worktree_sha":" 0A1B2C3 "}`)))
		if err != nil || event.Commit != "0a1b2c3" {
			t.Errorf("%s: got %q, %v", status, event.Commit, err)
		}
	}
}

func TestLatest(t *testing.T) {
	ended := func(id string, stage Stage, second int64, detail string) Event {
		return Event{ID: id, Stage: stage, Time: time.Unix(second, 0), Terminal: true, Detail: detail}
	}
	verify, build, plan := ended("v", Verify, 5, ""), ended("b2", Build, 2, ""), ended("", Plan, 1, "second")
	got := Latest([]Event{
		verify, ended("v", Verify, 9, "a retry"),
		build, ended("b1", Build, 1, "late news"), {ID: "b3", Stage: Build, Time: time.Unix(3, 0)},
		ended("", Plan, 1, "first"), plan,
	})
	if want := []Event{plan, build, verify}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestDowngradeKeepsOtherFields(t *testing.T) {
	line, _, err := Downgrade([]byte(`{"service":"aifactory", "status":"done", "outcome":"success", "x":{"n":12345678901234567890,"s":"<é>"}}`))
	want := `{"outcome":"failure","reason":"no_evidence","service":"aifactory","status":"failed","x":{"n":12345678901234567890,"s":"<é>"}}`
	if err != nil || string(line) != want {
		t.Errorf("got %s, %v", line, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range judgements {
		f.Add([]byte(c.event))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		line, event, err := Downgrade(raw)
		if err != nil {
			return
		}
		if again, err := Parse(line); err != nil || again.Status != event.Status || again.Reason != event.Reason {
			t.Errorf("written back, %+v became %+v, %v", event, again, err)
		}
		var stored Event
		encoded, err := json.Marshal(event)
		if err != nil || json.Unmarshal(encoded, &stored) != nil || !reflect.DeepEqual(stored, event) {
			t.Errorf("stored, %+v became %+v, %v", event, stored, err)
		}
	})
}
