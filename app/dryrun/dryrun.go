// Package dryrun decides pull requests with a person's token and no server. It reads
// GitHub into a temporary store and decides as the server does; it publishes nothing.
package dryrun

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

// Options say what to try, and with whose eyes.
type Options struct {
	GitHub config.GitHub
	Token  string
	// Name is empty for all of the repositories of Owner.
	Owner, Name string
	// Draft, if set, stands in for the policy file of its layer.
	Draft *decide.PolicyFile
}

// Runner decides the pull requests of one repository, or of all of an account's.
type Runner struct {
	Repos []fact.Repo
	// Policy is the one in force today, or with the draft in its place. It is nil for an account.
	Policy *decide.Policy

	folder string
	store  *store.Store
	client *githost.Client
	reader *loader.Loader
}

// Result is the gate of one pull request.
type Result struct {
	Repository string         `json:"repository"`
	Number     int            `json:"number"`
	Title      string         `json:"title"`
	State      fact.PullState `json:"state"`
	Commit     gate.SHA       `json:"commit"`
	MergedAt   time.Time      `json:"merged_at,omitzero"`
	Passes     bool           `json:"passes"`
	// Headline is the title that the check would have.
	Headline string `json:"headline,omitempty"`
	// Preview, when set, says why the gate would not be enforced.
	Preview string `json:"preview,omitempty"`
	// Verdict is nil where a replay could not read the pull request, and Error then says why.
	Verdict *gate.Verdict `json:"verdict,omitempty"`
	Error   string        `json:"error,omitempty"`
}

// Open finds the repository and reads its policy, or lists the account's repositories. The caller must Close the Runner.
func Open(ctx context.Context, options Options) (*Runner, error) {
	host, err := githost.New(githost.Options{
		CheckName:        config.DefaultCheckName,
		RESTURL:          options.GitHub.RESTURL,
		GraphQLURL:       options.GitHub.GraphQLURL,
		PolicyRepository: options.GitHub.PolicyRepository,
		Now:              time.Now,
	})
	if err != nil {
		return nil, err
	}
	t := &Runner{client: host.WithToken(options.Token)}
	if t.Repos, err = findRepos(unreserved(ctx), t.client, options); err != nil {
		return nil, err
	}
	if t.folder, err = os.MkdirTemp("", "madebook-check-"); err != nil {
		return nil, err
	}
	if t.store, err = store.Open(ctx, "sqlite:"+filepath.Join(t.folder, "facts.db"), time.Now); err != nil {
		return nil, errors.Join(err, os.RemoveAll(t.folder))
	}
	t.reader = loader.New(t.store, host)
	t.reader.Draft = options.Draft
	if options.Name == "" {
		return t, nil
	}
	if t.Policy, err = t.policyOf(unreserved(ctx), t.Repos[0]); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// unreserved lets calls use the whole of a token's quota: no gate is waiting to be shut with it.
func unreserved(ctx context.Context) context.Context { return githost.WithPriority(ctx, queue.Urgent) }

// policyOf reads a repository's policy from GitHub, unless it has been read.
func (t *Runner) policyOf(ctx context.Context, repo fact.Repo) (*decide.Policy, error) {
	if t.Policy != nil {
		return t.Policy, nil
	}
	if err := t.store.RecordRepo(ctx, repo); err != nil {
		return nil, err
	}
	if err := t.reader.ReadPolicies(ctx, t.client, store.RepoState{Repo: repo}); err != nil {
		return nil, err
	}
	stored, err := t.store.Repo(ctx, repo.ID)
	if err != nil {
		return nil, err
	}
	return t.reader.Policy(ctx, stored)
}

// Close removes all that the Runner has stored.
func (t *Runner) Close() error { return errors.Join(t.store.Close(), os.RemoveAll(t.folder)) }

// Pull decides one pull request of the one repository: as it stands, or if it is merged as it stood then.
func (t *Runner) Pull(ctx context.Context, number int) (Result, error) {
	repo := t.Repos[0]
	pull, err := t.client.Pull(unreserved(ctx), repo, number)
	if errors.Is(err, githost.ErrNotFound) {
		return Result{}, fmt.Errorf("%s has no pull request %d", repo.FullName(), number)
	} else if err != nil {
		return Result{}, err
	}
	return t.decide(ctx, repo, pull)
}

func (t *Runner) decide(ctx context.Context, repo fact.Repo, pull fact.Pull) (Result, error) {
	if err := t.store.SavePull(ctx, store.PullEvent{Repo: repo, Pull: pull}); err != nil {
		return outline(repo, pull), err
	}
	found, err := t.reader.Verify(unreserved(ctx), t.client, repo.ID, pull.Number, nil)
	if err != nil {
		return outline(repo, pull), err
	}
	decision := found.Decision
	if found.Facts.Pull.State == fact.Merged {
		decision = decide.Pull(decide.AtMerge(found.Facts))
	}
	result := outline(repo, found.Facts.Pull)
	result.Verdict, result.Passes = new(report.Freeze(&decision.Verdict)), decision.Verdict.Passes()
	result.Headline, result.Preview = report.Title(&decision.Verdict), report.Say(decision.Preview)
	return result, nil
}

func outline(repo fact.Repo, pull fact.Pull) Result {
	return Result{
		Repository: repo.FullName(), Number: pull.Number, Title: pull.Title,
		State: pull.State, Commit: pull.Head, MergedAt: pull.MergedAt.Time(),
	}
}
