package fact

import (
	"time"

	"github.com/madebook/madebook/gate"
)

// Published is one of Madebook's check runs, as last written.
type Published struct {
	RunID   int64        `json:"run_id,omitempty"`
	Outcome gate.Outcome `json:"outcome,omitempty"`
	// Number is the pull request that it speaks for; 0 for a merge group or for none.
	Number int `json:"number,omitempty"`
	// Text is a digest of what it says, and Outline of the part that the progress of CI does not change.
	Text    string `json:"text,omitempty"`
	Outline string `json:"outline,omitempty"`
	// Annotations is a digest of those that it was last sent; empty for none.
	Annotations string `json:"annotations,omitempty"`
	// Progressed is set once this run has been rewritten only to show the progress of CI.
	Progressed bool `json:"progressed,omitempty"`
	// Since is when it turned green, or stopped being green; WrittenAt is its last write.
	Since     time.Time `json:"since,omitzero"`
	WrittenAt time.Time `json:"written_at,omitzero"`
	// HasPassed is set once the commit's check has been green before its last write.
	HasPassed bool `json:"has_passed,omitempty"`
	// TextDue is when a change to its words alone will go out.
	TextDue time.Time `json:"text_due,omitzero"`
	// WriteUnknown is set while a write may have happened that this does not show.
	WriteUnknown bool `json:"unsure,omitempty"`
}

// PassedAfter reports whether the check, which is now shut, was still green after a second had ended.
func (p Published) PassedAfter(at Second) bool {
	return p.HasPassed && p.Outcome != gate.Success && At(p.Since) > at
}

// Checks are what has been published on a commit.
type Checks struct {
	Enforced Published `json:"enforced,omitzero"`
	Preview  Published `json:"preview,omitzero"`
	// Requested lists whom Madebook has asked for a review of this commit, each as " NUMBER:NAME ".
	Requested string `json:"requested,omitempty"`
	// RereadAt is when to read GitHub again, for a write that may have landed late or a read that may have lagged.
	RereadAt time.Time `json:"second_look_at,omitzero"`
}
