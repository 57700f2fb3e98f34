package gate

// Why something is required.
const (
	RequiredByPolicy       ReasonCode = "required_by_policy"
	RequiredByContract     ReasonCode = "required_by_contract"
	RequiredByRisk         ReasonCode = "required_by_risk"
	RequiredByGuardedPath  ReasonCode = "required_by_guarded_path"
	RequiredByUnlistedPath ReasonCode = "required_by_unlisted_path"
)

// Why a policy, or a file that it depends on, blocks.
const (
	BlockedByPolicy           ReasonCode = "blocked_by_policy"
	BlockedByPreview          ReasonCode = "blocked_by_preview"
	ChangeBreaksPolicy        ReasonCode = "change_breaks_policy"
	RepositoryPolicyInvalid   ReasonCode = "repository_policy_invalid"
	OrganisationPolicyInvalid ReasonCode = "organisation_policy_invalid"
	CodeOwnersUnusable        ReasonCode = "codeowners_unusable"
	CodeOwnersTooLarge        ReasonCode = "codeowners_too_large"
	CodeOwnersNotText         ReasonCode = "codeowners_not_text"
)

// What is wrong with a CODEOWNERS file that is still used.
const (
	CodeOwnersLineMalformed ReasonCode = "codeowners_line_malformed"
	CodeOwnersEmpty         ReasonCode = "codeowners_empty"
)

// What is wrong with a contract.
const (
	ContractMalformed  ReasonCode = "contract_malformed"
	ContractIsPrivate  ReasonCode = "contract_is_private"
	IssueHidden        ReasonCode = "issue_hidden"
	ContractNotVouched ReasonCode = "contract_not_vouched"
	ScopeBroken        ReasonCode = "scope_broken"
	ScopeUnreadable    ReasonCode = "scope_unreadable"
	OutsideScope       ReasonCode = "outside_scope"
	ScopeUncheckable   ReasonCode = "scope_uncheckable"
)

// What GitHub capped or withheld.
const (
	FilesUnlisted                ReasonCode = "files_unlisted"
	CommitsUnlisted              ReasonCode = "commits_unlisted"
	OrganisationPolicyOutOfSight ReasonCode = "organisation_policy_out_of_sight"
	PermissionDenied             ReasonCode = "permission_denied"
)
