package sandbox

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// mostAttemptsKept bounds the log of deliveries, which a long demo would otherwise grow for ever.
const mostAttemptsKept = 5000

// attempt is one try at sending a webhook. Only a failed one keeps its payload, to be sent again.
type attempt struct {
	id     int64
	hook   Webhook
	status int
	at     time.Time
}

func (g *GitHub) logAttempt(hook Webhook, status int) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if status/100 == 2 {
		hook.Payload = nil
	}
	g.lastAttempt++
	kept := g.attempts[max(0, len(g.attempts)-mostAttemptsKept):]
	g.attempts = append(kept, attempt{id: g.lastAttempt, hook: hook, status: status, at: g.now()})
}

func (a attempt) rest() object {
	var payload struct{ Repository struct{ ID int64 } }
	_ = json.Unmarshal(a.hook.Payload, &payload)
	return object{
		"id": a.id, "guid": a.hook.ID, "delivered_at": a.at, "redelivery": a.hook.redelivery, "event": a.hook.Event,
		"action": a.hook.Action, "status_code": a.status, "status": http.StatusText(a.status), "repository_id": payload.Repository.ID,
	}
}

func (g *GitHub) serveDeliveries(r request) reply {
	before, paged := strconv.ParseInt(r.URL.Query().Get("cursor"), 10, 64)
	size, _ := strconv.Atoi(r.URL.Query().Get("per_page"))
	listed := []object{}
	for _, each := range slices.Backward(g.attempts) {
		if len(listed) == min(max(size, 1), mostPerPage) {
			r.header.Set("Link", `<`+g.options.URL+r.URL.Path+`?cursor=`+strconv.FormatInt(each.id, 10)+`>; rel="next"`)
			break
		}
		if paged != nil || each.id <= before {
			listed = append(listed, each.rest())
		}
	}
	return ok(listed)
}

// redeliver answers at once and sends afterwards, as GitHub does.
func (g *GitHub) redeliver(r request) reply {
	at := slices.IndexFunc(g.attempts, func(a attempt) bool { return a.id == r.number("id") && a.hook.Payload != nil })
	if at < 0 {
		return notFound
	}
	hook := g.attempts[at].hook
	hook.redelivery = true
	go g.Send(hook)
	return reply{http.StatusAccepted, object{}}
}
