package report

import "github.com/madebook/madebook/gate"

var exemptionWordings = wordings{
	gate.Exempted:        {text: "“<name>” does not apply, because <cause>."},
	gate.ExemptedByLabel: {text: "“<name>” does not apply, because <cause>. <people> put on the label <first>."},
	gate.NearlyExempt:    {text: "This change narrowly misses an exemption from “<name>”: <cause>"},
	gate.KeyDoesNotHold:  {text: "that also needs that <name>."},
	gate.KeyUncertain:    {text: "Madebook cannot be sure that <name>."},
	gate.ChangesOthers:   {text: "it also changes <names>."},
	gate.CommitByOther:   {text: "commit <commit> is not by <people>."},
	gate.BranchUpdated: {
		text: "commit <commit> was made with “Update branch”, and so is not by <people>. " +
			"Have its author rebase the branch instead.",
	},
	gate.BotUnproven: {text: "commit <commit> names a bot as its author, " +
		"and has no verified signature by that bot or by GitHub."},

	gate.PolicyOverridden: {text: "<people> overrode the policy “<name>” for this commit, and gave this reason: <cause>"},
	gate.CommandRefused:   {text: "The override that <name> asked for in a review was refused. <cause>"},
	gate.ReasonMissing:    {text: "An override needs a reason: write /madebook override REASON."},
	gate.ReasonTooLong:    {text: "The reason is longer than <count> characters."},
	gate.NothingToOverride: {
		text:   "Nothing that they can override was holding the gate.",
		toThem: "Nothing that you can override is holding the gate.",
	},
	gate.CommandOutOfDate: {text: "It may have been given before the last push, change of base or reopening. " +
		"Submit a new review."},
	gate.CommandNotConfirmed: {text: "GitHub does not show that review among the newest. Submit a new one."},

	gate.KeptForSameDiff: {text: "Given on <commit>, and kept where the policy says until: diff_changes. " +
		"The diff is the same."},
	gate.KeptForSamePaths: {
		text: "Given on <commit>, and kept where the policy says until: paths_change. " +
			"The change to those paths is the same.",
	},
}

const organisationFile = "the organisation's madebook.yml"

var layerWordings = wordings{
	gate.PolicyInPreview: {text: "The policy is in preview for this repository."},
	gate.BaseUnprotected: {text: "The base branch <name> is neither the default branch nor protected."},

	gate.SettingIgnored: {
		text: "This repository's <name> is ignored, because " + organisationFile +
			" has requirements here and keeps that setting " +
			"to itself. Set it in that file, or list <name> in its repositories_may_set.",
	},
	gate.KindsAreOwn: {
		text: "This repository's checks.kinds are ignored for the requirements of " + organisationFile + ". " +
			"Put the rule in that file, or list checks.kinds in its repositories_may_set.",
	},
	gate.UnguardingIgnored: {
		text: "This repository's guarded_paths cannot unguard a path, because " + organisationFile +
			" has requirements here. " +
			"Put the ! pattern in that file.",
	},
	gate.PreviewOverruled: {
		text: "The policy says mode: preview, but the base branch requires this check, so Madebook enforces the policy. " +
			"For a preview, first stop requiring the check.",
	},
	gate.BuiltInWhilePreviewed: {
		text: "The organisation's policy is in preview here, but the base branch requires this check, " +
			"so Madebook enforces the " +
			"built-in policy. Add this repository to the organisation's enforce_in, or stop requiring the check.",
	},
}

// repairByAdmin goes with anything that a policy may have made impossible.
const repairByAdmin = "A pull request that changes only that file, to lift this, can merge on an admin's review."

var policyEditWordings = wordings{
	gate.RequiredForRepair: {text: "A change that repairs the policy requires an admin's review."},
	gate.RepairedRequirement: {text: "The policy asks for <name>, which cannot be had. " +
		"This change repairs that, so it is not held to it."},
	gate.RepairedBlock: {text: "The policy “<name>” blocks this change. " +
		"The change lifts that block, so it is not held by it."},
	gate.PolicyGoesFirst: {
		text: "This change drops it from the policy, but the policy on the default branch applies until it is merged.",
	},
	gate.ChangeNamesNobody: {
		text:   "This change would have the policy name a team or an account that Madebook cannot find.",
		remedy: "Correct the names on those lines. For a new team, create it first.", actor: Author,
	},
	gate.ChangeStartsPreview: {
		text: "This change would put the policy in preview, but <name> requires this check.",
		remedy: "First have an admin stop requiring the check on <name>, then press Re-check. " +
			"To try out one rule, give that policy preview: true instead.",
		actor: Person,
	},
	gate.OnceMerged: {text: "Once this change is merged: <cause>"},
}

// policyFirstStep gives the order for a change that drops or renames a job together with its line in the policy.
func policyFirstStep(requirement *gate.Requirement) Step {
	text := "Change the policy first, in a pull request of its own, " +
		"so that it no longer needs " + shortPhrase(requirement) + "."
	if requirement.Need == gate.NeedCheck {
		text += " For a job that is being renamed, use a pattern that matches both names."
	}
	return authorStep(text + " Once it is merged, this change can follow.")
}

// kindsFile names the file whose checks.kinds can make a job count for a requirement.
func kindsFile(requirement *gate.Requirement) string {
	if requirement.KindsSetBy == gate.Organisation {
		return "checks.kinds of " + organisationFile
	}
	return "the policy's checks.kinds"
}
