package record

import (
	"slices"
	"strconv"
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

// ExceptionType is a way in which a change departs from the fixed controls.
type ExceptionType string

// The types of exception.
const (
	Bypass              ExceptionType = "bypass"
	DirectPush          ExceptionType = "direct_push"
	ForcePush           ExceptionType = "force_push"
	NoIndependentReview ExceptionType = "no_independent_review"
	NoPassingTests      ExceptionType = "no_passing_tests"
	Override            ExceptionType = "override"
	Exemption           ExceptionType = "exemption"
	SelfSigned          ExceptionType = "self_signed"
	WeakenedTests       ExceptionType = "weakened_tests"
	PolicyChange        ExceptionType = "policy_change"
)

// Exception is one such departure. Detail is a sentence, and may hold users' words.
type Exception struct {
	Type   ExceptionType
	Detail string
}

// Control is one thing that an audit asks of every change, whatever the policy of its day said.
type Control struct {
	Exception ExceptionType
	// Name is how a report heads the exception.
	Name string
	// Ungated is set where the exception means that the change did not go through the gate.
	Ungated bool
	// breach describes how a change fails the control; empty if it does not.
	breach func(*fact.MergeRecord) string
}

// Controls lists them all, in the order that reports show them.
var Controls = []Control{
	{Bypass, "Merged past a shut gate", true, bypass},
	{DirectPush, "Direct push", true, directPush},
	{ForcePush, "Force-push", true, forcePush},
	{NoIndependentReview, "No independent review", false, unreviewed},
	{NoPassingTests, "No passing tests", false, untested},
	{Override, "Override", false, override},
	{Exemption, "Exemption", false, exemption},
	{SelfSigned, "Self-signed", false, selfSigned},
	{WeakenedTests, "Weakened tests", false, weakenedTests},
	{PolicyChange, "Change to the policy", false, policyChange},
}

// Control is the control that the exception is to.
func (t ExceptionType) Control() Control {
	at := slices.IndexFunc(Controls, func(control Control) bool { return control.Exception == t })
	if at < 0 {
		return Control{Exception: t, Name: string(t), Ungated: true}
	}
	return Controls[at]
}

// Exceptions holds a change against every control.
func Exceptions(record *fact.MergeRecord) []Exception {
	if record.Continues != 0 {
		return nil
	}
	var found []Exception
	for _, control := range Controls {
		if detail := control.breach(record); detail != "" {
			found = append(found, Exception{control.Exception, detail})
		}
	}
	return found
}

// verdictOf is the zero verdict for a change that had none.
func verdictOf(record *fact.MergeRecord) *gate.Verdict {
	if record.Decided == nil {
		return &gate.Verdict{}
	}
	return &record.Decided.Verdict
}

func bypass(record *fact.MergeRecord) string {
	switch {
	case record.Type != fact.MergeType || !record.PastShutGate:
		return ""
	case record.Decided == nil:
		return "Madebook had published no check on the merged commit."
	case len(record.Withdrawn) > 0 && record.Decided.Check == gate.Success:
		return "GitHub still showed the check as passed, but the signature of " +
			strings.Join(record.Withdrawn, " and ") + " had been taken back."
	case record.Decided.Preview != "":
		return "The gate was only a preview, and had not passed."
	case record.Decided.Check == gate.Success && record.Group != nil:
		return "The check had not passed on the merge queue's commit."
	default:
		return "The check had not passed: it showed " + strings.ReplaceAll(string(record.Decided.Check), "_", " ") + "."
	}
}

func directPush(record *fact.MergeRecord) string {
	if record.Type != fact.DirectPush {
		return ""
	}
	return "It was pushed to " + record.Base + " without a pull request."
}

func forcePush(record *fact.MergeRecord) string {
	if record.Type != fact.ForcePush {
		return ""
	}
	return "It replaced " + record.Replaced.Short() + " on " + record.Base + "."
}

func unreviewed(record *fact.MergeRecord) string {
	for _, each := range record.Evidence() {
		signed := each.Source == gate.Attested && each.Status == gate.Passed && each.Counted()
		if signed && !each.SelfSigned && !strings.EqualFold(each.Issuer, record.Author.Login) {
			return ""
		}
	}
	return "No approval of this commit by an independent person is on record."
}

func untested(record *fact.MergeRecord) string {
	passed, failed := testResults(record.Evidence())
	if record.Group != nil {
		// What merged is the queue's commit, so its tests speak for the change too.
		groupPassed, groupFailed := testResults(record.Group.Evidence)
		passed, failed = passed || groupPassed, append(failed, groupFailed...)
	}
	switch {
	case len(failed) > 0:
		slices.Sort(failed)
		return "CI saw tests fail: " + strings.Join(slices.Compact(failed), ", ") + "."
	case !passed:
		return "No passing run of tests in CI is on record for this commit."
	default:
		return ""
	}
}

// testResults says whether CI saw any tests pass, and names the jobs whose last result was a failure.
// A failure counts even where the policy ignored the job.
func testResults(evidence []gate.Evidence) (passed bool, failed []string) {
	last := map[string]*gate.Evidence{}
	for i := range evidence {
		each := &evidence[i]
		if each.Source != gate.Observed || !each.Kind.IsTest() || each.Standing != gate.Current {
			continue
		}
		if earlier := last[each.Label]; earlier == nil || each.At.After(earlier.At) || each.Status == gate.Failed {
			last[each.Label] = each
		}
	}
	for label, each := range last {
		if each.Status == gate.Failed {
			failed = append(failed, label)
		} else if each.Status == gate.Passed && each.Counted() {
			passed = true
		}
	}
	return passed, failed
}

// Overridden is one person's override, of the whole gate or of one policy.
type Overridden struct{ By, Detail string }

// Overrides describes those in a verdict.
func Overrides(verdict *gate.Verdict) []Overridden {
	var found []Overridden
	if waiver := verdict.Waiver; waiver != nil {
		found = append(found, Overridden{waiver.By.Login, waiver.By.Login + " overrode the gate: “" + waiver.Reason + "”"})
	}
	for _, each := range verdict.OverriddenPolicies() {
		detail := each.By.Login + " overrode the policy “" + each.Policy + "”: “" + each.OverrideReason + "”"
		found = append(found, Overridden{each.By.Login, detail})
	}
	return found
}

func override(record *fact.MergeRecord) string {
	var details []string
	for _, each := range Overrides(verdictOf(record)) {
		details = append(details, each.Detail)
	}
	return strings.Join(details, " ")
}

// exemption leaves out the built-in policy's for documentation, which no file grants, and overrides, which have a control.
func exemption(record *fact.MergeRecord) string {
	var details []string
	for _, each := range verdictOf(record).Exemptions {
		if each.OverrideReason == "" && each.Policy != config.BuiltInName {
			details = append(details, each.Reason.Name) // A stored reason is its text.
		}
	}
	return strings.Join(details, " ")
}

func selfSigned(record *fact.MergeRecord) string {
	for _, each := range record.Evidence() {
		if each.SelfSigned && each.Counted() {
			return each.Issuer + " signed for their own change."
		}
	}
	return ""
}

func weakenedTests(record *fact.MergeRecord) string {
	const named = 3
	tests := verdictOf(record).Tests
	if tests.Count() == 0 {
		return ""
	}
	var findings []string
	for _, found := range tests.Weakenings[:min(len(tests.Weakenings), named)] {
		findings = append(findings, strings.TrimPrefix(found.Path+": ", ": ")+found.FrozenMessage)
	}
	if more := tests.Count() - len(findings); more > 0 {
		findings = append(findings, "The record has "+strconv.Itoa(more)+" more.")
	}
	return strings.Join(findings, " ")
}

func policyChange(record *fact.MergeRecord) string {
	if len(record.PolicyFiles) == 0 {
		return ""
	}
	return "It changed " + strings.Join(record.PolicyFiles, " and ") + "."
}
