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

// Actors lists them in the order in which their turns come.
func Actors() []Actor { return []Actor{Author, CI, Person, Nobody} }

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
	for _, actor := range Actors() {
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
	// Preview is set where the gate is not enforced.
	Preview bool
	// Help is the agent's open request for a person.
	Help *gate.Reason
	// Queued is set while it is in the merge queue. QueueFailure is the verdict on its merge group, where that failed.
	Queued       bool
	QueueFailure *gate.Verdict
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
	case progress.Help != nil:
		return stepsWhileHelpIsAwaited(progress, verdict)
	case progress.Unread:
		return only(CI, "Ask again in a few seconds: Madebook has not yet been able to read this commit from GitHub.")
	case progress.CheckPasses && progress.Draft:
		return only(Author, "Mark the pull request ready for review: its check passes.")
	case progress.QueueFailure != nil:
		return only(Author, queueFailure(progress, verdict))
	case progress.CheckPasses && progress.Queued:
		return only(CI, "Wait: the pull request is in the merge queue, where CI runs again.")
	case progress.CheckPasses:
		return only(Nobody, "Nothing is left for you to do: the check passes, and a person can merge the pull request.")
	case !progress.Opened:
		return stepsBeforeOpening(progress, verdict)
	case verdict.Passes() && progress.HeldBy != 0:
		return only(Person, heldByAnother(progress, verdict))
	case verdict.Passes():
		return only(CI, "Wait for the check: this pull request's own evidence is complete.")
	}
	steps := NextSteps(verdict)
	if progress.Draft && First(steps).Actor == Person {
		// Nobody is asked to look at a draft.
		steps = append(steps, authorStep("Mark the pull request ready for review: the rest must come from people."))
	}
	return steps
}

// stepsWhileHelpIsAwaited still lists the rest, for whoever comes to help, but as nobody's turn.
func stepsWhileHelpIsAwaited(progress Progress, verdict *gate.Verdict) []Step {
	steps := []Step{personStep(Plain(sentence(Say(progress.Help)) +
		" Somebody with write access answers with a review, or by pushing."))}
	progress.Help = nil
	for _, step := range MissionSteps(progress, verdict) {
		if step.Actor != Nobody {
			step.Actor = Nobody
			steps = append(steps, step)
		}
	}
	return steps
}

// heldByAnother is empty unless another pull request keeps the check from passing.
func heldByAnother(progress Progress, _ *gate.Verdict) string {
	if progress.HeldBy == 0 {
		return ""
	}
	return "Get #" + strconv.Itoa(progress.HeldBy) + " to pass or close it, or push a commit here. " +
		"It has the same head commit, and GitHub keeps one check for a commit."
}

// queueFailure says what went wrong in the merge queue, and what to do about it. It is empty where nothing did.
func queueFailure(progress Progress, _ *gate.Verdict) string {
	group := progress.QueueFailure
	if group == nil {
		return ""
	}
	var failed []string
	for _, record := range group.Evidence {
		if record.Counted() && record.Source == gate.Observed && record.Status == gate.Failed {
			failed = append(failed, record.Label)
		}
	}
	if len(failed) == 0 {
		return "It did not pass in the merge queue. " + First(NextSteps(group)).Sentence()
	}
	return Plain("It failed in the merge queue, where it is tested together with newer changes. " +
		"Bring the branch up to date, " +
		"fix what failed in " + names(quoted(distinct(failed))) +
		" and push, or queue it again if the fault is not in this change.")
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
	if verdict.Tests.Count() > 0 {
		text = "This change weakens its tests, and the check will show how. " +
			"Put back what they lost, or be ready to say why it is right. " + text
	}
	// An agent hears only its own step, and should know of a blocker before it does the work.
	return tidy(append(steps, Step{Actor: Author, Text: text, Cause: First(steps).Cause}))
}

// canReport is set where an agent can do the work itself, and has not said that it cannot.
func canReport(requirement *gate.Requirement) bool {
	tried := slices.ContainsFunc(requirement.Evidence,
		func(record gate.Evidence) bool { return record.Status == gate.Unavailable })
	return requirement.State == gate.StateMissing && requirement.Need == gate.NeedKind && requirement.IsCI() && !tried
}

func allPhrases(requirements []gate.Requirement) string {
	all := phrases(requirements)
	return Enumerate(all, len(all))
}
