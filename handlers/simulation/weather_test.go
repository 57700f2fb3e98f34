package simulation

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/madebook/madebook/app/sandbox"
)

// mostLag is when lagging reads catch up at the latest.
const mostLag = 20 * time.Second

// weather is what goes wrong between GitHub and the replicas.
type weather struct {
	// Unless it is lossy, every webhook arrives in the end and no read lags.
	lossy bool
	// trouble is the chance of each kind of fault.
	trouble  float64
	replicas int

	held     []sandbox.Webhook
	mends    []func()
	catchUp  func()
	laggedAt time.Time
}

// sweepInterval keeps the sweep from covering for webhooks that all arrived.
func (w *weather) sweepInterval() time.Duration {
	if w.lossy {
		return 20 * time.Second
	}
	return 24 * time.Hour
}

// storm sets the faults going.
func (h *history) storm() {
	clear(h.justReopened)
	h.cluster.perilous.Store(true)
	fates := []sandbox.Fate{sandbox.Duplicate, sandbox.Hold}
	if h.lossy {
		fates = append(fates, sandbox.Drop)
	}
	h.github.Route(func(sandbox.Webhook) sandbox.Fate {
		for _, fate := range fates {
			if rand.Float64() < h.trouble {
				return fate
			}
		}
		return sandbox.Deliver
	})
	for _, fault := range []sandbox.Fault{
		{Status: http.StatusBadGateway},
		{Status: http.StatusBadGateway, AfterEffect: true},
		{AfterEffect: true},
		{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"2"}}},
	} {
		fault.Match = func(call sandbox.Call) bool {
			// A rate limit is stored, which takes time if SQLite is busy.
			spared := fault.Status == http.StatusTooManyRequests && asksForToken(call.Path)
			return !spared && rand.Float64() < h.trouble/4
		}
		h.mends = append(h.mends, h.github.Inject(fault))
	}
}

// drift lets some of what is behind catch up. How many webhooks are held depends on the replicas, so the story's dice stay out of that.
func (h *history) drift() {
	h.held = append(h.held, h.github.TakeHeld()...)
	for len(h.held) > 0 && rand.Float64() < 0.4 {
		i := rand.N(len(h.held))
		h.send(h.held[i])
		h.held = slices.Delete(h.held, i, i+1)
	}
	if h.chance(0.4) || time.Since(h.laggedAt) > mostLag {
		h.endLag()
	}
	if h.chance(0.3) && len(h.cluster.running()) < h.replicas {
		h.cluster.start()
	}
}

func (h *history) send(hook sandbox.Webhook) {
	h.journal.printf("%s (%s %s) arrives late", hook.ID, hook.Event, hook.Action)
	h.github.Send(hook)
}

func (h *history) endLag() {
	if h.catchUp != nil {
		h.catchUp()
		h.catchUp = nil
		h.journal.printf("reads catch up")
	}
}

func (h *history) mishap() {
	switch roll := h.random.IntN(6); {
	case roll < 3:
		h.loseReplica(roll > 0)
	case roll == 3:
		h.installation.RevokeTokens()
		h.note("the tokens are revoked")
	case h.lossy && h.catchUp == nil:
		h.catchUp, h.laggedAt = h.github.Lag(), time.Now()
		h.journal.printf("reads lag")
	}
}

func (h *history) loseReplica(killed bool) {
	up := h.cluster.running()
	if len(up) == 0 {
		return
	}
	victim := up[rand.N(len(up))]
	if killed {
		h.cluster.kill(victim)
	} else {
		h.journal.printf("replica %d is stopped", victim.number)
		h.cluster.stop(victim)
	}
	if len(h.cluster.running()) == 0 && (!h.lossy || rand.N(3) > 0) {
		h.cluster.start()
	}
}

// calm ends the faults. In lossy weather, held webhooks wait for the next storm, or for ever.
// Replicas that are down stay down, so long as one is left to take their work.
func (h *history) calm() {
	h.cluster.perilous.Store(false)
	h.github.Route(nil)
	for _, mend := range h.mends {
		mend()
	}
	h.mends = nil
	h.endLag()
	if len(h.cluster.running()) == 0 {
		h.cluster.start()
	}
	if !h.lossy {
		for _, hook := range append(h.held, h.github.TakeHeld()...) {
			h.send(hook)
		}
		h.held = nil
	}
	h.journal.printf("the faults end")
}
