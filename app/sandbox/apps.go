package sandbox

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/madebook/madebook/config"
)

// eventPermissions names, for each event that an App may subscribe to, the permission that it takes.
var eventPermissions = map[string]string{
	"check_run": "checks", "check_suite": "checks", "issues": "issues", "member": "members", "membership": "members",
	"merge_group": "merge_queues", "organization": "members", "pull_request": "pull_requests", "pull_request_review": "pull_requests",
	"push": "contents", "repository": "metadata", "status": "statuses", "team": "members", "workflow_run": "actions",
}

// appKey is shared by every App of the process, since making one is slow.
var appKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 2048) // It fails only for a size that is too small.
	return key
})

// App is the one GitHub App that a sandbox has.
type App struct {
	Manifest    Manifest
	Slug        string
	Credentials config.Credentials

	owner   *Account
	hookURL string
}

// Register creates the App without a browser, with checks: write and every event that the sandbox
// sends. Its webhooks go to hookURL, and it has no webhook secret if that is empty.
func (g *GitHub) Register(hookURL string, callbackURLs ...string) App {
	defer g.act()()
	manifest := Manifest{
		Name: "Madebook", Public: true, CallbackURLs: callbackURLs,
		Events: slices.Sorted(maps.Keys(eventPermissions)), Permissions: map[string]string{},
	}
	for _, permission := range eventPermissions {
		manifest.Permissions[permission] = "read"
	}
	manifest.Permissions["checks"], manifest.Hook = "write", &Hook{URL: hookURL}
	return *g.register(manifest, nil)
}

func (g *GitHub) register(manifest Manifest, owner *Account) *App {
	key := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(appKey())})
	g.app = &App{
		Manifest: manifest, Slug: strings.ToLower(strings.Join(strings.Fields(manifest.Name), "-")), owner: owner,
		Credentials: config.Credentials{AppID: g.nextID(), PrivateKey: string(key), ClientID: "Iv1." + rand.Text(), ClientSecret: rand.Text()},
	}
	if hook := manifest.Hook; hook != nil && hook.URL != "" {
		g.app.Credentials.WebhookSecret = rand.Text()
		if hook.Active == nil || *hook.Active {
			g.app.hookURL = hook.URL
		}
	}
	return g.app
}

// App returns the App; the zero value before one is created.
func (g *GitHub) App() App {
	defer g.look()()
	if g.app == nil {
		return App{}
	}
	return *g.app
}

// Settings are those of a server that runs as the App, with every other setting at its default.
func (g *GitHub) Settings(publicURL string, database config.Database) config.Server {
	return config.Server{
		Listen: "127.0.0.1:0", PublicURL: publicURL, SweepInterval: 5 * time.Minute,
		CheckName: CheckName, Plan: config.Business, LogLevel: "info",
		Database: database, Credentials: g.App().Credentials,
		GitHub: config.GitHub{WebURL: g.URL(), RESTURL: g.URL() + restRoot, GraphQLURL: g.URL() + graphQLPath, PolicyRepository: ".github"},
	}
}

func (g *GitHub) appJSON() object {
	app := g.app
	return object{
		"id": app.Credentials.AppID, "slug": app.Slug, "name": app.Manifest.Name,
		"owner": app.owner.rest(), "client_id": app.Credentials.ClientID,
		"html_url": g.URL() + "/github-apps/" + app.Slug, "permissions": app.Manifest.Permissions, "events": app.Manifest.Events,
	}
}

// Installation is the App on all the repositories of one account.
type Installation struct {
	ID int64

	account     *Account
	permissions map[string]string
	createdAt   time.Time
	suspendedAt time.Time
	quotas      map[API]*quota
}

// Install installs the App on the account, unless it is there already.
func (a *Account) Install() *Installation {
	defer a.github.act()()
	return a.install()
}

func (a *Account) install() *Installation {
	if a.installation == nil {
		a.installation = &Installation{
			ID: a.github.nextID(), account: a,
			permissions: map[string]string{"metadata": "read"}, quotas: map[API]*quota{},
		}
		a.installation.createdAt = a.github.now()
		maps.Copy(a.installation.permissions, a.github.app.Manifest.Permissions)
		a.installation.announce("created")
	}
	return a.installation
}

func (g *GitHub) installations() []*Installation {
	var all []*Installation
	for _, account := range g.accounts {
		if account.installation != nil {
			all = append(all, account.installation)
		}
	}
	return all
}

func (i *Installation) announce(action string) {
	i.account.github.queue("installation", object{"action": action, "installation": i.rest()})
}

// Suspend stops its tokens and webhooks.
func (i *Installation) Suspend() {
	defer i.account.github.act()()
	i.suspendedAt = i.account.github.now()
	i.announce("suspend")
}

// Unsuspend undoes Suspend.
func (i *Installation) Unsuspend() {
	defer i.account.github.act()()
	i.suspendedAt = time.Time{}
	i.announce("unsuspend")
}

// Uninstall removes it.
func (i *Installation) Uninstall() {
	defer i.account.github.act()()
	i.account.installation = nil
	i.announce("deleted")
}

// Permit sets one permission to "read" or "write", or with "" withholds it.
func (i *Installation) Permit(permission, level string) {
	defer i.account.github.act()()
	if i.permissions[permission] = level; level == "" {
		delete(i.permissions, permission)
	}
	i.announce("new_permissions_accepted")
}

// RevokeTokens ends every token that it has been given so far.
func (i *Installation) RevokeTokens() {
	defer i.account.github.look()()
	maps.DeleteFunc(i.account.github.tokens, func(_ string, holder caller) bool { return holder.installation == i })
}

func (i *Installation) subscribed(event string) bool {
	return slices.Contains(i.account.github.app.Manifest.Events, event) && i.permissions[eventPermissions[event]] != ""
}

func (i *Installation) rest() object {
	app := i.account.github.app
	return object{
		"id": i.ID, "app_id": app.Credentials.AppID, "app_slug": app.Slug, "account": i.account.rest(), "repository_selection": "all",
		"created_at": i.createdAt, "suspended_at": orNull(i.suspendedAt),
		"permissions": i.permissions, "events": where(app.Manifest.Events, i.subscribed),
	}
}
