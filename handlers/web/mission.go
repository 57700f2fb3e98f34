package web

import (
	"net/http"
	"net/url"
	"slices"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/missions"
	"github.com/madebook/madebook/app/people"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

// How often a waiting page refreshes, in seconds: just after the person acted, and otherwise.
const (
	refreshAfterAction  = "1"
	refreshWhileWaiting = "10"
)

type missionPage struct {
	*people.MissionDetail
	Pull fact.Pull
	// WebURL is GitHub's address, and RepoURL the repository's there.
	WebURL, RepoURL string
	// Unknown, when set, says why the verdict is empty.
	Unknown string
	// NoRequirements, when set, says why a verdict that lists none does not pass.
	NoRequirements string
	Banner         banner
	Outline        report.Outline
	// Enforced are the rows that are not in preview, satisfied ones first, of which Met are satisfied.
	Enforced []report.Row
	Met      int
	Steps    []report.Step
	Entries  []timelineEntry
	Pager    pager

	// Refusal says why a form was refused. What was typed is in Note or Reason, or in Orphaned if its form has gone.
	Refusal, Note, Reason, Orphaned string
	// NoteRefusal and ReasonRefusal take the place of Refusal where the fault is in that field.
	NoteRefusal, ReasonRefusal string
	// Reload is the page's own address. StopRefresh is set while it refreshes by itself, and Paused where it is
	// waiting and does not.
	Reload, StopRefresh string
	Paused              bool
}

// banner is the verdict at a glance.
type banner struct{ Tone, Icon, Kicker, Headline string }

func (s *site) missionPage(v *request) (*missionPage, error) {
	detail, err := s.people.MissionDetail(v.Context(), v.session, fact.MissionID(v.PathValue("id")), v.query("cursor"))
	if err != nil {
		return nil, err
	}
	page := &missionPage{
		MissionDetail: detail, Pull: detail.Case.Facts.Pull, RepoURL: s.settings.WebURL + "/" + detail.Repo.FullName(),
		WebURL: s.settings.WebURL, Pager: v.pager(detail.Timeline.Next, "#timeline"),
	}
	switch ended := detail.Summary.State.Ended(); {
	case detail.Basis == missions.MergedUnverified:
		page.Unknown = "Madebook had not verified this commit when it was merged."
	case detail.Basis == missions.NotLoaded && ended:
		page.Unknown = "Madebook holds no verdict on this commit."
	case detail.Basis == missions.NotLoaded:
		page.Unknown = "Madebook is reading this commit from GitHub. The gate stays shut until it has."
	case !ended:
		if steps := detail.Steps(); report.First(steps).Actor != report.Nobody {
			page.Steps = steps
		}
	}
	if slices.ContainsFunc(page.Verdict.Blockers, func(b gate.Blocker) bool { return b.Type == gate.InvalidPolicy }) {
		page.NoRequirements = "A policy file is invalid, so Madebook cannot tell what it asks of this change."
	}
	page.Outline, page.Banner = report.NewOutline(page.Verdict), page.banner()
	for _, row := range slices.Backward(page.Outline.Rows) {
		if row.Preview {
			continue
		}
		page.Enforced = append(page.Enforced, row)
		if row.State == gate.StateSatisfied {
			page.Met++
		}
	}
	for _, each := range detail.Timeline.Items {
		page.Entries = append(page.Entries, newTimelineEntry(each, each.Commit == detail.Mission.Commit))
	}
	return page, nil
}

func (p *missionPage) banner() banner {
	shown := banner{Tone: string(p.Summary.Outcome), Icon: icon(p.Summary.Outcome), Headline: p.Summary.Headline}
	switch {
	case p.Merge != nil && p.Unknown != "":
		return banner{"bad", "alert", "Merged past a shut gate", "Nothing had been verified"}
	case p.Merge != nil && p.Merge.PastShutGate && len(p.Merge.Withdrawn) > 0:
		return banner{"bad", "alert", "Merged on an outdated check",
			"A signature had been taken back, and GitHub did not show that yet"}
	case p.Merge != nil && p.Merge.Group != nil && p.Merge.Group.Shut:
		return banner{"bad", "alert", "Merged past a shut gate", "The check had not passed in the merge queue"}
	case p.Merge != nil && p.Merge.PastShutGate:
		return banner{"bad", "alert", "Merged past a shut gate", "At the merge: " + report.Title(p.Verdict)}
	case p.Merge != nil && len(p.Verdict.OverriddenPolicies()) > 0 && p.Verdict.Waiver == nil:
		return banner{"warn", "merge", "Merged under an override", report.Title(p.Verdict)}
	case p.Merge != nil && p.Verdict.Waiver != nil:
		return banner{"warn", "merge", "Merged under an override", "The gate was waived"}
	case p.Merge != nil:
		return banner{"good", "merge", "Merged through an open gate", report.Title(p.Verdict)}
	case p.Summary.State == gate.Shipped:
		return banner{"quiet", "merge", "Merged", "The merge record is being written"}
	case p.Summary.State == gate.Abandoned:
		return banner{"quiet", "no", "Abandoned", "The mission ended without a merge"}
	case p.StillOpen() && p.Check.WriteUnknown:
		return banner{"bad", "alert", "Gate may still be open",
			"GitHub has not confirmed that the check is shut, so the change may still merge"}
	case p.StillOpen():
		return banner{"bad", "alert", "Gate still open", "The check on GitHub still passes, so the change can merge"}
	case p.Preview == "" && p.Check.Outcome == gate.Success && p.Check.WriteUnknown:
		return banner{"info", "clock", "Gate opening",
			"Every requirement is met, but GitHub has not confirmed that the check passes"}
	case p.Summary.Outcome == gate.Success && p.Verdict.Waiver != nil:
		return banner{"warn", "alert", "Gate open · overridden", "The gate is waived for this commit"}
	case p.Mission.Number == 0:
		shown.Kicker = "No pull request yet"
	case p.Preview != "":
		shown.Kicker = "Preview · " + words(p.Summary.Outcome)
	case p.Summary.Outcome == gate.Success:
		shown.Kicker = "Gate open"
	default:
		shown.Kicker = "Gate shut · " + words(p.Summary.Outcome)
	}
	return shown
}

func (s *site) mission(v *request) error {
	page, err := s.missionPage(v)
	if apperr.CodeOf(err) == apperr.GitHubUnavailable {
		return s.missionWithoutGitHub(v, err)
	} else if err != nil {
		return err
	}
	s.planRefresh(v, page)
	return render(v.w, http.StatusOK, "mission", v.frame, page)
}

// planRefresh has a waiting page load itself again, unless that could discard what a person is typing.
func (s *site) planRefresh(v *request, page *missionPage) {
	open := page.Mission.Number > 0 && !page.Summary.State.Ended()
	opening := open && page.Verdict.Passes() && page.Summary.Outcome != gate.Success
	checkBehind := opening || page.StillOpen()
	// The check follows an action by a moment. The quick refresh ends when the action's cookie does.
	s.showFormResult(v, checkBehind)
	settled := page.Summary.Outcome == gate.Success || page.Summary.Outcome == gate.Failure
	waiting := !settled && !page.Summary.State.Ended()
	hasTextField := len(page.Allowed.Attest) > 0 || page.Allowed.Override
	switch page.Reload = v.with("refresh", ""); {
	case checkBehind && v.frame.Done != "":
		v.w.Header().Set("Refresh", refreshAfterAction)
	case !waiting && !checkBehind:
	case hasTextField || v.query("refresh") == "off":
		page.Paused = true
	default:
		v.w.Header().Set("Refresh", refreshWhileWaiting)
		page.StopRefresh = v.with("refresh", "off")
	}
}

// missionWithoutGitHub lets a person withdraw what they signed while GitHub is down. Anyone else gets the outage.
func (s *site) missionWithoutGitHub(v *request, outage error) error {
	own, err := s.people.OwnSignatures(v.Context(), v.session, fact.MissionID(v.PathValue("id")))
	if err != nil {
		return outage
	}
	s.showFormResult(v, false)
	v.w.Header().Set("Refresh", refreshWhileWaiting)
	return render(v.w, http.StatusOK, "signatures", v.frame, own)
}

// backToMission answers a browser that opens a form's address, as it does when it restores the tab of a refused one.
func (s *site) backToMission(v *request) error {
	return v.redirect("/missions/" + url.PathEscape(v.PathValue("id")))
}
