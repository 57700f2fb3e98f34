package web_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/servertest"
)

func TestALateWebhookDoesNotBringBackARemovedClause(t *testing.T) {
	t.Parallel()
	for name, between := range map[string]time.Duration{"edits a minute apart": time.Minute, "edits at once": 0} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := servertest.Start(t)
			pull, mission := tested(t, s, sandbox.Proposal{})
			c, terms := signedIn(t, s, s.Colleague), contract("proof: [browser]")
			s.Clock.Advance(time.Minute)
			s.GitHub.RouteAll(sandbox.Hold)
			pull.Edit(s.Author, terms)
			late := s.GitHub.TakeHeld()[0]
			s.GitHub.Route(nil)
			s.Sweep()
			s.Clock.Advance(between)
			pull.Edit(s.Author, "")
			s.Settle()
			c.post(mission+"/remove-clause", actionForm(pull, "clause", c.get(mission).field("clause"))).is(http.StatusSeeOther)

			s.GitHub.Send(late)
			c.get(mission).says("This mission has none")

			s.Clock.Advance(time.Minute)
			pull.Edit(s.Author, terms)
			c.get(mission).omits("This mission has none")
		})
	}
}
