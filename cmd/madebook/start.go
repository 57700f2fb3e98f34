package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/madebook/madebook/handlers/wire"
)

type startCommand struct {
	Paths []string `arg:"" optional:"" name:"path" help:"Files or folders that the change will touch, whether or not they exist yet."`
	More  []string `name:"paths" placeholder:"PATH" help:"The same, separated by commas."`
	Title string   `placeholder:"TEXT" help:"What the work is, in one line. The default is the branch's name."`

	agentFlags `embed:""`
}

func (c *startCommand) Run(ctx context.Context, term *terminal) error {
	mission, start, err := c.findMission(ctx)
	switch {
	case err != nil && !errors.Is(err, errNoMission):
		return err
	case err == nil && !mission.State.Ended():
		start = wire.Start{Repository: mission.Repository, Branch: mission.Branch}
	case start.Branch == "":
		return errors.New("that mission has ended: give --branch to start another")
	}
	start.Title = c.Title
	folder := git(ctx, "rev-parse", "--show-prefix")
	for _, path := range slices.Concat(c.Paths, c.More) {
		start.Paths = append(start.Paths, pathFromRoot(ctx, folder, path))
	}
	if mission, err = c.startMission(ctx, start); err != nil {
		return err
	}
	return printResult(term, c.JSON, mission, describeMission(mission))
}

// pathFromRoot turns a path typed in a folder of the checkout into one from its root. A folder's ends in a slash.
func pathFromRoot(ctx context.Context, folder, typed string) string {
	path := filepath.Join(folder, typed)
	if filepath.IsAbs(typed) {
		relative, _ := filepath.Rel(git(ctx, "rev-parse", "--show-toplevel"), typed) // Outside a checkout it is sent as typed.
		path = cmp.Or(relative, typed)
	}
	found, err := os.Stat(typed)
	isFolder := err == nil && found.IsDir()
	if isFolder || strings.HasSuffix(filepath.ToSlash(typed), "/") {
		path += "/"
	}
	return filepath.ToSlash(path)
}
