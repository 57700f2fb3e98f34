package report

import (
	"slices"

	"github.com/madebook/madebook/gate"
)

// Urgencies order the attention queue, highest first.
const (
	urgencyHelp      = 90
	urgencyIntervene = 80
	urgencyReview    = 55
	urgencyInform    = 35
)

// attentionRule is one reason to be in the attention queue. Its body is empty where it does not apply.
type attentionRule struct {
	kind        gate.AttentionType
	disposition gate.Disposition
	urgency     int
	// early is set for what is raised even while the mission is being implemented.
	early bool
	body  func(Progress, *gate.Verdict) string
}

// attentionRules are tried in order, and the first that applies makes the item.
var attentionRules = []attentionRule{
	{gate.HelpWanted, gate.Intervene, urgencyHelp, true, func(p Progress, _ *gate.Verdict) string { return Say(p.Help) }},
	{gate.InvalidWork, gate.Intervene, urgencyIntervene, true, invalidWork},
	{gate.CannotPass, gate.Intervene, urgencyIntervene, true, cannotPass},
	{gate.QueueFailed, gate.Review, urgencyReview, false, queueFailure},
	{gate.ReadyForShip, gate.Review, urgencyReview, false, readyToShip},
	{gate.Blocked, gate.Review, urgencyReview, false, heldByAnother},
	{gate.Blocked, gate.Review, urgencyReview, false, blockedOn(Person)},
	{gate.EvidenceMissing, gate.Review, urgencyReview, false, stalledOnPerson},
	{gate.EvidenceMissing, gate.Review, urgencyReview, false, awaits(gate.ByReviewers,
		"A review requirement is satisfied only by evidence a person attests. Record yours on the mission.")},
	{gate.EvidenceMissing, gate.Review, urgencyReview, false, awaits(gate.ByWriters,
		"It needs a contract whose author is a person with write access.")},
	{gate.Blocked, gate.Inform, urgencyInform, false, blockedOn(Author)},
	{gate.EvidenceMissing, gate.Inform, urgencyInform, false, lacksProof},
}

// Attention says what, if anything, a mission in this state needs from a person.
func Attention(state gate.MissionState, progress Progress, verdict *gate.Verdict) gate.Attention {
	for _, rule := range attentionRules {
		tooEarly := state == gate.Implementing && !rule.early
		if state.Ended() || tooEarly {
			continue
		}
		body := rule.body(progress, verdict)
		if body == "" {
			continue
		}
		if progress.Preview {
			body = "Preview, not enforced. " + body
		}
		return gate.Attention{Type: rule.kind, Disposition: rule.disposition, Urgency: rule.urgency, Body: body,
			Preview: progress.Preview}
	}
	return gate.Attention{}
}

func invalidWork(_ Progress, verdict *gate.Verdict) string {
	if verdict.Waiver != nil {
		return ""
	}
	for _, blocker := range verdict.Blockers {
		if blocker.Type == gate.BrokenContract || blocker.Type == gate.UnprovenStage {
			return Say(blocker.Reason)
		}
	}
	for _, found := range verdict.Contradictions {
		if found.Claim.Standing == gate.Current {
			return "The agent reported a pass for " + found.Claim.Kind.Phrase() + ", and CI saw " + found.Seen.Label +
				" fail on the same commit."
		}
	}
	return ""
}

// cannotPass finds what neither the author nor a reviewer can put right: the policy, a team or the App's permissions.
func cannotPass(progress Progress, verdict *gate.Verdict) string {
	if !progress.Opened || verdict.Passes() {
		return ""
	}
	for _, blocker := range verdict.EnforcedBlockers() {
		meant := blocker.Type == gate.ChangesRequested || blocker.Type == gate.PolicyBlock
		if step := blockerStep(blocker); step.Actor == Person && !meant {
			return step.Sentence()
		}
	}
	for _, requirement := range verdict.Enforced(gate.StateFailed) {
		if requirement.IsReview() {
			step, _ := reviewStep(&requirement)
			return step
		}
	}
	for _, requirement := range verdict.Enforced(gate.StateMissing) {
		if slices.ContainsFunc(requirement.Note, func(why *gate.Reason) bool { return why.Is(gate.TooFewCanSign) }) {
			return afterNote(&requirement, "Give those who are asked for "+shortPhrase(&requirement)+
				" write access, or name others in the policy or in CODEOWNERS.")
		}
	}
	return ""
}

func readyToShip(progress Progress, _ *gate.Verdict) string {
	if !progress.CheckPasses || progress.Queued {
		return ""
	}
	return "The contract holds and the gate is met. It is ready to ship."
}

func blockedOn(actor Actor) func(Progress, *gate.Verdict) string {
	return func(_ Progress, verdict *gate.Verdict) string {
		if verdict.Passes() {
			return ""
		}
		return firstBy(actor, blockerSteps(verdict))
	}
}

func stalledOnPerson(progress Progress, verdict *gate.Verdict) string {
	if !progress.Opened || verdict.Passes() {
		return ""
	}
	return firstBy(Person, stallSteps(verdict))
}

func firstBy(actor Actor, steps []Step) string {
	if at := slices.IndexFunc(steps, func(step Step) bool { return step.Actor == actor }); at >= 0 {
		return steps[at].Sentence()
	}
	return ""
}

func awaits(supplier gate.Supplier, body string) func(Progress, *gate.Verdict) string {
	return func(_ Progress, verdict *gate.Verdict) string {
		missing := verdict.Enforced(gate.StateMissing, gate.StateProvisional)
		if !verdict.Passes() && slices.ContainsFunc(missing,
			func(r gate.Requirement) bool { return r.Supplier() == supplier }) {
			return body
		}
		return ""
	}
}

func lacksProof(_ Progress, verdict *gate.Verdict) string {
	if verdict.Passes() || len(verdict.Enforced(gate.StateMissing, gate.StateProvisional, gate.StatePending,
		gate.StateFailed)) == 0 {
		return ""
	}
	return "This is not blocked on you — it is blocked on proof. " +
		"It will not reach Ready to ship until something demonstrates it works."
}
