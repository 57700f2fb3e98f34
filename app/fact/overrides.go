package fact

import (
	"slices"
	"time"

	"github.com/madebook/madebook/gate"
)

// Tenure is one unbroken time that a commit spends as the head of an open pull request, against one base.
type Tenure struct {
	// Number is the pull request's Tenure.
	Number int `json:"number,omitempty"`
	// The times are as GitHub had them then. They show an ending whose webhooks were lost.
	ForcePushedAt Second `json:"force_pushed_at,omitempty"`
	RetargetedAt  Second `json:"retargeted_at,omitempty"`
	UpdatedAt     Second `json:"updated_at,omitempty"`
}

// CurrentTenure is the tenure that a pull request is in.
func CurrentTenure(pull Pull, reading PullReading) Tenure {
	return Tenure{Number: pull.Tenure, UpdatedAt: pull.UpdatedAt,
		ForcePushedAt: reading.ForcePushedAt, RetargetedAt: reading.RetargetedAt}
}

// Lasts reports whether the pull request is still in the tenure.
func (s Tenure) Lasts(pull Pull, reading PullReading) bool {
	moved := reading.ForcePushedAt > s.ForcePushedAt || reading.RetargetedAt > s.RetargetedAt
	return pull.Tenure == s.Number && !moved && reading.ReopenedAt <= s.UpdatedAt
}

// OverrideEnded ends one override for good.
type OverrideEnded struct {
	GivenAt time.Time   `json:"given_at"`
	Why     OverrideEnd `json:"why"`
}

// OverrideEnd is why an override ended.
type OverrideEnd string

// The endings.
const (
	OverrideWithdrawn OverrideEnd = "withdrawn"
	// OverrideLapsed is for one whose tenure is over, or whose giver has lost the right to override.
	OverrideLapsed OverrideEnd = "lapsed"
	// OverrideRestored is for a restore from a backup, after which nobody knows whether they had withdrawn it.
	OverrideRestored OverrideEnd = "restored"
)

// StandingOverrides finds, among one commit's entries, each person's last override unless an entry has ended it.
func StandingOverrides(entries []Entry) []Entry {
	var standing []Entry
	for _, entry := range entries {
		switch ended := entry.OverrideEnded; {
		case entry.Override != nil:
			standing = append(slices.DeleteFunc(standing, func(given Entry) bool { return given.By.Is(entry.By) }), entry)
		case ended != nil:
			standing = slices.DeleteFunc(standing, func(given Entry) bool { return given.By.Is(entry.By) && given.At.Equal(ended.GivenAt) })
		}
	}
	return standing
}

// StandingOverrideBy is one person's among StandingOverrides.
func StandingOverrideBy(entries []Entry, who gate.Account) (Entry, bool) {
	for _, entry := range StandingOverrides(entries) {
		if entry.By.Is(who) {
			return entry, true
		}
	}
	return Entry{}, false
}

// EndOverride is the entry that ends an override, with a nonce that makes a second ending of it a repeat.
func EndOverride(given Entry, why OverrideEnd) (ending Entry, nonce string) {
	nonce = "end override " + Digest(given.By.Login, string(given.Commit), given.At.String())
	return Entry{Commit: given.Commit, By: given.By, OverrideEnded: &OverrideEnded{GivenAt: given.At, Why: why}}, nonce
}
