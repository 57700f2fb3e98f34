package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/missions"
	"github.com/madebook/madebook/app/paging"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/bearer"
	"github.com/madebook/madebook/handlers/wire"
)

type endpoints struct{ *app.App }

func (e endpoints) register(api huma.API) {
	ended := []int{http.StatusConflict}
	route(api, huma.Operation{
		OperationID:   "start-mission",
		Method:        http.MethodPost,
		Path:          "/missions",
		DefaultStatus: http.StatusCreated,
		Summary:       "Start a mission for a branch",
		Description: "Where a mission or a pull request is already open on the branch, " +
			"that mission is returned with status 200, and its contract is only tightened.",
	}, e.start)
	started := api.OpenAPI().Paths["/missions"].Post.Responses
	started["200"] = &huma.Response{Description: "The mission that was already open", Content: started["201"].Content}

	route(api, huma.Operation{
		OperationID: "get-mission",
		Method:      http.MethodGet,
		Path:        "/missions/{id}",
		Summary:     "Get a mission",
	}, e.byID)
	route(api, huma.Operation{
		OperationID: "get-pull-request-mission",
		Method:      http.MethodGet,
		Path:        "/repos/{owner}/{repo}/pulls/{number}/mission",
		Summary:     "Get a pull request's mission",
	}, e.byPull)
	route(api, huma.Operation{
		OperationID: "get-branch-mission",
		Method:      http.MethodGet,
		Path:        "/repos/{owner}/{repo}/mission",
		Summary:     "Get a branch's open mission, or else its last",
	}, e.byBranch)
	route(api, huma.Operation{
		OperationID: "report-evidence",
		Method:      http.MethodPost,
		Path:        "/missions/{id}/evidence",
		Errors:      ended,
		Summary:     "Report evidence",
		Description: "Answers with the stored record, whose source is always `reported`.",
	}, e.report)
	route(api, huma.Operation{
		OperationID: "list-evidence",
		Method:      http.MethodGet,
		Path:        "/missions/{id}/evidence",
		Summary:     "List a mission's evidence",
	}, e.evidence)
	route(api, huma.Operation{
		OperationID: "implementation-complete",
		Method:      http.MethodPost,
		Path:        "/missions/{id}/implementation-complete",
		Errors:      ended,
		Summary:     "Say that the implementation is complete, and learn what is still required",
	}, e.complete)
	route(api, huma.Operation{
		OperationID: "ask-for-help",
		Method:      http.MethodPost,
		Path:        "/missions/{id}/help",
		Errors:      ended,
		Summary:     "Ask a person for help",
		Description: "Raises an `intervene` item in the attention queue, until a push or a review. It never changes the gate.",
	}, e.help)
	route(api, huma.Operation{
		OperationID:      "report-completion",
		Method:           http.MethodPost,
		Path:             "/missions/{id}/completion-events",
		Errors:           ended,
		Summary:          "Send an RFC-0001a completion event",
		Description:      "A claim of success without its evidence is stored as `failed`, with the reason `no_evidence`.",
		SkipValidateBody: true,
	}, e.completion)
	eventBody := api.OpenAPI().Paths["/missions/{id}/completion-events"].Post.RequestBody
	eventBody.Content["application/json"].Schema = wire.Event{}.Schema(nil)

	route(api, huma.Operation{
		OperationID: "list-attention",
		Method:      http.MethodGet,
		Path:        "/attention",
		Summary:     "List the attention queue, most urgent first",
	}, e.attention)
	e.registerGated(api)
}

// InMission is the path of a mission. It is exported only because huma skips embedded types that are not.
type InMission struct {
	ID fact.MissionID `path:"id"`
}

func (in InMission) ref() missions.Ref { return missions.Ref{ID: in.ID} }

// InRepository is the path of a repository.
type InRepository struct {
	Owner string `path:"owner"`
	Repo  string `path:"repo"`
}

func (in InRepository) name() string { return in.Owner + "/" + in.Repo }

// Paged is the query that picks a page.
type Paged struct {
	Cursor string `query:"cursor" doc:"The next_cursor of the page before."`
	Limit  int    `query:"limit" doc:"At most 500. The default is 100."`
}

type startedMission struct {
	Status int
	Body   wire.Mission
}

func (e endpoints) start(ctx context.Context, token fact.Token, in *struct{ Body wire.Start }) (*startedMission, error) {
	asked, err := in.Body.Request()
	if err != nil {
		return nil, err
	}
	view, created, err := e.Missions.Start(ctx, token, asked)
	if err != nil {
		return nil, err
	}
	started := &startedMission{http.StatusOK, wire.NewMission(view)}
	if created {
		started.Status = http.StatusCreated
	}
	return started, nil
}

func (e endpoints) mission(
	ctx context.Context,
	token fact.Token,
	ref missions.Ref,
	waiting wire.Waiting,
) (*answer[wire.Mission], error) {
	view, err := e.Missions.Get(ctx, token, ref, waiting.Request())
	if err == nil && waiting.Wait > 0 {
		err = bearer.Recheck(ctx)
	}
	if err != nil {
		return nil, err
	}
	return &answer[wire.Mission]{wire.NewMission(view)}, nil
}

type missionInput struct {
	InMission
	wire.Waiting
}

func (e endpoints) byID(ctx context.Context, token fact.Token, in *missionInput) (*answer[wire.Mission], error) {
	return e.mission(ctx, token, in.ref(), in.Waiting)
}

type helpInput struct {
	InMission
	Body wire.Help
}

func (e endpoints) help(ctx context.Context, token fact.Token, in *helpInput) (*answer[wire.Mission], error) {
	view, err := e.Missions.AskForHelp(ctx, token, in.ref(), in.Body.Reason)
	if err != nil {
		return nil, err
	}
	return &answer[wire.Mission]{wire.NewMission(view)}, nil
}

type pullInput struct {
	InRepository
	wire.Waiting
	Number int `path:"number" minimum:"1"`
}

func (e endpoints) byPull(ctx context.Context, token fact.Token, in *pullInput) (*answer[wire.Mission], error) {
	return e.mission(ctx, token, missions.Ref{Repository: in.name(), Number: in.Number}, in.Waiting)
}

type branchInput struct {
	InRepository
	wire.Waiting
	Branch string   `query:"branch" doc:"A fork's is AUTHOR:BRANCH."`
	Commit gate.SHA `query:"commit" doc:"In place of a branch: the whole hash at the head of an open pull request."`
}

func (e endpoints) byBranch(ctx context.Context, token fact.Token, in *branchInput) (*answer[wire.Mission], error) {
	return e.mission(ctx, token, missions.Ref{Repository: in.name(), Branch: in.Branch, Commit: in.Commit}, in.Waiting)
}

type reportInput struct {
	InMission
	Body wire.Report
}

func (e endpoints) report(ctx context.Context, token fact.Token, in *reportInput) (*answer[wire.Evidence], error) {
	sent, err := in.Body.Request()
	if err != nil {
		return nil, err
	}
	record, err := e.Missions.Report(ctx, token, in.ref(), sent)
	return &answer[wire.Evidence]{wire.NewEvidence(record)}, err
}

type evidenceInput struct {
	InMission
	Paged
	Standing string `query:"standing" enum:"current,all" default:"current" doc:"all adds superseded and revoked records, and those on other commits."`
}

func (e endpoints) evidence(ctx context.Context, token fact.Token, in *evidenceInput) (*answer[wire.List[wire.Evidence]], error) {
	view, err := e.Missions.ViewFor(ctx, token, in.ref())
	if err != nil {
		return nil, err
	}
	page, err := e.Missions.Evidence(ctx, view, in.Standing == "all", paging.Request(in.Paged))
	return &answer[wire.List[wire.Evidence]]{wire.NewEvidenceList(page.Items, page.Next)}, err
}

func (e endpoints) complete(ctx context.Context, token fact.Token, in *InMission) (*answer[wire.Readiness], error) {
	view, err := e.Missions.CompleteImplementation(ctx, token, in.ref())
	if err != nil {
		return nil, err
	}
	return &answer[wire.Readiness]{wire.NewReadiness(view)}, nil
}

type completionInput struct {
	InMission
	Commit  string `query:"commit" doc:"The commit that the stage ran on. The default is the mission's."`
	RawBody []byte `contentType:"application/json"`
}

func (e endpoints) completion(ctx context.Context, token fact.Token, in *completionInput) (*answer[wire.Completion], error) {
	stored, err := e.Missions.ReportCompletion(ctx, token, in.ref(), in.Commit, in.RawBody)
	return &answer[wire.Completion]{wire.NewCompletion(stored)}, err
}

type attentionInput struct {
	Paged
	Disposition gate.Disposition `query:"disposition" enum:"intervene,review,inform"`
}

func (e endpoints) attention(
	ctx context.Context,
	token fact.Token,
	in *attentionInput,
) (*answer[wire.List[wire.AttentionItem]], error) {
	page, err := e.Missions.AttentionFor(ctx, token, in.Disposition, paging.Request(in.Paged))
	list := wire.List[wire.AttentionItem]{Items: make([]wire.AttentionItem, len(page.Items)), NextCursor: page.Next}
	for i, item := range page.Items {
		list.Items[i] = wire.NewAttentionItem(item)
	}
	return &answer[wire.List[wire.AttentionItem]]{list}, err
}
