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
	if v.Passes() || v.Blocked() {
		return nil
	}
	slices.Sort(wanted)
	return slices.Compact(wanted)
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
