// Package missions is the service behind the REST API and the MCP tools: agents start missions, report evidence and
// ask what is still required. The pages show the same views.
package missions

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/cache"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

const (
	// firstReadWait is how long an agent is kept waiting for the first read of a new commit, and firstReadPoll how
	// often it is looked for.
	firstReadWait = 2 * time.Second
	firstReadPoll = 25 * time.Millisecond
	// gitHubTimeout is how long an agent is kept waiting for GitHub to say where its branch or pull request stands.
	gitHubTimeout = 5 * time.Second

	maxTitle  = 256
	maxBranch = 255
)

// badBranch matches what git refuses in a name: https://git-scm.com/docs/git-check-ref-format.
var badBranch = regexp.MustCompile(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|(^|/)[./]|\.lock(/|$)|[./]$`)

// Service finds and views missions, and stores what agents report on them.
type Service struct {
	store     *store.Store
	reader    *loader.Loader
	publicURL string

	feedback    *cache.Cache[keptFeedback]
	definitions *cache.Cache[*loader.DefaultCI]
	waiters     *waiters
	// viewing is held while a waiter is decided.
	viewing *semaphore.Weighted
}

// New returns the service. publicURL is the address of this server's pages.
func New(facts *store.Store, reader *loader.Loader, publicURL string) *Service {
	keepFeedbackFor := func(kept keptFeedback) time.Duration { return kept.keepFor }
	return &Service{
		store:       facts,
		reader:      reader,
		publicURL:   publicURL,
		waiters:     newWaiters(facts),
		viewing:     semaphore.NewWeighted(viewsAtOnce),
		definitions: cache.NewWithLifetime(facts.Now, cachedDefinitions, keepDefinitionsFor),
		feedback:    cache.NewWithLifetime(facts.Now, cachedFeedback, keepFeedbackFor),
	}
}

// URL is a mission's page; empty for no mission.
func (s *Service) URL(id fact.MissionID) string {
	if id == "" {
		return ""
	}
	return s.publicURL + "/missions/" + string(id)
}

// Ref names a mission: by ID, or by Repository with Number, Branch or the Commit at the head of a pull request.
type Ref struct {
	ID         fact.MissionID
	Repository string
	Number     int
	Branch     string
	Commit     gate.SHA
}

// View views a mission in an active repository. The caller decides who may see it.
func (s *Service) View(ctx context.Context, id fact.MissionID) (*View, error) {
	mission, repo, err := s.Locate(ctx, Ref{ID: id})
	if err != nil {
		return nil, err
	}
	return s.ViewOf(ctx, mission, repo)
}

// ViewFor views a mission in a token's scope. Just after a push it waits briefly for the new commit to be read.
func (s *Service) ViewFor(ctx context.Context, token fact.Token, ref Ref) (*View, error) {
	mission, repo, err := s.locateFor(ctx, token, ref)
	if err != nil {
		return nil, err
	}
	view, err := s.ViewOf(ctx, mission, repo)
	for waited := time.Duration(0); waited < firstReadWait; waited += firstReadPoll {
		if err != nil || view.Basis != NotLoaded || view.Summary.State.Ended() {
			break
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(firstReadPoll):
			view, err = s.View(ctx, mission.ID)
		}
	}
	return view, err
}

// CheckScope is NotFound unless the mission is in the token's scope.
func (s *Service) CheckScope(ctx context.Context, token fact.Token, id fact.MissionID) error {
	_, _, err := s.locateFor(ctx, token, Ref{ID: id})
	return err
}

func (s *Service) locateFor(ctx context.Context, token fact.Token, ref Ref) (fact.Mission, store.RepoState, error) {
	mission, repo, err := s.Locate(ctx, ref)
	unknownPull := errors.Is(err, apperr.ErrNotFound) && ref.ID == "" && ref.Number > 0
	if unknownPull && repo.Active && token.Covers(repo.Repo) {
		mission, err = s.fetchPull(ctx, repo, ref.Number)
	}
	if err == nil && !token.Covers(repo.Repo) {
		return fact.Mission{}, store.RepoState{}, apperr.ErrNotFound
	}
	return mission, repo, err
}

// fetchPull asks GitHub for a pull request that neither a webhook nor the sweep has brought yet: its agent has
// probably just opened it.
func (s *Service) fetchPull(ctx context.Context, repo store.RepoState, number int) (fact.Mission, error) {
	limited, cancel := context.WithTimeout(githost.WithPriority(ctx, queue.Backfill), gitHubTimeout)
	defer cancel()
	pull, err := s.reader.Client(repo).Pull(limited, repo.Repo, number)
	switch {
	case errors.Is(err, githost.ErrNotFound), err == nil && pull.State != fact.Open:
		return fact.Mission{}, apperr.ErrNotFound
	case err != nil:
		return fact.Mission{}, err
	}
	// Its contract comes with the read that this causes, which also knows who wrote it.
	if err := s.store.SavePull(ctx, store.PullEvent{Repo: repo.Repo, Pull: pull}); err != nil {
		return fact.Mission{}, err
	}
	return s.store.PullMission(ctx, repo.ID, number)
}

// Locate finds a mission in an active repository. The caller decides who may see it.
func (s *Service) Locate(ctx context.Context, ref Ref) (mission fact.Mission, repo store.RepoState, err error) {
	switch {
	case ref.ID != "":
		if mission, err = s.store.Mission(ctx, ref.ID); err == nil {
			repo, err = s.store.Repo(ctx, mission.Repo)
		}
		if err == nil && !repo.Active {
			err = apperr.ErrNotFound
		}
		return mission, repo, err
	case ref.Repository == "":
		return mission, repo, apperr.InvalidField("mission_id", "is needed, or else repository with branch or pull_request")
	case ref.Number == 0 && ref.Branch == "" && ref.Commit == "":
		return mission, repo, apperr.InvalidField("branch", "is needed with repository, or else pull_request")
	}
	if repo, err = s.repoNamed(ctx, ref.Repository); err != nil {
		return mission, repo, err
	}
	switch {
	case ref.Number != 0:
		mission, err = s.store.PullMission(ctx, repo.ID, ref.Number)
	case ref.Branch != "":
		mission, err = s.store.BranchMission(ctx, repo.ID, branchName(ref.Branch))
	default:
		mission, err = s.store.CommitMission(ctx, repo.ID, ref.Commit)
	}
	return mission, repo, err
}

func (s *Service) repoNamed(ctx context.Context, name string) (store.RepoState, error) {
	name = strings.TrimSpace(name)
	if !fact.Scope(name).Valid() || !fact.Scope(name).OneRepository() {
		return store.RepoState{}, apperr.InvalidField("repository", "must be OWNER/REPO")
	}
	return s.store.RepoNamed(ctx, name)
}

func branchName(typed string) string {
	return strings.TrimPrefix(strings.TrimSpace(typed), "refs/heads/")
}

// StartRequest is a request to start a mission, with the terms of its contract.
type StartRequest struct {
	Repository string
	Branch     string
	// Title is the branch's name where empty.
	Title string
	Proof []gate.Kind
	Scope []string
	Risk  gate.Band
	// Paths are files that the change is going to touch. They shape the answer, and are not stored.
	Paths []string
}

func (n StartRequest) clauses() ([]gate.Clause, error) {
	if n.Branch == "" || badBranch.MatchString(n.Branch) {
		return nil, apperr.InvalidField("branch", "must be the name of a git branch, pushed or not")
	}
	if err := cmp.Or(
		apperr.CheckLength("branch", n.Branch, maxBranch),
		apperr.CheckLength("title", n.Title, maxTitle),
	); err != nil {
		return nil, err
	}
	clauses, err := config.NewClauses("the API", n.Proof, n.Scope, n.Risk)
	if wrong, ok := errors.AsType[*config.TermError](err); ok {
		return nil, apperr.InvalidField("contract."+wrong.Term, "%s", wrong.Problem)
	}
	return clauses, err
}

// Start starts a mission for a branch, pushed or not. Where one is under way
// there, it returns that, with its contract tightened, and created is false.
func (s *Service) Start(ctx context.Context, token fact.Token, asked StartRequest) (view *View, created bool, err error) {
	repo, err := s.repoNamed(ctx, asked.Repository)
	if err != nil {
		return nil, false, err
	}
	if !token.Covers(repo.Repo) {
		return nil, false, apperr.ErrNotFound
	}
	asked.Branch, asked.Title = branchName(asked.Branch), strings.TrimSpace(asked.Title)
	paths, err := cleanPaths(asked.Paths)
	if err != nil {
		return nil, false, err
	}
	if view = s.forkMission(ctx, token, asked); view != nil {
		s.forAgent(ctx, view, true, paths)
		return view, false, nil
	}
	clauses, err := asked.clauses()
	if err != nil {
		return nil, false, err
	}
	mission, created, err := s.store.StartMission(ctx, repo.Repo, asked.Branch, cmp.Or(asked.Title, asked.Branch), clauses)
	if err != nil {
		return nil, false, explainRefusal(err)
	}
	if created {
		view, err = s.viewBranch(ctx, mission, repo)
	} else {
		view, err = s.ViewFor(ctx, token, Ref{ID: mission.ID})
	}
	if err != nil {
		return nil, false, err
	}
	s.forAgent(ctx, view, true, paths)
	return view, created, nil
}

// forkMission views the open pull request from a fork that a request names as AUTHOR:BRANCH; nil if there is none.
// No mission can be started on a fork's branch, or given a contract there.
func (s *Service) forkMission(ctx context.Context, token fact.Token, asked StartRequest) *View {
	hasContract := len(asked.Proof)+len(asked.Scope) > 0 || asked.Risk != ""
	if hasContract || !strings.Contains(asked.Branch, ":") {
		return nil
	}
	view, err := s.ViewFor(ctx, token, Ref{Repository: asked.Repository, Branch: asked.Branch})
	if err != nil || view.Summary.State.Ended() {
		return nil
	}
	return view
}

// CompleteImplementation takes an agent's word that it has finished, and views the mission.
// One without a pull request has its branch read first, since the agent has probably just pushed.
func (s *Service) CompleteImplementation(ctx context.Context, token fact.Token, ref Ref) (*View, error) {
	mission, repo, err := s.locateFor(ctx, token, ref)
	if err != nil {
		return nil, err
	}
	if err := s.store.ClaimMission(ctx, repo.Repo, mission.ID); err != nil {
		return nil, explainRefusal(err)
	}
	if mission.Number > 0 {
		return s.Get(ctx, token, Ref{ID: mission.ID}, Wait{})
	}
	view, err := s.viewBranch(ctx, mission, repo)
	if err == nil {
		s.forAgent(ctx, view, false, nil)
	}
	return view, err
}

func (s *Service) viewBranch(ctx context.Context, mission fact.Mission, repo store.RepoState) (*View, error) {
	read, err := s.readBranch(ctx, mission, repo)
	if err != nil {
		return nil, err
	}
	view, err := s.View(ctx, mission.ID)
	if err != nil {
		return nil, err
	}
	view.Unread = !read
	return view, nil
}

// readBranch asks GitHub where a mission's branch stands. If GitHub does not answer, the reconciler goes on asking.
func (s *Service) readBranch(ctx context.Context, mission fact.Mission, repo store.RepoState) (read bool, err error) {
	limited, cancel := context.WithTimeout(ctx, gitHubTimeout)
	defer cancel()
	var wants queue.Pending
	if err := s.reader.ReadBranch(limited, repo, mission); err != nil {
		zerolog.Ctx(ctx).Warn().Err(err).Str("mission", string(mission.ID)).Msg("the mission's branch could not be read")
		wants.Refresh = 1
	}
	return wants.Refresh == 0, s.store.Request(context.WithoutCancel(ctx), store.MissionKey(mission), repo.Installation, wants)
}
