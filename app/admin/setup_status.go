package admin

import (
	"context"
	"fmt"
	"slices"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/store"
)

// Enforcement is whether GitHub holds a merge into the default branch for the check.
type Enforcement struct {
	Health Health
	// Title says it in a few words, and Message in a sentence. Remedy is empty when nothing needs mending.
	Title, Message, Remedy string
	// NeedsRuleset is set when importing Madebook's ruleset is the remedy.
	NeedsRuleset bool
}

// SetupStatus is how far a repository is set up for the gate.
type SetupStatus struct {
	Enforcement Enforcement
	ChecksSeen
}

// SetupStatus asks GitHub whether the check is required, and lists the checks on the newest pull requests
// from stored facts. When GitHub cannot be read the enforcement is Unknown; an error is the database's.
func (s *Service) SetupStatus(ctx context.Context, repo store.RepoState) (SetupStatus, error) {
	policy, err := s.reader.Policy(ctx, repo)
	if err != nil {
		return SetupStatus{}, err
	}
	status := SetupStatus{Enforcement: s.enforcement(ctx, s.reader.Client(repo), repo.Repo, policy)}
	if policy == nil {
		// Until the policy has been read, nobody knows what a check's name means here.
		return status, nil
	}
	samples, err := s.storedSamples(ctx, repo.ID)
	status.ChecksSeen = checksSeen(repo.Repo, policy, samples)
	return status, err
}

// enforcement takes a nil policy for one that could not be read.
func (s *Service) enforcement(ctx context.Context, client *githost.Client, repo fact.Repo, policy *decide.Policy) Enforcement {
	const (
		unknown, notRequired = "It is not known whether the check is required", "The check is not required"
		addRuleset           = "Import Madebook's ruleset under Settings → Rules → Rulesets."
		endPreview           = "remove `mode: preview` or add the repository to `enforce_in`"
	)
	name, branch, preview := s.settings.CheckName, repo.DefaultBranch, policy != nil && policy.Rules.Preview
	protection, err := client.Protection(ctx, repo)
	if err != nil {
		return Enforcement{Unknown, unknown, fmt.Sprintf("GitHub did not say whether %s is required on %s (%v).", name, branch, err),
			"Try again in a minute, or look under Settings → Rules and Settings → Branches.", false}
	}
	named := slices.DeleteFunc(protection.Checks, func(check githost.RequiredCheck) bool { return check.Name != name })
	other := slices.IndexFunc(named, func(check githost.RequiredCheck) bool { return check.App != 0 && check.App != s.settings.AppID })
	switch {
	case len(named) == 0 && protection.Hidden:
		return Enforcement{Unknown, unknown, fmt.Sprintf("No ruleset requires %s on %s, and GitHub does not show the App the branch's classic protection.", name, branch),
			"Look under Settings → Branches. If it is not there: " + addRuleset, true}
	case preview && len(named) > 0:
		return Enforcement{Problem, "The check is required, but never posted", "The policy is in preview here and does not post the required check, so nothing can merge.",
			"Stop requiring it, or " + endPreview + ".", false}
	case preview:
		return Enforcement{Warning, "The gate is in preview", "The policy is in preview here, so the gate stops no merge yet.",
			"When the previews look right, " + endPreview + ", and then require the check.", false}
	case other >= 0:
		return Enforcement{Problem, "The check is pinned to another App",
			fmt.Sprintf("%s is required on %s, but from another App (%d), so this one cannot satisfy it.", name, branch, named[other].App),
			fmt.Sprintf("In that rule, choose this App (%d) as the check's source.", s.settings.AppID), false}
	case slices.ContainsFunc(named, func(check githost.RequiredCheck) bool { return check.App != 0 }):
		return Enforcement{Healthy, "The check is required", fmt.Sprintf("%s is required on %s, and pinned to this App.", name, branch), "", false}
	case len(named) > 0:
		return Enforcement{Problem, "The check is not pinned to this App",
			fmt.Sprintf("%s is required on %s but not pinned, so anyone with write access can post a passing check of that name.", name, branch),
			"In that rule, choose this App as the check's source in place of “Any source”.", false}
	case protection.Unavailable:
		return Enforcement{Problem, notRequired, fmt.Sprintf("%s is not required on %s, and GitHub offers this repository no rulesets.", name, branch),
			"Require it under Settings → Branches. A private repository on GitHub's free plan cannot require any check.", false}
	default:
		return Enforcement{Problem, notRequired, fmt.Sprintf("%s is not required on %s, so a shut gate stops no merge.", name, branch), addRuleset, true}
	}
}
