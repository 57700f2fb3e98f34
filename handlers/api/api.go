// Package api serves the missions service as a REST API.
package api

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/handlers/bearer"
	"github.com/madebook/madebook/handlers/wire"
)

// Prefix begins every path.
const Prefix = "/api/v1"

const description = "Agents report their work here. A report never passes the gate, which takes CI and people. " +
	"All that comes with a token has the source `reported`, and anything beyond its scope is 404."

// Handler serves the API. Its schemas are built at the first request, so a server without agents never pays for them.
func Handler(madebook *app.App, guard *bearer.Guard) http.Handler {
	routes := sync.OnceValue(func() http.Handler { return newRoutes(madebook) })
	serve := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Bodies are JSON whatever they are called: curl calls them a form, and CloudEvents has a name of its own.
		r.Header.Set("Content-Type", "application/json")
		routes().ServeHTTP(w, r)
	})
	mux := http.NewServeMux()
	mux.Handle("GET "+Prefix+"/openapi.json", serve)
	mux.Handle("/", guard.Admit(serve))
	return mux
}

func newRoutes(madebook *app.App) http.Handler {
	config := huma.DefaultConfig("Madebook", "1")
	config.Info.Description = description
	// The documentation page would load a script from another site.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.Servers = []*huma.Server{{URL: Prefix}}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	format := huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: func(body []byte, into any) error {
		return json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), into)
	}}
	config.Formats = map[string]huma.Format{"application/json": format, "json": format}
	config.Transformers = []huma.Transformer{func(_ huma.Context, _ string, body any) (any, error) {
		if problem, ok := body.(*wire.Problem); ok {
			return wire.Reword(problem), nil
		}
		return body, nil
	}}

	mux := http.NewServeMux()
	api, e := humago.NewWithPrefix(mux, Prefix, config), endpoints{madebook}
	api.UseMiddleware(e.withinScope)
	e.register(api)
	return mux
}

type tokenKey struct{}

// withinScope runs before a request is read, so that a mission outside the token's scope is 404 whatever is sent to it.
func (e endpoints) withinScope(call huma.Context, next func(huma.Context)) {
	token, err := bearer.Token(call.Context())
	if id := fact.MissionID(call.Param("id")); err == nil && id != "" {
		err = e.Missions.CheckScope(call.Context(), token, id)
	}
	if err != nil {
		_, w := humago.Unwrap(call)
		wire.WriteProblem(w, wire.Explain(call.Context(), err))
		return
	}
	next(huma.WithValue(call, tokenKey{}, token))
}

// answer is a response with the operation's usual status.
type answer[T any] struct{ Body T }

// route adds an operation that runs as the request's token.
func route[In, Out any](api huma.API, operation huma.Operation, handle func(context.Context, fact.Token, *In) (*Out, error)) {
	operation.MaxBodyBytes = wire.MaxBodyBytes
	operation.Errors = append(operation.Errors, http.StatusUnauthorized, http.StatusNotFound, http.StatusTooManyRequests)
	huma.Register(api, operation, func(ctx context.Context, in *In) (*Out, error) {
		token, _ := ctx.Value(tokenKey{}).(fact.Token) // The zero token covers nothing.
		out, err := handle(ctx, token, in)
		if err != nil {
			problem := wire.Explain(ctx, err)
			if problem.Status == http.StatusTooManyRequests {
				return nil, huma.ErrorWithHeaders(problem, http.Header{"Retry-After": {"5"}})
			}
			return nil, problem
		}
		return out, nil
	})
}
