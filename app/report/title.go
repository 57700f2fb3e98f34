package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/madebook/madebook/gate"
)

// The merge box shows one line of the title.
const (
	maxTitle     = 160
	maxTitleList = 80
	maxTitleName = 70
	namedInTitle = 3
)

// Title says in one line of plain text what holds the merge, or that nothing does.
func Title(verdict *gate.Verdict) string {
	var title string
	switch {
	case verdict.Passes() && verdict.Waiver != nil:
		title = "Gate waived by @" + verdict.Waiver.By.Login + ": " + verdict.Waiver.Reason
	case verdict.Passes():
		title = cmp.Or(overriddenTitle(verdict), passedTitle(verdict))
	case verdict.Blocked():
		title = blockedTitle(verdict)
	default:
		title = cmp.Or(failedTitle(verdict), waitingTitle(verdict))
	}
	if verdict.Tests.Count() > 0 {
		// The merge box shows only the title.
		const mark = " (weakens tests)"
		return clip(Plain(title), maxTitle-len(mark)) + mark
	}
	return clip(Plain(title), maxTitle)
}

// headline is the title, marked when the verdict is not enforced, or when other pull requests show it too.
func headline(subject Subject, verdict *gate.Verdict) string {
	title := Title(verdict)
	if len(subject.SharedWith) > 0 && !verdict.Passes() {
		whose := " (on #" + strconv.Itoa(subject.Number) + ", which holds this commit)"
		title = clip(title, maxTitle-len(whose)) + whose
	}
	if subject.Preview != "" {
		return "Preview: " + title
	}
	return title
}

// overriddenTitle is empty unless a policy was overridden.
func overriddenTitle(verdict *gate.Verdict) string {
	overridden := verdict.OverriddenPolicies()
	if len(overridden) == 0 {
		return ""
	}
	var policies []string
	for _, each := range overridden {
		policies = append(policies, "“"+each.Policy+"”")
	}
	return shortList(policies) + " waived by @" + overridden[0].By.Login + ": " + overridden[0].OverrideReason
}

func passedTitle(verdict *gate.Verdict) string {
	met := verdict.Enforced(gate.StateSatisfied)
	if len(met) == 0 {
		return "Nothing is required of this change"
	}
	title := "Every requirement is met: " + shortList(phrases(met))
	if slices.ContainsFunc(verdict.Notes, func(note *gate.Reason) bool { return is(note, gate.NoUnitTestsRan) }) {
		title += " (no unit tests ran)"
	}
	for _, requirement := range met {
		if slices.ContainsFunc(requirement.Evidence, func(record gate.Evidence) bool { return record.SelfSigned }) {
			return title + " (self-signed)"
		}
	}
	return title
}

func blockedTitle(verdict *gate.Verdict) string {
	const maxMessage = 110
	blockers := verdict.EnforcedBlockers()
	title := "Blocked: " + strings.TrimSuffix(clip(strings.TrimSpace(Say(blockers[0].Reason)), maxMessage), ".")
	if others := len(blockers) - 1 + len(verdict.Enforced(gate.StateFailed)); others > 0 {
		title += " (and " + strconv.Itoa(others) + " more)"
	}
	return title
}

// failedTitle is empty when no enforced requirement failed.
func failedTitle(verdict *gate.Verdict) string {
	var failed, skipped, checks, impossible []string
	for _, requirement := range verdict.Enforced(gate.StateFailed) {
		switch blamed := culprits(verdict, &requirement); {
		case !requirement.IsCI():
			impossible = append(impossible, requirement.Phrase())
		case requirement.Need == gate.NeedAllChecks, requirement.Need == gate.NeedNoFailures:
			// "All checks failed" would be untrue.
			checks = append(checks, labels(&requirement, func(record *gate.Evidence) bool {
				return failing(record) && !wasSkipped(record)
			})...)
			if onlySkipped(&requirement) {
				checks = append(checks, labels(&requirement, failing)...)
			}
		case len(blamed) > 0 && onlySkipped(&requirement):
			checks, skipped = append(checks, labelsOf(blamed)...), append(skipped, requirement.Phrase())
		default:
			failed = append(failed, requirement.Phrase())
		}
	}
	switch {
	case len(failed) > 0:
		return capital(shortList(failed)) + " failed"
	case len(skipped) > 0:
		return shortList(checks) + " failed, so " + shortList(skipped) + " did not run"
	case len(checks) > 0:
		return "CI failed: " + shortList(checks)
	case len(impossible) > 0:
		return "Cannot get " + shortList(impossible)
	default:
		return ""
	}
}

func waitingTitle(verdict *gate.Verdict) string {
	open := verdict.Enforced(gate.StatePending, gate.StateProvisional, gate.StateMissing)
	if len(open) == 0 {
		return "Waiting for this commit to be verified"
	}
	unmeetable := slices.DeleteFunc(slices.Clone(open), func(r gate.Requirement) bool { return !r.Unmeetable })
	if len(unmeetable) > 0 {
		return "No CI job that runs for this change can prove " + shortList(phrases(unmeetable))
	}
	title := "Waiting for " + shortList(phrases(open))
	switch verdict.Stall {
	case gate.NeverStarted:
		return title + " (CI has not started)"
	case gate.NotMoving:
		return title + " (CI has not moved for a day)"
	case gate.AwaitingApproval:
		return title + " (CI needs approval to run)"
	case gate.FailedToStart:
		return title + " (CI failed to start)"
	}
	var unproven, awaited []string
	for _, requirement := range open {
		if ciEndedWithout(verdict, &requirement) {
			unproven = append(unproven, requirement.Phrase())
		} else {
			awaited = append(awaited, requirement.Phrase())
		}
	}
	if len(unproven) == 0 {
		return title
	}
	title = "CI ended without proving " + shortList(unproven)
	if len(awaited) > 0 {
		title += "; also waiting for " + Enumerate(distinct(awaited), 1)
	}
	return title
}

// ciEndedWithout reports whether waiting will not meet a requirement, though CI is not stalled.
func ciEndedWithout(verdict *gate.Verdict, requirement *gate.Requirement) bool {
	return requirement.IsCI() && verdict.Outcome == gate.ActionRequired && verdict.Stall == "" &&
		(requirement.State == gate.StateMissing || requirement.State == gate.StateProvisional)
}

func phrases(requirements []gate.Requirement) []string {
	names := make([]string, len(requirements))
	for i := range requirements {
		names[i] = requirements[i].Phrase()
	}
	return distinct(names)
}

// shortList names as many items as fit in a title, and counts the rest.
func shortList(items []string) string {
	items = distinct(items)
	shown, length := 0, 0
	for ; shown < min(len(items), namedInTitle); shown++ {
		items[shown] = clip(items[shown], maxTitleName)
		length += len(items[shown])
		if length > maxTitleList {
			break
		}
	}
	return Enumerate(items, shown)
}
