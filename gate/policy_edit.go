package gate

import "slices"

// What a check says about a change to the policy itself.
const (
	RequiredForRepair   ReasonCode = "required_for_repair"
	RepairedRequirement ReasonCode = "repaired_requirement"
	RepairedBlock       ReasonCode = "repaired_block"
	PolicyGoesFirst     ReasonCode = "policy_goes_first"
	ChangeNamesNobody   ReasonCode = "change_names_nobody"
	ChangeStartsPreview ReasonCode = "change_starts_preview"
	OnceMerged          ReasonCode = "once_merged"
)

// PolicyEdit describes a change to the policy, or to CODEOWNERS. The files on the default branch judge
// such a change like any other, so without a way round, a policy that cannot be met could never be repaired.
type PolicyEdit struct {
	// After is the verdict that the change would get under the policy as it leaves it; nil if it edits none.
	After *Verdict
	// QueueAfter is what that policy asks of a merge group.
	QueueAfter MergeQueueRules
	// CodeOwners is set when it edits that file.
	CodeOwners bool
	// Alone is set when it changes no other file.
	Alone bool
	// CanBeSigned reports whether enough people could ever give a review. In doubt, they could.
	CanBeSigned func(Kind, ReviewOption) bool
}

// allowRepair lets a change that only edits the policy off whatever cannot be met and is lifted by that very change.
// An admin's review takes its place. A change that does more is told to edit the policy first.
func (v *Verdict) allowRepair(c *Case) {
	edit := c.PolicyEdit
	if edit == nil {
		return
	}
	var repairs []Exemption
	var kept []Requirement
	for _, r := range v.Requirements {
		lifted := !r.Preview && r.State != StateSatisfied && edit.lifts(&r)
		impossible := lifted && r.cannotBeMet(c)
		if impossible && edit.Alone {
			repairs = append(repairs, repaired(&r))
			continue
		}
		awaitsCI := lifted && r.IsCI() && r.State == StateMissing
		mayBeDropped := impossible || awaitsCI
		if mayBeDropped && !edit.Alone {
			r.Unmeetable = r.Unmeetable || impossible
			r.Note.Add(Because(PolicyGoesFirst))
		}
		kept = append(kept, r)
	}
	v.Requirements = kept
	v.Blockers = slices.DeleteFunc(v.Blockers, func(blocker Blocker) bool {
		lifted := edit.Alone && edit.liftsBlock(blocker)
		if lifted {
			policy := blocker.Reason.Name
			repairs = append(repairs, Exemption{Policy: policy, Reason: &Reason{Code: RepairedBlock, Name: policy}})
		}
		return lifted
	})
	mayRepairQueue := edit.Alone && edit.After != nil
	if len(repairs) == 0 && !mayRepairQueue {
		return
	}
	review := Requirement{Need: NeedKind, Kind: HumanReview, Count: 1, Permission: Admin,
		Origins: []*Reason{Because(RequiredForRepair)}}
	review.judge(c)
	if mayRepairQueue && review.State == StateSatisfied {
		v.repair = edit
	}
	if len(repairs) > 0 {
		v.Requirements, v.Exemptions = append(v.Requirements, review), append(v.Exemptions, repairs...)
	}
}

// liftsFromGroup reports whether the change is a repair after which a merge group is no longer asked for something.
func (v *Verdict) liftsFromGroup(r *Requirement) bool {
	return v.repair != nil && !slices.ContainsFunc(v.repair.After.Requirements, func(after Requirement) bool {
		asked := v.repair.QueueAfter.requireOfGroup(&after, v.repair.After.Evidence)
		return slices.ContainsFunc(asked, func(again Requirement) bool { return again.key() == r.key() })
	})
}

// allowGroupRepair lets a merge group off what it cannot meet and no member insists on, such as a check that
// never runs in the queue. Otherwise the change that stops asking for it could not get through.
func (v *Verdict) allowGroupRepair(c *Case, insisted map[requirementKey]bool) {
	v.Requirements = slices.DeleteFunc(v.Requirements, func(r Requirement) bool {
		lifted := !insisted[r.key()] && r.State != StateSatisfied && r.cannotBeMet(c)
		if lifted {
			v.Exemptions = append(v.Exemptions, repaired(&r))
		}
		return lifted
	})
}

func repaired(r *Requirement) Exemption {
	return Exemption{Policy: r.Origins[0].Name, Reason: &Reason{Code: RepairedRequirement, Name: r.Phrase()}}
}

// lifts reports whether the change does away with a requirement, or has it met.
func (e *PolicyEdit) lifts(r *Requirement) bool {
	if r.Need == NeedCodeOwners && e.CodeOwners {
		return true
	}
	return e.After != nil && !slices.ContainsFunc(e.After.Requirements, func(after Requirement) bool {
		return after.key() == r.key() && after.Count >= r.Count && after.State != StateSatisfied
	})
}

func (e *PolicyEdit) liftsBlock(blocker Blocker) bool {
	if e.After == nil || !blocker.Reason.Is(BlockedByPolicy) {
		return false
	}
	return !slices.ContainsFunc(e.After.Blockers, func(after Blocker) bool {
		return after.Reason.Is(BlockedByPolicy) && after.Reason.Name == blocker.Reason.Name
	})
}

// cannotBeMet reports whether nobody could meet a requirement. A CI job that fails is not such a case,
// since the code can be fixed. A failure posted by an app or an account that is not CI may well be.
func (r *Requirement) cannotBeMet(c *Case) bool {
	switch {
	case r.IsReview():
		return r.State == StateFailed || !slices.ContainsFunc(r.Options(), func(option ReviewOption) bool {
			return c.PolicyEdit.CanBeSigned(r.Kind, option)
		})
	case !r.IsCI():
		return false
	case r.State == StateFailed:
		return !slices.ContainsFunc(r.Evidence,
			func(e Evidence) bool { return e.Fails() && e.Source == Observed && !e.Hosted })
	}
	until, stall := r.waitDeadline(&c.Record)
	// CI has run without meeting it, and no more is known to be coming. The policy may ignore or distrust that CI.
	ignored := slices.ContainsFunc(c.Evidence, func(e Evidence) bool {
		return e.NotCounted.Is(IgnoredByPolicy) && e.Status == Passed
	})
	distrusted := slices.ContainsFunc(r.Evidence, func(e Evidence) bool { return e.Poster != "" })
	started := stall == "" || ignored || distrusted
	ended := r.State != StatePending && started && len(r.WorkflowsFor(c.Workflows)) == 0
	gaveUp := !c.Now.Before(until) && stall != AwaitingApproval && stall != FailedToStart
	return ended || gaveUp
}
