package fact

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

// Debounce says whether an event may wait for more of its kind before the gate is decided again.
type Debounce int

// The kinds of event.
const (
	// Immediate events can change any verdict.
	Immediate Debounce = iota
	// CIStarted is a job that has begun. It cannot change a check that is already in progress.
	CIStarted
	// CIPassed is a job that passed. While its workflow is still running, it cannot end a failure either.
	CIPassed
)

// JobNames is a set of jobs' names, with a line break on both sides of each.
type JobNames string

// maxJobNames keeps a commit's row small. A job that is left out is only looked at sooner.
const maxJobNames = 4000

// NewJobNames leaves out the names that do not fit.
func NewJobNames(names []string) JobNames {
	var list strings.Builder
	for _, name := range names {
		if list.Len()+len(name) < maxJobNames && !strings.ContainsFunc(name, unicode.IsControl) {
			list.WriteString("\n" + name + "\n")
		}
	}
	return JobNames(list.String())
}

// HasAll reports whether each of the names is in the set. The empty name never is.
func (j JobNames) HasAll(names []string) bool {
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
		return name == "" || !strings.Contains(string(j), "\n"+name+"\n")
	})
}

// Delay is how long the event waits while the commit's check shows that outcome. unwatched is set where
// it is about a job that bears on no requirement.
func (d Debounce) Delay(shown gate.Outcome, unwatched bool) time.Duration {
	harmless := d != Immediate
	switch {
	case unwatched, shown == "", shown == gate.InProgress:
	case shown == gate.Failure:
		harmless = d == CIPassed
	default:
		harmless = false
	}
	if harmless {
		return timing.Debounce
	}
	return 0
}

// EndsDebounce reports whether events that were delayed under one outcome may matter now that the check shows another.
func EndsDebounce(before, after gate.Outcome) bool {
	return after != before && after != gate.InProgress
}

// AtRisk reports whether any event may have to shut a check that shows that outcome, and so goes first.
func AtRisk(shown gate.Outcome) bool { return shown == gate.Success }
