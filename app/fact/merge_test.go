package fact_test

import (
	"testing"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/timing"
)

func TestWhichAccountOfAnItemWins(t *testing.T) {
	t.Parallel()
	const keep, replace, drop, dispute = fact.Keep, fact.Replace, fact.Drop, fact.Dispute
	run := func(conclusion fact.Conclusion, at fact.Second) fact.Item {
		return fact.Run{ID: 1, Conclusion: conclusion, StartedAt: at}
	}
	attempt := func(number int, conclusion fact.Conclusion) fact.Item {
		return fact.Workflow{ID: 1, Attempt: number, Conclusion: conclusion}
	}
	review := func(state fact.ReviewState) fact.Item { return fact.Review{ID: 1, State: state} }
	for name, each := range map[string]struct {
		stored, read fact.Item
		// want is the ruling at once, after the usual lag, and a day later.
		want [3]fact.Ruling
	}{
		"a later ending":                  {run(fact.Failure, 5), run(fact.Success, 6), [3]fact.Ruling{replace, replace, replace}},
		"a pass that is gone":             {run(fact.Success, 5), nil, [3]fact.Ruling{dispute, dispute, drop}},
		"a pass, read as running":         {run(fact.Success, 5), run(fact.Unfinished, 5), [3]fact.Ruling{dispute, dispute, replace}},
		"an ending before its own start":  {run(fact.Unfinished, 5), run(fact.Success, 4), [3]fact.Ruling{dispute, replace, replace}},
		"a failure that is gone":          {run(fact.Failure, 5), nil, [3]fact.Ruling{dispute, dispute, keep}},
		"a failure, read as running":      {run(fact.Failure, 5), run(fact.Unfinished, 5), [3]fact.Ruling{dispute, dispute, keep}},
		"a failure, read as earlier pass": {run(fact.Failure, 5), run(fact.Success, 4), [3]fact.Ruling{dispute, dispute, keep}},
		"a failure that its app rewrote":  {run(fact.Failure, 5), run(fact.Success, 5), [3]fact.Ruling{dispute, dispute, replace}},
		"a failed re-run, not yet shown":  {attempt(2, fact.Failure), attempt(1, fact.Success), [3]fact.Ruling{dispute, dispute, keep}},
		"failed counts that are gone":     {fact.Run{Conclusion: fact.Success, Title: "1 fail, 9 pass in 4s"}, nil, [3]fact.Ruling{dispute, dispute, keep}},
		"an app's call for action, gone":  {run(fact.ActionRequired, 5), nil, [3]fact.Ruling{dispute, dispute, keep}},
		"a failed status that is gone":    {fact.Status{ID: 1, State: "error"}, nil, [3]fact.Ruling{dispute, dispute, keep}},
		"an approval that is gone":        {review(fact.Approved), nil, [3]fact.Ruling{dispute, dispute, drop}},
		"a request for changes, gone":     {review(fact.ChangesRequested), nil, [3]fact.Ruling{dispute, dispute, keep}},
		"that request, read as dismissed": {review(fact.ChangesRequested), review(fact.Dismissed), [3]fact.Ruling{replace, replace, replace}},
		"a dismissal, read as approved":   {review(fact.Dismissed), review(fact.Approved), [3]fact.Ruling{dispute, dispute, keep}},
	} {
		heard := time.Unix(1_800_000_000, 0)
		for i, after := range []time.Duration{0, timing.UsualLag, 24 * time.Hour} {
			if got := fact.MergeItem(each.stored, each.read, heard, heard.Add(after)); got != each.want[i] {
				t.Errorf("%s, after %s: ruling %d, want %d", name, after, got, each.want[i])
			}
		}
	}
}

func TestAnOlderReadOfAPullRequestIsNeverBelieved(t *testing.T) {
	t.Parallel()
	heard := time.Unix(1_800_000_000, 0)
	stored := fact.StoredPull{Pull: fact.Pull{State: fact.Open, Labels: []string{"hold"}, UpdatedAt: 5}, SettledAt: heard}
	for updatedAt, want := range map[fact.Second]fact.Ruling{4: fact.Dispute, 5: fact.Replace, 6: fact.Replace} {
		if got := stored.MergeRead(fact.Pull{State: fact.Open, UpdatedAt: updatedAt}, heard.Add(time.Hour)); got != want {
			t.Errorf("a read from second %d: ruling %d, want %d", updatedAt, got, want)
		}
	}
}

func TestAReopeningEndsATenureThoughTheClosingWasNotHeard(t *testing.T) {
	t.Parallel()
	open := fact.Pull{State: fact.Open, Head: "head", Edited: true}
	announced := open
	announced.Reopened = true
	if !(fact.StoredPull{Pull: open}).MergeEvent(announced, "", "delivery", time.Time{}).Replace {
		t.Error("it is lost in the second of another edit")
	}
	if stored := announced.After(open); stored.Tenure != 1 || stored.After(stored).Tenure != 1 {
		t.Errorf("it is stored as %+v", stored)
	}
}
