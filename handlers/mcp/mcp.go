// Package mcp serves the missions service as Model Context Protocol tools.
package mcp

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"runtime/debug"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/handlers/bearer"
	"github.com/madebook/madebook/handlers/wire"
)

// Path is where the server listens.
const Path = "/mcp"

// Handler serves MCP over streamable HTTP. It keeps no session, so any replica can answer
// any request, and it is built at the first one, so a server without agents never pays for it.
func Handler(madebook *app.App, guard *bearer.Guard) http.Handler {
	server := sync.OnceValue(func() *sdk.Server { return newServer(madebook) })
	streamable := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server() }, &sdk.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, MaxRequestBodyBytes: wire.MaxBodyBytes, PropagateRequestCancellation: true,
		// The SDK would refuse a reverse proxy on the same machine, for fear of DNS rebinding. checkOrigin prevents that.
		DisableLocalhostProtection: true,
	})
	return checkOrigin(madebook.Settings.PublicURL, guard.Admit(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Every answer is JSON, so a client that cannot take a stream need not be refused.
		r.Header.Add("Accept", "text/event-stream")
		streamable.ServeHTTP(w, r)
	})))
}

func newServer(madebook *app.App) *sdk.Server {
	identity := &sdk.Implementation{Name: "madebook", Title: "Madebook"}
	if build, ok := debug.ReadBuildInfo(); ok {
		identity.Version = build.Main.Version
	}
	server := sdk.NewServer(identity, &sdk.ServerOptions{
		Instructions: instructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	endpoints{madebook}.register(server)
	return server
}

// addTool adds a tool that runs as the request's token. Its arguments are described
// and checked from the same tags as the REST API's, so the two cannot drift apart.
func addTool[In, Out any](server *sdk.Server, tool *sdk.Tool, handle func(context.Context, fact.Token, In) (Out, error)) {
	registry := huma.NewMapRegistry("#/$defs/", huma.DefaultSchemaNamer)
	schema := inline(registry, huma.SchemaFromType(registry, reflect.TypeFor[In]()))
	tool.InputSchema = schema
	run := func(ctx context.Context, arguments json.RawMessage) ([]byte, error) {
		token, err := bearer.Token(ctx)
		if err != nil {
			return nil, err
		}
		var in In
		if err := decode(registry, schema, arguments, &in); err != nil {
			return nil, err
		}
		out, err := handle(ctx, token, in)
		if err != nil {
			return nil, err
		}
		return json.Marshal(out)
	}
	server.AddTool(tool, func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		out, err := run(ctx, request.Params.Arguments)
		if err != nil {
			// As a result, not a protocol error, it reaches the model, which can correct itself.
			return &sdk.CallToolResult{
				IsError: true,
				Content: []sdk.Content{&sdk.TextContent{Text: wire.Explain(ctx, err).Detail}},
			}, nil
		}
		return &sdk.CallToolResult{
			Content:           []sdk.Content{&sdk.TextContent{Text: string(out)}},
			StructuredContent: json.RawMessage(out),
		}, nil
	})
}

// inline replaces references with what they refer to, and drops nullable types and formats: several model providers refuse each.
func inline(registry huma.Registry, schema *huma.Schema) *huma.Schema {
	if schema.Ref != "" {
		target := *registry.SchemaFromRef(schema.Ref)
		target.Description = schema.Description
		schema = &target
	}
	schema.Nullable, schema.Format = false, ""
	for name, property := range schema.Properties {
		schema.Properties[name] = inline(registry, property)
	}
	return schema
}

func decode[In any](registry huma.Registry, schema *huma.Schema, arguments json.RawMessage, into *In) error {
	if len(arguments) == 0 {
		arguments = json.RawMessage("{}")
	}
	var loose map[string]any
	if json.Unmarshal(arguments, &loose) != nil {
		return apperr.InvalidField("arguments", "must be a JSON object")
	}
	var result huma.ValidateResult
	huma.Validate(registry, schema, huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, loose, &result)
	if len(result.Errors) > 0 {
		problem := wire.NewProblem(http.StatusUnprocessableEntity, "")
		for _, fault := range result.Errors {
			problem.Add(fault)
		}
		return wire.Reword(problem)
	}
	if err := json.Unmarshal(arguments, into); err != nil {
		return apperr.InvalidField("arguments", "%v", err)
	}
	return nil
}
