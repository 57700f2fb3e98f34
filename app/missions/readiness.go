package missions

import (
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

// ClaimNote goes with every answer to a claim of completion.
const ClaimNote = "Implementation is your claim. The evidence gate, the pull request and a person decide whether the mission is complete."

// Readiness is a mission's gate as an agent is told it.
type Readiness struct {
	// Verdict is the one frozen at the merge, once there is one.
	Verdict *gate.Verdict
	// Headline says what holds the merge, or held it.
	Headline string
	// Unknown is set when too little has been read from GitHub. Nothing is then satisfied or ready.
	Unknown bool
	// StillRequired are neither satisfied nor provisional, and OwnWord provisional. Neither holds a preview.
	StillRequired, OwnWord []gate.Requirement
	// Satisfied is set when nothing is still required, and Passes when the check does.
	Satisfied, Passes bool
	// Ready is Satisfied, with no blocker and nothing resting on the agent's word.
	Ready bool
}

// Readiness sums up the view's gate.
func (v *View) Readiness() Readiness {
	r := Readiness{Verdict: v.Verdict, Headline: v.Headline, Unknown: !v.Known(), Passes: v.Passes}
	r.StillRequired = r.Verdict.Enforced(gate.StateMissing, gate.StatePending, gate.StateFailed)
	r.OwnWord = r.Verdict.Enforced(gate.StateProvisional)
	r.Satisfied = !r.Unknown && len(r.StillRequired) == 0
	// Until the branch is pushed, nobody knows which policies its change fires.
	r.Ready = r.Satisfied && len(r.OwnWord) == 0 && !r.Verdict.Blocked() && v.Mission.Commit != ""
	return r
}

// Steps says what is left to do on the mission, and who must do it.
func (v *View) Steps() []report.Step {
	progress := v.Case.Progress(v.Check, v.Passes)
	progress.Unread, progress.Ended = !v.Known(), v.Summary.State.Ended()
	return report.MissionSteps(progress, v.Verdict)
}

// Turn says who must act next.
func (v *View) Turn() report.Actor { return report.First(v.Steps()).Actor }
