package gate

import ()

// Why somebody may not sign, override or edit a contract.
const (
	AccountDeleted       ReasonCode = "account_deleted"
	AccountIsBot         ReasonCode = "account_is_bot"
	AccountIsAgent       ReasonCode = "account_is_agent"
	NoWriteAccess        ReasonCode = "no_write_access"
	OpenedPullRequest    ReasonCode = "opened_pull_request"
	WroteCommit          ReasonCode = "wrote_commit"
	PushedCommit         ReasonCode = "pushed_commit"
	CommitListStale      ReasonCode = "commit_list_stale"
	DirectedAgent        ReasonCode = "directed_agent"
	TooManyCommits       ReasonCode = "too_many_commits"
	SecurityNeedsAdmin   ReasonCode = "security_needs_admin"
	SecurityNeedsListed  ReasonCode = "security_needs_listed"
	NobodyMayOverride    ReasonCode = "nobody_may_override"
	OverrideNeedsListed  ReasonCode = "override_needs_listed"
	AuthorMayNotOverride ReasonCode = "author_may_not_override"
)

// What became of an approval or an attestation.
const (
	ReviewDismissed        ReasonCode = "review_dismissed"
	LaterRequestedChanges  ReasonCode = "later_requested_changes"
	LaterReviewDismissed   ReasonCode = "later_review_dismissed"
	LaterObjected          ReasonCode = "later_objected"
	ReviewedAgain          ReasonCode = "reviewed_again"
	AttestedAgain          ReasonCode = "attested_again"
	AttestationWithdrawn   ReasonCode = "attestation_withdrawn"
	RestoredFromBackup     ReasonCode = "restored_from_backup"
	GivenBeforePush        ReasonCode = "given_before_push"
	PerhapsGivenBeforePush ReasonCode = "perhaps_given_before_push"
	BaseChanged            ReasonCode = "base_changed"
	ReviewUnconfirmed      ReasonCode = "review_unconfirmed"
	CarriedOver            ReasonCode = "carried_over"
)

// Why a review requirement is not met.
const (
	TooFewSigned            ReasonCode = "too_few_signed"
	SignerNotAsked          ReasonCode = "signer_not_asked"
	TooFewCanSign           ReasonCode = "too_few_can_sign"
	CannotApprove           ReasonCode = "cannot_approve"
	OwnerIsAddress          ReasonCode = "owner_is_address"
	NoSecurityReviewers     ReasonCode = "no_security_reviewers"
	MustAlsoBeSecurity      ReasonCode = "must_also_be_security"
	UnusableTeamInPolicy    ReasonCode = "unusable_team_in_policy"
	AnyReviewerStandsIn     ReasonCode = "any_reviewer_stands_in"
	NoOwnerCanApprove       ReasonCode = "no_owner_can_approve"
	OwnerMayBeMissing       ReasonCode = "owner_may_be_missing"
	ChangesRequestedHere    ReasonCode = "changes_requested_here"
	ChangesRequestedEarlier ReasonCode = "changes_requested_before_push"
)

// StillListedInTeam is the note on a removal from a team that GitHub announced, and that its reads do not show.
const StillListedInTeam ReasonCode = "still_listed_in_team"
