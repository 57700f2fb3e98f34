package reconcile

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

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
	// verdict is what it tells of; nil where it is verifying or orphaned.
	verdict *gate.Verdict
	// words renders the check once, and only if it is needed.
	words func() words
}

// words are a check's text, with digests by which a change is noticed.
type words struct {
	report.Check
	digest, outline string
}

func (w words) annotations() string {
	if len(w.Annotations) == 0 {
		return ""
	}
	return fact.Digest(fmt.Sprint(w.Annotations))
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
		digest := fact.Digest(check.Title, check.Summary, t.subject.MissionURL, t.base)
		if t.verdict == nil {
			return words{check, digest, digest}
		}
		return words{check, digest, t.outline(check.Title)}
	})
	return &t
}

// outline is a digest of the title, each row's state, and whatever people and agents have done.
func (t *target) outline(title string) string {
	verdict, subject := t.verdict, t.subject
	// The address differs between replicas that have one each, and a pointer between any two runs.
	subject.MissionURL, subject.Impact = "", nil
	parts := []string{title, t.base, fmt.Sprint(subject, len(verdict.Blockers), len(verdict.Notes))}
	if impact := t.subject.Impact; impact != nil {
		parts = append(parts, fmt.Sprint(impact.At.UnixMilli()))
	}
	for i := range verdict.Requirements {
		parts = append(parts, string(verdict.Requirements[i].State))
	}
	for i := range verdict.Evidence {
		if record := &verdict.Evidence[i]; record.Job == "" {
			parts = append(parts, record.Label, string(record.Status), string(record.Standing))
		}
	}
	return fact.Digest(parts...)
}

func orphanedTarget() *target { return target{}.saying(gate.ActionRequired, report.Orphaned) }

// unread is the target while GitHub has not been read.
func (t target) unread(cause error) *target {
	t.verifying, t.verdict = true, nil
	return t.saying(gate.InProgress, func() report.Check { return report.Verifying(whyUnread(cause)) })
}

// whyUnread leaves out whatever changes from try to try, or each would cost a write.
func whyUnread(cause error) string {
	limit, limited := errors.AsType[*githost.WaitError](cause)
	denied, lacksPermission := errors.AsType[*githost.PermissionError](cause)
	file, lacksFile := errors.AsType[*githost.FileError](cause)
	switch {
	case cause == nil:
		return "Something that the verdict rested on has changed."
	case limited:
		return whyLimited(limit)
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

func whyLimited(limit *githost.WaitError) string {
	until := limit.Resets.Add(time.Minute - 1).UTC().Format("15:04 UTC")
	if limit.Budget {
		return "GitHub's API quota for this account is nearly used up, and the rest is kept for shutting gates. " +
			"This gate waits until the quota is renewed, at " + until + "."
	}
	return "GitHub's rate limit for this account has been reached. This gate waits until it ends, at " + until + "."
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
	if decision.Preview != nil {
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
				Impact: open.Facts.Impact.For(func(repo fact.RepoImpact) bool { return repo.Public || repo.ID == view.Repo.ID }),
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
	t.subject.Repository, t.subject.Commit, t.subject.Preview = view.Repo.FullName(), view.Commit.SHA, report.Say(chosen.Preview)
	t.subject.SharedWith = slices.DeleteFunc(numbers, func(number int) bool { return number == t.subject.Number })
	if chosen.NotLoaded {
		return t.unread(nil)
	}
	t.verdict = &chosen.Verdict
	return t.saying(chosen.Verdict.Outcome, func() report.Check { return report.Render(t.subject, &chosen.Verdict) })
}
