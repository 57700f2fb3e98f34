// Package wire holds the JSON that agents send and receive. The REST API, the MCP
// tools and the shell commands share it, and its tags are their documentation.
package wire

import (
	"encoding/json"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/missions"
	"github.com/madebook/madebook/gate"
)

// MaxBodyBytes is the size of the largest request.
const MaxBodyBytes = 1 << 20

// Start asks for a mission.
type Start struct {
	_          struct{} `additionalProperties:"true"`
	Repository string   `json:"repository" doc:"The GitHub repository, as OWNER/REPO."`
	Branch     string   `json:"branch" doc:"The branch that will hold the change. It need not be pushed yet."`
	Title      string   `json:"title,omitempty" doc:"What the work is, in one line. The default is the branch's name."`
	Contract   Terms    `json:"contract,omitzero" doc:"What this change must prove beyond the repository's policy. It can be added to later, and never loosened."`
	Paths      []string `json:"paths,omitempty" nullable:"false" doc:"Files that you expect to change, from the repository's root; a folder ends in a slash. The answer is then about such a change. They are not stored, and bind you to nothing."`

	// These are read only to be refused. Ignored like other unknown fields, a misplaced demand would vanish.
	Proof json.RawMessage `json:"proof,omitempty" hidden:"true"`
	Scope json.RawMessage `json:"scope,omitempty" hidden:"true"`
	Risk  json.RawMessage `json:"risk,omitempty" hidden:"true"`
}

// Terms are a contract as it is asked for. Here an unknown field is refused: a misspelt demand must not vanish.
type Terms struct {
	Proof []gate.Kind `json:"proof,omitempty" nullable:"false" enum:"unit_test,integration_test,browser,lint,type_check,security_scan,human_review,security_review" doc:"Kinds of evidence that become requirements."`
	Scope []string    `json:"scope,omitempty" nullable:"false" doc:"Path patterns as in .gitignore, such as web/checkout/. A change to any file outside them blocks the merge, so include tests and documentation."`
	Risk  gate.Band   `json:"risk,omitempty" enum:"none,human_review,security_review" doc:"Raises the review that the change needs."`
}

// Request converts it for the missions service.
func (s Start) Request() (missions.StartRequest, error) {
	if s.Proof != nil || s.Scope != nil || s.Risk != nil {
		return missions.StartRequest{}, apperr.InvalidField("contract",
			`must hold proof, scope and risk, as in {"contract": {"proof": ["lint"]}}`)
	}
	return missions.StartRequest{
		Repository: s.Repository, Branch: s.Branch, Title: s.Title, Paths: s.Paths,
		Proof: s.Contract.Proof, Scope: s.Contract.Scope, Risk: s.Contract.Risk,
	}, nil
}

// Report is an agent's account of one thing that it ran. A source, like any unknown field, is ignored.
type Report struct {
	_                 struct{}    `additionalProperties:"true"`
	Kind              gate.Kind   `json:"kind" enum:"unit_test,integration_test,browser,lint,type_check,security_scan,build,human_review,security_review" doc:"What the evidence is about. A reported review is stored, and counts for nothing."`
	Label             string      `json:"label" doc:"What was run, such as 'go test'. A later report with the same label on the same commit replaces this one."`
	Status            gate.Status `json:"status" enum:"passed,failed,partial,not_run,unavailable" doc:"How it ended. Use partial if only some of it ran, not_run if it has not been run, and unavailable if it cannot be."`
	Counts            Tally       `json:"counts,omitzero" doc:"The test runner's numbers. A pass whose counts show a failure, or that no test ran, is stored as failed."`
	ArtifactURL       string      `json:"artifact_url,omitempty" doc:"An http or https link to a log, report or screenshot."`
	Detail            string      `json:"detail,omitempty" doc:"Anything else that a reviewer should know, as plain text of at most 4,000 characters."`
	UnavailableReason string      `json:"unavailable_reason,omitempty" doc:"Why it could not be run, when the status is unavailable."`
	Commit            string      `json:"commit,omitempty" doc:"The commit that it ran on, from git rev-parse HEAD. It may be one not yet pushed. The default is the mission's commit, and the next push supersedes that."`
	Dirty             bool        `json:"dirty,omitempty" doc:"It ran with uncommitted changes or untracked files in the checkout. Reviewers are shown that."`

	// These too are read only to be refused, so that a misplaced count cannot hide a failure.
	Passed json.RawMessage `json:"passed,omitempty" hidden:"true"`
	Failed json.RawMessage `json:"failed,omitempty" hidden:"true"`
	Total  json.RawMessage `json:"total,omitempty" hidden:"true"`
}

// Tally is a test run's numbers. Any may be left out, and an unknown one, such as "errors", is refused.
type Tally struct {
	Passed  *int `json:"passed,omitempty"`
	Failed  *int `json:"failed,omitempty" doc:"Includes tests that ended in an error."`
	Skipped *int `json:"skipped,omitempty"`
	Total   *int `json:"total,omitempty" doc:"Includes skipped tests."`
}

// Request converts it for the missions service.
func (r Report) Request() (missions.ReportRequest, error) {
	if r.Passed != nil || r.Failed != nil || r.Total != nil {
		return missions.ReportRequest{}, apperr.InvalidField("counts",
			`must hold passed, failed and total, as in {"counts": {"passed": 12, "failed": 0}}`)
	}
	return missions.ReportRequest{
		Kind: r.Kind, Label: r.Label, Status: r.Status, ArtifactURL: r.ArtifactURL,
		Detail: r.Detail, UnavailableReason: r.UnavailableReason, Commit: r.Commit,
		Counts: missions.Tally(r.Counts), Dirty: r.Dirty,
	}, nil
}
