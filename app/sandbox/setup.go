package sandbox

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const mostNameLength = 34

// Manifest describes an App to create: https://docs.github.com/apps/sharing-github-apps/registering-a-github-app-from-a-manifest
type Manifest struct {
	Name           string            `json:"name"`
	Description    string            `json:"description"`
	URL            string            `json:"url"`
	Hook           *Hook             `json:"hook_attributes"`
	RedirectURL    string            `json:"redirect_url"`
	CallbackURLs   []string          `json:"callback_urls"`
	SetupURL       string            `json:"setup_url"`
	SetupOnUpdate  bool              `json:"setup_on_update"`
	OAuthOnInstall bool              `json:"request_oauth_on_install"`
	Public         bool              `json:"public"`
	Permissions    map[string]string `json:"default_permissions"`
	Events         []string          `json:"default_events"`
}

// Hook says where an App's webhooks go.
type Hook struct {
	URL    string `json:"url"`
	Active *bool  `json:"active"`
}

// Validate says why GitHub would refuse the manifest, if it would.
func (m *Manifest) Validate() error {
	var problems []error
	if m.URL == "" {
		problems = append(problems, errors.New(`"url" was not supplied`))
	}
	if utf8.RuneCountInString(m.Name) > mostNameLength {
		problems = append(problems, fmt.Errorf("the name is longer than %d characters", mostNameLength))
	}
	if m.Hook != nil {
		if address, err := url.Parse(m.Hook.URL); err != nil || address.Host == "" || isLoopback(address.Hostname()) {
			problems = append(problems, errors.New("the hook's url is not reachable over the public Internet"))
		}
	}
	for name, level := range m.Permissions {
		if level != "read" && level != "write" {
			problems = append(problems, fmt.Errorf("the permission %s cannot be %q", name, level))
		}
	}
	for _, event := range m.Events {
		if permission, known := eventPermissions[event]; !known {
			problems = append(problems, fmt.Errorf("the default event %s is not supported", event))
		} else if m.Permissions[permission] == "" {
			problems = append(problems, fmt.Errorf("the default event %s needs the permission %s", event, permission))
		}
	}
	return errors.Join(problems...)
}

// pendingApp is a manifest on its way: first to be confirmed, then to be converted into credentials.
type pendingApp struct {
	manifest  Manifest
	owner     *Account
	state     string
	confirmed bool
	expires   time.Time
}

func (g *GitHub) routeSetup() {
	g.mux.HandleFunc("POST /settings/apps/new", g.receiveManifest)
	g.mux.HandleFunc("POST /organizations/{owner}/settings/apps/new", g.receiveManifest)
	g.mux.HandleFunc("POST /settings/apps", g.confirmManifest)
	g.mux.HandleFunc("POST "+restRoot+"/app-manifests/{code}/conversions", g.convertManifest)
	g.mux.HandleFunc("/github-apps/{slug}/installations/new", g.serveInstall)
	g.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/api/") {
			notFound.write(w)
		} else {
			servePlaceholder(w, r)
		}
	})
}

// receiveManifest takes the first person to be the one at the browser.
func (g *GitHub) receiveManifest(w http.ResponseWriter, r *http.Request) {
	login := r.PathValue("owner")
	owner := slices.IndexFunc(g.accounts, func(a *Account) bool {
		if login == "" {
			return a.kind == user
		}
		return a.kind == organisation && strings.EqualFold(a.Login, login)
	})
	if owner < 0 {
		page{Title: "Not found", Text: "There is no such account."}.write(w, http.StatusNotFound)
		return
	}
	pending := pendingApp{owner: g.accounts[owner], state: r.URL.Query().Get("state")}
	decoder := json.NewDecoder(strings.NewReader(r.PostFormValue("manifest")))
	decoder.DisallowUnknownFields()
	if err := errors.Join(decoder.Decode(&pending.manifest), pending.manifest.Validate()); err != nil {
		page{Title: "Invalid GitHub App configuration", Text: err.Error()}.write(w, http.StatusUnprocessableEntity)
		return
	}
	code := rand.Text()
	g.manifests[code] = pending
	page{
		Title: "Create GitHub App", Text: pending.manifest.Name + ": " + pending.manifest.Description,
		Action: "/settings/apps", Field: "code",
		Choices: []choice{{Value: code, Label: "Create GitHub App for " + pending.owner.Login}},
	}.write(w, http.StatusOK)
}

func (g *GitHub) confirmManifest(w http.ResponseWriter, r *http.Request) {
	code := r.PostFormValue("code")
	pending, found := g.manifests[code]
	if !found || pending.confirmed {
		page{Title: "Not found", Text: "No manifest is waiting."}.write(w, http.StatusNotFound)
		return
	}
	pending.confirmed, pending.expires = true, g.now().Add(time.Hour)
	g.manifests[code] = pending
	sendBack(w, r, pending.manifest.RedirectURL, map[string]string{"code": code, "state": pending.state})
}

func (g *GitHub) convertManifest(w http.ResponseWriter, r *http.Request) {
	pending := g.manifests[r.PathValue("code")]
	if !g.now().Before(pending.expires) {
		notFound.write(w)
		return
	}
	delete(g.manifests, r.PathValue("code"))
	credentials := g.register(pending.manifest, pending.owner).Credentials
	created := g.appJSON()
	created["pem"], created["client_secret"] = credentials.PrivateKey, credentials.ClientSecret
	created["webhook_secret"] = orNull(credentials.WebhookSecret)
	reply{http.StatusCreated, created}.write(w)
}

func (g *GitHub) serveInstall(w http.ResponseWriter, r *http.Request) {
	if g.app == nil || g.app.Slug != r.PathValue("slug") {
		page{Title: "Not found", Text: "There is no such App."}.write(w, http.StatusNotFound)
		return
	}
	// A private App can be installed only by its owner.
	accounts := where(g.accounts, func(a *Account) bool {
		openToAll := g.app.Manifest.Public && a.kind != bot
		return a == g.app.owner || openToAll
	})
	chosen := g.account(r.PostFormValue("account"))
	if !slices.Contains(accounts, chosen) {
		choose := page{Title: "Install " + g.app.Manifest.Name, Text: "On all repositories of:", Field: "account"}
		choose.Choices = choicesOf(accounts)
		choose.write(w, http.StatusOK)
		return
	}
	sendBack(w, r, g.app.Manifest.SetupURL, map[string]string{
		"installation_id": strconv.FormatInt(chosen.install().ID, 10), "setup_action": "install", "state": r.URL.Query().Get("state"),
	})
}
