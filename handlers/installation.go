package handlers

import (
	"context"

	"github.com/madebook/madebook/app"
)

type installationEvent struct{ envelope }

func (e *installationEvent) handle(ctx context.Context, madebook *app.App) error {
	installation := e.Installation.Fact()
	switch e.Action {
	case "deleted", "suspend":
		installation.Suspended = true
	case "unsuspend":
		installation.Suspended = false
	}
	return madebook.Events.RecordInstallation(ctx, installation)
}

// repositoryEvent is any change to which repositories an installation has, or to their names.
type repositoryEvent struct{ envelope }

func (e *repositoryEvent) handle(ctx context.Context, madebook *app.App) error {
	return madebook.Events.RecordRepositoryChange(ctx, e.Installation.ID)
}
