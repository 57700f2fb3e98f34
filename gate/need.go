package gate

import "strings"

// Need is the type of a requirement. CONTRIBUTING.md says how to add one.
type Need string

// The needs.
const (
	NeedKind       Need = "kind"
	NeedCheck      Need = "check"
	NeedAllChecks  Need = "all_checks"
	NeedWorkflow   Need = "workflow"
	NeedNoFailures Need = "no_failures"
	NeedCodeOwners Need = "codeowners"
	NeedMission    Need = "mission"
	// NeedChangedTests wants a test added or changed when code is.
	NeedChangedTests Need = "changed_tests"
)

// Needs lists every need.
func Needs() []Need {
	return []Need{NeedKind, NeedCheck, NeedAllChecks, NeedWorkflow, NeedNoFailures, NeedCodeOwners, NeedMission,
		NeedChangedTests}
}

// Supplier is who can meet a requirement.
type Supplier string

// The suppliers. Only what CI supplies is awaited, and asked again of a merge group.
const (
	ByCI        Supplier = "ci"
	ByReviewers Supplier = "reviewers"
	// ByWriters is somebody with write access, other than by a review.
	ByWriters Supplier = "writers"
	// ByAuthor is whoever writes the change.
	ByAuthor Supplier = "author"
)

// needRule is all that the gate knows about one need.
type needRule struct {
	supplier Supplier
	// phrase names the requirement inside a sentence.
	phrase func(*Requirement) string
	// judge sets the requirement's state, with the evidence and the reasons for it.
	judge func(*Requirement, *Case)
}

func (r *Requirement) rule() needRule {
	switch r.Need {
	case NeedKind:
		if r.Kind.IsReview() {
			return needRule{ByReviewers, reviewPhrase, judgeReview}
		}
		return needRule{ByCI, func(r *Requirement) string { return r.Kind.Phrase() }, judgeKind}
	case NeedCheck:
		return needRule{ByCI, func(r *Requirement) string { return "the check " + r.Check }, judgeNamedCheck}
	case NeedAllChecks:
		return needRule{ByCI, func(*Requirement) string { return "all checks" }, judgeAllChecks}
	case NeedWorkflow:
		return needRule{ByCI, func(r *Requirement) string { return "the workflow " + r.Check }, judgeWorkflow}
	case NeedNoFailures:
		return needRule{ByCI, noFailuresPhrase, judgeNoFailures}
	case NeedCodeOwners:
		return needRule{ByReviewers, reviewPhrase, judgeReview}
	case NeedMission:
		return needRule{ByWriters, func(*Requirement) string { return "a mission contract" }, judgeMission}
	case NeedChangedTests:
		return needRule{ByAuthor, func(*Requirement) string { return "a new or changed test" }, judgeChangedTests}
	}
	// Nobody can meet a need that has no rule.
	return needRule{
		phrase: func(r *Requirement) string { return string(r.Need) },
		judge:  func(r *Requirement, _ *Case) { r.State = StateFailed },
	}
}

// Supplier is who can meet the requirement.
func (r *Requirement) Supplier() Supplier { return r.rule().supplier }

// IsReview reports whether only reviewers can meet the requirement.
func (r *Requirement) IsReview() bool { return r.Supplier() == ByReviewers }

// IsCI reports whether only CI can meet the requirement.
func (r *Requirement) IsCI() bool { return r.Supplier() == ByCI }

// Phrase names the requirement inside a sentence: "unit tests", "a review by @acme/payments".
func (r *Requirement) Phrase() string { return r.rule().phrase(r) }

// Either names people and teams of whom any will do: "@dana or @acme/payments".
func Either(principals []Principal) string {
	names := make([]string, len(principals))
	for i, principal := range principals {
		names[i] = principal.String()
	}
	return strings.Join(names, " or ")
}
