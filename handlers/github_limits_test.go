package handlers_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/handlers/servertest"
)

func TestALimitOnReadsDoesNotStopAGateFromShutting(t *testing.T) {
	s := start(t)
	pull, approval := s.Green()
	s.GitHub.Inject(sandbox.Fault{Match: sandbox.Call.IsQuery, Status: http.StatusForbidden, Header: http.Header{"Retry-After": {"600"}}})
	s.Open(nil)
	waitsForQuota(s)
	approval.Dismiss()
	s.Await(pull, sandbox.ActionRequired)
}

func TestAShuttingWriteThatMeetsALimitWaitsItOut(t *testing.T) {
	s := start(t)
	pull, approval := s.Green()
	s.GitHub.Inject(sandbox.Fault{Times: 1, Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"600"}}})
	count := counter(s)
	approval.Dismiss()
	waitsForQuota(s)
	pull.Check().Rerun(s.Author)
	s.Until("it has waited again", func() bool { return strings.Count(s.Log(), "waiting for quota") > 1 })
	if calls := count(anyCall); calls != 1 {
		t.Errorf("%d calls were made, want only the refused one", calls)
	}
	s.Clock.Advance(11 * time.Minute)
	s.Await(pull, sandbox.ActionRequired)
}

func TestAGateHeldByTheQuotaSaysUntilWhen(t *testing.T) {
	t.Parallel()
	for _, api := range []sandbox.API{sandbox.REST, sandbox.GraphQL} {
		t.Run(string(api), func(t *testing.T) {
			s := start(t)
			pull, _, finish := nearlyGreen(s)
			s.Installation.SetQuota(api, sandbox.HourlyQuota/10, time.Hour)
			count := counter(s)
			pull.Check().Rerun(s.Author)
			s.Until("it has seen the quota", func() bool { return count(sandbox.Call.IsWrite) > 0 })
			s.Settle()
			finish()
			s.Await(pull, sandbox.InProgress, "quota", " UTC")
			s.Until("the log warns of it", func() bool { return logged(s, `"level":"warn"`) && logged(s, `"until":`) })
			s.Clock.Advance(61 * time.Minute)
			s.Await(pull, sandbox.Success)
		})
	}
}

func TestASweepAsksForFewerAfterATimeOut(t *testing.T) {
	s := start(t)
	green, approval := s.Green()
	s.GitHub.RouteAll(sandbox.Drop)
	approval.Dismiss()
	var last *sandbox.Pull
	for range 30 {
		last = s.Open(nil)
	}
	asksFor := func(size int) func(sandbox.Call) bool {
		return func(c sandbox.Call) bool {
			return strings.Contains(c.Body, `"size":`+strconv.Itoa(size)) || strings.Contains(c.Body, `"each":`+strconv.Itoa(size))
		}
	}
	s.GitHub.Inject(sandbox.Fault{Match: asksFor(25), Status: http.StatusGatewayTimeout})
	count := counter(s)
	s.Sweep()
	s.Await(green, sandbox.ActionRequired)
	s.Await(last, sandbox.InProgress)
	if large, small := count(asksFor(25)), count(asksFor(12)); large != 1 || small == 0 {
		t.Errorf("it asked for 25 %d times, and for 12 %d times", large, small)
	}
}

func TestEverySweepVerifiesThePeopleBehindGreenGates(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*servertest.Server, *sandbox.Team){
		"a team":       func(s *servertest.Server, team *sandbox.Team) { team.Remove(s.Reviewer) },
		"write access": func(s *servertest.Server, _ *sandbox.Team) { s.Repo.Grant(sandbox.Read, s.Reviewer) },
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, servertest.WithPolicy(payments))
			team, pull := s.Org.Team("payments", s.Reviewer), s.Open(refund)
			pull.Head().Run("CI", passing)
			pull.Approve(s.Reviewer)
			s.Clock.Advance(timing.UsualLag)
			s.Await(pull, sandbox.Success)
			s.Settle()
			s.GitHub.RouteAll(sandbox.Drop)
			lose(s, team)
			s.Sweep()
			if run := pull.Check(); run.Conclusion == sandbox.Success {
				t.Errorf("after a sweep the check still says %q", run.Title)
			}
		})
	}
}

func TestProgressAloneIsWrittenOnceAMinute(t *testing.T) {
	s := start(t)
	pull := s.Open(nil)
	workflow := pull.Head().Start("CI", "unit tests 1", "unit tests 2", "unit tests 3", "unit tests 4")
	pause := func() {
		s.Clock.Advance(timing.Debounce)
		s.Settle()
	}
	pause()
	pause()
	count := counter(s)
	for _, job := range []string{"unit tests 1", "unit tests 2", "unit tests 3"} {
		workflow.Finish(job, sandbox.Success)
		pause()
	}
	if writes := count(sandbox.Call.IsWrite); writes != 0 {
		t.Errorf("three jobs cost %d writes at once", writes)
	}
	before := pull.Check().Summary
	s.Clock.Advance(timing.Progress)
	s.Until("the progress is shown", func() bool { return pull.Check().Summary != before })
}
