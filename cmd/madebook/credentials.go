package main

import (
	"errors"

	"github.com/madebook/madebook/config"
)

// resolveApp resolves the settings of a command that acts as the App. Where no
// credentials are given, it takes those that set-up saved.
func resolveApp(settings *config.Server) error {
	if err := resolveServer(settings); err != nil {
		return err
	}
	if settings.Absent() {
		return errors.New("there is no GitHub App yet: run madebook serve and follow its set-up link, " +
			"or set GITHUB_APP_INTEGRATION_ID and GITHUB_APP_PRIVATE_KEY")
	}
	return nil
}

// resolveServer is resolveApp for a command that can do without credentials.
func resolveServer(settings *config.Server) error {
	if err := settings.Resolve(); err != nil {
		return err
	}
	return settings.UseSaved(&settings.Database, &settings.GitHub)
}
