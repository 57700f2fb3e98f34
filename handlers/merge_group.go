package handlers

import (
	"context"
	"strings"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

type mergeGroupEvent struct {
	envelope
	Group struct {
		HeadSHA gate.SHA `json:"head_sha"`
		BaseRef string   `json:"base_ref"`
	} `json:"merge_group"`
	Reason string `json:"reason"`
}

func (e *mergeGroupEvent) commit() gate.SHA { return e.Group.HeadSHA }

func (e *mergeGroupEvent) handle(ctx context.Context, madebook *app.App) error {
	if err := e.about(e.Group.HeadSHA, e.Group.BaseRef != ""); err != nil {
		return err
	}
	state := fact.Open
	switch {
	case e.Action == "destroyed" && e.Reason == "merged":
		state = fact.Merged
	case e.Action == "destroyed":
		state = fact.Closed
	}
	return madebook.Events.RecordMergeGroup(ctx, e.repo(), e.Group.HeadSHA, strings.TrimPrefix(e.Group.BaseRef, "refs/heads/"), state)
}
