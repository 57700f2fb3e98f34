package fact

import (
	"slices"
	"time"

	"github.com/madebook/madebook/gate"
)

// Impact is what a change to a policy would do, worked out from stored facts. No verdict rests on it.
type Impact struct {
	// Commit is the head of the change.
	Commit gate.SHA  `json:"commit"`
	At     time.Time `json:"at"`
	// Organisation is set where the change is to the organisation's file, and so reaches other repositories.
	Organisation bool `json:"organisation,omitempty"`
	// Repos holds the repository of the change, and any other that has pull requests to judge by.
	Repos []RepoImpact `json:"repos"`
	// Capped is set where there were too many open pull requests to judge them all.
	Capped bool `json:"capped,omitempty"`
	// Unmatched are the path patterns of the repository's file that match none of its files.
	Unmatched []string `json:"unmatched,omitempty"`
	// FilesListed is set once GitHub has listed all of those files.
	FilesListed bool `json:"files_listed,omitempty"`
	// Untried are patterns that could be tried only on the pull requests' changed files: those that the change adds to
	// the organisation's file, or all where GitHub did not list the repository's files.
	Untried []string `json:"untried,omitempty"`
}

// RepoImpact is the part of an Impact in one repository. Only those who may read that repository may be shown any of it.
type RepoImpact struct {
	ID     RepoID `json:"id"`
	Name   string `json:"name"`
	Public bool   `json:"public,omitempty"`
	// Open and Merged count the pull requests that were judged.
	Open   int `json:"open,omitempty"`
	Merged int `json:"merged,omitempty"`
	// Shut and Opened are the open ones whose gate would change. Unsure pass today, and the stored facts cannot tell.
	Shut   []AffectedPull `json:"shut,omitempty"`
	Opened []AffectedPull `json:"opened,omitempty"`
	Unsure []AffectedPull `json:"unsure,omitempty"`
	// Held are the merged ones that would have been held. HeldToday counts those that today's policy would hold,
	// and MergedUnsure those of which the stored facts cannot tell.
	Held         []AffectedPull `json:"held,omitempty"`
	HeldToday    int            `json:"held_today,omitempty"`
	MergedUnsure int            `json:"merged_unsure,omitempty"`
	// Matched are those of Untried that match a file which one of them changed.
	Matched []string `json:"matched,omitempty"`
}

// AffectedPull is a pull request, with the title that its check would have.
type AffectedPull struct {
	Number   int    `json:"number"`
	Headline string `json:"headline,omitempty"`
}

// For keeps only the repositories that a reader may see. It is nil for a nil Impact.
func (i *Impact) For(maySee func(RepoImpact) bool) *Impact {
	if i == nil {
		return nil
	}
	shown := *i
	shown.Repos = slices.DeleteFunc(slices.Clone(i.Repos), func(repo RepoImpact) bool { return !maySee(repo) })
	// Whether a limit was reached may be down to repositories that are left out.
	shown.Capped = i.Capped && len(shown.Repos) == len(i.Repos)
	return &shown
}
