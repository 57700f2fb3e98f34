package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/madebook/madebook/gate"
)

// Actor is who must take a step. The values are the API's.
type Actor string

// The actors.
const (
	// Author is whoever writes the change, agent or person.
	Author Actor = "agent"
	CI     Actor = "ci"
	// Person is somebody other than the author: a reviewer, an admin, the policy's owner.
	Person Actor = "person"
	// Nobody marks a step that only informs.
	Nobody Actor = "nobody"
)

// Step is one thing to do next. Its texts are plain, and may hold users' words.
type Step struct {
	Actor Actor
	Text  string
	// Cause is the blocker that the step answers, for a reader who is not shown the blockers.
	Cause string
}

// Sentence is the step with its cause, to be read on its own.
func (s Step) Sentence() string { return strings.TrimSpace(sentence(s.Cause) + " " + s.Text) }

// First picks the step whose turn it is: the author's if they have one, else CI's, else a person's.
func First(steps []Step) Step {
	for _, actor := range []Actor{Author, CI, Person, Nobody} {
		if at := slices.IndexFunc(steps, func(step Step) bool { return step.Actor == actor }); at >= 0 {
			return steps[at]
		}
	}
	return Step{Actor: Nobody}
}

// Progress is how far a mission has come, apart from its verdict.
type Progress struct {
	// Unread is set while too little has been read from GitHub for a verdict.
	Unread bool
	// Pushed is set once its branch has a commit, and Opened once it has a pull request.
	Pushed, Opened bool
	Draft          bool
	// CheckPasses is about the published check, which follows the verdict by a confirming read.
	CheckPasses bool
	Ended       bool
	// HeldBy is another pull request on the same commit, whose verdict keeps the check from passing.
	HeldBy int
}

// MissionSteps is NextSteps for the mission page, the API and MCP, which also have something to say before there is
// a check and after it has passed. There is always at least one step.
func MissionSteps(progress Progress, verdict *gate.Verdict) []Step {
	only := func(actor Actor, text string) []Step { return []Step{{Actor: actor, Text: text}} }
	switch {
	case progress.Ended:
		return only(Nobody, "Nothing is left to do: the mission has ended.")
	case progress.Unread:
		return only(CI, "Ask again in a few seconds: Madebook has not yet been able to read this commit from GitHub.")
	case progress.CheckPasses && progress.Draft:
		return only(Author, "Mark the pull request ready for review: its check passes.")
	case progress.CheckPasses:
		return only(Nobody, "Nothing is left for you to do: the check passes, and a person can merge the pull request.")
	case !progress.Opened:
		return stepsBeforeOpening(progress, verdict)
	case verdict.Passes() && progress.HeldBy != 0:
		other := "#" + strconv.Itoa(progress.HeldBy)
		return only(Person, "Get "+other+" to pass or close it, or push a commit here. "+
			"It has the same head commit, and GitHub keeps one check for a commit.")
	case verdict.Passes():
		return only(CI, "Wait for the check: this pull request's own evidence is complete.")
	default:
		return NextSteps(verdict)
	}
}

// stepsBeforeOpening leaves out waiting for CI and asking for reviews, which mostly need a pull request.
func stepsBeforeOpening(progress Progress, verdict *gate.Verdict) []Step {
	steps := blockerSteps(verdict)
	open := verdict.Enforced(gate.StateFailed, gate.StateMissing, gate.StatePending, gate.StateProvisional)
	var unreported []gate.Requirement
	for i := range open {
		steps = append(steps, failureSteps(verdict, &open[i])...)
		if canReport(&open[i]) {
			unreported = append(unreported, open[i])
		}
	}
	var text string
	switch {
	case len(unreported) > 0:
		text = "Run " + allPhrases(unreported) + " and report how that ends, then open the pull request."
	case !progress.Pushed:
		text = "Push the branch and open the pull request: the rest must come from CI and people."
	case len(open) == 0:
		text = "Open the pull request: nothing else is required."
	default:
		text = "Open the pull request: the rest must come from CI and people (" + allPhrases(open) + ")."
	}
	return tidy(append(steps, Step{Actor: Author, Text: text}))
}

// canReport is set where an agent can do the work itself, and has not said that it cannot.
func canReport(requirement *gate.Requirement) bool {
	tried := slices.ContainsFunc(requirement.Evidence, func(record gate.Evidence) bool { return record.Status == gate.Unavailable })
	return requirement.State == gate.StateMissing && requirement.Need == gate.NeedKind && requirement.IsCI() && !tried
}

func allPhrases(requirements []gate.Requirement) string {
	all := phrases(requirements)
	return Enumerate(all, len(all))
}
