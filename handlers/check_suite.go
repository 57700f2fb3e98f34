package handlers

import (
	"context"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

type checkSuiteEvent struct {
	envelope
	CheckSuite struct {
		HeadSHA gate.SHA `json:"head_sha"`
		App     checkApp `json:"app"`
		Runs    int      `json:"latest_check_runs_count"`
	} `json:"check_suite"`
}

func (e *checkSuiteEvent) commit() gate.SHA { return e.CheckSuite.HeadSHA }

// handle leaves most suites alone: their runs and workflow runs say more, and apps open suites that they never use.
func (e *checkSuiteEvent) handle(ctx context.Context, madebook *app.App) error {
	suite := &e.CheckSuite
	switch err := e.about(suite.HeadSHA, true); {
	case err != nil:
		return err
	case e.Action == "rerequested" && suite.App.ID == madebook.Settings.AppID:
		return madebook.Events.Recheck(ctx, e.repo(), suite.HeadSHA)
	case e.Action == "completed" && suite.App.Slug == fact.ActionsApp && suite.Runs == 0:
		return madebook.Events.Refresh(ctx, e.Repository.ID, suite.HeadSHA)
	default:
		return nil
	}
}
