package sandbox

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Call is one request to the API.
type Call struct {
	// Path is that below the REST root, or /graphql.
	Method, Path string
	Header       http.Header
	Body         string
	// Token is the credential that came with it.
	Token string
	// Status is the answer's; 0 for none, and in a Fault's Match.
	Status int
	// Applied is set if it was carried out, even where a fault took the answer away.
	Applied bool
	// ToOlderServer is set while the sandbox plays an Enterprise Server from before 3.22.
	ToOlderServer bool
	// Run is the check run that it wrote, if any.
	Run int64
	// Step is the step of the story after which it saw the state.
	Step int
	At   time.Time
}

// IsQuery reports whether it is a GraphQL query.
func (c Call) IsQuery() bool { return c.Path == "/graphql" }

// IsWrite reports whether it creates or updates a check run.
func (c Call) IsWrite() bool {
	return c.Method != http.MethodGet && strings.Contains(c.Path, "/check-runs")
}

// Calls lists the requests so far, oldest first.
func (g *GitHub) Calls() []Call {
	defer g.look()()
	return g.calls[:len(g.calls):len(g.calls)]
}

// Fault replaces the answer to some calls.
type Fault struct {
	// Match picks the calls; all if unset. It must not call the sandbox.
	Match func(Call) bool
	// Times is how many calls it affects; with 0, all until it is removed.
	Times int
	// AfterEffect has the call carried out first.
	AfterEffect bool
	// Status is the answer's. With 0 the connection breaks instead.
	Status int
	Header http.Header
	Body   string
}

// Inject adds a fault, and returns what mends it.
func (g *GitHub) Inject(fault Fault) (mend func()) {
	defer g.look()()
	g.faults = append(g.faults, &fault)
	return func() {
		defer g.look()()
		g.mend(&fault)
	}
}

func (g *GitHub) mend(fault *Fault) {
	g.faults = where(g.faults, func(other *Fault) bool { return other != fault })
}

func (g *GitHub) strike(call Call) *Fault {
	fault := last(g.faults, func(f *Fault) bool { return f.Match == nil || f.Match(call) })
	if fault != nil {
		if fault.Times--; fault.Times == 0 {
			g.mend(fault)
		}
	}
	return fault
}

// Lag has reads show repositories and teams as they are now, while webhooks go on, until catchUp is called.
func (g *GitHub) Lag() (catchUp func()) {
	defer g.look()()
	g.lagging, g.shownStep = true, g.step
	for _, repo := range g.repos {
		repo.stale = nil
		repo.stale = repo.copy()
	}
	for _, account := range g.accounts {
		for _, team := range account.teams {
			team.stale = team.members
		}
	}
	return func() {
		defer g.look()()
		g.lagging = false
		for _, repo := range g.repos {
			repo.stale = nil
		}
	}
}

// API is one of the two, which have a quota each.
type API string

// The APIs, by the names of their quotas.
const (
	REST    API = "core"
	GraphQL API = "graphql"
)

// HourlyQuota is an installation's, for each API. Every call costs one.
const HourlyQuota = 5000

type quota struct {
	remaining int
	reset     time.Time
}

// SetQuota says how much of a quota is left, and for how long.
func (i *Installation) SetQuota(api API, remaining int, resetIn time.Duration) {
	defer i.account.github.look()()
	i.quotas[api] = &quota{remaining, i.account.github.now().Add(resetIn)}
}

// spend takes a call from the quota, if it has one left.
func (i *Installation) spend(api API, header http.Header) bool {
	now := i.account.github.now()
	if left := i.quotas[api]; left == nil || !now.Before(left.reset) {
		i.quotas[api] = &quota{HourlyQuota, now.Add(time.Hour)}
	}
	left := i.quotas[api]
	allowed := left.remaining > 0
	left.remaining = max(0, left.remaining-1)
	header.Set("X-RateLimit-Resource", string(api))
	header.Set("X-RateLimit-Limit", strconv.Itoa(HourlyQuota))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(left.remaining))
	header.Set("X-RateLimit-Reset", strconv.FormatInt(left.reset.Unix(), 10))
	return allowed
}
