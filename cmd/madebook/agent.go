package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/api"
	"github.com/madebook/madebook/handlers/wire"
)

const (
	// serverTimeout is above the longest that the server holds a wait.
	serverTimeout  = 75 * time.Second
	maxAnswerBytes = 16 << 20
)

// serverPath is what follows the server's address where it was copied from an API or MCP client's settings.
var serverPath = regexp.MustCompile(`(` + api.Prefix + `|\b/mcp)?/*$`)

// agentFlags say how the commands that act as an agent reach the server and find their mission.
type agentFlags struct {
	URL         string `env:"MADEBOOK_URL,MADEBOOK_PUBLIC_URL" placeholder:"URL" help:"The Madebook server. The token is read from MADEBOOK_TOKEN."`
	Mission     string `env:"MADEBOOK_MISSION" placeholder:"ID" help:"The mission. The default is the one on the branch, which is started if there is none."`
	Repository  string `placeholder:"OWNER/REPO" help:"The repository. The default is whichever remote has the mission, or else the one that the branch is pushed to."`
	Branch      string `placeholder:"NAME" help:"The branch. The default is GITHUB_HEAD_REF, or else the one checked out or the one that it tracks."`
	PullRequest int    `placeholder:"N" help:"The pull request, in place of a branch."`
	JSON        bool   `help:"Print the server's answer as JSON."`
}

// fromCheckout reports whether the flags leave it to the checkout to say which work is meant.
func (f *agentFlags) fromCheckout() bool {
	return f.Mission == "" && f.Branch == "" && f.PullRequest == 0
}

// callServer makes one call to the REST API. A nil body sends none.
func callServer[Out any](ctx context.Context, flags *agentFlags, method, path string, body any) (out Out, err error) {
	token := strings.TrimSpace(os.Getenv("MADEBOOK_TOKEN"))
	address, ok := gate.ParseWebAddress(serverPath.ReplaceAllString(strings.TrimSpace(flags.URL), ""))
	switch {
	case !ok:
		return out, errors.New("set MADEBOOK_URL to the server's address, such as https://madebook.example.com")
	case token == "":
		return out, errors.New("set MADEBOOK_TOKEN to a token from madebook token create")
	}
	return callAPI[Out](ctx, address.String(), token, method, path, body)
}

func callAPI[Out any](ctx context.Context, server, token, method, path string, body any) (out Out, err error) {
	var sent []byte
	if body != nil {
		if sent, err = json.Marshal(body); err != nil {
			return out, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, server+api.Prefix+path, bytes.NewReader(sent))
	if err != nil {
		return out, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	stopAtRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := http.Client{Timeout: serverTimeout, CheckRedirect: stopAtRedirect}
	response, err := client.Do(request)
	if err != nil {
		return out, fmt.Errorf("%w; check MADEBOOK_URL, and that the server is running", err)
	}
	defer func() { _ = response.Body.Close() }()

	answer := json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes))
	var problem wire.Problem
	switch class := response.StatusCode / 100; {
	case class == 2 && answer.Decode(&out) == nil:
		return out, nil
	case class == 3:
		return out, fmt.Errorf("MADEBOOK_URL redirects to %s, and the token is never sent on: "+
			"set it to the server's own address", response.Header.Get("Location"))
	case class > 3 && answer.Decode(&problem) == nil && problem.Status != 0:
		if response.StatusCode == http.StatusUnauthorized {
			problem.Detail = "the server does not accept MADEBOOK_TOKEN: it is mistyped, expired, revoked " +
				"or from another database; make one with madebook token create"
		}
		return out, &refusedError{problem}
	default:
		return out, fmt.Errorf("MADEBOOK_URL answered with status %d, and not as a Madebook server does: "+
			"check the address", response.StatusCode)
	}
}

// refusedError is the server's own refusal of a call.
type refusedError struct{ wire.Problem }

func (e *refusedError) Error() string { return e.Detail }

func isNotFound(err error) bool {
	refusal, ok := errors.AsType[*refusedError](err)
	return ok && refusal.Status == http.StatusNotFound
}

// isRefusedForGood reports whether asking again would get the same answer.
func isRefusedForGood(err error) bool {
	refusal, ok := errors.AsType[*refusedError](err)
	return ok && refusal.Status < http.StatusInternalServerError && refusal.Status != http.StatusTooManyRequests
}
