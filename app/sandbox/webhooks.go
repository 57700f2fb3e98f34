package sandbox

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"
)

// deliveryTimeout is how long GitHub waits for an answer. It never tries again.
const deliveryTimeout = 10 * time.Second

// Webhook is one delivery, with its payload as of the event.
type Webhook struct {
	ID, Event, Action string
	Payload           []byte

	redelivery bool
}

// Fate is what becomes of a webhook.
type Fate int

// The fates.
const (
	Deliver Fate = iota
	Drop
	Duplicate
	// Hold keeps it until TakeHeld.
	Hold
)

// Route has a function choose the fate of each webhook from now on; nil delivers them all. It must not call the sandbox.
func (g *GitHub) Route(fate func(Webhook) Fate) {
	defer g.look()()
	g.fate = fate
}

// RouteAll gives every webhook from now on the same fate.
func (g *GitHub) RouteAll(fate Fate) { g.Route(func(Webhook) Fate { return fate }) }

// TakeHeld hands over the webhooks held so far, oldest first, to be sent in any order.
func (g *GitHub) TakeHeld() []Webhook {
	defer g.look()()
	held := g.held
	g.held = nil
	return held
}

func (r *Repo) emit(event string, payload object) {
	payload["repository"] = r.rest()
	r.owner.emit(event, payload)
}

func (a *Account) emit(event string, payload object) {
	i := a.installation
	if i == nil || !i.suspendedAt.IsZero() {
		return
	}
	if !i.subscribed(event) && !strings.HasPrefix(event, "installation") {
		return
	}
	if payload["installation"] = (object{"id": i.ID}); a.kind == organisation {
		payload["organization"] = a.rest()
	}
	a.github.queue(event, payload)
}

func (g *GitHub) queue(event string, payload object) {
	action, _ := payload["action"].(string)
	hook := Webhook{ID: fmt.Sprint("delivery-", g.nextID()), Event: event, Action: action, Payload: encode(payload)}
	fate := Deliver
	if g.fate != nil {
		fate = g.fate(hook)
	}
	switch fate {
	case Deliver:
		g.outbox = append(g.outbox, hook)
	case Duplicate:
		g.outbox = append(g.outbox, hook, hook)
	case Hold:
		g.held = append(g.held, hook)
	case Drop:
	}
}

func encode(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// release unlocks the state, and then sends the webhooks that were queued under the lock.
func (g *GitHub) release() {
	outbox := g.outbox
	g.outbox = nil
	g.mutex.Unlock()
	for _, hook := range outbox {
		g.Send(hook)
	}
}

// Send signs and delivers a webhook, whatever its fate, and returns the answer's status; 0 if there was none.
func (g *GitHub) Send(hook Webhook) int {
	app := g.App()
	ctx, cancel := context.WithTimeout(context.Background(), deliveryTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, app.hookURL, bytes.NewReader(hook.Payload))
	if err != nil || app.hookURL == "" {
		return 0
	}
	signature := hmac.New(sha256.New, []byte(app.Credentials.WebhookSecret))
	signature.Write(hook.Payload)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-GitHub-Event", hook.Event)
	request.Header.Set("X-GitHub-Delivery", hook.ID)
	request.Header.Set("X-Hub-Signature-256", "sha256="+hex.EncodeToString(signature.Sum(nil)))
	status := 0
	if response, err := g.options.Webhooks.RoundTrip(request); err == nil {
		status = response.StatusCode
		_ = response.Body.Close()
	}
	g.logAttempt(hook, status)
	return status
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return host == "localhost" || address.IsLoopback()
}

func loopbackOnly() http.RoundTripper {
	return &http.Transport{IdleConnTimeout: time.Second, DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		if host, _, _ := net.SplitHostPort(address); !isLoopback(host) {
			return nil, fmt.Errorf("the sandbox delivers to loopback only, not to %s", address)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}}
}
