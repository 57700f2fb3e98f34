package web_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/people"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/servertest"
)

func TestAMergeAgreesWithAWithdrawalThatHadNotReachedGitHub(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	pull := s.Open(nil)
	pull.Head().Run("CI", sandbox.Jobs{"unit tests": sandbox.Success})
	s.Await(pull, sandbox.ActionRequired).Press(s.Reviewer, "attest_human")
	s.Await(pull, sandbox.Success)
	s.Settle()

	mend := s.GitHub.Inject(sandbox.Fault{Status: http.StatusForbidden, Match: sandbox.Call.IsWrite})
	session := people.Session{Account: gate.Account{ID: s.Reviewer.ID, Login: s.Reviewer.Login}, Token: s.Reviewer.Token()}
	target := people.Target{Mission: s.Agent().MissionOf(pull).ID, Commit: gate.SHA(pull.Head().SHA), Base: sandbox.DefaultBranch}
	if err := s.App.People.Withdraw(t.Context(), session, target, gate.HumanReview); err != nil {
		t.Fatal(err)
	}
	pull.Merge(s.Author)
	mend()
	s.Clock.Advance(time.Minute)
	s.Settle()

	c := newClient(t, s.URL)
	c.signIn(s.Reader)
	page := c.get("/missions/"+string(target.Mission)).says("Merged on an outdated check", "signature of reviewer", "withdrew")
	if strings.Contains(page.text(), "open gate") || strings.Contains(page.text(), "Every requirement is met") {
		t.Errorf("the page contradicts its timeline: %s", page.text())
	}
}
