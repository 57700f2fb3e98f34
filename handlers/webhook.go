// Package handlers takes what comes in over HTTP. Each of GitHub's events has a
// file here; api, mcp and web serve agents and people.
package handlers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/palantir/go-githubapp/githubapp"
	"github.com/rcrowley/go-metrics"
	"github.com/rs/zerolog"
	fastjson "github.com/segmentio/encoding/json"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/gate"
)

var errMalformed = errors.New("malformed payload")

// envelope is what every event has.
type envelope struct {
	Action       string               `json:"action"`
	Installation githost.Installation `json:"installation"`
	Repository   githost.Repository   `json:"repository"`
	Organization githost.User         `json:"organization"`
	Sender       githost.User         `json:"sender"`

	delivery string
}

func (e *envelope) common() *envelope { return e }

func (e *envelope) repo() fact.Repo { return e.Repository.Fact(e.Installation.ID) }

func (e *envelope) account() string {
	return cmp.Or(e.Repository.Owner.Login, e.Organization.Login, e.Installation.Account.Login)
}

// about checks that the event names a repository and a commit, and that the rest of it is whole.
func (e *envelope) about(sha gate.SHA, whole bool) error {
	if !whole || e.Repository.ID <= 0 || e.Repository.Name == "" || !sha.Valid() {
		return fmt.Errorf("%w: a field that the event always has is missing", errMalformed)
	}
	return nil
}

// event is one kind of webhook, decoded.
type event interface {
	common() *envelope
	// commit is the one that it is about, for the log; empty if there is none.
	commit() gate.SHA
	handle(ctx context.Context, madebook *app.App) error
}

// eventTypes makes an empty value of each event that Madebook takes.
var eventTypes = map[string]func() event{
	"check_run":                 func() event { return &checkRunEvent{} },
	"check_suite":               func() event { return &checkSuiteEvent{} },
	"installation":              func() event { return &installationEvent{} },
	"installation_repositories": func() event { return &repositoryEvent{} },
	"installation_target":       func() event { return &repositoryEvent{} },
	"issues":                    func() event { return &issuesEvent{} },
	"member":                    func() event { return &memberEvent{} },
	"membership":                func() event { return &membershipEvent{} },
	"merge_group":               func() event { return &mergeGroupEvent{} },
	"organization":              func() event { return &organizationEvent{} },
	"pull_request":              func() event { return &pullRequestEvent{} },
	"pull_request_review":       func() event { return &reviewEvent{} },
	"push":                      func() event { return &pushEvent{} },
	"repository":                func() event { return &repositoryEvent{} },
	"status":                    func() event { return &statusEvent{} },
	"team":                      func() event { return &teamEvent{} },
	"workflow_run":              func() event { return &workflowRunEvent{} },
}

func (*envelope) commit() gate.SHA { return "" }

// hook is go-githubapp's EventHandler for every event. It runs on the synchronous
// scheduler, so GitHub hears 2xx only once the effect is stored.
type hook struct {
	app *app.App
	log zerolog.Logger
}

func (hook) Handles() []string { return slices.Sorted(maps.Keys(eventTypes)) }

func (h hook) Handle(ctx context.Context, name, delivery string, payload []byte) error {
	decoded := eventTypes[name]()
	common := decoded.common()
	var err error
	if tooDeep(payload) {
		err = fmt.Errorf("it is nested more than %d levels deep", maxPayloadDepth)
	} else {
		// encoding/json takes six times the CPU, about 4 ms more over a pull request's life (BenchmarkDecodeWebhook).
		err = fastjson.Unmarshal(payload, decoded)
	}
	switch common.delivery = delivery; {
	case err != nil:
		err = fmt.Errorf("%w: %w", errMalformed, err)
	case common.Installation.ID <= 0:
		err = fmt.Errorf("%w: it names no installation", errMalformed)
	case h.app.Settings.Serves(common.account()):
		err = decoded.handle(ctx, h.app)
	}

	level, result := zerolog.DebugLevel, "stored"
	if errors.Is(err, errMalformed) {
		level, result = zerolog.WarnLevel, "malformed"
	} else if err != nil {
		level, result = zerolog.ErrorLevel, "failed"
		h.app.Events.RecordMissed(common.repo(), decoded.commit())
	}
	h.count(name, result)
	h.log.WithLevel(level).Err(err).
		Str("event", name).
		Str("action", common.Action).
		Str("delivery", delivery).
		Str("repository", common.repo().FullName()).
		Int64("repository_id", int64(common.Repository.ID)).
		Str("commit", string(decoded.commit())).
		Msg("webhook " + result)
	return err
}

func (h hook) count(event, result string) {
	metrics.GetOrRegisterCounter("madebook.webhooks[event:"+event+",result:"+result+"]", h.app.Metrics).Inc(1)
}

func (h hook) refuse(w http.ResponseWriter, r *http.Request, err error) {
	invalid, unverified := errors.AsType[githubapp.ValidationError](err)
	_, oversized := errors.AsType[*http.MaxBytesError](invalid.Cause)
	switch {
	case oversized:
		h.count("unknown", "oversized")
		http.Error(w, "The payload is over 25 MB.", http.StatusRequestEntityTooLarge)
	case errors.Is(invalid.Cause, errBusy):
		h.count("unknown", "busy")
		h.log.Warn().Err(errBusy).Str("delivery", r.Header.Get("X-GitHub-Delivery")).Msg("webhook refused")
		http.Error(w, "Too many webhooks are being read. Deliver it again.", http.StatusServiceUnavailable)
	case unverified:
		h.count("unknown", "unverified")
		h.log.Warn().Err(invalid.Cause).Str("delivery", r.Header.Get("X-GitHub-Delivery")).Msg("webhook refused")
		http.Error(w, "The webhook's headers or signature are not valid.", http.StatusBadRequest)
	case errors.Is(err, errMalformed):
		http.Error(w, err.Error(), http.StatusBadRequest)
	default:
		http.Error(w, "The webhook could not be stored.", http.StatusServiceUnavailable)
	}
}

// Webhook takes GitHub's deliveries. Without a secret it takes none: go-githubapp would accept them unsigned.
func Webhook(madebook *app.App, log zerolog.Logger) http.Handler {
	if madebook.Settings.WebhookSecret == "" {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "The hook is closed: GITHUB_APP_WEBHOOK_SECRET is not set.", http.StatusForbidden)
		})
	}
	h, budget := hook{app: madebook, log: log}, newPayloadBudget()
	dispatcher := githubapp.NewEventDispatcher([]githubapp.EventHandler{h}, madebook.Settings.WebhookSecret,
		githubapp.WithErrorCallback(h.refuse))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.ContentLength > maxPayloadBytes:
			h.refuse(w, r, githubapp.ValidationError{Cause: &http.MaxBytesError{Limit: maxPayloadBytes}})
		case r.Header.Get("X-Hub-Signature-256") == "":
			h.refuse(w, r, githubapp.ValidationError{Cause: errors.New("it has no SHA-256 signature")})
		default:
			body := budget.meter(w, r)
			defer body.release()
			// A delivery that GitHub has given up on is still worth storing.
			r = r.WithContext(context.WithoutCancel(r.Context()))
			r.Body = body
			dispatcher.ServeHTTP(w, r)
		}
	})
}
