package githubtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers/servertest"
)

const (
	checkName = "Madebook contract suite"
	publicURL = "https://madebook.example"
	// unanswered is the event whose deliveries the stand-in cannot make.
	unanswered = "ping"
)

// target is a GitHub with the App installed on a scratch repository. That has one open pull request, with a
// review and a finished workflow run.
type target struct {
	config.GitHub
	config.Credentials
	repository string
	// adminToken can import a ruleset, and userToken comes from signing in to the App.
	adminToken, userToken string
	transport             http.RoundTripper
	// standIn is nil for a real GitHub.
	standIn *sandbox.GitHub
}

func setting(t *testing.T, name string) string {
	t.Helper()
	value := os.Getenv("MADEBOOK_CONTRACT_" + name)
	if value == "" {
		t.Fatalf("MADEBOOK_CONTRACT_%s is not set", name)
	}
	return value
}

// newTarget is a real GitHub only if a scratch repository is named.
func newTarget(t *testing.T) *target {
	t.Helper()
	repository := os.Getenv("MADEBOOK_CONTRACT_REPOSITORY")
	if repository == "" {
		t.Parallel()
		return newStandIn(t)
	}
	given := &target{
		repository: repository, adminToken: setting(t, "ADMIN_TOKEN"), userToken: setting(t, "USER_TOKEN"), transport: http.DefaultTransport,
		GitHub: config.GitHub{WebURL: setting(t, "WEB_URL"), RESTURL: setting(t, "REST_URL"), GraphQLURL: setting(t, "GRAPHQL_URL")},
	}
	saved, err := os.ReadFile(setting(t, "CREDENTIALS"))
	must(t, err)
	must(t, json.Unmarshal(saved, &given.Credentials))
	return given
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// manifest is what set-up would send to the GitHub.
func (g *target) manifest(t *testing.T) (manifest admin.AppManifest, address string) {
	t.Helper()
	settings := config.Server{PublicURL: publicURL, GitHub: g.GitHub}
	settings.DataDir = t.TempDir()
	setup, err := admin.NewSetup(settings, g.transport)
	must(t, err)
	owner, _, _ := strings.Cut(g.repository, "/")
	manifest, address, err = setup.Plan(owner, true)
	must(t, err)
	return manifest, address
}

type roundTripper func(*http.Request) (*http.Response, error)

func (send roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return send(r) }

// newStandIn takes the steps that a person takes in a browser on a real GitHub: creating the App, and signing in.
func newStandIn(t *testing.T) *target {
	t.Helper()
	const address = "http://127.0.0.1"
	accept := roundTripper(func(r *http.Request) (*http.Response, error) {
		if r.Header.Get("X-GitHub-Event") == unanswered {
			return nil, io.EOF
		}
		return httptest.NewRecorder().Result(), nil
	})
	github := sandbox.New(sandbox.Options{URL: address, Webhooks: accept})
	servertest.ValidateQueries(t, github)
	acme, owner := github.Organisation("acme"), github.Person("owner")
	g := &target{
		repository: "acme/scratch", transport: github, standIn: github,
		GitHub: config.GitHub{WebURL: address, RESTURL: address + "/api/v3", GraphQLURL: address + "/api/graphql"},
	}

	manifest, createAt := g.manifest(t)
	encoded, err := json.Marshal(manifest)
	must(t, err)
	page, _ := g.submit(t, createAt, url.Values{"manifest": {string(encoded)}})
	pending := regexp.MustCompile(`value="(\w+)"`).FindStringSubmatch(page)
	if pending == nil {
		t.Fatalf("the manifest was refused: %s", page)
	}
	_, code := g.submit(t, address+"/settings/apps", url.Values{"code": {pending[1]}})
	g.Credentials, err = g.host(t, g.transport).ConvertManifest(t.Context(), code)
	must(t, err)

	acme.Install()
	fillScratchRepository(github, acme, owner)

	const verifier = "a-verifier-that-is-long-enough-for-proof-key-exchange"
	_, code = g.submit(t, g.oauth(t).URL("state", verifier), url.Values{"login": {owner.Login}})
	g.userToken, err = g.oauth(t).Exchange(t.Context(), code, verifier)
	must(t, err)
	g.adminToken = g.userToken
	return g
}

// fillScratchRepository makes every list longer than a page, so that the queries for later pages are sent too.
func fillScratchRepository(github *sandbox.GitHub, organisation, owner *sandbox.Account) {
	const pastAPage = 101
	repo, reviewer := organisation.Repo("scratch"), github.Person("reviewer")
	repo.Grant(sandbox.Admin, owner)
	repo.Grant(sandbox.Write, reviewer)
	repo.Commit(sandbox.Files{config.RepositoryPaths[0]: "policies: []\n"})
	jobs, body := sandbox.Jobs{"test": sandbox.Failure}, ""
	for i := range pastAPage {
		jobs[fmt.Sprint("leg ", i)] = sandbox.Success
		body += fmt.Sprintln("Closes #" + strconv.Itoa(repo.Issue(owner, "").Number))
	}
	pull := repo.Open(sandbox.Proposal{Author: owner, Body: body})
	for i := range pastAPage / 2 {
		pull.Push(owner, sandbox.Files{"src/main.go": fmt.Sprint(i)})
	}
	pull.Head().Run("CI", jobs)
	pull.Head().Status(reviewer, "external", "success")
	for i := range pastAPage {
		pull.Head().Start(fmt.Sprint("Workflow ", i))
		pull.Approve(reviewer)
	}
}

// submit posts a form to the stand-in, and returns the page or the code that it redirects with.
func (g *target) submit(t *testing.T, address string, form url.Values) (page, code string) {
	t.Helper()
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(form.Encode()))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	answer := httptest.NewRecorder()
	g.standIn.ServeHTTP(answer, request)
	next, err := url.Parse(answer.Header().Get("Location"))
	must(t, err)
	return answer.Body.String(), next.Query().Get("code")
}

func (g *target) host(t *testing.T, transport http.RoundTripper) *githost.Host {
	t.Helper()
	host, err := githost.New(githost.Options{
		RESTURL: g.RESTURL, GraphQLURL: g.GraphQLURL, AppID: g.AppID, PrivateKey: []byte(g.PrivateKey),
		PolicyRepository: ".github", CheckName: checkName, Now: time.Now, Transport: transport,
	})
	must(t, err)
	return host
}

func (g *target) oauth(t *testing.T) *githost.OAuth {
	t.Helper()
	return g.host(t, g.transport).OAuth(g.WebURL, g.ClientID, g.ClientSecret, publicURL+admin.CallbackPath)
}

// installed is the App's installation on the scratch repository.
type installed struct {
	*githost.Client
	grant githost.Grant
	repo  fact.Repo
}

// install connects as the installation, through a transport of its own if one is given.
func (g *target) install(t *testing.T, transport http.RoundTripper) installed {
	t.Helper()
	host := g.host(t, cmp.Or(transport, g.transport))
	grants, err := host.Grants(t.Context())
	must(t, err)
	owner, name, _ := strings.Cut(g.repository, "/")
	for _, grant := range grants {
		if strings.EqualFold(grant.Account, owner) {
			client := host.Installation(grant.ID, fact.Pause{})
			repo, err := client.Repo(t.Context(), owner, name)
			must(t, err)
			return installed{client, grant, repo}
		}
	}
	t.Fatalf("the App is not installed on %s", owner)
	return installed{}
}

// call makes a REST call that Madebook itself never does, and returns the answer's status.
func (g *target) call(t *testing.T, transport http.RoundTripper, method, path, body string, answer any) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, strings.TrimSuffix(g.RESTURL, "/")+path, strings.NewReader(body))
	must(t, err)
	response, err := transport.RoundTrip(request)
	must(t, err)
	defer response.Body.Close()
	raw, err := io.ReadAll(response.Body)
	must(t, err)
	if answer != nil && response.StatusCode < http.StatusMultipleChoices {
		must(t, json.NewDecoder(bytes.NewReader(raw)).Decode(answer))
	}
	return response.StatusCode
}

// eventually allows for reads that lag. The stand-in's do not.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			t.Fatalf("GitHub never showed %s", what)
		}
	}
}
