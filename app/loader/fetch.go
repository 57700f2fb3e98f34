package loader

import (
	"context"
	"errors"
	"slices"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/safe"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// MostReads bounds the reads that one verdict may take in a row: each can raise questions for the next.
const MostReads = 4

// ErrUnsettled means that GitHub's answers kept changing, or did not agree with its webhooks.
var ErrUnsettled = errors.New("GitHub's answers have not settled yet")

// Client is the client of a repository's installation.
func (l *Loader) Client(repo store.RepoState) *githost.Client {
	return l.host.Installation(repo.Installation, repo.Pause)
}

// fetch reads a commit, and every file that the answer names. Every read of a commit goes through here, so this is
// the place for a further call that depends on the answer.
func (l *Loader) fetch(
	ctx context.Context, client *githost.Client, repo store.RepoState, sha gate.SHA, questions fact.Questions,
) (*fact.Snapshot, error) {
	earlier, err := l.askTestFilesAhead(ctx, repo.ID, sha, &questions)
	if err != nil {
		return nil, err
	}
	snapshot, err := l.readWithPipeline(ctx, client, repo.Repo, sha, questions)
	if err != nil {
		return nil, err
	}
	if err := l.compareTestsOf(ctx, client, repo.Repo, snapshot, earlier); err != nil {
		return nil, err
	}
	for i := range snapshot.Pulls {
		pull := &snapshot.Pulls[i]
		reading := snapshot.Reading.Pulls[pull.Pull.Number]
		pull.Clauses, _ = decide.Clauses(pull.Pull, reading.Issues)
	}
	if err := l.SavePolicies(ctx, client, repo, snapshot.Policies, snapshot.Reading.Files()...); err != nil {
		return nil, err
	}
	if snapshot.Repo.DefaultBranch != "" && snapshot.Repo.DefaultBranch != repo.DefaultBranch {
		err = l.store.RecordRepo(ctx, snapshot.Repo)
	}
	return snapshot, err
}

// SavePolicies stores a policy only once its content is at hand: a failed download must not read as "no policy".
func (l *Loader) SavePolicies(
	ctx context.Context, client *githost.Client, repo store.RepoState, policies fact.Policies, others ...fact.File,
) error {
	files := slices.Concat(policies.Organisation.Files, policies.Repository.Files, others)
	if err := l.download(ctx, client, repo.Repo, files); err != nil {
		return err
	}
	return l.store.SavePolicies(ctx, repo, policies)
}

// ReadPolicies reads where a repository's policies stand, and has the gates under a changed one decided again.
func (l *Loader) ReadPolicies(ctx context.Context, client *githost.Client, repo store.RepoState) error {
	policies, err := client.Policies(ctx, repo.Repo)
	if err != nil {
		return err
	}
	return l.SavePolicies(ctx, client, repo, policies)
}

// ReadBranch reads the branch of a mission that has no pull request, and the policy over it.
func (l *Loader) ReadBranch(ctx context.Context, repo store.RepoState, mission fact.Mission) error {
	client := l.Client(repo)
	group, groupCtx := safe.NewGroup(ctx)
	group.Go(func() error { return l.ReadPolicies(groupCtx, client, repo) })
	group.Go(func() error {
		diff, err := client.Branch(groupCtx, repo.Repo, mission.Branch)
		if err == nil && diff != nil {
			err = l.compareBranchTests(groupCtx, client, repo.Repo, diff)
		}
		if err != nil {
			return err
		}
		return l.store.SaveBranch(groupCtx, mission, diff)
	})
	return group.Wait()
}

// Verify decides a stored pull request, open or not, on a fresh read of GitHub. With a
// person, the read also answers everything that decide.PermissionsOf asks about them.
func (l *Loader) Verify(ctx context.Context, client *githost.Client, id fact.RepoID, number int, person *gate.Account) (*Case, error) {
	agreed := false
	for reads := 0; ; reads++ {
		repo, err := l.store.Repo(ctx, id)
		if err != nil {
			return nil, err
		}
		current, err := l.Pull(ctx, repo, number)
		if err != nil {
			return nil, err
		}
		// The reading is the commit's, so it must go on answering for the other pull requests there.
		view, err := l.View(ctx, repo, current.Facts.SHA)
		if err != nil {
			return nil, err
		}
		questions, incomplete := view.Questions(), current.Decision.Incomplete
		if current.Facts.Pull.State != fact.Open {
			questions.Add(current.Decision.Questions)
		}
		if person != nil && !current.Decision.NotLoaded {
			permissions := decide.PermissionsOf(current.Facts, *person)
			questions.Add(permissions.Questions)
			incomplete = incomplete || permissions.Incomplete
		}
		if agreed && !incomplete {
			return current, nil
		}
		if reads == MostReads {
			return nil, ErrUnsettled
		}
		snapshot, err := l.fetch(ctx, client, repo, current.Facts.SHA, questions)
		if err != nil {
			return nil, err
		}
		applied, err := l.store.SaveSnapshot(ctx, repo.Repo, current.Facts.SHA, snapshot, false)
		if err != nil {
			return nil, err
		}
		_, stillThere := snapshot.Reading.Pulls[number]
		agreed = applied.PullsAgree && stillThere
	}
}

// membersAtOnce bounds the members of a merge group that are read side by side.
const membersAtOnce = 8

// Refresh reads the commit, and for a merge group the heads of its members side by side.
func (l *Loader) Refresh(ctx context.Context, v *View, questions fact.Questions) (*fact.Snapshot, store.Applied, error) {
	client := l.Client(v.Repo)
	var members []Member
	if v.Group != nil {
		members = v.Group.Members
	}
	heads := make([]*fact.Snapshot, len(members))
	reads, readCtx := safe.NewGroup(ctx)
	reads.SetLimit(membersAtOnce)
	var snapshot *fact.Snapshot
	reads.Go(func() (err error) {
		snapshot, err = l.fetch(readCtx, client, v.Repo, v.Commit.SHA, questions)
		return err
	})
	for i, each := range members {
		if len(each.questions.Pulls) > 0 {
			reads.Go(func() (err error) {
				heads[i], err = l.fetch(readCtx, client, v.Repo, each.Head, each.questions)
				return err
			})
		}
	}
	if err := reads.Wait(); err != nil {
		return nil, store.Applied{}, err
	}
	dequeued := v.Group != nil && len(snapshot.Reading.Queue) == 0
	if dequeued && fact.Believed(fact.Missing, v.Group.CreatedAt.Time(), snapshot.ReadAt) {
		left := v.Group.Group
		left.State = fact.Closed
		if err := l.store.SaveGroup(ctx, v.Repo.Repo, v.Commit.SHA, left); err != nil {
			return nil, store.Applied{}, err
		}
	}
	applied, err := l.store.SaveSnapshot(ctx, v.Repo.Repo, v.Commit.SHA, snapshot, true)
	applied.Agrees = applied.Agrees && !dequeued
	// Members are stored after the group, so that an event about one is either set against its read or moves the group's counter on.
	for i, head := range heads {
		if head != nil && err == nil {
			var stored store.Applied
			stored, err = l.store.SaveSnapshot(ctx, v.Repo.Repo, members[i].Head, head, false)
			applied.Agrees = applied.Agrees && stored.Agrees
		}
	}
	return snapshot, applied, err
}
