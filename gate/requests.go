package gate

import "slices"

// ReviewersToRequest lists the people and teams whom the policy wants asked for a review that is missing.
// Nobody is asked until CI has met its requirements and nothing blocks, since the change is likely to change again.
func (v *Verdict) ReviewersToRequest() []Principal {
	var wanted []Principal
	for i := range v.Requirements {
		r := &v.Requirements[i]
		switch {
		case r.Preview, r.State == StateSatisfied:
		case r.IsCI():
			return nil
		case r.IsReview():
			for _, option := range r.Options() {
				if option.Request {
					wanted = append(wanted, option.From...)
				}
			}
		}
	}
	if len(wanted) == 0 || v.Passes() || v.Blocked() || v.unrequiredCIHolds() {
		return nil
	}
	slices.Sort(wanted)
	return slices.Compact(wanted)
}

// unrequiredCIHolds reports whether a check is running or has failed, where the policy does not say which CI matters.
func (v *Verdict) unrequiredCIHolds() bool {
	if slices.ContainsFunc(v.Requirements, func(r Requirement) bool { return r.IsCI() && !r.Preview }) {
		return false
	}
	return slices.ContainsFunc(v.Evidence, func(e Evidence) bool {
		unsettled := e.Status == NotRun || e.Fails()
		return unsettled && e.Counted() && e.Source == Observed && !e.Hosted
	})
}

// RequestsReviews reports whether an enforced policy has reviewers asked.
func (r *Rules) RequestsReviews(repository string) bool {
	requests := func(required Requirement) bool {
		return slices.ContainsFunc(required.Options(), func(option ReviewOption) bool { return option.Request })
	}
	return slices.ContainsFunc(r.Policies, func(policy Policy) bool {
		return !policy.Preview && policy.CanFireIn(repository) && slices.ContainsFunc(policy.Requires, requests)
	})
}
