// Package report turns a verdict into what people read: the check on GitHub,
// and the same account in a terminal.
//
// It is pure and deterministic. No text holds a time, so an unchanged verdict
// renders to the same bytes and needs no write.
package report

import (
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// GitHub's limits on a check run's output. The summary's is enforced in bytes.
const (
	maxSummaryBytes    = 65535
	maxAnnotations     = 50
	maxAnnotationBytes = 64000
)

// Subject is what a verdict is about.
type Subject struct {
	Repository string
	// Number is 0 for a merge group or a branch.
	Number     int
	Commit     gate.SHA
	MergeGroup bool
	// Members are a merge group's pull requests.
	Members []int
	// Preview, when set, is a sentence saying why the verdict is not enforced.
	Preview    string
	MissionURL string
	// SharedWith lists the other open pull requests on this commit. This one's verdict is the strictest.
	SharedWith []int
	// CanOverride is set when the policy lets somebody waive the gate.
	CanOverride bool
	// Impact is what a change to a policy would do, as far as anyone who can read the check may see.
	Impact *fact.Impact
}

// Check is the output of a check run, within GitHub's limits.
type Check struct {
	// Title is plain text, and Summary is Markdown.
	Title, Summary string
	Annotations    []Annotation
	Buttons        []Button
}

// Annotation marks one line of a changed file. Its texts are plain.
type Annotation struct {
	Path           string
	Line           int
	Title, Message string
	// Warning is set for something to look at, which need not be a mistake.
	Warning bool
}

// Button is an action that GitHub offers on a completed check run.
type Button struct {
	Label, Description string
	ID                 ButtonID
}

// ButtonID is what GitHub sends back when a button is pressed.
type ButtonID string

// The buttons.
const (
	Recheck        ButtonID = "recheck"
	AttestHuman    ButtonID = "attest_human"
	AttestSecurity ButtonID = "attest_security"
)

// GitHub allows 20 characters in a label and 40 in a description.
var (
	recheckButton  = Button{"Re-check", "Read everything from GitHub again", Recheck}
	humanButton    = Button{"Attest review", "Sign that you reviewed this commit", AttestHuman}
	securityButton = Button{"Attest security", "Sign a security review of this commit", AttestSecurity}
)

// Render writes the check for a verdict.
func Render(subject Subject, verdict *gate.Verdict) Check {
	return Check{
		Title:       headline(subject, verdict),
		Summary:     summarise(subject, verdict),
		Annotations: annotations(verdict),
		Buttons:     buttons(subject, verdict),
	}
}

// Verifying is the check while GitHub has not been read, or cannot be. The reason may be empty.
func Verifying(reason string) Check {
	var m markdown
	m.raw("**The gate stays shut until Madebook has read this commit's evidence from GitHub.**\n\n")
	if reason != "" {
		m.text(reason)
		m.raw("\n\n")
	}
	m.raw("There is nothing to do: Madebook tries again by itself.\n")
	return Check{Title: "Reading the evidence from GitHub", Summary: m.String(), Buttons: []Button{recheckButton}}
}

// Orphaned is the check on a commit that no open pull request under enforcement has as its head.
func Orphaned() Check {
	return Check{
		Title: "No open pull request is gated at this commit",
		Summary: "**An earlier verdict on this commit no longer stands.** Its pull request was closed, " +
			"moved on to another commit, or is no longer enforced.\n\n" +
			"GitHub keeps checks by commit, so a pass left here could let a different pull request merge. " +
			"Open or reopen a pull request at this commit to have it verified afresh.\n",
		Buttons: []Button{recheckButton},
	}
}

func buttons(subject Subject, verdict *gate.Verdict) []Button {
	offered := []Button{recheckButton}
	if subject.MergeGroup || verdict.Passes() {
		return offered
	}
	var human, security bool
	for _, requirement := range verdict.Enforced(gate.StateMissing) {
		human = human || requirement.Kind == gate.HumanReview
		security = security || requirement.Kind == gate.SecurityReview
	}
	if human {
		offered = append(offered, humanButton)
	}
	if security {
		offered = append(offered, securityButton)
	}
	return offered
}

func annotations(verdict *gate.Verdict) []Annotation {
	var marks []Annotation
	for _, blocker := range verdict.Blockers {
		if !blocker.InChange {
			continue
		}
		for _, problem := range blocker.Problems {
			if len(marks) == maxAnnotations {
				return marks
			}
			if problem.File == "" {
				continue
			}
			marks = append(marks, Annotation{
				Path:    problem.File,
				Line:    max(problem.Line, 1),
				Title:   "Madebook cannot use this file",
				Message: clip(Plain(strings.TrimSpace(explain(problem))), maxAnnotationBytes),
			})
		}
	}
	return append(marks, weakeningAnnotations(verdict, maxAnnotations-len(marks))...)
}
