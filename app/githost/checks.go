package githost

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/safe"
)

// Every run is asked for: GitHub's own idea of the latest can hide one that has not finished.
const runFields = "filterBy:{checkType:ALL}){" + pageInfo +
	" nodes{id databaseId name status conclusion title detailsUrl externalId startedAt completedAt}}"

func suiteFields(server Server) string {
	return "{" + pageInfo + " nodes{id databaseId status conclusion createdAt app{databaseId slug}" +
		" workflowRun{databaseId event" + server.runAttemptField() + " updatedAt url file{path} workflow{databaseId name resourcePath}}" +
		" checkRuns(first:100," + runFields + "}}"
}

func commitFields(server Server) string {
	return "id committedDate status{id} checkSuites(first:50)" + suiteFields(server)
}

type commitNode struct {
	ID            string                `json:"id"`
	CommittedDate time.Time             `json:"committedDate"`
	Status        *struct{}             `json:"status"`
	CheckSuites   connection[suiteNode] `json:"checkSuites"`
	Associated    connection[pullRef]   `json:"associatedPullRequests"`
}

type suiteNode struct {
	ID         string    `json:"id"`
	DatabaseID int64     `json:"databaseId"`
	Status     string    `json:"status"`
	Conclusion string    `json:"conclusion"`
	CreatedAt  time.Time `json:"createdAt"`
	App        struct {
		DatabaseID int64  `json:"databaseId"`
		Slug       string `json:"slug"`
	} `json:"app"`
	WorkflowRun *workflowRunNode    `json:"workflowRun"`
	CheckRuns   connection[runNode] `json:"checkRuns"`
}

type workflowRunNode struct {
	DatabaseID int64     `json:"databaseId"`
	Event      string    `json:"event"`
	RunAttempt int       `json:"runAttempt"`
	UpdatedAt  time.Time `json:"updatedAt"`
	URL        string    `json:"url"`
	File       struct {
		Path string `json:"path"`
	} `json:"file"`
	Workflow struct {
		DatabaseID   int64  `json:"databaseId"`
		Name         string `json:"name"`
		ResourcePath string `json:"resourcePath"`
	} `json:"workflow"`
}

func (n *workflowRunNode) fact(suite *suiteNode) fact.Workflow {
	return fact.Workflow{
		ID: n.DatabaseID, Suite: suite.DatabaseID, Definition: n.Workflow.DatabaseID, Name: n.Workflow.Name, Path: n.path(),
		Trigger: n.Event, Attempt: n.RunAttempt, Conclusion: Conclusion(suite.Status, suite.Conclusion), URL: n.URL,
		UpdatedAt: fact.At(n.UpdatedAt),
	}
}

// path falls back on the address of the workflow's page for GitHub's own runs, which may have no file.
func (n *workflowRunNode) path() string {
	if n.File.Path != "" || n.Event != "dynamic" {
		return n.File.Path
	}
	_, service, _ := strings.Cut(n.Workflow.ResourcePath, "/actions/workflows/")
	return "dynamic/" + service
}

type runNode struct {
	ID          string    `json:"id"`
	DatabaseID  int64     `json:"databaseId"`
	Name        string    `json:"name"`
	Status      string    `json:"status"`
	Conclusion  string    `json:"conclusion"`
	Title       string    `json:"title"`
	DetailsURL  string    `json:"detailsUrl"`
	ExternalID  string    `json:"externalId"`
	StartedAt   time.Time `json:"startedAt"`
	CompletedAt time.Time `json:"completedAt"`
}

func (r *read) readSuites(ctx context.Context, commit *commitNode, first *answer) error {
	refusals := 0
	bear := func(failure *queryError) bool {
		if failure.withheldField() == "workflowRun" {
			refusals++
		}
		return bearWithheld(failure)
	}
	for _, failure := range first.Errors {
		bear(failure)
	}
	nextPage := "checkSuites(first:50,after:$after)" + suiteFields(r.server)
	if err := complete(ctx, r.Client, &commit.CheckSuites, commit.ID, "Commit", nextPage, bear); err != nil {
		return err
	}
	pages, _ := safe.NewGroup(ctx)
	for i := range commit.CheckSuites.Nodes {
		if suite := &commit.CheckSuites.Nodes[i]; suite.CheckRuns.PageInfo.HasNextPage {
			pages.Go(func() error {
				return complete(ctx, r.Client, &suite.CheckRuns, suite.ID, "CheckSuite", "checkRuns(first:100,after:$after,"+runFields, nil)
			})
		}
	}
	if err := pages.Wait(); err != nil {
		return err
	}

	if err := r.namePrivateApps(ctx, commit.CheckSuites.Nodes); err != nil {
		return err
	}

	snapshot := r.snapshot
	withoutWorkflow := 0
	snapshot.Own = map[string]fact.OwnRun{}
	for i := range commit.CheckSuites.Nodes {
		suite := &commit.CheckSuites.Nodes[i]
		opened := fact.At(suite.CreatedAt)
		if r.isOwn(suite) {
			snapshot.OwnSuiteAt = opened
			for _, run := range suite.CheckRuns.Nodes {
				if run.DatabaseID > snapshot.Own[run.Name].ID {
					snapshot.Own[run.Name] = fact.OwnRun{
						ID: run.DatabaseID, Conclusion: Conclusion(run.Status, run.Conclusion),
						Stamp: run.ExternalID, CompletedAt: fact.At(run.CompletedAt),
					}
				}
			}
			continue
		}
		if earliest := &snapshot.Reading.FirstSuiteAt; *earliest == 0 || opened < *earliest {
			*earliest = opened
		}
		if workflow := suite.WorkflowRun; workflow != nil {
			snapshot.CI.Workflows = append(snapshot.CI.Workflows, workflow.fact(suite))
		} else if suite.App.Slug == fact.ActionsApp {
			withoutWorkflow++
		}
		for _, run := range suite.CheckRuns.Nodes {
			snapshot.CI.Runs = append(snapshot.CI.Runs, fact.Run{
				ID: run.DatabaseID, NodeID: run.ID, Suite: suite.DatabaseID, App: suite.App.Slug, Name: run.Name,
				Conclusion: Conclusion(run.Status, run.Conclusion), Title: run.Title, URL: run.DetailsURL,
				StartedAt: fact.At(run.StartedAt), CompletedAt: fact.At(run.CompletedAt),
			})
		}
	}
	return r.completeWorkflows(ctx, refusals > 0, min(refusals, withoutWorkflow))
}

// namePrivateApps asks REST whose suites GraphQL left nameless. Nameless, a failed run would count as a mere report.
func (r *read) namePrivateApps(ctx context.Context, suites []suiteNode) error {
	nameless := func(suite suiteNode) bool { return suite.App.Slug == "" && len(suite.CheckRuns.Nodes) > 0 }
	if !slices.ContainsFunc(suites, nameless) {
		return nil
	}
	listPage := func(api *github.Client, page github.ListOptions) (*github.ListCheckSuiteResults, *github.Response, error) {
		options := &github.ListCheckSuiteOptions{ListOptions: page}
		return api.Checks.ListCheckSuitesForRef(ctx, r.repo.Owner, r.repo.Name, string(r.sha), options)
	}
	suitesOf := func(page *github.ListCheckSuiteResults) []*github.CheckSuite { return page.CheckSuites }
	listed, err := getAll(r.Client, listPage, suitesOf)
	if err != nil {
		return err
	}
	for i := range suites {
		if at := slices.IndexFunc(listed, func(each *github.CheckSuite) bool { return each.GetID() == suites[i].DatabaseID }); at >= 0 {
			// An app that has been deleted has no name there either.
			suites[i].App.DatabaseID, suites[i].App.Slug = listed[at].GetApp().GetID(), listed[at].GetApp().GetSlug()
		} else if nameless(suites[i]) {
			return ErrMoved
		}
	}
	return nil
}

// isOwn reports whether a suite is Madebook's. A reader without the App's id knows it by its runs' stamps.
func (r *read) isOwn(suite *suiteNode) bool {
	if id := r.host.options.AppID; id != 0 {
		return suite.App.DatabaseID == id
	}
	runs := suite.CheckRuns.Nodes
	if len(runs) == 0 || suite.App.Slug == fact.ActionsApp {
		return false
	}
	_, stamped := fact.ParseStamp(runs[0].ExternalID)
	return stamped
}

// readStatuses uses REST: GraphQL shows only the newest status of each context, whoever posted it.
func (r *read) readStatuses(ctx context.Context) error {
	listed, err := getAll(r.Client, func(api *github.Client, page github.ListOptions) ([]*github.RepoStatus, *github.Response, error) {
		return api.Repositories.ListStatuses(ctx, r.repo.Owner, r.repo.Name, string(r.sha), &page)
	}, itself)
	if statusOf(err) == http.StatusForbidden {
		return &PermissionError{"statuses"}
	}
	for i := range listed {
		r.snapshot.CI.Statuses = append(r.snapshot.CI.Statuses, statusFact(listed[i]))
	}
	return err
}
