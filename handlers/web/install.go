package web

import (
	"net/http"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/apperr"
)

// These pages follow set-up. They are open to all: the App's name and number are no secret.

type installPage struct{ Name, URL, PolicyRepository string }

type installedPage struct {
	CheckName, Ruleset, SweepInterval string
	PullOnly                          bool
}

func (s *site) install(v *request) error {
	listing, err := s.people.Listing(v.Context())
	if err != nil {
		return apperr.FromGitHub(err)
	}
	page := installPage{Name: listing.Name, URL: listing.URL, PolicyRepository: s.settings.PolicyRepository}
	return render(v.w, http.StatusOK, "install", v.frame, page)
}

func (s *site) installed(v *request) error {
	if err := s.people.DiscoverInstallations(v.Context(), v.session); err != nil {
		return err
	}
	return render(v.w, http.StatusOK, "installed", v.frame, installedPage{
		CheckName:     s.settings.CheckName,
		Ruleset:       admin.Ruleset(s.settings.CheckName, s.settings.AppID),
		SweepInterval: interval(s.settings.SweepInterval),
		PullOnly:      s.settings.WebhookSecret == "",
	})
}

func (s *site) ruleset(v *request) error {
	v.w.Header().Set("Content-Type", "application/json")
	_, _ = v.w.Write([]byte(admin.Ruleset(s.settings.CheckName, s.settings.AppID))) // It fails only if the browser has gone.
	return nil
}

func (s *site) setupIsOver(v *request) error {
	return render(v.w, http.StatusNotFound, "problem", v.frame, problem{
		Title: "Set-up is over", Message: "This server has its GitHub App, so no set-up link works any more.",
		Links: append([]link{{Text: "Install the App", URL: "/install"}}, toQueue...),
	})
}
