package handlers_test

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/palantir/go-githubapp/githubapp"
	"github.com/rs/zerolog"
	"go.yaml.in/yaml/v4"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers"
	"github.com/madebook/madebook/handlers/servertest"
)

func logged(s *servertest.Server, phrase string) bool { return strings.Contains(s.Log(), phrase) }

func TestABadWebhookIsRefusedAndChangesNothing(t *testing.T) {
	s := start(t)
	pull, approval := s.Green()
	s.GitHub.RouteAll(sandbox.Hold)
	approval.Dismiss()
	dismissal, count := s.GitHub.TakeHeld()[0], counter(s)

	post := func(signature string, body io.Reader) int {
		header := http.Header{"Content-Type": {"application/json"}, "X-Github-Event": {dismissal.Event}, "X-Github-Delivery": {"1"}, "X-Hub-Signature-256": {signature}}
		status, _ := s.Do(http.MethodPost, githubapp.DefaultWebhookRoute, header, body)
		return status
	}
	signed := func(old, replacement string) int {
		hook := dismissal
		hook.Payload = bytes.ReplaceAll(hook.Payload, []byte(old), []byte(replacement))
		return s.GitHub.Send(hook)
	}
	wrong := "sha256=" + strings.Repeat("0", 64)
	for name, status := range map[string]int{
		"unsigned":           post("", bytes.NewReader(dismissal.Payload)),
		"wrongly signed":     post(wrong, bytes.NewReader(dismissal.Payload)),
		"not JSON":           signed("}", ""),
		"of the wrong type":  signed(`"state":"open"`, `"state":7`),
		"of no installation": signed(`"installation"`, `"other"`),
		"of no repository":   signed(`"repository"`, `"other"`),
		"nested too deeply":  signed(`"state":"open"`, `"state":"open","x":`+strings.Repeat("[", 2000)+strings.Repeat("]", 2000)),
		"of no commit":       signed(pull.Head().SHA, "main"),
	} {
		if status != http.StatusBadRequest {
			t.Errorf("a webhook that is %s was answered %d", name, status)
		}
	}
	// Its length is not announced, so the limit must hold while it is read.
	if status := post(wrong, io.MultiReader(bytes.NewReader(make([]byte, 25<<20+1)))); status != http.StatusRequestEntityTooLarge {
		t.Errorf("an oversized webhook was answered %d", status)
	}
	if s.Settle(); count(anyCall) != 0 || pull.Check().Conclusion != sandbox.Success {
		t.Errorf("they caused %d calls, and the check is %s", count(anyCall), pull.Check().Conclusion)
	}

	s.GitHub.Send(dismissal)
	s.Await(pull, sandbox.ActionRequired)
}

func TestWithoutItsDatabaseAReplicaIsNotReady(t *testing.T) {
	s := start(t)
	s.GitHub.RouteAll(sandbox.Hold)
	s.Open(nil)
	held := s.GitHub.TakeHeld()
	if status, _ := s.Do(http.MethodGet, "/readyz", nil, nil); status != http.StatusOK {
		t.Errorf("/readyz answered %d", status)
	}
	s.LoseDatabase()
	for path, want := range map[string]int{"/readyz": http.StatusServiceUnavailable, "/healthz": http.StatusOK, "/metrics": http.StatusOK} {
		if status, _ := s.Do(http.MethodGet, path, nil, nil); status != want {
			t.Errorf("%s answered %d, not %d", path, status, want)
		}
	}
	if status := s.GitHub.Send(held[len(held)-1]); status != http.StatusServiceUnavailable {
		t.Errorf("a webhook that could not be stored was answered %d", status)
	}
}

func TestMetricsCountTheWork(t *testing.T) {
	s := start(t)
	pull, approval := s.Green()
	s.GitHub.RouteAll(sandbox.Drop)
	approval.Dismiss()
	s.Sweep()
	s.Await(pull, sandbox.ActionRequired)
	_, exported := s.Do(http.MethodGet, "/metrics", nil, nil)
	wantText(t, exported,
		`madebook_webhooks{event="pull_request_review",result="stored"} 1`+"\n", "madebook_sweep_repairs 1\n", "madebook_backlog_size 0\n",
		"madebook_backlog_age_seconds", "madebook_time_to_verdict_seconds_count", `madebook_github_calls{api="graphql",status="2xx"}`, `madebook_github_quota_remaining{api="rest"`)
}

func TestLogsNameTheirSubjectAndHoldNoSecret(t *testing.T) {
	s := start(t)
	pull, approval := s.Green()
	s.Installation.RevokeTokens()
	s.GitHub.Inject(sandbox.Fault{Times: 1, Status: http.StatusInternalServerError, Match: func(c sandbox.Call) bool { return strings.HasSuffix(c.Path, "/access_tokens") }})
	approval.Dismiss()
	s.Await(pull, sandbox.ActionRequired)

	wantText(t, s.Log(), `"delivery":"delivery-`, `"repository":"acme/shop"`, `"commit":"`+pull.Head().SHA, "will try again")
	credentials := s.GitHub.App().Credentials
	secrets := []string{credentials.WebhookSecret, credentials.ClientSecret, strings.Split(credentials.PrivateKey, "\n")[1]}
	for _, call := range s.GitHub.Calls() {
		secrets = append(secrets, call.Token)
	}
	for _, secret := range secrets {
		if logged(s, secret) {
			t.Errorf("the log holds %q", secret)
		}
	}
}

func TestTheManifestAsksForExactlyTheEventsThatAreHandled(t *testing.T) {
	t.Parallel()
	content, err := os.ReadFile("../app.yml")
	if err != nil {
		t.Fatal(err)
	}
	var manifest struct {
		Events      []string          `yaml:"default_events"`
		Permissions map[string]string `yaml:"default_permissions"`
	}
	if err := yaml.Unmarshal(content, &manifest); err != nil {
		t.Fatal(err)
	}
	// GitHub sends these unasked.
	handled := slices.DeleteFunc(handlers.Events(), func(event string) bool { return strings.HasPrefix(event, "installation") })
	if slices.Sort(manifest.Events); !slices.Equal(manifest.Events, handled) {
		t.Errorf("app.yml asks for %v, and handlers take %v", manifest.Events, handled)
	}
	if tested := sandbox.New(sandbox.Options{}).Register("").Manifest; !maps.Equal(tested.Permissions, manifest.Permissions) || !slices.Equal(tested.Events, handled) {
		t.Errorf("the stories run with %v and %v, which is not what app.yml asks for", tested.Permissions, tested.Events)
	}
}

func TestMetricsAreNotServedThroughAProxy(t *testing.T) {
	s := start(t, func(_ *servertest.World, settings *config.Server) { settings.PublicURL = "https://madebook.example" })
	for name, each := range map[string]struct {
		host, forwardedFor string
		want               int
	}{
		"a direct scrape":         {"10.0.0.7:8080", "", http.StatusOK},
		"a forwarded request":     {"10.0.0.7:8080", "203.0.113.9", http.StatusForbidden},
		"one for the public name": {"madebook.example", "", http.StatusForbidden},
	} {
		request, answer := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil), httptest.NewRecorder()
		request.Host = each.host
		request.Header.Set("X-Forwarded-For", each.forwardedFor)
		if handlers.Routes(s.App, zerolog.Nop()).ServeHTTP(answer, request); answer.Code != each.want {
			t.Errorf("%s: %d, want %d", name, answer.Code, each.want)
		}
	}
}
