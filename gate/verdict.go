package gate

import (
	"slices"
	"time"
)

// Outcome is the state of the check. The values are GitHub's own.
type Outcome string

// The outcomes. Only Success lets a merge through.
const (
	InProgress     Outcome = "in_progress"
	ActionRequired Outcome = "action_required"
	Failure        Outcome = "failure"
	Success        Outcome = "success"
)

// State is how far a requirement is met.
type State string

// The states.
const (
	StateFailed      State = "failed"
	StatePending     State = "pending"
	StateSatisfied   State = "satisfied"
	StateProvisional State = "provisional"
	StateMissing     State = "missing"
)

// Requirement is one thing that a change must show, with how far it does.
type Requirement struct {
	Need Need `json:"need"`
	// Kind is Build for checks required by name, HumanReview for code owners, and empty for a mission.
	Kind Kind `json:"kind,omitempty"`
	// Check is the pattern of a NeedCheck or a NeedWorkflow.
	Check string `json:"check,omitempty"`
	// From and Count say whose reviews, and how many. An empty From is anyone independent.
	From  []Principal `json:"from,omitempty"`
	Count int         `json:"count,omitempty"`
	// Permission, Until and Request are a review's keys of those names in the policy.
	Permission Role  `json:"permission,omitempty"`
	Until      Until `json:"until,omitempty"`
	Request    bool  `json:"request,omitempty"`
	// AnyOf, if set, lists alternatives that stand in place of the fields above.
	AnyOf []ReviewOption `json:"any_of,omitempty"`
	// Watched are the paths that end an approval under UntilPathsChange.
	Watched []*PathSet `json:"-"`
	// Paths are the changed files that From owns, for a NeedCodeOwners.
	Paths []string `json:"paths,omitempty"`
	// Origins say why it is required: one for each policy, clause or risk band that asks for it.
	Origins []*Reason `json:"origins"`
	// Preview is set when only policies in preview ask for it.
	Preview bool `json:"preview,omitempty"`
	// OfOrganisation is set when the organisation's file asks for it, and OfRepository when anything else does.
	OfOrganisation bool `json:"-"`
	OfRepository   bool `json:"-"`
	// KindsSetBy is Organisation where the repository's checks.kinds cannot meet it.
	KindsSetBy Layer `json:"-"`
	// onlyIfFailed marks a merge group's requirement that is dropped unless it fails.
	onlyIfFailed bool
	// PullRequest is the member that asks for it, in a merge group's verdict.
	PullRequest int `json:"pull_request,omitempty"`

	State State `json:"state"`
	// Evidence holds the counted records that bear on it, the ones that decide the state first.
	Evidence []Evidence `json:"evidence,omitempty"`
	// Unmeetable is set when the CI definitions show that no job will meet it.
	Unmeetable bool `json:"unmeetable,omitempty"`
	// Note explains a state that the evidence alone does not.
	Note Explanation `json:"note,omitempty"`
}

// BlockerType is why a blocker shuts the gate.
type BlockerType string

// The types of blocker.
const (
	ChangesRequested  BlockerType = "changes_requested"
	PolicyBlock       BlockerType = "policy_block"
	BrokenContract    BlockerType = "broken_contract"
	UnprovenStage     BlockerType = "unproven_stage"
	InvalidPolicy     BlockerType = "invalid_policy"
	MissingPermission BlockerType = "missing_permission"
	// QueuedPullRequest is a member of a merge group whose own gate is shut.
	QueuedPullRequest BlockerType = "queued_pull_request"
)

// Blocker shuts the gate whatever the requirements say.
type Blocker struct {
	Type   BlockerType `json:"type"`
	Reason *Reason     `json:"message"`
	// FrozenRemedy is set only in a stored verdict. In a live one the remedy follows from the reason.
	FrozenRemedy string    `json:"remedy,omitempty"`
	Problems     []Problem `json:"problems,omitempty"`
	// InChange is set when Problems point into files as this change leaves them.
	InChange bool `json:"in_change,omitempty"`
	Preview  bool `json:"preview,omitempty"`
}

// Contradiction is an agent's claim of a pass that CI saw fail on the same commit.
// Once a push or a later report has replaced the claim, its standing is Superseded.
type Contradiction struct {
	Claim Evidence `json:"claim"`
	Seen  Evidence `json:"seen"`
}

// Waiver is a person's override of the whole gate, for one commit.
type Waiver struct {
	By     Account   `json:"by"`
	Reason string    `json:"reason"`
	Commit SHA       `json:"commit"`
	At     time.Time `json:"at"`
}

// Verdict is the gate of one change, with its reasons. The zero Verdict blocks.
// Its JSON is the stored format of a merge record; the API has types of its own.
type Verdict struct {
	Outcome      Outcome       `json:"outcome"`
	Requirements []Requirement `json:"requirements"`
	Blockers     []Blocker     `json:"blockers,omitempty"`
	Band         Band          `json:"band,omitempty"`
	// Evidence holds every record on the commit, counted or not, and the pull request's reviews.
	Evidence       []Evidence      `json:"evidence,omitempty"`
	Contradictions []Contradiction `json:"contradictions,omitempty"`
	// Tests is set when the change weakens its tests, whatever the policy makes of that.
	Tests *TestChanges `json:"tests,omitempty"`
	// Exemptions are what policies would have asked of the change, and did not.
	Exemptions []Exemption `json:"exemptions,omitempty"`
	// Overridable lists the policies that apply and have an override of their own.
	Overridable []Overridable `json:"-"`
	// Waiver, when set, is why the Outcome is Success.
	Waiver *Waiver `json:"waiver,omitempty"`
	// Workflows are those that open CI requirements wait for, or that failed to start.
	Workflows []Workflow `json:"workflows,omitempty"`
	Stall     Stall      `json:"stall,omitempty"`
	// AwaitsCI is set while CI may still meet an open requirement, also where something else has failed the gate.
	AwaitsCI bool `json:"-"`
	// Notes are about the verdict as a whole, such as facts that GitHub capped or withheld.
	Notes []*Reason `json:"notes,omitempty"`
	// RecheckAt is when time alone will change the verdict; zero if it will not.
	RecheckAt time.Time `json:"-"`

	// repair is set for a change that only edits the policy, and that an admin has approved.
	repair *PolicyEdit
}

// Passes reports whether the change may merge.
func (v *Verdict) Passes() bool { return v.Outcome == Success }

// Enforced lists the requirements that are in one of the states and not in preview.
func (v *Verdict) Enforced(states ...State) []Requirement {
	var found []Requirement
	for _, requirement := range v.Requirements {
		if !requirement.Preview && slices.Contains(states, requirement.State) {
			found = append(found, requirement)
		}
	}
	return found
}

// EnforcedBlockers lists the blockers that are not in preview.
func (v *Verdict) EnforcedBlockers() []Blocker {
	return slices.DeleteFunc(slices.Clone(v.Blockers), func(blocker Blocker) bool { return blocker.Preview })
}

// Blocked reports whether an enforced blocker shuts the gate.
func (v *Verdict) Blocked() bool { return len(v.EnforcedBlockers()) > 0 }
