package admin

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/palantir/go-githubapp/githubapp"
	"go.yaml.in/yaml/v4"

	"github.com/madebook/madebook"
	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/config"
)

// The addresses on this server that GitHub sends people back to.
const (
	CreatedPath   = "/setup/created"
	InstalledPath = "/installed"
	CallbackPath  = "/auth/callback"
)

// unusedHook stands in for the address of an inactive hook: GitHub insists on one, and refuses loopback.
const unusedHook = "https://example.com" + githubapp.DefaultWebhookRoute

// longestAppName is GitHub's limit.
const longestAppName = 34

var accountName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,38}$`)

// AppManifest is what GitHub creates the App from: app.yml, with this server's addresses.
type AppManifest struct {
	Name        string            `json:"name" yaml:"name"`
	Description string            `json:"description" yaml:"description"`
	Public      bool              `json:"public" yaml:"public"`
	Permissions map[string]string `json:"default_permissions" yaml:"default_permissions"`
	Events      []string          `json:"default_events" yaml:"default_events"`

	URL          string   `json:"url"`
	RedirectURL  string   `json:"redirect_url"`
	SetupURL     string   `json:"setup_url"`
	CallbackURLs []string `json:"callback_urls"`
	Hook         struct {
		URL    string `json:"url"`
		Active bool   `json:"active"`
	} `json:"hook_attributes"`
}

func readManifest() (manifest AppManifest, err error) {
	if err := yaml.Unmarshal([]byte(madebook.Manifest), &manifest); err != nil {
		return manifest, fmt.Errorf("reading app.yml: %w", err)
	}
	return manifest, nil
}

// Setup creates the App for a server that has none.
type Setup struct {
	settings config.Server
	host     *githost.Host
	// collected outlives a failure to save, since GitHub will not hand the credentials over again.
	collected config.Credentials
}

// NewSetup checks that credentials could be kept. A nil transport is the network.
func NewSetup(settings config.Server, transport http.RoundTripper) (*Setup, error) {
	if err := settings.CanSaveCredentials(); err != nil {
		return nil, fmt.Errorf("set-up could not keep the App's credentials in MADEBOOK_DATA_DIR: %w", err)
	}
	host, err := githost.New(githost.Options{
		RESTURL: settings.RESTURL, GraphQLURL: settings.GraphQLURL, Now: time.Now, Transport: transport,
	})
	return &Setup{settings: settings, host: host}, err
}

// Settings are those of the server that is being set up.
func (s *Setup) Settings() *config.Server { return &s.settings }

// OnLoopback reports whether the public address is one that GitHub cannot send webhooks to.
func (s *Setup) OnLoopback() bool {
	public, err := url.Parse(s.settings.PublicURL)
	if err != nil {
		return true
	}
	name := strings.ToLower(public.Hostname())
	return name == "localhost" || strings.HasSuffix(name, ".localhost") || net.ParseIP(name).IsLoopback()
}

// Plan is the manifest for an organisation, or with "" for the person's own account, and the address on GitHub to post it to.
func (s *Setup) Plan(organisation string, webhooks bool) (manifest AppManifest, target string, err error) {
	if manifest, err = readManifest(); err != nil {
		return manifest, "", err
	}
	target = s.settings.WebURL + "/settings/apps/new"
	organisation = strings.TrimPrefix(strings.TrimSpace(organisation), s.settings.WebURL+"/")
	if organisation != "" {
		organisation = strings.Trim(organisation, "@/")
		if !accountName.MatchString(organisation) {
			return manifest, "", apperr.New(apperr.Refused, "That is not an organisation's login. "+
				"Give it as it appears in the organisation's address on GitHub, such as acme.")
		}
		target = s.settings.WebURL + "/organizations/" + organisation + "/settings/apps/new"
		// No two Apps on one GitHub may share a name.
		manifest.Name += " " + organisation
		manifest.Name = manifest.Name[:min(len(manifest.Name), longestAppName)]
	}
	public := s.settings.PublicURL
	manifest.URL = public
	manifest.RedirectURL = public + CreatedPath
	manifest.SetupURL = public + InstalledPath
	manifest.CallbackURLs = []string{public + CallbackPath}
	manifest.Hook.URL = unusedHook
	manifest.Hook.Active = webhooks && !s.OnLoopback()
	if manifest.Hook.Active {
		manifest.Hook.URL = public + githubapp.DefaultWebhookRoute
	}
	return manifest, target, nil
}

// Finish collects and saves the credentials of the App that GitHub has created, and returns the settings to serve
// with. It can be tried again after an error, whose text is fit to show. It is not safe for concurrent use.
func (s *Setup) Finish(ctx context.Context, code string, webhooks bool) (config.Server, error) {
	if s.collected.Absent() {
		var err error
		// A browser that gives up must not take the only copy of the private key with it.
		if s.collected, err = s.host.ConvertManifest(context.WithoutCancel(ctx), code); err != nil {
			return config.Server{}, err
		}
	}
	settings := s.settings
	settings.Credentials = s.collected
	if !webhooks || s.OnLoopback() {
		settings.WebhookSecret = ""
	}
	if err := ensureSigningKey(&settings); err != nil {
		return config.Server{}, fmt.Errorf("the signing key could not be saved; "+
			"the credentials are held in memory until you try again: %w", err)
	}
	if err := settings.SaveCredentials(); err != nil {
		return config.Server{}, fmt.Errorf("the credentials could not be saved, "+
			"and are held in memory until you try again: %w", err)
	}
	return settings, nil
}
