// Package gate answers one question: is the evidence for a change enough?
//
// It is pure: the verdict and its reasons depend only on the change, its
// evidence, the rules and the time given. The zero verdict blocks.
package gate

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// SHA is a full commit or blob hash.
type SHA string

var fullHash = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// Valid reports whether s is a whole SHA-1 or SHA-256 hash, in lower case.
func (s SHA) Valid() bool { return fullHash.MatchString(string(s)) }

// Short is the abbreviation that GitHub shows.
func (s SHA) Short() string { return string(s[:min(len(s), 7)]) }

// Kind is what a piece of evidence is about.
type Kind string

// The kinds of evidence.
const (
	Browser         Kind = "browser"
	IntegrationTest Kind = "integration_test"
	SecurityScan    Kind = "security_scan"
	Lint            Kind = "lint"
	TypeCheck       Kind = "type_check"
	UnitTest        Kind = "unit_test"
	Build           Kind = "build"
	HumanReview     Kind = "human_review"
	SecurityReview  Kind = "security_review"
)

// Kinds lists every kind, in the order that reports show them.
func Kinds() []Kind {
	return []Kind{UnitTest, IntegrationTest, Browser, Lint, TypeCheck, SecurityScan, Build, HumanReview, SecurityReview}
}

// Valid reports whether k is one of Kinds.
func (k Kind) Valid() bool { return slices.Contains(Kinds(), k) }

// IsReview reports whether only a person can supply this kind.
func (k Kind) IsReview() bool { return k == HumanReview || k == SecurityReview }

// IsTest reports whether this kind runs tests, so that its counts mean something.
func (k Kind) IsTest() bool { return k == UnitTest || k == IntegrationTest || k == Browser }

// Phrase names the kind inside a sentence: "unit tests", "human review".
func (k Kind) Phrase() string {
	switch k {
	case UnitTest:
		return "unit tests"
	case IntegrationTest:
		return "integration tests"
	case Browser:
		return "browser tests"
	case TypeCheck:
		return "type checks"
	case SecurityScan:
		return "a security scan"
	default:
		return strings.ReplaceAll(string(k), "_", " ")
	}
}

// Source is who stands behind a piece of evidence.
type Source string

// The three sources. They are never converted into one another.
const (
	Reported Source = "reported"
	Observed Source = "observed"
	Attested Source = "attested"
)

// Phrase is how every interface shows the source.
func (s Source) Phrase() string {
	switch s {
	case Observed:
		return "CI saw it"
	case Attested:
		return "a person signed"
	default:
		return "the agent says so"
	}
}

// Poster is who stands behind a report that is not an agent's.
type Poster string

// The posters.
const (
	PersonPoster Poster = "person"
	AppPoster    Poster = "app"
)

// Status is how the work behind a piece of evidence ended.
type Status string

// The statuses.
const (
	Passed      Status = "passed"
	Failed      Status = "failed"
	Partial     Status = "partial"
	NotRun      Status = "not_run"
	Unavailable Status = "unavailable"
)

// Statuses lists every status.
func Statuses() []Status { return []Status{Passed, Failed, Partial, NotRun, Unavailable} }

// Standing is whether a piece of evidence still applies to the change.
type Standing string

// The standings.
const (
	Current    Standing = "current"
	Superseded Standing = "superseded"
	Revoked    Standing = "revoked"
)

// Counts are a test run's results. Total includes skipped tests.
type Counts struct {
	Passed int `json:"passed"`
	Failed int `json:"failed"`
	Total  int `json:"total"`
}

// AllPassed reports whether some tests ran, and none failed.
func (c Counts) AllPassed() bool { return c.Passed > 0 && c.Failed == 0 }

// Provenance ties a piece of evidence to where it came from.
type Provenance struct {
	Repository  string `json:"repository"`
	PullRequest int    `json:"pull_request,omitempty"`
	Commit      SHA    `json:"commit"`
	Issuer      string `json:"issuer"`
	Attempt     int    `json:"attempt,omitempty"`
}

// Evidence is one record of something reported, observed or attested.
type Evidence struct {
	Kind     Kind     `json:"kind"`
	Label    string   `json:"label"`
	Source   Source   `json:"source"`
	Status   Status   `json:"status"`
	Standing Standing `json:"standing"`
	Provenance
	Counts      *Counts   `json:"counts,omitempty"`
	ArtifactURL string    `json:"artifact_url,omitempty"`
	Detail      *Reason   `json:"detail,omitempty"`
	At          time.Time `json:"at,omitzero"`

	// Reason says why the status is not the one claimed, such as NoEvidence.
	Reason            *Reason `json:"reason,omitempty"`
	UnavailableReason *Reason `json:"unavailable_reason,omitempty"`
	// Job is a check's name without its workflow; empty for anything but CI.
	Job string `json:"job,omitempty"`
	// Poster is set for a check or commit status that is only a report, unless an agent posted it.
	Poster Poster `json:"poster,omitempty"`
	// CommitStatus is set for one. It holds the gate while it is failed or pending, whoever posted it.
	CommitStatus bool `json:"commit_status,omitempty"`
	// Hosted is set for a scanner's or another hosted app's result, which does not show that CI has started.
	Hosted bool `json:"hosted,omitempty"`
	// UnknownApp is set for a hosted app's result if it is no known scanner either.
	UnknownApp bool `json:"-"`
	// Rule is the classification rule that gave a check its kind.
	Rule string `json:"rule,omitempty"`
	// NotCounted, when set, says why the record counts for nothing.
	NotCounted *Reason `json:"not_counted,omitempty"`
	// Provisional labels what a linked CodeBook reported about its own checks.
	Provisional bool `json:"provisional,omitempty"`
	// Dirty marks a report of a run on a checkout with uncommitted changes, which were no part of the commit.
	Dirty bool `json:"dirty,omitempty"`
	// Since is set for an approval of an earlier commit that a requirement may keep.
	Since *SinceApproval `json:"-"`
	// SelfSigned marks an admin's attestation where nobody independent could give one.
	SelfSigned bool `json:"self_signed,omitempty"`
}

// Counted reports whether the record affects the verdict.
func (e *Evidence) Counted() bool { return e.Standing == Current && e.NotCounted == nil }

// SourcePhrase says who stands behind the record.
func (e *Evidence) SourcePhrase() string {
	switch e.Poster {
	case PersonPoster:
		return "a person says so"
	case AppPoster:
		return "an app says so"
	default:
		return e.Source.Phrase()
	}
}

// CanShut reports whether the record holds the gate when it fails or has not finished. Only CI's pass can open it.
func (e *Evidence) CanShut() bool { return e.Source == Observed || e.CommitStatus }

// showsCI reports whether the record shows that CI proper has started, and not just a bot or an unrecognised job.
func (e *Evidence) showsCI() bool { return e.Source == Observed && e.Kind != Build && !e.Hosted }

// Settle applies the rules that hold for every source: a pass whose counts show failures or
// no tests becomes a failure, and an unavailable result always has a reason.
func (e *Evidence) Settle() {
	if e.Status == Unavailable && e.UnavailableReason == nil {
		e.UnavailableReason = Because(NoReasonGiven)
	}
	if e.Counts == nil {
		return
	}
	claimsWork := e.Status == Passed || e.Status == Partial
	switch {
	case e.Status == Passed && e.Counts.Failed > 0:
		e.Status, e.Reason = Failed, Because(CountsShowFailures)
	case claimsWork && e.Kind.IsTest() && e.Counts.Passed+e.Counts.Failed == 0:
		e.Status, e.Reason = Failed, Because(NoEvidence)
	}
}
