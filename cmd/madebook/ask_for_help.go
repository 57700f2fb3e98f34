package main

import (
	"context"
	"net/http"
	"strings"

	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/handlers/wire"
)

type askForHelpCommand struct {
	Reason []string `arg:"" help:"What stands in the way, what you have tried, and what you need. It is shown on the pull request's check."`

	agentFlags `embed:""`
}

func (c *askForHelpCommand) Run(ctx context.Context, term *terminal) error {
	mission, err := c.mission(ctx)
	if err != nil {
		return err
	}
	help := wire.Help{Reason: strings.Join(c.Reason, " ")}
	route := "/missions/" + string(mission.ID) + "/help"
	if mission, err = callServer[wire.Mission](ctx, &c.agentFlags, http.MethodPost, route, help); err != nil {
		return err
	}
	return printResult(term, c.JSON, mission, report.Plain(mission.NextStep)+"\n"+report.Plain(mission.URL)+"\n")
}
