package simulation

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/palantir/go-githubapp/githubapp"
	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/store/storetest"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers"
)

const (
	// mostDelay is the longest that a call takes each way. One write in lateEvery takes up to mostLate, which outlasts a lease.
	mostDelay = 200 * time.Millisecond
	mostLate  = 9 * time.Second
	lateEvery = 20
	// One write in lastEvery is a replica's last act, and half of those are late.
	lastEvery = 6
	// sentHeader says when a call left its replica.
	sentHeader = "Sent-At"
	// mostLooks is far more readings of the clock than any burst of work takes.
	mostLooks = 20000
)

type transport func(*http.Request) (*http.Response, error)

func (send transport) RoundTrip(r *http.Request) (*http.Response, error) { return send(r) }

// cluster is the replicas on one database, joined to the sandbox without sockets.
type cluster struct {
	t        *testing.T
	journal  *journal
	github   *sandbox.GitHub
	settings config.Server
	// busy counts the replicas that have not ended, and the writes on their way.
	busy    sync.WaitGroup
	started int
	// perilous is set while sending a verdict may be a replica's last act.
	perilous atomic.Bool

	mutex sync.Mutex
	up    []*replica
	// stored counts the webhooks of each event that a replica has accepted, but for echoes of its own checks.
	stored map[string]int
	// looks counts the readings of the clock at instant.
	instant time.Time
	looks   int
}

// replica is one process.
type replica struct {
	number int
	app    *app.App
	hook   http.Handler
	facts  *store.Store
	cancel func()
	dead   atomic.Bool
}

func newCluster(t *testing.T, journal *journal, sweepInterval time.Duration) *cluster {
	const address = "http://127.0.0.1"
	c := &cluster{t: t, journal: journal, stored: map[string]int{}}
	c.github = sandbox.New(sandbox.Options{URL: address, Webhooks: transport(c.deliver)})
	c.github.Register(address + githubapp.DefaultWebhookRoute)
	c.settings = c.github.Settings(address, config.Database{DatabaseURL: storetest.URL(t)})
	c.settings.SweepInterval = sweepInterval
	t.Cleanup(func() {
		for _, each := range c.running() {
			c.stop(each)
		}
		c.busy.Wait()
		// An answer whose body was never closed keeps a goroutine until the call's time is up, and a bubble must end empty.
		time.Sleep(time.Hour)
	})
	return c
}

func (c *cluster) running() []*replica {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.up)
}

func (c *cluster) start() {
	c.started++
	c.journal.printf("replica %d starts", c.started)
	log := zerolog.New(c.journal).With().Int("replica", c.started).Logger()
	ctx, cancel := context.WithCancel(log.WithContext(context.Background()))
	facts, err := store.Open(ctx, c.settings.DatabaseURL, c.now)
	r := &replica{number: c.started, facts: facts, cancel: cancel}
	if err != nil {
		c.t.Fatal(err)
	}
	madebook, err := app.New(c.settings, facts, transport(func(request *http.Request) (*http.Response, error) { return c.call(r, request) }))
	if err != nil {
		c.t.Fatal(err)
	}
	r.app, r.hook = madebook, handlers.Webhook(madebook, log)
	c.busy.Go(func() {
		// A replica that is stopped as it starts reports the cancellation.
		_ = madebook.Run(ctx)
		_ = facts.Close()
	})
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.up = append(c.up, r)
}

// stop has a replica shut down in good order, while the story goes on.
func (c *cluster) stop(r *replica) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.up = slices.DeleteFunc(c.up, func(other *replica) bool { return other == r })
	r.cancel()
}

// kill leaves a replica no last call, and no last write to the database.
func (c *cluster) kill(r *replica) {
	c.journal.printf("replica %d is killed", r.number)
	r.dead.Store(true)
	_ = r.facts.Close()
	c.stop(r)
}

// killUnlessAlone kills a replica from within one of its calls, if another is left to take its work.
func (c *cluster) killUnlessAlone(r *replica) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.up) < 2 || !slices.Contains(c.up, r) {
		return false
	}
	c.up = slices.DeleteFunc(c.up, func(other *replica) bool { return other == r })
	c.busy.Go(func() { c.kill(r) })
	return true
}

// deliver hands a webhook to any replica, as a load balancer does.
func (c *cluster) deliver(request *http.Request) (*http.Response, error) {
	up := c.running()
	if len(up) == 0 {
		return nil, errors.New("nothing is listening")
	}
	var payload strings.Builder
	request.Body = io.NopCloser(io.TeeReader(request.Body, &payload))
	answer := httptest.NewRecorder()
	to := up[rand.N(len(up))]
	to.hook.ServeHTTP(answer, request)
	// Which webhooks are lost is the weather's choice, so one whose replica died under it goes to another.
	if to.dead.Load() && answer.Code >= http.StatusInternalServerError {
		request.Body = io.NopCloser(strings.NewReader(payload.String()))
		return c.deliver(request)
	}
	if echo := strings.Contains(payload.String(), `"name":"`+sandbox.CheckName); answer.Code < http.StatusMultipleChoices && !echo {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.stored[request.Header.Get("X-GitHub-Event")]++
	}
	return answer.Result(), nil
}

func (c *cluster) accepted(event string) int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.stored[event]
}

// asksForToken tells the calls that must take no time. ghinstallation makes them under a mutex,
// and the bubble's clock stands still while anyone waits for one.
func asksForToken(path string) bool { return strings.HasSuffix(path, "/access_tokens") }

// call takes its time each way, so that news can land in between. A write that has left arrives, whoever still waits for it.
func (c *cluster) call(from *replica, request *http.Request) (*http.Response, error) {
	if from.dead.Load() {
		return nil, errors.New("the process is dead")
	}
	if asksForToken(request.URL.Path) {
		return c.github.RoundTrip(request)
	}
	sent, there := request.Clone(context.WithoutCancel(request.Context())), mostDelay
	sent.Header.Set(sentHeader, time.Now().Format(time.RFC3339Nano))
	if strings.Contains(request.URL.Path, "/check-runs") {
		last := c.perilous.Load() && rand.N(lastEvery) == 0 && c.killUnlessAlone(from)
		lastIsLate := last && rand.N(2) == 0
		if lastIsLate || rand.N(lateEvery) == 0 {
			there = mostLate
		}
	}
	var response *http.Response
	var err error
	answered := make(chan struct{})
	c.busy.Go(func() {
		defer close(answered)
		time.Sleep(1 + rand.N(there))
		response, err = c.github.RoundTrip(sent)
		time.Sleep(1 + rand.N(mostDelay))
	})
	select {
	case <-answered:
		return response, err
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
}

// now is the replicas' clock. A busy loop would stop the bubble's time for ever, so it fails the test and gets a later reading.
func (c *cluster) now() time.Time {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	now := time.Now()
	if !now.Equal(c.instant) {
		c.instant, c.looks = now, 0
	}
	if c.looks++; c.looks == mostLooks {
		c.t.Errorf("%s: a replica is busy without ever waiting", clock(now))
	}
	return now.Add(time.Duration(max(0, c.looks-mostLooks)) * time.Millisecond)
}
