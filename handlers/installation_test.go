package handlers_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers/servertest"
)

// wantQuiet has a sweep made, which must ask GitHub for nothing but the list of installations.
func wantQuiet(t *testing.T, s *servertest.Server) {
	t.Helper()
	s.Settle()
	count := counter(s)
	s.Sweep()
	if calls := count(func(c sandbox.Call) bool { return c.Path != "/app/installations" }); calls != 0 {
		t.Errorf("%d calls were made for an installation that is gone", calls)
	}
}

func TestInstallingVerifiesThePullRequestsAlreadyOpen(t *testing.T) {
	s := start(t)
	other := s.GitHub.Organisation("globex")
	pull := s.NewRepo(other, "site").Open(sandbox.Proposal{Author: s.Author})
	pull.Head().Run("CI", failing)
	other.Install()
	s.Await(pull, sandbox.Failure)
}

func TestAnAccountThatIsNotServedGetsNoCheck(t *testing.T) {
	s := start(t, func(_ *servertest.World, settings *config.Server) { settings.Owners = []string{"ACME"} })
	other := s.GitHub.Organisation("globex")
	other.Install()
	foreign := s.NewRepo(other, "site").Open(sandbox.Proposal{Author: s.Author})
	s.Green()
	s.Sweep()
	if run := foreign.Check(); run.ID != 0 {
		t.Errorf("it got the check %q", run.Title)
	}
}

func TestWhatHappensDuringASuspensionIsCaughtUpWith(t *testing.T) {
	s := start(t)
	pull, approval := s.Green()
	s.Installation.Suspend()
	approval.Dismiss()
	wantQuiet(t, s)
	s.Installation.Unsuspend()
	s.Await(pull, sandbox.ActionRequired)
}

func TestUninstallingEndsTheWorkAndReinstallingResumesIt(t *testing.T) {
	s := start(t)
	pull, approval := s.Green()
	s.Installation.Uninstall()
	approval.Dismiss()
	wantQuiet(t, s)
	s.Org.Install()
	s.Await(pull, sandbox.ActionRequired)
}

func TestARenamedRepositoryKeepsItsGates(t *testing.T) {
	s := start(t)
	pull, approval := s.Green()
	s.Repo.Rename("store")
	// The old name no longer redirects once it is taken.
	s.Org.Repo("shop")
	approval.Dismiss()
	s.Await(pull, sandbox.ActionRequired)
	pull.Approve(s.Reviewer)
	s.Await(pull, sandbox.Success)
}

func TestATransferredRepositoryComesUnderItsNewOwnersPolicy(t *testing.T) {
	s := start(t)
	pull, _ := s.Green()
	other := s.GitHub.Organisation("globex")
	other.Repo(".github").Commit(sandbox.Files{"madebook.yml": "policies: [{name: House rule, require_lint: true}]\n"})
	other.Install()
	s.Settle()
	s.Repo.Transfer(other)
	s.Await(pull, sandbox.InProgress, "House rule")
	pull.Head().Run("Style", sandbox.Jobs{"lint": sandbox.Success})
	s.Await(pull, sandbox.Success)
}

func TestADeletedRepositoryIsLetGo(t *testing.T) {
	s := start(t)
	_, _, finish := nearlyGreen(s)
	s.GitHub.RouteAll(sandbox.Hold)
	finish()
	// Until then, a list without it could be lag.
	s.Clock.Advance(timing.MaxLag + time.Second)
	s.Repo.Delete()
	for _, hook := range s.GitHub.TakeHeld() {
		s.GitHub.Send(hook)
	}
	s.Settle()
	count := counter(s)
	s.Clock.Advance(time.Hour)
	s.Sweep()
	if calls := count(func(c sandbox.Call) bool { return strings.Contains(c.Path+c.Body, "shop") }); calls != 0 {
		t.Errorf("%d calls still ask about it", calls)
	}
}

func TestAMissingPermissionIsNamedAndNeverPasses(t *testing.T) {
	t.Parallel()
	for _, permission := range []string{"actions", "contents", "issues", "members", "statuses"} {
		t.Run(permission, func(t *testing.T) {
			s := start(t, servertest.WithPolicy(payments))
			s.Org.Team("payments", s.Reviewer)
			s.Installation.Permit(permission, "")
			pull := s.Repo.Open(sandbox.Proposal{Author: s.Author, Files: refund, Body: fmt.Sprint("Closes #", s.Repo.Issue(s.Admin, "Refunds fail.").Number)})
			pull.Head().Run("CI", passing)
			pull.Approve(s.Reviewer)
			s.Until("the check names the permission", func() bool { return strings.Contains(pull.Check().Summary, permission+": read") })
			neverGreen(t, pull.Head())
			s.Installation.Permit(permission, "read")
			s.Await(pull, sandbox.Success)
		})
	}
}
