// Package dryrun decides pull requests with a person's token and no server. It reads
// GitHub into a temporary store and decides as the server does; it publishes nothing.
package dryrun

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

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

// sideBySide is how many pull requests a replay reads at once, well within GitHub's secondary limits.
const sideBySide = 4

// Options say what to try, and with whose eyes.
type Options struct {
	GitHub      config.GitHub
	Token       string
	Owner, Name string
	// Draft, if set, stands in for the policy file of its layer.
	Draft *decide.PolicyFile
}

// Trial is the gate of one repository, tried from outside.
type Trial struct {
	Repo fact.Repo
	// Policy is the one in force today, or with the draft in its place.
	Policy *decide.Policy

	folder string
	store  *store.Store
	client *githost.Client
	reader *loader.Loader
}

// Result is the gate of one pull request.
type Result struct {
	Number   int            `json:"number"`
	Title    string         `json:"title"`
	State    fact.PullState `json:"state"`
	Commit   gate.SHA       `json:"commit"`
	MergedAt time.Time      `json:"merged_at,omitzero"`
	Passes   bool           `json:"passes"`
	// Headline is the title that the check would have.
	Headline string `json:"headline,omitempty"`
	// Preview, when set, says why the gate would not be enforced.
	Preview string `json:"preview,omitempty"`
	// Verdict is nil where a replay could not read the pull request, and Error then says why.
	Verdict *gate.Verdict `json:"verdict,omitempty"`
	Error   string        `json:"error,omitempty"`
}

// Open finds the repository and reads its policy. The caller must Close the Trial.
func Open(ctx context.Context, options Options) (*Trial, error) {
	host, err := githost.New(githost.Options{
		RESTURL: options.GitHub.RESTURL, GraphQLURL: options.GitHub.GraphQLURL, PolicyRepository: options.GitHub.PolicyRepository, Now: time.Now,
	})
	if err != nil {
		return nil, err
	}
	t := &Trial{client: host.WithToken(options.Token)}
	t.Repo, err = t.client.Repo(unreserved(ctx), options.Owner, options.Name)
	if errors.Is(err, githost.ErrNotFound) {
		return nil, fmt.Errorf("there is no repository %s/%s that the token may read", options.Owner, options.Name)
	} else if err != nil {
		return nil, fmt.Errorf("reading %s/%s with the token: %w", options.Owner, options.Name, err)
	}
	if t.folder, err = os.MkdirTemp("", "madebook-check-"); err != nil {
		return nil, err
	}
	if t.store, err = store.Open(ctx, "sqlite:"+filepath.Join(t.folder, "facts.db"), time.Now); err != nil {
		return nil, errors.Join(err, os.RemoveAll(t.folder))
	}
	t.reader = loader.New(t.store, host)
	t.reader.Draft = options.Draft
	if err := t.readPolicy(unreserved(ctx)); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// unreserved lets calls use the whole of a token's quota: no gate is waiting to be shut with it.
func unreserved(ctx context.Context) context.Context { return githost.WithPriority(ctx, queue.Urgent) }

func (t *Trial) readPolicy(ctx context.Context) error {
	if err := t.store.RecordRepo(ctx, t.Repo); err != nil {
		return err
	}
	if err := t.reader.ReadPolicies(ctx, t.client, store.RepoState{Repo: t.Repo}); err != nil {
		return err
	}
	repo, err := t.store.Repo(ctx, t.Repo.ID)
	if err == nil {
		t.Policy, err = t.reader.Policy(ctx, repo)
	}
	return err
}

// Close removes all that the Trial has stored.
func (t *Trial) Close() error { return errors.Join(t.store.Close(), os.RemoveAll(t.folder)) }

// Pull decides one pull request: as it stands, or if it is merged as it stood then.
func (t *Trial) Pull(ctx context.Context, number int) (Result, error) {
	pull, err := t.client.Pull(unreserved(ctx), t.Repo, number)
	if errors.Is(err, githost.ErrNotFound) {
		return Result{}, fmt.Errorf("%s has no pull request %d", t.Repo.FullName(), number)
	} else if err != nil {
		return Result{}, err
	}
	return t.decide(ctx, pull)
}

func (t *Trial) decide(ctx context.Context, pull fact.Pull) (Result, error) {
	if err := t.store.SavePull(ctx, store.PullEvent{Repo: t.Repo, Pull: pull}); err != nil {
		return outline(pull), err
	}
	found, err := t.reader.Verify(unreserved(ctx), t.client, t.Repo.ID, pull.Number, nil)
	if err != nil {
		return outline(pull), err
	}
	decision := found.Decision
	if found.Facts.Pull.State == fact.Merged {
		decision = decide.Pull(atMerge(found.Facts))
	}
	result := outline(found.Facts.Pull)
	result.Verdict, result.Passes = &decision.Verdict, decision.Verdict.Passes()
	result.Headline, result.Preview = report.Title(&decision.Verdict), decision.Preview
	return result, nil
}

func outline(pull fact.Pull) Result {
	return Result{Number: pull.Number, Title: pull.Title, State: pull.State, Commit: pull.Head, MergedAt: pull.MergedAt.Time()}
}

// Replay decides the pull requests merged last, newest first. progress is called at the start and after each, one call at a time.
func (t *Trial) Replay(ctx context.Context, last int, progress func(done, total int)) ([]Result, error) {
	pulls, err := t.client.LastMerged(unreserved(ctx), t.Repo, last)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(pulls))
	var counting sync.Mutex
	done := 0
	progress(done, len(pulls))
	var group errgroup.Group
	group.SetLimit(sideBySide)
	for i, pull := range pulls {
		group.Go(func() (err error) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			// One that cannot be read does not spoil the rest. Once a rate limit is met, they fail without a call.
			if results[i], err = t.decide(ctx, pull); err != nil {
				results[i].Error = err.Error()
			}
			counting.Lock()
			defer counting.Unlock()
			done++
			progress(done, len(pulls))
			return ctx.Err()
		})
	}
	return results, group.Wait()
}
