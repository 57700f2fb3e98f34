package web_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/handlers/servertest"
)

// waived is a pull request whose gate is open only because a member of the on-call team has overridden it.
type waived struct {
	*servertest.Server
	pull    *sandbox.Pull
	mission string
	giver   *client
	onCall  *sandbox.Team
}

func overrideAGate(t *testing.T) waived {
	t.Helper()
	w := waived{Server: servertest.Start(t, servertest.WithPolicy(`override: {by: "@acme/on-call"}`))}
	w.onCall = w.Org.Team("on-call", w.Admin)
	w.pull, w.mission = tested(t, w.Server, sandbox.Proposal{})
	w.giver = signedIn(t, w.Server, w.Admin)
	w.override().is(http.StatusSeeOther)
	w.Await(w.pull, sandbox.Success, "waived")
	w.Settle()
	return w
}

func (w waived) override() answer {
	return w.giver.post(w.mission+"/override", actionForm(w.pull, "reason", "an outage"))
}

func TestAnOverrideThatHasEndedDoesNotReturn(t *testing.T) {
	t.Parallel()
	awayAndBack := func(w waived) {
		head := w.pull.Head()
		w.pull.Push(w.Author, sandbox.Files{"src/more.go": "package src\n"})
		w.pull.ForcePush(head)
	}
	reopen := func(w waived) {
		w.pull.Close()
		w.pull.Reopen()
	}
	unheard := func(story func(waived)) func(waived) {
		return func(w waived) {
			w.GitHub.RouteAll(sandbox.Drop)
			story(w)
			w.GitHub.Route(nil)
		}
	}
	for name, story := range map[string]func(waived){
		"a force-push back":            awayAndBack,
		"a force-push back, not heard": unheard(awayAndBack),
		"a reopening":                  reopen,
		"a reopening, not heard":       unheard(reopen),
		"rejoining the team": func(w waived) {
			w.onCall.Remove(w.Admin)
			w.Await(w.pull, sandbox.ActionRequired)
			w.onCall.Add(w.Admin)
		},
		"a withdrawal": func(w waived) {
			w.giver.get(w.mission).says("Withdraw your override")
			for range 2 {
				w.giver.post(w.mission+"/withdraw-override", actionForm(w.pull)).is(http.StatusSeeOther)
			}
			w.giver.get(w.mission).says("withdrew their override")
		},
		"a restore": func(w waived) {
			if ended, err := admin.AfterRestore(t.Context(), w.Store, true); err != nil || ended.Overrides != 1 {
				t.Errorf("a restore ended %+v: %v", ended, err)
			}
			w.giver.signIn(w.Admin)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := overrideAGate(t)
			w.Clock.Advance(2 * time.Second)
			story(w)
			w.Clock.Advance(timing.UsualLag)
			w.Sweep()
			w.Await(w.pull, sandbox.ActionRequired, "human review")

			w.override().is(http.StatusSeeOther)
			w.Await(w.pull, sandbox.Success, "waived")
		})
	}
}

func TestAnOverrideIsRefusedOnAnOpenGateAndWithdrawnOnlyByItsGiver(t *testing.T) {
	t.Parallel()
	w := overrideAGate(t)
	signedIn(t, w.Server, w.Reviewer).post(w.mission+"/withdraw-override", actionForm(w.pull)).is(http.StatusForbidden)
	w.giver.post(w.mission+"/withdraw-override", actionForm(w.pull)).is(http.StatusSeeOther)
	w.Await(w.pull, sandbox.ActionRequired)

	w.pull.Approve(w.Reviewer)
	w.Await(w.pull, sandbox.Success)
	w.override().is(http.StatusConflict).says("already open")
}

func TestThePageOverridesOnePolicyAndNoOther(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.WithPolicy(`
policies:
  - {name: Everything, require_human_review: true}
  - {name: Replay, require_checks: replay, override: {by: "@acme/on-call"}}`))
	s.Org.Team("on-call", s.Admin)
	pull := s.Open(sandbox.Files{"shop.go": "changed"})
	pull.Head().Run("CI", sandbox.Jobs{"replay": sandbox.Failure})
	s.Await(pull, sandbox.Failure)
	s.Settle()
	mission := missionOf(t, s, pull)
	form := actionForm(pull, "reason", "an outage")
	signedIn(t, s, s.Reviewer).post(mission+"/override", form).is(http.StatusForbidden)

	giver := signedIn(t, s, s.Admin)
	giver.get(mission).says("every other policy still applies")
	giver.post(mission+"/override", form).is(http.StatusSeeOther)
	s.Await(pull, sandbox.ActionRequired, "overrode the policy “Replay”")
	pull.Approve(s.Reviewer)
	s.Await(pull, sandbox.Success)
}
