package handlers_test

import (
	"testing"
	"time"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/handlers/servertest"
)

// recheck has a person ask for a new check run, and waits until that has been served.
func recheck(s *servertest.Server, pull *sandbox.Pull) sandbox.CheckRun {
	before := pull.Check()
	before.Rerun(s.Author)
	s.Until("there is a new run", func() bool { return pull.Check().ID != before.ID })
	s.Settle()
	return pull.Check()
}

func TestBadNewsOutlivesAnyLag(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(*servertest.Server, *sandbox.Pull){
		"a request for changes": func(s *servertest.Server, pull *sandbox.Pull) { pull.RequestChanges(s.Colleague, "No.") },
		"a failure":             func(_ *servertest.Server, pull *sandbox.Pull) { pull.Head().Run("CI", failing) },
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			pull, _ := s.Green()
			s.Clock.Advance(2 * time.Second)
			defer s.GitHub.Lag()()
			spoil(s, pull)
			s.Until("the gate is shut", func() bool { return pull.Check().Conclusion != sandbox.Success })
			s.Clock.Advance(time.Hour)
			s.Settle()
			if run := recheck(s, pull); run.Conclusion != sandbox.Failure {
				t.Errorf("an hour later the check is %q: %s", run.Conclusion, run.Title)
			}
		})
	}
}

// removedBehindLag is a gate that was green until its reviewer left the team, which reads do not show until catchUp.
func removedBehindLag(t *testing.T) (s *servertest.Server, team *sandbox.Team, pull *sandbox.Pull, catchUp func()) {
	s = start(t, servertest.WithPolicy(payments))
	team, pull = s.Org.Team("payments", s.Reviewer), s.Open(refund)
	pull.Head().Run("CI", passing)
	pull.Approve(s.Reviewer)
	s.Await(pull, sandbox.Success)
	s.Settle()
	catchUp = s.GitHub.Lag()
	team.Remove(s.Reviewer)
	s.Await(pull, sandbox.ActionRequired)
	return s, team, pull, catchUp
}

func TestATeamRemovalStandsUntilALateRecheck(t *testing.T) {
	s, _, pull, catchUp := removedBehindLag(t)
	defer catchUp()
	s.Clock.Advance(timing.MaxLag / 2)
	if run := recheck(s, pull); run.Conclusion == sandbox.Success {
		t.Fatal("an early re-check opened the gate")
	}
	s.Clock.Advance(time.Hour)
	s.Sweep()
	s.Clock.Advance(timing.Debounce)
	s.Await(pull, sandbox.ActionRequired, "press Re-check")
	pull.Check().Rerun(s.Author)
	s.Await(pull, sandbox.Success)
}

func TestATeamRemovalEndsWithALaterWebhook(t *testing.T) {
	s, team, pull, catchUp := removedBehindLag(t)
	catchUp()
	team.Add(s.Reviewer)
	s.Await(pull, sandbox.Success)
}

func TestATeamRemovalLapsesOnceReadsHaveShownIt(t *testing.T) {
	s, team, pull, catchUp := removedBehindLag(t)
	catchUp()
	s.Sweep()
	s.GitHub.RouteAll(sandbox.Drop)
	team.Add(s.Reviewer)
	s.Clock.Advance(s.App.Settings.SweepInterval + timing.MaxLag)
	s.Sweep()
	s.Await(pull, sandbox.Success)
}
