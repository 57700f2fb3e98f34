package reconcile

import (
	"testing"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

func TestAnOutlineChangesOnlyWithWhatAReaderWouldNotice(t *testing.T) {
	t.Parallel()
	outline := func(change func(*target)) string {
		each := target{
			subject: report.Subject{Number: 7, MissionURL: "https://one.example/m/1", Impact: &fact.Impact{At: noon}},
			verdict: &gate.Verdict{Requirements: []gate.Requirement{{State: gate.StatePending}}},
		}
		change(&each)
		return each.outline("Waiting for CI")
	}
	before := outline(func(*target) {})
	for _, each := range []struct {
		name    string
		change  func(*target)
		differs bool
	}{
		{"the same facts, loaded again", func(*target) {}, false},
		{"another replica's address", func(t *target) { t.subject.MissionURL = "https://two.example/m/1" }, false},
		{"a row's state", func(t *target) { t.verdict.Requirements[0].State = gate.StateMissing }, true},
		{"another pull request on the commit", func(t *target) { t.subject.SharedWith = []int{8} }, true},
		{"a policy's effects, worked out anew", func(t *target) { t.subject.Impact.At = noon.Add(time.Second) }, true},
	} {
		if differs := outline(each.change) != before; differs != each.differs {
			t.Errorf("%s: the outline differs = %v, want %v", each.name, differs, each.differs)
		}
	}
}
