package admin

import (
	"fmt"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
)

const (
	enforcementUnknown = "It is not known whether the check is required"
	addRuleset         = "Import Madebook's ruleset under Settings → Rules → Rulesets."
	endPreview         = "remove `mode: preview` or add the repository to `enforce_in`"
)

// enforcement takes a nil policy for one that could not be read.
func (s *Service) enforcement(repo fact.Repo, policy *decide.Policy, protection githost.Protection, readErr error) Enforcement {
	name, branch := s.settings.CheckName, repo.DefaultBranch
	if readErr != nil {
		return Enforcement{
			Health: Unknown, Title: enforcementUnknown,
			Message: fmt.Sprintf("GitHub did not say whether %s is required on %s (%v).", name, branch, readErr),
			Remedy:  "Try again in a minute, or look under Settings → Rules and Settings → Branches.",
		}
	}
	rule, otherApp := s.ruleAmong(protection.Checks)
	found := Enforcement{Health: Problem, Rule: rule}
	switch preview := policy != nil && policy.Rules.Preview; {
	case rule == NotRequired && protection.Hidden:
		found = Enforcement{Health: Unknown, Title: enforcementUnknown, NeedsRuleset: true}
		found.Message = fmt.Sprintf(
			"No ruleset requires %s on %s, and GitHub does not show the App the branch's classic protection.", name, branch)
		found.Remedy = "Look under Settings → Branches. If it is not there: " + addRuleset
	case preview && rule == NotRequired:
		found.Health, found.Title = Warning, "The gate is in preview"
		found.Message = "The policy is in preview here, so the gate stops no merge yet."
		found.Remedy = "When the previews look right, " + endPreview + ", and then require the check."
	case rule == PinnedElsewhere:
		found.Title = "The check is pinned to another App"
		found.Message = fmt.Sprintf("%s is required on %s, but from another App (%d), so this one cannot satisfy it.",
			name, branch, otherApp)
		found.Remedy = fmt.Sprintf("In that rule, choose this App (%d) as the check's source.", s.settings.AppID)
	case rule == Pinned && preview:
		found.Health, found.Title = Warning, "The check is required, so the preview is overruled"
		found.Message = fmt.Sprintf("The policy is in preview here, but %s is required on %s, so Madebook enforces it.",
			name, branch)
		found.Remedy = "Stop requiring it, or " + endPreview + "."
	case rule == Pinned:
		found.Health, found.Title = Healthy, "The check is required"
		found.Message = fmt.Sprintf("%s is required on %s, and pinned to this App.", name, branch)
	case rule == NotPinned:
		found.Title = "The check is not pinned to this App"
		found.Message = fmt.Sprintf(
			"%s is required on %s but not pinned, so anyone with write access can post a passing check of that name.", name, branch)
		found.Remedy = "In that rule, choose this App as the check's source in place of “Any source”."
	case protection.Unavailable:
		found.Title = "The check is not required"
		found.Message = fmt.Sprintf("%s is not required on %s, and GitHub offers this repository no rulesets.", name, branch)
		found.Remedy = "Require it under Settings → Branches. A private repository on GitHub's free plan cannot require any check."
	default:
		found.Title, found.Remedy, found.NeedsRuleset = "The check is not required", addRuleset, true
		found.Message = fmt.Sprintf("%s is not required on %s, so a shut gate stops no merge.", name, branch)
	}
	return found
}

// ruleAmong finds how the required checks name Madebook's, with the other App's id for PinnedElsewhere.
func (s *Service) ruleAmong(checks []githost.RequiredCheck) (rule Rule, otherApp int64) {
	rule = NotRequired
	for _, check := range checks {
		switch {
		case check.Name != s.settings.CheckName:
		case check.App == s.settings.AppID:
			rule = Pinned
		case check.App != 0:
			return PinnedElsewhere, check.App
		case rule == NotRequired:
			rule = NotPinned
		}
	}
	return rule, 0
}
