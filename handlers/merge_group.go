package handlers

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

type mergeGroupEvent struct {
	envelope
	Group struct {
		HeadSHA gate.SHA `json:"head_sha"`
		HeadRef string   `json:"head_ref"`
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
	base := strings.TrimPrefix(e.Group.BaseRef, "refs/heads/")
	return madebook.Events.RecordMergeGroup(ctx, e.repo(), e.Group.HeadSHA, base, e.number(), state)
}

// groupRef matches the end of refs/heads/gh-readonly-queue/BASE/pr-NUMBER-HASH. No verdict rests on it.
var groupRef = regexp.MustCompile(`/pr-(\d{1,9})-[0-9a-f]+$`)

// number is the pull request that the group was made for, or 0.
func (e *mergeGroupEvent) number() (number int) {
	if found := groupRef.FindStringSubmatch(e.Group.HeadRef); found != nil {
		number, _ = strconv.Atoi(found[1]) // The pattern allows only digits, and few enough.
	}
	return number
}
