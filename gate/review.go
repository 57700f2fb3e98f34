package gate

import (
	"fmt"
	"slices"
	"strings"
)

// Why an approval of an earlier commit still counts for a requirement.
const (
	KeptForSameDiff  ReasonCode = "kept_for_same_diff"
	KeptForSamePaths ReasonCode = "kept_for_same_paths"
)

// Role is the least access that a reviewer must have, where write access is not enough.
type Role string

// The roles, in GitHub's words.
const (
	Maintain Role = "maintain"
	Admin    Role = "admin"
)

// Until is what ends an approval. Without one a push does, unless reviews.keep_if_unchanged keeps the approval.
type Until string

// The ends of an approval.
const (
	UntilPush        Until = "push"
	UntilDiffChanges Until = "diff_changes"
	UntilPathsChange Until = "paths_change"
)

// ReviewOption is one way to meet a review requirement. Its fields are those of Requirement.
type ReviewOption struct {
	From       []Principal `json:"from,omitempty"`
	Count      int         `json:"count,omitempty"`
	Permission Role        `json:"permission,omitempty"`
	Until      Until       `json:"until,omitempty"`
	Request    bool        `json:"request,omitempty"`
}

// Options lists the ways to meet a review requirement. Any one is enough.
func (r *Requirement) Options() []ReviewOption {
	if len(r.AnyOf) > 0 {
		return r.AnyOf
	}
	return []ReviewOption{{From: r.From, Count: max(r.Count, 1), Permission: r.Permission, Until: r.Until,
		Request: r.Request}}
}

// Named lists the people and teams that any of the options names.
func (r *Requirement) Named() []Principal {
	named := slices.Clone(r.From)
	for _, option := range r.AnyOf {
		named = append(named, option.From...)
	}
	return named
}

// Lasts reports whether one of the options ends its approvals in that way.
func (r *Requirement) Lasts(until Until) bool {
	return r.Until == until || slices.ContainsFunc(r.AnyOf, func(option ReviewOption) bool { return option.Until == until })
}

// Admits reports whether the option takes that person's review. hasRole may be asked only about somebody who is named.
func (o *ReviewOption) Admits(login string, roster *Roster, hasRole func(login string, role Role) bool) bool {
	if len(o.From) > 0 && roster.Includes(o.From, login) != Yes {
		return false
	}
	return o.Permission == "" || hasRole(login, o.Permission)
}

// SinceApproval is how the change differs from the one that an earlier approval was given on.
// Only an approval that would count, but for a push, has one.
type SinceApproval struct {
	// Changed are the files whose change is not the same, those that have joined or left the diff included.
	Changed *Files
}

// counted is a review as it counts for one option. The second result is false if it does not.
func (r *Requirement) counted(review *Evidence, until Until) (Evidence, bool) {
	if review.Kind != r.Kind || review.Source != Attested || review.Status != Passed {
		return Evidence{}, false
	}
	if review.Counted() {
		return *review, until != UntilPush || !review.Detail.Is(CarriedOver)
	}
	if review.Since == nil {
		return Evidence{}, false
	}
	changed, kept := review.Since.Changed, *review
	kept.Standing, kept.NotCounted = Current, nil
	switch until {
	case UntilDiffChanges:
		kept.Detail = &Reason{Code: KeptForSameDiff, Commit: review.Commit}
		return kept, len(changed.Paths()) == 0
	case UntilPathsChange:
		kept.Detail = &Reason{Code: KeptForSamePaths, Commit: review.Commit}
		return kept, len(r.Watched) > 0 && !slices.ContainsFunc(r.Watched,
			func(set *PathSet) bool { return set.Any(changed) })
	default:
		return Evidence{}, false
	}
}

func judgeReview(r *Requirement, c *Case) {
	options := r.Options()
	r.State = StateFailed
	for i := range options {
		state, note := r.judgeOption(&options[i], c)
		if state == StateSatisfied {
			r.State, r.Note = state, slices.DeleteFunc(r.Note, func(reason *Reason) bool { return reason.Is(TooFewSigned) })
			return
		}
		if state == StateMissing {
			r.State = state
		}
		r.Note = slices.Concat(r.Note, note)
	}
}

// judgeOption adds the reviews that count for an option to the requirement's evidence.
func (r *Requirement) judgeOption(option *ReviewOption, c *Case) (State, Explanation) {
	people := map[string]struct{}{}
	for i := range c.Evidence {
		review, counts := r.counted(&c.Evidence[i], option.Until)
		if !counts || !option.Admits(review.Issuer, c.Change.Roster, c.HasRole) {
			continue
		}
		people[strings.ToLower(review.Issuer)] = struct{}{}
		if !slices.ContainsFunc(r.Evidence, review.isSameReview) {
			r.Evidence = append(r.Evidence, review)
		}
	}
	problems := c.Change.Roster.problems(option.From)
	// GitHub lets any one code owner do, so there only a list with nobody usable fails.
	anotherOwnerWillDo := r.Need == NeedCodeOwners && len(problems) < len(option.From)
	switch {
	case len(problems) > 0 && !anotherOwnerWillDo:
		return StateFailed, problems
	case len(people) >= option.Count:
		return StateSatisfied, nil
	case len(people) > 0:
		return StateMissing, Explanation{{Code: TooFewSigned, Count: len(people), Total: option.Count}}
	default:
		return StateMissing, nil
	}
}

func (e *Evidence) isSameReview(other Evidence) bool {
	return e.Kind == other.Kind && e.Provenance == other.Provenance && e.At.Equal(other.At) &&
		e.ArtifactURL == other.ArtifactURL
}

// showKeptApprovals marks as current, in the verdict's own list, the earlier approvals that a requirement has kept.
func (v *Verdict) showKeptApprovals() {
	copied := false
	for i := range v.Requirements {
		for _, kept := range v.Requirements[i].Evidence {
			if kept.Since == nil || v.Requirements[i].Preview {
				continue
			}
			if !copied {
				v.Evidence, copied = slices.Clone(v.Evidence), true
			}
			v.Evidence[slices.IndexFunc(v.Evidence, kept.isSameReview)] = kept
		}
	}
}

func reviewPhrase(r *Requirement) string {
	options := r.Options()
	phrases := make([]string, len(options))
	for i := range options {
		phrases[i] = options[i].phrase(r.Kind)
	}
	return strings.Join(phrases, ", or ")
}

func (o *ReviewOption) phrase(kind Kind) string {
	var by string
	switch {
	case len(o.From) > 0 && o.Permission != "":
		by = Either(o.From) + " with the " + string(o.Permission) + " role"
	case len(o.From) > 0:
		by = Either(o.From)
	case o.Permission == Admin:
		by = choose(o.Count > 1, "admins", "an admin")
	case o.Permission == Maintain:
		by = choose(o.Count > 1, "maintainers", "a maintainer")
	}
	noun := choose(kind == HumanReview && by != "", "review", kind.Phrase())
	phrase := choose(o.Count > 1, fmt.Sprintf("%d %ss", o.Count, noun), "a "+noun)
	return choose(by == "", phrase, phrase+" by "+by)
}
