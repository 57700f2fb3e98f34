package reconcile

import (
	"errors"
	"slices"
	"sync"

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
	check   slot
	outcome gate.Outcome
	// verifying is set when that is no verdict, only a shut gate until there is one.
	verifying bool
	subject   report.Subject
	base      string
	// words renders the check once, and only if it is needed.
	words func() words
}

// words are a check's text, with a digest by which a change is noticed.
type words struct {
	report.Check
	digest string
}

func (t *target) passes() bool { return t.outcome == gate.Success }

// saying is a copy of the target with another outcome and text. A preview has no outcome for running or failing.
func (t target) saying(outcome gate.Outcome, render func() report.Check) *target {
	t.outcome = outcome
	if t.check == preview && outcome != gate.Success {
		t.outcome = gate.ActionRequired
	}
	t.words = sync.OnceValue(func() words {
		check := render()
		return words{Check: check, digest: fact.Digest(check.Title, check.Summary, t.subject.MissionURL, t.base)}
	})
	return &t
}

func orphanedTarget() *target { return target{}.saying(gate.ActionRequired, report.Orphaned) }

// unread is the target while GitHub has not been read.
func (t target) unread(cause error) *target {
	t.verifying = true
	return t.saying(gate.InProgress, func() report.Check { return report.Verifying(whyUnread(cause)) })
}

// whyUnread leaves out whatever changes from try to try, or each would cost a write.
func whyUnread(cause error) string {
	_, limited := errors.AsType[*githost.WaitError](cause)
	denied, lacksPermission := errors.AsType[*githost.PermissionError](cause)
	file, lacksFile := errors.AsType[*githost.FileError](cause)
	switch {
	case cause == nil:
		return "Something that the verdict rested on has changed."
	case limited:
		return "GitHub's rate limit for this account is used up for now."
	case lacksPermission:
		return "Madebook lacks the permission " + denied.Permission +
			": read. An owner of the account must grant it in the app's installation settings."
	case lacksFile:
		return "The file " + file.Path + " could not be fetched."
	case errors.Is(cause, githost.ErrRefused):
		return "GitHub refused to show Madebook something. The app may lack a permission; madebook doctor says which."
	case lags(cause) || errors.Is(cause, githost.ErrMoved) || errors.Is(cause, githost.ErrRenamed):
		return "GitHub's answers do not yet agree with what it has announced."
	default:
		return "GitHub did not answer."
	}
}

func lags(cause error) bool {
	return errors.Is(cause, loader.ErrUnsettled) || errors.Is(cause, store.ErrLagging)
}

// strictness orders decisions: where pull requests share a commit, the highest is published.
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

func slotOf(decision *decide.Decision) slot {
	if decision.Preview != "" {
		return preview
	}
	return enforced
}

// strictest is the target of the strictest decision behind a check; nil if there is none.
func strictest(view *loader.View, check slot, missionURL func(fact.MissionID) string) *target {
	var chosen *decide.Decision
	choose := func(decision *decide.Decision) bool {
		stricter := chosen == nil || strictness(decision) > strictness(chosen)
		if !stricter || slotOf(decision) != check {
			return false
		}
		chosen = decision
		return true
	}
	t := target{check: check}
	var numbers []int
	for _, open := range view.Open {
		pull, rules := open.Facts.Pull, open.Decision.Rules
		if slotOf(&open.Decision) == check {
			numbers = append(numbers, pull.Number)
		}
		if choose(&open.Decision) {
			t.base = pull.BaseRef
			t.subject = report.Subject{
				Number: pull.Number, MissionURL: missionURL(open.Facts.Mission.ID),
				CanOverride: rules != nil && len(rules.Override.By) > 0,
			}
		}
	}
	if group := view.Group; group != nil && choose(&group.Decision) {
		t.subject = report.Subject{MergeGroup: true}
		for _, member := range group.Members {
			t.subject.Members = append(t.subject.Members, member.Number)
		}
	}
	if chosen == nil {
		return nil
	}
	t.subject.Repository, t.subject.Commit, t.subject.Preview = view.Repo.FullName(), view.Commit.SHA, chosen.Preview
	t.subject.SharedWith = slices.DeleteFunc(numbers, func(number int) bool { return number == t.subject.Number })
	if chosen.NotLoaded {
		return t.unread(nil)
	}
	return t.saying(chosen.Verdict.Outcome, func() report.Check { return report.Render(t.subject, &chosen.Verdict) })
}
