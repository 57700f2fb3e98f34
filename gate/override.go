package gate

import "slices"

// What a check says about the override of one policy, and about a command that was refused.
const (
	PolicyOverridden    ReasonCode = "policy_overridden"
	CommandRefused      ReasonCode = "command_refused"
	ReasonMissing       ReasonCode = "reason_missing"
	ReasonTooLong       ReasonCode = "reason_too_long"
	NothingToOverride   ReasonCode = "nothing_to_override"
	CommandOutOfDate    ReasonCode = "command_out_of_date"
	CommandNotConfirmed ReasonCode = "command_not_confirmed"
)

// Overridable is a policy that applies to the change, and has an override of its own.
type Overridable struct {
	Policy string
	OverrideRules
	// Holds is set while the policy is what, or part of what, keeps the gate shut.
	Holds bool
}

// overridden reports whether a policy that applies has been waived, and records that.
func (v *Verdict) overridden(p *Policy, c *Case) bool {
	if len(p.Override.By) == 0 || p.Preview {
		return false
	}
	v.Overridable = append(v.Overridable, Overridable{Policy: p.Name, OverrideRules: p.Override})
	waiver := c.PolicyWaiver(p)
	if waiver == nil {
		return false
	}
	reason := &Reason{Code: PolicyOverridden, Name: p.Name, People: []Principal{Principal(waiver.By.Login)},
		Cause: Quote(waiver.Reason)}
	v.Exemptions = append(v.Exemptions, Exemption{Policy: p.Name, Reason: reason, By: waiver.By,
		OverrideReason: waiver.Reason})
	return true
}

// markHolding works out which of the overridable policies it would help to override.
func (v *Verdict) markHolding() {
	if len(v.Overridable) == 0 {
		return
	}
	var reasons []*Reason
	for _, r := range v.Enforced(StateFailed, StateMissing, StateProvisional, StatePending) {
		reasons = append(reasons, r.Origins...)
	}
	for _, blocker := range v.Blockers {
		reasons = append(reasons, blocker.Reason)
	}
	for i := range v.Overridable {
		policy := &v.Overridable[i]
		policy.Holds = slices.ContainsFunc(reasons, func(reason *Reason) bool {
			return reason.Is(RequiredByPolicy, BlockedByPolicy) && reason.Name == policy.Policy
		})
	}
}

// HeldByOverridable lists the policies that keep the gate shut and have an override of their own.
func (v *Verdict) HeldByOverridable() []Overridable {
	return slices.DeleteFunc(slices.Clone(v.Overridable), func(policy Overridable) bool { return !policy.Holds })
}

// OverriddenPolicies lists the exemptions that are overrides of one policy.
func (v *Verdict) OverriddenPolicies() []Exemption {
	return slices.DeleteFunc(slices.Clone(v.Exemptions),
		func(exemption Exemption) bool { return exemption.OverrideReason == "" })
}

// Overrides lists who overrode what, and why: the whole gate first, then single policies.
func (v *Verdict) Overrides() []Waiver {
	var waivers []Waiver
	if v.Waiver != nil {
		waivers = append(waivers, *v.Waiver)
	}
	for _, exemption := range v.OverriddenPolicies() {
		waivers = append(waivers, Waiver{By: exemption.By, Reason: exemption.OverrideReason})
	}
	return waivers
}
