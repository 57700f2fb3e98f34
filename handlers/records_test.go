package handlers_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/servertest"
)

func mergeRecord(t *testing.T, s *servertest.Server, pull *sandbox.Pull) (record fact.MergeRecord) {
	t.Helper()
	s.Until("the merge is recorded", func() bool {
		mission, err := s.Store.PullMission(t.Context(), fact.RepoID(s.Repo.ID), pull.Number)
		if err == nil {
			record, err = s.Store.MergeRecord(t.Context(), mission.ID)
		}
		return err == nil
	})
	return record
}

func TestAMergeFreezesTheVerdict(t *testing.T) {
	t.Parallel()
	for feed, fate := range map[string]sandbox.Fate{"by webhook": sandbox.Deliver, "by the sweep": sandbox.Drop} {
		t.Run(feed, func(t *testing.T) {
			s := start(t, servertest.WithPolicy(testsOnly))
			pull, approval := s.Green()
			s.Clock.Advance(3 * time.Second)
			s.GitHub.RouteAll(fate)
			pull.Merge(s.Admin)
			approval.Dismiss()
			s.Sweep()

			record := mergeRecord(t, s, pull)
			if record.PastShutGate || record.Decided == nil || record.MergedBy.Login != s.Admin.Login || string(record.Head) != pull.Head().SHA {
				t.Fatalf("the record is %+v", record)
			}
			if used := record.Decided.Policies; !record.Decided.Verdict.Passes() || len(used) != 1 || used[0].Path != policyPath {
				t.Errorf("its decision is %+v", record.Decided)
			}
			if run := pull.Check(); run.Conclusion != sandbox.Success {
				t.Errorf("the merged commit's check became %q", run.Title)
			}
		})
	}
}

func TestAMergePastAShutGateIsMarked(t *testing.T) {
	s := start(t)
	pull, approval := s.Green()
	approval.Dismiss()
	s.Await(pull, sandbox.ActionRequired)
	s.Settle()
	pull.Merge(s.Admin)
	if record := mergeRecord(t, s, pull); !record.PastShutGate || record.Decided == nil || record.Decided.Check != gate.ActionRequired {
		t.Errorf("the record is %+v", record)
	}
}

func TestAGateThatOpenedAfterTheMergeDoesNotExcuseIt(t *testing.T) {
	s := start(t)
	pull, _, finish := nearlyGreen(s)
	s.GitHub.RouteAll(sandbox.Drop)
	pull.Merge(s.Admin)
	s.GitHub.RouteAll(sandbox.Deliver)
	s.Clock.Advance(3 * time.Second)
	finish()
	if record := mergeRecord(t, s, pull); !record.PastShutGate {
		t.Errorf("the record is %+v", record)
	}
	neverGreen(t, pull.Head())
}

func TestAnEndedMissionKeepsItsApprovals(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*servertest.Server, *sandbox.Pull){
		"merged": func(s *servertest.Server, pull *sandbox.Pull) { pull.Merge(s.Admin) },
		"closed": func(_ *servertest.Server, pull *sandbox.Pull) { pull.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			pull, _ := s.Green()
			s.Clock.Advance(2 * time.Second)
			end(s, pull)
			s.Settle()
			pull.Check().Rerun(s.Author)
			s.Settle()
			agent := s.Agent()
			_, listed := agent.Call("GET /missions/"+string(agent.MissionOf(pull).ID)+"/evidence?standing=all", "")
			wantText(t, listed, `"source":"attested"`)
		})
	}
}

func TestAMergeOnAGreenCheckWhoseWriterNeverHeardBackIsNotPastTheGate(t *testing.T) {
	t.Parallel()
	for name, meanwhile := range map[string]func(*servertest.Server){
		"the answer is lost, slowly": func(s *servertest.Server) { s.Clock.Advance(2 * time.Second) },
		"the replica freezes": func(s *servertest.Server) {
			s.Clock.Advance(timing.Lease)
			for _, priority := range []queue.Priority{queue.Urgent, queue.Live} {
				_, _ = s.Store.Claim(context.Background(), priority, nil, 10)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			var next atomic.Pointer[func()]
			s := start(t, between(t, func(r *http.Request, apply func()) {
				body, _ := io.ReadAll(r.Body)
				r.Body = io.NopCloser(bytes.NewReader(body))
				if apply(); !bytes.Contains(body, []byte(`"conclusion":"success"`)) {
					return
				}
				if happen := next.Swap(nil); happen != nil {
					(*happen)()
					panic(http.ErrAbortHandler)
				}
			}))
			pull, _, finish := nearlyGreen(s)
			next.Store(new(func() {
				pull.Merge(s.Author)
				meanwhile(s)
			}))
			finish()
			s.Until("it has merged", func() bool { return !pull.IsOpen() })
			s.Settle()
			s.Clock.Advance(time.Minute)
			if record := mergeRecord(t, s, pull); record.PastShutGate || !record.Decided.Verdict.Passes() {
				t.Errorf("the record says past the gate: %t, with %+v", record.PastShutGate, record.Decided)
			}
		})
	}
}

func TestAMergeIsSetAgainstItsCheckByGitHubsClock(t *testing.T) {
	s := start(t, func(w *servertest.World, _ *config.Server) {
		// The sandbox keeps the clock that it was made with.
		w.Clock = &sandbox.Clock{}
		w.Clock.Advance(30 * time.Second)
	})
	pull, _ := s.Green()
	pull.Merge(s.Author)
	if mergeRecord(t, s, pull).PastShutGate {
		t.Error("a merge on a green check is marked as past a shut gate")
	}
}
