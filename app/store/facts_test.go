package store_test

import (
	"errors"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/store/storetest"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

const (
	firstHead  = gate.SHA("1111111111111111111111111111111111111111")
	secondHead = gate.SHA("2222222222222222222222222222222222222222")
	opened     = fact.Second(1_800_000_000)
)

// bench is a store on a clock that the test moves, with one pull request.
type bench struct {
	*store.Store
	t     *testing.T
	clock *atomic.Int64
	repo  fact.Repo
	pull  fact.Pull
}

func newBench(t *testing.T) *bench {
	t.Helper()
	b := &bench{t: t, clock: new(atomic.Int64), repo: fact.Repo{ID: 1, Installation: 1, Owner: "acme", Name: "shop", DefaultBranch: "main"}}
	b.clock.Store(opened.Time().UnixMilli())
	b.Store = storetest.Open(t, func() time.Time { return time.UnixMilli(b.clock.Load()) })
	b.pull = fact.Pull{Number: 7, State: fact.Open, Head: firstHead, HeadRef: "change", BaseRef: "main", UpdatedAt: opened}
	return b
}

func (b *bench) wait(d time.Duration) { b.clock.Add(d.Milliseconds()) }

func (b *bench) ok(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) hook(pull fact.Pull, review *fact.Review) {
	b.t.Helper()
	pull.Edited = review == nil
	b.ok(b.SavePull(b.t.Context(), store.PullEvent{Repo: b.repo, Pull: pull, Review: review}))
}

func (b *bench) read(ci fact.CI, pull fact.Pull, reviews ...fact.Review) store.Applied {
	b.t.Helper()
	snapshot := &fact.Snapshot{ReadAt: b.Now(), CI: ci, Pulls: []fact.PullSnapshot{{Pull: pull, Reviews: reviews}}}
	applied, err := b.SaveSnapshot(b.t.Context(), b.repo, pull.Head, snapshot, true)
	b.ok(err)
	return applied
}

type stored struct {
	Pull    fact.Pull
	CI      fact.CI
	Reviews []fact.Review
}

func (b *bench) stored() stored {
	b.t.Helper()
	pull, err := b.Pull(b.t.Context(), b.repo.ID, b.pull.Number)
	b.ok(err)
	facts, err := b.CommitFacts(b.t.Context(), b.repo.ID, firstHead)
	b.ok(err)
	reviews, err := b.Reviews(b.t.Context(), b.repo.ID, b.pull.Number)
	b.ok(err)
	pull.HeadSince, pull.Tenure = 0, 0
	return stored{pull, facts.CI, reviews}
}

// anyHistory is a pull request's webhooks, in the order that they happened.
func anyHistory(t *rapid.T, pull fact.Pull) []func(*bench) {
	ci := func(item fact.Item) func(*bench) {
		return func(b *bench) { b.ok(b.SaveCI(b.t.Context(), b.repo.ID, firstHead, item, fact.Immediate)) }
	}
	hook := func(pull fact.Pull, review *fact.Review) func(*bench) { return func(b *bench) { b.hook(pull, review) } }
	ending := rapid.SampledFrom([]fact.Conclusion{fact.Success, fact.Failure, fact.Cancelled})
	events := []func(*bench){hook(pull, nil)}
	now, attempt := opened, 0
	for id := range int64(rapid.IntRange(1, 6).Draw(t, "steps")) {
		// CI and reviews often share a second; edits to a pull request that do are settled by a read.
		now += fact.Second(rapid.IntRange(0, 1).Draw(t, "pause"))
		switch rapid.IntRange(0, 2).Draw(t, "step") {
		case 0:
			attempt++
			run, workflow := fact.Run{ID: id + 1, Name: "test", StartedAt: now}, fact.Workflow{ID: 1, Attempt: attempt, UpdatedAt: now}
			events = append(events, ci(run), ci(workflow))
			run.Conclusion, run.CompletedAt = ending.Draw(t, "ending"), now
			workflow.Conclusion = run.Conclusion
			events = append(events, ci(run), ci(workflow))
		case 1:
			review := fact.Review{ID: id + 1, State: fact.Approved, Commit: pull.Head, SubmittedAt: now, Witnessed: true}
			events = append(events, hook(pull, &review))
			if rapid.Bool().Draw(t, "dismissed") {
				events = append(events, hook(pull, &fact.Review{ID: review.ID, State: fact.Dismissed, SubmittedAt: now}))
			}
		default:
			now++
			pull.UpdatedAt, pull.Head = now, rapid.SampledFrom([]gate.SHA{firstHead, secondHead}).Draw(t, "head")
			pull.Labels = rapid.SampledFrom([][]string{nil, {"hold"}}).Draw(t, "labels")
			events = append(events, hook(pull, nil))
		}
	}
	return events
}

// A verdict is a pure function of the stored facts, so the same facts are the same verdict.
func TestOrderAndRepetitionOfEventsDoNotChangeTheFacts(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	play := func(events []func(*bench)) stored {
		b.repo.ID++
		for _, event := range events {
			event(b)
		}
		return b.stored()
	}
	rapid.Check(t, func(r *rapid.T) {
		events := anyHistory(r, b.pull)
		repeats := rapid.SliceOfN(rapid.SampledFrom(events), 0, 4).Draw(r, "repeats")
		want, got := play(events), play(rapid.Permutation(slices.Concat(events, repeats)).Draw(r, "order"))
		if !reflect.DeepEqual(got, want) {
			r.Fatalf("shuffled: %+v\nin order: %+v", got, want)
		}
	})
}

func TestALaggingReadUndoesNothing(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	passed := fact.Run{ID: 1, Name: "test", Conclusion: fact.Success}
	approval := fact.Review{ID: 1, State: fact.Approved, Commit: firstHead}
	labelled := b.pull
	labelled.Labels = []string{"hold"}
	b.hook(b.pull, &fact.Review{ID: 1, State: fact.Dismissed})
	b.hook(labelled, nil)
	b.ok(b.SaveCI(t.Context(), b.repo.ID, firstHead, fact.Run{ID: 2, Name: "test", Conclusion: fact.Failure}, fact.Immediate))

	applied := b.read(fact.CI{Runs: []fact.Run{passed}}, b.pull, approval)
	if got := b.stored(); applied.Agrees || len(got.CI.Runs) != 2 || len(got.Pull.Labels) != 1 || got.Reviews[0].State != fact.Dismissed {
		t.Errorf("after a lagging read, agrees is %t and the facts are %+v", applied.Agrees, got)
	}

	// No read lags this long, so the run was deleted and the label was the older news.
	// A failure and a dismissal stay.
	b.wait(timing.MaxLag + time.Second)
	applied = b.read(fact.CI{Runs: []fact.Run{passed}}, b.pull, approval)
	if got := b.stored(); !applied.Agrees || len(got.CI.Runs) != 2 || !got.CI.Runs[1].Deleted || len(got.Pull.Labels) != 0 || got.Reviews[0].State != fact.Dismissed {
		t.Errorf("after a late read, agrees is %t and the facts are %+v", applied.Agrees, got)
	}
}

func TestAReviewKeepsItsFirstCommitUntilItsWebhookSaysOtherwise(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.hook(b.pull, nil)
	b.read(fact.CI{}, b.pull, fact.Review{ID: 1, State: fact.Approved, Commit: firstHead})
	b.read(fact.CI{}, b.pull, fact.Review{ID: 1, State: fact.Approved, Commit: secondHead})
	if got := b.stored().Reviews[0].Commit; got != firstHead {
		t.Errorf("a read moved the review to %s", got)
	}
	b.hook(b.pull, &fact.Review{ID: 1, State: fact.Approved, Commit: secondHead, Witnessed: true})
	if got := b.stored().Reviews[0].Commit; got != secondHead {
		t.Errorf("its webhook left the review at %s", got)
	}
}

func TestAReadSettlesATieOnlyBetweenTwoEdits(t *testing.T) {
	t.Parallel()
	for _, crossed := range []bool{false, true} {
		b := newBench(t)
		labelled := b.pull
		labelled.Labels = []string{"hold"}
		b.hook(b.pull, &fact.Review{ID: 1, State: fact.Dismissed})
		if crossed {
			b.hook(b.pull, nil)
		}
		b.hook(labelled, nil)
		b.wait(timing.UsualLag)
		b.read(fact.CI{}, b.pull)
		if held := len(b.stored().Pull.Labels) == 1; held == crossed {
			t.Errorf("with crossed edits %t, the label held is %t", crossed, held)
		}
	}
}

func TestAReadFromBeforeAPolicyPushIsRefused(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.ok(b.SavePolicyPush(t.Context(), b.repo, store.PolicyPush{Layer: gate.Repository, Before: firstHead}))
	b.ok(b.SavePolicyPush(t.Context(), b.repo, store.PolicyPush{Layer: gate.Repository, Before: secondHead, Relevant: true}))
	for tip, lags := range map[gate.SHA]bool{firstHead: true, secondHead: true, "": true, "3333": false} {
		repo, err := b.Repo(t.Context(), b.repo.ID)
		b.ok(err)
		err = b.SavePolicies(t.Context(), repo, fact.Policies{Organisation: fact.PolicySource{ReadAt: b.Now()}, Repository: fact.PolicySource{ReadAt: b.Now(), Commit: tip}})
		if errors.Is(err, store.ErrLagging) != lags {
			t.Errorf("a read at %q: %v", tip, err)
		}
	}
}

func TestARepeatOfAnEarlierEditInTheSameSecondChangesNothing(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	labelled, unlabelled := store.PullEvent{Repo: b.repo, Pull: b.pull, Delivery: "first"}, store.PullEvent{Repo: b.repo, Pull: b.pull, Delivery: "second"}
	labelled.Pull.Edited, unlabelled.Pull.Edited, labelled.Pull.Labels = true, true, []string{"freeze"}
	for _, news := range []store.PullEvent{labelled, unlabelled, labelled} {
		b.ok(b.SavePull(t.Context(), news))
	}
	if stored := must(b.Pull(t.Context(), b.repo.ID, b.pull.Number)); len(stored.Labels) > 0 {
		t.Errorf("the repeat brought back %v", stored.Labels)
	}
}
