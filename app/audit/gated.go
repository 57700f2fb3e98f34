package audit

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

const (
	// mostGatedCommits bounds one question, far above what one deployment ships.
	mostGatedCommits = 10_000
	// catchUpWait is how long a question waits for the record to reach its commit, as a deployment asks right
	// after the merge. catchUpPoll is how often it looks.
	catchUpWait = 10 * time.Second
	catchUpPoll = 25 * time.Millisecond
)

// Unknown is the exception for commits that the record cannot speak for.
const Unknown record.ExceptionType = "unknown"

var commitName = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// Deployments tells a deployment whether what it ships went through the gate.
type Deployments struct {
	Store *store.Store
	// Key signs summaries; nil if the server has none.
	Key *record.Key
	// PublicURL is this server's address, and WebURL is GitHub's.
	PublicURL, WebURL string
}

// Question asks about the commits after Since, up to and including Commit. Both may be abbreviated.
type Question struct {
	Repository string
	Commit     string
	// Since is empty to ask about all that is on record.
	Since string
	// Summary asks for a signed verification summary too.
	Summary bool
}

// Answer says whether each change in a range passed the gate of its day.
type Answer struct {
	Gated      bool        `json:"gated" doc:"Each change passed its gate, with no bypass or push. Unknown is never gated."`
	Changes    int         `json:"changes" doc:"The merges and pushes that were looked at."`
	Exceptions []Exception `json:"exceptions" doc:"Newest first. Only those marked ungated make gated false."`
	Summary    *Envelope   `json:"summary,omitempty" doc:"A SLSA verification summary in a DSSE envelope, where it was asked for."`
}

// span is the first-parent line from a commit back to the one that a question begins after.
type span struct {
	*Deployments
	Answer
	repo store.RepoState
	// commit and since are whole hashes, as far as they are known.
	commit, since gate.SHA
	// counted has the sequence numbers of the records taken in, and branches the branches that the line runs along.
	counted  map[int64]bool
	branches map[string]bool
	// oldestBranch is that of the last change that the walk has met.
	oldestBranch string
}

// Ask answers from the record. Where that has not reached the commit, it first has the branches read.
func (d *Deployments) Ask(ctx context.Context, token fact.Token, question Question) (Answer, error) {
	commit, since := strings.ToLower(question.Commit), strings.ToLower(question.Since)
	repo, err := d.Store.RepoNamed(ctx, question.Repository)
	switch {
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return Answer{}, err
	case err != nil || !token.Covers(repo.Repo):
		return Answer{}, apperr.ErrNotFound
	case !commitName.MatchString(commit):
		return Answer{}, apperr.InvalidField("sha", "must be a commit's hash, or at least its first 7 characters")
	case since != "" && !commitName.MatchString(since):
		return Answer{}, apperr.InvalidField("since", "must be a commit's hash, or at least its first 7 characters")
	case question.Summary && d.Key == nil:
		return Answer{}, apperr.New(apperr.Conflict,
			"this server has no signing key, so it cannot issue a summary; set MADEBOOK_SIGNING_KEY_FILE")
	}
	if err := d.catchUp(ctx, repo.Repo, commit); err != nil {
		return Answer{}, err
	}
	s := &span{
		Deployments: d, repo: repo, commit: gate.SHA(commit), since: gate.SHA(since),
		counted: map[int64]bool{}, branches: map[string]bool{repo.DefaultBranch: true},
	}
	s.Exceptions = []Exception{}
	if err := s.walk(ctx); err != nil {
		return Answer{}, err
	}
	s.Gated = !slices.ContainsFunc(s.Exceptions, func(each Exception) bool { return each.Ungated })
	if question.Summary && !s.commit.Valid() {
		return Answer{}, apperr.InvalidField("sha", "is not on record, so a summary needs the whole hash")
	}
	if question.Summary {
		s.Summary, err = s.summary()
	}
	return s.Answer, err
}

// catchUp returns once the commit is on record, or the branches have been read without finding it, or time is up.
func (d *Deployments) catchUp(ctx context.Context, repo fact.Repo, commit string) error {
	if _, err := d.Store.BranchCommit(ctx, repo.ID, commit); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	branches, err := d.Store.Branches(ctx, repo.ID)
	for _, branch := range branches {
		err = errors.Join(err, d.Store.FollowBranch(ctx, repo, branch.Name))
	}
	unfinished := func(branch fact.Branch) bool {
		progress, err := d.Store.Progress(ctx, store.HistoryKey(repo.ID, branch.Name))
		return err != nil || progress.Requests > 0
	}
	for timeUp := time.After(catchUpWait); err == nil && slices.ContainsFunc(branches, unfinished); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-timeUp:
			return nil
		case <-time.After(catchUpPoll):
		}
		if _, err := d.Store.BranchCommit(ctx, repo.ID, commit); !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return err
}

func (s *span) unknown(sha gate.SHA, detail string) {
	s.Exceptions = append(s.Exceptions, Exception{
		Type: Unknown, Ungated: true, Repository: s.repo.FullName(), Commit: sha, Detail: detail,
	})
}

func (s *span) walk(ctx context.Context) error {
	isSince := func(sha gate.SHA) bool { return s.since != "" && strings.HasPrefix(string(sha), string(s.since)) }
	commit, err := s.Store.BranchCommit(ctx, s.repo.ID, string(s.commit))
	if errors.Is(err, store.ErrNotFound) {
		s.unknown(s.commit, "It is not on record as a commit of a gated branch's first-parent line.")
		return nil
	}
	s.commit = commit.SHA
	for count := 0; err == nil; count++ {
		switch {
		case isSince(commit.SHA):
			s.since = commit.SHA
			return nil
		// Any other branch begins wherever its maker put it, so its start vouches for nothing.
		case commit.Sequence == 0 && s.since == "" && s.oldestBranch == s.repo.DefaultBranch:
			s.since = commit.SHA
			return nil
		case commit.Sequence == 0:
			s.unknown(commit.SHA, "The record begins after this commit, and the range reaches further back or lies on another line.")
			return nil
		case count == mostGatedCommits:
			s.unknown(commit.SHA, "The range is longer than 10,000 commits. Ask about a part at a time.")
			return nil
		}
		if err := errors.Join(s.add(ctx, commit), ctx.Err()); err != nil {
			return err
		}
		// Retention may have taken the record of since, which the range does not need.
		parent := commit.Parent
		if commit = (store.BranchCommit{SHA: parent}); parent != "" && !isSince(parent) {
			commit, err = s.Store.BranchCommit(ctx, s.repo.ID, string(parent))
		}
		if errors.Is(err, store.ErrNotFound) {
			s.unknown(parent, "It has no record, or retention has deleted it.")
			return nil
		}
	}
	return err
}

// add takes in the change that made a commit, and any later push that put one of the branches on it.
// A push that only makes some other branch catch up with the commit says nothing against it.
func (s *span) add(ctx context.Context, commit store.BranchCommit) error {
	if !s.counted[commit.Sequence] {
		made, err := s.Store.Record(ctx, s.repo.ID, commit.Sequence)
		if errors.Is(err, store.ErrNotFound) {
			s.unknown(commit.SHA, "Its record is missing.")
			return nil
		} else if err != nil {
			return err
		}
		s.branches[made.Base], s.oldestBranch = true, made.Base
		if err := s.count(ctx, commit.SHA, &made); err != nil {
			return err
		}
	}
	later, err := s.Store.RecordsAt(ctx, s.repo.ID, commit.SHA)
	for i := 0; err == nil && i < len(later); i++ {
		if !s.counted[later[i].Sequence] && later[i].Type != fact.MergeType && s.branches[later[i].Base] {
			err = s.count(ctx, commit.SHA, &later[i])
		}
	}
	return err
}

func (s *span) count(ctx context.Context, sha gate.SHA, stored *store.StoredRecord) error {
	s.counted[stored.Sequence] = true
	s.Changes++
	intact, err := s.intact(ctx, stored)
	if !intact {
		s.unknown(sha, "Its record is not as it was written.")
	}
	s.Exceptions = append(s.Exceptions, exceptionsOf(&stored.MergeRecord)...)
	return err
}

// intact checks a record's signature or, where this server did not make one, its hash in the chain.
func (s *span) intact(ctx context.Context, stored *store.StoredRecord) (bool, error) {
	if stored.Link.Sequence != stored.Sequence || stored.Link.Repository != s.repo.ID {
		return false, nil
	}
	if s.Key != nil && stored.Link.Key == s.Key.ID {
		return stored.SignedBy(s.Key.Public()), nil
	}
	chain, err := s.Store.Chain(ctx, s.repo.ID)
	if err != nil || chain.Last == stored.Sequence {
		return chain.LastHash == record.Hash(stored.JSON), err
	}
	next, err := s.Store.Record(ctx, s.repo.ID, stored.Sequence+1)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return next.Link.Previous == record.Hash(stored.JSON), err
}
