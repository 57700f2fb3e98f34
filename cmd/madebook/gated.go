package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/madebook/madebook/app/audit"
)

var commitForm = regexp.MustCompile(`^([\w-]+/[\w.-]+)@([0-9A-Fa-f]+)$`)

type gatedCommand struct {
	Commit  string  `arg:"" help:"What is to be deployed, as OWNER/REPO@SHA."`
	Since   *string `placeholder:"SHA" help:"The commit that is deployed now. The default is where the record begins."`
	Summary string  `placeholder:"FILE" help:"Write a signed SLSA verification summary to this file, passed or failed."`
	URL     string  `env:"MADEBOOK_URL,MADEBOOK_PUBLIC_URL" placeholder:"URL" help:"The Madebook server. The token is read from MADEBOOK_TOKEN."`
	JSON    bool    `help:"Print the server's answer as JSON."`
}

func (c *gatedCommand) Run(ctx context.Context, term *terminal) error {
	named := commitForm.FindStringSubmatch(strings.TrimSpace(c.Commit))
	if named == nil {
		return fmt.Errorf("%q is not OWNER/REPO@SHA; give a commit's hash, since a branch or tag can move", c.Commit)
	}
	query := url.Values{}
	if c.Since != nil {
		if query.Set("since", strings.TrimSpace(*c.Since)); query.Get("since") == "" {
			return errors.New("--since is empty: give the commit that is deployed now, or leave the flag out")
		}
	}
	if c.Summary != "" {
		query.Set("summary", "true")
	}
	path := "/repos/" + named[1] + "/commits/" + named[2] + "/gated?" + query.Encode()
	answer, err := callServer[audit.Answer](ctx, &agentFlags{URL: c.URL}, http.MethodGet, path, nil)
	if isNotFound(err) {
		return fmt.Errorf("the server has no repository %s that MADEBOOK_TOKEN covers", named[1])
	} else if err != nil {
		return err
	}
	if c.Summary != "" {
		if err := writeWhole(c.Summary, true, func(w io.Writer) error { return json.NewEncoder(w).Encode(answer.Summary) }); err != nil {
			return err
		}
	}
	if err := printResult(term, c.JSON, answer, describeGated(answer)); err != nil {
		return err
	}
	return holdsIf(answer.Gated)
}

func describeGated(answer audit.Answer) string {
	var text strings.Builder
	if answer.Gated {
		fmt.Fprintf(&text, "Gated: %s went through the gate.\n", counted(answer.Changes, "change", "changes"))
	} else {
		text.WriteString("NOT GATED: not every change is known to have gone through the gate.\n")
	}
	for rest := answer.Exceptions; len(rest) > 0; {
		ofOneChange := 1
		for ofOneChange < len(rest) && rest[ofOneChange].Record == rest[0].Record {
			ofOneChange++
		}
		text.WriteString("\n" + audit.Lines(rest[:ofOneChange]))
		rest = rest[ofOneChange:]
	}
	return text.String()
}
