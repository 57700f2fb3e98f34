package report

import (
	"slices"

	"github.com/madebook/madebook/gate"
)

// Urgencies order the attention queue, highest first.
const (
	urgencyIntervene = 80
	urgencyReview    = 55
	urgencyInform    = 35
)

// Attention says what, if anything, a mission in this state needs from a person.
func Attention(state gate.MissionState, verdict *gate.Verdict) gate.Attention {
	if state.Ended() {
		return gate.Attention{}
	}
	if body := invalidWork(verdict); body != "" {
		return gate.Attention{Type: gate.InvalidWork, Disposition: gate.Intervene, Urgency: urgencyIntervene, Body: body}
	}
	missing := verdict.Enforced(gate.StateMissing, gate.StateProvisional)
	awaits := func(supplier gate.Supplier) bool {
		return slices.ContainsFunc(missing, func(r gate.Requirement) bool { return r.Supplier() == supplier })
	}
	item := gate.Attention{Type: gate.EvidenceMissing, Disposition: gate.Review, Urgency: urgencyReview}
	switch {
	case state == gate.Implementing:
		return gate.Attention{}
	case state == gate.ReadyToShip:
		item.Type, item.Body = gate.ReadyForShip, "The contract holds and the gate is met. It is ready to ship."
	case awaits(gate.ByReviewers):
		item.Body = "A review requirement is satisfied only by evidence a person attests. Record yours on the mission."
	case awaits(gate.ByWriters):
		item.Body = "It needs a contract whose author is a person with write access."
	case len(verdict.Enforced(gate.StateMissing, gate.StateProvisional, gate.StatePending, gate.StateFailed)) > 0:
		item.Disposition, item.Urgency = gate.Inform, urgencyInform
		item.Body = "This is not blocked on you — it is blocked on proof. " +
			"It will not reach Ready to ship until something demonstrates it works."
	default:
		return gate.Attention{}
	}
	return item
}

func invalidWork(verdict *gate.Verdict) string {
	if verdict.Waiver != nil {
		return ""
	}
	for _, blocker := range verdict.Blockers {
		if blocker.Type == gate.BrokenContract || blocker.Type == gate.UnprovenStage {
			return Say(blocker.Reason)
		}
	}
	if len(verdict.Contradictions) > 0 {
		first := verdict.Contradictions[0]
		return "The agent reported a pass for " + first.Claim.Kind.Phrase() +
			", and CI saw " + first.Seen.Label + " fail on the same commit."
	}
	return ""
}
