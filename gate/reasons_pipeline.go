package gate

// Why a job that passed does not prove what it is for.
const (
	StepSkipped      ReasonCode = "step_skipped"
	StepMayFail      ReasonCode = "step_may_fail"
	FailureSwallowed ReasonCode = "failure_swallowed"
	TestsSwitchedOff ReasonCode = "tests_switched_off"
	RunsOtherCode    ReasonCode = "runs_other_code"
	StepsNotShown    ReasonCode = "steps_not_shown"
)

// Why a job is not counted.
const (
	AllowedToFail   ReasonCode = "allowed_to_fail"
	StepsNotRead    ReasonCode = "steps_not_read"
	ReportOfNoTests ReasonCode = "report_of_no_tests"
)

// What the CI definitions say of a requirement, or of the whole change.
const (
	WorkflowDue    ReasonCode = "workflow_due"
	WorkflowNotDue ReasonCode = "workflow_not_due"
	NoJobCanMeet   ReasonCode = "no_job_can_meet"
	JobTakenAway   ReasonCode = "job_taken_away"
	NoCIDue        ReasonCode = "no_ci_due"
	NoUnitTestsRan ReasonCode = "no_unit_tests_ran"
)
