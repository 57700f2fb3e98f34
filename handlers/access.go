package handlers

import (
	"context"
	"slices"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// The events in this file change who has write access, or who is in a team.

// roles are GitHub's own, lowest first.
var roles = []string{"read", "triage", "write", "maintain", "admin"}

type memberEvent struct {
	envelope
	Member  githost.User `json:"member"`
	Changes struct {
		Permission struct {
			From string `json:"from"`
			To   string `json:"to"`
		} `json:"permission"`
	} `json:"changes"`
}

func (e *memberEvent) handle(ctx context.Context, madebook *app.App) error {
	from, to := slices.Index(roles, e.Changes.Permission.From), slices.Index(roles, e.Changes.Permission.To)
	promoted := from >= 0 && to > from
	gain := e.Action == "added" || promoted
	change := fact.AccessChange{Repo: e.Repository.ID, Login: e.Member.Login}
	return madebook.Events.RecordAccessChange(ctx, e.Installation.ID, change, !gain)
}

type organizationEvent struct {
	envelope
	Membership struct {
		User githost.User `json:"user"`
	} `json:"membership"`
}

func (e *organizationEvent) handle(ctx context.Context, madebook *app.App) error {
	if e.Action != "member_added" && e.Action != "member_removed" {
		return nil
	}
	change := fact.AccessChange{Login: e.Membership.User.Login}
	return madebook.Events.RecordAccessChange(ctx, e.Installation.ID, change, e.Action == "member_removed")
}

type teamEvent struct {
	envelope
	Team struct {
		Slug string `json:"slug"`
	} `json:"team"`
}

func (e *teamEvent) team() gate.Principal {
	return gate.NewPrincipal(e.Organization.Login + "/" + e.Team.Slug)
}

// handle refreshes many gates, since a team's grants and its parent team affect people whom the event does not name.
func (e *teamEvent) handle(ctx context.Context, madebook *app.App) error {
	gates := store.WorkSelector{Installation: e.Installation.ID, Repo: e.Repository.ID}
	if e.Action == "created" {
		gates.Watching = store.WatchTeam(e.team())
	}
	return madebook.Events.RecordTeamChange(ctx, gates)
}

type membershipEvent struct {
	teamEvent
	Member githost.User `json:"member"`
}

func (e *membershipEvent) handle(ctx context.Context, madebook *app.App) error {
	change := fact.AccessChange{Team: e.team(), Login: e.Member.Login}
	return madebook.Events.RecordAccessChange(ctx, e.Installation.ID, change, e.Action != "added")
}
