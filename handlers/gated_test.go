package handlers_test

import (
	"slices"
	"testing"
	"time"

	"github.com/madebook/madebook/app/audit"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/servertest"
)

func TestAQueuedMergeWhoseGroupHadNotPassedIsABypass(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	start := s.Repo.Tip(trunk)
	pull := greenWithTwoCommits(s)
	group := pull.Enqueue()
	group.Run("CI", sandbox.Jobs{"unit tests": sandbox.Failure})
	s.Await(group, sandbox.Failure)
	pull.Merge(s.Admin)
	if record := mergeRecord(t, s, pull); !record.PastShutGate || askGated(s, s.Repo.Tip(trunk), start).Gated {
		t.Errorf("the record is %+v", record)
	}
}

func TestAChangeToThePolicyIsRecordedThoughItsDiffWasNeverRead(t *testing.T) {
	s := start(t)
	pull := s.Open(nil)
	s.Settle()
	s.Stop()
	pull.Push(s.Author, sandbox.Files{policyPath: "policies: []"})
	pull.Push(s.Author, sandbox.Files{"last.go": "last"})
	pull.MergeWith(sandbox.Rebase, s.Admin)
	s.Restart()
	s.Sweep()
	if record := mergeRecord(t, s, pull); !slices.Equal(record.PolicyFiles, []string{policyPath}) {
		t.Errorf("the record is %+v", record)
	}
}

// mergeIntoRelease protects a branch where it stands, and merges a change that passes its gate.
func mergeIntoRelease(s *servertest.Server) *sandbox.Commit {
	s.Repo.Protect("release")
	s.Clock.Advance(2 * time.Second)
	pull := s.Repo.Open(sandbox.Proposal{Author: s.Author, Base: "release"})
	pull.Head().Run("CI", sandbox.Jobs{"unit tests": sandbox.Success})
	pull.Approve(s.Reviewer)
	s.Await(pull, sandbox.Success)
	pull.Merge(s.Author)
	s.Settle()
	s.Sweep()
	return s.Repo.Tip("release")
}

func TestTheStartOfAnotherBranchVouchesForNothing(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	unchecked := s.Repo.Push("release", s.Author, sandbox.Files{"back-door.go": "open"})
	merged := mergeIntoRelease(s)
	whole := servertest.Ask[audit.Answer](s.Agent(), "GET /repos/acme/shop/commits/"+merged.SHA+"/gated", "")
	if whole.Gated || !askGated(s, merged, unchecked).Gated {
		t.Errorf("only the merge was gated: %+v", whole)
	}
}

func TestPushingAnotherBranchsMergeToTheDefaultBranchIsNotGated(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	start := s.Repo.Tip(trunk)
	s.Repo.Reset("release", s.Admin, start)
	merged := mergeIntoRelease(s)
	if !askGated(s, merged, start).Gated {
		t.Error("the merge was gated")
	}
	s.Repo.Reset(trunk, s.Colleague, merged)
	s.Settle()
	if answer := askGated(s, merged, start); answer.Gated {
		t.Errorf("after the push: %+v", answer)
	}
}

func TestAnOldCommitPushedBeforeTheFirstSweepIsRecorded(t *testing.T) {
	s := start(t)
	s.Stop()
	other := s.GitHub.Organisation("other")
	s.Repo = s.NewRepo(other, "tools")
	start := s.Repo.Tip(trunk)
	old := start.Child(s.Colleague, sandbox.Files{"old.go": "old"})
	s.Clock.Advance(time.Hour)
	other.Install()
	s.Clock.Advance(time.Hour)
	s.Repo.Reset(trunk, s.Colleague, old)
	s.Restart()
	s.Sweep()
	wantLine(t, s, trunk, start, "direct_push rebuilt colleague")
}

func TestAnApprovalThatThePolicyDidNotWaitForIsOnTheRecord(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	start := s.Repo.Tip(trunk)
	pull := s.Open(nil)
	pull.Head().Run("CI", sandbox.Jobs{"unit tests": sandbox.Success})
	s.Await(pull, sandbox.Success)
	s.Settle()
	s.Stop()
	// Without its webhook, an approval from the second in which the head arrived may be of an earlier commit.
	s.Clock.Advance(time.Minute)
	s.GitHub.RouteAll(sandbox.Drop)
	pull.Approve(s.Reviewer)
	pull.Merge(s.Author)
	s.Restart()
	s.Sweep()
	if answer := askGated(s, s.Repo.Tip(trunk), start); !answer.Gated || len(answer.Exceptions) != 0 {
		t.Errorf("the answer is %+v", answer)
	}
}
