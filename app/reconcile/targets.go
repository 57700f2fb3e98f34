package reconcile

import (
	"errors"
	"slices"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// target is what one of a commit's two checks should show.
type target struct {
	preview bool
	outcome gate.Outcome
	// blind is set when that is no verdict, only a shut gate until there is one.
	blind   bool
	subject report.Subject
	base    string
	render  func() report.Check
}

// strictness orders outcomes: where pull requests share a commit, the highest is published.
func strictness(decision *decide.Decision) int {
	if decision.NotLoaded {
		return 1
	}
	switch decision.Verdict.Outcome {
	case gate.Success:
		return 0
	case gate.InProgress:
		return 2
	case gate.ActionRequired:
		return 3
	default:
		return 4
	}
}

func (c *commitRun) published(preview bool) *fact.Published {
	if preview {
		return &c.checks.Preview
	}
	return &c.checks.Enforced
}

// targets lists what the commit's checks should show. One with nothing to say is left out.
func (c *commitRun) targets() []target {
	var targets []target
	for _, preview := range []bool{false, true} {
		if found, ok := c.strictest(preview); ok {
			targets = append(targets, found)
			continue
		}
		// Nothing stands behind it any more. A later pull request must not inherit a green check, nor a running one run for ever.
		switch was := c.published(preview); {
		case preview || was.Outcome == "" && !was.WriteUnknown || was.Outcome == gate.Success && c.view.Merged(was.Number):
		case was.Outcome == gate.InProgress || was.Outcome == gate.Success || was.WriteUnknown || c.progress.Republish > c.republished:
			targets = append(targets, target{outcome: gate.ActionRequired, render: report.Orphaned})
		}
	}
	return targets
}

func (c *commitRun) strictest(preview bool) (target, bool) {
	var chosen *decide.Decision
	var numbers []int
	var base string
	subject := report.Subject{Repository: c.view.Repo.FullName(), Commit: c.sha}
	stricter := func(decision *decide.Decision) bool {
		if (decision.Preview != "") != preview || chosen != nil && strictness(decision) <= strictness(chosen) {
			return false
		}
		chosen = decision
		return true
	}
	for _, open := range c.view.Open {
		if (open.Decision.Preview != "") == preview {
			numbers = append(numbers, open.Facts.Pull.Number)
		}
		if stricter(&open.Decision) {
			subject.Number, subject.MissionURL = open.Facts.Pull.Number, c.options.MissionURL(open.Facts.Mission.ID)
			base = open.Facts.Pull.BaseRef
			subject.CanOverride = open.Decision.Rules != nil && len(open.Decision.Rules.Override.By) > 0
		}
	}
	if group := c.view.Group; group != nil && stricter(&group.Decision) {
		subject = report.Subject{Repository: subject.Repository, Commit: c.sha, MergeGroup: true}
		for _, each := range group.Members {
			subject.Members = append(subject.Members, each.Number)
		}
	}
	if chosen == nil {
		return target{}, false
	}
	subject.Preview = chosen.Preview
	subject.SharedWith = slices.DeleteFunc(numbers, func(number int) bool { return number == subject.Number })
	found := target{preview: preview, outcome: chosen.Verdict.Outcome, subject: subject, base: base, render: func() report.Check { return report.Render(subject, &chosen.Verdict) }}
	if chosen.NotLoaded {
		found = found.unread(nil)
	}
	if preview && found.outcome != gate.Success {
		found.outcome = gate.ActionRequired
	}
	return found, true
}

// unread is the target while GitHub has not been read. The reason leaves out what changes from try to try.
func (t target) unread(cause error) target {
	reason := "GitHub did not answer."
	_, limited := errors.AsType[*githost.WaitError](cause)
	denied, lacksPermission := errors.AsType[*githost.PermissionError](cause)
	file, lacksFile := errors.AsType[*githost.FileError](cause)
	switch {
	case cause == nil:
		reason = "Something that the verdict rested on has changed."
	case limited:
		reason = "GitHub's rate limit for this account is used up for now."
	case lacksPermission:
		reason = "Madebook lacks the permission " + denied.Permission + ": read. An owner of the account must grant it in the app's installation settings."
	case lacksFile:
		reason = "The file " + file.Path + " could not be fetched."
	case errors.Is(cause, githost.ErrRefused):
		reason = "GitHub refused to show Madebook something. The app may lack a permission; madebook doctor says which."
	case errors.Is(cause, loader.ErrUnsettled) || errors.Is(cause, store.ErrLagging) || errors.Is(cause, githost.ErrMoved) || errors.Is(cause, githost.ErrRenamed):
		reason = "GitHub's answers do not yet agree with what it has announced."
	}
	t.blind, t.render = true, func() report.Check { return report.Verifying(reason) }
	if t.outcome = gate.InProgress; t.preview {
		t.outcome = gate.ActionRequired
	}
	return t
}

// conclusion is the target in GitHub's terms. Only a preview is ever neutral, which GitHub lets through.
func (t target) conclusion() fact.Conclusion {
	switch {
	case t.outcome == gate.Success:
		return fact.Success
	case t.preview:
		return fact.Neutral
	case t.outcome == gate.InProgress:
		return fact.Unfinished
	case t.outcome == gate.Failure:
		return fact.Failure
	default:
		return fact.ActionRequired
	}
}
