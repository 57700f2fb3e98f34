package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/config"
)

// serverAnswersWithin leaves time for a replica to take over from one that died holding the sweep.
const serverAnswersWithin = timing.Lease + 2*time.Second

type syncCommand struct {
	Timeout time.Duration `default:"5m" placeholder:"DURATION" help:"How long to wait for the sweep, and for the gates that it finds changed. The default is 5m."`
	JSON    bool          `help:"Print the result as JSON."`

	config.Database `embed:""`
}

func (c *syncCommand) Run(ctx context.Context, term *terminal) error {
	if c.Timeout <= 0 {
		return errors.New("--timeout must be above zero")
	}
	facts, err := openServersStore(ctx, &c.Database)
	if err != nil {
		return err
	}
	defer func() { _ = facts.Close() }()
	synced, err := admin.Sync(ctx, facts, serverAnswersWithin, c.Timeout)
	if errors.Is(err, admin.ErrNoServer) {
		return fmt.Errorf("%w: is madebook serve running, and on this database? It sweeps by itself when it starts", err)
	} else if err != nil {
		return err
	}
	switch {
	case c.JSON:
		err = printJSON(term, synced)
	case len(synced.Failed) > 0:
		_, err = fmt.Fprintf(term.out, "The sweep failed for %s. The server keeps trying; "+
			"its log says why, and madebook doctor may.\n", report.Plain(strings.Join(synced.Failed, ", ")))
	case synced.Finished:
		_, err = fmt.Fprintf(term.out, "Swept %s with %s and %s.\n", counted(synced.Installations, "installation", "installations"),
			counted(synced.Repositories, "repository", "repositories"),
			counted(synced.OpenPulls, "open pull request", "open pull requests"))
	}
	switch {
	case err != nil || synced.Finished:
		return err
	case len(synced.Failed) > 0:
		return errDoesNotHold
	default:
		return fmt.Errorf("after %s the server still has %s to do, and carries on; it may be waiting for GitHub's quota",
			c.Timeout, counted(synced.Waiting, "job", "jobs"))
	}
}
