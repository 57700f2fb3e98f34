package githost

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rcrowley/go-metrics"

	"github.com/madebook/madebook/app/fact"
)

const (
	// concurrentCalls stays below GitHub's secondary limit of 100, and leaves room for calls that shut a gate.
	concurrentCalls = 48
	// defaultPause is GitHub's advice for a limit that names no end.
	defaultPause = time.Minute
	// trustQuotaFor is how long a low reading holds work back before one call may look again.
	trustQuotaFor = 30 * time.Second
)

// WaitError means that no call was, or may be, made until a time.
type WaitError struct {
	// Until is when to try again, and Resets when GitHub's limit ends, which may be later.
	Until, Resets time.Time
	// Budget is set when Madebook itself is saving the quota for more urgent work.
	Budget bool
}

func waitUntil(end time.Time) *WaitError { return &WaitError{Until: end, Resets: end} }

func (e *WaitError) Error() string {
	until := e.Resets.UTC().Format(time.RFC3339)
	if e.Budget {
		return "the rest of GitHub's quota is kept for more urgent work until " + until
	}
	return "GitHub's rate limit holds until " + until
}

type resource int

const (
	restResource resource = iota
	graphQLResource
)

func (r resource) String() string { return [...]string{"rest", "graphql"}[r] }

type allowance struct {
	limit, remaining int64
	reset, seenAt    time.Time
	pausedUntil      time.Time
}

// quota is the transport under one client: it keeps requests on GitHub's host, within its limits, and counted.
type quota struct {
	host         *Host
	installation fact.InstallationID
	slots        chan struct{}
	time         timeBudget
	// server is nil until an Enterprise Server has answered.
	server atomic.Pointer[Server]

	mutex      sync.Mutex
	allowances [2]allowance
	// insistAfter is the end of a limit that a call which insists has met itself.
	insistAfter time.Time
}

func newQuota(host *Host, installation fact.InstallationID) *quota {
	q := &quota{host: host, installation: installation, slots: make(chan struct{}, concurrentCalls)}
	q.time.now, q.time.expected = host.options.Now, firstGuess
	if spend := host.options.SpendTime; spend != nil && installation != 0 {
		q.time.share = func(ctx context.Context, debt time.Duration) (time.Time, error) {
			return spend(ctx, installation, debt)
		}
	}
	return q
}

// RoundTrip implements http.RoundTripper.
func (q *quota) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	used := restResource
	if strings.HasSuffix(request.URL.Path, "/graphql") && request.Method == http.MethodPost {
		used = graphQLResource
	}
	purpose := purposeOf(ctx)
	release, err := q.admit(request, used, purpose)
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	defer release()

	response, err := q.host.options.Transport.RoundTrip(request)
	status := "error"
	if err == nil {
		status = strconv.Itoa(response.StatusCode/100) + "xx"
	}
	metrics.GetOrRegisterCounter("madebook.github.calls[api:"+used.String()+",status:"+status+"]", q.host.options.Metrics).Inc(1)
	if err != nil {
		return nil, err
	}
	q.recordServer(response.Header)
	// A token is made with the App's own allowance, not the installation's.
	if !strings.HasSuffix(request.URL.Path, "/access_tokens") {
		q.observe(used, response.Header)
	}
	if wait := q.limited(ctx, used, response); wait != nil {
		_ = response.Body.Close()
		if purpose.insists {
			q.mutex.Lock()
			q.insistAfter = wait.Until
			q.mutex.Unlock()
		}
		return nil, wait
	}
	// go-github would keep limits of its own, without telling REST from GraphQL on an Enterprise Server.
	response.Header.Del("X-RateLimit-Reset")
	return response, nil
}

func (q *quota) admit(request *http.Request, used resource, purpose Purpose) (release func(), err error) {
	// Credentials are added above this transport, on redirects too.
	if !slices.Contains(q.host.origins, origin(request.URL)) {
		return nil, fmt.Errorf("refusing to follow GitHub to another host, %s", request.URL.Host)
	}
	release = func() {}
	if !purpose.first {
		select {
		case q.slots <- struct{}{}:
			release = func() { <-q.slots }
		case <-request.Context().Done():
			return nil, request.Context().Err()
		}
	}
	q.mutex.Lock()
	defer q.mutex.Unlock()
	now, left := q.host.options.Now(), &q.allowances[used]
	trusted := left.seenAt.Add(trustQuotaFor)
	if left.reset.Before(trusted) {
		trusted = left.reset
	}
	low := q.installation != 0 && float64(left.remaining) < purpose.reserve*float64(left.limit)
	pausedUntil := left.pausedUntil
	if purpose.insists {
		pausedUntil = q.insistAfter
	}
	switch {
	case now.Before(pausedUntil):
		err = waitUntil(pausedUntil)
	case low && now.Before(trusted):
		err = &WaitError{Until: trusted, Resets: left.reset, Budget: true}
	case low:
		left.seenAt = now
	}
	if err != nil {
		release()
	}
	return release, err
}

func number(header http.Header, name string) (int64, bool) {
	value, err := strconv.ParseInt(header.Get(name), 10, 64)
	return value, err == nil
}

func (q *quota) observe(used resource, header http.Header) {
	limit, _ := number(header, "X-RateLimit-Limit")
	reset, _ := number(header, "X-RateLimit-Reset")
	remaining, told := number(header, "X-RateLimit-Remaining")
	if !told {
		return
	}
	q.mutex.Lock()
	left := &q.allowances[used]
	left.limit, left.remaining, left.reset, left.seenAt = limit, remaining, time.Unix(reset, 0), q.host.options.Now()
	q.mutex.Unlock()
	if q.installation != 0 {
		name := fmt.Sprintf("madebook.github.quota.remaining[api:%s,installation:%d]", used, q.installation)
		metrics.GetOrRegisterGauge(name, q.host.options.Metrics).Update(remaining)
	}
}

// limited recognises a rate limit: https://docs.github.com/rest/using-the-rest-api/rate-limits-for-the-rest-api
func (q *quota) limited(ctx context.Context, used resource, response *http.Response) *WaitError {
	seconds, told := number(response.Header, "Retry-After")
	remaining, counted := number(response.Header, "X-RateLimit-Remaining")
	refused := response.StatusCode == http.StatusForbidden || response.StatusCode == http.StatusTooManyRequests
	// GraphQL can report a limit under HTTP 200.
	mayBeLimit := refused || used == graphQLResource
	pause := defaultPause
	switch {
	case told && mayBeLimit:
		pause = time.Duration(seconds) * time.Second
	case !refused:
		return nil
	case counted && remaining == 0:
		return q.exhausted(ctx, used)
	case response.StatusCode == http.StatusForbidden:
		body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16))
		_ = response.Body.Close()
		if response.Body = io.NopCloser(bytes.NewReader(body)); !bytes.Contains(bytes.ToLower(body), []byte("rate limit")) {
			return nil
		}
	}
	until := q.host.options.Now().Add(pause)
	q.announce(ctx, fact.Pause{REST: until, GraphQL: until})
	return waitUntil(until)
}

// exhausted pauses one resource until its hourly quota is back.
func (q *quota) exhausted(ctx context.Context, used resource) *WaitError {
	q.mutex.Lock()
	now, left := q.host.options.Now(), q.allowances[used]
	q.mutex.Unlock()
	until := now.Add(defaultPause)
	if left.remaining == 0 && !left.reset.IsZero() {
		// GitHub's clock may be behind ours.
		until = now.Add(max(left.reset.Sub(now), time.Second))
	}
	if used == restResource {
		q.announce(ctx, fact.Pause{REST: until})
	} else {
		q.announce(ctx, fact.Pause{GraphQL: until})
	}
	return waitUntil(until)
}

func (q *quota) announce(ctx context.Context, pause fact.Pause) {
	q.pauseUntil(pause)
	if q.installation != 0 && q.host.options.Paused != nil {
		q.host.options.Paused(ctx, q.installation, pause)
	}
}

func (q *quota) pauseUntil(pause fact.Pause) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for used, until := range [...]time.Time{restResource: pause.REST, graphQLResource: pause.GraphQL} {
		if left := &q.allowances[used]; until.After(left.pausedUntil) {
			left.pausedUntil = until
		}
	}
}
