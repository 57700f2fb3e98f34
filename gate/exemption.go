package gate

import "strings"

// Why a policy did not apply, and why an exemption from one did not.
const (
	Exempted        ReasonCode = "exempted"
	ExemptedByLabel ReasonCode = "exempted_by_label"
	NearlyExempt    ReasonCode = "nearly_exempt"
	KeyDoesNotHold  ReasonCode = "key_does_not_hold"
	KeyUncertain    ReasonCode = "key_uncertain"
	ChangesOthers   ReasonCode = "changes_others"
	CommitByOther   ReasonCode = "commit_by_other"
	BranchUpdated   ReasonCode = "branch_updated"
	BotUnproven     ReasonCode = "bot_unproven"
)

// Exemption is something that a policy would have asked of the change, and did not.
type Exemption struct {
	Policy string  `json:"policy"`
	Reason *Reason `json:"message"`
	// Label is the label that brought it about, if one did.
	Label string `json:"label,omitempty"`
	// By put the label on, or overrode the policy. It is zero where GitHub does not say.
	By Account `json:"by,omitzero"`
	// OverrideReason is what they gave as the reason, if they overrode the policy.
	OverrideReason string `json:"override_reason,omitempty"`
}

// applies is Fires that also records an exemption, or one that was narrowly missed.
func (v *Verdict) applies(p *Policy, c *Change) bool {
	if !p.triggered(c) {
		return false
	}
	matters := !p.Preview && p.AsksAnything()
	exempting := p.exemptedBy(c)
	if matters && exempting != nil {
		v.Exemptions = append(v.Exemptions, exempting.exemption(p.Name, c))
	}
	// A change with no files yet misses everything, and nobody wrote the built-in exemption with a change in mind.
	if matters && exempting == nil && p.Layer != BuiltIn && len(c.Files.Paths()) > 0 {
		for i := range p.Unless {
			if why := p.Unless[i].nearMiss(c); why != nil {
				v.Notes = append(v.Notes, &Reason{Code: NearlyExempt, Name: p.Name, Cause: why})
			}
		}
	}
	return exempting == nil
}

func (k *Condition) exemption(policy string, c *Change) Exemption {
	reason := &Reason{Code: Exempted, Name: policy, Cause: Quote(k.Phrase(Exempt))}
	exemption := Exemption{Policy: policy, Reason: reason, Label: k.label(c)}
	exemption.By = c.LabelledBy[strings.ToLower(exemption.Label)]
	if exemption.By.Login != "" {
		reason.Code, reason.Names, reason.People = ExemptedByLabel, []string{exemption.Label}, []Principal{Principal(exemption.By.Login)}
	}
	return exemption
}

// nearMiss says why an exemption does not hold, where just one of its keys stands in the way and the
// change looks meant for it. Otherwise it is nil: most changes miss most exemptions, and need not be told.
func (k *Condition) nearMiss(c *Change) *Reason {
	var why *Reason
	near := false
	for _, key := range conditionKeys {
		if !key.isSet(k) {
			continue
		}
		answer := key.holds(k, c, Exempt)
		switch {
		case answer == Yes:
			near = near || key.distinctive
			continue
		case why != nil:
			return nil
		case answer == Unknown:
			near, why = true, &Reason{Code: KeyUncertain, Name: key.phrase(k, Exempt)}
			continue
		case key.whyNot != nil:
			why = key.whyNot(k, c)
		}
		// These are given only where the right author opened the pull request.
		near = near || why.Is(CommitByOther, BranchUpdated, BotUnproven)
		if why == nil {
			why = &Reason{Code: KeyDoesNotHold, Name: key.phrase(k, Exempt)}
		}
	}
	if !near {
		return nil
	}
	return why
}

func whyNotOnlyPaths(k *Condition, c *Change) *Reason {
	return &Reason{Code: ChangesOthers, Names: k.OnlyPaths.Outside(c.Files)}
}

func whyNotAuthors(k *Condition, c *Change) *Reason {
	if c.listed(k.Authors, c.Author) != Yes {
		return nil
	}
	for i := range c.Commits {
		commit := &c.Commits[i]
		why := &Reason{Commit: commit.SHA, People: k.Authors}
		switch byOther := c.listed(k.Authors, commit.Author.Account) == No; {
		case byOther && commit.BranchUpdate:
			why.Code = BranchUpdated
		case byOther:
			why.Code = CommitByOther
		case commit.claimsBotUnproven():
			why.Code = BotUnproven
		default:
			continue
		}
		return why
	}
	return nil
}
