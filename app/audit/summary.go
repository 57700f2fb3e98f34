package audit

import (
	"encoding/json"
	"net/url"
	"time"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/gate"
)

// The fixed strings of https://slsa.dev/spec/v1.2/verification_summary and of the source track's use of it.
const (
	summaryPredicate = "https://slsa.dev/verification_summary/v1"
	slsaVersion      = "1.2"
	// sourceLevel is all that Madebook can vouch for. From level 2 on, the host must forbid force-pushes and the
	// moving of tags, which Madebook neither enforces nor follows.
	sourceLevel = "SLSA_SOURCE_LEVEL_1"
	failed      = "FAILED"
)

// gatedPolicy names what a summary was verified against.
const gatedPolicy = "https://github.com/madebook/madebook/blob/main/docs/deploy-gate.md"

// Envelope is a signed in-toto statement.
type Envelope = dsse.Envelope

type summarySubject struct {
	URI    string        `json:"uri"`
	Digest record.Digest `json:"digest"`
}

type resource struct {
	URI string `json:"uri"`
}

type verificationSummary struct {
	Verifier struct {
		ID string `json:"id"`
	} `json:"verifier"`
	TimeVerified   time.Time `json:"timeVerified"`
	ResourceURI    string    `json:"resourceUri"`
	Policy         resource  `json:"policy"`
	Result         string    `json:"verificationResult"`
	VerifiedLevels []string  `json:"verifiedLevels"`
	SLSAVersion    string    `json:"slsaVersion"`
	// Since is an extension, whose name the specification wants to be a URI.
	Since gate.SHA `json:"https://github.com/madebook/madebook/attestation/gated-since/v1,omitempty"`
}

// summary signs the answer. What it says holds only for the range, which is therefore part of the policy's name:
// a consumer that expects one range cannot be handed the summary of a shorter one.
func (s *span) summary() (*Envelope, error) {
	repository := s.WebURL + "/" + s.repo.FullName()
	predicate := verificationSummary{
		TimeVerified: s.Store.Now().UTC().Truncate(time.Second), ResourceURI: "git+" + repository,
		Policy: resource{gatedPolicy + "?" + url.Values{"since": {string(s.since)}}.Encode()},
		Result: failed, VerifiedLevels: []string{failed}, SLSAVersion: slsaVersion, Since: s.since,
	}
	predicate.Verifier.ID = s.PublicURL
	if s.Gated {
		predicate.Result, predicate.VerifiedLevels = "PASSED", []string{sourceLevel}
	}
	payload, err := json.Marshal(struct {
		statement[verificationSummary]
		Subject []summarySubject `json:"subject"`
	}{
		statement[verificationSummary]{Type: record.StatementType, PredicateType: summaryPredicate, Predicate: predicate},
		[]summarySubject{{repository + "/commit/" + string(s.commit), record.Digest{GitCommit: string(s.commit)}}},
	})
	return new(envelope(payload, []signature{{s.Key.ID, s.Key.Sign(payload)}})), err
}
