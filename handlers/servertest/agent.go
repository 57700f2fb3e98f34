package servertest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/api"
	"github.com/madebook/madebook/handlers/wire"
)

// Agent holds a token, and calls the REST API with it.
type Agent struct {
	Token  fact.Token
	Secret string
	server *Server
}

// Agent makes an agent named robot whose scope is Org.
func (s *Server) Agent() *Agent {
	s.tb.Helper()
	return s.AgentWith(admin.TokenRequest{Name: "robot", Scope: fact.Scope(s.Org.Login)})
}

// AgentWith makes an agent with any token.
func (s *Server) AgentWith(asked admin.TokenRequest) *Agent {
	s.tb.Helper()
	token, secret, err := s.App.Tokens.Create(s.tb.Context(), asked)
	if err != nil {
		s.tb.Fatal(err)
	}
	return &Agent{Token: token, Secret: secret, server: s}
}

// Call sends JSON to "METHOD /path" under the API's prefix, and returns the answer's status and body.
func (a *Agent) Call(route, body string) (int, string) {
	a.server.tb.Helper()
	method, path, _ := strings.Cut(route, " ")
	return a.server.Do(method, api.Prefix+path, http.Header{"Authorization": {"Bearer " + a.Secret}}, strings.NewReader(body))
}

// Ask is Call for an answer that must be a success.
func Ask[T any](a *Agent, route, body string) (answer T) {
	a.server.tb.Helper()
	status, text := a.Call(route, body)
	if err := json.Unmarshal([]byte(text), &answer); err != nil || status >= http.StatusMultipleChoices {
		a.server.tb.Fatalf("%s answered %d: %s", route, status, text)
	}
	return answer
}

// MissionOf gets the mission of a pull request in Repo.
func (a *Agent) MissionOf(pull *sandbox.Pull) wire.Mission {
	a.server.tb.Helper()
	return Ask[wire.Mission](a, fmt.Sprintf("GET /repos/%s/pulls/%d/mission", a.server.Repo.FullName(), pull.Number), "")
}

// RoundTrip adds the token to a request, for an MCP client.
func (a *Agent) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+a.Secret)
	return http.DefaultTransport.RoundTrip(request)
}
