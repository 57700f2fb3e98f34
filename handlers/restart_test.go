package handlers_test

import (
	"flag"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers/servertest"
)

func TestARestartShutsAGateWithoutWaitingForTheSweep(t *testing.T) {
	s := start(t)
	dismissed, approval := s.Green()
	failed, _ := s.Green()
	s.Stop()
	approval.Dismiss()
	failed.Head().Run("CI", failing)
	isListing := func(c sandbox.Call) bool { return c.Path == "/installation/repositories" }
	s.GitHub.Inject(sandbox.Fault{Match: isListing, Status: http.StatusBadGateway})
	s.Restart()
	s.Await(dismissed, sandbox.ActionRequired)
	s.Await(failed, sandbox.Failure)
}

// sweepDaily keeps routine sweeps out of a measurement.
func sweepDaily(_ *servertest.World, settings *config.Server) {
	settings.SweepInterval = 24 * time.Hour
}

var openPulls = flag.Int("open-pulls", 10_000, "how many pull requests BenchmarkRestart has open")

// BenchmarkRestart times how long the oldest pull request stays green after a restart, when its tests failed while
// no replica ran. That does not change its updated_at, so it is on the sweep's last page. Opening them takes minutes.
func BenchmarkRestart(b *testing.B) {
	var distant atomic.Bool
	s := servertest.Start(b, servertest.WithPolicy(testsOnly), sweepDaily, between(b, func(_ *http.Request, apply func()) {
		if distant.Load() {
			time.Sleep(benchLatency)
		}
		apply()
	}))
	oldest := s.Open(nil)
	tests := oldest.Head().Run("CI", passing)
	s.Await(oldest, sandbox.Success)
	s.Clock.Advance(time.Minute)
	setQuota := func(calls int) {
		s.Installation.SetQuota(sandbox.REST, calls, time.Hour)
		s.Installation.SetQuota(sandbox.GraphQL, calls, time.Hour)
	}
	// No real quota would let so many be opened in a minute.
	setQuota(*openPulls * 10)
	repos := []*sandbox.Repo{s.Repo}
	for i := 1; i < *openPulls; i++ {
		if i%500 == 0 {
			s.Settle()
			repos = append(repos, s.NewRepo(s.Org, "shop"+strings.Repeat("x", len(repos))))
		}
		repos[len(repos)-1].Open(sandbox.Proposal{Author: s.Author})
	}
	s.Settle()
	setQuota(sandbox.HourlyQuota)
	distant.Store(true)

	var took time.Duration
	for b.Loop() {
		s.Stop()
		tests.Rerun("unit tests")
		tests.Finish("unit tests", sandbox.Failure)
		began := time.Now()
		s.Restart()
		s.Until("the gate is shut", func() bool { return oldest.Check().Conclusion != sandbox.Success })
		took += time.Since(began)
		tests.Rerun("unit tests")
		tests.Finish("unit tests", sandbox.Success)
		s.Await(oldest, sandbox.Success)
	}
	b.ReportMetric(took.Seconds()*1000/float64(b.N), "shut-ms")
	b.ReportMetric(0, "ns/op")
}
