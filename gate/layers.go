package gate

import (
	"cmp"
	"slices"
)

// What a check says about how the organisation's and the repository's files combine.
const (
	SettingIgnored        ReasonCode = "setting_ignored"
	KindsAreOwn           ReasonCode = "kinds_are_own"
	UnguardingIgnored     ReasonCode = "unguarding_ignored"
	PreviewOverruled      ReasonCode = "preview_overruled"
	BuiltInWhilePreviewed ReasonCode = "built_in_while_previewed"
)

// Why a whole check is only a preview.
const (
	PolicyInPreview ReasonCode = "policy_in_preview"
	BaseUnprotected ReasonCode = "base_unprotected"
)

// judge sets the requirement's state. Where the layers read CI differently, it is the worst state in
// any reading that applies: neither file can loosen what the other asks by the way that it reads checks.
func (r *Requirement) judge(c *Case) {
	rule := r.rule()
	layersAgree := c.ForOrganisation == nil && c.ForRepository == nil
	if layersAgree || rule.supplier != ByCI {
		rule.judge(r, c)
		return
	}
	var readings []*Record
	if r.OfOrganisation {
		readings = append(readings, cmp.Or(c.ForOrganisation, &c.Record))
	}
	if r.OfRepository {
		readings = append(readings, &c.Record, cmp.Or(c.ForRepository, &c.Record))
	}
	asked, view := *r, *c
	for i, record := range slices.Compact(readings) {
		judged := asked
		view.Record = *record
		if rule.judge(&judged, &view); i == 0 || judged.State.worseThan(r.State) {
			*r = judged
		}
	}
}

func (s State) worseThan(other State) bool {
	worstFirst := []State{StateFailed, StateMissing, StateProvisional, StatePending, StateSatisfied}
	return slices.Index(worstFirst, s) < slices.Index(worstFirst, other)
}

// judgeNoFailures waits for the CI that runs and fails with it, but does not insist that any runs.
func judgeNoFailures(r *Requirement, c *Case) {
	r.judgeCI(&c.Record, func(e *Evidence) bool { return r.forbidsFailureOf(e.Kind) })
	switch {
	case r.State == StateFailed, r.State == StatePending:
	case c.Now.Before(c.UnforeseenUntil) && !c.showsCI():
		r.State, r.Note = StatePending, Explanation{Because(CIMayYetStart)}
	default:
		r.State = StateSatisfied
	}
}

// forbidsFailureOf is for NeedNoFailures, which covers all of CI unless it has a kind other than Build.
func (r *Requirement) forbidsFailureOf(kind Kind) bool { return r.Kind == Build || r.Kind == kind }

func noFailuresPhrase(r *Requirement) string {
	if r.Kind == Build {
		return "CI without failures"
	}
	return r.Kind.Phrase() + " without failures"
}

// seenBy is the change as one layer's conditions see it. To a repository's, an agent that only the organisation
// lists is a doubt: it can add a policy, and cannot exempt from one.
func (c *Change) seenBy(layer Layer) *Change {
	if layer == Organisation || !c.AgentByOrganisation {
		return c
	}
	doubted := *c
	doubted.Agent, doubted.AgentReported = false, true
	return &doubted
}

// mustNotFail keeps an organisation's merge_queue.require from letting through a failure that the repository forbids.
func (m MergeQueueRules) mustNotFail(own *Requirement) []Requirement {
	if !m.ByOrganisation || !own.OfRepository || !own.IsCI() || own.Preview {
		return nil
	}
	return []Requirement{{Need: own.Need, Kind: own.Kind, Check: own.Check, onlyIfFailed: true}}
}

// dropUnlessFailed removes what mustNotFail added, unless it has failed and nothing else says so.
func (v *Verdict) dropUnlessFailed() {
	failed := map[requirementKey]bool{}
	for _, r := range v.Enforced(StateFailed) {
		failed[r.key()] = true
	}
	v.Requirements = slices.DeleteFunc(v.Requirements, func(r Requirement) bool {
		if !r.onlyIfFailed {
			return false
		}
		r.onlyIfFailed = false
		return r.State != StateFailed || failed[r.key()]
	})
}
