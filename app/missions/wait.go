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
	view, err := s.ViewFor(ctx, token, ref)
	if err != nil {
		return nil, err
	}
	if from := cmp.Or(wait.Turn, view.Turn()); wait.Seconds > 0 && !view.movedOn(from) {
		leave, err := s.waiters.admit(token.ID)
		if err != nil {
			return nil, err
		}
		defer leave()
		patience := time.Duration(min(wait.Seconds, int(MaxWait.Seconds()))) * time.Second
		if view, err = s.awaitTurn(ctx, token, view.Mission.ID, view.workKeys(), from, patience); err != nil {
			return nil, err
		}
	}
	s.addFailures(ctx, view)
	return view, nil
}

func (v *View) movedOn(from report.Actor) bool { return v.Turn() != from || v.Summary.State.Ended() }

// workKeys are the rows of work that move whenever the view could change.
func (v *View) workKeys() []queue.Key {
	keys := []queue.Key{store.MissionKey(v.Mission)}
	if queued := v.Case.Facts.Queued; queued != nil {
		keys = append(keys, store.CommitKey(v.Mission.Repo, queued.Commit.SHA))
	}
	return keys
}

// awaitTurn keeps no view while it sleeps, so that a waiter costs little memory.
func (s *Service) awaitTurn(ctx context.Context, token fact.Token, id fact.MissionID, keys []queue.Key, from report.Actor, patience time.Duration) (*View, error) {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for timeLeft := true; ; {
		view, seen, err := s.viewWatching(ctx, token, id, keys)
		if err != nil || !timeLeft || view.movedOn(from) {
			return view, err
		}
		if next := view.workKeys(); !slices.Equal(next, keys) {
			keys = next
			continue
		}
		timeLeft = s.waiters.sleep(waiting, seen)
	}
}

// viewWatching reads the rows before the facts, so that whatever the view misses shows as later activity.
func (s *Service) viewWatching(ctx context.Context, token fact.Token, id fact.MissionID, keys []queue.Key) (*View, map[queue.Key]store.Activity, error) {
	if err := s.viewing.Acquire(ctx, 1); err != nil {
		return nil, nil, err
	}
	defer s.viewing.Release(1)
	seen, err := s.waiters.activity(ctx, keys)
	if err != nil {
		return nil, nil, err
	}
	mission, repo, err := s.locateFor(ctx, token, Ref{ID: id})
	if err != nil {
		return nil, nil, err
	}
	view, err := s.ViewOf(ctx, mission, repo)
	return view, seen, err
}

// Waiting counts the calls that wait on this replica.
func (s *Service) Waiting() int {
	s.waiters.mutex.Lock()
	defer s.waiters.mutex.Unlock()
	return s.waiters.total
}

// StopWaiting answers the calls that wait, now and from now on, so that a replica can shut down.
func (s *Service) StopWaiting() { s.waiters.stop() }
