package servertest

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/timing"
)

const (
	// patience is only ever used up by a test that fails.
	patience = 30 * time.Second
	// benchmarkPatience allows for a backlog of thousands, whose reads are paced.
	benchmarkPatience = 5 * time.Minute
	pollEvery         = 10 * time.Millisecond
)

func (s *Server) eventually(holds func() bool) bool {
	ticker, deadline := time.NewTicker(pollEvery), time.Now().Add(patience)
	if _, isBenchmark := s.tb.(*testing.B); isBenchmark {
		deadline = time.Now().Add(benchmarkPatience)
	}
	defer ticker.Stop()
	for !holds() {
		if (<-ticker.C).After(deadline) {
			return false
		}
	}
	return true
}

// Until waits for a condition, and ends the test if it never holds.
func (s *Server) Until(what string, holds func() bool) {
	s.tb.Helper()
	if !s.eventually(holds) {
		s.tb.Fatalf("gave up waiting until %s", what)
	}
}

// Checked is a commit, or a pull request for its head.
type Checked interface{ Check() sandbox.CheckRun }

// Await waits until the published check has a conclusion, and says each phrase in its title or summary.
func (s *Server) Await(on Checked, want sandbox.Conclusion, phrases ...string) sandbox.CheckRun {
	s.tb.Helper()
	var run sandbox.CheckRun
	if !s.eventually(func() bool {
		run = on.Check()
		matches := run.Conclusion == want
		for _, phrase := range phrases {
			matches = matches && strings.Contains(run.Title+"\n"+run.Summary, phrase)
		}
		return matches
	}) {
		s.tb.Fatalf("gave up waiting for %s %q; the check is %q: %s\n%s", want, phrases, run.Conclusion, run.Title, run.Summary)
	}
	return run
}

// AwaitProgress is Await for a running check's words that change no row's state, and so may be held back.
func (s *Server) AwaitProgress(on Checked, phrases ...string) sandbox.CheckRun {
	s.tb.Helper()
	s.Settle()
	s.Clock.Advance(timing.Progress)
	return s.Await(on, sandbox.InProgress, phrases...)
}

// Settle waits until no work that has been asked for is left. A change to a check's words alone may still be due.
func (s *Server) Settle() {
	s.tb.Helper()
	s.Until("the backlog is empty", func() bool {
		discovery, err := s.Store.Progress(s.tb.Context(), store.DiscoverKey())
		if err != nil || discovery.FinishedAt.IsZero() {
			return false
		}
		backlog, err := s.Store.Backlog(s.tb.Context())
		return err == nil && backlog.Rows == 0
	})
}

// Sweep has a sweep made now, and waits for all that it finds.
func (s *Server) Sweep() {
	s.tb.Helper()
	if err := s.Store.RequestSweep(s.tb.Context()); err != nil {
		s.tb.Fatal(err)
	}
	s.Settle()
}

// Green opens a pull request that the built-in policy passes, and waits until it has.
func (s *Server) Green() (*sandbox.Pull, sandbox.Review) {
	s.tb.Helper()
	pull := s.Open(nil)
	workflow := pull.Head().Start("CI", "unit tests")
	approval := pull.Approve(s.Reviewer)
	workflow.Finish("unit tests", sandbox.Success)
	s.Await(pull, sandbox.Success)
	s.Settle()
	return pull, approval
}

// Do sends the replica a request, and returns the answer's status and body.
func (s *Server) Do(method, path string, header http.Header, body io.Reader) (int, string) {
	s.tb.Helper()
	request, err := http.NewRequestWithContext(s.tb.Context(), method, s.URL+path, body)
	if err != nil {
		s.tb.Fatal(err)
	}
	if header != nil {
		request.Header = header
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.tb.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		s.tb.Fatal(err)
	}
	return response.StatusCode, string(answer)
}
