package fact

import (
	"time"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/gate/completion"
)

// MissionID identifies a mission. It is random, so that one cannot be guessed from another.
type MissionID string

// Mission is a piece of work, from its branch to its merge.
type Mission struct {
	ID   MissionID
	Repo RepoID
	// Number is its pull request; 0 until there is one.
	Number int
	Branch string
	Title  string
	// Commit is the tip of the branch, and later of the pull request; empty until it is pushed.
	Commit gate.SHA
	// Claimed is set once an agent has said that the implementation is complete.
	Claimed bool
	// Reported is set once a token has reported on it.
	Reported  bool
	CreatedAt time.Time
	Summary
	// ChangedAt is when Summary last changed.
	ChangedAt time.Time
}

// Summary is a mission's last verdict, in brief, kept for lists.
type Summary struct {
	State     gate.MissionState
	Outcome   gate.Outcome
	Headline  string
	Attention gate.Attention
	// Author is the login of whoever opened the pull request; empty until there is one.
	Author    string
	Reviewers Reviewers
}

// Entry is one thing that a token or a person did on a mission. Exactly one of the pointers, or Queued, is set.
type Entry struct {
	Commit gate.SHA  `json:"commit,omitempty"`
	At     time.Time `json:"at"`
	// Issuer is the token's name, for a Report, a Completion or a Help.
	Issuer string `json:"issuer,omitempty"`
	// CodeBook is set when that token is a linked CodeBook's.
	CodeBook bool `json:"codebook,omitempty"`
	// By is the person, for everything else.
	By gate.Account `json:"by,omitzero"`

	Report        *Report           `json:"report,omitempty"`
	Completion    *completion.Event `json:"completion,omitempty"`
	Attestation   *Attestation      `json:"attestation,omitempty"`
	Override      *Override         `json:"override,omitempty"`
	Command       *Command          `json:"command,omitempty"`
	OverrideEnded *OverrideEnded    `json:"override_ended,omitempty"`
	// Removed is a clause that was taken out of the contract.
	Removed *gate.Clause `json:"removed,omitempty"`
	Help    *Help        `json:"help,omitempty"`
	// Queued is the commit of a merge group that GitHub put the pull request in.
	Queued gate.SHA `json:"queued,omitempty"`
}

// Report is a token's account of its own work. It has no source: it can only ever be reported.
type Report struct {
	Kind              gate.Kind    `json:"kind"`
	Label             string       `json:"label"`
	Status            gate.Status  `json:"status"`
	Counts            *gate.Counts `json:"counts,omitempty"`
	ArtifactURL       string       `json:"artifact_url,omitempty"`
	Detail            string       `json:"detail,omitempty"`
	UnavailableReason string       `json:"unavailable_reason,omitempty"`
	// Dirty is set where it ran with uncommitted changes.
	Dirty bool `json:"dirty,omitempty"`
}

// Attestation is a person's explicit signature, or its withdrawal.
type Attestation struct {
	Kind gate.Kind `json:"kind"`
	// Base is the branch that the pull request aimed at.
	Base      string `json:"base"`
	Note      string `json:"note,omitempty"`
	Withdrawn bool   `json:"withdrawn,omitempty"`
	// Restored marks a withdrawal that the person did not make: after a restore, nobody knows whether they had.
	Restored bool `json:"restored,omitempty"`
}

// Override is a person's waiver of the whole gate, or of some policies.
type Override struct {
	// Policies names those that it waives. Empty is the whole gate.
	Policies []string `json:"policies,omitempty"`
	// Review is the one that asked for it, if one did.
	Review int64  `json:"review,omitempty"`
	Reason string `json:"reason"`
	// Base is the branch that the pull request aimed at.
	Base string `json:"base"`
	// Tenure is the head's tenure when the override was given. The override ends with it.
	Tenure Tenure `json:"stay,omitzero"`
}

// Decided is a verdict as it was published, with the policy that it rested on.
type Decided struct {
	Commit gate.SHA `json:"commit"`
	// Since is when the check turned green, or stopped being green.
	Since   time.Time    `json:"since"`
	Verdict gate.Verdict `json:"verdict"`
	// Check is the state of the check on the commit, which another pull request there may have made stricter.
	Check gate.Outcome `json:"check"`
	// Preview, when set, says why the gate was not enforced.
	Preview  string        `json:"preview,omitempty"`
	Contract []gate.Clause `json:"contract,omitempty"`
	Policies []PolicyUsed  `json:"policies,omitempty"`
}

// PolicyUsed names a policy file exactly.
type PolicyUsed struct {
	Layer  gate.Layer `json:"layer"`
	Commit gate.SHA   `json:"commit"`
	File
}
