package web_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"go.yaml.in/yaml/v4"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers/web"
)

// unset is a server without credentials, behind a public address that is never called.
type unset struct {
	*client
	github   *sandbox.GitHub
	settings config.Server
	link     string
	log      bytes.Buffer
	// started holds the settings of each App that set-up has started.
	started []config.Server
}

func newUnset(t *testing.T, publicURL string) *unset {
	t.Helper()
	stand := httptest.NewUnstartedServer(nil)
	u := &unset{github: sandbox.New(sandbox.Options{URL: "http://" + stand.Listener.Addr().String()})}
	stand.Config.Handler = u.github
	stand.Start()
	t.Cleanup(stand.Close)
	u.github.Person("owner")
	u.github.Organisation("acme")
	u.settings = config.Server{
		PublicURL: publicURL, SweepInterval: 5 * time.Minute, Database: config.Database{DataDir: t.TempDir()},
		GitHub: config.GitHub{WebURL: u.github.URL(), PolicyRepository: ".github"},
	}
	if err := u.settings.GitHub.Resolve(); err != nil {
		t.Fatal(err)
	}
	setup, err := admin.NewSetup(u.settings, nil)
	if err != nil {
		t.Fatal(err)
	}
	pages := web.NewSetup(setup, zerolog.New(&u.log), func(settings config.Server) (http.Handler, error) {
		u.started = append(u.started, settings)
		return http.NotFoundHandler(), nil
	})
	server := httptest.NewServer(pages)
	t.Cleanup(server.Close)
	u.client, u.link = newClient(t, server.URL), strings.TrimPrefix(pages.Link(), publicURL)
	return u
}

func (u *unset) review(choices string) answer {
	u.tb.Helper()
	return u.get(strings.Replace(u.link, "/setup", "/setup/review", 1) + "&" + choices)
}

// create has GitHub create the App, and returns the path that it sends the browser back to.
func (u *unset) create(review answer) string {
	u.tb.Helper()
	confirm := u.send(http.MethodPost, review.find(`action="([^"]*)"`), url.Values{"manifest": {review.field("manifest")}}).is(http.StatusOK)
	back := u.send(http.MethodPost, u.github.URL()+"/settings/apps", url.Values{"code": {confirm.field("code")}}).location()
	return strings.TrimPrefix(back, u.settings.PublicURL)
}

func TestSetupSendsTheManifestAndKeepsTheCredentials(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		publicURL, choices, target string
		webhooks                   bool
	}{
		"organisation": {"https://madebook.example", "organisation=+@acme/", "/organizations/acme/settings/apps/new?", true},
		"firewall":     {"https://madebook.example", "firewall=on", "/settings/apps/new?", false},
		"loopback":     {"http://localhost:8080", "", "/settings/apps/new?", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUnset(t, test.publicURL)
			review := u.review(test.choices).is(http.StatusOK)
			if target := review.find(`action="([^"]*)"`); !strings.HasPrefix(target, u.github.URL()+test.target) {
				t.Errorf("the manifest goes to %s", target)
			}
			var sent, written map[string]any
			file, _ := os.ReadFile("../../app.yml")
			if err := errors.Join(json.Unmarshal([]byte(review.field("manifest")), &sent), yaml.Unmarshal(file, &written)); err != nil || len(written) == 0 {
				t.Fatal(err)
			}
			for key, want := range written {
				if key != "name" && !reflect.DeepEqual(sent[key], want) {
					t.Errorf("%s is %v, and in app.yml %v", key, sent[key], want)
				}
			}
			u.get(u.create(review)).is(http.StatusSeeOther)

			created := u.github.App()
			if hook := created.Manifest.Hook; *hook.Active != test.webhooks || test.webhooks && hook.URL != test.publicURL+"/api/github/hook" {
				t.Errorf("the hook is %s, active %v", hook.URL, *hook.Active)
			}
			want := created.Credentials
			if !test.webhooks {
				want.WebhookSecret = ""
			}
			later := u.settings
			if err := later.UseSaved(&later.Database, &later.GitHub); err != nil || later.Credentials != want || len(u.started) != 1 || u.started[0].Credentials != want {
				t.Errorf("the credentials were not saved and used (%v)", err)
			}
			var signing config.Signing
			if err := signing.Resolve(&later.Database); err != nil || !strings.Contains(signing.SigningKey, "PRIVATE KEY") {
				t.Errorf("a later start finds no signing key: %v", err)
			}
			if info, err := os.Stat(later.CredentialsFile()); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
				t.Errorf("the file is %v (%v)", info, err)
			}
			elsewhere := config.GitHub{WebURL: "http://127.0.0.1:1"}
			if err := new(config.Credentials).UseSaved(&later.Database, &elsewhere); err == nil {
				t.Error("the credentials would be sent to another GitHub")
			}
			u.get(u.link).is(http.StatusNotFound)
		})
	}
}

func TestSetupOpensOnlyToItsLink(t *testing.T) {
	t.Parallel()
	u := newUnset(t, "http://127.0.0.1:8080")
	u.get("/healthz").is(http.StatusOK)
	u.get("/readyz").is(http.StatusServiceUnavailable)
	u.get("/").is(http.StatusServiceUnavailable).says("not set up yet")
	u.send(http.MethodPost, "/api/github/hook", nil).is(http.StatusServiceUnavailable)
	u.get(u.link).says("run without webhooks", "every 5 minutes")
	u.review("organisation=acme/../x").is(http.StatusUnprocessableEntity).says("not an organisation's login")

	back, _ := url.Parse(u.create(u.review("")))
	state := strings.TrimSuffix(back.Query().Get("state"), "-pull")
	for _, path := range []string{"/setup", "/setup?key=" + state, "/setup/review?key=", back.Path + "?code=" + back.Query().Get("code")} {
		u.get(path).is(http.StatusNotFound).omits(strings.TrimPrefix(u.link, "/setup?key="), state)
	}
	if len(u.started) > 0 {
		t.Error("an App was started")
	}
}

func TestSetupSurvivesFailures(t *testing.T) {
	t.Parallel()
	u := newUnset(t, "http://127.0.0.1:8080")
	back := u.create(u.review(""))
	u.get(strings.Replace(back, "code=", "code=wrong", 1)).is(http.StatusBadGateway).says("could not finish", "GitHub refused the code (HTTP 404)")
	u.get(u.link).is(http.StatusOK)

	// GitHub hands the credentials over once, so they must outlive a failure to save them.
	if err := os.Mkdir(u.settings.CredentialsFile(), 0o700); err != nil {
		t.Fatal(err)
	}
	again := u.get(back).is(http.StatusBadGateway).says("could not be saved").find(`href="([^"]*)">Try again`)
	if err := os.Remove(u.settings.CredentialsFile()); err != nil {
		t.Fatal(err)
	}
	if u.get(again).is(http.StatusSeeOther); len(u.started) != 1 {
		t.Errorf("%d Apps were started", len(u.started))
	}
	address, _ := url.Parse(back)
	if strings.Contains(u.log.String(), address.Query().Get("code")) {
		t.Errorf("the log holds the code: %s", &u.log)
	}
}
