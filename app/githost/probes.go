package githost

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

// Probe is how one of Madebook's reads went with a real token.
type Probe struct {
	// Name says what is read, to follow "reading".
	Name string
	Err  error
	// Needs, when set, is what the repository lacks for the read to be tried.
	Needs string
	// Withheld names the GraphQL fields that GitHub refused, and that the read did without.
	Withheld []string
}

// Inconclusive reports whether the read failed for a reason that passes, such as a fault of GitHub's.
func (p Probe) Inconclusive() bool {
	_, unreachable := errors.AsType[*url.Error](p.Err)
	return unreachable || statusOf(p.Err) >= http.StatusInternalServerError
}

// prober tries reads on one repository. What each one finds, later ones can use.
type prober struct {
	*Client
	repo     fact.Repo
	policies fact.Policies
	pull     fact.Pull
	snapshot *fact.Snapshot
	// withheld is what the read under way did without.
	withheld []string
}

// lacks is the error of a read that cannot be tried on this repository.
type lacks string

func (l lacks) Error() string { return "it needs " + string(l) }

// probes has a row for every read that an installation makes. The contract suite fails for a query that none sends.
var probes = []struct {
	name string
	try  func(*prober, context.Context) error
}{
	{"the policy files", (*prober).tryPolicies},
	{"the installation's repositories", func(p *prober, ctx context.Context) error { return errorOf(p.Repos(ctx)) }},
	{"the account's repositories", func(p *prober, ctx context.Context) error { return errorOf(p.ReposOf(ctx, p.repo.Owner)) }},
	{"the list of pull requests", (*prober).tryPullList},
	{"open pull requests for the sweep", (*prober).trySweep},
	{"a commit with its pull request, checks and reviews", (*prober).tryCommit},
	{"the steps of jobs", (*prober).trySteps},
	{"what CI and reviewers wrote", (*prober).tryFeedback},
	{"workflow runs", func(p *prober, ctx context.Context) error { return errorOf(p.workflowRuns(ctx, p.repo, p.head())) }},
	{"disabled workflows", func(p *prober, ctx context.Context) error { return errorOf(p.DisabledWorkflows(ctx, p.repo)) }},
	{"recent CI", func(p *prober, ctx context.Context) error { return errorOf(p.RecentCI(ctx, p.repo)) }},
	{"teams", (*prober).tryTeams},
	{"collaborators", (*prober).tryCollaborators},
	{"the default branch's rules", func(p *prober, ctx context.Context) error { return errorOf(p.Protection(ctx, p.repo)) }},
	{"files and folders", (*prober).tryFiles},
	{"a branch's changes", func(p *prober, ctx context.Context) error {
		return errorOf(p.Branch(ctx, p.repo, p.repo.DefaultBranch))
	}},
	{"a branch's history and pushes", (*prober).tryHistory},
}

// TryReads makes each of Madebook's reads once, on a repository that has a commit. It writes nothing.
func (c *Client) TryReads(ctx context.Context, repo fact.Repo) []Probe {
	p := &prober{Client: c, repo: repo}
	results := make([]Probe, len(probes))
	for i, probe := range probes {
		p.withheld = nil
		err := probe.try(p, ctx)
		results[i] = Probe{Name: probe.name, Err: err, Withheld: p.withheld}
		if lacking, untried := errors.AsType[lacks](err); untried {
			results[i].Err, results[i].Needs = nil, string(lacking)
		}
	}
	return results
}

func errorOf[T any](_ T, err error) error { return err }

func (p *prober) tip() gate.SHA { return p.policies.Repository.Commit }

// head is the pull request's, if there is one.
func (p *prober) head() gate.SHA { return cmp.Or(p.pull.Head, p.tip()) }

func (p *prober) tryPolicies(ctx context.Context) (err error) {
	if p.policies, err = p.Policies(ctx, p.repo); err != nil {
		return err
	}
	for _, file := range slices.Concat(p.policies.Organisation.Files, p.policies.Repository.Files) {
		err = errors.Join(err, errorOf(p.Blob(ctx, p.repo, file)))
	}
	return err
}

func (p *prober) tryPullList(ctx context.Context) error {
	const lookedAt = 10
	pulls, err := p.NewestPulls(ctx, p.repo, lookedAt)
	if err != nil || len(pulls) == 0 {
		return err
	}
	open := slices.IndexFunc(pulls, func(pull fact.Pull) bool { return pull.State == fact.Open })
	p.pull = pulls[max(open, 0)]
	return errorOf(p.Pull(ctx, p.repo, p.pull.Number))
}

func (p *prober) trySweep(ctx context.Context) error {
	branches := map[fact.RepoID][]string{p.repo.ID: {p.repo.DefaultBranch}}
	return errors.Join(errorOf(p.Survey(ctx, []fact.Repo{p.repo}, 1, branches)), errorOf(p.NextPulls(ctx, p.repo, "", 1)))
}

// read fails where a permission is missing, which a verdict would report.
func (p *prober) read(ctx context.Context, questions fact.Questions) (*fact.Snapshot, error) {
	if p.head() == "" {
		return nil, lacks("a commit")
	}
	if p.pull.Number != 0 {
		questions.Pulls = []fact.PullQuestions{{
			Number: p.pull.Number, Target: p.pull.BaseRef,
			Diff: true, Patches: true, CodeOwners: true, Reopened: true, CheckRequired: true, LabelledBy: true,
			Commands: true, BaseReports: p.head(),
		}}
	}
	snapshot, err := p.Read(ctx, p.repo, p.head(), questions)
	if err != nil {
		return nil, err
	}
	p.withheld = snapshot.Withheld
	if denied := snapshot.Reading.Denied; len(denied) > 0 {
		return snapshot, &PermissionError{strings.Join(denied, ", ")}
	}
	return snapshot, nil
}

func (p *prober) tryCommit(ctx context.Context) (err error) {
	someone := []string{strings.ToLower(cmp.Or(p.pull.Author.Login, p.repo.Owner))}
	p.snapshot, err = p.read(ctx, fact.Questions{
		Access: someone, Accounts: someone, Writers: true, Statuses: true, Queue: p.repo.DefaultBranch,
		Folders: []string{".github"}, Files: []fact.Location{{Commit: p.head(), Path: config.RepositoryPaths[0]}},
	})
	if err == nil && p.pull.Number == 0 {
		return lacks("a pull request")
	}
	return err
}

// job is one of the commit's Actions jobs, a failed one if there is any.
func (p *prober) job() (found fact.Run, err error) {
	if p.snapshot != nil {
		for _, run := range p.snapshot.CI.Runs {
			if run.App == fact.ActionsApp && !found.Conclusion.Failed() {
				found = run
			}
		}
	}
	if found.ID == 0 {
		return found, lacks("a job of GitHub Actions")
	}
	return found, nil
}

func (p *prober) trySteps(ctx context.Context) error {
	job, err := p.job()
	if err != nil {
		return err
	}
	var q query
	askSteps(&q, []string{job.NodeID})
	askStepResults(&q, []string{job.NodeID})
	result, err := p.graphQL(ctx, &q, bearWithheld)
	if err == nil {
		p.withheld = result.withheld()
	}
	return err
}

func (p *prober) tryFeedback(ctx context.Context) error {
	job, err := p.job()
	if err != nil {
		return err
	}
	failures := []error{errorOf(p.RunFeedback(ctx, p.repo, job))}
	if statuses := p.snapshot.CI.Statuses; len(statuses) > 0 {
		failures = append(failures, errorOf(p.StatusFeedback(ctx, p.repo, p.head(), statuses[0].ID)))
	}
	for _, pull := range p.snapshot.Pulls {
		if len(pull.Reviews) > 0 {
			failures = append(failures, errorOf(p.ReviewFeedback(ctx, p.repo, pull.Pull.Number, pull.Reviews[0].ID)))
		}
	}
	return errors.Join(failures...)
}

// tryTeams needs no team to exist, since GitHub refuses before it looks.
func (p *prober) tryTeams(ctx context.Context) error {
	team := gate.NewPrincipal(p.repo.Owner + "/madebook")
	var q query
	askTeam(&q, teamAlias, team, "")
	askTeam(&q, teamAlias+"Searched", team, p.repo.Owner)
	return errorOf(p.graphQL(ctx, &q, isAbsent))
}

func (p *prober) tryCollaborators(ctx context.Context) error {
	return errorOf(p.accessOf(ctx, p.repo, []string{cmp.Or(p.pull.Author.Login, p.repo.Owner)}))
}

func (p *prober) tryFiles(ctx context.Context) error {
	if p.tip() == "" {
		return lacks("a commit")
	}
	file, folder := fact.Location{Commit: p.tip(), Path: config.RepositoryPaths[0]}, fact.Location{Commit: p.tip(), Path: ".github"}
	return errors.Join(
		errorOf(p.Contents(ctx, p.repo, []fact.Location{file}, []fact.Location{folder})),
		errorOf(p.Tree(ctx, p.repo, p.tip())),
	)
}

func (p *prober) tryHistory(ctx context.Context) error {
	if p.tip() == "" {
		return lacks("a commit")
	}
	var q query
	askHistory(&q, p.repo, p.tip())
	return errors.Join(
		errorOf(p.graphQL(ctx, &q, nil)),
		errorOf(p.History(ctx, p.repo, string(p.tip()))),
		errorOf(p.Moves(ctx, p.repo, p.repo.DefaultBranch, p.host.options.Now().Add(-time.Hour), 0)),
		errorOf(p.ChangedPolicyFiles(ctx, p.repo, p.tip(), p.head())),
	)
}
