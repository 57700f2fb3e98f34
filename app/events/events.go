// Package events is the service behind GitHub's webhooks. Each method stores a raw fact, or queues the work that the
// event causes. None decides a verdict or calls GitHub.
package events

import (
	"context"
	"errors"
	"slices"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/reconcile"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

// Service records GitHub's events.
type Service struct {
	store      *store.Store
	host       *githost.Host
	reconciler *reconcile.Reconciler
}

// New returns the service.
func New(facts *store.Store, host *githost.Host, reconciler *reconcile.Reconciler) *Service {
	return &Service{store: facts, host: host, reconciler: reconciler}
}

// RecordMissed has the sweep catch up on a webhook that could not be stored. Until then, the gate of the commit that
// it was about is shut; sha is empty if there is none.
func (s *Service) RecordMissed(repo fact.Repo, sha gate.SHA) {
	s.reconciler.Missed()
	if sha != "" {
		s.reconciler.Failsafe.Suspect(repo, sha)
	}
}

// orShut passes on the error of storing an event about many gates, having shut those of them that are green.
func (s *Service) orShut(gates store.WorkSelector, err error) error {
	if err != nil {
		s.reconciler.Failsafe.SuspectAll(gates)
	}
	return err
}

func (s *Service) savePolicyPush(ctx context.Context, repo fact.Repo, push store.PolicyPush) error {
	err := s.store.SavePolicyPush(ctx, repo, push)
	if !push.Relevant {
		return err
	}
	gates := store.WorkSelector{Installation: repo.Installation}
	if push.Layer == gate.Repository {
		gates.Repo = repo.ID
	}
	return s.orShut(gates, err)
}

// RecordRun stores a check run.
func (s *Service) RecordRun(ctx context.Context, repo fact.RepoID, sha gate.SHA, run fact.Run) error {
	debounce := debounceFor(run.Conclusion)
	if debounce == fact.CIPassed && run.Title != "" {
		// A title may hold counts that turn the pass into a failure.
		debounce = fact.Immediate
	}
	return s.store.SaveCI(ctx, repo, sha, run, debounce)
}

// RecordWorkflow stores a workflow run.
func (s *Service) RecordWorkflow(ctx context.Context, repo fact.RepoID, sha gate.SHA, workflow fact.Workflow) error {
	return s.store.SaveCI(ctx, repo, sha, workflow, debounceFor(workflow.Conclusion))
}

func debounceFor(conclusion fact.Conclusion) fact.Debounce {
	switch conclusion {
	case fact.Unfinished:
		return fact.CIStarted
	case fact.Success:
		return fact.CIPassed
	default:
		return fact.Immediate
	}
}

// RecordStatus stores a commit status.
func (s *Service) RecordStatus(ctx context.Context, repo fact.RepoID, sha gate.SHA, status fact.Status) error {
	debounce := fact.Immediate
	if status.State == "pending" {
		debounce = fact.CIStarted
	}
	return s.store.SaveCI(ctx, repo, sha, status, debounce)
}

// Refresh has a commit read again, after an event that only a read can explain.
func (s *Service) Refresh(ctx context.Context, repo fact.RepoID, sha gate.SHA) error {
	return s.store.Refresh(ctx, repo, sha)
}

// RecordPull stores a pull request, with its review if any, and the contract in its body.
func (s *Service) RecordPull(ctx context.Context, event store.PullEvent) error {
	event.Clauses, _ = decide.Clauses(event.Pull, nil)
	return s.store.SavePull(ctx, event)
}

// RecordMergeGroup stores a merge group. number is the pull request that it was made for, or 0 if that is not known.
func (s *Service) RecordMergeGroup(
	ctx context.Context,
	repo fact.Repo,
	sha gate.SHA,
	base string,
	number int,
	state fact.PullState,
) error {
	err := s.store.SaveGroup(ctx, repo, sha, fact.Group{Base: base, State: state, CreatedAt: fact.At(s.store.Now())})
	if err != nil || number == 0 || state == fact.Merged {
		return err
	}
	return s.store.SaveQueued(ctx, repo, number, sha)
}

// Recheck has a commit read afresh and a new check run published.
func (s *Service) Recheck(ctx context.Context, repo fact.Repo, sha gate.SHA) error {
	return s.store.Recheck(ctx, repo, sha)
}

// ButtonPress is someone's press of a button on the check.
type ButtonPress struct {
	Repo   fact.Repo
	Commit gate.SHA
	// Stamp is that of the run that showed the button.
	Stamp    fact.Stamp
	Button   report.ButtonID
	By       gate.Account
	Delivery string
}

// RecordButtonPress acts on a button. An attestation is bound to the commit, pull request and base that the run spoke for.
func (s *Service) RecordButtonPress(ctx context.Context, press ButtonPress) error {
	kindOf := map[report.ButtonID]gate.Kind{
		report.AttestHuman:    gate.HumanReview,
		report.AttestSecurity: gate.SecurityReview,
	}
	kind, attests := kindOf[press.Button]
	if !attests {
		return s.Recheck(ctx, press.Repo, press.Commit)
	}
	entry := fact.Entry{Commit: press.Commit, By: press.By, Attestation: &fact.Attestation{Kind: kind, Base: press.Stamp.Base}}
	if err := s.store.SavePress(ctx, press.Repo, press.Stamp.Number, entry, press.Delivery); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return s.Recheck(ctx, press.Repo, press.Commit)
}

// Push is a push to a branch.
type Push struct {
	Repo   fact.Repo
	Branch string
	Before gate.SHA
	Forced bool
	// LooksLikeMerge is set where GitHub seems to have made the commit. Anyone can make it seem so, which only
	// leaves the push for the next sweep to record.
	LooksLikeMerge bool
	// Paths are the files that it changed, unless Uncertain.
	Paths     []string
	Uncertain bool
}

func (p Push) touches(paths []string) bool {
	return p.Forced || p.Uncertain || slices.ContainsFunc(p.Paths, func(path string) bool { return slices.Contains(paths, path) })
}

// RecordPush follows a push to a gated branch, to a policy, to CODEOWNERS, or to the branch of a mission that has no pull request.
func (s *Service) RecordPush(ctx context.Context, push Push) error {
	var failures []error
	onDefault := push.Branch == push.Repo.DefaultBranch
	move := store.PolicyPush{Before: push.Before, Forced: push.Forced}
	if onDefault {
		move.Layer, move.Relevant = gate.Repository, push.touches(config.RepositoryPaths) || push.touches(gate.CodeOwnersPaths())
		failures = append(failures, s.savePolicyPush(ctx, push.Repo, move))
	}
	if onDefault && s.host.HoldsOrganisationPolicy(push.Repo) {
		move.Layer, move.Relevant = gate.Organisation, push.touches(config.OrganisationPaths)
		failures = append(failures, s.savePolicyPush(ctx, push.Repo, move))
	}
	if !onDefault && push.touches(gate.CodeOwnersPaths()) {
		gates := store.WorkSelector{
			Installation: push.Repo.Installation,
			Repo:         push.Repo.ID,
			Watching:     store.WatchCodeOwners(push.Branch),
		}
		failures = append(failures, s.RefreshAfterLag(ctx, gates))
	}
	if !push.LooksLikeMerge {
		failures = append(failures, s.store.FollowBranch(ctx, push.Repo, push.Branch))
	}
	return errors.Join(append(failures, s.store.BranchPushed(ctx, push.Repo, push.Branch))...)
}

// RecordAccessChange has the gates verified that rest on a change of teams or access. loss is set where it may have
// taken something away.
func (s *Service) RecordAccessChange(
	ctx context.Context,
	installation fact.InstallationID,
	change fact.AccessChange,
	loss bool,
) error {
	err := s.store.SaveAccess(ctx, installation, change, loss)
	if loss {
		person := store.WatchPerson(change.Login)
		err = s.orShut(store.WorkSelector{Installation: installation, Repo: change.Repo, Watching: person}, err)
	}
	return errors.Join(err, s.store.SaveMakerChange(ctx, installation, change.Login))
}

// RecordTeamChange has gates and tokens verified after a change to a team, which can reach anyone's access.
func (s *Service) RecordTeamChange(ctx context.Context, gates store.WorkSelector) error {
	return errors.Join(s.RefreshAfterLag(ctx, gates), s.store.SaveMakerChange(ctx, gates.Installation, ""))
}

// RefreshAfterLag has some gates verified again, once GitHub's reads can be expected to show a change.
func (s *Service) RefreshAfterLag(ctx context.Context, gates store.WorkSelector) error {
	return s.orShut(gates, s.store.RefreshAfterLag(ctx, gates))
}

// RecordInstallation stores that the App was installed, suspended, removed or given other permissions.
func (s *Service) RecordInstallation(ctx context.Context, installation fact.Installation) error {
	if err := s.store.SaveInstallation(ctx, installation); err != nil {
		return err
	}
	// These webhooks carry no order, so GitHub's own list has the last word.
	return s.store.Request(ctx, store.DiscoverKey(), 0, queue.Pending{})
}

// RecordRepositoryChange has an installation swept, after its repositories were added, removed, renamed or transferred.
func (s *Service) RecordRepositoryChange(ctx context.Context, installation fact.InstallationID) error {
	return s.store.Request(ctx, store.SweepKey(installation), installation, queue.Pending{})
}
