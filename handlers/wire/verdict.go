package wire

import (
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

// The API has its own types for the parts of a verdict. The tags on gate's are the stored format, and the two must be
// free to change apart.

// Evidence is one record of something reported, observed or attested.
type Evidence struct {
	Kind              gate.Kind     `json:"kind"`
	Label             string        `json:"label"`
	Source            gate.Source   `json:"source"`
	Status            gate.Status   `json:"status"`
	Standing          gate.Standing `json:"standing"`
	Repository        string        `json:"repository"`
	PullRequest       int           `json:"pull_request,omitempty"`
	Commit            gate.SHA      `json:"commit"`
	Issuer            string        `json:"issuer"`
	Attempt           int           `json:"attempt,omitempty"`
	Counts            *Counts       `json:"counts,omitempty"`
	ArtifactURL       string        `json:"artifact_url,omitempty"`
	Detail            string        `json:"detail,omitempty"`
	At                time.Time     `json:"at,omitzero"`
	Reason            string        `json:"reason,omitempty" doc:"Why the status is not the one claimed, such as no_evidence."`
	UnavailableReason string        `json:"unavailable_reason,omitempty"`
	Job               string        `json:"job,omitempty"`
	Rule              string        `json:"rule,omitempty"`
	NotCounted        string        `json:"not_counted,omitempty" doc:"Why the record counts for nothing."`
	Provisional       bool          `json:"provisional,omitempty"`
	SelfSigned        bool          `json:"self_signed,omitempty"`
	Dirty             bool          `json:"dirty,omitempty" doc:"It was reported from a working tree with uncommitted changes."`
}

// Counts are a test run's results. Total includes skipped tests.
type Counts struct {
	Passed int `json:"passed"`
	Failed int `json:"failed"`
	Total  int `json:"total"`
}

// NewEvidence words a record.
func NewEvidence(record gate.Evidence) Evidence {
	return Evidence{
		Kind: record.Kind, Label: record.Label, Source: record.Source, Status: record.Status, Standing: record.Standing,
		Repository: record.Repository, PullRequest: record.PullRequest, Commit: record.Commit, Issuer: record.Issuer,
		Attempt: record.Attempt, Counts: (*Counts)(record.Counts), ArtifactURL: record.ArtifactURL, At: record.At,
		Detail: report.Say(record.Detail), Reason: report.Say(record.Reason), NotCounted: report.Say(record.NotCounted),
		UnavailableReason: report.Say(record.UnavailableReason), Job: record.Job, Rule: record.Rule,
		Provisional: record.Provisional, SelfSigned: record.SelfSigned, Dirty: record.Dirty,
	}
}

// NewEvidenceList words one page of records.
func NewEvidenceList(records []gate.Evidence, nextCursor string) List[Evidence] {
	return List[Evidence]{Items: convert(records, NewEvidence), NextCursor: nextCursor}
}

// Blocker shuts the gate whatever the requirements say.
type Blocker struct {
	Type     gate.BlockerType `json:"type"`
	Message  string           `json:"message"`
	Remedy   string           `json:"remedy,omitempty"`
	Problems []FileProblem    `json:"problems,omitempty"`
	InChange bool             `json:"in_change,omitempty" doc:"The problems are in files as this change leaves them."`
	Preview  bool             `json:"preview,omitempty"`
}

// FileProblem is a mistake in a policy file or a contract.
type FileProblem struct {
	File       string `json:"file"`
	Line       int    `json:"line"`
	Column     int    `json:"column"`
	Message    string `json:"message"`
	Suggestion string `json:"suggestion,omitempty"`
}

func newBlocker(blocker gate.Blocker) Blocker {
	return Blocker{
		Type: blocker.Type, Message: report.Say(blocker.Reason), Remedy: report.Remedy(blocker),
		Problems: convert(blocker.Problems, func(problem gate.Problem) FileProblem { return FileProblem(problem) }),
		InChange: blocker.InChange, Preview: blocker.Preview,
	}
}

// Contradiction is an agent's claim of a pass that CI saw fail on the same commit.
type Contradiction struct {
	Claim Evidence `json:"claim"`
	Seen  Evidence `json:"seen"`
}

func newContradiction(found gate.Contradiction) Contradiction {
	return Contradiction{Claim: NewEvidence(found.Claim), Seen: NewEvidence(found.Seen)}
}

// Account is a GitHub user or bot.
type Account struct {
	ID    int64  `json:"id,omitempty"`
	Login string `json:"login,omitempty"`
	Bot   bool   `json:"bot,omitempty"`
}

// Waiver is a person's override, for one commit.
type Waiver struct {
	By     Account   `json:"by"`
	Reason string    `json:"reason"`
	Commit gate.SHA  `json:"commit"`
	At     time.Time `json:"at"`
}

func newWaiver(waiver *gate.Waiver) *Waiver {
	if waiver == nil {
		return nil
	}
	return &Waiver{By: Account(waiver.By), Reason: waiver.Reason, Commit: waiver.Commit, At: waiver.At}
}

// Exemption is something that a policy would have asked of the change, and did not.
type Exemption struct {
	Policy  string  `json:"policy"`
	Message string  `json:"message"`
	Label   string  `json:"label,omitempty"`
	By      Account `json:"by,omitzero" doc:"Who put on the label, or overrode the policy."`
}

func newExemption(exemption gate.Exemption) Exemption {
	return Exemption{Policy: exemption.Policy, Message: report.Say(exemption.Reason), Label: exemption.Label, By: Account(exemption.By)}
}

// Clause is one demand of a contract.
type Clause struct {
	Type  gate.ClauseType `json:"type"`
	Proof gate.Kind       `json:"proof,omitempty"`
	Scope []string        `json:"scope,omitempty"`
	Risk  gate.Band       `json:"risk,omitempty"`
	From  string          `json:"from"`
	By    Account         `json:"by,omitzero"`
}

func newClause(clause gate.Clause) Clause {
	return Clause{
		Type: clause.Type, Proof: clause.Proof, Scope: clause.Scope, Risk: clause.Risk,
		From: clause.From, By: Account(clause.By),
	}
}

// Need is the type of a requirement.
type Need gate.Need

// Schema lists the gate's needs, so that a new one cannot be left out of the API's description.
func (Need) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Enum: convert(gate.Needs(), func(need gate.Need) any { return string(need) })}
}

// convert never returns nil, which JSON would write as null.
func convert[From, To any](items []From, one func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = one(item)
	}
	return converted
}
