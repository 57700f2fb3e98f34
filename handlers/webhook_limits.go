package handlers

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"
)

// A signature can be checked only once the whole payload is in memory, so these limits bound what anyone can make
// the server hold.
const (
	// maxPayloadBytes is the most that GitHub sends.
	maxPayloadBytes = 25 << 20
	// ordinaryPayloadBytes covers all but very large pushes. Larger payloads are read one at a time, so that a flood
	// of them cannot delay the rest.
	ordinaryPayloadBytes = 1 << 20
	// ordinaryBytesInFlight is shared by all ordinary payloads, until each has been stored or refused.
	ordinaryBytesInFlight = 32 << 20
	// payloadTimeout is how long a payload may take to find room and arrive. GitHub gives up after as long.
	payloadTimeout = 10 * time.Second
	// maxPayloadDepth keeps the decoder's recursion small. GitHub's payloads are under ten levels deep.
	maxPayloadDepth = 1000
)

var errBusy = errors.New("too many webhooks are being read")

// payloadBudget bounds the bytes of all the webhooks in memory.
type payloadBudget struct {
	ordinaryBytes *semaphore.Weighted
	largeTurn     *semaphore.Weighted
}

func newPayloadBudget() *payloadBudget {
	return &payloadBudget{semaphore.NewWeighted(ordinaryBytesInFlight), semaphore.NewWeighted(1)}
}

// meter returns a request's body, charged to the budget until its release method is called.
func (b *payloadBudget) meter(w http.ResponseWriter, r *http.Request) *meteredBody {
	deadline := time.Now().Add(payloadTimeout)
	_ = http.NewResponseController(w).SetReadDeadline(deadline) // Only a writer without a connection has none.
	return &meteredBody{
		ReadCloser: http.MaxBytesReader(w, r.Body, maxPayloadBytes),
		budget:     b, ctx: r.Context(), deadline: deadline, announced: r.ContentLength,
	}
}

// meteredBody charges for bytes as they arrive, so a sender that stalls holds only what it has sent.
type meteredBody struct {
	io.ReadCloser
	budget    *payloadBudget
	ctx       context.Context
	deadline  time.Time
	announced int64
	// charged is what it holds of the ordinary bytes, and large is set once it has the turn for a large payload.
	charged int64
	large   bool
}

func (m *meteredBody) Read(into []byte) (int, error) {
	if !m.large && max(m.announced, m.charged) > ordinaryPayloadBytes {
		if err := m.acquire(m.budget.largeTurn, 1); err != nil {
			return 0, err
		}
		m.large = true
	}
	n, err := m.ReadCloser.Read(into)
	if n > 0 && !m.large {
		if err := m.acquire(m.budget.ordinaryBytes, int64(n)); err != nil {
			return 0, err
		}
		m.charged += int64(n)
	}
	return n, err
}

func (m *meteredBody) acquire(from *semaphore.Weighted, amount int64) error {
	if from.TryAcquire(amount) {
		return nil
	}
	ctx, cancel := context.WithDeadline(m.ctx, m.deadline)
	defer cancel()
	if from.Acquire(ctx, amount) != nil {
		return errBusy
	}
	return nil
}

func (m *meteredBody) release() {
	m.budget.ordinaryBytes.Release(m.charged)
	if m.large {
		m.budget.largeTurn.Release(1)
	}
}

// tooDeep reports whether JSON nests more than maxPayloadDepth levels.
func tooDeep(payload []byte) bool {
	// Counting is many times quicker than scanning, and settles nearly every payload.
	if bytes.Count(payload, []byte("{"))+bytes.Count(payload, []byte("[")) <= maxPayloadDepth {
		return false
	}
	depth, inString := 0, false
	for i := 0; i < len(payload) && depth <= maxPayloadDepth; i++ {
		switch c := payload[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth > maxPayloadDepth
}
