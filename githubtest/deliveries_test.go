package githubtest

import (
	"slices"
	"testing"
	"time"

	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/sandbox"
)

// On a real GitHub this needs a webhook that failed within the hour, as one does while nothing serves the App's hook.
func TestAFailedDeliveryIsListedUntilItIsSentAgain(t *testing.T) {
	g := newTarget(t)
	if g.standIn != nil {
		g.standIn.Send(sandbox.Webhook{ID: "lost", Event: unanswered, Payload: []byte("{}")})
	}
	host := g.host(t, g.transport)
	failed := func() []githost.Delivery {
		listed, err := host.FailedDeliveries(t.Context(), time.Now().Add(-time.Hour))
		must(t, err)
		return listed
	}
	before := failed()
	if len(before) == 0 {
		t.Fatal("no delivery is listed as failed")
	}
	must(t, host.Redeliver(t.Context(), before[0].ID))
	// GitHub answers at once, and sends afterwards.
	ticker, deadline := time.NewTicker(250*time.Millisecond), time.Now().Add(time.Minute)
	defer ticker.Stop()
	for slices.Contains(failed(), before[0]) {
		if (<-ticker.C).After(deadline) {
			t.Fatalf("%+v is still listed", before[0])
		}
	}
}
