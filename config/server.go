package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/madebook/madebook/gate"
)

// Plan sets how long an installation's evidence is kept.
type Plan string

// The plans.
const (
	Free     Plan = "free"
	Pro      Plan = "pro"
	Business Plan = "business"
)

// Retention is how long the plan keeps evidence; zero for a plan that does not exist.
func (p Plan) Retention() time.Duration {
	const day = 24 * time.Hour
	return map[Plan]time.Duration{Free: 14 * day, Pro: 180 * day, Business: 1095 * day}[p]
}

// Database says where Madebook keeps its data. The tags are those of the command line.
type Database struct {
	DatabaseURL     string `env:"MADEBOOK_DATABASE_URL" placeholder:"URL" help:"sqlite:PATH, or postgres://… for any number of replicas. The default is a SQLite file in the data folder."`
	DatabaseURLFile string `env:"MADEBOOK_DATABASE_URL_FILE" placeholder:"FILE" help:"A file that holds the database URL."`
	DataDir         string `env:"MADEBOOK_DATA_DIR" placeholder:"DIR" help:"Where the default database and what set-up creates are kept. The default is madebook in the user's data folder."`
}

// Resolve reads the URL from its file and fills in the defaults.
func (d *Database) Resolve() error {
	if err := fromFile("MADEBOOK_DATABASE_URL", &d.DatabaseURL, &d.DatabaseURLFile); err != nil {
		return err
	}
	if d.DataDir == "" {
		d.DataDir = defaultDataDir()
	}
	if d.DatabaseURL == "" && d.DataDir == "" {
		return errors.New("there is no home folder to keep data in: set MADEBOOK_DATA_DIR or MADEBOOK_DATABASE_URL")
	}
	if d.DatabaseURL == "" {
		d.DatabaseURL = "sqlite:" + filepath.Join(d.DataDir, "madebook.db")
	}
	return nil
}

// defaultDataDir is empty for a user without a home folder.
func defaultDataDir() string {
	base, err := userDataDir()
	if err != nil {
		return ""
	}
	return filepath.Join(base, "madebook")
}

func userDataDir() (string, error) {
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return os.UserConfigDir()
	}
	if base := os.Getenv("XDG_DATA_HOME"); base != "" {
		return base, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}

// GitHub says where GitHub is.
type GitHub struct {
	WebURL           string `name:"github-web-url" env:"GITHUB_WEB_URL" default:"https://github.com" placeholder:"URL" help:"GitHub's address. The default is https://github.com."`
	RESTURL          string `name:"github-v3-api-url" env:"GITHUB_V3_API_URL" placeholder:"URL" help:"Its REST API. The default follows from the web address."`
	GraphQLURL       string `name:"github-v4-api-url" env:"GITHUB_V4_API_URL" placeholder:"URL" help:"Its GraphQL API. The default follows from the REST address."`
	PolicyRepository string `name:"org-policy-repository" env:"MADEBOOK_ORG_POLICY_REPOSITORY" default:".github" placeholder:"NAME" help:"The repository that holds an organisation's madebook.yml. The default is .github."`
}

// Resolve checks the addresses and works out those left unset.
func (g *GitHub) Resolve() error {
	web, err := webAddress("GITHUB_WEB_URL", &g.WebURL)
	if err != nil {
		return err
	}
	switch host := strings.TrimPrefix(strings.ToLower(web.Host), "www."); {
	case g.RESTURL != "":
	case host == "github.com" || strings.HasSuffix(host, ".ghe.com"):
		g.RESTURL = "https://api." + host
	default:
		g.RESTURL = g.WebURL + "/api/v3"
	}
	if _, err := webAddress("GITHUB_V3_API_URL", &g.RESTURL); err != nil {
		return err
	}
	if g.GraphQLURL == "" {
		g.GraphQLURL = strings.TrimSuffix(g.RESTURL, "/v3") + "/graphql"
	}
	if _, err := webAddress("GITHUB_V4_API_URL", &g.GraphQLURL); err != nil {
		return err
	}
	if g.PolicyRepository == "" || strings.Contains(g.PolicyRepository, "/") {
		return errors.New("MADEBOOK_ORG_POLICY_REPOSITORY must be a repository's name without its owner, such as .github")
	}
	return nil
}

// Credentials are the GitHub App's.
type Credentials struct {
	AppID             int64  `json:"app_id" name:"github-app-integration-id" env:"GITHUB_APP_INTEGRATION_ID" placeholder:"ID" help:"The App's number."`
	PrivateKey        string `json:"private_key" name:"github-app-private-key" env:"GITHUB_APP_PRIVATE_KEY" placeholder:"PEM" help:"The App's private key."`
	PrivateKeyFile    string `json:"-" name:"github-app-private-key-file" env:"GITHUB_APP_PRIVATE_KEY_FILE" placeholder:"FILE" help:"A file that holds the private key."`
	WebhookSecret     string `json:"webhook_secret" name:"github-app-webhook-secret" env:"GITHUB_APP_WEBHOOK_SECRET" placeholder:"SECRET" help:"The webhook secret. Without one the hook is closed, and the sweep is the only feed."`
	WebhookSecretFile string `json:"-" name:"github-app-webhook-secret-file" env:"GITHUB_APP_WEBHOOK_SECRET_FILE" placeholder:"FILE" help:"A file that holds the webhook secret."`
	ClientID          string `json:"client_id" name:"github-oauth-client-id" env:"GITHUB_OAUTH_CLIENT_ID" placeholder:"ID" help:"The App's client id, for signing in."`
	ClientSecret      string `json:"client_secret" name:"github-oauth-client-secret" env:"GITHUB_OAUTH_CLIENT_SECRET" placeholder:"SECRET" help:"The App's client secret, for signing in."`
	ClientSecretFile  string `json:"-" name:"github-oauth-client-secret-file" env:"GITHUB_OAUTH_CLIENT_SECRET_FILE" placeholder:"FILE" help:"A file that holds the client secret."`
}

// Absent reports whether no credential at all is set, so that the App has yet to be created.
func (c *Credentials) Absent() bool { return *c == Credentials{} }

// Resolve reads the secrets from their files, and checks that the credentials are whole or absent.
func (c *Credentials) Resolve() error {
	if err := errors.Join(
		fromFile("GITHUB_APP_PRIVATE_KEY", &c.PrivateKey, &c.PrivateKeyFile),
		fromFile("GITHUB_APP_WEBHOOK_SECRET", &c.WebhookSecret, &c.WebhookSecretFile),
		fromFile("GITHUB_OAUTH_CLIENT_SECRET", &c.ClientSecret, &c.ClientSecretFile),
	); err != nil || c.Absent() {
		return err
	}
	// Environment files hold a key on one line.
	c.PrivateKey = strings.ReplaceAll(c.PrivateKey, `\n`, "\n")
	_, noSuchFile := os.Stat(c.PrivateKey)
	switch {
	case noSuchFile == nil:
		return errors.New("GITHUB_APP_PRIVATE_KEY names a file, and must hold the key itself: " +
			"give the path in GITHUB_APP_PRIVATE_KEY_FILE instead")
	case c.AppID <= 0:
		return errors.New("GITHUB_APP_INTEGRATION_ID is not set: it is the App ID on the App's settings page")
	case c.PrivateKey == "":
		return errors.New("GITHUB_APP_PRIVATE_KEY is not set: give the App's private key, or its file in GITHUB_APP_PRIVATE_KEY_FILE")
	case (c.ClientID == "") != (c.ClientSecret == ""):
		return errors.New("GITHUB_OAUTH_CLIENT_ID and GITHUB_OAUTH_CLIENT_SECRET must be set together")
	default:
		return nil
	}
}

// DefaultCheckName is the check's name where no server says otherwise.
const DefaultCheckName = "Madebook"

// Server holds every setting of madebook serve.
type Server struct {
	Listen        string        `env:"MADEBOOK_LISTEN" default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"The address to listen on. The default is 127.0.0.1:8080."`
	PublicURL     string        `env:"MADEBOOK_PUBLIC_URL" placeholder:"URL" help:"Where people and GitHub reach this server. The default is the listening address."`
	SweepInterval time.Duration `env:"MADEBOOK_SWEEP_INTERVAL" default:"5m" placeholder:"DURATION" help:"How often GitHub is asked for what webhooks missed. The default is 5m."`
	CheckName     string        `env:"MADEBOOK_CHECK_NAME" default:"Madebook" placeholder:"NAME" help:"The check's name. The default is Madebook."`
	Plan          Plan          `env:"MADEBOOK_PLAN" default:"business" placeholder:"PLAN" help:"Retention where an installation has no plan of its own: free, pro or business, the default."`
	Owners        []string      `env:"MADEBOOK_OWNERS" placeholder:"LOGIN" help:"The accounts to work for, separated by commas. The default is any that installs the App."`
	LogLevel      string        `env:"MADEBOOK_LOG_LEVEL" default:"info" placeholder:"LEVEL" help:"debug, info (the default), warn or error."`

	Database    `embed:""`
	GitHub      `embed:""`
	Credentials `embed:""`
	Signing     `embed:""`
	Notify      `embed:""`
}

// Resolve checks every setting and fills in the defaults. Each error names its setting.
func (s *Server) Resolve() error {
	var problems []error
	if _, _, err := net.SplitHostPort(s.Listen); err != nil {
		problems = append(problems, fmt.Errorf("MADEBOOK_LISTEN must be HOST:PORT, such as 127.0.0.1:8080, not %q", s.Listen))
	}
	if s.PublicURL != "" {
		public, err := webAddress("MADEBOOK_PUBLIC_URL", &s.PublicURL)
		if err == nil && public.Path != "" {
			err = errors.New("MADEBOOK_PUBLIC_URL must have no path: Madebook needs a host name or port of its own")
		}
		problems = append(problems, err)
	}
	if s.SweepInterval < time.Second {
		problems = append(problems, errors.New("MADEBOOK_SWEEP_INTERVAL must be 1s or more"))
	}
	s.CheckName = strings.TrimSpace(s.CheckName)
	if s.CheckName == "" {
		problems = append(problems, errors.New("MADEBOOK_CHECK_NAME must not be empty"))
	}
	s.Plan = Plan(strings.ToLower(string(s.Plan)))
	if s.Plan.Retention() == 0 {
		problems = append(problems, fmt.Errorf("MADEBOOK_PLAN must be free, pro or business, not %q", s.Plan))
	}
	s.LogLevel = strings.ToLower(s.LogLevel)
	if !slices.Contains([]string{"debug", "info", "warn", "error"}, s.LogLevel) {
		problems = append(problems, fmt.Errorf("MADEBOOK_LOG_LEVEL must be debug, info, warn or error, not %q", s.LogLevel))
	}
	return errors.Join(append(problems, s.resolveOwners(), s.Database.Resolve(), s.GitHub.Resolve(),
		s.Credentials.Resolve(), s.Signing.Resolve(&s.Database), s.Notify.Resolve())...)
}

var accountName = regexp.MustCompile(`^[\w-]+$`)

// resolveOwners refuses what can be no account's name, since Madebook would then ignore that account without a word.
func (s *Server) resolveOwners() error {
	for i, owner := range s.Owners {
		s.Owners[i] = strings.TrimPrefix(strings.TrimSpace(owner), "@")
		if !accountName.MatchString(s.Owners[i]) {
			return fmt.Errorf("MADEBOOK_OWNERS must be names of accounts, separated by commas, and %q is not one", owner)
		}
	}
	return nil
}

// Serves reports whether Madebook works for an account.
func (s *Server) Serves(account string) bool {
	return len(s.Owners) == 0 || slices.ContainsFunc(s.Owners, func(owner string) bool { return strings.EqualFold(owner, account) })
}

// webAddress checks an http or https URL, and drops its trailing slash.
func webAddress(name string, address *string) (*url.URL, error) {
	*address = strings.TrimRight(*address, "/")
	parsed, ok := gate.ParseWebAddress(*address)
	if !ok {
		return nil, fmt.Errorf("%s must be an http or https URL without a user name, such as https://host.example.com", name)
	}
	return parsed, nil
}

// fromFile moves a secret from the file that path names into value.
func fromFile(name string, value, path *string) error {
	if *path == "" {
		return nil
	}
	if *value != "" {
		return fmt.Errorf("%s and %s_FILE are both set: choose one", name, name)
	}
	content, err := os.ReadFile(*path)
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}
	if err != nil {
		return fmt.Errorf("%s_FILE: %w", name, err)
	}
	*value = strings.TrimSpace(string(content))
	if *value == "" {
		return fmt.Errorf("%s_FILE: %s is empty", name, *path)
	}
	*path = ""
	return nil
}
