package missions

import (
	"slices"
	"strings"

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

// NextStep is one sentence that tells the mission's agent what to do now. It may hold users' words.
func (v *View) NextStep() string {
	r := v.Readiness()
	failed := slices.DeleteFunc(slices.Clone(r.StillRequired), func(each gate.Requirement) bool { return !needsFixing(&each) })
	unproven := slices.DeleteFunc(r.Verdict.Enforced(gate.StateMissing), func(each gate.Requirement) bool { return !reportable(&each) })
	rest := phrases(slices.Concat(r.StillRequired, r.OwnWord))
	switch {
	case v.Summary.State.Ended():
		return "Nothing is left to do: the mission has ended."
	case r.Unknown:
		return "Ask again in a few seconds: Madebook has not yet been able to read this commit from GitHub."
	case r.Passes && v.Case.Facts.Pull.Draft:
		return "Mark the pull request ready for review: its check passes."
	case r.Passes:
		return "Nothing is left for you to do: the check passes, and a person can merge the pull request."
	case r.Verdict.Blocked():
		gist, _, _ := strings.Cut(report.Plain(r.Verdict.EnforcedBlockers()[0].Message), ". ")
		return "Resolve what evidence_gate.blockers lists, starting with: " + strings.TrimSuffix(gist, ".") + "."
	case len(failed) > 0:
		return "Fix what failed (" + phrases(failed) + "), then push again."
	case len(unproven) > 0 && v.Mission.Number == 0:
		return "Run " + phrases(unproven) + " and report how that ends, then open the pull request."
	case len(unproven) > 0:
		return "Run " + phrases(unproven) + " and report how that ends; the check passes only when CI and people have supplied " + rest + "."
	case v.Mission.Commit == "":
		return "Push the branch and open the pull request: the rest must come from CI and people."
	case v.Mission.Number == 0 && rest == "":
		return "Open the pull request: nothing else is required."
	case v.Mission.Number == 0:
		return "Open the pull request: the rest must come from CI and people (" + rest + ")."
	case rest == "":
		return "Wait for the check: this pull request's own evidence is complete."
	default:
		return "Keep the pull request open and wait: the rest must come from CI and people (" + rest + ")."
	}
}

// needsFixing is set where the requirement failed, or the agent itself has reported a failure.
func needsFixing(requirement *gate.Requirement) bool {
	reportedFailure := requirement.State == gate.StateMissing && requirement.IsCI() && hasRecord(requirement, gate.Failed)
	return requirement.State == gate.StateFailed || reportedFailure
}

// reportable is set where the agent can still do the work itself, and has not said that it tried.
func reportable(requirement *gate.Requirement) bool {
	return requirement.Need == gate.NeedKind && requirement.IsCI() && !hasRecord(requirement, gate.Unavailable)
}

func hasRecord(requirement *gate.Requirement, status gate.Status) bool {
	return slices.ContainsFunc(requirement.Evidence, func(record gate.Evidence) bool { return record.Status == status })
}

func phrases(requirements []gate.Requirement) string {
	names := make([]string, len(requirements))
	for i := range requirements {
		names[i] = report.Plain(requirements[i].Phrase())
	}
	return report.Enumerate(names, len(names))
}
