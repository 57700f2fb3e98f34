package fact

import (
	"slices"
	"time"

	"github.com/madebook/madebook/gate"
)

// earlierPolicies bounds how many replaced files are remembered in the search for the last valid one.
const earlierPolicies = 20

// PolicySource is where a repository's or an organisation's policy stands.
type PolicySource struct {
	// ReadAt is when the read that found these files began; zero if none has been made.
	ReadAt time.Time `json:"read_at,omitzero"`
	// Commit is the default branch's tip at that read.
	Commit gate.SHA `json:"commit,omitempty"`
	// Files is empty where there is no policy, and has two where both spellings exist.
	Files []File `json:"files,omitempty"`
	// OutOfSight is set when GitHub does not show the repository that holds the organisation's policy.
	// Files are then those last seen there.
	OutOfSight bool `json:"out_of_sight,omitempty"`
	// CodeOwners is the default branch's CODEOWNERS blob, kept to notice a change.
	CodeOwners gate.SHA `json:"code_owners,omitempty"`
	// Earlier are the files that these replaced, newest first, to find the last valid one in.
	Earlier []File `json:"earlier,omitempty"`
	// Replaced holds the tips that pushes have lately replaced, and PushedAt is the last push that touched these files.
	Replaced map[gate.SHA]time.Time `json:"replaced,omitempty"`
	PushedAt time.Time              `json:"pushed_at,omitzero"`
}

// Same reports whether both name the same files.
func (s PolicySource) Same(other PolicySource) bool {
	sameFiles := slices.Equal(s.Files, other.Files) && s.CodeOwners == other.CodeOwners
	return sameFiles && s.ReadAt.IsZero() == other.ReadAt.IsZero() && s.OutOfSight == other.OutOfSight
}

// Keeping is a fresh read with the files that it could not see. GitHub answers alike for a repository that is gone
// and one that is hidden from the App, and hiding a policy must not be a way to lift it.
func (s PolicySource) Keeping(fresh PolicySource) PolicySource {
	if fresh.OutOfSight && len(s.Files) > 0 {
		fresh.Commit, fresh.Files = s.Commit, s.Files
	} else {
		fresh.OutOfSight = false
	}
	return fresh
}

// Lags reports whether a fresh read is known to be older than what is stored.
func (s PolicySource) Lags(fresh PolicySource) bool {
	_, replaced := s.Replaced[fresh.Commit]
	lacksPush := replaced || fresh.Commit == ""
	if lacksPush && !Believed(Missing, s.PushedAt, fresh.ReadAt) {
		return true
	}
	return !s.Same(fresh) && fresh.ReadAt.Before(s.ReadAt)
}

// AfterRead is the source once a read has shown other files.
func (s PolicySource) AfterRead(fresh PolicySource) PolicySource {
	// Two files at once are never valid, so they are not worth remembering.
	if !s.ReadAt.IsZero() && !slices.Equal(s.Files, fresh.Files) && len(s.Files) < 2 {
		// No file at all is a valid state too, and ends the search.
		replaced := append(slices.Clone(s.Files), File{})[:1]
		s.Earlier = slices.Concat(replaced, s.Earlier[:min(len(s.Earlier), earlierPolicies)])
	}
	s.OutOfSight = fresh.OutOfSight
	s.ReadAt, s.Commit, s.Files, s.CodeOwners = fresh.ReadAt, fresh.Commit, fresh.Files, fresh.CodeOwners
	return s
}

// AfterPush is the source once a push has replaced the tip before. A read that shows that tip is then known to lag.
func (s PolicySource) AfterPush(before gate.SHA, forced, touchesFiles bool, now time.Time) PolicySource {
	replaced := map[gate.SHA]time.Time{before: now}
	for tip, at := range s.Replaced {
		// A forced push can go back to any of them.
		if !forced && !Believed(Missing, at, now) {
			replaced[tip] = at
		}
	}
	s.Replaced = replaced
	if touchesFiles {
		s.PushedAt = now
	}
	return s
}
