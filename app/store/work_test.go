package store_test

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/store/storetest"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

// jobs is a Runner that only collects what it is given.
type jobs struct {
	sync.Mutex
	started []queue.Job
}

func (*jobs) HasRoom(fact.InstallationID, queue.Priority) bool { return false }
func (*jobs) Poke(queue.Key)                                   {}
func (*jobs) Wake(time.Time)                                   {}
func (j *jobs) Start(job queue.Job) {
	j.Lock()
	defer j.Unlock()
	j.started = append(j.started, job)
}

func (b *bench) claim(busy ...fact.InstallationID) []queue.Job {
	b.t.Helper()
	runner := &jobs{}
	b.Attach(runner)
	for _, priority := range []queue.Priority{queue.Urgent, queue.Live} {
		_, err := b.Claim(b.t.Context(), priority, busy, 10)
		b.ok(err)
	}
	return runner.started
}

func (b *bench) claimOne() (queue.Job, store.Progress) {
	b.t.Helper()
	claimed := b.claim()
	if len(claimed) != 1 {
		b.t.Fatalf("claimed %d jobs, want 1", len(claimed))
	}
	progress, err := b.Progress(b.t.Context(), claimed[0].Key)
	b.ok(err)
	return claimed[0], progress
}

func (b *bench) finish(job queue.Job, served queue.Pending, shown gate.Outcome) error {
	return b.Finish(b.t.Context(), job, queue.Result{Served: served}, &store.GateResult{Live: true, Shown: shown})
}

func (b *bench) run(id int64, pace fact.Debounce) {
	b.t.Helper()
	b.ok(b.SaveCI(b.t.Context(), b.repo.ID, firstHead, fact.Run{ID: id}, pace))
}

func TestAFactThatLandsDuringARunCausesAnother(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.hook(b.pull, nil)
	job, progress := b.claimOne()
	if b.run(1, fact.Immediate); len(b.claim()) != 0 {
		t.Fatal("a leased commit was claimed again")
	}
	b.ok(b.finish(job, progress.Pending, gate.InProgress))

	job, progress = b.claimOne()
	b.run(1, fact.Immediate)
	if b.ok(b.finish(job, progress.Pending, gate.InProgress)); len(b.claim()) != 0 {
		t.Error("a repeated fact caused a run")
	}
}

func TestAStartedJobIsDebouncedOnlyWhileTheCheckIsRunning(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.hook(b.pull, nil)
	job, progress := b.claimOne()
	b.ok(b.finish(job, progress.Pending, gate.InProgress))
	if b.run(1, fact.CIStarted); len(b.claim()) != 0 {
		t.Fatal("a queued job was hurried")
	}
	b.wait(timing.Debounce)
	job, progress = b.claimOne()

	// This one lands while a green check is going out.
	b.run(2, fact.CIStarted)
	b.ok(b.finish(job, progress.Pending, gate.Success))
	if job, _ = b.claimOne(); job.Priority != queue.Urgent {
		t.Errorf("an event on a green gate has priority %d", job.Priority)
	}
}

func TestAPassIsHurriedOnlyOnceNoWorkflowIsAwaited(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.hook(b.pull, nil)
	workflow := fact.Workflow{ID: 1, Trigger: "pull_request"}
	b.ok(b.SaveCI(t.Context(), b.repo.ID, firstHead, workflow, fact.CIStarted))
	job, progress := b.claimOne()
	b.ok(b.finish(job, progress.Pending, gate.InProgress))
	if b.run(1, fact.CIPassed); len(b.claim()) != 0 {
		t.Fatal("a pass in a running workflow was hurried")
	}
	workflow.Conclusion = fact.Success
	b.ok(b.SaveCI(t.Context(), b.repo.ID, firstHead, workflow, fact.CIPassed))
	b.claimOne()
}

func TestAnExpiredLeaseIsTakenOverWithItsWriteUnknown(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.hook(b.pull, nil)
	crashed, before := b.claimOne()
	b.wait(timing.Lease - time.Second)
	b.ok(b.Renew(t.Context(), crashed))
	if b.wait(timing.Lease - time.Second); len(b.claim()) != 0 {
		t.Fatal("a renewed lease was taken over")
	}
	b.wait(time.Second)
	heir, after := b.claimOne()
	if after.WriteUnknown == 0 || after.HeldBy(crashed, b.Now()) || !after.HeldBy(heir, b.Now()) {
		t.Errorf("after the take-over: %+v", after)
	}
	if err := b.Renew(t.Context(), crashed); !errors.Is(err, queue.ErrLeaseLost) {
		t.Errorf("renewing a lost lease: %v", err)
	}

	// The old holder may have written after its heir, so the commit is checked once more.
	if err := b.finish(crashed, before.Pending, gate.Success); !errors.Is(err, queue.ErrLeaseLost) {
		t.Errorf("finishing a lost lease: %v", err)
	}
	b.ok(b.finish(heir, after.Pending, gate.Failure))
	if _, again := b.claimOne(); again.WriteUnknown == 0 {
		t.Errorf("the late finish left no doubt: %+v", again)
	}
}

func TestALeaseThatRanOutCannotBeRenewedThoughNobodyTookIt(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.hook(b.pull, nil)
	frozen, _ := b.claimOne()
	b.wait(time.Hour)
	// Its run would go on to open the gate on a read from before the freeze.
	if err := b.Renew(t.Context(), frozen); !errors.Is(err, queue.ErrLeaseLost) {
		t.Errorf("renewing after an hour: %v", err)
	}
}

func TestABusyInstallationIsPassedOver(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.hook(b.pull, nil)
	b.repo.ID, b.repo.Installation = 2, 11
	b.hook(b.pull, nil)
	if claimed := b.claim(1); len(claimed) != 1 || claimed[0].Installation != 11 {
		t.Errorf("claimed %+v, want only installation 11's", claimed)
	}
}

func TestReplicasMigrateTogetherAndClaimEachRowOnce(t *testing.T) {
	t.Parallel()
	address, runner := storetest.URL(t), &jobs{}
	open := func() *store.Store {
		opened, err := store.Open(t.Context(), address, func() time.Time { return opened.Time() })
		if err != nil {
			t.Error(err)
			return nil
		}
		t.Cleanup(func() { _ = opened.Close() })
		opened.Attach(runner)
		return opened
	}
	const rows = 20
	var replicas sync.WaitGroup
	for replica := range 3 {
		replicas.Go(func() {
			own := open()
			for row := 0; own != nil && row < rows; row++ {
				err := own.Request(t.Context(), store.SweepKey(fact.InstallationID(replica*rows+row)), 1, queue.Pending{})
				if _, claimErr := own.Claim(t.Context(), queue.Live, nil, 3*rows); errors.Join(err, claimErr) != nil {
					t.Error(err, claimErr)
				}
			}
		})
	}
	replicas.Wait()
	seen := map[queue.Key]bool{}
	for _, job := range runner.started {
		seen[job.Key] = true
	}
	if len(seen) != 3*rows || len(runner.started) != 3*rows {
		t.Errorf("%d claims of %d rows, want %d of each", len(runner.started), len(seen), 3*rows)
	}
}
