// Package history follows the first-parent line of each gated branch, and sees that every commit on it has a record.
// Git says which commits there are, and GitHub's activity log who put them there and how.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

// mostCommits bounds what one push can add to the record. Any older ones stay unknown, and so never count as gated.
const mostCommits = 10_000

// ErrWaiting means that GitHub, or the freezing of a merge, has yet to catch up with the branch. A record is for
// good, so none is made on a guess until that has had its time.
var ErrWaiting = errors.New("the branch has moved, and it is not yet known how")

// Evidence decides a stored pull request on a fresh read of GitHub. It is nil if that cannot be done.
type Evidence func(ctx context.Context, client *githost.Client, repo fact.RepoID, number int) *gate.Verdict

// follower is one attempt to bring a branch's record up to date.
type follower struct {
	store    *store.Store
	client   *githost.Client
	evidence Evidence
	repo     fact.Repo
	branch   fact.Branch
	// commits holds all that has been read.
	commits map[gate.SHA]fact.HistoryCommit
	// noLog is set where GitHub refuses to show its activity log.
	noLog bool
}

// Follow records every change to a branch since the last time. It makes two calls where all were merges that are
// on the record already. It can be stopped anywhere, and run again.
func Follow(ctx context.Context, facts *store.Store, client *githost.Client, evidence Evidence, repo fact.Repo, name string) error {
	branch, err := facts.Branch(ctx, repo.ID, name)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	f := &follower{
		store: facts, client: client, evidence: evidence, repo: repo, branch: branch, commits: map[gate.SHA]fact.HistoryCommit{},
	}
	tip, err := f.read(ctx, "refs/heads/"+name)
	if err != nil {
		return err
	}
	// The two clocks need not agree, so the log is read from a little earlier.
	logged, err := client.Moves(ctx, repo, name, branch.MovedAt.Add(-timing.MaxLag), branch.Move)
	if f.noLog = errors.Is(err, githost.ErrRefused); err != nil && !f.noLog {
		return err
	}
	if branch.Tip == "" {
		logged = slices.DeleteFunc(logged, func(move fact.Move) bool { return move.At.Before(branch.Since) })
		f.branch.Tip = startOf(logged, tip)
		if err := facts.StartBranch(ctx, repo.ID, name, f.branch.Tip); err != nil {
			return err
		}
	}
	for _, move := range route(f.branch, logged, tip) {
		if err := f.follow(ctx, move); err != nil {
			return errors.Join(err, facts.BranchBehind(ctx, repo.ID, name, cmp.Or(tip, move.After)))
		}
		// Each move gets its own time to be explained.
		f.branch.BehindSince = time.Time{}
	}
	return facts.BranchFollowed(ctx, repo.ID, name)
}

// read loads a page of history, and returns the commit that the revision names; empty if there is none.
func (f *follower) read(ctx context.Context, revision string) (gate.SHA, error) {
	page, err := f.client.History(ctx, f.repo, revision)
	if err != nil || len(page) == 0 {
		return "", err
	}
	for _, commit := range page {
		f.commits[commit.SHA] = commit
	}
	return page[0].SHA, nil
}

// patient reports whether what is missing may still be only late.
func (f *follower) patient() bool {
	wait := timing.MaxLag
	if f.noLog {
		wait = timing.UsualLag
	}
	return f.branch.BehindSince.IsZero() || f.store.Now().Before(f.branch.BehindSince.Add(wait))
}

func (f *follower) follow(ctx context.Context, move fact.Move) error {
	if move.Type == fact.UnknownMove && f.patient() {
		return ErrWaiting
	}
	if move.At.IsZero() {
		move.At = f.branch.BehindSince
	}
	added, descends, err := f.added(ctx, move)
	if err != nil {
		return err
	}
	if !descends && !byGitHub(move) && move.Type != fact.PushMove {
		move.Type = fact.ForcedMove
	}
	var changes []store.BranchChange
	for _, each := range split(move, added, f.branch.Name) {
		// The queue lands several pull requests in one move, and GitHub marks them as merged one by one.
		if move.Type == fact.QueueMove && len(each.commits) > 1 && each.unclaimed() && f.patient() {
			return ErrWaiting
		}
		recorded, err := f.record(ctx, move, each)
		if err != nil {
			return err
		}
		changes = append(changes, recorded)
	}
	return f.store.SaveMove(ctx, f.repo.ID, f.branch.Name, move, changes)
}

// added lists, newest first, the commits that a move put on the first-parent line and that have no record yet.
// descends reports whether that line leads to where the branch was.
func (f *follower) added(ctx context.Context, move fact.Move) (added []fact.HistoryCommit, descends bool, err error) {
	old, err := f.formerLine(ctx, move)
	if err != nil {
		return nil, false, err
	}
	sha, recorded := move.After, false
	for sha != "" && !old[sha] && len(added) < mostCommits {
		if !recorded {
			if recorded, err = f.store.OnRecord(ctx, f.repo.ID, sha); err != nil {
				return nil, false, err
			}
		}
		commit, isRead := f.commits[sha]
		if !isRead && recorded {
			break
		}
		if !isRead {
			if commit, err = f.commit(ctx, sha); err != nil {
				return nil, false, err
			}
		}
		if !recorded {
			added = append(added, commit)
		}
		sha = commit.Parent
	}
	return added, sha == move.Before, nil
}

// formerLine is the end of the line as it was. A force-push can go back to before the record began.
func (f *follower) formerLine(ctx context.Context, move fact.Move) (map[gate.SHA]bool, error) {
	if _, isRead := f.commits[move.Before]; !isRead && !byGitHub(move) {
		if _, err := f.read(ctx, string(move.Before)); err != nil {
			return nil, err
		}
	}
	old := map[gate.SHA]bool{}
	for sha := move.Before; sha != "" && !old[sha]; sha = f.commits[sha].Parent {
		old[sha] = true
	}
	return old, nil
}

// commit reads one commit. GitHub may have dropped one that was forced off the branch, and it is then only a name.
func (f *follower) commit(ctx context.Context, sha gate.SHA) (fact.HistoryCommit, error) {
	if _, err := f.read(ctx, string(sha)); err != nil {
		return fact.HistoryCommit{}, err
	}
	commit, found := f.commits[sha]
	if !found && f.patient() {
		return commit, ErrWaiting
	}
	commit.SHA = sha
	return commit, nil
}

// record finds the record of a merge, or drafts one for any other change.
func (f *follower) record(ctx context.Context, move fact.Move, each change) (store.BranchChange, error) {
	result := store.BranchChange{Commits: each.commits}
	before, after := move.Before, move.After
	if len(each.commits) > 0 {
		after = each.commits[len(each.commits)-1].SHA
	}
	if len(each.commits) > 0 && each.kind != fact.ForcePush {
		before = each.commits[0].Parent
	}
	var err error
	if each.kind == fact.MergeType {
		if result.Merge, err = f.merge(ctx, each.pull, before, after); err != nil || result.Merge != 0 {
			return result, err
		}
	}
	// GitHub takes a moment to see that a push has merged a pull request.
	mayBeMerge := slices.ContainsFunc(f.commits[after].Pulls, func(pull fact.Pull) bool {
		return pull.State == fact.Open && pull.Head == after && pull.BaseRef == f.branch.Name
	})
	if each.kind == fact.DirectPush && mayBeMerge && f.patient() {
		return result, ErrWaiting
	}
	result.Draft = fact.MergeRecord{
		Repository: f.repo.FullName(), Title: f.commits[after].Headline, Base: f.branch.Name, Head: after,
		MergeCommit: after, MergedBy: move.By, MergedAt: move.At, PastShutGate: true,
		Chained: fact.Chained{Type: each.kind, Made: fact.Rebuilt},
	}
	if each.kind == fact.ForcePush {
		result.Draft.Replaced = move.Before
	}
	result.Draft.PolicyFiles, err = f.client.ChangedPolicyFiles(ctx, f.repo, before, after)
	return result, err
}

// merge returns the sequence number of the record of the merge that left the branch at after, and has one made if
// there is none. It is 0 if, in the end, GitHub names no pull request.
func (f *follower) merge(ctx context.Context, number int, before, after gate.SHA) (int64, error) {
	sequence, err := f.store.MergeSequence(ctx, f.repo.ID, number, after)
	switch {
	case !errors.Is(err, store.ErrNotFound):
		return sequence, err
	case number == 0 && f.patient():
		return 0, ErrWaiting
	case number == 0:
		return 0, nil
	}
	pull, err := f.store.Pull(ctx, f.repo.ID, number)
	unheardOf := errors.Is(err, store.ErrNotFound)
	if err != nil && !unheardOf {
		return 0, err
	}
	if pull.State != fact.Merged {
		if pull, err = f.client.Pull(ctx, f.repo, number); err != nil {
			return 0, fmt.Errorf("reading pull request %d: %w", number, err)
		}
	}
	if pull.State != fact.Merged {
		return 0, ErrWaiting
	}
	save := func() error { return f.store.SavePull(ctx, store.PullEvent{Repo: f.repo, Pull: pull}) }
	// The run of a known pull request's head knows best what its check showed, so it gets to write the record.
	if !unheardOf && f.patient() {
		return 0, errors.Join(ErrWaiting, save())
	}
	policyFiles, err := f.client.ChangedPolicyFiles(ctx, f.repo, before, after)
	if err != nil {
		return 0, err
	}
	if err := save(); err != nil {
		return 0, err
	}
	// It passed no gate, but an audit still asks whether it was reviewed and tested.
	return f.store.RebuildMerge(ctx, f.repo, pull, policyFiles, f.evidence(ctx, f.client, f.repo.ID, number))
}
