package wire

import (
	"encoding/json"

	"github.com/danielgtaylor/huma/v2"
)

// Event is an RFC-0001a completion event, left as it was sent for the gate to judge.
type Event struct{ json.RawMessage }

// Schema describes an event without constraining its fields: one that lacks its evidence must be stored as unproven, not refused.
func (Event) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true, Description: `An RFC-0001a completion event. ` +
		`"service" is pfactory (plan), aifactory (build) or tfactory (verify); ` +
		`"status" is how the stage ended, such as completed or failed; ` +
		`"id" makes a retry harmless; "time" is RFC 3339. A success needs an "evidence" object: ` +
		`for plan, epic_issue and child_count of 1 or more; ` +
		`for build, total_tokens above 0 and a non-empty phases_completed list; ` +
		`for verify, a verdict (pass, fail or flag) and tests_executed above 0.`}
}
