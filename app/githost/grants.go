package githost

import (
	"context"

	"github.com/madebook/madebook/app/fact"
)

// Grant is an installation with how far it reaches.
type Grant struct {
	fact.Installation
	Organisation bool
	// AllRepos is unset where the account chose which repositories the App sees.
	AllRepos bool
	// SettingsURL is where an owner changes it.
	SettingsURL string
}

// Grants is Installations with what only a diagnosis needs.
func (h *Host) Grants(ctx context.Context) ([]Grant, error) {
	type wire struct {
		Installation
		Selection string `json:"repository_selection"`
		URL       string `json:"html_url"`
	}
	listed, err := listPages(ctx, h.app, "app/installations?", func(page *[]wire) []wire { return *page })
	grants := make([]Grant, len(listed))
	for i, each := range listed {
		grants[i] = Grant{each.Fact(), each.Account.Type != "User", each.Selection == "all", each.URL}
	}
	return grants, err
}
