package githost

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/google/go-github/v62/github"

	"github.com/madebook/madebook/config"
)

// Listing is how GitHub presents the App.
type Listing struct {
	Name string
	// URL is the App's page, whose path differs between github.com and Enterprise Server.
	URL string
}

// Listing asks GitHub about the App.
func (h *Host) Listing(ctx context.Context) (Listing, error) {
	if h.app == nil {
		return Listing{}, errors.New("the App's credentials are not set")
	}
	app, _, err := get(h.app, func(api *github.Client) (*github.App, *github.Response, error) {
		return api.Apps.Get(ctx, "")
	})
	return Listing{Name: app.GetName(), URL: app.GetHTMLURL()}, err
}

// ConvertManifest collects the credentials of an App that was just created. GitHub hands them over once, within an hour.
// https://docs.github.com/apps/sharing-github-apps/registering-a-github-app-from-a-manifest
func (h *Host) ConvertManifest(ctx context.Context, code string) (config.Credentials, error) {
	created, _, err := get(h.WithToken(""), func(api *github.Client) (*github.AppConfig, *github.Response, error) {
		return api.Apps.CompleteAppManifest(ctx, url.PathEscape(code))
	})
	// These errors quote the address, and the code in it is worth the App's private key.
	switch status := statusOf(err); {
	case errors.Is(err, ErrRefused):
		return config.Credentials{}, fmt.Errorf("%w the code (HTTP %d)", ErrRefused, status)
	case status != 0:
		return config.Credentials{}, fmt.Errorf("GitHub answered HTTP %d", status)
	case err != nil:
		if failure, ok := errors.AsType[*url.Error](err); ok {
			return config.Credentials{}, fmt.Errorf("GitHub could not be reached: %w", failure.Err)
		}
		return config.Credentials{}, errors.New("GitHub's answer could not be read")
	case created.GetID() == 0 || created.GetPEM() == "":
		return config.Credentials{}, errors.New("GitHub's answer held no private key")
	}
	return config.Credentials{
		AppID: created.GetID(), PrivateKey: created.GetPEM(), WebhookSecret: created.GetWebhookSecret(),
		ClientID: created.GetClientID(), ClientSecret: created.GetClientSecret(),
	}, nil
}
