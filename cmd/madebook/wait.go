package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/madebook/madebook/app/missions"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/handlers/wire"
)

const (
	// askAgainAfter spaces out calls that come back early, as they do while a server restarts.
	askAgainAfter = time.Second
	// pushHeardWithin is how long the server gets to hear of a push that git has made.
	pushHeardWithin = 30 * time.Second
	// outageBorne is how long a server that was answering may be away.
	outageBorne = 2 * time.Minute
)

type statusCommand struct {
	agentFlags `embed:""`
}

func (c *statusCommand) Run(ctx context.Context, term *terminal) error {
	mission, _, err := c.findMission(ctx)
	if err != nil {
		return err
	}
	if err := printResult(term, c.JSON, mission, describeMission(mission)); err != nil {
		return err
	}
	return holdsIf(mission.EvidenceGate.Passes)
}

type waitCommand struct {
	Timeout time.Duration `default:"30m" help:"How long to wait. If the turn has not changed by then, the exit status is 1."`
	Turn    report.Actor  `placeholder:"TURN" help:"Wait for as long as it is this one's turn: agent, ci, person or nobody. The default is the present turn, if that is ci or person."`

	agentFlags `embed:""`
}

func (c *waitCommand) Run(ctx context.Context, term *terminal) error {
	switch {
	case c.Timeout <= 0:
		return errors.New("--timeout must be above zero")
	case c.Turn != "" && !slices.Contains(report.Actors(), c.Turn):
		return fmt.Errorf("--turn must be agent, ci, person or nobody, not %q", c.Turn)
	}
	deadline := time.Now().Add(c.Timeout)
	mission, _, err := c.findMission(ctx)
	if err != nil {
		return err
	}
	if mission, err = c.awaitPush(ctx, mission, deadline); err != nil {
		return err
	}
	from := cmp.Or(c.Turn, mission.Turn)
	// On its own turn, or nobody's, an agent has nothing to wait for unless it says so.
	waits := c.Turn != "" || from == report.CI || from == report.Person
	changed := func(mission wire.Mission) bool { return !waits || mission.Turn != from || mission.State.Ended() }
	if mission, err = c.askUntil(ctx, mission, deadline, from, changed); err != nil {
		return err
	}
	if err := printResult(term, c.JSON, mission, describeMission(mission)); err != nil {
		return err
	}
	if !changed(mission) {
		_, _ = fmt.Fprintf(term.err, "The turn has not changed in %s.\n", c.Timeout)
	}
	return holdsIf(changed(mission))
}

// awaitPush lets the server catch up after "git push && madebook wait", when it may still speak of the commit before.
func (c *waitCommand) awaitPush(ctx context.Context, mission wire.Mission, deadline time.Time) (wire.Mission, error) {
	before, pushed := string(mission.Commit), readCheckout(ctx, "").pushed
	justPushed := c.fromCheckout() && pushed != "" && pushed != before && pushed == commitOf(ctx, "HEAD")
	// A commit that this checkout does not have is somebody else's later push.
	behind := before == "" || commitOf(ctx, before) != ""
	if !justPushed || !behind {
		return mission, nil
	}
	heard := func(mission wire.Mission) bool { return string(mission.Commit) != before || mission.State.Ended() }
	return c.askUntil(ctx, mission, time.Now().Add(min(pushHeardWithin, time.Until(deadline))), "", heard)
}

// askUntil asks for the mission until done holds or the deadline passes. With a turn, the server holds each call while that lasts.
func (c *waitCommand) askUntil(
	ctx context.Context, mission wire.Mission, deadline time.Time, turn report.Actor, done func(wire.Mission) bool,
) (wire.Mission, error) {
	var failure error
	answeredAt := time.Now()
	for !done(mission) && time.Now().Before(deadline) && time.Since(answeredAt) < outageBorne {
		query, pause := url.Values{}, time.After(askAgainAfter)
		if turn != "" {
			seconds := math.Ceil(min(time.Until(deadline), missions.MaxWait).Seconds())
			query = url.Values{"wait": {strconv.Itoa(max(1, int(seconds)))}, "turn": {string(turn)}}
		}
		var answer wire.Mission
		route := "/missions/" + string(mission.ID) + "?" + query.Encode()
		answer, failure = callServer[wire.Mission](ctx, &c.agentFlags, http.MethodGet, route, nil)
		if failure == nil {
			mission, answeredAt = answer, time.Now()
		} else if isRefusedForGood(failure) {
			return mission, failure
		}
		if done(mission) {
			break
		}
		select {
		case <-ctx.Done():
			return mission, ctx.Err()
		case <-pause:
		}
	}
	return mission, failure
}
