package handlers_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/servertest"
)

func TestAPaymentsChangeGoesThroughTheGate(t *testing.T) {
	s := start(t, servertest.WithPolicy(payments))
	s.Org.Team("payments", s.Reviewer)
	pull := s.Open(refund)
	workflow := pull.Head().Start("CI", "unit tests")
	wantText(t, s.Await(pull, sandbox.InProgress, "unit tests", "@acme/payments").DetailsURL, s.URL+"/missions/")

	workflow.Finish("unit tests", sandbox.Failure)
	s.Await(pull, sandbox.Failure, "Unit tests failed")
	workflow.Rerun("unit tests")
	s.Await(pull, sandbox.InProgress)
	workflow.Finish("unit tests", sandbox.Success)
	s.Await(pull, sandbox.ActionRequired, "Waiting for a review by @acme/payments")

	pull.Approve(s.Colleague)
	s.Await(pull, sandbox.ActionRequired, "colleague")
	neverGreen(t, pull.Head())
	pull.Approve(s.Reviewer)
	s.Await(pull, sandbox.Success, "Every requirement is met")

	approved := pull.Head()
	pull.Push(s.Author, sandbox.Files{"payments/refund.go": "package payments // again\n"}).Run("CI", passing)
	s.Await(pull, sandbox.ActionRequired, "Waiting for a review by @acme/payments")
	s.Await(approved, sandbox.ActionRequired)
	neverGreen(t, pull.Head())
}

func TestNewsShutsAGreenGate(t *testing.T) {
	t.Parallel()
	type green struct {
		*servertest.Server
		pull     *sandbox.Pull
		approval sandbox.Review
	}
	for name, story := range map[string]struct {
		news func(green)
		want sandbox.Conclusion
	}{
		"a dismissal":           {func(g green) { g.approval.Dismiss() }, sandbox.ActionRequired},
		"a request for changes": {func(g green) { g.pull.Review(g.Colleague, sandbox.ChangesRequested) }, sandbox.Failure},
		"lost access":           {func(g green) { g.Repo.Grant(sandbox.Read, g.Reviewer) }, sandbox.ActionRequired},
		"more CI":               {func(g green) { g.pull.Head().Start("Late", "lint") }, sandbox.InProgress},
		"a red check":           {func(g green) { g.pull.Head().Report(g.GitHub.Bot("buildkite"), "build", sandbox.Failure) }, sandbox.Failure},
		"a red status":          {func(g green) { g.pull.Head().Status(g.GitHub.Bot("buildkite"), "buildkite/shop", "failure") }, sandbox.Failure},
		"closing":               {func(g green) { g.pull.Close() }, sandbox.ActionRequired},
		"a contract":            {func(g green) { g.pull.Edit(g.Author, "```madebook\nscope: [web/]\n```") }, sandbox.Failure},
	} {
		for feed, fate := range map[string]sandbox.Fate{"by webhook": sandbox.Deliver, "by the sweep": sandbox.Drop} {
			t.Run(name+" "+feed, func(t *testing.T) {
				s := start(t)
				pull, approval := s.Green()
				s.GitHub.RouteAll(fate)
				s.Clock.Advance(3 * time.Second)
				if story.news(green{s, pull, approval}); fate == sandbox.Drop {
					s.Sweep()
				}
				s.Await(pull, story.want)
			})
		}
	}
}

func TestApprovalsThatDoNotCount(t *testing.T) {
	s := start(t)
	robot := s.GitHub.Bot("review-robot")
	s.Repo.Grant(sandbox.Write, robot)
	pull := s.Open(nil)
	head := pull.Push(s.Colleague, sandbox.Files{"src/more.go": "package src\n"})
	for _, by := range []*sandbox.Account{s.Reader, s.Stranger, s.Colleague, robot} {
		pull.Approve(by)
	}
	head.Run("CI", passing)
	s.Await(pull, sandbox.ActionRequired, "reader", "stranger", "colleague", "review-robot")
	neverGreen(t, head)
}

func TestAWritersStatusIsNotCI(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	pull := s.Open(nil)
	pull.Head().Status(s.Colleague, "unit tests", "success")
	s.Await(pull, sandbox.InProgress, "issuers")
	neverGreen(t, pull.Head())
	s.SetPolicy(testsOnly + "checks: {issuers: [colleague]}\n")
	s.Await(pull, sandbox.Success)
}

func TestLeavingTheTeamRevokesAnApproval(t *testing.T) {
	s := start(t, servertest.WithPolicy(payments))
	team := s.Org.Team("payments", s.Reviewer, s.Admin)
	pull := s.Open(refund)
	pull.Head().Run("CI", passing)
	pull.Approve(s.Reviewer)
	s.Await(pull, sandbox.Success)
	team.Remove(s.Reviewer)
	s.Await(pull, sandbox.ActionRequired, "@acme/payments")
}

func TestAnIssuesContractBindsThePullRequestThatClosesIt(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	issue := s.Repo.Issue(s.Admin, "The basket is slow.")
	pull := s.Repo.Open(sandbox.Proposal{Author: s.Author, Body: fmt.Sprint("Closes #", issue.Number)})
	pull.Head().Run("CI", passing)
	s.Await(pull, sandbox.Success)
	s.Settle()
	issue.Edit(s.Admin, "```madebook\nproof: [browser]\n```")
	s.Await(pull, sandbox.InProgress, "browser")
}

func TestAForkIsGatedLikeABranch(t *testing.T) {
	s := start(t)
	pull := s.Repo.Open(sandbox.Proposal{Author: s.Stranger, Fork: true})
	pull.Head().Run("CI", passing)
	s.Await(pull, sandbox.ActionRequired)
	pull.Approve(s.Reviewer)
	s.Await(pull, sandbox.Success)
	pull.Push(s.Stranger, refund).Run("CI", failing)
	s.Await(pull, sandbox.Failure)
}

func TestASharedHeadGetsTheStrictestVerdict(t *testing.T) {
	s := start(t)
	first, _ := s.Green()
	second := s.Repo.Open(sandbox.Proposal{Author: s.Stranger, Head: first.Head(), Fork: true})
	s.Await(first, sandbox.ActionRequired, fmt.Sprint("#", second.Number))
	second.Close()
	s.Await(first, sandbox.Success)
}

func TestGreenEarnedOnALaxBaseIsNotInherited(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly+"risk: {human_review: [{base: main}]}\n"))
	s.Repo.Push("scratch", s.Author, sandbox.Files{"notes.txt": "unreviewed\n"})
	pull := s.Repo.Open(sandbox.Proposal{Author: s.Author, Base: "scratch"})
	pull.Head().Run("CI", passing)
	s.Until("the preview passes", func() bool { return pull.Head().Named("Madebook (preview)").Conclusion == sandbox.Success })
	pull.Retarget(sandbox.DefaultBranch)
	s.Await(pull, sandbox.ActionRequired, "review")
	neverGreen(t, pull.Head())
}

func TestRetargetingToAStricterBaseShutsTheGate(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly+"risk: {human_review: [{base: release}]}\n"))
	s.Repo.Push("release", s.Admin, sandbox.Files{"VERSION": "1\n"})
	s.Repo.Protect("release")
	pull := s.Open(nil)
	pull.Head().Run("CI", passing)
	s.Await(pull, sandbox.Success)
	pull.Retarget("release")
	s.Await(pull, sandbox.ActionRequired, "review")
}

func TestAMergeGroupNeedsItsOwnCIAndEveryGateAhead(t *testing.T) {
	s := start(t)
	first, approval := s.Green()
	second, _ := s.Green()
	ahead, behind := first.Enqueue(), second.Enqueue()
	s.Await(behind, sandbox.InProgress)
	ahead.Run("CI", failing)
	s.Await(ahead, sandbox.Failure)
	behind.Run("CI", passing)
	s.Await(behind, sandbox.Success)

	approval.Dismiss()
	s.Until("the group behind is shut", func() bool { return behind.Check().Conclusion != sandbox.Success })
	wantText(t, behind.Check().Summary, fmt.Sprint("#", first.Number))
	neverGreen(t, ahead)
}

func TestAFilePastTheFirstPageStillFiresItsPolicy(t *testing.T) {
	s := start(t, servertest.WithPolicy(payments))
	s.Org.Team("payments", s.Reviewer)
	files := sandbox.Files{"payments/last.go": "package payments\n"}
	for i := range 250 {
		files[fmt.Sprintf("app/%d.go", i)] = "package app\n"
	}
	pull := s.Open(files)
	pull.Head().Run("CI", passing)
	s.Await(pull, sandbox.ActionRequired, "@acme/payments")
	neverGreen(t, pull.Head())
}

func TestAFailurePastTheFirstPageOfRunsIsFound(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	s.GitHub.RouteAll(sandbox.Drop)
	jobs := sandbox.Jobs{"unit tests (last)": sandbox.Failure}
	for i := range 110 {
		jobs[fmt.Sprintf("unit tests (%d)", i)] = sandbox.Success
	}
	pull := s.Open(nil)
	pull.Head().Run("CI", jobs)
	s.Sweep()
	s.Await(pull, sandbox.Failure, "last")
	neverGreen(t, pull.Head())
}

func TestCIThatNeverStartsAsksForAction(t *testing.T) {
	s := start(t)
	pull := s.Open(nil)
	s.Await(pull, sandbox.InProgress)
	s.Settle()
	s.Clock.Advance(11 * time.Minute)
	s.Await(pull, sandbox.ActionRequired, "CI has not started")
}

func TestCIThatNeverEndsAsksForAction(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	pull := s.Open(nil)
	workflow := pull.Head().Start("CI", "unit tests")
	s.Await(pull, sandbox.InProgress)
	s.Settle()
	s.Clock.Advance(25 * time.Hour)
	s.Await(pull, sandbox.ActionRequired, "CI has not moved for a day")
	workflow.Finish("unit tests", sandbox.Success)
	s.Await(pull, sandbox.Success)
}

func TestARecheckReadsAfreshAndPublishesANewRun(t *testing.T) {
	s := start(t)
	pull, approval := s.Green()
	before := pull.Check()
	before.Rerun(s.Author)
	s.Until("there is a new run", func() bool { return pull.Check().ID != before.ID })
	again := s.Await(pull, sandbox.Success)

	s.GitHub.RouteAll(sandbox.Drop)
	approval.Dismiss()
	s.GitHub.RouteAll(sandbox.Deliver)
	again.Press(s.Author, string(report.Recheck))
	s.Await(pull, sandbox.ActionRequired)
}

func TestOnlyAnIndependentAdminsButtonSignsASecurityReview(t *testing.T) {
	s := start(t, servertest.WithPolicy("policies: [{name: Secure, require_security_review: true}]\n"))
	pull := s.Open(nil)
	run := s.Await(pull, sandbox.ActionRequired, "security review")
	for _, by := range []*sandbox.Account{s.Author, s.Reviewer, s.Reader} {
		run.Press(by, string(report.AttestSecurity))
	}
	s.Settle()
	neverGreen(t, pull.Head())
	run.Press(s.Admin, string(report.AttestSecurity))
	s.Await(pull, sandbox.Success)
}

func TestAPullRequestsLifeTakesFewRequests(t *testing.T) {
	s := start(t, servertest.WithPolicy(testsOnly))
	count := counter(s)
	pull := s.Open(nil)
	s.Await(pull, sandbox.InProgress)
	jobs := strings.Fields("build docs lint types unit-tests")
	workflow := pull.Head().Start("CI", jobs...)
	for _, job := range jobs {
		workflow.Finish(job, sandbox.Success)
	}
	s.Await(pull, sandbox.Success)
	s.Settle()
	// One read to begin and one to confirm, each with a write. On a slow machine, news can overtake a read, or the words fall due.
	if reads, writes := count(sandbox.Call.IsQuery), count(sandbox.Call.IsWrite); reads > 3 || writes > 3 || count(anyCall) != reads+writes {
		t.Errorf("%d calls, of which %d reads and %d writes", count(anyCall), reads, writes)
	}

	// The first sweep finds that the check itself has changed the commit.
	s.Sweep()
	count = counter(s)
	s.Sweep()
	if reads, writes := count(sandbox.Call.IsQuery), count(sandbox.Call.IsWrite); reads > 2 || writes != 0 {
		t.Errorf("an idle sweep made %d reads and %d writes", reads, writes)
	}
}

func TestAGateFollowsTheAccessOfAnOwnerWhoNeverReviewed(t *testing.T) {
	s := start(t, servertest.WithPolicy("policies: [{name: Owners, require_codeowners_review: true}]\n"))
	owner := s.GitHub.Person("owner")
	s.Repo.Grant(sandbox.Read, owner)
	s.Repo.Commit(sandbox.Files{"CODEOWNERS": "* @owner\n"})
	pull := s.Repo.Open(sandbox.Proposal{Author: s.Author})
	pull.Head().Run("CI", passing)
	pull.Review(s.Reviewer, sandbox.Approved)
	s.Await(pull, sandbox.Success)
	s.Settle()

	s.Repo.Grant(sandbox.Write, owner)
	s.Await(pull, sandbox.ActionRequired, "@owner")
	s.Settle()

	s.Repo.Grant(sandbox.Read, owner)
	s.Await(pull, sandbox.Success)
}
