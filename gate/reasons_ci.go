package gate

// Why a record's status is not the one that it claims.
const (
	// NoEvidence is a pass with no work behind it. Clients of the API match on its value.
	NoEvidence         ReasonCode = "no_evidence"
	CountsShowFailures ReasonCode = "counts_show_failures"
	// A job that its workflow run never got to is partial, and yet fails what it would have proved.
	SkippedAfterFailure      ReasonCode = "skipped_after_failure"
	SkippedAfterCancellation ReasonCode = "skipped_after_cancellation"
)

// Why work could not be done.
const (
	NoReasonGiven ReasonCode = "no_reason_given"
	EndedAs       ReasonCode = "ended_as"
)

// Why a check is only a report, and not CI's word.
const (
	UnknownPoster       ReasonCode = "unknown_poster"
	PostedByAgent       ReasonCode = "posted_by_agent"
	PostedByAuthor      ReasonCode = "posted_by_author"
	IssuerNotListed     ReasonCode = "issuer_not_listed"
	StatusFromUnknownCI ReasonCode = "status_from_unknown_ci"
	// AppGivesNoKind leaves the check observed, as a build.
	AppGivesNoKind ReasonCode = "app_gives_no_kind"
	// CouldBeListed wraps one of the others, where listing the issuer in the policy would help.
	CouldBeListed ReasonCode = "could_be_listed"
)

// Details of a job or a workflow run.
const (
	OtherJobFailed         ReasonCode = "other_job_failed"
	WorkflowAwaitsApproval ReasonCode = "workflow_awaits_approval"
	WorkflowFailedToStart  ReasonCode = "workflow_failed_to_start"
	RunDeleted             ReasonCode = "run_deleted"
)

// Why a check or a report is not counted.
const (
	IgnoredByPolicy   ReasonCode = "ignored_by_policy"
	CancelledForTwin  ReasonCode = "cancelled_for_twin"
	RunNotAboutChange ReasonCode = "run_not_about_change"
	RunCannotProve    ReasonCode = "run_cannot_prove"
	ReportOfRunAside  ReasonCode = "report_of_run_aside"
	PassDeleted       ReasonCode = "pass_deleted"
	WorkflowRefused   ReasonCode = "workflow_refused"
	ReviewReported    ReasonCode = "review_reported"
	CommitNotPushed   ReasonCode = "commit_not_pushed"
)

// Why a CI requirement is not met yet.
const (
	WorkflowUnfinished ReasonCode = "workflow_unfinished"
	OnlyBuildsPassed   ReasonCode = "only_builds_passed"
	CIMayYetStart      ReasonCode = "ci_may_yet_start"
	AppIsNotTheJob     ReasonCode = "app_is_not_the_job"
)

// Why a completion event blocks.
const (
	StageFailed   ReasonCode = "stage_failed"
	StageUnproven ReasonCode = "stage_unproven"
)

// How a pull request bears on its merge group.
const (
	MemberRunning    ReasonCode = "member_running"
	MemberShut       ReasonCode = "member_shut"
	MemberOverridden ReasonCode = "member_overridden"
)
