package decide_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

func TestAVerdictSaysWhatItsEvidenceDoesNotShow(t *testing.T) {
	t.Parallel()
	for _, each := range []struct {
		name, actions string
		tell          func(*pull)
		says          string
		not           bool
	}{
		{name: "only the author is named", actions: "require_human_review: {from: ada}", says: "@ada cannot approve it. They opened"},
		{name: "fewer are named than must sign", actions: "require_human_review: {from: ben, count: 2}", says: "Too few"},
		{name: "another is named too", actions: "require_human_review: {from: [ada, ben]}", says: "Too few", not: true},
		{name: "a team is named too", actions: "require_human_review: {from: [ada, acme/security]}", says: "Too few", not: true},
		{name: "an owner by address", actions: "require_codeowners_review: true", says: "whose address ben@example.com is", tell: func(p *pull) {
			reading := p.Reading.Pulls[7]
			reading.CodeOwners, p.CodeOwners = &fact.File{}, gate.ParseCodeOwners([]byte("* ben@example.com"))
			p.Reading.Pulls[7] = reading
		}},
		{name: "a condition's team is gone", actions: "require_lint: true, unless: {authors: acme/gone}", says: "No such team. Wherever", tell: func(p *pull) {
			p.Reading.Teams["acme/gone"] = gate.Team{Problem: "No such team."}
		}},
		{name: "a block in preview", actions: "block: Frozen., preview: true", says: "“Every change” would block this change: Frozen."},
		{name: "what a job was skipped for", actions: "require_unit_test: true", says: "“compile” did not pass", tell: func(p *pull) {
			p.workflow("CI", onPull, fact.Failure, "compile=failure", "test=skipped")
		}},
		{name: "a workflow that failed to start", actions: "require_unit_test: true", says: "failed to start", tell: func(p *pull) {
			p.workflow("Tests", onPull, fact.StartupFailure)
		}},
		{name: "an approval behind a dismissal", actions: "require_human_review: true", says: "does not come back", tell: func(p *pull) {
			p.review(reviewer, fact.Approved)
			p.review(reviewer, fact.Dismissed)
		}},
	} {
		t.Run(each.name, func(t *testing.T) {
			t.Parallel()
			p := newPull(t, everyChange(each.actions))
			if each.tell != nil {
				each.tell(p)
			}
			said, err := json.Marshal(report.Freeze(p.verdict()))
			if err != nil || strings.Contains(string(said), each.says) == each.not {
				t.Errorf("says %q is %t in %s", each.says, each.not, said)
			}
		})
	}
}
