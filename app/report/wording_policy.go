package report

import "github.com/madebook/madebook/gate"

const (
	blocksWhileItHolds = "The policy “<name>” blocks this change for as long as its conditions hold."
	repairAlone        = "Open a pull request that changes only that file and repairs it."
)

var policyWordings = wordings{
	gate.RequiredByPolicy:       {text: "<name> requires <asked>."},
	gate.RequiredByContract:     {text: "The mission contract requires <asked>."},
	gate.RequiredByRisk:         {text: "The <name> risk band requires <asked>."},
	gate.RequiredByGuardedPath:  {text: "A change to <first>, which is guarded, requires <asked>."},
	gate.RequiredByUnlistedPath: {text: "A change with unlisted files, which may be guarded, requires <asked>."},

	gate.BlockedByPolicy: {text: "<cause>", remedy: blocksWhileItHolds, actor: Person},
	// A blocker in preview gets no next step, so the sentence itself names the policy.
	gate.BlockedByPreview: {
		text: "The policy “<name>” would block this change: <cause>", remedy: blocksWhileItHolds, actor: Person,
	},
	gate.ChangeBreaksPolicy: {
		text:   "This change would leave the policy file invalid.",
		remedy: "Correct the lines named; madebook validate checks the file before you push.", actor: Author,
	},
	gate.RepositoryPolicyInvalid: {
		text:   "The policy file on the default branch is invalid.",
		remedy: repairAlone + " It needs a human review.", actor: Person,
	},
	gate.OrganisationPolicyInvalid: {
		text:   "The organisation's policy file on the default branch is invalid.",
		remedy: repairAlone + " It needs a human review.", actor: Person,
	},
	gate.CodeOwnersUnusable: {text: "On the base branch, <cause>", remedy: repairAlone, actor: Person},
	gate.CodeOwnersTooLarge: {text: "CODEOWNERS is 3 MB or more, so GitHub ignores it. Shorten it."},
	gate.CodeOwnersLineMalformed: {
		text: "CODEOWNERS line <count> is malformed, so it is skipped. Write a pattern without ! or [ ], " +
			"then owners with only spaces between them.",
	},
	gate.CodeOwnersEmpty:   {text: "CODEOWNERS names no owner."},
	gate.CodeOwnersNotText: {text: "CODEOWNERS is not UTF-8 text. Save it as UTF-8."},

	gate.ContractMalformed: {
		text:   "The contract in <name> is malformed at line <count>.",
		remedy: "Correct the madebook block, or take it out.", actor: Author,
	},
	gate.ContractIsPrivate: {
		text:   "This public pull request closes a private issue, whose contract cannot be applied without showing it.",
		remedy: "Move the madebook block from that issue to the pull request's body.", actor: Person,
	},
	gate.IssueHidden: {
		text: "This pull request closes an issue that Madebook may not read, and that may hold a contract.",
		remedy: "Mention the issue without a closing keyword, " +
			"or have the App installed on its repository and press Re-check.",
		actor: Author,
	},
	gate.ContractNotVouched: {text: "There is a contract, but no person with write access wrote it."},
	gate.ScopeBroken: {
		text: "The contract from <name> limits the change to <patterns>, but <cause>.",
		remedy: "Take those changes out, " +
			"or have someone with write access remove the clause from the contract in Madebook.",
		actor: Author,
	},
	gate.ScopeUnreadable:  {text: "that scope cannot be read: <cause>"},
	gate.OutsideScope:     {text: "it touches <names>"},
	gate.ScopeUncheckable: {text: "GitHub does not list all the files that it touches"},

	gate.FilesUnlisted: {text: "GitHub lists only the first 3,000 changed files, so every policy about paths applies."},
	gate.CommitsUnlisted: {
		text: "GitHub has not listed every commit (it stops at 250), so every policy about authors and agents applies.",
	},
	gate.OrganisationPolicyOutOfSight: {
		text: "Madebook can no longer see <name>, so the organisation's policy still applies as it was last read there. " +
			"To change or end it, let the App see a repository of that name, with a new madebook.yml or with none.",
	},
	gate.PermissionDenied: {
		text:   "Madebook lacks the permission <name>: read, so it cannot see all the evidence.",
		remedy: "An owner of the account must grant it in the app's installation settings.", actor: Person,
	},
}
