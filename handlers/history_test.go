package handlers_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/audit"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/handlers/servertest"
)

const trunk = sandbox.DefaultBranch

func records(t *testing.T, s *servertest.Server) []fact.MergeRecord {
	t.Helper()
	all, err := servertest.Records(t.Context(), s.Store, s.Repo)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// wantLine checks that each commit of a branch after start has one record, and describes them oldest first.
func wantLine(t *testing.T, s *servertest.Server, branch string, start *sandbox.Commit, want ...string) {
	t.Helper()
	line, all := s.Repo.Tip(branch).Line(), records(t, s)
	var got []string
	for _, commit := range slices.Backward(line[:slices.Index(line, start)]) {
		found := servertest.Covering(all, commit)
		if len(found) != 1 {
			t.Fatalf("%.7s has %d records among %+v", commit.SHA, len(found), all)
		}
		got = append(got, fmt.Sprint(found[0].Type, " ", found[0].Made, " ", found[0].MergedBy.Login))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the records are\n%q, want\n%q", got, want)
	}
}

func askGated(s *servertest.Server, commit, since *sandbox.Commit) audit.Answer {
	return servertest.Ask[audit.Answer](s.Agent(), "GET /repos/acme/shop/commits/"+commit.SHA+"/gated?since="+since.SHA, "")
}

func greenWithTwoCommits(s *servertest.Server) *sandbox.Pull {
	pull := s.Open(nil)
	pull.Push(s.Author, sandbox.Files{fmt.Sprint("more", pull.Number, ".go"): "more"})
	pull.Head().Run("CI", sandbox.Jobs{"unit tests": sandbox.Success})
	pull.Approve(s.Reviewer)
	s.Await(pull, sandbox.Success)
	return pull
}

func TestEveryWayOfMergingIsOnTheRecord(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	start := s.Repo.Tip(trunk)
	for _, method := range []sandbox.MergeMethod{sandbox.Squash, sandbox.MergeCommit, sandbox.Rebase} {
		greenWithTwoCommits(s).MergeWith(method, s.Author)
	}
	queued := greenWithTwoCommits(s)
	group := queued.Enqueue()
	group.Run("CI", sandbox.Jobs{"unit tests": sandbox.Success, "soak test": sandbox.Success})
	s.Await(group, sandbox.Success)
	s.Settle()
	queued.Merge(s.Author)
	s.Settle()
	s.Sweep()

	const frozen = "merge frozen author"
	wantLine(t, s, trunk, start, frozen, frozen, "merge rebuilt author", frozen, frozen)
	if got := mergeRecord(t, s, queued).Group; got == nil || len(got.Evidence) != 2 || got.Check != "success" {
		t.Errorf("the queued merge holds %+v", got)
	}
	if answer := askGated(s, s.Repo.Tip(trunk), start); !answer.Gated || answer.Changes != 4 || len(answer.Exceptions) != 0 {
		t.Errorf("the answer is %+v", answer)
	}
}

func TestWhatHappenedWhileTheServerWasDownIsRebuilt(t *testing.T) {
	s := start(t)
	start := s.Repo.Tip(trunk)
	known, _ := s.Green()
	s.Settle()
	s.Stop()
	known.Merge(s.Author)
	afterKnown := s.Repo.Tip(trunk)
	s.Open(sandbox.Files{policyPath: "policies: []"}).Merge(s.Admin)
	for i := range 40 {
		s.Repo.Push("idea", s.Colleague, sandbox.Files{"idea.go": fmt.Sprint(i)})
	}
	s.Restart()
	s.Sweep()
	wantLine(t, s, trunk, start, "merge rebuilt author", "merge rebuilt admin")
	if forced := records(t, s)[1]; !forced.PastShutGate || !slices.Equal(forced.PolicyFiles, []string{policyPath}) {
		t.Errorf("the forced merge is %+v", forced)
	}
	if !askGated(s, afterKnown, start).Gated || askGated(s, s.Repo.Tip(trunk), start).Gated {
		t.Error("only the first merge passed its gate")
	}

	// One push of more commits than a page of history holds, which leaves the branch's earlier commits behind.
	s.Repo.Reset(trunk, s.Colleague, s.Repo.Tip("idea"))
	s.Settle()
	if pushed := records(t, s)[2]; pushed.Type != fact.DirectPush || len(pushed.Commits) != 40 || pushed.MergedBy.Login != "colleague" {
		t.Errorf("the push is %+v", pushed)
	}
}

func TestAMergeThatNobodyHeardOfKeepsItsReviewAndTests(t *testing.T) {
	s := start(t)
	s.Green()
	s.Settle()
	s.GitHub.RouteAll(sandbox.Drop)
	proven, reviewedLate := s.Open(nil), s.Open(sandbox.Files{"late.go": "late"})
	proven.Head().Run("CI", sandbox.Jobs{"unit tests": sandbox.Success})
	s.Clock.Advance(time.Minute)
	proven.Approve(s.Reviewer)
	proven.Merge(s.Admin)
	reviewedLate.Merge(s.Admin)
	s.Clock.Advance(time.Minute)
	reviewedLate.Approve(s.Reviewer)
	s.Sweep()

	got := map[int][]record.ExceptionType{}
	for _, each := range records(t, s) {
		for _, exception := range record.Exceptions(&each) {
			got[each.PullRequest] = append(got[each.PullRequest], exception.Type)
		}
	}
	want := map[int][]record.ExceptionType{
		proven.Number:       {record.Bypass},
		reviewedLate.Number: {record.Bypass, record.NoIndependentReview, record.NoPassingTests},
	}
	if !maps.EqualFunc(got, want, slices.Equal) {
		t.Errorf("the exceptions are %v, want %v", got, want)
	}
}

func TestAPushThatWasForcedAwayAgainLeavesBothRecords(t *testing.T) {
	s := start(t)
	start := s.Repo.Tip(trunk)
	s.GitHub.RouteAll(sandbox.Drop)
	hidden := s.Repo.Push(trunk, s.Colleague, sandbox.Files{"back-door.go": "open"})
	s.Repo.Reset(trunk, s.Admin, start)
	s.GitHub.RouteAll(sandbox.Deliver)
	pull, _ := s.Green()
	pull.Merge(s.Author)
	s.Settle()
	s.Sweep()
	s.Sweep()

	all := records(t, s)
	if len(all) != 3 || len(servertest.Covering(all, hidden)) != 1 {
		t.Fatalf("the records are %+v", all)
	}
	if forced := all[2]; forced.Type != fact.ForcePush || string(forced.Replaced) != hidden.SHA || forced.MergedBy.Login != "admin" {
		t.Errorf("the force-push is %+v", forced)
	}
	tip := s.Repo.Tip(trunk)
	if !askGated(s, tip, start).Gated || askGated(s, tip, hidden).Gated || askGated(s, hidden, start).Gated {
		t.Error("only the range from the start to the tip was gated")
	}
}

func TestAForcePushToBeforeTheRecordClaimsOnlyItsOwnCommits(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	root := s.Repo.Tip(trunk).Line()[1]
	s.Repo.Reset(trunk, s.Admin, root.Child(s.Admin, sandbox.Files{"new.go": "new"}))
	s.Settle()
	wantLine(t, s, trunk, root, "force_push rebuilt admin")
	if forced := records(t, s)[0]; len(forced.Commits) != 1 || len(forced.PolicyFiles) != 1 {
		t.Errorf("the force-push is %+v", forced)
	}
}

func TestAProtectedBranchIsFollowedFromItsFirstPullRequest(t *testing.T) {
	s := start(t)
	start := s.Repo.Push("release", s.Admin, sandbox.Files{"VERSION": "1"})
	s.Repo.Protect("release")
	s.Clock.Advance(2 * time.Second)
	s.Repo.Open(sandbox.Proposal{Author: s.Author, Base: "release"})
	s.Settle()
	s.GitHub.RouteAll(sandbox.Drop)
	s.Repo.Push("release", s.Colleague, sandbox.Files{"VERSION": "2"})
	s.Repo.Push("idea", s.Colleague, sandbox.Files{"VERSION": "3"})
	s.Sweep()
	wantLine(t, s, "release", start, "direct_push rebuilt colleague")
	if all := records(t, s); len(all) != 1 {
		t.Errorf("the records are %+v", all)
	}
}

func TestTheRecordBeginsAtTheInstallationEvenIfTheServerIsDown(t *testing.T) {
	s := start(t)
	s.Stop()
	other := s.GitHub.Organisation("other")
	s.Repo = s.NewRepo(other, "tools")
	start := s.Repo.Push(trunk, s.Author, sandbox.Files{"before.go": "before"})
	s.Clock.Advance(time.Hour)
	other.Install()
	s.Clock.Advance(time.Hour)
	s.Repo.Push(trunk, s.Colleague, sandbox.Files{"after.go": "after"})
	s.Clock.Advance(time.Hour)
	s.Restart()
	s.Sweep()
	wantLine(t, s, trunk, start, "direct_push rebuilt colleague")
	if all := records(t, s); len(all) != 1 {
		t.Errorf("the records are %+v", all)
	}
}

func TestTheRecordBeginsAtTheInstallationEvenIfAPullRequestTellsOfItFirst(t *testing.T) {
	s := start(t)
	s.Stop()
	other := s.GitHub.Organisation("other")
	s.Repo = s.NewRepo(other, "tools")
	start := s.Repo.Tip(trunk)
	s.Clock.Advance(time.Hour)
	other.Install()
	s.Clock.Advance(time.Hour)
	s.Repo.Push(trunk, s.Colleague, sandbox.Files{"after.go": "after"})
	s.Clock.Advance(time.Hour)
	isDiscovery := func(call sandbox.Call) bool { return strings.HasSuffix(call.Path, "/app/installations") }
	s.GitHub.Inject(sandbox.Fault{Status: http.StatusBadGateway, Match: isDiscovery, Times: 1})
	s.Restart()
	s.Until("discovery has failed", func() bool { return strings.Contains(s.Log(), "will try again") })
	s.Open(nil)
	s.Sweep()
	wantLine(t, s, trunk, start, "direct_push rebuilt colleague")
}

func TestWithoutTheActivityLogAPushIsRecordedByNobody(t *testing.T) {
	s := start(t)
	start := s.Repo.Tip(trunk)
	isLog := func(call sandbox.Call) bool { return strings.HasSuffix(call.Path, "/activity") }
	s.GitHub.Inject(sandbox.Fault{Status: http.StatusNotFound, Match: isLog})
	pull, _ := s.Green()
	pull.Merge(s.Author)
	s.Repo.Push(trunk, s.Colleague, sandbox.Files{"hotfix.go": "fix"})
	s.Until("the push is recorded", func() bool {
		s.Clock.Advance(timing.UsualLag / 7)
		return len(records(t, s)) == 2
	})
	wantLine(t, s, trunk, start, "merge frozen author", "direct_push rebuilt ")
}

func TestAnIdleBranchAddsNoCallToASweep(t *testing.T) {
	s := start(t)
	isHistory := func(call sandbox.Call) bool {
		return strings.HasSuffix(call.Path, "/activity") || strings.Contains(call.Body, "history(")
	}
	pull, _ := s.Green()
	pull.Merge(s.Author)
	s.Settle()
	for sweeps, want := range []int{0, 2, 2} {
		if got := len(slices.DeleteFunc(s.GitHub.Calls(), func(call sandbox.Call) bool { return !isHistory(call) })); got != want {
			t.Errorf("after a merge and %d sweeps, the history has cost %d calls, want %d", sweeps, got, want)
		}
		s.Sweep()
	}
}

func TestADeploymentNeedNotWaitForTheSweep(t *testing.T) {
	s := start(t)
	start := s.Repo.Tip(trunk)
	pull, _ := s.Green()
	pull.Merge(s.Author)
	if answer := askGated(s, s.Repo.Tip(trunk), start); !answer.Gated {
		t.Errorf("right after the merge: %+v", answer)
	}
	for name, answer := range map[string]audit.Answer{
		"a commit of no gated branch":  askGated(s, pull.Head(), start),
		"since a commit on no branch":  askGated(s, s.Repo.Tip(trunk), pull.Head()),
		"since a commit that is newer": askGated(s, start, s.Repo.Tip(trunk)),
	} {
		if answer.Gated || answer.Exceptions[len(answer.Exceptions)-1].Type != audit.Unknown {
			t.Errorf("%s: %+v", name, answer)
		}
	}
	for route, want := range map[string]int{
		"/repos/acme/shop/commits/main/gated":                               http.StatusUnprocessableEntity,
		"/repos/acme/shop/commits/" + start.SHA + "/gated?since=abc":        http.StatusUnprocessableEntity,
		"/repos/acme/shop/commits/" + start.SHA + "/gated?summary=true":     http.StatusConflict,
		"/repos/acme/another-repository/commits/" + start.SHA + "/gated?x=": http.StatusNotFound,
	} {
		if status, body := s.Agent().Call("GET "+route, ""); status != want {
			t.Errorf("%s answered %d: %s", route, status, body)
		}
	}
}

func TestASignatureThatWasTakenBackDoesNotCountThoughGitHubStayedGreen(t *testing.T) {
	s := start(t)
	start := s.Repo.Tip(trunk)
	pull, approval := s.Green()
	s.Settle()
	mend := s.GitHub.Inject(sandbox.Fault{Status: http.StatusForbidden, Match: sandbox.Call.IsWrite})
	approval.Dismiss()
	s.Clock.Advance(2 * time.Second)
	pull.Merge(s.Author)
	mend()
	s.Clock.Advance(time.Minute)
	record := mergeRecord(t, s, pull)
	if !slices.Equal(record.Withdrawn, []string{"reviewer"}) || record.Decided.Check != "success" || askGated(s, s.Repo.Tip(trunk), start).Gated {
		t.Errorf("the record is %+v", record)
	}
}

func TestADismissalInTheSecondOfTheMergeCountsIfItIsHeardFirst(t *testing.T) {
	s := start(t)
	pull, approval := s.Green()
	s.Settle()
	mend := s.GitHub.Inject(sandbox.Fault{Status: http.StatusForbidden, Match: sandbox.Call.IsWrite})
	approval.Dismiss()
	pull.Merge(s.Author)
	mend()
	s.Clock.Advance(time.Minute)
	if record := mergeRecord(t, s, pull); !slices.Equal(record.Withdrawn, []string{"reviewer"}) {
		t.Errorf("the record is %+v", record)
	}
}
