package handlers_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/servertest"
)

// between puts a proxy between the replica and the sandbox. around is given each call, and carries it out with apply.
// The answer goes back once around returns.
func between(tb testing.TB, around func(r *http.Request, apply func())) servertest.Option {
	return func(world *servertest.World, settings *config.Server) {
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			answer := httptest.NewRecorder()
			around(r, func() { world.GitHub.ServeHTTP(answer, r) })
			maps.Copy(w.Header(), answer.Header())
			w.WriteHeader(answer.Code)
			_, _ = io.Copy(w, answer.Body)
		}))
		tb.Cleanup(proxy.Close)
		settings.RESTURL = strings.Replace(settings.RESTURL, world.GitHub.URL(), proxy.URL, 1)
		settings.GraphQLURL = strings.Replace(settings.GraphQLURL, world.GitHub.URL(), proxy.URL, 1)
	}
}

func TestNewsDuringTheConfirmingReadKeepsTheGateShut(t *testing.T) {
	t.Parallel()
	const policy = "policies:\n  - {name: Every change, require_human_review: {from: \"@acme/payments\"}}\n"
	for name, news := range map[string]func(*servertest.Server, *sandbox.Team, *sandbox.Pull){
		"a dismissal":      func(_ *servertest.Server, _ *sandbox.Team, pull *sandbox.Pull) { pull.Reviews()[0].Dismiss() },
		"leaving the team": func(s *servertest.Server, team *sandbox.Team, _ *sandbox.Pull) { team.Remove(s.Reviewer) },
		"losing access":    func(s *servertest.Server, _ *sandbox.Team, _ *sandbox.Pull) { s.Repo.Grant(sandbox.Read, s.Reviewer) },
		"a stricter policy": func(s *servertest.Server, _ *sandbox.Team, _ *sandbox.Pull) {
			s.SetPolicy(policy + "  - {name: Two people, require_human_review: {count: 2}}\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var next atomic.Pointer[func()]
			s := servertest.Start(t, servertest.WithPolicy(policy), between(t, func(r *http.Request, apply func()) {
				if apply(); strings.HasSuffix(r.URL.Path, "/graphql") {
					if happen := next.Swap(nil); happen != nil {
						(*happen)()
					}
				}
			}))
			team, pull := s.Org.Team("payments", s.Reviewer), s.Open(nil)
			s.Await(pull, sandbox.ActionRequired)
			s.Settle()

			next.Store(new(func() { news(s, team, pull) }))
			pull.Approve(s.Reviewer)
			s.Until("the confirming read has been made", func() bool { return next.Load() == nil })
			s.Settle()
			neverGreen(t, pull.Head())
		})
	}
}

// approveBehindLag has an approval followed by a change that reads do not show until catchUp. The change's webhooks arrive first.
func approveBehindLag(s *servertest.Server, pull *sandbox.Pull, change func()) (catchUp func()) {
	s.GitHub.RouteAll(sandbox.Hold)
	pull.Approve(s.Reviewer)
	catchUp = s.GitHub.Lag()
	change()
	for _, hook := range slices.Backward(s.GitHub.TakeHeld()) {
		s.GitHub.Send(hook)
	}
	return catchUp
}

func TestALaggingReadCannotConfirmTheWordOfSomeoneWhoHasLeft(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(*servertest.Server, *sandbox.Team){
		"the team":       func(s *servertest.Server, team *sandbox.Team) { team.Remove(s.Reviewer) },
		"the repository": func(s *servertest.Server, _ *sandbox.Team) { s.Repo.Grant(sandbox.NoAccess, s.Reviewer) },
		"the writers":    func(s *servertest.Server, _ *sandbox.Team) { s.Repo.Grant(sandbox.Read, s.Reviewer) },
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, servertest.WithPolicy(payments))
			team, pull := s.Org.Team("payments", s.Reviewer), s.Open(refund)
			pull.Head().Run("CI", passing)
			s.Await(pull, sandbox.ActionRequired)
			s.Settle()

			// Nothing rests on the reviewer yet when the news comes.
			count := counter(s)
			catchUp := approveBehindLag(s, pull, func() { leave(s, team) })
			s.Until("it has had a stale answer", func() bool { return count(sandbox.Call.IsQuery) > 0 })
			catchUp()
			s.Settle()
			s.Await(pull, sandbox.ActionRequired)
			neverGreen(t, pull.Head())
		})
	}
}

func TestLeavingAnotherTeamOnlyDelaysAnApproval(t *testing.T) {
	s := start(t)
	green, _ := s.Green()
	before := green.Check()
	pull, _, finish := nearlyGreen(s)
	s.Org.Team("hikers", s.Reviewer).Remove(s.Reviewer)
	finish()
	s.Clock.Advance(timing.UsualLag)
	s.Await(pull, sandbox.Success)
	if after := green.Check(); after.ID != before.ID {
		t.Errorf("a gate that was green became %q", after.Title)
	}
}

func TestALaggingReadCannotHideANewContractOrOwner(t *testing.T) {
	t.Parallel()
	const policy = "policies: [{name: Every change, require_unit_test: true, require_codeowners_review: true}]\n"
	for name, tighten := range map[string]func(*servertest.Server, *sandbox.Issue){
		"browser": func(s *servertest.Server, issue *sandbox.Issue) {
			issue.Edit(s.Admin, "```madebook\nproof: [browser]\n```")
		},
		"@colleague": func(s *servertest.Server, _ *sandbox.Issue) {
			s.Repo.Push("release", s.Admin, sandbox.Files{"CODEOWNERS": "* @colleague\n"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, servertest.WithPolicy(policy))
			s.Repo.Push("release", s.Admin, sandbox.Files{"CODEOWNERS": "* @reviewer\n"})
			s.Repo.Protect("release")
			issue := s.Repo.Issue(s.Admin, "The basket is slow.")
			pull := s.Repo.Open(sandbox.Proposal{Author: s.Author, Base: "release", Body: fmt.Sprint("Closes #", issue.Number)})
			pull.Head().Run("CI", passing)
			s.Await(pull, sandbox.ActionRequired, "@reviewer")
			s.Settle()

			count := counter(s)
			catchUp := approveBehindLag(s, pull, func() { tighten(s, issue) })
			s.Until("it has had stale answers, or believed one", func() bool { return count(sandbox.Call.IsQuery) > 2 || pull.Check().Conclusion == sandbox.Success })
			catchUp()
			s.Until("the check names "+name, func() bool {
				return strings.Contains(pull.Check().Summary, name) || pull.Check().Conclusion == sandbox.Success
			})
			neverGreen(t, pull.Head())
		})
	}
}

func TestNewsOfAMemberDuringAGroupsReadIsConfirmedToo(t *testing.T) {
	var group atomic.Pointer[sandbox.Commit]
	held, release := make(chan struct{}), make(chan struct{})
	hold, letGo := sync.OnceFunc(func() { close(held) }), sync.OnceFunc(func() { close(release) })
	s := start(t, between(t, func(r *http.Request, apply func()) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if apply(); group.Load() != nil && strings.HasSuffix(r.URL.Path, "/graphql") && bytes.Contains(body, []byte(group.Load().SHA)) {
			hold()
			<-release
		}
	}))
	defer letGo()
	pull := s.Open(nil)
	workflow, approval := pull.Head().Start("CI", "unit tests"), pull.Approve(s.Reviewer)
	queued := pull.Enqueue()
	queued.Run("CI", passing)
	s.Await(queued, sandbox.InProgress, "still running")
	s.Settle()

	// The group's read shows its member at once, approved and unfinished, and is slow about the group itself.
	group.Store(queued)
	before := len(s.GitHub.Calls())
	queued.Check().Rerun(s.Author)
	<-held
	head := pull.Head().SHA
	ofMember := func(c sandbox.Call) bool { return c.IsQuery() && strings.Contains(c.Body, head) }
	s.Until("the member has been read", func() bool { return slices.ContainsFunc(s.GitHub.Calls()[before:], ofMember) })
	// Only the group's renewal of its lease shows that time has passed for that answer to be stored.
	key := store.CommitKey(fact.RepoID(s.Repo.ID), gate.SHA(queued.SHA))
	leased, _ := s.Store.Progress(t.Context(), key)
	s.Until("the lease is renewed", func() bool {
		now, err := s.Store.Progress(t.Context(), key)
		return err == nil && now.RenewedSince(leased)
	})

	mend := s.GitHub.Inject(sandbox.Fault{Match: ofMember, Status: http.StatusBadGateway})
	s.GitHub.RouteAll(sandbox.Drop)
	approval.Dismiss()
	s.GitHub.Route(nil)
	workflow.Finish("unit tests", sandbox.Success)
	letGo()
	s.Until("the group's run has ended", func() bool {
		now, err := s.Store.Progress(t.Context(), key)
		return err == nil && (now.Failures > 0 || now.Republish == 0)
	})
	mend()
	s.Await(queued, sandbox.Failure)
	neverGreen(t, queued)
}
