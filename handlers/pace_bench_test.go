package handlers_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/servertest"
)

// BenchmarkLifeAtAHumanPace counts the calls where twenty jobs end half a minute apart, on each of two heads:
// twenty minutes of CI, with a failure and its re-run.
func BenchmarkLifeAtAHumanPace(b *testing.B) {
	s := servertest.Start(b, sweepDaily)
	s.Green() // The repository's own files are fetched once.
	pause := func() {
		s.Clock.Advance(30 * time.Second)
		s.Settle()
	}
	jobs := []string{"unit tests"}
	for i := range 19 {
		jobs = append(jobs, "build "+strconv.Itoa(i))
	}
	build := func(head *sandbox.Commit, tests sandbox.Conclusion) *sandbox.Workflow {
		workflow := head.Start("CI", jobs...)
		for _, job := range jobs[1:] {
			pause()
			workflow.Finish(job, sandbox.Success)
		}
		workflow.Finish(jobs[0], tests)
		pause()
		return workflow
	}
	count := counter(s)
	for b.Loop() {
		pull := s.Open(nil)
		build(pull.Head(), sandbox.Success)
		workflow := build(pull.Push(s.Author, sandbox.Files{"src/more.go": strconv.Itoa(pull.Number)}), sandbox.Failure)
		workflow.Rerun(jobs[0])
		pause()
		workflow.Finish(jobs[0], sandbox.Success)
		pause()
		pull.Approve(s.Reviewer)
		s.Await(pull, sandbox.Success)
		pull.Merge(s.Reviewer)
		pause()
	}
	b.ReportMetric(float64(count(anyCall))/float64(b.N), "calls/pull")
	b.ReportMetric(0, "ns/op")
}
