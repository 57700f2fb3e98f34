package web_test

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/missions"
	"github.com/madebook/madebook/app/people"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/servertest"
)

func TestAStaleFormIsRefusedAndKeepsItsText(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		move func(*servertest.Server, *sandbox.Pull)
		says string
	}{
		"pushed":     {func(s *servertest.Server, pull *sandbox.Pull) { pull.Push(s.Author, sandbox.Files{"new.go": "new"}) }, "The head has moved"},
		"retargeted": {func(_ *servertest.Server, pull *sandbox.Pull) { pull.Retarget("release") }, "The base branch has changed to release"},
		"closed":     {func(_ *servertest.Server, pull *sandbox.Pull) { pull.Close() }, "has been closed"},
		"merged":     {func(s *servertest.Server, pull *sandbox.Pull) { pull.Merge(s.Admin) }, "has been merged"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := servertest.Start(t, servertest.WithPolicy(overridable))
			s.Repo.Push("release", s.Admin, sandbox.Files{"notes.txt": "release"})
			s.Repo.Protect("release")
			pull, mission := tested(t, s, sandbox.Proposal{})
			c, seen := signedIn(t, s, s.Admin), pull.Head()
			attestation, override := actionForm(pull, "kind", "human_review", "note", "my note"), actionForm(pull, "reason", "my reason")
			// With its webhook lost, only the fresh read can tell.
			s.GitHub.RouteAll(sandbox.Drop)
			s.Clock.Advance(10 * time.Second)
			test.move(s, pull)
			c.post(mission+"/attest", attestation).is(http.StatusConflict).says("Nothing was recorded", test.says, "my note")
			c.post(mission+"/override", override).is(http.StatusConflict).says(test.says, "my reason")
			if done := append(actionsOn(t, s, mission, seen), actionsOn(t, s, mission, pull.Head())...); len(done) > 0 {
				t.Errorf("recorded %+v", done)
			}
		})
	}
}

func TestTheStoreRefusesAnActionThatAPushOvertook(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	pull, mission := tested(t, s, sandbox.Proposal{})
	id, seen := fact.MissionID(strings.TrimPrefix(mission, "/missions/")), gate.SHA(pull.Head().SHA)
	repo, _ := s.Store.RepoNamed(t.Context(), "acme/shop")
	save := func(base string) error {
		return s.Store.SaveAction(t.Context(), repo.Repo, id, base, fact.Entry{Commit: seen, Override: &fact.Override{Reason: "why", Base: base}}, "")
	}
	if err := save("other"); !errors.Is(err, store.ErrMoved) {
		t.Errorf("on another base: %v", err)
	}
	pull.Push(s.Author, sandbox.Files{"new.go": "new"})
	if err := save("main"); !errors.Is(err, store.ErrMoved) {
		t.Errorf("on the old head: %v", err)
	}
}

func TestWithoutGitHubOnlyAWithdrawalWorks(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	pull, mission := tested(t, s, sandbox.Proposal{})
	c, form := signedIn(t, s, s.Reviewer), actionForm(pull, "kind", "human_review", "note", "my note")
	c.post(mission+"/attest", form).is(http.StatusSeeOther)
	s.Await(pull, sandbox.Success)
	s.Settle()

	bystander := signedIn(t, s, s.Colleague)
	mend := s.GitHub.Inject(sandbox.Fault{Match: func(call sandbox.Call) bool { return !call.IsWrite() }, Status: http.StatusInternalServerError})
	s.Clock.Advance(time.Minute)
	page := c.get(mission).is(http.StatusOK).says("GitHub did not answer", "the check on GitHub still passes").omits("acme/shop")
	bystander.get(mission).is(http.StatusBadGateway).omits("/withdraw")
	c.post(mission+"/withdraw", url.Values{"commit": {page.field("commit")}, "kind": {page.field("kind")}}).is(http.StatusSeeOther)
	c.get(mission).says("Your attestation is withdrawn", "GitHub did not answer").omits("/withdraw")
	s.Until("the check is shut", func() bool { return pull.Check().Conclusion != sandbox.Success })
	c.post(mission+"/attest", form).is(http.StatusBadGateway).says("GitHub did not answer", "my note", "Send it again")
	mend()
	c.get(mission).says("Revoked", "reviewer withdrew their human review")
}

func TestTheMissionReloadsItselfUntilTheCheckHasFollowedAnAction(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	pull, mission := tested(t, s, sandbox.Proposal{})
	c := signedIn(t, s, s.Reviewer)
	// A clear refusal: a green write that gets no clear answer is taken to have landed.
	mend := s.GitHub.Inject(sandbox.Fault{Match: sandbox.Call.IsWrite, Status: http.StatusUnprocessableEntity})
	c.post(mission+"/attest", actionForm(pull, "kind", "human_review")).is(http.StatusSeeOther)
	if c.get(mission).says("Your attestation is recorded").omits("Gate open").header.Get("Refresh") == "" {
		t.Error("the page does not reload")
	}
	mend()
	s.Await(pull, sandbox.Success)
	s.Settle()
	if c.get(mission).says("Gate open").header.Get("Refresh") != "" {
		t.Error("the page goes on reloading")
	}
}

func TestAWithdrawalHoldsIfTheHeadComesBack(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	pull, mission := tested(t, s, sandbox.Proposal{})
	c, form, signed := signedIn(t, s, s.Reviewer), actionForm(pull, "kind", "human_review"), pull.Head()
	c.post(mission+"/attest", form).is(http.StatusSeeOther)
	s.Await(pull, sandbox.Success)
	pull.Push(s.Author, sandbox.Files{"new.go": "new"})
	c.post(mission+"/withdraw", form).is(http.StatusSeeOther)
	pull.ForcePush(signed)
	s.Await(pull, sandbox.ActionRequired, "They withdrew it")
}

func TestOnlyASoloAdminCanSelfSign(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	pull, mission := tested(t, s, sandbox.Proposal{Author: s.Admin})
	c, form := signedIn(t, s, s.Admin), actionForm(pull, "kind", "human_review")
	c.get(mission).says("You cannot attest a human review. You opened the pull request.").omits("/attest")
	c.post(mission+"/attest", form).is(http.StatusForbidden)

	s.Repo.Grant(sandbox.Read, s.Author, s.Reviewer, s.Colleague)
	s.Clock.Advance(time.Minute)
	c.post(mission+"/attest", form).is(http.StatusSeeOther)
	s.Await(pull, sandbox.Success, "self-signed")
	c.get(mission).says("Self-signed", "Withdraw your human review")

	_, another := tested(t, s, sandbox.Proposal{Author: s.Admin})
	c.get(another).says("Self-sign human review")
}

func TestFormsAreOfferedOnlyWhereTheyHelp(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(w *servertest.World, _ *config.Server) {
		w.Org.Team("payments", w.Reviewer)
		w.Org.Team("oncall", w.Colleague)
	}, servertest.WithPolicy(`
policies: [{name: Payments, require_human_review: {from: "@acme/payments"}}]
risk: {default: security_review}
override: {by: "@acme/oncall"}
`))
	pull, mission := tested(t, s, sandbox.Proposal{})
	admin, reviewer, colleague := signedIn(t, s, s.Admin), signedIn(t, s, s.Reviewer), signedIn(t, s, s.Colleague)
	reviewer.get(mission).says("Attest human review", "You cannot attest a security review. Only a repository admin", "Only @acme/oncall can override").omits("/override", "Attest security review")
	signedIn(t, s, s.Reader).get(mission).says("It takes write access").omits("/attest", "/override")

	admin.get(mission).says("Attest human review", "Attest security review")
	admin.post(mission+"/attest", actionForm(pull, "kind", "human_review")).is(http.StatusSeeOther)
	admin.post(mission+"/attest", actionForm(pull, "kind", "unit_test")).is(http.StatusUnprocessableEntity)
	reviewer.post(mission+"/attest", actionForm(pull, "kind", "security_review")).is(http.StatusForbidden)
	s.Settle()
	colleague.get(mission).says("You are not in @acme/payments, so your attestation would not help: the gate is waiting for a review by @acme/payments", "Override the gate").omits("/attest")

	colleague.post(mission+"/override", actionForm(pull, "reason", " \r\n\u200b\u202e")).is(http.StatusUnprocessableEntity).says("needs a reason")
	long := strings.Repeat("é", people.MaxNoteLength+1)
	colleague.post(mission+"/override", actionForm(pull, "reason", long)).is(http.StatusUnprocessableEntity).says("1001 characters", long)
	colleague.post(mission+"/override", actionForm(pull, "reason", "Checkout is down")).is(http.StatusSeeOther)
	s.Await(pull, sandbox.Success, "waived by @colleague: Checkout is down")
	s.Settle()
	reviewer.get(mission).says("overridden", "Checkout is down").omits("/attest", "/override")
}

func TestAClauseIsRemovedOnlyOnceItsTextHasGone(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	const terms = "scope: [web/, docs/]"
	issue := s.Repo.Issue(s.Admin, contract(terms))
	closes := "Closes #" + strconv.Itoa(issue.Number)
	pull := s.Repo.Open(sandbox.Proposal{Author: s.Author, Body: contract(terms) + closes})
	pull.Head().Run("CI", sandbox.Jobs{"unit tests": sandbox.Success})
	pull.Approve(s.Reviewer)
	s.Await(pull, sandbox.Failure, "limits the change")
	s.Settle()
	c, mission := signedIn(t, s, s.Colleague), missionOf(t, s, pull)
	form := actionForm(pull, "clause", people.ClauseID(gate.Clause{Type: gate.ScopeClause, Scope: []string{"web/", "docs/"}}))

	c.get(mission).says("first edit it out there, then come back").omits("/remove-clause")
	c.post(mission+"/remove-clause", form).is(http.StatusUnprocessableEntity).says("still written in the pull request's body")
	pull.Edit(s.Author, closes)
	c.post(mission+"/remove-clause", form).is(http.StatusUnprocessableEntity).says("still written in issue #")
	issue.Edit(s.Admin, "")
	s.Settle()
	c.post(mission+"/remove-clause", actionForm(pull, "clause", c.get(mission).field("clause"))).is(http.StatusSeeOther)
	s.Await(pull, sandbox.Success)
	c.get(mission).says("This mission has none", "colleague removed the clause Scope web/ docs/")
	c.post(mission+"/remove-clause", form).is(http.StatusConflict).says("no longer in the contract")
}

func TestAClauseIsRemovedBeforeThereIsAPullRequest(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	view, _, err := s.App.Missions.Start(t.Context(), newToken(t, s, "robot"), missions.StartRequest{Repository: "acme/shop", Branch: "later", Proof: []gate.Kind{gate.Browser}})
	if err != nil {
		t.Fatal(err)
	}
	c, mission := signedIn(t, s, s.Colleague), "/missions/"+string(view.Mission.ID)
	page := c.get(mission).says("No pull request yet", "not pushed yet", "Browser tests").omits("/attest")
	form := url.Values{"commit": {page.field("commit")}, "base": {page.field("base")}, "clause": {page.field("clause")}, "kind": {"human_review"}}
	c.post(mission+"/attest", form).is(http.StatusUnprocessableEntity)
	c.post(mission+"/remove-clause", form).is(http.StatusSeeOther)
	c.get(mission).says("colleague removed the clause").omits("Browser tests")
}

func TestAMergeUnderAnOverrideSaysSo(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.WithPolicy(overridable))
	pull, mission := tested(t, s, sandbox.Proposal{})
	c := signedIn(t, s, s.Admin)
	c.post(mission+"/override", actionForm(pull, "reason", "an outage")).is(http.StatusSeeOther)
	s.Await(pull, sandbox.Success)
	s.Settle()
	pull.Merge(s.Admin)
	s.Settle()
	c.get(mission).says("Merged under an override", "an outage")
}

func TestAnAttestationCannotBeWithdrawnFromAMerge(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	pull, mission := tested(t, s, sandbox.Proposal{})
	c, form := signedIn(t, s, s.Reviewer), actionForm(pull, "kind", "human_review")
	c.post(mission+"/attest", form).is(http.StatusSeeOther)
	s.Await(pull, sandbox.Success)
	s.Settle()
	pull.Merge(s.Admin)
	s.Settle()
	c.post(mission+"/withdraw", form).is(http.StatusConflict).says("its record cannot change")
}
