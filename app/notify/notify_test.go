package notify_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/madebook/madebook/app/notify"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers/servertest"
)

const secretPath = "/services/very-secret"

type post struct {
	Text     string
	Madebook struct{ ID, Type, By, URL string }
	body     string
	header   http.Header
}

// receiver stands in for Slack. It answers with each of its statuses in turn, and then accepts.
type receiver struct {
	mutex    sync.Mutex
	statuses []int
	accepted []post
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.statuses) > 0 {
		status := r.statuses[0]
		if r.statuses = r.statuses[1:]; status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		return
	}
	body, _ := io.ReadAll(request.Body)
	got := post{body: string(body), header: request.Header}
	if json.Unmarshal(body, &got) == nil && request.URL.Path == secretPath {
		r.accepted = append(r.accepted, got)
	}
}

func (r *receiver) posts() []post {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.accepted)
}

func start(t *testing.T, policy string, statuses ...int) (*servertest.Server, *receiver) {
	t.Helper()
	t.Parallel()
	slack := &receiver{statuses: statuses}
	server := httptest.NewServer(slack)
	t.Cleanup(server.Close)
	return servertest.Start(t, servertest.WithPolicy(policy), func(_ *servertest.World, settings *config.Server) {
		settings.NotifyURL, settings.NotifySecret = server.URL+secretPath, "shared"
	}), slack
}

const reviewed = "override: {by: [\"@admin\"]}\npolicies: [{name: All, require_human_review: true}]"

func TestEachEventIsPostedOnceAcrossReplicasAndRestarts(t *testing.T) {
	s, slack := start(t, reviewed)
	s.Replica()
	outOfScope := s.Repo.Open(sandbox.Proposal{Author: s.Author, Body: "```madebook\nscope: [\"docs/\"]\n```"})
	s.Await(outOfScope, sandbox.Failure)
	overridden := s.Open(nil)
	s.Await(overridden, sandbox.ActionRequired)
	overridden.Comment(s.Admin, "/madebook override The site is down")
	s.Await(overridden, sandbox.Success)
	s.Settle()
	overridden.Merge(s.Author)
	forced := s.Open(nil)
	s.Await(forced, sandbox.ActionRequired)
	forced.Merge(s.Admin)
	s.Settle()
	s.Repo.Push(sandbox.DefaultBranch, s.Colleague, sandbox.Files{"hotfix.go": "fix"})
	s.Settle()
	s.Restart()
	outOfScope.Check().Rerun(s.Author)
	s.Sweep()

	var got []string
	for _, each := range slack.posts() {
		got = append(got, each.Madebook.Type+" "+each.Madebook.By)
		signature := hmac.New(sha256.New, []byte("shared"))
		signature.Write([]byte(each.body))
		if each.header.Get(notify.SignatureHeader) != "sha256="+hex.EncodeToString(signature.Sum(nil)) || !strings.HasSuffix(each.Text, each.Madebook.URL) {
			t.Errorf("a post is unsigned, or lacks its link: %+v", each)
		}
	}
	if want := []string{"intervene ", "override admin", "bypass admin", "bypass colleague"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPostIsRetriedWithoutTheAddressReachingTheLog(t *testing.T) {
	s, slack := start(t, reviewed, 0, http.StatusFound, http.StatusTooManyRequests)
	const title = "<!channel> @here <https://evil.example|click> [a](b) www.evil.example\n*Gate open*"
	s.Repo.Open(sandbox.Proposal{Author: s.Author, Title: title + strings.Repeat("&", 5000)}).Merge(s.Admin)
	s.Until("it is posted", func() bool { return len(slack.posts()) == 1 })

	text := slack.posts()[0].Text
	for _, live := range []string{"<", "@here", "://evil", "](", "www.", "\n*"} {
		if strings.Contains(text, live) || len(text) > 3000 || !strings.Contains(text, "&lt;!channel&gt;") {
			t.Errorf("%q is live in %q", live, text)
		}
	}
	if log := s.Log(); strings.Contains(log, "very-secret") || !strings.Contains(log, "answered with status 302") {
		t.Errorf("the log is %s", log)
	}
	if _, metrics := s.Do(http.MethodGet, "/metrics", nil, nil); !strings.Contains(metrics, "madebook_bypasses 1\n") {
		t.Errorf("the metrics are %s", metrics)
	}
}

func TestANoticeThatCannotGoOutDoesNotHoldUpTheNext(t *testing.T) {
	for name, status := range map[string]int{"refused": http.StatusBadRequest, "a day old": http.StatusBadGateway} {
		t.Run(name, func(t *testing.T) {
			s, slack := start(t, reviewed, slices.Repeat([]int{status}, 1000)...)
			s.Repo.Push(sandbox.DefaultBranch, s.Author, sandbox.Files{"first.go": "1"})
			s.Until("it has been tried", func() bool { return strings.Contains(s.Log(), "answered with status") })
			if status != http.StatusBadRequest {
				s.Clock.Advance(25 * time.Hour)
			}
			s.Settle()
			slack.mutex.Lock()
			slack.statuses = nil
			slack.mutex.Unlock()
			s.Repo.Push(sandbox.DefaultBranch, s.Colleague, sandbox.Files{"second.go": "2"})
			s.Settle()
			if posts := slack.posts(); len(posts) != 1 || posts[0].Madebook.By != "colleague" {
				t.Errorf("the posts are %+v", posts)
			}
		})
	}
}
