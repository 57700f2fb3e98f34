package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/wire"
)

const (
	demoWeek = 7 * 24 * time.Hour
	// demoWeeks is how long before the present the demo's clock starts.
	demoWeeks = 12
)

const demoWarehousePolicy = `policies:
  - name: Tests
    require_unit_test: true
  - name: Review
    unless: {only_paths: "*.md"}
    require_human_review: true
agents: [demo-agent]
`

// pastChange is how one of the history's pull requests goes.
type pastChange int

const (
	byPerson pastChange = iota
	byAgent
	falseClaim
	deletedTest
	flakyJob
	exemptDocs
	overridden
	bypassed
)

// demoHistory has the changes of each week, oldest first.
var demoHistory = [demoWeeks][]pastChange{
	{byPerson, flakyJob}, {byPerson, falseClaim}, {byPerson, exemptDocs, bypassed}, {falseClaim, byAgent},
	{byPerson, flakyJob, byAgent}, {deletedTest, overridden}, {byAgent, byPerson, flakyJob, exemptDocs}, {byAgent, falseClaim},
	{byAgent, byPerson, byAgent}, {deletedTest, byAgent, flakyJob}, {byAgent, byAgent, overridden, byPerson}, {byAgent, byPerson, byAgent},
}

// playHistory has a quarter of work go through the real server, in a repository of its own, to fill the insights.
func (d *demo) playHistory(ctx context.Context) error {
	for week := 0; d.serving && week < demoWeeks; week++ {
		weekBegan := d.clock.Now()
		if err := d.playWeek(ctx, week, demoHistory[week]); err != nil {
			return err
		}
		d.clock.Advance(demoWeek - d.clock.Now().Sub(weekBegan))
	}
	d.clock.Advance(time.Since(d.clock.Now()))
	return nil
}

func demoTestFile(week int) string { return fmt.Sprintf("stock/week%d_test.go", week) }

func demoWarehouseTests() sandbox.Files {
	files := sandbox.Files{}
	for week := range demoHistory {
		const countTest = "package stock\n\nfunc TestCount%d(t *testing.T) {\n\tif Count() != %d {\n\t\tt.Fatal()\n\t}\n}\n"
		files[demoTestFile(week)] = fmt.Sprintf(countTest, week, week)
	}
	return files
}

// playWeek takes the week's changes through each stage together.
func (d *demo) playWeek(ctx context.Context, week int, changes []pastChange) error {
	pulls, runs := make([]*sandbox.Pull, len(changes)), make([]*sandbox.Workflow, len(changes))
	open := func(i int) (err error) {
		pulls[i], err = d.openPast(ctx, week, i, changes[i])
		return err
	}
	test := func(i int) error {
		// CI that has only started is debounced, which would keep the demo waiting.
		runs[i] = pulls[i].Head().Start("CI", unitJob)
		if changes[i] == flakyJob || changes[i] == falseClaim {
			runs[i].Finish(unitJob, sandbox.Failure)
		} else {
			runs[i].Finish(unitJob, sandbox.Success)
		}
		return nil
	}
	mend := func(i int) error {
		switch changes[i] {
		case flakyJob:
			runs[i].Rerun(unitJob)
			runs[i].Finish(unitJob, sandbox.Success)
		case falseClaim:
			pulls[i].Push(d.agent, sandbox.Files{fmt.Sprintf("stock/fix%d.go", week): "package stock\n"})
			pulls[i].Head().Run("CI", sandbox.Jobs{unitJob: sandbox.Success})
			return d.claimPass(ctx, pulls[i])
		case exemptDocs:
			pulls[i].Merge(d.frontend)
		default:
		}
		return nil
	}
	review := func(i int) error {
		switch changes[i] {
		case overridden:
			pulls[i].Comment(d.maintainer, "/madebook override Orders are failing, and the reviewer is away")
		case bypassed, exemptDocs:
		default:
			pulls[i].Approve(d.payments)
		}
		return nil
	}
	merge := func(i int) error {
		if pulls[i].IsOpen() {
			pulls[i].Merge(d.maintainer)
		}
		return nil
	}
	for _, stage := range []struct {
		after time.Duration
		act   func(int) error
	}{
		{0, open}, {time.Duration(25+week%4*5) * time.Minute, test}, {time.Hour, mend},
		{time.Duration(7-week/3+week%2) * time.Hour / 2, review}, {time.Minute, merge},
	} {
		d.clock.Advance(stage.after)
		for i := range changes {
			if err := stage.act(i); err != nil {
				return err
			}
		}
		if err := d.awaitIdle(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) openPast(ctx context.Context, week, i int, change pastChange) (*sandbox.Pull, error) {
	proposal := sandbox.Proposal{
		Author: d.frontend, Title: fmt.Sprintf("Count the stock in aisle %d", 10*week+i+1),
		Files: sandbox.Files{fmt.Sprintf("stock/aisle%d.go", 10*week+i+1): "package stock\n"},
	}
	switch change {
	case exemptDocs:
		proposal.Title, proposal.Files = "Describe the stocktake", sandbox.Files{fmt.Sprintf("stocktake-%d.md", week): "Count it.\n"}
	case deletedTest:
		proposal.Files[demoTestFile(week)] = ""
	default:
	}
	if change != byAgent && change != falseClaim && change != deletedTest {
		return d.warehouse.Open(proposal), nil
	}
	proposal.Author = d.agent
	pull := d.warehouse.Open(proposal)
	return pull, d.claimPass(ctx, pull)
}

// claimPass has the agent report that the unit tests pass on the pull request's head.
func (d *demo) claimPass(ctx context.Context, pull *sandbox.Pull) error {
	mission, err := d.facts.PullMission(ctx, fact.RepoID(d.warehouse.ID), pull.Number)
	if err == nil {
		_, err = asAgent[wire.Evidence](ctx, d, http.MethodPost, "/missions/"+string(mission.ID)+"/evidence", passed(48))
	}
	return err
}

// awaitIdle waits until the server has done all that it was asked to.
func (d *demo) awaitIdle(ctx context.Context) error {
	_, err := await(ctx, func() (struct{}, error) { return struct{}{}, d.idle(ctx) })
	return err
}
