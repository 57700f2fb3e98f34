package admin

import (
	"context"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
)

// Rule is how the default branch's rules name the check.
type Rule string

// The rules. The zero value means that GitHub did not say.
const (
	NotRequired     Rule = "not_required"
	NotPinned       Rule = "not_pinned"
	PinnedElsewhere Rule = "pinned_elsewhere"
	Pinned          Rule = "pinned"
)

// Mode is what a repository's policy makes of the gate.
type Mode string

// The modes. The zero value means that the policy has not been read.
const (
	Enforcing     Mode = "enforced"
	Previewing    Mode = "preview"
	InvalidPolicy Mode = "invalid_policy"
)

// Enforcement is whether GitHub holds a merge into the default branch for the check.
type Enforcement struct {
	Health Health
	// Title says it in a few words, and Message in a sentence. Remedy is empty when nothing needs mending.
	Title, Message, Remedy string
	// NeedsRuleset is set when importing Madebook's ruleset is the remedy.
	NeedsRuleset bool
	Rule         Rule
}

// SetupStatus is how far a repository is set up for the gate.
type SetupStatus struct {
	Enforcement Enforcement
	// Policy is nil, and Mode empty, where the policy could not be read.
	Policy *decide.Policy
	Mode   Mode
	// Sources are the files that Policy was made from.
	Sources fact.Policies
	ChecksSeen
}

// SetupStatus asks GitHub whether the check is required, and lists the checks on the newest pull requests from stored
// facts. When GitHub cannot be read the enforcement is Unknown; an error is the
// database's.
func (s *Service) SetupStatus(ctx context.Context, repo store.RepoState) (SetupStatus, error) {
	// Anyone who can read the repository can cause these calls, so they must leave the quota to the gates.
	status, err := s.readSetup(githost.WithPriority(ctx, queue.Backfill), &repo)
	if err == nil {
		s.fleet.save(repo, status, s.store.Now())
	}
	return status, err
}

// policy is a repository's effective policy, read now if no pull request has yet caused that. It is nil where GitHub
// did not answer.
func (s *Service) policy(ctx context.Context, repo *store.RepoState) (*decide.Policy, error) {
	policy, err := s.reader.Policy(ctx, *repo)
	if policy != nil || err != nil {
		return policy, err
	}
	if err := s.reader.ReadPolicies(ctx, s.reader.Client(*repo), *repo); err != nil {
		zerolog.Ctx(ctx).Warn().Err(err).Msg("could not read a repository's policy for its page")
	}
	if *repo, err = s.store.Repo(ctx, repo.ID); err != nil {
		return nil, err
	}
	return s.reader.Policy(ctx, *repo)
}

func (s *Service) readSetup(ctx context.Context, repo *store.RepoState) (SetupStatus, error) {
	policy, err := s.policy(ctx, repo)
	if err != nil {
		return SetupStatus{}, err
	}
	protection, protectionErr := s.reader.Client(*repo).Protection(ctx, repo.Repo)
	status := SetupStatus{Policy: policy, Sources: repo.Policies, Enforcement: s.enforcement(repo.Repo, policy, protection, protectionErr)}
	switch {
	case policy == nil:
		// Until the policy has been read, nobody knows what a check's name means here.
		return status, nil
	case len(policy.Organisation.Problems())+len(policy.Repository.Problems()) > 0:
		// No rule applies while a file is invalid, so CI cannot be measured against any.
		status.Mode = InvalidPolicy
		return status, nil
	case policy.Rules.Preview:
		status.Mode = Previewing
	default:
		status.Mode = Enforcing
	}
	samples, err := s.storedSamples(ctx, repo.ID)
	// The stored tip will not do, since it moves only when the policy does.
	status.ChecksSeen = checksSeen(repo.Repo, policy, s.definitions(ctx, *repo, protection.Tip), samples)
	return status, err
}
