package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/madebook/madebook/gate"
)

// namedInStep is how many checks, workflows or files one step names.
const namedInStep = 3

// NextSteps says what would open the gate and who must do it, the most pressing first. A gate that passes has none.
func NextSteps(verdict *gate.Verdict) []Step {
	if verdict.Passes() {
		return nil
	}
	steps := append(blockerSteps(verdict), stallSteps(verdict)...)

	var awaited, claimed []gate.Requirement
	approvalExplained := false
	for _, requirement := range ranked(verdict.Requirements) {
		if requirement.Preview || requirement.State == gate.StateSatisfied {
			continue
		}
		steps = append(steps, failureSteps(verdict, requirement)...)
		switch {
		case requirement.Unmeetable && requirement.Note.Has(gate.PolicyGoesFirst):
			steps = append(steps, policyFirstStep(requirement))
		case requirement.IsReview():
			step, complete := reviewStep(requirement)
			if !complete && !approvalExplained {
				step += " " + approvalRule(verdict, requirement)
				approvalExplained = true
			}
			steps = append(steps, personStep(step))
		case !requirement.IsCI():
			steps = append(steps, unmetSteps[requirement.Need](requirement))
		case requirement.State == gate.StateFailed:
		case requirement.Unmeetable:
			steps = append(steps, unmeetableStep(requirement))
		case ciEndedWithout(verdict, requirement) && onlyReported(requirement):
			claimed = append(claimed, *requirement)
		case ciEndedWithout(verdict, requirement):
			steps = append(steps, unprovenStep(requirement))
		case verdict.Stall != "":
		case requirement.State == gate.StatePending, verdict.Outcome == gate.InProgress, verdict.AwaitsCI,
			len(verdict.Workflows) > 0:
			awaited = append(awaited, *requirement)
		default:
			// The gate has failed for another reason, and does not say whether more CI will come.
			steps = append(steps, Step{Actor: Nobody,
				Text: "CI also has to prove " + shortPhrase(requirement) + ", and has not yet."})
		}
	}
	if len(claimed) > 0 {
		steps = append(steps, authorStep("Have CI run "+names(phrases(claimed))+" on this commit. "+
			"So far there is only a report, and a report never passes the check."))
	}
	if len(awaited) > 0 {
		steps = append(steps, Step{Actor: CI, Text: waitStep(verdict, awaited)})
	}
	if len(steps) == 0 {
		return []Step{{Actor: CI, Text: "Wait: Madebook verifies this commit again by itself."}}
	}
	return tidy(append(steps, weakeningSteps(verdict)...))
}

func authorStep(text string) Step { return Step{Actor: Author, Text: text} }

func personStep(text string) Step { return Step{Actor: Person, Text: text} }

// tidy makes the steps safe to print, and drops those that repeat an earlier one.
func tidy(steps []Step) []Step {
	seen := make(map[string]bool, len(steps))
	var kept []Step
	for _, step := range steps {
		step.Text, step.Cause = Plain(step.Text), Plain(step.Cause)
		if !seen[step.Text] {
			seen[step.Text] = true
			kept = append(kept, step)
		}
	}
	return kept
}

func blockerSteps(verdict *gate.Verdict) []Step {
	var steps []Step
	for _, blocker := range verdict.EnforcedBlockers() {
		steps = append(steps, blockerStep(blocker))
	}
	return steps
}

func blockerStep(blocker gate.Blocker) Step {
	actor := cmp.Or(allWordings[blocker.Reason.Code].actor, Person)
	return Step{Actor: actor, Text: Remedy(blocker), Cause: clip(Say(blocker.Reason), maxSentence)}
}

// reviewStep is complete unless it leaves unsaid which approvals count.
func reviewStep(requirement *gate.Requirement) (step string, complete bool) {
	switch {
	case requirement.State == gate.StateFailed:
		return afterNote(requirement, "Correct who is asked for "+shortPhrase(requirement)+
			", in the policy or in CODEOWNERS. "+repairByAdmin), true
	case requirement.Kind == gate.SecurityReview && len(requirement.From) == 0:
		return reviewRequest(requirement) + ": a repository admin who did not write this change signs it " +
			"with the “" + securityButton.Label +
			"” button, on the check or in Madebook. " +
			"A plain approval counts only from somebody in the policy's reviews.security.", true
	case requirement.Kind == gate.SecurityReview && len(requirement.Note) > 0:
		return reviewRequest(requirement) + ". " + Paragraph(requirement.Note), true
	default:
		return reviewRequest(requirement) + ".", false
	}
}

func stallSteps(verdict *gate.Verdict) []Step {
	var steps []Step
	if names := workflows(verdict, gate.FailedToStart); names != "" || verdict.Stall == gate.FailedToStart {
		steps = append(steps, authorStep("Repair the workflow that failed to start"+inBrackets(names)+", and push. "+
			"Its run in the Actions tab says what is wrong."))
	}
	if names := workflows(verdict, gate.AwaitingApproval); names != "" || verdict.Stall == gate.AwaitingApproval {
		steps = append(steps, personStep("Ask somebody with write access to approve the workflow run"+inBrackets(names)+
			". CI does not start until then."))
	}
	if verdict.Stall == gate.NeverStarted {
		steps = append(steps, neverStartedSteps(verdict)...)
	}
	if verdict.Stall == gate.NotMoving {
		steps = append(steps, personStep("Cancel CI and run it again"+inBrackets(workflows(verdict, ""))+
			": it has not moved for a day. It may be waiting for a runner that is offline."))
	}
	return steps
}

func waitStep(verdict *gate.Verdict, awaited []gate.Requirement) string {
	step := "Wait for CI to finish"
	provesNothing := func(r gate.Requirement) bool { return r.Need == gate.NeedNoFailures }
	if toProve := slices.DeleteFunc(slices.Clone(awaited), provesNothing); len(toProve) > 0 {
		step = "Wait for CI to prove " + names(phrases(toProve))
	}
	if running := workflows(verdict, ""); running != "" {
		step += " (still running: " + running + ")"
	}
	if due := workflowNames(verdict, func(w gate.Workflow) bool { return w.Due }); due != "" {
		step += " (due to start: " + due + ")"
	}
	step += ". The check updates by itself."
	unmatched := func(r gate.Requirement) bool { return r.Need == gate.NeedKind && r.State == gate.StateMissing }
	unrecognised := func(e gate.Evidence) bool {
		return e.Counted() && e.Source == gate.Observed && e.Kind == gate.Build && !e.Hosted
	}
	if slices.ContainsFunc(awaited, unmatched) && slices.ContainsFunc(verdict.Evidence, unrecognised) {
		step += " If a check below already does that under another name, " +
			"list it in " + kindsFile(&awaited[slices.IndexFunc(awaited, unmatched)]) + "."
	}
	for _, requirement := range awaited {
		if requirement.State == gate.StateProvisional {
			return step + " A report never passes the check."
		}
	}
	return step
}

const thenPush = " and push, or re-run the job if the fault is not in this change."

// failureSteps are worded by check, so that two requirements that one check fails share a step.
func failureSteps(verdict *gate.Verdict, requirement *gate.Requirement) []Step {
	var steps []Step
	add := func(before, after string, match func(*gate.Evidence) bool) {
		if found := labels(requirement, match); len(found) > 0 {
			steps = append(steps, authorStep(before+names(quoted(found))+after))
		}
	}
	if requirement.State == gate.StateMissing {
		// CI has said nothing yet, and the agent already knows of a failure.
		add("Fix what failed in ", ", by the agent's own report, and push.", func(record *gate.Evidence) bool {
			return record.Source == gate.Reported && record.Status == gate.Failed
		})
		return steps
	}
	add("Fix what failed in ", thenPush, func(record *gate.Evidence) bool {
		return record.Fails() && record.Status == gate.Failed && !record.Reason.Is(gate.NoEvidence)
	})
	add("Whoever posted ", " can post a pass in its place. "+
		"If it should not hold the gate, list it in the policy's checks.ignore.",
		func(record *gate.Evidence) bool { return record.Fails() && record.Source == gate.Reported })
	add("Make ", " run at least one test. A run in which no test ran proves nothing.", func(record *gate.Evidence) bool {
		return record.Fails() && record.Reason.Is(gate.NoEvidence)
	})
	add("Re-run ", ", which ended without a result.", func(record *gate.Evidence) bool {
		return record.Fails() && record.Status == gate.Unavailable
	})
	if blamed := culprits(verdict, requirement); len(blamed) > 0 {
		return append(steps, authorStep("Fix what failed in "+names(quoted(labelsOf(blamed)))+thenPush))
	}
	if !onlySkipped(requirement) {
		// The failure that caused the skip has its step above.
		return steps
	}
	add("Fix what stopped the workflow run that skipped ", ", then push or re-run it.", func(record *gate.Evidence) bool {
		return record.Fails() && record.Status == gate.Partial
	})
	return steps
}

// onlyReported reports whether a report is all that a requirement has. If a job ran and proved nothing, the step is
// to repair that job.
func onlyReported(requirement *gate.Requirement) bool {
	observed := func(record gate.Evidence) bool { return record.Source == gate.Observed }
	return requirement.State == gate.StateProvisional && !slices.ContainsFunc(requirement.Evidence, observed)
}

// unprovenStep is for a requirement that CI ended without meeting.
func unprovenStep(requirement *gate.Requirement) Step {
	phrase := shortPhrase(requirement)
	partial := labels(requirement, func(record *gate.Evidence) bool {
		return record.Source == gate.Observed && record.Status == gate.Partial
	})
	notProving := labels(requirement, passedWithoutProof)
	switch {
	case len(notProving) > 0:
		return authorStep("Make " + names(quoted(notProving)) + " run " + phrase +
			" on this change, and fail when they fail. " +
			"If it does and Madebook has misread it, list it in " + kindsFile(requirement) + ".")
	case len(partial) > 0:
		return authorStep("Make " + names(quoted(partial)) + " run in full on this commit. " +
			"A skipped or neutral result does not prove " + phrase + ".")
	case requirement.PullRequest != 0:
		return authorStep("Make CI run " + phrase + " in the merge queue too: add the merge_group trigger to its workflow.")
	default:
		return unmetSteps[requirement.Need](requirement)
	}
}

// unmetSteps says, for each need but a review, what to do when nothing meets it.
var unmetSteps = map[gate.Need]func(*gate.Requirement) Step{
	gate.NeedKind: func(r *gate.Requirement) Step {
		return authorStep("Add a CI job for " + shortPhrase(r) + ". " +
			"If one exists under a name that does not say so, list it in " + kindsFile(r) + ".")
	},
	gate.NeedCheck: func(r *gate.Requirement) Step {
		return authorStep("Make CI run " + shortPhrase(r) +
			" on this commit. If it was renamed, correct require_checks in the policy.")
	},
	gate.NeedAllChecks: func(*gate.Requirement) Step {
		return authorStep("Make CI run on this commit. At least one check has to pass.")
	},
	gate.NeedChangedTests: func(*gate.Requirement) Step {
		return authorStep("Add a test for the code that this change touches, or change one to cover it, and push.")
	},
	gate.NeedWorkflow: func(r *gate.Requirement) Step {
		return authorStep("Make " + shortPhrase(r) +
			" run on this commit. If it was renamed, correct require_checks in the policy.")
	},
	gate.NeedNoFailures: func(*gate.Requirement) Step { return Step{Actor: CI, Text: "Wait for CI to end."} },
	gate.NeedMission: func(*gate.Requirement) Step {
		return personStep("Have somebody with write access give this change a contract: " +
			"a fenced madebook block in this pull request's description, or in an issue it closes.")
	},
}

func shortPhrase(requirement *gate.Requirement) string { return clip(requirement.Phrase(), maxName) }

// reviewRequest starts the step for a missing review.
func reviewRequest(requirement *gate.Requirement) string {
	step := "Get " + shortPhrase(requirement)
	if requirement.PullRequest != 0 {
		step += " on #" + strconv.Itoa(requirement.PullRequest)
	}
	if len(requirement.Paths) > 0 {
		step += " for " + names(requirement.Paths)
	}
	return step
}

// approvalRule says which approvals count, and whose so far do not.
func approvalRule(verdict *gate.Verdict, requirement *gate.Requirement) string {
	rule := "An approval counts when it is of the latest commit, " +
		"from somebody with write access who did not write the change."
	if at := slices.IndexFunc(requirement.Note, func(r *gate.Reason) bool { return r.Is(gate.SignerNotAsked) }); at >= 0 {
		// Those people meet the usual rule, so it would only mislead them.
		return Say(requirement.Note[at])
	}
	if requirement.Lasts(gate.UntilDiffChanges) || requirement.Lasts(gate.UntilPathsChange) {
		rule += " The policy keeps this one over a push that leaves what it covers the same."
	}
	if len(requirement.Named()) == 0 && requirement.Count <= 1 {
		rule += " If there is no such person, an admin can sign with the “" + humanButton.Label +
			"” button, on the check or in Madebook."
	}
	var counts, refused []string
	for i := range verdict.Evidence {
		switch record := &verdict.Evidence[i]; {
		case !record.Kind.IsReview():
		case record.Counted():
			counts = append(counts, record.Label)
		default:
			refused = append(refused, record.Label)
		}
	}
	refused = slices.DeleteFunc(distinct(refused), func(login string) bool { return slices.Contains(counts, login) })
	if len(refused) == 0 {
		return rule
	}
	return rule + " Not counted: " + names(refused) + "."
}

// afterNote puts the requirement's own explanation, if it has one, before a step.
func afterNote(requirement *gate.Requirement, step string) string {
	return strings.TrimSpace(sentence(Paragraph(requirement.Note)) + " " + step)
}

func names(items []string) string {
	short := make([]string, len(items))
	for i, item := range items[:min(len(items), namedInStep)] {
		short[i] = clip(item, maxName)
	}
	return Enumerate(short, namedInStep)
}

// quoted sets off the names that a step will show from the sentence around them.
func quoted(items []string) []string {
	for i, item := range items[:min(len(items), namedInStep)] {
		items[i] = "“" + clip(item, maxName/2) + "”"
	}
	return items
}

func inBrackets(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}
