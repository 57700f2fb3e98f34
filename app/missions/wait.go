package missions

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/safe"
	"github.com/madebook/madebook/app/store"
)

// MaxWait is below the minute after which proxies and MCP clients commonly give up on a request.
const MaxWait = 50 * time.Second

// viewsAtOnce bounds the waiters that are decided side by side. One edit of a policy can wake them all,
// and other calls must not queue behind them.
const viewsAtOnce = 1

// Wait asks for an answer to be held back until the turn changes. The zero value does not wait.
type Wait struct {
	// Seconds is cut to MaxWait.
	Seconds int
	// Turn is the one that the caller last saw. The default is the turn when the call arrives.
	Turn report.Actor
}

// Get views a mission for its agent, with what failed. It waits, if asked, until the turn changes or the mission ends.
func (s *Service) Get(ctx context.Context, token fact.Token, ref Ref, wait Wait) (*View, error) {
	switch {
	case wait.Seconds < 0:
		return nil, apperr.InvalidField("wait", "must be a number of seconds, 0 or more")
	case wait.Turn != "" && !slices.Contains(report.Actors(), wait.Turn):
		return nil, apperr.InvalidField("turn", "must be one of %v", report.Actors())
	}
	var view *View
	var err error
	if wait.Seconds == 0 {
		view, err = s.ViewFor(ctx, token, ref)
	} else {
		view, err = s.awaitTurn(ctx, token, ref, wait)
	}
	if err != nil {
		return nil, err
	}
	s.forAgent(ctx, view, false, nil)
	return view, nil
}

// awaitTurn keeps no view while it sleeps, so that a waiter costs little memory.
func (s *Service) awaitTurn(ctx context.Context, token fact.Token, ref Ref, wait Wait) (*View, error) {
	leave, err := s.waiters.admit(token.ID)
	if err != nil {
		return nil, err
	}
	defer leave()
	if ref.ID == "" {
		// This may ask GitHub, which the other waiters must not be held up by.
		mission, _, err := s.locateFor(ctx, token, ref)
		if err != nil {
			return nil, err
		}
		ref = Ref{ID: mission.ID}
	}
	waiting, cancel := context.WithTimeout(ctx, time.Duration(min(wait.Seconds, int(MaxWait.Seconds())))*time.Second)
	defer cancel()
	for from, timeLeft := wait.Turn, true; ; {
		view, seen, err := s.viewInTurn(ctx, token, ref)
		if err != nil {
			return nil, err
		}
		turn := view.Turn()
		from = cmp.Or(from, turn)
		// The check follows a passing verdict in a moment, and its result is what the caller is waiting to hear.
		aboutToPass := turn == report.CI && view.Verdict.Passes() && !view.Passes
		changed := turn != from && !aboutToPass
		if changed || view.Summary.State.Ended() || !timeLeft {
			return view, nil
		}
		timeLeft = s.waiters.sleep(waiting, seen)
	}
}

// viewInTurn is viewWatching for one waiter at a time. It runs on a goroutine of its own, since a stack
// that deciding has grown would stay that size for the whole wait.
func (s *Service) viewInTurn(
	ctx context.Context,
	token fact.Token,
	ref Ref,
) (view *View, seen map[queue.Key]store.Activity, err error) {
	if err := s.viewing.Acquire(ctx, 1); err != nil {
		return nil, nil, err
	}
	defer s.viewing.Release(1)
	group, ctx := safe.NewGroup(ctx)
	group.Go(func() (err error) {
		view, seen, err = s.viewWatching(ctx, token, ref)
		return err
	})
	err = group.Wait()
	return view, seen, err
}

// viewWatching also returns the activity of the rows of work that move whenever the view could change.
// It reads them before the facts, so that whatever the view misses shows as later activity.
func (s *Service) viewWatching(ctx context.Context, token fact.Token, ref Ref) (*View, map[queue.Key]store.Activity, error) {
	mission, err := s.store.Mission(ctx, ref.ID)
	if err != nil {
		return nil, nil, err
	}
	for watched := []queue.Key{store.MissionKey(mission)}; ; {
		seen, err := s.waiters.activity(ctx, watched)
		if err != nil {
			return nil, nil, err
		}
		mission, repo, err := s.locateFor(ctx, token, ref)
		if err != nil {
			return nil, nil, err
		}
		view, err := s.ViewOf(ctx, mission, repo)
		if err != nil {
			return nil, nil, err
		}
		keys := []queue.Key{store.MissionKey(view.Mission)}
		if queued := view.Case.Facts.Queued; queued != nil {
			keys = append(keys, store.CommitKey(repo.ID, queued.Commit.SHA))
		}
		if slices.Equal(keys, watched) {
			return view, seen, nil
		}
		watched = keys
	}
}

// Waiting counts the calls that wait on this replica.
func (s *Service) Waiting() int {
	s.waiters.mutex.Lock()
	defer s.waiters.mutex.Unlock()
	return s.waiters.total
}

// StopWaiting answers the calls that wait, now and from now on, so that a replica can shut down.
func (s *Service) StopWaiting() { s.waiters.stop() }
