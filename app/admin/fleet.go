package admin

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/safe"
	"github.com/madebook/madebook/app/store"
)

// Examining a repository takes two calls to GitHub, too many to make for a whole organisation on each view. So the
// list shows the last answers, and the stale ones are renewed in the background.
const (
	// summaryLasts is how long an answer is shown before it is renewed.
	summaryLasts = 15 * time.Minute
	// faultLasts is the same for a fault, so that whoever has just mended one sees that. faultsPerView bounds its cost.
	faultLasts    = 2 * time.Second
	faultsPerView = 10
	// fleetWait is how long a view waits for the answers that it has no good stand-in for.
	fleetWait = 2 * time.Second
	// maxWaitingExaminations bounds the queue. What does not fit is asked for again by the next view.
	maxWaitingExaminations = 1000
)

// CIState is how far the CI seen lately supplies what the policy asks of it.
type CIState string

// The states of CI. The zero value means that there is no valid policy to measure it against.
const (
	CIUnseen      CIState = "unseen"
	CIMeetsPolicy CIState = "meets_policy"
	CIFallsShort  CIState = "falls_short"
)

// CI sums up the checks seen.
func (s *SetupStatus) CI() CIState {
	switch {
	case s.Mode == "" || s.Mode == InvalidPolicy:
		return ""
	case len(s.Unmeetable) > 0:
		return CIFallsShort
	case slices.ContainsFunc(s.Checks, SeenCheck.Counts):
		return CIMeetsPolicy
	default:
		return CIUnseen
	}
}

// SetupSummary is a SetupStatus in brief. The zero value is a repository that has not been examined yet.
type SetupSummary struct {
	Mode      Mode
	Rule      Rule
	CI        CIState
	CheckedAt time.Time
	// policy names the policy files that it was made under.
	policy string
}

// Sound reports whether the gate is enforced, required and pinned, and CI is not known to fall short.
func (s SetupSummary) Sound() bool {
	return s.Mode == Enforcing && s.Rule == Pinned && s.CI != CIFallsShort
}

// PolicyVersion changes whenever one of a repository's policy files does.
func PolicyVersion(repo store.RepoState) string {
	return fmt.Sprint(repo.Policies.Organisation.Files, repo.Policies.Repository.Files)
}

// fleet holds this replica's last summary of each repository.
type fleet struct {
	mutex     sync.Mutex
	summaries map[fact.RepoID]SetupSummary
	// underWay has a channel for each repository in the queue, which is closed once it has been examined.
	underWay map[fact.RepoID]chan struct{}
	queue    chan fact.RepoID
}

func newFleet() *fleet {
	return &fleet{
		summaries: map[fact.RepoID]SetupSummary{}, underWay: map[fact.RepoID]chan struct{}{},
		queue: make(chan fact.RepoID, maxWaitingExaminations),
	}
}

func (f *fleet) save(repo store.RepoState, status SetupStatus, now time.Time) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.summaries[repo.ID] = SetupSummary{status.Mode, status.Enforcement.Rule, status.CI(), now, PolicyVersion(repo)}
}

// renew queues the repositories whose summaries are due, and returns the examinations that are worth waiting for.
func (f *fleet) renew(repos []store.RepoState, now time.Time) (awaited []chan struct{}) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	var missing, faulty, old []fact.RepoID
	for _, repo := range repos {
		summary, found := f.summaries[repo.ID]
		switch age := now.Sub(summary.CheckedAt); {
		case !found || summary.policy != PolicyVersion(repo):
			missing = append(missing, repo.ID)
		case age > summaryLasts:
			old = append(old, repo.ID)
		case age > faultLasts && !summary.Sound():
			faulty = append(faulty, repo.ID)
		}
	}
	slices.SortFunc(faulty, func(a, b fact.RepoID) int { return f.summaries[a].CheckedAt.Compare(f.summaries[b].CheckedAt) })
	// Among many, the few that a view could wait for would not change the picture.
	worthWaiting := len(missing)+len(faulty) <= faultsPerView
	for _, id := range append(missing, faulty[:min(len(faulty), faultsPerView)]...) {
		if done := f.enqueue(id); done != nil && worthWaiting {
			awaited = append(awaited, done)
		}
	}
	for _, id := range old {
		f.enqueue(id)
	}
	return awaited
}

// enqueue is nil if the queue is full.
func (f *fleet) enqueue(id fact.RepoID) chan struct{} {
	if f.underWay[id] == nil {
		select {
		case f.queue <- id:
			f.underWay[id] = make(chan struct{})
		default:
		}
	}
	return f.underWay[id]
}

func (f *fleet) finish(id fact.RepoID) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	close(f.underWay[id])
	delete(f.underWay, id)
}

// Summaries returns what is known of each repository's set-up, and has Run renew what is stale.
func (s *Service) Summaries(ctx context.Context, repos []store.RepoState) map[fact.RepoID]SetupSummary {
	ctx, cancel := context.WithTimeout(ctx, fleetWait)
	defer cancel()
	for _, done := range s.fleet.renew(repos, s.store.Now()) {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
	s.fleet.mutex.Lock()
	defer s.fleet.mutex.Unlock()
	summaries := make(map[fact.RepoID]SetupSummary, len(repos))
	for _, repo := range repos {
		summaries[repo.ID] = s.fleet.summaries[repo.ID]
	}
	return summaries
}

// Run examines the repositories that Summaries asks for, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	group, ctx := safe.NewGroup(ctx)
	group.SetLimit(examinedAtOnce)
	for {
		select {
		case <-ctx.Done():
			_ = group.Wait() // Each failure has been logged.
			return
		case id := <-s.fleet.queue:
			group.Go(func() error { s.examineForFleet(ctx, id); return nil })
		}
	}
}

func (s *Service) examineForFleet(ctx context.Context, id fact.RepoID) {
	defer s.fleet.finish(id)
	err := safe.Call(func() error {
		repo, err := s.store.Repo(ctx, id)
		if err == nil {
			_, err = s.SetupStatus(ctx, repo)
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		zerolog.Ctx(ctx).Warn().Err(err).Int64("repository_id", int64(id)).Msg("a repository could not be examined")
	}
}
