package reconcile

import (
	"testing"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

func TestAFailedWriteIsAssumedToHaveDoneTheWorst(t *testing.T) {
	t.Parallel()
	for name, each := range map[string]struct {
		shown, sent, want gate.Outcome
		cause             error
		unknown           bool
	}{
		"an opening may have landed":     {running, green, green, errDown, true},
		"a shutting may not have":        {green, red, green, errDown, true},
		"a refusal changed nothing":      {running, green, running, githost.ErrRefused, false},
		"nor did waiting for the quota":  {running, green, running, &githost.WaitError{}, false},
		"a run that is gone is replaced": {running, red, running, githost.ErrNotFound, true},
	} {
		got := afterFailedWrite(showing(each.shown, nothing).checks, verdict(each.sent), each.cause, noon, noon).Enforced
		if got.Outcome != each.want || got.WriteUnknown != each.unknown {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestAReadCorrectsTheRecordOnlyIfItIsBelieved(t *testing.T) {
	t.Parallel()
	earlier, later := fact.OwnRun{ID: 4, Conclusion: fact.Success}, fact.OwnRun{ID: 6, Conclusion: fact.Success}
	for name, each := range map[string]struct {
		own            fact.OwnRun
		after          time.Duration
		unknown, final bool
		want           gate.Outcome
	}{
		"a later run":                      {own: later, want: green},
		"an earlier one may be lag":        {own: earlier, want: red},
		"but not for ever":                 {own: earlier, after: timing.MaxLag, want: green},
		"ours, unfinished, may be lag":     {own: fact.OwnRun{ID: 5}, want: red},
		"ours, ended otherwise":            {own: fact.OwnRun{ID: 5, Conclusion: fact.Success}, want: green},
		"a write may still land":           {own: later, unknown: true, want: red},
		"after a merge the read is enough": {own: earlier, unknown: true, final: true, want: green},
	} {
		was := fact.Published{RunID: 5, Outcome: red, WrittenAt: noon, WriteUnknown: each.unknown}
		if got := afterRead(was, enforced, each.own, noon.Add(each.after), each.final); got.Outcome != each.want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
