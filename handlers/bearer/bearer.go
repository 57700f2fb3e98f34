// Package bearer admits agents to the REST API and the MCP server: it checks each
// request's token, and limits how often one token may call.
package bearer

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"
	"golang.org/x/time/rate"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/handlers/wire"
)

// Rate is how often one token may call one replica.
type Rate struct {
	PerSecond float64
	Burst     int
}

// DefaultRate is far above what a fleet of agents sharing a token needs.
var DefaultRate = Rate{PerSecond: 100, Burst: 2000}

// Guard checks requests to both the REST API and MCP, so that they share each token's allowance.
type Guard struct {
	madebook *app.App
	log      zerolog.Logger
	rate     Rate

	mutex sync.Mutex
	// limiters has an entry for each valid token that has called, so only those who make tokens can grow it.
	limiters map[fact.TokenID]*rate.Limiter
}

// NewGuard returns a guard that has seen no calls.
func NewGuard(madebook *app.App, log zerolog.Logger, allowed Rate) *Guard {
	return &Guard{madebook: madebook, log: log, rate: allowed, limiters: map[fact.TokenID]*rate.Limiter{}}
}

var errNoToken = apperr.New(apperr.Unauthenticated, "the token is not valid: the request has none")

type caller struct {
	token   fact.Token
	limiter *rate.Limiter
	// recheck authenticates the request again.
	recheck func(context.Context) (fact.Token, error)
	// served is set once the request's own share of the allowance has been used.
	served atomic.Bool
}

type callerKey struct{}

// Admit passes on the requests that carry a valid token within its allowance.
func (g *Guard) Admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := g.log.WithContext(r.Context())
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		token, err := g.authenticate(ctx, r.Header.Get("Authorization"))
		if err != nil {
			problem := wire.Explain(ctx, err)
			if problem.Status == http.StatusUnauthorized {
				w.Header().Set("WWW-Authenticate", `Bearer realm="madebook"`)
			}
			wire.WriteProblem(w, problem)
			return
		}
		admitted := &caller{token: token, limiter: g.limiter(token.ID)}
		admitted.recheck = func(ctx context.Context) (fact.Token, error) {
			return g.authenticate(ctx, r.Header.Get("Authorization"))
		}
		if !admitted.limiter.Allow() {
			w.Header().Set("Retry-After", strconv.Itoa(admitted.wait()))
			wire.WriteProblem(w, admitted.tooMany())
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(ctx, callerKey{}, admitted)))
	})
}

func (g *Guard) authenticate(ctx context.Context, header string) (fact.Token, error) {
	words := strings.Fields(header)
	if len(words) != 2 || !strings.EqualFold(words[0], "Bearer") {
		return fact.Token{}, errNoToken
	}
	return g.madebook.Admin.Authenticate(ctx, words[1])
}

func (g *Guard) limiter(id fact.TokenID) *rate.Limiter {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.limiters[id] == nil {
		g.limiters[id] = rate.NewLimiter(rate.Limit(g.rate.PerSecond), g.rate.Burst)
	}
	return g.limiters[id]
}

// wait is the whole seconds until the next call is allowed.
func (c *caller) wait() int {
	return max(1, int(math.Ceil((1-c.limiter.Tokens())/float64(c.limiter.Limit()))))
}

func (c *caller) tooMany() *wire.Problem {
	return wire.NewProblem(http.StatusTooManyRequests, fmt.Sprintf("This token is calling too often. Try again in %d s.", c.wait()))
}

// Token is the token of an admitted request, for one operation. Each further operation
// in the same request, as in a JSON-RPC batch, counts against the allowance too.
func Token(ctx context.Context) (fact.Token, error) {
	admitted, ok := ctx.Value(callerKey{}).(*caller)
	switch {
	case !ok:
		return fact.Token{}, errNoToken
	case admitted.served.Swap(true) && !admitted.limiter.Allow():
		return fact.Token{}, admitted.tooMany()
	default:
		return admitted.token, nil
	}
}

// Recheck fails if the token of an admitted request has been revoked, or has expired, since then. A call that waited needs it.
func Recheck(ctx context.Context) error {
	admitted, ok := ctx.Value(callerKey{}).(*caller)
	if !ok {
		return errNoToken
	}
	_, err := admitted.recheck(ctx)
	return err
}
