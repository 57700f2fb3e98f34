package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/madebook/madebook/app/audit"
	"github.com/madebook/madebook/app/fact"
)

func (e endpoints) registerGated(api huma.API) {
	route(api, huma.Operation{
		OperationID: "get-gated", Method: http.MethodGet, Path: "/repos/{owner}/{repo}/commits/{sha}/gated",
		Summary:     "Ask whether the changes that a deployment ships went through the gate",
		Description: "It covers the first-parent line after `since`, up to and including the commit.",
		Errors:      []int{http.StatusConflict},
	}, e.gated)
}

func (e endpoints) gated(ctx context.Context, token fact.Token, in *struct {
	InRepository
	SHA     string `path:"sha"`
	Since   string `query:"since" doc:"The commit that is deployed now. The default is where the record begins."`
	Summary bool   `query:"summary" doc:"Also give a signed SLSA verification summary."`
},
) (*answer[audit.Answer], error) {
	question := audit.Question{Repository: in.name(), Commit: in.SHA, Since: in.Since, Summary: in.Summary}
	found, err := e.Deployments.Ask(ctx, token, question)
	return &answer[audit.Answer]{found}, err
}
